/** What the questions and the views both read from an outcome. */

/** The pod is admitted, and nothing keeps its containers from starting. */
export const runs = ({ outcome, cannotStart }: { outcome: string; cannotStart?: string | undefined }): boolean =>
  outcome === 'admitted' && !cannotStart;

/** Of the states in which `explain` finds a live pod. */
export const isTroubled = ({ state }: { state: string }): boolean =>
  !['healthy', 'starting', 'completed'].includes(state);

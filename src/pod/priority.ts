import type { Pod } from './pod.js';

const CRITICAL_PRIORITY = 2_000_000_000;

export const BUILT_IN_PRIORITY_CLASSES: ReadonlyMap<string, number> = new Map([
  ['system-cluster-critical', CRITICAL_PRIORITY],
  ['system-node-critical', CRITICAL_PRIORITY + 1000],
]);

export const priorityOf = (pod: Pod): number => pod.spec.priority ?? 0;

/** The kubelet never evicts a critical pod, and preempts others to admit one. */
export const isCritical = (pod: Pod): boolean => pod.isStatic === true || priorityOf(pod) >= CRITICAL_PRIORITY;

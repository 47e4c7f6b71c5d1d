/** What a claim finds, and how that is reported. */

import { belowPath, type Location, locate, type Source } from '../../model/source.js';
import { allContainers, containerPath, type PodSpec } from '../../pod/pod.js';
import type { PodVerdict } from '../pod-verdicts.js';

/** Whether a claim holds; in either case what is so, as words that follow the subject's name; and the field to blame. */
export type Finding = readonly [holds: boolean, actual: string, at?: Source | undefined];

/** One subject of which a claim is false. */
export interface Violation {
  readonly message: string;
  /** In the subject's manifest. Absent if there is none, as for a selector that matches nothing. */
  readonly location?: Location | undefined;
}

/** One claim of an assertion, and the subjects of which it is false. */
export interface ClaimResult {
  readonly claim: string;
  /** The messages of `violations`. */
  readonly failures: readonly string[];
  readonly violations: readonly Violation[];
}

export const resultOf = (claim: string, violations: readonly Violation[]): ClaimResult => ({
  claim,
  failures: violations.map(({ message }) => message),
  violations,
});

export function failing(subject: string, [holds, actual, at]: Finding, otherwise?: Source): Violation[] {
  const source = at ?? otherwise;
  return holds ? [] : [{ message: `${subject} ${actual}`, location: source && locate(source) }];
}

/** Where a container's resources are written; for one that admission injects, its pod. */
export function sourceOfResources(spec: PodSpec, name: string | undefined): Source {
  const container = allContainers(spec).find((one) => one.name === name);
  return container ? belowPath(spec.source, containerPath(spec, container, 'resources')) : spec.source;
}

export function outcomeOf({ outcome, reason, cannotStart, message = cannotStart }: PodVerdict): string {
  return `is ${outcome}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}

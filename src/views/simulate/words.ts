/** Figures and limits, as the sentences of a simulation put them. */
import { printBytes, printDuration } from '../../model/units.js';
import type { LimitScope, Subject } from '../../node/simulation/events.js';

/** Three figures, and from 10 s on, tenths of a second. */
export function printMs(milliseconds: number): string {
  const rounded = milliseconds < 1e4 ? Number(milliseconds.toPrecision(3)) : Math.round(milliseconds / 100) * 100;
  return printDuration(1000 * rounded).replace(/(?<=m)0s$|(?<=h)0m0s$/, '');
}

export const printSeconds = (seconds: number): string => printMs(1000 * seconds);

export const when = (seconds: number): string => (seconds === 0 ? 'at the start' : `after ${printSeconds(seconds)}`);

export const nameOf = ({ pod, container }: Subject): string => `${pod}/${container}`;

const OWNERS: Readonly<Record<LimitScope, string>> = {
  container: 'its own',
  pod: "its pod's",
  kubepods: "all pods' shared",
  machine: "the machine's",
};

/** `its pod's CPU limit of 500m`. */
export const limitPhrase = (scope: LimitScope, what: string, amount: string): string =>
  `${OWNERS[scope]} ${what} of ${amount}`;

export const memoryLimitPhrase = (scope: LimitScope, bytes: number): string =>
  limitPhrase(scope, scope === 'machine' ? 'whole memory' : 'memory limit', printBytes(bytes));

/** One thing that the user should know. */
export interface Finding {
  /** What happens to whom, in one sentence. */
  readonly headline: string;
  /** Why, and what follows from it. */
  readonly details: readonly (string | false | undefined)[];
  readonly fatal: boolean;
  /** Findings about replicas have the same key, and only the first is told. */
  readonly key: string;
}

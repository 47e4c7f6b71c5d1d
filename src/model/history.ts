/** A value that changes from one Kubernetes release to another. */
import { oncePer } from '../util/memo.js';
import { compareVersions } from './runtimes.js';

export interface History<Value> {
  /** The value before the first change. */
  readonly initial: Value;
  /** Oldest first. `1.34` is 1.34.0, and a value holds until the next change. */
  readonly changes: readonly (readonly [version: string, value: Value])[];
}

export function historyOf<Value>(initial: Value, changes: Readonly<Record<string, Value>>): History<Value> {
  return { initial, changes: Object.entries(changes).sort(([a], [b]) => compareVersions(a, b)) };
}

export function valueInVersion<Value>({ initial, changes }: History<Value>, version: string): Value {
  const change = changes.findLast(([first]) => compareVersions(first, version) <= 0);
  return change ? change[1] : initial;
}

const versionsIn = oncePer((histories: readonly History<unknown>[]) => [
  ...new Set(histories.flatMap(({ changes }) => changes.map((change) => change[0]))),
]);

/** The first patch of `minor` in which every value is as in `patch`, or without one as in its last patch. */
export function firstAlike(histories: readonly History<unknown>[], minor: string, patch: number = Infinity): string {
  const prefix = `${minor}.`;
  const firsts = versionsIn(histories).map((version) =>
    version.startsWith(prefix) ? Number(version.slice(prefix.length)) : 0,
  );
  return prefix + Math.max(0, ...firsts.filter((first) => first <= patch));
}

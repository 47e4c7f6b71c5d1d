/** The objects that neither side plays, and which of them may hide a change. */

import { CONTENT, type Skipped } from '../../input/manifests/objects.js';
import type { Setup } from '../../setup/setup.js';
import { groupBy } from '../../util/group.js';
import { canonical, isMap } from '../../util/values.js';
import type { Diff, Uncompared } from './result.js';

const keyOf = ({ kind, name, why, [CONTENT]: content }: Skipped): string =>
  [kind, name, content === undefined && why].join('\n');

/** Equal for objects that differ only in layout, status, or metadata other than the namespace. */
function textOf({ [CONTENT]: content }: Skipped): string {
  const { metadata, status: _, ...stated } = isMap(content) ? content : {};
  return canonical([isMap(metadata) && metadata.namespace, stated]);
}

function changeOf(before: readonly Skipped[] = [], after: readonly Skipped[] = []): Uncompared['change'] | undefined {
  const [from, to] = [before, after].map((some) => [...new Set(some.map(textOf))].sort().join());
  if (from === to) return undefined;
  return before.length === 0 ? 'added' : after.length === 0 ? 'removed' : 'changed';
}

type Unplayed = Pick<Setup, 'skipped' | 'unknownPods'>;

export function compareSkipped(before: Unplayed, after: Unplayed): Pick<Diff, 'skipped' | 'uncompared'> {
  const byKey = ({ skipped, unknownPods }: Unplayed): Map<string, [Skipped, ...Skipped[]]> =>
    groupBy([...unknownPods, ...skipped], keyOf);
  const [old, now] = [byKey(before), byKey(after)];
  const unknown = new Set([...before.unknownPods, ...after.unknownPods].map(keyOf));
  const [skipped, uncompared]: [Skipped[], Uncompared[]] = [[], []];
  for (const [key, [{ kind, name, why, [CONTENT]: content }]] of new Map([...now, ...old])) {
    const change = content === undefined ? undefined : changeOf(old.get(key), now.get(key));
    if (change || unknown.has(key)) uncompared.push({ kind, name, why, change: change ?? 'unchanged' });
    else skipped.push({ kind, name, why });
  }
  return { skipped, uncompared };
}

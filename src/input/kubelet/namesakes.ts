/** A list of clusters can have a `default-pool` in each. Those are different groups, so the second is `default-pool.2`. */
import { obtain } from '../../util/memo.js';
import type { KubeletLayer } from './merge.js';

/** Returns a function that is given each document's layers in turn, with the name of its format. */
export function numberingNamesakes(): (format: string, layers: readonly KubeletLayer[]) => KubeletLayer[] {
  const counts = new Map<string, number>();
  return (format, layers) => {
    const names = new Map<string, string>();
    const numbered = (group: string): string => {
      const key = `${format} ${group}`;
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      return count === 1 ? group : `${group}.${count}`;
    };
    return layers.map((layer) => {
      const { group } = layer;
      return group === undefined ? layer : { ...layer, group: obtain(names, group, () => numbered(group)) };
    });
  };
}

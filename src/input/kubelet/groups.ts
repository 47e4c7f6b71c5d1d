/** A file can describe several groups of nodes, and a question is about one. */

import { refuse } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { firstFew } from '../../model/phrases.js';
import { didYouMean } from '../../model/suggest.js';
import { groupBy } from '../../util/group.js';
import { quote } from '../../util/values.js';
import type { KubeletLayer } from './merge.js';

/** Parts `FILE#GROUP`, unless that is the name of a file. */
export function fileAndGroup(input: string, files: Files): [file: string, group?: string] {
  const [, file, group] = /^(.+)#([^#/\\]+)$/.exec(input) ?? [];
  return file === undefined || files.kind(input) !== undefined ? [input] : [file, group];
}

const withLabels = (layers: readonly KubeletLayer[], keep: (label: string) => boolean): KubeletLayer[] =>
  layers.map((layer) => ({
    ...layer,
    edits: layer.edits.filter(({ field, value }) => field !== 'label' || keep(JSON.stringify(value))),
  }));

/** All that the layers do, without their labels or where they stand. A function equals no other. */
function fingerprintOf(layers: readonly KubeletLayer[], name: unknown): string {
  const telling = withLabels(layers, () => false).filter(({ kind, edits }) => kind !== 'flags' || edits.length > 0);
  return JSON.stringify(telling, (key, value) => {
    if (['source', 'at', 'config', 'group', 'size'].includes(key)) return undefined;
    if (key === 'platform') return value?.name;
    if (typeof value === 'function') return name;
    return value instanceof Map ? [...value] : typeof value === 'bigint' ? `${value}` : value;
  });
}

/** The layers of the group that is wanted, and those of no group. Groups that are alike need no choice, and give the labels that all have. */
export function layersOfGroup(layers: readonly KubeletLayer[], file: string, wanted?: string): KubeletLayer[] {
  const groups = groupBy(
    layers.filter(({ group }) => group !== undefined),
    ({ group = '' }) => group,
  );
  const [names, at] = [[...groups.keys()], { kind: 'file', file } as const];
  if (wanted !== undefined && !groups.has(wanted))
    refuse(`there is no group of nodes ${quote(wanted)} here`, { at, remedy: didYouMean(wanted, names) });
  if (wanted === undefined && new Set([...groups].map(([name, own]) => fingerprintOf(own, name))).size > 1) {
    refuse(`this describes ${groups.size} groups of nodes that differ: ${firstFew(names.map(quote), 12)}`, {
      at,
      remedy: `Choose one, as in --kubelet '${file}#${names[0]}'.`,
    });
  }
  const chosen = layers.filter(({ group }) => group === undefined || group === (wanted ?? names[0]));
  if (wanted !== undefined || groups.size < 2) return chosen;
  const labels = [...groups.values()].map(
    (own) =>
      new Set(
        own.flatMap(({ edits }) =>
          edits.flatMap(({ field, value }) => (field === 'label' ? JSON.stringify(value) : [])),
        ),
      ),
  );
  return chosen.flatMap((layer) =>
    layer.group === undefined ? layer : withLabels([layer], (label) => labels.every((own) => own.has(label))),
  );
}

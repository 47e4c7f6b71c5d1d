/** What the platforms' formats are made of: settings under other names, lists of flags, and a word on the machine. */

import * as z from 'zod';
import { readAll, refuse, type Warning, warning } from '../../../model/diagnostic.js';
import type { Cloud } from '../../../model/instance-type.js';
import { nearest } from '../../../model/suggest.js';
import { printBytes } from '../../../model/units.js';
import { diskCapacityOf } from '../../../platforms/instance-types/capacity.js';
import { instanceTypeNamed } from '../../../platforms/instance-types/catalogue.js';
import { isMap, quote, scalarText } from '../../../util/values.js';
import type { Description, Facts } from '../../machine/description.js';
import { describeInstance } from '../../machine/instance.js';
import { type Fields, fieldsNamed } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt, documentOf } from '../../text/documents.js';
import { optional, text } from '../../text/schemas.js';
import { editsIn } from '../configuration.js';
import { editOf, type SettingEdit } from '../edits.js';
import { type Field, isField, READ_FIELDS } from '../fields.js';
import { asRead, type Flag, flagsOfWords, layerOfFlags } from '../flags.js';
import type { KubeletLayer } from '../merge.js';
import { wordsIn } from '../shell-words.js';

export const isAbsent = ({ value }: Document): boolean => value === undefined || value === null;

/** The first of these fields that is there, each a path with dots. */
export function fieldAt(document: Document, ...paths: [string, ...string[]]): Document {
  const found = paths.map((path) => documentAt(document, ...path.split('.')));
  return found.find((field) => !isAbsent(field)) ?? documentAt(document, ...paths[0].split('.'));
}

export const textIn = (document: Document): string | undefined => decode(optional(text), document);

export const flagIn = (document: Document): boolean | undefined => decode(optional(z.boolean()), document);

/** Google's API writes large integers as text. */
export const numberIn = ({ value }: Document): unknown =>
  typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;

export const countIn = (document: Document): number | undefined =>
  decode(optional(z.int32().min(0)), { ...document, value: numberIn(document) });

export const itemsIn = (list: Document): Document[] =>
  (decode(optional(z.array(z.unknown())), list) ?? []).map((_, index) => documentAt(list, index));

export const entriesIn = (map: Document): [string, Document][] =>
  Object.keys(decode(optional(z.record(z.string(), z.unknown())), map) ?? {}).map((key) => [key, documentAt(map, key)]);

/** By a format's own key, with dots for nesting: the field that it sets, and how to get that field's value. */
export type Spellings = Readonly<Record<string, Field | readonly [Field, (stated: Document) => unknown]>>;

const keysOf = (spellings: Spellings): string[] => Object.keys(spellings).map((path) => path.replace(/\..*/, ''));

export const fieldsSpelt = (spellings: Spellings): Fields => fieldsNamed(keysOf(spellings));

/** Most other keys have no bearing here. One that looks like a setting that has is refused, as the platform would. */
export function editsSpelt(section: Document, spellings: Spellings): SettingEdit[] {
  const keys = keysOf(spellings);
  readAll(entriesIn(section), ([key, { source: at }]) => {
    if (keys.includes(key)) return;
    const meant = nearest(key, keys) ?? Object.entries(spellings).find(([, own]) => [own].flat()[0] === key)?.[0];
    if (meant) refuse(`unknown setting ${quote(key)}`, { at, remedy: `Did you mean "${meant}"?` });
    if (isField(key)) refuse(`this format cannot set ${key}`, { at, remedy: `To try it anyway, use --set ${key}=….` });
  });
  return readAll(Object.entries(spellings), ([path, spelling]) => {
    const stated = fieldAt(section, path);
    if (isAbsent(stated)) return [];
    const [field, value] = typeof spelling === 'string' ? [spelling, stated.value] : [spelling[0], spelling[1](stated)];
    return value === undefined ? [] : editOf(field, { ...stated, value }, true);
  }).flat();
}

/** For a map whose keys are spelt in another way. `unit` follows each amount. */
export const renamed =
  (names: Readonly<Record<string, readonly [name: string, unit?: string]>>) =>
  (map: Document): unknown =>
    Object.fromEntries(
      entriesIn(map).flatMap(([key, item]) => {
        const known = Object.keys(names);
        const [name, unit = ''] =
          names[known.find((one) => one.toLowerCase() === key.toLowerCase()) ?? ''] ??
          refuse(`unknown setting ${quote(key)}`, { at: item.source, remedy: `Use one of: ${known.join(', ')}.` });
        return isAbsent(item) ? [] : [[name, `${unit ? countIn(item) : textIn(item)}${unit}`]];
      }),
    );

export const CONFIGURATION: Fields = fieldsNamed(READ_FIELDS);

/** Fields of a KubeletConfiguration that may be left out altogether. */
export const editsWithin = (section: Document, warnings: Warning[]): SettingEdit[] =>
  isAbsent(section) ? [] : editsIn(section, warnings);

function flagsOfItem(item: Document): Flag[] {
  const valueIn = (stated: Document): string | undefined =>
    Array.isArray(stated.value)
      ? stated.value.map((_, index) => valueIn(documentAt(stated, index))).join(',')
      : typeof stated.value === 'boolean'
        ? scalarText(stated.value)
        : textIn(stated);
  const { source } = item;
  if (isMap(item.value)) {
    const name = decode(text, documentAt(item, 'name'));
    return [{ name: name.replace(/^--/, ''), value: valueIn(documentAt(item, 'value')), source }];
  }
  const typed = decode(text, item).trim();
  return flagsOfWords(typed.startsWith('-') ? wordsIn({ text: typed, source }) : [{ text: `--${typed}`, source }]);
}

/** A map from names to values, or a list of `{name, value}` or of `NAME=VALUE`, with or without the dashes. */
function flagsIn(stated: Document): Flag[] {
  if (typeof stated.value === 'string') return flagsOfItem(stated);
  const items = isMap(stated.value)
    ? entriesIn(stated).map(([name, { value, source }]) => ({ value: { name, value }, source }))
    : itemsIn(stated);
  return readAll(items, flagsOfItem).flat();
}

export const layerOfArguments = (stated: Document): KubeletLayer => layerOfFlags(flagsIn(stated));

export const prunedFlags = (stated: unknown): unknown =>
  flagsIn(documentOf(stated, 'flags'))
    .flatMap(asRead)
    .map(({ name, value = null }) => ({ name, value }));

/** What a file does to the machine, whichever that is. */
export const tuning = ({ source }: Document, facts: Facts): Description => ({
  name: '',
  source,
  facts,
  deliberate: true,
});

/** The types that a group's nodes can have. They give way to a `--machine` that is another. */
export function machineOfTypes(names: readonly Document[], warnings: Warning[]): Description[] {
  const [first, ...alternatives] = names.flatMap((stated) => {
    const name = textIn(stated);
    const instance = name ? instanceTypeNamed(name) : undefined;
    if (name && !instance) {
      const details = { at: stated.source, remedy: 'Describe it with --machine.' };
      warnings.push(warning('kubelet-settings-partial', `the instance type ${quote(name)} is not known`, details));
    }
    return instance ? describeInstance(instance, stated.source) : [];
  });
  return first ? [{ ...first, isAside: true, alternatives }] : [];
}

export function machineWithDisk(cloud: Cloud, { source }: Document, gibibytes: number | undefined): Description[] {
  if (!gibibytes) return [];
  const disk = diskCapacityOf(cloud, gibibytes);
  return [{ name: '', source, facts: { disk, guesses: [{ topic: 'diskEstimate', detail: printBytes(disk) }] } }];
}

/** A version that is not a number, such as `latest`, says nothing. */
export const versionIn = ({ value, source }: Document): KubeletLayer['kubernetes'] =>
  /^v?1\.\d/.test(scalarText(value)) ? { name: value as string | number, at: source } : undefined;

/** Marks layers as those of one of a file's several node groups. */
export const ofGroup = (name: Document | string, layers: readonly KubeletLayer[]): KubeletLayer[] =>
  layers.map((layer) => ({ ...layer, group: typeof name === 'string' ? name : (textIn(name) ?? '') }));

export function refuseWindows(system: Document): void {
  if (/^windows/i.test(textIn(system) ?? ''))
    refuse('these are Windows nodes, which have no cgroups', { at: system.source, remedy: 'Give Linux nodes.' });
}

/** Windows groups are passed over, unless there are no others. */
export function linuxGroups(groups: readonly Document[], system: string): readonly Document[] {
  const linux = groups.filter((group) => !/^windows/i.test(textIn(fieldAt(group, system)) ?? ''));
  if (linux.length === 0 && groups[0]) refuseWindows(fieldAt(groups[0], system));
  return linux;
}

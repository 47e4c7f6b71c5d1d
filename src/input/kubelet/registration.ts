/** The labels and taints that a node registers with, in each of the ways that files write them. */
import * as z from 'zod';
import { readAll, refuse } from '../../model/diagnostic.js';
import type { NodeTaint } from '../../model/kubelet-config.js';
import { isMap, quote, scalarText } from '../../util/values.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { optional, text } from '../text/schemas.js';
import type { SettingEdit } from './edits.js';

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const KEY = /^[\w./-]+$/;
const VALUE = /^[\w.-]*$/;

const word = z.preprocess((value) => (typeof value === 'boolean' ? `${value}` : value), text);
const taintObject = z.object({ key: text, value: optional(word), effect: text });

/** Of a list, or of a text with commas. */
function itemsOf(stated: Document): Document[] {
  if (Array.isArray(stated.value)) return stated.value.flatMap((_, index) => itemsOf(documentAt(stated, index)));
  if (isMap(stated.value)) return [stated];
  const items = (decode(optional(word), stated) ?? '').split(',').map((item) => item.trim());
  return items.filter(Boolean).map((value) => ({ ...stated, value }));
}

const entriesOf = (map: Document): [string, Document][] =>
  Object.keys(map.value as object).map((key) => [key, documentAt(map, key)]);

function partsOf(item: Document): z.infer<typeof taintObject> {
  if (isMap(item.value)) return decode(taintObject, item);
  const [, key = '', value, effect = ''] = /^([^=:]*)(?:=([^:]*))?:(.*)$/.exec(`${item.value}`) ?? [];
  return { key, value, effect };
}

function taintOf(item: Document): NodeTaint {
  const { key, value, effect: typed } = partsOf(item);
  // Google's API writes NO_SCHEDULE.
  const effect = EFFECTS.find((one) => one.toLowerCase() === typed.replaceAll('_', '').toLowerCase());
  if (effect && KEY.test(key) && VALUE.test(value ?? '')) return { key, ...(value && { value }), effect };
  return refuse(isMap(item.value) ? 'this is not a taint' : `${quote(`${item.value}`)} is not a taint`, {
    at: item.source,
    remedy: `Give a plain key, an optional value and one of ${EFFECTS.join(', ')}, as in gpu=true:NoSchedule.`,
  });
}

/** A list of objects or of `KEY=VALUE:EFFECT`, or a map from each key to one or more of `VALUE:EFFECT`. */
export function taintEdits(stated: Document, field: 'taints' | 'registerWithTaints' = 'taints'): SettingEdit[] {
  const items = isMap(stated.value)
    ? entriesOf(stated).flatMap(([key, own]) =>
        itemsOf(own).map(({ value, source }) => ({
          value: `${key}${scalarText(value).includes(':') ? '=' : ':'}${scalarText(value)}`,
          source,
        })),
      )
    : itemsOf(stated);
  if (items.length === 0 && field === 'taints') return [];
  return [{ field, value: readAll(items, taintOf), source: stated.source, merges: true }];
}

/** A map, or a list of `KEY=VALUE`. A label that a script or a template has yet to fill in stays unknown. */
export function labelEdits(stated: Document): SettingEdit[] {
  const pairs = isMap(stated.value)
    ? entriesOf(stated).map(([key, value]) => [key, decode(optional(word), value) ?? ''])
    : itemsOf(stated).map((item) => decode(text, item).split('='));
  return pairs.flatMap(([key = '', value = '']) =>
    KEY.test(key) && VALUE.test(value)
      ? { field: 'label', value: { key, value }, source: stated.source, merges: true }
      : [],
  );
}

/** The labels by which a provider names a pool's nodes. */
export const nameEdits = (name: Document, ...keys: string[]): SettingEdit[] =>
  scalarText(name.value) ? labelEdits({ ...name, value: keys.map((key) => `${key}=${scalarText(name.value)}`) }) : [];

/** The ways in which kubectl, the API server and jq write a List. */
import type { FieldPath } from '../../model/source.js';
import { type Found, nextJsonItem, nextYamlItem } from './list-items.js';
import { boundsOfContent } from './pasted.js';

export interface ListForm {
  /** Up to the first item. */
  readonly opening: RegExp;
  /** Makes the opening a document. */
  readonly closer: string;
  /** From the last item to the next document. */
  readonly tail: RegExp;
  /** An item that names its kind and version first. */
  readonly typed: RegExp;
  readonly path: FieldPath;
  next(bytes: Uint8Array, isFirst: boolean): Found;
  /** The item as a document, with everything in its line and column. Undefined if later items may depend on it. */
  alone(text: string): string | undefined;
  /** Empty items, in the place of those that were read. */
  standIns(count: number): string;
}

const MEMBER = String.raw`"(?:apiVersion|kind|metadata)"\s*:\s*(?:"[^"]*"|\{[^{}]*\})\s*`;
const JSON_LIST: ListForm = {
  opening: new RegExp(String.raw`^\s*\{\s*(?:${MEMBER},\s*)*"items"\s*:\s*\[`),
  closer: ']}',
  tail: new RegExp(String.raw`^\s*\]\s*(?:,\s*${MEMBER})*\}\s*(?:---\s*\n)?`),
  typed: /^\s*\{\s*"(?:apiVersion|kind)"/,
  path: ['items'],
  next: nextJsonItem,
  alone: (text) => text,
  standIns: (count) => ',null'.repeat(count).slice(1),
};

const JSON_ARRAY: ListForm = { ...JSON_LIST, opening: /^\s*\[/, closer: ']', tail: /^\s*\]\s*/, path: [] };

const FIELD = String.raw`(?:(?:apiVersion|kind|metadata):|  \w+:).*\r*\n`;
const ANCHOR = /(?:^|[-:?,[{]|!\S{0,100})[ \t]{0,100}&[^\s&]|^[ \t]*&[^\s&]/m;
const YAML_LIST: ListForm = {
  opening: new RegExp(String.raw`^(?:(?:---|#.*)?\r*\n)*(?:${FIELD})*items:\r*\n`),
  closer: '- ~',
  tail: new RegExp(String.raw`^(?:${FIELD})*---\r*\n`),
  typed: /^- (?:apiVersion|kind):/,
  path: ['items'],
  next: nextYamlItem,
  alone: (text) => (text.includes('&') && ANCHOR.test(text) ? undefined : ` ${text.slice(1)}`),
  standIns: (count) => '- ~\n'.repeat(count),
};

export interface Opening {
  readonly form: ListForm;
  /** With any prompt above it. */
  readonly text: string;
}

/** Lines are counted by their `\n`, and bytes by their characters. */
const UNCOUNTABLE = /\r[^\r\n]|\ufffd/;

/** If the text starts a List whose items can be read before its end, where kubectl puts its kind. */
export function openingOf(start: string): Opening | undefined {
  const [first] = boundsOfContent(start);
  for (const form of [JSON_LIST, JSON_ARRAY, YAML_LIST]) {
    const opening = form.opening.exec(start.slice(first))?.[0];
    if (opening === undefined) continue;
    const text = start.slice(0, first + opening.length);
    const kind = /\bkind"?\s*:\s*"?(\w*)/.exec(opening)?.[1];
    const isKnown = kind === undefined ? form.typed.test(start.slice(text.length)) : kind.endsWith('List');
    return isKnown && !UNCOUNTABLE.test(text) ? { form, text } : undefined;
  }
  return undefined;
}

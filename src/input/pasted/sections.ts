/** The layout of `kubectl describe`: `Key:  value` lines, nested by indentation, and tables below a key. */
import type { FieldPath, FieldSource } from '../../model/source.js';

export interface Row {
  /** Without its indentation. */
  readonly text: string;
  readonly indent: number;
  readonly line: number;
}

export interface Section extends Row {
  /** Empty for a line that has none, such as a row of a table. */
  readonly key: string;
  readonly value: string;
  readonly children: Section[];
  /** The lines of users' own text that go on below it. */
  freeText?: readonly Row[];
}

/** An object as the API would have given it, and the place in the text of each of its fields. */
export interface Pasted {
  readonly value: unknown;
  readonly source: FieldSource;
}

const KEYED = /^([^\s:][^:]{0,300}):(?:\s+|$)/;

/** Where a line was lost, a variable can stand among the amounts, and must not be quoted as a bad one. */
const RESOURCE = /^(?:cpu|memory|pods|ephemeral-storage|(?:hugepages|attachable-volumes)-\S+|\S+\/\S+)$/;

/** Users' own text can break the indentation, so each of these is passed over up to the key that always follows it. */
const FREE_TEXT: Readonly<Record<string, RegExp>> = { Message: /^Exit Code:/, Environment: /^Mounts:/ };

function sectionOf(row: Row): Section {
  const [head = '', key = ''] = KEYED.exec(row.text) ?? [];
  return { text: row.text, indent: row.indent, line: row.line, key, value: row.text.slice(head.length), children: [] };
}

/** Where the free text that starts at `at` ends; `at` itself if there is none. */
function endOfFreeText(rows: readonly Row[], at: number, { key, indent }: Section): number {
  const next = indent > 0 && Object.hasOwn(FREE_TEXT, key) ? FREE_TEXT[key] : undefined;
  for (let index = at + 1; next && index < rows.length; index++) {
    const row = rows[index] as Row;
    if (row.indent === indent && next.test(row.text)) return index - 1;
    if (row.text.startsWith('Restart Count:') || (row.indent === indent && row.text.startsWith(`${key}:`))) break;
  }
  return at;
}

/** A line at the margin that has no key is what is left of a message of several lines. */
export function outline(rows: readonly Row[]): Section {
  const root = sectionOf({ text: '', indent: -1, line: rows[0]?.line ?? 1 });
  const open = [root];
  for (let at = 0; at < rows.length; at++) {
    const section = sectionOf(rows[at] as Row);
    if (section.indent === 0 && section.key === '') continue;
    while ((open.at(-1) as Section).indent >= section.indent) open.pop();
    open.at(-1)?.children.push(section);
    open.push(section);
    const end = endOfFreeText(rows, at, section);
    section.freeText = rows.slice(at + 1, end + 1);
    for (const row of section.freeText) if (row.indent === section.indent + 2) section.children.push(sectionOf(row));
    at = end;
  }
  return root;
}

export const child = (section: Section | undefined, ...keys: string[]): Section | undefined =>
  section?.children.find(({ key }) => keys.includes(key));

const isBlank = (value: string): boolean => ['', '<none>', '<unset>', '<nil>'].includes(value);

export function valueIn(section: Section | undefined, ...keys: string[]): string | undefined {
  const { value = '' } = child(section, ...keys) ?? {};
  return isBlank(value) ? undefined : value;
}

/** A list that starts beside its key and goes on below it. */
export function linesIn(section: Section | undefined, key: string): string[] {
  const list = child(section, key);
  return list ? [list.value, ...list.children.map(({ text }) => text)].filter((item) => !isBlank(item)) : [];
}

/** A list of `key=value`. */
export const pairsIn = (section: Section, key: string): Record<string, string> =>
  Object.fromEntries(
    linesIn(section, key).map((item) => {
      const [name = '', ...value] = item.split('=');
      return [name, value.join('=')];
    }),
  );

/** The rows of a table, below its line of dashes if it has one. */
export function rowsIn(section: Section | undefined): Section[] {
  const rows = section?.children ?? [];
  return rows.slice(1 + rows.findIndex(({ text }) => text.startsWith('--')));
}

/** RFC 3339, from `Wed, 30 Dec 2026 02:00:28 +0000`. */
export function timeIn(section: Section | undefined, key: string): string | undefined {
  const time = Date.parse(valueIn(section, key) ?? '');
  return time > 0 ? new Date(time).toISOString().replace('.000', '') : undefined;
}

export function integerIn(section: Section | undefined, key: string): number | string | undefined {
  const value = valueIn(section, key);
  return value !== undefined && /^-?\d{1,15}$/.test(value) ? Number(value) : value;
}

/** Remembers the line of each part of an object while it is put together. */
export class Lines {
  private readonly lines = new WeakMap<object, { line: number; keys?: ReadonlyMap<string, number> }>();

  constructor(readonly file: string) {}

  at<Part extends object>({ line }: Row, part: Part): Part {
    this.lines.set(part, { line });
    return part;
  }

  /** The `name: amount` lines below a key. */
  amounts(section: Section | undefined): Record<string, string> | undefined {
    if (!section) return undefined;
    const entries = section.children.filter(({ key }) => RESOURCE.test(key));
    const amounts = Object.fromEntries(entries.map(({ key, value }) => [key, value]));
    this.lines.set(amounts, { line: section.line, keys: new Map(entries.map(({ key, line }) => [key, line])) });
    return amounts;
  }

  /** Fields without a value are left out. */
  document(row: Row, object: object): Pasted {
    const locate = (path: FieldPath): { line: number } => {
      let [part, line]: [unknown, number] = [object, row.line];
      for (const key of path) {
        if (typeof part !== 'object' || part === null) break;
        line = this.lines.get(part)?.keys?.get(`${key}`) ?? line;
        part = (part as Record<string | number, unknown>)[key];
        line = this.lines.get(part as object)?.line ?? line;
      }
      return { line };
    };
    const value: unknown = JSON.parse(JSON.stringify(object));
    return { value, source: { kind: 'field', document: { file: this.file, locate }, path: [] } };
  }
}

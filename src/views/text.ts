/** The parts that every text view is made of. */
import picocolors from 'picocolors';
import { plural } from '../model/units.js';

export interface TextOptions {
  /** Use terminal colours. Off unless asked for. */
  readonly colour?: boolean;
}

const PROSE_WIDTH = 110;

type Paint = (text: string) => string;

const PAINTS = ['bold', 'dim', 'red', 'green', 'yellow', 'cyan', 'blue', 'magenta'] as const;

export type Palette = Readonly<Record<(typeof PAINTS)[number], Paint>>;

/** Loading picocolors opens `process.stdout`, which a run without colours can do without. */
const PLAIN = Object.fromEntries(PAINTS.map((paint): [string, Paint] => [paint, String])) as Palette;

export const paletteFor = ({ colour }: TextOptions): Palette => (colour ? picocolors.createColors(true) : PLAIN);

/** Control characters, and those that reorder or break the text around them. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const CONTROL = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same, less the tab and the line end
const CONTROL_BUT_LAYOUT = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the palette's own codes
const PAINT = /(\x1b\[(?:[12]|22|3[1-69])m)/g;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Looking first is quicker, as there is seldom any. */
const escapedIn = (text: string, controls: RegExp): string =>
  text.search(controls) < 0 ? text : text.replace(controls, escaped);

/** A user's text, made safe for one line of a terminal. */
export const oneLine = (text: string): string => escapedIn(text, CONTROL);

/** A whole output with every control character escaped, apart from line ends, tabs and the palette's codes. JSON stays valid. */
export function printable(text: string, { colour = false }: TextOptions = {}): string {
  const clean = (part: string): string => escapedIn(part, CONTROL_BUT_LAYOUT);
  return colour
    ? text
        .split(PAINT)
        .map((part, index) => (index % 2 === 1 ? part : clean(part)))
        .join('')
    : clean(text);
}

const widthOf = (cell: string): number => cell.replace(PAINT, '').length;

/** Rows as aligned columns. A row's last cell is never padded and does not widen its column. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  const widen = (cell: string, column: number, row: readonly string[]): void => {
    if (column < row.length - 1) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  };
  for (const row of rows) row.forEach(widen);
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  return rows.map((row) => row.map(padded).join('  ').trimEnd());
}

export const indent = (lines: readonly string[], by = '  '): string[] => lines.map((line) => line && by + line);

/** Blocks of lines as one text, with a blank line between those that are not empty. */
export function paragraphs(blocks: readonly (readonly string[])[]): string {
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

export const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Sentences, made safe and broken at spaces into lines that fit a terminal once indented. */
export function prose(text: string, margin = 0): string[] {
  const lines: string[] = [];
  for (const word of oneLine(text).split(' ')) {
    const line = lines.at(-1);
    if (line === undefined || line.length + 1 + word.length > PROSE_WIDTH - margin) lines.push(word);
    else lines[lines.length - 1] = `${line} ${word}`;
  }
  return lines;
}

/** The line that counts what a long list leaves to JSON output, if it leaves anything. */
export const leftOut = (count: number, noun?: string): string[] =>
  count > 0 ? [`and ${noun ? plural(count, `more ${noun}`) : `${count} more`}; -o json has them all`] : [];

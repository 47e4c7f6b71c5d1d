/** Finds in bytes where the next item of a List ends, without parsing it. */
import { MAX_EXACT_DIGITS } from './json.js';
import { MAX_NESTING } from './limits.js';

export interface Item {
  /** In bytes, with what parts it from the item before. */
  readonly length: number;
  readonly lineEnds: number;
  /** A hash of its keys and of where they stand. Items that differ only in their values mostly have the same. */
  readonly layout: number;
  /** Of JSON, as in a `JsonSpan`. */
  readonly json?: { readonly keys: number; readonly longNumber: boolean };
}

/** `none` if the list ends here, or goes on in a way that only a parser can follow. */
export type Found = Item | 'none' | 'more';

const { imul } = Math;
const LINE_END = 0x0a;
const SPACE = 0x20;
const FOUR_SPACES = 0x20202020;
/** Those bytes, read as a double. */
const EIGHT_SPACES = 6.013470016999068e-154;
const QUOTE = 0x22;
const HASH = 0x23;
const COMMA = 0x2c;
const DASH = 0x2d;
const ZERO = 0x30;
const NINE = 0x39;
const COLON = 0x3a;
/** With this bit set, square brackets are curly ones. */
const CURLY = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;
/** The List and its `items`. */
const LEVELS_ABOVE = 2;

const mixLow = (hash: number, word: number): number => imul(hash ^ word, 0x01000193);
const mixHigh = (hash: number, word: number): number => imul(((hash << 5) | (hash >>> 27)) + word, 0x27d4eb2f);
const joined = (low: number, high: number): number => (high >>> 11) * 2 ** 32 + (low >>> 0);

/**
 * The top bit of the first of four bytes that is a quote or a backslash, and perhaps of later ones: only a byte of 0
 * gains that bit when 1 is taken from it.
 */
function stopsIn(word: number): number {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return (((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080;
}

/** A map, after a comma unless it `isFirst`. */
export function nextJsonItem(bytes: Uint8Array, isFirst: boolean): Found {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const end = bytes.length;
  let needsComma = !isFirst;
  let longNumber = false;
  let depth = 0;
  let keys = 0;
  let digits = 0;
  let lineEnds = 0;
  let lineStart = 0;
  let text = 0;
  let low = 1;
  let high = 1;
  for (let at = 0; at < end; at++) {
    const code = bytes[at] as number;
    if (code <= SPACE) {
      if (code !== LINE_END) continue;
      lineEnds++;
      lineStart = at;
      while (at + 8 < end && words.getFloat64(at + 1, true) === EIGHT_SPACES) at += 8;
      if (at + 4 < end && words.getInt32(at + 1, true) === FOUR_SPACES) at += 4;
      continue;
    }
    if (depth === 0 && code !== (needsComma ? COMMA : OPEN)) return 'none';
    let mark = (lineEnds << 16) ^ (at - lineStart);
    if (code === QUOTE) {
      text = 0;
      for (at++; ; at += 4) {
        if (at + 4 > end) return 'more';
        const word = words.getInt32(at, true);
        const stops = stopsIn(word);
        if (stops === 0) {
          text = mixLow(text, word) ^ (text >>> 15);
          continue;
        }
        // Those of the bytes before it.
        const bits = 24 - Math.clz32(stops & -stops);
        text = mixLow(text, word & ~(-1 << bits));
        at += bits >> 3;
        if (((word >> bits) & 0xff) === QUOTE) break;
        text = mixLow(text, bytes[at + 1] as number);
        // The next word starts after what the backslash escapes.
        at -= 2;
      }
    } else if (code === COLON) {
      keys++;
      mark = text;
      if (bytes[at + 1] === SPACE) at++;
    } else if (code === COMMA) {
      needsComma = false;
      continue;
    } else if ((code | CURLY) === OPEN) {
      if (++depth + LEVELS_ABOVE > MAX_NESTING) return 'none';
    } else if ((code | CURLY) === CLOSE) {
      if (--depth === 0) return { length: at + 1, lineEnds, layout: joined(low, high), json: { keys, longNumber } };
      mark = 1;
    } else {
      // A number or a word counts where it starts.
      const before = bytes[at - 1] as number;
      digits = code < ZERO || code > NINE ? 0 : before < ZERO || before > NINE ? 1 : digits + 1;
      if (digits > MAX_EXACT_DIGITS) longNumber = true;
      if (before > SPACE && before !== COMMA && (before | CURLY) !== OPEN) continue;
    }
    low = mixLow(low, mark);
    high = mixHigh(high, mark);
  }
  return 'more';
}

/** From a `- ` at the margin up to the next line that starts there, as kubectl writes them. */
export function nextYamlItem(bytes: Uint8Array): Found {
  if (bytes[0] !== DASH || bytes[1] !== SPACE) return 'none';
  let [lineEnds, low, high] = [0, 1, 1];
  let isInScalar = false;
  for (let at = 0; at + 2 < bytes.length; at++) {
    const code = bytes[at] as number;
    if (isInScalar && code !== LINE_END && code !== COMMA) continue;
    low = mixLow(low, code);
    high = mixHigh(high, code);
    const next = bytes[at + 1] as number;
    isInScalar = code === COLON && next === SPACE && ((bytes[at + 2] as number) | CURLY) !== OPEN;
    if (code !== LINE_END) continue;
    lineEnds++;
    if (next > SPACE && next !== HASH) return { length: at + 1, lineEnds, layout: joined(low, high) };
  }
  return 'more';
}

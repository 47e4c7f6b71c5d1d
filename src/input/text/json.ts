/** The fast way through JSON. Whatever `JSON.parse` would get wrong or explain badly is left to the YAML parser. */
import { MAX_NESTING } from './limits.js';
import { closingQuote, type Span } from './outline.js';

export interface JsonSpan extends Span {
  /** How many it states, or nothing if it is known to repeat none. */
  readonly keys: number | undefined;
  /** It has a number that a double may not hold exactly. */
  readonly longNumber: boolean;
}

const [QUOTE, COLON, SPACE, ZERO, NINE] = [0x22, 0x3a, 0x20, 0x30, 0x39];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
export const MAX_EXACT_DIGITS = 15;

function scanValue(text: string, start: number, end: number): JsonSpan | undefined {
  let [depth, keys, digits, longNumber] = [0, 0, 0, false];
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code <= SPACE) continue;
    if (code >= ZERO && code <= NINE) {
      if (++digits > MAX_EXACT_DIGITS) longNumber = true;
      continue;
    }
    digits = 0;
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (code === OPEN_MAP || code === OPEN_LIST) {
      if (++depth > MAX_NESTING) return undefined;
    } else if ((code === CLOSE_MAP || code === CLOSE_LIST) && --depth === 0) {
      return { start, end: at + 1, keys, longNumber };
    }
  }
  return undefined;
}

/** The bracketed values that follow one another in `span`, or undefined if it holds anything else. */
export function jsonSpans(text: string, { start, end }: Span): JsonSpan[] | undefined {
  const spans: JsonSpan[] = [];
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code <= SPACE) continue;
    const span = code === OPEN_MAP || code === OPEN_LIST ? scanValue(text, at, end) : undefined;
    if (!span) return undefined;
    spans.push(span);
    at = span.end - 1;
  }
  return spans;
}

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item);
  else for (const key in value) count += 1 + countKeys((value as Record<string, unknown>)[key]);
  return count;
}

/** Undefined if the text is not strict JSON, has a long number or repeats a key. */
export function tryJson(text: string, span: JsonSpan): unknown {
  if (span.longNumber) return undefined;
  try {
    const value: unknown = JSON.parse(text.slice(span.start, span.end));
    return span.keys === undefined || countKeys(value) === span.keys ? value : undefined;
  } catch {
    return undefined;
  }
}

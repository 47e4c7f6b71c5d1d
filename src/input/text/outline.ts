/**
 * Finds where the entries of a map or list stand in YAML or JSON that is known to parse. It goes by indentation and
 * brackets and builds no values, so a position in a very large document does not cost a second parse.
 */

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** `start` and `end` bound the value. */
export interface Entry extends Span {
  readonly key: string | number;
  /** The offset of the key, or of a list's item. */
  readonly at: number;
}

/** Blanks, comments and the marker that opens a document. */
const GAP = /[ \t\r\n]+|#.*|(?<=^|\n)---(?=\s)/y;
const PROPERTY = /[&!]\S*[ \t]*/y;
/** YAML allows no longer key before a colon. */
const BLOCK_KEY =
  /(?:[&!]\S* +){0,2}("(?:[^"\\\n]|\\.){0,1024}"|'(?:[^'\n]|''){0,1024}'|[^ \t\r\n#'"[\]{}|>&!](?:(?! #).){0,1024}?)[ \t]*:(?=\s|$)/y;
const DASH = /-(?=\s|$)/y;
const END_OF_FLOW_SCALAR = /[\n,[\]{}]|:[\s,[\]{}]| #/g;
const BACKSLASH = 0x5c;

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function skip(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}

/** The offset of the next character that is neither blank nor part of a comment. */
export function skipGap(text: string, offset: number): number {
  let at = offset;
  for (let next = skip(GAP, text, at); next > at; next = skip(GAP, text, at)) at = next;
  return at;
}

/** The offset of the `"` that closes the one at `opening`. */
export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** The end of the scalar or the sign at `at`, inside brackets. A doubled `'` passes as two scalars. */
function endOfToken(text: string, at: number): number {
  const character = text[at] ?? '';
  if (character === '"') return closingQuote(text, at) + 1;
  if (character === "'") return text.indexOf("'", at + 1) + 1 || text.length;
  if (',:[]{}'.includes(character)) return at + 1;
  return matchAt(END_OF_FLOW_SCALAR, text, at + 1)?.index ?? text.length;
}

const unquoted = (key: string): string => (/^["']/.test(key) ? key.slice(1, -1) : key.trimEnd());

function flowEntries(text: string, { start, end }: Span): Entry[] {
  const entries: Entry[] = [];
  const isMap = text[start] === '{';
  let open: { key: string | number; at: number; start: number } | undefined;
  for (let depth = 1, at = skipGap(text, start + 1); depth > 0 && at < end; ) {
    const character = text[at] ?? '';
    const next = endOfToken(text, at);
    if (depth === 1 && ',]}'.includes(character)) {
      if (open) entries.push({ ...open, end: at });
      open = undefined;
    } else if (depth === 1 && !open) {
      open = { key: isMap ? unquoted(text.slice(at, next)) : entries.length, at, start: isMap ? next : at };
      if (isMap && text[skipGap(text, next)] === ':') open.start = skipGap(text, next) + 1;
    }
    if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
    at = skipGap(text, next);
  }
  return entries;
}

/** The offsets of `start` and of the first character of each later line that has the same indentation. */
function* alignedWith(text: string, { start, end }: Span): Generator<number> {
  const indent = start === 0 ? 0 : start - text.lastIndexOf('\n', start - 1) - 1;
  yield start;
  for (let line = text.indexOf('\n', start) + 1; line > 0 && line < end; line = text.indexOf('\n', line) + 1) {
    let at = line;
    while (at <= line + indent && text[at] === ' ') at++;
    if (at === line + indent && at < end) yield at;
  }
}

function blockEntries(text: string, span: Span): Entry[] {
  const isList = matchAt(DASH, text, span.start) !== null;
  const heads: { key: string | number; at: number; start: number; line: number }[] = [];
  for (const line of alignedWith(text, span)) {
    if (matchAt(DASH, text, line)) {
      if (isList) heads.push({ key: heads.length, at: line, start: line + 1, line });
      continue;
    }
    const head = isList ? null : matchAt(BLOCK_KEY, text, line);
    if (head) heads.push({ key: unquoted(head[1] ?? ''), at: line, start: line + head[0].length, line });
    else if (heads.length === 0) return [];
  }
  return heads.map(({ key, at, start }, index) => {
    const end = heads[index + 1]?.line ?? span.end;
    const item = isList ? skipGap(text, start) : end;
    return { key, at: item < end ? item : at, start, end };
  });
}

/** The entries of the map or list in `span`, in the order written; none for a scalar or an alias. */
export function entriesOf(text: string, span: Span): Entry[] {
  let start = skipGap(text, span.start);
  while (start < span.end && matchAt(PROPERTY, text, start) && !matchAt(BLOCK_KEY, text, start)) {
    start = skipGap(text, skip(PROPERTY, text, start));
  }
  if (start >= span.end) return [];
  const isFlow = text[start] === '{' || text[start] === '[';
  return (isFlow ? flowEntries : blockEntries)(text, { start, end: span.end });
}

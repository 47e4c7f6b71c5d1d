/** What comes along when output is copied from a terminal or a web page. */
import type { TextFile } from '../../model/files.js';
import type { Source } from '../../model/source.js';

const PROMPTS = [
  /[$%❯➜λ]/,
  /\[[\w.-]+@[^\]]{1,200}\] ?[$#%]/,
  /[\w.-]+@[\w.-]+(?::\S{1,200}| \S{1,200})? ?[$#%>]/,
  /[\w.-]+:[~/]\S{0,200} ?[$#]/,
  /(?:ba|z)?sh-[\d.]+[$#]/,
  /[~/][\w./-]{0,200} ?[$#]/,
  /(?:PS )?[A-Z]:\\[^>]{0,200}>\S*/,
  /PS [^>]{0,200}>/,
];
const PROMPT = new RegExp(`^ {0,8}(?:\\([\\w.-]+\\) )?(?:${PROMPTS.map(({ source }) => source).join('|')})(?: |$)`);
/** A bare `#` is a prompt only before a command, since `lscpu -p` and YAML have comments. */
const ROOT_PROMPT = /^# (?:sudo|lscpu|numactl|lstopo|cat|kubectl|oc|ps|pgrep|systemctl)\b/;
const CODE_FENCE = /^\s*```\w*\s*$/;
/** What Helm prints above a chart's manifests. */
const HELM_NOTICE = /^(?:Pulled: \S+$|Digest: sha256:|WARNING: )/;

export const isPasteDebris = (line: string): boolean =>
  PROMPT.test(line) || ROOT_PROMPT.test(line) || CODE_FENCE.test(line) || HELM_NOTICE.test(line);

/** How far from either end of a document prompts are looked for, in characters. */
const MARGIN = 2000;

/** The bounds of the text between the prompts or code fences above it and those below it. */
export function boundsOfContent(text: string): [start: number, end: number] {
  let [start, end] = [0, text.length];
  let offset = 0;
  for (const line of text.slice(0, MARGIN).split('\n')) {
    offset += line.length + 1;
    if (isPasteDebris(line)) start = Math.min(offset, text.length);
    else if (line.trim() !== '') break;
  }
  offset = text.length + 1;
  for (const line of text
    .slice(Math.max(start, text.length - MARGIN))
    .split('\n')
    .reverse()) {
    offset -= line.length + 1;
    // An indented line may belong to a block of text.
    if (/^\S/.test(line) && isPasteDebris(line)) end = offset;
    else if (line.trim() !== '') break;
  }
  return [start, end];
}

interface Line {
  /** Trimmed, with no-break spaces made plain. */
  readonly text: string;
  readonly source: Source;
}

/** The lines of pasted plain text, less blank ones, shell prompts and code fences. */
export function contentLines(file: TextFile): Line[] {
  const lines: Line[] = [];
  for (const [index, raw] of file.text.split('\n').entries()) {
    const text = raw.replaceAll('\u00a0', ' ').trim();
    if (text === '' || isPasteDebris(text)) continue;
    lines.push({ text, source: { kind: 'file', file: file.name, position: { line: index + 1 } } });
  }
  return lines;
}

export const RENDER_THE_TEMPLATE = 'Render it first, as in: helm template RELEASE CHART | cgplan render -';

/** The remedy for a value or line that was damaged on its way here, if it shows signs of that. */
export function remedyForDamage(text: string): string | undefined {
  if (/[\u2018\u2019\u201c-\u201e]/.test(text)) return 'Replace the typographic quotes (“ ” ‘ ’) with plain ones.';
  if (text.includes('\u00a0')) return 'Replace the no-break spaces (U+00A0) with plain ones.';
  if (/[\u200b\ufeff]/.test(text)) return 'Remove the invisible character (U+200B or U+FEFF).';
  if (/[\u2013\u2014\u2212]/.test(text)) return 'Replace the typographic dash with a plain "-".';
  if (text.includes('{{')) return `This looks like a Helm template. ${RENDER_THE_TEMPLATE}`;
  if (/\$[{(]\w+[})]/.test(text)) return 'Substitute the variable first, with envsubst for example.';
  return undefined;
}

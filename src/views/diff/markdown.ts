/** A diff as a comment on a pull request: the verdicts in view, and each cause folded. */
import type { Cause, Diff, Drain } from '../../questions/diff/result.js';
import { nodeHeader } from '../node-header.js';
import { oneLine, paletteFor, paragraphs } from '../text.js';
import { changeRows, type DiffViewOptions, DRAIN_TITLES, headline, limited, reachOf, verdictRows } from './rows.js';

/** These keep a comment within what code hosts accept. */
const MAX_VERDICTS = 50;
const MAX_CAUSES = 25;
const MAX_ROWS = 15;

/** Character references are inert in Markdown, in table cells and inside `<summary>` alike. */
const escaped = (text: string): string =>
  oneLine(text).replace(/[\\`*_[\]<>|~&$]/g, (found) => `&#${found.charCodeAt(0)};`);

function tableOf(titles: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return [titles, titles.map(() => '---'), ...rows.map((row) => row.map(escaped))].map(
    (cells) => `| ${cells.join(' | ')} |`,
  );
}

function sidesBlock({ before, after }: Diff): string[] {
  const [from = '', to = ''] = [before, after].map((node) => escaped(nodeHeader(node, paletteFor({})).join('')));
  const assumed = [...new Set([...before.assumptions, ...after.assumptions])].join('; ');
  const sides = from === to ? [`- Node: ${from}`] : [`- From: ${from}`, `- To: ${to}`];
  return assumed ? [...sides, `- Assumed: ${escaped(assumed)}`] : sides;
}

function verdictBlocks({ verdicts }: Diff, options: DiffViewOptions): string[][] {
  if (verdicts.length === 0) return [];
  const [rows, rest] = limited(verdictRows(verdicts, options), MAX_VERDICTS, options);
  const cells = rows.map(({ pods, before, after, cause, message }) => [
    pods,
    before,
    message ? `${after}: ${message}` : after,
    cause,
  ]);
  return [tableOf(['Pod', 'Before', 'After', 'Cause'], cells), rest];
}

const drainBlocks = ({ need, reasons }: Drain): string[][] => [
  [`**${DRAIN_TITLES[need]}**`],
  reasons.map((reason) => `- ${escaped(reason)}`),
];

function causeBlocks(cause: Cause, options: DiffViewOptions): string[][] {
  const [rows, rest] = limited(changeRows(cause, options), MAX_ROWS, options);
  const cells = rows.map(({ owners, field, before, after, shared }) => [
    owners,
    field,
    before,
    shared ? `${after}, with another cause` : after,
  ]);
  return [
    [`<details><summary><b>${escaped(cause.summary)}</b>: ${reachOf(cause)}</summary>`],
    tableOf(['Where', 'Value', 'Before', 'After'], cells),
    rest,
    cause.notes.map((note) => `- now, for example, ${escaped(note)}`),
    ['</details>'],
  ];
}

export function diffMarkdown(diff: Diff, options: DiffViewOptions): string {
  const [causes, rest] = limited(diff.causes, MAX_CAUSES, options);
  return paragraphs([
    ['### cgplan diff'],
    [headline(diff)],
    sidesBlock(diff),
    ...verdictBlocks(diff, options),
    ...(diff.drain ? drainBlocks(diff.drain) : []),
    ...causes.flatMap((cause) => causeBlocks(cause, options)),
    rest,
  ]);
}

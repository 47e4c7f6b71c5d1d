/** A diff as a comment on a pull request: verdicts, warnings and skipped objects in view, and each cause folded. */

import { printLocation } from '../../model/source.js';
import type { Cause, Diff } from '../../questions/diff/result.js';
import { groupBy } from '../../util/group.js';
import { nodeHeader } from '../node-header.js';
import { skippedLines } from '../render/verdicts.js';
import { oneLine, paletteFor, paragraphs } from '../text.js';
import { DRAIN_TITLES, headline, UNCOMPARED_TITLE, uncomparedLines } from './headline.js';
import { changeRows, type DiffViewOptions, limited, reachOf, UNCHECKED_TITLE, verdictRows } from './rows.js';
import { startNotice } from './start.js';

/** These keep a comment within what code hosts accept. */
const MAX_VERDICTS = 50;
const MAX_CAUSES = 25;
const MAX_ROWS = 15;
const MAX_OF_ONE_WARNING = 5;

/** Character references are inert in Markdown, in table cells and inside `<summary>` alike. */
const reference = (character: string): string => `&#${character.charCodeAt(0)};`;

const escaped = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>|~&$]/g, reference);

const cell = (text: string): string => text.split('\n').map(escaped).join('<br>');

function tableOf(titles: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return [titles, titles.map(() => '---'), ...rows.map((row) => row.map(cell))].map(
    (cells) => `| ${cells.join(' | ')} |`,
  );
}

function sidesBlock({ before, after }: Diff): string[] {
  const [from = '', to = ''] = [before, after].map((node) => escaped(nodeHeader(node, paletteFor({})).join('')));
  const assumed = [...new Set([...before.assumptions, ...after.assumptions])].join('; ');
  const sides = from === to ? [`- Node: ${from}`] : [`- From: ${from}`, `- To: ${to}`];
  return assumed ? [...sides, `- Assumed: ${escaped(assumed)}`] : sides;
}

function verdictBlocks(diff: Diff, options: DiffViewOptions): string[][] {
  const { grave, others } = verdictRows(diff, options);
  const [shown, rest] = limited(others, MAX_VERDICTS, options);
  const cells = [...grave, ...shown].map(({ pods, before, after, cause, lines }) => [
    pods,
    before,
    lines.length > 0 ? `${after}: ${lines.join('\n')}` : after,
    cause,
  ]);
  return cells.length > 0 ? [tableOf(['Pod', 'Before', 'After', 'Cause'], cells), rest] : [];
}

/** A user's text may begin the item, where a sign or a number would open a heading or another list. */
const bullet = (text: string): string => `- ${escaped(text).replace(/^(\s|[#+-]|\d(?=\d*[.)]))/, reference)}`;

const listBlocks = (title: string, items: readonly string[]): string[][] =>
  items.length > 0 ? [[`**${title}**`], items.map(bullet)] : [];

/** Many of one kind never crowd out another kind. */
function warningLines({ warnings }: Diff, options: DiffViewOptions): string[] {
  return [...groupBy(warnings, ({ id }) => id)].flatMap(([id, own]) => {
    // What both sides have is told once, with its place on the second.
    const [shown, rest] = limited(
      [...new Map(own.map((one) => [one.message, one])).values()],
      MAX_OF_ONE_WARNING,
      options,
    );
    const lines = shown.map(({ message, location, remedy }) =>
      [`${message} (${id}${location ? `, ${printLocation(location)}` : ''}).`, remedy?.replaceAll('\n', ' ')]
        .join(' ')
        .trimEnd(),
    );
    return [...lines, ...rest];
  });
}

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
  const start = startNotice(diff);
  const [causes, rest] = limited(diff.causes, MAX_CAUSES, options);
  return paragraphs([
    ['### cgplan diff'],
    ...(start ? [[`**${escaped(start.sentence)}**`], start.details.map((lines) => bullet(lines.join(' · ')))] : []),
    [...(start?.bridge ? [start.bridge] : []), headline(diff)],
    ...verdictBlocks(diff, options),
    ...listBlocks(UNCOMPARED_TITLE, uncomparedLines(diff)),
    ...(diff.drain ? listBlocks(DRAIN_TITLES[diff.drain.need], diff.drain.reasons) : []),
    ...listBlocks(UNCHECKED_TITLE, diff.unchecked),
    ...listBlocks('Warnings', warningLines(diff, options)),
    ...causes.flatMap((cause) => causeBlocks(cause, options)),
    rest,
    [...sidesBlock(diff), ...skippedLines(diff, paletteFor({})).map(bullet)],
  ]);
}

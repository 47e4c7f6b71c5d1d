import type { Cause, Diff, Drain } from '../../questions/diff/result.js';
import { assumedLines, nodeHeader } from '../node-header.js';
import { paintOf } from '../outcome.js';
import { skippedLines } from '../render/verdicts.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, type TextOptions, table } from '../text.js';
import { DRAIN_TITLES, headline, UNCOMPARED_TITLE, uncomparedLines } from './headline.js';
import { changeRows, type DiffViewOptions, limited, reachOf, UNCHECKED_TITLE, verdictRows } from './rows.js';
import { startNotice } from './start.js';

const MAX_VERDICTS = 30;
const MAX_ROWS = 8;

function startLines(diff: Diff, paint: Palette): string[] {
  const notice = startNotice(diff);
  if (!notice) return [];
  const colour = paintOf(notice.tone, paint);
  const details = notice.details.flatMap(([head, ...more]) => [oneLine(head), ...indent(more.map(oneLine))]);
  return [
    colour(notice.sentence),
    ...indent(details),
    ...(details.length > 0 ? [''] : []),
    ...(notice.bridge ? [notice.bridge] : []),
  ];
}

function sidesLines({ before, after }: Diff, paint: Palette): string[] {
  const [from, to] = [nodeHeader(before, paint).join(''), nodeHeader(after, paint).join('')];
  return from === to ? [from] : [`From: ${from}`, `To:   ${to}`];
}

function verdictLines(diff: Diff, options: DiffViewOptions, paint: Palette): string[] {
  const { grave, others } = verdictRows(diff, options);
  const [shown, rest] = limited(others, MAX_VERDICTS, options);
  const rows = [...grave, ...shown].flatMap(({ pods, before, after, cause, lines }, index) => [
    `${oneLine(pods)}  ${before} → ${index < grave.length ? paint.red(after) : after}`,
    ...indent([...lines.map(oneLine), paint.dim(oneLine(`cause: ${cause}`))]),
  ]);
  return rows.length > 0 ? [paint.bold('Verdicts'), ...indent([...rows, ...rest])] : [];
}

function drainLines({ need, reasons }: Drain, paint: Palette): string[] {
  const colour = { required: paint.red, 'to-take-effect': paint.yellow, none: paint.green }[need];
  return [paint.bold(colour(DRAIN_TITLES[need])), ...indent(reasons.map(oneLine))];
}

function causeLines(cause: Cause, options: DiffViewOptions, paint: Palette): string[] {
  const [rows, rest] = limited(changeRows(cause, options), MAX_ROWS, options);
  const cells = rows.map(({ owners, field, before, after, shared }) => [
    oneLine(owners),
    oneLine(field),
    `${oneLine(before)} → ${paint.cyan(oneLine(after))}${shared ? paint.dim('  (with another cause)') : ''}`,
  ]);
  const notes = cause.notes.map((note) => paint.dim(oneLine(`now, for example, ${note}`)));
  return [`${paint.bold(oneLine(cause.summary))}: ${reachOf(cause)}`, ...indent([...table(cells), ...rest, ...notes])];
}

export function diffText(diff: Diff, options: TextOptions & DiffViewOptions): string {
  const paint = paletteFor(options);
  const assumed = [...new Set([...diff.before.assumptions, ...diff.after.assumptions])];
  return paragraphs([
    [...startLines(diff, paint), headline(diff), ...sidesLines(diff, paint)],
    verdictLines(diff, options, paint),
    diff.uncompared.length > 0 ? [paint.bold(UNCOMPARED_TITLE), ...indent(uncomparedLines(diff).map(oneLine))] : [],
    diff.drain ? drainLines(diff.drain, paint) : [],
    ...diff.causes.map((cause) => causeLines(cause, options, paint)),
    diff.unchecked.length > 0 ? [paint.bold(UNCHECKED_TITLE), ...indent(diff.unchecked.map(oneLine))] : [],
    [...skippedLines(diff, paint), ...assumedLines(assumed, paint)],
  ]);
}

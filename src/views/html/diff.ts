import type { Cause, Drain } from '../../questions/diff/result.js';
import type { DiffReport } from '../../questions/report/diff.js';
import { DRAIN_TITLES, headline, UNCOMPARED_TITLE, uncomparedLines } from '../diff/headline.js';
import {
  changeRows,
  type DiffViewOptions,
  reachOf,
  UNCHECKED_TITLE,
  type VerdictRow,
  verdictRows,
} from '../diff/rows.js';
import { startNotice } from '../diff/start.js';
import { nodeHeader } from '../node-header.js';
import type { Tone } from '../outcome.js';
import { skippedLines } from '../render/verdicts.js';
import { paletteFor } from '../text.js';
import type { Finding, Page, Table } from './data.js';
import { warningFindings } from './findings.js';
import { pageHistoryOf } from './history.js';

const MAX_GRAVE_FINDINGS = 3;

const DRAIN_TONES: Readonly<Record<Drain['need'], Tone>> = {
  required: 'bad',
  'to-take-effect': 'doubtful',
  none: 'good',
};

function verdictFinding({ pods, before, after, cause, lines, members }: VerdictRow): Finding {
  return {
    tone: 'doubtful',
    title: `${pods}: ${before} → ${after}`,
    lines: [...lines, `Cause: ${cause}`],
    who: members && { text: `All ${members.length}`, all: members },
  };
}

/** A list of findings opens with its first few only. So several of these make one finding, which is shown whole. */
function graveFindings(rows: readonly VerdictRow[]): Finding[] {
  const each = rows.map((row): Finding => ({ ...verdictFinding(row), tone: 'bad' }));
  if (each.length <= MAX_GRAVE_FINDINGS) return each;
  const lines = each.map(({ title, lines: details }) => [title, ...details].join(' · '));
  const all = rows.flatMap(({ pods, members }) => members ?? pods);
  const who = all.length > rows.length ? { text: `All ${all.length}`, all } : undefined;
  return [{ tone: 'bad', title: 'Refused pods, lost pinning and changes of class', lines, who }];
}

function causeTable(cause: Cause, options: DiffViewOptions): Table {
  return {
    title: `${cause.summary}: ${reachOf(cause)}`,
    header: ['Where', 'Value', 'Before', 'After'],
    rows: changeRows(cause, options).map(({ owners, field, before, after, shared, members }) => [
      members ? { text: owners, all: members } : owners,
      field,
      before,
      shared ? `${after}, with another cause` : after,
    ]),
    note: cause.notes.length > 0 ? `Now, for example, ${cause.notes.join('; ')}.` : undefined,
  };
}

export function diffPage(report: DiffReport, options: DiffViewOptions): Page {
  const { same, before, after, drain, causes } = report;
  const [from = '', to = ''] = [before, after].map((node) => nodeHeader(node, paletteFor({})).join(' '));
  const { grave, others } = verdictRows(report, options);
  const start = startNotice(report);
  const findings = [
    ...(start?.details.map(([title, ...lines]): Finding => ({ tone: start.tone, title, lines })) ?? []),
    ...graveFindings(grave),
  ];
  if (report.uncompared.length > 0)
    findings.push({ tone: 'doubtful', title: UNCOMPARED_TITLE, lines: uncomparedLines(report) });
  if (drain) findings.push({ tone: DRAIN_TONES[drain.need], title: DRAIN_TITLES[drain.need], lines: drain.reasons });
  if (report.unchecked.length > 0) findings.push({ tone: 'doubtful', title: UNCHECKED_TITLE, lines: report.unchecked });
  return {
    command: 'diff',
    commandLine: report.commandLine,
    name: after.machine,
    tone: findings.some(({ tone }) => tone === 'bad') ? 'bad' : same ? 'good' : 'doubtful',
    headline: [start?.sentence, start?.bridge, headline(report)].filter(Boolean).join(' ').replace(/\.$/, ''),
    sides: from === to ? [from] : [`From ${from}`, `To ${to}`],
    notes: [
      ...(report.snapshots[0]?.occupancy
        ? []
        : ['Each pod is on a fresh node of its own; kubepods and its tiers are those of an empty node.']),
      ...skippedLines(report, paletteFor({})),
    ],
    findings: [...findings, ...others.map(verdictFinding)],
    warnings: warningFindings(report.warnings),
    tables: causes.map((cause) => causeTable(cause, options)),
    history: pageHistoryOf(...report.snapshots),
  };
}

import type { Cause, Drain } from '../../questions/diff/result.js';
import type { DiffReport } from '../../questions/report/diff.js';
import {
  changeRows,
  type DiffViewOptions,
  DRAIN_TITLES,
  headline,
  reachOf,
  type VerdictRow,
  verdictRows,
} from '../diff/rows.js';
import { nodeHeader } from '../node-header.js';
import type { Tone } from '../outcome.js';
import { paletteFor } from '../text.js';
import type { Finding, Page, Table } from './data.js';
import { warningFindings } from './findings.js';
import { historyOf } from './history.js';

const DRAIN_TONES: Readonly<Record<Drain['need'], Tone>> = {
  required: 'bad',
  'to-take-effect': 'doubtful',
  none: 'good',
};

function verdictFinding({ pods, before, after, isRefused, cause, message }: VerdictRow): Finding {
  return {
    tone: isRefused ? 'bad' : 'doubtful',
    title: `${pods}: ${before} → ${after}`,
    lines: [...(message === undefined ? [] : [message]), `Cause: ${cause}`],
  };
}

function causeTable(cause: Cause, options: DiffViewOptions): Table {
  return {
    title: `${cause.summary}: ${reachOf(cause)}`,
    header: ['Where', 'Value', 'Before', 'After'],
    rows: changeRows(cause, options).map(({ owners, field, before, after, shared }) => [
      owners,
      field,
      before,
      shared ? `${after}, with another cause` : after,
    ]),
    note: cause.notes.map((note) => `Now, for example, ${note}.`).join(' ') || undefined,
  };
}

export function diffPage(report: DiffReport, options: DiffViewOptions): Page {
  const { same, before, after, drain, causes } = report;
  const [from = '', to = ''] = [before, after].map((node) => nodeHeader(node, paletteFor({})).join(' '));
  const verdicts = verdictRows(report.verdicts, options).map(verdictFinding);
  const drainFindings = drain
    ? [{ tone: DRAIN_TONES[drain.need], title: DRAIN_TITLES[drain.need], lines: drain.reasons }]
    : [];
  // The list opens with its first few only, and a drain must be among them.
  const findings = [...verdicts.slice(0, 3), ...drainFindings, ...verdicts.slice(3)];
  return {
    command: 'diff',
    name: after.machine,
    tone: findings.some(({ tone }) => tone === 'bad') ? 'bad' : same ? 'good' : 'doubtful',
    headline: headline(report).replace(/\.$/, ''),
    sides: from === to ? [from] : [`From ${from}`, `To ${to}`],
    notes: report.snapshots[0]?.occupancy
      ? []
      : ['Each pod is on a fresh node of its own; kubepods and its tiers are those of an empty node.'],
    findings,
    warnings: warningFindings(report.warnings),
    tables: causes.map((cause) => causeTable(cause, options)),
    history: historyOf(...report.snapshots),
  };
}

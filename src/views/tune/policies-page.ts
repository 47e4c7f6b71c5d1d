/** Kubelet policies, as a page of the HTML report. */
import { capitalised } from '../../model/phrases.js';
import type { PolicyTuning } from '../../questions/tune/policies/result.js';
import type { Finding, Page } from '../html/data.js';
import { warningFindings } from '../html/findings.js';
import { assumedNotes, nodeHeader } from '../node-header.js';
import { paletteFor } from '../text.js';
import {
  COLUMNS,
  comparedSettings,
  type Entry,
  headlineOf,
  howToApply,
  methodOf,
  noticesOf,
  remarksOf,
  scoreRow,
  yamlOf,
} from './policy-words.js';

function findingOf(entry: Entry, { candidates: [best] }: PolicyTuning): Finding {
  const { name, score, candidate } = entry;
  const isBest = candidate !== undefined && candidate === best;
  return {
    tone: score.rejected + score.misaligned === 0 ? 'good' : 'doubtful',
    title: capitalised(name),
    lines: [
      ...remarksOf(entry).map(([label, text]) => `${label}: ${text}`),
      ...(isBest ? [howToApply(candidate)] : []),
    ],
    code: isBest ? yamlOf(candidate).trimEnd().split('\n') : undefined,
  };
}

export function policiesPage(tuning: PolicyTuning, commandLine: string): Page {
  const { ok, node, warnings } = tuning;
  const entries = comparedSettings(tuning);
  const rows = entries.map((entry) => scoreRow(entry, tuning));
  return {
    command: 'tune',
    commandLine,
    name: node.machine,
    tone: ok ? 'good' : 'doubtful',
    headline: headlineOf(tuning).replace(/\.$/, ''),
    notes: [...nodeHeader(node, paletteFor({})), ...noticesOf(tuning), ...assumedNotes(node.assumptions)],
    findings: entries.map((entry) => findingOf(entry, tuning)).filter(({ lines }) => lines.length > 0),
    warnings: warningFindings(warnings),
    tables: rows.length > 0 ? [{ title: 'Scores', header: COLUMNS, rows, note: methodOf(tuning) }] : [],
  };
}

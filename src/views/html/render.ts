import { plural } from '../../model/units.js';
import type { RenderReport } from '../../questions/report/render.js';
import { adviceLines, skippedLines } from '../render/verdicts.js';
import { paletteFor, table } from '../text.js';
import type { Finding, Page } from './data.js';
import { refusalFindings, stepOf, warningFindings } from './findings.js';
import { historyOf } from './history.js';

function headlineOf({ pods, resize }: RenderReport): string {
  const refused = pods.filter(({ outcome }) => outcome !== 'admitted').length;
  if (pods.length === 0) return 'This kubelet starts';
  if (refused === 0 && resize && !resize.ok) return `The resize of ${resize.subject} does not go through`;
  if (pods.length === 1) return `${pods[0]?.name} is ${pods[0]?.outcome}`;
  if (refused === 0) return `All ${pods.length} pods are admitted`;
  return `${refused} of ${plural(pods.length, 'pod')} ${refused === 1 ? 'does' : 'do'} not run`;
}

function resizeFindings({ resize }: RenderReport): Finding[] {
  if (!resize) return [];
  const { tone, title, outcome, note, lines, changes } = stepOf(resize);
  return [{ tone, title: `${title}: ${outcome}${note}`, lines: [...lines, ...table(changes)] }];
}

export function renderPage(report: RenderReport): Page {
  return {
    command: 'render',
    name: report.node.machine,
    tone: report.ok ? 'good' : 'bad',
    headline: headlineOf(report),
    notes: [
      ...(report.shares ? [] : ['Each pod is on a fresh node of its own, so there is no map of the machine.']),
      ...adviceLines(report),
      ...skippedLines(report, paletteFor({})),
    ],
    findings: [...refusalFindings(report.pods), ...resizeFindings(report)],
    warnings: warningFindings(report.warnings),
    history: historyOf(report.snapshot),
  };
}

import type { FitReport } from '../../questions/report/fit.js';
import { nodeRows, resourceRows } from '../fit/capacity.js';
import { changeLines, setbackTitle, verdictOf, workloadRows } from '../fit/fit.js';
import { setbackLines } from '../fit/setback.js';
import { assumedNotes } from '../node-header.js';
import { toneOf } from '../outcome.js';
import { skippedLines } from '../render/verdicts.js';
import { paletteFor } from '../text.js';
import { unknownPodsText } from '../unknown-pods.js';
import type { Finding, Page, Table } from './data.js';
import { diagnosisOf } from './diagnosis.js';
import { warningFindings } from './findings.js';

/** The terminal's headings are in capitals. */
function tableOf(title: string, [headings = [], ...rows]: readonly string[][]): Table {
  const header = headings.map((text) => (text === 'CPU' ? text : text.slice(0, 1) + text.slice(1).toLowerCase()));
  return { title, header, rows: rows.map((row) => row.slice(0, header.length)) };
}

export function fitPage(report: FitReport): Page {
  const { workloads, nodes, resources, assumptions } = report;
  const plain = paletteFor({});
  const { verdict, isYes, cluster } = verdictOf(report, plain);
  const findings = workloads.flatMap((workload) =>
    workload.setbacks.map((setback): Finding => {
      const fixes = report.fixes.get(setback.example.name);
      return {
        tone: toneOf(setback.outcome),
        title: setbackTitle(workload, setback),
        lines: setbackLines(setback, plain),
        diagnosis: fixes && diagnosisOf(setback.example.name, { fixes }),
      };
    }),
  );
  const asked = workloads.filter(({ unbound }) => unbound > 0);
  return {
    command: 'fit',
    commandLine: report.commandLine,
    name: cluster,
    tone: isYes ? 'good' : findings.some(({ tone }) => tone === 'bad') ? 'bad' : 'doubtful',
    headline: unknownPodsText(report) || verdict,
    sides: [cluster],
    notes: [
      ...(nodes.length === 0 ? ['There is no node. Add Node objects to the manifests, or ask for new nodes.'] : []),
      ...changeLines(workloads, plain),
      ...skippedLines(report, plain),
      ...assumedNotes(assumptions),
    ],
    findings,
    warnings: warningFindings(report.warnings),
    tables: [
      tableOf('Workloads', workloadRows(asked, plain)),
      tableOf('Nodes', nodeRows(nodes, plain)),
      tableOf('Resources', resourceRows(resources, plain)),
    ],
  };
}

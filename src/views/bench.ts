import { percent } from '../model/phrases.js';
import { plural } from '../model/units.js';
import type { Comparison, Regression } from '../questions/bench/baseline.js';
import type { BenchResult } from '../questions/bench/bench.js';
import type { TimedTrial, TrialTimes } from '../questions/bench/trials.js';
import type { TimedCase, WorkloadTimes } from '../questions/bench/workloads.js';
import { nodeHeader, nodeNotes } from './node-header.js';
import { undecidedLines } from './outcome.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, type TextOptions, table } from './text.js';
import { unknownPodsLines } from './unknown-pods.js';

const ABSENT = '-';
const UNITS = ['ns', 'µs', 'ms', 's'];

const threeDigits = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export function printNanoseconds(nanoseconds: number | null): string {
  if (nanoseconds === null) return ABSENT;
  const step = Math.max(0, Math.min(UNITS.length - 1, Math.floor(Math.log10(nanoseconds * 1.0005) / 3)));
  return `${threeDigits(nanoseconds / 1000 ** step)} ${UNITS[step]}`;
}

export const printSpeedup = (speedup: number | null): string =>
  speedup === null ? ABSENT : `${threeDigits(speedup)}×`;

function titled(titles: readonly string[], rows: readonly (readonly string[])[], paint: Palette): string[] {
  const [head = '', ...body] = table([titles, ...rows.map((row) => row.map(oneLine))]);
  return rows.length === 0 ? [] : [paint.dim(head), ...body];
}

const verdictOf = ({ wrong }: TimedCase): string => (wrong === undefined ? '' : `wrong: ${wrong}`);

function workloadBlocks({ workloads, limits, meanSpeedup }: WorkloadTimes, paint: Palette): string[][] {
  const workloadRows = workloads.map((each) => [
    each.name,
    printNanoseconds(each.upstreamNs),
    printNanoseconds(each.nsPerOp),
    printSpeedup(each.speedup),
    verdictOf(each),
  ]);
  const mean = meanSpeedup === null ? [] : [['geometric mean', '', '', printSpeedup(meanSpeedup), '']];
  const limitRows = limits.map((each) => [each.name, printNanoseconds(each.nsPerOp), verdictOf(each)]);
  return [
    titled(['WORKLOAD', 'KUBELET', 'CGPLAN', 'SPEEDUP', ''], [...workloadRows, ...mean], paint),
    titled(['LIMIT CASE', 'CGPLAN', ''], limitRows, paint),
    workloads.length === 0
      ? []
      : [paint.dim("The kubelet's times are recorded ratios scaled to this machine, with about 50% noise.")],
  ];
}

function trialRow(trial: TimedTrial): string[] {
  return [
    trial.mix,
    ...trial.settings.map((setting) => setting.slice(setting.indexOf('=') + 1)),
    `${trial.admitted} of ${trial.pods}${trial.undecided ? `, ${trial.undecided} undecided` : ''}`,
    `${trial.pinned}`,
    trial.alignedShare === null ? ABSENT : percent(trial.alignedShare),
    `${trial.strandedCpus}`,
    ...[trial.mergeNs, trial.selectNs, trial.admitNs].map(printNanoseconds),
  ];
}

function trialBlocks({ node, trials }: TrialTimes, paint: Palette): string[][] {
  const varied = (trials[0]?.settings ?? []).map((setting) => oneLine(/([^.=]*)=/.exec(setting)?.[1] ?? setting));
  const titles = ['PODS', ...varied, 'ADMITTED', 'PINNED', 'ALIGNED', 'STRANDED CPUS', 'MERGE', 'SELECT', 'ADMIT'];
  return [
    nodeHeader(node, paint),
    titled(titles, trials.map(trialRow), paint),
    undecidedLines('Whether some pods are admitted', trials.find(({ dependsOn }) => dependsOn)?.dependsOn, paint),
    // Which features are on can differ from row to row.
    nodeNotes(varied.length > 0 ? { ...node, features: [] } : node, paint),
  ];
}

const MEASURES: Readonly<Record<Regression['measure'], readonly [label: string, print: (value: number) => string]>> = {
  nsPerOp: ['time', printNanoseconds],
  mergeNs: ['merge', printNanoseconds],
  selectNs: ['select', printNanoseconds],
  admitNs: ['admit', printNanoseconds],
  admitted: ['admitted', String],
  alignedShare: ['aligned', (share) => percent(share)],
  strandedCpus: ['stranded CPUs', String],
};

function comparisonLines({ compared, unmatched, tolerancePercent, regressions }: Comparison, paint: Palette): string[] {
  const scope = `${plural(compared, 'row')}, times within ${tolerancePercent}%`;
  const rows = regressions.map(({ name, measure, before, now }) => {
    const [label, print] = MEASURES[measure];
    return [oneLine(name), label, `${print(before)} → ${print(now)}`];
  });
  return [
    rows.length === 0
      ? `${paint.green('No regression')} against the baseline (${scope}).`
      : `${paint.red(plural(rows.length, 'regression'))} against the baseline (${scope}):`,
    ...indent(table(rows)),
    ...(unmatched.length > 0 ? [`Not in the baseline: ${oneLine(unmatched.join('; '))}`] : []),
  ];
}

export function benchText(report: BenchResult, options: TextOptions): string {
  const paint = paletteFor(options);
  const blocks = 'trials' in report ? trialBlocks(report, paint) : workloadBlocks(report, paint);
  const method = `Times are cgplan's CPU time for one operation. The calibration loop took ${printNanoseconds(report.calibrationNs)}.`;
  return paragraphs([
    'trials' in report ? unknownPodsLines(report, paint) : [],
    ...blocks.slice(0, -1),
    [...(blocks.at(-1) ?? []), paint.dim(method)],
    report.baseline ? comparisonLines(report.baseline, paint) : [],
  ]);
}

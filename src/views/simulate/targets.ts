import { printAmount } from '../../model/units.js';
import type { Sweep } from '../../questions/simulate/sweep.js';
import type { TargetResult } from '../../questions/simulate/targets.js';
import { indent, oneLine, type Palette, table } from '../text.js';
import { printMs } from './words.js';

function figure({ measure }: TargetResult, value: number | undefined): string {
  if (value === undefined) return 'not measurable';
  if (measure === 'throttled') return `${Number((100 * value).toFixed(2))}%`;
  return measure === 'kills' ? `${value}` : printMs(value);
}

const targetText = (target: TargetResult): string => `${target.measure} <= ${figure(target, target.atMost)}`;

export function targetLines(targets: readonly TargetResult[], paint: Palette): string[] {
  return targets.map((target) =>
    (target.met ? paint.green : paint.red)(
      `The target ${targetText(target)} is ${target.met ? 'met' : 'missed'}: ${target.measure} is ${figure(target, target.measured)}.`,
    ),
  );
}

/** Unrounded, so that it can go into a manifest. */
export const printLimit = (resource: Sweep['resource'], limit: number): string =>
  resource === 'memory' ? `${limit / 2 ** 20}Mi` : printAmount(resource, limit);

const MAX_TRIALS = 9;
const NEAR = 0.05;

/** The search's last steps crowd round the answer, and its first may all read the same: neither tells a reader more. */
function tellingTrials({ trials, smallest }: Sweep): Sweep['trials'] {
  if (trials.length <= MAX_TRIALS || smallest === undefined) return trials;
  const figures = (index: number): string => `${trials[index]?.targets.map(({ measured }) => measured)}`;
  return trials.filter(({ limit }, index) => {
    if (limit === smallest || trials[index + 1]?.limit === smallest) return true;
    return Math.abs(limit - smallest) > NEAR * smallest && figures(index) !== figures(index + 1);
  });
}

/** The answer, and the trials as rows under a header. */
export function sweepStory(
  sweep: Sweep,
  targets: readonly TargetResult[],
  paint: Palette,
): { answer: string; caution: string[]; trials: string[][] } {
  const { resource, container, stated, smallest } = sweep;
  const amount = (limit: number): string => printLimit(resource, limit);
  const [what, goal] = [`${resource === 'cpu' ? 'CPU' : 'memory'} limit`, targets.map(targetText).join(' and ')];
  const now = stated === undefined ? 'It has none now.' : `It is ${printAmount(resource, stated)} now.`;
  const answer =
    smallest === undefined
      ? paint.red(`No ${what} that the node admits gives ${oneLine(container)} ${goal}.`)
      : paint.green(`The smallest ${what} that gives ${oneLine(container)} ${goal} is ${amount(smallest)}. ${now}`);
  const rows = [
    ['LIMIT', ...targets.map(({ measure }) => measure.toUpperCase()), ''],
    ...tellingTrials(sweep).map((trial) => [
      amount(trial.limit),
      ...targets.map((target, i) => (trial.outcome === 'refused' ? '-' : figure(target, trial.targets[i]?.measured))),
      trial.outcome === 'refused' ? 'does not run' : trial.outcome,
    ]),
  ];
  const caution = smallest === undefined ? [] : ['That leaves no margin, and holds for this load and duration only.'];
  return { answer, caution, trials: rows };
}

export function sweepLines(sweep: Sweep, targets: readonly TargetResult[], paint: Palette): string[] {
  const { answer, caution, trials } = sweepStory(sweep, targets, paint);
  const [header = '', ...rows] = table(trials);
  return [answer, ...indent([...caution, paint.dim(header), ...rows])];
}

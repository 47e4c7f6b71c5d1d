import { printAmount } from '../../model/units.js';
import type { Loss } from '../../questions/diff/guarantees.js';
import type { Failure } from '../../questions/simulate/failures.js';
import type { Sweep, SweepTrial } from '../../questions/simulate/sweep.js';
import type { TargetResult } from '../../questions/simulate/targets.js';
import { indent, oneLine, type Palette, table } from '../text.js';
import { printMs } from './words.js';

function figure({ measure }: TargetResult, value: number | undefined): string {
  if (value === undefined) return 'not measurable';
  if (measure === 'throttled') return `${Number((100 * value).toFixed(2))}%`;
  return measure === 'kills' ? `${value}` : printMs(value);
}

const targetText = (target: TargetResult): string => `${target.measure} <= ${figure(target, target.atMost)}`;

const FAILURES: Readonly<Record<Failure['cause'], string>> = {
  'not-started': 'does not start',
  evicted: 'is evicted',
  killed: 'is OOM-killed',
  stopped: 'stops when its pod fails',
  unloaded: 'gets no load before the simulation ends',
  stalled: 'is held back above memory.high',
  'short-of-threads': 'has too few threads for its requests',
  'short-of-quota': 'falls behind its requests under a CPU limit',
  'short-of-cpus': 'gets too little CPU time for its requests',
};

const failureText = ({ container, cause }: Failure): string => oneLine(`${container} ${FAILURES[cause]}`);

export function targetLines(targets: readonly TargetResult[], paint: Palette): string[] {
  return targets.map((target) => {
    const { met, measure, measured, failure } = target;
    const why = failure ? failureText(failure) : `${measure} is ${figure(target, measured)}`;
    return (met ? paint.green : paint.red)(`The target ${targetText(target)} is ${met ? 'met' : 'missed'}: ${why}.`);
  });
}

function lossText({ what, pod, container, before, after, why }: Loss): string {
  if (what === 'admission') return `${pod} is ${after}${why ? ` (${why})` : ''}`;
  return `${pod}${container === undefined ? '' : `/${container}`} goes from ${before} to ${after}`;
}

const costsOf = ({ losses, victims }: SweepTrial): string =>
  oneLine([...losses.map(lossText), ...victims.map((victim) => `${victim} is killed or evicted`)].join('; '));

const isTooCostly = ({ outcome, targets }: SweepTrial): boolean =>
  outcome === 'misses' && targets.every(({ met }) => met);

function resultOf(trial: SweepTrial): string {
  if (trial.outcome === 'refused') return 'does not run';
  if (isTooCostly(trial)) return 'meets, but harms a pod';
  const failure = trial.targets[0]?.failure;
  return failure ? `misses: it ${FAILURES[failure.cause]}` : trial.outcome;
}

/** What stands in the way or, if there is an answer, what comes with it. */
function remarksOn({ resource, smallest, pinned, trials }: Sweep): string[] {
  const [best, costly] = [trials.find(({ limit }) => limit === smallest), trials.find(isTooCostly)];
  const largest = trials.findLast(({ outcome }) => outcome !== 'refused');
  const failure = !best && !costly && largest?.targets[0]?.failure;
  return [
    best && best.losses.length > 0 && `With it, ${costsOf(best)}.`,
    costly &&
      costly.limit < (smallest ?? Infinity) &&
      `${printSweptLimit(resource, costly.limit)} would do, but then ${costsOf(costly)}.`,
    failure && `Even with ${printSweptLimit(resource, largest.limit)}, ${failureText(failure)}.`,
    pinned && 'It has exclusive CPUs. To keep them, only whole CPUs were tried.',
    best && 'That leaves no margin, and holds for this load and duration only.',
  ].filter((remark) => typeof remark === 'string');
}

/** Unrounded, so that it can go into a manifest. */
export const printSweptLimit = (resource: Sweep['resource'], limit: number): string =>
  resource === 'memory' ? `${limit / 2 ** 20}Mi` : printAmount(resource, limit);

const MAX_TRIALS = 9;
const NEAR = 0.05;

/** The search's last steps crowd round the answer, and its first may all read the same: neither tells a reader more. */
function tellingTrials({ trials, smallest }: Sweep): Sweep['trials'] {
  if (trials.length <= MAX_TRIALS) return trials;
  const turn =
    smallest ?? trials.find(isTooCostly)?.limit ?? trials.findLast(({ outcome }) => outcome !== 'refused')?.limit ?? 0;
  const readings = trials.map((trial) => `${trial.targets.map(({ measured }) => measured)} ${resultOf(trial)}`);
  return trials.filter(({ limit }, index) => {
    if (limit === turn || trials[index + 1]?.limit === turn) return true;
    return Math.abs(limit - turn) > NEAR * turn && readings[index] !== readings[index + 1];
  });
}

/** The answer, and the trials as rows under a header. */
export function sweepStory(
  sweep: Sweep,
  targets: readonly TargetResult[],
  paint: Palette,
): { answer: string; caution: string[]; trials: string[][] } {
  const { resource, container, stated, smallest } = sweep;
  const amount = (limit: number): string => printSweptLimit(resource, limit);
  const [what, goal] = [`${resource === 'cpu' ? 'CPU' : 'memory'} limit`, targets.map(targetText).join(' and ')];
  const now = stated === undefined ? 'It has none now.' : `It is ${printAmount(resource, stated)} now.`;
  const answer =
    smallest === undefined
      ? paint.red(
          `No ${what} that the node admits gives ${oneLine(container)} ${goal}${sweep.trials.some(isTooCostly) ? ' without harm to a pod' : ''}.`,
        )
      : paint.green(`The smallest ${what} that gives ${oneLine(container)} ${goal} is ${amount(smallest)}. ${now}`);
  const rows = [
    ['LIMIT', ...targets.map(({ measure }) => measure.toUpperCase()), ''],
    ...tellingTrials(sweep).map((trial) => [
      amount(trial.limit),
      ...targets.map((target, i) => (trial.outcome === 'refused' ? '-' : figure(target, trial.targets[i]?.measured))),
      resultOf(trial),
    ]),
  ];
  return { answer, caution: remarksOn(sweep), trials: rows };
}

export function sweepLines(sweep: Sweep, targets: readonly TargetResult[], paint: Palette): string[] {
  const { answer, caution, trials } = sweepStory(sweep, targets, paint);
  const [header = '', ...rows] = table(trials);
  return [answer, ...indent([...caution, paint.dim(header), ...rows])];
}

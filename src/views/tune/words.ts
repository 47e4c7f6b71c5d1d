/** What the text and the page both say of sizes. */

import { percent } from '../../model/phrases.js';
import { plural, printAmount, printBytes, printMillicores, printSpan } from '../../model/units.js';
import type {
  Block,
  Measured,
  Replay,
  TriedResize,
  TunedContainer,
  TunedWorkload,
  UsageTuning,
} from '../../questions/tune/usage/result.js';
import { groupBy } from '../../util/group.js';
import { unknownPodsText } from '../unknown-pods.js';

export const RESOURCES = ['cpu', 'memory'] as const;
export type Resource = (typeof RESOURCES)[number];

const figure = (amount: number): string => `${Number(Math.abs(amount).toFixed(Math.abs(amount) < 10 ? 2 : 1))}`;

function savingText({ cores, gibibytes, nodes }: UsageTuning['saved']): string {
  const parts = [
    { amount: cores, text: `${figure(cores)} ${Math.abs(cores) === 1 ? 'CPU' : 'CPUs'}` },
    { amount: gibibytes, text: `${figure(gibibytes)}Gi` },
  ];
  const listed = (sign: number): string =>
    parts.flatMap(({ amount, text }) => (Math.sign(amount) === sign ? text : [])).join(' and ');
  const moves = [listed(1) && `fall by ${listed(1)}`, listed(-1) && `rise by ${listed(-1)}`].filter(Boolean);
  const inNodes = nodes ? `, which ${nodes > 0 ? 'frees' : 'takes'} ${figure(nodes)} of these nodes` : '';
  return `requests ${moves.join(' and ') || 'stay the same in all'}${inNodes}`;
}

function outcomeText({ workloads, saved }: UsageTuning): string {
  const count = (wanted: TunedWorkload['outcome']): number =>
    workloads.filter(({ outcome }) => outcome === wanted).length;
  const refused = count('refused') > 0 ? ` No new sizes pass for ${plural(count('refused'), 'workload')}.` : '';
  const of = count('sized') < workloads.length ? `${count('sized')} of ` : '';
  if (count('sized') > 0)
    return `New sizes for ${of}${plural(workloads.length, 'workload')}: ${savingText(saved)}.${refused}`;
  if (count('unchanged') > 0)
    return `The sizes of ${plural(count('unchanged'), 'workload')} are right as they are.${refused}`;
  return refused.trim() || 'No sizes are recommended: that takes a day of history. This is usage against requests.';
}

export function headlineOf(tuning: UsageTuning): string {
  const doubt = unknownPodsText(tuning);
  const count = tuning.workloads.filter(({ outcome, patch }) => outcome === 'sized' && !patch).length;
  const byHand = count > 0 ? ` There is no patch for ${plural(count, 'workload')}: see the notes.` : '';
  return `${doubt && `${doubt}. `}${outcomeText(tuning)}${byHand}`;
}

/** Where one workload is sized, the sizes themselves are the answer. */
export function sizesOf({ workloads }: UsageTuning): string[] {
  const [only, second] = workloads.filter(({ outcome }) => outcome === 'sized');
  if (!only || second) return [];
  const listed = (side: keyof Block, block: Block): string[] => {
    const amounts = RESOURCES.flatMap((one) => (block[side]?.[one] ? `${one} ${block[side][one]}` : []));
    return amounts.length > 0 ? [`${side} ${amounts.join(', ')}`] : [];
  };
  const blocks = [
    ...only.containers.filter(({ requests }) => requests).map((one) => [`${only.name}/${one.name}`, one] as const),
    ...(only.budget && only.resources ? [[`${only.name}, the pod`, only.resources] as const] : []),
  ];
  return blocks.map(
    ([name, block]) => `${name}: ${[...listed('requests', block), ...listed('limits', block)].join('; ')}`,
  );
}

/** `250m / 1`: the request, and the limit. */
export const pairOf = (block: Block | undefined, resource: Resource): string =>
  `${block?.requests?.[resource] ?? '-'} / ${block?.limits?.[resource] ?? '-'}`;

/** Measurements need no more than whole mebibytes. */
const printMeasured = (resource: Resource, amount: number): string =>
  printAmount(
    resource,
    resource === 'memory' && amount > 10 * 2 ** 20 ? 2 ** 20 * Math.round(amount / 2 ** 20) : amount,
  );

export function measuredText(resource: Resource, measured: Measured | undefined): string {
  if (!measured) return '-';
  const { samples, mean, high, peak } = measured;
  return (samples === 1 ? [peak] : [mean, high, peak]).map((amount) => printMeasured(resource, amount)).join(' / ');
}

export function factsOf({ qosClass, replicas, measuredPods, containers }: TunedWorkload): string {
  const seconds = Math.max(
    0,
    ...containers.flatMap(({ measured }) =>
      RESOURCES.map((one) => (measured[one]?.samples === 1 ? 0 : (measured[one]?.seconds ?? 0))),
    ),
  );
  const history = `${plural(measuredPods, 'pod')} measured ${seconds > 0 ? `over ${printSpan(seconds)}` : 'once'}`;
  return [qosClass, plural(replicas, 'replica'), history].filter(Boolean).join(', ');
}

const setbacksOf = ({ kills, throttledShare, slowedShare }: Replay): string[] => [
  ...(kills > 0 ? [`${plural(kills, 'OOM kill')} to expect`] : []),
  ...(throttledShare > 0 ? [`over its CPU limit ${percent(throttledShare)} of the time`] : []),
  ...(slowedShare > 0 ? [`slowed by memory.high ${percent(slowedShare)} of the time`] : []),
];

function pastOf({ measured: { oomKills, throttledShare = 0 }, replay }: TunedContainer): string[] {
  const { kills = 0, throttledShare: over = 0, slowedShare = 0 } = replay?.now ?? {};
  return [
    ...(oomKills > 0 ? [`${plural(oomKills, 'OOM kill')} on record`] : []),
    ...setbacksOf({ kills: oomKills > 0 ? 0 : kills, throttledShare: over, slowedShare }),
    ...(throttledShare >= 0.005 ? [`throttled in ${percent(throttledShare)} of periods`] : []),
  ];
}

function resizeText([{ pod, outcome, message }, ...others]: readonly [TriedResize, ...TriedResize[]]): string {
  const how = {
    'in-place': 'in place',
    deferred: 'Deferred',
    restart: 'by a restart',
    replace: 'only by a restart as a new pod',
    undecided: 'undecided',
  }[outcome];
  return `${pod}${others.length > 0 ? ` and ${others.length} more` : ''}: ${how}${message ? ` (${message})` : ''}`;
}

function budgetText({
  millicores,
  bytes,
  limitBytes,
}: NonNullable<NonNullable<TunedWorkload['budget']>['saves']>): string {
  const parts = [
    ...(millicores > 0 ? [`${printMillicores(millicores)} of CPU requests`] : []),
    ...(bytes > 0 ? [`${printBytes(bytes)} of memory requests`] : []),
    ...(limitBytes > 0 ? [`${printBytes(limitBytes)} of memory limits`] : []),
  ];
  return (
    `The containers peak at different times, so a pod-level budget saves each pod ${parts.join(', ')}. ` +
    'It gives up isolation: if they do peak together, one can slow the other or get it killed. To size them apart, add --no-pod-budget.'
  );
}

/** Sentences about a workload, each under a label. */
export function remarksOf({ containers, budget, resizes, notes }: TunedWorkload): [label: string, text: string][] {
  const named = (name: string, setbacks: readonly string[]): string[] =>
    setbacks.length > 0 ? [`${name}: ${setbacks.join(', ')}`] : [];
  const past = containers.flatMap((container) => named(container.name, pastOf(container)));
  const coming = [
    ...containers.flatMap(({ name, replay }) => (replay ? named(name, setbacksOf(replay.recommended)) : [])),
    ...(budget ? named('the pod', setbacksOf(budget.replay)) : []),
  ];
  const isReplayed = containers.some(({ replay }) => replay);
  const isMeasured = (resource: Resource): boolean =>
    containers.every(({ replay, measured }) => !replay || measured[resource]);
  const calm = isMeasured('memory')
    ? `no OOM kill and no sample${isMeasured('cpu') ? '' : ' of memory'} over a limit`
    : 'no sample over a limit; where memory was not measured, OOM kills are not known';
  const remarks: [string, string | false | undefined][] = [
    ['Budget', budget?.saves && budgetText(budget.saves)],
    ['Now', past.join('; ')],
    ['Replay', isReplayed && (coming.join('; ') || `with the new sizes, ${calm}`)],
    ...[...groupBy(resizes, ({ outcome }) => outcome).values()].map((alike): [string, string] => [
      'Resize',
      resizeText(alike),
    ]),
    ...notes.map((note): [string, string] => ['Note', note]),
  ];
  return remarks.flatMap(([label, text]) => (text ? [[label, text] as [string, string]] : []));
}

export const columnsNote = ({ stepSeconds }: UsageTuning): string =>
  `Sizes are request / limit. Measured is mean / high / peak of the busiest replica, where high is p90 of CPU and p99 of memory. Samples are ${printSpan(stepSeconds)} apart, and hide shorter bursts.`;

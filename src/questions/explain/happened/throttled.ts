/** CPU throttling, which no status shows: the measured share, and the quota behind it. */

import { METRICS, type Sample } from '../../../input/reports/samples.js';
import { capitalised, containerText, percent } from '../../../model/phrases.js';
import { amountOf } from '../../../model/resources.js';
import { printDuration, printMillicores } from '../../../model/units.js';
import { type Container, runningContainers } from '../../../pod/pod.js';
import { groupBy } from '../../../util/group.js';
import { explainEnvironment } from '../environment.js';
import type { Fix } from '../fixes/fix.js';
import { limitChange } from '../fixes/resource-edits.js';
import { alone, madeAgain, tryEdit } from './edits.js';
import type { Diagnosis } from './finding.js';
import type { Scene } from './scene.js';

/** Any container is throttled a little, and while it starts. */
const LEAST_SHARE = 0.1;
const LEAST_PERIODS = 50;

interface Share {
  /** Absent for the pod's own cgroup. */
  readonly container: string | undefined;
  readonly share: number;
  /** Between the first scrape and the last; absent if it is since the cgroup was made. */
  readonly seconds: number | undefined;
}

/** A counter that fell belongs to a new container. */
function shareOf(samples: readonly Sample[]): Share[] {
  const [periods = [], throttled = []] = [METRICS.periods, METRICS.throttled].map((metric) =>
    samples.filter(({ name }) => name === metric).sort((a, b) => (a.time ?? a.value) - (b.time ?? b.value)),
  );
  const [first, last] = [periods[0], periods.at(-1)];
  if (!first || !last) return [];
  const seconds = (last.time ?? 0) - (first.time ?? 0);
  const isSpan = seconds > 0 && last.value >= first.value;
  const rise = (all: readonly Sample[]): number => (all.at(-1)?.value ?? 0) - (isSpan ? (all[0]?.value ?? 0) : 0);
  const share = rise(periods) < LEAST_PERIODS ? 0 : Math.min(1, rise(throttled) / rise(periods));
  return [{ container: last.container, share, seconds: isSpan ? seconds : undefined }];
}

/** Highest first. Empty if nothing was measured. */
export const throttledShares = (samples: readonly Sample[]): Share[] =>
  [...groupBy(samples, ({ container }) => container).values()].flatMap(shareOf).sort((a, b) => b.share - a.share);

export const isThrottled = ({ share }: Share): boolean => share >= LEAST_SHARE;

function quotaText(file: string | undefined): string | undefined {
  const [quota = Number.NaN, period = 0] = file?.split(' ').map(Number) ?? [];
  return quota > 0 ? `${printDuration(quota)} of CPU time in every ${printDuration(period)}` : undefined;
}

function fixesFor(scene: Scene, container: Container | undefined, limit: number): Fix[] {
  const target = { container, resource: 'cpu' };
  const amount = limit < 1000 ? 1000 : 1000 * Math.ceil((2 * limit) / 1000);
  const cost = `A quota hides how much it wants; this is enough for ${amount === 1000 ? 'one busy thread' : `${amount / 1000} busy threads`}.`;
  const effect: Parameters<typeof tryEdit>[2] = ({ read }) => {
    const [own, pods] = [quotaText(read('cpu.max', container?.name)), quotaText(read('cpu.max'))];
    return own
      ? `with ${own}`
      : pods
        ? `with only its pod's quota of ${pods}`
        : 'with no quota, so it is never throttled';
  };
  return [
    ...tryEdit(scene, (pod) => limitChange(pod, target, amount, cost), effect),
    ...tryEdit(scene, (pod) => limitChange(pod, target, undefined, 'It may then use any CPU that is idle.'), effect),
  ];
}

/** A container and its pod often have the same quota, and either may be the one that stops it. So the higher share counts. */
export function diagnoseThrottling(scene: Scene): Diagnosis[] {
  const { pod, setup } = scene;
  const shares = throttledShares(scene.cluster.samplesOf(pod));
  const [worst] = shares;
  if (!worst || !isThrottled(worst)) return [];
  const limitOf = ({ name, resources }: Container): number =>
    Number(amountOf((pod.status?.containers?.get(name)?.resources ?? resources).limits, 'cpu'));
  const podLimit = Number(amountOf(pod.spec.resources?.limits, 'cpu'));
  const name = worst.container ?? (podLimit > 0 ? undefined : shares.find((one) => one.container)?.container);
  const limited = runningContainers(pod.spec).filter((one) => limitOf(one) > 0);
  const container = limited.find((one) => one.name === name) ?? (podLimit > 0 ? undefined : limited[0]);
  const limit = container ? limitOf(container) : podLimit;
  const span = worst.seconds === undefined ? 'since it started' : `over ${Math.round(worst.seconds)}s`;
  const quota = setup && quotaText(alone(setup, madeAgain(pod, setup))?.read('cpu.max', container?.name));
  const threads = explainEnvironment(pod.spec, undefined).filter(
    (one) => one.name === 'GOMAXPROCS' && one.container === (container?.name ?? one.container),
  );
  const causes = [
    ...(quota
      ? [
          `That limit is a quota of ${quota}, for all its threads together. Once it is spent they wait for the next period, however idle the node is.`,
        ]
      : []),
    ...threads.flatMap(({ value, container: owner }) =>
      1000 * Number(value ?? Number.POSITIVE_INFINITY) > limit
        ? `GOMAXPROCS of ${owner} is ${value ?? "the node's count of CPUs"}, which is more than the limit, so Go can spend the quota early in each period.`
        : [],
    ),
  ];
  return [
    {
      state: 'throttled',
      container: container?.name,
      share: worst.share,
      summary: `${container ? capitalised(containerText(container)) : 'The pod'} was stopped in ${percent(worst.share)} of periods ${span}${limit > 0 ? ` by its CPU limit of ${printMillicores(limit)}` : ''}.`,
      causes: causes.map((text) => ({ kind: 'quota', text, resource: 'cpu' })),
      missing: [],
      fixes: () => (limit > 0 ? fixesFor(scene, container, limit) : []),
    },
  ];
}

/** Who dies, when and why. */
import { plural, printBytes } from '../../model/units.js';
import type {
  EvictionEvent,
  OomKillEvent,
  PressureCause,
  RankedPod,
  StartErrorEvent,
  StorageCause,
} from '../../node/simulation/events.js';
import type { ContainerReport } from '../../node/simulation/report.js';
import { type Finding, memoryLimitPhrase, nameOf, printSeconds, when } from './words.js';

type Timed<Event> = Event & { readonly atSeconds: number };

const SHORTAGES: Readonly<Record<PressureCause['resource'], string>> = {
  memory: 'memory',
  'ephemeral-storage': 'disk space',
  inodes: 'inodes',
  pids: 'process ids',
};

const times = (count: number): string => (count === 1 ? 'once' : `${count} times`);

function aftermath({ exit }: OomKillEvent, { oomKills, restarts, state }: ContainerReport): string {
  if (!exit)
    return `Its main process lives on, so the container is not restarted for this. In all, ${plural(oomKills, 'process is', 'processes are')} killed.`;
  if (state === 'StartError') return `It is killed ${times(oomKills)}, with exit code 137.`;
  const status = 'Its status shows OOMKilled, exit code 137';
  if (exit.restartInSeconds === undefined) return `${status}, and it is not restarted.`;
  const end = state === 'CrashLoopBackOff' ? ', and ends in CrashLoopBackOff' : '';
  return `${status}. It is killed ${times(oomKills)} and restarted ${times(restarts)}${end}.`;
}

/** `kills` are one container's, in order. */
export function oomFinding(
  first: Timed<OomKillEvent>,
  kills: readonly OomKillEvent[],
  report: ContainerReport,
): Finding {
  const { scope, limitBytes, protectedBytes, victimBytes, oomScoreAdj, contested, exit } = first;
  const who = exit ? nameOf(first) : `A process of ${nameOf(first)}`;
  const tmpfs = kills.find(({ tmpfsBytes }) => tmpfsBytes > 0)?.tmpfsBytes;
  return {
    headline: `${who} is OOM-killed ${when(first.atSeconds)}, when ${memoryLimitPhrase(scope, limitBytes)} is used up.`,
    details: [
      contested &&
        `The kernel picks it for its score, from the ${printBytes(victimBytes)} that it holds and an oom_score_adj of ${oomScoreAdj}; it need not be the one that grew.`,
      protectedBytes > 0 &&
        `${printBytes(protectedBytes)} of that is page cache, which memory.min keeps the kernel from reclaiming.`,
      protectedBytes > 0 &&
        scope === 'container' &&
        "Its memory.min equals its limit, and its pod, which also holds a process of the runtime's, reaches that limit first. A container's protection holds against its pod.",
      tmpfs !== undefined &&
        `${printBytes(tmpfs)} is in memory-backed emptyDir volumes, which a kill does not empty${exit?.restartInSeconds === undefined ? '' : ', so each restart has that much less room'}.`,
      aftermath(first, report),
      protectedBytes > 0 &&
        (scope === 'container' || scope === 'pod') &&
        'A memory request below the limit leaves cache that can be reclaimed.',
    ],
    fatal: true,
    key: `oom ${report.workload} ${report.container}`,
  };
}

export function startErrorFinding(first: Timed<StartErrorEvent>, report: ContainerReport): Finding {
  const { tmpfsBytes, limitBytes, exit } = first;
  return {
    headline: `${nameOf(first)} cannot start again: its status shows ${exit.reason}, exit code ${exit.code}.`,
    details: [
      `Memory-backed emptyDir volumes hold ${printBytes(tmpfsBytes)} of ${memoryLimitPhrase('pod', limitBytes)}, so the runtime's own process is killed before the program runs. That lasts until the pod is deleted.`,
    ],
    fatal: true,
    key: `start ${report.workload} ${report.container}`,
  };
}

function standing({ usage, request, priority }: RankedPod, resource: PressureCause['resource']): string {
  if (resource === 'pids' || resource === 'inodes')
    return `has priority ${priority} and ${usage} ${SHORTAGES[resource]}`;
  const against =
    request === 0 ? 'with no request' : `${usage > request ? 'above' : 'within'} its request of ${printBytes(request)}`;
  return `has priority ${priority} and uses ${printBytes(usage)}, ${against}`;
}

/** Prints in bytes where rounding would hide that `amount` is not one of the `bounds`. */
function printApart(amount: number, ...bounds: number[]): (bytes: number) => string {
  const isHidden = bounds.some((bound) => bound !== amount && printBytes(bound) === printBytes(amount));
  return isHidden ? (bytes) => `${bytes} bytes` : printBytes;
}

function pressureDetails(cause: PressureCause): Finding['details'] {
  const { signal, resource, hard, threshold, available, minimumReclaim, ranking } = cause;
  const isCount = resource === 'pids' || resource === 'inodes';
  const amount = isCount ? String : printApart(available, threshold, threshold + minimumReclaim);
  const [victim, next] = ranking;
  const order = isCount
    ? 'Pods go by lowest priority, then by the most in use.'
    : 'Pods above their request go first, by lowest priority, then by how far above; the QoS class plays no part.';
  const level = `the ${hard ? 'hard' : 'soft'} threshold of ${amount(threshold)}`;
  return [
    available < threshold
      ? `${signal} is ${amount(available)}, below ${level}.`
      : `${signal} is back at ${amount(available)}, which clears ${level}, but an evictionMinimumReclaim of ${amount(minimumReclaim)} keeps evictions going until it is ${amount(threshold + minimumReclaim)}.`,
    victim && `This pod (${victim.qosClass}) ${standing(victim, resource)}.`,
    next && `Next in line is ${next.pod} (${next.qosClass}), which ${standing(next, resource)}. ${order}`,
  ];
}

function excessText({ limitOf, name, usage, limit, inMemory }: StorageCause): string {
  const holder = { emptyDir: `its emptyDir "${name}"`, container: `its container "${name}"`, pod: 'it' }[limitOf];
  const print = printApart(usage, limit);
  return `${holder} holds ${print(usage)} ${inMemory ? 'in memory' : 'on disk'}, over the limit of ${print(limit)}`;
}

function checkText({ limitOf, inMemory, statedBy }: StorageCause): string {
  if (limitOf === 'container') return 'The kubelet checks this limit every 10s; no write fails.';
  const timing = 'The kubelet measures volumes only once in one to two volumeStatsAggPeriods, so the time varies';
  if (inMemory)
    return `A tmpfs is rounded up to whole pages, so a full one is over a sizeLimit that is not. ${timing}.`;
  const sum =
    statedBy &&
    `A pod's limit is the sum of those that its containers state, and only ${statedBy.join(' and ')} ${statedBy.length > 1 ? 'state' : 'states'} one; it covers them all. `;
  return `${sum ?? ''}${timing}; no write fails.`;
}

export function evictionFinding(event: Timed<EvictionEvent>, workload: string): Finding {
  const { pod, pressure, storage, atSeconds, graceSeconds } = event;
  const start = `${pod} is evicted ${when(atSeconds)}`;
  const grace = `It has ${printSeconds(graceSeconds)} to exit.`;
  const key = `evicted ${pressure?.resource} ${workload}`;
  if (pressure) {
    const headline = `${start}, because the node is short of ${SHORTAGES[pressure.resource]}.`;
    return { headline, details: [...pressureDetails(pressure), grace], fatal: true, key };
  }
  return {
    headline: `${start}, because ${storage && excessText(storage)}.`,
    details: [storage && checkText(storage), grace],
    fatal: true,
    key,
  };
}

export function dueFinding({ pod, storage }: { pod: string; storage: StorageCause }, workload: string): Finding {
  return {
    headline: `${pod} is about to be evicted at the end, because ${excessText(storage)}.`,
    details: [checkText(storage)],
    fatal: true,
    key: `due ${workload}`,
  };
}

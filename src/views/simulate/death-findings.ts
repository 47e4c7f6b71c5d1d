/** Who dies, when and why. */
import { plural, printBytes } from '../../model/units.js';
import type { EvictionEvent, OomKillEvent, PressureCause, RankedPod } from '../../node/simulation/events.js';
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
  const { scope, limitBytes, victimBytes, oomScoreAdj, contested, exit } = first;
  const who = exit ? nameOf(first) : `A process of ${nameOf(first)}`;
  const tmpfs = kills.find(({ tmpfsBytes }) => tmpfsBytes > 0)?.tmpfsBytes;
  return {
    headline: `${who} is OOM-killed ${when(first.atSeconds)}, when ${memoryLimitPhrase(scope, limitBytes)} is used up.`,
    details: [
      contested &&
        `The kernel picks it for its score, from the ${printBytes(victimBytes)} that it holds and an oom_score_adj of ${oomScoreAdj}; it need not be the one that grew.`,
      tmpfs !== undefined &&
        `${printBytes(tmpfs)} is in memory-backed emptyDir volumes, which a kill does not empty, so each restart has that much less room.`,
      aftermath(first, report),
    ],
    fatal: true,
    key: `oom ${report.workload} ${report.container}`,
  };
}

function standing({ usage, request, priority }: RankedPod, resource: PressureCause['resource']): string {
  if (resource === 'pids' || resource === 'inodes')
    return `has priority ${priority} and ${usage} ${SHORTAGES[resource]}`;
  const against =
    request === 0 ? 'with no request' : `${usage > request ? 'above' : 'within'} its request of ${printBytes(request)}`;
  return `has priority ${priority} and uses ${printBytes(usage)}, ${against}`;
}

function pressureDetails({ signal, resource, hard, threshold, available, ranking }: PressureCause): Finding['details'] {
  const isCount = resource === 'pids' || resource === 'inodes';
  const amount = (value: number): string => (isCount ? `${value}` : printBytes(value));
  const [victim, next] = ranking;
  const order = isCount
    ? 'Pods go by lowest priority, then by the most in use.'
    : 'Pods above their request go first, by lowest priority, then by how far above; the QoS class plays no part.';
  return [
    `${signal} is ${amount(available)}, below the ${hard ? 'hard' : 'soft'} threshold of ${amount(threshold)}.`,
    victim && `This pod (${victim.qosClass}) ${standing(victim, resource)}.`,
    next && `Next in line is ${next.pod} (${next.qosClass}), which ${standing(next, resource)}. ${order}`,
  ];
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
  const holder = {
    emptyDir: `its emptyDir "${storage?.name}"`,
    container: `its container "${storage?.name}"`,
    pod: 'it',
  };
  const excess =
    storage &&
    `${holder[storage.limitOf]} holds ${printBytes(storage.usage)} on disk, over the limit of ${printBytes(storage.limit)}`;
  return {
    headline: `${start}, because ${excess}.`,
    details: ['The kubelet checks these limits every 10s; no write fails.', grace],
    fatal: true,
    key,
  };
}

/** Gangs: pods that get nodes together or not at all. Each is rehearsed first, so one that fails holds no room and evicts nobody. */
import { plural } from '../../model/units.js';
import { priorityOf } from '../../pod/priority.js';
import { groupBy } from '../../util/group.js';
import type { FitCluster, PendingPod } from './cluster.js';
import { type Group, isUp, type Member } from './groups.js';
import { type Attempt, drain, waitsForOthers } from './queue.js';

export const GANG_INCOMPLETE = 'GangIncomplete';

interface Item extends PendingPod {
  readonly member: Member;
}

interface Rehearsal {
  readonly bound: number;
  /** The scheduler's message for the first pod that gets no node. */
  readonly message: string | undefined;
}

/** `bind` gives a pod a node if it can. */
function rehearse(items: readonly Item[], cluster: FitCluster, bind: (item: Item) => Attempt): Rehearsal {
  const left = drain(items, bind);
  return { bound: items.length - left.length, message: left[0] && cluster.scheduler.message(left[0]) };
}

/** On the cluster itself, and taken back. A gang's scheduler knows no more of the kubelets than any other. */
function inFreeRoom(items: readonly Item[], cluster: FitCluster): Rehearsal {
  const undo: (() => void)[] = [];
  const rehearsal = rehearse(items, cluster, (item) => {
    const release = cluster.reserve(item);
    if (release) undo.push(release);
    return release ? 'settled' : 'waits';
  });
  for (const release of undo.reverse()) release();
  return rehearsal;
}

/** On a copy, since an eviction cannot be taken back. */
function byPreemption(items: readonly Item[], cluster: FitCluster): Rehearsal {
  const copy = cluster.withoutKubelets();
  return rehearse(items, copy, (item) => (copy.place(item) ? 'settled' : copy.preempt(item) ? 'evicted' : 'waits'));
}

interface Queueing<Queued> {
  readonly cluster: FitCluster;
  /** All whose pods may be of a gang, with those that run or were refused. */
  readonly groups: Iterable<Group>;
  readonly preempts: boolean;
  /** Hears why a pod waits, or that its gang no longer holds it back. */
  held?(item: Queued, why: string | undefined): void;
}

/** As `drain`, with each gang tried as a whole when its first pod's turn comes. */
export function drainWithGangs<Queued extends Item>(
  queue: readonly Queued[],
  { cluster, groups, preempts, held }: Queueing<Queued>,
  attempt: (item: Queued, isOfGang?: boolean) => Attempt,
): Queued[] {
  const gangs = groupBy(
    queue.filter(({ pod }) => pod.gang),
    ({ pod }) => pod.gang?.name,
  );
  if (gangs.size === 0) return drain(queue, attempt);
  const present = [...groups].flatMap(({ members }) =>
    members.filter(({ pod, isGone, isDone }) => pod.gang && !isGone && !isDone && !pod.terminating),
  );
  const wholes = groupBy(present, ({ pod }) => pod.gang?.name);

  const obstacle = (name: string, items: readonly Queued[]): string | undefined => {
    const whole = wholes.get(name) ?? [];
    const needed = items[0]?.pod.gang?.minimum ?? whole.length;
    const up = whole.filter(isUp).length;
    const start = `${name} is a gang that needs ${plural(needed, 'pod')} at once`;
    if (up >= needed) return undefined;
    if (up + items.length < needed) return `${start}, and only ${up + items.length} can be scheduled, so none is.`;
    const outranks = (): boolean => items.some(({ pod }) => priorityOf(pod) > cluster.scheduler.cluster.lowestPriority);
    let rehearsal = inFreeRoom(items, cluster);
    if (up + rehearsal.bound < needed && preempts && outranks()) rehearsal = byPreemption(items, cluster);
    const fitting = up + rehearsal.bound;
    return fitting < needed
      ? `${start}, and there is room for ${fitting}, so none is placed. The next is told:\n${rehearsal.message}`
      : undefined;
  };

  /** For each gang that was tried, the count of the changes that could have helped it by then. */
  const tried = new Map<string, number>();
  const [counts, done] = [{ settled: 0, evicted: 0, waits: 0 }, new Set<Queued>()];
  const counted = (item: Queued, isOfGang?: boolean): Attempt => {
    const result = attempt(item, isOfGang);
    counts[result]++;
    if (result !== 'waits') done.add(item);
    return result;
  };
  const left = drain(queue, (item) => {
    const name = item.pod.gang?.name;
    if (name === undefined) return counted(item);
    if (done.has(item)) return 'settled';
    const changes = (): number => counts.evicted + (waitsForOthers(item) ? counts.settled : 0);
    if ((tried.get(name) ?? -1) >= changes()) return 'waits';
    const items = gangs.get(name)?.filter((one) => !done.has(one)) ?? [];
    const [why, evictions] = [obstacle(name, items), counts.evicted];
    for (const one of items) held?.(one, why);
    if (why === undefined) drain(items, (one) => counted(one, true));
    tried.set(name, changes());
    return !done.has(item) ? 'waits' : counts.evicted > evictions ? 'evicted' : 'settled';
  });
  return left.filter((item) => !done.has(item));
}

/** How many nodes must be added for the pods that have none. Pods that have a node stay where they are. */

import { anotherLike } from '../../api/workloads.js';
import { titleOf } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import type { StoredPod } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import { bump } from '../../scheduler/memo.js';
import { range, sum } from '../../util/numbers.js';
import type { FitCluster } from './cluster.js';
import { drainWithGangs } from './gangs.js';
import { belongsToNode, daemonFor, daemonWants, type Group } from './groups.js';
import type { Trying } from './headroom.js';
import type { FitNode, Pool } from './nodes.js';
import type { Queued } from './placing.js';
import type { Growth } from './result.js';

/** As many as the largest supported cluster has. */
const MAX_ADDED = 5000;

export interface Shortfall extends Trying {
  readonly groups: readonly Group[];
  readonly unplaced: readonly Queued[];
}

/** Gives a new node the pods of the input's DaemonSets, and those that belong to the node which it copies. */
function furnish(
  grown: FitCluster,
  node: number,
  copies: FitNode | undefined,
  { cluster, api }: Shortfall,
  daemonSets: readonly Group[],
): void {
  const object = grown.scheduler.cluster.nodes.at(node);
  for (const { sample } of daemonSets.filter((group) => daemonWants(group.sample, object))) {
    const verdict = api.create(daemonFor(sample, object));
    if (!verdict.accepted) continue;
    grown.place({ pod: verdict.pod, only: node });
    api.delete(verdict.pod);
  }
  const isDeclared = (pod: StoredPod): boolean =>
    daemonSets.some((group) => titleOf(group) === titleOf(workloadOf(pod)));
  for (const { pod } of copies
    ? cluster.residentsOf(cluster.fitNodes.findIndex(({ node }) => node.name === copies.node.name))
    : []) {
    if (!belongsToNode(pod) || isDeclared(pod)) continue;
    // A daemon's node affinity names the node that it came from.
    const spec = { ...pod.spec, affinity: { ...pod.spec.affinity, node: undefined } };
    grown.hold({ ...anotherLike(pod, `${pod.name}-${object.name}`), spec }, node);
  }
}

/** The cluster with more nodes, once the pods that had none were tried. */
export interface Grown {
  readonly grown: FitCluster;
  /** Of each pool. */
  readonly counts: readonly number[];
  /** The indexes of the new nodes. */
  readonly added: readonly number[];
  readonly left: readonly Queued[];
}

export function playWith(pools: readonly Pool[], counts: readonly number[], shortfall: Shortfall): Grown {
  const { cluster, groups, unplaced, onProgress } = shortfall;
  onProgress({
    task: `Trying more nodes of ${pools.length > 1 ? 'several pools' : pools[0]?.name}`,
    done: sum(counts),
  });
  const made = pools.flatMap((pool, at) => range(counts[at] ?? 0).map((index) => pool.next(index)));
  const grown = cluster.fork([...cluster.fitNodes, ...made.map(({ fitNode }) => fitNode)]);
  const added = made.map((_, index) => cluster.fitNodes.length + index);
  const daemonSets = groups.filter(({ workload }) => workload?.kind === 'DaemonSet');
  for (const [index, node] of added.entries()) furnish(grown, node, made[index]?.copies, shortfall, daemonSets);
  const refused: Queued[] = [];
  const waiting = drainWithGangs(unplaced, { cluster: grown, groups, preempts: false }, (item) => {
    const binding = grown.place(item);
    if (binding?.refusal) refused.push(item);
    return binding ? 'settled' : 'waits';
  });
  return { grown, counts, added, left: [...waiting, ...refused] };
}

/** The lowest count above `tooFew` that does as well as `best` does with `enough`. */
function bisected(best: Grown, tooFew: number, enough: number, play: (count: number) => Grown): Grown {
  if (enough - tooFew <= 1) return best;
  const count = (enough + tooFew) >> 1;
  const tried = play(count);
  return tried.left.length <= best.left.length
    ? bisected(tried, tooFew, count, play)
    : bisected(best, count, enough, play);
}

/** As many in each pool: doubles the count until it leaves no pod or gives each its own node, and then halves the gap. */
export function fewestNodes(pools: readonly Pool[], shortfall: Shortfall): Grown {
  const { cluster, unplaced } = shortfall;
  const play = (count: number): Grown => playWith(pools, Array<number>(pools.length).fill(count), shortfall);
  // Spread over the pool's zones can need a node in each, even for one pod.
  const most = Math.min(Math.floor(MAX_ADDED / pools.length), Math.max(unplaced.length, 8));
  let best: Grown = { grown: cluster, counts: pools.map(() => 0), added: [], left: unplaced };
  let tooFew = 0;
  for (let last = 0; best.left.length > 0 && last < most; ) {
    const count = Math.min(most, Math.max(1, 2 * last));
    const tried = play(count);
    if (tried.left.length < best.left.length) [best, tooFew] = [tried, last];
    last = count;
  }
  return bisected(best, tooFew, best.counts[0] ?? 0, play);
}

export function growthOfPlay(pool: string, { added, left: items }: Grown, { unplaced }: Shortfall): Growth {
  const left = new Map<string, number>();
  for (const { member } of items) bump(left, titleOf(member.group), 1);
  return {
    pool,
    nodes: added.length,
    helped: unplaced.length - items.length,
    left: [...left].map(([workload, pods]) => ({ workload, pods })),
  };
}

/** Nodes in several pools at once, as a spread over their zones needs. Each pool then gives up all that it can. */
function mixedGrowth(pools: readonly Pool[], shortfall: Shortfall, helpedByOne: number): Growth[] {
  let best = fewestNodes(pools, shortfall);
  if (shortfall.unplaced.length - best.left.length <= helpedByOne) return [];
  for (const at of [...pools.keys()].reverse()) {
    const { counts } = best;
    best = bisected(best, -1, counts[at] ?? 0, (count) => playWith(pools, counts.with(at, count), shortfall));
  }
  const mix = pools
    .map(({ name }, at) => ({ pool: name, nodes: best.counts[at] ?? 0 }))
    .filter(({ nodes }) => nodes > 0);
  return [{ ...growthOfPlay(mix.map(({ pool }) => pool).join(' + '), best, shortfall), mix }];
}

/** Each pool on its own; and first all together, if that helps more pods. */
export function growthOf(pools: readonly Pool[], shortfall: Shortfall): Growth[] {
  const each = pools.map((pool) => growthOfPlay(pool.name, fewestNodes([pool], shortfall), shortfall));
  const helped = Math.max(0, ...each.map((growth) => growth.helped));
  const isShort = pools.length > 1 && helped < shortfall.unplaced.length;
  return [...(isShort ? mixedGrowth(pools, shortfall, helped) : []), ...each];
}

/** In a few words, by which answers are compared. */
export function growthText({ nodes, left }: Growth): string {
  if (nodes === 0 && left.length > 0) return 'no node that helps';
  const pods = sum(left.map((workload) => workload.pods));
  return `${plural(nodes, 'node')}${pods > 0 ? ` and ${plural(pods, 'pod')} left` : ''}`;
}

/** Whether a node's kubelet admits the same pods in other orders, and after some are replaced. */

import type { Kubelet } from '../../kubelet/kubelet.js';
import { titleOf } from '../../model/phrases.js';
import { podKey, type StoredPod } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import { freeOn } from '../../scheduler/cluster.js';
import { demandOf } from '../../scheduler/demand.js';
import { bump } from '../../scheduler/memo.js';
import { obtain } from '../../util/memo.js';
import { ordersOf, playOrder, type Turn } from '../trials/orders.js';
import type { FitCluster } from './cluster.js';
import { limit } from './limits.js';
import type { FitProgress, OrdersVerdict } from './result.js';
import { scenarioOf } from './scenario.js';

interface OrdersOptions {
  readonly orders: number;
  readonly seed: number;
  readonly onProgress: (progress: FitProgress) => void;
}

interface Failing {
  readonly turns: readonly Turn[];
  readonly reason: string;
}

/** So many of the shortest failures are shortened further. */
const SHORTENED = 4;

/** The turns up to the first pod that is not admitted, if there is one. */
function play(initial: Kubelet, turns: readonly Turn[]): Failing | undefined {
  let reason = 'undecided';
  const last = playOrder(initial.fork(), turns, (_, admission) => {
    if (admission.outcome === 'rejected') reason = admission.reason;
    return admission.outcome === 'admitted';
  });
  return last === undefined ? undefined : { turns: turns.slice(0, last + 1), reason };
}

/** Without a creation and its deletion, or without a deletion and the pods that replaced it. */
function without(turns: readonly Turn[], index: number): Turn[] {
  const dropped = turns[index];
  return turns.filter(({ pod, slot }, i) =>
    dropped?.action === 'create' ? pod !== dropped.pod : i < index || slot !== dropped?.slot,
  );
}

/** Drops turns until no single one can go. */
function shorten(initial: Kubelet, found: Failing): Failing {
  let best = found;
  for (let index = best.turns.length - 1; index >= 0; index--) {
    if (index < best.turns.length) best = play(initial, without(best.turns, index)) ?? best;
  }
  return best === found ? best : shorten(initial, best);
}

const byLength = (a: Failing, b: Failing): number => a.turns.length - b.turns.length;

function tryOrders(
  initial: Kubelet,
  pods: readonly StoredPod[],
  nodes: string[],
  options: OrdersOptions,
): OrdersVerdict {
  const { orders, seed, onProgress } = options;
  let shortest: Failing[] = [];
  let failed = 0;
  let done = 0;
  for (const turns of ordersOf(pods, orders, seed)) {
    if (done % 10 === 0) onProgress({ task: `Trying orders on ${nodes[0]}`, done, total: orders });
    done++;
    const failing = play(initial, turns);
    if (!failing) continue;
    failed++;
    shortest = [...shortest, failing].sort(byLength).slice(0, SHORTENED);
  }
  const verdict = failed === 0 ? 'always' : failed === orders ? 'never' : 'sometimes';
  const counts = { nodes, pods: pods.length, verdict, tried: orders, failed } as const;
  const [failing] = shortest.map((found) => shorten(initial, found)).sort(byLength);
  if (!failing) return counts;
  const { turns, reason } = failing;
  const description = `On ${nodes[0]} these pods fit in some orders, but in this one the last fails with ${reason}.`;
  return {
    ...counts,
    failing: {
      steps: turns.map(({ action, pod }) => ({ action, pod: podKey(pod) })),
      reason,
      ...(verdict === 'sometimes' && { scenario: scenarioOf(initial, description, turns) }),
    },
  };
}

/** The node's pods other than its starting state's, and those of the ones it refused that the scheduler would let in beside them. */
function podsMeantFor(cluster: FitCluster, node: number, refused: readonly StoredPod[]): StoredPod[] {
  const { cluster: scheduled } = cluster.scheduler;
  const extra = new Map<string, number>();
  const welcome = refused.filter((pod) => {
    const requests = [...demandOf(pod, scheduled.rules).requests].filter(
      ([resource]) => scheduled.ledger(resource).allocatable[node] !== 0,
    );
    if (
      requests.some(
        ([resource, amount]) => amount + (extra.get(resource) ?? 0) > freeOn(scheduled.ledger(resource), node),
      )
    )
      return false;
    for (const [resource, amount] of requests) bump(extra, resource, amount);
    return true;
  });
  const residents = [...cluster.residentsOf(node)].sort((a, b) => a.serial - b.serial).map(({ pod }) => pod);
  const state = cluster.fitNodes[node]?.spec?.state;
  return [...residents.filter(({ uid }) => !state?.residents.has(uid)), ...welcome];
}

/** One verdict for each distinct set of pods on `nodes`, whose kubelets must be known. */
export function ordersOn(
  cluster: FitCluster,
  nodes: readonly number[],
  refused: ReadonlyMap<number, readonly StoredPod[]>,
  options: OrdersOptions,
): OrdersVerdict[] {
  const distinct = new Map<string, { node: number; pods: StoredPod[]; names: string[] }>();
  const specs = new Map<unknown, number>();
  for (const node of nodes) {
    const pods = podsMeantFor(cluster, node, refused.get(node) ?? []);
    const fitNode = cluster.fitNodes[node];
    const key = JSON.stringify([
      obtain(specs, fitNode?.spec, () => specs.size),
      pods.map((pod) => titleOf(workloadOf(pod))).sort(),
    ]);
    if (pods.length > 0) obtain(distinct, key, () => ({ node, pods, names: [] })).names.push(cluster.nameOf(node));
  }
  limit('orders', options.orders * [...distinct.values()].reduce((sum, { pods }) => sum + pods.length, 0));
  return [...distinct.values()].flatMap(({ node, pods, names }) => {
    const initial = cluster.initialKubelet(node);
    return initial ? [tryOrders(initial, pods, names, options)] : [];
  });
}

/** Where only sums limit a workload, each node ends up full of it whatever the order, and no pod need be placed. */

import { MAX_PODS } from '../../input/text/limits.js';
import { demandOf, findShortages } from '../../kubelet/fit.js';
import type { StoredPod } from '../../pod/pod.js';
import { copiesOn } from '../../scheduler/filters.js';
import { filterCounts } from '../../scheduler/plan.js';
import type { FitCluster } from './cluster.js';

/** Whether the node's kubelet is sure to admit so many, with no pod evicted. */
function admitsAll(cluster: FitCluster, pod: StoredPod, node: number, copies: number): boolean {
  const kubelet = !cluster.followsScheduler(pod, node) && cluster.kubeletOf(node);
  if (!kubelet) return true;
  if (cluster.isOrderSensitive(node)) return false;
  const demand = demandOf(pod.spec);
  const besideTheRest = {
    usedOf: (resource: string): bigint =>
      kubelet.active.usedOf(resource) + BigInt(copies - 1) * (demand.get(resource) ?? 0n),
  };
  if (findShortages(demand, besideTheRest, kubelet.setup.resources).length > 0) return false;
  return kubelet.fork().admit(pod).outcome === 'admitted';
}

/**
 * Binds all the copies of `pod` that fit, unknown to the kubelets, and returns how many. It binds none if where one goes
 * could decide the fate of another.
 */
export function fillAtOnce(cluster: FitCluster, pod: StoredPod): number {
  const plan = cluster.scheduler.planFor(pod);
  if (plan.claims || plan.ports.length > 0 || filterCounts(plan).length > 0) return 0;
  const room = cluster.fitNodes.map((_, node) => copiesOn(plan, node));
  const total = room.reduce((sum, copies) => sum + copies, 0);
  if (total >= MAX_PODS || !room.every((copies, node) => copies === 0 || admitsAll(cluster, pod, node, copies)))
    return 0;
  for (const [node, copies] of room.entries()) if (copies > 0) plan.cluster.bind(pod, node, copies);
  return total;
}

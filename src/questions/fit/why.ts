/** The arithmetic behind a pod that has no node, or that its node's kubelet refused. */

import type { Kubelet } from '../../kubelet/kubelet.js';
import { titleOf } from '../../model/phrases.js';
import { type Pod, perSpec, resourceBlocks } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import type { Ledger, Resident } from '../../scheduler/cluster.js';
import { type Failure, resourceFailure, type Shortage } from '../../scheduler/filters.js';
import { blockingTaint } from '../../scheduler/nodes.js';
import { obtain } from '../../util/memo.js';
import type { FitCluster, PendingPod } from './cluster.js';
import { belongsToNode } from './groups.js';
import type { Holder, NumaRoom, Obstacle, Prospect, Setback } from './result.js';

const MAX_NEAREST = 3;
const MAX_HOLDERS = 3;

/** Nearest first: a node that fails a later filter has passed the earlier ones. */
const FILTERS_BY_NEARNESS: readonly Failure['filter'][] = [
  'devices',
  'existing-anti-affinity',
  'anti-affinity',
  'pod-affinity',
  'spread',
  'volumes',
  'resources',
  'ports',
  'spread-label',
  'node-affinity',
  'taints',
  'cordon',
  'names',
];

/** What is missing, as shares of the requests. */
const gapOf = (shortages: readonly Shortage[]): number =>
  shortages.reduce(
    (sum, { request, requested, allocatable }) => sum + (requested + request - allocatable) / request,
    0,
  );

interface NodeFailure {
  readonly node: number;
  readonly failure: Failure;
  readonly gap: number;
}

/** The nearest node for each of the nearest filters; then, while there is room, the next nearest. */
function nearestOf({ scheduler }: FitCluster, pending: PendingPod): NodeFailure[] {
  const ended = scheduler.faultOf(pending);
  if (ended) return [{ node: ended.node, failure: { filter: 'devices', reasons: [] }, gap: 0 }];
  const devices = scheduler.planFor(pending.pod).claims?.devices;
  // A node whose devices are merely held is nearer than one that lacks them.
  const lacksDevices = (node: number): boolean =>
    !(devices && scheduler.cluster.claims.devices.couldServe(devices, node));
  const byFilter = new Map<Failure['filter'], NodeFailure[]>(FILTERS_BY_NEARNESS.map((filter) => [filter, []]));
  scheduler.eachFailure(pending, (failure, node) => {
    const kept = byFilter.get(failure.filter) ?? [];
    const gap =
      failure.filter === 'resources'
        ? gapOf(failure.shortages)
        : Number(failure.filter === 'devices' && lacksDevices(node));
    if (kept.length === MAX_NEAREST && gap >= (kept.at(-1)?.gap ?? 0)) return;
    kept.push({ node, failure, gap });
    kept.sort((a, b) => a.gap - b.gap).splice(MAX_NEAREST);
  });
  const lists = [...byFilter.values()];
  const chosen = [...lists.flatMap((list) => list.slice(0, 1)), ...lists.flatMap((list) => list.slice(1))].slice(
    0,
    MAX_NEAREST,
  );
  return lists.flat().filter((found) => chosen.includes(found));
}

function holdersOf(cluster: FitCluster, node: number, resource: string): Holder[] {
  const holders = new Map<string, { workload: string; pods: number; amount: number }>();
  for (const { pod, demand, copies } of cluster.residentsOf(node)) {
    const amount = demand.requests.get(resource);
    if (amount === undefined) continue;
    const workload = titleOf(workloadOf(pod));
    const holder = obtain(holders, workload, () => ({ workload, pods: 0, amount: 0 }));
    holder.pods += copies;
    holder.amount += copies * amount;
  }
  return [...holders.values()].sort((a, b) => b.amount - a.amount).slice(0, MAX_HOLDERS);
}

function obstacleOf(cluster: FitCluster, pod: Pod, { node, failure }: NodeFailure): Obstacle {
  const { spec } = pod;
  const object = cluster.scheduler.cluster.nodes.at(node);
  switch (failure.filter) {
    case 'resources': {
      const shortages = failure.shortages.map((shortage) => ({
        ...shortage,
        holders: holdersOf(cluster, node, shortage.resource),
      }));
      return { filter: 'resources', shortages };
    }
    case 'devices':
    case 'volumes': {
      const { claims } = cluster.scheduler.cluster;
      return { filter: failure.filter, ...claims.explain(pod, failure.filter, node) };
    }
    case 'ports':
      return {
        filter: 'ports',
        port: `${failure.port.port}/${failure.port.protocol}`,
        holder: titleOf(workloadOf(failure.holder.pod)),
      };
    case 'taints': {
      const taint = blockingTaint(spec, object);
      return { filter: 'taints', taint: `${taint?.key}${taint?.value ? `=${taint.value}` : ''}:${taint?.effect}` };
    }
    case 'node-affinity': {
      const unmet = [...spec.nodeSelector].filter(([key, value]) => object.labels.get(key) !== value);
      return { filter: 'node-affinity', unmet: unmet.map(([key, value]) => `${key}=${value}`) };
    }
    default:
      return failure;
  }
}

const resourcesKey = perSpec((spec) =>
  JSON.stringify(resourceBlocks(spec).map((block) => block && [...block.requests, ...block.limits])),
);

/** Equal for pods that the scheduler and the resource managers both treat alike. */
export const likenessOf = (cluster: FitCluster, pending: PendingPod): string =>
  cluster.scheduler.keyOf(pending) + resourcesKey(pending.pod.spec);

/** Explains the pods of a cluster as it stands. Make another once that has changed. */
export class Explainer {
  private readonly ledgers = new Map<string, Ledger>();

  private readonly known = new Map<string, Pick<Setback, 'nearest' | 'prospect' | 'claims'>>();

  constructor(private readonly cluster: FitCluster) {}

  pending(pending: PendingPod): Pick<Setback, 'nearest' | 'prospect' | 'claims'> {
    const { cluster } = this;
    const block = cluster.scheduler.planFor(pending.pod).claims?.block;
    if (block) return { claims: { unmet: block.unmet } };
    if (cluster.fitNodes.length === 0) return {};
    return obtain(this.known, likenessOf(cluster, pending), () => ({
      nearest: nearestOf(cluster, pending).map((found) => ({
        node: cluster.nameOf(found.node),
        obstacle: obstacleOf(cluster, pending.pod, found),
      })),
      prospect: cluster.scheduler.faultOf(pending) ? undefined : this.prospect(pending),
    }));
  }

  prospect({ pod, only }: PendingPod): Prospect {
    const { cluster } = this;
    const plan = cluster.scheduler.planFor(pod);
    const keyed = [...plan.spread.map(({ counts }) => counts), ...plan.affinity];
    const allowed = (only === undefined ? [...cluster.fitNodes.keys()] : [only]).filter(
      (node) => plan.eligibility.barriers[node] === 0 && keyed.every((counts) => counts.covers(node)),
    );
    const needs = plan.needs.map((need) => ({ ...need, ledger: this.emptied(need.ledger) }));
    const large = allowed.filter((node) => !resourceFailure({ needs }, node));
    if (large.length === 0) {
      const failures = allowed.map((node) => ({
        node: cluster.nameOf(node),
        shortages: resourceFailure({ needs }, node)?.shortages ?? [],
      }));
      const [first] = failures;
      if (!first) return { ever: false, cause: 'no-node-allowed' };
      const closest = failures.reduce(
        (best, next) => (gapOf(next.shortages) < gapOf(best.shortages) ? next : best),
        first,
      );
      return { ever: false, cause: 'too-large', ...closest };
    }
    const serving = large.filter((node) => !plan.claims || plan.cluster.claims.couldServe(plan.claims, node));
    if (serving.length === 0) return { ever: false, cause: 'claims' };
    // Empty nodes of one pool answer alike. The empty text stands for admission.
    const reasons = new Map<unknown, string>();
    const admitting = serving.filter((node) => {
      const reason = obtain(reasons, cluster.fitNodes[node]?.spec, () => {
        const admission = cluster.emptyKubelet(node)?.admit({ ...pod, nodeName: undefined });
        return admission?.outcome === 'rejected' ? admission.reason : '';
      });
      return reason === '';
    });
    const [reason = ''] = reasons.values();
    return admitting.length > 0 ? { ever: true, nodes: admitting.length } : { ever: false, cause: 'kubelet', reason };
  }

  /** The ledger with only the pods that belong to each node. */
  private emptied(ledger: Ledger): Ledger {
    const { resource, allocatable } = ledger;
    const share = ({ pod, demand, copies }: Resident): number =>
      belongsToNode(pod) ? copies * (demand.requests.get(resource) ?? 0) : 0;
    return obtain(this.ledgers, resource, () => ({
      resource,
      allocatable,
      requested: allocatable.map((_, node) =>
        [...this.cluster.residentsOf(node)].reduce((sum, resident) => sum + share(resident), 0),
      ),
    }));
  }
}

/** What a kubelet can still pin on each NUMA node; empty if it pins nothing. */
export function numaRoomOf(kubelet: Kubelet): NumaRoom[] {
  const { pinsCpus, nodes } = kubelet.managers.occupancy(kubelet.pods());
  const rooms = nodes.map(({ id, freeCpus, memory, devices }) => ({
    id,
    free: Object.fromEntries([
      ...(pinsCpus ? [['cpu', 1000 * freeCpus.size]] : []),
      ...memory.filter(({ allocatable }) => allocatable > 0).map(({ type, free }) => [type, free]),
      ...devices.map(({ resource, free }) => [resource, free]),
    ]),
  }));
  return rooms.filter(({ free }) => Object.keys(free).length > 0);
}

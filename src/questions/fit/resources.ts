/** What is requested, what is free, and how much of that no workload can use. */

import { anotherLike } from '../../api/workloads.js';
import type { StoredPod } from '../../pod/pod.js';
import { freeOn, type Ledger } from '../../scheduler/cluster.js';
import { demandOf } from '../../scheduler/demand.js';
import { firstFailure, isFeasible, resourceFailure } from '../../scheduler/filters.js';
import { bump } from '../../scheduler/memo.js';
import type { Need, Plan } from '../../scheduler/plan.js';
import { obtain, oncePer } from '../../util/memo.js';
import type { FitCluster } from './cluster.js';
import type { NodeFit, ResourceUse } from './result.js';
import { likenessOf } from './why.js';

interface Taker {
  readonly pod: StoredPod;
  readonly plan: Plan;
  /** By node, for the kubelets that have been asked. */
  admitted: Map<number, boolean> | undefined;
}

const furtherPod = (pod: StoredPod): StoredPod => anotherLike(pod, `${pod.name}-more`);

const FIRST = ['cpu', 'memory', 'pods'];

function kubeletAdmits(cluster: FitCluster, taker: Taker, node: number): boolean {
  if (!cluster.isOrderSensitive(node)) return true;
  taker.admitted ??= new Map();
  return obtain(taker.admitted, node, () => cluster.kubeletOf(node)?.fork().admit(taker.pod).outcome === 'admitted');
}

/** Why no taker can come to the node: what stops the first that its rules let in. Undefined if one can. */
function strandingCause(cluster: FitCluster, takers: Iterable<Taker>, node: number): string | undefined {
  let cause: string | undefined;
  for (const taker of takers) {
    const { plan } = taker;
    if (isFeasible(plan, node)) {
      if (kubeletAdmits(cluster, taker, node)) return undefined;
      cause = 'kubelet';
    } else if (cause === undefined && plan.eligibility.barriers[node] === 0) {
      const failure = firstFailure(plan, node);
      if (failure?.filter === 'resources') cause = failure.shortages[0]?.resource;
      else if (failure && 'reasons' in failure) cause = failure.filter;
    }
  }
  return cause ?? 'rules';
}

/** One taker for each kind of pod. A node with room seldom needs more than the first, so each is planned when it is reached. */
function takersAmong(cluster: FitCluster, pods: readonly StoredPod[]): Iterable<Taker> {
  const [planned, kinds]: [Taker[], Set<string>] = [[], new Set()];
  let next = 0;
  return {
    *[Symbol.iterator]() {
      yield* planned;
      for (let sample = pods[next]; sample; sample = pods[next]) {
        next++;
        const pod = furtherPod(sample);
        if (kinds.size === kinds.add(likenessOf(cluster, { pod })).size) continue;
        const taker = { pod, plan: cluster.scheduler.planFor(pod), admitted: undefined };
        planned.push(taker);
        yield taker;
      }
    },
  };
}

interface Samples {
  readonly pods: readonly StoredPod[];
  /** What each requests. */
  amountsOf(ledger: Ledger): Float64Array;
}

/** For each resource that all of them need, the smallest amount. A full node fails this, and no taker need be tried. */
function leastNeeds(cluster: FitCluster, wanting: readonly number[], samples: Samples): Need[] {
  const first = samples.pods[wanting[0] ?? -1];
  const needs = first ? cluster.scheduler.planFor(furtherPod(first)).needs : [];
  return needs.flatMap(({ ledger, amount, isClaimedOn }) => {
    const amounts = samples.amountsOf(ledger);
    const least = wanting.reduce((min, sample) => Math.min(min, amounts[sample] as number), amount);
    return least > 0 ? { ledger, amount: least, isClaimedOn } : [];
  });
}

function useOf(cluster: FitCluster, ledger: Ledger, samples: Samples, nodes: readonly number[]): ResourceUse {
  const { resource } = ledger;
  const amounts = samples.amountsOf(ledger);
  const wanting = [...amounts.keys()]
    .filter((sample) => (amounts[sample] as number) > 0)
    .sort((a, b) => (amounts[a] as number) - (amounts[b] as number));
  const takers = takersAmong(
    cluster,
    wanting.map((sample) => samples.pods[sample] as StoredPod),
  );
  const use = { resource, allocatable: 0, requested: 0, free: 0, stranded: 0 };
  const needs = leastNeeds(cluster, wanting, samples);
  const causes = new Map<string, number>();
  for (const node of nodes) {
    const free = Math.max(0, freeOn(ledger, node));
    use.allocatable += ledger.allocatable[node] ?? 0;
    use.requested += ledger.requested[node] ?? 0;
    use.free += free;
    if (free === 0 || wanting.length === 0) continue;
    const cause = resourceFailure({ needs }, node)?.shortages[0]?.resource ?? strandingCause(cluster, takers, node);
    if (cause === undefined) continue;
    use.stranded += free;
    bump(causes, cause, 1);
  }
  return {
    ...use,
    strandedBy: [...causes].map(([cause, nodes]) => ({ cause, nodes })).sort((a, b) => b.nodes - a.nodes),
  };
}

/** `pods` has one pod of each workload that could grow. */
export function resourceUse(
  cluster: FitCluster,
  pods: readonly StoredPod[],
  nodes: readonly number[] = [...cluster.fitNodes.keys()],
): ResourceUse[] {
  const { scheduler } = cluster;
  const demands = pods.map(({ spec }) => demandOf({ spec }, scheduler.cluster.rules));
  const amountsOf = oncePer(
    ({ resource }: Ledger) => new Float64Array(demands.map(({ requests }) => requests.get(resource) ?? 0)),
  );
  const offered = new Set(cluster.fitNodes.flatMap(({ node }) => [...node.allocatable.keys()]));
  return [...new Set([...FIRST, ...[...offered].sort()])]
    .map((resource) => useOf(cluster, scheduler.cluster.ledger(resource), { pods, amountsOf }, nodes))
    .filter(({ allocatable }) => allocatable > 0);
}

export function nodeUse(cluster: FitCluster): NodeFit[] {
  return cluster.fitNodes.map(({ node: { name, allocatable }, pool, spec }, node) => {
    const ledgers = [...allocatable.keys()].map((resource) => cluster.scheduler.cluster.ledger(resource));
    const column = (which: 'allocatable' | 'requested'): Record<string, number> =>
      Object.fromEntries(ledgers.map((ledger) => [ledger.resource, ledger[which][node] ?? 0]));
    return {
      name,
      pool,
      kubeletKnown: spec !== undefined,
      allocatable: column('allocatable'),
      requested: column('requested'),
    };
  });
}

/** The default scheduler over one cluster. It examines every node, and breaks each tie in favour of the first. */
import { Claims } from '../claims/claims.js';
import { NOT_AVAILABLE } from '../claims/devices/device-claims.js';
import type { Features } from '../claims/features.js';
import type { Fault } from '../claims/verdicts.js';
import type { Release } from '../model/releases.js';
import type { ClusterObjects } from '../pod/objects.js';
import type { Pod } from '../pod/pod.js';
import { priorityOf } from '../pod/priority.js';
import { Budgets } from './budgets.js';
import { Cluster, type Resident } from './cluster.js';
import { evictionMayHelp, type Failure, firstFailure, isFeasible } from './filters.js';
import { BoundedMemo } from './memo.js';
import {
  DEALLOCATED,
  faultText,
  NAMES_CONFLICT,
  NEVER_PREEMPTS,
  NO_NODES,
  NO_VICTIMS,
  NOT_HELPFUL,
  Reasons,
  refusedEarly,
  refusedEverywhere,
  STILL_UNSCHEDULABLE,
  unnamedReason,
  untolerated,
  withNomination,
  withPreemption,
} from './message.js';
import { blockingTaint, type ClusterNode, namedNodes } from './nodes.js';
import { type Plan, Planner } from './plan.js';
import { cheapest, type Nomination, type PreemptionCandidate, Trials, tryEvicting } from './preemption.js';
import { namespacesOf } from './queries.js';
import { type NodeClasses, Ranking } from './ranking.js';
import { canScan, scanForBest } from './scan.js';

export interface SchedulerOptions {
  readonly release: Release;
  readonly features: Features;
  readonly objects: ClusterObjects;
  /** Every namespace that has a pod, or will have one. */
  readonly namespaces: ReadonlySet<string>;
  /** Whether an extended resource is left to an extender. */
  readonly ignores?: (resource: string) => boolean;
}

/** A pod to place. */
export interface Arrival {
  readonly pod: Pod;
  /** The one node that a DaemonSet's pod is for. */
  readonly only?: number;
}

/** Plans whose results are kept, for pods of several workloads that arrive in turns. */
const PLANS_KEPT = 16;

interface PlanUse {
  isFirst: boolean;
  ranking: Ranking | undefined;
}

const newUse = (): PlanUse => ({ isFirst: true, ranking: undefined });

export class Scheduler {
  readonly cluster: Cluster;
  private readonly planner: Planner;
  private readonly budgets: Budgets;
  private readonly everyNode: readonly number[];
  private readonly nodeClasses = new BoundedMemo<NodeClasses>(256);
  private readonly uses = new BoundedMemo<PlanUse>(PLANS_KEPT);
  private readonly scores: Int32Array;
  private readonly trials = new BoundedMemo<Trials>(PLANS_KEPT);

  constructor(
    nodes: readonly ClusterNode[],
    { release, features, objects, namespaces, ignores = () => false }: SchedulerOptions,
    parent?: Scheduler,
  ) {
    this.cluster = new Cluster(
      nodes,
      namespacesOf(namespaces, objects.namespaces),
      release.rules,
      new Claims(nodes, objects, features, parent?.cluster.claims),
    );
    this.planner = new Planner(this.cluster, { rules: release.rules, services: objects.services, ignores });
    this.budgets = new Budgets(this.cluster.census, objects.podDisruptionBudgets);
    this.scores = new Int32Array(nodes.length);
    this.everyNode = nodes.map((_, node) => node);
  }

  planFor(pod: Pod): Plan {
    return this.planner.planFor(pod);
  }

  /** Equal for arrivals that get the same answers. */
  keyOf({ pod, only }: Arrival): string {
    const { key } = this.planFor(pod);
    return only === undefined ? key : `${only} ${key}`;
  }

  /** The node that the pod would be bound to. */
  choose({ pod, only }: Arrival): number | undefined {
    const plan = this.planFor(pod);
    if (plan.claims?.block) return undefined;
    if (only !== undefined) return isFeasible(plan, only) ? only : undefined;
    const use = this.uses.obtain(plan.key, newUse);
    const scans = use.isFirst && !use.ranking && canScan(plan);
    use.isFirst = false;
    return scans ? scanForBest(plan, this.scores) : this.rankingFor(plan, use).best();
  }

  /** What ends the pod's attempt, if the search for its devices does on some node. */
  faultOf({ pod, only }: Arrival): { readonly node: number; readonly fault: Fault } | undefined {
    const plan = this.planFor(pod);
    if (!plan.claims?.devices || plan.claims.block) return undefined;
    if (only === undefined) return this.rankingFor(plan).fault();
    const failure = firstFailure(plan, only);
    return failure?.filter === 'devices' && failure.fault ? { node: only, fault: failure.fault } : undefined;
  }

  /** Until the node changes, pods like this one go to any other node with the same score. False if they did. */
  passOver(pod: Pod, node: number): boolean {
    return this.rankingFor(this.planFor(pod)).passOver(node);
  }

  feasible(arrival: Arrival): number[] {
    const plan = this.planFor(arrival.pod);
    return this.examined(arrival).filter((node) => isFeasible(plan, node));
  }

  /** Visits each examined node that fails a filter. */
  eachFailure(arrival: Arrival, visit: (failure: Failure, node: number) => void): void {
    const plan = this.planFor(arrival.pod);
    for (const node of this.examined(arrival)) {
      const failure = firstFailure(plan, node);
      if (failure) visit(failure, node);
    }
  }

  /** For a pod that no node can take: where preemption would make room. Nothing is evicted yet. */
  nominate(arrival: Arrival): Nomination | undefined {
    const { pod } = arrival;
    if (pod.spec.preemptionPolicy === 'Never' || !this.outranksAny(pod)) return undefined;
    return this.planFor(pod).claims?.block || this.faultOf(arrival) ? undefined : cheapest(this.trialsFor(arrival));
  }

  evict(victim: Resident): void {
    this.budgets.spend(victim);
    this.cluster.unbind(victim);
  }

  /** The `FailedScheduling` text for a pod that no node can take. */
  message(arrival: Arrival): string {
    const { size, rules, nodes } = this.cluster;
    const { spec } = arrival.pod;
    const { block, devices } = this.planFor(arrival.pod).claims ?? {};
    if (block?.stage === 'queue') return block.text;
    if (size === 0) return NO_NODES;
    const [failures, preemption] = [new Reasons(), new Reasons()];
    const noPreemption = (): string =>
      spec.preemptionPolicy === 'Never' ? NEVER_PREEMPTS : preemption.summary(size, NOT_HELPFUL);
    const early = namedNodes(spec)?.size === 0 ? NAMES_CONFLICT : block?.stage === 'volumes' && block.text;
    if (early) return refusedEarly(size, early, noPreemption(), rules);
    if (block) return withPreemption(refusedEverywhere(size, block.text), noPreemption(), rules);
    const ended = this.faultOf(arrival);
    if (ended) return faultText(ended.fault);
    let ofClaims = devices && STILL_UNSCHEDULABLE;
    const hasTrials = spec.preemptionPolicy !== 'Never' && this.outranksAny(arrival.pod);
    this.eachFailure(arrival, (failure, node) => {
      if (failure.filter === 'names') return;
      if (devices && failure === NOT_AVAILABLE && this.cluster.claims.devices.wouldRelease(devices, node))
        ofClaims = DEALLOCATED;
      const taint = failure.filter === 'taints' && rules.namesUntoleratedTaint && blockingTaint(spec, nodes.at(node));
      failures.add(taint ? untolerated(taint) : failure);
      if (!hasTrials && evictionMayHelp(failure, rules)) preemption.add(NO_VICTIMS);
    });
    const filters = failures.summary(size, unnamedReason(rules));
    const trials = hasTrials ? this.trialsFor(arrival) : [];
    const found = cheapest(trials);
    if (found) return withNomination(filters, nodes.at(found.node).name, found.victims.length, rules);
    for (const trial of trials) if ('reason' in trial) preemption.add(trial.reason);
    return withPreemption(filters, noPreemption(), rules, ofClaims);
  }

  private outranksAny(pod: Pod): boolean {
    return priorityOf(pod) > this.cluster.lowestPriority;
  }

  private examined({ only }: Arrival): readonly number[] {
    return only === undefined ? this.everyNode : [only];
  }

  private rankingFor(plan: Plan, use: PlanUse = this.uses.obtain(plan.key, newUse)): Ranking {
    use.ranking ??= new Ranking(plan, this.nodeClasses);
    return use.ranking;
  }

  private trialsFor({ pod, only }: Arrival): PreemptionCandidate[] {
    const plan = this.planFor(pod);
    if (only !== undefined) return [tryEvicting(plan, only, this.budgets)];
    return this.trials.obtain(plan.key, () => new Trials(plan, this.budgets)).current();
  }
}

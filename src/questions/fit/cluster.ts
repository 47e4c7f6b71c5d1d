/** A scheduler and the kubelets behind it. */

import type { Denial } from '../../claims/claims.js';
import { ActivePods } from '../../kubelet/active-pods.js';
import { type Admission, findRoom, needsOnlyRoom, pinsAnything } from '../../kubelet/admission.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { standardLabels } from '../../kubelet/predicates.js';
import { amountOf } from '../../model/resources.js';
import type { StoredPod } from '../../pod/pod.js';
import { hasController } from '../../pod/pod.js';
import { ByNode } from '../../scheduler/by-node.js';
import type { Resident } from '../../scheduler/cluster.js';
import type { Nomination } from '../../scheduler/preemption.js';
import { type Arrival, Scheduler, type SchedulerOptions } from '../../scheduler/scheduler.js';
import { obtain } from '../../util/memo.js';
import type { FitNode } from './nodes.js';

export type KubeletRejection = Exclude<Admission, { outcome: 'admitted' }>;

export interface PendingPod extends Arrival {
  readonly pod: StoredPod;
}

/** The scheduler gave a pod a node. */
export interface Binding {
  readonly node: number;
  /** The kubelet's answer, if it did not admit the pod, which then holds no room. */
  readonly refusal?: KubeletRejection | undefined;
  /** It names the node, where its claims keep it from starting. */
  readonly denial?: Denial | undefined;
  /** Nodes that rejected it before. */
  readonly rejectedBy?: readonly number[];
  /** With the message of the attempt that failed. */
  readonly preemption?: Nomination & { readonly message: string };
}

interface ClusterEvents {
  judged(pod: StoredPod, node: number, admission: Admission): void;
  evicted(victim: StoredPod, by: StoredPod): void;
}

/** A pod that is on a node whose kubelet would not admit it. */
interface Misfit {
  readonly pod: StoredPod;
  readonly refusal: KubeletRejection;
}

const settled = (pod: StoredPod): Record<'desired' | 'allocated' | 'actuated', StoredPod> => ({
  desired: pod,
  allocated: pod,
  actuated: pod,
});

const UNHEARD: ClusterEvents = { judged() {}, evicted() {} };

export class FitCluster {
  readonly scheduler: Scheduler;
  /** Started, or forked from the parent's, when first needed. */
  private readonly kubelets = new Map<number, Kubelet>();
  /** The pods that their kubelets have yet to find. */
  private readonly found = new ByNode<Resident>();
  /** Nodes with pods that no scheduler or kubelet has checked here, so that their sums may differ. */
  private readonly unchecked: Set<number>;
  private readonly misfits = new Map<number, Misfit[]>();
  /** For nodes whose kubelets are not known, once a pod names one. */
  private readonly actives = new Map<number, ActivePods>();

  constructor(
    readonly fitNodes: readonly FitNode[],
    private readonly options: SchedulerOptions,
    private readonly events: ClusterEvents = UNHEARD,
    private readonly parent?: FitCluster,
  ) {
    this.unchecked = new Set(parent?.unchecked);
    this.scheduler = new Scheduler(
      fitNodes.map(({ node }) => node),
      options,
      parent?.scheduler,
    );
  }

  /** A copy to try things on, with other nodes if given: the present ones must come first. This cluster must rest meanwhile. */
  fork(fitNodes: readonly FitNode[] = this.fitNodes): FitCluster {
    const fork = new FitCluster(fitNodes, this.options, UNHEARD, this);
    const residents = this.fitNodes
      .flatMap((_, node) => [...this.residentsOf(node)])
      .sort((a, b) => a.serial - b.serial);
    for (const { pod, node } of residents) fork.scheduler.cluster.bind(pod, node);
    return fork;
  }

  /** A copy in which the scheduler alone decides. */
  withoutKubelets(): FitCluster {
    return this.fork(this.fitNodes.map(({ node, pool }) => ({ node, pool })));
  }

  nameOf(node: number): string {
    return this.scheduler.cluster.nodes.at(node).name;
  }

  residentsOf(node: number): ReadonlySet<Resident> {
    return this.scheduler.cluster.residentsOf(node);
  }

  /** The node's kubelet before any pod came, if it is known. */
  emptyKubelet(node: number): Kubelet | undefined {
    const fitNode = this.fitNodes[node];
    return fitNode?.spec && Kubelet.start({ ...fitNode.spec, state: undefined }, { node: fitNode.node });
  }

  /** The node's kubelet as its starting state has it, or else empty. */
  initialKubelet(node: number): Kubelet | undefined {
    const fitNode = this.fitNodes[node];
    return fitNode?.spec && Kubelet.start(fitNode.spec, { node: fitNode.node });
  }

  kubeletOf(node: number): Kubelet | undefined {
    const fitNode = this.fitNodes[node];
    if (!fitNode?.spec) return undefined;
    const { spec } = fitNode;
    const start = (): Kubelet => this.parent?.kubeletOf(node)?.fork() ?? Kubelet.start(spec, { node: fitNode.node });
    const kubelet = obtain(this.kubelets, node, start);
    for (const { pod } of this.found.take(node)) {
      const refusal = kubelet.admit(pod);
      if (refusal.outcome !== 'admitted') obtain(this.misfits, node, () => []).push({ pod, refusal });
    }
    return kubelet;
  }

  misfitsOn(node: number): readonly Misfit[] {
    if (this.unchecked.has(node)) this.kubeletOf(node);
    return this.misfits.get(node) ?? [];
  }

  isOrderSensitive(node: number): boolean {
    const setup = this.fitNodes[node]?.madeBy ?? this.kubeletOf(node)?.setup;
    return setup !== undefined && pinsAnything(setup);
  }

  /** Whether the node's kubelet is sure to admit the pod if it passes the scheduler's filters. */
  followsScheduler(pod: StoredPod, node: number): boolean {
    const setup = this.fitNodes[node]?.madeBy;
    return setup !== undefined && !this.unchecked.has(node) && needsOnlyRoom(setup, pod);
  }

  /** A pod that is on the node already. It holds its room whatever the kubelet says. */
  hold(pod: StoredPod, node: number): void {
    const resident = this.bind(pod, node);
    if (!this.fitNodes[node]?.spec) return;
    this.unchecked.add(node);
    this.found.add(resident);
  }

  /** Hands a pod that names its node to that kubelet, whose sums hold even if its settings are not known. */
  send(pod: StoredPod, node: number): Binding {
    const before = [...this.residentsOf(node)];
    const denial = this.scheduler.cluster.claims.denial(pod, node);
    const refusal = this.deliver(pod, node, this.kubeletOf(node)?.admit(pod) ?? this.bySums(pod, node));
    const victims = before.filter((resident) => !this.residentsOf(node).has(resident));
    const message = 'The kubelet evicts pods to admit a critical one.';
    return victims.length > 0
      ? { node, preemption: { node, victims, overBudget: 0, message } }
      : { node, refusal, denial };
  }

  /** A nominated pod takes its node once the pods that are ending there have gone, if it then fits. */
  claimNominated({ pod }: PendingPod): Binding | undefined {
    const name = pod.status?.nominatedNodeName;
    const only = name ? this.fitNodes.findIndex(({ node }) => node.name === name) : -1;
    if (only < 0) return undefined;
    for (const resident of this.residentsOf(only)) if (resident.pod.terminating) this.remove(resident.pod, only);
    return this.place({ pod, only });
  }

  /** The pod is deleted, which no disruption budget counts. */
  remove(pod: StoredPod, node: number): void {
    for (const resident of this.residentsOf(node)) if (resident.pod === pod) this.scheduler.cluster.unbind(resident);
    this.forget(pod, node);
  }

  /**
   * Undefined if no node is feasible. A controller replaces a rejected pod, and a real scheduler breaks ties at random,
   * so such a pod is lost only if every node with the best score rejects it.
   */
  place(pending: PendingPod): Binding | undefined {
    const { pod, only } = pending;
    const rejectedBy: number[] = [];
    for (let node = this.scheduler.choose(pending); node !== undefined; node = this.scheduler.choose(pending)) {
      const refusal = this.schedule(pod, node);
      if (!refusal) return rejectedBy.length > 0 ? { node, rejectedBy } : { node };
      const mayMove = refusal.outcome === 'rejected' && hasController(pod) && only === undefined;
      if (!mayMove || !this.scheduler.passOver(pod, node)) return { node, refusal };
      rejectedBy.push(node);
    }
    return undefined;
  }

  /** Holds the room that the scheduler would give the pod, unknown to any kubelet. Returns how to give it back. */
  reserve(pending: PendingPod): (() => void) | undefined {
    const node = this.scheduler.choose(pending);
    if (node === undefined) return undefined;
    const resident = this.scheduler.cluster.bind(pending.pod, node);
    return () => this.scheduler.cluster.unbind(resident, true);
  }

  /** For a pod that `place` found no node for. */
  preempt(pending: PendingPod): Binding | undefined {
    const nomination = this.scheduler.nominate(pending);
    if (!nomination) return undefined;
    const { node, victims } = nomination;
    const preemption = { ...nomination, message: this.scheduler.message(pending) };
    for (const victim of victims) this.evict(victim, pending.pod);
    return { node, preemption, refusal: this.schedule(pending.pod, node) };
  }

  /** For a pod that passes the filters there. A kubelet that has nothing to add hears of it only if it is needed later. */
  private schedule(pod: StoredPod, node: number): KubeletRejection | undefined {
    if (!this.followsScheduler(pod, node)) return this.deliver(pod, node, this.kubeletOf(node)?.admit(pod));
    this.found.add(this.bind(pod, node));
    return undefined;
  }

  private deliver(pod: StoredPod, node: number, admission: Admission | undefined): KubeletRejection | undefined {
    if (admission) this.events.judged(pod, node, admission);
    if (admission && admission.outcome !== 'admitted') return admission;
    for (const { uid } of admission?.preempted ?? []) {
      for (const victim of this.residentsOf(node)) if (victim.pod.uid === uid) this.evict(victim, pod);
    }
    this.bind(pod, node);
    return undefined;
  }

  private bySums(pod: StoredPod, index: number): Admission {
    const node = this.scheduler.cluster.nodes.at(index);
    const active = obtain(this.actives, index, () => {
      const pods = ActivePods.withUnlisted(this.scheduler.cluster.rules);
      for (const { pod: own } of this.residentsOf(index)) pods.set(settled(own));
      return pods;
    });
    const allocatable = new Map(
      [...node.allocatable.keys()].map((name) => [name, { value: amountOf(node.allocatable, name) }]),
    );
    const standard = standardLabels(node.info?.architecture ?? 'amd64');
    const room = findRoom(
      { setup: { node, standardLabels: standard, taints: node.taints, resources: { allocatable } }, active },
      pod,
      this.scheduler.cluster.rules,
    );
    return Array.isArray(room)
      ? { outcome: 'admitted', preempted: room, warnings: [] }
      : { outcome: 'rejected', ...room, warnings: [] };
  }

  private bind(pod: StoredPod, node: number): Resident {
    this.actives.get(node)?.set(settled(pod));
    return this.scheduler.cluster.bind(pod, node);
  }

  private forget({ uid }: StoredPod, node: number): void {
    this.kubeletOf(node)?.remove(uid);
    this.actives.get(node)?.delete(uid);
    const misfits = this.misfits.get(node);
    if (misfits)
      this.misfits.set(
        node,
        misfits.filter(({ pod }) => pod.uid !== uid),
      );
  }

  private evict(victim: Resident, by: StoredPod): void {
    this.scheduler.evict(victim);
    this.forget(victim.pod, victim.node);
    this.events.evicted(victim.pod, by);
  }
}

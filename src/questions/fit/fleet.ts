/** A scheduler and the kubelets behind it. */

import type { Admission } from '../../kubelet/admission.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { obtain } from '../../model/memo.js';
import type { StoredPod } from '../../pod/pod.js';
import type { Resident } from '../../scheduler/cluster.js';
import type { Nomination } from '../../scheduler/preemption.js';
import { type Arrival, Scheduler, type SchedulerOptions } from '../../scheduler/scheduler.js';
import type { Site } from './sites.js';

export type Refusal = Exclude<Admission, { outcome: 'admitted' }>;

export interface Newcomer extends Arrival {
  readonly pod: StoredPod;
}

/** The scheduler gave a pod a node. */
export interface Binding {
  readonly node: number;
  /** The kubelet's answer, if it did not admit the pod, which then holds no room. */
  readonly refusal?: Refusal | undefined;
  /** Nodes that rejected it before. */
  readonly rejectedBy?: readonly number[];
  /** With the message of the attempt that failed. */
  readonly preemption?: Nomination & { readonly message: string };
}

export interface FleetEvents {
  judged(pod: StoredPod, node: number, admission: Admission): void;
  evicted(victim: StoredPod, by: StoredPod): void;
}

const UNHEARD: FleetEvents = { judged() {}, evicted() {} };

export class Fleet {
  readonly scheduler: Scheduler;
  /** Started, or forked from the parent's, when first needed. */
  private readonly kubelets = new Map<number, Kubelet>();

  constructor(
    readonly sites: readonly Site[],
    private readonly options: SchedulerOptions,
    private readonly events: FleetEvents = UNHEARD,
    private readonly parent?: Fleet,
  ) {
    this.scheduler = new Scheduler(
      sites.map(({ node }) => node),
      options,
    );
  }

  /** A copy to try things on, with other sites if given: the present ones must come first. This fleet must rest meanwhile. */
  fork(sites: readonly Site[] = this.sites): Fleet {
    const fork = new Fleet(sites, this.options, UNHEARD, this);
    const residents = this.sites.flatMap((_, node) => [...this.residentsOf(node)]).sort((a, b) => a.serial - b.serial);
    for (const { pod, node } of residents) fork.scheduler.cluster.bind(pod, node);
    return fork;
  }

  nameOf(node: number): string {
    return this.scheduler.cluster.nodes.at(node).name;
  }

  residentsOf(node: number): ReadonlySet<Resident> {
    return this.scheduler.cluster.residentsOf(node);
  }

  /** The node's kubelet before any pod came, if it is known. */
  emptyKubelet(node: number): Kubelet | undefined {
    const site = this.sites[node];
    return site?.spec && Kubelet.start({ ...site.spec, state: undefined }, { node: site.node });
  }

  /** The node's kubelet as its starting state has it, or else empty. */
  initialKubelet(node: number): Kubelet | undefined {
    const site = this.sites[node];
    return site?.spec && Kubelet.start(site.spec, { node: site.node });
  }

  kubeletOf(node: number): Kubelet | undefined {
    const site = this.sites[node];
    if (!site?.spec) return undefined;
    const { spec } = site;
    return obtain(
      this.kubelets,
      node,
      () => this.parent?.kubelets.get(node)?.fork() ?? Kubelet.start(spec, { node: site.node }),
    );
  }

  /** Whether the node's kubelet hands out particular CPUs, memory or devices, so that sums alone do not decide. */
  isOrderSensitive(node: number): boolean {
    const setup = this.kubeletOf(node)?.setup;
    if (!setup) return false;
    return (
      setup.config.cpuManagerPolicy !== 'none' ||
      setup.config.memoryManagerPolicy !== 'None' ||
      setup.spec.devices.size > 0
    );
  }

  /** A pod that is on the node already. It holds its room whatever the kubelet says. */
  hold(pod: StoredPod, node: number): Refusal | undefined {
    this.scheduler.cluster.bind(pod, node);
    const admission = this.kubeletOf(node)?.admit(pod);
    return admission?.outcome === 'admitted' ? undefined : admission;
  }

  /** Hands a pod to a node's kubelet. */
  deliver(pod: StoredPod, node: number): Refusal | undefined {
    const admission = this.kubeletOf(node)?.admit(pod);
    if (admission) this.events.judged(pod, node, admission);
    if (admission && admission.outcome !== 'admitted') return admission;
    for (const { uid } of admission?.preempted ?? []) {
      for (const victim of this.residentsOf(node)) if (victim.pod.uid === uid) this.evict(victim, pod);
    }
    this.scheduler.cluster.bind(pod, node);
    return undefined;
  }

  /**
   * Undefined if no node is feasible. A controller replaces a rejected pod, and a real scheduler breaks ties at random,
   * so such a pod is lost only if every node with the best score rejects it.
   */
  place(newcomer: Newcomer): Binding | undefined {
    const { pod, only } = newcomer;
    const rejectedBy: number[] = [];
    for (let node = this.scheduler.choose(newcomer); node !== undefined; node = this.scheduler.choose(newcomer)) {
      const refusal = this.deliver(pod, node);
      if (!refusal) return rejectedBy.length > 0 ? { node, rejectedBy } : { node };
      const mayMove = refusal.outcome === 'rejected' && pod.owner !== undefined && only === undefined;
      if (!mayMove || !this.scheduler.passOver(pod, node)) return { node, refusal };
      rejectedBy.push(node);
    }
    return undefined;
  }

  /** For a pod that `place` found no node for. */
  preempt(newcomer: Newcomer): Binding | undefined {
    const nomination = this.scheduler.nominate(newcomer);
    if (!nomination) return undefined;
    const { node, victims } = nomination;
    const preemption = { ...nomination, message: this.scheduler.message(newcomer) };
    for (const victim of victims) this.evict(victim, newcomer.pod);
    return { node, preemption, refusal: this.deliver(newcomer.pod, node) };
  }

  private evict(victim: Resident, by: StoredPod): void {
    this.scheduler.evict(victim);
    this.kubeletOf(victim.node)?.remove(victim.pod.uid);
    this.events.evicted(victim.pod, by);
  }
}

import { type Warning, warning } from '../model/diagnostic.js';
import type { NodeSpecWithState, StartingState } from '../pod/node-state.js';
import { podKey, type StoredPod } from '../pod/pod.js';
import { type ActivePod, ActivePods } from './active-pods.js';
import { type Admission, runAdmission } from './admission.js';
import { admissionLabels, admissionSamples, rejectionLabel, rejectionSamples } from './admission-metrics.js';
import type { MetricSample, Occasion } from './managers/contract.js';
import type { ResourceManagers } from './managers/resource-managers.js';
import type { PressureCondition } from './predicates.js';
import { infeasibility, isAllocatedAlready, raisesRequests, retryOrder } from './resize.js';
import { carryOn } from './resume.js';
import { type KubeletContext, type StartOptions, startUp } from './startup.js';

/** The reason and message of the `PodResizePending` condition. */
interface PendingResize {
  readonly reason: 'Deferred' | 'Infeasible';
  readonly message: string;
}

const UNTRIED: PendingResize = { reason: 'Deferred', message: '' };

export type ResizeDecision = { readonly pod: StoredPod; readonly warnings: readonly Warning[] } & (
  | { readonly outcome: 'resized'; readonly preempted: readonly StoredPod[] }
  | { readonly outcome: 'deferred' | 'infeasible' | 'undecided'; readonly message: string }
);

function countOne(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** Warns of each resize that went through here, and would not have in the other order. */
function withRaces(decisions: readonly ResizeDecision[], otherwise: readonly ResizeDecision[]): ResizeDecision[] {
  const refused = new Set(otherwise.flatMap(({ pod, outcome }) => (outcome === 'resized' ? [] : pod.uid)));
  return decisions.map((decision) => {
    if (decision.outcome !== 'resized' || !refused.has(decision.pod.uid)) return decision;
    const message = `this kubelet retries resizes in no order, so another may take the room that ${podKey(decision.pod)} gets`;
    const race = warning('random-choice', message, { remedy: 'Here the one that has waited longest goes first.' });
    return { ...decision, warnings: [...decision.warnings, race] };
  });
}

/** A kubelet's decisions, with no cgroup tree. Each call leaves it settled, and a fork shares nothing that changes. */
export class Kubelet {
  /** The node's conditions, which eviction raises. */
  pressure: readonly PressureCondition[] = [];

  private constructor(
    readonly setup: KubeletContext,
    readonly managers: ResourceManagers,
    readonly active: ActivePods,
    /** By UID, longest waiting first. */
    private readonly pending: Map<string, PendingResize> = new Map(),
    private readonly rejections: Map<string, number> = new Map(),
    private readonly admissions: Map<string, number> = new Map(),
  ) {}

  /** Throws a KubeletStartError with the kubelet's message if it would not start. */
  static start(spec: NodeSpecWithState, options: StartOptions = {}): Kubelet {
    if (spec.state && !options.saved) return Kubelet.resume(spec, spec.state, options);
    const { setup, managers } = startUp(spec, options);
    return new Kubelet(setup, managers, ActivePods.withUnlisted(spec.release.rules, options.unlisted));
  }

  private static resume(spec: NodeSpecWithState, state: StartingState, options: StartOptions): Kubelet {
    const { setup, managers } = carryOn(spec, state, options);
    const kubelet = new Kubelet(setup, managers, ActivePods.withUnlisted(spec.release.rules, state.unlisted));
    for (const [uid, { desired, allocated }] of state.residents) {
      kubelet.active.set({ desired, allocated, actuated: allocated });
      if (desired === allocated) continue;
      kubelet.pending.set(uid, { reason: desired.status?.resizeInfeasible ? 'Infeasible' : 'Deferred', message: '' });
    }
    return kubelet;
  }

  /** Whether this pod was on the node at the outset, and still is. */
  isResident({ uid }: Pick<StoredPod, 'uid'>): boolean {
    return this.setup.spec.state?.residents.has(uid) === true && this.active.get(uid) !== undefined;
  }

  fork(): Kubelet {
    const { setup, managers, active, pending, rejections, admissions } = this;
    const fork = new Kubelet(
      setup,
      managers.fork(),
      active.fork(),
      new Map(pending),
      new Map(rejections),
      new Map(admissions),
    );
    fork.pressure = this.pressure;
    return fork;
  }

  /** The active pods as allocated, oldest first. */
  pods(): StoredPod[] {
    return this.active.allocated();
  }

  pendingResize(uid: string): PendingResize | undefined {
    return this.pending.get(uid);
  }

  metrics(): MetricSample[] {
    const { rules } = this.setup.config.release;
    return [
      ...(rules.hasAllocationMetrics ? rejectionSamples(this.rejections) : []),
      ...admissionSamples(this.admissions),
      ...this.managers.metrics(),
    ];
  }

  /** Admits a new pod and starts its containers. The pods that it preempts are gone on return. */
  admit(pod: StoredPod): Admission {
    if (this.isResident(pod)) return { outcome: 'admitted', preempted: [], warnings: [] };
    const admission = this.judge(pod, 'create');
    if (admission.outcome === 'undecided') return admission;
    const noted: Warning[] = [];
    const fault = admission.outcome === 'admitted' ? this.managers.startContainers(pod, noted) : undefined;
    this.managers.reconcile();
    if (fault !== undefined) {
      const message = `${podKey(pod)} is admitted, but a container cannot start: ${fault}`;
      noted.push(warning('container-cannot-start', message, { at: pod.spec.source }));
    }
    if (noted.length === 0 || admission.outcome !== 'admitted') return admission;
    const { outcome, preempted, warnings } = admission;
    return { outcome, preempted, startFault: fault, warnings: [...warnings, ...noted] };
  }

  /** Admits again, oldest first, the pods that were running when this kubelet started. It kills those it refuses. */
  readmit(running: readonly StoredPod[]): Admission[] {
    const admissions = running.map((pod) => this.judge(pod, 'restart'));
    this.managers.keepOnly(new Set([...this.pods().map(({ uid }) => uid), ...this.active.unlisted.keys()]));
    this.managers.reconcile();
    return admissions;
  }

  /**
   * Takes over the resizes that an earlier kubelet left unfinished, and returns whether one would now go through. A start
   * triggers no retry; only a timer does, later. So a try that would change nothing is not made, and moves no metric.
   */
  inheritResizes(earlier: Kubelet): boolean {
    for (const pod of earlier.active.list()) if (this.active.get(pod.desired.uid)) this.active.set(pod);
    for (const uid of earlier.pending.keys()) if (this.active.get(uid)) this.pending.set(uid, UNTRIED);
    if (this.pending.size === 0) return false;
    const trial = this.fork();
    if (trial.retryResizes().some(({ outcome }) => outcome === 'resized')) return true;
    for (const [uid, answer] of trial.pending) this.pending.set(uid, answer);
    return false;
  }

  /** The pod was deleted, evicted or has finished. Deferred resizes wait for `retryResizes`. */
  remove(uid: string): readonly Warning[] {
    const warnings = this.end(uid);
    this.managers.reconcile();
    return warnings;
  }

  /** Takes an active pod's new spec. It is decided by the next `retryResizes`, after those that waited longer. */
  requestResize(desired: StoredPod): void {
    const pod = this.active.get(desired.uid);
    if (!pod) return;
    this.active.set({ ...pod, desired });
    if (this.pending.get(desired.uid)?.reason === 'Infeasible') this.pending.delete(desired.uid);
    this.pending.set(desired.uid, UNTRIED);
  }

  /** Takes back a resize that could not be decided. */
  withdrawResize(desired: StoredPod): void {
    const pod = this.active.get(desired.uid);
    if (pod) this.active.set({ ...pod, desired });
    if (pod?.allocated === desired) this.pending.delete(desired.uid);
  }

  /** Tries each waiting resize once. One that does not fit does not block those behind it. */
  retryResizes(): ResizeDecision[] {
    const waiting = [...this.pending].flatMap(
      ([uid, { reason }]) => (reason === 'Deferred' && this.active.get(uid)) || [],
    );
    if (waiting.length < 2 || this.setup.config.release.rules.ordersResizeRetries)
      return this.decideResizes(waiting.sort(retryOrder));
    const otherwise = this.fork().decideResizes(waiting.toReversed());
    return withRaces(this.decideResizes(waiting), otherwise);
  }

  /** The runtime has applied a pod's allocation. Returns whether that freed any of its requests. */
  resizeApplied(uid: string): boolean {
    const pod = this.active.get(uid);
    if (!pod) return false;
    this.active.set({ ...pod, actuated: pod.allocated });
    return raisesRequests(pod.allocated.spec, pod.actuated.spec);
  }

  private decideResizes(waiting: readonly ActivePod[]): ResizeDecision[] {
    const decisions = waiting.flatMap(({ desired }) => this.decideResize(desired.uid) ?? []);
    if (decisions.length > 0) this.managers.reconcile();
    return decisions;
  }

  private decideResize(uid: string): ResizeDecision | undefined {
    const resize = this.active.get(uid);
    if (!resize) return undefined;
    const pod = resize.desired;
    const idle = isAllocatedAlready(resize);
    const message = idle ? undefined : infeasibility(resize, this.setup.config, this.setup.resources);
    if (message !== undefined) {
      this.pending.set(uid, { reason: 'Infeasible', message });
      return { pod, outcome: 'infeasible', message, warnings: [] };
    }
    const admission: Admission = idle
      ? { outcome: 'admitted', preempted: [], warnings: [] }
      : runAdmission(this, pod, 'resize');
    const { warnings } = admission;
    if (admission.outcome !== 'admitted') {
      this.pending.set(uid, { reason: 'Deferred', message: admission.message });
      return {
        pod,
        outcome: admission.outcome === 'rejected' ? 'deferred' : 'undecided',
        message: admission.message,
        warnings,
      };
    }
    for (const victim of admission.preempted) this.end(victim.uid);
    this.pending.delete(uid);
    this.active.set({ ...resize, allocated: pod });
    return { pod, outcome: 'resized', preempted: admission.preempted, warnings };
  }

  private judge(pod: StoredPod, occasion: Occasion): Admission {
    const admission = runAdmission(this, pod, occasion);
    if (admission.outcome === 'admitted') {
      for (const victim of admission.preempted) this.end(victim.uid);
      this.active.set({ desired: pod, allocated: pod, actuated: pod });
      if (this.setup.config.release.rules.hasPodLevelAdmissionMetric) countOne(this.admissions, admissionLabels(pod));
    } else if (admission.outcome === 'rejected') {
      countOne(this.rejections, rejectionLabel(admission.reason));
      const left = this.managers.podEnded(pod.uid);
      if (left.length > 0) return { ...admission, warnings: [...admission.warnings, ...left] };
    }
    return admission;
  }

  private end(uid: string): readonly Warning[] {
    this.active.delete(uid);
    this.pending.delete(uid);
    return this.managers.podEnded(uid);
  }
}

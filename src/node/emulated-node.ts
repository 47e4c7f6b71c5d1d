/** One node: it plays steps through the API server, the kubelet, the runtime and the kernel's filesystem. */

import { Admitter } from '../api/admitter.js';
import type { ApiRefusal } from '../api/verdict.js';
import { expandWorkload } from '../api/workloads.js';
import type { Step } from '../input/own/steps.js';
import type { Admission } from '../kubelet/admission.js';
import { allocatableList } from '../kubelet/allocatable.js';
import { Kubelet } from '../kubelet/kubelet.js';
import { rejectedStatus } from '../kubelet/predicates.js';
import type { Checkpoints } from '../model/checkpoints.js';
import type { Warning } from '../model/diagnostic.js';
import type { NodeSpec } from '../model/node-spec.js';
import type { NodeObject } from '../pod/node-object.js';
import type { NodeSpecWithState } from '../pod/node-state.js';
import type { ClusterObjects } from '../pod/objects.js';
import type { PodPatch, StatedPatch } from '../pod/patch.js';
import { type Pod, podKey, type StoredPod } from '../pod/pod.js';
import { isUndecodable } from '../pod/workload.js';
import { failedIn } from './bare-node.js';
import { NodeClaims } from './claimed.js';
import { Effects } from './effects.js';
import { nodeHazards } from './hazards.js';
import { type ResizeStatus, resizeStatus } from './pod-status.js';
import { restartKubelet } from './restart.js';
import { Runner } from './runner.js';
import {
  refusedVerdict,
  type StepResult,
  startFault,
  storedVerdict,
  undecodableVerdict,
  type Verdict,
  wentThrough,
  writeOrderOf,
} from './step-result.js';
import { CgroupTree } from './tree.js';

export interface NodeStart {
  readonly spec: NodeSpecWithState;
  readonly objects: ClusterObjects;
  readonly nodeObject?: NodeObject | undefined;
}

type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

const KUBELET_DOWN: Verdict = {
  outcome: 'failed',
  message: 'the kubelet is not running, since its last restart failed',
};

export class EmulatedNode {
  readonly runner: Runner;
  readonly admitter: Admitter;
  readonly claims: NodeClaims;
  /** What starting the kubelet turned up. */
  readonly warnings: readonly Warning[];
  private readonly effects: Effects;
  /** After a failed restart: what the next one finds on disk. */
  private down: { readonly spec: NodeSpec; readonly saved: Checkpoints } | undefined;

  /** Throws a KubeletStartError with the kubelet's message if it would not start. */
  constructor({ spec, objects, nodeObject }: NodeStart) {
    const warnings: Warning[] = [];
    const kubelet = Kubelet.start(spec, { node: nodeObject, warnings });
    this.runner = new Runner(kubelet, new CgroupTree(spec.machine));
    this.admitter = new Admitter(spec, objects);
    this.claims = new NodeClaims(kubelet, objects, nodeObject);
    this.effects = new Effects(this.runner, this.admitter);
    this.runner.kubeletStarted(kubelet);
    for (const { desired, allocated } of kubelet.active.list()) {
      this.admitter.adopt(desired);
      this.admitter.store(desired);
      this.runner.startPod(allocated);
    }
    this.runner.settle();
    this.warnings = [
      ...warnings,
      ...this.runner.takeWarnings(),
      ...kubelet.managers.warnings,
      ...nodeHazards(kubelet.setup),
      ...this.tree.takeJournal().warnings,
    ];
  }

  get kubelet(): Kubelet {
    return this.runner.kubelet;
  }

  get tree(): CgroupTree {
    return this.runner.tree;
  }

  /** One result, or one for each pod of a workload. The node has settled when each is yielded. */
  *play(step: Step): Generator<StepResult> {
    switch (step.kind) {
      case 'createWorkload':
        for (const pod of expandWorkload(step.workload)) yield* this.createInStep(pod);
        return;
      case 'create':
        if (!isUndecodable(step.pod)) return yield* this.createInStep(step.pod);
        return yield this.finish('create', step.pod.key ?? 'a pod', undecodableVerdict(step.pod));
      case 'resize':
        return yield this.resize(step.pod, step.patch);
      case 'restartKubelet':
        return yield this.finish(
          step.kind,
          (step.release ?? this.kubelet.setup.spec.release).version,
          this.restart(step),
        );
      case 'delete':
        return yield this.finish(
          step.kind,
          step.pod,
          this.withPod(step.pod, (pod) => this.delete(pod)),
        );
      default: {
        const verdict = this.withPod(step.pod, (pod) => this.touchContainer(pod, step));
        return yield this.finish(step.kind, `${step.pod}/${step.container}`, verdict);
      }
    }
  }

  /** One result for each pod, without the `writes` and `resources` that only a timeline shows. */
  create(pods: readonly Pod[]): StepResult[] {
    return this.arrive(pods, true, (pod, verdict) => ({ ...this.finish('create', podKey(pod), verdict), writes: [] }));
  }

  /** A step hands its pod straight to the kubelet, and so heeds claims only where devices or storage are described. */
  private createInStep(pod: Pod): StepResult[] {
    return this.arrive([pod], this.claims.areDescribed, (met, verdict) =>
      this.finish(
        'create',
        podKey(met),
        verdict.qosClass ? { ...storedVerdict(met as StoredPod), ...verdict } : verdict,
      ),
    );
  }

  /** Pods of the starting state are found already there. */
  private arrive(
    pods: readonly Pod[],
    heedsClaims: boolean,
    finish: (pod: Pod, verdict: Verdict) => StepResult,
  ): StepResult[] {
    if (this.down) return pods.map((pod) => finish(pod, KUBELET_DOWN));
    const isHere = (pod: Pod): boolean => 'qosClass' in pod && this.kubelet.isResident(pod);
    const [here, arriving] = [new Set(pods.filter(isHere)), pods.filter((pod) => !isHere(pod))];
    const placed = new Map<Pod, StepResult>();
    const claims = heedsClaims ? this.claims.expecting(pods) : undefined;
    const verdicts = this.admitter.arrive(arriving, (batch) =>
      batch.flatMap((pod) => {
        const denied = claims?.deny(pod);
        if (denied) {
          placed.set(pod, finish(pod, { qosClass: pod.qosClass, ...denied }));
          return [];
        }
        const admission = this.kubelet.admit(pod);
        const result = finish(pod, { qosClass: pod.qosClass, ...this.carryOut(pod, admission) });
        placed.set(
          pod,
          claims && admission.outcome === 'admitted'
            ? claims.grant(this.kubelet, pod, admission.preempted, result)
            : result,
        );
        return failedIn(admission, pod);
      }),
    );
    const remaining = verdicts.values();
    return pods.map((pod) => {
      const verdict = here.has(pod) ? undefined : remaining.next().value;
      if (!verdict) return finish(pod, { outcome: 'admitted', qosClass: (pod as StoredPod).qosClass });
      const result = verdict.accepted && placed.get(verdict.pod);
      if (!result) return finish(pod, refusedVerdict(verdict as ApiRefusal));
      return verdict.warnings.length > 0 ? { ...result, warnings: [...verdict.warnings, ...result.warnings] } : result;
    });
  }

  resize(key: string, stated: StatedPatch): StepResult {
    const verdict = this.withPod(key, (pod) => {
      const patch = typeof stated === 'function' ? stated(pod.spec) : stated;
      return isUndecodable(patch) ? undecodableVerdict(patch) : this.patch(pod, patch);
    });
    const result = this.finish('resize', key, verdict);
    return result.outcome === 'resized' ? { ...result, writeOrder: writeOrderOf(result.writes, key) } : result;
  }

  private finish(step: StepResult['step'], subject: string, verdict: Verdict): StepResult {
    this.runner.settle();
    const journal = this.tree.takeJournal();
    const effects = this.effects.take();
    const warnings = [...this.runner.takeWarnings(), ...journal.warnings];
    const ok = wentThrough(verdict, effects) && startFault(warnings) === undefined;
    return Object.assign({ step, subject, ok }, verdict, { effects, writes: journal.changes, warnings });
  }

  /** A pod can be missing only because the API server refused to create it. */
  private withPod(key: string, act: (pod: StoredPod) => Verdict): Verdict {
    const pod = this.admitter.get(key);
    return pod ? act(pod) : { outcome: 'failed', code: 404, message: `pods "${key.split('/').at(-1)}" not found` };
  }

  private carryOut(pod: StoredPod, admission: Admission): Verdict {
    this.runner.warn(admission.warnings);
    if (admission.outcome === 'undecided') return { outcome: 'undecided', message: admission.message };
    if (admission.outcome === 'rejected')
      return { outcome: 'rejected', reason: admission.reason, message: rejectedStatus(admission.message) };
    this.effects.preempted(admission.preempted);
    this.runner.startPod(pod);
    if (admission.preempted.length > 0) this.effects.retryResizes();
    return { outcome: 'admitted' };
  }

  private patch(current: StoredPod, patch: PodPatch): Verdict {
    if (this.down) return KUBELET_DOWN;
    const { gates, release } = this.kubelet.setup.config;
    if (release.rules.resizeIsAlpha && gates.InPlacePodVerticalScaling) {
      const message = `in-place resize is alpha in Kubernetes ${release.minor}, and that form is not modelled`;
      return { outcome: 'undecided', message };
    }
    const stored = this.admitter.resize(current, patch, allocatableList(this.kubelet.setup.resources));
    if (!stored.accepted) return refusedVerdict(stored);
    const { pod } = stored;
    this.runner.warn(stored.warnings);
    this.kubelet.requestResize(pod);
    const decision = this.kubelet.active.get(pod.uid) && this.effects.retryResizes().get(pod.uid);
    if (!decision)
      return { outcome: 'infeasible', message: 'the pod has failed, so the kubelet ignores it', ...storedVerdict(pod) };
    if (decision.outcome === 'undecided') {
      this.admitter.store(current);
      this.kubelet.withdrawResize(current);
    }
    const words =
      decision.outcome === 'resized'
        ? { restarted: this.effects.claimResize(podKey(pod)) }
        : { message: decision.message };
    return { outcome: decision.outcome, ...words, ...storedVerdict(pod), status: this.statusOf(pod.uid) };
  }

  private statusOf(uid: string): ResizeStatus | undefined {
    const [running, active] = [this.runner.pods.get(uid), this.kubelet.active.get(uid)];
    return running && active && resizeStatus(this.runner, running, active);
  }

  /** It also works while the kubelet is down, as the first step of a drain. */
  private delete(pod: StoredPod): Verdict {
    this.admitter.delete(pod);
    this.claims.release(pod);
    this.runner.warn(this.kubelet.remove(pod.uid));
    this.runner.stopPod(pod.uid);
    if (!this.down) this.effects.retryResizes();
    return { outcome: 'done' };
  }

  private touchContainer({ uid }: StoredPod, step: StepOf<'restartContainer' | 'setUsage'>): Verdict {
    if (this.down) return KUBELET_DOWN;
    const [running, pod] = [this.runner.pods.get(uid), this.kubelet.active.get(uid)?.allocated];
    const old = running?.containers.get(step.container);
    if (!running || !pod || !old) return { outcome: 'failed', message: `container "${step.container}" is not running` };
    if (step.kind === 'setUsage') running.containers.set(step.container, { ...old, usage: step.memory });
    else this.runner.restartContainer(running, pod, step.container);
    if (running.resizeError === undefined) return { outcome: 'done' };
    this.effects.resumeResize(pod);
    return { outcome: 'done', status: this.statusOf(uid) };
  }

  private restart(step: StepOf<'restartKubelet'>): Verdict {
    const found = this.down ?? { spec: this.kubelet.setup.spec, saved: this.kubelet.managers.checkpoints() };
    const spec = {
      ...found.spec,
      kubelet: step.kubelet ?? found.spec.kubelet,
      release: step.release ?? found.spec.release,
    };
    const saved = step.deleteCheckpoints ? { devices: found.saved.devices } : found.saved;
    const restarted = restartKubelet(this.kubelet, spec, saved);
    if ('outcome' in restarted) {
      if (restarted.outcome === 'failed') this.down = { spec, saved };
      return restarted;
    }
    this.down = undefined;
    const resizeFits = restarted.kubelet.inheritResizes(this.kubelet);
    this.admitter.upgrade(spec);
    this.runner.kubeletStarted(restarted.kubelet);
    this.runner.warn([...restarted.kubelet.managers.warnings, ...nodeHazards(restarted.kubelet.setup)]);
    this.effects.readmitted(restarted);
    if (resizeFits) this.effects.retryResizes();
    this.runner.settle(true);
    return { outcome: 'done' };
  }
}

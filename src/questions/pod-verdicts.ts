/** What became of each pod, and what the admitted ones ask of the node together. */
import type { Problem } from '../model/diagnostic.js';
import { amountOf, printResources } from '../model/resources.js';
import type { EmulatedNode } from '../node/emulated-node.js';
import type { StepResult } from '../node/step-result.js';
import { type QosClass, runningContainers, type StoredPod } from '../pod/pod.js';
import { hasPodLevelResources, podLimits, podRequests } from '../pod/totals.js';

export interface PodVerdict {
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  /** A pod that was admitted and later made way for a critical one is `preempted`. */
  readonly outcome: StepResult['outcome'] | 'preempted';
  readonly reason?: string;
  readonly message?: string;
  readonly problems?: readonly Problem[];
  readonly qosClass?: QosClass;
  /** The pod's totals, overhead included. */
  readonly requests?: Readonly<Record<string, string>>;
  readonly limits?: Readonly<Record<string, string>>;
  /** Init containers that have finished, and so have no cgroup. */
  readonly finished?: readonly string[];
  /** The size in bytes of each memory-backed emptyDir. */
  readonly emptyDirs?: Readonly<Record<string, number>>;
  /** Why a Guaranteed pod with pod-level resources has no CPUs of its own. */
  readonly notPinned?: string;
}

/** In millicores, bytes or units. */
export interface ResourceShare {
  readonly resource: string;
  readonly allocatable: number;
  readonly requests: number;
  readonly limits: number;
}

function whyNothingPinned({ kubelet: { managers } }: EmulatedNode, pod: StoredPod): string | undefined {
  if (pod.qosClass !== 'Guaranteed' || !hasPodLevelResources(pod.spec)) return undefined;
  const names = runningContainers(pod.spec).map(({ name }) => name);
  return names.some((name) => managers.placementOf(pod, name).cpus)
    ? undefined
    : managers.whyNotPinned(pod, names.at(-1) ?? '');
}

function runningDetails(node: EmulatedNode, pod: StoredPod): Partial<PodVerdict> {
  const tmpfs = node.runner.pods.get(pod.uid)?.tmpfs;
  if (!tmpfs) return {};
  const finished = pod.spec.initContainers.filter(({ role }) => role === 'init').map(({ name }) => name);
  return {
    ...(finished.length > 0 && { finished }),
    ...(tmpfs.size > 0 && {
      emptyDirs: Object.fromEntries([...tmpfs].map(([name, { value }]) => [name, Number(value)])),
    }),
    notPinned: whyNothingPinned(node, pod),
  };
}

/** One for each `create` among the results. */
export function podVerdicts(node: EmulatedNode, results: readonly StepResult[]): PodVerdict[] {
  const preempted = new Map(
    results
      .flatMap(({ effects }) => effects.filter(({ event }) => event === 'preempted'))
      .map((effect) => [effect.pod, effect]),
  );
  return results
    .filter(({ step }) => step === 'create')
    .map(({ subject: name, outcome, problems, qosClass, ...result }): PodVerdict => {
      const { reason, message } = preempted.get(name) ?? result;
      const verdict = {
        name,
        outcome: preempted.has(name) ? ('preempted' as const) : outcome,
        reason,
        message,
        problems,
        qosClass,
      };
      const stored = node.controlPlane.get(name);
      if (!stored) return verdict;
      const pod = node.kubelet.active.get(stored.uid)?.allocated ?? stored;
      const [requests, limits] = [printResources(podRequests(pod.spec)), printResources(podLimits(pod.spec))];
      return { ...verdict, requests, limits, ...runningDetails(node, pod) };
    });
}

export function resourceShares({ kubelet }: EmulatedNode): ResourceShare[] {
  const pods = kubelet.pods();
  return [...kubelet.setup.resources.allocatable].map(([resource, { value }]) => ({
    resource,
    allocatable: Number(value),
    requests: Number(kubelet.active.usedOf(resource)),
    limits: Number(pods.reduce((sum, { spec }) => sum + amountOf(podLimits(spec), resource), 0n)),
  }));
}

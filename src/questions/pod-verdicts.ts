/** What became of each pod, and what the admitted ones ask of the node together. */

import type { ClaimedDevice } from '../claims/verdicts.js';
import type { Diagnosis } from '../model/diagnosis.js';
import type { Problem } from '../model/diagnostic.js';
import { amountOf, printResources } from '../model/resources.js';
import type { Dependence } from '../model/unknowns.js';
import type { EmulatedNode } from '../node/emulated-node.js';
import type { Effect, StepResult } from '../node/step-result.js';
import { startFault } from '../node/step-result.js';
import { perSpec, podKey, type QosClass, runningContainers, type StoredPod } from '../pod/pod.js';
import { hasPodLevelResources, podLimits, podRequests } from '../pod/totals.js';
import type { Setup } from '../setup/setup.js';

export interface PodVerdict {
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  /** A pod that was admitted and later made way for a critical one is `preempted`. */
  readonly outcome: StepResult['outcome'] | 'preempted';
  readonly reason?: string;
  readonly message?: string;
  readonly problems?: readonly Problem[];
  /** When undecided because the node is described in part: the facts that would decide it. */
  readonly dependsOn?: readonly Dependence[];
  /** Why it never runs although the kubelet admits it: the runtime or the kernel refuses it. */
  readonly cannotStart?: string;
  /** When pending: why the node cannot serve its device or volume claims. */
  readonly claims?: Diagnosis;
  readonly claimedDevices?: readonly ClaimedDevice[];
  /** It runs, by its status, and this is what the replay said against that. */
  readonly unreproduced?: string;
  readonly qosClass?: QosClass;
  /** The pod's totals, overhead included. */
  readonly requests?: Readonly<Record<string, string>>;
  readonly limits?: Readonly<Record<string, string>>;
  /** Which of CPU and memory only some of its containers limit, so that their total is no ceiling for the pod. */
  readonly partlyLimited?: readonly string[];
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

const partlyLimited = perSpec((spec) => {
  const isPartial = (resource: string): boolean =>
    podLimits(spec).has(resource) &&
    !spec.resources?.limits.has(resource) &&
    runningContainers(spec).some(({ resources }) => !resources.limits.has(resource));
  const resources = ['cpu', 'memory'].filter(isPartial);
  return resources.length > 0 ? resources : undefined;
});

function whyNothingPinned({ kubelet: { managers } }: EmulatedNode, pod: StoredPod): string | undefined {
  if (pod.qosClass !== 'Guaranteed' || !hasPodLevelResources(pod.spec)) return undefined;
  const names = runningContainers(pod.spec).map(({ name }) => name);
  return names.some((name) => managers.placementOf(pod, name).cpus)
    ? undefined
    : managers.whyNotPinned(pod, names.at(-1) ?? '');
}

/** `fate` is what a later step did to the pod. */
function verdictOf(node: EmulatedNode, result: StepResult, fate: Effect | undefined): PodVerdict {
  const stored = node.admitter.get(result.subject);
  const pod = stored && (node.kubelet.active.get(stored.uid)?.allocated ?? stored);
  const tmpfs = pod && node.runner.pods.get(pod.uid)?.tmpfs;
  const finished = tmpfs && pod.spec.initContainers.filter(({ role }) => role === 'init').map(({ name }) => name);
  return {
    name: result.subject,
    outcome: fate ? 'preempted' : result.outcome,
    reason: (fate ?? result).reason,
    message: (fate ?? result).message,
    problems: result.problems,
    dependsOn: result.dependsOn,
    cannotStart: startFault(result.warnings),
    claims: result.claims,
    claimedDevices: result.claimedDevices,
    qosClass: result.qosClass,
    requests: pod && printResources(podRequests(pod.spec)),
    limits: pod && printResources(podLimits(pod.spec)),
    partlyLimited: pod && partlyLimited(pod.spec),
    finished: finished?.length ? finished : undefined,
    emptyDirs: tmpfs?.size
      ? Object.fromEntries([...tmpfs].map(([name, { value }]) => [name, Number(value)]))
      : undefined,
    notPinned: tmpfs && whyNothingPinned(node, pod),
  };
}

/** One for each `create` among the results. */
export function podVerdicts(node: EmulatedNode, results: readonly StepResult[]): PodVerdict[] {
  const preemptions = results.flatMap(({ effects }) => effects).filter(({ event }) => event === 'preempted');
  const fates = new Map(preemptions.map((effect) => [effect.pod, effect]));
  return results
    .filter(({ step }) => step === 'create')
    .map((result) => verdictOf(node, result, result.dependsOn ? undefined : fates.get(result.subject)));
}

/** A pod that runs on the node has been admitted, whatever a replay says that knows neither the whole node nor its history. */
export function withStatuses(verdicts: readonly PodVerdict[], { live, isAsItIs }: Setup): readonly PodVerdict[] {
  const running = live.filter(({ nodeName, status }) => nodeName && status?.phase === 'Running');
  if (!isAsItIs || new Set(running.map(({ nodeName }) => nodeName)).size > 1) return verdicts;
  const keys = new Set(running.map(podKey));
  return verdicts.map((verdict) => {
    const { name, outcome, reason, message, dependsOn: _, ...rest } = verdict;
    if (!keys.has(name) || !['rejected', 'undecided', 'preempted'].includes(outcome)) return verdict;
    return { ...rest, name, outcome: 'admitted', unreproduced: [reason, message].filter(Boolean).join(': ') };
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

/** From a live pod's status and metrics to what happened to it. */
import { plural } from '../../../model/units.js';
import { allContainers, type ContainerStatus, isFinished } from '../../../pod/pod.js';
import { type Symptom, symptomIn, symptomText } from '../../../pod/symptoms.js';
import { hasCpuLimit } from '../../../pod/totals.js';
import { type Trouble, troublesOf } from '../../../pod/troubles.js';
import { listText } from '../words.js';
import { diagnoseEviction } from './evicted.js';
import { type Diagnosis, MISSING, wholePod } from './finding.js';
import { diagnoseOom } from './oom.js';
import { diagnosePending } from './pending.js';
import { diagnoseRejection } from './rejected.js';
import { type Cluster, Scene } from './scene.js';
import { diagnoseThrottling, isThrottled, throttledShares } from './throttled.js';
import { diagnoseResize } from './waiting-resize.js';

type Pod = Scene['pod'];

const KEEPS_FROM_STARTING = /^Failed(?:Mount|AttachVolume|CreatePodSandBox)$/;

const UNCERTAIN = /^(?:NotReady|(?:Run|Create)ContainerError|StartError|FailedCreatePodSandBox|Failed|Unknown)$/;
const SIGKILLED = 137;

/** The containers that the kubelet has stopped, oldest first. Events are kept for an hour, so that was lately. */
const stoppedByProbes = (cluster: Cluster, pod: Pod): { container: string; probe: string }[] =>
  cluster.eventsOf(pod).flatMap(({ message }) => {
    const [, container, probe] = /^(?:Init c|C)ontainer (\S+) failed (\w+) probe/.exec(message) ?? [];
    return container && probe ? { container, probe } : [];
  });

/** What its status says, or else the events of a pod that does not start or that is being restarted. */
function troublesIn(cluster: Cluster, pod: Pod): Trouble[] {
  const found = troublesOf(pod);
  if (found.length > 0 || pod.terminating) return found;
  if (pod.status?.phase === 'Running') {
    const { containers } = pod.status;
    const last = stoppedByProbes(cluster, pod).findLast(({ container }) => containers?.get(container)?.restarts);
    return last ? [{ state: 'failing', container: last.container, reason: 'Unhealthy' }] : [];
  }
  if (pod.status?.phase !== 'Pending') return [];
  const event = cluster.eventsOf(pod).findLast(({ reason }) => KEEPS_FROM_STARTING.test(reason));
  return event ? [{ state: 'failing', reason: event.reason }] : [];
}

/** Its worst trouble, found without any replay. */
export function worstTroubleOf(cluster: Cluster, pod: Pod): Trouble | undefined {
  const [worst] = troublesIn(cluster, pod);
  const samples = worst || isFinished(pod) ? [] : cluster.samplesOf(pod);
  return samples.length > 0 && throttledShares(samples).some(isThrottled) ? { state: 'throttled' } : worst;
}

/** In the container's status, or in the last event that says why it does not start. */
function symptomOf({ pod, cluster }: Scene, { container = '', reason }: Trouble): Symptom | undefined {
  const { symptom, waiting } = pod.status?.containers?.get(container) ?? {};
  const events = cluster.eventsOf(pod);
  const told = waiting
    ? events.filter((one) => one.reason === 'Failed' && waiting !== 'CrashLoopBackOff')
    : events.filter((one) => one.reason === reason).slice(-1);
  return (reason === 'NotReady' ? undefined : symptom) ?? symptomIn(told.findLast(({ message }) => message)?.message);
}

function limitsOf({ spec }: Pod): string {
  const limits = [{ name: 'the pod', resources: spec.resources }, ...allContainers(spec)].flatMap(
    ({ name, resources }) => (resources?.limits.has('memory') ? `${resources.limits.get('memory')} for ${name}` : []),
  );
  return limits.length > 0 ? `The limit is ${listText(limits)}.` : '';
}

function unreadiness({ pod, cluster }: Scene): string {
  return cluster.eventsOf(pod).some(({ reason }) => reason === 'NodeNotReady')
    ? 'Its node is not ready, so what its containers do now is not known.'
    : 'Its containers were ready when last heard of, but it is not: look at its node and its readiness gates.';
}

function diagnoseFailure(scene: Scene, trouble: Trouble): Diagnosis {
  const { pod, cluster } = scene;
  const { container, reason = '' } = trouble;
  const told = (...parts: (string | false | undefined)[]): Diagnosis => ({
    ...trouble,
    summary: parts.filter(Boolean).join(' '),
    causes: [],
    missing: [],
  });
  if (reason === 'NotReady' && !container) return told(unreadiness(scene));
  const symptom = symptomOf(scene, trouble);
  if (symptom) {
    const meaning = symptomText(symptom);
    const whose = container ? `Container ${container}` : 'Its sandbox';
    return told(`${whose} failed with "${symptom}".`, meaning, /memory|heap/.test(meaning) && limitsOf(pod));
  }
  const { ended, lastEnded } = pod.status?.containers?.get(container ?? '') ?? {};
  const code = reason === 'NotReady' ? undefined : (ended ?? lastEnded)?.exitCode;
  const probe = stoppedByProbes(cluster, pod).findLast((one) => one.container === container)?.probe;
  const what = probe
    ? `Container ${container} was stopped for failing its ${probe} probe.`
    : code !== undefined
      ? `Container ${container} exited with ${code}, and its status tells of no OOM kill.`
      : container && `Container ${container} ${reason === 'NotReady' ? 'runs, but is not ready' : 'cannot start'}.`;
  // A slow probe, a kill and a container that the runtime cannot create may each come of a limit that is too low.
  const mayBe =
    probe !== undefined ||
    code === SIGKILLED ||
    UNCERTAIN.test(reason) ||
    UNCERTAIN.test((ended ?? lastEnded)?.reason ?? '');
  const diagnosis = told(what, mayBe ? 'Its status names no resource.' : 'That is not about resources.');
  return probe && mayBeThrottled(cluster, pod)
    ? { ...diagnosis, missing: [MISSING.throttling(scene.node)] }
    : diagnosis;
}

function diagnosePreemption({ pod }: Scene, trouble: Trouble): Diagnosis {
  const by =
    trouble.reason === 'Preempting'
      ? 'Its kubelet made room for a critical pod'
      : 'The scheduler made room for a pod of higher priority';
  return { ...trouble, summary: `${by}; this one has priority ${pod.spec.priority ?? 0}.`, causes: [], missing: [] };
}

const DIAGNOSES: Readonly<
  Record<Exclude<Trouble['state'], 'throttled'>, (scene: Scene, trouble: Trouble) => Diagnosis>
> = {
  rejected: diagnoseRejection,
  pending: diagnosePending,
  'oom-killed': diagnoseOom,
  evicted: diagnoseEviction,
  preempted: diagnosePreemption,
  failing: diagnoseFailure,
  'resize-waits': diagnoseResize,
};

/** Throttling is measured for a pod that has a quota, and is unknown if no scrape has the pod. */
export const mayBeThrottled = (cluster: Cluster, pod: Pod): boolean =>
  pod.status?.phase === 'Running' &&
  hasCpuLimit(pod.spec) &&
  !cluster.samplesOf(pod).some(({ container }) => container === undefined);

function untroubled({ pod, cluster, node }: Scene): Diagnosis {
  const { phase, containers = new Map<string, ContainerStatus>() } = pod.status ?? {};
  const none = { causes: [], missing: [] };
  if (phase === 'Succeeded') return { state: 'completed', summary: 'Every container exited with 0.', ...none };
  if (phase === 'Pending')
    return { state: 'starting', summary: 'It has a node, and its containers are being set up.', ...none };
  if (pod.described === 'row')
    return {
      state: 'undecided',
      summary: "Its node's table lists it, and has no status.",
      causes: [],
      missing: [wholePod(pod, 'its status')],
    };
  const restarts = [...containers.values()].reduce((sum, one) => sum + (one.restarts ?? 0), 0);
  const codes = new Set([...containers.values()].flatMap(({ lastEnded }) => lastEnded?.exitCode ?? []));
  const last = codes.size > 0 ? `, the last after exit code ${listText([...codes].map(String))}` : '';
  const summary = `${pod.terminating ? 'It is being deleted' : 'It runs'}, with ${restarts === 0 ? 'no restarts' : `${plural(restarts, 'restart')}${last}`}.`;
  return {
    state: 'healthy',
    summary,
    causes: [],
    missing: mayBeThrottled(cluster, pod) ? [MISSING.throttling(node)] : [],
  };
}

/** Worst first, and never empty. */
export function diagnose(
  cluster: Cluster,
  pod: Pod,
  replays: boolean,
): { scene: Scene; diagnoses: [Diagnosis, ...Diagnosis[]] } {
  const scene = new Scene(cluster, pod, replays);
  const [first = untroubled(scene), ...rest] = [
    ...troublesIn(cluster, pod).flatMap((trouble) =>
      trouble.state === 'throttled' ? [] : DIAGNOSES[trouble.state](scene, trouble),
    ),
    ...(isFinished(pod) ? [] : diagnoseThrottling(scene)),
  ];
  return { scene, diagnoses: [first, ...rest] };
}

/**
 * The tree has a history, so not every difference from a fresh prediction is a fault. A difference counts as explained
 * only if the capture or the pod shows that the event took place, and the event is known to leave that mark.
 */
import type { Capture } from '../../input/state/capture.js';
import { hugetlbSizeName } from '../../model/machine.js';
import { podOfOwner } from '../../model/owner.js';
import type { EmulatedNode, NodeStart } from '../../node/emulated-node.js';
import { hasPodLevelResources } from '../../pod/totals.js';
import type { Difference } from '../compare.js';
import { otherSetups, valueKey } from './earlier-setups.js';
import type { Pairing } from './pairing.js';

export interface Judgement {
  readonly verdict: 'drift' | 'explained';
  /** For drift, a lead, if there is one. */
  readonly why?: string;
}

interface Evidence {
  readonly start: NodeStart;
  readonly node: EmulatedNode;
  readonly capture: Capture;
  readonly pairing: Pairing;
}

/** `before` is the prediction, and `after` the node. */
type Rule = (difference: Difference, evidence: Evidence) => string | false | undefined;

const isTier = (owner: string): boolean => owner.startsWith('kubepods');
const isProtection = (field: string): boolean => field === 'memory.min' || field === 'memory.low';

const isOlder = (owner: string, { capture, pairing }: Evidence): boolean =>
  (pairing.started.get(owner) ?? Number.POSITIVE_INFINITY) < (capture.kubeletStarted ?? 0);

const notRunning: Rule = ({ owner, field, after }) =>
  field === 'path' &&
  after === undefined &&
  owner.includes('container:') &&
  'the container has exited, or has not started yet';

const passing: Rule = ({ owner, field, before }) =>
  field === 'path' &&
  before === undefined &&
  owner.startsWith('container:') &&
  'an init or ephemeral container is running';

const unlistedPods: Rule = ({ owner, field }, { start, node, capture }) => {
  const summed = owner === 'kubepods' ? isProtection(field) : isTier(owner) && /^memory\.(min|low|max)$/.test(field);
  const { qosReserved, gates } = node.kubelet.setup.config;
  const inUse = field === 'memory.max' ? qosReserved.size > 0 : gates.MemoryQoS;
  const counting = (tier: RegExp): boolean =>
    [...(start.spec.state?.unlisted.keys() ?? [])].some((uid) =>
      tier.test(capture.tree.pods.get(uid)?.cgroup.path ?? ''),
    );
  const affected =
    (summed && inUse && counting(/^(?!.*besteffort)/)) ||
    (owner === 'kubepods/burstable' && field === 'cpu.weight' && counting(/burstable/));
  return affected && 'it is a sum over pods, some of which were not given';
};

const sumFellToZero: Rule = ({ owner, field }, { node }) => {
  const { gates, release } = node.kubelet.setup.config;
  const unwritten =
    isTier(owner) && field === 'memory.min' && node.tree.get(owner)?.reasons[field]?.value === undefined;
  return (
    unwritten &&
    gates.MemoryQoS &&
    owner !== 'kubepods/besteffort' &&
    `a ${release.minor} kubelet leaves the last value when this sum falls to 0`
  );
};

const firstMinute: Rule = ({ owner, field, after }, { start }) => {
  const pool = start.spec.machine.hugepages.find(({ pageBytes }) =>
    field.startsWith(`hugetlb.${hugetlbSizeName(pageBytes)}.`),
  );
  return (
    owner === 'kubepods' &&
    pool &&
    after === `${pool.count * pool.pageBytes}` &&
    'the kubelet lifts this limit within a minute of starting'
  );
};

/** A change to a pod's spec raises its generation, and of what matters here only resources can change. */
const resized: Rule = ({ owner, field, after }, { node }) => {
  const pod = node.admitter.get(podOfOwner(owner) ?? '');
  if (!pod || (pod.generation ?? 1) <= 1) return undefined;
  if (isProtection(field) || field === 'memory.high' || field === 'oom_score_adj')
    return 'the pod was resized, which leaves this at its earlier value';
  if (field.startsWith('hugetlb.') && after === '0') return 'the pod was resized, which sets its huge page limits to 0';
  const dropped =
    field === 'cpu.weight' && after === '1' && owner.includes('container:') && hasPodLevelResources(pod.spec);
  return dropped && 'the pod was resized, which drops the weight of a container without a request to 1';
};

const podResizeWaits: Rule = ({ owner, field }, { node }) => {
  const pod = node.admitter.get(podOfOwner(owner) ?? '');
  const waits = pod?.status?.resizePending && hasPodLevelResources(pod.spec) && /^(cpu\.|memory\.(?!oom))/.test(field);
  return (
    waits &&
    !owner.includes('sandbox:') &&
    'a resize of its pod-level resources is waiting, and the prediction follows the spec'
  );
};

/** The figures came from pods and reservations that are gone, so only their pattern can be checked. */
const earlierQosReserved: Rule = ({ owner, field, before }, evidence) => {
  const [burstable = Number.NaN, bestEffort = Number.NaN] = ['burstable', 'besteffort'].map((tier) =>
    Number(evidence.pairing.actual.get(`kubepods/${tier}`)?.files.get('memory.max')),
  );
  return (
    owner.startsWith('kubepods/') &&
    field === 'memory.max' &&
    before === 'max' &&
    bestEffort <= burstable &&
    burstable <= Number(evidence.node.kubelet.setup.resources.budgets.memory.capacity.value) &&
    isOlder(owner, evidence) &&
    'it is older than the running kubelet, and an earlier qosReserved leaves both tiers their last limits'
  );
};

const earlierMemoryQos: Rule = ({ owner, field, before }, evidence) =>
  isTier(owner) &&
  owner !== 'kubepods/besteffort' &&
  isProtection(field) &&
  before === '0' &&
  evidence.node.tree.get(owner)?.reasons[field]?.value === undefined &&
  isOlder(owner, evidence) &&
  'it is older than the running kubelet, which does not write this file, so the last sum of an earlier MemoryQoS stays';

/** The `none` policy never writes a CPU set, so containers keep what `static` gave them, and pinned ones their lack of a quota. */
const earlierPinning: Rule = ({ owner, field, after }, evidence) => {
  const { node, pairing } = evidence;
  const pod = podOfOwner(owner);
  if (pod === undefined || node.kubelet.setup.config.cpuManagerPolicy !== 'none' || !isOlder(owner, evidence))
    return undefined;
  const cpusOf = (own: string): string | undefined => pairing.actual.get(own)?.files.get('cpuset.cpus');
  const containers = [...pairing.actual.keys()].filter((own) => own.startsWith('container:'));
  // That policy gives every container a set.
  if (!containers.every((own) => cpusOf(own) || !isOlder(own, evidence))) return undefined;
  const isUnthrottled =
    field === 'cpu.max' && after?.startsWith('max') && node.admitter.get(pod)?.qosClass === 'Guaranteed';
  return (
    (field === 'cpuset.cpus' ? owner.includes('container:') : isUnthrottled) &&
    'it is older than the running kubelet, and keeps what cpuManagerPolicy: static gave it'
  );
};

const RULES = [
  podResizeWaits,
  notRunning,
  passing,
  unlistedPods,
  sumFellToZero,
  firstMinute,
  resized,
  earlierQosReserved,
  earlierMemoryQos,
  earlierPinning,
];

/** A kubelet's restart leaves the cgroups of running pods as they are. */
function judgeBySetup({ owner, field }: Difference, setup: string | undefined, evidence: Evidence): Judgement {
  const older = isOlder(owner, evidence);
  if (setup && older)
    return { verdict: 'explained', why: `it is older than the running kubelet, and this is its value with ${setup}` };
  if (setup) return { verdict: 'drift', why: `this would be its value with ${setup}` };
  if (field === 'cpuset.cpus' && owner.includes('container:')) {
    return {
      verdict: 'drift',
      why: 'the kubelet corrects this every few seconds; if a second capture agrees, something else writes it',
    };
  }
  return {
    verdict: 'drift',
    ...(older && { why: 'it is older than the running kubelet, so an earlier setting may be the cause' }),
  };
}

/** One for each difference. */
export function judgeDifferences(differences: readonly Difference[], evidence: Evidence): Judgement[] {
  const reasons = differences.map((difference) => RULES.map((rule) => rule(difference, evidence)).find(Boolean));
  const setups = otherSetups(
    differences.filter(({ field }, i) => !reasons[i] && field !== 'path'),
    evidence.start,
  );
  return differences.map((difference, i) => {
    const { owner, field, after } = difference;
    const why = reasons[i];
    return why
      ? { verdict: 'explained', why }
      : judgeBySetup(difference, setups.get(valueKey(owner, field, after)), evidence);
  });
}

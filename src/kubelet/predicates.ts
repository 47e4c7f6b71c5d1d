/** The admission checks that are not about amounts: pressure, operating system, selectors, ports and taints. */
import { INSTANCE_TYPE_LABEL, type InstanceType } from '../model/instance-type.js';
import type { Rules } from '../model/releases.js';
import type { NodeObject } from '../pod/node-object.js';
import type { PodSpec, StoredPod } from '../pod/pod.js';
import { hostPorts, portsClash } from '../pod/ports.js';
import { isCritical } from '../pod/priority.js';
import type { Labels, NodeSelectorTerm, Taint } from '../pod/scheduling.js';
import { matchesNode } from '../pod/selectors.js';
import { evictingTaints, tolerates } from '../pod/taints.js';
import type { Neighbours } from './active-pods.js';
import type { AllocationFailure } from './managers/attempt.js';

export type RejectionReason =
  | AllocationFailure['reason']
  | `OutOf${string}`
  | 'Evicted'
  | 'NodeAffinity'
  | 'NodeName'
  | 'NodePorts'
  | 'PodLevelResourcesNotSupported'
  | 'PodOSNotSupported'
  | 'PodOSSelectorNodeLabelDoesNotMatch'
  | 'SysctlForbidden'
  | 'TaintToleration';

/** The kubelet's reason and its message, without `Pod was rejected: `. */
export interface PredicateFailure {
  readonly reason: RejectionReason;
  readonly message: string;
  /** The one that is forbidden. */
  readonly sysctl?: string;
}

/** The status message of a pod that was refused. */
export const rejectedStatus = (message: string | undefined): string => `Pod was rejected: ${message}`;

export type PressureCondition = 'MemoryPressure' | 'DiskPressure' | 'PIDPressure';

export function standardLabels(architecture: string): Labels {
  return new Map([
    ['kubernetes.io/os', 'linux'],
    ['kubernetes.io/arch', architecture],
    ['beta.kubernetes.io/os', 'linux'],
    ['beta.kubernetes.io/arch', architecture],
  ]);
}

export function typeLabels(type: InstanceType | undefined): Labels {
  if (!type) return new Map();
  const labels = new Map([INSTANCE_TYPE_LABEL, 'beta.kubernetes.io/instance-type'].map((key) => [key, type.name]));
  return type.cloud === 'gcp' ? labels.set('cloud.google.com/machine-family', type.name.replace(/-.*/, '')) : labels;
}

export function pressureRefusal(
  pod: StoredPod,
  conditions: readonly PressureCondition[],
): PredicateFailure | undefined {
  if (conditions.length === 0 || isCritical(pod)) return undefined;
  const memoryTaint = { key: 'node.kubernetes.io/memory-pressure', effect: 'NoSchedule' };
  const onlyMemory = conditions.every((condition) => condition === 'MemoryPressure');
  if (onlyMemory && (pod.qosClass !== 'BestEffort' || tolerates(pod.spec.tolerations, memoryTaint))) return undefined;
  return { reason: 'Evicted', message: `The node had condition: [${conditions.join(' ')}]. ` };
}

export function osRefusal({ labels, spec }: StoredPod): PredicateFailure | undefined {
  if ((labels.get('kubernetes.io/os') ?? 'linux') !== 'linux') {
    return {
      reason: 'PodOSSelectorNodeLabelDoesNotMatch',
      message: "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label",
    };
  }
  if ((spec.os ?? 'linux') === 'linux') return undefined;
  return { reason: 'PodOSNotSupported', message: "Failed to admit pod as the OS field doesn't match node OS" };
}

const selectsNodes = ({ nodeSelector, affinity }: PodSpec): boolean =>
  nodeSelector.size > 0 || affinity?.node?.required !== undefined;

/** The labels that a pod selects on and that the node is not known to have. */
export function unknownSelectorKeys(spec: PodSpec, known: Labels): string[] {
  if (!selectsNodes(spec)) return [];
  const terms = spec.affinity?.node?.required ?? [];
  const required = terms.flatMap((term) => [...term.matchExpressions, ...term.matchFields].map(({ key }) => key));
  return [...new Set([...spec.nodeSelector.keys(), ...required])].filter((key) => !known.has(key));
}

/** Judges only what the known labels can decide, and takes the rest as met. */
function matchesKnownLabels(spec: PodSpec, labels: Labels): boolean {
  const decidable = (term: NodeSelectorTerm): NodeSelectorTerm => ({
    matchFields: [],
    matchExpressions: [
      { key: 'kubernetes.io/os', operator: 'Exists', values: [] },
      ...term.matchExpressions.filter(({ key }) => labels.has(key)),
    ],
  });
  const nodeSelector = new Map([...spec.nodeSelector].filter(([key]) => labels.has(key)));
  const node = { required: spec.affinity?.node?.required?.map(decidable), preferred: [] };
  return matchesNode({ ...spec, nodeSelector, affinity: { node } }, { name: '', labels });
}

const failed = (rules: Rules, reason: RejectionReason, text: string): PredicateFailure => ({
  reason,
  message: `Predicate ${reason} failed${rules.describesPredicates ? `: ${text}` : ''}`,
});

const isSelected = (spec: PodSpec, node: NodeObject | undefined, standard: Labels): boolean =>
  node
    ? matchesNode(spec, { name: node.name, labels: new Map([...standard, ...node.labels]) })
    : matchesKnownLabels(spec, standard);

function hasPortClash(spec: PodSpec, others: Neighbours, rules: Rules): boolean {
  const held = others.allocated().flatMap((other) => hostPorts(other.spec, rules));
  return hostPorts(spec, rules).some((port) => held.some((other) => portsClash(port, other)));
}

/** The first of the scheduler's filters that the kubelet repeats and that the pod fails. */
export function placementRefusal(
  pod: StoredPod,
  node: NodeObject | undefined,
  standard: Labels,
  taints: readonly Taint[],
  others: Neighbours,
  rules: Rules,
): PredicateFailure | undefined {
  const { spec } = pod;
  if (selectsNodes(spec) && !isSelected(spec, node, standard))
    return failed(rules, 'NodeAffinity', "node(s) didn't match Pod's node affinity/selector");
  if (node && pod.nodeName && pod.nodeName !== node.name)
    return failed(rules, 'NodeName', "node(s) didn't match the requested node name");
  if (hostPorts(spec, rules).length > 0 && hasPortClash(spec, others, rules))
    return failed(rules, 'NodePorts', "node(s) didn't have free ports for the requested pod ports");
  if (!pod.isStatic && evictingTaints(taints, spec.tolerations).length > 0)
    return failed(rules, 'TaintToleration', "node(s) had taints that the pod didn't tolerate");
  return undefined;
}

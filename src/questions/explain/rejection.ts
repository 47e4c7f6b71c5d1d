/** Why the kubelet rejected a pod: the causes, what each NUMA node had, and the pods in the way. */

import type { Rejection } from '../../kubelet/admission.js';
import type { Shortage } from '../../kubelet/fit.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import type { Evidence } from '../../kubelet/managers/attempt.js';
import { printAmount } from '../../model/units.js';
import { podKey, type StoredPod } from '../../pod/pod.js';
import { hostPorts, portsClash } from '../../pod/ports.js';
import { evictingTaints } from '../../pod/taints.js';
import { type Holder, pinnedHolders, requestHolders } from './holders.js';
import { emptyPoolsOf, managerCauses, topologyRequest } from './manager-causes.js';
import { reservedCause } from './reserved-cpus.js';
import type { Supply } from './supply.js';
import type { ExplainedCause } from './topology-causes.js';
import { amountText, listText } from './words.js';

export interface RejectionExplanation {
  readonly causes: readonly ExplainedCause[];
  /** The container that was being placed; absent if it was the pod as a whole. */
  readonly container?: string;
  /** The table of providers against NUMA nodes, as it stood at that moment. */
  readonly supplies: readonly Supply[];
  /** Largest first, for each resource. */
  readonly inTheWay: readonly Holder[];
}

/** These would be refused on an empty node too, so what is free says nothing. */
const NOT_ABOUT_ROOM = ['empty-pool', 'bare-container', 'memory-not-integer', 'partial-core'];

function byManagers(before: Kubelet, pod: StoredPod, evidence: Evidence): RejectionExplanation {
  const occupancy = before.managers.occupancy(before.pods());
  const request = topologyRequest(before, pod, evidence.container, evidence.offers, occupancy);
  const causes = managerCauses(request, evidence, emptyPoolsOf(pod, before.setup.config.gates));
  const lacking = causes.flatMap(({ kind, resource, shortfall }) => {
    if (kind === 'different-nodes') return request.supplies.map((supply) => supply.resource);
    return resource && (kind === 'memory-group' || (shortfall && kind !== 'larger-than-a-node')) ? resource : [];
  });
  return {
    causes: [...causes, ...reservedCause(causes, request.supplies, request.topology, occupancy.reservedCpus)],
    container: evidence.container,
    supplies: (NOT_ABOUT_ROOM.includes(evidence.cause.kind) ? [] : request.supplies).map(
      ({ offer: _, ...supply }) => supply,
    ),
    inTheWay: [...new Set(lacking)].flatMap((resource) =>
      pinnedHolders(occupancy, before.setup.spec.devices, resource),
    ),
  };
}

/** From the kubelet's words, for a rejection or a resize. A resize that is too large for the node has nothing `used`. */
export function shortageIn(message: string): Shortage | undefined {
  const [, resource, requested = '', used = '0', capacity = ''] =
    /have enough (?:resource|capacity): (\S+), requested: (\d{1,30}),(?: used: (\d{1,30}),)? capacity: (\d{1,30})/.exec(
      message,
    ) ?? [];
  return resource
    ? { resource, requested: BigInt(requested), used: BigInt(used), capacity: BigInt(capacity) }
    : undefined;
}

export function shortageCause({ resource, ...amounts }: Shortage): ExplainedCause {
  const [requested, used, capacity] = [Number(amounts.requested), Number(amounts.used), Number(amounts.capacity)];
  const shortfall = requested + used - capacity;
  const figure = (amount: number): string => printAmount(resource, amount);
  const asks = `The pod requests ${amountText(resource, requested)}.`;
  const text =
    resource === 'pods'
      ? `The node takes at most ${amountText(resource, capacity)}, and has that many.`
      : capacity === 0
        ? `${asks} The node has none.`
        : `${asks} The node has ${amountText(resource, capacity)} for pods, and others have requested ${figure(used)}: ${figure(shortfall)} short. Requests count here, not what is in use.`;
  return { kind: 'does-not-fit', text, resource, shortfall };
}

const NO_VICTIMS: ExplainedCause = {
  kind: 'nothing-to-preempt',
  text: 'It is a critical pod, but evicting every pod that it may evict would not make enough room.',
};

function portHolders(before: Kubelet, pod: StoredPod): Holder[] {
  const { rules } = before.setup.config.release;
  return before.pods().flatMap((other) =>
    hostPorts(other.spec, rules)
      .filter((held) => hostPorts(pod.spec, rules).some((wanted) => portsClash(wanted, held)))
      .map(({ port, protocol }) => ({ pod: podKey(other), resource: `host port ${port}/${protocol}`, amount: 1 })),
  );
}

function predicateText(
  { setup }: Kubelet,
  pod: StoredPod,
  { reason, message }: Rejection,
  ports: readonly Holder[],
): string {
  switch (reason) {
    case 'PodOSSelectorNodeLabelDoesNotMatch':
      return `The pod has the label kubernetes.io/os: ${pod.labels.get('kubernetes.io/os')}, and this node runs Linux.`;
    case 'PodOSNotSupported':
      return `The pod is for ${pod.spec.os}, by spec.os.name, and this node runs Linux.`;
    case 'NodeAffinity': {
      const labels = new Map([...setup.standardLabels, ...(setup.node?.labels ?? [])]);
      const unmet = [...pod.spec.nodeSelector].filter(
        ([key, value]) => (setup.node || labels.has(key)) && labels.get(key) !== value,
      );
      const parts = unmet.map(
        ([key, value]) => `${key}: ${value}, where the node has ${labels.get(key) ?? 'no such label'}`,
      );
      return parts.length > 0
        ? `The pod selects ${parts.join('; and ')}.`
        : "The node's labels meet no term of the pod's required node affinity.";
    }
    case 'NodeName':
      return `The pod is bound to the node ${pod.nodeName}, and this is ${setup.node?.name}.`;
    case 'NodePorts':
      return `The pod needs ${listText(ports.map(({ resource, pod: other }) => `${resource}, which pod ${other} holds`))}. Only one pod on a node can have a port.`;
    case 'TaintToleration': {
      const taints = evictingTaints(setup.taints, pod.spec.tolerations);
      return `The pod does not tolerate the node's NoExecute taint ${listText(taints.map(({ key }) => key))}.`;
    }
    case 'SysctlForbidden':
      return message.endsWith('not allowlisted')
        ? "The pod sets a sysctl that is not among the safe ones, and the kubelet's allowedUnsafeSysctls does not list it."
        : 'The pod sets a sysctl in a namespace that it shares with the host, which the kubelet never allows.';
    case 'PodLevelResourcesNotSupported':
      return "The pod has spec.resources, and this kubelet's feature gate PodLevelResources is off.";
    default:
      return message;
  }
}

/** `before` is the kubelet as the pod found it. */
export function explainRejection(before: Kubelet, pod: StoredPod, rejection: Rejection): RejectionExplanation {
  const { reason, evidence, shortages } = rejection;
  if (evidence) return byManagers(before, pod, evidence);
  if (shortages) {
    const causes = [...shortages.map(shortageCause), ...(reason.startsWith('OutOf') ? [] : [NO_VICTIMS])];
    const contested = shortages.filter(
      ({ resource, requested, capacity }) => resource !== 'pods' && requested <= capacity,
    );
    return { causes, supplies: [], inTheWay: contested.flatMap(({ resource }) => requestHolders(before, resource)) };
  }
  const ports = reason === 'NodePorts' ? portHolders(before, pod) : [];
  return {
    causes: [{ kind: 'predicate', text: predicateText(before, pod, rejection, ports) }],
    supplies: [],
    inTheWay: ports,
  };
}

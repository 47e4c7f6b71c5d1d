/** Warnings about pods that have a node and are not well there, and about what their controllers will do. */

import { type Warning, warning } from '../../model/diagnostic.js';
import { titleOf } from '../../model/phrases.js';
import { misalignments } from '../../node/claimed.js';
import { podKey } from '../../pod/pod.js';
import type { FitCluster } from './cluster.js';
import type { Group } from './groups.js';
import type { Summary } from './summary.js';

const ENDLESS_CONTROLLERS = ['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet'];

/** Of the first of the workload's pods whose pinned CPUs are far from a device that it claims. */
export function alignmentWarnings(cluster: FitCluster, { members }: Group): Warning[] {
  for (const { stored, node, fate } of members) {
    const grant = stored && fate?.devices && cluster.scheduler.cluster.claims.grantOf(stored);
    const kubelet = grant && node !== undefined && cluster.kubeletOf(node);
    const found = kubelet ? misalignments(kubelet, stored, grant) : [];
    if (found.length > 0) return found;
  }
  return [];
}

export function misfitWarnings(cluster: FitCluster): Warning[] {
  const remedy =
    "It keeps its room in the scheduler's sums, but what it has pinned is not known. Check the node's machine and settings.";
  return [...cluster.fitNodes.keys()].flatMap((node) =>
    cluster.misfitsOn(node).map(({ pod, refusal }) => {
      const message = `${podKey(pod)} is bound to ${cluster.nameOf(node)}, whose kubelet would not admit it after the older pods: ${refusal.message}`;
      return warning('bound-pod-not-admitted', message, { at: pod.spec.source, remedy });
    }),
  );
}

export function recreationWarnings({ group, workload: { setbacks }, pods }: Summary): Warning[] {
  const at = group.sample.spec.source;
  const remedy =
    'The scheduler does not see NUMA nodes or pinned CPUs. Keep the pod off such nodes, or change its size or their policies.';
  const rejected = setbacks.find(({ outcome }) => outcome === 'rejected')?.example;
  if (rejected && group.kind !== 'Pod') {
    const until = ENDLESS_CONTROLLERS.includes(group.kind) ? 'without end' : 'until it gives up';
    const message = `${titleOf(group)} would recreate a pod ${until}: each is sent to ${rejected.node ?? rejected.nominatedNode} and fails there with ${rejected.reason}`;
    return [
      warning('rejection-loop', message, {
        at,
        remedy: group.sample.nodeName
          ? 'Its template names the node, so no scheduler looks for room. Select the node by a label instead.'
          : remedy,
      }),
    ];
  }
  const bounced = pods.find(({ rejectedBy }) => rejectedBy);
  if (!bounced) return [];
  const message = `${titleOf(group)} may leave Failed pods behind: ${bounced.rejectedBy?.[0]} rejects one that ${bounced.node ?? 'another node'}, with the same score, admits`;
  return [warning('rejected-before-placed', message, { at, remedy })];
}

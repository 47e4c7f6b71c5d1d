/** Pods by workload. */
import type { Verdict } from '../../api/verdict.js';
import { anotherLike } from '../../api/workloads.js';
import { MAX_PODS } from '../../input/text/limits.js';
import { type Pod, perSpec, type StoredPod } from '../../pod/pod.js';
import { matchesNode } from '../../pod/selectors.js';
import type { Workload } from '../../pod/workload.js';
import { blockingTaint, type ClusterNode } from '../../scheduler/nodes.js';
import type { FitPod, Rollout } from './result.js';

export interface Group {
  readonly kind: string;
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  /** A pod as its controller would submit it or, if the workload itself is not in the input, one that exists. */
  sample: Pod;
  /** What its pods are brought to. */
  workload?: Workload | undefined;
  readonly members: Member[];
  rollout?: Pick<Rollout, 'strategy' | 'changed'> & { readonly outdated: ReadonlySet<Member>; isOver: boolean };
}

/** One pod of a group, and what has become of it so far. */
export interface Member {
  readonly group: Group;
  /** As it is submitted. */
  readonly pod: Pod;
  /** For a pod that exists at the outset: a cluster made it, or its own manifest binds it. */
  readonly origin?: 'cluster' | 'manifest';
  readonly madeFrom?: Pod | undefined;
  /** The node that a DaemonSet's pod is for. */
  readonly only?: number | undefined;
  /** The node that it names, so that no scheduler sees it. */
  readonly direct?: number | undefined;
  verdict?: Verdict | undefined;
  stored?: StoredPod;
  /** Where it holds room. */
  node?: number | undefined;
  /** Absent for a pod that had its node in the input. */
  fate?: FitPod;
  /** Its controller deleted it. */
  isGone?: boolean;
  /** It was placed, and has completed. */
  isDone?: boolean;
}

export const isUp = ({ node }: Member): boolean => node !== undefined;

/** One of the workload's pods as stored: a new one if there is any, and else one that had no node. */
export function storedSample({ members, rollout }: Group): StoredPod | undefined {
  let best: Member | undefined;
  for (const member of members) {
    if (!member.stored || rollout?.outdated.has(member)) continue;
    if (!member.origin) return member.stored;
    if (!best || (member.fate && !best.fate)) best = member;
  }
  return best?.stored;
}

/** The controller makes a pod for each node that it could run on, room or no room. */
export const daemonWants = ({ spec, nodeName }: Pod, node: ClusterNode): boolean =>
  (nodeName ?? node.name) === node.name && matchesNode(spec, node) && !blockingTaint(spec, node);

/** A daemon's affinity names its one node. A constraint that honours affinity then sees one domain, and no skew. */
const pinnedSpec = perSpec((spec) => ({
  ...spec,
  topologySpreadConstraints: spec.topologySpreadConstraints.map((constraint) =>
    constraint.nodeAffinityPolicy === 'Ignore' ? constraint : { ...constraint, maxSkew: MAX_PODS },
  ),
}));

export const daemonFor = (sample: Pod, node: ClusterNode, suffix = ''): Pod => ({
  ...anotherLike(sample, `${sample.owner?.name}-${node.name}${suffix}`),
  spec: pinnedSpec(sample.spec),
});

/** Such a pod comes with its node, and no room can be had by moving it. */
export const belongsToNode = ({ owner, isStatic }: Pod): boolean => isStatic === true || owner?.kind === 'DaemonSet';

/** Whether more of the workload's pods would go to a scheduler. */
export const canGrow = ({ sample, workload }: Group): boolean =>
  !belongsToNode(sample) && !(workload && sample.nodeName);

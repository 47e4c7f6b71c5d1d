/** One workload's advice: the first of its proposals that the API server, the quotas and the node all take. */
import { mergePatch } from '../../../api/merge-patch.js';
import { expandWorkload } from '../../../api/workloads.js';
import type { PodUsage } from '../../../input/usage/usage.js';
import type { ClusterObjects } from '../../../pod/objects.js';
import { allContainers, type Pod, runningContainers, withFields } from '../../../pod/pod.js';
import { hasPodLevelResources } from '../../../pod/totals.js';
import { isFact } from '../../../setup/select-pods.js';
import { scalesByRequest } from './autoscaler.js';
import { budgeted, isMeasuredThroughout, newBudget } from './budget.js';
import { historiesOf } from './history.js';
import { decoded, specPatch } from './patch.js';
import type { Quotas } from './quota.js';
import { type Brief, ownSizes, type Proposal, withoutGrowth } from './sizes.js';
import type { Subject } from './subjects.js';
import { objectionToSizes, type TrialNode, type Tried } from './trial.js';

/** A workload as it is now. */
export interface Case {
  readonly subject: Subject;
  readonly measured: readonly PodUsage[];
  readonly trial: TrialNode;
  /** One pod of it, as it would be submitted. */
  readonly pod: Pod;
  readonly before: Tried;
  readonly brief: Brief;
  /** Each container sized alone. */
  readonly own: Proposal;
}

export interface Advice {
  readonly taken?: { readonly proposal: Proposal; readonly after: Tried; readonly patch: object | undefined };
  /** What was said against the sizes that the usage asks for, if those were not taken. */
  readonly objection?: string | undefined;
}

/** A live pod does not show which of its containers a service mesh put there. */
const MESH_PROXIES = ['istio-proxy', 'linkerd-proxy'];

export function caseOf(
  subject: Subject,
  measured: readonly PodUsage[],
  trial: TrialNode,
  { limitRanges }: ClusterObjects,
  step: number,
): Case {
  const { workload, namespace } = subject;
  const [made = workload.template] = expandWorkload(workload, 1);
  const pod = withFields(made, { nodeName: undefined, status: undefined });
  const before = trial.run(pod, true);
  const stored = before.stored ?? withFields(pod, { qosClass: 'Burstable' as const });
  const written = allContainers(pod.spec).map(({ name }) => name);
  const isInjected = (name: string): boolean =>
    !written.includes(name) || (isFact(workload) && MESH_PROXIES.includes(name));
  const { config } = trial.node.kubelet.setup;
  const brief: Brief = {
    pod: stored,
    histories: historiesOf(stored.spec, measured, subject.live),
    step,
    injected: new Set(runningContainers(stored.spec).flatMap(({ name }) => (isInjected(name) ? name : []))),
    limitRanges: limitRanges.flatMap((range) => (range.namespace === namespace && !pod.isStatic ? range.limits : [])),
    pinsBy: trial.pinsBy,
    throttlingFactor: (config.gates.MemoryQoS && config.memoryThrottlingFactor) || 1,
  };
  return { subject, measured, trial, pod, before, brief, own: ownSizes(brief) };
}

/** `offersBudget`: whether a pod that has no budget may be given one. */
export function advise(one: Case, quotas: Quotas, offersBudget: boolean): Advice {
  const { subject, trial, pod, before, brief, own } = one;
  if (own.containers.size === 0) return {};
  if (!before.stored) return { objection: `the API server refuses the pod as it is: ${before.refusal}` };
  const hasBudget = hasPodLevelResources(brief.pod.spec);
  if (hasBudget && !isMeasuredThroughout(brief, own))
    return { objection: "the pod's budget is for all its containers, and not all of them can be sized" };
  const attempt = (proposal: Proposal): Advice => {
    const patch = specPatch(brief.pod.spec, proposal);
    const after = patch ? trial.run(withFields(pod, { spec: mergePatch(pod.spec, decoded(patch)) })) : before;
    const objection =
      objectionToSizes(before, after) ?? (patch && after.stored && quotas.replace(subject, brief.pod, after.stored));
    return objection ? { objection } : { taken: { proposal, after, patch } };
  };
  const mayOffer =
    offersBudget &&
    !hasBudget &&
    !scalesByRequest(subject.workload.autoscaler) &&
    trial.node.kubelet.setup.config.gates.PodLevelResources;
  const offered = mayOffer ? newBudget(brief, own) : undefined;
  const withBudget = offered && attempt(offered);
  if (withBudget?.taken) return withBudget;
  const wanted = hasBudget ? budgeted(brief, own) : own;
  const { taken, objection } = attempt(wanted);
  if (taken) return { taken };
  const less = attempt(withoutGrowth(brief, wanted)).taken;
  return less?.patch ? { taken: less, objection } : { objection };
}

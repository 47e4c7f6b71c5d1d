/** The kubelet's admission handlers, in its order. The first that refuses decides. */

import { type Warning, warning } from '../model/diagnostic.js';
import type { Rules } from '../model/releases.js';
import { isExtended } from '../model/resources.js';
import { allContainers, type Container, podKey, type StoredPod, sourceOfField } from '../pod/pod.js';
import { isCritical } from '../pod/priority.js';
import { tolerates } from '../pod/taints.js';
import { hasPodLevelResources } from '../pod/totals.js';
import type { ActivePods } from './active-pods.js';
import { demandOf, findShortages, type Offer, type Shortage, unlistedOfInit, unlistedResources } from './fit.js';
import type { Occasion } from './managers/contract.js';
import type { ManagersVerdict, ResourceManagers } from './managers/resource-managers.js';
import {
  osRefusal,
  type PredicateFailure,
  type PressureCondition,
  placementRefusal,
  pressureRefusal,
  unknownSelectorKeys,
} from './predicates.js';
import { choosePreemptionVictims } from './preemption.js';
import type { KubeletContext } from './startup.js';
import { sysctlRefusal } from './sysctls.js';

type ManagersRejection = Extract<ManagersVerdict, { outcome: 'rejected' }>;

export interface Rejection extends PredicateFailure {
  readonly outcome: 'rejected';
  /** Every resource that is short, when the pod does not fit. */
  readonly shortages?: readonly Shortage[];
  /** What the resource managers saw, when they refused it. */
  readonly evidence?: ManagersRejection['evidence'];
}

export type Admission = { readonly warnings: readonly Warning[] } & (
  | {
      readonly outcome: 'admitted';
      readonly preempted: readonly StoredPod[];
      /** Why one of its containers cannot start. */
      readonly startFault?: string | undefined;
    }
  | Rejection
  | { readonly outcome: 'undecided'; readonly message: string }
);

interface AdmissionState {
  readonly setup: KubeletContext;
  readonly managers: ResourceManagers;
  readonly active: ActivePods;
  readonly pressure: readonly PressureCondition[];
}

/** The pods to preempt, which is usually none, or why the pod has no place. */
export function findRoom(
  {
    setup,
    active,
  }: { setup: Pick<KubeletContext, 'node' | 'standardLabels' | 'taints'> & { resources: Offer }; active: ActivePods },
  pod: StoredPod,
  rules: Rules,
): StoredPod[] | Omit<Rejection, 'outcome'> {
  const others = active.apartFrom(pod.uid);
  const shortages = findShortages(demandOf(pod.spec), others, setup.resources);
  if (!rules.ignoresUnlistedOfInit) shortages.push(...unlistedOfInit(pod.spec, others, setup.resources));
  const first = shortages[0];
  if (first && !isCritical(pod)) {
    const { resource, requested, used, capacity } = first;
    const amounts = `requested: ${requested}, used: ${used}, capacity: ${capacity}`;
    return {
      reason: `OutOf${resource}`,
      message: `Node didn't have enough resource: ${resource}, ${amounts}`,
      shortages,
    };
  }
  const refusal = placementRefusal(pod, setup.node, setup.standardLabels, setup.taints, others, rules);
  if (refusal || !first) return refusal ?? [];
  const victims = choosePreemptionVictims(pod, others.allocated(), shortages);
  return typeof victims === 'string' ? { reason: 'UnexpectedAdmissionError', message: victims, shortages } : victims;
}

function lateRefusal({ setup }: AdmissionState, pod: StoredPod): PredicateFailure | undefined {
  if (setup.config.gates.PodLevelResources || !hasPodLevelResources(pod.spec)) return undefined;
  return { reason: 'PodLevelResourcesNotSupported', message: 'PodLevelResources feature gate is disabled' };
}

/** What admission took on trust. */
function assumptions(setup: KubeletContext, pod: StoredPod): Warning[] {
  const who = pod.owner ? `${pod.owner.kind} ${pod.namespace}/${pod.owner.name}` : podKey(pod);
  const demand = demandOf(pod.spec);
  const warnings = unlistedResources(demand, setup.resources).map((resource) =>
    warning('resource-not-on-node', `${who} asks for ${resource}, which the node does not have`, {
      at: pod.spec.source,
      remedy: `The kubelet ignores it, but the scheduler would not send the pod here. Add it with --device ${resource}=${demand.get(resource)}.`,
    }),
  );
  const barring = setup.node || pod.nodeName || pod.isStatic ? [] : setup.taints;
  for (const taint of barring.filter((one) => one.effect === 'NoSchedule' && !tolerates(pod.spec.tolerations, one))) {
    const remedy = 'The kubelet ignores it, but the scheduler would not send the pod here. Add a toleration.';
    const message = `${who} does not tolerate the node's taint ${taint.key}`;
    warnings.push(warning('taint-untolerated', message, { at: pod.spec.source, remedy }));
  }
  const keys = setup.node ? [] : unknownSelectorKeys(pod.spec, setup.standardLabels);
  if (keys.length > 0) {
    warnings.push(
      warning('selector-assumed', `the node is assumed to match what ${who} selects: ${keys.join(', ')}`, {
        at: sourceOfField(pod.spec, [pod.spec.nodeSelector.size > 0 ? 'nodeSelector' : 'affinity']),
        remedy: 'To check its labels and taints, add the Node object to the manifests.',
      }),
    );
  }
  return warnings;
}

/** Its warnings are worded only when read, which planning a whole cluster never does. */
class Admitted {
  readonly outcome = 'admitted';

  constructor(
    readonly preempted: readonly StoredPod[],
    private readonly verdict: ManagersVerdict,
    private readonly setup: KubeletContext,
    /** Absent unless it is new. */
    private readonly pod: StoredPod | undefined,
  ) {}

  get warnings(): readonly Warning[] {
    return this.verdict.warnings.concat(this.pod ? assumptions(this.setup, this.pod) : []);
  }
}

/** Whether the kubelet hands out particular CPUs, memory or devices, so that sums alone do not decide. */
export const pinsAnything = ({ config, spec }: KubeletContext): boolean =>
  config.cpuManagerPolicy !== 'none' || config.memoryManagerPolicy !== 'None' || spec.devices.size > 0;

function hasExtended({ resources }: Container): boolean {
  for (const resource of resources.requests.keys()) if (isExtended(resource)) return true;
  return false;
}

/** Whether `runAdmission`, under no pressure, checks nothing of this pod that a scheduler's filters do not. */
export const needsOnlyRoom = (setup: KubeletContext, pod: StoredPod): boolean =>
  !pinsAnything(setup) &&
  pod.spec.resources === undefined &&
  !allContainers(pod.spec).some(hasExtended) &&
  !sysctlRefusal(pod.spec, setup.config) &&
  !osRefusal(pod);

/** The resource managers allocate as they judge, and keep what they gave a pod that a later handler refuses. */
export function runAdmission(state: AdmissionState, pod: StoredPod, occasion: Occasion): Admission {
  const { gates, release } = state.setup.config;
  if (release.rules.podLevelResourcesAreAlpha && gates.PodLevelResources && hasPodLevelResources(pod.spec)) {
    const message = `pod-level resources are alpha in Kubernetes ${release.minor}, and that form is not modelled`;
    return { outcome: 'undecided', message, warnings: [] };
  }
  const early = pressureRefusal(pod, state.pressure) ?? sysctlRefusal(pod.spec, state.setup.config);
  if (early) return { outcome: 'rejected', ...early, warnings: [] };
  const verdict = state.managers.admit(pod, occasion);
  if (verdict.outcome !== 'admitted') return verdict;
  const room = osRefusal(pod) ?? findRoom(state, pod, release.rules);
  if (!Array.isArray(room)) return { outcome: 'rejected', ...room, warnings: [] };
  const late = lateRefusal(state, pod);
  if (late) return { outcome: 'rejected', ...late, warnings: [] };
  return new Admitted(room, verdict, state.setup, occasion === 'create' ? pod : undefined);
}

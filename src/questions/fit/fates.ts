/** What became of one pod, as the result says it. */

import type { ApiRefusal } from '../../api/verdict.js';
import type { Grant } from '../../claims/verdicts.js';
import { isExtended } from '../../model/resources.js';
import { deniedVerdict } from '../../node/claimed.js';
import { type Pod, podKey, type StoredPod } from '../../pod/pod.js';
import { hasUsualFilters } from '../../pod/scheduling.js';
import { demandOf } from '../../scheduler/demand.js';
import type { Binding, FitCluster, PendingPod } from './cluster.js';
import type { FitPod } from './result.js';

const CLAIMS_UNKNOWN = 'ClaimsUnknown';

export function gatedPod(pod: StoredPod): FitPod {
  const message = 'Scheduling is blocked due to non-empty scheduling gates';
  return { name: podKey(pod), outcome: 'pending', node: null, reason: 'SchedulingGated', message };
}

export const invalidPod = (pod: Pod, { message }: ApiRefusal): FitPod => ({
  name: podKey(pod),
  outcome: 'invalid',
  node: null,
  message,
});

/** Why it waits is worded only once the cluster has come to rest. */
export const waitingPod = (pod: Pod): FitPod => ({ name: podKey(pod), outcome: 'pending', node: null });

export const undecidedPod = ({ name, feasible }: FitPod, message: string): FitPod => ({
  name,
  outcome: 'undecided',
  node: null,
  message,
  ...(feasible && { feasible }),
});

export function pendingPod(cluster: FitCluster, pending: PendingPod): FitPod {
  const [waiting, message] = [waitingPod(pending.pod), cluster.scheduler.message(pending)];
  const isOpen = cluster.scheduler.faultOf(pending)?.fault.kind === 'undecided';
  return isOpen ? { ...undecidedPod(waiting, message), reason: CLAIMS_UNKNOWN } : { ...waiting, message };
}

function granted(grant: Grant | undefined): Pick<FitPod, 'devices' | 'volumes'> | undefined {
  if (!grant) return undefined;
  const devices = grant.devices.map(({ claim, request, driver, pool, device }) => ({
    claim,
    request,
    driver,
    pool,
    device,
  }));
  return {
    ...(devices.length > 0 && { devices }),
    ...(Object.keys(grant.volumes).length > 0 && { volumes: grant.volumes }),
  };
}

export function boundPod(
  cluster: FitCluster,
  pod: StoredPod,
  { node, refusal, rejectedBy, preemption, denial }: Binding,
): FitPod {
  const placed: FitPod = { name: podKey(pod), outcome: 'placed', node: cluster.nameOf(node) };
  const grant = cluster.scheduler.cluster.claims.grantOf(pod);
  if (!(grant ?? denial ?? rejectedBy ?? preemption ?? refusal)) return placed;
  return {
    ...placed,
    ...(!preemption && granted(grant)),
    ...(denial && { outcome: 'pending', reason: 'ClaimsUnserved', message: deniedVerdict(denial).message }),
    ...(rejectedBy && { rejectedBy: rejectedBy.map((other) => cluster.nameOf(other)) }),
    ...(preemption && {
      outcome: 'preempts',
      node: null,
      message: preemption.message,
      nominatedNode: cluster.nameOf(node),
      victims: preemption.victims.map((victim) => podKey(victim.pod)).sort(),
      overBudget: preemption.overBudget,
    }),
    ...(refusal && { outcome: refusal.outcome, message: refusal.message }),
    ...(refusal?.outcome === 'rejected' && { reason: refusal.reason }),
  };
}

export function withoutClaimsVerdict(cluster: FitCluster, pod: StoredPod, fate: FitPod): FitPod | undefined {
  const { doubt, mayNotStart } = cluster.scheduler.cluster.claims.grantOf(pod) ?? {};
  if (doubt) return { ...undecidedPod(fate, doubt), reason: CLAIMS_UNKNOWN };
  return mayNotStart ? { ...fate, outcome: 'undecided', reason: 'VolumeElsewhere', mayNotStart } : undefined;
}

/** For a pod that got a node and is admitted there, if that rests on something which is not known. */
export function withoutVerdict(cluster: FitCluster, pod: StoredPod, node: number, fate: FitPod): FitPod | undefined {
  if (fate.outcome !== 'placed') return undefined;
  const { schedulerName } = pod.spec;
  if (!hasUsualFilters(schedulerName) && !pod.nodeName) {
    const message = `It names the scheduler "${schedulerName}", whose rules are not known. The default one would place it on ${fate.node}.`;
    return { ...undecidedPod(fate, message), reason: 'OtherScheduler' };
  }
  const ofClaims = withoutClaimsVerdict(cluster, pod, fate);
  if (ofClaims) return ofClaims;
  const misfit = cluster.misfitsOn(node).find(({ refusal }) => refusal.outcome !== 'rejected' || !refusal.shortages);
  const mayBePinned = (): boolean =>
    pod.qosClass === 'Guaranteed' ||
    [...demandOf(pod, cluster.scheduler.cluster.rules).requests.keys()].some(isExtended);
  if (!misfit || !mayBePinned() || !cluster.isOrderSensitive(node)) return undefined;
  const message = `It goes to ${fate.node}, where what ${podKey(misfit.pod)} has pinned is not known: the kubelet, as described, would not have admitted that pod.\nCheck the node's machine and settings, or give its checkpoints with --state.`;
  return { ...undecidedPod(fate, message), reason: 'PinningUnknown' };
}

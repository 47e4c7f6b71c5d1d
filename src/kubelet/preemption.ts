/** Whom the kubelet kills to make room for a critical pod. */
import { evictionRequest } from '../pod/eviction-request.js';
import { podKey, type QosClass, type StoredPod } from '../pod/pod.js';
import { isCritical } from '../pod/priority.js';
import type { Shortage } from './fit.js';

type Missing = ReadonlyMap<string, bigint>;

const frees = (pod: StoredPod, resource: string): bigint =>
  resource === 'pods' ? 1n : evictionRequest(pod.spec, resource);

function mayPreempt(newcomer: StoredPod, victim: StoredPod): boolean {
  const [ours, theirs] = [newcomer.spec.priority, victim.spec.priority];
  return !isCritical(victim) || (ours !== undefined && theirs !== undefined && ours > theirs);
}

function stillMissing(missing: Missing, gone: readonly StoredPod[]): Missing {
  const left = [...missing].map(
    ([resource, amount]) => [resource, gone.reduce((rest, pod) => rest - frees(pod, resource), amount)] as const,
  );
  return new Map(left.filter(([, amount]) => amount > 0n));
}

/** 0 for a pod that frees all that is missing. */
function distance(missing: Missing, pod: StoredPod): number {
  let sum = 0;
  for (const [resource, left] of stillMissing(missing, [pod]))
    sum += (Number(left) / Number(missing.get(resource))) ** 2;
  return sum;
}

/** Priority does not rank victims. Upstream breaks a full tie at random; we go by name. */
function chooseWithin(candidates: readonly StoredPod[], initially: Missing): StoredPod[] {
  const remaining = [...candidates];
  const chosen: StoredPod[] = [];
  for (let missing = initially; missing.size > 0 && remaining.length > 0; missing = stillMissing(initially, chosen)) {
    remaining.sort(
      (a, b) =>
        distance(missing, a) - distance(missing, b) ||
        Number(frees(a, 'memory') - frees(b, 'memory')) ||
        Number(frees(a, 'cpu') - frees(b, 'cpu')) ||
        (podKey(a) < podKey(b) ? -1 : 1),
    );
    chosen.push(...remaining.splice(0, 1));
  }
  return chosen;
}

/** The victims in the order that they are killed, or the kubelet's message if no set of them is enough. */
export function choosePreemptionVictims(
  newcomer: StoredPod,
  others: readonly StoredPod[],
  shortages: readonly Shortage[],
): StoredPod[] | string {
  const missing = new Map(
    shortages.map(({ resource, requested, used, capacity }) => [resource, requested - (capacity - used)]),
  );
  const candidates = others.filter((pod) => mayPreempt(newcomer, pod));
  const hopeless = stillMissing(missing, candidates);
  if (hopeless.size > 0) {
    const list = [...hopeless].map(([resource, amount]) => `(res: ${resource}, q: ${amount}), `).join('');
    return `Unexpected error while attempting to recover from admission failure: preemption: error finding a set of pods to preempt: no set of running pods found to reclaim resources: [${list}]`;
  }
  const ofClass = (qosClass: QosClass): StoredPod[] => candidates.filter((pod) => pod.qosClass === qosClass);
  const [allBestEffort, allBurstable] = [ofClass('BestEffort'), ofClass('Burstable')];
  const guaranteed = chooseWithin(ofClass('Guaranteed'), stillMissing(missing, [...allBestEffort, ...allBurstable]));
  const burstable = chooseWithin(allBurstable, stillMissing(missing, [...allBestEffort, ...guaranteed]));
  const bestEffort = chooseWithin(allBestEffort, stillMissing(missing, [...burstable, ...guaranteed]));
  return [...bestEffort, ...burstable, ...guaranteed];
}

import type { QosClass, StoredPod } from '../pod/pod.js';
import { demandOf } from './fit.js';

/** The requests of the active pods of each class, in millicores and bytes. */
export type ClassTotals = Readonly<
  Record<QosClass, { readonly pods: number; readonly cpu: bigint; readonly memory: bigint }>
>;

const NOTHING = { pods: 0, cpu: 0n, memory: 0n };

export const NO_PODS: ClassTotals = { Guaranteed: NOTHING, Burstable: NOTHING, BestEffort: NOTHING };

/** With a pod added (1) or taken away (−1). */
export function countedIn(totals: ClassTotals, pod: StoredPod, sign: 1 | -1): ClassTotals {
  const { pods, cpu, memory } = totals[pod.qosClass];
  const [demand, times] = [demandOf(pod.spec), sign > 0 ? 1n : -1n];
  const changed = { ...totals };
  changed[pod.qosClass] = {
    pods: pods + sign,
    cpu: cpu + times * (demand.get('cpu') ?? 0n),
    memory: memory + times * (demand.get('memory') ?? 0n),
  };
  return changed;
}

/** Plays every order on one kubelet, and counts what became of the pods. */

import type { Admission } from '../../../kubelet/admission.js';
import type { Kubelet } from '../../../kubelet/kubelet.js';
import type { Warning } from '../../../model/diagnostic.js';
import { titleOf } from '../../../model/phrases.js';
import type { StoredPod } from '../../../pod/pod.js';
import { workloadOf } from '../../../pod/workload.js';
import { groupBy } from '../../../util/group.js';
import { obtain } from '../../../util/memo.js';
import { sum } from '../../../util/numbers.js';
import { type Order, playOrder } from '../../trials/orders.js';
import { isRefusedByManagers, strandedOn } from '../../trials/stranding.js';
import type { Need } from './needs.js';
import type { Score } from './result.js';

interface Load {
  readonly pods: readonly StoredPod[];
  /** One for each pod. */
  readonly needs: readonly Need[];
  readonly orders: readonly Order[];
}

export interface Scored {
  readonly score: Score;
  /** In some order a real kubelet would hang or crash, or the allocator met a limit. */
  readonly breaks: boolean;
  /** Those of the admitted pods, in the first orders. */
  readonly warnings: readonly Warning[];
}

/** One of each kind: as given, shuffled, and with deletions. */
const ORDERS_WITH_WARNINGS = 3;

/** From the best to the worst. */
const [SERVED, MISALIGNED, REJECTED] = [0, 1, 2];

const reasonIn = (admission: Admission): string | undefined =>
  admission.outcome === 'admitted'
    ? admission.startFault && 'a container cannot start'
    : admission.outcome === 'rejected'
      ? admission.reason
      : 'undecided';

export function scoreOf(initial: Kubelet, { pods, needs, orders }: Load): Scored {
  const leavesToChance = initial.setup.config.topologyManagerPolicy === 'none';
  /** For each reason, how often each pod was first rejected for it. */
  const counts = new Map<string, number[]>();
  const warnings: Warning[] = [];
  const fates = new Uint8Array(pods.length);
  const total = { rejected: 0, misaligned: 0, aligned: 0, cpus: 0, devices: 0, failedOrders: 0 };
  const reject = (slot: number, reason: string): void => {
    if (fates[slot] === REJECTED) return;
    fates[slot] = REJECTED;
    total.rejected++;
    const own = obtain(counts, reason, () => pods.map(() => 0));
    own[slot] = (own[slot] ?? 0) + 1;
  };
  let breaks = false;
  for (const [index, order] of orders.entries()) {
    const kubelet = initial.fork();
    const refused = new Map<number, StoredPod>();
    const before = total.rejected;
    fates.fill(SERVED);
    playOrder(kubelet, order, ({ pod, slot }, admission) => {
      const reason = reasonIn(admission);
      const need = needs[slot];
      if (reason !== undefined) reject(slot, reason);
      if (isRefusedByManagers(admission)) refused.set(slot, pod);
      else if (fates[slot] === REJECTED) refused.delete(slot);
      breaks ||= admission.outcome === 'undecided';
      if (admission.outcome !== 'admitted') return true;
      if (index < ORDERS_WITH_WARNINGS) warnings.push(...admission.warnings);
      for (const victim of admission.preempted)
        reject(order.find((turn) => turn.pod === victim)?.slot ?? slot, 'Preempting');
      if (!need?.alignment || fates[slot] !== SERVED) return true;
      const { isPinned, isAligned } = kubelet.managers.howPlaced(pod);
      if (!isAligned || (need.pinning && !isPinned) || (leavesToChance && need.drawsDevices)) fates[slot] = MISALIGNED;
      return true;
    });
    needs.forEach(({ alignment }, slot) => {
      if (fates[slot] === MISALIGNED) total.misaligned++;
      else if (alignment && fates[slot] === SERVED) total.aligned++;
    });
    const { cpus, devices } = strandedOn(kubelet, [...refused.values()]);
    total.cpus += cpus;
    total.devices += devices;
    if (total.rejected > before) total.failedOrders++;
  }
  const mean = (count: number): number => count / orders.length;
  const workloads = groupBy(pods.entries(), ([, pod]) => titleOf(workloadOf(pod)));
  const rejections = [...counts].flatMap(([reason, own]) =>
    [...workloads].map(([workload, slots]) => ({
      workload,
      reason,
      mean: mean(sum(slots.map(([at]) => own[at] ?? 0))),
    })),
  );
  const { aligned, misaligned } = total;
  const score = {
    rejected: mean(total.rejected),
    misaligned: mean(misaligned),
    alignedShare: aligned + misaligned > 0 ? aligned / (aligned + misaligned) : null,
    strandedCpus: mean(total.cpus),
    strandedDevices: mean(total.devices),
    failedOrders: total.failedOrders,
    rejections: rejections.filter((one) => one.mean > 0).sort((a, b) => b.mean - a.mean),
  };
  return { score, breaks, warnings };
}

/** What a node has and cannot give away. */

import type { Admission } from '../../kubelet/admission.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import { demandOf } from '../../kubelet/managers/demand.js';
import type { StoredPod } from '../../pod/pod.js';

interface Stranded {
  /** Held by a pod that does not use them, or left free although the managers refused a pod that needed no more. */
  readonly cpus: number;
  /** Left free, likewise. */
  readonly devices: number;
}

export const isRefusedByManagers = (admission: Admission): boolean =>
  admission.outcome === 'rejected' && admission.evidence !== undefined;

export function exclusiveCpusOf({ setup }: Kubelet, pod: StoredPod): number {
  const { cpus, containers } = demandOf(pod, setup.config.gates);
  return containers.reduce((most, container) => Math.max(most, container.cpus), cpus);
}

/** `refused` are the pods that the resource managers turned away. */
export function strandedOn(kubelet: Kubelet, refused: readonly StoredPod[]): Stranded {
  const { setup, active, managers } = kubelet;
  const spare = managers.spare();
  const ifWanted = (free: number, wantedBy: (pod: StoredPod) => number): number =>
    refused.some((pod) => wantedBy(pod) > 0 && wantedBy(pod) <= free) ? free : 0;
  const unrequested = Number((setup.resources.budgets.cpu.base.value - active.usedOf('cpu')) / 1000n);
  const cpus = ifWanted(Math.min(spare.freeCpus, unrequested), (pod) => exclusiveCpusOf(kubelet, pod));
  let devices = 0;
  for (const { resource, count } of spare.devices) {
    const wantedBy = (pod: StoredPod): number =>
      demandOf(pod, setup.config.gates).devices.find((one) => one.resource === resource)?.count ?? 0;
    devices += ifWanted(count, wantedBy);
  }
  return { cpus: spare.wastedCpus + cpus, devices };
}

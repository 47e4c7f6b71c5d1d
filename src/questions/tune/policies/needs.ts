/** What a pod would get from the resource managers if they were all on. It is the same under every setting. */

import { demandOf } from '../../../kubelet/managers/demand.js';
import type { NodeSpec } from '../../../model/node-spec.js';
import { resolveGates } from '../../../model/releases.js';
import type { StoredPod } from '../../../pod/pod.js';
import { sum } from '../../../util/numbers.js';

export interface Need {
  /** It is Guaranteed and has whole CPUs. */
  readonly pinning: boolean;
  /** It is pinned, or has several devices that lie on NUMA nodes. */
  readonly alignment: boolean;
  /** It is Guaranteed, so the memory manager serves it. */
  readonly memory: boolean;
  readonly isPodLevel: boolean;
  /** Without a topology policy, a real kubelet draws its devices at random from several NUMA nodes. */
  readonly drawsDevices: boolean;
}

export function policyNeedOf(pod: StoredPod, { release, kubelet, devices }: NodeSpec): Need {
  const gates = resolveGates(release, kubelet.fields.featureGates);
  const PodLevelResourceManagers = release.gates.PodLevelResourceManagers !== 'absent';
  const demand = demandOf(pod, { ...gates, PodLevelResourceManagers });
  const running = demand.containers.filter(({ role }) => role !== 'init');
  const placesOf = (resource: string): number =>
    new Set(devices.get(resource)?.flatMap(({ numa }) => (numa.length > 0 ? `${numa}` : []))).size;
  const located = running.map((one) =>
    one.devices.filter(({ resource, count }) => count > 0 && placesOf(resource) > 0),
  );
  const isPodLevel = demand.pinning === 'pod-level';
  const pinning = (isPodLevel && demand.cpus > 0) || running.some(({ cpus }) => cpus > 0);
  return {
    pinning,
    alignment: pinning || located.some((own) => sum(own.map(({ count }) => count)) > 1),
    memory: demand.pinning !== 'none',
    isPodLevel,
    drawsDevices: located
      .flat()
      .some(({ resource, count }) => placesOf(resource) > 1 && count < (devices.get(resource)?.length ?? 0)),
  };
}

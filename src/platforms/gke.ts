/** GKE Standard. */

import type { NodeTaint } from '../model/kubelet-config.js';
import type { NodeSpec } from '../model/node-spec.js';
import { compareVersions } from '../model/runtimes.js';
import { bootDiskOf } from './instance-types/capacity.js';
import type { Host, Platform } from './platform.js';
import {
  advertisedAssumption,
  advertisedMiB,
  reservesAsOn,
  statedPods,
  tieredCpu,
  tiers,
  USUAL_THRESHOLDS,
} from './rules.js';

const USUAL_PODS = 110;
const SHARED_CORE = /^e2-(micro|small|medium)$/;

const reservesLess = ({ release, options }: Host): boolean =>
  !options.predates137 && compareVersions(release.minor, '1.37') >= 0;

/** MiB. Google's documents put the bands at whole GiB; real nodes have them here. */
const tieredMemory = (nominal: number): number =>
  nominal < 1024 ? 255 : Math.floor(tiers(nominal, [[25, 4000], [20, 8000], [10, 16_000], [6, 128_000], [2]]) / 100);

function memory(host: Host): number {
  const { ubuntu, imageStreaming } = host.options;
  const tiered = tieredMemory(advertisedMiB(host));
  const byPods = 15 * (statedPods(host) ?? USUAL_PODS) + (ubuntu ? 700 : 500);
  return (reservesLess(host) ? Math.min(tiered, byPods) : tiered) + (imageStreaming ? Math.floor(tiered / 25) : 0);
}

function cpu(host: Host): number {
  const { instance, cpuCount } = host.machine;
  if (SHARED_CORE.test(instance?.name ?? '')) return 1060;
  return reservesLess(host) ? Math.min(1000, tieredCpu(cpuCount)) : tieredCpu(cpuCount);
}

/** Whole GiB. */
function storage({ machine, options: { localDisks } }: Host): number {
  if (localDisks) return Math.min(100, 25 + 25 * localDisks);
  const disk = bootDiskOf('gcp', machine.disk);
  return Math.floor(Math.min(50 * disk, 35 * disk + 600, 10_000) / 100);
}

/** GKE keeps other pods off a pool with GPUs, if the cluster has nodes without any. */
export function withGpuTaint(taints: readonly NodeTaint[], { kubelet, machine }: NodeSpec): readonly NodeTaint[] {
  const key = kubelet.provider === 'gcp' && machine.instance?.gpus?.resource;
  const isThere = [...taints, ...(kubelet.taints ?? [])].some((taint) => taint.key === key);
  return key && !isThere ? [...taints, { key, value: 'present', effect: 'NoSchedule' }] : taints;
}

export const GKE: Platform = {
  name: 'gke',
  description: 'GKE Standard: reservations in bands of the CPUs and the memory',
  cloud: 'gcp',
  settings: (host) => ({
    kubeReserved: { cpu: `${cpu(host)}m`, memory: `${memory(host)}Mi`, 'ephemeral-storage': `${storage(host)}Gi` },
    evictionHard: { ...USUAL_THRESHOLDS, 'pid.available': '10%' },
  }),
  taints: ({ machine }) =>
    machine.architecture === 'arm64' ? [{ key: 'kubernetes.io/arch', value: 'arm64', effect: 'NoSchedule' }] : [],
  assumptions: (host) => [
    ...advertisedAssumption(host),
    ...(reservesLess(host) ? ['a node pool that was created at 1.37 or later, and so reserves less'] : []),
  ],
  leavesOpen: (host) =>
    reservesLess(host) && !host.stated.kubeReserved?.has('memory')
      ? {
          fact: 'the version that the node pool was created at',
          values: [['1.37 or later'], ['an earlier one', { predates137: true }]],
          remedy: 'Add `kubectl get node NAME -o yaml` of such a node as a --machine.',
        }
      : undefined,
  recognises: (node) =>
    /-gke\./.test(node.info?.kubeletVersion ?? '') ||
    node.labels.has('cloud.google.com/gke-nodepool') ||
    reservesAsOn('gcp', node, tieredCpu),
};

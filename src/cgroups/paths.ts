/** Where each cgroup is, below the cgroup mount. */
import { posix } from 'node:path';
import type { KubeletConfig } from '../model/kubelet-config.js';
import { podKey, type QosClass, type StoredPod } from '../pod/pod.js';
import type { Cgroup, NodeFacts } from './writes.js';

/** Guaranteed pods have no tier of their own. */
const TIERS: Record<QosClass, readonly string[]> = {
  Guaranteed: [],
  Burstable: ['burstable'],
  BestEffort: ['besteffort'],
};

const namesIn = (path: string): string[] => posix.normalize(`/${path}`).split('/').filter(Boolean);

/** systemd nests slices by the dashes in their names, so a dash inside a name becomes an underscore. */
function pathOf(config: KubeletConfig, names: readonly string[]): string {
  if (config.cgroupDriver === 'cgroupfs') return `/${names.join('/')}`;
  const escaped = names.map((name) => name.replaceAll('-', '_'));
  return escaped.map((_, depth) => `/${escaped.slice(0, depth + 1).join('-')}.slice`).join('');
}

const tierNames = (config: KubeletConfig, qosClass: QosClass): string[] => [
  ...namesIn(config.cgroupRoot),
  'kubepods',
  ...TIERS[qosClass],
];

/** The parent of a class's pods: kubepods itself for Guaranteed. */
export function tierCgroup(config: KubeletConfig, qosClass: QosClass): Cgroup {
  return { owner: ['kubepods', ...TIERS[qosClass]].join('/'), path: pathOf(config, tierNames(config, qosClass)) };
}

export function podCgroup(config: KubeletConfig, pod: StoredPod): Cgroup {
  return { owner: `pod:${podKey(pod)}`, path: pathOf(config, [...tierNames(config, pod.qosClass), `pod${pod.uid}`]) };
}

/** Under systemd only the last element of the configured path counts, and it is taken as a slice. */
export function reservedCgroup(config: KubeletConfig, owner: 'system' | 'kube'): Cgroup {
  const names = namesIn(config[`${owner}ReservedCgroup`]);
  const slice = (names.at(-1) ?? '').replace(/\.slice$/, '').split('-');
  return { owner: `${owner}-reserved`, path: pathOf(config, config.cgroupDriver === 'systemd' ? slice : names) };
}

export interface RuntimeCgroups {
  /** The one that holds the processes. */
  readonly leaf: Cgroup;
  /** The systemd scope around it, where the runtime makes two. */
  readonly scope?: Cgroup;
  /** CRI-O's monitor process, where it lives inside the pod. */
  readonly monitor?: Cgroup;
}

/** CRI-O starts no pause process unless the containers share its PID namespace. */
export const hasPauseProcess = ({ runtime }: NodeFacts, pod: StoredPod): boolean =>
  runtime.cri === 'containerd' || pod.spec.shareProcessNamespace === true;

/** The cgroups of a container or, without a container's name, of the pod's sandbox. */
export function runtimeCgroups(node: NodeFacts, pod: StoredPod, id: string, container?: string): RuntimeCgroups {
  const { config, runtime } = node;
  const parent = podCgroup(config, pod).path;
  const owner = container === undefined ? `sandbox:${podKey(pod)}` : `container:${podKey(pod)}/${container}`;
  const crio = runtime.cri === 'cri-o';
  if (container === undefined && !hasPauseProcess(node, pod)) return { leaf: { owner, path: `${parent}/crio-${id}` } };
  if (config.cgroupDriver === 'cgroupfs') {
    if (!crio) return { leaf: { owner, path: `${parent}/${id}` } };
    const monitor = { owner: `conmon:${owner}`, path: `${parent}/crio-conmon-${id}` };
    return { leaf: { owner, path: `${parent}/crio-${id}` }, monitor };
  }
  const path = `${parent}/${crio ? 'crio' : 'cri-containerd'}-${id}.scope`;
  if (!runtime.innerCgroup) return { leaf: { owner, path } };
  return { leaf: { owner, path: `${path}/container` }, scope: { owner: `scope:${owner}`, path } };
}

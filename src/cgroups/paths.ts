/** Where each cgroup is, below the cgroup mount. */
import type { KubeletConfig } from '../model/kubelet-config.js';
import { containerOwner, podOwner } from '../model/owner.js';
import { podKey, type QosClass, type StoredPod } from '../pod/pod.js';
import { oncePer } from '../util/memo.js';
import type { Cgroup, NodeFacts } from './writes.js';

/** Guaranteed pods have no tier of their own. */
const TIERS: Record<QosClass, readonly string[]> = {
  Guaranteed: [],
  Burstable: ['burstable'],
  BestEffort: ['besteffort'],
};

/** As Linux reads a path: a backslash is part of a name, as in systemd's `\x2d`. */
function namesIn(path: string): string[] {
  const names: string[] = [];
  for (const name of path.split('/')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return names;
}

/** systemd nests slices by the dashes in their names, so a dash inside a name becomes an underscore. */
function childPath({ cgroupDriver }: KubeletConfig): (parent: string, name: string) => string {
  if (cgroupDriver === 'cgroupfs') return (parent, name) => `${parent}/${name}`;
  return (parent, name) => {
    const prefix = parent && `${parent.slice(parent.lastIndexOf('/') + 1, -'.slice'.length)}-`;
    return `${parent}/${prefix}${name.replaceAll('-', '_')}.slice`;
  };
}

const tiersOf = oncePer((config: KubeletConfig): Record<QosClass, Cgroup> => {
  const tier = (qosClass: QosClass): Cgroup => {
    const names = ['kubepods', ...TIERS[qosClass]];
    return { owner: names.join('/'), path: [...namesIn(config.cgroupRoot), ...names].reduce(childPath(config), '') };
  };
  return { Guaranteed: tier('Guaranteed'), Burstable: tier('Burstable'), BestEffort: tier('BestEffort') };
});

/** The parent of a class's pods: kubepods itself for Guaranteed. */
export const tierCgroup = (config: KubeletConfig, qosClass: QosClass): Cgroup => tiersOf(config)[qosClass];

const podsOf = oncePer((config: KubeletConfig) =>
  oncePer((pod: StoredPod): Cgroup => {
    const parent = tierCgroup(config, pod.qosClass);
    return { owner: podOwner(podKey(pod)), path: childPath(config)(parent.path, `pod${pod.uid}`), parent };
  }),
);

export const podCgroup = (config: KubeletConfig, pod: StoredPod): Cgroup => podsOf(config)(pod);

/** Under systemd only the last element of the configured path counts, and it is taken as a slice. */
export function reservedCgroup(config: KubeletConfig, owner: 'system' | 'kube'): Cgroup {
  const names = namesIn(config[`${owner}ReservedCgroup`]);
  const slice = (names.at(-1) ?? '').replace(/\.slice$/, '').split('-');
  return {
    owner: `${owner}-reserved`,
    path: (config.cgroupDriver === 'systemd' ? slice : names).reduce(childPath(config), ''),
  };
}

export const below = (parent: Cgroup, name: string, owner: string): Cgroup => ({
  owner,
  path: `${parent.path}/${name}`,
  parent,
});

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
  const parent = podCgroup(config, pod);
  const owner = container === undefined ? `sandbox:${podKey(pod)}` : containerOwner(podKey(pod), container);
  const crio = runtime.cri === 'cri-o';
  if (container === undefined && !hasPauseProcess(node, pod)) return { leaf: below(parent, `crio-${id}`, owner) };
  if (config.cgroupDriver === 'cgroupfs') {
    if (!crio) return { leaf: below(parent, id, owner) };
    return { leaf: below(parent, `crio-${id}`, owner), monitor: below(parent, `crio-conmon-${id}`, `conmon:${owner}`) };
  }
  const name = `${crio ? 'crio' : 'cri-containerd'}-${id}.scope`;
  if (runtime.monitorInPod)
    return { leaf: below(parent, name, owner), monitor: below(parent, `crio-conmon-${id}.scope`, `conmon:${owner}`) };
  if (!runtime.innerCgroup) return { leaf: below(parent, name, owner) };
  const scope = below(parent, name, `scope:${owner}`);
  return { leaf: below(scope, 'container', owner), scope };
}

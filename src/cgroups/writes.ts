/** What the kubelet and the container runtime do to the cgroup tree, as data. */
import type { NodeResources } from '../kubelet/allocatable.js';
import type { KubeletConfig } from '../model/kubelet-config.js';
import type { Machine } from '../model/machine.js';
import type { Traced } from '../model/reason.js';
import type { Runtime } from '../model/runtimes.js';

/** All that the values depend on, besides the pod. */
export interface NodeFacts {
  readonly machine: Machine;
  readonly config: KubeletConfig;
  readonly runtime: Runtime;
  readonly resources: NodeResources;
}

export interface Cgroup {
  /** Whose it is: `kubepods/burstable`, `pod:default/web`, `container:default/web/app`. */
  readonly owner: string;
  readonly path: string;
  /** Absent above the pods, where the node's settings decide what lies in what. */
  readonly parent?: Cgroup;
}

/** A value of `undefined` writes nothing, and says why. */
export type FileValue = readonly [file: string, value: Traced];

export type Write =
  | { readonly op: 'create'; readonly cgroup: Cgroup; readonly holdsCgroups: boolean }
  /** Below a cgroup that has processes, which can therefore pass on its cpuset alone. */
  | { readonly op: 'nest'; readonly cgroup: Cgroup }
  | { readonly op: 'write'; readonly cgroup: Cgroup; readonly values: readonly FileValue[] }
  | { readonly op: 'start'; readonly cgroup: Cgroup; readonly oomScoreAdj: Traced<number> }
  /** With everything below it. */
  | { readonly op: 'remove'; readonly cgroup: Cgroup };

export function writesOf(cgroup: Cgroup, values: readonly FileValue[]): Write[] {
  return values.length === 0 ? [] : [{ op: 'write', cgroup, values }];
}

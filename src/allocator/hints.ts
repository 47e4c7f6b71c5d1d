/**
 * A resource's topology hints, described by the numbers that they follow from and never listed: a machine with 64 NUMA
 * nodes has 2^64 masks. The allocator reads a description during the call and keeps nothing of it.
 * A resource with no preference is simply left out of the merge.
 */
import type { CpuSet } from '../model/cpuset.js';

/** A mask is a hint if it holds every reusable CPU and, with the free CPUs on it, `count` in all. */
export interface CpuHints {
  readonly kind: 'cpus';
  readonly count: number;
  readonly free: CpuSet;
  readonly reusable: CpuSet;
  /** A mask on the fewest sockets is preferred whatever its size. */
  readonly alignBySocket: boolean;
}

/** The devices of one resource that name the same NUMA nodes. Devices without locality are in no group. */
export interface DeviceGroup {
  readonly nodes: CpuSet;
  /** Of any health and owner. */
  readonly total: number;
  /** Not counting the reusable ones. */
  readonly free: number;
  readonly reusable: number;
}

/** A mask is a hint if it touches every reusable device, and `count` free or reusable ones. */
export interface DeviceHints {
  readonly kind: 'devices';
  readonly count: number;
  /** The NUMA nodes that masks range over. */
  readonly universe: CpuSet;
  readonly groups: readonly DeviceGroup[];
}

/** One requested type: `memory` or a size of huge pages. The tables hold bytes and are indexed by NUMA node id. */
export interface MemoryDemand {
  readonly bytes: number;
  readonly allocatable: ArrayLike<number>;
  readonly free: ArrayLike<number>;
}

/** What the pod's init containers leave for reuse on exactly these nodes. */
export interface ReusableMemory {
  readonly nodes: CpuSet;
  /** One figure for each of the `demands`, in their order. */
  readonly bytes: readonly number[];
}

/**
 * The hints are the sets of untouched nodes, the nodes in use alone and the whole groups that have room for every
 * demand. The merge counts the list once for each demand, and takes a list with no hint for no preference.
 */
export interface MemoryHints {
  readonly kind: 'memory';
  /** At least one. */
  readonly demands: readonly MemoryDemand[];
  /** By NUMA node id: the node's `cells` if it has assignments, else `undefined`. */
  readonly cells: readonly (CpuSet | undefined)[];
  readonly reusable: readonly ReusableMemory[];
}

/** One preferred hint, as for memory that is already assigned. Copies of it would change nothing. */
export interface FixedHint {
  readonly kind: 'fixed';
  readonly nodes: CpuSet;
}

/** The empty list: nothing fits. */
export interface NoHints {
  readonly kind: 'impossible';
}

export type HintList = CpuHints | DeviceHints | MemoryHints | FixedHint | NoHints;

/** The topology manager's policies that merge hints; `none` does not. */
export type MergePolicy = 'best-effort' | 'restricted' | 'single-numa-node';

export interface MergeOptions {
  readonly policy: MergePolicy;
  /** `prefer-closest-numa-nodes`. Every NUMA node must then have its distances. */
  readonly preferClosest: boolean;
}

export interface Merged {
  readonly outcome: 'merged';
  /** The policy's verdict. */
  readonly admit: boolean;
  /** What the managers are handed; `undefined` is no affinity. It is not searched for when the verdict is no. */
  readonly nodes: CpuSet | undefined;
  readonly preferred: boolean;
}

/** There is no exact answer, and the allocator gives no other kind. */
export interface Undecided {
  readonly outcome: 'undecided';
  /** `budget` and `size` are limits of ours; `hang` and `crash` are what the kubelet would do. */
  readonly cause: 'budget' | 'size' | 'hang' | 'crash';
  /** One line with no final full stop. */
  readonly message: string;
}

export type BestHint =
  | { readonly outcome: 'found'; readonly nodes: CpuSet; readonly preferred: boolean }
  | { readonly outcome: 'none' }
  | Undecided;

/** What a list offers on its own, for explanations. */
export interface HintSummary {
  readonly outcome: 'summarised';
  /** The number of NUMA nodes in a preferred hint, which follows from capacity alone; 0 if there is no such number. */
  readonly preferredSize: number;
  /** The narrowest hint, then the lowest; `undefined` if the list is empty. */
  readonly narrowest: CpuSet | undefined;
}

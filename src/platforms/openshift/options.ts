/** What OpenShift's own objects choose for a node, beside the kubelet's fields. */

import type { CpuSet } from '../../model/cpuset.js';
import type { Source } from '../../model/source.js';
import type { Labels } from '../../pod/scheduling.js';

export interface Pages {
  readonly pageBytes: number;
  readonly count: number;
  /** Without one, they are dealt to all NUMA nodes. */
  readonly node?: number | undefined;
  readonly source: Source;
}

export interface PerformanceProfile {
  readonly name: string;
  readonly reserved: CpuSet;
  readonly isolated: CpuSet;
  /** Otherwise the kernel balances no load over the isolated CPUs, whatever a pod asks. */
  readonly balancesIsolated: boolean;
  readonly offlined: CpuSet;
  readonly ovsDpdk: CpuSet;
  readonly topologyPolicy: string;
  readonly pages: readonly Pages[];
  readonly nodeSelector: Labels;
  /** Commands that are run in a pinned container go to one of its CPUs. */
  readonly pinsExec: boolean;
  /** CPUs and memory are left to DRA drivers, so the kubelet's managers are off. */
  readonly leavesToDra: boolean;
  readonly source: Source;
}

export interface OpenShiftOptions {
  /** A KubeletConfig's `autoSizingReserved`. */
  readonly autoSizing?: boolean;
  readonly profile?: PerformanceProfile;
  /** The profile lay among the manifests, and the node has no labels to say that it is this node's. */
  readonly isProfileAssumed?: boolean;
  /** Workload partitioning is on. */
  readonly isPartitioned?: boolean;
}

/** What `tune --usage` found. Amounts to set are Kubernetes quantities; measurements are millicores and bytes. */
import type { Warning } from '../../../model/diagnostic.js';
import type { QosClass } from '../../../pod/pod.js';
import type { NodeSummary } from '../../node-summary.js';
import type { MayLackPods } from '../../unknown-pods.js';

export interface Amounts {
  readonly cpu?: string;
  readonly memory?: string;
}

export interface Block {
  readonly requests?: Amounts;
  readonly limits?: Amounts;
}

export interface Measured {
  readonly samples: number;
  readonly seconds: number;
  readonly mean: number;
  /** p90 of CPU, p99 of memory. */
  readonly high: number;
  readonly peak: number;
  /** The peak in each of the equal parts of `seconds`; null where nothing was measured. */
  readonly plot: readonly (number | null)[];
}

/** What the measured series meets under the cgroup values of one set of sizes. A share is of the samples, from 0 to 1. */
export interface Replay {
  /** The times that it rises past `memory.max`. */
  readonly kills: number;
  /** Above `cpu.max` or its own CPUs. Bursts within a sample come on top. */
  readonly throttledShare: number;
  /** Above `memory.high`. */
  readonly slowedShare: number;
}

/** `requests` and `limits` are the recommendation, and absent if there is none. */
export interface TunedContainer extends Block {
  readonly name: string;
  readonly now: Block;
  readonly measured: {
    readonly cpu?: Measured;
    readonly memory?: Measured;
    readonly oomKills: number;
    /** The mean share of periods, if the source has it. */
    readonly throttledShare?: number;
  };
  /** Why each resource gets what it gets, or nothing. */
  readonly reasons: { readonly cpu: string; readonly memory: string };
  readonly replay?: { readonly now?: Replay; readonly recommended: Replay };
}

export interface Budget {
  /** Absent if the budget is new. */
  readonly now?: Block;
  readonly reasons: { readonly cpu?: string; readonly memory?: string };
  /** For each pod, against sizing its containers one by one. Absent if it had a budget. */
  readonly saves?: { readonly millicores: number; readonly bytes: number; readonly limitBytes: number };
  readonly replay: Replay;
}

export interface TriedResize {
  readonly pod: string;
  /** `restart`: containers restart in the same pod. `replace`: only a new pod can have these sizes. */
  readonly outcome: 'in-place' | 'deferred' | 'restart' | 'replace' | 'undecided';
  readonly message?: string;
}

export interface TunedWorkload {
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  readonly kind: string;
  readonly replicas: number;
  /** Replaced pods included. */
  readonly measuredPods: number;
  /** `refused`: no new sizes passed the API server and the node. */
  readonly outcome: 'sized' | 'unchanged' | 'too-little-history' | 'not-measured' | 'refused';
  /** With the recommendation. Absent if the API server refuses the pod. */
  readonly qosClass?: QosClass;
  readonly containers: readonly TunedContainer[];
  /** The recommended pod-level budget. */
  readonly resources?: Block;
  readonly budget?: Budget;
  /** What must not be missed: why it is refused or held back, what it gives up, and what it does to an autoscaler. */
  /** Its manifest names no namespace, and pods of its name were measured in each of these. */
  readonly measuredIn?: readonly string[] | undefined;
  readonly notes: readonly string[];
  /** For each node that its pods run on. */
  readonly resizes: readonly TriedResize[];
  /** Of requests, over all replicas. Negative if it needs more. */
  readonly saved: { readonly millicores: number; readonly bytes: number };
  readonly patch?: object;
}

export interface UsageTuning extends MayLackPods {
  readonly question: 'usage';
  /** Something was sized, nothing was refused or held back, and the replay kills nothing. */
  readonly ok: boolean;
  /** Of requests. `nodes` is by the scarcer resource, with no allowance for packing, and only for a node that was described. */
  readonly saved: { readonly cores: number; readonly gibibytes: number; readonly nodes?: number };
  readonly stepSeconds: number;
  readonly workloads: readonly TunedWorkload[];
  readonly node: NodeSummary;
  readonly warnings: readonly Warning[];
}

/** What `tune --policies` found. */
import type { Warning } from '../../../model/diagnostic.js';
import type { KubeletConfiguration } from '../../../model/print-config.js';
import type { Dependence } from '../../../model/unknowns.js';
import type { NodeSummary } from '../../node-summary.js';
import type { MayLackPods } from '../../unknown-pods.js';

/** Means over the orders. A pod and those that replace it count as one, with the worst that befalls any of them. */
export interface Score {
  /** Refused, preempted, or left with a container that cannot start. */
  readonly rejected: number;
  /** Never rejected, but without the pinning or alignment that they need. */
  readonly misaligned: number;
  /** Of the pods that need either and are not rejected, from 0 to 1; `null` if there are none. */
  readonly alignedShare: number | null;
  readonly strandedCpus: number;
  readonly strandedDevices: number;
  /** The number of orders in which any pod is rejected. */
  readonly failedOrders: number;
  /** What `rejected` is made of, most first. */
  readonly rejections: readonly { readonly workload: string; readonly reason: string; readonly mean: number }[];
}

export interface PolicyCandidate extends Score {
  /** Every setting that is stated, a platform's included. */
  readonly kubelet: KubeletConfiguration;
  /** What differs from the present settings, as `--set` takes it. */
  readonly set: readonly string[];
  /** The new settings do not go with the managers' checkpoints. */
  readonly needsDrain: boolean;
  /** Against the present settings, as phrases. */
  readonly givesUp: readonly string[];
}

export type Present = { readonly kubelet: KubeletConfiguration } & (
  | ({ readonly outcome: 'scored' } & Score)
  | { readonly outcome: 'not-started'; readonly message: string }
  | { readonly outcome: 'undecided' }
);

export interface PolicyTuning extends MayLackPods {
  readonly question: 'policies';
  /** There is a best, and every pod had a part in choosing it. */
  readonly ok: boolean;
  readonly outcome: 'change' | 'keep' | 'undecided';
  /** The settings with which the kubelet starts. Each played every order. */
  readonly tried: number;
  readonly orders: number;
  readonly seed: number;
  readonly pods: number;
  /** How many of them need pinning or alignment. */
  readonly needy: number;
  /** Pods that the API server refuses. */
  readonly leftOut: readonly { readonly pod: string; readonly message: string }[];
  /** What the pods together ask for more of than the node has, so that no setting admits them all. */
  readonly short: readonly string[];
  /** The name of the PerformanceProfile from which the present settings come. */
  readonly profile?: string | undefined;
  readonly present: Present;
  /** Best first, and none if the outcome is `undecided`. */
  readonly candidates: readonly PolicyCandidate[];
  /** Unknown facts of the node on which the outcome hangs, or else only the present settings' score. */
  readonly dependsOn?: readonly Dependence[];
  /** If those are one setting's scores: its `set`, which is empty for the present settings. */
  readonly doubted?: readonly string[];
  readonly node: NodeSummary;
  readonly warnings: readonly Warning[];
}

/** The parts of a pod and a Node that say where the pod may run. Names are the API's. */

export type Labels = ReadonlyMap<string, string>;

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** `matchLabels` is folded into the expressions, as `In`. An empty list matches everything. */
export type LabelSelector = readonly Requirement[];

export interface NodeSelectorTerm {
  readonly matchExpressions: readonly Requirement[];
  readonly matchFields: readonly Requirement[];
}

export interface PodAffinityTerm {
  /** Absent matches no pod. */
  readonly labelSelector?: LabelSelector;
  readonly topologyKey: string;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: LabelSelector;
  readonly matchLabelKeys?: readonly string[];
  readonly mismatchLabelKeys?: readonly string[];
}

export interface Weighted<Term> {
  readonly weight: number;
  readonly term: Term;
}

export interface Terms<Term> {
  /** Absent when nothing is required. */
  readonly required?: readonly Term[];
  readonly preferred: readonly Weighted<Term>[];
}

export interface Affinity {
  readonly node?: Terms<NodeSelectorTerm>;
  readonly pod?: Terms<PodAffinityTerm>;
  readonly antiPod?: Terms<PodAffinityTerm>;
}

export interface SpreadConstraint {
  readonly maxSkew: number;
  readonly topologyKey: string;
  readonly whenUnsatisfiable: string;
  /** Absent matches no pod. */
  readonly labelSelector?: LabelSelector;
  readonly minDomains?: number;
  readonly nodeAffinityPolicy?: string;
  readonly nodeTaintsPolicy?: string;
  readonly matchLabelKeys?: readonly string[];
}

export interface Toleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
  readonly tolerationSeconds?: number;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

/** GKE gives pods the second in a cluster that optimises for utilisation. It is the default one with other scores. */
export const hasUsualFilters = (schedulerName: string | undefined): boolean =>
  !schedulerName || schedulerName === 'default-scheduler' || schedulerName === 'gke.io/optimize-utilization-scheduler';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';

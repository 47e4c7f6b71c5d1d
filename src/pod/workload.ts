import type { Problem } from '../model/diagnostic.js';
import { titleOf } from '../model/phrases.js';
import type { Source } from '../model/source.js';
import { isFinished, type Pod } from './pod.js';
import type { LabelSelector } from './scheduling.js';

/** How a controller replaces the pods of an older template. An amount is a count, or a percentage such as `25%`. */
export interface Strategy {
  readonly type: 'RollingUpdate' | 'Recreate' | 'OnDelete';
  readonly maxSurge?: number | string;
  readonly maxUnavailable?: number | string;
  /** A StatefulSet leaves this many of its first pods as they are. */
  readonly partition?: number;
  /** A StatefulSet's `podManagementPolicy` is `Parallel`. */
  readonly isParallel?: boolean;
  /** No old pod goes until all the new ones run. */
  readonly keepsAll?: boolean;
}

/** The use of a resource at which an autoscaler adds pods. */
export interface AutoscalerTarget {
  readonly resource: string;
  /** Absent for the whole pod. */
  readonly container?: string | undefined;
  /** In percent of the request. */
  readonly utilization?: number | undefined;
}

/** A HorizontalPodAutoscaler, a KEDA ScaledObject, or an operator that scales its own pods. */
export interface Autoscaler {
  readonly kind: string;
  readonly name: string;
  /** In pods. The maximum may be infinite. */
  readonly min: number;
  readonly max: number;
  readonly targets: readonly AutoscalerTarget[];
  readonly source: Source;
}

/** Anything that makes pods. A bare Pod is a workload of kind `Pod`, and is its own template. */
export interface Workload {
  /** `Deployment`, `DaemonSet`, or a custom resource's kind. */
  readonly kind: string;
  readonly namespace: string;
  /** A custom resource with several templates gives one workload for each: `pi-launcher`, `pi-worker`. */
  readonly name: string;
  /** The pods that run at one time; for a DaemonSet, on each node. */
  readonly replicas: number;
  /** Its name is the stem of the pods' names. */
  readonly template: Pod;
  /** A StatefulSet's `ordinals.start`. */
  readonly firstOrdinal?: number;
  /** `spec.selector` of a Deployment, ReplicaSet, ReplicationController or StatefulSet. */
  readonly selector?: LabelSelector;
  /** Absent if a new template replaces no pod. */
  readonly strategy?: Strategy;
  /** For a live pod or ReplicaSet: the workload that it is a part of, if that is in the input. */
  readonly controller?: Workload;
  /** For a live pod: the template that it was made from, if that is in the input. */
  readonly madeFrom?: Pod;
  /** Only its live pods are in the input, and its template is one of them. */
  readonly isInferred?: boolean;
  /** For a Pod's manifest: the live pod of the same name. */
  readonly replaces?: Pod;
  /** For a live pod or ReplicaSet, that of the workload which it is a part of. */
  readonly autoscaler?: Autoscaler | undefined;
  /** Its pods come in runs of `size`, each with its own value of `label`: `STEM-0`, `STEM-1`… */
  readonly parts?: { readonly size: number; readonly label: string; readonly stem: string } | undefined;
  /** The names of the workloads of its kind whose pods must have completed before it makes any. */
  readonly after?: readonly string[] | undefined;
  /** An operator makes its pods, and any live ones of it are among them. */
  readonly isOperated?: boolean;
}

/** A pod or patch that the API server could not decode, which it answers with 400. */
export interface Undecodable {
  readonly undecodable: readonly Problem[];
  /** A pod's `NAMESPACE/NAME`, if that much can be read. */
  readonly key?: string;
}

export const isUndecodable = (value: object): value is Undecodable => 'undecodable' in value;

/**
 * `name` is `NAMESPACE/NAME`. A ReplicaSet that is named after a pod template's hash stands for its Deployment, and a
 * ReplicationController for its DeploymentConfig.
 */
export function workloadOf({ namespace, name, owner, labels, annotations }: Pod): { kind: string; name: string } {
  if (!owner) return { kind: 'Pod', name: `${namespace}/${name}` };
  if (owner.kind === 'ReplicationController') {
    const config = annotations.get('openshift.io/deployment-config.name') ?? labels.get('deploymentconfig');
    if (config && owner.name.startsWith(`${config}-`))
      return { kind: 'DeploymentConfig', name: `${namespace}/${config}` };
  }
  const suffix = `-${labels.get('pod-template-hash')}`;
  return owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix)
    ? { kind: 'Deployment', name: `${namespace}/${owner.name.slice(0, -suffix.length)}` }
    : { kind: owner.kind, name: `${namespace}/${owner.name}` };
}

/** The title of the workload that this is or, for a pod or a ReplicaSet, is a part of. */
export const familyOf = ({ kind, name, template }: Workload): string =>
  titleOf(workloadOf(kind === 'Pod' ? template : { ...template, owner: { kind, name } }));

/** A count of pods or, as `25%`, a share of `pods`. */
export const podCountOf = (
  amount: number | string = 0,
  pods: number,
  round: (exact: number) => number = Math.ceil,
): number => (typeof amount === 'number' ? amount : round((Number.parseInt(amount, 10) * pods) / 100));

export const isActive = ({ template }: Workload): boolean => !isFinished(template) && !template.terminating;

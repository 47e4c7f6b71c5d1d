import type { Problem } from '../model/diagnostic.js';
import type { Pod } from './pod.js';
import type { LabelSelector } from './scheduling.js';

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
}

/** A pod or patch that the API server could not decode, which it answers with 400. */
export interface Undecodable {
  readonly undecodable: readonly Problem[];
  /** A pod's `NAMESPACE/NAME`, if that much can be read. */
  readonly key?: string;
}

export const isUndecodable = (value: object): value is Undecodable => 'undecodable' in value;

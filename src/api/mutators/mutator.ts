/** What an admission plugin or webhook that changes new pods looks like. */
import type { Warning } from '../../model/diagnostic.js';
import type { Cloud } from '../../model/instance-type.js';
import type { Gates, Release } from '../../model/releases.js';
import type { ClusterObjects, Namespace } from '../../pod/objects.js';
import type { Pod, PodSpec } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import type { Fault } from '../faults.js';

export interface Surroundings {
  readonly objects: ClusterObjects;
  readonly release: Release;
  readonly gates: Gates;
  /** Whose managed control plane this is. */
  readonly provider: Cloud | undefined;
  /** The pod's own, if it is in the input. */
  readonly namespace: Namespace | undefined;
}

export interface Mutated {
  /** With a supplier for each amount that is new. */
  readonly spec: PodSpec;
  /** Those that the pod gains. */
  readonly annotations?: Labels | undefined;
  /** Refuses the pod. */
  readonly fault?: Fault | undefined;
  readonly warnings?: readonly Warning[] | undefined;
}

export interface Mutation {
  /** All that `apply` takes from the pod's metadata. Pods of one spec, namespace and key share one result. */
  readonly key: string;
  /** It is a plugin of the API server, and so is not followed by another round of defaults. */
  readonly isBuiltIn?: boolean;
  /** The spec has its defaults, and what earlier mutations did. */
  apply(spec: PodSpec): Mutated;
}

/** Undefined for a pod that it leaves alone. It is asked about each new pod, so that answer must be cheap. */
export type Mutator = (pod: Pod, surroundings: Surroundings) => Mutation | undefined;

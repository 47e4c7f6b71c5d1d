import type { Checkpoints } from '../model/checkpoints.js';
import type { NodeSpec } from '../model/node-spec.js';
import type { StoredPod } from './pod.js';

/** A pod that is on the node already. Its two copies differ while a resize waits. */
export interface Resident {
  readonly desired: StoredPod;
  readonly allocated: StoredPod;
}

/** A node as it is now, in the middle of its life. */
export interface StartingState {
  readonly checkpoints: Checkpoints;
  /** The UIDs of the pods that the checkpoints name. Any that is neither resident nor unlisted has ended. */
  readonly holders: ReadonlySet<string>;
  /** By UID, oldest first. */
  readonly residents: ReadonlyMap<string, Resident>;
  /** The pods known only by UID, each with as much of its requests as the checkpoints show, as `amountOf` counts. */
  readonly unlisted: ReadonlyMap<string, ReadonlyMap<string, bigint>>;
}

/** A kubelet that starts from this carries on from `state`, if there is one. */
export interface NodeSpecWithState extends NodeSpec {
  readonly state?: StartingState | undefined;
}

import type { StoredResources } from '../api/stored-resources.js';
import { storedResources } from '../api/stored-resources.js';
import type { ApiRefusal } from '../api/verdict.js';
import type { ClaimedDevice } from '../claims/verdicts.js';
import type { Step } from '../input/own/steps.js';
import type { Diagnosis } from '../model/diagnosis.js';
import type { Problem, Warning } from '../model/diagnostic.js';
import { podOwner } from '../model/owner.js';
import type { Dependence } from '../model/unknowns.js';
import type { QosClass, StoredPod } from '../pod/pod.js';
import type { Undecodable } from '../pod/workload.js';
import type { ResizeStatus } from './pod-status.js';
import type { TreeChange } from './tree.js';

/**
 * - Of `create`: `admitted`, `pending` (for its claims), `rejected` (by the kubelet) or `invalid` (by the API server).
 * - Of `resize`: `resized`, `deferred`, `infeasible` or `invalid`.
 * - Of the rest: `done`; or `failed`, as on a container that is not running or a kubelet that does not start.
 * - `undecided`: upstream would hang or crash, or it is not modelled, and the node is unchanged. With `dependsOn`, the
 *   later steps go on from the assumed values.
 */
export type Outcome =
  | 'admitted'
  | 'pending'
  | 'rejected'
  | 'invalid'
  | 'undecided'
  | 'resized'
  | 'deferred'
  | 'infeasible'
  | 'done'
  | 'failed';

/** What a step did to a pod that it did not name, or to one whose resize had been waiting. */
export interface Effect {
  readonly pod: string;
  readonly event: 'preempted' | 'killed' | 'resized';
  readonly reason?: string;
  readonly message?: string;
  readonly restarted?: readonly string[];
}

/** What came of a step, apart from its marks on the tree. */
export interface Verdict {
  readonly outcome: Outcome;
  /**
   * The kubelet's reason, when rejected. In the order of its checks:
   * 1. `SysctlForbidden`
   * 2. `TopologyAffinityError`, `SMTAlignmentError`, `EmptyPodSharedPoolError`, `UnexpectedAdmissionError`
   * 3. `PodOSSelectorNodeLabelDoesNotMatch`, `PodOSNotSupported`
   * 4. `OutOfpods`, `OutOfcpu`, `OutOfmemory`, and so on for each resource
   * 5. `NodeAffinity`, `NodeName`, `NodePorts`, `TaintToleration`
   * 6. `PodLevelResourcesNotSupported`
   */
  readonly reason?: string;
  /** Upstream's words, when the answer is no. */
  readonly message?: string;
  /** The API server's status code, when invalid. */
  readonly code?: number;
  /** The paths of the fields at fault, and the API server's text for each fault. */
  readonly fields?: readonly string[];
  readonly errors?: readonly string[];
  /** The same faults, each with its place in the input and a remedy. */
  readonly problems?: readonly Problem[];
  /** A patch with the same intent that the API server accepts. */
  readonly correctedPatch?: object;
  /** When pending: why the node cannot serve its device or volume claims. */
  readonly claims?: Diagnosis;
  readonly claimedDevices?: readonly ClaimedDevice[];
  readonly qosClass?: QosClass;
  /** As the API server stored them. */
  readonly resources?: StoredResources;
  /** The containers that a resize restarted. */
  readonly restarted?: readonly string[];
  readonly status?: ResizeStatus;
  /** When undecided because the node is described in part: the facts that would decide it. */
  readonly dependsOn?: readonly Dependence[];
}

export interface StepResult extends Verdict {
  readonly step: Exclude<Step['kind'], 'createWorkload'>;
  /** `NAMESPACE/NAME`, with `/CONTAINER` where the step names one; for a restart, the kubelet's version. */
  readonly subject: string;
  /** The answer is yes: it did what was asked, and killed no pod by a restart. */
  readonly ok: boolean;
  readonly effects: readonly Effect[];
  /** In the order that they happened. A write that changed nothing is left out. */
  readonly writes: readonly TreeChange[];
  /** Of a resize, by file, for each limit that changed both in the pod and in a container. */
  readonly writeOrder?: Readonly<Record<string, 'pod-first' | 'containers-first'>>;
  readonly warnings: readonly Warning[];
}

export function wentThrough({ outcome, status }: Verdict, effects: readonly Effect[]): boolean {
  const stuck = outcome === 'resized' && status?.conditions.length !== 0;
  return (
    ['admitted', 'resized', 'done'].includes(outcome) && !stuck && effects.every(({ event }) => event !== 'killed')
  );
}

/** For each file that changed both in a pod and in one of its containers that kept running, which went first. */
export function writeOrderOf(writes: readonly TreeChange[], pod: string): StepResult['writeOrder'] {
  const made = new Set(writes.flatMap(({ op, owner }) => (op === 'create' ? owner : [])));
  const order: Record<string, 'pod-first' | 'containers-first'> = {};
  for (const [index, write] of writes.entries()) {
    if (write.op !== 'write' || write.owner !== podOwner(pod) || write.file === 'cpu.weight') continue;
    const container = writes.findIndex(
      (other) =>
        other.op === 'write' &&
        other.file === write.file &&
        other.owner.startsWith(`container:${pod}/`) &&
        !made.has(other.owner),
    );
    if (container >= 0) order[write.file] = index < container ? 'pod-first' : 'containers-first';
  }
  return order;
}

/** Why a pod that the kubelet admitted never runs, if so: the runtime or the kernel refuses it. */
export const startFault = (warnings: readonly Warning[]): string | undefined =>
  warnings.find(({ id }) => id === 'container-cannot-start' || id === 'cgroup-write-refused')?.message;

export const storedVerdict = (pod: StoredPod): Pick<Verdict, 'qosClass' | 'resources'> => ({
  qosClass: pod.qosClass,
  resources: storedResources(pod),
});

export function refusedVerdict({ code, message, errors, fields, problems, correctedPatch }: ApiRefusal): Verdict {
  return { outcome: 'invalid', code, message, fields, errors, problems, correctedPatch };
}

export function undecodableVerdict({ undecodable: problems }: Undecodable): Verdict {
  return { outcome: 'invalid', code: 400, message: problems.map(({ message }) => message).join('; '), problems };
}

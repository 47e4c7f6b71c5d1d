/** What `fit` answers. Amounts are millicores for cpu and whole units for the rest; pods are `NAMESPACE/NAME`. */

import type { ChosenDevice, ClaimFailure } from '../../claims/verdicts.js';
import type { Skipped } from '../../input/manifests/objects.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import type { Problem, Warning } from '../../model/diagnostic.js';
import type { Dependence } from '../../model/unknowns.js';
import type { Strategy } from '../../pod/workload.js';
import type { Failure, Shortage } from '../../scheduler/filters.js';
import type { MayLackPods } from '../unknown-pods.js';

/**
 * - `placed`: it gets a node, and that node's kubelet admits it or is not known.
 * - `preempts`: it gets a node once `victims` are evicted.
 * - `preempted`: it got a node, and then lost it to a later pod.
 * - `rejected`: it is bound, and that is the kubelet's answer.
 * - `undecided`: the kubelet gives no answer, or the answer hangs on something that is not known.
 * - `invalid`: the API server refuses it.
 */
export type FitOutcome = 'placed' | 'preempts' | 'preempted' | 'pending' | 'rejected' | 'undecided' | 'invalid';

export interface FitPod {
  readonly name: string;
  readonly outcome: FitOutcome;
  /** Where the scheduler binds it at the first attempt. */
  readonly node: string | null;
  /**
   * The kubelet's reason, `SchedulingGated`, or one of:
   * - `GangIncomplete`: too few of its gang find room.
   * - `OtherScheduler`: the default scheduler would place it, but it names another.
   * - `ClaimsUnknown`: the input lacks what its claims depend on.
   * - `ClaimsUnserved`: it names a node that cannot serve its claims.
   * - `VolumeElsewhere`: its ReadWriteOnce claim is in use on another node.
   * - `PinningUnknown`: it may be pinned, on a node that runs a pod which the kubelet as described would not admit.
   */
  readonly reason?: string;
  /** Upstream's words, unless it is simply placed. */
  readonly message?: string;
  /** For `VolumeElsewhere`: what may keep it from starting on `node`. */
  readonly mayNotStart?: string;
  readonly feasible?: readonly string[];
  /** Every device of its claims. */
  readonly devices?: readonly ChosenDevice[];
  /** By PersistentVolumeClaim, the existing volume that the scheduler chose. */
  readonly volumes?: Readonly<Record<string, string>>;
  readonly nominatedNode?: string;
  readonly victims?: readonly string[];
  /** How many of the victims break a PodDisruptionBudget. */
  readonly overBudget?: number;
  /** Nodes with the same score whose kubelets rejected it first, after which its controller made it again. */
  readonly rejectedBy?: readonly string[];
  /** The unknown facts that would change this answer, which is then no verdict. */
  readonly dependsOn?: readonly Dependence[];
}

export interface Holder {
  /** `KIND NAMESPACE/NAME`. */
  readonly workload: string;
  readonly pods: number;
  readonly amount: number;
}

/** One node's first failing filter. */
export type Obstacle =
  | Exclude<Failure, { filter: 'resources' | 'ports' | 'taints' | 'node-affinity' | ClaimFailure['filter'] }>
  | ({ readonly filter: ClaimFailure['filter'] } & Diagnosis)
  | {
      readonly filter: 'resources';
      readonly shortages: readonly (Shortage & { readonly holders: readonly Holder[] })[];
    }
  | { readonly filter: 'ports'; readonly port: string; readonly holder: string }
  | { readonly filter: 'taints'; readonly taint: string }
  /** `unmet` has the `nodeSelector` entries that the node lacks; it is empty if the affinity terms are at fault. */
  | { readonly filter: 'node-affinity'; readonly unmet: readonly string[] };

/** Whether a pod would fit if the nodes held nothing but their DaemonSet and static pods. */
export type Prospect =
  | { readonly ever: true; readonly nodes: number }
  | { readonly ever: false; readonly cause: 'no-node-allowed' }
  | { readonly ever: false; readonly cause: 'claims' }
  | {
      readonly ever: false;
      readonly cause: 'too-large';
      /** The node that comes closest. */
      readonly node: string;
      readonly shortages: readonly Shortage[];
    }
  | { readonly ever: false; readonly cause: 'kubelet'; readonly reason: string };

export interface NumaRoom {
  readonly id: number;
  /** What is free to pin, for each resource that the kubelet aligns. */
  readonly free: Readonly<Record<string, number>>;
}

/** Pods of one workload that did not simply get a node, all for the same reason. */
export interface Setback {
  readonly outcome: Exclude<FitOutcome, 'placed'>;
  readonly pods: number;
  /** The first of them, which the rest of this is about. */
  readonly example: FitPod;
  readonly nearest?: readonly { readonly node: string; readonly obstacle: Obstacle }[];
  readonly prospect?: Prospect;
  /** Why its claims stop it before any node is looked at. */
  readonly claims?: Diagnosis;
  /** On the node that rejected it, at that moment. */
  readonly numa?: readonly NumaRoom[];
  readonly problems?: readonly Problem[];
}

/** The replacement of a workload's live pods by those of a changed template. */
export interface Rollout {
  /** `OnDelete` also stands for a paused Deployment, and for kinds that replace no pods. */
  readonly strategy: Strategy['type'];
  /** The first field found to differ, such as `containers[app].image`. */
  readonly changed: string;
  readonly outcome: 'completes' | 'stalls' | 'undecided';
  /** At the end: pods of the new template that run, and pods of an old one that are left. */
  readonly updated: number;
  readonly outdated: number;
}

export interface WorkloadFit {
  readonly kind: string;
  readonly name: string;
  /** Of one pod. */
  readonly requests: Readonly<Record<string, number>>;
  /** Pods that had a node in the input. */
  readonly bound: number;
  /** Pods that had none. */
  readonly unbound: number;
  readonly placed: number;
  /** Pods of the input that its controller deletes, to scale down or to replace them. */
  readonly deleted?: number;
  readonly rollout?: Rollout;
  /** Where the placed ones went. */
  readonly nodes: readonly { readonly name: string; readonly pods: number }[];
  readonly setbacks: readonly Setback[];
}

export interface NodeFit {
  readonly name: string;
  readonly pool: string;
  /** Its machine and kubelet settings are known, so its kubelet judged each pod too. */
  readonly kubeletKnown: boolean;
  readonly allocatable: Readonly<Record<string, number>>;
  readonly requested: Readonly<Record<string, number>>;
}

export interface ResourceUse {
  readonly resource: string;
  readonly allocatable: number;
  readonly requested: number;
  readonly free: number;
  /** Free, but on nodes that can take no further pod of any workload that requests it. */
  readonly stranded: number;
  /** How many nodes strand it for each cause: a resource that ran out there, `devices`, `volumes`, `kubelet`, or `rules` such as taints. */
  readonly strandedBy: readonly { readonly cause: string; readonly nodes: number }[];
}

export interface Headroom {
  readonly kind: string;
  readonly name: string;
  /** Pods that can be added before one is not placed. Nothing is preempted. */
  readonly more: number;
  /** What the scheduler alone would take, if that is more because a kubelet stops them. */
  readonly bySchedulerAlone?: number;
  /** What happens to the next; absent if counting stopped at its limit. */
  readonly next?: Setback;
  /** The unknown facts that would change this answer, which is then no verdict. */
  readonly dependsOn?: readonly Dependence[];
}

/** What an instance type has, and how the pods use it. Amounts are millicores and bytes. */
export interface TypeFit {
  /** As they are advertised, for one node. */
  readonly cpus: number;
  readonly memory: number;
  readonly architecture: string;
  readonly allocatable: { readonly cpu: number; readonly memory: number; readonly pods: number };
  /** What runs out first: a resource, `rules` or `kubelet`. */
  readonly limitedBy?: string | undefined;
  /** What stays free on the new nodes once they are filled with further pods of these workloads. */
  readonly unusable: { readonly cpu: number; readonly memory: number };
}

export interface Growth {
  /** A pool's name, or an instance type's. */
  readonly pool: string;
  readonly type?: TypeFit;
  /** For nodes that go to several pools at once. */
  readonly mix?: readonly { readonly pool: string; readonly nodes: number }[];
  /** With `dependsOn`, the fewest and the most nodes that it could take. */
  readonly between?: readonly [number, number];
  /** The fewest new nodes found to do as much good as any number would. */
  readonly nodes: number;
  /** The pool's nodes with those, if it has some already. This and `exceeds` go by the most of `between`. */
  readonly total?: number;
  /** The limit in the pool's file that so many would break, such as `maxSize: 5`. */
  readonly exceeds?: string;
  /** Pods that then get a node. */
  readonly helped: number;
  /** Workloads with pods that still get none. `cause` keeps them off an empty node of a type: a resource, or `rules`. */
  readonly left: readonly { readonly workload: string; readonly pods: number; readonly cause?: string }[];
  /** The unknown facts that would change this answer, which is then no verdict. */
  readonly dependsOn?: readonly Dependence[];
}

export interface OrderStep {
  readonly action: 'create' | 'delete';
  readonly pod: string;
}

export interface OrdersVerdict {
  /** Nodes of the same pool with the same pods. The first was tried. */
  readonly nodes: readonly string[];
  readonly pods: number;
  readonly verdict: 'always' | 'sometimes' | 'never' | 'undecided';
  /** The unknown facts that would change this answer, which is then no verdict. */
  readonly dependsOn?: readonly Dependence[];
  readonly tried: number;
  readonly failed: number;
  /** The shortest sequence found whose last step is not admitted. */
  readonly failing?: {
    readonly steps: readonly OrderStep[];
    readonly reason: string;
    /** The same as YAML for `cgplan run`; only when the verdict is `sometimes`. */
    readonly scenario?: string;
  };
}

export interface FitResult extends MayLackPods {
  readonly kubernetes: string;
  /** Every pod is placed without evicting another, no rollout stalls, no order that was tried fails, and nothing is undecided. */
  readonly fits: boolean;
  /** The embedded machine, if it stands in for nodes that nothing describes. */
  readonly exampleMachine?: string;
  /** The nodes stand for real ones, and the input lacks the DaemonSets that those would run. */
  readonly lacksDaemonSets?: true;
  /** Each pod that had no node, in the order of the input. */
  readonly pods: readonly FitPod[];
  readonly workloads: readonly WorkloadFit[];
  readonly nodes: readonly NodeFit[];
  readonly resources: readonly ResourceUse[];
  readonly headroom?: readonly Headroom[];
  readonly nodesToAdd?: readonly Growth[];
  readonly orders?: readonly OrdersVerdict[];
  /** Objects of the input that make no pods and play no part. */
  readonly skipped: readonly Skipped[];
  readonly assumptions: readonly string[];
  readonly warnings: readonly Warning[];
}

export interface FitProgress {
  readonly task: string;
  readonly done: number;
  readonly total?: number;
}

import type { Skipped } from '../../input/manifests/objects.js';
import type { Problem, Warning } from '../../model/diagnostic.js';
import type { Dependence } from '../../model/unknowns.js';
import type { Difference } from '../compare.js';
import type { NodeSummary } from '../node-summary.js';
import type { PodVerdict } from '../pod-verdicts.js';
import type { Loss } from './guarantees.js';

/** The parts of the input that can differ between the two sides. */
export type Aspect = 'runtime' | 'kubernetes' | 'machine' | 'devices' | 'kubelet' | 'state' | 'manifests';

export type PodOutcome = Pick<PodVerdict, 'outcome' | 'reason' | 'message' | 'qosClass'>;

/** A pod that is new, is gone, or has another outcome or class. */
export interface VerdictChange {
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  readonly before?: PodOutcome;
  readonly after?: PodOutcome;
  /** What changed it, such as `Kubernetes 1.37`. */
  readonly cause: string;
}

export interface BlamedLoss extends Loss {
  readonly cause: string;
}

/** A skipped object that may make or change pods, and is not the same on both sides; or any whose pods are not known. */
export interface Uncompared extends Skipped {
  readonly change: 'added' | 'removed' | 'changed' | 'unchanged';
}

export interface Change extends Difference {
  /** Another cause has a part in it, and lists it too. */
  readonly shared?: true;
}

export interface Cause {
  /** More than one where the node would not start with only some of them changed. */
  readonly aspects: readonly Aspect[];
  /** `runc 1.3.2 changes the weight formula`. */
  readonly summary: string;
  /** For a change of version, the release in which this arrives: `1.33` or, for a patch, `1.33.6`. */
  readonly release?: string | undefined;
  /** For each field that another rule now decides, that rule, as it applies to the first change. */
  readonly notes: readonly string[];
  readonly changes: readonly Change[];
}

export interface Drain {
  /**
   * `required`: making the change under running pods fails, kills some, or is not supported.
   * `to-take-effect`: it is safe, but some pods keep their old values until they are replaced.
   */
  readonly need: 'required' | 'to-take-effect' | 'none';
  readonly reasons: readonly string[];
}

/** Whether the kubelet starts after a change of version, on a drained node. */
export interface Start {
  /** What stops it, in the order of the releases that first refuse it. The rest of the diff goes without these settings. */
  readonly problems: readonly (Problem & { readonly release: string })[];
  /** The unknown facts that decide whether it starts. */
  readonly dependsOn?: readonly Dependence[] | undefined;
  /** No settings were given, so this is about a kubelet that has none of its own. */
  readonly isOfDefaults?: true;
}

export interface Diff {
  /** The kubelet starts, no verdict and no value differs, nothing is lost, and nothing is `uncompared`. */
  readonly same: boolean;
  readonly before: NodeSummary;
  readonly after: NodeSummary;
  /** Present for a change of version. */
  readonly start?: Start | undefined;
  readonly losses: readonly BlamedLoss[];
  readonly verdicts: readonly VerdictChange[];
  /** Absent if only manifests, devices or the starting state differ. */
  readonly drain?: Drain;
  /** The largest first, but those of a change of version in the order of their releases. */
  readonly causes: readonly Cause[];
  readonly uncompared: readonly Uncompared[];
  /** Whose values were compared. Only those of a workload that runs on some side can be. */
  readonly reach: 'all pods' | 'some pods' | 'no pods';
  /** What else could change, each with the way to find out. */
  readonly unchecked: readonly string[];
  /** The other objects that either side skips. */
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Warning[];
}

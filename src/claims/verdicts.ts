/** What is said of a pod's device and volume claims. */
import type { Diagnosis } from '../model/diagnosis.js';

/** The scheduler's attempt ends in upstream's error, or there is no verdict. */
export interface Fault {
  readonly kind: 'error' | 'undecided';
  readonly text: string;
}

/** What stops a pod before any node is looked at. */
export interface Block extends Diagnosis {
  /** It is never queued, or the plugin for volumes or for devices refuses it. */
  readonly stage: 'queue' | 'volumes' | 'devices';
  /** Upstream's words. */
  readonly text: string;
}

export const blocked = (stage: Block['stage'], text: string, claim: string | undefined, why: string): Block => ({
  stage,
  text,
  unmet: [{ cause: 'missing', claim, text: why }],
});

/** Why one node cannot serve the claims. */
export interface ClaimFailure {
  readonly filter: 'volumes' | 'devices';
  /** Upstream's words. */
  readonly reasons: readonly string[];
  readonly evictionMayHelp?: boolean;
  readonly fault?: Fault;
}

export interface ChosenDevice {
  /** The name in `spec.resourceClaims`; absent for a device that stands for an extended resource. */
  readonly claim?: string;
  readonly request: string;
  readonly driver: string;
  readonly pool: string;
  readonly device: string;
}

export interface ClaimedDevice extends ChosenDevice {
  readonly deviceClass?: string | undefined;
  /** The extended resource that it stands for. */
  readonly resource?: string | undefined;
  /** Those that use it. */
  readonly containers: readonly string[];
  /** If its slice tells, or that of another device under its PCIe root. */
  readonly numaNode?: number | undefined;
}

/** What a pod got on its node. */
export interface Grant {
  readonly devices: readonly ClaimedDevice[];
  /** By PersistentVolumeClaim, the existing volume that the scheduler chose. */
  readonly volumes: Readonly<Record<string, string>>;
  /** What the input lacks for this to be a verdict. */
  readonly doubt?: string | undefined;
  /** What may keep it from starting on its node, though no scheduler looks at that. */
  readonly mayNotStart?: string | undefined;
}

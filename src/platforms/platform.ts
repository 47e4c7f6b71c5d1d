/** A provider or a distribution: the settings that its nodes have before anyone changes them. */

import type { Cloud } from '../model/instance-type.js';
import type { KubeletFields, NodeTaint } from '../model/kubelet-config.js';
import type { Machine } from '../model/machine.js';
import type { Release } from '../model/releases.js';
import type { Runtime } from '../model/runtimes.js';
import type { NodeObject } from '../pod/node-object.js';
import type { OpenShiftOptions } from './openshift/options.js';

/** What a platform's own files can choose that is no field of the kubelet. A later file's choice wins. */
export interface PlatformOptions extends OpenShiftOptions {
  /** GKE reserves more memory for it. */
  readonly imageStreaming?: boolean;
  /** GKE's other image, which reserves more from 1.37. */
  readonly ubuntu?: boolean;
  /** The local SSDs that hold a GKE node's ephemeral storage. */
  readonly localDisks?: number;
  /** A managed node group of EKS caps the limit on pods. */
  readonly managedGroup?: boolean;
  /** EKS's `maxPodsExpression`. */
  readonly podsExpression?: (usual: { enis: number; ipv4PerEni: number; pods: number }) => number;
  /** AKS's node hardening, which reserves more with Azure CNI. */
  readonly hardened?: boolean;
  readonly azureCni?: boolean;
  /** A GKE pool keeps the rule of the version that it was created at. */
  readonly predates137?: boolean;
  /** Talos reserves more on such a node. */
  readonly controlPlane?: boolean;
}

/** What a platform's settings may depend on. */
export interface Host {
  readonly machine: Machine;
  readonly release: Release;
  /** The settings that will lie over the platform's. */
  readonly stated: Partial<KubeletFields>;
  readonly options: PlatformOptions;
  /** The Node that the machine was read from, which outranks the platform. */
  readonly node?: NodeObject | undefined;
}

/** Spelt as in a KubeletConfiguration. */
export type Configuration = { readonly [Name in keyof KubeletFields]?: unknown };

/** Something that moves a node's amounts, and that each cluster chooses for itself. */
export interface OpenChoice {
  readonly fact: string;
  /** The first is what `settings` goes by, and needs no options. */
  readonly values: readonly (readonly [value: string, options?: PlatformOptions])[];
  readonly remedy: string;
}

export interface Platform {
  /** As `--kubelet` takes it. */
  readonly name: string;
  readonly description: string;
  /** As `--runtime` takes it. */
  readonly runtime?: string | ((release: Release) => string);
  /** On whose machines it runs, if on no others. */
  readonly cloud?: Cloud;
  /** Whether a Node shows that it is of this platform. */
  recognises?(node: NodeObject): boolean;
  settings(host: Host): Configuration;
  /** What it sets over the user's files. `null` unsets. */
  overrules?(host: Host): Configuration;
  /** Those that it puts on such a node unasked. */
  taints?(host: Host): readonly NodeTaint[];
  /** Refuses a machine that its files cannot be meant for, and so rules out a guess. */
  check?(host: Pick<Host, 'machine' | 'options'>): void;
  /** The runtime as it sets that up. */
  setUp?(runtime: Runtime, host: Pick<Host, 'release' | 'options'>): Runtime;
  leavesOpen?(host: Host): OpenChoice | undefined;
  /** What `settings` took for granted, each as a phrase. */
  assumptions?(host: Host): readonly string[];
}

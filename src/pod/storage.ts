/** The storage objects that bear on where a pod can run. Names are the API's. */
import type { Quantity } from '../model/quantity.js';
import type { Listed, NodeSelector } from './listed.js';
import type { LabelSelector, Labels } from './scheduling.js';

export interface VolumeClaimSpec {
  /** Absent means the default class, and empty no class. */
  readonly storageClassName?: string | undefined;
  readonly accessModes: readonly string[];
  readonly storage: Quantity;
  readonly volumeMode: string;
  readonly volumeAttributesClassName: string;
  readonly selector?: LabelSelector | undefined;
  readonly volumeName?: string | undefined;
}

export interface PersistentVolumeClaim extends Listed {
  readonly namespace: string;
  readonly spec: VolumeClaimSpec;
  /** Absent for a claim that is yet to be applied. */
  readonly phase?: string | undefined;
  readonly isBound: boolean;
  readonly selectedNode?: string | undefined;
  readonly terminating: boolean;
}

export interface CsiVolume {
  readonly driver: string;
  readonly volumeHandle: string;
}

export interface PersistentVolume extends Listed {
  readonly labels: Labels;
  readonly storageClassName: string;
  readonly accessModes: readonly string[];
  readonly storage: Quantity;
  readonly volumeMode: string;
  readonly volumeAttributesClassName: string;
  /** `NAMESPACE/NAME` of the claim that it is promised to. */
  readonly claimRef?: string | undefined;
  readonly nodeAffinity?: NodeSelector | undefined;
  readonly csi?: CsiVolume | undefined;
  readonly isAvailable: boolean;
  readonly terminating: boolean;
}

export interface StorageClass extends Listed {
  readonly provisioner: string;
  readonly waitsForConsumer: boolean;
  /** Absent for any node. */
  readonly allowedTopologies?: NodeSelector | undefined;
  readonly isDefault: boolean;
  /** RFC 3339, or empty. */
  readonly creationTimestamp: string;
}

export interface CsiNode extends Listed {
  /** By name. `limit` is the most volumes that the node can attach. */
  readonly drivers: ReadonlyMap<
    string,
    { readonly limit: number | undefined; readonly topologyKeys: readonly string[] }
  >;
}

export interface CsiDriver extends Listed {
  readonly storageCapacity: boolean;
  /** Its volumes are attached to a node before they are mounted. */
  readonly attaches: boolean;
}

export interface CsiStorageCapacity extends Listed {
  readonly storageClassName: string;
  /** Absent selects no node. */
  readonly nodeTopology?: LabelSelector | undefined;
  readonly capacity?: Quantity | undefined;
  readonly maximumVolumeSize?: Quantity | undefined;
}

export interface VolumeAttachment extends Listed {
  readonly nodeName: string;
  readonly persistentVolumeName?: string | undefined;
}

export interface StorageObjects {
  readonly persistentVolumeClaims: readonly PersistentVolumeClaim[];
  readonly persistentVolumes: readonly PersistentVolume[];
  readonly storageClasses: readonly StorageClass[];
  readonly csiNodes: readonly CsiNode[];
  readonly csiDrivers: readonly CsiDriver[];
  readonly csiStorageCapacities: readonly CsiStorageCapacity[];
  readonly volumeAttachments: readonly VolumeAttachment[];
}

/** Volumes, their claims and classes, and what CSI drivers publish. */
import * as z from 'zod';
import { Quantity } from '../../model/quantity.js';
import type { CsiVolume, StorageObjects, VolumeClaimSpec } from '../../pod/storage.js';
import { optional, quantity, text } from '../text/schemas.js';
import { listOf, maybeFlag, maybeInteger, maybeText, orElse, textOrEmpty, texts } from './fields.js';
import { type ObjectKinds, objectKind } from './listed.js';
import { labelSelector, nodeSelector } from './scheduling.js';

const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const OLD_CLASS = 'volume.beta.kubernetes.io/storage-class';
const IS_DEFAULT = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
export const STORAGE_ANNOTATIONS: readonly string[] = [BIND_COMPLETED, SELECTED_NODE, OLD_CLASS, ...IS_DEFAULT];

/** The in-tree cloud disks, which CSI drivers now serve and count: each one's source, its id there, provisioner and driver. */
const IN_TREE = [
  ['awsElasticBlockStore', 'volumeID', 'kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['gcePersistentDisk', 'pdName', 'kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['azureDisk', 'diskName', 'kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['cinder', 'volumeID', 'kubernetes.io/cinder', 'cinder.csi.openstack.org'],
] as const;

export const IN_TREE_SOURCES = Object.fromEntries(
  IN_TREE.map(([source, id]) => [source, z.lazy(() => optional(z.object({ [id]: textOrEmpty }))).optional()]),
) as unknown as Record<(typeof IN_TREE)[number][0], z.ZodOptional<z.ZodType<Record<string, string> | undefined>>>;

export function diskOf(
  stated: { [Source in keyof typeof IN_TREE_SOURCES]?: Record<string, string> },
): CsiVolume | undefined {
  const found = IN_TREE.find(([source]) => stated[source]);
  return found && { driver: found[3], volumeHandle: stated[found[0]]?.[found[1]] ?? '' };
}

const size = z.lazy(() => optional(z.object({ storage: optional(quantity) })));

const volumeTraits = z.lazy(() =>
  z.object({
    storageClassName: maybeText,
    accessModes: listOf(z.enum(['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'])),
    volumeMode: orElse(z.enum(['Filesystem', 'Block']), 'Filesystem'),
    volumeAttributesClassName: textOrEmpty,
  }),
);

export const volumeClaimSpec: z.ZodType<VolumeClaimSpec> = z.lazy(() =>
  volumeTraits
    .unwrap()
    .extend({
      resources: optional(z.object({ requests: size.optional() })),
      selector: optional(labelSelector),
      volumeName: maybeText,
    })
    .transform(({ resources, ...spec }) => ({ ...spec, storage: resources?.requests?.storage ?? Quantity.ZERO })),
);

/** Stands for a spec that is left out. */
export const ANY_VOLUME: VolumeClaimSpec = {
  accessModes: [],
  storage: Quantity.ZERO,
  volumeMode: 'Filesystem',
  volumeAttributesClassName: '',
};

const phased = z.lazy(() => optional(z.object({ phase: maybeText })));

const claim = z.lazy(() => z.object({ spec: optional(volumeClaimSpec), status: phased.optional() }));

const volume = z.lazy(() =>
  z.object({
    spec: volumeTraits.unwrap().extend({
      capacity: size.optional(),
      claimRef: optional(z.object({ namespace: textOrEmpty, name: textOrEmpty })),
      nodeAffinity: optional(z.object({ required: optional(nodeSelector) })),
      csi: optional(z.object({ driver: text, volumeHandle: text })),
      ...IN_TREE_SOURCES,
    }),
    status: phased.optional(),
  }),
);

const storageClass = z.lazy(() =>
  z.object({
    provisioner: text,
    volumeBindingMode: optional(z.enum(['Immediate', 'WaitForFirstConsumer'])),
    allowedTopologies: listOf(
      z.strictObject({ matchLabelExpressions: listOf(z.strictObject({ key: text, values: texts })) }),
    ),
  }),
);

const csiNode = z.lazy(() => {
  const driver = z.object({
    name: text,
    topologyKeys: texts,
    allocatable: optional(z.object({ count: maybeInteger })),
  });
  return z.object({ spec: optional(z.object({ drivers: listOf(driver) })) });
});

const csiDriver = z.lazy(() =>
  z.object({ spec: optional(z.object({ storageCapacity: maybeFlag, attachRequired: maybeFlag })) }),
);

const capacity = z.lazy(() =>
  z.object({
    storageClassName: text,
    nodeTopology: optional(labelSelector),
    capacity: optional(quantity),
    maximumVolumeSize: optional(quantity),
  }),
);

const attachment = z.lazy(() =>
  z.object({ spec: z.object({ nodeName: text, source: optional(z.object({ persistentVolumeName: maybeText })) }) }),
);

export const STORAGE_KINDS: ObjectKinds<StorageObjects> = {
  persistentVolumeClaims: objectKind('PersistentVolumeClaim', claim, ({ spec = ANY_VOLUME, status }, header) => ({
    namespace: header.namespace,
    spec: { ...spec, storageClassName: header.annotations.get(OLD_CLASS) ?? spec.storageClassName },
    phase: status?.phase,
    isBound: Boolean(spec.volumeName) && (header.annotations.has(BIND_COMPLETED) || status?.phase === 'Bound'),
    selectedNode: header.annotations.get(SELECTED_NODE),
    terminating: header.deletionTimestamp !== undefined,
  })),
  persistentVolumes: objectKind('PersistentVolume', volume, ({ spec, status }, header) => ({
    labels: header.labels,
    storageClassName: header.annotations.get(OLD_CLASS) ?? spec.storageClassName ?? '',
    accessModes: spec.accessModes,
    storage: spec.capacity?.storage ?? Quantity.ZERO,
    volumeMode: spec.volumeMode,
    volumeAttributesClassName: spec.volumeAttributesClassName,
    claimRef: spec.claimRef && `${spec.claimRef.namespace || 'default'}/${spec.claimRef.name}`,
    nodeAffinity: spec.nodeAffinity?.required,
    csi: spec.csi ?? diskOf(spec),
    // A volume that is yet to be applied becomes available at once.
    isAvailable: (status?.phase ?? 'Available') === 'Available',
    terminating: header.deletionTimestamp !== undefined,
  })),
  storageClasses: objectKind('StorageClass', storageClass, (stated, { annotations, creationTimestamp = '' }) => {
    const terms = stated.allowedTopologies.map(({ matchLabelExpressions }) => ({
      matchExpressions: matchLabelExpressions.map(({ key, values }) => ({ key, operator: 'In', values })),
      matchFields: [],
    }));
    return {
      provisioner: IN_TREE.find(([, , name]) => name === stated.provisioner)?.[3] ?? stated.provisioner,
      waitsForConsumer: stated.volumeBindingMode === 'WaitForFirstConsumer',
      allowedTopologies: terms.length > 0 ? terms : undefined,
      isDefault: IS_DEFAULT.some((key) => annotations.get(key) === 'true'),
      creationTimestamp,
    };
  }),
  csiNodes: objectKind('CSINode', csiNode, ({ spec }) => ({
    drivers: new Map(
      spec?.drivers.map(({ name, allocatable, topologyKeys }) => [name, { limit: allocatable?.count, topologyKeys }]),
    ),
  })),
  csiDrivers: objectKind('CSIDriver', csiDriver, ({ spec }) => ({
    storageCapacity: spec?.storageCapacity === true,
    attaches: spec?.attachRequired !== false,
  })),
  csiStorageCapacities: objectKind('CSIStorageCapacity', capacity, (stated) => stated),
  volumeAttachments: objectKind('VolumeAttachment', attachment, ({ spec }) => ({
    nodeName: spec.nodeName,
    persistentVolumeName: spec.source?.persistentVolumeName,
  })),
};

/** Finds a pod's volume claims among the objects of the input. It never changes, so forks of a cluster share one. */
import { type Pod, type PodSpec, podKey, type Volume } from '../../pod/pod.js';
import { matchesSelector } from '../../pod/selectors.js';
import type {
  CsiNode,
  CsiStorageCapacity,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  StorageObjects,
  VolumeClaimSpec,
} from '../../pod/storage.js';
import { groupBy } from '../../util/group.js';

export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

/** A claim that exists or that a controller will make. */
export type Claim = Pick<PersistentVolumeClaim, 'name' | 'spec'> &
  Partial<PersistentVolumeClaim> & { readonly key: string };

export const claimedVolumes = ({ volumes }: PodSpec): readonly Volume[] =>
  volumes.length === 0 ? volumes : volumes.filter(({ claimName, template, disk }) => claimName ?? template ?? disk);

const byName = <Item extends { readonly name: string }>(items: readonly Item[]): Map<string, Item> =>
  new Map(items.map((item) => [item.name, item]));

/** All but its nodes and whose it is. */
export const isLargeEnough = (volume: PersistentVolume, spec: VolumeClaimSpec): boolean =>
  volume.storage.compare(spec.storage) >= 0 &&
  !volume.terminating &&
  volume.volumeMode === spec.volumeMode &&
  volume.volumeAttributesClassName === spec.volumeAttributesClassName;

export const suits = (volume: PersistentVolume, spec: VolumeClaimSpec): boolean =>
  isLargeEnough(volume, spec) &&
  spec.accessModes.every((mode) => volume.accessModes.includes(mode)) &&
  matchesSelector(spec.selector ?? [], volume.labels);

export class StorageCatalog {
  readonly claims: ReadonlyMap<string, PersistentVolumeClaim>;
  readonly volumes: ReadonlyMap<string, PersistentVolume>;
  readonly classes: ReadonlyMap<string, StorageClass>;
  readonly csiNodes: ReadonlyMap<string, CsiNode>;
  /** By class, the volumes that are nobody's, from the smallest up. */
  readonly available: ReadonlyMap<string, readonly PersistentVolume[]>;
  /** By `NAMESPACE/NAME` of a claim. */
  readonly promised: ReadonlyMap<string | undefined, readonly PersistentVolume[]>;
  /** Some of the objects come from a cluster. */
  readonly isListed: boolean;
  private readonly capacities: ReadonlyMap<string, readonly CsiStorageCapacity[]>;
  private readonly defaultClass: string | undefined;

  constructor(readonly objects: StorageObjects) {
    const { persistentVolumeClaims: claims, persistentVolumes: volumes, storageClasses: classes } = objects;
    this.claims = new Map(claims.map((claim) => [podKey(claim), claim]));
    this.isListed = [claims, volumes, classes].some((list) => list.some(({ isLive }) => isLive));
    this.volumes = byName(volumes);
    this.classes = byName(classes);
    this.csiNodes = byName(objects.csiNodes);
    const named = new Set(claims.map(({ spec }) => spec.volumeName));
    const free = volumes
      .filter(({ name, claimRef, isAvailable }) => isAvailable && !claimRef && !named.has(name))
      .sort((a, b) => a.storage.compare(b.storage));
    this.available = groupBy(free, ({ storageClassName }) => storageClassName);
    this.promised = groupBy(volumes, ({ claimRef }) => claimRef);
    this.capacities = groupBy(objects.csiStorageCapacities, ({ storageClassName }) => storageClassName);
    this.defaultClass = classes
      .filter(({ isDefault }) => isDefault)
      .sort((a, b) => b.creationTimestamp.localeCompare(a.creationTimestamp) || a.name.localeCompare(b.name))[0]?.name;
  }

  /** The name of a volume's claim, and the claim if it exists or will be made. */
  claimOf(pod: Pod, { name: volume, type, claimName = '', template }: Volume): [name: string, claim?: Claim] {
    const { namespace, owner } = pod;
    // A new pod of a StatefulSet may be a copy of a live one, whose spec names that pod's claims.
    const stem = `${volume}-${owner?.name}-`;
    const isOfSet =
      owner?.kind === 'StatefulSet' && claimName.startsWith(stem) && /^\d+$/.test(claimName.slice(stem.length));
    const name =
      type === 'ephemeral'
        ? `${pod.name}-${volume}`
        : (template && !claimName) || isOfSet
          ? `${volume}-${pod.name}`
          : claimName;
    const key = `${namespace}/${name}`;
    const existing = this.claims.get(key);
    if (existing) return [name, { key, ...existing }];
    const sibling = name === claimName ? undefined : this.claims.get(`${namespace}/${claimName}`)?.spec;
    const spec = template ?? (sibling && { ...sibling, volumeName: undefined });
    return spec ? [name, { key, name, spec }] : [name];
  }

  /** The API server gives the default class to a new claim that names none. */
  classNameOf({ spec, phase }: Claim): string {
    return spec.storageClassName ?? (phase === undefined ? this.defaultClass : undefined) ?? '';
  }

  /** `driver` is empty if it is not known, and absent for a volume that has none, such as a local or NFS one. */
  isForOneNode({ accessModes }: Pick<VolumeClaimSpec, 'accessModes'>, driver: string | undefined): boolean {
    const attaches = this.objects.csiDrivers.find(({ name }) => name === driver)?.attaches ?? driver !== undefined;
    return attaches && !accessModes.some((mode) => mode.endsWith('Many'));
  }

  /** Undefined if the class's driver publishes none. */
  capacitiesOf({ name, provisioner }: StorageClass): readonly CsiStorageCapacity[] | undefined {
    const publishes = this.objects.csiDrivers.some((driver) => driver.name === provisioner && driver.storageCapacity);
    return publishes ? (this.capacities.get(name) ?? []) : undefined;
  }
}

/** What each of a pod's volume claims asks of a node, and the binding that happens before any pod is scheduled. */
import type { NodeSelector } from '../../pod/listed.js';
import type { PersistentVolume, StorageClass, VolumeClaimSpec } from '../../pod/storage.js';
import { type Block, blocked } from '../verdicts.js';
import type { Attachment } from './attachments.js';
import { type Claim, isLargeEnough, NO_PROVISIONER, type StorageCatalog, suits } from './catalog.js';

export const GET_STORAGE = 'Add the output of "kubectl get pvc,pv,storageclasses,csinodes -A -o yaml".';

/** A claim's volume: one of the input, or one that a provisioner makes. */
interface Bound {
  readonly volume?: PersistentVolume | undefined;
  readonly affinity?: NodeSelector | undefined;
  readonly driver?: string | undefined;
}

/** A claim that waits for its first consumer. */
export interface Delayed {
  readonly storageClass: StorageClass;
  readonly spec: VolumeClaimSpec;
  readonly selectedNode: string | undefined;
  /** A volume whose `claimRef` names it. */
  readonly promised: PersistentVolume | undefined;
}

export interface Mount extends Attachment, Bound {
  readonly name: string;
  readonly delayed?: Delayed | undefined;
  readonly isExclusive: boolean;
}

export const boundTo = (volume: PersistentVolume): Bound => ({
  volume,
  affinity: volume.nodeAffinity,
  driver: volume.csi?.driver,
});

export interface Doubt {
  readonly doubt: string;
}

export const doubtOfMissing = (claim: string, what: string): Doubt => ({
  doubt: `It mounts the claim ${claim}, and the input has no ${what}.\n${GET_STORAGE}`,
});

export class Bindings {
  /** By claim. */
  private readonly bound: Map<string, Bound>;
  private readonly taken: Set<PersistentVolume | undefined>;

  constructor(
    private readonly catalog: StorageCatalog,
    private readonly assume: (text: string) => void,
    parent?: Bindings,
  ) {
    this.bound = new Map(parent?.bound);
    this.taken = new Set(parent?.taken);
  }

  isTaken(volume: PersistentVolume): boolean {
    return this.taken.has(volume);
  }

  bind(claim: string, bound: Bound): Bound {
    this.bound.set(claim, bound);
    this.taken.add(bound.volume);
    return bound;
  }

  /** Returns the volume that is free again. */
  unbind(claim: string): PersistentVolume | undefined {
    const volume = this.bound.get(claim)?.volume;
    this.bound.delete(claim);
    this.taken.delete(volume);
    return volume;
  }

  mountOf(claim: Claim): Mount | Block | Doubt {
    const { key, name, spec } = claim;
    const state = this.bound.get(key) ?? this.stateOf(claim);
    if ('stage' in state || 'doubt' in state) return state;
    const delayed = 'storageClass' in state ? state : undefined;
    const { volume, affinity, driver = delayed?.storageClass.provisioner }: Bound = delayed ? {} : (state as Bound);
    const isExclusive = spec.accessModes.includes('ReadWriteOncePod');
    const isForOneNode = this.catalog.isForOneNode(volume ?? spec, volume ? volume.csi?.driver : (driver ?? ''));
    return {
      claim: key,
      name,
      id: volume?.csi?.volumeHandle ?? key,
      volume,
      affinity,
      driver,
      delayed,
      isExclusive,
      isForOneNode,
    };
  }

  private stateOf(claim: Claim): Bound | Delayed | Block | Doubt {
    const { catalog } = this;
    const { key, name, spec, phase, isLive, selectedNode } = claim;
    const refused = (text: string, why: string): Block => blocked('volumes', text, name, why);
    if (phase === 'Lost') {
      const text = `persistentvolumeclaim "${name}" bound to non-existent persistentvolume "${spec.volumeName}"`;
      return refused(text, 'its volume is gone');
    }
    if (claim.terminating) return refused(`persistentvolumeclaim "${name}" is being deleted`, 'it is being deleted');
    if (claim.isBound) {
      const volume = catalog.volumes.get(spec.volumeName ?? '');
      if (volume) return boundTo(volume);
      if (isLive && catalog.volumes.size === 0) return doubtOfMissing(key, 'PersistentVolume');
      return refused(`persistentvolume "${spec.volumeName}" not found`, `the input lacks its volume. ${GET_STORAGE}`);
    }
    const className = catalog.classNameOf(claim);
    const storageClass = catalog.classes.get(className);
    const promised = catalog.promised
      .get(key)
      ?.find((volume) => volume.storageClassName === className && isLargeEnough(volume, spec));
    if (storageClass?.waitsForConsumer && !spec.volumeName) return { storageClass, spec, selectedNode, promised };
    if (isLive && className && catalog.classes.size === 0) return doubtOfMissing(key, 'StorageClass');
    const bound = phase === undefined ? this.onApplying(claim, className, promised) : undefined;
    if (bound) return this.bind(key, bound);
    return refused('pod has unbound immediate PersistentVolumeClaims', whyUnbound(claim, className, storageClass));
  }

  /** What the volume controller does with a new claim that binds at once. */
  private onApplying({ spec }: Claim, className: string, promised: PersistentVolume | undefined): Bound | undefined {
    const { volumes, classes, available } = this.catalog;
    const volume = spec.volumeName
      ? volumes.get(spec.volumeName)
      : (promised ?? available.get(className)?.find((one) => !this.isTaken(one) && suits(one, spec)));
    if (volume) return isLargeEnough(volume, spec) ? boundTo(volume) : undefined;
    const storageClass = classes.get(className);
    if (storageClass && !spec.volumeName) {
      const { name, provisioner: driver, allowedTopologies: affinity } = storageClass;
      if (driver === NO_PROVISIONER) return undefined;
      this.assume(`StorageClass ${name}, which binds at once, makes each volume where its pod can use it`);
      return { affinity, driver };
    }
    const isStatic = spec.volumeName || spec.storageClassName === '';
    if (isStatic ? volumes.size > 0 : classes.size > 0 || (className && available.has(className))) return undefined;
    this.assume('the cluster can provide a volume on any node, since the input has no StorageClass for it');
    return {};
  }
}

function whyUnbound({ spec, phase }: Claim, className: string, storageClass: StorageClass | undefined): string {
  if (spec.volumeName) return `it names the volume ${spec.volumeName}, and is not bound to it`;
  const none = phase ? `it is ${phase}` : `no free volume of ${spec.storage} suits it`;
  if (!className) return `${none}, and it has no StorageClass, nor is there a default`;
  if (!storageClass) return `${none}, and the input has no StorageClass ${className}`;
  return storageClass.provisioner === NO_PROVISIONER
    ? `${none}, and its class ${className} provisions no volumes`
    : `${none} until ${storageClass.provisioner} makes its volume`;
}

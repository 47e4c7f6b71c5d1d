/** Finds volumes on one node for claims that wait for their first consumer. */
import { matchesSelector } from '../../pod/selectors.js';
import type { PersistentVolume } from '../../pod/storage.js';
import { groupBy } from '../../util/group.js';
import { obtain } from '../../util/memo.js';
import { type Sites, selectorText } from '../sites.js';
import { NO_PROVISIONER, type StorageCatalog, suits } from './catalog.js';
import type { Bindings, Delayed, Mount } from './mounts.js';

export type DelayedMount = Mount & { readonly delayed: Delayed };

/** One cause of a node's refusal: upstream's words, and ours when they are asked for. */
export interface Refusal {
  readonly reason: string;
  readonly claim?: string;
  why(): string;
}

interface Found {
  readonly mount: DelayedMount;
  /** Absent if one is to be provisioned. */
  readonly volume?: PersistentVolume | undefined;
  /** In bytes: the size of the volume, or the room from which it is provisioned, if that is published. */
  readonly room?: bigint | undefined;
}

const NO_VOLUMES = "node(s) didn't find available persistent volumes to bind";
const NO_ROOM = 'node(s) did not have enough free storage';

/** The mean over classes of the share that is left free. Existing volumes count if there are any. */
export function freeStorageScore(found: readonly Found[]): number {
  const existing = found.filter(({ volume }) => volume);
  const rated = existing.length > 0 ? existing : found.filter(({ room }) => room !== undefined);
  const scores = [...groupBy(rated, ({ mount }) => mount.delayed.storageClass).values()].map((own) => {
    const requested = own.reduce((sum, { mount }) => sum + mount.delayed.spec.storage.value, 0n);
    const room = own.reduce((sum, one) => (one.volume ? sum : 0n) + (one.room ?? 0n), 0n);
    return requested >= room ? 0 : 100 - Number((requested * 100n) / room);
  });
  return scores.length > 0 ? Math.round(scores.reduce((a, b) => a + b) / scores.length) : 0;
}

export class Binder {
  private readonly byClass = new Map<string, Map<number, PersistentVolume[]>>();

  constructor(
    private readonly catalog: StorageCatalog,
    private readonly sites: Sites,
    private readonly bindings: Bindings,
  ) {}

  /** `mounts` are in order of size. */
  find(mounts: readonly DelayedMount[], node: number): Found[] | Refusal {
    const found: Found[] = [];
    const site = this.sites.at(node);
    for (const mount of mounts) {
      const { selectedNode } = mount.delayed;
      if (selectedNode !== undefined && selectedNode !== site.name && !site.isUnnamed)
        return { reason: NO_VOLUMES, claim: mount.name, why: () => `its volume is being made for ${selectedNode}` };
      const volume = selectedNode === undefined ? this.existing(mount.delayed, node, found) : undefined;
      if (volume) found.push({ mount, volume, room: volume.storage.value });
    }
    for (const mount of mounts.filter((one) => !found.some((other) => other.mount === one))) {
      const made = this.provision(mount, node);
      if ('reason' in made) return made;
      found.push(made);
    }
    return found;
  }

  nodesOf({ nodeAffinity }: PersistentVolume): readonly number[] {
    return nodeAffinity ? this.sites.matching(nodeAffinity) : this.sites.all;
  }

  private existing(
    { storageClass, spec, promised }: Delayed,
    node: number,
    found: readonly Found[],
  ): PersistentVolume | undefined {
    if (promised) return this.sites.matches(promised.nodeAffinity, node) ? promised : undefined;
    const byNode = obtain(this.byClass, storageClass.name, () => {
      const lists = new Map<number, PersistentVolume[]>();
      for (const volume of this.catalog.available.get(storageClass.name) ?? [])
        for (const one of this.nodesOf(volume)) obtain(lists, one, () => []).push(volume);
      return lists;
    });
    return byNode
      .get(node)
      ?.find((one) => !this.bindings.isTaken(one) && suits(one, spec) && !found.some(({ volume }) => volume === one));
  }

  private provision(mount: DelayedMount, node: number): Found | Refusal {
    const { storageClass, spec } = mount.delayed;
    const { name, provisioner, allowedTopologies } = storageClass;
    const refused = (reason: string, why: () => string): Refusal => ({ reason, claim: mount.name, why });
    if (provisioner === NO_PROVISIONER)
      return refused(
        NO_VOLUMES,
        () => `no free volume of ${spec.storage} in the class ${name} suits it here, and the class provisions none`,
      );
    if (!this.sites.matches(allowedTopologies, node))
      return refused(
        NO_VOLUMES,
        () => `the class ${name} provisions only for ${selectorText(allowedTopologies ?? [])}`,
      );
    const capacities = this.catalog.capacitiesOf(storageClass);
    if (!capacities) return { mount };
    const { labels, isUnnamed } = this.sites.at(node);
    const own = capacities.filter(
      ({ nodeTopology }) => nodeTopology && (isUnnamed || matchesSelector(nodeTopology, labels)),
    );
    const sizes = own.map(({ capacity, maximumVolumeSize = capacity }) => maximumVolumeSize);
    const enough = own.find((_, index) => (sizes[index]?.compare(spec.storage) ?? -1) >= 0);
    if (enough) return { mount, room: enough.capacity?.value };
    const offered = (): string => sizes.filter(Boolean).join(', ') || 'no room';
    return refused(NO_ROOM, () => `it needs ${spec.storage}, and the class ${name} publishes ${offered()} here`);
  }
}

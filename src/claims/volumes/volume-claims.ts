/** A cluster's volume claims: whether a node can serve a pod's, and the keeping of what it got. */

import type { Diagnosis } from '../../model/diagnosis.js';
import type { NodeSelector } from '../../pod/listed.js';
import { isLive, type Pod, podKey } from '../../pod/pod.js';
import { type Labels, ZONE_LABEL } from '../../pod/scheduling.js';
import { selectorOfLabels } from '../../pod/selectors.js';
import { groupBy } from '../../util/group.js';
import type { Features } from '../features.js';
import { type Sites, selectorText } from '../sites.js';
import { type Block, blocked, type ClaimFailure, type Grant } from '../verdicts.js';
import { type Attachment, Attachments } from './attachments.js';
import { Binder, type DelayedMount, freeStorageScore, type Refusal } from './binder.js';
import { claimedVolumes, type StorageCatalog } from './catalog.js';
import { Bindings, boundTo, type Delayed, type Doubt, doubtOfMissing, GET_STORAGE, type Mount } from './mounts.js';

/** A pod's claims as they stood when this was made. */
export interface VolumeNeeds {
  /** Equal for needs that every node treats alike. */
  readonly key: string;
  readonly pod: Pod;
  readonly block?: Block | undefined;
  readonly doubt?: string | undefined;
  readonly mounts: readonly Mount[];
  /** From the smallest up. */
  readonly delayed: readonly DelayedMount[];
  /** Those with ReadWriteOncePod that another pod has. */
  readonly contested: readonly Mount[];
  /** By driver. A volume that no node has is undefined, so that another pod's would do as well. */
  readonly attaching: readonly (readonly [driver: string, ids: readonly (string | undefined)[]])[];
}

/** Each label, with the one that stands in on a node which lacks it. */
const ZONE_LABELS = ['zone', 'region'].flatMap((name) =>
  ['topology', 'failure-domain.beta'].map(
    (domain) => [`${domain}.kubernetes.io/${name}`, `topology.kubernetes.io/${name}`] as const,
  ),
);

/** The first of the volume's zone labels that the node does not have. A node with none of them passes. */
function zoneMismatch(volume: Labels, node: Labels): string | undefined {
  const unmet = ZONE_LABELS.find(
    ([key, newer]) =>
      volume.has(key) &&
      !volume
        .get(key)
        ?.split('__')
        .includes(node.get(key) ?? node.get(newer) ?? ''),
  );
  return unmet && ZONE_LABELS.some(([key]) => node.has(key)) ? `${unmet[0]}=${volume.get(unmet[0])}` : undefined;
}

function likenessOf({ volume, affinity, delayed }: Mount): unknown {
  if (!delayed) return [affinity, volume && ZONE_LABELS.map(([key]) => volume.labels.get(key))];
  return [delayed.storageClass.name, delayed.spec, delayed.selectedNode, delayed.promised?.name];
}

const MAX_TRIED = 20;

/** Changes to one claim that are worth a try: the pod that holds it gone, a smaller size, another class. */
function* easings(needs: VolumeNeeds, catalog: StorageCatalog): Generator<[change: string, eased: VolumeNeeds]> {
  if (needs.contested.length > 0) {
    const names = needs.contested.map(({ name }) => name).join(' and ');
    yield [`give ${names} the access mode ReadWriteOnce`, { ...needs, contested: [] }];
  }
  for (const mount of needs.delayed.slice(0, MAX_TRIED)) {
    const { name, delayed } = mount;
    const { storageClass, spec } = delayed;
    const changed = (change: Partial<Delayed>): VolumeNeeds => ({
      ...needs,
      delayed: needs.delayed.map((one) => (one === mount ? { ...mount, delayed: { ...delayed, ...change } } : one)),
    });
    const sizes = [
      ...(catalog.available.get(storageClass.name) ?? []).map(({ storage }) => storage),
      ...(catalog.capacitiesOf(storageClass) ?? []).flatMap((one) => one.maximumVolumeSize ?? one.capacity ?? []),
    ].filter((size) => size.isPositive && size.compare(spec.storage) < 0);
    const distinct = [...new Map(sizes.map((size) => [size.value, size])).values()].sort((a, b) => b.compare(a));
    for (const storage of distinct.slice(0, MAX_TRIED))
      yield [`ask for ${storage} in claim ${name}`, changed({ spec: { ...spec, storage } })];
    for (const other of [...catalog.classes.values()].filter((one) => one.waitsForConsumer).slice(0, MAX_TRIED))
      yield [`give claim ${name} the class ${other.name}`, changed({ storageClass: other, promised: undefined })];
  }
}

export class VolumeClaims {
  private readonly bindings: Bindings;
  private readonly binder: Binder;
  private readonly attachments = new Attachments();
  /** By pod, its volumes, and the claims that were waiting for it. */
  private readonly mounted: Map<string, Pick<VolumeNeeds, 'delayed'> & { readonly all: readonly Attachment[] }>;

  constructor(
    private readonly catalog: StorageCatalog,
    private readonly sites: Sites,
    private readonly features: Features,
    private readonly assume: (text: string) => void,
    parent?: VolumeClaims,
  ) {
    this.bindings = new Bindings(catalog, assume, parent?.bindings);
    this.binder = new Binder(catalog, sites, this.bindings);
    this.mounted = new Map(parent?.mounted);
    for (const { nodeName, persistentVolumeName = '' } of catalog.objects.volumeAttachments) {
      const csi = catalog.volumes.get(persistentVolumeName)?.csi;
      for (const node of csi ? sites.called(nodeName) : [])
        this.attachments.set(nodeName, node, { claim: '', driver: csi?.driver, id: csi?.volumeHandle ?? '' }, true);
    }
  }

  needsOf(pod: Pod): VolumeNeeds | undefined {
    const volumes = claimedVolumes(pod.spec);
    if (volumes.length === 0) return undefined;
    const [byClaim, blocks] = [new Map<string, Mount>(), [] as Block[]];
    let doubt: string | undefined;
    for (const volume of volumes) {
      if (volume.disk) {
        const { driver, volumeHandle: id } = volume.disk;
        byClaim.set(`${driver} ${id}`, { claim: '', name: volume.name, driver, id, isExclusive: false });
        continue;
      }
      const [name, claim] = this.catalog.claimOf(pod, volume);
      const mount = claim ? this.bindings.mountOf(claim) : this.unlisted(pod, name);
      if ('stage' in mount) blocks.push(mount);
      else if ('doubt' in mount) doubt ??= mount.doubt;
      else byClaim.set(mount.claim, mount);
    }
    const mounts = [...byClaim.values()];
    const rankOf = ({ text }: Block): number =>
      ['persistentvolumeclaim', 'pod', 'persistentvolume'].indexOf(text.split(' ')[0] ?? '');
    const [block] = blocks.sort((a, b) => rankOf(a) - rankOf(b));
    const delayed = mounts
      .filter((mount): mount is DelayedMount => mount.delayed !== undefined)
      .sort((a, b) => a.delayed.spec.storage.compare(b.delayed.spec.storage));
    const contested = mounts.filter(({ claim, isExclusive }) => isExclusive && this.attachments.userOf(claim));
    const attaching = [...groupBy(mounts, ({ driver = '' }) => driver)].map(
      ([driver, own]) =>
        [
          driver,
          [...new Set(own.map(({ id }) => id))].map((id) => (this.attachments.isAnywhere(id) ? id : undefined)),
        ] as const,
    );
    const key = JSON.stringify([block?.text, mounts.map(likenessOf), contested.map(({ claim }) => claim), attaching]);
    return { key, pod, block, doubt, mounts, delayed, contested, attaching };
  }

  failure(needs: VolumeNeeds, node: number): ClaimFailure | undefined {
    const inUse = this.inUse(needs, node);
    const refusals = inUse ? [inUse] : this.unreachable(needs, node);
    if (refusals.length === 0) return undefined;
    return { filter: 'volumes', reasons: refusals.map(({ reason }) => reason), evictionMayHelp: inUse !== undefined };
  }

  /** Whether the node could serve the claims if no other pod had a volume. */
  couldServe(needs: VolumeNeeds, node: number): boolean {
    return this.unreachable(needs, node).length === 0;
  }

  score({ delayed }: VolumeNeeds, node: number): number {
    const found = this.features.gates.StorageCapacityScoring && this.binder.find(delayed, node);
    return Array.isArray(found) ? freeStorageScore(found) : 0;
  }

  explain(needs: VolumeNeeds, node: number): Diagnosis {
    const refusals = [this.inUse(needs, node) ?? [], this.unreachable(needs, node)].flat();
    const unmet = refusals.map(({ claim, why }) => ({ cause: 'volume' as const, claim, text: why() }));
    for (const [change, eased] of easings(needs, this.catalog)) {
      if (this.failure(eased, node)) continue;
      const found = this.binder.find(eased.delayed, node);
      const devices = Array.isArray(found) ? found.flatMap(({ volume }) => volume?.name ?? []) : [];
      return { unmet, fix: { changes: [change], devices } };
    }
    return { unmet };
  }

  /** Binds what can be. `touched` gains the nodes that have lost a volume by it. */
  take(needs: VolumeNeeds, node: number, touched: Set<number>): Pick<Grant, 'volumes' | 'doubt' | 'mayNotStart'> {
    const found = this.binder.find(needs.delayed, node);
    const volumes: [string, string][] = [];
    const selectors = needs.mounts.map(({ affinity }) => affinity);
    const mounts = new Map<string, Attachment>(needs.mounts.map((mount) => [mount.claim || mount.id, mount]));
    for (const { mount, volume } of Array.isArray(found) ? found : []) {
      const { claim, name, driver, delayed } = mount;
      selectors.push(volume ? volume.nodeAffinity : delayed.storageClass.allowedTopologies);
      this.bindings.bind(claim, volume ? boundTo(volume) : { driver, affinity: this.reachOfNew(mount, node) });
      if (!volume) continue;
      volumes.push([name, volume.name]);
      const isForOneNode = this.catalog.isForOneNode(volume, volume.csi?.driver);
      mounts.set(claim, { claim, driver: volume.csi?.driver, id: volume.csi?.volumeHandle ?? claim, isForOneNode });
      for (const other of this.binder.nodesOf(volume)) touched.add(other);
    }
    this.mounted.set(podKey(needs.pod), { all: [...mounts.values()], delayed: needs.delayed });
    return {
      volumes: Object.fromEntries(volumes),
      doubt: needs.doubt ?? this.sites.doubtAbout(selectors, node),
      mayNotStart: this.attachedElsewhere(needs, node),
    };
  }

  undo(pod: Pod, touched: Set<number>): void {
    for (const { claim } of this.mounted.get(podKey(pod))?.delayed ?? []) {
      const volume = this.bindings.unbind(claim);
      for (const node of volume ? this.binder.nodesOf(volume) : []) touched.add(node);
    }
  }

  /** Its claims stay bound when a pod goes, but its volumes are detached. */
  setPresent(pod: Pod, node: number, isPresent: boolean): void {
    if (claimedVolumes(pod.spec).length === 0) return;
    for (const mount of this.mounted.get(podKey(pod))?.all ?? [])
      this.attachments.set(podKey(pod), node, mount, isPresent);
  }

  /** No filter keeps the pods of a ReadWriteOnce claim together. */
  private attachedElsewhere({ mounts }: VolumeNeeds, node: number): string | undefined {
    for (const { claim, name } of mounts) {
      const holder = this.attachments.holderAwayFrom(node, claim);
      if (!holder) continue;
      return `Its claim ${name} is ReadWriteOnce, and ${holder.user} has it on ${this.sites.at(holder.node).name}. If the volume is a disk, the pod waits there with a Multi-Attach error.\nGive each pod a claim of its own, use ReadWriteMany or the Recreate strategy, or keep the pods on one node.`;
    }
    return undefined;
  }

  /** A claim that the input lacks is missing only if that describes a cluster, and nothing shows that the claim exists. */
  private unlisted(pod: Pod, name: string): Mount | Block | Doubt {
    const claim = `${pod.namespace}/${name}`;
    const { claims } = this.catalog;
    const isFromCluster = (isLive(pod) || pod.isCopy) && claims.size === 0;
    const isChart = this.sites.list[0]?.isMadeUp && ![...claims.values()].some((one) => one.phase);
    if (!isFromCluster && !isChart && !this.attachments.userOf(claim) && !pod.nodeName) {
      if (this.sites.list[0]?.isLive && !this.catalog.isListed)
        return doubtOfMissing(claim, "such claim, nor any of the cluster's storage");
      const why = `it is not in the input. ${GET_STORAGE}`;
      return blocked('volumes', `persistentvolumeclaim "${name}" not found`, name, why);
    }
    if (!pod.nodeName)
      this.assume('the PersistentVolumeClaims that are not in the input exist, and any node can use them');
    return { claim, name, id: claim, isExclusive: false };
  }

  /** A new volume is for the nodes that share the driver's topology labels or, for a disk of an unknown driver, the zone. */
  private reachOfNew({ driver = '', delayed }: DelayedMount, node: number): NodeSelector | undefined {
    const { name, like = name, labels } = this.sites.at(node);
    const isDisk = !delayed.spec.accessModes.some((mode) => mode.endsWith('Many'));
    const keys = this.catalog.csiNodes.get(like)?.drivers.get(driver)?.topologyKeys ?? (isDisk ? [ZONE_LABEL] : []);
    const matchExpressions = selectorOfLabels(new Map([...labels].filter(([key]) => keys.includes(key))));
    return matchExpressions.length > 0
      ? [{ matchExpressions, matchFields: [] }]
      : delayed.storageClass.allowedTopologies;
  }

  /** The two filters that evicting a pod can turn. */
  private inUse({ contested, attaching }: VolumeNeeds, node: number): Refusal | undefined {
    const held = contested.find(({ claim }) => this.attachments.userOf(claim));
    if (held) {
      const reason = this.features.rules.saysClaimOfSameName
        ? 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode'
        : 'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';
      return {
        reason,
        claim: held.name,
        why: () => `it is ReadWriteOncePod, and ${this.attachments.userOf(held.claim)} has it`,
      };
    }
    const { name, like = name } = this.sites.at(node);
    for (const [driver, ids] of attaching) {
      const limit = this.catalog.csiNodes.get(like)?.drivers.get(driver)?.limit;
      if (limit === undefined) continue;
      const attached = this.attachments.on(node, driver);
      const [has, adds] = [attached?.size ?? 0, ids.filter((id) => id === undefined || !attached?.has(id)).length];
      if (adds === 0 || has + adds <= limit) continue;
      const why = (): string => `${has} + ${adds} volumes of ${driver} > the ${limit} that it can attach`;
      return { reason: 'node(s) exceed max volume count', why };
    }
    return undefined;
  }

  /** The filters for binding and for zones. */
  private unreachable({ mounts, delayed }: VolumeNeeds, node: number): Refusal[] {
    const refusals: Refusal[] = [];
    const away = mounts.find(({ affinity }) => !this.sites.matches(affinity, node));
    if (away) {
      const reason = this.features.rules.saysVolumeAffinityConflict
        ? 'node(s) had volume node affinity conflict'
        : "node(s) didn't match PersistentVolume's node affinity";
      const why = (): string =>
        `its volume ${away.volume ? `${away.volume.name} ` : ''}is for nodes with ${selectorText(away.affinity ?? [])}`;
      refusals.push({ reason, claim: away.name, why });
    }
    const found = delayed.length > 0 ? this.binder.find(delayed, node) : [];
    if (!Array.isArray(found)) refusals.push(found);
    for (const { name, volume } of refusals.length > 0 ? [] : mounts) {
      const label = volume && zoneMismatch(volume.labels, this.sites.at(node).labels);
      const why = (): string => `its volume ${volume?.name} is labelled ${label}`;
      if (label) return [{ reason: 'node(s) had no available volume zone', claim: name, why }];
    }
    return refusals;
  }
}

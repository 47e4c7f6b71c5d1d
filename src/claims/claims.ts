/** The device and volume claims of one cluster, or of one node. Every command asks here. */

import type { Diagnosis } from '../model/diagnosis.js';
import { type Warning, warning } from '../model/diagnostic.js';
import { titleOf } from '../model/phrases.js';
import { below } from '../model/source.js';
import type { ClusterObjects } from '../pod/objects.js';
import { type Pod, podKey } from '../pod/pod.js';
import { workloadOf } from '../pod/workload.js';
import { Catalog } from './devices/catalog.js';
import { DeviceClaims, type DeviceNeeds } from './devices/device-claims.js';
import type { Features } from './features.js';
import { ClaimQuotas } from './quotas.js';
import { type Site, Sites } from './sites.js';
import type { Block, ClaimFailure, Fault, Grant } from './verdicts.js';
import { StorageCatalog } from './volumes/catalog.js';
import { VolumeClaims, type VolumeNeeds } from './volumes/volume-claims.js';

export interface Needs {
  /** Equal for needs that every node treats alike. */
  readonly key: string;
  readonly block: Block | undefined;
  readonly devices: DeviceNeeds | undefined;
  readonly volumes: VolumeNeeds | undefined;
}

/** Why a pod does not get, or cannot start on, one node. */
export interface Denial extends Diagnosis {
  /** Upstream's words, if it has any. */
  readonly text: string;
  readonly fault?: Fault | undefined;
}

export class Claims {
  readonly devices: DeviceClaims;
  readonly volumes: VolumeClaims;
  /** What was taken on trust so far. */
  readonly assumptions = new Set<string>();
  private readonly quotas: ClaimQuotas;
  private readonly catalogs: readonly [Catalog, StorageCatalog];
  /** By pod. */
  private readonly grants: Map<string, Grant>;
  private readonly dropped = new Map<string, Warning>();

  /** A fork starts from its `parent`'s allocations and bindings, with the same nodes first. */
  constructor(
    nodes: readonly Site[],
    objects: ClusterObjects,
    private readonly features: Features,
    parent?: Claims,
  ) {
    const names = [...new Set(objects.resourceSlices.flatMap(({ nodeName }) => nodeName || []))];
    const sites = new Sites(nodes, names);
    if (names[0] && sites.list[0]?.name !== nodes[0]?.name)
      this.assumptions.add(
        `the ResourceSlices of ${names[0]} describe ${nodes.length > 1 ? 'each node that has none of its own' : 'the node'}`,
      );
    this.catalogs = parent?.catalogs ?? [new Catalog(objects, features), new StorageCatalog(objects)];
    const assume = (text: string): void => void this.assumptions.add(text);
    this.quotas = new ClaimQuotas(objects, ...this.catalogs, parent?.quotas);
    this.devices = new DeviceClaims(this.catalogs[0], sites, assume, parent?.devices);
    this.volumes = new VolumeClaims(this.catalogs[1], sites, features, assume, parent?.volumes);
    this.grants = new Map(parent?.grants);
  }

  get warnings(): Warning[] {
    return [...this.dropped.values()];
  }

  /** Undefined for a pod that claims nothing. */
  needsOf(pod: Pod): Needs | undefined {
    if (pod.spec.resourceClaims?.length && !this.features.gates.DynamicResourceAllocation) this.noteDropped(pod);
    const [devices, volumes] = [this.devices.needsOf(pod), this.volumes.needsOf(pod)];
    if (!devices && !volumes) return undefined;
    const overQuota = this.quotas.blockOf(pod);
    const block = overQuota ?? (devices?.block?.stage === 'queue' ? devices.block : (volumes?.block ?? devices?.block));
    return { key: `${devices?.key} ${volumes?.key} ${overQuota && podKey(pod)}`, block, devices, volumes };
  }

  /** Whether the node could serve the claims if other pods made way. */
  couldServe({ devices, volumes }: Needs, node: number): boolean {
    return (!volumes || this.volumes.couldServe(volumes, node)) && (!devices || this.devices.couldServe(devices, node));
  }

  explain(pod: Pod, filter: ClaimFailure['filter'], node: number): Diagnosis {
    const { devices, volumes } = this.needsOf(pod) ?? {};
    const found =
      filter === 'volumes'
        ? volumes && this.volumes.explain(volumes, node)
        : devices && this.devices.explain(devices, node);
    return found ?? { unmet: [] };
  }

  /** For one node alone. No scheduler sees a pod that names its node, so nothing is allocated or bound for it. */
  denial(pod: Pod, node: number): Denial | undefined {
    const needs = this.needsOf(pod);
    if (!needs || needs.block) return needs?.block;
    const { devices, volumes } = needs;
    const waiting =
      pod.nodeName &&
      (devices?.wanted[0]?.entry ?? volumes?.delayed.find(({ delayed }) => !delayed.selectedNode)?.name);
    if (waiting) {
      const text = 'only the scheduler can serve it. Select the node by a label in place of nodeName';
      return {
        text: 'The pod names its node, and never starts there.',
        unmet: [{ cause: 'missing', claim: waiting, text }],
      };
    }
    const failure =
      (volumes && this.volumes.failure(volumes, node)) ?? (devices && this.devices.failure(devices, node));
    if (!failure || (pod.nodeName && failure.evictionMayHelp)) return undefined;
    return { text: failure.reasons.join(', '), fault: failure.fault, ...this.explain(pod, failure.filter, node) };
  }

  grantOf(pod: Pod): Grant | undefined {
    return this.grants.size > 0 ? this.grants.get(podKey(pod)) : undefined;
  }

  /** The pod has this node. Returns the nodes on which that changes what is free. */
  take(pod: Pod, node: number): Iterable<number> {
    const needs = this.grantOf(pod) ? undefined : this.needsOf(pod);
    if (!needs) return [];
    const touched = new Set<number>();
    const devices = needs.devices && this.devices.take(needs.devices, node, touched);
    const volumes = needs.volumes && this.volumes.take(needs.volumes, node, touched);
    this.quotas.take(pod);
    const doubt = devices?.doubt ?? volumes?.doubt;
    this.grants.set(podKey(pod), {
      devices: devices?.devices ?? [],
      volumes: volumes?.volumes ?? {},
      doubt,
      mayNotStart: volumes?.mayNotStart,
    });
    return touched;
  }

  /** The pod is gone or, with `undoes`, never came. Returns the nodes on which that changes what is free. */
  release(pod: Pod, node: number, undoes: boolean = false): Iterable<number> {
    if (this.grants.size === 0 || !this.grants.delete(podKey(pod))) return [];
    const touched = new Set<number>();
    this.devices.release(pod, node, touched, undoes);
    this.quotas.release(pod, undoes);
    if (undoes) this.volumes.undo(pod, touched);
    return touched;
  }

  private noteDropped(pod: Pod): void {
    const who = titleOf(workloadOf(pod));
    if (this.dropped.has(who)) return;
    const message = `the API server drops the resourceClaims of ${who}, which runs without devices`;
    const remedy = 'If the cluster has the gate on, add --feature-gates DynamicResourceAllocation=true.';
    this.dropped.set(
      who,
      warning('device-claims-dropped', message, { at: below(pod.spec.source, 'resourceClaims'), remedy }),
    );
  }
}

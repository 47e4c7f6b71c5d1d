/** The device manager, for plugins whose devices are all healthy and that state no preference among them. */

import type { DeviceAssignment } from '../../../model/checkpoints.js';
import { CpuSet } from '../../../model/cpuset.js';
import type { Warning } from '../../../model/diagnostic.js';
import { quoted } from '../../../model/go-messages.js';
import { appended } from '../../../util/arrays.js';
import {
  type AllocationFailure,
  type Attempt,
  addOffer,
  type Hint,
  note,
  type Offer,
  type Provider,
  refusal,
} from '../attempt.js';
import { devicesAssignedLate, randomDevices, unknownDevice } from '../defects.js';
import type { ContainerDemand } from '../demand.js';
import { PodTable } from '../pod-table.js';
import { type DeviceResource, devicesIn, devicesOnNodes, type Inventory, isMixed } from './inventory.js';

export interface DeviceRecord {
  readonly container: string;
  readonly resource: DeviceResource;
  readonly held: CpuSet;
}

const NONE: readonly never[] = [];

function describe(resource: DeviceResource, count: number, free: CpuSet, reusable: CpuSet): Offer {
  const groups = resource.localities.map(({ nodes, members, total }) => ({
    nodes,
    total,
    free: members.countShared(free),
    reusable: reusable.isEmpty ? 0 : members.countShared(reusable),
  }));
  return { resource: resource.name, kind: 'devices', count, universe: resource.universe, groups };
}

/** Adds devices of one tier to `chosen`, up to `wanted`. Upstream picks at random, which matters only where they differ in locality. */
function drawFrom(tier: CpuSet, chosen: CpuSet, wanted: number, resource: DeviceResource, attempt: Attempt): CpuSet {
  const missing = tier.isEmpty ? 0 : wanted - chosen.size;
  if (missing === 0) return chosen;
  if (isMixed(resource, tier) && tier.size > missing) note(attempt, randomDevices, resource.name);
  return chosen.union(tier.first(missing));
}

/** Reusable devices, then those on the hint's nodes, those elsewhere, and those without locality. */
function choose(
  attempt: Attempt,
  resource: DeviceResource,
  wanted: number,
  free: CpuSet,
  reusable: CpuSet,
  { nodes }: Hint,
): CpuSet {
  let chosen = drawFrom(reusable, CpuSet.EMPTY, wanted, resource, attempt);
  if (!nodes) return drawFrom(free, chosen, wanted, resource, attempt);
  const near = free.intersection(devicesOnNodes(resource, nodes));
  chosen = drawFrom(near, chosen, wanted, resource, attempt);
  if (chosen.size === wanted) return chosen;
  const located = free.intersection(resource.located);
  chosen = drawFrom(located.difference(near), chosen, wanted, resource, attempt);
  return drawFrom(free.difference(located), chosen, wanted, resource, attempt);
}

export class DeviceManager implements Provider {
  /** What the init containers of the pod last served leave for its later containers, by the index of the resource. */
  private reuser: string | undefined = undefined;
  private reusable: readonly CpuSet[] = NONE;

  private constructor(
    readonly inventory: Inventory,
    /** By the index of the resource. */
    private free: readonly CpuSet[],
    private pods: PodTable<readonly DeviceRecord[]>,
  ) {}

  static start(inventory: Inventory, saved: readonly DeviceAssignment[], warnings: Warning[]): DeviceManager {
    const free = [...inventory.values()].map(({ all }) => all);
    const manager = new DeviceManager(inventory, free, PodTable.of());
    const places = new Map<string, Map<string, number>>();
    for (const { podUid, container, resource: name, ids } of saved) {
      const resource = inventory.get(name);
      const placeOf = places.get(name) ?? new Map(resource?.devices.map(({ id }, place) => [id, place]));
      places.set(name, placeOf);
      const unknown = ids.filter((id) => !placeOf.has(id));
      if (unknown.length > 0) warnings.push(unknownDevice(name, unknown));
      const held = CpuSet.of(ids.flatMap((id) => placeOf.get(id) ?? []));
      if (resource && !held.isEmpty) manager.record(podUid, { container, resource, held });
    }
    return manager;
  }

  fork(): DeviceManager {
    const fork = new DeviceManager(this.inventory, this.free, this.pods);
    fork.reuser = this.reuser;
    fork.reusable = this.reusable;
    return fork;
  }

  freeOf({ index }: DeviceResource): CpuSet {
    return this.free[index] ?? CpuSet.EMPTY;
  }

  recordsOf(uid: string): readonly DeviceRecord[] {
    return this.pods.get(uid) ?? NONE;
  }

  assignments(): DeviceAssignment[] {
    return [...this.pods.all()].flatMap(([podUid, records]) =>
      records.map(({ container, resource, held }) => ({
        podUid,
        container,
        resource: resource.name,
        ids: devicesIn(resource, held).map(({ id }) => id),
      })),
    );
  }

  offer(attempt: Attempt, container: ContainerDemand | undefined): undefined {
    const { pod, demand } = attempt;
    for (const { resource: name, count: wanted } of (container ?? demand).devices) {
      const resource = this.inventory.get(name);
      if (!resource || resource.localities.length === 0) continue;
      const held = this.heldBy(pod.uid, container?.name, resource);
      const free = held.isEmpty ? this.freeOf(resource) : held;
      const reusable = container && held.isEmpty ? this.reusableBy(pod.uid, resource) : CpuSet.EMPTY;
      if (!held.isEmpty && held.size !== wanted) {
        const why = { kind: 'holds-other-amount', container: container?.name, held: held.size, wanted } as const;
        addOffer(attempt, { resource: name, kind: 'impossible', why });
      } else {
        // A shortage needs no special case: no mask then touches enough devices.
        addOffer(attempt, describe(resource, wanted, free, reusable));
      }
    }
  }

  allocate(attempt: Attempt, container: ContainerDemand, hint: Hint): AllocationFailure | undefined {
    if (this.reuser !== attempt.pod.uid) {
      this.reuser = attempt.pod.uid;
      this.reusable = NONE;
    }
    for (const { resource: name, count } of container.devices) {
      const resource = this.inventory.get(name);
      const refused = resource && this.serve(attempt, container, resource, count, hint);
      if (refused) return refused;
    }
    if (container.devices.length === 0 || (container.role !== 'init' && this.reusable.length === 0)) return undefined;
    const reusable = this.reusable.slice();
    for (const { container: holder, resource, held } of this.recordsOf(attempt.pod.uid)) {
      if (holder !== container.name) continue;
      const before = reusable[resource.index] ?? CpuSet.EMPTY;
      reusable[resource.index] = container.role === 'init' ? before.union(held) : before.difference(held);
    }
    this.reusable = reusable;
    return undefined;
  }

  /** Upstream leaves the devices of a pod with a bubble until its containers start. */
  allocateBubble(attempt: Attempt): undefined {
    const { demand, occasion } = attempt;
    const wantsAny = demand.devices.some(({ resource, count }) => count > 0 && this.inventory.has(resource));
    if (wantsAny && occasion === 'create') note(attempt, devicesAssignedLate);
  }

  lacksDevices(uid: string, { name, devices }: ContainerDemand): boolean {
    for (const { resource: wanted, count } of devices) {
      const resource = this.inventory.get(wanted);
      if (resource && count > 0 && this.heldBy(uid, name, resource).isEmpty) return true;
    }
    return false;
  }

  /** Upstream sweeps later, but always before it next looks at what is free. */
  podEnded(uid: string): void {
    if (this.reuser === uid) this.reuser = undefined;
    const records = this.pods.get(uid);
    if (!records) return;
    for (const { resource, held } of records) this.setFree(resource, this.freeOf(resource).union(held));
    this.pods = this.pods.with(uid, undefined);
  }

  /** Without a container, what the whole pod holds. */
  private heldBy(uid: string, container: string | undefined, resource: DeviceResource): CpuSet {
    const records = this.pods.get(uid);
    let held = CpuSet.EMPTY;
    if (!records) return held;
    for (const record of records) {
      if (record.resource === resource && (container ?? record.container) === record.container)
        held = held.union(record.held);
    }
    return held;
  }

  private reusableBy(uid: string, { index }: DeviceResource): CpuSet {
    return (this.reusable.length > 0 && this.reuser === uid && this.reusable[index]) || CpuSet.EMPTY;
  }

  private record(uid: string, record: DeviceRecord): void {
    this.setFree(record.resource, this.freeOf(record.resource).difference(record.held));
    this.pods = this.pods.with(uid, appended(this.pods.get(uid), record));
  }

  private setFree({ index }: DeviceResource, devices: CpuSet): void {
    const free = this.free.slice();
    free[index] = devices;
    this.free = free;
  }

  private serve(
    attempt: Attempt,
    container: ContainerDemand,
    resource: DeviceResource,
    wanted: number,
    hint: Hint,
  ): AllocationFailure | undefined {
    const { pod, occasion } = attempt;
    const { name } = resource;
    const held = this.heldBy(pod.uid, container.name, resource).size;
    if (held > 0 && held !== wanted) {
      const error = `pod ${quoted(pod.uid)} container ${quoted(container.name)} changed request for resource ${quoted(name)} from ${held} to ${wanted}`;
      return refusal(error, { kind: 'holds-other-amount', container: container.name, held, wanted });
    }
    if (held > 0 || (occasion === 'restart' && container.role !== 'init')) return undefined;
    const free = this.freeOf(resource);
    const reusable = this.reusableBy(pod.uid, resource);
    if (resource.all.isEmpty || free.size + reusable.size < wanted) {
      const error = resource.all.isEmpty
        ? `no healthy devices present; cannot allocate unhealthy devices ${name}`
        : `requested number of devices unavailable for ${name}. Requested: ${wanted - reusable.size}, Available: ${free.size}`;
      const cause = { kind: 'few-devices', resource: name, wanted, free: free.size + reusable.size } as const;
      return refusal(error, cause, describe(resource, wanted, free, reusable));
    }
    const chosen = choose(attempt, resource, wanted, free, reusable, hint);
    if (wanted > 0) this.record(pod.uid, { container: container.name, resource, held: chosen });
    return undefined;
  }
}

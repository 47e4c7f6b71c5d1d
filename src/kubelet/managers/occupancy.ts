/** Who holds what, for one container and for the whole node. */
import { Topology } from '../../allocator/topology.js';
import { CpuSet } from '../../model/cpuset.js';
import type { KubeletConfig } from '../../model/kubelet-config.js';
import { podKey, type StoredPod } from '../../pod/pod.js';
import type {
  Bubble,
  ContainerOccupancy,
  ManagersSetup,
  MemoryAmount,
  NumaOccupancy,
  Occupancy,
  Placement,
  PodOccupancy,
} from './contract.js';
import { type CpuManager, unionOfEntries } from './cpu/cpu-manager.js';
import { bytesOf, type ContainerDemand, type DeviceAmount, demandOf, type PodDemand, sharesMemory } from './demand.js';
import { devicesIn, devicesOnNodes } from './devices/inventory.js';
import { forkManagers, type Managers } from './managers.js';
import type { Blocks } from './memory/blocks.js';
import { type Holdings, heldBy, type PodTable } from './pod-table.js';
import { idleCpus } from './review.js';

const NO_DEVICES: Placement['devices'] = new Map();
const UNPLACED: Placement = { exclusive: false, devices: NO_DEVICES };

const amountsOf = (blocks: Blocks | undefined): MemoryAmount[] =>
  (blocks ?? []).map(({ type, bytes }) => ({ type, bytes }));

function deviceIds({ devices }: Managers, uid: string, container: string): Placement['devices'] {
  const records = devices?.recordsOf(uid).filter((record) => record.container === container);
  if (!records?.length) return NO_DEVICES;
  return new Map(records.map(({ resource, held }) => [resource.name, devicesIn(resource, held).map(({ id }) => id)]));
}

export function placementOf(
  managers: Managers,
  { gates }: KubeletConfig,
  pod: StoredPod,
  container: string,
): Placement {
  const cpus = heldBy(managers.cpu?.state.pods.get(pod.uid), container);
  const mems = heldBy(managers.memory?.state.pods.get(pod.uid), container)?.[0]?.nodes;
  const devices = deviceIds(managers, pod.uid, container);
  if (!cpus && !mems && devices.size === 0) return UNPLACED;
  const { pinning, containers } = demandOf(pod, gates);
  const shares =
    pinning === 'pod-level' && containers.some(({ name, cpus: count }) => name === container && count === 0);
  return { ...(cpus && { cpus }), exclusive: cpus !== undefined && !shares, ...(mems && { mems }), devices };
}

/** A pod that only the checkpoints know: all its containers count as running, and none as sharing. */
function containersIn({ cpu, memory, devices }: Managers, uid: string): ContainerDemand[] {
  const cpus = cpu?.state.pods.get(uid);
  const entries = [
    ...(cpus?.entries ?? []),
    ...(memory?.state.pods.get(uid)?.entries ?? []),
    ...(devices?.recordsOf(uid) ?? []),
  ];
  return [...new Set(entries.map(({ container }) => container))].map((name) => ({
    name,
    role: 'app',
    cpus: heldBy(cpus, name)?.size ?? 0,
    memory: undefined,
    devices: [],
  }));
}

/** Outside a bubble, that is what finished init containers were given when their pod was admitted again. */
function idleMemory(holdings: Holdings<Blocks> | undefined, containers: readonly ContainerDemand[]): MemoryAmount[] {
  const running = containers.filter(({ role }) => role !== 'init');
  const blocksOf = (some: readonly ContainerDemand[]): Blocks =>
    some.flatMap(({ name }) => heldBy(holdings, name) ?? []);
  if (!holdings?.bubble) return amountsOf(blocksOf(containers.filter(({ role }) => role === 'init')));
  if (running.some(sharesMemory)) return [];
  return holdings.bubble.map(({ type, bytes }) => ({
    type,
    bytes: running.reduce((left, { name }) => left - bytesOf(heldBy(holdings, name), type), bytes),
  }));
}

function podOccupancy(
  managers: Managers,
  uid: string,
  name: string,
  demands: readonly ContainerDemand[],
): PodOccupancy {
  const cpus = managers.cpu?.state.pods.get(uid);
  const memory = managers.memory?.state.pods.get(uid);
  const containers = demands.map(({ name, role, cpus: count }): ContainerOccupancy => {
    const own = heldBy(cpus, name);
    const blocks = heldBy(memory, name);
    const mems = blocks?.[0]?.nodes;
    const kind = !own ? 'shared' : !cpus?.bubble ? 'exclusive' : count > 0 ? 'slice' : 'pool';
    const devices = [...deviceIds(managers, uid, name)].map(([resource, ids]) => ({ resource, ids }));
    return { name, role, kind, ...(own && { cpus: own }), ...(mems && { mems }), memory: amountsOf(blocks), devices };
  });
  const bubble: Bubble | undefined = (cpus?.bubble ?? memory?.bubble) && {
    cpus: cpus?.bubble ?? CpuSet.EMPTY,
    pool: containers.find(({ kind, role }) => kind === 'pool' && role !== 'init')?.cpus ?? CpuSet.EMPTY,
    mems: memory?.bubble?.[0]?.nodes ?? CpuSet.EMPTY,
    memory: amountsOf(memory?.bubble),
  };
  return {
    pod: name,
    ...(bubble && { bubble }),
    containers,
    wastedCpus: cpus ? idleCpus(cpus, demands) : CpuSet.EMPTY,
    wastedMemory: idleMemory(memory, demands).filter(({ bytes }) => bytes > 0),
  };
}

function numaOccupancy({ cpu, memory, devices }: Managers, topology: Topology, id: number): NumaOccupancy {
  const cpus = topology.cpusOfNode(id);
  const accounts = memory?.state.accounts;
  const memoryGroup = accounts?.cells[id];
  return {
    id,
    cpus,
    freeCpus: cpu ? cpus.intersection(cpu.free) : cpus,
    memory: [...(memory?.settings.types.values() ?? [])]
      .map(({ name, index, allocatable }) => ({
        type: name,
        allocatable: allocatable[id] ?? 0,
        free: accounts?.free[index]?.[id] ?? 0,
      }))
      .filter(({ type, allocatable }) => type === 'memory' || allocatable > 0)
      .reverse(),
    ...(memoryGroup && { memoryGroup }),
    devices: [...(devices?.inventory.values() ?? [])].flatMap((resource) => {
      const here = devicesOnNodes(resource, CpuSet.of([id]));
      const free = devices?.freeOf(resource).intersection(here).size ?? 0;
      return here.isEmpty ? [] : { resource: resource.name, total: here.size, free };
    }),
  };
}

function leakedBy({ settings, state }: CpuManager): CpuSet {
  let left = settings.initialPool.difference(state.shared);
  state.pods.forEach(({ entries, bubble }) => {
    if (entries.length > 0) left = left.difference(bubble ?? unionOfEntries(entries));
  });
  return left;
}

/** The totals of an `Occupancy` that nothing runs on. */
export interface Spare {
  /** That could still be pinned. */
  readonly freeCpus: number;
  /** Leaked, or held by a pod but by none of its running containers. */
  readonly wastedCpus: number;
  readonly devices: readonly DeviceAmount[];
}

/** `admitted` lacks the pods that only the checkpoints know. */
export function spareOf({ cpu, devices }: Managers, admitted: PodTable<{ readonly demand: PodDemand }>): Spare {
  let idle = 0;
  admitted.forEach(({ demand }, uid) => {
    const mayIdle = demand.pinning === 'pod-level' || demand.containers.some(({ role }) => role === 'init');
    const holdings = mayIdle && cpu?.state.pods.get(uid);
    if (holdings) idle += idleCpus(holdings, demand.containers).size;
  });
  return {
    freeCpus: cpu?.free.size ?? 0,
    wastedCpus: cpu ? leakedBy(cpu).size + idle : 0,
    devices: [...(devices?.inventory.values() ?? [])].map((one) => ({
      resource: one.name,
      count: devices?.freeOf(one).size ?? 0,
    })),
  };
}

/** As the next pod finds the node: what ended pods held counts as free. */
export function occupancyOf(
  live: Managers,
  { machine, config }: ManagersSetup,
  active: readonly StoredPod[],
): Occupancy {
  const managers = forkManagers(live);
  const { cpu, memory, devices } = managers;
  cpu?.sweep();
  memory?.sweep();
  const topology = Topology.of(machine);
  const cpuHolders = [...(cpu?.state.pods.all() ?? [])].filter(([, { entries }]) => entries.length > 0);
  const holders = new Set([
    ...cpuHolders.map(([uid]) => uid),
    ...(memory?.state.pods.all().keys() ?? []),
    ...(devices?.assignments().map(({ podUid }) => podUid) ?? []),
  ]);
  const known = active
    .filter(({ uid }) => holders.delete(uid))
    .map((pod) => podOccupancy(managers, pod.uid, podKey(pod), demandOf(pod, config.gates).containers));
  const unknown = [...holders].map((uid) => podOccupancy(managers, uid, uid, containersIn(managers, uid)));
  const sharedCpus = cpu?.state.shared ?? topology.cpus;
  return {
    pinsCpus: cpu !== undefined,
    pinsMemory: memory !== undefined,
    reservedCpus: cpu?.settings.reserved ?? CpuSet.EMPTY,
    sharedCpus,
    leakedCpus: cpu ? leakedBy(cpu) : CpuSet.EMPTY,
    pods: [...known, ...unknown],
    nodes: topology.nodeIds.map((id) => numaOccupancy(managers, topology, id)),
  };
}

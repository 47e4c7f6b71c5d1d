/** What a pod asks of the managers, as plain numbers. It is derived once for each spec. */
import type { Quantity } from '../../model/quantity.js';
import type { Gates } from '../../model/releases.js';
import { isExtended, isHugepages, NO_RESOURCES, type ResourceList } from '../../model/resources.js';
import { allContainers, type Container, type PodSpec, perSpec, type StoredPod } from '../../pod/pod.js';
import { aggregate, aggregateLimits, aggregateRequests, hasPodLevelResources } from '../../pod/totals.js';
import type { MemoryAmount } from './contract.js';

export interface DeviceAmount {
  readonly resource: string;
  readonly count: number;
}

/** The demand of a container, or of a pod as a whole. */
interface Demand {
  /** Exclusive CPUs. */
  readonly cpus: number;
  /** Sorted by type. `undefined` if an amount is not a plain integer, which the memory manager cannot take. */
  readonly memory: readonly MemoryAmount[] | undefined;
  /** Limits of extended resources, sorted by name, whether or not a plugin advertises them. */
  readonly devices: readonly DeviceAmount[];
}

export interface ContainerDemand extends Demand {
  readonly name: string;
  readonly role: Container['role'];
}

/** A bubble that would leave nothing for a container without a slice. */
export interface EmptyPool {
  readonly resource: string;
  readonly budget: number;
  readonly starved: ContainerDemand;
}

export interface PodDemand extends Demand {
  /** Whom the CPU and memory managers serve: nobody, the containers of an ordinary pod, or a pod-level pod. */
  readonly pinning: 'none' | 'containers' | 'pod-level';
  /** In the order that they start. */
  readonly containers: readonly ContainerDemand[];
  readonly emptyCpuPool: EmptyPool | undefined;
  /** One for each memory type that fails. */
  readonly emptyMemoryPools: readonly EmptyPool[];
}

export const isMemoryType = (resource: string): boolean => resource === 'memory' || isHugepages(resource);

/** A container of a pod-level pod has a share of its own only if it would be Guaranteed by itself. */
export function isSelfGuaranteed({ resources: { requests, limits } }: Container): boolean {
  return ['cpu', 'memory'].every((resource) => {
    const request = requests.get(resource);
    return request?.isPositive === true && request.equals(limits.get(resource));
  });
}

export const bytesOf = (amounts: readonly MemoryAmount[] | undefined, type: string): number =>
  amounts?.find((amount) => amount.type === type)?.bytes ?? 0;

/** Whether the container shares its pod's memory instead of having an amount of its own. */
export const sharesMemory = (container: Demand): boolean => container.memory?.length === 0;

function sorted(list: ResourceList, keep: (resource: string) => boolean): [string, Quantity][] {
  const kept: [string, Quantity][] = [];
  list.forEach((quantity, resource) => {
    if (keep(resource)) kept.push([resource, quantity]);
  });
  return kept.sort(([a], [b]) => (a < b ? -1 : 1));
}

function wholeCpus(requests: ResourceList): number {
  const cpu = requests.get('cpu');
  return cpu?.isWhole ? Number(cpu.value) : 0;
}

const toAmounts = (list: [string, Quantity][]): MemoryAmount[] =>
  list.map(([type, quantity]) => ({ type, bytes: Number(quantity.value) }));

function memoryIn(requests: ResourceList): MemoryAmount[] | undefined {
  const list = sorted(requests, isMemoryType);
  return list.every(([, quantity]) => quantity.isPlainInteger) ? toAmounts(list) : undefined;
}

const devicesIn = (limits: ResourceList): DeviceAmount[] =>
  sorted(limits, isExtended).map(([resource, quantity]) => ({ resource, count: Number(quantity.value) }));

function containerDemands(spec: PodSpec, isPinned: (container: Container) => boolean): ContainerDemand[] {
  return allContainers(spec).map((container) => {
    const { name, role, resources } = container;
    const requests = isPinned(container) ? resources.requests : NO_RESOURCES;
    return { name, role, cpus: wholeCpus(requests), memory: memoryIn(requests), devices: devicesIn(resources.limits) };
  });
}

function emptyPool(
  containers: readonly ContainerDemand[],
  resource: string,
  budget: number,
  sliceOf: (container: ContainerDemand) => number | undefined,
): EmptyPool | undefined {
  let sliced = 0;
  let sharer: ContainerDemand | undefined;
  for (const container of containers) {
    const slice = sliceOf(container);
    if (container.role === 'init') {
      if (slice === undefined && sliced >= budget) return { resource, budget, starved: container };
    } else if (slice === undefined) sharer ??= container;
    else sliced += slice;
  }
  return sharer && sliced >= budget ? { resource, budget, starved: sharer } : undefined;
}

function podDemand(
  spec: PodSpec,
  pinning: PodDemand['pinning'],
  containers: readonly ContainerDemand[],
  cpus: number,
  memory: readonly MemoryAmount[] | undefined,
): PodDemand {
  const hasPools = pinning === 'pod-level';
  const emptyCpuPool =
    hasPools && cpus > 0 ? emptyPool(containers, 'cpu', cpus, (container) => container.cpus || undefined) : undefined;
  const emptyMemoryPools = (hasPools && memory ? memory : []).flatMap(
    ({ type, bytes }) =>
      emptyPool(containers, type, bytes, (each) => (sharesMemory(each) ? undefined : bytesOf(each.memory, type))) ?? [],
  );
  const devices = devicesIn(aggregateLimits(spec));
  return { pinning, containers, cpus, memory, devices, emptyCpuPool, emptyMemoryPools };
}

const unpinnedDemand = perSpec((spec) =>
  podDemand(
    spec,
    'none',
    containerDemands(spec, () => false),
    0,
    [],
  ),
);

const ordinaryDemand = perSpec((spec) => {
  const containers = containerDemands(spec, () => true);
  const pinnedCpus = aggregate(spec, ({ resources: { requests } }) => (wholeCpus(requests) ? requests : NO_RESOURCES));
  // Upstream leaves out a type that only init containers and sidecars request.
  const counts = (resource: string): boolean =>
    isMemoryType(resource) && spec.containers.some((container) => container.resources.requests.has(resource));
  const isExact = containers.every((container) => container.memory);
  const memory = isExact ? toAmounts(sorted(aggregateRequests(spec), counts)) : undefined;
  return podDemand(spec, 'containers', containers, wholeCpus(pinnedCpus), memory);
});

const podLevelDemand = perSpec((spec) => {
  const budget = spec.resources?.requests ?? NO_RESOURCES;
  const memory = memoryIn(budget)?.filter(({ bytes }) => bytes > 0);
  return podDemand(spec, 'pod-level', containerDemands(spec, isSelfGuaranteed), wholeCpus(budget), memory);
});

/** Whether the pod-level resource managers handle this pod, in any QoS class. */
export const isPodLevelManaged = (spec: PodSpec, gates: Gates): boolean =>
  gates.PodLevelResourceManagers && gates.PodLevelResources && hasPodLevelResources(spec);

export function demandOf({ spec, qosClass }: StoredPod, gates: Gates): PodDemand {
  if (qosClass !== 'Guaranteed') return unpinnedDemand(spec);
  if (spec.resources === undefined || !hasPodLevelResources(spec)) return ordinaryDemand(spec);
  return isPodLevelManaged(spec, gates) ? podLevelDemand(spec) : unpinnedDemand(spec);
}

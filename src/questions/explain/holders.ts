/** Who holds a resource that a rejected pod lacks. */
import { demandOf } from '../../kubelet/fit.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import type { NumaOccupancy, Occupancy, PodOccupancy } from '../../kubelet/managers/contract.js';
import { bytesOf, isMemoryType } from '../../kubelet/managers/demand.js';
import { CpuSet } from '../../model/cpuset.js';
import type { Devices } from '../../model/machine.js';
import { podKey } from '../../pod/pod.js';

export interface Holder {
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  readonly resource: string;
  /** In millicores, bytes or units. */
  readonly amount: number;
  /** Absent where the resource is counted for the node as a whole. */
  readonly numaNodes?: readonly number[];
}

const largestFirst = (holders: Holder[]): Holder[] =>
  holders.filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);

export function requestHolders(kubelet: Kubelet, resource: string): Holder[] {
  return largestFirst(
    kubelet
      .pods()
      .map((pod) => ({ pod: podKey(pod), resource, amount: Number(demandOf(pod.spec).get(resource) ?? 0n) })),
  );
}

type Share = readonly [nodes: CpuSet, amount: number];

function cpuShares({ bubble, containers }: PodOccupancy, nodes: readonly NumaOccupancy[]): Share[] {
  const held = containers.reduce((all, { cpus }) => all.union(cpus ?? CpuSet.EMPTY), bubble?.cpus ?? CpuSet.EMPTY);
  return nodes.map(({ id, cpus }) => [CpuSet.of([id]), 1000 * held.intersection(cpus).size]);
}

function memoryShares({ bubble, containers }: PodOccupancy, type: string): Share[] {
  const parts = bubble?.memory.length ? [bubble] : containers;
  return parts.map(({ mems, memory }) => [mems ?? CpuSet.EMPTY, bytesOf(memory, type)]);
}

function deviceShares(
  { containers }: PodOccupancy,
  resource: string,
  numaOf: ReadonlyMap<string, readonly number[]>,
): Share[] {
  const ids = containers.flatMap(({ devices }) =>
    devices.flatMap((held) => (held.resource === resource ? held.ids : [])),
  );
  return [...new Set(ids)].map((id) => [CpuSet.of(numaOf.get(id) ?? []), 1]);
}

/** One for each pod and set of NUMA nodes. */
export function pinnedHolders({ pods, nodes }: Occupancy, devices: Devices, resource: string): Holder[] {
  const numaOf = new Map(devices.get(resource)?.map(({ id, numa }) => [id, numa]));
  const sharesOf = (pod: PodOccupancy): Share[] => {
    if (resource === 'cpu') return cpuShares(pod, nodes);
    return isMemoryType(resource) ? memoryShares(pod, resource) : deviceShares(pod, resource, numaOf);
  };
  const holders = pods.flatMap((pod) => {
    const byNodes = new Map<string, Holder>();
    for (const [where, amount] of sharesOf(pod)) {
      const key = `${where.words}`;
      const place = where.isEmpty ? {} : { numaNodes: where.list() };
      byNodes.set(key, { pod: pod.pod, resource, amount: amount + (byNodes.get(key)?.amount ?? 0), ...place });
    }
    return [...byNodes.values()];
  });
  return largestFirst(holders);
}

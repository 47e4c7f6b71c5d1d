/**
 * Most containers fit on one NUMA node. A node that is a hint of every list is as narrow as any mask, and so preferred:
 * the lowest such node is the merge's result, and there is nothing to search for.
 */
import type { CpuSet } from '../model/cpuset.js';
import type { CpuHints, DeviceGroup, DeviceHints, HintList, MemoryDemand, MemoryHints } from './hints.js';
import type { Topology } from './topology.js';

function hasCpus({ count, free, reusable }: CpuHints, cpus: CpuSet): boolean {
  const needed = reusable.isEmpty ? count : count - reusable.size;
  return cpus.countShared(free) >= needed && reusable.isSubsetOf(cpus) && !cpus.isEmpty;
}

function hasDevices({ count, universe, groups }: DeviceHints, node: number): boolean {
  let usable = 0;
  for (let index = 0; index < groups.length; index++) {
    const { nodes, free, reusable } = groups[index] as DeviceGroup;
    if (nodes.has(node)) usable += free + reusable;
    else if (reusable > 0) return false;
  }
  return usable >= count && universe.has(node);
}

const reusableOn = ({ reusable }: MemoryHints, alone: CpuSet, type: number): number =>
  reusable.find(({ nodes }) => nodes.equals(alone))?.bytes[type] ?? 0;

function hasMemory(hints: MemoryHints, node: number, alone: CpuSet): boolean {
  const { demands, cells, reusable } = hints;
  if (cells[node] !== alone && (cells[node]?.size ?? 0) > 1) return false;
  for (let type = 0; type < demands.length; type++) {
    const { bytes, allocatable, free } = demands[type] as MemoryDemand;
    const needed = reusable.length === 0 ? bytes : bytes - reusableOn(hints, alone, type);
    if ((free[node] ?? 0) < needed || (allocatable[node] ?? 0) < bytes) return false;
  }
  return true;
}

/** From the last list back: upstream's order ends with memory, which is the quickest to ask, and starts with the slowest. */
function isHintOfAll(topology: Topology, lists: readonly HintList[], node: number): boolean {
  for (let index = lists.length - 1; index >= 0; index--) {
    const list = lists[index] as HintList;
    if (list.kind === 'cpus') {
      if (!hasCpus(list, topology.cpusOfNode(node))) return false;
    } else if (list.kind === 'memory') {
      if (!hasMemory(list, node, topology.only(node))) return false;
    } else if (list.kind === 'devices') {
      if (!hasDevices(list, node)) return false;
    } else if (list.kind === 'impossible' || !list.nodes.equals(topology.only(node))) return false;
  }
  return true;
}

export function lowestCommonNode(topology: Topology, lists: readonly HintList[]): CpuSet | undefined {
  const { nodeIds } = topology;
  for (let index = 0; index < nodeIds.length; index++) {
    const node = nodeIds[index] as number;
    if (isHintOfAll(topology, lists, node)) return topology.only(node);
  }
  return undefined;
}

/** Hints and their merge by brute force. A mask is a number whose bit n is the machine's nth NUMA node. */
import { CpuSet } from '../../model/cpuset.js';
import type { CpuHints, DeviceHints, HintList, MemoryHints, MergeOptions } from '../hints.js';
import type { Topology } from '../topology.js';
import { range } from './random.js';

interface Hint {
  readonly mask: number | undefined;
  readonly preferred: boolean;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const sizeOf = (mask: number) => CpuSet.ofLink(mask, 0).size;

export const nodesIn = ({ nodeIds }: Topology, mask: number) =>
  CpuSet.of(nodeIds.filter((_, index) => mask & (1 << index)));

/** Every mask within `universe` that `fits`; it is preferred if none narrower passes `fitsWhenIdle`. */
function listMasks(
  topology: Topology,
  universe: CpuSet,
  fitsWhenIdle: (nodes: CpuSet) => boolean,
  fits: (nodes: CpuSet) => boolean,
  alsoPreferred = (_nodes: CpuSet, _size: number) => false,
): Hint[] {
  const masks = range(2 ** topology.nodeIds.length)
    .map((mask) => ({ mask, nodes: nodesIn(topology, mask) }))
    .filter(({ nodes }) => !nodes.isEmpty && nodes.isSubsetOf(universe));
  const size = Math.min(
    universe.size,
    ...masks.filter(({ nodes }) => fitsWhenIdle(nodes)).map(({ nodes }) => nodes.size),
  );
  return masks
    .filter(({ nodes }) => fits(nodes))
    .map(({ mask, nodes }) => ({ mask, preferred: nodes.size === size || alsoPreferred(nodes, size) }));
}

function cpuHints(topology: Topology, { count, free, reusable, alignBySocket }: CpuHints): Hint[] {
  const nodesPerSocket = Math.floor(topology.cpuNodes.size / topology.machine.socketCount);
  const socketCount = (nodes: CpuSet) =>
    new Set(topology.cores.filter((core) => nodes.has(core.node)).map((core) => core.socket)).size;
  return listMasks(
    topology,
    topology.cpuNodes,
    (nodes) => topology.cpusOfNodes(nodes).size >= count,
    (nodes) => {
      const cpus = topology.cpusOfNodes(nodes);
      return reusable.isSubsetOf(cpus) && reusable.size + free.intersection(cpus).size >= count;
    },
    (nodes, size) => alignBySocket && socketCount(nodes) === Math.ceil(size / nodesPerSocket),
  );
}

function deviceHints(topology: Topology, { count, universe, groups }: DeviceHints): Hint[] {
  const touching = (nodes: CpuSet) => groups.filter((group) => group.nodes.intersects(nodes));
  return listMasks(
    topology,
    universe,
    (nodes) => sum(touching(nodes).map((group) => group.total)) >= count,
    (nodes) =>
      groups.every((group) => group.reusable === 0 || group.nodes.intersects(nodes)) &&
      sum(touching(nodes).map((group) => group.free + group.reusable)) >= count,
  );
}

export function memoryHints(topology: Topology, { demands, cells, reusable }: MemoryHints): Hint[] {
  const over = (nodes: CpuSet, table: ArrayLike<number>) => sum(nodes.list().map((node) => table[node]!));
  const hasCapacity = (nodes: CpuSet) => demands.every(({ bytes, allocatable }) => over(nodes, allocatable) >= bytes);
  const keepsGroups = (nodes: CpuSet) => nodes.list().every((node) => cells[node]?.equals(nodes) ?? true);
  const hasRoom = (nodes: CpuSet) => {
    const extra = reusable.find((entry) => entry.nodes.equals(nodes));
    return demands.every(({ bytes, free }, type) => over(nodes, free) + (extra?.bytes[type] ?? 0) >= bytes);
  };
  return listMasks(
    topology,
    topology.nodes,
    hasCapacity,
    (nodes) => hasCapacity(nodes) && keepsGroups(nodes) && hasRoom(nodes),
  );
}

/** What a list hands to the merge: memory's once for each type, or not at all if it is empty. */
export function spellOut(topology: Topology, list: HintList): Hint[][] {
  switch (list.kind) {
    case 'cpus':
      return [cpuHints(topology, list)];
    case 'devices':
      return [deviceHints(topology, list)];
    case 'memory': {
      const hints = memoryHints(topology, list);
      return hints.length === 0 ? [] : list.demands.map(() => hints);
    }
    case 'fixed':
      return [[{ mask: sum(list.nodes.list().map((node) => 1 << topology.nodeIds.indexOf(node))), preferred: true }]];
    case 'impossible':
      return [[]];
  }
}

/** The least item by its keys, compared in turn. */
export function leastBy<T>(items: T[], keysOf: (item: T) => number[]): T | undefined {
  const compare = (a: number[], b: number[]) => a.map((key, index) => key - b[index]!).find((gap) => gap !== 0) ?? 0;
  return items.map((item) => ({ item, keys: keysOf(item) })).sort((a, b) => compare(a.keys, b.keys))[0]?.item;
}

/** The product of the lists. Combinations that agree in all that later picks can see are kept once. */
function combinations(lists: Hint[][], all: number): { mask: number; preferred: boolean }[] {
  // `common` is the mask that every pick so far has preferred: 0 before any, and -1 once the preference is lost.
  let partial = [{ mask: all, common: 0 }];
  for (const list of lists) {
    const next = new Map<number, { mask: number; common: number }>();
    for (const { mask, common } of partial) {
      for (const hint of list) {
        const agrees = hint.preferred && (common === 0 || hint.mask === undefined || hint.mask === common);
        const pick = { mask: mask & (hint.mask ?? all), common: agrees ? (hint.mask ?? common) : -1 };
        next.set(pick.mask * 4096 + pick.common + 1, pick);
      }
    }
    partial = [...next.values()];
  }
  return partial.filter(({ mask }) => mask !== 0).map(({ mask, common }) => ({ mask, preferred: common >= 0 }));
}

export function referenceMerge(topology: Topology, given: Hint[][], { policy, preferClosest }: MergeOptions) {
  const oneNode = policy === 'single-numa-node';
  const all = 2 ** topology.nodeIds.length - 1;
  const lists = given
    .map((list): Hint[] => (list.length === 0 ? [{ mask: undefined, preferred: false }] : list))
    .map((list) => list.filter(({ mask, preferred }) => !oneNode || (preferred && sizeOf(mask ?? 1) === 1)));
  const narrowest = lists.map((list) => Math.min(...list.flatMap(({ mask }) => (mask ? sizeOf(mask) : []))));
  const target = Math.max(0, ...narrowest.filter(Number.isFinite));
  const distance = (mask: number) => {
    const nodes = topology.machine.nodes.filter((_, index) => mask & (1 << index));
    return sum(nodes.flatMap((from) => nodes.map((to) => from.distances![to.id]!)));
  };
  const { mask, preferred } = leastBy(combinations(lists, all), (pick) => {
    const size = sizeOf(pick.mask);
    const sizeKey = pick.preferred || size > target ? size : target - size;
    return [Number(!pick.preferred), sizeKey, preferClosest && !oneNode ? distance(pick.mask) : 0, pick.mask];
  }) ?? { mask: all, preferred: false };
  const nodes = oneNode && mask === all ? undefined : nodesIn(topology, mask);
  return { admit: preferred || policy === 'best-effort', nodes, preferred };
}

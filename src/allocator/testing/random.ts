/** Random machines and requests. fast-check supplies the seed, so a failure names the one number that replays it. */
import fc from 'fast-check';
import { CpuSet } from '../../model/cpuset.js';
import type { Core, Machine } from '../../model/machine.js';
import type { CpuHints, DeviceHints, HintList, MemoryHints } from '../hints.js';
import { Topology } from '../topology.js';

export class Dice {
  constructor(private state: number) {}

  /** From `least` to `most`, both included. */
  int(least: number, most: number): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return least + (((mixed ^ (mixed >>> 15)) >>> 0) % (most - least + 1));
  }

  chance(percent: number): boolean {
    return this.int(1, 100) <= percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)]!;
  }

  some<T>(items: readonly T[], percent: number): T[] {
    return items.filter(() => this.chance(percent));
  }
}

/** CGPLAN_RUNS multiplies the number of cases, for a longer soak. */
export function forRandomCases(runs: number, check: (dice: Dice) => void): void {
  const numRuns = runs * Number(process.env.CGPLAN_RUNS ?? 1);
  fc.assert(
    fc.property(fc.noBias(fc.noShrink(fc.integer())), (seed) => check(new Dice(seed))),
    { seed: 20, numRuns },
  );
}

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export function machineOf(nodes: { id: number; cores: Core[]; distances?: number[] }[]): Machine {
  const cores = nodes.flatMap((node) => node.cores);
  return {
    name: 'test',
    cpuCount: cores.flatMap((core) => core.cpus).length,
    socketCount: new Set(cores.map((core) => core.socket)).size,
    nodes: nodes.map((node) => ({ ...node, memory: 0, hugepages: [] })),
    ...{ memory: 0, hugepages: [], swap: 0, disk: 0, pageBytes: 4096, pidMax: 1, architecture: 'amd64' },
    ...{ devices: new Map(), assumptions: [] },
  };
}

/** Alike nodes with consecutive CPUs, at distance 12 within a socket and 32 across. */
export function evenTopology(nodes: number, nodesPerSocket: number, coresPerNode: number, threads: number): Topology {
  const socketOf = (node: number) => Math.floor(node / nodesPerSocket);
  const coreOf = (id: number, socket: number) => ({ id, socket, cpus: range(threads).map((at) => id * threads + at) });
  const nodeOf = (id: number) => ({
    id,
    cores: range(coresPerNode).map((index) => coreOf(id * coresPerNode + index, socketOf(id))),
    distances: range(nodes).map((to) => (to === id ? 10 : socketOf(to) === socketOf(id) ? 12 : 32)),
  });
  return Topology.of(machineOf(range(nodes).map(nodeOf)));
}

/** Hybrid cores, CPU-less NUMA nodes, gaps in every kind of id, and sockets above or below the NUMA nodes. */
export function randomTopology(dice: Dice, mostNodes: number): Topology {
  const count = dice.int(1, mostNodes);
  const ids = range(count).map(dice.chance(25) ? (index) => 63 - 7 * (count - 1 - index) : (index) => index);
  const [threads, coresPerNode, coresPerCache] = [dice.pick([1, 2, 2, 4]), dice.int(1, 5), dice.int(0, 4)];
  const [hybrid, uneven, cpuless, farSiblings] = [20, 25, 25, 50].map((percent) => dice.chance(percent));
  const [nodesPerSocket, socketsPerNode] = dice.chance(80) ? [dice.int(1, 4), 1] : [1, 2];
  const hierarchical = dice.chance(50);
  const distance = (from: number, to: number) => {
    if (from === to) return 10;
    return hierarchical ? 11 + 10 * (32 - Math.clz32((from ^ to) >> 1)) : dice.int(11, 16);
  };
  let next = 0;
  const coreOf = (position: number, index: number): Core => {
    const id = next++;
    return {
      id,
      socket: 2 * (Math.floor(position / nodesPerSocket) * socketsPerNode + (index % socketsPerNode)),
      ...(coresPerCache > 0 && { cache: Math.floor(id / coresPerCache) }),
      cpus: range(hybrid && dice.chance(50) ? 1 : threads).map((at) =>
        farSiblings ? id + 61 * at : id * threads + at,
      ),
    };
  };
  const nodes = ids.map((id, position) => {
    const cores = position > 0 && cpuless && dice.chance(30) ? 0 : uneven ? dice.int(1, 5) : coresPerNode;
    const distances = range(64).map((to) => distance(id, to));
    return { id, cores: range(cores).map((index) => coreOf(position, index)), distances };
  });
  return Topology.of(machineOf(nodes));
}

export function randomPool(dice: Dice, topology: Topology): CpuSet {
  const percent = dice.pick([40, 70, 90, 100]);
  const byCore = dice.some(topology.cores, percent).flatMap((core) => core.cpus);
  return CpuSet.of(dice.chance(50) ? byCore : dice.some(topology.cpus.list(), percent));
}

function randomCpuHints(dice: Dice, topology: Topology): CpuHints {
  const pool = randomPool(dice, topology);
  const reusable = CpuSet.of(dice.chance(20) ? dice.some(pool.list(), 10) : []);
  const count = dice.int(1, 1 + (pool.size >> dice.int(0, 2)));
  return { kind: 'cpus', count, free: pool.difference(reusable), reusable, alignBySocket: dice.chance(25) };
}

function randomDeviceHints(dice: Dice, { nodeIds, nodes }: Topology): DeviceHints {
  const places = dice.some(nodeIds, 75).map((node) => CpuSet.of([node]));
  for (let more = dice.chance(30) ? 3 : 0; more > 0; more--)
    places.push(CpuSet.of([dice.pick(nodeIds), dice.pick(nodeIds)]));
  const groups = places.map((place) => {
    const [free, reusable] = [dice.int(0, 3), Number(dice.chance(6))];
    return { nodes: place, total: free + reusable + dice.int(0, 1), free, reusable };
  });
  const named = places.reduce((all, place) => all.union(place), CpuSet.EMPTY);
  const universe = named.isEmpty || dice.chance(40) ? nodes : named;
  return { kind: 'devices', count: dice.int(0, 1 + places.length), universe, groups };
}

export function randomMemoryHints(dice: Dice, { nodeIds }: Topology): MemoryHints {
  const cells: (CpuSet | undefined)[] = [];
  const masks = range(dice.int(0, 3)).map(() => CpuSet.of(range(dice.int(1, 3)).map(() => dice.pick(nodeIds))));
  // Later masks overwrite earlier ones, and some members are left untouched, as in a damaged checkpoint.
  for (const mask of masks.slice(dice.int(0, 1))) for (const node of dice.some(mask.list(), 95)) cells[node] = mask;
  const demands = range(dice.int(1, 3)).map(() => {
    const [allocatable, free]: [number[], number[]] = [[], []];
    for (const node of nodeIds) {
      allocatable[node] = dice.chance(10) ? 0 : dice.int(4, 9) * 2 ** 34;
      free[node] = cells[node] ? Math.floor((allocatable[node] * dice.int(0, 4)) / 4) : allocatable[node];
    }
    return { bytes: dice.int(0, dice.pick([6, 3 * nodeIds.length])) * 2 ** 34, allocatable, free };
  });
  const reusable = dice.some(masks, 30).map((nodes) => ({ nodes, bytes: demands.map(() => dice.int(0, 6) * 2 ** 34) }));
  return { kind: 'memory', demands, cells, reusable };
}

export function randomLists(dice: Dice, topology: Topology): HintList[] {
  const lists: HintList[] = range(dice.pick([0, 0, 1, 1, 2])).map(() => randomDeviceHints(dice, topology));
  if (dice.chance(80)) lists.push(randomCpuHints(dice, topology));
  if (dice.chance(65)) lists.push(randomMemoryHints(dice, topology));
  else if (dice.chance(20))
    lists.push({ kind: 'fixed', nodes: CpuSet.of([0, 1].map(() => dice.pick(topology.nodeIds))) });
  if (dice.chance(5)) lists.push({ kind: 'impossible' });
  return lists;
}

/** Lays a machine out as the records of assembly/machine.ts, field for field. */
import { CpuSet, MAX_NUMA_NODES } from '../model/cpuset.js';
import { range } from '../util/numbers.js';
import { distanceRows, joinsOf, sumStepOf, twinsOf } from './distances.js';
import { coresBy, type Level, type Topology, type TopologyCore } from './topology.js';

type Cores = readonly TopologyCore[];

/** The `Machine` record comes first. */
const MACHINE_WORDS = 22;

const halves = (nodes: CpuSet): number[] => [nodes.low, nodes.high];

/** The length of a CPU bitset in 32-bit words, which come in pairs. */
export const cpuWordsOf = ({ cpus }: Topology): number => 2 * Math.ceil(cpus.words.length / 2);

interface Unit {
  readonly address: number;
  readonly cpus: number;
  readonly coreCount: number;
}

type Units = ReadonlyMap<number, Unit>;

/** Each method appends a record and returns its address. */
class Layout {
  readonly words: number[] = new Array<number>(MACHINE_WORDS).fill(0);
  private readonly coreGroups = new Map<TopologyCore, number>();
  /** Only `align-by-socket` reads these, and it allows no more sockets than NUMA nodes. */
  private readonly socketNumbers: ReadonlyMap<number, number>;

  constructor(
    private readonly base: number,
    private readonly cores: Cores,
  ) {
    this.socketNumbers = new Map(
      coresBy(cores, 'socket').map(([id], index) => [id, Math.min(index, MAX_NUMA_NODES - 1)]),
    );
    for (const core of cores) this.coreGroups.set(core, this.cpuGroup([core]));
  }

  record(fields: readonly number[]): number {
    const address = this.base + 4 * this.words.length;
    for (const field of fields) this.words.push(field);
    return address;
  }

  list(items: readonly number[]): number {
    return this.record([items.length, ...items]);
  }

  cpuGroup(cores: Cores): number {
    const cpus = CpuSet.of(cores.flatMap((core) => core.cpus));
    const spans: number[] = [];
    for (const [word, bits] of cpus.words.entries()) if (bits !== 0) spans.push(word, bits);
    while (spans.length < 4) spans.push(0, 0);
    return this.record([cpus.size, spans.length / 2, ...spans]);
  }

  /** The units of `level` that share a core with the parent. */
  links(parent: Cores, level: Level, units: Units): number {
    return this.list(
      coresBy(parent, level).flatMap(([id, shared]) => {
        const unit = units.get(id);
        if (!unit) return [];
        return this.record([unit.address, shared.length === unit.coreCount ? unit.cpus : this.cpuGroup(shared)]);
      }),
    );
  }

  units(level: Level, childrenOf: (cores: Cores) => number, cachesOf: (cores: Cores) => number): Units {
    return new Map(
      coresBy(this.cores, level).map(([id, cores]) => {
        const cpus = this.cpuGroup(cores);
        const coreList = this.list(cores.map((core) => this.coreGroups.get(core) ?? 0));
        const sockets = CpuSet.of(cores.map((core) => this.socketNumbers.get(core.socket) ?? 0));
        const address = this.record([...halves(sockets), cpus, coreList, childrenOf(cores), cachesOf(cores)]);
        return [id, { address, cpus, coreCount: cores.length }];
      }),
    );
  }
}

/** The NUMA nodes whose id lies past the end of some row of distances. */
export function unmeasuredNodes(ids: readonly number[], rows: readonly (readonly number[] | undefined)[]): CpuSet {
  const shortest = Math.min(...rows.map((row) => row?.length ?? 0));
  return CpuSet.of(ids.filter((id) => id >= shortest));
}

function unitsOf(layout: Layout, cores: Cores, numaFirst: boolean): { nodes: Units; topLevel: number } {
  const empty = layout.list([]);
  const none = (): number => empty;
  const caches = layout.units('cache', none, none);
  const cachesOf = (parent: Cores): number => layout.links(parent, 'cache', caches);
  if (numaFirst) {
    const sockets = layout.units('socket', none, none);
    const nodes = layout.units('node', (parent) => layout.links(parent, 'socket', sockets), cachesOf);
    return { nodes, topLevel: layout.links(cores, 'node', nodes) };
  }
  const nodes = layout.units('node', none, cachesOf);
  const sockets = layout.units('socket', (parent) => layout.links(parent, 'node', nodes), none);
  return { nodes, topLevel: layout.links(cores, 'socket', sockets) };
}

/** `base` is the address that the tables will be copied to. */
export function machineTables(topology: Topology, base: number): Int32Array {
  const { machine, cores, nodeIds } = topology;
  const layout = new Layout(base, cores);
  const numaFirst = machine.socketCount >= topology.cpuNodes.size;
  const { nodes, topLevel } = unitsOf(layout, cores, numaFirst);
  const maskable = machine.nodes.filter((node) => node.id < MAX_NUMA_NODES);
  const ids = range((maskable.at(-1)?.id ?? 0) + 1);
  const average = (units: number): number => (units === 0 ? 0 : Math.floor(machine.cpuCount / units));
  const rows = machine.nodes.map((node) => node.distances);
  const twins = twinsOf(maskable);
  const record = [
    ...halves(topology.nodes),
    ...halves(topology.cpuNodes),
    ...halves(unmeasuredNodes(nodeIds, rows)),
    cpuWordsOf(topology),
    layout.cpuGroup(cores),
    topology.cpuNodes.size,
    machine.socketCount,
    Math.max(1, topology.threadsPerCore),
    cores.reduce((most, core) => Math.max(most, core.cpus.length), 1),
    average(machine.socketCount),
    average(topology.caches.size),
    Number(numaFirst),
    topLevel,
    layout.record(ids.map((id) => nodes.get(id)?.address ?? 0)),
    layout.record(distanceRows(maskable, ids)),
    layout.list(joinsOf(maskable).map((join) => layout.record(join))),
    layout.record(ids.flatMap((id) => halves(twins.get(id) ?? CpuSet.EMPTY))),
    sumStepOf(maskable),
  ];
  const tables = Int32Array.from(layout.words);
  tables.set(record);
  return tables;
}

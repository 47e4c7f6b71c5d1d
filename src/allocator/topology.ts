import { CpuSet } from '../model/cpuset.js';
import { cpusOfNode, type Machine } from '../model/machine.js';
import { groupBy } from '../util/group.js';
import { oncePer } from '../util/memo.js';

/** A core as the kubelet sees it. */
export interface TopologyCore {
  /** Its lowest CPU. */
  readonly id: number;
  readonly node: number;
  readonly socket: number;
  /** Its uncore cache, or its socket if the machine reports no caches. */
  readonly cache: number;
  /** Ascending. */
  readonly cpus: readonly number[];
}

export type Level = 'node' | 'socket' | 'cache';

/** The cores of each unit, ascending by the unit's id. */
export const coresBy = (cores: readonly TopologyCore[], level: Level): [id: number, cores: TopologyCore[]][] =>
  [...groupBy(cores, (core) => core[level])].sort(([a], [b]) => a - b);

function groupCpus(cores: readonly TopologyCore[], level: Level): ReadonlyMap<number, CpuSet> {
  return new Map(coresBy(cores, level).map(([id, own]) => [id, CpuSet.of(own.flatMap((core) => core.cpus))]));
}

function coresOf(machine: Machine): TopologyCore[] {
  const cores = machine.nodes.flatMap((node) =>
    node.cores.map(({ socket, cache, cpus }): TopologyCore => {
      const ascending = cpus.toSorted((a, b) => a - b);
      return { id: ascending[0] ?? 0, node: node.id, socket, cache: cache ?? socket, cpus: ascending };
    }),
  );
  return cores.sort((a, b) => a.id - b.id);
}

/** The kubelet's view of a machine's CPUs and NUMA nodes. Sets of NUMA nodes are `CpuSet`s of their ids. */
export class Topology {
  /** Every NUMA node, with or without CPUs or memory. */
  readonly nodes: CpuSet;
  /** The same, ascending. */
  readonly nodeIds: readonly number[];
  /** The NUMA nodes that have CPUs. */
  readonly cpuNodes: CpuSet;
  readonly cpus: CpuSet;
  /** Ascending by id. */
  readonly cores: readonly TopologyCore[];
  /** The CPUs of each socket, ascending by id. */
  readonly sockets: ReadonlyMap<number, CpuSet>;
  /** The CPUs of each uncore cache, ascending by id. */
  readonly caches: ReadonlyMap<number, CpuSet>;
  /** Reported CPUs ÷ cores, rounded down: 1 on a hybrid machine. */
  readonly threadsPerCore: number;
  private readonly nodeCpus: CpuSet[] = [];
  private readonly nodeAlone: CpuSet[] = [];
  private readonly socketCpusOfNode: CpuSet[] = [];
  private readonly coreByCpu: TopologyCore[] = [];
  private readonly cacheByCpu: (CpuSet | undefined)[] = [];

  /** Computed once for each machine. */
  static readonly of: (machine: Machine) => Topology = oncePer((machine) => new Topology(machine));

  private constructor(readonly machine: Machine) {
    this.nodeIds = machine.nodes.map((node) => node.id);
    this.nodes = CpuSet.of(this.nodeIds);
    this.cores = coresOf(machine);
    this.cpuNodes = CpuSet.of(this.cores.map((core) => core.node));
    this.cpus = CpuSet.of(this.cores.flatMap((core) => core.cpus));
    this.sockets = groupCpus(this.cores, 'socket');
    this.caches = groupCpus(this.cores, 'cache');
    this.threadsPerCore = this.cores.length === 0 ? 0 : Math.floor(machine.cpuCount / this.cores.length);
    for (const core of this.cores) {
      for (const cpu of core.cpus) {
        this.coreByCpu[cpu] = core;
        this.cacheByCpu[cpu] = this.caches.get(core.cache);
      }
    }
    for (const node of machine.nodes) {
      this.nodeCpus[node.id] = cpusOfNode(node);
      this.nodeAlone[node.id] = CpuSet.of([node.id]);
      this.socketCpusOfNode[node.id] = [...new Set(node.cores.map((core) => core.socket))].reduce(
        (cpus, socket) => cpus.union(this.sockets.get(socket) ?? CpuSet.EMPTY),
        CpuSet.EMPTY,
      );
    }
  }

  /** The set of this one NUMA node. */
  only(node: number): CpuSet {
    return this.nodeAlone[node] ?? CpuSet.EMPTY;
  }

  cpusOfNode(node: number): CpuSet {
    return this.nodeCpus[node] ?? CpuSet.EMPTY;
  }

  cpusOfNodes(nodes: CpuSet): CpuSet {
    return unionOver(nodes, this.nodeCpus);
  }

  /** Every CPU of the sockets that these NUMA nodes lie on. */
  cpusOfSocketsOf(nodes: CpuSet): CpuSet {
    return unionOver(nodes, this.socketCpusOfNode);
  }

  /** The NUMA nodes that hold any of these CPUs. */
  nodesOf(cpus: CpuSet): CpuSet {
    let nodes = CpuSet.EMPTY;
    for (const node of this.nodeIds) if (cpus.intersects(this.cpusOfNode(node))) nodes = nodes.union(this.only(node));
    return nodes;
  }

  coreOf(cpu: number): TopologyCore | undefined {
    return this.coreByCpu[cpu];
  }

  isInOneCache(cpus: CpuSet): boolean {
    const cache = this.cacheByCpu[cpus.lowest];
    return cache !== undefined && cpus.isSubsetOf(cache);
  }

  /** Every thread of every core that holds one of these CPUs. */
  withSiblings(cpus: CpuSet): CpuSet {
    const ids: number[] = [];
    for (const cpu of cpus.list()) for (const sibling of this.coreByCpu[cpu]?.cpus ?? []) ids.push(sibling);
    return CpuSet.of(ids);
  }
}

/** The union of the sets of these NUMA nodes, from a table by node id. */
export function unionOver(nodes: CpuSet, cpusByNode: readonly CpuSet[]): CpuSet {
  let cpus = CpuSet.EMPTY;
  for (let node = nodes.lowest; node >= 0; node = nodes.after(node))
    cpus = cpus.union(cpusByNode[node] ?? CpuSet.EMPTY);
  return cpus;
}

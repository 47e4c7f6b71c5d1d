import type { CpuSet } from '../../model/cpuset.js';
import type { Cloud, InstanceType } from '../../model/instance-type.js';
import type { Devices } from '../../model/machine.js';
import type { Source } from '../../model/source.js';
import type { Guess } from '../../model/unknowns.js';
import type { NodeObject } from '../../pod/node-object.js';
import { groupBy } from '../../util/group.js';
import { ascending } from '../../util/numbers.js';

/** Linux is built for at most 1,024 NUMA nodes. */
export const MAX_NODE_ID = 1023;
/** 4 PiB. Sums of sizes below this are exact in a double. */
export const MAX_BYTES = 2 ** 52;

/**
 * How CPU ids are dealt out. `split`: every core's first thread, then every core's second. `adjacent`: a core's
 * threads one after another. `interleaved`: as `split`, with consecutive cores on different sockets.
 */
export const NUMBERINGS = ['split', 'adjacent', 'interleaved'] as const;
export type Numbering = (typeof NUMBERINGS)[number];

/** Each cluster names its own network resources, so cards found in a description get this name until told another. */
export const NIC_RESOURCE = 'example.com/nic';

export interface Siblings {
  readonly id: number;
  /** Ascending, and never empty. */
  readonly cpus: readonly number[];
}

/** A socket, NUMA node or cache id for each CPU. */
export type ByCpu = ReadonlyMap<number, number>;
/** An amount for each NUMA node. */
export type ByNode = ReadonlyMap<number, number>;

/** What a NodeResourceTopology shows of the kubelet's resource managers. */
export interface Managers {
  readonly policy: string | undefined;
  readonly scope: string | undefined;
  /** A count. Absent unless CPUs are pinned. */
  readonly reservedCpus: ByNode | undefined;
  /** Absent unless memory is pinned. */
  readonly reservedMemory: ByNode | undefined;
  readonly source: Source;
}

/** What a source says about a machine. No format says everything, so every field may be missing. */
export interface Facts {
  readonly cpuCount?: number;
  /** Offline CPUs included. */
  readonly cpusPresent?: number;
  readonly socketCount?: number;
  /** NUMA nodes that have CPUs. */
  readonly nodeCount?: number;
  readonly coresPerSocket?: number;
  readonly threadsPerCore?: number;
  readonly l3Count?: number;
  readonly numbering?: Numbering;
  /** A spec lays the machine out, so what it leaves out of that has its documented default, and is not unknown. */
  readonly isLaidOut?: boolean;

  /** The online CPUs. */
  readonly cpus?: CpuSet;
  readonly cores?: readonly Siblings[];
  readonly socketOf?: ByCpu;
  readonly nodeOf?: ByCpu;
  /** The L3 caches of the hardware. */
  readonly l3Of?: ByCpu;
  /** Those of them that cAdvisor reports to the kubelet. */
  readonly uncoreOf?: ByCpu;
  /** Every NUMA node, with or without CPUs. */
  readonly nodeIds?: readonly number[];
  /** Empty if the kubelet is known to get none. */
  readonly distances?: ReadonlyMap<number, readonly number[]>;

  readonly memory?: number;
  readonly nodeMemory?: ByNode;
  /** Numbers of pages, by page size in bytes. */
  readonly hugepages?: ReadonlyMap<number, number>;
  readonly nodeHugepages?: ReadonlyMap<number, ByNode>;
  /** The machine supports no huge page size other than those above. */
  readonly listsPageSizes?: boolean;

  readonly swap?: number;
  readonly disk?: number;
  readonly pageBytes?: number;
  readonly pidMax?: number;
  /** Infinity if unlimited. */
  readonly defaultTasksMax?: number;
  readonly architecture?: string;
  readonly kernel?: string;
  readonly devices?: Devices;
  /** The machine offers no devices other than those above. */
  readonly listsDevices?: boolean;
  /** The resource name under which the network cards among `devices` are advertised. */
  readonly nicResource?: string;
  readonly allocatable?: ReadonlyMap<string, bigint>;
  /** The Node that these facts were read from. */
  readonly node?: NodeObject;
  /** It stands in for whatever no other fact says. */
  readonly instance?: InstanceType;
  /** Which end of its estimate of memory is taken, in place of the likely amount. */
  readonly estimate?: 'least' | 'most';
  /** The NUMA node of those CPUs that are beside a GPU. */
  readonly nodeNearGpus?: ByCpu;
  /** How many CPUs each NUMA node has, where their ids are not known. */
  readonly nodeCpus?: ByNode;
  readonly managers?: Managers;
  /** Each numbers siblings in its own way. */
  readonly cloud?: Cloud;

  /** Which of these facts are themselves guesses, as in a machine that was converted earlier. */
  readonly guesses?: readonly Guess[];
}

export interface Description {
  readonly name: string;
  /** Which command's output this is, in a file that holds several. */
  readonly part?: string;
  readonly source: Source;
  readonly facts: Facts;
  /** A spec is typed to change a machine, so what it overrides is no conflict. */
  readonly deliberate?: boolean;
  /** It was found among the manifests, and so gives way to a description of another machine. */
  readonly isAside?: boolean;
  /** The other instance types that a node of the same group can have. */
  readonly alternatives?: readonly Description[];
  /** It stands for itself, not for a real machine: a preset, or the one that a saved scenario was played on. */
  readonly isExample?: boolean;
}

export const sortedIds = (ids: Iterable<number>): number[] => [...new Set(ids)].sort(ascending);

/** Turns `[node, page size, pages]` triples into `Facts.nodeHugepages`. */
export function poolsBySize(pools: Iterable<readonly [number, number, number]>): Map<number, ByNode> {
  const bySize = groupBy(pools, ([, pageBytes]) => pageBytes);
  return new Map([...bySize].map(([size, same]) => [size, new Map(same.map(([node, , count]) => [node, count]))]));
}

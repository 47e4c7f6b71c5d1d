/** What the kernel keeps for one cgroup. Control files are views of it. An absent limit is Infinity. */
import { CpuSet } from '../model/cpuset.js';

/** In the order in which the kernel prints them. */
export const CONTROLLERS = ['cpuset', 'cpu', 'io', 'memory', 'hugetlb', 'pids'] as const;
export type ControllerName = (typeof CONTROLLERS)[number];

export interface Hardware {
  readonly cpus: CpuSet;
  readonly lastPossibleCpu: number;
  readonly mems: CpuSet;
  readonly pageBytes: number;
}

export const DEFAULT_SHARES = 1024;

export class CpuState {
  /** `cpu.weight` on the scheduler's scale. */
  shares = DEFAULT_SHARES;
  idle = false;
  quotaNs: bigint | undefined = undefined;
  periodNs = 100_000_000n;
  burstNs = 0n;
  periods = 0;
  throttledPeriods = 0;
  throttledUs = 0;
  bursts = 0;
  burstUs = 0;
  /** No file shows these three. Unlike `throttledUs`, they are in wall time, however many CPUs were stopped. */
  stoppedUs = 0;
  longestStopUs = 0;
  firstStoppedAt = Infinity;
}

export class CpusetState {
  cpus = CpuSet.EMPTY;
  mems = CpuSet.EMPTY;
  exclusive = CpuSet.EMPTY;
  /** As last written, whether or not the partition is valid. */
  partition: 'member' | 'root' | 'isolated' = 'member';
}

export class IoState {
  weight = 100;
  /** By `MAJOR:MINOR`. */
  deviceWeights: Map<string, number> | undefined = undefined;
  deviceLimits: Map<string, Readonly<Record<string, string>>> | undefined = undefined;
}

export type MemoryEvent = 'low' | 'high' | 'max' | 'oom' | 'oom_kill' | 'oom_group_kill';

const noMemoryEvents = (): Record<MemoryEvent, number> => ({
  low: 0,
  high: 0,
  max: 0,
  oom: 0,
  oom_kill: 0,
  oom_group_kill: 0,
});

class MemoryEvents {
  readonly below = noMemoryEvents();
  readonly local = noMemoryEvents();
  readonly swap = { high: 0, max: 0, fail: 0 };
}

/** Limits are in pages. */
export class MemoryState {
  min = 0;
  low = 0;
  high = Infinity;
  max = Infinity;
  swapHigh = Infinity;
  swapMax = Infinity;
  oomGroup = false;
  private counted: MemoryEvents | undefined = undefined;

  /** Made on first use: only a simulation counts any. */
  get events(): MemoryEvents {
    this.counted ??= new MemoryEvents();
    return this.counted;
  }
}

export class PidsState {
  max = Infinity;
  refusals = 0;
  localRefusals = 0;
}

/** What a whole subtree uses, whichever controllers are on. Memory is in pages. */
export class Usage {
  cpuUs = 0;
  tasks = 0;
  peakTasks = 0;
  /** The sum of the five kinds that follow. */
  pages = 0;
  anon = 0;
  shmem = 0;
  inactiveFile = 0;
  activeFile = 0;
  kernel = 0;
  peakPages = 0;
  swap = 0;
  peakSwap = 0;
}

const NO_CONTROLLERS: readonly ControllerName[] = [];

export class Cgroup {
  readonly path: string;
  /** This cgroup, then each ancestor up to the root. */
  readonly lineage: readonly Cgroup[];
  private named: Map<string, Cgroup> | undefined = undefined;
  /** The cgroups of the whole hierarchy that ask to be cpuset partitions. */
  readonly partitions: Set<Cgroup>;
  /** The processes in this very cgroup. */
  readonly processes = new Set<number>();
  readonly usage = new Usage();
  /** `cgroup.subtree_control`, in print order. */
  enabled: readonly ControllerName[] = NO_CONTROLLERS;
  descendants = 0;
  maxDescendants = Infinity;
  maxDepth = Infinity;
  freeze = false;
  showsPressure = true;

  cpuset = new CpusetState();
  cpu = new CpuState();
  io = new IoState();
  memory = new MemoryState();
  /** Limits in huge pages, by file name. */
  hugetlb: Map<string, number> | undefined = undefined;
  pids = new PidsState();

  constructor(
    readonly hardware: Hardware,
    readonly name: string = '',
    readonly parent: Cgroup | undefined = undefined,
    /** Also its directory's inode number. */
    readonly id: number = 1,
  ) {
    this.path = parent?.parent ? `${parent.path}/${name}` : `/${name}`;
    this.lineage = parent ? parent.lineage.toSpliced(0, 0, this) : [this];
    this.partitions = parent?.partitions ?? new Set();
  }

  /** Made on first use: most cgroups are leaves, which nobody asks. */
  get children(): Map<string, Cgroup> {
    this.named ??= new Map();
    return this.named;
  }

  /** `cgroup.controllers`. */
  get controllers(): readonly ControllerName[] {
    return this.parent?.enabled ?? CONTROLLERS;
  }

  get populated(): boolean {
    return this.usage.tasks > 0;
  }

  get frozen(): boolean {
    return this.freeze || (this.parent?.frozen ?? false);
  }

  /** This cgroup and all below it, parents before their children. */
  subtree(): Cgroup[] {
    const found: Cgroup[] = [this];
    for (const cgroup of found) for (const child of cgroup.children.values()) found.push(child);
    return found;
  }
}

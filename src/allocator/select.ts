import { CpuSet, MAX_CPUS } from '../model/cpuset.js';
import type { Undecided } from './hints.js';
import type { Topology } from './topology.js';
import { coreFor, flag } from './wasm.js';

/** The static policy's options that bear on which CPUs are picked. */
export interface SelectOptions {
  /** `full-pcpus-only` */
  readonly fullCores: boolean;
  /** `distribute-cpus-across-numa` */
  readonly acrossNuma: boolean;
  /** `distribute-cpus-across-cores` */
  readonly acrossCores: boolean;
  /** `prefer-align-cpus-by-uncorecache` */
  readonly byUncoreCache: boolean;
  /** `align-by-socket` */
  readonly alignBySocket: boolean;
  /** The release's rules of these names. */
  readonly distributionLowersShare: boolean;
  readonly cacheSplitsCore: boolean;
}

/** Upstream's oddities that a selection ran into. */
interface SelectionNotes {
  /** `distribute-cpus-across-numa` overwrote its best choice of NUMA nodes with a later candidate. */
  readonly overwritten: boolean;
  /** The kubelet would spend a second or more on this selection. */
  readonly stalls: boolean;
}

export interface Selected extends SelectionNotes {
  readonly outcome: 'selected';
  /** Not always within the pool: on an uneven machine a partly used core or socket can pass for free. */
  readonly cpus: CpuSet;
  /** False if `cpus` are sure to be whole cores. */
  readonly maySplitCores: boolean;
}

export interface SelectionFailed extends SelectionNotes {
  readonly outcome: 'failed';
  /** Upstream's error. */
  readonly message: string;
}

export type Selection = Selected | SelectionFailed | Undecided;

const NO_CPUS: Selected = {
  outcome: 'selected',
  cpus: CpuSet.EMPTY,
  maySplitCores: false,
  overwritten: false,
  stalls: false,
};

/** The static policy's choice of `count` CPUs from `pool`. A count of 0 gives the empty set. */
export function selectCpus(topology: Topology, pool: CpuSet, count: number, options: SelectOptions): Selection {
  if (count < 1) return NO_CPUS;
  const core = coreFor(topology);
  const { codes } = core;
  core.writeCpus(core.cpuInput, pool);
  const result = core.calls.selectCpus(
    Math.min(count, MAX_CPUS + 1),
    flag(options.fullCores),
    flag(options.acrossNuma),
    flag(options.acrossCores),
    flag(options.byUncoreCache),
    flag(options.alignBySocket),
    flag(options.distributionLowersShare),
    flag(options.cacheSplitsCore),
  );
  const overwritten = (result & codes.OVERWRITTEN) !== 0;
  const stalls = (result & codes.STALLS) !== 0;
  switch (result & codes.STATUS_BITS) {
    case codes.DONE: {
      const maySplitCores = (result & codes.SPLITS_CORES) !== 0;
      return { outcome: 'selected', cpus: core.readCpus(), maySplitCores, overwritten, stalls };
    }
    case codes.SHORTAGE: {
      const message = `not enough cpus available to satisfy request: requested=${count}, available=${pool.size}`;
      return { outcome: 'failed', message, overwritten, stalls };
    }
    case codes.MISCOUNTED: {
      const message = `accounting error, not enough CPUs allocated, remaining: ${core.readValue()}`;
      return { outcome: 'failed', message, overwritten, stalls };
    }
    default:
      return core.undecided(result);
  }
}

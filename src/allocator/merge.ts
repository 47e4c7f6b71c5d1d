import type { CpuSet } from '../model/cpuset.js';
import type { BestHint, HintList, HintSummary, MemoryHints, Merged, MergeOptions, Undecided } from './hints.js';
import type { Topology } from './topology.js';

/** The topology manager's best hint and verdict for one container or pod. The order of `lists` does not matter. */
export declare function mergeHints(
  topology: Topology,
  lists: readonly HintList[],
  options: MergeOptions,
): Merged | Undecided;

/**
 * The memory manager's own choice: preferred first, then narrowest, then lowest. Without `containing` this is its
 * default hint; with it, the extension of that mask.
 */
export declare function bestMemoryHint(topology: Topology, hints: MemoryHints, containing?: CpuSet): BestHint;

export declare function summariseHints(topology: Topology, list: HintList): HintSummary | Undecided;

import type { Cgroup } from './cgroup.js';
import type { Timer } from './clock.js';
import type { ThreadGroup } from './cpu/thread-group.js';

/** The `oom_score_adj` of a process that the OOM killer passes over. */
export const UNKILLABLE = -1000;

export class Process {
  alive = true;
  threads = 1;
  /** Its anonymous pages, in memory and in swap. */
  resident = 0;
  swapped = 0;
  /** Time asleep as a penalty for being above `memory.high`, counting in full a sleep that has begun. */
  stalledUs = 0;
  /** What stops when it dies. */
  readonly threadGroups: ThreadGroup[] = [];
  readonly timers: Timer[] = [];

  constructor(
    readonly pid: number,
    /** Where it started. Its memory stays charged here. */
    readonly cgroup: Cgroup,
    readonly oomScoreAdj: number,
    /** Counts up with each new process. */
    readonly birth: number,
  ) {}
}

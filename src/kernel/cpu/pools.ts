import type { CpuSet } from '../../model/cpuset.js';

/** Splits the CPUs of some cpusets into pools: two CPUs share one if no set has one without the other. */
export function splitIntoPools(cpusets: Iterable<CpuSet>): CpuSet[] {
  let pools: CpuSet[] = [];
  for (const cpuset of cpusets) {
    const fresh = pools.reduce((rest, pool) => rest.difference(pool), cpuset);
    const pieces = pools.flatMap((pool) => [pool.intersection(cpuset), pool.difference(cpuset)]);
    pools = [...pieces, fresh].filter((pool) => !pool.isEmpty);
  }
  return pools;
}

export interface Pool {
  readonly cpus: number;
  /** How many groups of threads may use it. */
  readonly users: number;
}

interface Applicant {
  readonly pools: readonly Pool[];
  readonly threads: number;
  /** Its part of the machine, by weight. */
  readonly entitlement: number;
}

interface Tally {
  readonly pool: Pool;
  threads: number;
  carried: number;
}

/** Negative if `a` is the better place: an idle CPU first, then the least weight on each CPU, then fewer users. */
function compare(a: Tally, b: Tally): number {
  const lighter = a.carried / a.pool.cpus - b.carried / b.pool.cpus;
  const idle = Number(b.threads < b.pool.cpus) - Number(a.threads < a.pool.cpus);
  return idle || (Math.abs(lighter) > 1e-12 ? lighter : a.pool.users - b.pool.users);
}

/** Stands in for the load balancer. Returns how many threads each applicant, in turn, puts in each of its pools. */
export function placeThreads(applicants: readonly Applicant[]): number[][] {
  const tallies = new Map<Pool, Tally>();
  return applicants.map(({ pools, threads, entitlement }) => {
    const choices = pools.map((pool) => tallies.get(pool) ?? { pool, threads: 0, carried: 0 });
    const before = choices.map((tally) => tally.threads);
    for (const tally of choices) tallies.set(tally.pool, tally);
    for (let placed = 0; placed < threads; placed++) {
      const best = choices.reduce((a, b) => (compare(a, b) <= 0 ? a : b));
      best.threads++;
      best.carried += entitlement / threads;
    }
    return choices.map((tally, i) => tally.threads - (before[i] ?? 0));
  });
}

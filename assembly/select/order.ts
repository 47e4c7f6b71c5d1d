// The order in which the static policy visits units: within each parent, fewest CPUs in the pool first, then lowest id.
import { Slots, slotsAt, sortKeys } from '../arrays';
import { Cpus, countIn, MAX_CPUS } from '../cpus';
import { Link, List, machine, Unit } from '../machine';

/** A key is a count above a position. */
const POSITION_BITS: i32 = 16;
const KEYS: usize = memory.data(MAX_CPUS * 4, 4);

const RANKING_BYTES: i32 = 4 + MAX_CPUS * 8;

/** Units in visiting order, each with the number of its CPUs that were in the pool when it was ranked. */
@unmanaged
export class Ranking {
  length: i32;

  @inline
  unitAt(index: i32): Unit {
    return load<Unit>(changetype<usize>(this) + usize(index) * 8, 4);
  }

  @inline
  countAt(index: i32): i32 {
    return load<i32>(changetype<usize>(this) + usize(index) * 8, 8);
  }

  /** Appends the units that have a CPU in the pool under this parent. A unit is ranked by all its CPUs in the pool. */
  append(links: List<Link>, pool: Cpus): void {
    const keys: Slots<i32> = slotsAt<i32>(KEYS);
    let found = 0;
    for (let position = 0; position < links.length; position++) {
      const link = links.at(position);
      const here = countIn(pool, link.overlap);
      if (here === 0) continue;
      const count = link.overlap === link.unit.cpus ? here : countIn(pool, link.unit.cpus);
      keys[found++] = (count << POSITION_BITS) | position;
    }
    if (found > 1) sortKeys<i32>(keys, found);
    for (let index = 0; index < found; index++) {
      const entry = changetype<usize>(this) + usize(this.length++) * 8;
      store<Unit>(entry, links.at(keys[index] & ((1 << POSITION_BITS) - 1)).unit, 4);
      store<i32>(entry, keys[index] >> POSITION_BITS, 8);
    }
  }
}

const TOP_LEVEL: usize = memory.data(RANKING_BYTES, 4);
const SECOND_LEVEL: usize = memory.data(RANKING_BYTES, 4);
const CACHES: usize = memory.data(RANKING_BYTES, 4);

export function topLevel(): Ranking {
  return changetype<Ranking>(TOP_LEVEL);
}

export function secondLevel(): Ranking {
  return changetype<Ranking>(SECOND_LEVEL);
}

export function rankedNodes(): Ranking {
  return machine().numaFirst ? topLevel() : secondLevel();
}

export function rankedSockets(): Ranking {
  return machine().numaFirst ? secondLevel() : topLevel();
}

export function rankLevels(pool: Cpus): void {
  topLevel().length = 0;
  secondLevel().length = 0;
  topLevel().append(machine().topLevel, pool);
  for (let index = 0; index < topLevel().length; index++) secondLevel().append(topLevel().unitAt(index).children, pool);
}

/** The levels must have been ranked for the same pool. */
export function rankCaches(pool: Cpus): Ranking {
  const caches = changetype<Ranking>(CACHES);
  const nodes = rankedNodes();
  caches.length = 0;
  for (let index = 0; index < nodes.length; index++) caches.append(nodes.unitAt(index).caches, pool);
  return caches;
}

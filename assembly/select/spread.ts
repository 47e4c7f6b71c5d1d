// What `distribute-cpus-across-numa` is asked. Masks here hold positions in upstream's order of NUMA nodes, not ids.
import { Slots, slotsAt } from '../arrays';
import { Unit } from '../machine';
import { bit, firstBits, has, highest, lowest, MAX_NODES } from '../masks';

const FREE: usize = memory.data(MAX_NODES * 4, 4);
const UNITS: usize = memory.data(MAX_NODES * 4, 4);

@unmanaged
export class Spread {
  /** The number of NUMA nodes with a CPU in the pool. */
  length: i32;
  count: i32;
  /** CPUs move in groups of this many. */
  group: i32;
  /** The number of nodes in a candidate. */
  width: i32;
  /** A candidate lowers its share to suit its poorest node, and one inside a socket beats all others. */
  bySocket: bool;

  /** By position, the CPUs in the pool. */
  @inline
  get free(): Slots<i32> {
    return slotsAt<i32>(FREE);
  }

  @inline
  get units(): Slots<Unit> {
    return slotsAt<Unit>(UNITS);
  }

  wholeGroups(cpus: i32): i32 {
    return cpus - (cpus % this.group);
  }

  evenShare(): i32 {
    return this.wholeGroups(this.count / this.width);
  }

  loweredShare(members: u64): i32 {
    let share = this.evenShare();
    for (let rest = members; rest !== 0; rest &= rest - 1)
      share = min(share, this.wholeGroups(this.free[lowest(rest)]));
    return share;
  }

  shareOf(members: u64): i32 {
    return this.bySocket ? this.loweredShare(members) : this.evenShare();
  }

  /** The groups that remain once every member has given `share`. */
  groupsToSpill(share: i32): i32 {
    return (this.count - this.width * share) / this.group;
  }

  holding(cpus: i32): u64 {
    let positions: u64 = 0;
    for (let position = 0; position < this.length; position++)
      if (this.free[position] >= cpus) positions |= bit(position);
    return positions;
  }

  /** The subset of the same size that follows in dictionary order, or 0. */
  after(members: u64): u64 {
    let atEnd = 0;
    while (atEnd < this.length && has(members, this.length - 1 - atEnd)) atEnd++;
    const movable = members & firstBits(this.length - atEnd);
    if (movable === 0) return 0;
    const last = highest(movable);
    return (movable ^ bit(last)) | (firstBits(atEnd + 1) << u64(last + 1));
  }
}

const SPREAD: usize = memory.data(offsetof<Spread>(), 4);

export function spread(): Spread {
  return changetype<Spread>(SPREAD);
}

/** Of two subsets of one size, the first in dictionary order. 0 stands for none. */
export function earlier(a: u64, b: u64): u64 {
  if (a === 0 || b === 0) return a | b;
  return has(a, lowest(a ^ b)) ? a : b;
}

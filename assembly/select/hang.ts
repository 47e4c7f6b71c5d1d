// Upstream spins on any spill that it tries whose leftovers suffice in sum but not in whole groups.
import { slotsAt } from '../arrays';
import { MAX_CPUS } from '../cpus';
import { firstBits, lowest } from '../masks';
import { spend } from '../outcome';
import { spread } from './spread';

const MOST_LEFT: usize = memory.data(MAX_CPUS * 4, 4);

/** A knapsack: the most CPUs left on a subset of `nodes` that is at least one group short. */
function holdsEndlessSpill(nodes: u64, share: i32): bool {
  const group = spread().group;
  const groups = spread().groupsToSpill(share);
  const mostLeft = slotsAt<i32>(MOST_LEFT);
  for (let spare = 0; spare < groups; spare++) mostLeft[spare] = 0;
  for (let rest = nodes; rest !== 0 && groups > 0; rest &= rest - 1) {
    const left = spread().free[lowest(rest)] - share;
    const own = left / group;
    for (let spare = groups - 1; own > 0 && spare >= own; spare--) {
      mostLeft[spare] = max(mostLeft[spare], mostLeft[spare - own] + left);
    }
  }
  return groups > 0 && mostLeft[groups - 1] >= groups * group;
}

function candidateHangs(members: u64): bool {
  const share = spread().shareOf(members);
  let usable = 0;
  for (let rest = members; rest !== 0; rest &= rest - 1) {
    const free = spread().free[lowest(rest)];
    if (free < share) return false;
    usable += spread().wholeGroups(free);
  }
  return usable >= spread().count && holdsEndlessSpill(members, share);
}

function hasPartialGroup(): bool {
  for (let position = 0; position < spread().length; position++) {
    if (spread().free[position] % spread().group !== 0) return true;
  }
  return false;
}

/** Whether upstream spins at this width, which has candidates. `last` is the one that ends its search early, or 0. */
export function searchHangs(last: u64): bool {
  if (!hasPartialGroup()) return false;
  if (!spread().bySocket) {
    // Fewer groups than members are spilled, so the richest other nodes make any such spill part of a candidate.
    const share = spread().evenShare();
    if (!holdsEndlessSpill(spread().holding(share), share)) return false;
    if (last === 0) return true;
  }
  for (let members = firstBits(spread().width); members !== 0 && spend(1); members = spread().after(members)) {
    if (candidateHangs(members)) return true;
    if (members === last) break;
  }
  return false;
}

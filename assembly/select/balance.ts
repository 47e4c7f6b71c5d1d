// Upstream tries every candidate with every spill and keeps the first whose leftovers have the least deviation. Their
// mean is fixed, so that is the one that lowers the sum of their squares most: its *gain*. Dealing round-robin gives
// each spill node `rounds + 1` groups up to some cut and `rounds` after it, or all that it has. For a given number of
// rounds a table over (position, members, groups, side of the cut) therefore holds the best gain of every suffix.
import { Slots, slotsAt } from '../arrays';
import { bit, has, lowest, MAX_NODES, sizeOf } from '../masks';
import { fail, spend, TOO_LARGE } from '../outcome';
import { earlier, spread } from './spread';

/** Low enough to stay negative when gains, at most 8,192², are added. */
export const NO_GAIN: i32 = -(1 << 30);

const TABLE_CELLS: i32 = 1 << 20;
const CELLS_PER_STEP: i32 = 64;
const TABLE: usize = memory.data(TABLE_CELLS * 4, 4);
const MAX_ROW_CELLS: i32 = 2 * 8193;
const ROWS: usize = memory.data(2 * MAX_ROW_CELLS * 4, 4);
const POSITIONS: usize = memory.data(MAX_NODES * 4, 4);

let length: i32 = 0;
let forced: u64 = 0;
let share: i32 = 0;
let groups: i32 = 0;
let mostMembers: i32 = 0;
let mostRounds: i32 = 0;
/** The members sought are a spill within a settled candidate, rather than a candidate. */
let seeksSpill = false;
/** The rounds for which the table is filled, or -1. */
let filledRounds: i32 = -1;

function positionAt(index: i32): i32 {
  return slotsAt<i32>(POSITIONS)[index];
}

function spareGroups(index: i32): i32 {
  return (spread().free[positionAt(index)] - share) / spread().group;
}

function gainOf(index: i32, spilled: i32): i32 {
  const taken = share + spilled * spread().group;
  return taken * (2 * spread().free[positionAt(index)] - taken);
}

/** Two cells for each number of groups still to spill: before the cut, and after it. */
function rowCells(): i32 {
  return 2 * (groups + 1);
}

function row(index: i32, members: i32): Slots<i32> {
  return slotsAt<i32>(TABLE).from((index * (mostMembers + 1) + members) * rowCells());
}

function pose(among: u64, givenShare: i32): void {
  share = givenShare;
  groups = spread().groupsToSpill(share);
  length = 0;
  mostRounds = 0;
  filledRounds = -1;
  for (let rest = among; rest !== 0; rest &= rest - 1) {
    slotsAt<i32>(POSITIONS)[length] = lowest(rest);
    mostRounds = max(mostRounds, min(groups, spareGroups(length++)) - 1);
  }
  mostMembers = min(spread().width, length);
  if ((length + 1) * (mostMembers + 1) * rowCells() > TABLE_CELLS) fail(TOO_LARGE);
}

/** Asks about the candidates within `among` that include `including`, where each member gives `givenShare`. */
export function poseCandidates(among: u64, including: u64, givenShare: i32): void {
  seeksSpill = false;
  forced = including;
  pose(among, givenShare);
}

function clearRow(cells: Slots<i32>): void {
  for (let cell = rowCells() - 1; cell >= 0; cell--) cells[cell] = NO_GAIN;
}

/** Raises `to` by `from` plus a gain, on both sides of the cut. */
function offerBothSides(to: Slots<i32>, from: Slots<i32>, gain: i32): void {
  for (let cell = rowCells() - 1; cell >= 0; cell--) to[cell] = max(to[cell], from[cell] + gain);
}

/** Raises `to` by `from` with one more member. A row counts the groups that its own nodes spill. */
function offerMember(to: Slots<i32>, from: Slots<i32>, index: i32): void {
  const spare = spareGroups(index);
  if (!seeksSpill) offerBothSides(to, from, gainOf(index, 0));
  if (spare === 0) return;
  for (let side = 0; side < 2; side++) {
    const spilled = min(spare, filledRounds + 1 - side);
    const gain = gainOf(index, spilled);
    for (let cell = 2 * spilled + side; cell < rowCells(); cell += 2) {
      to[cell] = max(to[cell], from[cell - 2 * spilled] + gain);
    }
  }
}

/** A node outside the spill still gives its share; one outside the candidate gives nothing. */
function offerOutsider(to: Slots<i32>, from: Slots<i32>, index: i32): void {
  if (!has(forced, positionAt(index))) offerBothSides(to, from, seeksSpill ? gainOf(index, 0) : 0);
}

/** Returns false if the call has failed. */
function fill(rounds: i32): bool {
  if (rounds === filledRounds) return true;
  if (!spend(1 + (length * (mostMembers + 1) * rowCells()) / CELLS_PER_STEP)) return false;
  filledRounds = rounds;
  for (let members = 0; members <= mostMembers; members++) clearRow(row(length, members));
  row(length, 0)[0] = 0;
  row(length, 0)[1] = 0;
  for (let index = length - 1; index >= 0; index--) {
    for (let members = seeksSpill ? 0 : max(0, mostMembers - index); members <= mostMembers; members++) {
      const cells = row(index, members);
      clearRow(cells);
      if (members > length - index) continue;
      offerOutsider(cells, row(index + 1, members), index);
      if (members > 0) offerMember(cells, row(index + 1, members - 1), index);
      for (let cell = 0; cell < rowCells(); cell += 2) cells[cell] = max(cells[cell], cells[cell + 1]);
    }
  }
  return true;
}

function gainWith(members: i32): i32 {
  return row(0, members)[2 * groups];
}

function joinedGain(prefix: Slots<i32>, suffix: Slots<i32>): i32 {
  let best = NO_GAIN;
  for (let cell = 0; cell < rowCells(); cell++) {
    if (prefix[cell] >= 0) best = max(best, prefix[cell] + suffix[2 * (groups - (cell >> 1)) + (cell & 1)]);
  }
  return best;
}

/** Walks the filled table, taking each node whenever `goal` stays within reach. */
function firstReaching(size: i32, goal: i32): u64 {
  let prefix = slotsAt<i32>(ROWS);
  let next = prefix.from(MAX_ROW_CELLS);
  let members: u64 = 0;
  clearRow(prefix);
  prefix[0] = 0;
  for (let index = 0; sizeOf(members) < size; index++) {
    for (let cell = 0; cell < rowCells(); cell += 2) prefix[cell + 1] = max(prefix[cell], prefix[cell + 1]);
    clearRow(next);
    offerMember(next, prefix, index);
    if (joinedGain(next, row(index + 1, size - sizeOf(members) - 1)) >= goal) {
      members |= bit(positionAt(index));
    } else {
      clearRow(next);
      offerOutsider(next, prefix, index);
    }
    const done = prefix;
    prefix = next;
    next = done;
  }
  return members;
}

/** Negative if the posed question has no candidate. */
export function bestGain(): i32 {
  let best = NO_GAIN;
  if (length < spread().width) return best;
  for (let rounds = mostRounds; rounds >= 0 && fill(rounds); rounds--) best = max(best, gainWith(mostMembers));
  return best;
}

/** The first posed candidate that gains `goal` with some spill, or 0. */
export function firstCandidate(goal: i32): u64 {
  let first: u64 = 0;
  if (length < spread().width) return first;
  for (let rounds = 0; rounds <= mostRounds && fill(rounds); rounds++) {
    if (gainWith(mostMembers) >= goal) first = earlier(first, firstReaching(mostMembers, goal));
  }
  return first;
}

/** The spill with which `candidate` first gains `goal`. Upstream tries the largest first. */
export function firstSpill(candidate: u64, goal: i32): u64 {
  seeksSpill = true;
  forced = 0;
  pose(candidate, spread().shareOf(candidate));
  let first: u64 = 0;
  for (let rounds = 0; groups > 0 && rounds <= mostRounds && fill(rounds); rounds++) {
    let size = mostMembers;
    while (size > 0 && gainWith(size) < goal) size--;
    if (size > sizeOf(first)) first = firstReaching(size, goal);
    else if (size > 0 && size === sizeOf(first)) first = earlier(first, firstReaching(size, goal));
  }
  return first;
}

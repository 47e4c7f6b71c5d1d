// The merge of lists that are spelt out and may hold any masks. Instead of their product it keeps, list by list, the
// distinct intersections so far.
import { Slots, slotsAt } from '../arrays';
import { joinHalves, MAX_NODES, sizeOf } from '../masks';
import { beginCall, endWithMask, fail, PREFERRED, raise, spend, TOO_LARGE } from '../outcome';
import { DISTANCE_INPUT } from './distances';
import { beginRanking, best, mayWin, offerMask } from './ranking';

@unmanaged
class Hint {
  mask: u64;
  /** 0 for no affinity, and then `mask` is all ones. */
  hasMask: u8;
  preferred: u8;
  /** 1 on the last hint of its list. */
  last: u8;
}

const MAX_HINTS: i32 = 1 << 18;
const HINT_BYTES: i32 = 12;
export const HINT_INPUT_BYTES: i32 = MAX_HINTS * HINT_BYTES;
export const HINT_INPUT: usize = memory.data(HINT_INPUT_BYTES, 8);

const MAX_MASKS: i32 = 1 << 16;
const PAIRS_PER_STEP: i32 = 32;
/** An open-addressed set of non-empty masks. */
const SET_MASKS: usize = memory.data(2 * MAX_MASKS * 8, 8);
const REACHED: usize = memory.data(MAX_MASKS * 8, 8);

let slotBits: i32 = 0;
let setSize: i32 = 0;

function hintAt(index: i32): Hint {
  return changetype<Hint>(HINT_INPUT + usize(index * HINT_BYTES));
}

function endOfList(start: i32): i32 {
  let index = start;
  while (!hintAt(index).last) index++;
  return index + 1;
}

/** Empties the set, and sizes it for at most `expected` masks. */
function clearSet(expected: i64): void {
  slotBits = 33 - clz(i32(max<i64>(2, min<i64>(expected, MAX_MASKS))) - 1);
  for (let slot = (1 << slotBits) - 1; slot >= 0; slot--) slotsAt<u64>(SET_MASKS)[slot] = 0;
  setSize = 0;
}

function addToSet(mask: u64): void {
  const masks = slotsAt<u64>(SET_MASKS);
  let slot = i32((mask * 0x9e3779b97f4a7c15) >> u64(64 - slotBits));
  while (masks[slot] !== mask && masks[slot] !== 0) slot = (slot + 1) & ((1 << slotBits) - 1);
  if (masks[slot] === mask) return;
  if (setSize++ < MAX_MASKS) masks[slot] = mask;
  else fail(TOO_LARGE);
}

/** Whether every list prefers the mask, by name or by preferring no affinity. */
function isPreferredByAll(count: i32, mask: u64): bool {
  let prefers = false;
  for (let index = 0; index < count; index++) {
    const hint = hintAt(index);
    if (hint.preferred && (hint.mask === mask || !hint.hasMask)) prefers = true;
    if (!hint.last) continue;
    if (!prefers) return false;
    prefers = false;
  }
  return true;
}

/** A list that does not prefer no affinity names every candidate, so the lists after it need not be read for more. */
function offerPreferred(count: i32, nodes: u64, oneNode: bool): void {
  let prefersAny = false;
  for (let index = 0; index < count; index++) {
    const hint = hintAt(index);
    if (hint.preferred && !hint.hasMask) prefersAny = true;
    else if (hint.preferred && (!oneNode || sizeOf(hint.mask) === 1) && mayWin(hint.mask & nodes)) {
      if (!spend(1 + count / PAIRS_PER_STEP)) return;
      if (isPreferredByAll(count, hint.mask)) offerMask(hint.mask & nodes);
    }
    if (!hint.last) continue;
    if (!prefersAny) return;
    prefersAny = false;
  }
  offerMask(nodes);
}

/** The size of the widest of the lists' narrowest masks. */
function targetSize(count: i32): i32 {
  let widest = 0;
  let narrowest = MAX_NODES + 1;
  for (let index = 0; index < count; index++) {
    const hint = hintAt(index);
    if (hint.hasMask) narrowest = min(narrowest, sizeOf(hint.mask));
    if (!hint.last) continue;
    if (narrowest <= MAX_NODES) widest = max(widest, narrowest);
    narrowest = MAX_NODES + 1;
  }
  return widest;
}

function offerIntersections(count: i32, nodes: u64): void {
  const reached: Slots<u64> = slotsAt<u64>(REACHED);
  let reachedCount = 1;
  reached[0] = nodes;
  for (let start = 0, end = 0; start < count; start = end) {
    end = endOfList(start);
    clearSet(min(i64(reachedCount) * i64(end - start), i64(1) << i64(min(sizeOf(nodes), 32))));
    for (let which = 0; which < reachedCount && spend(1 + (end - start) / PAIRS_PER_STEP); which++) {
      for (let index = start; index < end; index++) {
        const mask = reached[which] & hintAt(index).mask;
        if (mask !== 0) addToSet(mask);
      }
    }
    reachedCount = 0;
    for (let slot = (1 << slotBits) - 1; slot >= 0; slot--) {
      if (slotsAt<u64>(SET_MASKS)[slot] !== 0) reached[reachedCount++] = slotsAt<u64>(SET_MASKS)[slot];
    }
  }
  for (let which = 0; which < reachedCount; which++) offerMask(reached[which]);
}

/** Merges the `count` hints in `HINT_INPUT`, for the nodes `low` and `high`. There is always a result. */
export function mergeExplicit(count: i32, low: u32, high: u32, oneNode: bool, preferClosest: bool): i32 {
  const nodes = joinHalves(low, high);
  const distances: Slots<i32> | null = preferClosest && !oneNode ? slotsAt<i32>(DISTANCE_INPUT) : null;
  beginCall();
  beginRanking(0, distances);
  offerPreferred(count, nodes, oneNode);
  if (best !== 0) raise(PREFERRED);
  else if (!oneNode) {
    beginRanking(targetSize(count), distances);
    offerIntersections(count, nodes);
  }
  return endWithMask(best === 0 ? nodes : best);
}

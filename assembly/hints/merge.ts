// The topology manager's merge of described lists, and the questions that one list answers alone.
import { Slots, slotsAt } from '../arrays';
import { machine } from '../machine';
import { joinHalves, MAX_NODES, sizeOf } from '../masks';
import { CRASHES, endWithMask, fail, hasFailed, PREFERRED, raise, spend, VALUE_OUTPUT } from '../outcome';
import { HintList, listAt, listCount, MAX_LISTS, Piece } from './lists';
import { beginRanking, best, offerMask, sizeCanWin } from './ranking';
import { bestCommonMask, bestIntersection, narrowestMask } from './search';

/** One piece for each list, or for each copy of it. */
const CHOICE: usize = memory.data(MAX_LISTS * 4, 4);

let closest = false;

function choice(): Slots<Piece> {
  return slotsAt<Piece>(CHOICE);
}

function rankBy(targetSize: i32): void {
  beginRanking(targetSize, closest ? machine().distances : null);
}

/** The narrowest mask of the list that includes `including`, then the lowest; or 0. */
function narrowestHint(list: HintList, including: u64): u64 {
  beginRanking(0, null);
  for (let which = 0; which < list.pieceCount; which++) {
    offerMask(narrowestMask(list.pieces[which], including, best === 0 ? MAX_NODES : sizeOf(best)));
  }
  return best;
}

/** All the list's nodes if even they would not suffice. */
function preferredSize(list: HintList): i32 {
  if (list.preferredSize === 0) {
    const narrowest = narrowestMask(list.capacity, 0, MAX_NODES);
    list.preferredSize = sizeOf(narrowest === 0 ? list.capacity.universe : narrowest);
  }
  return list.preferredSize;
}

/** The number of sockets on which the list prefers a mask of any size, or 0. */
function preferredSockets(list: HintList): i32 {
  const nodesPerSocket = list.bySocket ? machine().cpuNodeCount / max(1, machine().reportedSockets) : 0;
  return nodesPerSocket === 0 ? 0 : (preferredSize(list) - 1) / nodesPerSocket + 1;
}

/** Upstream reads past the end of a row when it compares masks that hold such a node. */
function checkDistances(within: u64): void {
  if (closest && sizeOf(within) > 1 && (within & machine().unmeasuredNodes) !== 0) fail(CRASHES);
}

function offerPreferred(index: i32, within: u64, size: i32, sockets: i32): void {
  if (index === listCount) {
    checkDistances(within);
    offerMask(bestCommonMask(choice(), listCount, 0, size, sockets, closest));
    return;
  }
  for (let which = 0; which < listAt(index).pieceCount; which++) {
    const piece = listAt(index).pieces[which];
    if (sizeOf(within & piece.universe) < size || sizeOf(piece.forced) > size) continue;
    choice()[index] = piece;
    offerPreferred(index + 1, within & piece.universe, size, sockets);
  }
}

/** The number of sockets that a mask of this size needs for every list to prefer it: 0 for any, -1 if none will do. */
function socketsToPrefer(size: i32): i32 {
  let sockets = 0;
  for (let index = 0; index < listCount; index++) {
    if (preferredSize(listAt(index)) === size) continue;
    const own = preferredSockets(listAt(index));
    if (own === 0 || (sockets !== 0 && own !== sockets)) return -1;
    sockets = own;
  }
  return sockets;
}

/** A preferred result is one mask that every list holds and prefers. */
function bestPreferred(mostNodes: i32): u64 {
  if (listCount === 0) return machine().nodes;
  for (let index = 0; index < listCount; index++) if (listAt(index).pieceCount === 0) return 0;
  let least = 1;
  let most = mostNodes;
  for (let index = 0; index < listCount; index++) {
    if (listAt(index).bySocket) continue;
    least = max(least, preferredSize(listAt(index)));
    most = min(most, preferredSize(listAt(index)));
  }
  rankBy(0);
  for (let size = least; size <= most && best === 0; size++) {
    const sockets = socketsToPrefer(size);
    if (sockets >= 0) offerPreferred(0, machine().nodes, size, sockets);
  }
  return best;
}

/** Chooses a piece for each copy of each list in turn. Copies are alike, so each order of them is tried once. */
function offerIntersections(index: i32, copy: i32, chosen: i32, within: u64, targetSize: i32): void {
  // Whatever is reachable stays so as it grows within `within`, so only the best size matters.
  const size = min(targetSize, sizeOf(within));
  if (within === 0 || !sizeCanWin(size) || !spend(1)) return;
  if (index === listCount) {
    checkDistances(within);
    offerMask(bestIntersection(choice(), chosen, within, size, closest));
    return;
  }
  const list = listAt(index);
  if (list.pieceCount === 0 || copy === list.copies) {
    offerIntersections(index + 1, 0, chosen, within, targetSize);
    return;
  }
  for (let which = 0; which < list.pieceCount; which++) {
    const piece = list.pieces[which];
    choice()[chosen] = piece;
    offerIntersections(index, copy + 1, chosen + 1, within & piece.universe, targetSize);
    if (copy > 0 && piece === choice()[chosen - 1]) break;
  }
}

/** Upstream aims at the size of the widest of the lists' narrowest hints. Impossible lists no longer count. */
function bestNotPreferred(): u64 {
  let targetSize = 0;
  for (let index = 0; index < listCount; index++) targetSize = max(targetSize, sizeOf(narrowestHint(listAt(index), 0)));
  rankBy(targetSize);
  if (targetSize > 0) offerIntersections(0, 0, 0, machine().nodes, targetSize);
  return best === 0 ? machine().nodes : best;
}

/** Without `settles`, the status is `NOTHING` unless there is a preferred mask. */
export function mergeLists(oneNode: bool, settles: bool, preferClosest: bool): i32 {
  if (hasFailed()) return endWithMask(0);
  closest = preferClosest && !oneNode;
  let mask = bestPreferred(oneNode ? 1 : sizeOf(machine().nodes));
  if (mask !== 0) raise(PREFERRED);
  else if (settles) mask = bestNotPreferred();
  return endWithMask(mask);
}

/** The only list's best hint that includes a mask. No hint is narrower than a preferred one, so that is the narrowest. */
export function bestOwnHint(low: u32, high: u32): i32 {
  if (hasFailed()) return endWithMask(0);
  const mask = narrowestHint(listAt(0), joinHalves(low, high));
  if (mask !== 0 && sizeOf(mask) === preferredSize(listAt(0))) raise(PREFERRED);
  return endWithMask(mask);
}

/** The only list's narrowest hint, with its preferred size in `VALUE_OUTPUT`. */
export function summarise(): i32 {
  if (hasFailed()) return endWithMask(0);
  const capacity = listAt(0).capacity;
  store<i32>(VALUE_OUTPUT, capacity.includes(capacity.universe) ? preferredSize(listAt(0)) : 0);
  return endWithMask(narrowestHint(listAt(0), 0));
}

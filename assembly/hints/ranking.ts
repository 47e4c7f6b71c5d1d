// The order among merged masks of equal preference.
import { Slots } from '../arrays';
import { MAX_NODES, sizeOf } from '../masks';
import { distanceSum } from './distances';

let targetSize: i32 = 0;
let distances: Slots<i32> | null = null;
let bestRank: i32 = 0;
let bestSum: i64 = 0;
/** 0 until a mask is offered. */
export let best: u64 = 0;

/** Sizes rank from `target` down to 1 and then upward; a target of 0 is narrowest first. Then distance, then value. */
export function beginRanking(target: i32, table: Slots<i32> | null): void {
  targetSize = target;
  distances = table;
  bestRank = MAX_NODES + 1;
  best = 0;
}

function rankOf(size: i32): i32 {
  return size <= targetSize ? targetSize - size : size;
}

export function sizeCanWin(size: i32): bool {
  return rankOf(size) <= bestRank;
}

/** What can be told without adding up distances. The empty mask never wins. */
export function mayWin(mask: u64): bool {
  const rank = rankOf(sizeOf(mask));
  if (mask === 0 || rank > bestRank) return false;
  return rank < bestRank || (distances === null ? mask < best : mask !== best);
}

export function offerMask(mask: u64): void {
  if (!mayWin(mask)) return;
  const rank = rankOf(sizeOf(mask));
  const table = distances;
  const sum: i64 = table === null ? 0 : distanceSum(table, mask);
  if (rank === bestRank && (sum > bestSum || (sum === bestSum && mask > best))) return;
  best = mask;
  bestRank = rank;
  bestSum = sum;
}

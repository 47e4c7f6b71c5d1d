// Sets of up to 64 small numbers: NUMA node ids, or positions in a list of NUMA nodes.

export const MAX_NODES: i32 = 64;

export function bit(index: i32): u64 {
  return u64(1) << u64(index);
}

export function has(mask: u64, index: i32): bool {
  return ((mask >> u64(index)) & 1) !== 0;
}

/** Everything below `count`, which may be 64. */
export function firstBits(count: i32): u64 {
  return count >= MAX_NODES ? u64.MAX_VALUE : bit(count) - 1;
}

export function sizeOf(mask: u64): i32 {
  return i32(popcnt(mask));
}

export function lowest(mask: u64): i32 {
  return i32(ctz(mask));
}

export function highest(mask: u64): i32 {
  return 63 - i32(clz(mask));
}

export function lowestMembers(mask: u64, count: i32): u64 {
  let rest = mask;
  for (let left = count; left > 0; left--) rest &= rest - 1;
  return mask & ~rest;
}

export function joinHalves(low: u32, high: u32): u64 {
  return (u64(high) << 32) | u64(low);
}

/** The number of ways to choose `k` of `n`. */
export function choose(n: i32, k: i32): f64 {
  if (k < 0 || k > n) return 0;
  let ways: f64 = 1;
  for (let i = 1; i <= k; i++) ways = (ways * f64(n - k + i)) / f64(i);
  return ways;
}

// Estimates of the time that the kubelet spends listing masks and their product.
import { machine } from '../machine';
import { firstBits, sizeOf } from '../masks';
import { chargeUpstream } from '../outcome';
import { HintList, listAt, listCount } from './lists';

const NANOSECONDS_PER_MASK: f64 = 1000;
const NANOSECONDS_PER_MASK_AND_CPU: f64 = 330;
const NANOSECONDS_PER_COMBINATION: f64 = 250;
/** A product of fewer combinations than 2 to this power is not worth counting. */
const SMALL_PRODUCT_BITS: i32 = 20;

export function chargeHints(universe: u64): void {
  chargeUpstream(f64(firstBits(sizeOf(universe))) * NANOSECONDS_PER_MASK);
}

export function chargeCpuHints(): void {
  const masks = f64(firstBits(sizeOf(machine().cpuNodes)));
  chargeUpstream(masks * f64(machine().cpus.size) * NANOSECONDS_PER_MASK_AND_CPU);
}

/** Counts every mask of at least the preferred size as a hint. */
function estimateLength(list: HintList): f64 {
  let length: f64 = 0;
  for (let which = 0; which < list.pieceCount; which++) {
    const piece = list.pieces[which];
    const forced = sizeOf(piece.forced);
    const optional = sizeOf(piece.universe) - forced;
    let ways: f64 = 1;
    for (let size = optional; size >= 0 && size + forced >= list.preferredSize; size--) {
      length += ways;
      ways = (ways * f64(size)) / f64(optional - size + 1);
    }
  }
  return max(length, 1);
}

export function chargeProduct(): void {
  let copies = 0;
  for (let index = 0; index < listCount; index++) copies += listAt(index).copies;
  if (copies * sizeOf(machine().nodes) < SMALL_PRODUCT_BITS) return;
  let combinations: f64 = 1;
  for (let index = 0; index < listCount; index++) {
    const length = estimateLength(listAt(index));
    for (let copy = 0; copy < listAt(index).copies; copy++) combinations *= length;
  }
  chargeUpstream(combinations * NANOSECONDS_PER_COMBINATION);
}

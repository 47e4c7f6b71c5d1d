/** Nanoseconds since any fixed moment. */
export type Clock = () => number;

export const CALIBRATION_ROUNDS = 6;

/** Upstream's times are recorded as multiples of this very loop, so it must not change. */
function loop(): number {
  let state = 0x2545f491 | 0;
  for (let round = 0; round < 10_000_000; round++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
  }
  return state;
}

/** The unit that makes times comparable between machines: nanoseconds for ten million xorshift rounds. */
export function calibrate(clock: Clock, rounds: number = CALIBRATION_ROUNDS): number {
  let least = Number.POSITIVE_INFINITY;
  for (let round = 0; round < rounds; round++) {
    const before = clock();
    if (loop() === 0) throw new Error('xorshift cannot reach zero');
    least = Math.min(least, clock() - before);
  }
  return least;
}

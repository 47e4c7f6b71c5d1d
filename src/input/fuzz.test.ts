import { expect, test } from 'vitest';
import { Dice, forRandomCases } from '../allocator/testing/random.js';
import { damaged, faultOf } from './testing/damage.js';
import { SAMPLES } from './testing/samples.js';

// For a soak: CGPLAN_RUNS=100.
test.each(SAMPLES)('damaged, $path gives a located error or a clean answer', (sample) => {
  expect(() => sample.ask(sample.text)).not.toThrow();
  forRandomCases(3, (dice) => {
    const content = damaged(new Dice(dice.int(0, 2 ** 30) + sample.text.length), sample);
    expect(faultOf(sample, content), content).toBeUndefined();
  });
});

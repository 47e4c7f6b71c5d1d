import { expect, it } from 'vitest';
import { Histogram } from './histogram.js';

const medianOf = (...values) => {
  const histogram = new Histogram();
  for (const value of values) histogram.add(value);
  return histogram.percentile(50);
};

it('ends each bucket 2% above the one before', () => {
  for (let bucket = 1; bucket < 1500; bucket++) {
    const [under, first, last] = [bucket - 1e-6, bucket + 1e-6, bucket + 0.999].map((at) => Math.expm1(at / 50));
    expect(medianOf(under, first)).toBe(under);
    expect(medianOf(first, last)).toBe((first + last) / 2);
  }
});

it('takes no time at all, and more than its last bucket starts at', () => {
  expect(medianOf(0, 1)).toBe(0);
  expect(medianOf(1e14, 3e14)).toBe(2e14);
});

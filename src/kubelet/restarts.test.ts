import { expect, it } from 'vitest';
import { BackOff } from './restarts.js';

it('restarts at once, then after 10 s doubling to 5 minutes, and starts over after a run of more than 10 minutes', () => {
  const backOff = new BackOff();
  const delays = [1, 1, 1, 1, 1, 1, 1, 600, 601, 1].map((ran) => backOff.delayAfter(ran * 1e6) / 1e6);
  expect(delays).toEqual([0, 10, 20, 40, 80, 160, 300, 300, 0, 10]);
});

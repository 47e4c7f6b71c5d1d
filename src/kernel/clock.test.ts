import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Clock } from './clock.js';

it('fires the timers that were not cancelled, by time and then in the order they were made', () => {
  const timer = fc.record({ first: fc.nat(50), second: fc.nat(50), cancelled: fc.boolean() });
  fc.assert(
    fc.property(fc.array(timer, { maxLength: 60 }), (plans) => {
      const clock = new Clock();
      const fired = [];
      const timers = plans.map(({ first }, index) => clock.after(first, () => fired.push([clock.now, index])));
      for (const [index, { second, cancelled }] of plans.entries()) {
        if (cancelled) clock.cancel(timers[index]);
        else clock.setNoLaterThan(timers[index], second);
      }
      clock.runUntil(50, () => {});
      const due = plans.flatMap((plan, index) => (plan.cancelled ? [] : [[Math.min(plan.first, plan.second), index]]));
      expect(fired).toEqual(due.sort((a, b) => a[0] - b[0]));
    }),
    { seed: 1 },
  );
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { machineWith } from './testing/machine.js';

it("grants threads up to the tightest pids.max or the machine's, and counts each refusal once", () => {
  const max = fc.integer({ min: 1, max: 30 });
  fc.assert(
    fc.property(max, max, max, fc.nat(40), (pod, container, pidMax, asked) => {
      const { kernel, read } = machineWith(
        { '/p': { 'pids.max': pod }, '/p/a': { 'pids.max': container } },
        { pidMax },
      );
      const granted = kernel.addThreads(kernel.start(kernel.cgroupAt('/p/a'), 0), asked);
      expect(read('/p/pids.current')).toBe(Math.min(1 + asked, pod, container, pidMax));
      expect(read('/p/pids.events', 'max')).toBe(Math.min(pod, container) <= pidMax ? asked - granted : 0);
      expect(read('/p/a/pids.events', 'max')).toBe(container <= Math.min(pod, pidMax) ? asked - granted : 0);
    }),
    { seed: 7 },
  );
});

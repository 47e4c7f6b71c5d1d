import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { machineWith } from '../testing/machine.js';

const job = (work, interval = 1e9, more = {}) => ({ work, interval, batch: 1, delay: 0, ...more });

describe('a quota', () => {
  it('stops four busy threads for 87.5 ms of each period, summed over their CPUs', () => {
    const { kernel, run, read } = machineWith({ '/a': { 'cpu.max': '50000 100000' } });
    run('/a', { threads: 4 });
    kernel.runUntil(1e6);
    const keys = ['usage_usec', 'nr_periods', 'nr_throttled', 'throttled_usec'];
    expect(keys.map((key) => read('/a/cpu.stat', key))).toEqual([500_000, 10, 10, 3_500_000]);
  });

  it.each([
    [0, 220_000, 0],
    [20_000, 150_000, 20_000],
  ])('with a burst of %d lets 120 ms of work finish at %d', (burst, finish, used) => {
    const { kernel, run, read } = machineWith({ '/a': { 'cpu.max': '50000', 'cpu.max.burst': burst } });
    const { record } = run('/a', { threads: 1, requests: job(120_000) });
    kernel.runUntil(1e6);
    expect([record.responses.max, read('/a/cpu.stat', 'burst_usec')]).toEqual([finish, used]);
  });

  it('does not throttle work that uses it up exactly, and counts one idle period', () => {
    const { kernel, run, read } = machineWith({ '/a': { 'cpu.max': '50000' } });
    run('/a', { threads: 1, requests: job(50_000) });
    kernel.runUntil(1e6);
    expect([read('/a/cpu.stat', 'nr_periods'), read('/a/cpu.stat', 'nr_throttled')]).toEqual([2, 0]);
  });

  it("is charged to the container when its pod's runs out at the same moment", () => {
    const { kernel, run, read } = machineWith({ '/p': { 'cpu.max': '33333' }, '/p/a': { 'cpu.max': '33333' } });
    run('/p/a', { threads: 3, requests: job(70_000, 530_000, { batch: 3, delay: 12_345 }) });
    kernel.runUntil(60e6);
    expect(read('/p/cpu.stat', 'nr_throttled')).toBe(0);
    expect(read('/p/a/cpu.stat', 'nr_throttled')).toBeGreaterThan(500);
  });
});

it('follows what is written to the files while it runs', () => {
  const { fs, kernel, run } = machineWith({ '/a': {}, '/b': {} });
  const { process, record } = run('/a', { threads: 4 });
  const usedAfter = (file, text) => {
    const before = record.usedUs;
    fs.writeFileSync(file, text);
    kernel.runUntil(kernel.clock.now + 1e6);
    return Math.round(record.usedUs - before) / 1e6;
  };
  expect(usedAfter('/a/cpuset.cpus', '0-1')).toBe(2);
  expect(usedAfter('/a/cpu.max', '25000')).toBe(0.25);
  expect(usedAfter('/a/cgroup.freeze', '1')).toBe(0);
  expect(usedAfter('/b/cgroup.procs', `${process.pid}`)).toBe(4);
  expect(usedAfter('/b/cgroup.kill', '1')).toBe(0);
});

it('lends a pinned CPU to a wider cpuset whenever its owner is idle', () => {
  const { kernel, run } = machineWith({ '/a': { 'cpuset.cpus': '0-1' }, '/b': {} });
  const pinned = run('/a', { threads: 2, requests: job(50_000, 100_000, { batch: 2 }) });
  const wide = run('/b', { threads: 4 });
  kernel.runUntil(1e6);
  expect([pinned.record.usedUs, wide.record.usedUs].map(Math.round)).toEqual([1e6, 3e6]);
});

it('queues random arrivals as queueing theory says', () => {
  const { kernel, run } = machineWith({ '/a': {} });
  const { record } = run('/a', { threads: 1, requests: job(5000, 10_000, { seed: 7 }) });
  kernel.runUntil(300e6);
  // One server with a fixed service time s at utilisation u: a response takes s + us / 2(1 - u) on average.
  expect(record.responses.mean / 7500).toBeCloseTo(1, 1);
  expect(record.arrived / 30_000).toBeCloseTo(1, 1);
});

describe('on any tree', () => {
  const CPUS = 4;
  const DURATION = 1e6;
  const PATHS = ['/x', '/x/a', '/x/b', '/y', '/y/c', '/y/z', '/y/z/d', '/e'];
  const LEAVES = ['/x/a', '/x/b', '/y/c', '/y/z/d', '/e'];
  const weight = fc.integer({ min: 1, max: 1000 });
  const settings = fc.record(
    {
      'cpu.weight': weight,
      'cpu.max': fc
        .tuple(fc.integer({ min: 5000, max: 150_000 }), fc.constantFrom(20_000, 100_000))
        .map((pair) => pair.join(' ')),
      'cpu.max.burst': fc.nat(5000),
      'cpuset.cpus': fc.constantFrom('0', '0-1', '1-2', '2-3', '0-3'),
    },
    { requiredKeys: [] },
  );
  const span = fc.integer({ min: 3000, max: 300_000 });
  const requests = fc.record({ work: span, interval: span, batch: fc.integer({ min: 1, max: 5 }), delay: fc.nat(1e5) });
  const threads = fc.integer({ min: 1, max: 6 });
  const each = (arbitrary, count) => fc.array(arbitrary, { minLength: count, maxLength: count });

  function played(files, loads, steps = 1) {
    const machine = machineWith(Object.fromEntries(PATHS.map((path, i) => [path, files[i]])), { cpus: CPUS });
    const records = LEAVES.map((path, i) => machine.run(path, loads[i]).record);
    for (let step = 1; step <= steps; step++) machine.kernel.runUntil((DURATION * step) / steps);
    return { ...machine, records, used: (path) => machine.kernel.cgroupAt(path).usage.cpuUs };
  }

  const anyTree = [
    each(settings, PATHS.length),
    each(fc.record({ threads, requests: fc.option(requests, { nil: undefined }) }), 5),
  ];

  it('conserves CPU time, and exceeds no quota, cpuset or number of threads', () => {
    fc.assert(
      fc.property(...anyTree, (files, loads) => {
        const { kernel, fs, used, records } = played(files, loads);
        for (const { path, children, cpu } of kernel.root.subtree()) {
          const below = [...children.values()].reduce((sum, child) => sum + used(child.path), 0);
          if (children.size > 0) expect(used(path)).toBeCloseTo(below, 2);
          const [first, last = first] = fs.readFileSync(`${path}/cpuset.cpus.effective`, 'utf8').split('-').map(Number);
          expect(used(path)).toBeLessThanOrEqual((last - first + 1) * DURATION + 1);
          const allowed =
            (Number(cpu.quotaNs ?? Infinity) * DURATION) / (Number(cpu.periodNs) / 1000) + Number(cpu.burstNs);
          expect(used(path)).toBeLessThanOrEqual(allowed / 1000 + 1);
          expect(cpu.throttledPeriods).toBeLessThanOrEqual(cpu.periods);
        }
        for (const [i, { usedUs, responses, arrived }] of records.entries()) {
          const { threads, requests } = loads[i];
          expect(usedUs).toBeCloseTo(used(LEAVES[i]), 2);
          expect(usedUs).toBeLessThanOrEqual(threads * DURATION + 1);
          if (!requests) continue;
          expect(usedUs).toBeGreaterThanOrEqual(responses.count * requests.work - 1);
          expect(usedUs).toBeLessThanOrEqual(Math.min(arrived, responses.count + threads) * requests.work + 1);
          if (responses.count > 0) expect(responses.percentile(0)).toBeGreaterThanOrEqual(requests.work - 1);
        }
      }),
      { seed: 2, numRuns: 120 },
    );
  });

  it('leaves no CPU idle while a thread waits, if there are only weights', () => {
    const busy = each(fc.record({ threads: fc.integer({ min: 1, max: 3 }) }), 5);
    fc.assert(
      fc.property(each(fc.record({ 'cpu.weight': weight }), PATHS.length), busy, (files, loads) => {
        expect(played(files, loads).used('/')).toBeCloseTo(CPUS * DURATION, 2);
      }),
      { seed: 3, numRuns: 50 },
    );
  });

  it('gives the same result however often it is looked at', () => {
    fc.assert(
      fc.property(...anyTree, (files, loads) => {
        const [once, often] = [played(files, loads), played(files, loads, 37)];
        for (const path of LEAVES) expect(often.used(path)).toBeCloseTo(once.used(path), -1);
      }),
      { seed: 4, numRuns: 30 },
    );
  });
});

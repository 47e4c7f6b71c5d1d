import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MIB, machineWith } from '../testing/machine.js';
import { protectionsUnder } from './protection.js';

const GIB = 1024 * MIB;
const anon = (mib) => ({ kind: 'anon', bytes: mib * MIB });
const cache = (mib) => ({ kind: 'inactiveFile', bytes: mib * MIB });

it("spreads a parent's unclaimed protection over its children, but only when the parent is not the target", () => {
  const { kernel, allocate } = machineWith(
    { '/k': { 'memory.min': '3G' }, '/k/g': { 'memory.min': '1G' }, '/k/b': { 'memory.low': '2G' }, '/k/e': {} },
    { memory: 16 * GIB },
  );
  for (const [path, mib] of Object.entries({ '/k/g': 1024, '/k/b': 3072, '/k/e': 1024 })) allocate(path, cache(mib));
  const inGib = (target) =>
    protectionsUnder(kernel.cgroupAt(target), () => true)
      .slice(-3)
      .map(({ min, low }) => [min / 2 ** 18, low / 2 ** 18].join(' '));
  expect(inGib('/')).toEqual(['1 0', '1.5 0', '0.5 0']);
  expect(inGib('/k')).toEqual(['1 0', '0 2', '0 0']);
});

it('takes inactive cache, then active cache, then swaps, and only then kills', () => {
  const { allocate, read } = machineWith({ '/a': { 'memory.max': '100M', 'memory.swap.max': '20M' } }, { swap: GIB });
  const state = () =>
    [
      read('/a/memory.stat', 'inactive_file'),
      read('/a/memory.stat', 'active_file'),
      read('/a/memory.swap.current'),
    ].map((bytes) => bytes / MIB);
  allocate('/a', cache(30));
  allocate('/a', { kind: 'activeFile', bytes: 30 * MIB });
  const largest = allocate('/a', anon(80));
  expect(state()).toEqual([0, 20, 0]);
  allocate('/a', anon(35));
  expect([...state(), largest.alive]).toEqual([0, 0, 15, true]);
  allocate('/a', anon(10));
  expect([...state(), largest.alive, read('/a/memory.current') / MIB]).toEqual([0, 0, 0, false, 45]);
  expect(read('/a/memory.swap.events', 'max')).toBeGreaterThan(0);
});

it('counts the pages that a process has in swap when it chooses whom to kill', () => {
  const { fs, allocate, read } = machineWith({ '/a': { 'memory.swap.max': '40M' } }, { swap: GIB });
  const swapped = allocate('/a', anon(50));
  fs.writeFileSync('/a/memory.reclaim', '40M');
  const resident = allocate('/a', anon(30));
  expect([read('/a/memory.current'), read('/a/memory.swap.current')]).toEqual([40 * MIB, 40 * MIB]);
  fs.writeFileSync('/a/memory.max', '35M');
  expect([swapped.alive, resident.alive]).toEqual([false, true]);
});

it('keeps tmpfs pages charged to the parent after their writer and its cgroup have gone', () => {
  const { fs, kernel, allocate, read } = machineWith({ '/p': {}, '/p/a': {} });
  kernel.kill(allocate('/p/a', { kind: 'shmem', bytes: 40 * MIB }));
  fs.rmdirSync('/p/a');
  expect([read('/p/memory.current'), read('/p/memory.stat', 'shmem')]).toEqual([40 * MIB, 40 * MIB]);
  kernel.deleteTmpfs(kernel.cgroupAt('/p'));
  expect(read('/p/memory.current')).toBe(0);
});

it('acts on a limit that is written below usage', () => {
  const { fs, allocate, read } = machineWith({ '/a': {} });
  const [small, large] = [allocate('/a', anon(10)), allocate('/a', anon(30))];
  allocate('/a', cache(50));
  const after = (file, text) =>
    fs.writeFileSync(`/a/${file}`, text) ?? [read('/a/memory.current') / MIB, small.alive, large.alive];
  expect(after('memory.reclaim', '5M')).toEqual([85, true, true]);
  expect(after('memory.high', '20M')).toEqual([40, true, true]);
  expect(after('memory.max', '20M')).toEqual([10, true, false]);
});

it('refuses the pages when the only process cannot be killed', () => {
  const { allocate, read } = machineWith({ '/a': { 'memory.max': '10M' } });
  expect(allocate('/a', anon(20), -1000).alive).toBe(true);
  expect([read('/a/memory.current'), read('/a/memory.events', 'oom_kill')]).toEqual([10 * MIB, 0]);
});

it('climbs past memory.high in the time that the sleeps add up to', () => {
  const { kernel, allocate, read } = machineWith({ '/a': { 'memory.high': '2G' } }, { memory: 8 * GIB });
  allocate('/a', anon(4096));
  // Reaching an overage of o takes (high in pages) × (o³ − 0.0125³) / 3 seconds.
  kernel.runUntil((1e6 * 2 ** 19 * (0.05 ** 3 - 0.0125 ** 3)) / 3);
  expect(read('/a/memory.current') / (2 * GIB)).toBeCloseTo(1.05, 3);
});

it('reads terabytes through a small limit without a step for each batch', () => {
  const { allocate, read } = machineWith({ '/a': { 'memory.max': '64M' } });
  allocate('/a', cache(2 ** 25));
  expect(read('/a/memory.current')).toBe(64 * MIB);
  expect(read('/a/memory.events', 'max')).toBe(4 * (2 ** 25 - 64));
});

describe('on any tree', () => {
  const PATHS = ['/x', '/x/a', '/x/b', '/y', '/y/c'];
  const LEAVES = ['/x/a', '/x/b', '/y/c'];
  const size = fc.integer({ min: 0, max: 48 }).map((mib) => `${mib}M`);
  const limits = ['min', 'low', 'high', 'max', 'swap.max'].map((name) => [`memory.${name}`, size]);
  const settings = fc.record({ ...Object.fromEntries(limits), 'memory.oom.group': fc.nat(1) }, { requiredKeys: [] });
  const step = fc.record({
    path: fc.constantFrom(...LEAVES),
    kind: fc.constantFrom('anon', 'anon', 'shmem', 'inactiveFile', 'activeFile'),
    bytes: fc.nat(40 * MIB),
    bytesPerSecond: fc.constantFrom(undefined, 30 * MIB),
    adj: fc.constantFrom(-1000, -997, 0, 1000),
  });

  it('conserves pages, and never passes memory.max, memory.swap.max or the machine', () => {
    const tree = fc.array(settings, { minLength: PATHS.length, maxLength: PATHS.length });
    fc.assert(
      fc.property(tree, fc.array(step, { maxLength: 8 }), fc.nat(32), (files, steps, swapMib) => {
        const machine = { memory: 64 * MIB, swap: swapMib * MIB };
        const { kernel, allocate } = machineWith(Object.fromEntries(PATHS.map((path, i) => [path, files[i]])), machine);
        const processes = steps.map(({ path, adj, ...allocation }) => {
          kernel.runUntil(kernel.clock.now + 500_000);
          return allocate(path, allocation, adj);
        });
        for (const cgroup of kernel.root.subtree()) {
          const { usage, memory, children, parent } = cgroup;
          const inside = processes.filter((process) => process.cgroup.lineage.includes(cgroup));
          const sum = (items, figure) => items.reduce((total, item) => total + item[figure], 0);
          expect([usage.anon, usage.swap]).toEqual([sum(inside, 'resident'), sum(inside, 'swapped')]);
          expect(usage.pages).toBe(usage.anon + usage.shmem + usage.inactiveFile + usage.activeFile);
          if (children.size > 0)
            expect(usage.pages).toBe(
              sum(
                [...children.values()].map((child) => child.usage),
                'pages',
              ),
            );
          expect(Object.values(usage).every((value) => Number.isInteger(value) && value >= 0)).toBe(true);
          expect(usage.peakPages).toBeLessThanOrEqual(parent ? memory.max : machine.memory / 4096);
          expect(usage.peakSwap).toBeLessThanOrEqual(parent ? memory.swapMax : machine.swap / 4096);
          const dead = inside.filter((process) => !process.alive);
          expect(memory.events.below.oom_kill).toBeGreaterThanOrEqual(dead.length);
          expect(dead.filter((process) => process.oomScoreAdj === -1000 || process.resident > 0)).toEqual([]);
        }
      }),
      { seed: 5, numRuns: 150 },
    );
  });

  it('never reclaims what memory.min protects from a sibling', () => {
    fc.assert(
      fc.property(fc.nat(40), fc.nat(40), step, (min, held, { kind, bytes }) => {
        const { allocate, read } = machineWith({
          '/p': { 'memory.max': '48M' },
          '/p/a': { 'memory.min': `${min}M` },
          '/p/b': {},
        });
        allocate('/p/a', cache(held));
        allocate('/p/b', { kind, bytes: 3 * bytes });
        expect(read('/p/a/memory.current')).toBeGreaterThanOrEqual(Math.min(min, held) * MIB);
      }),
      { seed: 6, numRuns: 40 },
    );
  });
});

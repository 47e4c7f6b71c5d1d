import { describe, expect, it } from 'vitest';
import { CpuSet } from '../model/cpuset.js';
import type { CpuHints, DeviceHints, HintList, MemoryHints, MergeOptions } from './hints.js';
import { bestMemoryHint, mergeHints, summariseHints } from './merge.js';
import {
  evenTopology,
  forRandomCases,
  machineOf,
  randomLists,
  randomMemoryHints,
  randomTopology,
  range,
} from './testing/random.js';
import { leastBy, memoryHints, nodesIn, referenceMerge, spellOut } from './testing/reference-hints.js';
import { Topology } from './topology.js';
import { STEP_BUDGET, sharedCore } from './wasm.js';

const BEST_EFFORT: MergeOptions = { policy: 'best-effort', preferClosest: false };
const CLOSEST: MergeOptions = { ...BEST_EFFORT, preferClosest: true };

const cpus = (count: number, free: CpuSet): CpuHints => ({
  kind: 'cpus',
  count,
  free,
  reusable: CpuSet.EMPTY,
  alignBySocket: false,
});

function memory(topology: Topology, ...nodesWorth: number[]): MemoryHints {
  const table = topology.nodeIds.map(() => 2 ** 36);
  const demands = nodesWorth.map((worth) => ({ bytes: worth * 2 ** 36, allocatable: table, free: table }));
  return { kind: 'memory', demands, cells: [], reusable: [] };
}

const oneDeviceOn = (node: number, universe = CpuSet.of([node])): DeviceHints => ({
  kind: 'devices',
  count: 1,
  universe,
  groups: [{ nodes: CpuSet.of([node]), total: 1, free: 1, reusable: 0 }],
});

describe('mergeHints', () => {
  it('agrees with the product of the listed hints on random machines', () => {
    const seen = new Set<string>();
    forRandomCases(1300, (dice) => {
      const topology = randomTopology(dice, dice.pick([4, 6, 7, 8]));
      const lists = randomLists(dice, topology);
      const policy = dice.pick([
        'best-effort',
        'best-effort',
        'best-effort',
        'restricted',
        'single-numa-node',
      ] as const);
      const options = { policy, preferClosest: dice.chance(40) };
      const spelt = lists.flatMap((list) => spellOut(topology, list));
      const { admit, nodes, preferred } = referenceMerge(topology, spelt, options);
      const merged = mergeHints(topology, lists, options);
      expect(merged).toEqual({ outcome: 'merged', admit, preferred, nodes: admit ? nodes : undefined });
      seen.add(`${policy} ${preferred}`);
    });
    expect(seen.size).toBe(6);
  });

  it('agrees where every list is tight, so that the search must backtrack', () => {
    const topology = evenTopology(8, 4, 1, 1);
    forRandomCases(200, (dice) => {
      const amounts = () => range(8).map(() => dice.int(1, 9));
      const mostOf = (table: number[]) =>
        Math.floor((table.reduce((sum, each) => sum + each) * dice.int(55, 85)) / 100);
      const lists: HintList[] = range(dice.int(1, 2)).map(() => {
        const table = amounts();
        const groups = table.map((free, node) => {
          const nodes = CpuSet.of(dice.chance(10) ? [node, dice.int(0, 7)] : [node]);
          return { nodes, total: 99, free, reusable: 0 };
        });
        return { kind: 'devices', count: mostOf(table), universe: topology.nodes, groups };
      });
      const tables = range(dice.int(1, 2)).map(amounts);
      const demands = tables.map((free) => ({ bytes: mostOf(free), allocatable: free, free }));
      lists.push({ kind: 'memory', demands, cells: [], reusable: [] });
      const options = dice.pick([BEST_EFFORT, CLOSEST]);
      const spelt = lists.flatMap((list) => spellOut(topology, list));
      expect(mergeHints(topology, lists, options)).toMatchObject(referenceMerge(topology, spelt, options));
    });
  });

  it('rejects under restricted when two resources prefer different sizes, even on an idle machine', () => {
    const topology = evenTopology(4, 2, 2, 2);
    const lists = [cpus(6, topology.cpus), memory(topology, 1)];
    expect(mergeHints(topology, lists, { ...BEST_EFFORT, policy: 'restricted' })).toMatchObject({ admit: false });
    expect(mergeHints(topology, lists, BEST_EFFORT)).toMatchObject({ nodes: CpuSet.parse('0-1'), preferred: false });
  });

  it("can leave out a device's node when its masks range over the whole machine", () => {
    const topology = evenTopology(4, 2, 2, 2);
    const merge = (device: HintList) => mergeHints(topology, [cpus(6, topology.cpus), device], BEST_EFFORT);
    expect(merge(oneDeviceOn(3))).toMatchObject({ nodes: CpuSet.parse('3') });
    expect(merge(oneDeviceOn(3, topology.nodes))).toMatchObject({ nodes: CpuSet.parse('0-1') });
  });

  it('finds the lowest and the closest of 64 NUMA nodes', () => {
    const topology = evenTopology(64, 8, 8, 2);
    const free = topology.cpus.difference(CpuSet.of(range(7).map((socket) => 128 * socket)));
    const lists = [cpus(16 * 8, free), memory(topology, 8, 8)];
    expect(mergeHints(topology, lists, BEST_EFFORT)).toMatchObject({ nodes: CpuSet.parse('1-7,9'), preferred: true });
    expect(mergeHints(topology, lists, CLOSEST)).toMatchObject({ nodes: CpuSet.parse('56-63'), preferred: true });
  });

  it('is undecided, never approximate, whatever step the budget ends on', () => {
    const topology = evenTopology(16, 4, 2, 2);
    const lists = [cpus(18, topology.cpus.difference(CpuSet.parse('0-2,9,17-19,40'))), memory(topology, 2, 3)];
    const exact = mergeHints(topology, lists, CLOSEST);
    const outcomes = range(400).map((steps) => {
      sharedCore().calls.setStepBudget(steps);
      return mergeHints(topology, lists, CLOSEST);
    });
    sharedCore().calls.setStepBudget(STEP_BUDGET);
    const decided = outcomes.filter((merged) => merged.outcome !== 'undecided' || merged.cause !== 'budget');
    expect(decided).toEqual(decided.map(() => exact));
    expect([outcomes[0]?.outcome, outcomes.at(-1)?.outcome]).toEqual(['undecided', 'merged']);
  });

  it('is undecided past its memory, and serves the next call', () => {
    const topology = evenTopology(2, 1, 2, 2);
    const devices = (count: number) => range(count).map(() => oneDeviceOn(1));
    expect(mergeHints(topology, devices(600), CLOSEST)).toMatchObject({ cause: 'size' });
    expect(mergeHints(topology, [memory(topology, ...range(17))], CLOSEST)).toMatchObject({ cause: 'size' });
    expect(mergeHints(topology, devices(64), CLOSEST)).toMatchObject({ nodes: CpuSet.parse('1') });
  });

  it('is undecided where NUMA node ids would crash the kubelet', () => {
    const topologyOf = (...ids: number[]) =>
      Topology.of(
        machineOf(ids.map((id, at) => ({ id, cores: [{ id, socket: at, cpus: [at] }], distances: [10, 20] }))),
      );
    const lists = [cpus(1, CpuSet.parse('0-1'))];
    expect(mergeHints(topologyOf(0, 2), lists, BEST_EFFORT)).toMatchObject({ nodes: CpuSet.parse('0') });
    expect(mergeHints(topologyOf(0, 2), lists, CLOSEST)).toMatchObject({ cause: 'crash' });
    expect(mergeHints(topologyOf(0, 64), [], BEST_EFFORT)).toMatchObject({ cause: 'crash' });
  });
});

describe('bestMemoryHint', () => {
  it('is the best listed hint that contains the mask', () => {
    forRandomCases(800, (dice) => {
      const topology = randomTopology(dice, 7);
      const hints = randomMemoryHints(dice, topology);
      const containing = CpuSet.of(dice.some(topology.nodeIds, 15));
      const listed = memoryHints(topology, hints)
        .map(({ mask = 0, preferred }) => ({ mask, preferred, nodes: nodesIn(topology, mask) }))
        .filter(({ nodes }) => containing.isSubsetOf(nodes));
      const best = leastBy(listed, ({ mask, preferred, nodes }) => [Number(!preferred), nodes.size, mask]);
      expect(bestMemoryHint(topology, hints, containing)).toEqual(
        best ? { outcome: 'found', nodes: best.nodes, preferred: best.preferred } : { outcome: 'none' },
      );
    });
  });
});

describe('summariseHints', () => {
  const topology = evenTopology(4, 2, 2, 2);

  it.each([
    ['fits', cpus(4, CpuSet.parse('2-15')), 1, '1'],
    ['is fragmented', cpus(4, CpuSet.parse('0,4-5,8-10')), 1, '0,2'],
    ['would fit an idle node', cpus(9, CpuSet.parse('0-7')), 3, undefined],
    ['can never fit', memory(topology, 5), 0, undefined],
  ])('describes a request that %s', (_, list, preferredSize, narrowest) => {
    expect(summariseHints(topology, list)).toEqual({
      outcome: 'summarised',
      preferredSize,
      narrowest: narrowest && CpuSet.parse(narrowest),
    });
  });
});

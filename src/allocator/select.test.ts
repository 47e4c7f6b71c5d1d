import { describe, expect, it } from 'vitest';
import { CpuSet } from '../model/cpuset.js';
import { type Selection, type SelectOptions, selectCpus } from './select.js';
import { evenTopology, forRandomCases, machineOf, randomPool, randomTopology, range } from './testing/random.js';
import { recordedLines, recordedTopology } from './testing/recordings.js';
import { referenceSelect } from './testing/reference-select.js';
import { Topology } from './topology.js';

const PLAIN: SelectOptions = {
  fullCores: false,
  acrossNuma: false,
  acrossCores: false,
  byUncoreCache: false,
  alignBySocket: false,
  distributionLowersShare: false,
  cacheSplitsCore: true,
};
const DISTRIBUTED = { ...PLAIN, acrossNuma: true };

function textOf(selection: Selection): string {
  if (selection.outcome === 'selected') return `${selection.cpus}`;
  return selection.outcome === 'undecided' && selection.cause === 'hang' ? 'hangs' : selection.message;
}

const optionsOf = (stated: Record<string, string>): SelectOptions => ({
  ...PLAIN,
  fullCores: stated['full-pcpus-only'] === 'true',
  acrossNuma: stated['distribute-cpus-across-numa'] === 'true',
  acrossCores: stated['distribute-cpus-across-cores'] === 'true',
  byUncoreCache: stated['prefer-align-cpus-by-uncorecache'] === 'true',
  alignBySocket: stated['align-by-socket'] === 'true',
});

describe('selectCpus', () => {
  it("gives the kubelet's 5,000 recorded selections", () => {
    const lines = recordedLines('select');
    const wrong = lines.flatMap(({ name, machine, options, available, count, quirk, expect: wanted }) => {
      const selection = selectCpus(recordedTopology(machine), CpuSet.parse(available), count, optionsOf(options));
      const flagged = selection.outcome !== 'undecided' && selection.overwritten;
      const right = textOf(selection) === (wanted.cpus ?? wanted.error ?? 'hangs') && (flagged || !quirk);
      return right ? [] : { name, wanted, got: textOf(selection) };
    });
    expect(lines).toHaveLength(5000);
    expect(wrong).toEqual([]);
  });

  it('packs as brute force does on random machines', () => {
    forRandomCases(700, (dice) => {
      const topology = randomTopology(dice, 6);
      const pool = randomPool(dice, topology);
      const count = dice.int(0, pool.size + 1);
      const options = {
        ...PLAIN,
        acrossCores: dice.chance(25),
        byUncoreCache: dice.chance(40),
        cacheSplitsCore: dice.chance(60),
      };
      expect(textOf(selectCpus(topology, pool, count, options))).toBe(referenceSelect(topology, pool, count, options));
    });
  });

  it('distributes as brute force does on random machines, by the rules of each release', () => {
    const seen = new Set<string>();
    forRandomCases(1200, (dice) => {
      const topology = randomTopology(dice, 8);
      const pool = randomPool(dice, topology);
      const [fullCores = false, alignBySocket = false, distributionLowersShare = false] = range(3).map(() =>
        dice.chance(50),
      );
      const group = fullCores && dice.chance(90) ? topology.threadsPerCore : 1;
      const count = group * dice.int(1, 1 + Math.floor(pool.size / group));
      const options = { ...DISTRIBUTED, fullCores, alignBySocket, distributionLowersShare };
      const selection = selectCpus(topology, pool, count, options);
      expect(textOf(selection)).toBe(referenceSelect(topology, pool, count, options));
      seen.add(selection.outcome === 'selected' && selection.overwritten ? 'overwritten' : selection.outcome);
    });
    expect([...seen].sort()).toEqual(['failed', 'overwritten', 'selected', 'undecided']);
  });

  it('lets a half-used core pass for free on a hybrid machine', () => {
    const selection = selectCpus(recordedTopology('machines/hybrid-8p16e-32.json'), CpuSet.parse('1-31'), 2, PLAIN);
    expect(selection).toMatchObject({ cpus: CpuSet.parse('0-1') });
  });

  it('says when the kubelet would take seconds', () => {
    const topology = recordedTopology('machines/epyc-2s-16numa-128.json');
    const pool = topology.cpus.difference(CpuSet.parse('0,64'));
    expect(selectCpus(topology, pool, 75, DISTRIBUTED)).toMatchObject({ outcome: 'selected', stalls: true });
    expect(selectCpus(topology, pool, 13, DISTRIBUTED)).toMatchObject({ outcome: 'selected', stalls: false });
  });

  it('serves the largest machine, where there are 10^18 candidates', () => {
    const topology = evenTopology(64, 8, 64, 2);
    expect(textOf(selectCpus(topology, CpuSet.parse('1-8191'), 1027, PLAIN))).toBe('1-3,1024-2047');
    // 33 nodes give 126 each and the first 32 one more. Node 0 is one short, so it is left out.
    const { cpus } = selectCpus(topology, CpuSet.parse('1-8191'), 33 * 126 + 32, DISTRIBUTED) as { cpus: CpuSet };
    expect(range(35).map((node) => cpus.intersection(topology.cpusOfNode(node)).size)).toEqual([
      0,
      ...range(32).map(() => 127),
      126,
      0,
    ]);
  });

  it('decides wide distributions by socket on 64 fragmented NUMA nodes', () => {
    const topology = evenTopology(64, 8, 8, 2);
    forRandomCases(40, (dice) => {
      const pool = CpuSet.of(range(64).flatMap((node) => range(dice.int(0, 16)).map((at) => 16 * node + at)));
      const options = {
        ...DISTRIBUTED,
        fullCores: dice.chance(50),
        alignBySocket: true,
        distributionLowersShare: true,
      };
      const selection = selectCpus(topology, pool, 2 * dice.int(20, 200), options);
      expect(selection.outcome === 'undecided' ? selection.cause : 'hang').toBe('hang');
    });
  });

  it('serves a socket for every CPU, and NUMA node ids past 63', () => {
    const cores = range(8192).map((id) => ({ id, socket: id, cpus: [id] }));
    const nodes = [
      { id: 0, cores: cores.slice(0, 4096) },
      { id: 252, cores: cores.slice(4096) },
    ];
    const topology = Topology.of(machineOf(nodes));
    expect(textOf(selectCpus(topology, CpuSet.parse('0-8190'), 3, PLAIN))).toBe('4096-4098');
    expect(textOf(selectCpus(topology, topology.cpus, 4098, DISTRIBUTED))).toBe('0-2048,4096-6144');
  });

  it('does not guess at a distribution over a NUMA node that upstream lists twice', () => {
    const core = (id: number, socket: number) => ({ id, socket, cpus: [id] });
    const nodes = [[core(0, 0)], [core(1, 0), core(2, 1)], [core(3, 1)]].map((cores, id) => ({ id, cores }));
    const topology = Topology.of(machineOf(nodes));
    expect(selectCpus(topology, topology.cpus, 3, DISTRIBUTED)).toMatchObject({ outcome: 'undecided', cause: 'size' });
  });
});

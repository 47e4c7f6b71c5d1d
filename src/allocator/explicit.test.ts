import { describe, expect, it } from 'vitest';
import { type HintMerge, mergeTopologyHints } from './explicit.js';
import { range } from './testing/random.js';
import { recordedLines } from './testing/recordings.js';

type Recorded = [mask: number | null, preferred: boolean][] | null;

const idsOf = (mask: number | null) =>
  mask === null ? null : range(34).filter((id) => Math.floor(mask / 2 ** id) % 2);
const hint = (...nodes: number[]) => ({ nodes, preferred: true });
const TWO_NODES: HintMerge = { policy: 'restricted', nodes: [0, 1], lists: [] };

describe('mergeTopologyHints', () => {
  it("gives the kubelet's 3,000 recorded merges", () => {
    const lines = recordedLines('merge');
    for (const { name, policy, nodes, preferClosest, distances, providers, expect: wanted } of lines) {
      const lists = (providers as (Record<string, Recorded> | null)[])
        .flatMap((provider) => Object.values(provider ?? {}))
        .map((list) => list?.map(([mask, preferred]) => ({ nodes: idsOf(mask), preferred })) ?? null);
      expect(
        mergeTopologyHints({ policy, nodes, lists, distances: preferClosest ? distances : undefined }),
        name,
      ).toEqual({
        outcome: 'merged',
        nodes: idsOf(wanted.mask),
        preferred: wanted.preferred,
        admit: wanted.admit,
      });
    }
    expect(lines).toHaveLength(3000);
  });

  it('compares masks as unsigned numbers', () => {
    const merged = mergeTopologyHints({ policy: 'restricted', nodes: [31, 62, 63], lists: [[hint(63), hint(62)]] });
    expect(merged).toMatchObject({ nodes: [62] });
  });

  it.each<[Partial<HintMerge>, string]>([
    [{ lists: [[hint(64)]] }, '64 is not a NUMA node id'],
    [{ lists: [[hint(0.5)]] }, '0.5 is not a NUMA node id'],
    [{ nodes: [-1] }, '-1 is not a NUMA node id'],
    [{ nodes: [] }, 'at least one NUMA node'],
    [{ distances: [[10, 20]] }, 'distances must be 2 rows of 2 whole numbers'],
    [{ policy: 'strict' as 'none' }, 'unknown topology manager policy "strict"'],
  ])('refuses %j', (change, message) => {
    expect(() => mergeTopologyHints({ ...TWO_NODES, ...change })).toThrow(message);
  });

  it('is undecided where upstream would read past a row of distances', () => {
    const distances = [0, 1].map(() => [10, 20]);
    const merged = mergeTopologyHints({ ...TWO_NODES, nodes: [0, 2], distances, lists: [[hint(0), hint(2)]] });
    expect(merged).toMatchObject({ outcome: 'undecided', cause: 'crash' });
  });

  it('is undecided past its memory, and serves the next call', () => {
    const tooLong = [new Array(300_000).fill(hint(0))];
    expect(mergeTopologyHints({ ...TWO_NODES, lists: tooLong })).toMatchObject({ cause: 'size' });
    const without = (id: number) => ({ nodes: range(40).filter((node) => node !== id), preferred: false });
    const tooVaried = range(20).map((pair) => [without(2 * pair), without(2 * pair + 1)]);
    expect(mergeTopologyHints({ ...TWO_NODES, nodes: range(40), lists: tooVaried })).toMatchObject({ cause: 'size' });
    expect(mergeTopologyHints({ ...TWO_NODES, lists: [[hint(1)]] })).toMatchObject({ nodes: [1], admit: true });
  });
});

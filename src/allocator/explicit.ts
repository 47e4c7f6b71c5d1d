/** The topology manager's merge for hints that are spelt out, as a hint provider of one's own would return them. */
import { MAX_NUMA_NODES } from '../model/cpuset.js';
import { refuse } from '../model/diagnostic.js';
import type { MergePolicy, Undecided } from './hints.js';
import { unmeasuredNodes } from './tables.js';
import { type Core, sharedCore } from './wasm.js';

export interface TopologyHint {
  /** NUMA node ids; `null` is no affinity. */
  readonly nodes: readonly number[] | null;
  readonly preferred: boolean;
}

export interface HintMerge {
  readonly policy: MergePolicy | 'none';
  /** The ids of the machine's NUMA nodes, from 0 to 63. */
  readonly nodes: readonly number[];
  /** One row for each of `nodes`. Giving them turns `prefer-closest-numa-nodes` on. */
  readonly distances?: readonly (readonly number[])[] | undefined;
  /** One list for each resource: `null` for no preference, empty if nothing fits. */
  readonly lists: readonly (readonly TopologyHint[] | null)[];
}

export interface MergedHint extends TopologyHint {
  readonly outcome: 'merged';
  /** The policy's verdict. */
  readonly admit: boolean;
}

/** A hint is three words: two of its mask, then one byte for each of these. See assembly/hints/explicit.ts. */
const HINT_WORDS = 3;
const HAS_MASK = 1;
const PREFERRED = 1 << 8;
const LAST_OF_LIST = 1 << 16;
const MAX_DISTANCE = 2 ** 30;

const NOTHING_FITS: readonly TopologyHint[] = [{ nodes: null, preferred: false }];

function refuseNode(id: number): never {
  return refuse(`${JSON.stringify(id)} is not a NUMA node id`, { remedy: 'Give whole numbers from 0 to 63.' });
}

function writeMask(words: Int32Array, at: number, ids: readonly number[]): void {
  let low = 0;
  let high = 0;
  for (let index = 0; index < ids.length; index++) {
    const id = ids[index] ?? -1;
    if ((id & (MAX_NUMA_NODES - 1)) !== id) refuseNode(id);
    if (id < 32) low |= 1 << id;
    else high |= 1 << id;
  }
  words[at] = low;
  words[at + 1] = high;
}

/** Returns the number of hints, of which only those that fit are written. */
function writeLists(words: Int32Array, lists: HintMerge['lists']): number {
  let count = 0;
  for (const list of lists) {
    if (list === null) continue;
    const hints = list.length === 0 ? NOTHING_FITS : list;
    const last = count + hints.length - 1;
    for (const { nodes, preferred } of hints) {
      const at = HINT_WORDS * count;
      if (nodes === null) words.fill(-1, at, at + 2);
      else writeMask(words, at, nodes);
      words[at + 2] =
        (nodes === null ? 0 : HAS_MASK) | (preferred ? PREFERRED : 0) | (count === last ? LAST_OF_LIST : 0);
      count++;
    }
  }
  return count;
}

function writeDistances(words: Int32Array, nodes: readonly number[], rows: readonly (readonly number[])[]): void {
  const isDistance = (value: number): boolean => Number.isInteger(value) && value >= 0 && value < MAX_DISTANCE;
  if (rows.length !== nodes.length || !rows.every((row) => row.length >= nodes.length && row.every(isDistance))) {
    refuse(`distances must be ${nodes.length} rows of ${nodes.length} whole numbers`, {
      remedy: 'Give one row for each of the nodes, or leave distances out.',
    });
  }
  for (const [index, from] of nodes.entries()) {
    for (const to of nodes) words[from * MAX_NUMA_NODES + to] = rows[index]?.[to] ?? 0;
  }
}

function readIds(core: Core): number[] {
  const ids: number[] = [];
  for (let half = 0; half < 2; half++) {
    for (let rest = core.maskOutput[half] ?? 0; rest !== 0; rest &= rest - 1) {
      ids.push(32 * half + 31 - Math.clz32(rest & -rest));
    }
  }
  return ids;
}

/** Upstream reads a row of distances by node id, and past its end if it compares a mask with such a node. */
function readsPastDistances({ nodes, lists }: HintMerge, distances: NonNullable<HintMerge['distances']>): boolean {
  if (nodes.every((id) => id < nodes.length)) return false;
  const mayHold = (list: readonly TopologyHint[] | null, id: number): boolean =>
    !list?.length || list.some((hint) => hint.nodes?.includes(id) ?? true);
  const unmeasured = unmeasuredNodes(nodes, distances).list();
  return (
    lists.some((list) => (list?.length ?? 0) > 1) && unmeasured.some((id) => lists.every((list) => mayHold(list, id)))
  );
}

/** The hint that the topology manager picks from these lists, and whether the policy admits it. */
export function mergeTopologyHints(merge: HintMerge): MergedHint | Undecided {
  const { policy, nodes, distances, lists } = merge;
  if (policy === 'none') return { outcome: 'merged', nodes: null, preferred: false, admit: true };
  const oneNode = policy === 'single-numa-node';
  if (!oneNode && policy !== 'restricted' && policy !== 'best-effort') {
    refuse(`unknown topology manager policy ${JSON.stringify(policy)}`, {
      remedy: 'The policies are none, best-effort, restricted and single-numa-node.',
    });
  }
  if (nodes.length === 0) refuse('a merge needs at least one NUMA node', { remedy: "Give the machine's node ids." });
  const core = sharedCore();
  const { codes, maskOutput } = core;
  writeMask(maskOutput, 0, nodes);
  const low = maskOutput[0] ?? 0;
  const high = maskOutput[1] ?? 0;
  const count = writeLists(core.hintInput, lists);
  if (HINT_WORDS * count > core.hintInput.length) return core.undecided(codes.TOO_LARGE);
  const closest = distances !== undefined && !oneNode;
  if (closest) {
    writeDistances(core.distanceInput, nodes, distances);
    if (readsPastDistances(merge, distances)) return core.undecided(codes.CRASHES);
  }
  const result = core.calls.mergeExplicit(count, low, high, oneNode, closest);
  if ((result & codes.STATUS_BITS) !== codes.DONE) return core.undecided(result);
  const preferred = (result & codes.PREFERRED) !== 0;
  const isEveryNode = maskOutput[0] === low && maskOutput[1] === high;
  const admit = preferred || policy === 'best-effort';
  return { outcome: 'merged', nodes: oneNode && isEveryNode ? null : readIds(core), preferred, admit };
}

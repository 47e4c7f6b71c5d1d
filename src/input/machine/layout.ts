/** Places every CPU on a core, a socket, a NUMA node and a cache, and guesses whatever the facts leave open. */

import { CpuSet, MAX_CPUS } from '../../model/cpuset.js';
import { refuse } from '../../model/diagnostic.js';
import { plural } from '../../model/units.js';
import { groupBy } from '../../util/group.js';
import { range } from '../../util/numbers.js';
import { type ByCpu, type Description, type Facts, type Numbering, type Siblings, sortedIds } from './description.js';
import type { Guessing } from './guesses.js';

export interface PlacedCore extends Siblings {
  readonly socket: number;
  readonly node: number;
  readonly l3: number | undefined;
}

/** The CPUs of each core, in the order of the cores' lowest CPUs. */
type Cores = readonly (readonly number[])[];

const USUAL_THREADS = new Map([
  ['arm64', 1],
  ['ppc64le', 4],
]);
const SHOW_LAYOUT = 'The output of `lscpu -e` shows the real layout.';

const lowest = (cpus: readonly number[]): number => cpus[0] ?? 0;

function onlineCpus({ facts, source }: Description): number[] {
  if (facts.cpus) return facts.cpus.list();
  const { coresPerSocket, socketCount = 1, threadsPerCore = 1 } = facts;
  const count = facts.cpuCount ?? (coresPerSocket && socketCount * coresPerSocket * threadsPerCore);
  if (!count) {
    refuse('nothing says how many CPUs the machine has', {
      at: source,
      remedy: 'Add cores=N (for each socket) or cpus=N to a spec, or also give a preset or the output of `lscpu -e`.',
    });
  }
  if (count > MAX_CPUS) refuse(`${count} CPUs are more than the ${MAX_CPUS} supported`, { at: source });
  return range(count);
}

const statedCoreCount = ({ coresPerSocket, socketCount }: Facts): number | undefined =>
  coresPerSocket === undefined ? undefined : coresPerSocket * (socketCount ?? 1);

function threadsPerCore(cpuCount: number, facts: Facts): number {
  if (facts.threadsPerCore !== undefined) return facts.threadsPerCore;
  const coreCount = statedCoreCount(facts);
  if (coreCount !== undefined) return Math.ceil(cpuCount / coreCount);
  const usual = USUAL_THREADS.get(facts.architecture ?? '') ?? 2;
  const parts = Math.max(facts.socketCount ?? 1, facts.nodeCount ?? sortedIds(facts.nodeOf?.values() ?? [0]).length);
  return cpuCount % (usual * parts) === 0 ? usual : 1;
}

/** Deals `ids` out to full cores, of which only the online CPUs remain. */
function regularSiblings(ids: readonly number[], threads: number, numbering: Numbering, online: CpuSet): Cores {
  const coreCount = ids.length / threads;
  const place = (core: number, thread: number): number =>
    numbering === 'adjacent' ? core * threads + thread : core + thread * coreCount;
  return range(coreCount)
    .map((core) => range(threads).map((thread) => ids[place(core, thread)] ?? 0))
    .map((core) => core.filter((cpu) => online.has(cpu)))
    .filter((core) => core.length > 0);
}

/** Where there are too few CPUs for `coreCount` full cores, as on a hybrid processor, the last cores have one each. */
function adjacentSiblings(cpus: readonly number[], threads: number, coreCount: number): Cores {
  const cores: number[][] = [];
  for (let next = 0; next < cpus.length; ) {
    const spare = cpus.length - next - (coreCount - cores.length - 1);
    const size = Math.max(1, Math.min(threads, spare));
    cores.push(cpus.slice(next, next + size));
    next += size;
  }
  return cores;
}

function guessSiblings(cpus: readonly number[], { facts, source }: Description, guess: Guessing): Cores {
  const threads = threadsPerCore(cpus.length, facts);
  const coreCount = statedCoreCount(facts) ?? Math.ceil(cpus.length / threads);
  const full = coreCount * threads === cpus.length;
  // Only a list of CPUs can show that some are offline, or that cores differ; bare counts have to multiply out.
  if (!full && !facts.cpus) {
    refuse(`${plural(cpus.length, 'CPU')} do not make ${plural(coreCount, 'core')} of ${plural(threads, 'thread')}`, {
      at: source,
      remedy: 'CPUs are sockets × cores × threads, where cores counts those of one socket.',
    });
  }
  const placeOf = (cpu: number): string => `${facts.nodeOf?.get(cpu)}/${facts.socketOf?.get(cpu)}`;
  const usual: Numbering = facts.architecture === 'ppc64le' ? 'adjacent' : 'split';
  const someOffline = facts.cpusPresent === coreCount * threads && (cpus.at(-1) ?? 0) < facts.cpusPresent;
  const ids = full ? cpus : someOffline ? range(coreCount * threads) : undefined;
  const numbering = facts.numbering ?? (facts.cloud && (facts.cloud === 'azure' ? 'adjacent' : 'split'));
  const candidates = numbering ? [numbering] : [usual, 'adjacent' as const];
  const regular = candidates
    .map((tried) => ids && regularSiblings(ids, threads, tried, CpuSet.of(cpus)))
    .find((cores) => cores?.every((core) => new Set(core.map(placeOf)).size === 1));
  const irregular = (own: number[]): Cores =>
    adjacentSiblings(own, threads, Math.round((coreCount * own.length) / cpus.length));
  const cores = (regular ?? [...groupBy(cpus, placeOf).values()].flatMap(irregular)).toSorted(
    (a, b) => lowest(a) - lowest(b),
  );
  const counted = (facts.threadsPerCore ?? facts.coresPerSocket) !== undefined;
  if (!counted || (threads > 1 && !(numbering && regular))) {
    const example = threads > 1 ? `, as in CPUs ${cores[0]?.join(', ')}` : '';
    guess('siblings', `${plural(threads, 'thread')} to a core${example}`);
  }
  return cores;
}

/** Divides the cores into `count` parts that nest with `others`, a division that is already known. */
function divide(others: readonly number[], count: number, what: string, { source }: Description): number[] {
  const ids = sortedIds(others);
  if (count <= ids.length && ids.length % count === 0) {
    const partOf = new Map(ids.map((id, i) => [id, Math.floor(i / (ids.length / count))]));
    return others.map((id) => partOf.get(id) ?? 0);
  }
  const members = groupBy(others.keys(), (core) => others[core]);
  const each = count / ids.length;
  if (!Number.isInteger(each) || [...members.values()].some((cores) => cores.length < each)) {
    const groups = ids.length > 1 ? ` in ${ids.length} groups` : '';
    refuse(`${plural(others.length, 'core')}${groups} cannot be divided into ${count} ${what}`, {
      at: source,
      remedy: `Sockets, NUMA nodes and L3 caches must nest, and each needs a core. ${SHOW_LAYOUT}`,
    });
  }
  const parts: number[] = [];
  for (const [group, id] of ids.entries()) {
    const cores = members.get(id) ?? [];
    for (const [i, core] of cores.entries()) parts[core] = group * each + Math.floor((i * each) / cores.length);
  }
  return parts;
}

function lookUp(cores: Cores, table: ByCpu | undefined, what: string, { source }: Description): number[] | undefined {
  if (!table) return undefined;
  return cores.map((cpus) => {
    const [id, other] = new Set(cpus.map((cpu) => table.get(cpu) ?? Number.NaN));
    if (id !== undefined && !Number.isNaN(id) && other === undefined) return id;
    const fault = cpus.length > 1 ? `CPUs ${cpus.join(', ')} share a core but not a` : `CPU ${cpus[0]} has no`;
    return refuse(`${fault} ${what}`, { at: source, remedy: `Check that nothing is cut off. ${SHOW_LAYOUT}` });
  });
}

function guessSockets(cores: Cores, nodes: number[] | undefined, description: Description, guess: Guessing): number[] {
  const { socketCount, numbering, cloud } = description.facts;
  const count = socketCount ?? (nodes ? sortedIds(nodes).length : 1);
  if (socketCount === undefined) guess('sockets', count > 1 ? 'one for each NUMA node with CPUs' : 'one');
  const sockets = divide(nodes ?? cores.map(() => 0), count, 'sockets', description);
  if (!nodes && numbering === 'interleaved') return cores.map((_, core) => core % count);
  const obvious = nodes ? sortedIds(nodes).length === count : (numbering ?? cloud) !== undefined;
  if (socketCount !== undefined && count > 1 && !obvious) {
    guess('sockets', `each has consecutive ${nodes && sortedIds(nodes).length > count ? 'NUMA nodes' : 'cores'}`);
  }
  return sockets;
}

function guessNodes(sockets: number[], description: Description, guess: Guessing): number[] {
  const { nodeCount, nodeIds, nodeMemory, socketOf, isLaidOut } = description.facts;
  const socketCount = sortedIds(sockets).length;
  // A table of real CPUs with no NUMA column looks the same as one from a kernel without NUMA.
  const count = nodeCount ?? (socketOf ? 1 : socketCount);
  if (nodeCount !== undefined) {
    if (socketOf && count > socketCount) guess('nodeOrder', 'consecutive cores');
  } else if (isLaidOut) guess('usualNodes', count > 1 ? 'one for each socket' : 'one');
  else guess('nodes', count > 1 ? 'one node for each socket' : 'one node');
  const ids = nodeIds ?? (nodeMemory && nodeMemory.size >= count ? sortedIds(nodeMemory.keys()) : []);
  return divide(sockets, count, 'NUMA nodes', description).map((index) => ids[index] ?? index);
}

/** Where sockets are known, equal counts say no more than the number of NUMA nodes does. */
function dealtByCount(cores: Cores, { nodeCpus, socketOf, socketCount }: Facts, guess: Guessing): number[] | undefined {
  if (!nodeCpus || ((socketOf ?? socketCount) && new Set(nodeCpus.values()).size < 2)) return undefined;
  guess('nodeOrder', 'consecutive cores');
  const places = [...nodeCpus].flatMap(([node, count]) => Array<number>(count).fill(node));
  let dealt = 0;
  return cores.map(({ length }) => {
    dealt += length;
    return places[dealt - length] ?? 0;
  });
}

function cachesOf(cores: Cores, sockets: number[], description: Description, guess: Guessing): (number | undefined)[] {
  const { l3Of, l3Count, uncoreOf } = description.facts;
  if (l3Of || uncoreOf || l3Count === undefined) return cores.map((cpus) => l3Of?.get(lowest(cpus)));
  if (l3Count > sortedIds(sockets).length) guess('caches', 'each serves consecutive cores');
  return divide(sockets, l3Count, 'L3 caches', description);
}

/** The cores in the order of their lowest CPUs. */
export function layOut(description: Description, guess: Guessing): PlacedCore[] {
  const { facts } = description;
  const stated = facts.cores?.toSorted((a, b) => lowest(a.cpus) - lowest(b.cpus));
  const cores = stated?.map(({ cpus }) => cpus) ?? guessSiblings(onlineCpus(description), description, guess);
  const statedNodes = lookUp(cores, facts.nodeOf, 'NUMA node', description) ?? dealtByCount(cores, facts, guess);
  const sockets =
    lookUp(cores, facts.socketOf, 'socket', description) ?? guessSockets(cores, statedNodes, description, guess);
  const nodes = statedNodes ?? guessNodes(sockets, description, guess);
  const caches = cachesOf(cores, sockets, description, guess);
  const seen = new Map<number, number>();
  return cores.map((cpus, i) => {
    const socket = sockets[i] ?? 0;
    const place = seen.get(socket) ?? 0;
    seen.set(socket, place + 1);
    return { id: stated?.[i]?.id ?? place, cpus, socket, node: nodes[i] ?? 0, l3: caches[i] };
  });
}

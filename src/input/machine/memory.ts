/** Memory and huge pages, for the machine and for each NUMA node, from whichever of the two the facts give. */

import { refuse } from '../../model/diagnostic.js';
import type { HugepagePool } from '../../model/machine.js';
import { printBytes } from '../../model/units.js';
import { sum } from '../../util/numbers.js';
import type { ByNode, Description, Facts } from './description.js';
import type { Guessing } from './guesses.js';

interface Memory {
  readonly memory: number;
  readonly hugepages: readonly HugepagePool[];
}

interface MemoryLayout extends Memory {
  readonly ofNode: ReadonlyMap<number, Memory>;
}

interface MemoryContext {
  readonly nodeIds: readonly number[];
  readonly nodesWithCpus: readonly number[];
  readonly cpuCount: number;
  readonly pageBytes: number;
}

const [KI, MI, GI] = [2 ** 10, 2 ** 20, 2 ** 30];
const ASSUMED_MEMORY_PER_CPU = 4 * GI;

function usualPageSizes({ architecture }: Facts, pageBytes: number): number[] {
  if (architecture !== 'arm64') return [2 * MI, GI];
  return pageBytes === 64 * KI ? [2 * MI, 512 * MI, 16 * GI] : [64 * KI, 2 * MI, 32 * MI, GI];
}

/** Equal shares in whole `unit`s, lowest nodes first, as the kernel deals out huge pages. */
function spread(total: number, nodes: readonly number[], unit: number): ByNode {
  const units = Math.floor(total / unit);
  const share = (i: number): number => (Math.floor(units / nodes.length) + (i < units % nodes.length ? 1 : 0)) * unit;
  return new Map(nodes.map((node, i) => [node, share(i) + (i === 0 ? total % unit : 0)]));
}

function memoryOfNodes(facts: Facts, context: MemoryContext, guess: Guessing): ByNode {
  if (facts.nodeMemory) return facts.nodeMemory;
  const { nodesWithCpus, cpuCount, pageBytes } = context;
  const total = facts.memory ?? cpuCount * ASSUMED_MEMORY_PER_CPU;
  if (facts.memory === undefined) {
    guess('memory', `${printBytes(total)} (${printBytes(ASSUMED_MEMORY_PER_CPU)} for each CPU)`);
  } else if (context.nodeIds.length > 1) guess('memorySpread', 'evenly over the NUMA nodes with CPUs');
  return spread(total, nodesWithCpus, pageBytes);
}

/** cAdvisor lists the folders `hugepages-1048576kB`, `hugepages-2048kB`… by name. */
const inFolderOrder = (a: number, b: number): number => (`${a / KI}kB` < `${b / KI}kB` ? -1 : 1);

function pagesOfNodes(facts: Facts, context: MemoryContext, guess: Guessing): Map<number, ByNode> {
  const stated = [...(facts.hugepages?.keys() ?? []), ...(facts.nodeHugepages?.keys() ?? [])];
  const usual = facts.listsPageSizes ? [] : usualPageSizes(facts, context.pageBytes);
  if (stated.length === 0 && !facts.listsPageSizes) guess('hugepages', 'reserved');
  const none = context.nodeIds.map((node): [number, number] => [node, 0]);
  const pagesOf = (size: number): ByNode => {
    const [byNode, total] = [facts.nodeHugepages?.get(size), facts.hugepages?.get(size)];
    // A source that gives both is cAdvisor's own report, where a node may lack a size altogether.
    if (byNode) return total === undefined ? new Map([...none, ...byNode]) : byNode;
    if (total && context.nodeIds.length > 1) guess('hugepagesSpread', 'evenly over the NUMA nodes with CPUs');
    return new Map([...none, ...spread(total ?? 0, context.nodesWithCpus, 1)]);
  };
  return new Map([...new Set([...stated, ...usual])].sort(inFolderOrder).map((size) => [size, pagesOf(size)]));
}

function checkPagesFit(owner: string, { memory, hugepages }: Memory, { source }: Description): void {
  const huge = sum(hugepages.map(({ pageBytes, count }) => pageBytes * count));
  if (huge <= memory) return;
  refuse(`${owner} has ${printBytes(huge)} of huge pages but only ${printBytes(memory)} of memory`, {
    at: source,
    remedy: 'Memory includes the huge pages. State more of it (memory=512Gi), or fewer pages (hugepages-1Gi=0).',
  });
}

export function layOutMemory(description: Description, context: MemoryContext, guess: Guessing): MemoryLayout {
  const { facts, source } = description;
  const bytes = memoryOfNodes(facts, context, guess);
  const pages = [...pagesOfNodes(facts, context, guess)];
  const known = new Set(context.nodeIds);
  const stray = [bytes, ...pages.map(([, byNode]) => byNode)]
    .flatMap((byNode) => [...byNode.keys()])
    .find((node) => !known.has(node));
  if (stray !== undefined) {
    refuse(`memory is given for NUMA node ${stray}, which the machine does not have`, {
      at: source,
      remedy: `Its NUMA nodes are ${context.nodeIds.join(', ')}.`,
    });
  }
  const memoryOf = (node: number): Memory => ({
    memory: bytes.get(node) ?? 0,
    hugepages: pages.flatMap(([pageBytes, byNode]) => {
      const count = byNode.get(node);
      return count === undefined ? [] : [{ pageBytes, count }];
    }),
  });
  const layout: MemoryLayout = {
    memory: facts.memory ?? sum(bytes.values()),
    hugepages: pages.map(([pageBytes, byNode]) => ({
      pageBytes,
      count: facts.hugepages?.get(pageBytes) ?? sum(byNode.values()),
    })),
    ofNode: new Map(context.nodeIds.map((node) => [node, memoryOf(node)])),
  };
  if (layout.memory === 0) refuse('the machine has no memory', { at: source, remedy: 'State some: memory=64Gi.' });
  checkPagesFit('the machine', layout, description);
  for (const [node, own] of layout.ofNode) checkPagesFit(`NUMA node ${node}`, own, description);
  return layout;
}

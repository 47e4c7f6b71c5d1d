import type { Facts } from './description.js';

/**
 * What can be guessed: how its phrase in `Machine.assumptions` begins, and the facts that the guess stands in for.
 * A converted machine carries its phrases along, and this table lets a real fact replace them later.
 */
const TOPICS = {
  siblings: { lead: 'siblings:', facts: ['cores', 'threadsPerCore', 'coresPerSocket', 'numbering'] },
  sockets: { lead: 'sockets:', facts: ['socketOf', 'socketCount'] },
  nodes: { lead: 'NUMA layout:', facts: ['nodeOf', 'nodeIds', 'nodeCount'] },
  caches: { lead: 'L3 caches:', facts: ['uncoreOf', 'l3Of', 'l3Count'] },
  distances: { lead: 'NUMA distances of', facts: ['distances'] },
  memory: { lead: 'memory of', facts: ['memory', 'nodeMemory'] },
  memorySpread: { lead: 'memory spread', facts: ['nodeMemory'] },
  hugepages: { lead: 'no huge pages', facts: ['hugepages', 'nodeHugepages', 'listsPageSizes'] },
  hugepagesSpread: { lead: 'huge pages spread', facts: ['nodeHugepages'] },
  nics: { lead: 'network cards advertised as', facts: ['nicResource'] },
  disk: { lead: 'a disk of', facts: ['disk'] },
  pageBytes: { lead: 'pages of', facts: ['pageBytes'] },
} as const satisfies Record<string, { lead: string; facts: readonly (keyof Facts)[] }>;

export type Topic = keyof typeof TOPICS;

/** Records a guess. `detail` completes the topic's phrase. */
export type Guess = (topic: Topic, detail: string) => void;

export const phraseOf = (topic: Topic, detail: string): string => `${TOPICS[topic].lead} ${detail}`;

/** What is stated for each NUMA node means nothing once the nodes themselves turn out to be others. */
const PER_NODE: readonly (keyof Facts)[] = ['nodeMemory', 'nodeHugepages', 'distances'];

/** The facts that go when an assumption is replaced. */
export const factsRestingOn = (phrase: string): readonly (keyof Facts)[] => [
  ...factsBehind(phrase),
  ...(phrase.startsWith(TOPICS.nodes.lead) ? PER_NODE : []),
];

/** The facts that an assumption stands in for. */
export function factsBehind(phrase: string): readonly (keyof Facts)[] {
  return Object.values(TOPICS).find(({ lead }) => phrase.startsWith(lead))?.facts ?? [];
}

/** No verdict on a guess: whether what was found holds on each node that the description could be of. */

import { KubeletStartError } from '../../../model/diagnostic.js';
import { percent, printMean } from '../../../model/phrases.js';
import type { Dependence } from '../../../model/unknowns.js';
import type { StoredPod } from '../../../pod/pod.js';
import { blame, type Candidates } from '../../../setup/candidates.js';
import type { Selecting } from '../../../setup/select-pods.js';
import { layerOfSets } from '../../../setup/settings.js';
import { type Setup, setupOf } from '../../../setup/setup.js';
import type { Snapshot } from '../../../setup/snapshot.js';
import type { Order } from '../../trials/orders.js';
import { rank } from './ranking.js';
import type { Score } from './result.js';
import { presentAmong, Search, type Tried } from './search.js';

interface Plausible {
  readonly unknowns: Candidates['unknowns'];
  /** The first is the one that is searched. */
  readonly nodes: readonly [PlausibleNode, ...PlausibleNode[]];
}

interface PlausibleNode {
  readonly choices: readonly number[];
  readonly search: Search;
}

/** A second search, on each other node, plays only so many orders. */
const CHECKED_ORDERS = 10;

/** The present settings may hide an unknown, such as the number of NUMA nodes, that others would bring out. */
export function plausibleNodes(
  snapshot: Snapshot,
  selection: Selecting,
  setup: Setup,
  pods: readonly StoredPod[],
): Plausible {
  const guess = new Search(setup.candidates.all[0].description, setup.nodeObject, pods);
  const alone: Plausible = { unknowns: [], nodes: [{ choices: [], search: guess }] };
  for (const { set, kubelet } of guess.settings()) {
    const { cpuManagerPolicy, topologyManagerPolicy } = kubelet.setup.config;
    if (cpuManagerPolicy === 'none' || topologyManagerPolicy === 'none') continue;
    const probe = layerOfSets(set);
    const description = [...snapshot.description, probe];
    const { unknowns, all } = setupOf({ ...snapshot, description }, selection).candidates;
    const nodes = all.map(({ choices, description: own }) => {
      const stated = own.filter(({ settings }) => settings !== probe.settings);
      return { choices, search: new Search(stated, setup.nodeObject, pods) };
    });
    // A node that runs is not one on which its own kubelet would not start.
    const running = nodes.filter(({ search }) => !(search.present instanceof KubeletStartError));
    const [first, ...others] = running.length > 0 ? running : nodes;
    return first ? { unknowns, nodes: [first, ...others] } : alone;
  }
  return alone;
}

const verdictOf = (score: Score | undefined): string =>
  score
    ? `${printMean(score.rejected)} rejected${score.alignedShare === null ? '' : ` and ${percent(score.alignedShare)} aligned`}`
    : 'no start';

/** The facts on which the score of these settings hangs. */
export function doubtsAboutScore(
  { unknowns, nodes }: Plausible,
  { set }: Tried,
  orders: readonly Order[],
): Dependence[] {
  if (nodes.length === 1) return [];
  const answers = nodes.map(({ choices, search }) => {
    const setting = search.start(set);
    return { choices, verdict: verdictOf(setting && search.play([setting], orders)[0]?.score) };
  });
  return blame(unknowns, answers);
}

/** Where the best leaves room for a better: the facts on which it hangs whether there is one. */
export function doubtsAboutSearch(
  { unknowns, nodes }: Plausible,
  { score }: Tried,
  orders: readonly Order[],
  onProgress: (done: number) => void,
): Dependence[] {
  if (nodes.length === 1 || score.rejected + score.misaligned === 0) return [];
  const answers = [];
  for (const [index, { choices, search }] of nodes.entries()) {
    onProgress(index / nodes.length);
    const tried = search.play([...search.settings()], orders.slice(0, CHECKED_ORDERS));
    answers.push({ choices, verdict: `at best ${verdictOf(rank(tried, presentAmong(tried))[0]?.score)}` });
    if (answers.at(-1)?.verdict !== answers[0]?.verdict) break;
  }
  return blame(unknowns, answers);
}

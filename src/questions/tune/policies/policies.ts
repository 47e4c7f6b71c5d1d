/** Which kubelet settings serve these pods best on this machine? */

import { type NodeDescription, statedIn } from '../../../input/node/description.js';
import { optionsIn } from '../../../input/node/platform.js';
import { isExample, unofferedIn } from '../../../input/node/unknowns.js';
import type { OptionsOf } from '../../../input/options.js';
import { demandOf, findShortages } from '../../../kubelet/fit.js';
import { Kubelet } from '../../../kubelet/kubelet.js';
import { distinct, refuse } from '../../../model/diagnostic.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import { percent, printMean } from '../../../model/phrases.js';
import { printStated } from '../../../model/print-config.js';
import { plural } from '../../../model/units.js';
import type { StoredPod } from '../../../pod/pod.js';
import { setupOf } from '../../../setup/setup.js';
import type { Snapshot } from '../../../setup/snapshot.js';
import { summariseNode } from '../../node-summary.js';
import { DEFAULT_SEED, ordersOf } from '../../trials/orders.js';
import { unknownPodFields } from '../../unknown-pods.js';
import { doubtsAboutScore, doubtsAboutSearch, plausibleNodes } from './doubts.js';
import { storedPods, withRejected } from './pods.js';
import { rank } from './ranking.js';
import type { PolicyCandidate, PolicyTuning, Present, Score } from './result.js';
import { presentAmong, type Search, type Tried } from './search.js';
import { POLICY_FIELDS } from './space.js';

export interface PolicyOptions extends OptionsOf<'tune'> {
  /** From 0 to 1. */
  readonly onProgress?: ((done: number) => void) | undefined;
}

const DEFAULT_ORDERS = 200;
/** The orders are kept, so that every setting plays the same. */
const MAX_ARRIVALS = 500_000;

function shortOn({ setup }: Kubelet, pods: readonly StoredPod[]): string[] {
  const total = new Map<string, bigint>();
  for (const { spec } of pods)
    for (const [resource, amount] of demandOf(spec)) total.set(resource, (total.get(resource) ?? 0n) + amount);
  return findShortages(total, { usedOf: () => 0n }, setup.resources).map(({ resource }) => resource);
}

function worseThan(now: Score | undefined, next: Score): string[] {
  if (!now) return [];
  const more = (measure: 'rejected' | 'strandedCpus' | 'strandedDevices', what: string): string[] =>
    next[measure] > now[measure] ? [`${what}: ${printMean(next[measure])} instead of ${printMean(now[measure])}`] : [];
  const [before, after] = [now.alignedShare ?? 1, next.alignedShare ?? 1];
  return [
    ...more('rejected', 'pods, which it rejects'),
    ...(after < before ? [`alignment: ${percent(after)} instead of ${percent(before)}`] : []),
    ...more('strandedDevices', 'devices, which it strands'),
    ...more('strandedCpus', 'CPUs, which it strands'),
  ];
}

/** The policies are stated even where they are the default, so that the configuration can go over another. */
const configurationOf = (config: KubeletConfig): PolicyCandidate['kubelet'] => printStated(config, POLICY_FIELDS);

const candidateOf = ({ kubelet, set, score, losses, concessions }: Tried, now: Score | undefined): PolicyCandidate => ({
  kubelet: configurationOf(kubelet.setup.config),
  set,
  ...score,
  needsDrain: set.some((one) => !one.startsWith('topologyManager')),
  givesUp: [...losses, ...worseThan(now, score), ...concessions],
});

function presentOf({ config, present }: Search, score: Score | undefined): Present {
  const kubelet = configurationOf(config);
  if (!(present instanceof Kubelet))
    return { outcome: 'not-started', message: present.problems[0]?.message ?? '', kubelet };
  return score ? { outcome: 'scored', ...score, kubelet } : { outcome: 'undecided', kubelet };
}

/** An example machine admits a pod without the devices that it asks for, and their place is much of the question. */
function refuseUnoffered(description: NodeDescription, pods: readonly StoredPod[]): void {
  if (!isExample(description)) return;
  const [resource] = unofferedIn(description, new Set(pods.flatMap(({ spec }) => [...demandOf(spec).keys()])));
  if (resource === undefined) return;
  refuse(`the pods ask for ${resource}, which the example machine does not have`, {
    remedy: `Give your own as --machine, or say where the devices are, as in --device ${resource}=4@0,4@1.`,
  });
}

export function tunePolicies(read: Snapshot, options: PolicyOptions): PolicyTuning {
  const snapshot = withRejected(read);
  const { orders: count = DEFAULT_ORDERS, seed = DEFAULT_SEED, onProgress = () => {} } = options;
  const setup = setupOf(snapshot, options);
  const { pods, leftOut } = storedPods(setup);
  const [{ description }] = setup.candidates.all;
  refuseUnoffered(description, pods);
  if (count * pods.length > MAX_ARRIVALS) {
    refuse(`there are too many orders × pods: ${count * pods.length}, and the limit is ${MAX_ARRIVALS}`, {
      remedy: 'Lower --orders, or choose the pods of one node with --node or --pod.',
    });
  }
  const orders = [...ordersOf(pods, count, seed)];
  const plausible = plausibleNodes(snapshot, options, setup, pods);
  const [{ search }] = plausible.nodes;
  const share = plausible.nodes.length > 1 ? 0.5 : 1;
  const tried = search.play([...search.settings()], orders, (done) => onProgress(share * done));
  const now = presentAmong(tried);
  const [best, ...others] = rank(tried, now);
  // Had the present settings started, there would be a best.
  if (!best) throw search.present;

  const ofPresent = now ? doubtsAboutScore(plausible, now, orders) : [];
  const ofBest = best === now ? ofPresent : doubtsAboutScore(plausible, best, orders);
  const isFlawless = best.score.rejected + best.score.misaligned === 0;
  const doubts =
    [ofBest, isFlawless ? [] : ofPresent].find(({ length }) => length > 0) ??
    doubtsAboutSearch(plausible, best, orders, (done) => onProgress(share + (1 - share) * done));
  const isDecided = doubts.length === 0;
  const sure = isDecided
    ? [best, ...others.filter((one) => doubtsAboutScore(plausible, one, orders).length === 0)]
    : [];
  const score = isDecided && ofPresent.length === 0 ? now?.score : undefined;
  const dependsOn = isDecided ? ofPresent : doubts;

  const unlisted = setup.spec.state?.unlisted.size ?? 0;
  const assumed = unlisted > 0 ? [`the node without ${plural(unlisted, 'pod')} that only its checkpoints know`] : [];
  if (statedIn(description, 'kubelet').flat().length === 0)
    assumed.push("the kubelet's defaults as the present settings");
  const { assumptions } = summariseNode(best.kubelet.setup, [...snapshot.assumptions, ...assumed]);
  return {
    question: 'policies',
    ok: isDecided && leftOut.length === 0,
    outcome: !isDecided ? 'undecided' : best === now ? 'keep' : 'change',
    tried: tried.length,
    orders: count,
    seed,
    pods: pods.length,
    needy: search.needs.filter(({ alignment }) => alignment).length,
    leftOut,
    short: isDecided ? shortOn((now ?? best).kubelet, pods) : [],
    profile: optionsIn(description).profile?.name,
    present: presentOf(search, score),
    candidates: sure.map((one) => candidateOf(one, score)),
    ...(dependsOn.length > 0 && { dependsOn }),
    ...([ofPresent, ofBest].includes(dependsOn) &&
      dependsOn.length > 0 && { doubted: dependsOn === ofPresent ? [] : best.set }),
    ...unknownPodFields(setup),
    node: { ...summariseNode((now ?? best).kubelet.setup), assumptions },
    warnings: distinct([
      ...setup.warnings,
      ...(isDecided ? [...best.kubelet.managers.warnings, ...best.warnings] : []),
    ]),
  };
}

/** Claims about all of a fixture's nodes together. */

import { type Assertion, claimsOfEachNode } from '../../input/own/fixture/assertions.js';
import { locate } from '../../model/source.js';
import { isLive, type Pod, podKey } from '../../pod/pod.js';
import { podsMatching, printPodSelector } from '../../setup/select.js';
import { groupBy } from '../../util/group.js';
import { appliesTo, nothingMatches, unknownAmong } from './assertions.js';
import { type ClaimResult, resultOf, type Violation } from './findings.js';
import { misfit } from './misfit.js';
import type { Scene } from './scene.js';

/** A chart may make a pod for one node and not for another. */
type Tries = readonly [Try, ...Try[]];
type Try = { readonly scene: Scene; readonly pod: Pod };

/** The first of a workload's replicas stands for those with the same spec. */
function triesOf(stated: Assertion, scenes: readonly Scene[]): Tries[] {
  const all = scenes.flatMap((scene) =>
    [...groupBy(podsMatching(scene.setup.pods, stated), (pod) => (isLive(pod) ? pod : pod.spec)).values()].map(
      ([pod]) => ({ scene, pod }),
    ),
  );
  return [...groupBy(all, ({ pod }) => podKey(pod)).values()];
}

/** Nothing if some node has no objection, and otherwise each node's. */
function unplaced(tries: Tries, what: string, objection: (one: Try) => string | undefined): Violation[] {
  const reasons: string[] = [];
  for (const one of tries) {
    const why = objection(one);
    if (why === undefined) return [];
    reasons.push(`${one.scene.node.name === undefined ? '' : `on ${one.scene.node.name} `}it ${why}`);
  }
  const [{ scene, pod }] = tries;
  return scene.origins.traced([
    { message: `${podKey(pod)} ${what}: ${reasons.join('; ')}`, location: locate(pod.spec.source) },
  ]);
}

function barred({ scene, pod }: Try): string | undefined {
  const bar = scene.barTo(pod);
  return bar?.isSure ? bar.why : undefined;
}

/** `pod: "*"` alone chooses no pods, so with `nodes` it means whichever go there. */
const isAnyPod = ({ pod, namespace, labels, selector }: Assertion): boolean =>
  pod === '*' && namespace === undefined && !labels?.size && !selector?.length;

/** `fitsSomeNode`; and, only if it fails, that pods which each node leaves to the others do not go unchecked. */
export function judgeAcross(stated: Assertion, all: readonly Scene[]): ClaimResult[] {
  const scenes = all.filter(({ node }) => appliesTo(stated, node));
  const [first] = scenes;
  const subject = printPodSelector(stated);
  if (!first || subject === '') return [];
  const results: ClaimResult[] = [];
  const tries = triesOf(stated, scenes);
  const unmatched = tries.length === 0 ? [nothingMatches(stated, first.setup.pods)] : [];
  if (stated.fitsSomeNode) {
    const misfits = tries.flatMap((own) => unplaced(own, 'fits no node', ({ scene, pod }) => misfit(scene, pod, all)));
    results.push(resultOf(`${subject} fitsSomeNode: true`, [...unmatched, ...misfits, ...unknownAmong(stated, first)]));
  }
  if (first.node.name !== undefined && claimsOfEachNode(stated)) {
    const mayGoElsewhere = isAnyPod(stated) && scenes.some(({ pods }) => pods.length > 0);
    const what = mayGoElsewhere || scenes.length === all.length ? 'goes to no node' : 'goes to no node of this rule';
    const astray = (mayGoElsewhere ? triesOf(stated, all) : tries).flatMap((own) => unplaced(own, what, barred));
    if (unmatched.length + astray.length > 0)
      results.push(resultOf(`${subject} on some node`, [...unmatched, ...astray]));
  }
  return results;
}

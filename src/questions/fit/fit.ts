/** Where the default scheduler puts each pod, what the kubelets say to that, and what room is left. */

import { distinct, type Warning } from '../../model/diagnostic.js';
import { firstFew, titleOf } from '../../model/phrases.js';
import { minorAsked } from '../../model/releases.js';
import { plural } from '../../model/units.js';
import { dependenceText } from '../../model/unknowns.js';
import { allContainers, type StoredPod } from '../../pod/pod.js';
import { flatten, groupBy } from '../../util/group.js';
import type { FitCluster } from './cluster.js';
import { doubtsAbout, firstGuess } from './doubts.js';
import { undecidedPod } from './fates.js';
import { canGrow, type Group, storedSample } from './groups.js';
import { type FitOptions, inputsOf } from './inputs.js';
import { labelDoubts, labelWarnings } from './labels.js';
import { assumedOfDaemons, assumedOfNewNodes, rangeOf, withinLimits } from './new-nodes.js';
import type { FitNode } from './nodes.js';
import type { FitSnapshot } from './offers.js';
import { nodeUse, resourceUse } from './resources.js';
import type { FitResult, Setback } from './result.js';
import { type Summary, summarise } from './summary.js';
import { SUBJECTS, tryOn, verdictsOf } from './trial.js';
import { alignmentWarnings, misfitWarnings, recreationWarnings } from './unmodelled.js';
import { Explainer } from './why.js';

/** From this many nodes, a real scheduler stops looking once it has found enough feasible ones. */
const SAMPLED_FROM = 100;

function assumptionsOf(fitNodes: readonly FitNode[]): string[] {
  const specs = [...new Set(fitNodes.flatMap(({ spec }) => spec ?? []))].filter(
    ({ assumptions }) => assumptions.length > 0,
  );
  const unknown = fitNodes.filter(({ spec }) => !spec).length;
  return [
    ...(fitNodes.length >= SAMPLED_FROM
      ? [
          `every node is examined; from ${SAMPLED_FROM} nodes up a real scheduler scores only a sample, and may choose another feasible node`,
        ]
      : []),
    ...(unknown > 0
      ? [
          `no kubelet rejects a scheduled pod on the ${plural(unknown, 'node')} whose machine and kubelet settings are not given`,
        ]
      : []),
    ...[...groupBy(specs, ({ assumptions }) => assumptions.join('; '))].map(
      ([text, alike]) => `for ${firstFew([...new Set(alike.map(({ machine }) => machine.name))], 3)}, ${text}`,
    ),
    ...fitNodes.flatMap(({ node, spec }) =>
      spec?.state?.unlisted.size ? `what pods known only by UID hold on ${node.name} is taken off its allocatable` : [],
    ),
  ];
}

function assumedOfTemplates(groups: readonly Group[]): string[] {
  const names = (keep: (group: Group) => boolean): string => firstFew(groups.filter(keep).map(titleOf), 3);
  const unseen = names(({ workload, rollout, members }) =>
    Boolean(
      workload && !workload.isInferred && !rollout && members.some(({ origin, madeFrom }) => origin && !madeFrom),
    ),
  );
  const thinner = names(
    ({ sample, rollout }) =>
      rollout !== undefined &&
      [...rollout.outdated].some(({ pod }) => allContainers(pod.spec).length > allContainers(sample.spec).length),
  );
  return [
    ...(unseen ? [`the template of ${unseen} is unchanged, and what else its pods have came from admission`] : []),
    ...(thinner ? [`no webhook adds containers to the new pods of ${thinner}, although the old ones have more`] : []),
  ];
}

const isHopeless = ({ prospect, claims }: Setback): boolean => Boolean(claims) || prospect?.ever === false;

/** A pod of each workload that could have another. A workload that can never fit says nothing of what is stranded. */
const samplesToGrow = (summaries: readonly Summary[]): StoredPod[] =>
  summaries
    .filter(({ group, workload: { setbacks } }) => canGrow(group) && !setbacks.some(isHopeless))
    .map(({ group }) => storedSample(group))
    .filter((pod) => pod !== undefined);

/** `inspect` is shown the cluster once every pod has had its turn. */
export function fit(
  snapshot: FitSnapshot,
  asked: FitOptions,
  inspect?: (cluster: FitCluster, summaries: readonly Summary[]) => void,
): FitResult {
  const options = snapshot.types ? { ...asked, addNodes: true } : asked;
  const warnings: Warning[] = [];
  const inputs = inputsOf(snapshot, options, warnings);
  const { manifests, spec, kinds } = inputs;
  const trial = tryOn(firstGuess, inputs, options, warnings);
  const { groups, placing, size } = trial;
  const { cluster } = placing;
  const { claims } = cluster.scheduler.cluster;
  placing.close();
  const growths = [...(trial.nodesToAdd ?? [])];
  const doubts = doubtsAbout(
    kinds,
    () => verdictsOf(trial),
    size,
    (choice) => {
      const other = tryOn(choice, inputs, { ...options, feasible: false }, []);
      growths.push(...(other.nodesToAdd ?? []));
      return verdictsOf(other);
    },
  );
  const madeUp = [...kinds, ...inputs.offers];
  warnings.push(...labelWarnings(madeUp));
  const ofLabels = labelDoubts(
    madeUp,
    size,
    () => verdictsOf(trial),
    (selections) => {
      const [own = [], offers = []] = [kinds, inputs.offers].map((some) =>
        some.map((kind) => (kind.pool.selections ? { ...kind, pool: { ...kind.pool, selections } } : kind)),
      );
      return verdictsOf(tryOn(firstGuess, { ...inputs, kinds: own, offers }, { ...options, feasible: false }, []));
    },
  );
  for (const [subject, dependsOn] of ofLabels) doubts.set(subject, [...(doubts.get(subject) ?? []), ...dependsOn]);
  for (const member of doubts.size > 0 ? groups.flatMap(({ members }) => members) : []) {
    const dependsOn = member.fate && doubts.get(member.fate.name);
    if (member.fate && dependsOn) member.fate = { ...undecidedPod(member.fate, dependenceText(dependsOn)), dependsOn };
  }
  const doubted = <Answer extends object>(
    answer: Answer,
    subjects: readonly string[],
    more: Partial<Answer> = {},
  ): Answer => {
    const dependsOn = subjects.map((subject) => doubts.get(subject)).find(Boolean);
    return dependsOn ? { ...answer, ...more, dependsOn } : answer;
  };
  const headroom = trial.headroom?.map((one) => doubted(one, [SUBJECTS.headroom(one)]));
  const nodesToAdd = trial.nodesToAdd?.map((one) =>
    withinLimits(doubted(one, [SUBJECTS.growth(one)], ofLabels.size > 0 ? {} : rangeOf(one, growths)), madeUp, cluster),
  );
  const orders = trial.orders?.map((one) =>
    doubted(one, one.nodes.map(SUBJECTS.orders), { verdict: 'undecided', failing: undefined }),
  );

  const explainer = new Explainer(cluster);
  const summaries = groups.map((group, done) => {
    options.onProgress?.({ task: 'Explaining workloads', done, total: groups.length });
    return summarise(group, placing, explainer);
  });
  inspect?.(cluster, summaries);
  const measured = new Set(headroom?.map(titleOf));
  for (const found of [...misfitWarnings(cluster), ...claims.warnings]) warnings.push(found);
  for (const summary of summaries) {
    if (summary.pods.length > 0 || measured.has(titleOf(summary.group)))
      warnings.push(...alignmentWarnings(cluster, summary.group), ...recreationWarnings(summary));
  }

  const pods = flatten(summaries.map((summary) => summary.pods));
  const workloads = summaries.map(({ workload }) => workload);
  const ofDaemons = assumedOfDaemons(inputs, options.addNodes);
  const example = kinds
    .map(firstGuess)
    .find((one) => one.spec.machine.guesses.some(({ topic }) => topic === 'example'));
  return {
    kubernetes: minorAsked(spec.release),
    fits:
      doubts.size === 0 &&
      manifests.unknownPods.length === 0 &&
      pods.every(({ outcome }) => outcome === 'placed') &&
      !workloads.some(({ rollout }) => rollout?.outcome === 'stalls') &&
      !orders?.some(({ failed }) => failed > 0),
    ...(example && { exampleMachine: example.spec.machine.name }),
    ...(ofDaemons.length > 0 && { lacksDaemonSets: true }),
    pods,
    workloads,
    nodes: nodeUse(cluster),
    resources: resourceUse(cluster, samplesToGrow(summaries)),
    ...(headroom && { headroom }),
    ...(nodesToAdd && { nodesToAdd }),
    ...(orders && { orders }),
    skipped: manifests.skipped,
    ...(manifests.unknownPods.length > 0 && { unknownPods: manifests.unknownPods }),
    assumptions: [
      ...assumptionsOf(cluster.fitNodes),
      ...(options.addNodes ? assumedOfNewNodes(inputs) : []),
      ...ofDaemons,
      ...assumedOfTemplates(groups),
      ...claims.assumptions,
      ...manifests.assumptions,
    ],
    warnings: distinct(warnings),
  };
}

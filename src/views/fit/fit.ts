/** The answer of `fit`, grouped by workload. */

import { plural } from '../../model/units.js';
import type { FitPod, FitResult, Setback, WorkloadFit } from '../../questions/fit/result.js';
import { versionText } from '../node-header.js';
import { skippedLines } from '../render/verdicts.js';
import { indent, leftOut, oneLine, type Palette, paletteFor, paragraphs, type TextOptions, table } from '../text.js';
import { unknownPodsLines } from '../unknown-pods.js';
import { headings, headroomLines, nodeLines, ordersLines, resourceRows } from './capacity.js';
import { growthHeadline, growthLines, growthSummary } from './growth.js';
import { amountOfText, printAddend, setbackLabel, setbackLines, someOf } from './setback.js';

/** Beyond these, workloads are left to the JSON output. Those in trouble come first, and each has its row. */
const MAX_ROWS = 40;
const MAX_EXPLAINED = 10;
const MAX_NODES_NAMED = 3;

const titleOf = ({ kind, name }: WorkloadFit): string => oneLine(`${kind} ${name}`);

const daemonsText = ({ lacksDaemonSets }: FitResult): string =>
  lacksDaemonSets ? ", without the cluster's DaemonSets" : '';

export function verdictOf(result: FitResult, paint: Palette): { verdict: string; isYes: boolean; cluster: string } {
  const { pods, nodes, workloads, kubernetes, exampleMachine, headroom = [], nodesToAdd = [], orders = [] } = result;
  const bound = workloads.reduce((sum, workload) => sum + workload.bound, 0);
  const cluster = `${plural(nodes.length, 'node')}${exampleMachine ? `, example machine ${exampleMachine}` : ''}${bound > 0 ? `, ${plural(bound, 'pod')} already bound` : ''}, ${versionText(kubernetes, paint)}${daemonsText(result)}`;
  const placed = pods.filter(({ outcome }) => outcome === 'placed').length;
  const counts = new Map<string, number>();
  for (const setback of workloads.flatMap(({ setbacks }) => setbacks)) {
    counts.set(setbackLabel(setback), (counts.get(setbackLabel(setback)) ?? 0) + setback.pods);
  }
  const others = [...counts].map(([label, count]) => `; ${count} ${label}`).join('');
  const stalled = workloads.filter(({ rollout }) => rollout?.outcome === 'stalls').length;
  const isOpen = [...headroom, ...nodesToAdd, ...orders].some(({ dependsOn }) => dependsOn);
  const rest = `${stalled > 0 ? `; ${plural(stalled, 'rollout stalls', 'rollouts stall')}` : ''}${isOpen ? '; the further answers depend on an unknown' : ''}`;
  const verdict =
    pods.length === 0 ? 'No pod is waiting for a node' : `${placed} of ${plural(pods.length, 'pod')} placed${others}`;
  return { verdict: verdict + rest, isYes: placed === pods.length && !rest && !result.unknownPods, cluster };
}

function headline(result: FitResult, paint: Palette): string[] {
  const { verdict, isYes, cluster } = verdictOf(result, paint);
  return [`${paint.bold((isYes ? paint.green : paint.red)(oneLine(verdict)))} (${cluster})`];
}

function resultText({ nodes, setbacks }: WorkloadFit, paint: Palette): string {
  const named = (): string => nodes.map(({ name, pods }) => (pods > 1 ? `${name} ×${pods}` : name)).join(', ');
  const where = nodes.length > MAX_NODES_NAMED ? `${nodes.length} nodes` : oneLine(named());
  const troubles = setbacks.map((setback) => paint.red(oneLine(`${setback.pods} ${setbackLabel(setback)}`)));
  return [...(nodes.length > 0 ? [`on ${where}`] : []), ...troubles].join('; ');
}

export function workloadRows(workloads: readonly WorkloadFit[], paint: Palette): string[][] {
  const rows = workloads.map((workload) => {
    const { cpu, memory, ...others } = workload.requests;
    return [
      titleOf(workload),
      cpu ? printAddend('cpu', cpu) : '-',
      memory ? printAddend('memory', memory) : '-',
      `${workload.placed}/${workload.unbound}`,
      resultText(workload, paint),
      oneLine(
        Object.entries(others)
          .map(([resource, amount]) => amountOfText(resource, amount))
          .join(', '),
      ),
    ];
  });
  const other = rows.some((row) => row.at(-1)) ? ['OTHER REQUESTS'] : [];
  return rows.length > 0 ? [headings(paint, 'WORKLOAD', 'CPU', 'MEMORY', 'PLACED', 'RESULT', ...other), ...rows] : [];
}

function workloadLines(workloads: readonly WorkloadFit[], paint: Palette): string[] {
  const asked = workloads.filter(({ unbound }) => unbound > 0);
  const troubled = asked.filter(({ placed, unbound }) => placed < unbound).length;
  const shown =
    asked.length > MAX_ROWS
      ? asked.toSorted((a, b) => b.unbound - b.placed - (a.unbound - a.placed)).slice(0, Math.max(MAX_ROWS, troubled))
      : asked;
  return [...table(workloadRows(shown, paint)), ...leftOut(asked.length - shown.length, 'workload')];
}

function changeText({ rollout, deleted = 0 }: WorkloadFit): string {
  if (!rollout) return `scaled down by ${plural(deleted, 'pod')}.`;
  const { strategy, changed, outcome, updated, outdated } = rollout;
  const start = `${changed} changed`;
  if (strategy === 'OnDelete')
    return `${start}, but its ${plural(outdated, 'old pod stays', 'old pods stay')} until deleted.`;
  const what = strategy === 'Recreate' ? 'replacement' : 'rolling update';
  if (outcome === 'undecided') return `${start}, and the ${what} is undecided.`;
  const left = outdated > 0 ? ` and ${plural(outdated, 'old pod')} left` : '';
  return `${start}, and the ${what} ${outcome} with ${plural(updated, 'new pod')} running${left}.`;
}

/** Rollouts that stall come first, and each has its line. */
export function changeLines(workloads: readonly WorkloadFit[], paint: Palette): string[] {
  const stalled = workloads.filter(({ rollout }) => rollout?.outcome === 'stalls');
  const others = workloads.filter(({ rollout, deleted }) => (rollout ? rollout.outcome !== 'stalls' : deleted));
  const lineOf = (workload: WorkloadFit): string => `${titleOf(workload)}: ${oneLine(changeText(workload))}`;
  const wantsSurge = ({ rollout, setbacks }: WorkloadFit): boolean =>
    Boolean(rollout?.outdated) && setbacks.some(({ outcome, prospect }) => outcome === 'invalid' || prospect?.ever);
  return [
    ...stalled.map((workload) => paint.red(lineOf(workload))),
    ...(stalled.some(wantsSurge)
      ? ['  Old pods go only as new ones run. A higher maxUnavailable frees their room sooner.']
      : []),
    ...others.slice(0, MAX_EXPLAINED).map(lineOf),
    ...leftOut(others.length - MAX_EXPLAINED, 'change'),
  ];
}

export const setbackTitle = (workload: WorkloadFit, setback: Setback): string =>
  `${titleOf(workload)}: ${workload.kind === 'Pod' ? '' : `${plural(setback.pods, 'pod')} `}${oneLine(setbackLabel(setback))}`;

function explanations(workloads: readonly WorkloadFit[], paint: Palette): string[][] {
  const all = workloads.flatMap((workload) => workload.setbacks.map((setback) => ({ workload, setback })));
  const shown = all
    .slice(0, MAX_EXPLAINED)
    .map(({ workload, setback }) => [
      paint.bold(setbackTitle(workload, setback)),
      ...indent(setbackLines(setback, paint)),
    ]);
  return [...shown, leftOut(all.length - shown.length, 'explanation')];
}

function feasibleLines(pods: readonly FitPod[], paint: Palette): string[] {
  const rows = pods.flatMap(({ name, feasible }) =>
    feasible ? [[oneLine(name), oneLine(someOf(feasible)) || 'none']] : [],
  );
  return rows.length > 0 ? table([headings(paint, 'POD', 'FEASIBLE NODES'), ...rows]) : [];
}

const NO_NODE = [
  'There is no node. Give one of:',
  '  an instance type       --machine m6i.xlarge --kubelet eks --add-nodes',
  "  your cluster's file    eksctl's, Karpenter's, a NodePool or `kubectl get nodes -o json`, as one more path",
  '  the cluster itself     --live',
];

/** The second half of the answer, or the way to it. */
function nodesNeeded({ pods, workloads, headroom, nodesToAdd, orders }: FitResult): string[] {
  if (nodesToAdd) return growthSummary(nodesToAdd);
  const isShort =
    pods.some(({ reason, message }) => reason === 'GangIncomplete' && message?.includes('Insufficient')) ||
    workloads.some(({ setbacks }) => setbacks.some(({ outcome, prospect }) => outcome === 'pending' && prospect?.ever));
  return isShort && !headroom && !orders ? ['To see how many more nodes that takes, add --add-nodes.'] : [];
}

const hints = ({ pods, headroom, nodesToAdd, orders }: FitResult): string[] =>
  !(headroom ?? nodesToAdd ?? orders) && pods.every(({ outcome }) => outcome === 'placed')
    ? ['To see how many more pods fit, add --headroom WORKLOAD.']
    : [];

export function fitText(result: FitResult, options: TextOptions): string {
  const paint = paletteFor(options);
  const { workloads, headroom = [], nodesToAdd, orders, assumptions } = result;
  const notes = [...assumptions.map((text) => `Assumed: ${oneLine(text)}.`), ...hints(result)];
  const closing = [...skippedLines(result, paint), ...notes.map((note) => paint.dim(note))];
  // With no node yet, that every pod waits for one is no news.
  const isSizing =
    result.nodes.length === 0 &&
    workloads.every(({ setbacks }) => setbacks.every(({ outcome }) => outcome === 'pending'));
  if (isSizing && !nodesToAdd?.length)
    return paragraphs([[...unknownPodsLines(result, paint), ...NO_NODE], skippedLines(result, paint)]);
  const sized = isSizing && nodesToAdd && headroom.length === 0 && growthHeadline(nodesToAdd);
  if (sized) {
    const first = `${paint.bold(sized)} (${result.exampleMachine ? `example machine ${result.exampleMachine}, ` : ''}Kubernetes ${result.kubernetes}${daemonsText(result)})`;
    return paragraphs([[...unknownPodsLines(result, paint), first], growthLines(nodesToAdd, paint), closing]);
  }
  return paragraphs([
    [
      ...unknownPodsLines(result, paint),
      ...headline(result, paint),
      ...changeLines(workloads, paint),
      ...nodesNeeded(result),
    ],
    workloadLines(workloads, paint),
    feasibleLines(result.pods, paint),
    ...explanations(workloads, paint),
    nodeLines(result.nodes, paint),
    table(resourceRows(result.resources, paint)),
    ...headroom.map((each) => headroomLines(each, paint)),
    nodesToAdd ? growthLines(nodesToAdd, paint) : [],
    orders ? ordersLines(orders, paint) : [],
    closing,
  ]);
}

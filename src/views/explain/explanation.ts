import { isTroubled } from '../../model/outcomes.js';
import { firstFew } from '../../model/phrases.js';
import { printLocation } from '../../model/source.js';
import { plural } from '../../model/units.js';
import type { Explanation, Happened } from '../../questions/explain/explain.js';
import type { QosExplanation } from '../../questions/explain/qos.js';
import { setbackLines } from '../fit/setback.js';
import { assumedLines, nodeHeader } from '../node-header.js';
import { claimedLines, paintOutcome, refusalLines, undecidedLines } from '../outcome.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, type TextOptions } from '../text.js';
import { unknownPodsLines } from '../unknown-pods.js';
import { fixLines } from './fixes.js';
import { causeLines, environmentLines, happenedLines, listingBlocks, missingLines, replayLines } from './happened.js';
import { isolationLines, placementBlocks } from './placement.js';
import { rejectionBlocks } from './rejection.js';
import { cgroupLines, valuesLines } from './values.js';

function qosLines({ qosClass, because, shortfalls }: QosExplanation, paint: Palette): string[] {
  const details = shortfalls.map(({ text, location }) => {
    const place = location && printLocation({ file: location.file, line: location.line });
    return `${oneLine(text)}${place ? `  ${paint.cyan(oneLine(place))}` : ''}`;
  });
  return [`It is ${paint.bold(qosClass)}, because ${because}.`, ...indent(details)];
}

/** Comes first, so that a refused pod is not lost below the node's values. */
function pointerLines({ pod, notRunning = [] }: Explanation, paint: Palette): string[] {
  if (pod)
    return notRunning.length > 1
      ? [oneLine(`${notRunning.length} replicas do not run: ${firstFew(notRunning, 5)}. The first:`)]
      : [];
  const [first] = notRunning;
  if (first === undefined) return [paint.dim("These are the node's values. For a pod's, name it with --pod.")];
  return [
    oneLine(
      `${plural(notRunning.length, 'pod does', 'pods do')} not run. To see why, and what would help: --pod ${first}`,
    ),
  ];
}

function startBlocks({ startProblems = [], fixes }: Explanation, paint: Palette): string[][] {
  const faults = startProblems.flatMap((problem) =>
    refusalLines({ message: problem.message, problems: [problem] }, paint),
  );
  return [[`The kubelet ${paint.red('does not start')}.`, ...indent(faults)], fixLines(fixes, 'start', paint)];
}

const nodeLines = ({ node }: Explanation, paint: Palette): string[] =>
  node ? [...nodeHeader(node, paint), ...assumedLines(node.assumptions, paint)] : [];

function verdictLines({ pod, happened, step, resize, placement }: Explanation, paint: Palette): string[] {
  if (!pod) return [];
  const [name, outcome] = [paint.bold(oneLine(pod.name)), paintOutcome(pod.outcome, paint)];
  const when = step === undefined ? '' : ` at step ${step}`;
  const details = indent([
    ...refusalLines(pod, paint),
    ...(placement && pod.outcome === 'admitted' && !pod.cannotStart ? isolationLines(placement) : []),
    ...claimedLines(pod, paint),
  ]);
  if (!resize)
    return [
      happened ? `On this node as described, it would be ${outcome}.` : `${name} is ${outcome}${when}.`,
      ...details,
    ];
  const isPlain = pod.outcome === 'admitted' && pod.name === resize.subject;
  const answer = resize.outcome === 'resized' ? paintOutcome('done', paint) : paintOutcome(resize.outcome, paint);
  return [
    ...(isPlain ? [] : [`${name} is ${outcome}.`, ...details]),
    `The resize of ${paint.bold(oneLine(resize.subject))} is ${answer}${when}.`,
    ...indent([
      ...refusalLines(resize, paint),
      ...(resize.status?.conditions ?? []).flatMap((one) =>
        one.message === resize.message ? [] : refusalLines(one, paint),
      ),
    ]),
  ];
}

function valueBlocks({ cgroups, allocatable }: Explanation, paint: Palette): string[][] {
  return [
    ...cgroups.map((cgroup) => cgroupLines(cgroup, paint)),
    allocatable.length > 0 ? [paint.bold('allocatable'), ...valuesLines(allocatable, paint)] : [],
  ];
}

function predictionBlocks(explanation: Explanation, paint: Palette): string[][] {
  const { pod, placement, rejection, fixes, qos, resize, environment = [] } = explanation;
  if (explanation.startProblems) return startBlocks(explanation, paint);
  if (!explanation.node) return [];
  const isRefused = rejection || (pod?.outcome === 'undecided' && !pod.dependsOn && !pod.claims && !placement);
  const goal = resize && pod?.outcome === 'admitted' ? 'live' : isRefused ? 'admission' : 'placement';
  return [
    unknownPodsLines(explanation, paint),
    nodeLines(explanation, paint),
    undecidedLines('Whether this kubelet starts', explanation.startDependsOn, paint),
    explanation.listing ? [] : pointerLines(explanation, paint),
    verdictLines(explanation, paint),
    qos ? qosLines(qos, paint) : [],
    ...(rejection ? rejectionBlocks(rejection, paint) : []),
    ...(placement ? placementBlocks(placement, paint) : []),
    fixLines(fixes, goal, paint),
    environmentLines(environment, paint),
    ...valueBlocks(explanation, paint),
  ];
}

/** The status, its cause, the evidence, the fixes, and only then the node. */
function happenedBlocks(explanation: Explanation, happened: Happened, paint: Palette): string[][] {
  const { rejection, scheduling, fixes, isBrief, pod, environment = [] } = explanation;
  const isPredicted = !isBrief && (pod ?? explanation.startProblems) !== undefined;
  const isRefused = explanation.startProblems !== undefined || (isPredicted && pod?.outcome === 'rejected');
  const ownsFixes = !isRefused && happened.findings.some(isTroubled);
  const [, ...evidence] = rejection && ownsFixes ? rejectionBlocks(rejection, paint) : [];
  const nodes = scheduling
    ? setbackLines({ ...scheduling, example: { ...scheduling.example, message: '' } }, paint).filter(Boolean)
    : [];
  const isFutile = ownsFixes && fixes.length === 0 && happened.findings.some(({ replay }) => replay?.now === 'refused');
  const rest = ownsFixes ? { ...explanation, rejection: undefined, fixes: [] } : explanation;
  return [
    happenedLines(happened, paint),
    causeLines(happened, paint),
    ...evidence,
    nodes,
    replayLines(happened, paint),
    isFutile ? ['None of the changes that were tried helps.'] : fixLines(ownsFixes ? fixes : [], 'live', paint),
    isPredicted || !ownsFixes ? [] : environmentLines(environment, paint),
    missingLines(
      happened.findings.flatMap(({ missing }) => missing),
      paint,
    ),
    ...(isPredicted ? predictionBlocks(rest, paint) : [isBrief ? [] : nodeLines(explanation, paint)]),
  ];
}

export function explanationText(explanation: Explanation, options: TextOptions): string {
  const { happened, listing } = explanation;
  const paint = paletteFor(options);
  return paragraphs(
    happened
      ? happenedBlocks(explanation, happened, paint)
      : [...(listing ? listingBlocks(listing, paint) : []), ...predictionBlocks(explanation, paint)],
  );
}

/** A workload's advice, as the result shows it. */
import { amountOf } from '../../../model/resources.js';
import { meanOf, peaksOf } from '../../../model/series.js';
import { plural, printSpan } from '../../../model/units.js';
import { type Container, runningContainers, type StoredPod } from '../../../pod/pod.js';
import { podRequests } from '../../../pod/totals.js';
import type { Advice, Case } from './advise.js';
import { autoscalerNotes } from './autoscaler.js';
import { savedBy } from './budget.js';
import { DAY, type History, RESOURCES, type Resource, SCALE, spanOf } from './history.js';
import { blockOf, objectPatch } from './patch.js';
import { replay } from './replay.js';
import type { Budget, Measured, Replay, TunedContainer, TunedWorkload } from './result.js';
import { figuresOf } from './rule.js';
import { sizeIn } from './sizes.js';
import type { Tried } from './trial.js';

const PLOT_POINTS = 112;

function measuredOf(history: History, resource: Resource, step: number): Measured | undefined {
  const series = history[resource];
  const [samples, seconds, from] = [series.times.length, spanOf(series, step), series.times[0]];
  if (from === undefined) return undefined;
  const { mean, high, peak } = figuresOf(history)[resource];
  const plot = peaksOf(series, from, from + seconds, Math.min(PLOT_POINTS, Math.round(seconds / step)));
  return {
    samples,
    seconds,
    mean: Math.round(mean),
    high: Math.round(high),
    peak: Math.round(peak),
    plot: plot.map((value) => value && Math.round(SCALE[resource] * value)),
  };
}

/** `name` is a container's, or empty for the pod. */
function replayOf(history: History, { ceilings }: Tried, before: Tried, name: string): Replay | undefined {
  const own = ceilings.get(name);
  return own && replay(history, own, before.ceilings.get(name)?.max);
}

function containerOf(
  { brief, before, own }: Case,
  { taken }: Advice,
  container: Container,
  history: History,
): TunedContainer {
  const { name, resources } = container;
  const sizes = taken?.proposal.containers.get(name);
  const [cpu, memory] = RESOURCES.map((resource) => measuredOf(history, resource, brief.step));
  const reasonFor = (resource: Resource, measured: Measured | undefined): string => {
    if (!measured) return 'not measured';
    if (brief.injected.has(name)) return "added at admission, so its size is set by the injector's annotations";
    if (!own.containers.get(name)?.[resource])
      return measured.samples === 1
        ? 'one sample'
        : `only ${plural(measured.samples, 'sample')} in ${printSpan(measured.seconds)}`;
    return sizes?.[resource]?.why ?? (taken ? "left to the pod's budget" : 'kept');
  };
  const recommended = taken && sizes && replayOf(history, taken.after, before, name);
  return {
    name,
    ...(sizes && blockOf((resource) => sizes[resource] ?? sizeIn(resources, resource))),
    now: blockOf((resource) => sizeIn(resources, resource)),
    measured: {
      cpu,
      memory,
      oomKills: history.kills.length,
      ...(history.throttled.times.length > 0 && { throttledShare: meanOf(history.throttled) }),
    },
    reasons: { cpu: reasonFor('cpu', cpu), memory: reasonFor('memory', memory) },
    ...(recommended && { replay: { now: replayOf(history, before, before, name), recommended } }),
  };
}

function budgetOf({ brief, before, own }: Case, { taken }: Advice): Pick<TunedWorkload, 'resources' | 'budget'> {
  const sizes = taken?.proposal.pod;
  const replayed = sizes && replayOf(brief.histories.whole, taken.after, before, '');
  if (!sizes || !replayed) return {};
  const now = brief.pod.spec.resources;
  const { cpu: millicores, memory: bytes, memoryLimit: limitBytes } = savedBy(taken.proposal, own);
  const budget: Budget = {
    ...(now ? { now: blockOf((resource) => sizeIn(now, resource)) } : { saves: { millicores, bytes, limitBytes } }),
    reasons: { cpu: sizes.cpu?.why, memory: sizes.memory?.why },
    replay: replayed,
  };
  return { resources: blockOf((resource) => sizes[resource]), budget };
}

function whyNoPatch({ subject, brief }: Case): string | undefined {
  if (brief.pod.qosClass === 'BestEffort')
    return 'It is BestEffort, and these sizes make it Burstable, so there is no patch. Set them yourself, or give it any request.';
  if (brief.pod.isStatic)
    return "It is a static pod, so there is no patch. Set these sizes in the node's own manifest.";
  if (objectPatch(subject, {})) return undefined;
  return `A ${subject.kind} takes no strategic merge patch. Set these sizes in its manifest.`;
}

/** For the objects that `kubectl patch` does not simply change. */
function howToPatch({ subject: { kind, live } }: Case): string | undefined {
  if (kind === 'Job') return "A Job's template cannot change once it exists. Patch its manifest, and create it again.";
  if (kind !== 'Pod' || live.length === 0) return undefined;
  return 'It runs, so `kubectl patch` needs --subresource resize. If it cannot be resized, create it again.';
}

function notesOf(one: Case, { taken, objection }: Advice): string[] {
  const { brief, measured } = one;
  const { whole, strangers } = brief.histories;
  const seconds = Math.max(...RESOURCES.map((resource) => spanOf(whole[resource], brief.step)));
  const onlyWhole = seconds === 0 && measured.some(({ containers }) => containers.has(''));
  const isCapped = [...(taken?.proposal.containers.values() ?? [])].some(
    ({ cpu, memory }) => cpu?.capped || memory?.capped,
  );
  return [
    objection && `${taken ? 'Held back, since what its usage asks for is refused' : 'No new sizes'}: ${objection}`,
    taken?.patch && (whyNoPatch(one) ?? howToPatch(one)),
    ...autoscalerNotes(one.subject.workload.autoscaler, brief.pod, taken?.after.stored ?? brief.pod),
    isCapped && 'A limit capped its usage, so it may want more still. Measure again after the change.',
    taken && seconds < 6 * DAY && `${printSpan(seconds)} of history can miss a weekly peak.`,
    onlyWhole && 'Only whole pods were measured, and these have several containers. Measure by container.',
    strangers.length > 0 && `Measured too, but not in the manifest: ${strangers.join(', ')}.`,
  ].filter((note) => typeof note === 'string');
}

function outcomeOf({ measured }: Case, { taken, objection }: Advice): TunedWorkload['outcome'] {
  if (taken) return taken.patch ? 'sized' : 'unchanged';
  if (objection) return 'refused';
  return measured.length > 0 ? 'too-little-history' : 'not-measured';
}

export const podRequestOf = ({ spec }: StoredPod, resource: Resource): number =>
  Number(amountOf(podRequests(spec), resource));

export function tunedOf(one: Case, advice: Advice): TunedWorkload {
  const { subject, brief, before, measured } = one;
  const { kind, namespace, name, replicas } = subject;
  const { taken } = advice;
  const after = taken?.after.stored ?? before.stored;
  const saved = (resource: Resource): number =>
    replicas * (podRequestOf(brief.pod, resource) - podRequestOf(after ?? brief.pod, resource));
  return {
    name: `${namespace}/${name}`,
    kind,
    replicas,
    measuredPods: measured.length,
    outcome: outcomeOf(one, advice),
    qosClass: after?.qosClass,
    containers: runningContainers(brief.pod.spec).flatMap((container) => {
      const history = brief.histories.containers.get(container.name);
      return history ? containerOf(one, advice, container, history) : [];
    }),
    ...budgetOf(one, advice),
    notes: notesOf(one, advice),
    resizes: [],
    saved: { millicores: saved('cpu'), bytes: saved('memory') },
    patch: taken?.patch && !whyNoPatch(one) ? objectPatch(subject, taken.patch) : undefined,
  };
}

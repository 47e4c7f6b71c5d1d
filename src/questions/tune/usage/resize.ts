/** What happens if the new sizes are given to the pods that run. */
import { isExample } from '../../../input/node/unknowns.js';
import type { Step } from '../../../input/own/steps.js';
import type { PodUsage } from '../../../input/usage/usage.js';
import type { StepResult } from '../../../node/step-result.js';
import { type Pod, podKey, type Resources, runningContainers } from '../../../pod/pod.js';
import { playSetup } from '../../../setup/play.js';
import type { Setup } from '../../../setup/setup.js';
import { RESOURCES } from './history.js';
import { decoded, specPatch } from './patch.js';
import type { TriedResize } from './result.js';
import { type Proposal, type Sizes, sizeIn } from './sizes.js';

interface Resizing {
  readonly pod: Pod;
  readonly proposal: Proposal;
  readonly usage: PodUsage | undefined;
}

/** The kubelet lowers no memory limit below what is in use, so it is told the last sample. */
function stepsOf({ pod, proposal, usage }: Resizing): Step[] {
  const patch = specPatch(pod.spec, proposal);
  if (!patch) return [];
  const common = { pod: podKey(pod), source: pod.spec.source };
  const usages = runningContainers(pod.spec).flatMap(({ name: container }): Step[] => {
    const last = usage?.containers.get(container)?.memory.values.at(-1);
    return last === undefined ? [] : [{ kind: 'setUsage', ...common, container, memory: BigInt(Math.round(last)) }];
  });
  return [...usages, { kind: 'resize', ...common, patch: decoded(patch) }];
}

function triedOf(
  { subject: pod, outcome, message, errors, restarted = [], status }: StepResult,
  isIn: boolean,
): TriedResize {
  if (!isIn)
    return { pod, outcome: 'undecided', message: 'the node as it is described does not admit the pods that run on it' };
  if (outcome === 'deferred' || outcome === 'undecided') return { pod, outcome, message };
  if (outcome !== 'resized') return { pod, outcome: 'replace', message: errors?.[0] ?? message };
  const [waiting] = status?.conditions ?? [];
  if (waiting) return { pod, outcome: 'deferred', message: waiting.message };
  if (restarted.length === 0) return { pod, outcome: 'in-place' };
  return { pod, outcome: 'restart', message: `the resizePolicy of ${restarted.join(' and ')} asks for it` };
}

/** A request that rises needs room, and a node that pins CPUs resizes no Guaranteed pod. */
function dependsOnNode({ spec, status }: Pod, { containers, pod }: Proposal): boolean {
  const rises = (sizes: Sizes | undefined, now: Resources | undefined): boolean =>
    RESOURCES.some((resource) => (sizes?.[resource]?.request ?? 0) > (sizeIn(now, resource).request ?? 0));
  return (
    status?.qosClass === 'Guaranteed' ||
    (spec.resources !== undefined && rises(pod, spec.resources)) ||
    runningContainers(spec).some(({ name, resources }) => rises(containers.get(name), resources))
  );
}

/** One after another, on the node of `setup` with all its pods. By `NAMESPACE/NAME`. */
export function tryResizes(setup: Setup, resizings: readonly Resizing[]): Map<string, TriedResize> {
  const { results } = playSetup(setup, resizings.flatMap(stepsOf));
  const admitted = new Set(results.flatMap(({ outcome, subject }) => (outcome === 'admitted' ? subject : [])));
  const tried = new Map<string, TriedResize>();
  for (const result of results) {
    if (result.step === 'resize') tried.set(result.subject, triedOf(result, admitted.has(result.subject)));
    for (const { pod, event, restarted = [] } of result.effects)
      if (event === 'resized') tried.set(pod, { pod, outcome: restarted.length > 0 ? 'restart' : 'in-place' });
  }
  if (!isExample(setup.candidates.all[0].description)) return tried;
  const doubt = 'its node is not described: add the Node and its other pods to see whether it has room and pins CPUs';
  for (const { pod, proposal } of resizings) {
    const key = podKey(pod);
    const outcome = tried.get(key)?.outcome;
    if (outcome && outcome !== 'replace' && dependsOnNode(pod, proposal))
      tried.set(key, { pod: key, outcome: 'undecided', message: doubt });
  }
  return tried;
}

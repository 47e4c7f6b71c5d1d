/** The search for the largest smaller request with which a pod is admitted. */

import { Topology } from '../../../allocator/topology.js';
import type { Rejection } from '../../../kubelet/admission.js';
import { pinsWholeCores } from '../../../kubelet/managers/cpu/settings.js';
import { hugepageBytes, isExtended, isHugepages } from '../../../model/resources.js';
import { allContainers, type Container, type StoredPod } from '../../../pod/pod.js';
import { MIB } from '../../../util/numbers.js';
import { listText } from '../words.js';
import { ownerText, quantityOf, requestOf, resizeChange, resized } from './resource-edits.js';
import type { Alternatives, Suggestion } from './suggestion.js';
import type { Arrival, FixOutcome } from './trial.js';

/** Tries a change. Its `works` means whatever the caller would accept. */
export type Probe = (change: Suggestion) => FixOutcome['outcome'];

/** Containers, or `undefined` for `spec.resources`. */
type Owners = readonly (Container | undefined)[];

/** The step in which a request is changed. A whole number of CPUs stays whole. */
export function grainOf(resource: string, amount: number): number {
  if (resource === 'cpu') return amount % 1000 === 0 && amount > 1000 ? 1000 : 10;
  if (isHugepages(resource)) return Number(hugepageBytes(resource) ?? MIB);
  return isExtended(resource) ? 1 : amount >= 2048 * MIB ? 128 * MIB : MIB;
}

/** Lowers to `amount` each of the owners' requests that is above it. */
function cappedAt(pod: StoredPod, owners: Owners, resource: string, amount: number): Suggestion | undefined {
  const [first, ...rest] = owners
    .map((container) => ({ container, resource, amount }))
    .filter((each) => requestOf(pod, each) > amount);
  if (!first || rest.length === 0) return first && resizeChange('smaller-request', pod, first);
  const summary = `Lower ${resource} to ${quantityOf(resource, amount)} in each of ${listText([first, ...rest].map(ownerText))}.`;
  return { kind: 'smaller-request', summary, manifest: resized(pod, [first, ...rest]) };
}

/** The most steps, from 1 to `most`, with the wanted outcome, found by halving. If 1 step is refused, so is any other. */
function mostSteps(
  most: number,
  wanted: FixOutcome['outcome'],
  outcomeAt: (steps: number) => FixOutcome['outcome'],
): number | undefined {
  let [low, high] = [1, most];
  let best: number | undefined;
  for (let steps = low; low <= high; steps = Math.ceil((low + high) / 2)) {
    const outcome = outcomeAt(steps);
    if (outcome === wanted) best = steps;
    // The API server can refuse an amount for being too small, as under a LimitRange.
    if (outcome === wanted || outcome === 'invalid') low = steps + 1;
    else high = steps - 1;
  }
  return best;
}

function* shrinking(
  pod: StoredPod,
  choices: readonly Owners[],
  resource: string,
  fixedStep: number | undefined,
  probe: Probe,
): Alternatives {
  for (const owners of choices) {
    const largest = Math.max(...owners.map((container) => requestOf(pod, { container, resource })));
    const step = fixedStep ?? grainOf(resource, largest);
    const changeTo = (steps: number): Suggestion | undefined => cappedAt(pod, owners, resource, steps * step);
    const outcomes = new Map<number, FixOutcome['outcome']>();
    const outcomeAt = (steps: number): FixOutcome['outcome'] => {
      const change = outcomes.has(steps) ? undefined : changeTo(steps);
      if (change) outcomes.set(steps, probe(change));
      return outcomes.get(steps) ?? 'refused';
    };
    const most = Math.ceil(largest / step) - 1;
    const steps = mostSteps(most, 'works', outcomeAt) ?? mostSteps(most, 'displaces', outcomeAt);
    const change = steps && changeTo(steps);
    if (change) yield change;
  }
}

/** One list for each resource that had a part in the rejection. */
export function* shrinkAlternatives(
  { before, pod }: Arrival,
  { evidence, shortages }: Rejection,
  probe: Probe,
): Generator<Alternatives> {
  const { config, machine } = before.setup;
  const containers = allContainers(pod.spec);
  const named = containers.filter(({ name }) => name === evidence?.container);
  const choices = named.length > 0 ? [named] : [[undefined], containers];
  const offered = evidence?.offers.flatMap((offer) =>
    offer.kind === 'memory' ? offer.demands.map(({ type }) => type) : offer.resource,
  );
  const wholeCores = pinsWholeCores(config);
  const pinnedStep = 1000 * (wholeCores ? Topology.of(machine).threadsPerCore : 1);
  for (const resource of new Set(offered ?? shortages?.map((shortage) => shortage.resource))) {
    yield shrinking(pod, choices, resource, resource === 'cpu' && evidence ? pinnedStep : undefined, probe);
  }
}

/** Where nothing is pinned, a fraction of a CPU will do if no whole number does. */
export function largestThatWorks(
  pod: StoredPod,
  owners: Owners,
  resource: string,
  probe: Probe,
): Suggestion | undefined {
  const [change] = shrinking(pod, [owners], resource, undefined, probe);
  return change ?? (resource === 'cpu' ? [...shrinking(pod, [owners], resource, 10, probe)][0] : undefined);
}

/** Changes to a pod's manifest that might get it admitted. */

import type { Cause } from '../../../kubelet/managers/attempt.js';
import { type EmptyPool, isMemoryType } from '../../../kubelet/managers/demand.js';
import { containerText } from '../../../model/phrases.js';
import type { Gates } from '../../../model/releases.js';
import { allContainers, type StoredPod } from '../../../pod/pod.js';
import { MIB } from '../../../util/numbers.js';
import { emptyPoolsOf } from '../manager-causes.js';
import { listText } from '../words.js';
import { predicateChanges } from './predicate-changes.js';
import { quantityOf, requestOf, resizeChange, resized } from './resource-edits.js';
import { grainOf, type Probe, shrinkAlternatives } from './shrinking.js';
import type { Alternatives, Suggestion } from './suggestion.js';
import type { Arrival } from './trial.js';

/** Leaves a little of each resource that the slices use up. Under `full-pcpus-only` one more CPU may not do. */
function largerBudget(pod: StoredPod, pools: readonly EmptyPool[], cpus: number): Suggestion[] {
  const [first, ...rest] = pools.map(({ resource, budget }) => {
    const spare = resource === 'memory' ? 128 * MIB : grainOf(resource, 0);
    return { container: undefined, resource, amount: resource === 'cpu' ? 1000 * (budget + cpus) : budget + spare };
  });
  if (!first) return [];
  const amounts = [first, ...rest].map(({ resource, amount }) => `${resource} to ${quantityOf(resource, amount)}`);
  return [
    {
      kind: 'resources',
      summary: `In spec.resources, raise ${listText(amounts)}.`,
      manifest: resized(pod, [first, ...rest]),
    },
  ];
}

function* causeAlternatives(
  pod: StoredPod,
  gates: Gates,
  cause: Cause,
  name: string | undefined,
): Generator<Alternatives> {
  const container = allContainers(pod.spec).find((each) => each.name === name);
  if (cause.kind === 'partial-core') {
    const below = cause.wanted - (cause.wanted % cause.threadsPerCore);
    const counts = [below + cause.threadsPerCore, below].filter((count) => count > 0);
    for (const count of counts)
      yield [resizeChange('whole-cores', pod, { container, resource: 'cpu', amount: 1000 * count })];
  } else if (cause.kind === 'empty-pool') {
    yield [1, 2].flatMap((cpus) => largerBudget(pod, emptyPoolsOf(pod, gates), cpus));
  } else if (cause.kind === 'memory-not-integer') {
    for (const holder of container ? [container] : allContainers(pod.spec)) {
      for (const [resource, quantity] of holder.resources.requests) {
        if (!isMemoryType(resource) || quantity.isPlainInteger) continue;
        const amount = Math.ceil(Number(quantity.value) / MIB) * MIB;
        yield [resizeChange('resources', pod, { container: holder, resource, amount })];
      }
    }
  }
}

/** An init container with a fraction of a CPU is not pinned, so it ties nothing down and keeps nothing. */
function fractionalInit(pod: StoredPod): Suggestion[] {
  const pinned = pod.spec.initContainers.filter(
    ({ role, resources }) => role === 'init' && resources.requests.get('cpu')?.isWhole,
  );
  const [first, ...rest] = pinned
    .map((container) => ({ container, resource: 'cpu', amount: requestOf(pod, { container, resource: 'cpu' }) - 100 }))
    .filter(({ amount }) => amount > 0);
  if (!first) return [];
  const parts = [first, ...rest].map(({ container, amount }) => `${containerText(container)} ${amount}m of CPU`);
  const summary = `Give ${listText(parts)}, as request and limit. With a fraction it is not pinned, and the pod stays Guaranteed.`;
  return [{ kind: 'fractional-init', summary, manifest: resized(pod, [first, ...rest]) }];
}

export function* podAlternatives(arrival: Arrival, probe: Probe): Generator<Alternatives> {
  const { pod, admission } = arrival;
  if (admission.outcome !== 'rejected') return;
  const { evidence, reason } = admission;
  if (evidence) {
    yield* causeAlternatives(pod, arrival.before.setup.config.gates, evidence.cause, evidence.container);
    yield fractionalInit(pod);
  }
  if (evidence?.cause.kind !== 'partial-core') yield* shrinkAlternatives(arrival, admission, probe);
  yield predicateChanges(arrival, reason);
}

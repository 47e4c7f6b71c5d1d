/** What VerticalPodAutoscalers could make of a fixture's pods: the ends of each range, and what lies between them. */

import { type VerticalAutoscaler, verticalAutoscalersAmong } from '../../input/manifests/vertical-autoscalers.js';
import { Quantity } from '../../model/quantity.js';
import { locate } from '../../model/source.js';
import { type Container, type Pod, podKey, runningContainers, withFields, withSpecFields } from '../../pod/pod.js';
import { oncePer } from '../../util/memo.js';
import type { Violation } from './findings.js';
import type { Scene } from './scene.js';

/** Of one container's request, in millicores or bytes. */
interface Range {
  readonly resource: string;
  readonly stated: bigint;
  readonly min: bigint;
  /** Absent if nothing bounds it. */
  readonly max: bigint | undefined;
  /** The limit that goes with a request. */
  limitAt(request: bigint): bigint | undefined;
}

/** The least that the recommender gives a pod by default. Its containers share that equally. */
const POD_MINIMUM: Readonly<Record<string, bigint>> = { cpu: 25n, memory: 250n * 2n ** 20n };

const least = (...all: (bigint | undefined)[]): bigint | undefined =>
  all.reduce((a, b) => (a === undefined || (b !== undefined && b < a) ? b : a));
const greatest = (a: bigint, b = a): bigint => (b > a ? b : a);

const quantityOf = (resource: string, amount: bigint): Quantity =>
  resource === 'cpu' ? Quantity.ofMilli(amount) : Quantity.of(amount, 'binary');

/** The policy's bounds, within those of the namespace's LimitRanges and of a limit that stays. */
function rangesOf(scene: Scene, pod: Pod, scaler: VerticalAutoscaler, { name, resources }: Container): Range[] {
  const policy = scaler.policyFor(name);
  const allowed = scene.setup.objects.limitRanges
    .flatMap(({ namespace, limits }) => (namespace === pod.namespace ? limits : []))
    .filter(({ type }) => type === 'Container');
  const sharers = BigInt(runningContainers(scene.specOf(pod)).length);
  return policy.resources.map((resource) => {
    const amountIn = (list: ReadonlyMap<string, Quantity>): bigint | undefined =>
      list.get(resource)?.[resource === 'cpu' ? 'milli' : 'value'] || undefined;
    const [request, limit] = [amountIn(resources.requests), amountIn(resources.limits)];
    const ratio = limit && !policy.keepsLimits ? { limit, request: request ?? limit } : undefined;
    const ceiling = least(undefined, ...allowed.map(({ max }) => amountIn(max)));
    const max = least(
      amountIn(policy.max),
      policy.keepsLimits ? limit : undefined,
      ceiling && ratio ? (ceiling * ratio.request) / ratio.limit : ceiling,
    );
    const floors = [amountIn(policy.min), ...allowed.map(({ min }) => amountIn(min))];
    const floor = floors.reduce<bigint>(
      (a, b) => greatest(a, b),
      greatest(1n, (POD_MINIMUM[resource] ?? 0n) / sharers),
    );
    return {
      resource,
      stated: request ?? 0n,
      min: least(floor, max) ?? floor,
      max,
      limitAt: (wanted) => (ratio ? (wanted * ratio.limit) / ratio.request : limit),
    };
  });
}

const wholeCpus =
  (more: bigint) =>
  ({ resource, min, stated }: Range): bigint =>
    resource === 'cpu' ? ((min + 999n) / 1000n + more) * 1000n : stated;

/** The ends; a fraction of a CPU, which unpins; and an odd and an even number of them, which pin or split a core. */
const CHOICES: readonly ((range: Range) => bigint)[] = [
  ({ min }) => min,
  ({ min, max, stated }) => max ?? 2n * greatest(min, stated),
  ({ min }) => min + 1n,
  wholeCpus(0n),
  wholeCpus(1n),
];

const scalersOf = oncePer(({ setup }: Scene) => verticalAutoscalersAmong(setup.skipped));

/** Of several for one pod the oldest acts, which manifests do not tell. */
const scalersFor = (scene: Scene, pod: Pod): VerticalAutoscaler[] => scalersOf(scene).filter((one) => one.targets(pod));

export interface Probe {
  readonly scene: Scene;
  /** No request can be lower. */
  readonly isLeast: boolean;
  /** By `NAMESPACE/NAME`, the pods that it changes. */
  readonly changed: ReadonlyMap<string, { readonly pod: Pod; readonly scaler: VerticalAutoscaler }>;
}

function resized(scene: Scene, pod: Pod, scaler: VerticalAutoscaler, choose: (range: Range) => bigint): Pod {
  const spec = scene.specOf(pod);
  const resize = (container: Container): Container => {
    if (container.role === 'init') return container;
    const [requests, limits] = [new Map(container.resources.requests), new Map(container.resources.limits)];
    for (const range of rangesOf(scene, pod, scaler, container)) {
      const request = greatest(range.min, least(choose(range), range.max));
      const limit = range.limitAt(request);
      requests.set(range.resource, quantityOf(range.resource, request));
      if (limit) limits.set(range.resource, quantityOf(range.resource, limit));
    }
    return { ...container, resources: { ...container.resources, requests, limits } };
  };
  const fields = { containers: spec.containers.map(resize), initContainers: spec.initContainers.map(resize) };
  return withFields(pod, { spec: withSpecFields(spec, fields), isCopy: true });
}

/** None if no autoscaler acts on a pod of the node. */
export const probesOf = oncePer((scene: Scene): Probe[] => {
  const scaled = scene.pods.map((pod) => ({ pod, scalers: scalersFor(scene, pod) }));
  const rounds = scaled.reduce((most, { scalers }) => Math.max(most, scalers.length), 0);
  return Array.from({ length: rounds }).flatMap((_, round) =>
    CHOICES.map((choose, index) => {
      const changed = new Map(
        scaled.flatMap(({ pod, scalers }) => {
          const scaler = scalers[round] ?? scalers[0];
          return scaler ? [[podKey(pod), { pod: resized(scene, pod, scaler, choose), scaler }] as const] : [];
        }),
      );
      const pods = scene.setup.pods.map((pod) => changed.get(podKey(pod))?.pod ?? pod);
      return { scene: scene.withPods(pods), isLeast: index === 0, changed };
    }),
  );
});

const titled = ({ name }: VerticalAutoscaler): string => `VerticalPodAutoscaler ${name}`;

/** What was found under a probe, at the autoscaler of the pod that it names, or else of a subject, or else of any. */
export function blamed({ message }: Violation, { changed }: Probe, subjects: readonly Pod[]): Violation {
  const keys = [/^[^\s/]+\/[^\s/]+/.exec(message)?.[0] ?? '', ...subjects.map(podKey), ...changed.keys()];
  const scaler = changed.get(keys.find((key) => changed.has(key)) ?? '')?.scaler;
  if (!scaler) return { message };
  return { message: `${titled(scaler)} may set requests at which ${message}`, location: locate(scaler.source) };
}

/** No room is enough for a request that may grow without end. */
export function unboundedAmong(scene: Scene, pods: readonly Pod[], resources: readonly string[]): Violation[] {
  const found = new Map<VerticalAutoscaler, Violation>();
  for (const pod of pods) {
    for (const scaler of scalersFor(scene, pod).filter((one) => !found.has(one))) {
      const [open] = runningContainers(scene.specOf(pod)).flatMap((container) =>
        rangesOf(scene, pod, scaler, container)
          .filter(({ resource, max }) => max === undefined && resources.includes(resource))
          .map(({ resource }) => `${resource} of ${podKey(pod)}/${container.name}`),
      );
      const message = `${titled(scaler)} may raise the ${open} without end: give it a maxAllowed`;
      if (open) found.set(scaler, { message, location: locate(scaler.source) });
    }
  }
  return [...found.values()];
}

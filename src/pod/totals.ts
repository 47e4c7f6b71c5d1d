import { isPodLevelResource, maxResources, NO_RESOURCES, type ResourceList, sumResources } from '../model/resources.js';
import { type Container, type PodSpec, perSpec, runningContainers } from './pod.js';

/**
 * The most that a pod's containers hold at one time: either everything that keeps running, or one init container
 * with the sidecars before it.
 */
export function aggregate(spec: PodSpec, listOf: (container: Container) => ResourceList): ResourceList {
  let running = spec.containers.map(listOf).reduce(sumResources, NO_RESOURCES);
  let sidecars = NO_RESOURCES;
  let starting = NO_RESOURCES;
  for (const container of spec.initContainers) {
    const own = listOf(container);
    if (container.role === 'sidecar') {
      running = sumResources(running, own);
      sidecars = sumResources(sidecars, own);
    }
    starting = maxResources(starting, container.role === 'sidecar' ? sidecars : sumResources(own, sidecars));
  }
  return maxResources(running, starting);
}

export const aggregateRequests = perSpec((spec) => aggregate(spec, (container) => container.resources.requests));

export const aggregateLimits = perSpec((spec) => aggregate(spec, (container) => container.resources.limits));

/** The containers whose amounts add up to the aggregate of one resource. */
export function aggregateTerms(spec: PodSpec, side: 'requests' | 'limits', resource: string): Container[] {
  const own = (container: Container): bigint => container.resources[side].get(resource)?.nano ?? 0n;
  const sum = (containers: readonly Container[]): bigint => containers.reduce((all, one) => all + own(one), 0n);
  const running = runningContainers(spec).filter((container) => own(container) > 0n);
  const total =
    spec.initContainers.length > 0 &&
    (side === 'requests' ? aggregateRequests : aggregateLimits)(spec).get(resource)?.nano;
  if (!total || sum(running) === total) return running;
  const sidecars: Container[] = [];
  for (const container of spec.initContainers) {
    if (container.role === 'init' && sum(sidecars) + own(container) === total) return [...sidecars, container];
    if (container.role === 'sidecar' && own(container) > 0n) sidecars.push(container);
  }
  return running;
}

/** `total`, with each resource that the pod level states replaced by that amount. */
export function withPodLevel(total: ResourceList, podLevel: ResourceList | undefined): ResourceList {
  if (!podLevel?.size) return total;
  return new Map([...total, ...[...podLevel].filter(([resource]) => isPodLevelResource(resource))]);
}

/** What the pod asks of its node, overhead included. */
export const podRequests = perSpec((spec) =>
  sumResources(withPodLevel(aggregateRequests(spec), spec.resources?.requests), spec.overhead ?? NO_RESOURCES),
);

/** The pod's limits. Overhead joins only a limit that is above 0. */
export const podLimits = perSpec((spec) => {
  const limits = withPodLevel(aggregateLimits(spec), spec.resources?.limits);
  if (!spec.overhead) return limits;
  const overhead = [...spec.overhead].filter(([resource]) => limits.get(resource)?.isZero === false);
  return sumResources(limits, new Map(overhead));
});

/** Whether `spec.resources` states any amount. */
export const hasPodLevelResources = ({ resources }: PodSpec): boolean =>
  resources !== undefined && [...resources.requests.keys(), ...resources.limits.keys()].some(isPodLevelResource);

/** The pod, or one of the containers that keep running, can be throttled. */
export const hasCpuLimit = (spec: PodSpec): boolean =>
  [spec, ...runningContainers(spec)].some(({ resources }) => resources?.limits.has('cpu'));

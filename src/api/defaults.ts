/** The amounts that the API server supplies by itself. */
import type { Gates } from '../model/releases.js';
import { isHugepages, isPodLevelResource, type ResourceList } from '../model/resources.js';
import { below, type FieldPath, type Source } from '../model/source.js';
import { allContainers, type PodSpec, type Resources, sourceOfField } from '../pod/pod.js';
import { aggregateLimits, aggregateRequests } from '../pod/totals.js';
import { type Fill, fillContainers, fillPodLevel, POD_LEVEL, roundAmounts, type Side } from './amounts.js';

export const isCpuOrMemory = (resource: string): boolean => resource === 'cpu' || resource === 'memory';

export const statesAmounts = (resources: Resources | undefined): resources is Resources =>
  resources !== undefined && resources.requests.size + resources.limits.size > 0;

function limitsAsRequests(spec: PodSpec, { requests, limits }: Resources, path: FieldPath): Fill[] {
  const fills: Fill[] = [];
  limits.forEach((amount, resource) => {
    if (requests.has(resource)) return;
    const from = sourceOfField(spec, [...path, 'limits', resource]);
    const source: Source = { kind: 'default', by: "the API server's copy of the limit", from };
    fills.push({ side: 'requests', resource, amount, source });
  });
  return fills;
}

function containerTotals(spec: PodSpec, side: Side, isWanted: (resource: string) => boolean): Fill[] {
  const totals: ResourceList = side === 'requests' ? aggregateRequests(spec) : aggregateLimits(spec);
  const from = below(spec.source, 'containers');
  const source: Source = { kind: 'default', by: `the API server's total of the containers' ${side}`, from };
  return [...totals]
    .filter(([resource]) => isWanted(resource))
    .map(([resource, amount]) => ({ side, resource, amount, source }));
}

function defaultPodHugepageLimits(spec: PodSpec): PodSpec {
  const isUnmentioned = (resource: string): boolean => isHugepages(resource) && !spec.resources?.requests.has(resource);
  return fillPodLevel(spec, containerTotals(spec, 'limits', isUnmentioned));
}

/** The containers' total where there is one, else the pod's own limit. */
function defaultPodRequests(spec: PodSpec): PodSpec {
  const copies = spec.resources ? limitsAsRequests(spec, spec.resources, POD_LEVEL) : [];
  return fillPodLevel(spec, [
    ...containerTotals(spec, 'requests', isCpuOrMemory),
    ...copies.filter(({ resource }) => isPodLevelResource(resource)),
  ]);
}

/** Where every container has a limit: their total, or the pod's request if that is more. */
function defaultPodLimits(spec: PodSpec): PodSpec {
  const isLimitedThroughout = (resource: string): boolean =>
    isPodLevelResource(resource) && allContainers(spec).every(({ resources }) => resources.limits.has(resource));
  const fills = containerTotals(spec, 'limits', isLimitedThroughout).flatMap((total): Fill[] => {
    const request = spec.resources?.requests.get(total.resource);
    if (request === undefined) return [];
    if (request.compare(total.amount) <= 0) return [total];
    const from = sourceOfField(spec, [...POD_LEVEL, 'requests', total.resource]);
    return [
      { ...total, amount: request, source: { kind: 'default', by: "the API server's copy of the request", from } },
    ];
  });
  return fillPodLevel(spec, fills);
}

/** Applied whenever a pod is decoded: on arrival, after a patch, and on each read from storage. */
export function defaultOnDecode(submitted: PodSpec, gates: Gates): PodSpec {
  let spec = fillContainers(submitted, (resources, path) => limitsAsRequests(submitted, resources, path));
  if (gates.PodLevelResources && !gates.PodLevelResourcesFixDefaulting && statesAmounts(spec.resources)) {
    spec = defaultPodHugepageLimits(spec);
    if (spec.resources?.limits.size) spec = defaultPodRequests(spec);
  }
  return roundAmounts(spec);
}

/** With the fix, the pod level is defaulted once admission plugins have had their say, and gains limits too. */
export function defaultAfterAdmission(spec: PodSpec, gates: Gates): PodSpec {
  if (!gates.PodLevelResources || !gates.PodLevelResourcesFixDefaulting || !statesAmounts(spec.resources)) return spec;
  return defaultPodLimits(defaultPodRequests(defaultPodHugepageLimits(spec)));
}

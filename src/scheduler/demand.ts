/** What a pod counts for, as the integers that the scheduler adds up: millicores for cpu, whole units for the rest. */
import { Quantity } from '../model/quantity.js';
import {
  amountOf,
  equalResources,
  isPodLevelResource,
  maxResources,
  NO_RESOURCES,
  type ResourceList,
  sumResources,
} from '../model/resources.js';
import { allContainers, type Container, type Pod, type PodSpec, type PodStatus, perSpec } from '../pod/pod.js';
import { aggregate, withPodLevel } from '../pod/totals.js';

export interface CpuAndMemory {
  readonly cpu: number;
  readonly memory: number;
}

export interface Demand {
  /** Every request above 0, and 1 of `pods`. */
  readonly requests: ReadonlyMap<string, number>;
  /** What the NodeResourcesFit score counts while the pod is being placed, which ignores pod-level requests. */
  readonly scoredArriving: CpuAndMemory;
  /** What that score counts once the pod is bound. */
  readonly scoredBound: CpuAndMemory;
}

/** In the NodeResourcesFit score alone, these stand for a container's missing request. */
const STAND_INS: ResourceList = new Map([
  ['cpu', Quantity.ofMilli(100)],
  ['memory', Quantity.of(200 * 2 ** 20)],
]);

type RequestsOf = (container: Container) => ResourceList;

const cpuAndMemory = (list: ResourceList): CpuAndMemory => ({
  cpu: Number(amountOf(list, 'cpu')),
  memory: Number(amountOf(list, 'memory')),
});

function computeDemand(spec: PodSpec, requestsOf: RequestsOf): Demand {
  const total = (standIns: ResourceList, podLevel: ResourceList | undefined): ResourceList => {
    const containers = aggregate(spec, (container) => new Map([...standIns, ...requestsOf(container)]));
    return sumResources(withPodLevel(containers, podLevel), spec.overhead ?? NO_RESOURCES);
  };
  const podLevel = spec.resources?.requests;
  const requested = total(NO_RESOURCES, podLevel);
  const scoredArriving = cpuAndMemory(total(STAND_INS, undefined));
  const unrequested = new Map([...STAND_INS].filter(([resource]) => !requested.has(resource)));
  const amounts = [...requested.keys()].map((resource): [string, number] => [
    resource,
    Number(amountOf(requested, resource)),
  ]);
  return {
    requests: new Map([['pods', 1], ...amounts.filter(([, amount]) => amount > 0)]),
    scoredArriving,
    scoredBound: [...(podLevel?.keys() ?? [])].some(isPodLevelResource)
      ? cpuAndMemory(total(unrequested, podLevel))
      : scoredArriving,
  };
}

/** During a resize a container holds the most of what it asks, was allocated and runs with. */
function requestsDuringResize(container: Container, status: PodStatus): ResourceList {
  const reported = status.containers?.get(container.name);
  if (!reported?.resources || container.role === 'init') return container.resources.requests;
  const held = maxResources(reported.resources.requests, reported.allocatedResources ?? NO_RESOURCES);
  return status.resizeInfeasible ? held : maxResources(container.resources.requests, held);
}

const demandOfSpec = perSpec((spec) => computeDemand(spec, (container) => container.resources.requests));

export function demandOf({ spec, status }: Pod): Demand {
  const differs = (container: Container): boolean =>
    status !== undefined && !equalResources(requestsDuringResize(container, status), container.resources.requests);
  if (!status?.containers || !allContainers(spec).some(differs)) return demandOfSpec(spec);
  return computeDemand(spec, (container) => requestsDuringResize(container, status));
}

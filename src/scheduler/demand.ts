/** What a pod counts for, as the integers that the scheduler adds up: millicores for cpu, whole units for the rest. */
import { Quantity } from '../model/quantity.js';
import type { Rules } from '../model/releases.js';
import {
  amountOf,
  equalResources,
  isPodLevelResource,
  maxResources,
  NO_RESOURCES,
  type ResourceList,
  sumResources,
} from '../model/resources.js';
import { allContainers, type Container, type Pod, type PodSpec, type PodStatus } from '../pod/pod.js';
import { aggregate, withPodLevel } from '../pod/totals.js';
import { oncePer } from '../util/memo.js';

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

/** What a pod's containers hold between them, with `standIns` for the requests that one lacks. */
type Total = (standIns: ResourceList) => ResourceList;

const ownRequests: RequestsOf = (container) => container.resources.requests;

function filled(requests: ResourceList, standIns: ResourceList): ResourceList {
  for (const resource of standIns.keys()) if (!requests.has(resource)) return new Map([...standIns, ...requests]);
  return requests;
}

const totalOf =
  (spec: PodSpec, requestsOf: RequestsOf): Total =>
  (standIns) =>
    aggregate(spec, (container) => filled(requestsOf(container), standIns));

/** The app containers alone, or the largest step of the start. Stand-ins go to a step, not to each container in it. */
function totalWithoutSidecars({ containers, initContainers }: PodSpec): ResourceList {
  let most = containers
    .map((container) => filled(ownRequests(container), STAND_INS))
    .reduce(sumResources, NO_RESOURCES);
  let sidecars = NO_RESOURCES;
  for (const container of initContainers) {
    const step = sumResources(sidecars, ownRequests(container));
    if (container.role === 'sidecar') sidecars = step;
    most = maxResources(most, filled(step, STAND_INS));
  }
  return most;
}

function computeDemand(spec: PodSpec, rules: Rules, containers: Total, podLevel: ResourceList | undefined): Demand {
  const withOverhead = (list: ResourceList): ResourceList => sumResources(list, spec.overhead ?? NO_RESOURCES);
  const requested = withOverhead(withPodLevel(containers(NO_RESOURCES), podLevel));
  const scoredArriving = cpuAndMemory(withOverhead(containers(STAND_INS)));
  const scoredBound = (): CpuAndMemory => {
    if (!rules.scoresBoundSidecars) return cpuAndMemory(withOverhead(totalWithoutSidecars(spec)));
    if (!podLevel || ![...podLevel.keys()].some(isPodLevelResource)) return scoredArriving;
    const unrequested = new Map([...STAND_INS].filter(([resource]) => !requested.has(resource)));
    return cpuAndMemory(withOverhead(withPodLevel(containers(unrequested), podLevel)));
  };
  const requests = new Map<string, number>().set('pods', spec.takesNoSlot ? 0 : 1);
  for (const resource of requested.keys()) {
    const amount = Number(amountOf(requested, resource));
    if (amount > 0) requests.set(resource, amount);
  }
  return { requests, scoredArriving, scoredBound: scoredBound() };
}

/** What each container runs with, was allocated and, unless that is infeasible, asks for. */
function viewsOfResize({ containers, resizeInfeasible }: PodStatus): RequestsOf[] {
  const reported =
    (pick: (actual: ResourceList, allocated: ResourceList | undefined) => ResourceList): RequestsOf =>
    (container) => {
      const status = container.role === 'init' ? undefined : containers?.get(container.name);
      return status?.resources ? pick(status.resources.requests, status.allocatedResources) : ownRequests(container);
    };
  const held = [reported((actual) => actual), reported((actual, allocated) => allocated ?? actual)];
  return resizeInfeasible ? held : [...held, ownRequests];
}

const largest = (lists: readonly ResourceList[]): ResourceList => lists.reduce(maxResources, NO_RESOURCES);

/** Whether what each container runs with and was allocated is what it asks for. */
function isSettled(spec: PodSpec, { containers }: PodStatus): boolean {
  for (const {
    name,
    role,
    resources: { requests },
  } of allContainers(spec)) {
    const status = role === 'init' ? undefined : containers?.get(name);
    if (!status?.resources) continue;
    const actual = status.resources.requests;
    if (!equalResources(actual, requests) || !equalResources(status.allocatedResources ?? actual, actual)) return false;
  }
  return true;
}

/** Undefined if the status agrees with the spec. */
function demandDuringResize(spec: PodSpec, status: PodStatus, rules: Rules): Demand | undefined {
  const podLevel = spec.resources?.requests;
  if (rules.countsResizeBy === 'pod' && status.heldRequests) {
    const held = status.heldRequests;
    const beside = (asked: ResourceList): ResourceList => (status.resizeInfeasible ? held : maxResources(asked, held));
    const heldPodLevel = podLevel && new Map([...beside(podLevel)].filter(([resource]) => podLevel.has(resource)));
    return computeDemand(spec, rules, (standIns) => beside(totalOf(spec, ownRequests)(standIns)), heldPodLevel);
  }
  if (isSettled(spec, status)) return undefined;
  const views = viewsOfResize(status);
  const total: Total =
    rules.countsResizeBy === 'pod'
      ? (standIns) => largest(views.map((view) => totalOf(spec, view)(standIns)))
      : totalOf(spec, (container) => largest(views.map((view) => view(container))));
  return computeDemand(spec, rules, total, podLevel);
}

const demandOfSpec = oncePer((rules: Rules) =>
  oncePer((spec: PodSpec) => computeDemand(spec, rules, totalOf(spec, ownRequests), spec.resources?.requests)),
);

export function demandOf({ spec, status }: Pick<Pod, 'spec' | 'status'>, rules: Rules): Demand {
  const resizing = status && rules.countsResizeBy !== 'spec' ? demandDuringResize(spec, status, rules) : undefined;
  return resizing ?? demandOfSpec(rules)(spec);
}

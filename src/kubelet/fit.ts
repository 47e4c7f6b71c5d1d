/** The kubelet's own check that a pod's requests fit beside those of the active pods. */
import type { Rules } from '../model/releases.js';
import { amountOf, isExtended, maxResources, type ResourceList } from '../model/resources.js';
import { allContainers, type PodSpec, perSpec } from '../pod/pod.js';
import { aggregateRequests, podRequests } from '../pod/totals.js';
import { oncePer } from '../util/memo.js';
import type { NodeResources } from './allocatable.js';

/** In the units of `amountOf`, with 1 of `pods`, in the order that the kubelet checks them. Zeros are left out. */
export type Demand = ReadonlyMap<string, bigint>;

export interface Shortage {
  readonly resource: string;
  readonly requested: bigint;
  readonly used: bigint;
  readonly capacity: bigint;
}

const CHECKED_FIRST = ['cpu', 'memory', 'ephemeral-storage'];

function demandFrom(requests: ResourceList): Demand {
  const demand = new Map<string, bigint>().set('pods', 1n);
  // Upstream takes the remaining resources in map order.
  const remaining = [...requests.keys()].filter((resource) => !CHECKED_FIRST.includes(resource));
  for (const resource of [...CHECKED_FIRST, ...remaining.sort()]) {
    const amount = amountOf(requests, resource);
    if (amount > 0n) demand.set(resource, amount);
  }
  return demand;
}

export const demandOf = perSpec((spec) => {
  const demand = demandFrom(podRequests(spec));
  return spec.takesNoSlot ? new Map(demand).set('pods', 0n) : demand;
});

/** The same as a list, which can be walked without allocating. */
export const entriesOf = oncePer((demand: Demand) =>
  [...demand.keys()].map((resource) => ({ resource, amount: demand.get(resource) as bigint })),
);

/** What the pods on a node hold. */
export interface Use {
  usedOf(resource: string): bigint;
}

/** While a resize is under way, each container or else the whole pod holds the larger of its old and new requests. */
export function demandDuringResize(allocated: PodSpec, actuated: PodSpec, rules: Rules): Demand {
  if (allocated === actuated) return demandOf(allocated);
  if (rules.countsResizeBy === 'pod') return demandFrom(maxResources(podRequests(allocated), podRequests(actuated)));
  const before = new Map(allContainers(actuated).map(({ name, resources }) => [name, resources]));
  const widen = <Holder extends Pick<PodSpec, 'resources'>>(holder: Holder, old: PodSpec['resources']): Holder =>
    holder.resources && old
      ? {
          ...holder,
          resources: { ...holder.resources, requests: maxResources(holder.resources.requests, old.requests) },
        }
      : holder;
  return demandOf({
    ...widen(allocated, actuated.resources),
    initContainers: allocated.initContainers.map((container) => widen(container, before.get(container.name))),
    containers: allocated.containers.map((container) => widen(container, before.get(container.name))),
  });
}

/** Extended resources that the node does not list at all. The kubelet ignores them; the scheduler would not. */
export function unlistedResources(demand: Demand, { allocatable }: NodeResources): string[] {
  return [...demand.keys()].filter((resource) => !allocatable.has(resource) && isExtended(resource));
}

export interface Offer {
  readonly allocatable: ReadonlyMap<string, { readonly value: bigint }>;
}

/** What the init containers and sidecars ask for of the extended resources that the node does not list. */
export function unlistedOfInit(spec: PodSpec, use: Use, node: Offer): Shortage[] {
  if (spec.initContainers.length === 0) return [];
  return [...demandFrom(aggregateRequests({ ...spec, containers: [] }))]
    .filter(([resource]) => isExtended(resource) && !node.allocatable.has(resource))
    .map(([resource, requested]) => ({ resource, requested, used: use.usedOf(resource), capacity: 0n }));
}

export function findShortages(demand: Demand, use: Use, node: Offer): Shortage[] {
  const shortages: Shortage[] = [];
  for (const { resource, amount: requested } of entriesOf(demand)) {
    const capacity = node.allocatable.get(resource)?.value ?? (isExtended(resource) ? undefined : 0n);
    const used = use.usedOf(resource);
    if (capacity !== undefined && requested > capacity - used) shortages.push({ resource, requested, used, capacity });
  }
  return shortages;
}

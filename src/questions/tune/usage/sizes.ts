/** From what each container needs to amounts that keep what its manifest meant. */
import { amountOf } from '../../../model/resources.js';
import type { LimitRangeItem } from '../../../pod/objects.js';
import { type Resources, runningContainers, type StoredPod } from '../../../pod/pod.js';
import { sum } from '../../../util/numbers.js';
import { type Histories, type History, isEnough, RESOURCES, type Resource } from './history.js';
import { GRAIN, measuredNeedOf, roundedUp, type Size, wasThrottled } from './rule.js';

export interface Advised extends Size {
  readonly why: string;
  readonly capped?: boolean;
}

/** A resource that is absent stays as it is. */
export type Sizes = { readonly [Name in Resource]?: Advised | undefined };

export interface Proposal {
  readonly containers: ReadonlyMap<string, Sizes>;
  /** `spec.resources`. */
  readonly pod?: Sizes;
}

/** All that sizing one workload looks at. */
export interface Brief {
  /** As the API server stores it now. */
  readonly pod: StoredPod;
  readonly histories: Histories;
  readonly step: number;
  /** Containers that admission adds, and that no patch of the manifest can reach. */
  readonly injected: ReadonlySet<string>;
  readonly limitRanges: readonly LimitRangeItem[];
  /** Millicores in the unit that pinned CPUs come in; undefined if the node is known to pin none. */
  readonly pinsBy: number | undefined;
  /** 1 without MemoryQoS. */
  readonly throttlingFactor: number;
}

export function sizeIn(resources: Resources | undefined, resource: Resource): Size {
  const of = (side: 'requests' | 'limits'): number | undefined =>
    Number(amountOf(resources?.[side], resource)) || undefined;
  return { request: of('requests'), limit: of('limits') };
}

export const isEqual = ({ request, limit }: Size): boolean => limit !== undefined && request === limit;

export const mayBePinned = ({ pod, pinsBy }: Brief, cpu: Size): boolean =>
  pinsBy !== undefined && pod.qosClass === 'Guaranteed' && isEqual(cpu) && (cpu.limit ?? 0) % 1000 === 0;

/** A request that equals its limit stays equal to it, pinned CPUs stay whole, and no CPU limit is added or tightened alone. */
export function sizeFor(brief: Brief, resource: Resource, history: History, now: Size): Advised {
  const { request, limit, whyRequest, whyLimit, capped } = measuredNeedOf(
    resource,
    history,
    now,
    brief.throttlingFactor,
  );
  const both = (amount: number | undefined, why: string): Advised => ({ request: amount, limit: amount, why, capped });
  if (resource === 'cpu' && mayBePinned(brief, now)) {
    if (capped && !wasThrottled(history)) return both(now.limit, 'kept: its whole CPUs are busy, as when it polls');
    return both(roundedUp(limit, brief.pinsBy ?? 1000), `${whyLimit}, in whole CPUs, which a node can pin`);
  }
  if (isEqual(now)) {
    const wouldPin = resource === 'cpu' && mayBePinned(brief, { request: limit, limit });
    return both(wouldPin ? limit + GRAIN.cpu : limit, `request = limit, as now: ${whyLimit}`);
  }
  if (resource === 'cpu' && now.limit === undefined) return { request, why: `request ${whyRequest}`, capped };
  const top = resource === 'cpu' ? Math.max(limit, now.limit ?? 0) : limit;
  const why = `request ${whyRequest}; limit ${resource === 'cpu' && top === now.limit ? 'kept' : whyLimit}`;
  return { request: request < top ? request : Math.max(1, top - GRAIN[resource]), limit: top, why, capped };
}

interface Bounds {
  readonly min: number;
  readonly max: number;
  readonly ratio: number;
}

function boundsOf({ limitRanges }: Brief, type: 'Container' | 'Pod', resource: Resource): Bounds {
  const items = limitRanges.filter((item) => item.type === type);
  const stated = (list: 'min' | 'max'): number[] =>
    items.flatMap((item) => sizeIn({ requests: item[list], limits: item[list] }, resource).limit ?? []);
  const ratios = items.flatMap((item) => item.maxLimitRequestRatio.get(resource)?.milli ?? []);
  return {
    min: Math.max(0, ...stated('min')),
    max: Math.min(...stated('max')),
    ratio: Math.min(...ratios.map((milli) => Number(milli) / 1000)),
  };
}

/** The API server compares ratios in floats, where one that just equals its bound can fail. */
const leastFor = (limit: number, ratio: number, resource: Resource): number =>
  roundedUp((limit / ratio) * (1 + 1e-6), GRAIN[resource]);

export function withinRange(brief: Brief, type: 'Container' | 'Pod', resource: Resource, size: Advised): Advised {
  const { min, max, ratio } = boundsOf(brief, type, resource);
  const isWhole = resource === 'cpu' && mayBePinned(brief, size);
  const grain = isWhole ? (brief.pinsBy ?? 1) : 1;
  const clamped = (amount: number): number =>
    Math.min(grain * Math.floor(max / grain), Math.max(roundedUp(min, grain), amount));
  const limit = size.limit && clamped(size.limit);
  const least = Math.max(size.request ?? 0, limit ? leastFor(limit, ratio, resource) : 0);
  // Unequal amounts that a bound would make equal could change the pod's class.
  const most = limit === undefined ? Infinity : isEqual(size) || ratio === 1 ? limit : limit - GRAIN[resource];
  const request = size.request && clamped(Math.min(most, least));
  if (request === size.request && limit === size.limit) return size;
  const top = limit === request && !isEqual(size) && ratio > 1 ? limit && clamped(limit + GRAIN[resource]) : limit;
  return { ...size, request, limit: top, why: `${size.why}; then held to the LimitRange` };
}

/** What a LimitRange asks of a whole pod, and its containers together no longer request, goes to the first that is sized. */
function withPodMinimum(brief: Brief, containers: Map<string, Sizes>, resource: Resource): void {
  const { min, ratio } = boundsOf(brief, 'Pod', resource);
  const sizes = runningContainers(brief.pod.spec).map(
    ({ name, resources }) => containers.get(name)?.[resource] ?? sizeIn(resources, resource),
  );
  const total = (side: keyof Size): number => sum(sizes.map((size) => size[side] ?? 0));
  let lacking = Math.max(min, Math.min(total('limit'), leastFor(total('limit'), ratio, resource))) - total('request');
  for (const [name, own] of containers) {
    const size = own[resource];
    if (lacking <= 0 || !size?.request || (total('request') >= min && isEqual(size))) continue;
    const isWhole = resource === 'cpu' && mayBePinned(brief, size);
    const request = roundedUp(size.request + lacking, isWhole ? (brief.pinsBy ?? 1) : 1);
    const limit = isEqual(size) ? request : size.limit && Math.max(size.limit, request + GRAIN[resource]);
    const raised = { ...size, request, limit, why: `${size.why}; then raised to the LimitRange's bound for a pod` };
    containers.set(name, { ...own, [resource]: withinRange(brief, 'Container', resource, raised) });
    lacking -= (containers.get(name)?.[resource]?.request ?? 0) - size.request;
  }
}

/** Each container on its own. */
export function ownSizes(brief: Brief): Proposal {
  const containers = new Map<string, Sizes>();
  for (const { name, resources } of runningContainers(brief.pod.spec)) {
    const history = brief.histories.containers.get(name);
    if (!history || brief.injected.has(name)) continue;
    const sized = RESOURCES.filter((resource) => isEnough(history[resource], brief.step)).map((resource) => [
      resource,
      withinRange(brief, 'Container', resource, sizeFor(brief, resource, history, sizeIn(resources, resource))),
    ]);
    if (sized.length > 0) containers.set(name, Object.fromEntries(sized));
  }
  if (!brief.pod.spec.resources) for (const resource of RESOURCES) withPodMinimum(brief, containers, resource);
  return { containers };
}

/** Only what falls, for where there is no room to grow. */
export function withoutGrowth({ pod }: Brief, proposal: Proposal): Proposal {
  const falling = (sizes: Sizes | undefined, resources: Resources | undefined): Sizes => {
    const held = (resource: Resource): Advised | undefined => {
      const [size, now] = [sizes?.[resource], sizeIn(resources, resource)];
      const grows = (side: keyof Size): boolean => (size?.[side] ?? 0) > (now[side] ?? 0);
      if (!size || !(grows('request') || grows('limit'))) return size;
      const request = grows('request') ? now.request : size.request;
      const limit = grows('limit') || (request ?? 0) >= (size.limit ?? 0) ? now.limit : size.limit;
      return { ...size, request, limit, why: `${size.why}; then held to the present amount` };
    };
    return { cpu: held('cpu'), memory: held('memory') };
  };
  const containers = runningContainers(pod.spec).flatMap(({ name, resources }) =>
    proposal.containers.has(name) ? [[name, falling(proposal.containers.get(name), resources)] as const] : [],
  );
  return { containers: new Map(containers), ...(proposal.pod && { pod: falling(proposal.pod, pod.spec.resources) }) };
}

/** Lays flags over a load. Each changes the one figure that it states. */
import { refuse } from '../../../model/diagnostic.js';
import type { ContainerLoad, Growth, Overrides, RequestLoad, StatedRequests } from '../../../model/load.js';

export const INCOMPLETE_REQUESTS = {
  message: 'requests need --cpu-per-request and one of --rate and --every',
  remedy: 'For example: --cpu-per-request 20ms --rate 50/s.',
};

/** Undefined without `perRequest` and exactly one of `rate` and `every`. A rate counts requests, however they are batched. */
export function requestLoad({ perRequest, rate, every, batch = 1, arrivals }: StatedRequests): RequestLoad | undefined {
  const interval = rate === undefined ? every : every === undefined ? (1e6 * batch) / rate : undefined;
  if (perRequest === undefined || interval === undefined) return undefined;
  return { work: perRequest, interval, batch, arrivals: arrivals ?? 'even', rate };
}

function requestsOver(
  cpu: ContainerLoad['cpu'],
  { source, ...stated }: NonNullable<Overrides['requests']>,
): RequestLoad {
  const old = typeof cpu === 'object' ? cpu : undefined;
  const keepsPace = old && stated.rate === undefined && stated.every === undefined;
  const requests = requestLoad({
    ...stated,
    ...(keepsPace && (old.rate === undefined ? { every: old.interval } : { rate: old.rate })),
    perRequest: stated.perRequest ?? old?.work,
    batch: stated.batch ?? old?.batch,
    arrivals: stated.arrivals ?? old?.arrivals,
  });
  return requests ?? refuse(INCOMPLETE_REQUESTS.message, { at: source, remedy: INCOMPLETE_REQUESTS.remedy });
}

function growthOver(old: Growth | undefined, from: number | undefined, rate?: number): Growth | undefined {
  if (from === undefined && rate === undefined) return old;
  const [start, perSecond] = [from ?? old?.start ?? 0, rate ?? old?.perSecond ?? 0];
  const ceiling = old?.perSecond ? old.max : Infinity;
  return { start, perSecond, max: perSecond > 0 ? Math.max(start, ceiling) : start };
}

/** A time between requests says that they come evenly. */
function unstatedBy({ busy, requests }: Overrides, { cpu, threads }: ContainerLoad): ContainerLoad['unstated'] {
  if (busy && cpu === undefined) return { threads: threads === undefined, arrivals: false };
  if (!requests || typeof cpu === 'object') return undefined;
  return { threads: threads === undefined, arrivals: requests.arrivals === undefined && requests.every === undefined };
}

/** For a container's load once every entry has been assigned to it. */
export function withOverrides({ overrides, ...load }: ContainerLoad): ContainerLoad {
  if (!overrides) return load;
  return {
    ...load,
    cpu: overrides.busy ? 'busy' : overrides.requests ? requestsOver(load.cpu, overrides.requests) : load.cpu,
    unstated: unstatedBy(overrides, load),
    memory: growthOver(load.memory, overrides.memory, overrides.leak),
    pageCache: growthOver(load.pageCache, overrides.pageCache),
  };
}

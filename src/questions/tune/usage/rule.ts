/**
 * The sizing rule, in millicores and bytes:
 *
 *   CPU request     x + 4√x + 25m, where x is p90, but at most 2 × max(p75, mean)
 *   memory request  1.1 × p99 + 32Mi, and limit 1.1 × peak + 64Mi
 *
 * A CPU request is a share, and bursts beyond it run on idle CPUs, so rare ones are not reserved for. Memory cannot be
 * borrowed. The root and the fixed parts protect small containers, whose use varies most for its size, and cost next to nothing.
 */
import { meanOf, peakOf, quantileOf, shareAbove } from '../../../model/series.js';
import { plural, printBytes, printMillicores } from '../../../model/units.js';
import { oncePer } from '../../../util/memo.js';
import { MIB } from '../../../util/numbers.js';
import { type History, type Resource, SCALE } from './history.js';

/** One resource of a container or of a pod. */
export interface Size {
  readonly request?: number | undefined;
  readonly limit?: number | undefined;
}

interface Need {
  readonly request: number;
  readonly limit: number;
  readonly whyRequest: string;
  readonly whyLimit: string;
  /** Its limit held its use down, so what it wanted is unknown. */
  readonly capped: boolean;
}

interface Figures {
  readonly mean: number;
  /** p90 of CPU, p99 of memory. */
  readonly high: number;
  readonly peak: number;
}

export const figuresOf = oncePer((history: History): Record<Resource, Figures> => {
  const of = (resource: Resource, share: number): Figures => ({
    mean: SCALE[resource] * meanOf(history[resource]),
    high: SCALE[resource] * quantileOf(history[resource], share),
    peak: SCALE[resource] * peakOf(history[resource]),
  });
  return { cpu: of('cpu', 0.9), memory: of('memory', 0.99) };
});

export const GRAIN: Readonly<Record<Resource, number>> = { cpu: 5, memory: MIB };

/** What the last digits of a float add is no reason for another grain. */
export const roundedUp = (amount: number, grain: number): number => grain * Math.ceil(amount / grain - 1e-9);

const CPU_MARGIN = 25;
const MEMORY_MARGIN = 64 * MIB;
/** A limit that was reached in this share of the samples has shaped them. */
const OFTEN = 0.05;

export const wasThrottled = ({ throttled }: History): boolean => shareAbove(throttled, 0.1) >= OFTEN;

/** Means over minutes hide bursts, so a limit rises only if it was reached, and never falls if it has throttled. */
function cpuNeed(history: History, now: Size): Need {
  const { mean, high, peak } = figuresOf(history).cpu;
  const usual = Math.max(mean, SCALE.cpu * quantileOf(history.cpu, 0.75));
  const base = Math.min(high, 2 * usual);
  const request = base + 4 * Math.sqrt(base) + CPU_MARGIN;
  const margin = `a margin of ${printMillicores(roundedUp(request - base, GRAIN.cpu))}`;
  const ofUsual = `2 × ${usual > mean ? 'p75' : 'mean'} + ${margin}, with rarer bursts left to idle CPUs`;
  const whyRequest = high > base ? ofUsual : `p90 + ${margin}`;
  const limit = Math.max(request, 1.25 * peak + CPU_MARGIN);
  const free = {
    request,
    limit,
    whyRequest,
    whyLimit: limit > request ? '1.25 × peak + 25m' : whyRequest,
    capped: false,
  };
  if (now.limit === undefined) return free;
  const inForce = history.cpuLimit || now.limit;
  const above = (part: number): number => shareAbove(history.cpu, (part * inForce) / SCALE.cpu);
  if (wasThrottled(history) || above(0.95) - above(1.1) >= OFTEN) {
    return {
      request: Math.max(request, now.request ?? 0),
      limit: Math.max(free.limit, 1.5 * inForce),
      whyRequest: request < (now.request ?? 0) ? 'kept, since it wanted more than was measured' : whyRequest,
      whyLimit: `1.5 × the ${printMillicores(inForce)} that held it back`,
      capped: true,
    };
  }
  if (peak > now.limit) return free;
  if (shareAbove(history.throttled, 0.01) >= 0.01)
    return { ...free, limit: now.limit, whyLimit: 'kept, since it throttles bursts already' };
  return free.limit > now.limit ? { ...free, limit: now.limit, whyLimit: 'kept' } : free;
}

/** `throttlingFactor` is where between request and limit the node puts `memory.high`. */
function memoryNeed(history: History, now: Size, throttlingFactor: number): Need {
  const { high, peak } = figuresOf(history).memory;
  const request = 1.1 * high + MEMORY_MARGIN / 2;
  const limit = 1.1 * peak + MEMORY_MARGIN;
  const free = { request, limit, whyRequest: '1.1 × p99 + 32Mi', whyLimit: '1.1 × peak + 64Mi', capped: false };
  const fatal = history.kills.length > 0 ? history.fatalLimit || (now.limit ?? peak) : 0;
  if (1.25 * fatal > 1.1 * peak) {
    return {
      request: Math.max(request, fatal),
      limit: 1.25 * fatal + MEMORY_MARGIN,
      whyRequest: fatal > request ? 'what it held when it was killed' : free.whyRequest,
      whyLimit: `1.25 × ${printBytes(fatal)} + 64Mi, after ${plural(history.kills.length, 'OOM kill')} at that size`,
      capped: true,
    };
  }
  const clear = request + (1.05 * peak - request) / throttlingFactor;
  const isSlowed = clear > limit && now.request !== now.limit;
  return isSlowed || (clear > limit && !now.limit)
    ? { ...free, limit: clear, whyLimit: 'puts memory.high 5% above the peak' }
    : free;
}

export function measuredNeedOf(resource: Resource, history: History, now: Size, throttlingFactor: number): Need {
  const need = resource === 'cpu' ? cpuNeed(history, now) : memoryNeed(history, now, throttlingFactor);
  const limit = need.limit === now.limit ? need.limit : roundedUp(need.limit, GRAIN[resource]);
  return { ...need, request: roundedUp(need.request, GRAIN[resource]), limit };
}

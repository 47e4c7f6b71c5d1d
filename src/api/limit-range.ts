/** The LimitRanger admission plugin. */
import { quoted } from '../model/go-messages.js';
import type { Quantity } from '../model/quantity.js';
import type { ResourceList } from '../model/resources.js';
import { below, type FieldPath, type Source } from '../model/source.js';
import type { LimitRange, LimitRangeItem } from '../pod/objects.js';
import { type PodSpec, type Resources, sourceOfField } from '../pod/pod.js';
import { aggregateLimits, aggregateRequests, withPodLevel } from '../pod/totals.js';
import { type Fill, fillContainers, type Side, storedList } from './amounts.js';
import { isCpuOrMemory } from './defaults.js';
import type { Fault } from './faults.js';

/** Where a missing amount comes from: the first of these lists that names the resource. */
const FALLBACKS = [
  ['limits', ['default', 'max']],
  ['requests', ['defaultRequest', 'default', 'max', 'min']],
] as const;

function fillsOf(range: LimitRange): Fill[] {
  const fills = range.limits.map((item, index) =>
    FALLBACKS.flatMap(([side, lists]) =>
      lists.flatMap((list) =>
        [...storedList(item[list])].map(([resource, amount]): Fill => {
          const from = below(range.source, 'spec', 'limits', index, list, resource);
          return { side, resource, amount, source: { kind: 'default', by: `LimitRange ${quoted(range.name)}`, from } };
        }),
      ),
    ),
  );
  return fills.filter((_, index) => range.limits[index]?.type === 'Container').flat();
}

/** Where two ranges would fill the same amount, upstream takes either; this takes the first. */
export function fillFromLimitRanges(spec: PodSpec, ranges: readonly LimitRange[]): PodSpec {
  if (ranges.length === 0) return spec;
  const fills = ranges.flatMap(fillsOf);
  return fillContainers(spec, () => fills);
}

/** What is wrong with one resource, and the side to mend. */
type Breach = readonly [text: string, side: Side];
type Constraint = (type: string, resource: string, bound: Quantity, resources: Resources) => Breach | undefined;

const NOUNS = { requests: 'request', limits: 'limit' } as const;

/** `needed` must be present, and neither side may lie beyond the bound, in the direction of `sign`. */
function boundOn(word: string, sign: 1 | -1, needed: Side, other: Side): Constraint {
  return (type, resource, bound, resources) => {
    const rule = `${word} ${resource} usage per ${type} is ${bound}`;
    if (!resources[needed].has(resource)) return [`${rule}.  No ${NOUNS[needed]} is specified`, needed];
    const side = [needed, other].find((candidate) => resources[candidate].get(resource)?.compare(bound) === sign);
    return side && [`${rule}, but ${NOUNS[side]} is ${resources[side].get(resource)}`, side];
  };
}

/** Go's `%f`, which rounds a tie to the even digit where `toFixed` rounds it up. Only odd 128ths are ties. */
function sixDecimals(ratio: number): string {
  const isTie = (ratio * 128) % 2 === 1;
  const truncated = ratio.toFixed(7).slice(0, -1);
  return isTie && Number(truncated.at(-1)) % 2 === 0 ? truncated : ratio.toFixed(6);
}

const ratioBound: Constraint = (type, resource, bound, { requests, limits }) => {
  const rule = `${resource} max limit to request ratio per ${type} is ${bound}, but`;
  const [request, limit] = [requests.get(resource), limits.get(resource)];
  if (!request || request.isZero) return [`${rule} no request is specified or request is 0`, 'requests'];
  if (!limit || limit.isZero) return [`${rule} no limit is specified or limit is 0`, 'limits'];
  // In float64 and in this order, as upstream: some ratios that equal the bound fail.
  const ratio = Number(limit.milli) / Number(request.milli);
  return ratio * 1000 > Number(bound.milli) ? [`${rule} provided ratio is ${sixDecimals(ratio)}`, 'limits'] : undefined;
};

const CONSTRAINTS = [
  ['min', boundOn('minimum', -1, 'requests', 'limits')],
  ['max', boundOn('maximum', 1, 'limits', 'requests')],
  ['maxLimitRequestRatio', ratioBound],
] as const;

interface Subject {
  readonly resources: Resources;
  readonly sourceOf: (side: Side, resource: string) => Source;
}

/** The totals leave out overhead, and take only cpu and memory from the pod level. */
function podSubject(spec: PodSpec): Subject {
  const total = (containers: ResourceList, side: Side): ResourceList =>
    withPodLevel(
      containers,
      new Map([...(spec.resources?.[side] ?? [])].filter(([resource]) => isCpuOrMemory(resource))),
    );
  return {
    resources: { requests: total(aggregateRequests(spec), 'requests'), limits: total(aggregateLimits(spec), 'limits') },
    sourceOf: (side, resource) =>
      sourceOfField(spec, spec.resources?.[side].has(resource) ? ['resources', side, resource] : ['containers']),
  };
}

function subjectsOf(spec: PodSpec, { type }: LimitRangeItem): Subject[] {
  if (type !== 'Container') return type === 'Pod' ? [podSubject(spec)] : [];
  return (['containers', 'initContainers'] as const).flatMap((list) =>
    spec[list].map(({ resources }, index): Subject => {
      const path: FieldPath = [list, index, 'resources'];
      return { resources, sourceOf: (side, resource) => sourceOfField(spec, [...path, side, resource]) };
    }),
  );
}

function itemFaults(spec: PodSpec, item: LimitRangeItem, rangeName: string): Fault[] {
  return subjectsOf(spec, item).flatMap(({ resources, sourceOf }) =>
    CONSTRAINTS.flatMap(([list, constraint]) =>
      [...storedList(item[list])].flatMap(([resource, bound]) => {
        const breach = constraint(item.type, resource, bound, resources);
        if (!breach) return [];
        const [text, side] = breach;
        const remedy = `Set a ${resource} ${NOUNS[side]} that suits "${list}" in LimitRange ${quoted(rangeName)}, or change that.`;
        return [{ text, at: sourceOf(side, resource), remedy }];
      }),
    ),
  );
}

/** The faults against the first range that objects. */
export function limitRangeFaults(spec: PodSpec, ranges: readonly LimitRange[]): Fault[] {
  for (const range of ranges) {
    const faults = range.limits.flatMap((item) => itemFaults(spec, item, range.name));
    if (faults.length > 0) return faults;
  }
  return [];
}

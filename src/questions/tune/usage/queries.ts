/** What to ask a Prometheus about some workloads. Whoever may do I/O asks it. */
import { MEASURE_LABEL, type Measure } from '../../../input/usage/measures.js';
import { refuse } from '../../../model/diagnostic.js';
import { parseSpan } from '../../../model/units.js';
import { groupBy } from '../../../util/group.js';
import { range } from '../../../util/numbers.js';
import { quote } from '../../../util/values.js';
import { DAY } from './history.js';
import { LONGEST_STEM, lacksNamespace, type Subject } from './subjects.js';

/** The parameters of one `query_range`, in Unix seconds. */
export interface RangeQuery {
  readonly query: string;
  readonly start: number;
  readonly end: number;
  readonly step: number;
}

interface Period {
  readonly since?: string | undefined;
  readonly until?: string | undefined;
  readonly step?: string | undefined;
}

/** Prometheus refuses more than 11,000 points in a series, and 50 million samples in a query. */
const MOST_POINTS = 10_000;
const WORKLOADS_AT_ONCE = 20;

function secondsOf(typed: string, flag: string, least: number, most: number, remedy: string): number {
  const seconds = (parseSpan(typed) ?? Number.NaN) / 1e6;
  if (seconds >= least && seconds <= most) return Math.round(seconds);
  return refuse(`${quote(typed)} will not do as a duration`, { at: { kind: 'flag', flag }, remedy });
}

function rangesOf({ since = '14d', until, step: every = '5m' }: Period, now: number): Omit<RangeQuery, 'query'>[] {
  const step = secondsOf(every, '--step', 30, 3600, 'Give 30s to 1h, and at least twice the interval of the scrapes.');
  const span = secondsOf(since, '--since', step, 400 * DAY, 'Give from one step to 400d, such as 36h or 14d.');
  const isTime = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[-+]\d\d:\d\d))?$/.test(until ?? '');
  const end = until === undefined ? Math.floor(now) : isTime ? Math.floor(Date.parse(until) / 1000) : Number.NaN;
  if (Number.isNaN(end))
    refuse(`${quote(until ?? '')} is not a time`, {
      at: { kind: 'flag', flag: '--until' },
      remedy: 'Write 2026-01-15 or 2026-01-15T12:00:00Z.',
    });
  const points = Math.floor(span / step) + 1;
  // In equal parts: VictoriaMetrics rounds a range to its step unless it is short, which would leave a gap before it.
  const parts = Math.ceil(points / MOST_POINTS);
  const size = Math.ceil(points / parts);
  return range(parts).map((part) => {
    const start = end - step * (points - 1 - part * size);
    return { start, end: Math.min(end, start + step * (size - 1)), step };
  });
}

/** A name stays a name, first in the regular expression and then in the string that holds it. */
const startingWith = (names: readonly string[]): string =>
  JSON.stringify(`(${[...new Set(names)].map((name) => name.replace(/[^\w-]/g, '\\$&')).join('|')}).*`);

function expressionsFor(subjects: readonly Subject[], namespace: string | undefined, step: number): string[] {
  const stems = subjects.flatMap(({ name, live }) => [
    name.slice(0, LONGEST_STEM),
    ...live.flatMap((pod) => (pod.name.startsWith(name.slice(0, LONGEST_STEM)) ? [] : pod.name)),
  ]);
  const named = (label: string): string =>
    `${namespace === undefined ? '' : `namespace=${JSON.stringify(namespace)},`}${label}=~${startingWith(stems)}`;
  const over = (metric: string, more: string = ''): string =>
    `${metric}{${named('pod')},container!="",container!="POD"${more}}[${step}s]`;
  const each = (inner: string): string => `max by (cluster, namespace, pod, container) (${inner})`;
  const owner = (metric: string, label: string): string =>
    `max by (namespace, ${label}, owner_kind, owner_name) (max_over_time(${metric}{${named(label)},owner_is_controller="true"}[${step}s]))`;
  const limit = (resource: string): string =>
    each(`max_over_time(${over('kube_pod_container_resource_limits', `,resource="${resource}"`)})`);
  const killed = (metric: string): string => each(`max_over_time(${over(metric, ',reason="OOMKilled"')})`);
  const expressions: Partial<Record<Measure, string>> = {
    cpu: each(`rate(${over('container_cpu_usage_seconds_total')})`),
    memory: each(`max_over_time(${over('container_memory_working_set_bytes')})`),
    throttled: each(
      `rate(${over('container_cpu_cfs_throttled_periods_total')}) / rate(${over('container_cpu_cfs_periods_total')})`,
    ),
    restarts: each(`max_over_time(${over('kube_pod_container_status_restarts_total')})`),
    oomKilled: killed('kube_pod_container_status_last_terminated_reason'),
    oomEnded: killed('kube_pod_container_status_terminated_reason'),
    cpuLimit: limit('cpu'),
    memoryLimit: limit('memory'),
    podOwner: owner('kube_pod_owner', 'pod'),
    replicaSetOwner: owner('kube_replicaset_owner', 'replicaset'),
    jobOwner: owner('kube_job_owner', 'job_name'),
  };
  return Object.entries(expressions).map(
    ([measure, expression]) => `label_replace(${expression}, "${MEASURE_LABEL}", "${measure}", "", "")`,
  );
}

export function usageQueries(subjects: readonly Subject[], period: Period, now: number): RangeQuery[] {
  const ranges = rangesOf(period, now);
  const byNamespace = groupBy(subjects, (subject) => (lacksNamespace(subject) ? undefined : subject.namespace));
  return [...byNamespace].flatMap(([namespace, all]) =>
    [...groupBy(all, (_, index) => Math.floor(index / WORKLOADS_AT_ONCE)).values()].flatMap((some) =>
      ranges.flatMap((part) => expressionsFor(some, namespace, part.step).map((query) => ({ query, ...part }))),
    ),
  );
}

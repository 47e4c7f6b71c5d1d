import type { Workload } from '../../pod/workload.js';
import { byText } from '../../util/values.js';

/** Who keeps a shared name: the order in which Helm prints kinds. Other kinds follow, by alphabet. */
const PRECEDENCE = ['DaemonSet', 'ReplicationController', 'ReplicaSet', 'Deployment', 'StatefulSet', 'Job', 'CronJob'];

const rankOf = ({ kind, name }: Workload): string =>
  `${PRECEDENCE.includes(kind) ? PRECEDENCE.indexOf(kind) : `z${kind}`} ${name}`;

const byPrecedence = (a: Workload, b: Workload): number => byText(rankOf(a), rankOf(b));

/**
 * Pods are named `STEM-0`, `STEM-1`…, so a Deployment and a Job of one name, or a Deployment `web` and a Pod `web-0`,
 * would clash where a cluster's random endings do not. One stem then gains its kind, `web-job-0`, whatever the order.
 */
export function withDistinctPodNames(workloads: Workload[]): Workload[] {
  const ranked = workloads.filter(({ kind }) => kind !== 'Pod').sort(byPrecedence);
  const namespaces = new Set(ranked.map(({ namespace }) => namespace));
  /** The lowest number in use after each `NAMESPACE/STEM`. */
  const lowest = new Map<string, number>();
  for (const { kind, namespace, name } of workloads) {
    if (kind !== 'Pod' || !namespaces.has(namespace)) continue;
    const [, stem, digits] = /^(.+)-(\d{1,6})$/.exec(name) ?? [];
    if (stem === undefined) continue;
    const key = `${namespace}/${stem}`;
    lowest.set(key, Math.min(Number(digits), lowest.get(key) ?? Number.POSITIVE_INFINITY));
  }
  const claims = ({ namespace, replicas, firstOrdinal = 0 }: Workload, stem: string): boolean => {
    const key = `${namespace}/${stem}`;
    const isFree = (lowest.get(key) ?? Number.POSITIVE_INFINITY) >= firstOrdinal + Math.max(1, replicas);
    if (isFree) lowest.set(key, 0);
    return isFree;
  };
  const renamed = new Map<Workload, Workload>();
  // Every workload claims its own name before any takes a longer one.
  for (const workload of ranked.filter((each) => !claims(each, each.name))) {
    const longer = `${workload.name}-${workload.kind.toLowerCase()}`;
    let name = longer;
    for (let attempt = 2; !claims(workload, name); attempt++) name = `${longer}${attempt}`;
    renamed.set(workload, { ...workload, template: { ...workload.template, name } });
  }
  return renamed.size === 0 ? workloads : workloads.map((workload) => renamed.get(workload) ?? workload);
}

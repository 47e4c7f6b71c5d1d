import type { Workload } from '../../pod/workload.js';

/**
 * Pods are named `STEM-0`, `STEM-1`…, so a Deployment and a Job of one name, or a Deployment `web` and a Pod `web-0`,
 * would clash where a cluster's random endings do not. The later workload's stem then gains its kind: `web-job-0`.
 */
export function withDistinctPodNames(workloads: Workload[]): Workload[] {
  if (workloads.every(({ kind }) => kind === 'Pod')) return workloads;
  /** The lowest number in use after each `NAMESPACE/STEM`. */
  const lowest = new Map<string, number>();
  for (const { kind, namespace, name } of workloads) {
    const [, stem, digits] = (kind === 'Pod' && /^(.+)-(\d{1,6})$/.exec(name)) || [];
    if (stem === undefined) continue;
    const key = `${namespace}/${stem}`;
    lowest.set(key, Math.min(Number(digits), lowest.get(key) ?? Number.POSITIVE_INFINITY));
  }
  return workloads.map((workload) => {
    const { kind, namespace, name, replicas, firstOrdinal = 0, template } = workload;
    if (kind === 'Pod') return workload;
    const clashes = (stem: string): boolean =>
      (lowest.get(`${namespace}/${stem}`) ?? Number.POSITIVE_INFINITY) < firstOrdinal + Math.max(1, replicas);
    let stem = name;
    for (let attempt = 1; clashes(stem); attempt++) stem = `${name}-${kind.toLowerCase()}${attempt > 1 ? attempt : ''}`;
    lowest.set(`${namespace}/${stem}`, 0);
    return stem === name ? workload : { ...workload, template: { ...template, name: stem } };
  });
}

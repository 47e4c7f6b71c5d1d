/** Upper estimates of the events in one simulated second, by which a run that would take too long is refused. */
import type { Cgroup } from './cgroup.js';
import type { CpuLoad } from './cpu/thread-group.js';

/** Each request arrives and finishes. */
export const requestEvents = ({ requests }: CpuLoad): number =>
  requests ? ((1 + requests.batch) * 1e6) / requests.interval : 0;

/** Each quota above these cgroups runs out and is refilled once in a period. */
export function quotaEvents(busy: readonly Cgroup[]): number {
  const limited = new Set(busy.flatMap(({ lineage }) => lineage.filter(({ cpu }) => cpu.quotaNs !== undefined)));
  return [...limited].reduce((sum, { cpu }) => sum + 2e9 / Number(cpu.periodNs), 0);
}

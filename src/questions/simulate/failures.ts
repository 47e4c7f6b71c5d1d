/** Why a container's figures count for nothing: one that is dead is never throttled, and one that is starved is never killed. */
import type { Target } from '../../input/own/load/target.js';
import type { ContainerReport, NodeReport, Shortage } from '../../node/simulation/report.js';

export interface Failure {
  /** `NAMESPACE/POD/CONTAINER`. */
  readonly container: string;
  /**
   * - `stopped`: its pod failed.
   * - `unloaded`: its load, or its first request, comes only after the end.
   * - `stalled`: it sleeps above `memory.high` for over 1% of the run.
   * - `short-of-threads`, `short-of-quota`: its requests need more CPU time than its threads can use, or a limit allows.
   * - `short-of-cpus`: its queue at the end is longer than chance explains.
   */
  readonly cause: 'not-started' | 'evicted' | 'killed' | 'stopped' | 'unloaded' | 'stalled' | `short-of-${Shortage}`;
}

/** Asleep above `memory.high` for more of the run than this, a container is not getting the memory that it asks for. */
const TOLERABLE_STALL = 0.01;

/** A target for kills or for stalls says how much of that is tolerable. */
export function failureOf(
  report: ContainerReport | undefined,
  targets: readonly Target[],
  { seconds, events }: NodeReport,
): Failure['cause'] | undefined {
  if (!report) return 'not-started';
  const { state, oomKills, loadBegan, loaded, cpu, memory } = report;
  const ceilingOf = (wanted: Target['measure']): number | undefined =>
    targets.find(({ measure }) => measure === wanted)?.atMost;
  if (state === 'Evicted' || events.some((event) => event.kind === 'eviction-due' && event.pod === report.pod))
    return 'evicted';
  if (oomKills > (state === 'Running' ? (ceilingOf('kills') ?? 0) : 0)) return 'killed';
  if (state !== 'Running') return 'stopped';
  if ((loaded && !loadBegan) || cpu?.requests?.arrived === 0) return 'unloaded';
  if (cpu?.requests?.shortOf) return `short-of-${cpu.requests.shortOf}`;
  return ceilingOf('stalled') === undefined && memory.stalledSeconds > TOLERABLE_STALL * seconds
    ? 'stalled'
    : undefined;
}

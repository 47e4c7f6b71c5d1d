import type { Cgroup, CpuState } from '../../kernel/cgroup.js';
import { type LimitScope, toSeconds } from './events.js';
import type { QuotaReport } from './report.js';

type Counters = Pick<CpuState, 'periods' | 'throttledPeriods' | 'stoppedUs' | 'longestStopUs' | 'firstStoppedAt'>;

const NOTHING: Counters = { periods: 0, throttledPeriods: 0, stoppedUs: 0, longestStopUs: 0, firstStoppedAt: Infinity };

export const toMs = (microseconds: number): number => Math.round(microseconds) / 1000;
export const shareOf = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** The counters of one CPU limit, carried across restarts, each of which makes a new cgroup. */
export class QuotaTally {
  private earlier = NOTHING;
  private sampled = NOTHING;

  constructor(
    private readonly scope: LimitScope,
    private cgroup: Cgroup,
  ) {}

  get total(): Counters {
    const [earlier, cpu] = [this.earlier, this.cgroup.cpu];
    return {
      periods: earlier.periods + cpu.periods,
      throttledPeriods: earlier.throttledPeriods + cpu.throttledPeriods,
      stoppedUs: earlier.stoppedUs + cpu.stoppedUs,
      longestStopUs: Math.max(earlier.longestStopUs, cpu.longestStopUs),
      firstStoppedAt: Math.min(earlier.firstStoppedAt, cpu.firstStoppedAt),
    };
  }

  continueIn(cgroup: Cgroup): void {
    if (cgroup !== this.cgroup) this.earlier = this.total;
    this.cgroup = cgroup;
  }

  /** The share of periods that were throttled since the last call. */
  sample(): number {
    const [before, now] = [this.sampled, this.total];
    this.sampled = now;
    return shareOf(now.throttledPeriods - before.throttledPeriods, now.periods - before.periods);
  }

  report(): QuotaReport {
    const { quotaNs, periodNs } = this.cgroup.cpu;
    const { periods, throttledPeriods, stoppedUs, longestStopUs } = this.total;
    return {
      scope: this.scope,
      limitMillicores: (1000 * Number(quotaNs)) / Number(periodNs),
      periodMs: Number(periodNs) / 1e6,
      periods,
      throttledPeriods,
      stoppedSeconds: toSeconds(stoppedUs),
      longestStopMs: toMs(longestStopUs),
    };
  }
}

import type { Cgroup } from '../cgroup.js';
import { type Clock, INSTANT, type Timer } from '../clock.js';
import type { Consumer, Share } from './share.js';

const microseconds = (nanoseconds: bigint): number => Number(nanoseconds) / 1000;

/**
 * When periods are counted from. On a real node that is chance. Here it is the first demand below the outermost
 * limit, so that a job which arrives then waits about as long as it ever could.
 */
export interface Phase {
  origin?: number;
}

/** `cpu.max` at work: one budget for a whole subtree on all CPUs, refilled at the end of each period. */
export class Bandwidth implements Consumer {
  /** The budget is spent, and nothing below may run until the period ends. */
  exhausted = false;
  private shares: readonly Share[] = [];
  private readonly quota: number;
  private readonly period: number;
  private readonly burst: number;
  private readonly timer: Timer;
  private budget: number;
  private budgetAtRefill: number;
  /** Infinity while the period timer is off. */
  private periodEnd = Infinity;
  private emptyAt = Infinity;
  private settledAt: number;
  private rate = 0;
  /** CPUs on which threads below want to run. */
  private busyCpus = 0;
  private busyThisPeriod = false;
  private stoppedThisPeriod = 0;

  constructor(
    private readonly cgroup: Cgroup,
    quotaNs: bigint,
    readonly phase: Phase,
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {
    this.quota = microseconds(quotaNs);
    this.period = microseconds(cgroup.cpu.periodNs);
    this.burst = microseconds(cgroup.cpu.burstNs);
    this.budget = this.quota + this.burst;
    this.budgetAtRefill = this.budget;
    this.settledAt = clock.now;
    this.timer = clock.timer(() => this.wake());
  }

  /** Takes charge of the cgroup's share in each pool. */
  govern(shares: readonly Share[]): void {
    this.shares = shares;
    for (const share of shares) {
      share.consumer = this;
      share.setBlocked(this.exhausted);
    }
    this.reconsider();
  }

  reconsider(): void {
    this.settle();
    this.rate = 0;
    this.busyCpus = 0;
    for (const { rate, demand, cpus } of this.shares) {
      this.rate += rate;
      this.busyCpus += Math.min(demand, cpus);
    }
    if (this.periodEnd === Infinity && this.busyCpus > 0) this.startPeriods();
    this.arm();
  }

  /** Accounts for the time since the last change. */
  settle(): void {
    const since = this.settledAt;
    const elapsed = this.clock.now - since;
    this.settledAt = this.clock.now;
    if (this.busyCpus === 0) return;
    this.budget -= this.rate * elapsed;
    if (elapsed <= INSTANT) return;
    this.busyThisPeriod = true;
    if (!this.exhausted) return;
    const { cpu } = this.cgroup;
    this.stoppedThisPeriod += elapsed;
    cpu.throttledUs += this.busyCpus * elapsed;
    cpu.stoppedUs += elapsed;
    cpu.longestStopUs = Math.max(cpu.longestStopUs, this.stoppedThisPeriod);
    cpu.firstStoppedAt = Math.min(cpu.firstStoppedAt, since);
  }

  stop(): void {
    this.settle();
    this.clock.cancel(this.timer);
  }

  private startPeriods(): void {
    const { now } = this.clock;
    this.phase.origin ??= now;
    const elapsed = Math.floor((now + INSTANT - this.phase.origin) / this.period);
    this.periodEnd = this.phase.origin + (elapsed + 1) * this.period;
  }

  private arm(): void {
    this.emptyAt = this.rate > 0 && !this.exhausted ? this.clock.now + this.budget / this.rate : Infinity;
    this.clock.setNoLaterThan(this.timer, Math.min(this.emptyAt, this.periodEnd));
  }

  private wake(): void {
    this.settle();
    const now = this.clock.now + INSTANT;
    if (this.periodEnd <= now) this.endPeriod();
    else if (this.emptyAt <= now) {
      this.budget = 0;
      this.setExhausted(true);
    }
    this.arm();
  }

  private endPeriod(): void {
    const { cpu } = this.cgroup;
    const beyondQuota = this.budgetAtRefill - this.budget - this.quota;
    if (this.burst > 0 && beyondQuota > INSTANT) {
      cpu.bursts++;
      cpu.burstUs += beyondQuota;
    }
    cpu.periods++;
    if (this.stoppedThisPeriod > 0) cpu.throttledPeriods++;
    this.budget = Math.min(Math.max(0, this.budget) + this.quota, this.quota + this.burst);
    this.budgetAtRefill = this.budget;
    // The kernel's timer runs on for one idle period, which is counted, and then stops.
    this.periodEnd = this.busyThisPeriod || this.busyCpus > 0 ? this.periodEnd + this.period : Infinity;
    this.busyThisPeriod = false;
    this.stoppedThisPeriod = 0;
    if (this.exhausted) this.setExhausted(false);
  }

  private setExhausted(exhausted: boolean): void {
    this.exhausted = exhausted;
    for (const share of this.shares) share.setBlocked(exhausted);
    this.onChange();
  }
}

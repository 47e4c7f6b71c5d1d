import type { Cgroup } from '../cgroup.js';
import { type Clock, INSTANT, type Timer } from '../clock.js';
import type { Consumer, Share } from './share.js';
import { type Undo, undoFor } from './undo.js';

const microseconds = (nanoseconds: bigint): number => Number(nanoseconds) / 1000;

/**
 * When periods are counted from. On a real node that is chance. Here it is the first demand below the outermost
 * limit, so that a job which arrives then waits about as long as it ever could.
 */
interface Phase {
  origin?: number;
}

/** `cpu.max` at work: one budget for a whole subtree on all CPUs, refilled at the end of each period. */
export class Bandwidth implements Consumer {
  /** The budget is spent, and nothing below may run until the period ends. */
  exhausted = false;
  /** When the budget runs out or the period ends, at the present rate. */
  dueAt = Infinity;
  readonly timer: Timer;
  private shares: readonly Share[] = [];
  /** The next quotas inside and outside it, where those govern the same shares. */
  private inner: Bandwidth | undefined = undefined;
  outer: Bandwidth | undefined = undefined;
  private readonly quota: number;
  private readonly period: number;
  private readonly burst: number;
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
    readonly cgroup: Cgroup,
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

  /** Takes charge of the cgroup's share in each pool. Those further out must have done so. */
  govern(shares: readonly Share[], outer?: Bandwidth): void {
    this.shares = shares;
    this.inner = undefined;
    this.outer = outer;
    if (outer) outer.inner = this;
    for (const share of shares) share.quota = this;
    this.block();
    this.reconsider();
  }

  reconsider(): void {
    let [rate, busyCpus] = [0, 0];
    for (const share of this.shares) {
      rate += share.rate;
      busyCpus += Math.min(share.demand, share.cpus);
    }
    for (let quota: Bandwidth | undefined = this; quota; quota = quota.outer) {
      quota.settle();
      quota.setRate(rate, busyCpus);
      this.clock.setNoLaterThan(quota.timer, quota.dueAt);
      if (quota.exhausted) busyCpus = 0;
    }
  }

  /** The CPUs that are used below from now on, and those that are wanted. It must have settled. */
  setRate(rate: number, busyCpus: number): void {
    this.rate = rate;
    this.busyCpus = busyCpus;
    if (this.periodEnd === Infinity && busyCpus > 0) this.startPeriods();
    this.emptyAt = rate > 0 && !this.exhausted ? this.clock.now + this.budget / rate : Infinity;
    this.dueAt = Math.min(this.emptyAt, this.periodEnd);
  }

  /** Settles, and ends the period or the budget if that is due. */
  step(): void {
    this.settle();
    const now = this.clock.now + INSTANT;
    if (this.periodEnd <= now) this.endPeriod();
    else if (this.emptyAt <= now) {
      this.budget = 0;
      this.exhausted = true;
    }
  }

  save(): Undo {
    return undoFor(this, this.phase, this.cgroup.cpu);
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
    if (this.exhausted) this.countStop(since, elapsed);
  }

  private countStop(since: number, elapsed: number): void {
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

  private wake(): void {
    const { exhausted } = this;
    this.step();
    this.setRate(this.rate, this.busyCpus);
    this.clock.setNoLaterThan(this.timer, this.dueAt);
    if (this.exhausted === exhausted) return;
    this.block();
    this.onChange();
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
    this.exhausted = false;
  }

  /** Shares stop while any of their quotas is spent. */
  private block(): void {
    let innermost: Bandwidth = this;
    while (innermost.inner) innermost = innermost.inner;
    let blocked = false;
    for (let quota: Bandwidth | undefined = innermost; quota; quota = quota.outer) blocked ||= quota.exhausted;
    for (const share of this.shares) share.setBlocked(blocked);
  }
}

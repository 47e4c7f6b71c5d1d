import type { Cgroup } from '../cgroup.js';
import { type Clock, INSTANT, type Timer } from '../clock.js';
import { Histogram } from './histogram.js';
import { Arrivals, type Requests } from './requests.js';
import type { Consumer, Share } from './share.js';

/** What threads got, in microseconds. Several groups, such as a container's successive runs, may add to one. */
export class CpuRecord {
  usedUs = 0;
  /** CPU time that they were ready to use while others had the CPUs. Time stopped by a quota is not in it. */
  contendedUs = 0;
  arrived = 0;
  /** From arrival to finish. */
  readonly responses = new Histogram();
}

export interface CpuLoad {
  readonly threads: number;
  /** Each is served by one thread, first come first served. Without them every thread is in a busy loop. */
  readonly requests?: Requests | undefined;
}

interface Queue {
  readonly requests: Requests;
  readonly coming: Arrivals;
  /** The arrival time of the oldest request that has not finished, and how many of its batch have. */
  readonly oldest: Arrivals;
  finishedOfBatch: number;
  /** Arrived, but without a thread yet. */
  waiting: number;
  /** A ring with the `progress` at which each request in service is done, the oldest at `head`. */
  readonly doneAt: Float64Array;
  head: number;
}

/** Threads that do the same kind of work in one cgroup. Those that can run all advance at one speed. */
export class ThreadGroup implements Consumer {
  runnable = 0;
  /** One for each pool that its cpuset covers. */
  shares: readonly Share[] = [];
  /** The CPUs in its cpuset. */
  cpus = 0;
  private rate = 0;
  /** The CPU time that a thread would have had by now, had it never been idle. */
  private progress = 0;
  private settledAt: number;
  private unpublishedUs = 0;
  private finishAt = Infinity;
  private readonly queue: Queue | undefined;
  private readonly timer: Timer;

  constructor(
    public cgroup: Cgroup,
    private readonly load: CpuLoad,
    private readonly record: CpuRecord,
    private readonly clock: Clock,
    private readonly onRunnableChange: (group: ThreadGroup) => void,
  ) {
    const { requests, threads } = load;
    this.settledAt = clock.now;
    this.timer = clock.timer(() => this.wake());
    this.queue = requests && {
      requests,
      coming: new Arrivals(requests, clock.now),
      oldest: new Arrivals(requests, clock.now),
      finishedOfBatch: 0,
      waiting: 0,
      doneAt: new Float64Array(threads),
      head: 0,
    };
    if (!requests) this.runnable = threads;
  }

  reconsider(): void {
    this.settle();
    this.rate = 0;
    for (const share of this.shares) this.rate += share.rate;
    if (this.queue) this.arm(this.queue);
  }

  /** Brings the record, and `usage_usec` of the cgroup and its ancestors, up to now. */
  publish(): void {
    this.settle();
    for (const { usage } of this.cgroup.lineage) usage.cpuUs += this.unpublishedUs;
    this.unpublishedUs = 0;
  }

  stop(): void {
    this.publish();
    this.clock.cancel(this.timer);
  }

  private settle(): void {
    const elapsed = this.clock.now - this.settledAt;
    this.settledAt = this.clock.now;
    if (this.rate === 0 || elapsed === 0) return;
    const used = this.rate * elapsed;
    this.progress += used / this.runnable;
    this.unpublishedUs += used;
    this.record.usedUs += used;
    this.record.contendedUs += Math.min(this.runnable, this.cpus) * elapsed - used;
  }

  private arm({ doneAt, head, coming }: Queue): void {
    const left = (doneAt[head] ?? 0) - this.progress;
    const advancing = this.rate > 0 && this.runnable > 0;
    this.finishAt = advancing ? this.clock.now + (left * this.runnable) / this.rate : Infinity;
    this.clock.setNoLaterThan(this.timer, Math.min(this.finishAt, coming.next));
  }

  private wake(): void {
    const { queue, runnable } = this;
    if (!queue) return;
    this.settle();
    if (this.finishAt <= this.clock.now + INSTANT) this.finish(queue);
    this.admit(queue);
    // A change in the number of threads brings a new rate, and with it a call of `reconsider`.
    if (this.runnable === runnable || this.shares.length === 0) this.arm(queue);
    else this.onRunnableChange(this);
  }

  /** Ends the oldest request, and those that started with it. */
  private finish(queue: Queue): void {
    const done = queue.doneAt[queue.head];
    while (this.runnable > 0 && queue.doneAt[queue.head] === done) {
      this.record.responses.add(Math.max(0, this.clock.now - queue.oldest.next));
      queue.head = (queue.head + 1) % this.load.threads;
      this.runnable--;
      if (++queue.finishedOfBatch < queue.requests.batch) continue;
      queue.finishedOfBatch = 0;
      queue.oldest.advance();
    }
    if (this.runnable === 0) this.progress = 0;
  }

  /** Queues what has arrived, and gives each idle thread a request. */
  private admit(queue: Queue): void {
    const { coming, requests } = queue;
    for (; coming.next <= this.clock.now + INSTANT; coming.advance()) {
      queue.waiting += requests.batch;
      this.record.arrived += requests.batch;
    }
    for (; queue.waiting > 0 && this.runnable < this.load.threads; queue.waiting--) {
      queue.doneAt[(queue.head + this.runnable++) % this.load.threads] = this.progress + requests.work;
    }
  }
}

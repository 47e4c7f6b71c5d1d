/**
 * While no CPU is fought over, a group of threads that shares no quota with another depends on nothing but itself. So
 * each can run through a stretch of time on its own, which costs far less than keeping all their events in one order.
 * If it then turns out that together they may have wanted more CPUs than there are, the stretch is undone.
 */
import type { Clock } from '../clock.js';
import { quotaEvents, requestEvents } from '../effort.js';
import type { Bandwidth } from './bandwidth.js';
import type { Share } from './share.js';
import type { ThreadGroup } from './thread-group.js';
import { undoAll } from './undo.js';

/** For each lane: with fewer events in a stretch it does not pay to save the state. */
const FEWEST_EVENTS = 30;
/** A stretch that fails is lost, so the first is short. Each success doubles the next, up to the most. */
const FIRST_EVENTS = 500;
const MOST_EVENTS = 4000;
/** After each failure twice as many stretches go by untried, up to this. */
const LONGEST_PAUSE = 32;
const EVENTS_PER_SLOT = 2;

export interface Lane {
  readonly group: ThreadGroup;
  readonly share: Share;
  /** Innermost first. */
  readonly quotas: readonly Bandwidth[];
}

/** An upper bound on the CPUs in use at any time of a stretch: a rise counts from the start of its slot, a fall from the end. */
class Occupancy {
  private readonly changes: Int32Array;
  private readonly slotsPerUs: number;

  constructor(
    private readonly from: number,
    to: number,
    slots: number,
  ) {
    this.changes = new Int32Array(slots + 2);
    this.slotsPerUs = slots / (to - from);
  }

  change(time: number, cpus: number): void {
    const slot = (((time - this.from) * this.slotsPerUs) | 0) + (cpus >>> 31);
    this.changes[slot] = (this.changes[slot] as number) + cpus;
  }

  get peak(): number {
    let [cpus, peak] = [0, 0];
    for (let slot = 0; slot < this.changes.length; slot++) {
      cpus += this.changes[slot] as number;
      if (cpus > peak) peak = cpus;
    }
    return peak;
  }
}

/** Gives a lane all that it asks for, from the clock's time to `end`. */
function runAlone({ group, share, quotas }: Lane, clock: Clock, end: number, occupancy: Occupancy): void {
  const [innermost] = quotas;
  for (let before = 0; ; ) {
    let blocked = false;
    group.step();
    for (let quota = innermost; quota; quota = quota.outer) {
      quota.step();
      blocked ||= quota.exhausted;
    }
    let wanted = Math.min(group.runnable, share.cpus);
    const rate = blocked ? 0 : wanted;
    group.setRate(rate);
    let dueAt = group.dueAt;
    for (let quota = innermost; quota; quota = quota.outer) {
      quota.setRate(rate, wanted);
      if (quota.exhausted) wanted = 0;
      if (quota.dueAt < dueAt) dueAt = quota.dueAt;
    }
    occupancy.change(clock.now, rate - before);
    before = rate;
    if (dueAt > end) return;
    if (dueAt > clock.now) clock.now = dueAt;
  }
}

const eventsPerUs = (lanes: readonly Lane[]): number =>
  lanes.reduce(
    (sum, { group }) => sum + requestEvents(group.load),
    quotaEvents(lanes.map(({ group }) => group.cgroup)),
  ) / 1e6;

/** The lanes of one pool of CPUs. */
interface Road {
  readonly lanes: readonly Lane[];
  readonly cpus: number;
  readonly eventsPerUs: number;
}

export class Lanes {
  private readonly usPerEvent: number;
  private readonly lanes: readonly Lane[];
  private readonly roads: readonly Road[];
  private events = FIRST_EVENTS;
  private pause = 0;
  private toSkip = 0;

  /** `pools` has the lanes of each pool, which are all that can run. The clock's other timers lose nothing by firing late. */
  constructor(
    pools: readonly (readonly Lane[])[],
    private readonly clock: Clock,
  ) {
    this.lanes = pools.flat();
    this.roads = pools.map((lanes) => ({ lanes, cpus: lanes[0]?.share.cpus ?? 0, eventsPerUs: eventsPerUs(lanes) }));
    this.usPerEvent = this.lanes.length / eventsPerUs(this.lanes);
  }

  /** How long the next stretch should be at most. */
  get stretch(): number {
    return this.events * this.usPerEvent;
  }

  /** Moves the clock to `end`, after which the shares must be rebalanced; or changes nothing, and returns false. */
  tryUntil(end: number): boolean {
    const { clock, lanes } = this;
    const start = clock.now;
    if (end - start < FEWEST_EVENTS * this.usPerEvent || this.toSkip-- > 0) return false;
    const undo = undoAll(lanes.flatMap(({ group, quotas }) => [group, ...quotas].map((part) => part.save())));
    if (!this.roads.every((road) => this.hasRoom(road, start, end))) {
      undo();
      clock.now = start;
      this.events = FIRST_EVENTS;
      this.pause = this.toSkip = Math.min(LONGEST_PAUSE, 2 * this.pause + 1);
      return false;
    }
    clock.now = end;
    this.events = Math.min(MOST_EVENTS, 2 * this.events);
    this.pause = 0;
    for (const { group, share, quotas } of lanes) {
      for (const { timer } of [group, ...quotas]) clock.cancel(timer);
      share.setThreads(group.runnable);
      share.setBlocked(quotas.some(({ exhausted }) => exhausted));
    }
    return true;
  }

  private hasRoom({ lanes, cpus, eventsPerUs }: Road, start: number, end: number): boolean {
    const occupancy = new Occupancy(start, end, Math.ceil((eventsPerUs * (end - start)) / EVENTS_PER_SLOT));
    for (const lane of lanes) {
      this.clock.now = start;
      runAlone(lane, this.clock, end, occupancy);
    }
    const threads = lanes.reduce((sum, { group }) => sum + group.load.threads, 0);
    return lanes.length === 1 || threads <= cpus || occupancy.peak <= cpus;
  }
}

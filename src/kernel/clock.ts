/** Simulated time, in microseconds. It jumps from one timer to the next. */

/** Times this close are the same instant. It is well above the rounding error of a month in microseconds. */
export const INSTANT = 0.01;

export class Timer {
  at = Infinity;
  /** Its place in the clock's heap; -1 while it is not set. */
  index = -1;

  constructor(
    readonly fire: () => void,
    /** Of timers set for the same time, the one made first fires first. */
    readonly order: number,
  ) {}
}

const isBefore = (a: Timer, b: Timer): boolean => a.at < b.at || (a.at === b.at && a.order < b.order);

export class Clock {
  now = 0;
  private readonly heap: Timer[] = [];
  private made = 0;

  timer(fire: () => void): Timer {
    return new Timer(fire, this.made++);
  }

  /** Calls `fire` once, `delay` from now. */
  after(delay: number, fire: () => void): Timer {
    const timer = this.timer(fire);
    this.setNoLaterThan(timer, this.now + delay);
    return timer;
  }

  /**
   * A timer is never put off, only brought forward: one whose deadline keeps moving fires early, looks, and is set
   * again, which costs less than moving it each time.
   */
  setNoLaterThan(timer: Timer, at: number): void {
    if (at >= timer.at) return;
    timer.at = at;
    this.rise(timer, timer.index < 0 ? this.heap.length : timer.index);
  }

  cancel(timer: Timer): void {
    if (timer.index < 0) return;
    const last = this.heap.pop();
    if (last && last !== timer) this.rise(last, this.sinkHole(timer.index));
    timer.index = -1;
    timer.at = Infinity;
  }

  /** Fires every timer up to and including `end`. `react` runs at the start, and after each instant's timers. */
  runUntil(end: number, react: () => void): void {
    react();
    for (let next = this.heap[0]; next && next.at <= end; next = this.heap[0]) {
      this.now = Math.max(this.now, next.at);
      for (; next && next.at <= this.now + INSTANT; next = this.heap[0]) {
        this.cancel(next);
        next.fire();
      }
      react();
    }
    this.now = Math.max(this.now, end);
  }

  private rise(timer: Timer, from: number): void {
    let index = from;
    while (index > 0) {
      const above = (index - 1) >> 1;
      const parent = this.heap[above];
      if (!parent || !isBefore(timer, parent)) break;
      this.place(parent, index);
      index = above;
    }
    this.place(timer, index);
  }

  /** Fills a vacant place from below, again and again, and returns the place at the bottom that is left vacant. */
  private sinkHole(from: number): number {
    const { heap } = this;
    let hole = from;
    while (2 * hole + 1 < heap.length) {
      const left = heap[2 * hole + 1];
      const right = 2 * hole + 2 < heap.length ? heap[2 * hole + 2] : undefined;
      const child = left && right && isBefore(right, left) ? right : left;
      if (!child) break;
      const vacated = child.index;
      this.place(child, hole);
      hole = vacated;
    }
    return hole;
  }

  private place(timer: Timer, index: number): void {
    this.heap[index] = timer;
    timer.index = index;
  }
}

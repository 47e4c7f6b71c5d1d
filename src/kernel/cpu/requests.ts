/** Times are microseconds. */
export interface Requests {
  /** The CPU time that one request takes. */
  readonly work: number;
  /** From one batch to the next; with a seed, on average. */
  readonly interval: number;
  /** How many arrive together. */
  readonly batch: number;
  /** Until the first batch. */
  readonly delay: number;
  /** Makes the arrivals a Poisson process, the same one for the same seed. */
  readonly seed?: number | undefined;
}

/** The times at which batches arrive. Two made alike give the same times, so a queue need not store them. */
export class Arrivals {
  next: number;
  private last = Number.NaN;
  private readonly first: number;
  private count = 0;

  constructor(
    private readonly requests: Requests,
    start: number,
  ) {
    this.first = start + requests.delay;
    this.next = this.first;
  }

  /** `ahead` is one made alike, which may have worked out the very time that is wanted. */
  advance(ahead?: Arrivals): void {
    const { interval, seed } = this.requests;
    this.count++;
    this.last = this.next;
    if (ahead?.count === this.count) this.next = ahead.next;
    else if (ahead?.count === this.count + 1) this.next = ahead.last;
    else if (seed === undefined) this.next = this.first + this.count * interval;
    else this.next -= interval * Math.log(uniform(seed, this.count));
  }
}

/** The `index`th number in (0, 1) of a seed's sequence: a counter, mixed twice as MurmurHash3 mixes. */
function uniform(seed: number, index: number): number {
  return ((mix(mix(seed + 1) + Math.imul(index, 0x9e3779b9)) >>> 0) + 0.5) / 2 ** 32;
}

function mix(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

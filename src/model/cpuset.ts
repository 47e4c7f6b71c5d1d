/**
 * An immutable set of CPU ids. NUMA node ids, as in `cpuset.mems`, use it too.
 * Text format: https://man7.org/linux/man-pages/man7/cpuset.7.html, "List format".
 */

export const MAX_CPUS = 8192;
export const MAX_NUMA_NODES = 64;

interface CpuSetError {
  readonly error: string;
}

function countBits(word: number): number {
  if (word === 0) return 0;
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function setBit(words: number[], id: number): void {
  const index = id >>> 5;
  while (words.length <= index) words.push(0);
  words[index] = (words[index] ?? 0) | (1 << id);
}

/** A word at a time, so that a list of many wide ranges stays quick. */
function setRange(words: number[], first: number, last: number): void {
  setBit(words, last);
  for (let index = first >>> 5; index <= last >>> 5; index++) {
    const [low, high] = [Math.max(first - 32 * index, 0), Math.min(last - 32 * index, 31)];
    words[index] = (words[index] ?? 0) | ((-1 << low) & (-1 >>> (31 - high)));
  }
}

const lowestBit = (word: number): number => 31 - Math.clz32(word & -word);

/**
 * A chain of links of 64 ids each. Most sets are one link, so that making one is a single small allocation; longer
 * ones share the links that an operation leaves alone.
 */
export class CpuSet {
  static readonly EMPTY: CpuSet = new CpuSet(0, 0, undefined);

  private constructor(
    /** Ids 0 to 31 and 32 to 63, as signed 32-bit integers. */
    readonly low: number,
    readonly high: number,
    /** The ids from 64 on, less 64. It is never empty. */
    readonly rest: CpuSet | undefined,
  ) {}

  static ofLink(low: number, high: number, rest?: CpuSet): CpuSet {
    return new CpuSet(low, high, rest === undefined || rest.isEmpty ? undefined : rest);
  }

  private static ofWords(words: readonly number[]): CpuSet {
    let set = CpuSet.EMPTY;
    for (let index = (words.length - 1) & ~1; index >= 0; index -= 2) {
      set = CpuSet.ofLink(words[index] ?? 0, words[index + 1] ?? 0, set);
    }
    return set;
  }

  static of(ids: Iterable<number>): CpuSet {
    const words: number[] = [];
    for (const id of ids) setBit(words, id);
    return CpuSet.ofWords(words);
  }

  /** Reads a list such as `0-3,8`. Blanks around items are allowed, and the empty text is the empty set. */
  static tryParse(text: string): CpuSet | CpuSetError {
    if (text.trim() === '') return CpuSet.EMPTY;
    const words: number[] = [];
    for (const item of text.split(',').map((piece) => piece.trim())) {
      const ends = /^(\d+)(?:-(\d+))?$/.exec(item);
      if (!ends) return { error: `${JSON.stringify(item)} is neither a number nor a range such as 0-3` };
      const [first, last] = [Number(ends[1]), Number(ends[2] ?? ends[1])];
      if (first > last) return { error: `invalid range "${item}" (${first} > ${last})` };
      if (last >= MAX_CPUS) return { error: `"${item}" is past the highest supported id, ${MAX_CPUS - 1}` };
      setRange(words, first, last);
    }
    return CpuSet.ofWords(words);
  }

  /** For text that is known to be valid. Users' text goes through `tryParse`. */
  static parse(text: string): CpuSet {
    const parsed = CpuSet.tryParse(text);
    if (parsed instanceof CpuSet) return parsed;
    throw new RangeError(parsed.error);
  }

  /** Signed 32-bit integers, lowest ids first. The last is never 0. */
  get words(): number[] {
    const words: number[] = [];
    for (let link: CpuSet | undefined = this; link; link = link.rest) words.push(link.low, link.high);
    while (words.at(-1) === 0) words.pop();
    return words;
  }

  get size(): number {
    return countBits(this.low) + countBits(this.high) + (this.rest === undefined ? 0 : this.rest.size);
  }

  get isEmpty(): boolean {
    return (this.low | this.high) === 0 && this.rest === undefined;
  }

  /** -1 for the empty set. */
  get lowest(): number {
    if (this.low !== 0) return lowestBit(this.low);
    if (this.high !== 0) return 32 + lowestBit(this.high);
    return this.rest === undefined ? -1 : 64 + this.rest.lowest;
  }

  /** The lowest id above `id`, or -1. With `lowest`, it walks a set without making a list. */
  after(id: number): number {
    const low = id < 31 ? this.low & (-1 << (id + 1)) : 0;
    if (low !== 0) return lowestBit(low);
    const high = id < 31 ? this.high : id < 63 ? this.high & (-1 << (id - 31)) : 0;
    if (high !== 0) return 32 + lowestBit(high);
    const later = this.rest === undefined ? -1 : this.rest.after(Math.max(-1, id - 64));
    return later < 0 ? -1 : 64 + later;
  }

  has(id: number): boolean {
    if (id >= 64) return this.rest?.has(id - 64) ?? false;
    return id >= 0 && ((id < 32 ? this.low : this.high) & (1 << id)) !== 0;
  }

  /** The `count` lowest ids. */
  first(count: number): CpuSet {
    let { low, high } = this;
    let left = count;
    for (; left > 0 && low !== 0; left--) low &= low - 1;
    for (; left > 0 && high !== 0; left--) high &= high - 1;
    return CpuSet.ofLink(this.low & ~low, this.high & ~high, left > 0 ? this.rest?.first(left) : undefined);
  }

  union(other: CpuSet): CpuSet {
    if (other.isEmpty) return this;
    if (this.isEmpty) return other;
    const { rest } = this;
    const later = rest === undefined ? other.rest : other.rest === undefined ? rest : rest.union(other.rest);
    return new CpuSet(this.low | other.low, this.high | other.high, later);
  }

  intersection(other: CpuSet): CpuSet {
    const later = this.rest === undefined || other.rest === undefined ? undefined : this.rest.intersection(other.rest);
    return CpuSet.ofLink(this.low & other.low, this.high & other.high, later);
  }

  difference(other: CpuSet): CpuSet {
    const later = this.rest === undefined || other.rest === undefined ? this.rest : this.rest.difference(other.rest);
    if (later === this.rest && ((this.low & other.low) | (this.high & other.high)) === 0) return this;
    return CpuSet.ofLink(this.low & ~other.low, this.high & ~other.high, later);
  }

  /** The size of the intersection, without making it. */
  countShared(other: CpuSet): number {
    const later = this.rest === undefined || other.rest === undefined ? 0 : this.rest.countShared(other.rest);
    return countBits(this.low & other.low) + countBits(this.high & other.high) + later;
  }

  intersects(other: CpuSet): boolean {
    if (((this.low & other.low) | (this.high & other.high)) !== 0) return true;
    return this.rest !== undefined && other.rest !== undefined && this.rest.intersects(other.rest);
  }

  isSubsetOf(other: CpuSet): boolean {
    if (((this.low & ~other.low) | (this.high & ~other.high)) !== 0) return false;
    return this.rest === undefined || (other.rest !== undefined && this.rest.isSubsetOf(other.rest));
  }

  equals(other: CpuSet): boolean {
    if (this.low !== other.low || this.high !== other.high) return false;
    return this.rest === undefined || other.rest === undefined
      ? this.rest === other.rest
      : this.rest.equals(other.rest);
  }

  /** The ids in ascending order. */
  list(): number[] {
    const ids: number[] = [];
    for (let link: CpuSet | undefined = this, base = 0; link; link = link.rest, base += 64) {
      for (let bits = link.low; bits !== 0; bits &= bits - 1) ids.push(base + lowestBit(bits));
      for (let bits = link.high; bits !== 0; bits &= bits - 1) ids.push(base + 32 + lowestBit(bits));
    }
    return ids;
  }

  /** Canonical: ascending, with runs of two or more as ranges. Equal sets give equal text. */
  toString(): string {
    const runs: [first: number, last: number][] = [];
    for (const id of this.list()) {
      const run = runs.at(-1);
      if (run && run[1] === id - 1) run[1] = id;
      else runs.push([id, id]);
    }
    return runs.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`)).join(',');
  }

  toJSON(): string {
    return this.toString();
  }
}

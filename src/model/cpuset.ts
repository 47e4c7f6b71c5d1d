/**
 * An immutable set of CPU ids. NUMA node ids, as in `cpuset.mems`, use it too.
 * Text format: https://man7.org/linux/man-pages/man7/cpuset.7.html, "List format".
 */

export const MAX_CPUS = 8192;
export const MAX_NUMA_NODES = 64;

export interface CpuSetError {
  readonly error: string;
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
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

export class CpuSet {
  static readonly EMPTY: CpuSet = new CpuSet([]);

  /** `words` are signed 32-bit integers, lowest ids first, and the last is never 0. */
  private constructor(readonly words: readonly number[]) {}

  /** Takes ownership of `words`. */
  static fromWords(words: number[]): CpuSet {
    while (words.length > 0 && words[words.length - 1] === 0) words.pop();
    return new CpuSet(words);
  }

  static of(ids: Iterable<number>): CpuSet {
    const words: number[] = [];
    for (const id of ids) setBit(words, id);
    return new CpuSet(words);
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
    return new CpuSet(words);
  }

  /** For text that is known to be valid. Users' text goes through `tryParse`. */
  static parse(text: string): CpuSet {
    const parsed = CpuSet.tryParse(text);
    if (parsed instanceof CpuSet) return parsed;
    throw new RangeError(parsed.error);
  }

  get size(): number {
    let count = 0;
    for (let i = 0; i < this.words.length; i++) count += countBits(this.words[i] ?? 0);
    return count;
  }

  get isEmpty(): boolean {
    return this.words.length === 0;
  }

  /** -1 for the empty set. */
  get lowest(): number {
    for (let index = 0; index < this.words.length; index++) {
      const word = this.words[index] ?? 0;
      if (word !== 0) return 32 * index + 31 - Math.clz32(word & -word);
    }
    return -1;
  }

  has(id: number): boolean {
    return ((this.words[id >>> 5] ?? 0) & (1 << id)) !== 0;
  }

  union(other: CpuSet): CpuSet {
    if (this.words.length < other.words.length) return other.union(this);
    if (other.isEmpty) return this;
    const words = this.words.slice();
    for (let i = 0; i < other.words.length; i++) words[i] = (words[i] ?? 0) | (other.words[i] ?? 0);
    return new CpuSet(words);
  }

  intersection(other: CpuSet): CpuSet {
    const length = this.lastSharedWord(other) + 1;
    if (length === 0) return CpuSet.EMPTY;
    const words = this.words.slice(0, length);
    for (let i = 0; i < length; i++) words[i] = (words[i] ?? 0) & (other.words[i] ?? 0);
    return new CpuSet(words);
  }

  difference(other: CpuSet): CpuSet {
    const last = this.lastSharedWord(other);
    if (last < 0) return this;
    const words = this.words.slice();
    for (let i = 0; i <= last; i++) words[i] = (words[i] ?? 0) & ~(other.words[i] ?? 0);
    return CpuSet.fromWords(words);
  }

  /** The size of the intersection, without making it. */
  countShared(other: CpuSet): number {
    const length = Math.min(this.words.length, other.words.length);
    let count = 0;
    for (let i = 0; i < length; i++) {
      const shared = (this.words[i] ?? 0) & (other.words[i] ?? 0);
      if (shared !== 0) count += countBits(shared);
    }
    return count;
  }

  intersects(other: CpuSet): boolean {
    return this.lastSharedWord(other) >= 0;
  }

  isSubsetOf(other: CpuSet): boolean {
    if (this.words.length > other.words.length) return false;
    for (let i = 0; i < this.words.length; i++) if (((this.words[i] ?? 0) & ~(other.words[i] ?? 0)) !== 0) return false;
    return true;
  }

  equals(other: CpuSet): boolean {
    return this.isSubsetOf(other) && other.isSubsetOf(this);
  }

  /** The ids in ascending order. */
  list(): number[] {
    const ids: number[] = [];
    for (let index = 0; index < this.words.length; index++) {
      for (let rest = this.words[index] ?? 0; rest !== 0; rest &= rest - 1) {
        ids.push(32 * index + 31 - Math.clz32(rest & -rest));
      }
    }
    return ids;
  }

  /** -1 if the sets have nothing in common. */
  private lastSharedWord(other: CpuSet): number {
    let index = Math.min(this.words.length, other.words.length) - 1;
    while (index >= 0 && ((this.words[index] ?? 0) & (other.words[index] ?? 0)) === 0) index--;
    return index;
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

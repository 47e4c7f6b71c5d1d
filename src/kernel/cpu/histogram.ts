/** Each bucket is 2% wider than the one before; the last starts beyond a month of microseconds. */
const BUCKETS_PER_E = 50;
const BUCKETS = 30 * BUCKETS_PER_E;

/** Durations in constant space. A percentile is the mean of its bucket: within 2%, and exact for a constant. */
export class Histogram {
  count = 0;
  max = 0;
  private total = 0;
  /** For each bucket, a count and then a sum. */
  private buckets: Float64Array | undefined = undefined;

  add(value: number): void {
    this.buckets ??= new Float64Array(2 * BUCKETS);
    const slot = 2 * Math.min(BUCKETS - 1, Math.floor(Math.log1p(value) * BUCKETS_PER_E));
    this.buckets[slot] = (this.buckets[slot] ?? 0) + 1;
    this.buckets[slot + 1] = (this.buckets[slot + 1] ?? 0) + value;
    this.count++;
    this.total += value;
    this.max = Math.max(this.max, value);
  }

  get mean(): number {
    return this.count === 0 ? 0 : this.total / this.count;
  }

  /** The least value that `percent` of all are at or below; 0 if there are none. */
  percentile(percent: number): number {
    let rank = Math.max(1, Math.ceil((this.count * percent) / 100));
    for (let slot = 0; this.buckets && slot < this.buckets.length; slot += 2) {
      const count = this.buckets[slot] ?? 0;
      rank -= count;
      if (rank <= 0) return (this.buckets[slot + 1] ?? 0) / count;
    }
    return 0;
  }
}

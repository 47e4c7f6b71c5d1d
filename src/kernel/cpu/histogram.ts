import { type Undo, undoFor } from './undo.js';

/** Each bucket is 2% wider than the one before; the last starts beyond a month of microseconds. */
const BUCKETS_PER_E = 50;
const BUCKETS = 30 * BUCKETS_PER_E;

/** A double's sign, exponent and first six bits name a span of at most 1.6%, in which at most one bucket ends. */
const SPAN_SHIFT = 14;
const SPANS_PER_DOUBLING = 64;
const FIRST_SPAN = 1023 * SPANS_PER_DOUBLING;
const SPANS = 44 * SPANS_PER_DOUBLING;

const bucketByLogarithm = (above: number): number => Math.min(BUCKETS - 1, Math.floor(Math.log(above) * BUCKETS_PER_E));

/** Finds a value's bucket in a table, since a logarithm for each request costs a tenth of a simulation. */
class Scale {
  private readonly bits = new DataView(new ArrayBuffer(8));
  /** The bucket in which each span starts. */
  private readonly starts = new Uint16Array(SPANS).map((_, span) =>
    bucketByLogarithm(
      2 ** Math.floor(span / SPANS_PER_DOUBLING) * (1 + (span % SPANS_PER_DOUBLING) / SPANS_PER_DOUBLING),
    ),
  );
  private readonly ends = new Float64Array(BUCKETS).map((_, bucket) =>
    bucket === BUCKETS - 1 ? Infinity : Math.exp((bucket + 1) / BUCKETS_PER_E),
  );

  bucketOf(value: number): number {
    this.bits.setFloat64(0, 1 + value);
    const bucket = this.starts[Math.min(SPANS - 1, (this.bits.getUint32(0) >>> SPAN_SHIFT) - FIRST_SPAN)] as number;
    return bucket + +(1 + value >= (this.ends[bucket] as number));
  }
}

let scale: Scale | undefined;

/** Durations in constant space. A percentile is the mean of its bucket: within 2%, and exact for a constant. */
export class Histogram {
  count = 0;
  max = 0;
  private total = 0;
  /** For each bucket, a count and then a sum. */
  private buckets: Float64Array | undefined = undefined;
  /** The part of `buckets` that is in use. */
  private first = 2 * BUCKETS;
  private end = 0;

  add(value: number): void {
    this.buckets ??= new Float64Array(2 * BUCKETS);
    scale ??= new Scale();
    const slot = 2 * scale.bucketOf(value);
    this.buckets[slot] = (this.buckets[slot] ?? 0) + 1;
    this.buckets[slot + 1] = (this.buckets[slot + 1] ?? 0) + value;
    if (slot < this.first) this.first = slot;
    if (slot >= this.end) this.end = slot + 2;
    this.count++;
    this.total += value;
    if (value > this.max) this.max = value;
  }

  save(): Undo {
    const [fields, used] = [undoFor(this), this.buckets?.slice(this.first, this.end)];
    return () => {
      fields();
      if (used) this.buckets?.fill(0).set(used, this.first);
    };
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

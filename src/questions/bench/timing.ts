import { CALIBRATION_ROUNDS, type Clock, calibrate } from './calibrate.js';

interface Operation {
  /** For progress. */
  readonly name: string;
  /** Starts from the same state every time. */
  readonly run: () => unknown;
}

export interface Stopwatch {
  readonly clock: Clock;
  readonly onProgress?: ((text: string) => void) | undefined;
}

interface Timings {
  readonly calibrationNs: number;
  readonly nanoseconds: ReadonlyMap<Operation, number>;
}

/** Long enough to dwarf a reading of the clock, and to include its share of garbage collection. */
const BATCH_NS = 2e6;
const MAX_BATCH = 2 ** 20;
const SAMPLES = 2;
/**
 * Every operation has its turn in each round, so none runs on code that the JIT compiled for it alone, and a busy
 * spell of the machine cannot spoil all the samples of one.
 */
const ROUNDS = 20;

function repeat({ run }: Operation, times: number): void {
  for (let done = 0; done < times; done++) run();
}

/** Also warms the caches that the other operations have used since. */
function batchSize(operation: Operation, least: number, clock: Clock): number {
  for (let size = least; ; size *= 2) {
    const before = clock();
    repeat(operation, size);
    if (clock() - before >= BATCH_NS || size >= MAX_BATCH) return size;
  }
}

/** The least time for one run of each operation, over interleaved batches. */
export async function timeOperations(
  operations: readonly Operation[],
  { clock, onProgress }: Stopwatch,
): Promise<Timings> {
  const { Bench } = await import('tinybench');
  const calibrationBefore = calibrate(clock, CALIBRATION_ROUNDS / 2);
  const nanoseconds = new Map<Operation, number>();
  const sizes = new Map<Operation, number>();
  for (let round = 1; round <= ROUNDS; round++) {
    for (const operation of operations) {
      onProgress?.(`round ${round} of ${ROUNDS}: ${operation.name}`);
      const size = batchSize(operation, sizes.get(operation) ?? 1, clock);
      const bench = new Bench({ now: () => clock() / 1e6, iterations: SAMPLES, time: 0, warmup: false, throws: true });
      const [task] = bench.add(operation.name, () => repeat(operation, size), { async: false }).runSync();
      if (task?.result.state !== 'completed') throw new Error(`the timing of ${operation.name} did not complete`);
      const each = (task.result.latency.min * 1e6) / size;
      sizes.set(operation, size);
      // A clock with a coarse tick can miss a whole batch.
      if (each > 0) nanoseconds.set(operation, Math.min(each, nanoseconds.get(operation) ?? each));
    }
  }
  return { calibrationNs: Math.min(calibrationBefore, calibrate(clock, CALIBRATION_ROUNDS / 2)), nanoseconds };
}

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

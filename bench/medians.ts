import { Bench } from 'tinybench';

/** Median milliseconds of each task. They take turns, so that a busy spell slows them all alike. `clock` gives nanoseconds. */
export function medians(tasks: readonly (() => void)[], rounds: number, clock?: () => number): number[] {
  const timing = clock && { now: (): number => clock() / 1e6 };
  const samples = tasks.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    const bench = new Bench({ iterations: 1, time: 0, warmup: false, throws: true, ...timing });
    for (const [index, task] of tasks.entries()) bench.add(`${index}`, task, { async: false });
    for (const [index, { result }] of bench.runSync().entries()) {
      if (result.state === 'completed') samples[index]?.push(result.latency.mean);
    }
  }
  return samples.map((times) => times.sort((a, b) => a - b)[Math.floor(times.length / 2)] ?? Number.NaN);
}

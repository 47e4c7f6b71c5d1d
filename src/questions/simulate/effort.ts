/** How long a run may be, and how it tells of its progress. */
import { refuse } from '../../model/diagnostic.js';
import type { Source } from '../../model/source.js';
import { printDuration } from '../../model/units.js';

/** Arrivals, finishes, quota periods and steps of growth in one run: some minutes of work. */
const MAX_EVENTS = 300e6;
/** Each OOM kill weighs them all. */
const MAX_PROCESSES = 20_000;
const PROGRESS_STEPS = 200;

/** Called now and then with the part of the work that is done, from 0 to 1. */
export type ProgressListener = (done: number) => void;

export function checkEffort(eventsPerSecond: number, duration: number, at: Source): void {
  const events = (eventsPerSecond * duration) / 1e6;
  if (events <= MAX_EVENTS) return;
  const seconds = MAX_EVENTS / eventsPerSecond;
  const longest = printDuration(1e6 * (seconds >= 1 ? Math.floor(seconds) : seconds));
  const millions = (count: number): string => `${Math.ceil(count / 1e6)} million`;
  refuse(
    `${printDuration(duration)} of this load is about ${millions(events)} events, and the limit is ${millions(MAX_EVENTS)}`,
    {
      at,
      remedy: `Simulate at most ${longest}, or lower the rate of requests.`,
    },
  );
}

export function checkProcesses(
  loads: Iterable<{ readonly processes?: number | undefined }>,
  at: Source | undefined,
): void {
  const total = [...loads].reduce((sum, { processes = 1 }) => sum + processes, 0);
  if (total > MAX_PROCESSES)
    refuse(`${total} processes are too many`, { at, remedy: `A run may have ${MAX_PROCESSES} in all.` });
}

export function runInSteps(duration: number, runUntil: (time: number) => void, onProgress?: ProgressListener): void {
  for (let step = 1; step <= PROGRESS_STEPS; step++) {
    runUntil(duration * (step / PROGRESS_STEPS));
    onProgress?.(step / PROGRESS_STEPS);
  }
}

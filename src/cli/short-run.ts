import { setFlagsFromString } from 'node:v8';

/**
 * A render is over before optimised code repays its making, and on Node 20 the optimiser takes a third of the time.
 * This makes it wait for code that is about fifteen times hotter. Later versions have other tiers, and no such flag.
 */
export function favourShortRun(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1000000');
}

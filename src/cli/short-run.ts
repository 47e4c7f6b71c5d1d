import { statSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';

/** Baseline code sooner, optimised code only for what is far hotter than usual, and a nursery that stays in cache. */
const V8_11_FLAGS = [
  '--interrupt-budget=4000000',
  '--interrupt-budget-for-feedback-allocation=100',
  '--interrupt-budget-factor-for-feedback-allocation=1',
  '--baseline-batch-compilation-threshold=1024',
  '--semi-space-growth-factor=1',
];

/** Some two thousand pods, from where the optimiser pays. */
const LARGE_FILE_BYTES = 1 << 20;

function isLarge(path: string): boolean {
  try {
    return statSync(path).size > LARGE_FILE_BYTES;
  } catch {
    // Its reader will say what is wrong with it.
    return false;
  }
}

/**
 * Most renders are over before optimised code repays its making, and on Node 20 the optimiser takes a third of the time.
 * Later versions have other tiers, and not these flags.
 */
export function favourShortRun(manifests: readonly string[]): void {
  if (!process.versions.v8.startsWith('11.') || manifests.some(isLarge)) return;
  for (const flag of V8_11_FLAGS) setFlagsFromString(flag);
}

import { statSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';

/**
 * Baseline code sooner, optimised code only for what is far hotter than usual, a nursery that stays in cache, no
 * collecting in other threads or ahead of need, and no tally of survivors, which only optimised code would use.
 */
const V8_11_FLAGS = [
  '--interrupt-budget=4000000',
  '--interrupt-budget-for-feedback-allocation=100',
  '--interrupt-budget-factor-for-feedback-allocation=3',
  '--baseline-batch-compilation-threshold=1024',
  '--semi-space-growth-factor=1',
  '--no-parallel-scavenge',
  // At its limit the heap then asks for a marking task, which never comes, and grows by 32 MB or a half before a full GC.
  '--incremental-marking-soft-trigger=1',
  '--no-incremental-marking-task',
  '--no-allocation-site-pretenuring',
];

/** Below some twenty pods, setting the flags costs more than it saves. From some two thousand, the optimiser pays. */
const [FEW_BYTES, MANY_BYTES] = [1 << 13, 1 << 20];

/** A folder or a pipe counts as neither small nor large. */
function sizeOf(path: string): number {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : FEW_BYTES;
  } catch {
    // Standard input, or its reader will say what is wrong with it.
    return FEW_BYTES;
  }
}

/** Later versions have other tiers, and not these flags. */
function setOnNode20(flags: readonly string[]): void {
  if (process.versions.v8.startsWith('11.')) for (const flag of flags) setFlagsFromString(flag);
}

/**
 * Most runs are over before optimised code repays its making, and on Node 20 the optimiser takes a third of the time.
 */
export function favourShortRun(paths: readonly string[], fewBytes: number = FEW_BYTES): void {
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  if (bytes >= fewBytes && bytes <= MANY_BYTES) setOnNode20(V8_11_FLAGS);
}

/** For a cluster: the optimiser pays, though not its deepest inlining, and a scavenge is too short to share out. */
export const favourManyPods = (): void =>
  setOnNode20(['--max-inlined-bytecode-size-cumulative=400', '--no-parallel-scavenge']);

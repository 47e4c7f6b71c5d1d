import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

export const BIN = resolve('bin/cgplan.cjs');

/** Loading extra certificates adds about 90 ms to every Node start. */
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
export const ENV = env;

/** Runs the built command line. */
export function cgplan(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], {
    env,
    maxBuffer: 2 ** 28,
    ...options,
  });
  return { status, stdout: `${stdout}`, stderr: `${stderr}` };
}

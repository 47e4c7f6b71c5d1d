// Runs the suites in bench/: all of them, or those named on the command line. Each gets its own process.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { buildSync } from 'esbuild';

const suites = readdirSync('bench').flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : suites;
const unknown = chosen.filter((name) => !suites.includes(name));
if (unknown.length > 0) {
  console.error(`no such suite: ${unknown.join(', ')}. The suites are: ${suites.join(', ')}`);
  process.exit(2);
}

// Loading extra certificates adds about 90 ms to every Node start.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
for (const name of chosen) {
  const outfile = `.cache/bench/${name}.mjs`;
  const entryPoints = [`bench/${name}.bench.ts`];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
  console.log(`\n# ${name}`);
  if (spawnSync(process.execPath, ['--expose-gc', outfile], { stdio: 'inherit', env }).status !== 0)
    process.exitCode = 1;
}

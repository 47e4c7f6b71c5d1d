import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../testing/scratch.js';
import { cgplan } from '../testing/cgplan.js';

const PODS = 'fixtures/simulations/throttled-at-80m/pods.yaml';

it('takes a load from flags, and writes the final tree with its statistics', () => {
  const folder = scratchFolder();
  const { status, stdout } = cgplan(['simulate', PODS, '--busy', '--duration', '10s', '--out', folder, '-o', 'json']);
  expect([status, JSON.parse(stdout).containers[0].cpu.averageMillicores]).toEqual([0, 80]);
  const stats = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('cpu.stat'));
  const throttled = stats
    .map((path) => readFileSync(join(folder, path), 'utf8'))
    .filter((text) => text.includes('nr_throttled 100\n'));
  expect(throttled).toEqual([expect.stringContaining('usage_usec 800000\n')]);
});

it('exits with 1 for a kill and 2 for bad usage', () => {
  expect(cgplan(['simulate', PODS, '--leak', '1Mi/s']).status).toBe(1);
  expect(cgplan(['simulate', PODS, '--cgroups', 'case.json']).status).toBe(2);
});

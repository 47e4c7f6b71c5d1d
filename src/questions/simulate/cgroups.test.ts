import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { formatCgroupSimulation, simulateCgroups } from '../../index.js';
import { problemsOf } from '../../input/text/testing/files.js';
import { comparisons, isWithinTolerance } from './testing/tolerance.js';

const RECORDINGS = JSON.parse(readFileSync('fixtures/recordings/kernel/enforcement.json', 'utf8'));

const simulated = (given) => simulateCgroups({ cgroups: { name: 'case.json', text: JSON.stringify(given) } });
const caseWith = (parts) => ({
  machine: { cpus: 2, memory: '1Gi' },
  cgroups: { '/a': {} },
  workloads: {},
  seconds: 1,
  ...parts,
});

it.each(RECORDINGS)('is within tolerance of Linux 6.12 on $name', (recording) => {
  const compared = comparisons(recording, simulated(recording).observed);
  expect(compared.length).toBeGreaterThan(0);
  expect(compared.filter((one) => !isWithinTolerance(recording, one))).toEqual([]);
});

it('prints the figures that are not 0', () => {
  const result = simulated(
    caseWith({ cgroups: { '/a': { 'cpu.max': '20000' } }, workloads: { '/a': { cpu: 'spin' } } }),
  );
  expect(formatCgroupSimulation(result)).toContain(
    'usage_usec 200000, user_usec 200000, nr_periods 10, nr_throttled 10,',
  );
});

it.each([
  [
    { cgroups: { '/a': { 'memory.max': '64Mi' } } },
    'refuses to write "64Mi" to memory.max: EINVAL',
    'cgroups./a.memory.max',
  ],
  [{ cgroups: { '/a': { 'cpu.mx': '1' } } }, 'ENOENT', 'cgroups./a.cpu.mx'],
  [{ cgroups: { '/a/b': {} } }, 'refuses to make "/a/b"', 'cgroups./a/b'],
  [{ cgroups: { '/a/../b': {} } }, 'is not the path of a cgroup', 'cgroups./a/../b'],
  [
    { workloads: Object.fromEntries(Array.from({ length: 21 }, (_, i) => [`/${i}`, { processes: 1000 }])) },
    '21000 processes',
    'workloads',
  ],
  [{ workloads: { '/b': {} } }, 'there is no cgroup "/b"', 'workloads./b'],
  [{ cgroups: { '/a': {}, '/a/b': {} }, workloads: { '/a': {} } }, 'has children', 'workloads./a'],
  [{ workloads: { '/a': { cpu: { workMs: -1, everyMs: 1 } } } }, 'too small', 'workloads./a.cpu.workMs'],
  [{ workloads: { '/a': { cpu: { workMs: 1, everyMs: 0.001 } } }, seconds: 1e6 }, 'million events', 'seconds'],
])('locates the fault in a case (%#)', (parts, message, field) => {
  expect(problemsOf(() => simulated(caseWith(parts)))).toMatchObject([
    { message: expect.stringContaining(message), location: { field } },
  ]);
});

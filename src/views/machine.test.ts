import { expect, test } from 'vitest';
import { cgplan } from '../cli/testing/cgplan.js';
import { listPresets } from '../input/machine/presets.js';
import { read } from '../input/machine/testing/machines.js';
import { hwloc2, lscpuE } from '../input/machine/testing/outputs.js';
import { onlineCpus } from '../model/machine.js';
import { machineText } from './machine.js';

test('a core is a column, and devices stand under their NUMA node', () => {
  expect(machineText(read(hwloc2), {})).toContain(
    [
      'NUMA node 1  socket 1  CPUs 1,3,5,7  7.91Gi (huge pages: 1 × 2Mi)',
      '  ┌─────┐',
      '  │ 1 3 │',
      '  │ 5 7 │',
      '  └─────┘',
      '  1 × nvidia.com/gpu',
    ].join('\n'),
  );
});

test('every preset shows each CPU once, within 100 columns', () => {
  for (const name of listPresets().keys()) {
    const lines = machineText(read(name), {}).split('\n');
    const drawn = lines.filter((line) => line.includes('│')).flatMap((line) => line.match(/\d+/g) ?? []);
    expect(
      drawn.map(Number).sort((a, b) => a - b),
      name,
    ).toEqual(onlineCpus(read(name)).list());
    expect(
      lines.filter((line) => line.length > 100),
      name,
    ).toEqual([]);
  }
});

test('the command lists presets, and converts standard input to JSON that it reads back', () => {
  expect(cgplan(['machine']).stdout).toMatch(/^xeon-2s-64 +64 +32 +2 +2 +189Gi/m);
  const { stdout } = cgplan(['machine', '-', 'swap=1Gi', '-o', 'json'], { input: lscpuE });
  expect(JSON.parse(stdout)).toMatchObject({
    num_cores: 8,
    num_physical_cores: 4,
    num_sockets: 2,
    swap_capacity: 2 ** 30,
  });
  expect(cgplan(['machine', '-', '-o', 'json'], { input: stdout })).toEqual({ status: 0, stdout, stderr: '' });
});

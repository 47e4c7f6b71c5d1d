import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listPresets } from './presets.js';
import { read } from './testing/machines.js';

test.each([...listPresets().keys()])('%s equals the recorded machine', (name) => {
  const recorded = read(readFileSync(`fixtures/recordings/machines/${name}.json`, 'utf8'));
  expect(read(name)).toEqual({ ...recorded, name });
});

test('with no source, the default machine serves and is listed as an assumption', () => {
  expect(read()).toMatchObject({
    name: 'xeon-2s-64',
    pageBytes: 4096,
    pidMax: 4194304,
    swap: 0,
    assumptions: ['the default machine, xeon-2s-64', 'a disk of 100Gi'],
  });
  expect(read()).not.toHaveProperty('defaultTasksMax');
});

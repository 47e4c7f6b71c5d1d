import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseSpan } from '../model/units.js';
import { scratchFolder } from '../testing/scratch.js';
import { cgplan } from './testing/cgplan.js';

const APP = 'examples/usage/app.yaml';

test.each([
  [['tune', APP, '--usage', 'examples/usage/cpu.csv', 'examples/usage/memory.csv'], 'Put --usage before each'],
  [['tune', APP, 'http://me:secret@127.0.0.1:1'], 'a URL is among the manifests'],
  [['simulate', APP, '--rate', '8/s', '--cpu-per-request', '20m'], 'write 20ms, or 20min'],
])('%j is told what was meant', (args, expected) => {
  const { status, stderr } = cgplan(args);
  expect([status, stderr]).toEqual([2, expect.stringContaining(expected)]);
  expect(stderr).not.toContain('secret');
});

test.each([
  ['kustomization.yaml', 'resources: [db.yaml]', 'to have it built'],
  ['cpu.json', '{"status": "success", "data": {"resultType": "matrix", "result": []}}', 'Put --usage before each'],
])('%s is no manifest, and is told its place', (name, text, expected) => {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  expect(cgplan(['render', path]).stderr).toContain(expected);
});

test("a span may be in Prometheus's weeks", () => expect(parseSpan('2w')).toBe(parseSpan('14d')));

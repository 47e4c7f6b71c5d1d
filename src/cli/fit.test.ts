import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch.js';
import { cgplan } from './testing/cgplan.js';

test('fit answers no with status 1, and yes with 0', () => {
  const pending = cgplan(['fit', 'fixtures/clusters/pending.yaml', '--feasible', '-o', 'json']);
  expect(pending.status).toBe(1);
  expect(JSON.parse(pending.stdout).pods).toMatchObject([{ name: 'default/web', node: null, feasible: [] }]);
  expect(cgplan(['fit', 'fixtures/clusters/pending.yaml', '--nodes', '1']).status).toBe(0);
});

test("a failing order is saved for run, and never over a user's file", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'failing-order.yaml'), 'mine');
  const { stderr } = cgplan(['fit', resolve('fixtures/clusters/numa.yaml'), '--orders', '20'], { cwd });
  expect(stderr).toContain('cgplan run failing-order-2.yaml');
  expect(readdirSync(cwd)).toHaveLength(2);
  expect(readFileSync(join(cwd, 'failing-order.yaml'), 'utf8')).toBe('mine');
  expect(cgplan(['run', 'failing-order-2.yaml'], { cwd }).stdout).toContain('TopologyAffinityError');
});

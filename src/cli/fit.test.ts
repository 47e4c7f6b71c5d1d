import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cgplan } from './testing/cgplan.js';

test('fit answers no with status 1, and yes with 0', () => {
  const pending = cgplan(['fit', 'fixtures/clusters/pending.yaml', '--feasible', '-o', 'json']);
  expect(pending.status).toBe(1);
  expect(JSON.parse(pending.stdout).pods).toMatchObject([{ name: 'default/web', node: null, feasible: [] }]);
  expect(cgplan(['fit', 'fixtures/clusters/pending.yaml', '--nodes', '1']).status).toBe(0);
});

test("a failing order is saved for run, and never over a user's file", () => {
  const cwd = mkdtempSync(join(tmpdir(), 'cgplan-fit-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'failing-order.yaml'), 'mine');
  const { stderr } = cgplan(['fit', resolve('fixtures/clusters/numa.yaml'), '--orders', '20'], { cwd });
  expect(stderr).toContain('cgplan run failing-order-2.yaml');
  expect(readdirSync(cwd)).toHaveLength(2);
  expect(readFileSync(join(cwd, 'failing-order.yaml'), 'utf8')).toBe('mine');
  expect(cgplan(['run', 'failing-order-2.yaml'], { cwd }).stdout).toContain('TopologyAffinityError');
});

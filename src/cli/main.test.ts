import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { pod } from '../questions/testing/ask.js';
import { BIN, cgplan, ENV } from './testing/cgplan.js';

const piped = (object, ...args) => cgplan(['render', '-', ...args], { input: JSON.stringify(object) });

test('yes is 0, no is 1, and bad input or usage is 2', () => {
  expect(piped(pod('p')).status).toBe(0);
  expect(piped(pod('p', { requests: { cpu: 100 } })).status).toBe(1);
  expect(piped(pod('p'), '--no-such-flag').status).toBe(2);
  const bad = piped(pod('p', { requests: { memory: '1GB' } }));
  expect([bad.status, bad.stdout]).toEqual([2, '']);
  expect(bad.stderr).toMatch(/^error: .*\n {2}<stdin>:1:\d+ {2}spec.containers\[0\].resources.requests.memory\n {2}\S/);
});

test('JSON has the promised shape', () => {
  const result = JSON.parse(piped(pod('p', { requests: { memory: '400m' } }), '-o', 'json').stdout);
  expect(Object.keys(result)).toEqual(
    expect.arrayContaining(['cgroups', 'cpuManagerState', 'memoryManagerState', 'allocatable']),
  );
  expect(result).toMatchObject({
    pods: [{ name: 'default/p', outcome: 'admitted', qosClass: 'Burstable' }],
    warnings: [{ id: 'fractional-bytes' }],
  });
});

test('a warning can be ignored, or made to fail the run', () => {
  const odd = pod('p', { requests: { memory: '400m' } });
  expect(piped(odd, '--strict')).toMatchObject({ status: 1, stderr: expect.stringContaining('[fractional-bytes]') });
  expect(piped(odd, '--strict', '--ignore', 'fractional-bytes')).toMatchObject({ status: 0, stderr: '' });
  expect(piped(odd, '--ignore', 'no-such-id').status).toBe(2);
});

test('control characters in names never reach the terminal', () => {
  const service = { apiVersion: 'v1', kind: 'Odd\x1b[2J', metadata: { name: 'a\x9b31m\x07' } };
  const { stdout, stderr } = piped({
    kind: 'List',
    items: [service, pod('p', {}, { nodeSelector: { 'k\x1b[0m': 'v' } })],
  });
  expect(stdout).toContain('Odd\\u001b[2J');
  expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test('a closed pipe leaves no trace', () => {
  const command = `"${process.execPath}" "${BIN}" render examples/shop.yaml --replicas 20 -o flat | head -1`;
  expect(spawnSync('sh', ['-c', command], { env: ENV, encoding: 'utf8' })).toMatchObject({
    stdout: 'pod:default/web-0 outcome = admitted\n',
    stderr: '',
  });
});

test('in JSON lines, a bad scenario takes its line and the rest still play', () => {
  const lines = [{ steps: [{ delete: { pod: 'x' } }] }, { steps: [{ create: pod('p') }] }].map((line) =>
    JSON.stringify(line),
  );
  const { status, stdout } = cgplan(['run', '-', '-o', 'jsonl'], { input: `${lines.join('\n')}\n` });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([{ error: expect.stringContaining('no pod default/x') }, { steps: [{ outcome: 'admitted' }] }]);
  expect(status).toBe(2);
});

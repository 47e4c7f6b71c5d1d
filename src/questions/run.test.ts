import { expect, test } from 'vitest';
import { formatTimeline } from '../index.js';
import { app, played, pod, podWith, resize, SMALL_MACHINE, timelineOf } from './testing/ask.js';

const told = (steps) => [...formatTimeline(timelineOf({ node: { machine: SMALL_MACHINE }, steps }))].join('');

test('a pod that cannot be decoded is known under its own namespace', () => {
  const create = podWith('bad', { containers: [app({ limits: { memory: '1GB' } })] }, { namespace: 'shop' });
  expect(played([{ create }, { delete: { pod: 'shop/bad' } }])).toMatchObject([
    { subject: 'shop/bad', outcome: 'invalid' },
    { outcome: 'failed', code: 404 },
  ]);
});

test("a second pod of the same name is refused, and the first one's containers can still be named", () => {
  const twin = podWith('p', { containers: [app({}, { name: 'other' })] });
  const steps = played([{ create: pod('p') }, { create: twin }, { restartContainer: { pod: 'p', container: 'app' } }]);
  expect(steps.map(({ outcome }) => outcome)).toEqual(['admitted', 'invalid', 'done']);
});

test('a soft threshold without a grace period takes nothing from allocatable', () => {
  const kubelet = {
    evictionSoft: { 'memory.available': '1Gi' },
    evictionSoftGracePeriod: { 'memory.available': '0s' },
  };
  const timeline = timelineOf({ node: { machine: SMALL_MACHINE, kubelet }, steps: [] });
  expect(timeline.atEnd().allocatable.memory).toBe('16284Mi');
});

test('a memory limit that lost its unit gets a warning', () => {
  const warningsOf = (memory) => timelineOf({ steps: [{ create: pod('p', { limits: { memory } }) }] }).warnings;
  expect(warningsOf(512)).toMatchObject([{ id: 'memory-limit-tiny', remedy: expect.stringContaining('512Mi') }]);
  expect(warningsOf('512Mi')).toEqual([]);
});

test('the story says when a resize is accepted but held back', () => {
  const text = told([
    { create: pod('p', { requests: { memory: '1Mi' }, limits: { memory: '1Gi' } }) },
    { setUsage: { pod: 'p', container: 'app', memory: '800Mi' } },
    resize('p', { limits: { memory: '500Mi' } }),
  ]);
  expect(text).toContain('resize default/p: resized, but not yet applied');
});

test("the story of a waiting pod-level resize gives the pod's own amounts", () => {
  const text = told([
    { create: pod('hog', { requests: { cpu: 14 } }) },
    { create: pod('p', {}, { resources: { limits: { cpu: 2 } } }) },
    { resize: { pod: 'p', patch: { spec: { resources: { requests: { cpu: 4 }, limits: { cpu: 4 } } } } } },
  ]);
  expect(text).toContain('Pod: allocated cpu 2; applied limits cpu 2');
});

import { expect, test } from 'vitest';
import { manifestOf as podOf } from '../../kubelet/managers/testing/rig.js';
import { pod } from '../testing/ask.js';
import { explained, renderedAfter } from './testing/apply.js';

const machine = ['vm-2s-16'];
const pinned = (cpu: number | string, memory = '1Gi') => ({ cpu, memory });
const alignedIn = ({ placement }) => placement.containers.at(-1).alignment.map(({ aligned }) => aligned);

test('a pinned container is told why it is there, and that it shares a core', () => {
  const explanation = explained([podOf('a', { app: pinned(4) }), podOf('p', { app: pinned(3) })], {
    machine,
    kubelet: ['static'],
    pod: 'p',
  });
  expect(explanation.text).toContain('app is pinned to CPUs 8-10');
  expect(explanation.text).toContain(
    'NUMA node 1 was the lowest-numbered with room for 3 CPUs and 1Gi of memory; node 0 had 2 CPUs free.',
  );
  expect(explanation.text).toContain('others can run on CPU 11');
  expect([alignedIn(explanation), explanation.fixes]).toEqual([[false, true, true], []]);
});

test('a request that spans caches is aligned by NUMA node but not by cache', () => {
  const explanation = explained([podOf('p', { app: pinned(24) })], {
    machine: ['epyc-2s-nps4-256'],
    kubelet: ['static'],
  });
  expect(alignedIn(explanation)).toEqual([true, false, true]);
});

test('best-effort says what kept it from doing better', () => {
  const options = {
    machine,
    kubelet: ['static'],
    set: ['topologyManagerPolicy=best-effort'],
    device: ['a.io/gpu=2@1'],
    pod: 'p',
  };
  const explanation = explained(
    [podOf('a', { app: pinned(8) }), podOf('p', { app: { ...pinned(2), 'a.io/gpu': 1 } })],
    options,
  );
  expect(explanation.text).toMatch(/No ideal placement existed.*free in different places/);
  expect(explanation.text).toContain('CPUs on 0, memory on 1, a.io/gpu on 1');
  expect(explanation.text).toContain('a real kubelet picks at random');
});

test('a bubble is explained once, with its waste', () => {
  const { placement, text } = explained([podOf('p', { pod: pinned(4, '2Gi'), app: pinned(2) })], {
    machine,
    kubelet: ['pod-scope'],
  });
  expect(placement).toMatchObject({
    where: expect.stringContaining('room for 4 CPUs'),
    containers: [{ kind: 'slice', where: undefined }],
  });
  expect(text).toContain('The pod holds CPUs 4-5 and 1Gi of memory that none of its running containers may use.');
});

test.each([
  ['the default policy', { app: pinned(2) }, {}, 'policy'],
  ['a fraction of a CPU', { app: pinned('1500m') }, { kubelet: ['static'] }, 'resources'],
  ['pod-level resources', { pod: pinned(2), app: pinned(2) }, { kubelet: ['static'] }, 'setting'],
  [
    'pod-level resources on 1.34',
    { pod: pinned(2), app: {} },
    { kubelet: ['static'], kubernetes: '1.34' },
    'version + setting + scope',
  ],
  ['a fractional budget', { pod: pinned('2500m'), app: {} }, { kubelet: ['pod-scope'] }, 'resources'],
])('a pod that %s keeps from being pinned gets a fix that pins it', (_, shape, more, kinds) => {
  const [pods, options] = [[podOf('p', shape)], { machine, ...more }];
  const explanation = explained(pods, options);
  expect(explanation.kinds[0]).toBe(kinds);
  expect(renderedAfter(pods, options, 'p', explanation.fixes[0]).cpuManagerState.entries.p.app).toMatch(/^\d+-\d+$/);
});

test('an ordinary pod on an ordinary node gets one line and no advice', () => {
  const { text, fixes } = explained([pod('p', { requests: { cpu: '100m' } })], { machine, pod: 'p' });
  expect(text).toContain(
    'Placement app is not pinned and shares CPUs 0-15: cpuManagerPolicy is none, not static. pod default/p',
  );
  expect(fixes).toEqual([]);
});

test('without --pod, the pods that do not run are pointed out', () => {
  const { text } = explained([pod('a'), pod('b', { requests: { cpu: 99 } })], { machine });
  expect(text).toContain('1 pod does not run. To see why, and what would help: --pod default/b');
});

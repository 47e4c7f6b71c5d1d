import { expect, test } from 'vitest';
import { app, played, pod, podWith, resize, SMALL_MACHINE, timelineOf } from '../questions/testing/ask.js';

const pinned = { create: pod('p', { limits: { cpu: 2, memory: '1Gi' } }) };
const outcomes = (steps) => steps.map(({ outcome }) => outcome);
const restart = (changes = {}) => ({ restartKubelet: changes });

test('a new CPU policy stops the kubelet until its checkpoint is deleted', () => {
  const steps = played([
    pinned,
    restart({ kubelet: 'static' }),
    { create: pod('q') },
    { delete: { pod: 'p' } },
    restart({ deleteCheckpoints: true }),
    pinned,
  ]);
  expect(outcomes(steps)).toEqual(['admitted', 'failed', 'failed', 'done', 'done', 'admitted']);
  expect(steps[1].message).toContain('please drain this node and delete the CPU manager checkpoint file');
  expect(steps[5].cgroups['container:default/p/app'].files['cpu.max']).toBe('max 100000');
});

test('a restart rewrites kubepods and leaves the pods alone', () => {
  const step = played([pinned, restart({ kubelet: { kubeReserved: { memory: '1Gi' }, podPidsLimit: 100 } })])[1];
  expect(step.writes).toEqual([
    { op: 'write', owner: 'kubepods', file: 'memory.max', from: `${16 * 2 ** 30}`, to: `${15 * 2 ** 30}` },
  ]);
});

test('a running pod that no longer fits is killed', () => {
  const step = played([pinned, restart({ kubelet: { kubeReserved: { cpu: '15' } } })])[1];
  expect([step.ok, step.effects[0].event, step.effects[0].reason]).toEqual([false, 'killed', 'OutOfcpu']);
  expect(step.cgroups['pod:default/p']).toBeUndefined();
});

test('a checkpoint that 1.36 wrote with pod-level managers on cannot be read by 1.35', () => {
  expect(outcomes(played([restart({ kubernetes: '1.35', kubelet: 'static' })], { kubelet: 'pod-scope' }))).toEqual([
    'failed',
  ]);
});

test("1.37's checkpoint can be read by 1.36", () => {
  const steps = played([pinned, restart({ kubernetes: '1.36' })], { kubernetes: '1.37', kubelet: 'static' });
  expect(steps[0].cpuManagerState).toHaveProperty('dataChecksum');
  expect(steps[1]).toMatchObject({ outcome: 'done', effects: [] });
});

test('a pod whose bubble has shared containers is warned of, then killed', () => {
  const create = podWith('p', { resources: { limits: { cpu: 4, memory: '1Gi' } }, containers: [app()] });
  const steps = played([{ create }, restart()], { kubelet: 'pod-scope' });
  expect(steps[0].warnings.map(({ id }) => id)).toContain('restart-kills-pod');
  expect(steps[1].effects[0]).toMatchObject({ event: 'killed', reason: 'TopologyAffinityError' });
});

test('turning MemoryQoS off leaves its values, until 1.37', () => {
  const burstable = { create: pod('p', { requests: { memory: '1Gi' } }) };
  const off = restart({ kubelet: { featureGates: { MemoryQoS: false } } });
  const protection = (kubernetes) =>
    played([burstable, off], { kubernetes, kubelet: 'memory-qos' })[1].cgroups.kubepods.files['memory.min'];
  expect([protection('1.36'), protection('1.37')]).toEqual([`${2 ** 30}`, '0']);
});

test('a change of driver is not guessed at', () => {
  const steps = played([pinned, restart({ kubelet: { cgroupDriver: 'cgroupfs' } }), { create: pod('q') }]);
  expect(outcomes(steps)).toEqual(['admitted', 'undecided', 'admitted']);
});

const requesting = (name, cpu) => ({ create: pod(name, { requests: { cpu } }) });
const grow = (name, cpu) => resize(name, { requests: { cpu } });

test('a restart counts one admission for each pod, and none for a resize that goes on waiting', () => {
  const steps = [requesting('hog', 14), requesting('a', 1), grow('a', 3), restart()];
  const timeline = timelineOf({ node: { machine: SMALL_MACHINE }, steps });
  expect(outcomes([...timeline.steps])).toEqual(['admitted', 'admitted', 'deferred', 'done']);
  expect(timeline.atEnd().metrics).toContain('kubelet_topology_manager_admission_requests_total 2');
});

test('a waiting resize goes through after a restart that makes room', () => {
  const steps = [requesting('hog', 13), requesting('a', 1), grow('a', 3), restart({ kubelet: {} })];
  const { effects } = played(steps, { kubelet: { kubeReserved: { cpu: '2' } } })[3];
  expect(effects).toEqual([{ pod: 'default/a', event: 'resized', restarted: [] }]);
});

test('resizes keep their place in the queue across a restart', () => {
  const pods = [requesting('hog', 14), requesting('a', 1), requesting('b', 1)];
  const steps = played([...pods, grow('b', 9), grow('a', 9), restart(), { delete: { pod: 'hog' } }]);
  expect(steps[6].effects.map(({ pod }) => pod)).toEqual(['default/b']);
});

test('a shrink that is not yet applied frees no room across a restart', () => {
  const steps = played([
    { create: pod('p', { requests: { memory: '10Gi' }, limits: { memory: '11Gi' } }) },
    { setUsage: { pod: 'p', container: 'app', memory: '9Gi' } },
    resize('p', { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } }),
    restart(),
    { create: pod('q', { requests: { memory: '10Gi' } }) },
  ]);
  expect(steps[4].reason).toBe('OutOfmemory');
});

test('a restart that names another reserved cgroup writes to that one', () => {
  const reserving = (systemReservedCgroup) => ({
    enforceNodeAllocatable: ['pods', 'system-reserved'],
    systemReserved: { cpu: '1' },
    systemReservedCgroup,
  });
  const [{ cgroups }] = played([restart({ kubelet: reserving('/daemons.slice') })], {
    kubelet: reserving('/system.slice'),
  });
  expect(cgroups['system-reserved']).toMatchObject({ path: '/daemons.slice', files: { 'cpu.weight': '39' } });
});

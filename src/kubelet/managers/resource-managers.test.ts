import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CpuSet } from '../../model/cpuset.js';
import { idsOf, POD_SCOPE, Rig, type Shape, STATIC, STATIC_CPU } from './testing/rig.js';

const GI = 2 ** 30;
const pinned = (cpu: number | string, memory = '1Gi') => ({ cpu, memory });
const MIXED = { pod: pinned(4, '4Gi'), 'sidecar log': {}, app: pinned(2, '2Gi') };
const CONTAINER_SCOPE = { ...POD_SCOPE, topologyManagerScope: 'container' };

describe('occupancy', () => {
  test('shows a bubble with its slices and pool', () => {
    const rig = new Rig(POD_SCOPE);
    rig.admit('a', MIXED);
    const { pods, nodes, sharedCpus } = rig.occupancy();
    expect(pods).toMatchObject([
      {
        pod: 'default/a',
        bubble: { cpus: '2-5', pool: '4-5', mems: '0', memory: [{ type: 'memory', bytes: 4 * GI }] },
        containers: [
          { name: 'log', kind: 'pool', cpus: '4-5' },
          { name: 'app', kind: 'slice', cpus: '2-3' },
        ],
        wastedCpus: '',
        wastedMemory: [],
      },
    ]);
    expect([sharedCpus, nodes[0].freeCpus, nodes[0].memoryGroup, nodes[1].freeCpus]).toEqual([
      '0-1,6-15',
      '6-7',
      '0',
      '8-15',
    ]);
    expect(['log', 'app'].map((name) => rig.managers.placementOf(rig.pod('a'), name).exclusive)).toEqual([false, true]);
  });

  test('counts as wasted what a bubble holds for nobody', () => {
    const rig = new Rig(POD_SCOPE);
    rig.admit('a', { pod: pinned(3, '3Gi'), app: pinned(2) });
    expect(rig.occupancy().pods[0]).toMatchObject({
      wastedCpus: '4',
      wastedMemory: [{ type: 'memory', bytes: 2 * GI }],
    });
  });

  test('counts the memory of a deleted pod as free while the checkpoint still lists it', () => {
    const rig = new Rig(STATIC, { device: ['a.io/gpu=2@0'] });
    const empty = rig.occupancy();
    rig.admit('a', { app: { ...pinned(2), 'a.io/gpu': 1 } });
    expect(rig.occupancy().nodes[0].devices).toEqual([{ resource: 'a.io/gpu', total: 2, free: 1 }]);
    rig.kubelet.remove('a');
    expect(rig.occupancy()).toEqual(empty);
    expect(Object.keys(rig.state('memory').entries)).toEqual(['a']);
  });
});

test.each<[object, Shape, string]>([
  [{}, { app: pinned(2) }, 'cpuManagerPolicy is none, not static'],
  [
    STATIC,
    { 'init injected': {}, app: pinned(2) },
    'this one is Burstable, because init container injected has no cpu limit',
  ],
  [STATIC, { app: pinned('1500m') }, 'its request of 1500m CPU is not a whole number'],
  [STATIC, MIXED, 'the feature gate PodLevelResourceManagers is off'],
  [POD_SCOPE, { ...MIXED, pod: pinned('3500m', '4Gi') }, "the pod's budget of 3500m CPU is not a whole number"],
  [POD_SCOPE, { pod: pinned(2), app: {} }, "shares what the slices leave of its pod's bubble"],
  [
    { ...POD_SCOPE, memoryManagerPolicy: 'None', topologyManagerPolicy: 'none' },
    { pod: pinned(2), app: {} },
    'topology policy none gives the pod no bubble',
  ],
])('why a container is not pinned (%#)', (config, shape, why) => {
  const rig = new Rig(config);
  rig.admit('a', shape);
  expect(rig.managers.whyNotPinned(rig.pod('a'), 'app')).toContain(why);
});

test('1.37 admits the bare container that 1.36 rejects', () => {
  const shape = { pod: pinned(4, '4Gi'), 'sidecar infra': pinned(2, '2Gi'), app: {} };
  const { warnings } = new Rig(CONTAINER_SCOPE).admit('a', shape);
  expect(warnings).toContainEqual(
    expect.objectContaining({ id: 'bare-container-rejected', remedy: expect.stringMatching(/1\.37.*None/) }),
  );
  const rig = new Rig(CONTAINER_SCOPE, { kubernetes: '1.37' });
  expect(rig.admit('a', shape).outcome).toBe('admitted');
  expect(Object.keys(rig.state('memory').entries.a)).toEqual(['infra']);
});

test('up to 1.35 a device also offers nodes that lack it, and best-effort can then leave its node out', () => {
  const nodesOf = (kubernetes: string) => {
    const config = { ...STATIC_CPU, topologyManagerPolicy: 'best-effort' };
    const rig = new Rig(config, { kubernetes, machine: ['xeon-4s-ring-64'], device: ['a.io/gpu=1@3'] });
    rig.admit('a', { app: { ...pinned(20), 'a.io/gpu': 1 } });
    return `${rig.managers.alignmentsOf(rig.pod('a'))[0]!.hint.nodes}`;
  };
  expect(['1.35', '1.36'].map(nodesOf)).toEqual(['0-1', '3']);
});

test('a choice among devices is noted only where it can change later placements', () => {
  const idsWith = (config: object) =>
    idsOf(new Rig(config, { device: ['a.io/gpu=2@0,2@1'] }).admit('a', { app: { 'a.io/gpu': 1 } }));
  expect([idsWith({}), idsWith(STATIC)]).toEqual([['random-choice'], []]);
});

test('a pod with a bubble is admitted without its devices, and fails when a container starts', () => {
  const rig = new Rig(POD_SCOPE, { device: ['a.io/dongle=1'] });
  const pod = rig.store('a', { pod: pinned(2), app: { ...pinned(2), 'a.io/dongle': 2 } });
  expect(idsOf(rig.managers.admit(pod, 'create'))).toEqual(['devices-assigned-late']);
  expect(rig.managers.startContainers(pod)).toBe(
    'requested number of devices unavailable for a.io/dongle. Requested: 2, Available: 1',
  );
});

test('where the kubelet would crash the outcome is undecided, and nothing has changed', () => {
  const rig = new Rig(STATIC);
  rig.admit('old', { app: pinned(2) });
  rig.kubelet.remove('old');
  const before = [rig.managers.checkpoints(), rig.managers.metrics()];
  const verdict = rig.admit('a', { first: pinned(2), app: { ...pinned(2), 'hugepages-32Mi': '32Mi' } });
  expect(verdict).toMatchObject({ outcome: 'undecided', message: expect.stringContaining('would crash') });
  expect([rig.managers.checkpoints(), rig.managers.metrics()]).toEqual(before);
});

test('an admission that takes a real kubelet seconds is answered, with a warning', () => {
  const idsWith = (app: Shape[string]) =>
    idsOf(
      new Rig({ ...STATIC, topologyManagerPolicy: 'restricted' }, { machine: ['epyc-2s-nps4-256'] }).admit('a', {
        app,
      }),
    );
  expect([idsWith(pinned(4)), idsWith({ ...pinned(4), 'hugepages-2Mi': '2Mi' })]).toEqual([[], ['kubelet-stalls']]);
});

describe('PodResources and metrics', () => {
  test.each([
    [
      '1.36',
      { containers: [{ cpuIds: ['4', '5'] }, { cpuIds: ['2', '3'] }] },
      'resource_manager_container_assignments',
    ],
    [
      '1.37',
      { cpuIds: ['2', '3', '4', '5'], containers: [{ name: 'log' }, { cpuIds: ['2', '3'] }] },
      'kubelet_resource_manager_container_assignments_total',
    ],
  ])('of a bubble in %s', (kubernetes, listed, metric) => {
    const rig = new Rig(POD_SCOPE, { kubernetes });
    rig.admit('a', MIXED);
    const [pod] = rig.managers.podResources(rig.kubelet.pods()).List.podResources!;
    expect(pod).toMatchObject(listed);
    expect(['cpuIds' in pod!, 'memory' in pod!.containers[0]!]).toEqual([kubernetes === '1.37', kubernetes === '1.36']);
    expect(rig.managers.metrics().filter(({ name }) => name === metric)).toHaveLength(4);
  });

  test('a device has one element for each of its NUMA nodes, and node 0 is written as nothing', () => {
    const { managers } = new Rig({}, { device: ['a.io/gpu=1@0,1@1', 'a.io/key=1'] });
    const { devices } = managers.podResources([]).GetAllocatableResources;
    expect(devices!.map(({ topology }) => topology)).toEqual([{ nodes: [{}] }, { nodes: [{ ID: '1' }] }, undefined]);
  });

  test('the gauges drift when the CPUs of an init container are reused, and an emptied node keeps its figure', () => {
    const rig = new Rig(STATIC);
    rig.admit('a', { 'init setup': pinned(2), app: pinned(2) });
    rig.kubelet.remove('a');
    const gauges = rig.managers.metrics().filter(({ type }) => type === 'gauge');
    expect(gauges.map(({ value }) => value)).toEqual([2, 12_000, 2]);
    expect(rig.managers.metricWarnings()).toMatchObject([{ id: 'cpu-gauges-drift' }]);
  });
});

test('after any history, forks are untouched, no CPU is held twice, the state restores, and all of it comes back', () => {
  const container = fc.record({
    cpu: fc.constantFrom(1, 2, 3, '500m'),
    memory: fc.constantFrom('1Gi', '5Gi'),
    'a.io/gpu': fc.nat(1),
  });
  const shape = fc.record({ 'init i': container, 'sidecar s': container, app: container }, { requiredKeys: ['app'] });
  const config = fc.record({
    topologyManagerPolicy: fc.constantFrom('none', 'restricted', 'single-numa-node'),
    topologyManagerScope: fc.constantFrom('container', 'pod'),
  });
  const steps = fc.array(fc.oneof({ arbitrary: shape, weight: 3 }, fc.nat(5)), { maxLength: 10 });
  fc.assert(
    fc.property(config, steps, (policies, history) => {
      const settings = { ...STATIC, ...policies };
      const more = { device: ['a.io/gpu=2@0,2@1'] };
      const rig = new Rig(settings, more);
      const empty = rig.occupancy();
      const forks = history.map((step, index) => {
        if (typeof step === 'number') rig.kubelet.remove(`p${step}`);
        else rig.admit(`p${index}`, step as Shape);
        return { fork: rig.managers.fork(), pods: rig.kubelet.pods(), seen: JSON.stringify(rig.occupancy()) };
      });
      const held = rig.managers
        .occupancy(rig.kubelet.pods())
        .pods.flatMap(({ containers }) => CpuSet.of(containers.flatMap(({ cpus }) => cpus?.list() ?? [])).list());
      expect([...held, ...rig.managers.sharedCpus.list()].sort((a, b) => a - b)).toEqual(CpuSet.parse('0-15').list());
      expect(() => new Rig(settings, more, rig.managers.checkpoints())).not.toThrow();
      for (const { uid } of rig.kubelet.pods()) rig.kubelet.remove(uid);
      expect(rig.occupancy()).toEqual(empty);
      for (const { fork, pods, seen } of forks) expect(JSON.stringify(fork.occupancy(pods))).toBe(seen);
    }),
    { seed: 1, numRuns: 60 },
  );
});

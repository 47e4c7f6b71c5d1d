import { describe, expect, test } from 'vitest';
import { problemsOf } from '../../input/text/testing/files.js';
import type { FitProgress } from './result.js';
import {
  fates,
  fitOf,
  fitOfFixture,
  NUMA,
  node,
  ownedBy,
  pinned,
  pod,
  pool,
  priorityClass,
  warningIds,
  workload,
} from './testing/cluster.js';

const ZONE = 'topology.kubernetes.io/zone';
const RUNNING = { phase: 'Running' };
const required = (app: string, topologyKey = 'kubernetes.io/hostname') => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
});
const lastSetback = (objects: object[]) => fitOf(objects).workloads.at(-1)!.setbacks[0]!;

describe('the fixtures', () => {
  test('3.7 + 0.5 is more than 4 CPUs', () => {
    const result = fitOfFixture('pending.yaml');
    expect(result.fits).toBe(false);
    expect(result.pods).toEqual([
      {
        name: 'default/web',
        outcome: 'pending',
        node: null,
        message:
          '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.',
      },
    ]);
    const holders = [
      { workload: 'Pod default/database', pods: 1, amount: 2500 },
      { workload: 'Pod default/search', pods: 1, amount: 1200 },
    ];
    const shortages = [{ resource: 'cpu', requested: 3700, request: 500, allocatable: 4000, holders }];
    expect(result.workloads[2]!.setbacks).toMatchObject([
      {
        nearest: [{ node: 'worker', obstacle: { filter: 'resources', shortages } }],
        prospect: { ever: true, nodes: 1 },
      },
    ]);
    expect(result.resources[0]).toMatchObject({
      resource: 'cpu',
      free: 300,
      stranded: 300,
      strandedBy: [{ cause: 'cpu', nodes: 1 }],
    });
  });

  test('a Job waits beside a Deployment, though the cluster as a whole has the room', () => {
    const result = fitOfFixture('thumbnails.yaml', { addNodes: true, headroom: ['thumbnail-api'] });
    expect(Object.values(fates(result))).toEqual(['worker-a', 'worker-b', 'worker-a', 'worker-b', 'pending']);
    expect(result.workloads[0]!.requests).toEqual({ cpu: 600, memory: 640 * 2 ** 20 });
    expect(result.resources[0]).toMatchObject({ free: 1200, stranded: 400 });
    expect(result.headroom).toMatchObject([{ more: 1, next: { outcome: 'pending' } }]);
    expect(result.nodesToAdd).toEqual([{ pool: 'small', nodes: 1, total: 3, helped: 1, left: [] }]);
  });

  test('the scheduler accepts a pod that the kubelet rejects', () => {
    const result = fitOfFixture('numa.yaml');
    expect(result.pods[2]).toEqual({
      name: 'default/database-0',
      outcome: 'rejected',
      node: 'numa-0',
      reason: 'TopologyAffinityError',
      message: 'Resources cannot be allocated with Topology locality',
    });
    expect(result.workloads[1]!.setbacks[0]).toMatchObject({
      numa: [{ free: { cpu: 2000 } }, { free: { cpu: 4000 } }],
      prospect: { ever: true },
    });
    expect(result.warnings).toMatchObject([{ id: 'rejection-loop', message: expect.stringContaining('without end') }]);
    expect(result.nodes[0]!.requested.cpu).toBe(8000);
  });
});

describe('the queue', () => {
  test('takes higher priorities first, so that new pods do not evict one another', () => {
    const result = fitOf([
      node('a'),
      priorityClass('high', 10),
      pod('low', { cpu: '3' }),
      pod('high', { cpu: '3' }, { priorityClassName: 'high' }),
    ]);
    expect(fates(result)).toEqual({ low: 'pending', high: 'a' });
  });

  test('tries a pod again once the pod that it must be near has come', () => {
    const near = (name: string, app: string) =>
      workload('Deployment', name, 1, {}, { affinity: { podAffinity: required(app) } });
    const db = workload('Deployment', 'db', 1, { cpu: '6' });
    const result = fitOf([node('a'), node('b', { cpu: '8' }), near('proxy', 'web'), near('web', 'db'), db]);
    expect(Object.values(fates(result))).toEqual(['b', 'b', 'b']);
  });

  test('gives the room that an eviction leaves over to a pod that waited', () => {
    const patient = { ...priorityClass('patient', 20), preemptionPolicy: 'Never' };
    const result = fitOf([
      ...[node('a'), patient, priorityClass('high', 10), pod('old', { cpu: '4' }, { nodeName: 'a' })],
      ...[
        pod('first', { cpu: '2' }, { priorityClassName: 'patient' }),
        pod('second', { cpu: '2' }, { priorityClassName: 'high' }),
      ],
    ]);
    expect(fates(result)).toEqual({ first: 'a', second: 'preempts' });
    expect(result.pods[1]).toMatchObject({ node: null, nominatedNode: 'a', victims: ['default/old'] });
  });

  test('leaves a gated pod Pending, and skips the scheduler for a template that names a node', () => {
    const gated = pod('gated', {}, { schedulingGates: [{ name: 'example.com/queue' }] });
    const result = fitOf([
      node('a'),
      node('b', {}, {}, { unschedulable: true }),
      gated,
      workload('Deployment', 'web', 1, {}, { nodeName: 'b' }),
    ]);
    expect(result.pods).toMatchObject([{ outcome: 'pending', reason: 'SchedulingGated' }, { node: 'b' }]);
  });

  test('reports the replicas that a quota refuses', () => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { pods: '2' } } };
    const { workloads } = fitOf([node('a'), quota, workload('Deployment', 'web', 5, {})]);
    expect(workloads).toMatchObject([{ placed: 2, setbacks: [{ outcome: 'invalid', pods: 3 }] }]);
  });

  test('reports progress', () => {
    const seen: FitProgress[] = [];
    fitOf([node('a', { pods: '5000' }), workload('Deployment', 'web', 2500, {})], {
      onProgress: (progress) => seen.push(progress),
    });
    expect(seen.filter(({ task }) => task === 'Placing pods').map(({ done, total }) => `${done}/${total}`)).toEqual([
      '0/2500',
      '1000/2500',
      '2000/2500',
    ]);
  });
});

describe('DaemonSets', () => {
  const agent = workload('DaemonSet', 'agent', undefined, { cpu: '1' }, { nodeSelector: { os: 'linux' } });
  const linux = (name: string, spec = {}) => node(name, {}, { os: 'linux' }, spec);

  test('take their room first, on every node that they match', () => {
    const tainted = linux('tainted', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
    const result = fitOf([
      linux('a'),
      linux('cordoned', { unschedulable: true }),
      tainted,
      node('other', { cpu: '2' }),
      pod('big', { cpu: '4' }),
      agent,
    ]);
    expect(fates(result)).toEqual({ big: 'pending', 'agent-a': 'a', 'agent-cordoned': 'cordoned' });
    expect(result.workloads[0]!.setbacks[0]!.prospect).toMatchObject({
      cause: 'too-large',
      node: 'a',
      shortages: [{ requested: 1000 }],
    });
  });

  test('skip a node that has their pod, and wait on one that is full', () => {
    const running = pod(
      'agent-x',
      { cpu: '1' },
      { nodeName: 'a', nodeSelector: { os: 'linux' } },
      ownedBy('DaemonSet', 'agent', { app: 'agent' }),
      RUNNING,
    );
    expect(fates(fitOf([linux('a'), linux('b'), running, pod('big', { cpu: '4' }, { nodeName: 'b' }), agent]))).toEqual(
      { 'agent-b': 'pending' },
    );
  });

  test('can lose their room to a pod of higher priority', () => {
    const result = fitOf([
      linux('a'),
      priorityClass('high', 10),
      agent,
      pod('big', { cpu: '4' }, { priorityClassName: 'high' }),
    ]);
    expect(fates(result)).toEqual({ 'agent-a': 'preempted', big: 'preempts' });
  });
});

describe('a live cluster', () => {
  const replica = (name: string, nodeName?: string, phase = 'Running') =>
    pod(
      name,
      { cpu: '1' },
      { nodeName },
      ownedBy('ReplicaSet', 'web-5d8f', { app: 'web', 'pod-template-hash': '5d8f' }),
      { phase },
    );

  test("has its pods grouped under their Deployment, and a finished pod's node need not exist", () => {
    const { workloads } = fitOf([
      node('a'),
      replica('x', 'a'),
      replica('y', undefined, 'Pending'),
      replica('z', 'gone', 'Failed'),
    ]);
    expect(workloads).toMatchObject([{ kind: 'Deployment', name: 'default/web', bound: 1, unbound: 1, placed: 1 }]);
  });

  test('gains only the replicas that a Deployment lacks', () => {
    const result = fitOf([
      node('a'),
      workload('Deployment', 'web', 3, { cpu: '1' }),
      replica('x', 'a'),
      replica('y', 'a'),
    ]);
    expect(result.pods).toHaveLength(1);
    expect(warningIds(result)).toEqual([]);
  });

  test('has its kubelets consulted on the Nodes that a pool describes', () => {
    const live = node('a', { cpu: '14' }, { kind: 'numa' });
    const nodes = [
      { ...live, status: { ...live.status, capacity: { cpu: '16' } } },
      node('b', { cpu: '1' }, { kind: 'numa' }),
    ];
    const bound = [pod('x', pinned(4), { nodeName: 'a' }), pod('y', pinned(4), { nodeName: 'a' })];
    const objects = [...nodes, ...bound, pod('db', pinned(6))];
    expect(fates(fitOf(objects))).toEqual({ db: 'a' });
    const result = fitOf([...objects, pool('numa', { ...NUMA, nodeSelector: { kind: 'numa' } })]);
    expect(fates(result)).toEqual({ db: 'rejected' });
    expect(result.nodes.map(({ kubeletKnown }) => kubeletKnown)).toEqual([true, false]);
    expect(result.warnings.map(({ message }) => message)).toEqual([
      'Node b does not have the 16 CPUs of vm-2s-16, so no kubelet is consulted there',
      expect.stringMatching(/^Node a has allocatable memory of 8Gi, but/),
    ]);
    const set = Object.entries(NUMA.kubelet).map(([field, value]) => `${field}=${value}`);
    expect(fates(fitOf(objects, { machine: ['vm-2s-16'], set }))).toEqual({ db: 'rejected' });
  });
});

describe('pools', () => {
  test('give their nodes names, labels, taints and zones', () => {
    const gpu = pool('gpu', {
      count: 3,
      machine: 'vm-4',
      zones: ['x', 'y'],
      labels: { tier: 'gpu' },
      taints: [{ key: 'gpu', effect: 'NoSchedule' }],
    });
    const spec = {
      tolerations: [{ key: 'gpu', operator: 'Exists' }],
      nodeSelector: { tier: 'gpu', [ZONE]: 'x', 'kubernetes.io/os': 'linux' },
    };
    const { pods } = fitOf([gpu, pod('in', {}, spec), pod('out', {})], { feasible: true });
    expect(pods.map(({ feasible }) => feasible)).toEqual([['gpu-0', 'gpu-2'], []]);
  });

  test.each([
    [{}, []],
    [{ machine: ['vm-4'] }, ['node-0']],
    [{ nodes: 2 }, ['node-0', 'node-1']],
  ])('the options %j make the nodes %j', (options, names) => {
    expect(fitOf([pod('web', {})], options).nodes.map(({ name }) => name)).toEqual(names);
  });

  test('a replaced pod can reach a node with the same score, and a bare pod cannot', () => {
    const plain = pool('plain', { ...NUMA, count: 1, kubelet: { reservedSystemCPUs: '0-1' } });
    const nodes = [pool('numa', { ...NUMA, count: 1 }), plain];
    const result = fitOf([...nodes, workload('Deployment', 'db', 1, pinned(10))]);
    expect(result.pods).toMatchObject([{ outcome: 'placed', node: 'plain-0', rejectedBy: ['numa-0'] }]);
    expect(warningIds(result)).toEqual(['rejected-before-placed']);
    expect(fates(fitOf([...nodes, pod('db', pinned(10))]))).toEqual({ db: 'rejected' });
  });

  test('one that selects no Node is refused, unless others describe them all', () => {
    const objects = [node('a'), pool('numa', { nodeSelector: { kind: 'numa' } })];
    expect(() => fitOf(objects)).toThrow(/"numa" selects no Node, and nothing describes Node a/);
    expect(fitOf([...objects, pool('rest', { nodeSelector: {} })]).fits).toBe(true);
  });

  test("a victim's CPUs go back to its kubelet", () => {
    const old = pod('old', pinned(8), { nodeName: 'numa-0' });
    const result = fitOf([
      pool('numa', { ...NUMA, count: 1 }),
      priorityClass('high', 10),
      old,
      pod('db', pinned(8), { priorityClassName: 'high' }),
    ]);
    expect(fates(result)).toEqual({ db: 'preempts' });
  });

  test('a bound pod that its kubelet would refuse keeps its room, and leaves what is free to pin unknown', () => {
    const result = fitOf([
      pool('numa', { ...NUMA, count: 1 }),
      pod('old', pinned(10), { nodeName: 'numa-0' }, {}, RUNNING),
      pod('db', pinned(6)),
      pod('cache', pinned(2)),
      pod('web', {}),
    ]);
    expect(fates(result)).toEqual({ db: 'pending', cache: 'undecided', web: 'numa-0' });
    expect(warningIds(result)).toEqual(['bound-pod-not-admitted']);
  });
});

describe('why Pending', () => {
  test('names the nearest node for each filter', () => {
    const { nearest } = lastSetback([
      ...[
        node('tainted', {}, {}, { taints: [{ key: 'gpu', value: 'a100', effect: 'NoSchedule' }] }),
        node('tiny', { cpu: '1' }),
        node('small', { cpu: '2' }),
      ],
      ...[node('taken'), pod('twin', {}, { nodeName: 'taken' }, { labels: { app: 'web' } })],
      pod('web', { cpu: '3' }, { affinity: { podAntiAffinity: required('web') } }),
    ]);
    expect(nearest).toMatchObject([
      { node: 'taken', obstacle: { filter: 'anti-affinity', pods: 1 } },
      { node: 'small', obstacle: { filter: 'resources' } },
      { node: 'tainted', obstacle: { filter: 'taints', taint: 'gpu=a100:NoSchedule' } },
    ]);
  });

  test.each([
    ['no-node-allowed', [node('a'), pod('web', {}, { nodeSelector: { disk: 'ssd' } })]],
    ['too-large', [node('a'), pod('web', { cpu: '5' })]],
    [
      'kubelet',
      [pool('numa', { ...NUMA, count: 1 }), pod('old', { cpu: '8' }, { nodeName: 'numa-0' }), pod('web', pinned(10))],
    ],
  ])('knows that a pod can never fit: %s', (cause, objects) => {
    expect(lastSetback(objects)).toMatchObject({ outcome: 'pending', prospect: { ever: false, cause } });
  });
});

describe('what is not modelled', () => {
  test("an extender's resources can be left out", () => {
    const objects = [node('a'), pod('web', { 'example.com/seat': '1' })];
    expect(fates(fitOf(objects))).toEqual({ web: 'pending' });
    for (const name of ['example.com/seat', 'example.com/*'])
      expect(fates(fitOf(objects, { ignoreResource: [name] }))).toEqual({ web: 'a' });
  });

  test('a nominated pod gets the room of the pods that are ending for it', () => {
    const victim = pod('old', { cpu: '4' }, { nodeName: 'a' }, { deletionTimestamp: '2026-01-01T00:00:00Z' }, RUNNING);
    const waiting = pod('web', { cpu: '3' }, {}, {}, { phase: 'Pending', nominatedNodeName: 'a' });
    const other = pod('other', { cpu: '3' }, {}, {}, { phase: 'Pending' });
    expect(fates(fitOf([node('a'), victim, other, waiting]))).toEqual({ other: 'pending', web: 'a' });
  });

  test("another scheduler's pod gets no verdict", () => {
    expect(fates(fitOf([node('a'), pod('web', {}, { schedulerName: 'volcano' })]))).toEqual({ web: 'undecided' });
  });

  test.each([[{ volumes: [{ name: 'data', emptyDir: {} }] }, []]])('%j raises %j once', (spec, ids) => {
    expect(warningIds(fitOf([node('a'), workload('Deployment', 'web', 3, {}, spec)]))).toEqual(ids);
  });

  test('sampling is mentioned from 100 nodes up', () => {
    const mentions = (nodes: number) =>
      fitOf([pod('web', {})], { nodes, machine: ['vm-4'] }).assumptions.some((text) => text.includes('sample'));
    expect([mentions(99), mentions(100)]).toEqual([false, true]);
  });
});

describe('bad input', () => {
  const bare = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'bare' } };

  test.each([
    [
      [node('worker-1'), pod('web', {}, { nodeName: 'worker-l' })],
      /default\/web is bound to the node "worker-l"/,
      'spec.nodeName',
    ],
    [[node('a'), bare], /Node bare has no status.allocatable/, 'status.allocatable'],
    [[node('a'), pool('p', {})], /either "count" or "nodeSelector"/, 'spec'],
    [[node('a'), pool('p', { count: 1, machines: 'vm-4' })], /unknown field "machines"/, 'spec.machines'],
    [[node('a'), pool('p', { count: -1 })], /too small/, 'spec.count'],
    [[node('a'), pool('p', { nodeSelector: {}, zones: ['x'] })], /"zones" is for a pool with a "count"/, 'spec.zones'],
    [
      [node('a'), { ...pool('p', { count: 1 }), apiVersion: 'cgplan/v2' }],
      /"cgplan\/v2" is not a choice/,
      'apiVersion',
    ],
    [[node('p-0'), pool('p', { count: 1 })], /two nodes named "p-0"/, undefined],
    [[pool('p', { count: 1 }), pool('p', { count: 2 })], /two pools named "p"/, undefined],
  ])('is located: %#', (objects, message, field) => {
    const [found, ...others] = problemsOf(() => fitOf(objects));
    expect(others).toEqual([]);
    expect(found).toMatchObject({
      message: expect.stringMatching(message),
      remedy: expect.any(String),
      location: { file: 'cluster.json', line: 2 },
    });
    expect(found!.location!.field).toBe(field);
  });

  test('a Node with only a capacity offers all of it, with a warning', () => {
    const result = fitOf([{ ...bare, status: { capacity: { cpu: '2', pods: '5' } } }, pod('web', { cpu: '2' })]);
    expect([fates(result), warningIds(result)]).toEqual([{ web: 'bare' }, ['allocatable-assumed']]);
  });

  test.each([
    [{ ignoreResource: ['cpu'] }, /not an extended resource/],
    [{ nodes: 20_001 }, /cannot be 20001/],
    [{ seed: 3 }, /--seed is for --orders/],
    [{ orders: 5 }, /needs the machine and kubelet settings/],
    [{ orders: 5, node: 'b' }, /no node "b"/],
    [{ headroom: ['wbe'] }, /no pod matches/],
  ])('the options %j are refused', (options, message) => {
    expect(() => fitOf([node('a'), pod('web', {})], options)).toThrow(message);
  });
});

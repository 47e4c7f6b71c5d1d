import { expect, test } from 'vitest';
import { formatTimeline, InputError, run } from '../../index.js';
import { fitOf, fitOfFixture, NUMA, pinned, pod, pool, workload } from './testing/cluster.js';

function played(text: string) {
  const [timeline] = run({ scenarios: [{ name: 'order.yaml', text }] });
  if (timeline instanceof InputError) throw timeline;
  const { steps } = JSON.parse([...formatTimeline(timeline!, { format: 'json' })].join(''));
  return steps.map((step: { outcome: string; reason?: string }) => step.reason ?? step.outcome);
}

const oneNode = pool('numa', { ...NUMA, count: 1 });

test('"sometimes" comes with the shortest failing order, which run plays', () => {
  const result = fitOfFixture('numa.yaml', { orders: 40 });
  expect(result.orders).toMatchObject([{ nodes: ['numa-0'], pods: 3, verdict: 'sometimes', tried: 40 }]);
  const { steps, scenario } = result.orders![0]!.failing!;
  expect(steps).toHaveLength(3);
  expect(played(scenario!)).toEqual(['admitted', 'admitted', 'TopologyAffinityError']);
});

test('pods that were all placed can still fail in another order', () => {
  const objects = [
    oneNode,
    pod('db', pinned(6)),
    workload('Deployment', 'cache', 2, pinned(4)),
    workload('Deployment', 'idle', 5, {}),
  ];
  expect(fitOf(objects).fits).toBe(true);
  const result = fitOf(objects, { orders: 40 });
  expect(result.fits).toBe(false);
  expect(result.orders![0]!.failing!.steps.filter((step) => step.pod.includes('idle'))).toEqual([]);
});

test('a failure that needs a deletion is found', () => {
  // These fit in every plain order. But while the largest is away, the smallest can take part of its NUMA node.
  const objects = [oneNode, pod('small', pinned(1)), pod('medium', pinned(3)), pod('large', pinned(6))];
  const { steps, scenario } = fitOf(objects, { orders: 400 }).orders![0]!.failing!;
  expect(steps.map(({ action, pod }) => `${action} ${pod.replace(/default.|-r\d/g, '')}`)).toEqual([
    'create large',
    'create medium',
    'delete large',
    'create small',
    'create large',
  ]);
  expect(played(scenario!)).toEqual(['admitted', 'admitted', 'done', 'admitted', 'TopologyAffinityError']);
});

test.each([
  ['always', [4, 4, 4]],
  ['never', [7, 7]],
])('%s, for pods of %j CPUs', (verdict, sizes) => {
  const { orders } = fitOf([oneNode, ...sizes.map((cpus, i) => pod(`p${i}`, pinned(cpus)))], { orders: 30 });
  expect(orders).toMatchObject([{ verdict, pods: sizes.length, failed: verdict === 'never' ? 30 : 0 }]);
  expect(orders![0]!.failing?.scenario).toBeUndefined();
});

test('the scenario keeps the devices, presets and every kind of setting', () => {
  const kubelet = [
    'static',
    { cpuCFSQuotaPeriod: '50ms', evictionPressureTransitionPeriod: '1m', memorySwap: { swapBehavior: 'NoSwap' } },
  ];
  const devices = { 'example.com/gpu': [0, 0, 1, 1].map((numa, i) => ({ id: `gpu${i}`, numa: [numa] })) };
  const gpus = (name: string, cpus: number, count: number) =>
    pod(name, { ...pinned(cpus), 'example.com/gpu': `${count}` });
  const objects = [
    pool('gpu', { count: 1, machine: 'vm-2s-16', kubelet, devices }),
    gpus('a', 4, 1),
    gpus('b', 4, 1),
    gpus('c', 1, 2),
  ];
  const { steps, reason, scenario } = fitOf(objects, { orders: 40 }).orders![0]!.failing!;
  expect(played(scenario!)).toEqual([
    ...steps.slice(0, -1).map(({ action }) => (action === 'create' ? 'admitted' : 'done')),
    reason,
  ]);
});

test('a seed gives the same orders, and nodes with the same pods are tried once', () => {
  const objects = [
    pool('numa', { ...NUMA, count: 2 }),
    workload('Deployment', 'db', 2, pinned(6)),
    workload('Deployment', 'cache', 4, pinned(4)),
  ];
  const ordersOf = (seed: number) => fitOf(objects, { orders: 60, seed }).orders!;
  expect(ordersOf(1)).toMatchObject([{ nodes: ['numa-0', 'numa-1'] }]);
  expect(ordersOf(1)).toEqual(ordersOf(1));
  expect(new Set([1, 2, 3, 4].map((seed) => ordersOf(seed)[0]!.failed)).size).toBeGreaterThan(1);
  expect(fitOf(objects, { orders: 5, node: 'numa-1' }).orders).toMatchObject([{ nodes: ['numa-1'] }]);
});

test('orders start from the state, and the saved scenario carries it', () => {
  const running = pod('old', { ...pinned(2), 'example.com/gpu': '1' }, {}, { uid: 'u1' }, { phase: 'Running' });
  const entries = { u1: { app: '2-3' }, u2: { app: '8-9' } };
  const state = [{ policyName: 'static', defaultCpuSet: '0-1,4-7,10-15', entries, checksum: 0 }, running].map(
    (part) => ({ name: 'state.json', text: JSON.stringify(part) }),
  );
  const node = {
    machine: ['sockets=2,cores=8,threads=1,memory=32Gi'],
    set: ['cpuManagerPolicy=static', 'topologyManagerPolicy=single-numa-node', 'reservedSystemCPUs=0-1'],
    device: ['example.com/gpu=1@0,1@1'],
    orders: 40,
  };
  // The state leaves 4 CPUs on one NUMA node and 6 on the other.
  expect(fitOf([pod('wide', pinned(7))], node).orders).toMatchObject([{ verdict: 'always' }]);
  expect(fitOf([pod('wide', pinned(7))], { ...node, state }).orders).toMatchObject([{ pods: 1, verdict: 'never' }]);
  expect(fitOf([], { ...node, state }).assumptions).toContain(
    'what pods known only by UID hold on node-0 is taken off its allocatable',
  );
  const newcomers = [pod('a', pinned(4)), pod('b', pinned(2)), pod('c', pinned(4))];
  const [found] = fitOf(newcomers, { ...node, state }).orders!;
  expect(found).toMatchObject({ pods: 3, verdict: 'sometimes' });
  expect(played(found!.failing!.scenario!)).toEqual(['admitted', 'admitted', 'TopologyAffinityError']);
  expect(found!.failing!.scenario).toContain('PodUID: u1');
});

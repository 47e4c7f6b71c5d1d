import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fitOf, NUMA, node, ownedBy, pinned, pod, pool, workload } from './testing/cluster.js';

const ONE_TO_A_HOST = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' },
      ],
    },
  },
};

describe('headroom', () => {
  test('is measured for each workload on its own, and changes nothing', () => {
    const objects = [
      node('a'),
      node('b'),
      workload('Deployment', 'web', 1, { cpu: '1' }, ONE_TO_A_HOST),
      workload('Deployment', 'api', 0, { memory: '3Gi' }),
    ];
    const { headroom, ...rest } = fitOf(objects, { headroom: ['*'] });
    expect(rest).toEqual(fitOf(objects));
    expect(headroom!.map(({ more, next }) => [more, next!.nearest![0]!.obstacle.filter])).toEqual([
      [1, 'anti-affinity'],
      [4, 'resources'],
    ]);
  });

  test('is known for a workload of which only the pods are in the input', () => {
    const live = pod(
      'web-x',
      { cpu: '1' },
      { nodeName: 'a', priorityClassName: 'absent', priority: 7 },
      ownedBy('StatefulSet', 'web'),
      { phase: 'Running' },
    );
    expect(fitOf([node('a'), live], { headroom: ['default/web'] }).headroom).toMatchObject([{ more: 3 }]);
  });

  test('ends at a quota', () => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { pods: '5' } } };
    const { headroom } = fitOf(
      [node('a'), quota, workload('Deployment', 'web', 1, {}), workload('Deployment', 'api', 1, {})],
      { headroom: ['*'] },
    );
    expect(headroom).toMatchObject([{ more: 3, next: { outcome: 'invalid' } }, { more: 3 }]);
  });

  test('ends at a kubelet, where the sums would allow more', () => {
    const { headroom } = fitOf([pool('numa', { ...NUMA, count: 2 }), workload('Deployment', 'db', 0, pinned(7))], {
      headroom: ['db'],
    });
    expect(headroom).toMatchObject([
      { more: 2, bySchedulerAlone: 4, next: { outcome: 'rejected', example: { reason: 'TopologyAffinityError' } } },
    ]);
  });

  test('is just the number of replicas that a run then places', () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 });
    const property = fc.property(sizes, fc.integer({ min: 3, max: 30 }), (cpus, tenths) => {
      const cluster = (replicas: number) => [
        ...cpus.map((cpu, i) => node(`n${i}`, { cpu: `${cpu}` })),
        workload('Deployment', 'web', replicas, { cpu: `${100 * tenths}m` }),
      ];
      const { more } = fitOf(cluster(0), { headroom: ['web'] }).headroom![0]!;
      expect(fitOf(cluster(more + 1)).workloads[0]!.placed).toBe(more);
    });
    fc.assert(property, { seed: 9, numRuns: 25 });
  });
});

describe('nodes to add', () => {
  test('leave room for DaemonSets, and are counted for each pool', () => {
    const pools = [pool('small', { count: 0, machine: 'vm-4' }), pool('large', { count: 0, machine: 'vm-2s-16' })];
    const workloads = [
      workload('DaemonSet', 'agent', undefined, { cpu: '1' }),
      workload('Deployment', 'web', 31, { cpu: '1' }),
      pod('huge', { cpu: '99' }),
    ];
    const left = [{ workload: 'Pod default/huge', pods: 1 }];
    expect(fitOf([...pools, ...workloads], { addNodes: true }).nodesToAdd).toEqual([
      { pool: 'small', nodes: 11, helped: 31, left },
      { pool: 'large', nodes: 3, helped: 31, left },
    ]);
  });

  test('are copies of the Node objects, with their daemons', () => {
    const daemon = pod('agent-x', { cpu: '2' }, { nodeName: 'a' }, ownedBy('DaemonSet', 'agent'), { phase: 'Running' });
    const { nodesToAdd } = fitOf([node('a'), daemon, workload('Deployment', 'web', 8, { cpu: '1' })], {
      addNodes: true,
    });
    expect(nodesToAdd).toEqual([{ pool: '4cpu-8Gi', nodes: 3, total: 4, helped: 6, left: [] }]);
  });

  test('are as many as the kubelets need, not the sums', () => {
    const { nodesToAdd } = fitOf([pool('numa', { ...NUMA, count: 1 }), workload('Deployment', 'db', 4, pinned(7))], {
      addNodes: true,
    });
    expect(nodesToAdd).toMatchObject([{ nodes: 3, helped: 3 }]);
  });

  test('are none where more would not help', () => {
    expect(fitOf([node('a'), pod('huge', { cpu: '99' })], { addNodes: true }).nodesToAdd).toMatchObject([
      { nodes: 0, helped: 0 },
    ]);
  });
});

describe('what is stranded', () => {
  const useOf = (objects: object[], name: string) => fitOf(objects).resources.find(({ resource }) => resource === name);

  test('GPUs on a node whose CPUs ran out', () => {
    const objects = [
      node('a', { 'example.com/gpu': '4' }),
      workload('Deployment', 'train', 2, { cpu: '2', 'example.com/gpu': '1' }),
    ];
    expect(useOf(objects, 'example.com/gpu')).toMatchObject({
      free: 2,
      stranded: 2,
      strandedBy: [{ cause: 'cpu', nodes: 1 }],
    });
    expect(useOf(objects, 'memory')).toMatchObject({ stranded: 0 });
  });

  test('CPUs that are split between NUMA nodes', () => {
    const objects = [pool('numa', { ...NUMA, count: 1 }), workload('Deployment', 'db', 1, pinned(7))];
    expect(useOf(objects, 'cpu')).toMatchObject({ stranded: 7000, strandedBy: [{ cause: 'kubelet', nodes: 1 }] });
    expect(useOf([...objects, workload('Deployment', 'web', 1, { cpu: '100m' })], 'cpu')).toMatchObject({
      stranded: 0,
    });
  });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitOf, NUMA, node, pod, pool, priorityClass, workload } from './testing/cluster.js';

const pick = fc.constantFrom;
const GPU = 'example.com/gpu';

const kubelets = pick<object[]>(
  { machine: 'vm-2s-16' },
  { machine: 'vm-2s-16', kubelet: { maxPods: 4, topologyManagerPolicy: 'restricted' } },
  {
    machine: 'vm-2s-16',
    kubelet: { featureGates: { PodLevelResources: false, InPlacePodLevelResourcesVerticalScaling: false } },
  },
  NUMA,
);
const limits = pick<Record<string, string>[]>({}, { cpu: '3' }, { cpu: '5', memory: '1Gi' }, { [GPU]: '1' });
const spec = pick<object[]>(
  {},
  {},
  { priorityClassName: 'high' },
  { os: { name: 'windows' } },
  { securityContext: { sysctls: [{ name: 'kernel.msgmax', value: '1' }] } },
  { resources: { limits: { cpu: '6', memory: '2Gi' } } },
  { nodeName: 'p-0' },
);
const workloads = fc.array(fc.record({ replicas: pick(1, 3, 6), limits, spec }), { minLength: 1, maxLength: 4 });

test('kubelets that are asked only when they could object give the answers of those that are always asked', () => {
  const reasons = new Set<string>();
  const property = fc.property(kubelets, workloads, fc.boolean(), (kubelet, sets, isHeld) => {
    const objects = [
      priorityClass('high', 10),
      ...(isHeld ? [pod('old', { cpu: '7' }, { nodeName: 'p-1' }, {}, { phase: 'Running' })] : []),
      ...sets.map(({ replicas, limits, spec }, i) => workload('Deployment', `w${i}`, replicas, limits, spec)),
    ];
    const options = { headroom: sets.some(({ spec }) => 'nodeName' in spec) ? [] : ['*'], ignoreResource: [GPU] };
    const made = fitOf([pool('p', { ...kubelet, count: 2 }), ...objects], options);
    // The kubelet of a Node that the input gives may differ from it, and so hears of every pod.
    const nodes = made.nodes.map(({ name, allocatable: { cpu, memory, pods } }) => {
      const { status, ...rest } = node(name, { cpu: `${cpu}m`, memory: `${memory}`, pods: `${pods}` }, { pool: 'p' });
      return { ...rest, status: { ...status, capacity: { cpu: '16' } } };
    });
    const given = fitOf([...nodes, pool('p', { ...kubelet, nodeSelector: { pool: 'p' } }), ...objects], options);
    expect([made.pods, made.headroom?.map(({ more }) => more)]).toEqual([
      given.pods,
      given.headroom?.map(({ more }) => more),
    ]);
    for (const { outcome, reason } of made.pods) reasons.add(reason ?? outcome);
  });
  fc.assert(property, { seed: 5, numRuns: 80 });
  expect([...reasons]).toEqual(
    expect.arrayContaining([
      'placed',
      'pending',
      'OutOfcpu',
      'SysctlForbidden',
      'PodOSNotSupported',
      'PodLevelResourcesNotSupported',
    ]),
  );
});

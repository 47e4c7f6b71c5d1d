import { expect, test } from 'vitest';
import { fates, fitOf, node, pod, pool } from './testing/cluster.js';

const GPU = 'nvidia.com/gpu';
const ARCH = 'kubernetes.io/arch';

test.each([
  ['cloud.google.com/gke-nodepool', 'gpu'],
  ['eks.amazonaws.com/nodegroup', 'gpu'],
  ['kubernetes.azure.com/cluster', 'gpu'],
  ['example.com/pool', 'pending'],
])('on a Node with the label %s, a GPU pod without a toleration is %s', (label, fate) => {
  const tainted = node('gpu', { [GPU]: '1' }, { [label]: 'a' }, { taints: [{ key: GPU, effect: 'NoSchedule' }] });
  expect(fates(fitOf([tainted, pod('train', { [GPU]: '1' }), pod('web', {})]))).toEqual({
    train: fate,
    web: 'pending',
  });
});

test('GKE keeps its Arm nodes for the pods that select or tolerate them', () => {
  const terms = [{ matchExpressions: [{ key: ARCH, operator: 'In', values: ['arm64'] }] }];
  const pods = [
    pod('plain', {}),
    pod('selects', {}, { nodeSelector: { [ARCH]: 'arm64' } }),
    pod(
      'affine',
      {},
      { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } } } },
    ),
    pod('tolerates', {}, { tolerations: [{ key: ARCH, operator: 'Exists' }] }),
  ];
  const on = (machine, kubelet) => fates(fitOf([pool('p', { machine, kubelet, count: 1 }), ...pods]));
  expect(on('t2a-standard-4', 'gke')).toEqual({ plain: 'pending', selects: 'p-0', affine: 'p-0', tolerates: 'p-0' });
  expect(on('m7g.xlarge', 'eks').plain).toBe('p-0');
});

test('GKE taints a pool with GPUs only beside one without', () => {
  const gpus = pool('gpu', { machine: 'g2-standard-16', kubelet: 'gke', count: 1 });
  const plain = pool('plain', { machine: 'e2-standard-2', kubelet: 'gke', count: 1 });
  const pods = [pod('train', { [GPU]: '1' }), pod('wide', { cpu: '4' })];
  expect(fates(fitOf([gpus, ...pods]))).toEqual({ train: 'gpu-0', wide: 'gpu-0' });
  expect(fates(fitOf([gpus, plain, ...pods]))).toEqual({ train: 'gpu-0', wide: 'pending' });
});

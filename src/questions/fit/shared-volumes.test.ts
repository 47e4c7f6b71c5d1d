import { expect, test } from 'vitest';
import { fitOf, node, workload } from './testing/cluster.js';

const claim = (mode) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: { accessModes: [mode], storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } },
});
const storage = (attachRequired) => [
  { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name: 'fast' }, provisioner: 'csi.example.com' },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIDriver',
    metadata: { name: 'csi.example.com' },
    spec: { attachRequired },
  },
];
const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
const web = workload('Deployment', 'web', 2, { cpu: '1' }, { volumes });

test('replicas on two nodes that share a ReadWriteOnce disk get no yes', () => {
  const { fits, pods } = fitOf([node('a'), node('b'), claim('ReadWriteOnce'), ...storage(true), web]);
  expect(fits).toBe(false);
  expect(pods).toMatchObject([
    { outcome: 'placed', node: 'a' },
    {
      outcome: 'undecided',
      node: 'b',
      reason: 'VolumeElsewhere',
      mayNotStart: expect.stringContaining('default/web-0 has it on a'),
    },
  ]);
});

test.each([
  ['one node', [node('a'), claim('ReadWriteOnce'), ...storage(true)]],
  ['ReadWriteMany', [node('a'), node('b'), claim('ReadWriteMany'), ...storage(true)]],
  ['a driver that attaches nothing', [node('a'), node('b'), claim('ReadWriteOnce'), ...storage(false)]],
])('they fit with %s', (_, objects) => {
  expect(fitOf([...objects, web]).fits).toBe(true);
});

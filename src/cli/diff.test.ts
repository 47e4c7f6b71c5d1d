import { expect, it } from 'vitest';
import { cgplan } from './testing/cgplan.js';

const SHOP = 'examples/shop.yaml';

it('diff exits with 0 for the same, 1 for a difference and 2 without a change to try', () => {
  const statusOf = (...flags: string[]) => cgplan(['diff', SHOP, ...flags]).status;
  expect([statusOf('--to', SHOP), statusOf('--to-replicas', '2'), statusOf()]).toEqual([0, 1, 2]);
});

it('diff takes a counterpart for each shared flag', () => {
  const flags =
    '--to-runtime runc@1.2 --to-kubernetes 1.35 --to-machine vm-2s-16 --to-device a.io/b=1 --to-kubelet static --to-set maxPods=9 --to-feature-gates MemoryQoS=true';
  const { after, causes } = JSON.parse(cgplan(['diff', SHOP, ...flags.split(' '), '-o', 'json']).stdout);
  expect(after).toMatchObject({ machine: 'vm-2s-16', kubernetes: '1.35', runtime: 'containerd/runc@1.2' });
  expect(causes.map(({ summary }: { summary: string }) => summary)).toEqual(
    expect.arrayContaining([
      'the change to the devices',
      'cpuManagerPolicy none → static',
      'maxPods 110 → 9',
      'feature gate MemoryQoS off → on',
    ]),
  );
});

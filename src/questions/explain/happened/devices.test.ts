import { expect, it } from 'vitest';
import { explain } from '../../../index.js';
import { manifestOf, pod } from '../../testing/ask.js';

const amounts = { cpu: 32, memory: '128Gi', pods: 110, 'nvidia.com/gpu': 4 };
const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'g' }, status: { capacity: amounts } };
const using = (name, gpus, status) => ({
  ...pod(name, { limits: { cpu: 8, memory: '8Gi', 'nvidia.com/gpu': gpus } }, { nodeName: 'g' }),
  status,
});

function rejectedFor(cause, ...others) {
  const message = `Pod was rejected: Allocate failed due to ${cause}, which is unexpected`;
  const train = using('train', 2, { phase: 'Failed', reason: 'UnexpectedAdmissionError', message });
  const explanation = explain({ manifests: [manifestOf([train, ...others])], pod: 'train' });
  return { ...explanation, ...explanation.happened.findings[0] };
}

const TOO_FEW = 'requested number of devices unavailable for nvidia.com/gpu. Requested: 2, Available: 1';

it("blames too few GPUs on the GPUs alone, and finds their holder without the kubelet's settings", () => {
  expect(rejectedFor(TOO_FEW).summary).toMatch(/^It needs 2 nvidia.com\/gpu, and the kubelet had 1 healthy and free/);
  const { missing, rejection, replay, fixes } = rejectedFor(TOO_FEW, node, using('infer', 3, { phase: 'Running' }));
  expect([missing, replay.reproduced, replay.now]).toEqual([[], true, 'refused']);
  expect(rejection.inTheWay).toMatchObject([{ pod: 'default/infer', amount: 3 }]);
  expect(fixes.length).toBeGreaterThan(0);
});

it.each([
  ['device plugin GetPreferredAllocation rpc failed with err: GPU is lost', /^The device plugin failed/],
  ['rpc error: code = Unavailable desc = connection refused', /^The device plugin failed/],
  ["can't allocate unregistered device nvidia.com/gpu", /had reported no healthy device/],
])('blames the plugin for "%s"', (cause, words) => {
  expect(rejectedFor(cause)).toMatchObject({ summary: expect.stringMatching(words), missing: [] });
});

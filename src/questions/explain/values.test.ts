import { expect, test } from 'vitest';
import { explain, formatExplanation } from '../../index.js';
import { app, manifestOf, pod } from '../testing/ask.js';

const told = (options) => formatExplanation(explain({ manifests: ['examples/shop.yaml'], ...options }));

test('a value leads back through its rule to the manifest line', () => {
  const text = told({ pod: 'web', kubelet: ['memory-qos'], file: 'memory.high' });
  expect(text).toContain('memory.high = 512Mi + 0.9 × (768Mi − 512Mi), floored to a page');
  expect(text).toMatch(/memory request of app: 512Mi +examples\/shop.yaml:17/);
});

test('a defaulted request leads to the limit that it was copied from', () => {
  expect(told({ pod: 'db', file: 'cpu.weight' })).toMatch(
    /cpu request of postgres: 4 .*limit.* examples\/shop.yaml:35/,
  );
});

test('a file that nobody writes says why not', () => {
  expect(told({ pod: 'web', file: 'memory.high' })).toContain('because the MemoryQoS feature gate is off');
});

test('allocatable is traced from capacity', () => {
  const text = told({ manifests: [], machine: ['cores=4,memory=16Gi'], set: ['kubeReserved.memory=1Gi'] });
  expect(text).toContain('memory = 15Gi − 100Mi − 0');
  expect(text).toContain('--set kubeReserved.memory=1Gi');
});

test('a Burstable pod is told what keeps it from being Guaranteed', () => {
  const manifests = [
    manifestOf([pod('p', { limits: { cpu: 1, memory: '1Gi' } }, { initContainers: [app({}, { name: 'setup' })] })]),
  ];
  expect(explain({ manifests }).qos.shortfalls.map(({ text }) => text)).toEqual([
    'init container setup has no cpu limit',
    'init container setup has no memory limit',
  ]);
});

import { describe, expect, it } from 'vitest';
import { diff, formatDiff } from '../../index.js';
import { manifestOf, manifestsOf, pod } from '../testing/ask.js';

const TO = { kubernetes: '1.37' };
const web = pod('web', { limits: { cpu: 1, memory: '1Gi' } });
const nodeOn = (osImage) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name: 'a' },
  status: {
    capacity: { cpu: 4, memory: '16Gi', pods: 110 },
    allocatable: { cpu: '3920m', memory: '15Gi', pods: 110 },
    nodeInfo: { kubeletVersion: 'v1.31.4', osImage },
  },
});
const upgrade = (objects, options = {}, to = {}) =>
  diff({ manifests: manifestsOf(objects), ...options, to: { ...TO, ...to } });
const uncheckedOf = (...asked) => upgrade(...asked).unchecked.join('\n');

describe('a default that /configz shows', () => {
  const manifests = ['pods', 'node', 'configz'].map((name) => `fixtures/live/${name}.json`);
  const highs = ({ causes }) => causes.flatMap(({ changes }) => changes).filter(({ field }) => field === 'memory.high');

  it('goes with the release that drops it, and the answer says so', () => {
    const found = diff({ manifests, to: TO });
    expect(highs(found)).toEqual([]);
    expect(found.unchecked[0]).toContain('--set memoryThrottlingFactor=0.9');
  });

  it('stays where the user states it', () => {
    const set = ['memoryThrottlingFactor=0.9'];
    expect(highs(diff({ manifests, set, to: TO }))).toHaveLength(6);
    expect(highs(diff({ manifests, to: { ...TO, set } }))).toHaveLength(6);
  });
});

describe('cgroup v1', () => {
  it('leaves the start undecided on an image that has it, once a release refuses it', () => {
    const objects = [web, nodeOn('Amazon Linux 2')];
    expect(upgrade(objects)).toMatchObject({ same: false, start: { dependsOn: [{ fact: 'the cgroup version' }] } });
    expect(upgrade(objects, {}, { kubernetes: '1.34' }).same).toBe(true);
  });

  it('is a thing to check unless the image is known to have v2', () => {
    expect(uncheckedOf([web], { kubernetes: '1.31' })).toContain('cgroup v1');
    expect(uncheckedOf([web], { kubernetes: '1.35' })).not.toContain('cgroup v1');
    expect(uncheckedOf([web, nodeOn('Amazon Linux 2023.6.20250115')])).not.toContain('cgroup v1');
  });
});

it('names the version, the settings and the runtime only where they were left out', () => {
  expect(uncheckedOf([web])).toMatch(/--kubernetes.*--kubelet.*--to-runtime/s);
  const told = { kubernetes: '1.36', kubelet: ['static'], runtime: 'runc@1.4' };
  expect(uncheckedOf([web], told)).toBe('removed APIs, add-ons and the control plane');
});

it('claims nothing of pods that it did not compare', () => {
  expect(formatDiff(upgrade([]))).toContain('Nothing changes for the node itself.');
  const side = (memory) => [
    manifestOf([pod('big', { requests: { cpu: 60 } }), pod('late', { limits: { cpu: 8, memory } })]),
  ];
  const text = formatDiff(diff({ manifests: side('1Gi'), to: { manifests: side('2Gi') } }));
  expect(text).toMatch(/^Nothing changes for the pods that run, but .*Pod default\/late\): --each/s);
});

it('takes a pod that runs for proof against the layouts that would refuse it', () => {
  const running = {
    ...pod('db', { limits: { cpu: 24, memory: '1Gi' } }, { nodeName: 'a' }),
    status: { phase: 'Running' },
  };
  const node = { ...nodeOn(''), status: { capacity: { cpu: 32, memory: '64Gi', pods: 110 } } };
  const kubeletconfig = {
    cpuManagerPolicy: 'static',
    reservedSystemCPUs: '0',
    topologyManagerPolicy: 'single-numa-node',
  };
  expect(upgrade([running, node, { kubeletconfig }]).verdicts).toEqual([]);
  const planned = { ...running, spec: { ...running.spec, nodeName: undefined }, status: undefined };
  expect(upgrade([planned, node, { kubeletconfig }]).verdicts).toMatchObject([{ after: { outcome: 'undecided' } }]);
});

it('says whose settings an answer is about, also where one is tried or the start is undecided', () => {
  expect(formatDiff(upgrade([web], {}, { set: ['maxPods=50'] }))).toMatch(
    /^The kubelet still starts.* default settings/,
  );
  expect(formatDiff(upgrade([web, nodeOn('Amazon Linux 2')]))).toContain('With default settings, nothing changes');
});

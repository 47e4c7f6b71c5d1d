import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { load, loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { formatTuning, render, tune } from '../../../index.js';
import { attempt } from '../../../input/manifests/attempt.js';
import { lacks } from '../../../testing/programs.js';
import { scratchFolder } from '../../../testing/scratch.js';
import { container, daily, deployment, Mi, manifests, nightly, usage, WEB } from './testing/usage.js';

/** A strategic merge, for maps and for lists by name. */
function merged(value, patch) {
  if (Array.isArray(patch))
    return value.map((item) => merged(item, patch.find(({ name }) => name === item.name) ?? {}));
  if (typeof patch !== 'object') return patch;
  return {
    ...value,
    ...Object.fromEntries(Object.entries(patch).map(([key, part]) => [key, merged(value?.[key], part)])),
  };
}

const style = fc.constantFrom('none', 'request', 'limit', 'equal', 'apart');
const stated = fc.record({
  cpu: fc.constantFrom(100, 750, 1000, 2000),
  memory: fc.constantFrom(128, 700, 2048),
  styles: fc.tuple(style, style),
  use: fc.tuple(fc.integer({ min: 1, max: 2500 }), fc.integer({ min: 1, max: 3000 })),
  shape: fc.constantFrom(daily, nightly, (_, high) => high),
  isKilled: fc.nat(7).map((draw) => draw === 7),
});

function resourcesOf({ cpu, memory, styles }, isGuaranteed, times = 1) {
  const [requests, limits] = [{}, {}];
  for (const [name, amount, unit, how] of [
    ['cpu', cpu, 'm', styles[0]],
    ['memory', memory, 'Mi', styles[1]],
  ]) {
    if (isGuaranteed || !['none', 'limit'].includes(how)) requests[name] = `${times * amount}${unit}`;
    if (isGuaranteed || !['none', 'request'].includes(how))
      limits[name] = `${times * amount * (how === 'apart' && !isGuaranteed ? 2 : 1)}${unit}`;
  }
  return { requests, limits };
}

const policy = (kind, spec) => ({ apiVersion: 'v1', kind, metadata: { name: 'x' }, spec });
const POLICIES = [
  policy('LimitRange', {
    limits: [{ type: 'Container', min: { cpu: '100m', memory: '128Mi' }, max: { cpu: '4', memory: '4Gi' } }],
  }),
  policy('LimitRange', {
    limits: [
      { type: 'Container', default: { cpu: '2', memory: '2Gi' }, maxLimitRequestRatio: { cpu: '3', memory: '3' } },
    ],
  }),
  policy('LimitRange', { limits: [{ type: 'Pod', min: { cpu: '700m', memory: '600Mi' } }] }),
  policy('ResourceQuota', { hard: { 'requests.cpu': '7', 'limits.memory': '9Gi' } }),
];

const scene = fc.record({
  containers: fc.array(stated, { minLength: 1, maxLength: 3 }),
  first: fc.constantFrom('app', 'app', 'sidecar', 'init'),
  isGuaranteed: fc.boolean(),
  hasBudget: fc.nat(4).map((draw) => draw === 4),
  objects: fc.subarray(POLICIES, { maxLength: 1 }),
  node: fc.constantFrom(
    {},
    { kubelet: ['static'] },
    { kubelet: ['memory-qos'] },
    { kubelet: ['pod-scope'] },
    { kubernetes: '1.32' },
    { kubernetes: '1.37' },
  ),
});

test('each patch, applied, is admitted and keeps the class and the pinning', () => {
  const seen = { patched: 0, budgets: 0, refused: 0 };
  const holds = ({ containers, first, isGuaranteed, hasBudget, objects, node }) => {
    const all = containers.map((one, index) => ({
      name: `c${index}`,
      image: 'i',
      resources: resourcesOf(one, isGuaranteed),
    }));
    const early =
      first === 'app' || all.length === 1
        ? []
        : [{ ...all.shift(), restartPolicy: first === 'sidecar' ? 'Always' : undefined }];
    const resources = hasBudget
      ? resourcesOf({ ...containers[0], cpu: 2000, memory: 2048 }, isGuaranteed, 3)
      : undefined;
    const web = deployment('web', { resources, initContainers: early, containers: all }, 2);
    const before = attempt([], () => render({ manifests: manifests(web, ...objects), ...node }));
    fc.pre(before?.ok === true);
    const measured = containers.map(({ use: [cpu, memory], shape, isKilled }, index) => [
      `${WEB}/c${index}`,
      { cpu: shape(cpu / 9000, cpu / 1000), memory: shape(Mi, memory * Mi), ...(isKilled && { oomKilled: 1 }) },
    ]);
    const [workload] = tune({
      manifests: manifests(web, ...objects),
      usage: usage(Object.fromEntries(measured)),
      ...node,
    }).workloads;
    if (workload.outcome === 'refused' && objects.length === 0) seen.refused++;
    if (!workload.patch) return;
    const after = render({ manifests: manifests(merged(web, workload.patch), ...objects), ...node });
    const standing = ({ pods, cgroups }) => [
      pods.map(({ outcome, qosClass }) => [outcome, qosClass]),
      Object.keys(cgroups).filter(
        (owner) =>
          (cgroups[owner].files['cpuset.cpus'] ?? '').split(/[-,]/).every((cpu) => cpu !== '0') &&
          cgroups[owner].files['cpuset.cpus'],
      ),
    ];
    expect(standing(after)).toEqual(standing(before));
    seen.patched++;
    if (workload.budget) seen.budgets++;
  };
  fc.assert(fc.property(scene, holds), { seed: 18, numRuns: 200 });
  expect(seen.patched).toBeGreaterThan(160);
  expect(seen.budgets).toBeGreaterThan(15);
  expect(seen.refused).toBe(0);
}, 60_000);

describe.skipIf(lacks('kubectl'))('the printed patches are taken as they are', () => {
  const big = { cpu: '4', memory: '4Gi', 'ephemeral-storage': '1Gi' };
  const web = deployment('web', {
    initContainers: [container('log', big, {}, { restartPolicy: 'Always' })],
    containers: [container('app', big, {})],
  });
  const spec = { restartPolicy: 'Never', containers: [container('app', big, big)] };
  const metadata = (name) => ({ name, namespace: 'ops' });
  const objects = [
    web,
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: metadata('sweep'),
      spec: { schedule: '@daily', jobTemplate: { spec: { template: { spec } } } },
    },
    { apiVersion: 'v1', kind: 'Pod', metadata: metadata('on'), spec },
  ];
  const at = (shape) => ({ cpu: shape(0.1, 1), memory: shape(100 * Mi, 1000 * Mi) });
  const measured = [
    ...usage({ [`${WEB}/app`]: at(daily), [`${WEB}/log`]: at(nightly) }),
    ...usage({ 'sweep-29453760-x2k4q/app': at(daily), 'on/app': at(daily) }, 'ops'),
  ];
  const ask = (pod) => tune({ manifests: manifests(...objects), usage: measured, pod });
  const kubectl = (cwd, files, ...args) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    return execFileSync('kubectl', args, { cwd, encoding: 'utf8', env: { PATH: process.env.PATH, HOME: cwd } });
  };
  const expected = () => ask().workloads.map(({ patch }, index) => merged(objects[index], patch));

  test.each([0, 1, 2])(
    'by kubectl patch %#',
    (index) => {
      const files = {
        'object.json': JSON.stringify(objects[index]),
        'patch.yaml': formatTuning(ask([objects[index].metadata.name]), { format: 'patch' }),
      };
      const patched = kubectl(
        scratchFolder(),
        files,
        'patch',
        '--local',
        '-f',
        'object.json',
        '--patch-file',
        'patch.yaml',
        '-o',
        'yaml',
      );
      expect(load(patched)).toEqual(expected()[index]);
    },
    30_000,
  );

  test('by kustomize', () => {
    const files = {
      'objects.json': manifests(...objects)[0].text,
      'patches.yaml': formatTuning(ask(), { format: 'patch' }),
      'kustomization.yaml': 'resources: [objects.json]\npatches: [{path: patches.yaml}]\n',
    };
    expect(expected()[0].spec.template.spec.resources).toBeDefined();
    expect(loadAll(kubectl(scratchFolder(), files, 'kustomize', '.'))).toEqual(expected());
  }, 30_000);
});

import fc from 'fast-check';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { formatReport, formatTuning, tune, tuneReport } from '../../../index.js';
import { app, manifestOf, pod, podWith, timelineOf } from '../../testing/ask.js';
import { ordersOf } from '../../trials/orders.js';

const GPU = 'example.com/gpu';
/** CPUs 0-7 are on NUMA node 0, and 8-15 on node 1. */
const NODE = { machine: ['vm-2s-16'], device: [`${GPU}=2@0,2@1`] };
const STRICT = { ...NODE, kubelet: ['static'] };

const limits = (cpu, gpus = 0) => ({ limits: { cpu, memory: '1Gi', ...(gpus > 0 && { [GPU]: gpus }) } });
const pinned = (name, cpu, gpus = 0) => pod(name, limits(cpu, gpus));
const tuned = (pods, options = {}) => tune({ manifests: [manifestOf(pods)], policies: true, orders: 8, ...options });
const asFile = (kubelet) => ({ name: 'best.yaml', text: JSON.stringify(kubelet) });
const scoreIn = ({ rejected, misaligned, alignedShare, strandedCpus, strandedDevices, failedOrders }) => ({
  rejected,
  misaligned,
  alignedShare,
  strandedCpus,
  strandedDevices,
  failedOrders,
});

/** The score of one-container pods, from nothing but what `run` says of each step. */
function scoreByRun(shapes, kubelet, orders, seed) {
  const stubs = shapes.map((_, slot) => ({ name: `p${slot}`, namespace: 'default', labels: new Map() }));
  const total = { rejected: 0, misaligned: 0, aligned: 0, cpus: 0, devices: 0, failedOrders: 0 };
  const nodeOf = ({ topology }) => topology.nodes.map(({ ID = '0' }) => Number(ID));
  for (const order of ordersOf(stubs, orders, seed)) {
    const steps = order.map(({ action, pod: { name }, slot }) =>
      action === 'create' ? { create: pinned(name, ...shapes[slot]) } : { delete: { pod: name } },
    );
    const timeline = timelineOf({ node: { machine: NODE.machine[0], devices: { [GPU]: '2@0,2@1' }, kubelet }, steps });
    const [rejected, misaligned, refused] = [new Set(), new Set(), new Set()];
    const running = () => timeline.atEnd().podResources.List.podResources ?? [];
    const turns = order.values();
    for (const { outcome, reason } of timeline.steps) {
      const { action, pod: turned, slot } = turns.next().value;
      if (action === 'delete') continue;
      refused.delete(slot);
      if (outcome !== 'admitted') {
        rejected.add(slot);
        if (!reason.startsWith('OutOf')) refused.add(slot);
        continue;
      }
      const [cpu, gpus] = shapes[slot];
      const {
        cpuIds = [],
        memory = [],
        devices = [],
      } = running().find(({ name }) => name === turned.name).containers[0];
      const nodes = new Set([...cpuIds.map((id) => id >> 3), ...[...memory, ...devices].flatMap(nodeOf)]);
      const isDrawn = kubelet.topologyManagerPolicy === 'none' && gpus > 0;
      if (cpuIds.length === 0 || isDrawn || nodes.size > Math.max(Math.ceil(cpu / 8), Math.ceil(gpus / 2)))
        misaligned.add(slot);
    }
    const left = running().map(({ name }) => shapes[Number.parseInt(name.slice(1), 10)]);
    const stranded = (which, has) => {
      const free = left.reduce((rest, shape) => rest - shape[which], has);
      return [...refused].some((slot) => shapes[slot][which] > 0 && shapes[slot][which] <= free) ? free : 0;
    };
    const badly = [...misaligned].filter((slot) => !rejected.has(slot)).length;
    total.rejected += rejected.size;
    total.misaligned += badly;
    total.aligned += shapes.length - rejected.size - badly;
    total.cpus += kubelet.cpuManagerPolicy === 'static' ? stranded(0, Number(timeline.atEnd().allocatable.cpu)) : 0;
    total.devices += stranded(1, 4);
    total.failedOrders += Math.min(1, rejected.size);
  }
  const { rejected, misaligned, aligned, cpus, devices, failedOrders } = total;
  return {
    rejected: rejected / orders,
    misaligned: misaligned / orders,
    alignedShare: aligned + misaligned > 0 ? aligned / (aligned + misaligned) : null,
    strandedCpus: cpus / orders,
    strandedDevices: devices / orders,
    failedOrders,
  };
}

test('each score is what run gives for the same orders, with the configuration that is printed', () => {
  const shape = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.constantFrom(0, 0, 1, 2, 3));
  const present = fc.constantFrom(
    {},
    { kubelet: ['static'] },
    { kubelet: ['static'], set: ['topologyManagerPolicy=restricted', 'cpuManagerPolicyOptions.full-pcpus-only=true'] },
    { set: ['cpuManagerPolicy=static', 'reservedSystemCPUs="0,8"'], kubernetes: '1.36' },
  );
  const seen = [];
  fc.assert(
    fc.property(fc.array(shape, { minLength: 3, maxLength: 5 }), present, fc.nat(1000), (shapes, options, seed) => {
      const pods = shapes.map((one, slot) => pinned(`p${slot}`, ...one));
      const { present: now, candidates } = tuned(pods, { ...NODE, ...options, orders: 5, seed });
      for (const one of [now, ...candidates]) expect(scoreIn(one)).toEqual(scoreByRun(shapes, one.kubelet, 5, seed));
      expect(candidates[0].rejected).toBeLessThanOrEqual(now.rejected);
      expect(candidates[0].misaligned).toBeLessThanOrEqual(now.misaligned);
      seen.push(now, ...candidates);
    }),
    { seed: 18, numRuns: 8 },
  );
  for (const measure of ['rejected', 'misaligned', 'strandedCpus', 'strandedDevices'])
    expect(
      seen.some((one) => one[measure] > 0),
      measure,
    ).toBe(true);
});

describe('the best', () => {
  test('moves the reserved CPUs away from the GPUs, and reserves as many', () => {
    const tuning = tuned([pinned('trainer', 8, 2)], { ...STRICT, device: [`${GPU}=2@0`] });
    expect(tuning).toMatchObject({ ok: true, outcome: 'change', present: { rejected: 1, strandedDevices: 2 } });
    expect(tuning.present.rejections).toEqual([
      { workload: 'Pod default/trainer', reason: 'TopologyAffinityError', mean: 1 },
    ]);
    expect(tuning.candidates).toMatchObject([
      {
        rejected: 0,
        alignedShare: 1,
        givesUp: [],
        kubelet: { reservedSystemCPUs: '8-9', topologyManagerPolicy: 'single-numa-node' },
      },
    ]);
  });

  test('lets a pod that needs two NUMA nodes have them', () => {
    const [best] = tuned([pinned('wide', 12)], STRICT).candidates;
    expect(best).toMatchObject({ rejected: 0, alignedShare: 1, kubelet: { memoryManagerPolicy: 'Static' } });
    expect(best.givesUp.join()).toMatch(/the refusal of a pod/);
  });

  test('does not trade alignment for admission, but shows the trade', () => {
    const tuning = tuned([pinned('a', 5), pinned('b', 5), pinned('c', 4)], STRICT);
    expect(tuning.outcome).toBe('keep');
    expect(tuning.candidates[0]).toMatchObject({ set: [], rejected: 1, alignedShare: 1 });
    const loose = tuning.candidates.find(({ rejected }) => rejected === 0);
    expect(loose.givesUp.join()).toMatch(/alignment: \d+% instead of 100%/);
  });

  test('turns pinning on for pods that qualify, and leaves the node alone for others', () => {
    expect(tuned([pinned('a', 2)], NODE).candidates[0]).toMatchObject({
      set: ['cpuManagerPolicy=static', 'kubeReserved.cpu=1'],
      givesUp: ['1 CPU of what pods can request, since it is reserved'],
    });
    expect(tuned([pod('a', { requests: { cpu: 2 } })], NODE)).toMatchObject({
      outcome: 'keep',
      candidates: [{ set: [] }],
    });
  });

  test('uses the pod-level managers where the release has them', () => {
    const pods = [podWith('a', { resources: limits(4), containers: [app()] })];
    expect(tuned(pods, STRICT).candidates[0]).toMatchObject({
      alignedShare: 1,
      kubelet: { topologyManagerScope: 'pod', featureGates: { PodLevelResourceManagers: true } },
    });
    expect(tuned(pods, { ...STRICT, kubernetes: '1.35' })).toMatchObject({ outcome: 'keep', needy: 0 });
  });

  test('mends settings with which the kubelet does not start, or fails as the kubelet does', () => {
    const tuning = tuned([pinned('a', 2)], { ...NODE, set: ['cpuManagerPolicy=static'] });
    expect(tuning).toMatchObject({ present: { outcome: 'not-started' }, outcome: 'change' });
    expect(tuning.candidates[0].set).toEqual(['kubeReserved.cpu=1']);
    expect(() => tuned([pinned('a', 2)], { ...NODE, set: ['kubeReserved.memory=1Ti'] })).toThrow(/Node Allocatable/);
  });
});

test.each(['eks', 'gke', 'openshift', 'k3s', 'static'])('over %s, the printed file gives the same score', (preset) => {
  const pods = [pinned('a', 4, 1), pinned('b', 6, 2), pinned('c', 2)];
  const tuning = tuned(pods, { ...NODE, kubelet: [preset], orders: 3 });
  const [best] = tuning.candidates;
  expect(load(formatTuning(tuning, { format: 'patch' }))).toEqual(best.kubelet);
  expect(best.kubelet.kubeReserved?.memory).toBe(tuning.present.kubelet.kubeReserved?.memory);
  for (const kubelet of [[asFile(best.kubelet)], [preset, asFile(best.kubelet)]])
    expect(scoreIn(tuned(pods, { ...NODE, kubelet, orders: 3 }).present)).toEqual(scoreIn(best));
});

test('a live pod that the kubelet rejected is among the pods', () => {
  const manifests = ['examples/gpu/cluster.yaml', 'examples/gpu/configz.json'];
  const node = { machine: ['examples/gpu/lscpu.txt'], device: ['nvidia.com/gpu=2@0,2@1'] };
  const { pods, present } = tune({ manifests, ...node, policies: true, orders: 10 });
  expect(pods).toBe(3);
  expect(present.rejected).toBeGreaterThan(0);
});

test('only what a release has is tried', () => {
  const [older, newer] = ['1.30', '1.36'].map((kubernetes) =>
    tuned([pinned('a', 2)], { ...STRICT, kubernetes, orders: 1 }),
  );
  expect(older.tried).toBeLessThan(newer.tried);
});

describe('on a node that is described in part', () => {
  const machine = [
    {
      name: 'node.yaml',
      text: JSON.stringify({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'n' },
        status: { capacity: { cpu: '16', memory: '64Gi', pods: '110' } },
      }),
    },
  ];

  test('there is no advice if an unknown matters, even one that the present settings hide', () => {
    const tuning = tuned([pinned('a', 5), pinned('b', 5), pinned('c', 5)], { machine, orders: 3 });
    expect(tuning).toMatchObject({ ok: false, outcome: 'undecided', candidates: [] });
    expect(tuning.dependsOn.map(({ fact }) => fact)).toContain('the number of NUMA nodes');
    expect(formatTuning(tuning)).toMatch(/Undecided.*lscpu -e/s);
  });

  test('there is if none does', () => {
    expect(tuned([pinned('a', 2)], { machine, orders: 3 })).toMatchObject({ ok: true, outcome: 'change' });
  });
});

test('text, page and progress', () => {
  const done = [];
  const options = { manifests: [manifestOf([pinned('wide', 12)])], policies: true, orders: 2, ...STRICT };
  const report = tuneReport({ ...options, onProgress: (share) => done.push(share) });
  const headline = `Set ${report.candidates[0].set.join(', ')}. These settings reject no pod and align 100%; the present ones reject 1 of 1 pod`;
  expect(formatTuning(report).split('\n\n')[0].replaceAll('\n', ' ')).toBe(`${headline}.`);
  expect(formatReport(report)).toContain('<title>Set ');
  expect(report.commandLine).toContain('--policies --orders 2');
  expect(done).toEqual(done.toSorted((a, b) => a - b));
  expect(done.length).toBe(report.tried);
});

test.each([
  [[pinned('a', 2)], { usage: ['cpu.json'] }, /two questions/],
  [[pinned('a', 2)], { policies: false }, /--orders is for --policies/],
  [[pinned('a', 2)], { orders: 100_000, replicas: 10 }, /too many orders/],
  [[{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } }], {}, /no pod/],
])('bad input %#', (pods, options, message) => {
  expect(() => tuned(pods, options)).toThrow(message);
});

describe('what the advice rests on', () => {
  const textOf = (...given) => formatTuning(tuned(...given)).replace(/\s+/g, ' ');

  test('an example machine and default settings are said to be so, after the change', () => {
    expect(textOf([pinned('a', 2)], { orders: 1 })).toMatch(
      /^Set cpuManagerPolicy=static.*for an example machine.*the kubelet's defaults as the present settings/,
    );
  });

  test('there is none for devices that an example machine lacks', () => {
    expect(() => tuned([pinned('a', 2, 1)])).toThrow(`the pods ask for ${GPU}`);
  });

  test('a PerformanceProfile is named as the place to change', () => {
    const spec = {
      cpu: { reserved: '0-1', isolated: '2-15' },
      numa: { topologyPolicy: 'none' },
      nodeSelector: { a: '' },
    };
    const kubelet = [
      asFile({
        apiVersion: 'performance.openshift.io/v2',
        kind: 'PerformanceProfile',
        metadata: { name: 'ran' },
        spec,
      }),
    ];
    expect(textOf([pinned('a', 2, 1)], { ...NODE, kubelet, orders: 1 })).toContain('The PerformanceProfile ran writes');
  });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { explain, formatFit, render } from '../../index.js';
import { filesOf } from '../../input/text/testing/files.js';
import {
  fates,
  fitOf,
  node,
  pinned,
  pod,
  priorityClass,
  warningIds,
  workload,
} from '../../questions/fit/testing/cluster.js';
import { range } from '../../util/numbers.js';
import {
  claim,
  claiming,
  DRIVER,
  deviceClass,
  gpus,
  manifestsOf,
  request,
  selecting,
  slice,
  template,
} from '../testing/objects.js';

const SMALL = { cpu: '100m' };
const ATTRIBUTES = `device.attributes['${DRIVER}']`;
const SAME_ROOT = { matchAttribute: `${DRIVER}/root` };

const onOneNode = (devices: object[], ...more: object[]) => [node('n1'), deviceClass(), slice('n1', devices), ...more];
const app = (replicas = 1, spec: object = claiming()) => workload('Deployment', 'app', replicas, SMALL, spec);
const given = ({ pods }) =>
  pods.map(({ devices = [] }) => devices.map(({ pool, device }) => `${pool}/${device}`).join());
const obstacleOf = ({ workloads }) => workloads.flatMap(({ setbacks }) => setbacks)[0].nearest[0].obstacle;

describe('a request that fails is named, with a fix that was tried', () => {
  const tainted = gpus(1, () => ({ taints: [{ key: 'ecc', effect: 'NoSchedule' }] }));
  test.each([
    [
      'selector',
      gpus(8),
      template([request(selecting(`${ATTRIBUTES}.model == 'h100'`))]),
      'matches 0 of 8 devices; model is a100',
      'remove selector #0 from request gpu',
    ],
    [
      'too-few',
      gpus(2),
      template([request({ count: 3 })]),
      'it needs 3 of the class gpu, and the node has 2',
      'ask for 2 in request gpu',
    ],
    ['unsuitable', tainted, template(), '1 has the taint ecc:NoSchedule', 'let request gpu tolerate ecc'],
    [
      'constraint',
      gpus(4),
      template([request({ count: 3 })], [SAME_ROOT]),
      'gpu has 0 ×2, 1 ×2',
      `remove matchAttribute: ${DRIVER}/root`,
    ],
    [
      'together',
      gpus(3),
      template([request({ count: 2 }), request({ count: 2 }, 'more')]),
      'but not all at once',
      'ask for 1 in request gpu',
    ],
    [
      'fault',
      gpus(1),
      template([request(selecting(`${ATTRIBUTES}.nvlink`))]),
      'with has() first',
      'remove selector #0 from request gpu',
    ],
  ])('%s', (cause, devices, wanted, text, change) => {
    expect(obstacleOf(fitOf(onOneNode(devices, wanted, app())))).toMatchObject({
      unmet: [{ cause, claim: cause === 'together' ? undefined : 'dev', text: expect.stringContaining(text) }].map(
        ({ claim, ...rest }) => (claim ? { claim, ...rest } : rest),
      ),
      fix: { changes: [change] },
    });
  });

  test('held devices, on the node that has them', () => {
    const result = fitOf([node('n0'), ...onOneNode(gpus(2), template(), app(3))]);
    expect(formatFit(result)).toContain(
      'n1  claim dev, request gpu: it needs 1 of 2 matching devices, and 2 are held by default/app-0, default/app-1',
    );
    expect(obstacleOf(result).fix).toEqual({ changes: ['delete default/app-1'], devices: [`${DRIVER}/n1/gpu-1`] });
  });

  test('a defect, in the releases that have it', () => {
    const devices = gpus(2, (index) => ({
      consumesCounters: [{ counterSet: 'board', counters: { memory: { value: '1' } } }],
      taints: index === 0 ? [{ key: 'ecc', effect: 'NoSchedule' }] : [],
    }));
    const sharedCounters = [{ name: 'board', counters: { memory: { value: '1' } } }];
    const objects = [node('n1'), deviceClass(), slice('n1', devices, { sharedCounters }), template(), app()];
    const old = fitOf(objects, {
      kubernetes: '1.34',
      featureGates: ['DRAPartitionableDevices=true,DRADeviceTaints=true'],
    });
    expect(obstacleOf(old)).toMatchObject({
      unmet: [{ cause: 'defect' }],
      fix: { changes: ['upgrade to Kubernetes 1.36'] },
    });
    expect(given(fitOf(objects))).toEqual(['n1/gpu-1']);
  });
});

describe('over many pods', () => {
  test('a device that all nodes reach is given once', () => {
    const shared = slice('rack', gpus(2), { nodeName: undefined, allNodes: true });
    const result = fitOf([node('n1'), node('n2'), node('n3'), deviceClass(), shared, template(), app(3)]);
    expect(given(result)).toEqual(['rack/gpu-0', 'rack/gpu-1', '']);
  });

  test('pods that share a claim follow the first', () => {
    const sharing = app(3, { resourceClaims: [{ name: 'dev', resourceClaimName: 'team' }] });
    const result = fitOf([node('n2'), slice('n2', gpus(2)), ...onOneNode(gpus(2), claim('team'), sharing)]);
    expect(given(result)).toEqual(Array(3).fill('n2/gpu-0'));
  });

  test("a victim's device is free once it has gone", () => {
    const low = pod('low', { cpu: '4' }, { ...claiming(), nodeName: 'n1' }, {}, { phase: 'Running' });
    const high = pod('high', { cpu: '1' }, { priorityClassName: 'high' });
    const result = fitOf(onOneNode(gpus(1), template(), priorityClass('high', 9), low, high, app()));
    expect(fates(result)).toEqual({ high: 'preempts', 'app-0': 'n1' });
  });

  test('headroom counts devices, and added nodes have those of the node that they copy', () => {
    expect(fitOf(onOneNode(gpus(8), template(), app(3)), { headroom: ['app'] }).headroom).toMatchObject([{ more: 5 }]);
    expect(fitOf(onOneNode(gpus(8), template(), app(20)), { addNodes: true }).nodesToAdd).toMatchObject([
      { nodes: 2, helped: 12 },
    ]);
  });

  test('no device is given twice, and a pod waits only if no root has enough', () => {
    const sizes = fc.array(fc.integer({ min: 0, max: 7 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(
      sizes,
      fc.integer({ min: 1, max: 2 }),
      fc.constantFrom('1.34', '1.36'),
      (counts, count, kubernetes) => {
        const nodes = counts.flatMap((size, index) => [node(`n${index}`), slice(`n${index}`, gpus(size))]);
        const result = fitOf([...nodes, deviceClass(), template([request({ count })], [SAME_ROOT]), app(22)], {
          kubernetes,
        });
        const devices = given(result)
          .filter(Boolean)
          .flatMap((list) => list.split(','));
        expect(new Set(devices).size).toBe(devices.length);
        expect(devices).toHaveLength(counts.reduce((sum, size) => sum + size - (size % count), 0));
      },
    );
    fc.assert(property, { seed: 17, numRuns: 25 });
  });
});

describe('releases', () => {
  test('before 1.34 claims are dropped, unless a slice shows that the gate is on', () => {
    const objects = onOneNode(gpus(1), template(), app(2));
    const dropped = fitOf(objects.toSpliced(2, 1), { kubernetes: '1.33' });
    expect([given(dropped), warningIds(dropped)]).toEqual([['', ''], ['device-claims-dropped']]);
    expect(fates(fitOf(objects, { kubernetes: '1.33' }))).toEqual({ 'app-0': 'n1', 'app-1': 'pending' });
  });

  test('v1beta1 reads as v1 does', () => {
    const old = slice(
      'n1',
      gpus(2).map(({ name, ...basic }) => ({ name, basic })),
    );
    const wanted = template([{ name: 'gpu', deviceClassName: 'gpu', ...selecting(`${ATTRIBUTES}.index == 1`) }]);
    expect(given(fitOf([node('n1'), deviceClass(), old, wanted, app()]))).toEqual(['n1/gpu-1']);
  });

  test.each([
    ['1.34', 'n1/gpu-0'],
    ['1.35', 'n2/gpu-0,n2/gpu-1'],
  ])('under %s, alternatives give %s', (kubernetes, devices) => {
    const firstAvailable = [2, 1].map((count) => ({ name: `x${count}`, deviceClassName: 'gpu', count }));
    const objects = [
      ...onOneNode(gpus(1), template([{ name: 'gpu', firstAvailable }]), app()),
      node('n2'),
      slice('n2', gpus(2)),
    ];
    expect(given(fitOf(objects, { kubernetes }))).toEqual([devices]);
  });

  test.each([
    ['1.34', 'n1'],
    ['1.35', 'pending'],
  ])('under %s, an incomplete pool gives %s', (kubernetes, fate) => {
    const partial = slice('n1', gpus(1), { pool: { name: 'n1', resourceSliceCount: 2 } });
    expect(fates(fitOf([node('n1'), deviceClass(), partial, template(), app()], { kubernetes }))).toEqual({
      'app-0': fate,
    });
  });

  test.each([
    ['1.34', 5],
    ['1.35', 3],
  ])('under %s, init containers make it %i devices', (kubernetes, count) => {
    const initContainers = [{ name: 'init', image: 'a', resources: { limits: { 'example.com/gpu': '3' } } }];
    const objects = [
      node('n1'),
      deviceClass({ extendedResourceName: 'example.com/gpu' }),
      slice('n1', gpus(8)),
      pod('p', { 'example.com/gpu': '2' }, { initContainers }),
    ];
    const options = { kubernetes, featureGates: ['DRAExtendedResource=true'] };
    expect(fitOf(objects, options).pods[0]!.devices).toHaveLength(count);
    const { pods, warnings } = render({ manifests: manifestsOf(objects), ...options }, filesOf());
    expect([pods[0]!.outcome, pods[0]!.claimedDevices?.length, warnings]).toEqual(['admitted', count, []]);
  });
});

describe('no verdict', () => {
  const outcomeOf = (objects: object[]) => fitOf(objects).pods.at(-1);
  const undecided = (text: string) => ({ outcome: 'undecided', message: expect.stringContaining(text) });
  const selected = (expression: string) =>
    outcomeOf(onOneNode(gpus(8), template([request(selecting(expression))]), app()));

  test('on a chart, which has no slices', () => {
    expect(outcomeOf([node('n1'), template(), app()])).toMatchObject(undecided('no ResourceSlice'));
    expect(render({ manifests: manifestsOf([template(), app()]) }, filesOf())).toMatchObject({
      ok: false,
      pods: [undecided('no ResourceSlice')],
    });
  });

  test('beside a running pod whose claim is not given', () => {
    const running = pod('old', SMALL, { ...claiming('gone'), nodeName: 'n1' }, {}, { phase: 'Running' });
    expect(outcomeOf(onOneNode(gpus(2), template(), running, app()))).toMatchObject(undecided('default/old holds'));
  });

  test('on a costly selector, or a function that is not modelled', () => {
    const loops = range(8).reduce((body, depth) => `[${range(20)}].all(v${depth}, ${body})`, 'true');
    const doubling = range(40).reduce((body) => `cel.bind(s, s + s, ${body})`, 'size(s) > 0');
    expect(selected(loops)).toMatchObject(undecided('it costs more than'));
    expect(selected(`cel.bind(s, 'a', ${doubling})`)).toMatchObject(undecided('it costs more than'));
    expect(selected(`isURL('a')`)).toMatchObject(undecided('isURL()'));
    const growing = range(20).reduce((body) => `cel.bind(s, bytes(s).hex(), ${body})`, 'size(s) > 0');
    expect(selected(`cel.bind(s, 'a', ${growing})`)).toMatchObject(undecided('it costs more than'));
    expect(selected(`cel.bind(s, b'a', ${doubling})`)).toMatchObject(undecided('it costs more than'));
    expect(selected(`${'!'.repeat(300)}true`)).toMatchObject(undecided('too deep'));
    expect(selected(`duration('1s') > duration('0s')`)).toMatchObject(undecided('duration()'));
  });

  test('but one on a long selector that is cheap', () => {
    const chain = range(600)
      .map((index) => `i == ${index + 7}`)
      .join('||');
    expect(selected(`cel.bind(i, ${ATTRIBUTES}.index, ${chain})`)).toMatchObject({ devices: [{ device: 'gpu-7' }] });
  });

  test('on a search that is too large, but a plain no where counting tells', () => {
    const scarce = (name: string) => request({ count: 2, ...selecting(`${ATTRIBUTES}.index >= 61`) }, name);
    expect(
      outcomeOf(onOneNode(gpus(64), template([request({ count: 20 }), scarce('a'), scarce('b')]), app())),
    ).toMatchObject(undecided('too large'));
    expect(outcomeOf(onOneNode(gpus(31), template([request({ count: 32 })]), app()))).toMatchObject({
      outcome: 'pending',
    });
  });

  test('a selector that is not CEL is bad input', () => {
    expect(() => selected('device.driver ==')).toThrow(/not valid CEL/);
  });
});

describe('on one node', () => {
  const numa = gpus(2, (index) => ({ attributes: { 'dra.net/numaNode': { int: index } } }));
  const containers = [{ name: 'app', image: 'app', resources: { limits: pinned(2), claims: [{ name: 'dev' }] } }];
  const objects = (replicas: number) => [
    deviceClass(),
    slice('n1', numa),
    template(),
    app(replicas, { ...claiming(), containers }),
  ];

  test('fit, render and explain agree, and show CPUs that are far from their device', () => {
    const machine = { machine: ['vm-2s-16'], kubelet: ['static'] };
    const options = { ...machine, manifests: manifestsOf(objects(3)) };
    const [placed, rendered] = [fitOf(objects(3), machine), render(options, filesOf())];
    expect(Object.values(fates(placed))).toEqual(['node-0', 'node-0', 'pending']);
    expect(rendered.pods.map(({ outcome }) => outcome)).toEqual(['admitted', 'admitted', 'pending']);
    expect(explain({ ...options, pod: 'app-2' }, filesOf())).toMatchObject({
      ok: false,
      pod: { claims: { unmet: [{ cause: 'held' }] } },
    });
    for (const { warnings } of [placed, rendered])
      expect(warnings.map(({ message }) => message)).toEqual([
        `default/app-1/app has CPUs 4-5 on NUMA node 0, and ${DRIVER}/n1/gpu-1 on NUMA node 1`,
      ]);
  });

  test('a pod that names its node gets no devices', () => {
    const all = onOneNode(gpus(1), template(), pod('p', SMALL, { ...claiming(), nodeName: 'n1' }));
    expect(fates(fitOf(all))).toEqual({ p: 'pending' });
    expect(render({ manifests: manifestsOf(all) }, filesOf()).pods).toMatchObject([{ outcome: 'pending' }]);
  });
});

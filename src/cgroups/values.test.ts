/** The values that no recording shows, and the edges of those that some do. */
import { describe, expect, test } from 'vitest';
import { app, pod, podWith, rendered, SMALL_MACHINE } from '../questions/testing/ask.js';

const CONTAINER = 'container:default/p/app';
const POD = 'pod:default/p';
const filesOf = (owner, object, options) => rendered([object], options).cgroups[owner].files;
const GI = 2 ** 30;

describe('cpu.weight', () => {
  const big = { machine: ['sockets=2,cores=96,threads=2,memory=64Gi'] };
  test.each([
    ['1m', '1', '1'],
    ['10m', '1', '4'],
    ['100m', '4', '17'],
    ['1', '39', '100'],
    ['16', '625', '942'],
    ['256', '10000', '10000'],
    ['300', '10000', '10000'],
  ])('a request of %s is %s for the kubelet and %s for runc', (cpu, linear, quadratic) => {
    const { cgroups } = rendered([pod('p', { requests: { cpu } })], big);
    expect([cgroups[POD].files['cpu.weight'], cgroups[CONTAINER].files['cpu.weight']]).toEqual([linear, quadratic]);
  });

  test.each([
    ['runc@1.3.1', '39'],
    ['runc@1.3.2', '100'],
    ['crun@1.22', '39'],
    ['crun@1.23', '100'],
  ])('%s gives 1 CPU the weight %s', (runtime, weight) => {
    expect(filesOf(CONTAINER, pod('p', { requests: { cpu: 1 } }), { runtime })['cpu.weight']).toBe(weight);
  });
});

describe('cpu.max', () => {
  test.each([
    ['1m', {}, '1000 100000'],
    ['250m', {}, '25000 100000'],
    ['251m', {}, '26000 100000'],
    ['255m', { set: ['cgroupDriver=cgroupfs'] }, '25500 100000'],
    ['255m', { runtime: 'runc@1.2' }, '25500 100000'],
  ])('a limit of %s with %j is %s', (cpu, options, text) => {
    expect(filesOf(CONTAINER, pod('p', { limits: { cpu } }), options)['cpu.max']).toBe(text);
  });

  test('a sidecar with a limit covers a later init container without one, until 1.37', () => {
    const limits = { limits: { cpu: 1 } };
    const initContainers = [app(limits, { name: 'proxy', restartPolicy: 'Always' }), app({}, { name: 'setup' })];
    const quota = (kubernetes) => filesOf(POD, pod('p', limits, { initContainers }), { kubernetes })['cpu.max'];
    expect([quota('1.36'), quota('1.37')]).toEqual(['200000 100000', 'max 100000']);
  });

  test('a quota that the kernel refuses is named, not hidden', () => {
    const { warnings } = rendered([pod('p', { requests: { cpu: 1 }, limits: { cpu: '1e9' } })]);
    expect(warnings.map(({ id }) => id)).toContain('cgroup-write-refused');
  });
});

describe('MemoryQoS in 1.37', () => {
  const tiered = {
    kubernetes: '1.37',
    set: ['memoryReservationPolicy=TieredReservation', 'memoryThrottlingFactor=0.5'],
  };
  const burstable = { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } };

  test('writes no memory.high until a factor is set', () => {
    expect(filesOf(CONTAINER, pod('p', burstable), { kubernetes: '1.37' })['memory.high']).toBe('max');
    expect(filesOf(CONTAINER, pod('p', burstable), tiered)['memory.high']).toBe(`${1.5 * GI}`);
  });

  test('gives kubepods the Burstable requests as memory.low', () => {
    expect(filesOf('kubepods', pod('p', burstable), tiered)).toMatchObject({
      'memory.min': `${GI}`,
      'memory.low': `${GI}`,
    });
  });

  test('throttles a container without resources', () => {
    expect(filesOf(CONTAINER, pod('p'), tiered)['memory.high']).toBe(`${8 * GI}`);
  });

  test('throttles a pod with a pod-level limit instead of its bare containers', () => {
    const { cgroups } = rendered([pod('p', {}, { resources: burstable })], tiered);
    expect([cgroups[POD].files['memory.high'], cgroups[CONTAINER].files['memory.high']]).toEqual([
      `${1.5 * GI}`,
      'max',
    ]);
  });
});

test.each([
  ['0', 999],
  ['64Mi', 997],
  ['1Gi', 938],
  ['15.9Gi', 7],
])('a Burstable request of %s on 16Gi scores %i', (memory, score) => {
  expect(rendered([pod('p', { requests: { cpu: 1, memory } })]).cgroups[CONTAINER].oomScoreAdj).toBe(score);
});

test('a sidecar scores no higher than the smallest app container', () => {
  const initContainers = [app({}, { name: 'proxy', restartPolicy: 'Always' })];
  const { cgroups } = rendered([pod('p', { requests: { memory: '1Gi' } }, { initContainers })]);
  expect(cgroups['container:default/p/proxy'].oomScoreAdj).toBe(938);
});

test('a memory-backed emptyDir gets the smallest of its bounds', () => {
  const volumes = ['64Mi', '8Gi', undefined].map((sizeLimit, i) => ({
    name: `v${i}`,
    emptyDir: { medium: 'Memory', sizeLimit },
  }));
  const sizes = (resources) => rendered([pod('p', resources, { volumes })]).pods[0].emptyDirs;
  expect(sizes({ limits: { memory: '1Gi' } })).toEqual({ v0: 2 ** 26, v1: GI, v2: GI });
  expect(sizes({})).toEqual({ v0: 2 ** 26, v1: 8 * GI, v2: 16 * GI - 100 * 2 ** 20 });
});

describe('paths', () => {
  const shapes = (options, spec = {}) =>
    Object.values(rendered([podWith('p', { containers: [app()], ...spec }, { uid: 'a-b' })], options).cgroups)
      .map(({ path }) => path.replace(/[0-9a-f]{64}/, 'ID'))
      .filter((path) => path.includes('ID'));
  const slice = '/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-poda_b.slice';

  test('CRI-O makes an empty sandbox with no scope, unless the pod shares its PID namespace', () => {
    expect(shapes({ runtime: 'cri-o/crun' })).toEqual([
      `${slice}/crio-ID`,
      `${slice}/crio-ID.scope`,
      `${slice}/crio-ID.scope/container`,
    ]);
    expect(shapes({ runtime: 'cri-o/runc' }, { shareProcessNamespace: true })).toEqual([
      `${slice}/crio-ID.scope`,
      `${slice}/crio-ID.scope`,
    ]);
  });

  test("under cgroupfs CRI-O's monitor is in the pod", () => {
    expect(shapes({ runtime: 'cri-o/crun', set: ['cgroupDriver=cgroupfs'] })).toContain(
      '/kubepods/besteffort/poda-b/crio-conmon-ID',
    );
  });

  test('a cgroup root nests every slice', () => {
    const { cgroups } = rendered([], { set: ['cgroupRoot=/a'] });
    expect(cgroups['kubepods/burstable'].path).toBe('/a.slice/a-kubepods.slice/a-kubepods-burstable.slice');
  });
});

test('CRI-O limits huge pages for each container, and refuses a tiny memory limit', () => {
  const options = { runtime: 'cri-o/runc', machine: ['vm-4'] };
  const files = filesOf(CONTAINER, pod('p', { limits: { memory: '1Gi', 'hugepages-2Mi': '4Mi' } }), options);
  expect(files).toMatchObject({
    'hugetlb.2MB.max': '4194304',
    'hugetlb.2MB.rsvd.max': '4194304',
    'hugetlb.1GB.max': '0',
  });
  const tiny = rendered([pod('p', { limits: { memory: '8Mi' } })], options);
  expect(tiny.cgroups[CONTAINER]).toBeUndefined();
  expect(tiny.warnings[0].message).toContain('set memory limit 8388608 too low; should be at least 12582912 bytes');
});

test('an enforced reservation limits its own cgroup, for the resources that it names', () => {
  const set = [
    'enforceNodeAllocatable=[pods, system-reserved]',
    'systemReservedCgroup=/system.slice',
    'systemReserved={cpu: 1, memory: 1Gi}',
  ];
  expect(rendered([], { set }).cgroups['system-reserved']).toMatchObject({
    path: '/system.slice',
    files: { 'cpu.weight': '39', 'memory.max': `${GI}`, 'pids.max': 'max' },
  });
});

test.each([
  [{ machine: [`${SMALL_MACHINE},kernel=5.4`], kubelet: ['memory-qos'] }, 'memory-qos-old-kernel'],
  [{ runtime: 'crun@1.21', kubelet: ['static'] }, 'crun-pinned-quota'],
  [{ set: ['cgroupsPerQOS=false', 'enforceNodeAllocatable=[]'] }, 'no-qos-cgroups'],
])('%j warns of %s', (options, id) => {
  expect(
    rendered([pod('p', { limits: { cpu: 2, memory: '1Gi' } })], options).warnings.map((warning) => warning.id),
  ).toContain(id);
});

import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { cgplan } from '../../cli/testing/cgplan.js';
import { hostFiles } from '../../host/files.js';
import { type BenchOptions, formatBench } from '../../index.js';
import { readWorkloadFile } from '../../input/own/bench/workloads.js';
import { printNanoseconds } from '../../views/bench.js';
import { manifestOf, pod, SMALL_MACHINE } from '../testing/ask.js';
import { compareWithBaseline } from './baseline.js';
import { bench } from './bench.js';
import { prepare } from './recorded.js';
import { variedSettings } from './variants.js';

const WORKLOADS = 'bench/bench-workloads.json';
const TICK = 4e6;

/** Every reading is one tick later, so each batch is one run and takes one tick. */
function run(options: BenchOptions): Promise<Record<string, unknown> & Awaited<ReturnType<typeof bench>>> {
  let now = 0;
  return bench(options, hostFiles, () => TICK * now++) as ReturnType<typeof run>;
}

const guaranteed = (name: string, cpu: number) => pod(name, { limits: { cpu, memory: '1Gi' } });
const onSmallMachine = (pods: object[], options: BenchOptions = {}) =>
  run({ machine: [SMALL_MACHINE], manifests: [manifestOf(pods)], ...options });

/** Some of the recorded workloads, as a file whose machines are found from `name`. */
function workloadsFile(pattern: RegExp, edit = (text: string) => text, name = WORKLOADS) {
  const { workloads, limits } = JSON.parse(readFileSync(WORKLOADS, 'utf8'));
  const chosen = (cases: { name: string }[]) => cases.filter((each) => pattern.test(each.name));
  return { name, text: edit(JSON.stringify({ workloads: chosen(workloads), limits: chosen(limits) })) };
}

describe('recorded workloads', () => {
  it("all get upstream's answer", () => {
    const recorded = readWorkloadFile(WORKLOADS, hostFiles, []);
    expect(recorded).toHaveLength(20);
    expect(recorded.flatMap(({ work }) => prepare(work).wrong ?? [])).toEqual([]);
  });

  it('are reported against the calibration', async () => {
    const report = await run({ workloads: workloadsFile(/merge-8numa-2|admit-16numa|endless/) });
    expect(report).toMatchObject({
      ok: true,
      calibrationNs: TICK,
      meanSpeedup: expect.closeTo(Math.sqrt(0.398 * 100)),
      workloads: [
        { name: 'merge-8numa-2providers', nsPerOp: TICK, speedup: expect.closeTo(0.398) },
        { name: 'admit-16numa', nsPerOp: TICK, speedup: expect.closeTo(100) },
      ],
      limits: [{ name: '4numa-distribute-full-pcpus-endless-loop', nsPerOp: TICK }],
    });
    expect(formatBench(report)).toMatch(/admit-16numa +400 ms +4 ms +100×/);
  });

  it.each([
    [/merge-2numa/, '"expect":{"mask":1', '"expect":{"mask":2', 'the hint is'],
    [/select-packed-64/, '"1-2,33-34"', '"1-4"', 'the selection is'],
    [/admit-16numa/, '"1-2,4-7,65-66,68-71"', '"1-12"', 'step 1: cpu entries is'],
    [/admit-2numa/, '"numberOfAssignments":2', '"numberOfAssignments":3', 'step 3: memory machineState is'],
    [/churn/, '"outcome":"rejected"', '"outcome":"admitted"', 'step 4: the outcome is'],
  ])('are not timed if the result is wrong: %s', async (pattern, right, wrong, message) => {
    const report = await run({ workloads: workloadsFile(pattern, (text) => text.replace(right, wrong)) });
    const workloads = [{ nsPerOp: null, speedup: null, wrong: expect.stringContaining(message) }];
    expect(report).toMatchObject({ ok: false, meanSpeedup: null, workloads });
  });

  it('find their machines from the folder above too', async () => {
    const relative = (text: string) => text.replaceAll('../fixtures/recordings/', '');
    const workloads = workloadsFile(
      /select-packed-64|admit-2numa/,
      relative,
      'fixtures/recordings/allocator/bench.json',
    );
    expect((await run({ workloads })).ok).toBe(true);
  });
});

describe('a node and its pods', () => {
  // NUMA node 0 has 6 CPUs to give and node 1 has 8. After the first two pods, 1 and 3 are left.
  const pods = [guaranteed('a', 5), guaranteed('b', 5), guaranteed('c', 4)];
  const vary = ['topologyManagerPolicy=best-effort,single-numa-node'];

  it('compares settings for quality and speed', async () => {
    const report = await onSmallMachine(pods, { vary });
    expect(report.trials).toMatchObject([
      { name: 'manifests topologyManagerPolicy=best-effort', admitted: 3, alignedShare: 2 / 3, strandedCpus: 0 },
      { admitted: 2, pinned: 2, alignedShare: 1, strandedCpus: 4, mergeNs: TICK / 3, admitNs: TICK / 3 },
    ]);
    expect(formatBench(report)).toMatch(/manifests +single-numa-node +2 of 3 +2 +100% +4 +1.33 ms/);
  });

  it('counts the CPUs that a finished init container keeps as stranded', async () => {
    const initContainers = [{ name: 'init', image: 'x', resources: { limits: { cpu: 4, memory: '1Gi' } } }];
    const report = await onSmallMachine([pod('a', { limits: { cpu: 2, memory: '1Gi' } }, { initContainers })]);
    expect(report.trials).toMatchObject([{ admitted: 1, strandedCpus: 2 }]);
  });

  it('uses the built-in mixes without manifests', async () => {
    const report = await run({ machine: [SMALL_MACHINE], device: ['example.com/gpu=1@0,1@1'] });
    expect(report.trials).toMatchObject(['small', 'mixed', 'wide'].map((mix) => ({ mix, alignedShare: 1 })));
    expect(report.trials).toMatchObject([{ pods: 7, admitted: 7 }, {}, {}]);
  });

  it.each([
    [[pod('web', { requests: { cpu: 1 } })], {}, 'Burstable'],
    [[guaranteed('db', 2)], { set: ['cpuManagerPolicy=none'] }, 'static'],
  ])('says when no pod qualifies for pinning', async (some, options, why) => {
    const report = await onSmallMachine(some, options);
    expect(report.trials).toMatchObject([{ pinned: 0, alignedShare: null, selectNs: null }]);
    expect(report.warnings).toMatchObject([{ id: 'bench-nothing-pinned', message: expect.stringContaining(why) }]);
  });

  it('leaves out a combination that the kubelet refuses, unless it refuses all', async () => {
    const report = await onSmallMachine(pods, { vary: ['topologyManagerPolicy=none,strict'] });
    expect(report.trials).toHaveLength(1);
    expect(report.warnings.map(({ id }) => id)).toContain('bench-variant-refused');
    await expect(onSmallMachine(pods, { vary: ['topologyManagerPolicy=strict'] })).rejects.toThrow('must be one of');
  });

  it('passes against its own output, and fails once fewer pods are admitted', async () => {
    const under = (policy: string, more = {}) =>
      onSmallMachine(pods, { set: [`topologyManagerPolicy=${policy}`], ...more });
    const baseline = { name: 'old.json', text: formatBench(await under('best-effort'), { format: 'json' }) };
    expect((await under('best-effort', { baseline })).ok).toBe(true);
    const report = await under('single-numa-node', { baseline });
    expect(report.ok).toBe(false);
    expect(formatBench(report)).toMatch(/2 regressions[^$]*admitted +3 → 2[^$]*stranded CPUs +0 → 4/);
  });
});

it('compares times with a baseline in calibration loops', () => {
  const baseline = { calibrationNs: 10, workloads: [{ name: 'a', nsPerOp: 100 }] };
  const regressionsAt = (nsPerOp: number) =>
    compareWithBaseline({ calibrationNs: 20, workloads: [{ name: 'a', nsPerOp }] }, baseline, 50).regressions;
  expect(regressionsAt(300)).toEqual([]);
  expect(regressionsAt(301)).toEqual([{ name: 'a', measure: 'nsPerOp', before: 200, now: 301 }]);
  expect(() => compareWithBaseline({ calibrationNs: 1, limits: [{ name: 'b' }] }, baseline, 50)).toThrow(
    'none of the rows',
  );
});

it('varies every combination, and keeps commas inside brackets and quotes', () => {
  expect(variedSettings(['a=1, 2', 'b={x: 1, y: 2},"0,2"'])).toEqual([
    ['a=1', 'b={x: 1, y: 2}'],
    ['a=1', 'b="0,2"'],
    ['a=2', 'b={x: 1, y: 2}'],
    ['a=2', 'b="0,2"'],
  ]);
});

it.each<[BenchOptions, string]>([
  [{ vary: ['topologyManagerPolicy'] }, 'not a field with a list of values'],
  [{ vary: ['maxPods=1,,2'] }, 'not a field with a list of values'],
  [{ vary: ['maxPods=1', 'maxPods=2'] }, 'varied twice'],
  [{ vary: ['a=1,2,3,4,5,6', 'b=1,2,3,4,5,6'] }, 'more than 32'],
  [{ mix: ['smal'] }, 'Did you mean "small"'],
  [{ tolerance: 10 }, 'needs --baseline'],
  [{ workloads: WORKLOADS, featureGates: ['MemoryQoS=true'] }, '--feature-gates cannot go with --workloads'],
  [{ workloads: { name: 'w.json', text: '{"workloads": []}' } }, 'no workload in it'],
  [
    { workloads: workloadsFile(/admit-16/, (text) => text.replace('"expect":[', '"expect":[null,')) },
    '2 results, not 1',
  ],
  [{ baseline: { name: 'b.json', text: '{"pods": []}' } }, 'not a baseline'],
  [
    { manifests: [manifestOf([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' } }])] },
    'no pod to benchmark',
  ],
])('refuses bad usage %#', async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});

it('prints times with three digits', () => {
  expect([134.4, 999.6, 1210, 3.57e9, null].map(printNanoseconds)).toEqual([
    '134 ns',
    '1 µs',
    '1.21 µs',
    '3.57 s',
    '-',
  ]);
});

it('runs from the command line, on the real clock', () => {
  const input = workloadsFile(/merge-2numa/).text;
  const { status, stdout } = cgplan(['bench', '--workloads', '-', '-o', 'json'], { input });
  const { calibrationNs, workloads } = JSON.parse(stdout);
  expect(status).toBe(0);
  expect(workloads[0].speedup * workloads[0].nsPerOp).toBeCloseTo(0.0000782 * calibrationNs);
});

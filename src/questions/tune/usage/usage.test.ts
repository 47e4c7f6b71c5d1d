import { describe, expect, test } from 'vitest';
import { formatReport, formatTuning, simulate, tune, tuneReport } from '../../../index.js';
import { container, daily, deployment, file, Mi, manifests, nightly, usage, WEB } from './testing/usage.js';

const STEADY = { cpu: 0.5, memory: 1000 * Mi };
const BIG = { cpu: '4', memory: '4Gi' };
const STATIC = { kubelet: ['static'] };

function tuned(spec, measures = STEADY, { objects = [], replicas = 1, ...options } = {}) {
  const measured = 'cpu' in measures ? { [`${WEB}/app`]: measures } : measures;
  const result = tune({
    manifests: manifests(deployment('web', spec, replicas), ...objects),
    usage: usage(measured),
    ...options,
  });
  const [workload] = result.workloads;
  return { ...result, workload, app: workload.containers[0], text: formatTuning(result).replace(/\s+/g, ' ') };
}

const object = (kind, spec, more = {}) => ({ apiVersion: 'v1', kind, metadata: { name: 'x' }, spec, ...more });
const sizes = ({ requests, limits }) => [requests?.cpu, limits?.cpu, requests?.memory, limits?.memory];

describe('the rule', () => {
  test('sizes a steady container, and adds up what that saves', () => {
    const { app, saved, ok } = tuned([container('app', BIG)], STEADY, { replicas: 4, machine: ['m6i.4xlarge'] });
    expect(sizes(app)).toEqual(['615m', undefined, '1132Mi', '1164Mi']);
    expect([ok, saved.cores, saved.gibibytes]).toEqual([true, 13.54, 11.58]);
    expect(saved.nodes).toBeCloseTo(13.54 / 16, 1);
  });

  test('reserves no CPU for rare bursts, but more than the mean', () => {
    const { app } = tuned([container('app', BIG)], { ...STEADY, cpu: (index) => (index % 8 === 0 ? 2 : 0) });
    expect(app.requests.cpu).toBe('615m');
  });

  test('goes by the busiest replica, replaced ones included, and not by a workload with a longer name', () => {
    const { app, workload } = tuned([container('app', BIG)], {
      [`${WEB}/app`]: STEADY,
      'web-5c4b7f9d8-m8wz6/app': { cpu: 0.1, memory: (index) => (index < 9 ? 2000 * Mi : undefined) },
      'web-admin-5c4b7f9d8-m8wz6/app': { cpu: 9, memory: 9000 * Mi },
      'web-admin-m8wz6/app': { cpu: 9, memory: 9000 * Mi },
    });
    expect([workload.measuredPods, ...sizes(app)]).toEqual([2, '615m', undefined, '2232Mi', '2264Mi']);
  });

  test.each([
    ['CronJob', 'web-29453760-x2k4q'],
    ['DaemonSet', 'web-x2k4q'],
    ['StatefulSet', 'web-12'],
    ['Deployment', `${'w'.repeat(52)}-7d9f8x2k4q`],
  ])('knows the pods of a %s by their names', (kind, pod) => {
    const like = deployment(pod.startsWith('web') ? 'web' : 'w'.repeat(52), {
      containers: [container('app', BIG)],
      restartPolicy: kind === 'CronJob' ? 'Never' : undefined,
    });
    const made =
      kind === 'CronJob'
        ? { ...like, apiVersion: 'batch/v1', kind, spec: { jobTemplate: { spec: like.spec } } }
        : { ...like, kind };
    expect(tune({ manifests: manifests(made), usage: usage({ [`${pod}/app`]: STEADY }) }).workloads[0].outcome).toBe(
      'sized',
    );
  });

  test('finds the namespace of a manifest that names none, and takes no other for one that does', () => {
    const web = deployment('web', [container('app', BIG)]);
    const ask = (one) => tune({ manifests: manifests(one), usage: usage({ [`${WEB}/app`]: STEADY }, 'prod') });
    expect(ask(web).node.assumptions).toContain('manifests without a namespace run in prod');
    expect(() => ask({ ...web, metadata: { name: 'web', namespace: 'default' } })).toThrow(/none of the measured pods/);
  });

  test('recommends nothing from one kubectl top', () => {
    const top = file('top.txt', `NAME  CPU(cores)  MEMORY(bytes)\n${WEB}  1000m  512Mi\n`);
    const { ok, app, workload, text } = tuned([container('app', BIG)], STEADY, { usage: [top] });
    expect([ok, workload.outcome, app.requests, workload.patch]).toEqual([
      false,
      'too-little-history',
      undefined,
      undefined,
    ]);
    expect(text).toContain('cpu 4 / - 1 25% of its request');
  });

  test('changes nothing the second time', () => {
    const { app } = tuned([container('app', BIG, BIG)]);
    expect(tuned([container('app', app.requests, app.limits)]).workload.outcome).toBe('unchanged');
  });
});

describe('usage that a limit capped', () => {
  const small = [container('app', { cpu: '400m', memory: '256Mi' }, { cpu: '500m', memory: '1Gi' })];

  test.each([
    ['throttling', { cpu: 0.1, throttled: 0.3 }, ['400m', '750m']],
    ['use at the limit', { cpu: 0.495 }, ['610m', '750m']],
    ['nothing', { cpu: 0.1 }, ['165m', '500m']],
  ])('by %s', (_, measures, cpu) => {
    expect(sizes(tuned(small, { memory: 100 * Mi, ...measures }).app).slice(0, 2)).toEqual(cpu);
  });

  test('by a kill that no sample shows', () => {
    const { app } = tuned(small, { cpu: 0.1, memory: 100 * Mi, oomKilled: 1, restarts: (index) => Number(index > 9) });
    expect(sizes(app).slice(2)).toEqual(['1Gi', '1344Mi']);
    expect([app.replay.now.kills, app.replay.recommended.kills]).toEqual([1, 0]);
  });
});

describe('what the user meant', () => {
  test.each([
    [{}, '1'],
    [STATIC, '1'],
    [{ ...STATIC, set: ['cpuManagerPolicyOptions.full-pcpus-only=true'] }, '2'],
    [{ kubelet: [file('config.yaml', 'kind: KubeletConfiguration\ncpuManagerPolicy: none\n')] }, '650m'],
  ])('Guaranteed, and whole CPUs wherever they may be pinned %#', (node, cpu) => {
    const { app, workload } = tuned([container('app', BIG, BIG)], STEADY, node);
    expect([workload.qosClass, ...sizes(app)]).toEqual(['Guaranteed', cpu, cpu, '1164Mi', '1164Mi']);
  });

  test('a BestEffort pod gets sizes and no patch', () => {
    const { app, workload } = tuned([container('app')]);
    expect([app.requests.cpu, workload.patch]).toEqual(['615m', undefined]);
  });

  test('a LimitRange', () => {
    const limits = [{ type: 'Container', min: { memory: '2Gi' }, maxLimitRequestRatio: { cpu: '4' } }];
    const { app } = tuned([container('app', { cpu: '2', memory: '4Gi' }, { cpu: '4', memory: '5Gi' })], STEADY, {
      objects: [object('LimitRange', { limits })],
    });
    expect(sizes(app)).toEqual(['1005m', '4', '2Gi', '2049Mi']);
  });

  test('a quota without room lets only the CPU fall, and the replay tells the cost', () => {
    const objects = [object('ResourceQuota', { hard: { 'limits.memory': '2Gi' } })];
    const spec = [container('app', { cpu: '4', memory: '512Mi' }, { memory: '900Mi' })];
    const { app, ok, text } = tuned(spec, STEADY, { objects, replicas: 2 });
    expect([ok, ...sizes(app), app.replay.recommended.kills]).toEqual([false, '615m', undefined, '512Mi', '900Mi', 1]);
    expect(text).toContain('exceeded quota');
  });

  test('memory.high clears the peak', () => {
    const spiky = { cpu: 0.5, memory: (index) => (index === 7 ? 20_000 * Mi : 100 * Mi) };
    const { app } = tuned([container('app', BIG, { memory: '21000Mi' })], spiky, { kubelet: ['memory-qos'] });
    expect([app.replay.now.slowedShare > 0, app.replay.recommended.slowedShare]).toEqual([true, 0]);
  });

  test("an autoscaler's target", () => {
    const spec = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 9,
      targetCPUUtilizationPercentage: 50,
    };
    const { text } = tuned([container('app', BIG)], STEADY, {
      objects: [object('HorizontalPodAutoscaler', spec, { apiVersion: 'autoscaling/v1' })],
    });
    expect(text).toContain('add pods at 308m each instead of 2. A target of 325% keeps that point');
  });
});

describe('a pod-level budget', () => {
  const two = [container('app', BIG), container('batch', BIG)];
  const at = (shape) => ({ cpu: shape(0.1, 1), memory: shape(100 * Mi, 1000 * Mi) });
  const apart = { [`${WEB}/app`]: at(daily), [`${WEB}/batch`]: at(nightly) };

  test('is the rule on the sum', () => {
    const { workload, text } = tuned(two, apart);
    expect(sizes(workload.resources)).toEqual(['1260m', undefined, '1242Mi', '1274Mi']);
    expect(workload.budget.saves).toEqual({ millicores: 1050, bytes: 1022 * Mi, limitBytes: 1054 * Mi });
    expect(text).toContain('gives up isolation');
  });

  test.each([
    ['peaks that coincide', two, { ...apart, [`${WEB}/batch`]: at(daily) }, {}],
    ['a version without it', two, apart, { kubernetes: '1.33' }],
    ['a user who wants none', two, apart, { podBudget: false }],
    ['a container that the manifest lacks', two, { ...apart, [`${WEB}/proxy`]: STEADY }, {}],
    ['pinned CPUs', [container('app', BIG, BIG), container('batch', BIG, BIG)], apart, STATIC],
  ])('is not for %s', (_, spec, measures, options) => {
    const { workload } = tuned(spec, measures, options);
    expect([workload.outcome, workload.resources]).toEqual(['sized', undefined]);
  });

  test('that exists is resized, and its containers stay bare', () => {
    const { workload } = tuned(
      { resources: { requests: BIG, limits: BIG }, containers: [container('app'), container('batch')] },
      apart,
    );
    const both = { cpu: '2', memory: '1274Mi' };
    expect(workload.patch.spec.template.spec).toEqual({ resources: { requests: both, limits: both } });
  });
});

describe('a running pod', () => {
  const live = (name, spec, status = {}) =>
    object(
      'Pod',
      { nodeName: 'n1', containers: [spec] },
      { metadata: { name }, status: { phase: 'Running', ...status } },
    );
  const ask = (pods, measures, options) =>
    tune({
      manifests: manifests(...pods),
      usage: usage({ 'db/app': measures }),
      machine: ['sockets=1,cores=8,threads=1,memory=16Gi'],
      ...options,
    }).workloads[0];
  const restarts = { resizePolicy: [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }] };

  test.each([
    ['in-place', [live('db', container('app', BIG))], STEADY, {}],
    ['restart', [live('db', container('app', BIG, undefined, restarts))], STEADY, {}],
    [
      'deferred',
      [live('db', container('app', { cpu: '1' })), live('other', container('app', { cpu: '6' }))],
      { ...STEADY, cpu: 3 },
      {},
    ],
    ['undecided', [live('db', container('app', { cpu: '100m' }))], STEADY, { machine: undefined }],
    ['in-place', [live('db', container('app', BIG))], STEADY, { machine: undefined }],
    ['replace', [live('db', container('app', BIG, BIG))], STEADY, STATIC],
  ])('is resized: %s', (outcome, pods, measures, options) => {
    expect(ask(pods, measures, options).resizes).toMatchObject([{ pod: 'default/db', outcome }]);
  });

  test('tells of its last kill', () => {
    const containerStatuses = [
      { name: 'app', lastState: { terminated: { reason: 'OOMKilled', finishedAt: '2026-01-03T00:00:00Z' } } },
    ];
    const { containers } = ask(
      [live('db', container('app', { cpu: '1' }, { memory: '2Gi' }), { containerStatuses })],
      STEADY,
    );
    expect(containers[0].limits.memory).toBe('2624Mi');
  });
});

test('the page holds the sizes, and names stay text', () => {
  const page = formatReport(
    tuneReport({
      manifests: manifests(deployment('web', [container('app', BIG)])),
      usage: usage({ [`${WEB}/app`]: STEADY, [`${WEB}/<b>`]: STEADY }),
    }),
  );
  expect(page).toContain('1132Mi / 1164Mi');
  expect(page).toContain('manifest: \\u003cb>');
});

describe('simulate --usage', () => {
  const measures = {
    cpu: (index) => (index < 48 ? nightly(0.1, 0.8)(index) : undefined),
    memory: (index) => (index < 48 ? daily(100 * Mi, 900 * Mi)(index) : undefined),
  };
  const options = (limits) => ({
    manifests: manifests(deployment('web', [container('app', { cpu: '100m', memory: '64Mi' }, limits)])),
    usage: usage({ [`${WEB}/app`]: measures }),
  });

  test('follows the series up and down', () => {
    const [{ cpu, memory, series }] = simulate(options({})).containers;
    expect(cpu.averageMillicores).toBeCloseTo(1000 / 3, -1);
    expect([memory.peakBytes, series.memoryBytes.at(-1)]).toEqual([900 * Mi, 100 * Mi]);
  });

  test.each([
    { cpu: '1', memory: '899Mi' },
    { cpu: '1', memory: '901Mi' },
    { cpu: '700m', memory: '1Gi' },
  ])("agrees with tune's replay under %o", (limits) => {
    const [{ oomKills, cpu }] = simulate(options(limits)).containers;
    const { now } = tune(options(limits)).workloads[0].containers[0].replay;
    expect(oomKills > 0).toBe(now.kills > 0);
    expect(cpu.throttledShare).toBeCloseTo(now.throttledShare, 1);
  });

  test('yields to a flag', () => {
    const [{ cpu, memory }] = simulate({ ...options({}), busy: true }).containers;
    expect([cpu.averageMillicores, memory.peakBytes]).toEqual([1000, 900 * Mi]);
  });
});

describe('what cannot be known or patched', () => {
  const spec = [container('app', BIG)];

  test('a snapshot that lacks the quotas is no yes', () => {
    const unread = [{ what: 'resourcequotas in default', why: '403 Forbidden', decides: true }];
    const scope = { namespace: 'default', asked: 'default', covers: ['default'], unread };
    const snapshot = file('snapshot', { apiVersion: 'cgplan/v1', kind: 'ClusterSnapshot', ...scope });
    const { ok, text } = tuned(spec, STEADY, { manifests: [snapshot, ...manifests(deployment('web', spec))] });
    expect([ok, text]).toEqual([false, expect.stringMatching(/^Undecided: .* lacks resourcequotas in default. New/)]);
  });

  test('pods that are not known matter under a quota alone', () => {
    const custom = object('Thing', { resources: { requests: BIG } }, { apiVersion: 'example.com/v1' });
    const quota = object('ResourceQuota', { hard: { 'requests.cpu': '100' } });
    expect(tuned(spec, STEADY, { objects: [custom] }).ok).toBe(true);
    expect(tuned(spec, STEADY, { objects: [custom, quota] }).text).toMatch(/^Undecided: the pods of Thing x/);
  });

  test('the first line says that there is no patch', () => {
    expect(tuned([container('app')]).text).toMatch(/^New sizes[^:]*: [^:]* There is no patch for 1 workload/);
  });

  test("a Job's patch says that it is for the manifest", () => {
    const template = { spec: { restartPolicy: 'Never', containers: spec } };
    const job = manifests(object('Job', { template }, { apiVersion: 'batch/v1' }));
    const result = tune({ manifests: job, usage: usage({ 'x-x2k4q/app': STEADY }) });
    expect(formatTuning(result, { format: 'patch' })).toContain("Job's template cannot change");
  });
});

describe('the answer', () => {
  const web = manifests(deployment('web', [container('app', BIG)]));

  test('has the sizes of a single workload in its second line', () => {
    const lines = formatTuning(tune({ manifests: web, usage: usage({ [`${WEB}/app`]: STEADY }) })).split('\n');
    expect(lines[1]).toBe('  default/web/app: requests cpu 615m, memory 1132Mi; limits memory 1164Mi');
  });

  test('rules out no OOM kill where memory was not measured', () => {
    const { text } = tuned([container('app', BIG)], { cpu: 0.5 });
    expect(text).toContain('OOM kills are not known');
    expect(text).not.toContain('no OOM kill');
  });

  test('asks which namespace a manifest without one is for, and takes it from -n', () => {
    const both = [
      ...usage({ [`${WEB}/app`]: STEADY }, 'shop'),
      ...usage({ [`${WEB}/app`]: { ...STEADY, cpu: 0.01 } }, 'staging'),
    ];
    expect(() => tune({ manifests: web, usage: both })).toThrow('was measured in shop, staging');
    const [sized] = tune({ manifests: web, usage: both, namespace: 'shop' }).workloads;
    expect([sized.name, sized.containers[0].requests.cpu]).toEqual(['shop/web', '615m']);
    expect(sized.patch.metadata).toEqual({ name: 'web' });
  });
});

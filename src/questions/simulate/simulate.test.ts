import { describe, expect, it } from 'vitest';
import { formatSimulation, simulate } from '../../index.js';
import { problemsOf } from '../../input/text/testing/files.js';
import { app, manifestOf, pod, podWith, SMALL_MACHINE } from '../testing/ask.js';

const MIB = 2 ** 20;
const SANDBOX = MIB / 4;

const fixture = (name, options = {}) =>
  simulate({
    manifests: [`fixtures/simulations/${name}/pods.yaml`],
    load: `fixtures/simulations/${name}/load.yaml`,
    ...options,
  });

function simulated(objects, containers, { system, ...options } = {}) {
  const load = { name: 'load.yaml', text: JSON.stringify({ version: 1, duration: '1m', containers, system }, null, 1) };
  return simulate({ machine: [SMALL_MACHINE], manifests: [manifestOf(objects)], load, ...options });
}

const eventsOf = ({ events }, wanted) => events.filter(({ kind }) => kind === wanted);
const wordsOf = (result) => formatSimulation(result).replace(/\n {2}/g, ' ');
const limited = (limits) => ({ limits });
const named = (name, resources) => app(resources, { name });

describe('the fixtures', () => {
  it('a container limited to 80m is throttled although it averages 3m', () => {
    const result = fixture('throttled-at-80m');
    // 45 ms of work is five whole allowances of 8 ms, and then 5 ms more.
    expect(result.containers[0].cpu).toMatchObject({
      averageMillicores: 3,
      quotas: [
        { scope: 'container', throttledPeriods: 200 },
        { scope: 'pod', throttledPeriods: 0 },
      ],
      requests: { served: 40, responseMs: { p50: 505 } },
    });
    expect(wordsOf(result)).toMatch(
      /^default\/exporter\/app is throttled by its own CPU limit of 80m.*only 3m \(4% of the limit\)/,
    );
  });

  it('a full memory-backed emptyDir gets each restart killed', () => {
    const result = fixture('full-memory-volume');
    const [first, ...later] = eventsOf(result, 'oom-kill');
    expect(first).toMatchObject({
      scope: 'container',
      tmpfsBytes: 160 * MIB - SANDBOX,
      exit: { reason: 'OOMKilled', code: 137 },
    });
    expect(first.atSeconds).toBeCloseTo(80, 0);
    expect(later.map(({ scope, exit }) => `${scope} ${exit.restartInSeconds}`)).toEqual(
      [10, 20, 40, 80, 160, 300].map((wait) => `pod ${wait}`),
    );
    expect([result.ok, result.containers[0].state]).toEqual([false, 'CrashLoopBackOff']);
    const [podFolder] = result.fs.readdirSync('/kubepods.slice').filter((name) => name.startsWith('kubepods-pod'));
    expect(result.fs.readFileSync(`/kubepods.slice/${podFolder}/memory.current`, 'utf8')).toBe(`${160 * MIB}\n`);
    expect(wordsOf(result)).toContain('159.8Mi is in memory-backed emptyDir volumes');
  });

  it('a Burstable pod far above its request is evicted before a small BestEffort one', () => {
    const result = fixture('burstable-evicted-first', { machine: ['sockets=1,cores=4,memory=8Gi'] });
    const [eviction, ...others] = eventsOf(result, 'eviction');
    expect(eviction.pressure.ranking.map(({ qosClass }) => qosClass)).toEqual([
      'Burstable',
      'BestEffort',
      'Guaranteed',
    ]);
    expect([eviction.atSeconds, others, eventsOf(result, 'oom-kill')]).toEqual([580, [], []]);
    expect(result.containers.map(({ state }) => state)).toEqual(['Running', 'Evicted', 'Running']);
    expect(wordsOf(result)).toMatch(/^default\/indexer is evicted after 9m40s, because the node is short of memory\./);
  });

  it('memory.high slows a leak that is otherwise killed within about a minute', () => {
    const firstKill = (options) => eventsOf(fixture('leak-under-memory-high', options), 'oom-kill')[0].atSeconds;
    expect(firstKill({})).toBeCloseTo(61.4, 0);
    expect(firstKill({ kubelet: ['memory-qos'], duration: '10m' })).toBeGreaterThan(400);
    expect(wordsOf(fixture('leak-under-memory-high', { kubelet: ['memory-qos'] }))).toMatch(
      /is slowed after 5\d.*memory\.high of 3\.63Gi/,
    );
  });
});

describe('CPU', () => {
  it("names the pod's limit when that is what stops a container", () => {
    const both = podWith('web', { containers: [named('app'), named('proxy')], resources: limited({ cpu: '1' }) });
    const result = simulated([both], { 'web/*': { cpu: 'busy' } });
    expect(result.containers.map(({ cpu }) => cpu.averageMillicores)).toEqual([500, 500]);
    expect(wordsOf(result)).toContain("default/web/proxy is throttled by its pod's CPU limit of 1,");
  });

  it('shares busy CPUs by requests, and leaves a pinned container alone', () => {
    const pods = [
      pod('pinned', limited({ cpu: '2', memory: '1Gi' })),
      pod('big', { requests: { cpu: '3' } }),
      pod('small', { requests: { cpu: '1' } }),
    ];
    const result = simulated(pods, { '*': { cpu: 'busy', threads: 16 } }, { kubelet: ['static'] });
    const [pinned, big, small] = result.containers.map(({ cpu }) => cpu);
    expect([pinned.averageMillicores, pinned.quotas, pinned.contendedShare]).toEqual([2000, [], 0]);
    expect(big.averageMillicores / small.averageMillicores).toBeCloseTo(3, 1);
    expect(wordsOf(result)).toContain('default/small/app waits for a CPU');
  });

  it('gives replicas the same figures, and tells of them once', () => {
    const result = fixture('throttled-at-80m', { replicas: 3 });
    expect(result.containers.map(({ cpu }) => cpu.requests.responseMs.max)).toEqual([505, 505, 505]);
    expect(wordsOf(result)).toContain('The same happens to 2 other replicas.');
  });

  it('keeps the series and the timeline bounded however long it runs', () => {
    const result = simulated(
      [pod('web', limited({ cpu: '100m', memory: '64Mi' }))],
      { web: { cpu: 'busy', memory: { growth: '1Mi/s' } } },
      { duration: '6h' },
    );
    const { series, oomKills } = result.containers[0];
    expect(Object.values(series).map((values) => values.length)).toEqual([240, 240, 240, 240]);
    expect(series.oomKills.reduce((sum, count) => sum + count)).toBe(oomKills);
    expect([Math.max(...series.memoryBytes), Math.max(...series.throttledShare)]).toEqual([64 * MIB - SANDBOX, 1]);
    expect(eventsOf(result, 'oom-kill')).toHaveLength(20);
    expect(oomKills).toBeGreaterThan(50);
  });
});

describe('memory', () => {
  const small = limited({ memory: '100Mi' });

  it('fails a pod that never restarts', () => {
    const result = simulated([pod('job', small, { restartPolicy: 'Never' })], { job: { memory: '200Mi' } });
    expect([result.events.map(({ kind }) => kind), result.containers[0].state]).toEqual([
      ['oom-kill', 'pod-failed'],
      'OOMKilled',
    ]);
  });

  it('kills the whole container, or with singleProcessOOMKill one process', () => {
    const load = { web: { processes: 4, memory: '120Mi' } };
    const restarts = (set) => simulated([pod('web', small)], load, { set }).containers[0].restarts;
    expect([restarts([]), restarts(['singleProcessOOMKill=true'])]).toEqual([3, 0]);
  });

  it.each([
    ['machine', []],
    ['kubepods', ['kubeReserved.memory=100Mi']],
  ])('lets a fast leak get a BestEffort bystander killed before the kubelet looks: %s', (scope, set) => {
    const pods = [pod('idle'), pod('leaky', { requests: { memory: '15Gi' } })];
    const result = simulated(
      pods,
      { idle: { memory: '15Gi' }, leaky: { startAt: '1s', memory: { growth: '1Gi/s', max: '2Gi' } } },
      { duration: '5s', set },
    );
    expect(eventsOf(result, 'oom-kill')[0]).toMatchObject({
      pod: 'default/idle',
      scope,
      contested: true,
      oomScoreAdj: 1000,
    });
  });

  it('reclaims page cache at the limit without a kill, and swaps where the kubelet allows it', () => {
    const burstable = pod('web', { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } });
    const swap = {
      machine: [`${SMALL_MACHINE},swap=8Gi`],
      set: ['failSwapOn=false', 'memorySwap.swapBehavior=LimitedSwap'],
    };
    expect(simulated([burstable], { web: { memory: '1Gi', pageCache: '1Ti' } }).ok).toBe(true);
    const { ok, containers } = simulated([burstable], { web: { memory: '2304Mi' } }, swap);
    expect([ok, containers[0].memory.peakSwapBytes]).toEqual([true, 256 * MIB + SANDBOX]);
  });

  it('fills a memory-backed volume to its size and no further', () => {
    const volumes = [{ name: 'v', emptyDir: { medium: 'Memory', sizeLimit: '10Mi' } }];
    const result = simulated([pod('web', small, { volumes })], { web: { volumes: { v: { growth: '1Mi/s' } } } });
    expect(result.events).toMatchObject([{ kind: 'volume-full', atSeconds: 10, sizeBytes: 10 * MIB }]);
    expect(result.containers[0].memory).toMatchObject({ peakBytes: 10 * MIB, stillGrowing: false });
  });

  it('says that a leak has not ended yet', () => {
    expect(wordsOf(simulated([pod('web', small)], { web: { memory: { growth: '1Mi/s' } } }))).toContain(
      'is still growing at the end, at 60Mi',
    );
  });
});

describe('disk and pids', () => {
  it('evicts for an emptyDir past its size once it has been measured', () => {
    const volumes = [{ name: 'v', emptyDir: { sizeLimit: '15Mi' } }];
    const result = simulated([pod('web', {}, { volumes })], { web: { volumes: { v: { growth: '1Mi/s' } } } });
    expect(result.events).toMatchObject([
      { atSeconds: 60, message: 'Usage of EmptyDir volume "v" exceeds the limit "15Mi". ' },
    ]);
    expect(wordsOf(result)).toContain('its emptyDir "v" holds 60Mi on disk, over the limit of 15Mi');
  });

  it('evicts one pod after another until the disk has room, waiting for each to exit', () => {
    const load = { a: { disk: '4Gi', shutdown: '1m' }, b: { disk: '3Gi' }, c: { disk: '1Gi' } };
    const result = simulated([pod('a'), pod('b'), pod('c')], load, { system: { disk: '83Gi' } });
    expect(eventsOf(result, 'eviction').map((event) => `${event.atSeconds} ${event.pod}`)).toEqual([
      '10 default/a',
      '13 default/b',
    ]);
  });

  it('evicts for inodes and for pids', () => {
    const starved = (load, options) =>
      eventsOf(simulated([pod('a'), pod('b')], { b: load }, options), 'eviction').map(
        (event) => `${event.pod} ${event.pressure.resource}`,
      );
    expect(starved({ files: 6_500_000 })).toEqual(['default/b inodes']);
    expect(starved({ pids: { growth: '100000/s' } }, { set: ['evictionHard={pid.available: 10%}'] })).toEqual([
      'default/b pids',
    ]);
  });

  it("refuses forks at the pod's limit, and evicts nobody", () => {
    const result = simulated([pod('web')], { web: { pids: { growth: '10/s' } } }, { set: ['podPidsLimit=100'] });
    expect(result.events).toMatchObject([{ kind: 'fork-refused', scope: 'pod', limit: 100, atSeconds: 9.9 }]);
  });
});

describe('targets and sweeps', () => {
  it('finds the smallest CPU limit, which systemd rounds up to whole percents', () => {
    const { ok, sweep } = fixture('throttled-at-80m', { sweep: 'cpu', target: ['p99=50ms'], duration: '1m' });
    expect([ok, sweep.stated, sweep.smallest]).toEqual([true, 80, 441]);
    expect(sweep.trials.find(({ limit }) => limit === 440).outcome).toBe('misses');
  });

  it('finds the smallest memory limit, also just below what the node can admit', () => {
    const smallest = (memory) =>
      simulated([pod('web', limited({ memory: '1Gi' }))], { web: { memory } }, { sweep: 'memory' }).sweep.smallest;
    expect([smallest('300.5Mi'), smallest('15Gi'), smallest('17Gi')]).toEqual([301 * MIB, 15361 * MIB, undefined]);
  });

  it('sweeps a live pod that is given as a manifest, and refuses one that is part of the starting state', () => {
    const spec = { nodeName: 'n', priorityClassName: 'unlisted', priority: 5 };
    const live = { ...pod('web', limited({ memory: '64Mi' }), spec), status: { phase: 'Running' } };
    const load = { web: { memory: '100Mi' } };
    expect(simulated([live], load, { sweep: 'memory' }).sweep.smallest).toBe(101 * MIB);
    const [problem] = problemsOf(() =>
      simulated([pod('other')], load, { sweep: 'memory', state: [manifestOf([live])] }),
    );
    expect(problem.message).toBe('default/web is on the node already, so its limits cannot be swept');
  });

  it('answers no when a target is missed', () => {
    const result = fixture('throttled-at-80m', { target: ['throttled=1%', 'kills=0'] });
    expect([result.ok, ...result.targets.map(({ met }) => met)]).toEqual([false, false, true]);
  });
});

describe('what the load names', () => {
  const two = podWith('web', { initContainers: [named('setup')], containers: [named('app'), named('proxy')] });

  it('is a pod, a container or any, with later entries overriding field by field', () => {
    const load = {
      '*': { memory: '1Mi', cpu: 'busy' },
      'default/web/proxy': { memory: '2Mi' },
      'default/db': { threads: 2 },
    };
    const { containers } = simulated([two, pod('db')], load);
    expect(containers.map(({ memory, cpu }) => `${memory.peakBytes / MIB} ${cpu.averageMillicores}`)).toEqual([
      '1 1000',
      '2 1000',
      '1 2000',
    ]);
  });

  it.each([
    [{ 'web/ap': {} }, {}, 'there is no container "web/ap"', 'Did you mean "web/app"?'],
    [{ web: {} }, {}, '"web" has more than one container', 'web/app, web/proxy, web/*'],
    [{ 'web/setup': {} }, {}, '"web/setup" is an init container', 'sidecar'],
    [{ 'web/app': { volumes: { v: '1Mi' } } }, {}, 'default/web has no emptyDir "v"', 'none'],
    [
      { '*': { cpu: { perRequest: '1us', rate: 1e6 } } },
      { duration: '1h' },
      'million events',
      'Simulate at most 1m14s',
    ],
    [{ '*': { cpu: 'busy' } }, { sweep: 'cpu' }, 'a sweep is for one container', '--container default/web/app'],
    [{ '*': { cpu: 'busy' } }, { target: ['p99=1s'] }, 'serves no requests', '--cpu-per-request'],
  ])('is checked: %j %j', (load, options, message, remedy) => {
    const [problem] = problemsOf(() => simulated([two], load, options));
    expect(problem).toMatchObject({
      message: expect.stringContaining(message),
      remedy: expect.stringContaining(remedy),
    });
    expect(problem.location).toBeDefined();
  });

  it('gets a warning if it would start too late to count', () => {
    const { warnings } = simulated([pod('web')], { web: { startAt: '1m', cpu: 'busy' } });
    expect(warnings).toMatchObject([{ id: 'load-never-starts', location: { field: 'containers.web.startAt' } }]);
  });

  it('may be a pod that the node rejects, which the answer then says', () => {
    const result = simulated([pod('huge', limited({ cpu: '99' }))], { huge: { cpu: 'busy' } });
    expect([result.ok, wordsOf(result)]).toEqual([
      false,
      expect.stringMatching(/^default\/huge is rejected, so it is not simulated/),
    ]);
  });
});

it.each([
  [{ memory: 200 }, '"200" has no unit, and so is in bytes'],
  [{ threads: 4 }, 'there is no load to simulate'],
  [{ busy: true, sweep: 'memory' }, 'the container has no memory load to find a limit for'],
  [{ memory: '1Gi', sweep: 'cpu' }, 'the container has no CPU load to find a limit for'],
  [
    { load: { name: 'load.yaml', text: 'version: 1\nsystem: {memory: 17Gi}' } },
    "17Gi of memory is more than the machine's 16Gi",
  ],
])('refuses %j, which would give an answer that means nothing', (options, message) => {
  const ask = () => simulate({ machine: [SMALL_MACHINE], manifests: [manifestOf([pod('web')])], ...options });
  expect(problemsOf(ask)).toMatchObject([{ message }]);
});

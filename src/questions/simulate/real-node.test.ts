/** What real kubelets did under these loads. */
import { describe, expect, it } from 'vitest';
import { explain, formatExplanation, formatSimulation, simulate } from '../../index.js';
import { app, manifestOf, pod, podWith, SMALL_MACHINE } from '../testing/ask.js';

function simulated(objects, containers, { system, ...options } = {}) {
  const load = { name: 'load.yaml', text: JSON.stringify({ version: 1, duration: '5m', containers, system }) };
  return simulate({ machine: [SMALL_MACHINE], manifests: [manifestOf(objects)], load, ...options });
}

const eventsOf = ({ events }, wanted) => events.filter(({ kind }) => kind === wanted);
const wordsOf = (result) => formatSimulation(result).replace(/\n {2}/g, ' ');
const withVolume = (emptyDir, resources = {}) => pod('web', resources, { volumes: [{ name: 'v', emptyDir }] });

describe('MemoryQoS', () => {
  const reader = { web: { memory: '200Mi', pageCache: '600Mi' } };
  const qos = { kubelet: ['memory-qos'] };

  it.each(['containerd/runc', 'containerd/crun'])(
    'gets a Guaranteed container killed by its page cache: %s',
    (runtime) => {
      const guaranteed = pod('web', { limits: { cpu: 1, memory: '512Mi' } });
      const result = simulated([guaranteed], reader, { ...qos, runtime });
      expect(eventsOf(result, 'oom-kill')[0]).toMatchObject({ scope: 'container', protectedBytes: 311.75 * 2 ** 20 });
      expect(wordsOf(result)).toContain('311.8Mi of that is page cache, which memory.min keeps');
      expect(simulated([guaranteed], reader, { runtime }).ok).toBe(true);
    },
  );

  it("counts CRI-O's monitor where it lives in the pod", () => {
    const guaranteed = pod('web', { limits: { cpu: 1, memory: '512Mi' } });
    const kills = (options) => simulated([guaranteed], reader, { ...qos, ...options }).containers[0].oomKills;
    expect(kills({ kubelet: ['openshift', 'memory-qos'] })).toBe(6);
    expect(kills({ runtime: 'crio', set: ['cgroupDriver=cgroupfs'] })).toBe(6);
    expect(kills({ runtime: 'crio' })).toBe(0);
  });

  it("blames the pod's limit for the cache of two containers, and gives a remedy that works", () => {
    const sized = (name, memory, requests) => app({ requests, limits: { cpu: 1, memory } }, { name });
    const load = { 'web/*': { memory: '100Mi', pageCache: '2Gi' } };
    const ask = (requests) =>
      simulated([podWith('web', { containers: [sized('app', '1Gi', requests), sized('side', '128Mi')] })], load, qos);
    expect(eventsOf(ask(), 'oom-kill')[0]).toMatchObject({ scope: 'pod', limitBytes: 1152 * 2 ** 20 });
    expect(wordsOf(ask())).toContain('A memory request below the limit');
    expect(eventsOf(ask({ memory: '900Mi' }), 'oom-kill')).toEqual([]);
  });

  it.each([
    ['1.36', false],
    ['1.37', true],
  ])("keeps a Burstable pod's cache from a reader on %s: %s", (kubernetes, isKept) => {
    const pods = [pod('web', { requests: { memory: '2Gi' } }), pod('reader')];
    const load = { web: { pageCache: '1Gi' }, reader: { startAt: '1m', pageCache: '100Gi' } };
    const { containers } = simulated(pods, load, { ...qos, kubernetes });
    expect(containers[0].series.memoryBytes.at(-1) === 2 ** 30).toBe(isKept);
  });

  it('lets a Burstable one live, since memory.low yields', () => {
    expect(simulated([pod('web', { limits: { memory: '512Mi' } })], reader, qos).ok).toBe(true);
  });

  it.each([
    ['1.36', true],
    ['1.37', false],
  ])('says whether memory.low of %s is idle', (kubernetes, isIdle) => {
    const manifests = [manifestOf([pod('web', { requests: { memory: '1Gi' } })])];
    const text = formatExplanation(explain({ manifests, kubernetes, ...qos, pod: 'web' }));
    expect(/kubepods\s+has\s+no\s+memory.low/.test(text)).toBe(isIdle);
  });
});

describe('volumes', () => {
  const evictedAt = (load, options) =>
    eventsOf(simulated([withVolume({ sizeLimit: '8Mi' })], { web: load }, options), 'eviction')[0]?.atSeconds;

  it('are measured once in one to two periods', () => {
    const over = { volumes: { v: '12Mi' } };
    const every = (period) => evictedAt(over, { set: [`volumeStatsAggPeriod=${period}`] });
    expect([evictedAt(over), evictedAt({ ...over, startAt: '61s' })]).toEqual([60, 150]);
    expect(['0s', '15s', '-1s'].map(every)).toEqual([60, 20, undefined]);
  });

  it('do not pass a run that ends before they are measured', () => {
    const ask = (target) =>
      simulated([withVolume({ sizeLimit: '8Mi' })], { web: { volumes: { v: '12Mi' } } }, { duration: '30s', target });
    expect([ask([]).ok, ask(['kills=0']).ok]).toEqual([false, false]);
    expect(wordsOf(ask([]))).toMatch(/^default\/web is about to be evicted/);
  });

  it.each([
    ['10M', 1],
    ['16Mi', 0],
  ])('in memory and full at %s get %d pod evicted', (sizeLimit, count) => {
    const full = withVolume({ medium: 'Memory', sizeLimit }, { limits: { 'ephemeral-storage': '1Mi' } });
    expect(eventsOf(simulated([full], { web: { volumes: { v: '32Mi' } } }), 'eviction')).toHaveLength(count);
  });

  it("that fill the pod's limit keep the next container from starting", () => {
    const full = withVolume({ medium: 'Memory' }, { limits: { memory: '64Mi' } });
    const result = simulated([full], { web: { memory: '1Mi', volumes: { v: '80Mi' } } });
    expect(result.containers[0]).toMatchObject({ state: 'StartError', oomKills: 1, restarts: 5 });
    expect(eventsOf(result, 'start-error').map(({ atSeconds }) => atSeconds)).toEqual([0, 10, 30, 70, 150]);
    expect(wordsOf(result)).toContain('cannot start again: its status shows StartError, exit code 128');
  });

  it('are not said to hinder restarts where there are none', () => {
    const spec = { restartPolicy: 'Never', volumes: [{ name: 'v', emptyDir: { medium: 'Memory' } }] };
    const result = simulated([pod('web', { limits: { memory: '64Mi' } }, spec)], { web: { volumes: { v: '80Mi' } } });
    expect(wordsOf(result)).toContain('which a kill does not empty. Its status');
  });
});

it("names the container whose storage limit is its whole pod's", () => {
  const containers = [app(), app({ limits: { 'ephemeral-storage': '1Mi' } }, { name: 'shipper' })];
  const result = simulated([podWith('web', { containers })], { 'web/app': { disk: '2Mi' } });
  expect(wordsOf(result)).toContain('only shipper states one');
});

it('names evictionMinimumReclaim where only that causes an eviction', () => {
  const set = ['evictionHard={memory.available: 2Gi}', 'evictionMinimumReclaim={memory.available: 2Gi}'];
  const load = { a: { memory: '2Gi' }, b: { memory: '1Gi' } };
  const words = wordsOf(simulated([pod('a'), pod('b')], load, { set, system: { memory: '12Gi' } }));
  expect(words).toMatch(/default\/a is evicted.* below the hard threshold of 2Gi/);
  expect(words).toMatch(/default\/b is evicted.*back at 3Gi.*evictionMinimumReclaim of 2Gi.*until it is 4Gi/);
});

it('never says that an amount is below itself', () => {
  const options = { set: ['evictionHard={memory.available: 2Gi}'], system: { memory: '13Gi' } };
  const words = wordsOf(simulated([pod('a')], { a: { memory: '1Gi' } }, options));
  expect(words).toContain('is 2147221504 bytes, below the hard threshold of 2147483648 bytes');
});

it('answers no without a target if a container is starved', () => {
  const ask = (rate) => simulated([pod('web')], { web: { cpu: { perRequest: '20ms', rate } } }, { duration: '20s' }).ok;
  expect([ask(40), ask(60)]).toEqual([true, false]);
});

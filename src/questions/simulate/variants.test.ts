import { describe, expect, it } from 'vitest';
import { formatSimulation, simulate } from '../../index.js';
import { manifestOf, pod, SMALL_MACHINE } from '../testing/ask.js';

const manifests = [manifestOf([pod('web', { limits: { cpu: 1 } })])];
const ask = (options) => simulate({ machine: [SMALL_MACHINE], manifests, duration: '30s', ...options });
const served = (options) => ask({ cpuPerRequest: '20ms', rate: 40, ...options });
const tried = ({ variants }) => variants?.map(({ threads = '', arrivals = '' }) => `${threads} ${arrivals}`.trim());
const fileOf = (web) => ({ name: 'load.yaml', text: JSON.stringify({ version: 1, containers: { web } }) });

describe('threads and arrivals that flags leave out', () => {
  it('are each tried, and the worst is shown', () => {
    const result = served();
    expect(tried(result)).toEqual(['1 even', '1 random', '16 even', '16 random']);
    expect(result.containers).toEqual(served({ threads: 16, arrivals: 'random' }).containers);
    expect([result.ok, result.dependsOn]).toEqual([true, undefined]);
    expect(formatSimulation(result)).toMatch(/16 +random +\d+% +\S+ +shown here/);
  });

  it('are only those that nobody stated', () => {
    expect(tried(served({ threads: 8 }))).toEqual(['even', 'random']);
    expect(tried(served({ arrivals: 'random' }))).toEqual(['1', '16']);
    expect(tried(served({ load: fileOf({ threads: 8 }) }))).toEqual(['even', 'random']);
    expect(tried(ask({ cpuPerRequest: '20ms', every: '1s', batch: 10 }))).toEqual(['1', '16']);
  });

  it('are never too few threads to keep up', () => {
    expect(tried(served({ rate: 100, arrivals: 'even' }))).toEqual(['3', '16']);
  });

  it('are open for a busy loop too, unless a file has one', () => {
    const result = ask({ busy: true });
    expect(result.variants.map(({ threads, throttledShare }) => [threads, throttledShare])).toEqual([
      [1, 0],
      [16, 1],
    ]);
    expect(formatSimulation(result)).toMatch(/THREADS +THROTTLED\n +1 +0%\n +16 +100% +shown here/);
    const stated = [{ threads: 1 }, { load: fileOf({ cpu: 'busy' }) }];
    expect(stated.map((more) => tried(ask({ busy: true, ...more })))).toEqual([undefined, undefined]);
  });

  it('show busy loops that fight over the CPUs', () => {
    const result = ask({ busy: true, manifests: [manifestOf([pod('a'), pod('b')])] });
    expect(formatSimulation(result)).toMatch(/WAITS FOR A CPU\n +1 +0% +0%\n +16 +0% +50% +shown here/);
  });

  it('are told apart where no limit suits some', () => {
    const text = formatSimulation(served({ sweep: 'cpu', target: ['p99=40ms'] }));
    expect(text).toContain('No limit suits 1 of 4 plausible loads, and this is for the worst of the rest.');
  });

  it('go unmentioned if nothing depends on them', () => {
    expect(ask({ cpuPerRequest: '20ms', every: '1s' }).variants).toBeUndefined();
  });

  it('leave a target undecided that only some meet', () => {
    const { ok, dependsOn } = served({ target: ['throttled=1%'] });
    expect([ok, ...dependsOn.map(({ fact }) => fact)]).toEqual([
      false,
      'the number of threads',
      'the pattern of arrivals',
    ]);
  });

  it('get a limit that suits them all', () => {
    const { ok, sweep, variants } = served({ sweep: 'cpu' });
    const limits = variants.map(({ smallest }) => smallest);
    expect([ok, sweep.smallest]).toEqual([true, Math.max(...limits)]);
    expect(sweep.smallest).toBeGreaterThan(1.5 * limits[0]);
  });
});

it('keeps the defaults of a load file, and states the load that it played', () => {
  const load = fileOf({ cpu: { perRequest: '20ms', rate: 40 }, memory: { start: '1Mi', growth: '1Mi/s' } });
  const result = ask({ load, rate: 30 });
  expect([result.variants, result.containers[0].load]).toEqual([
    undefined,
    {
      threads: 1,
      cpu: { perRequestMs: 20, perSecond: 30, batch: 1, arrivals: 'even' },
      memory: { start: 2 ** 20, perSecond: 2 ** 20 },
    },
  ]);
  expect(formatSimulation(result).replace(/\n/g, ' ')).toContain(
    'Load of default/web/app: 30 requests a second of 20ms each, arriving evenly, on 1 thread; 1Mi of memory, growing by 1Mi a second.',
  );
});

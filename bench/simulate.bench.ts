/** A node of 110 pods under periodic load: CPU time for each simulated second, and memory against duration. */

import { cpuClock } from '../src/host/clock.js';
import { type SimulateOptions, type Simulation, simulate } from '../src/index.js';
import { medians } from './medians.js';
import { type Measured, report } from './targets.js';

const PODS = 110;
const SECONDS = 300;

const indexes = Array.from({ length: PODS }, (_, index) => index);

/** Every `pinnedEvery`th pod asks for a whole CPU, which a static CPU manager gives it alone. */
function podsOf(pinnedEvery: number): string {
  const items = indexes.map((index) => {
    const limits = { cpu: `${150 + 25 * (index % 8)}m`, memory: '256Mi' };
    const requests = { cpu: `${20 + 10 * (index % 5)}m`, memory: '128Mi' };
    const resources = (index + 1) % pinnedEvery === 0 ? { limits: { ...limits, cpu: '1' } } : { requests, limits };
    const spec = { containers: [{ name: 'app', image: 'app', resources }] };
    return { apiVersion: 'v1', kind: 'Pod', metadata: { name: `pod-${index}` }, spec };
  });
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

/** About 1,300 requests a second in all, which use about 8 CPUs. The periods differ, so no pattern repeats. */
const LOAD = JSON.stringify({
  version: 1,
  containers: Object.fromEntries(
    indexes.map((index) => {
      const cpu = { perRequest: `${3 + (index % 7)}ms`, batch: 4, every: `${230 + 2 * index}ms` };
      return [`pod-${index}`, { threads: 4, cpu, memory: '100Mi', pageCache: '1Gi' }];
    }),
  ),
});

function run(seconds: number, options: SimulateOptions, pinnedEvery: number = Infinity): Simulation {
  const manifests = [{ name: 'pods.json', text: podsOf(pinnedEvery) }];
  const result = simulate({ manifests, load: { name: 'load.json', text: LOAD }, duration: `${seconds}s`, ...options });
  const served = result.containers.reduce((sum, { cpu }) => sum + (cpu?.requests?.served ?? 0), 0);
  const throttled = result.containers.some(({ cpu }) => cpu?.throttledShare);
  if (!result.ok || !throttled || served < 1300 * seconds) throw new Error(`the load did not run: ${served} requests`);
  return result;
}

/** Live bytes at the last moment of a run. */
function liveMegabytes(seconds: number): number {
  let live = 0;
  const onProgress = (done: number): void => {
    if (done < 1) return;
    // Array buffers that one collection finds dead are counted as free only after the next.
    globalThis.gc?.();
    globalThis.gc?.();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    live = (heapUsed + arrayBuffers) / 2 ** 20;
  };
  run(seconds, { onProgress });
  return live;
}

const NODES: readonly [name: string, task: () => unknown][] = [
  ['64 CPUs', () => run(SECONDS, {})],
  ['64 CPUs, 22 pods pinned', () => run(SECONDS, { kubelet: ['static'] }, 5)],
  ['12 CPUs, often all busy', () => run(SECONDS, { machine: ['sockets=1,cores=12,memory=64Gi'] })],
];

const times = medians(
  NODES.map(([, task]) => task),
  3,
  cpuClock,
);
const [short, long] = [liveMegabytes(60), liveMegabytes(3600)];
report([
  ...NODES.map(([name], index): Measured => {
    const perSecond = (times[index] ?? Number.NaN) / SECONDS;
    const detail = `${Math.round(1000 / perSecond)}× real time`;
    return {
      name: `one simulated second of ${PODS} pods on ${name}`,
      value: perSecond,
      atMost: 10,
      unit: ' ms',
      detail,
    };
  }),
  {
    name: 'live memory after an hour over that after a minute',
    value: long / short,
    atMost: 1.1,
    unit: '×',
    detail: `${long.toFixed(1)} MB / ${short.toFixed(1)} MB`,
  },
]);

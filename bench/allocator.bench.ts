// The allocator against its targets. docs/performance.md has its figures.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { cpuClock } from '../src/host/clock.js';
import { hostFiles } from '../src/host/files.js';
import { readWorkloadFile } from '../src/input/own/bench/workloads.js';
import { playStep, tryAdmission } from '../src/questions/bench/steps.js';
import { timeWorkloads } from '../src/questions/bench/workloads.js';
import { printNanoseconds, printSpeedup } from '../src/views/bench.js';
import { type Arrival, fragmentedArrivals } from './fragmented-node.js';
import { medians } from './medians.js';

const LEAST_MEAN_SPEEDUP = 1000;
const LEAST_SPEEDUP = 20;
/** In calibration loops. */
const MOST_FOR_A_LIMIT_CASE = 1 / 20;
const MOST_AT_MEDIAN = 1 / 200;
const MOST_AT_99TH = 1 / 4;

/** In starts of a bare Node. */
const MOST_FOR_ALL_LIMIT_CASES = 8;

const WORKLOADS = 'bench/bench-workloads.json';
const ARRIVALS = 3000;
const PASSES = 5;
const CYCLES = 1_000_000;
/** One retained word for each cycle would be eight times this. */
const MOST_GROWTH_BYTES = 1e6;

function printTable(titles: readonly string[], rows: readonly (readonly string[])[]): void {
  const lines = [titles, titles.map((_, column) => (column === 0 ? '---' : '---:')), ...rows];
  console.log(`\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

function target(text: string, isMet: boolean): string {
  if (!isMet) process.exitCode = 1;
  return isMet ? text : `${text} MISSED`;
}

const atMost = (time: number | null, limit: number): string[] => [
  printNanoseconds(time),
  target(printNanoseconds(limit), time !== null && time <= limit),
];

const atLeast = (speedup: number | null, limit: number): string[] => [
  printSpeedup(speedup),
  target(printSpeedup(limit), speedup !== null && speedup >= limit),
];

/** Each admission is timed alone, the clock's own cost included, and keeps its least time over the passes. */
function percentiles(arrivals: readonly Arrival[]): { median: number; tail: number } {
  const times = arrivals.map(() => Number.POSITIVE_INFINITY);
  for (let pass = 0; pass < PASSES; pass++) {
    for (const [index, { before, pod }] of arrivals.entries()) {
      const start = cpuClock();
      tryAdmission(before, pod);
      times[index] = Math.min(cpuClock() - start, times[index] ?? 0);
    }
  }
  times.sort((a, b) => a - b);
  return { median: times[times.length >> 1] ?? 0, tail: times[Math.floor(0.99 * times.length)] ?? 0 };
}

function fragmentedRows(label: string, arrivals: readonly Arrival[], loop: number): string[][] {
  const { median, tail } = percentiles(arrivals);
  const notPreferred = arrivals.filter(({ preferred }) => !preferred).length / arrivals.length;
  const undecided = arrivals.filter(({ outcome }) => outcome === 'undecided').length;
  return [
    [`${label}: median`, ...atMost(median, MOST_AT_MEDIAN * loop)],
    [`${label}: 99th percentile`, ...atMost(tail, MOST_AT_99TH * loop)],
    [`${label}: not preferred`, `${Math.round(100 * notPreferred)}%`, target('a third', notPreferred >= 0.33)],
    [`${label}: undecided`, `${undecided}`, target('0', undecided === 0)],
  ];
}

function memoryInUse(): number {
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** Admits and releases pods, each with a new UID, on one node. */
function memoryRow(arrivals: readonly Arrival[]): string[] {
  const last = arrivals.findLast(({ outcome }) => outcome === 'admitted');
  if (!last) throw new Error('no pod was admitted');
  const { before, pod } = last;
  const managers = before.fork();
  let admitted = 0;
  const cycle = (from: number, to: number): void => {
    for (let index = from; index < to; index++) {
      const fresh = { ...pod, uid: `pod-${index}` };
      if (playStep(managers, { kind: 'create', pod: fresh })?.outcome === 'admitted') admitted++;
      playStep(managers, { kind: 'delete', pod: fresh });
    }
  };
  cycle(-CYCLES / 50, 0);
  admitted = 0;
  const heap = memoryInUse();
  cycle(0, CYCLES);
  const growth = memoryInUse() - heap;
  // The last use of `managers` follows the measurement, so that what they retain is part of it.
  const isSound = admitted === CYCLES && tryAdmission(managers, pod).outcome === 'admitted';
  return [
    'Heap growth over a million admissions and releases',
    `${Math.round(growth / 1000)} kB`,
    target(`${MOST_GROWTH_BYTES / 1000} kB`, isSound && growth < MOST_GROWTH_BYTES),
  ];
}

/** The whole command, in wall time. It ends with 1, since the kubelet would hang on one of them. */
function limitCasesRow(): string[] {
  const file = '.cache/bench/limits.jsonl';
  const stated: { scenario: { node: { machine: string } } }[] = JSON.parse(readFileSync(WORKLOADS, 'utf8')).limits;
  for (const { scenario } of stated) scenario.node.machine = resolve('bench', scenario.node.machine);
  writeFileSync(file, stated.map(({ scenario }) => JSON.stringify(scenario)).join('\n'));
  const command =
    (status: number, ...args: string[]) =>
    (): void => {
      if (spawnSync(process.execPath, args, { stdio: 'ignore' }).status !== status) throw new Error(`${args} failed`);
    };
  const [bare = 0, all = 0] = medians([command(0, '-e', '0'), command(1, 'bin/cgplan.cjs', 'run', file)], 21);
  return [
    'All in one `cgplan run`, over `node -e 0`',
    `${(all / bare).toFixed(1)}×`,
    target(`${MOST_FOR_ALL_LIMIT_CASES}×`, all < MOST_FOR_ALL_LIMIT_CASES * bare),
  ];
}

const recorded = readWorkloadFile(WORKLOADS, hostFiles, []);
const { calibrationNs, workloads, limits, meanSpeedup } = await timeWorkloads(recorded, { clock: cpuClock });
for (const { name, wrong } of [...workloads, ...limits]) if (wrong) console.log(`${name} is wrong: ${wrong}`);
console.log(`Calibration loop: ${printNanoseconds(calibrationNs)}. Node ${process.versions.node}.`);

printTable(
  ['Workload', 'Kubelet', 'cgplan', 'Speedup', 'Target'],
  [
    ...workloads.map(({ name, upstreamNs, nsPerOp, speedup }) => [
      `\`${name}\``,
      printNanoseconds(upstreamNs),
      printNanoseconds(nsPerOp),
      ...atLeast(speedup, LEAST_SPEEDUP),
    ]),
    ['Geometric mean', '', '', ...atLeast(meanSpeedup, LEAST_MEAN_SPEEDUP)],
  ],
);
printTable(
  ['Limit case', 'cgplan', 'Target'],
  [
    ...limits.map(({ name, nsPerOp }) => [`\`${name}\``, ...atMost(nsPerOp, MOST_FOR_A_LIMIT_CASE * calibrationNs)]),
    limitCasesRow(),
  ],
);

const arrivals = fragmentedArrivals(ARRIVALS, false);
printTable(
  ['64 NUMA nodes, 1,024 CPUs, fragmented', 'cgplan', 'Target'],
  [
    ...fragmentedRows('Admission', arrivals, calibrationNs),
    ...fragmentedRows('With `prefer-closest-numa-nodes`', fragmentedArrivals(ARRIVALS, true), calibrationNs),
    memoryRow(arrivals),
  ],
);

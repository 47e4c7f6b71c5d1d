/** `simulate --cgroups`: the enforcement model on a bare cgroup tree. */
import { dirname, join } from 'pathe';
import type { OptionsOf } from '../../input/options.js';
import { type CaseWorkload, type CgroupCase, readCgroupCase } from '../../input/own/load/cgroup-case.js';
import { loadText } from '../../input/text/load.js';
import { type CgroupFs, createCgroupFs } from '../../kernel/cgroupfs.js';
import { type CpuLoad, CpuRecord } from '../../kernel/cpu/thread-group.js';
import { quotaEvents, requestEvents } from '../../kernel/effort.js';
import { Kernel } from '../../kernel/kernel.js';
import type { Process } from '../../kernel/process.js';
import { readAll, refuse, type Warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { below, type Source } from '../../model/source.js';
import { didYouMean } from '../../model/suggest.js';
import { toMs } from '../../node/simulation/quota-tally.js';
import { checkEffort, checkProcesses, type ProgressListener, runInSteps } from './effort.js';

const ENABLED = '+cpuset +cpu +memory +pids';
const MAX_DEPTH = 32;
const NUMBER_FILES = ['memory.current', 'memory.peak', 'memory.swap.current', 'pids.current'];
const KEYED_FILES = ['cpu.stat', 'memory.stat', 'memory.events', 'memory.events.local', 'pids.events'];

/** Statistics files by name and, where there is a workload, `started`, `killed`, `jobsDone` and `responseMs`. */
export type ObservedCgroup = Readonly<Record<string, number | Readonly<Record<string, number>>>>;

export interface CgroupSimulation {
  readonly seconds: number;
  /** By path. */
  readonly observed: Readonly<Record<string, ObservedCgroup>>;
  readonly warnings: readonly Warning[];
  /** The tree at the end. */
  readonly fs: CgroupFs;
}

export interface CgroupSimulationOptions extends OptionsOf<'simulateCgroups'> {
  readonly onProgress?: ProgressListener | undefined;
}

interface Started {
  readonly processes: readonly Process[];
  readonly record: CpuRecord;
  readonly cpu: CpuLoad | undefined;
}

/** Turns the kernel's refusal into a located error. */
function attempt(what: string, at: Source, remedy: (code: unknown) => string, call: () => void): void {
  try {
    call();
  } catch (error) {
    if (!(error instanceof Error && 'code' in error)) throw error;
    refuse(`the kernel refuses to ${what}: ${error.code}`, { at, remedy: remedy(error.code) });
  }
}

function makeCgroup(fs: CgroupFs, path: string, files: ReadonlyMap<string, string>, at: Source): void {
  if (!/^(\/(?!\.\.?(\/|$))[^/]+)+$/.test(path) || path.split('/').length > MAX_DEPTH + 1) {
    const remedy = `Write it like /pod/app, with at most ${MAX_DEPTH} levels.`;
    refuse(`${JSON.stringify(path)} is not the path of a cgroup below the root`, { at, remedy });
  }
  const whyNotMade = (code: unknown): string =>
    code === 'ENOENT' ? 'List its parent before it.' : 'Give it another name.';
  attempt(`make ${JSON.stringify(path)}`, at, whyNotMade, () => {
    fs.writeFileSync(join(dirname(path), 'cgroup.subtree_control'), ENABLED);
    fs.mkdirSync(path);
  });
  readAll(files, ([file, text]) => {
    const whyNotWritten = (code: unknown): string =>
      code === 'ENOENT' ? didYouMean(file, fs.readdirSync(path)) : 'Write it as the kernel takes it: 64M, not 64Mi.';
    attempt(`write ${JSON.stringify(text)} to ${file}`, below(at, file), whyNotWritten, () =>
      fs.writeFileSync(`${path}/${file}`, text),
    );
  });
}

function cpuLoadOf({ cpu }: CaseWorkload, threads: number): CpuLoad | undefined {
  if (cpu === undefined || cpu === 'spin') return cpu && { threads };
  return { threads, requests: { work: 1000 * cpu.workMs, interval: 1000 * cpu.everyMs, batch: threads, delay: 0 } };
}

/** The first process forks the rest, and each then makes its threads. */
function startWorkload(kernel: Kernel, path: string, workload: CaseWorkload): Started {
  const { processes: wanted = 1, threads = 1, oomScoreAdj = 0, memory } = workload;
  const first = kernel.start(kernel.cgroupAt(path), oomScoreAdj);
  const forked = Array.from({ length: wanted - 1 }, () => kernel.fork(first));
  const processes = [first, ...forked.filter((process) => process !== undefined)];
  const record = new CpuRecord();
  for (const process of processes) {
    const load = cpuLoadOf(workload, 1 + kernel.addThreads(process, threads - 1));
    if (load) kernel.run(process, load, record);
    const { anon = 0, cache = 0, startAt = 0 } = memory ?? {};
    const allocations = [
      { kind: 'anon', bytes: anon },
      { kind: 'inactiveFile', bytes: cache },
    ] as const;
    kernel.allocate(process, allocations, startAt * 1e6);
  }
  return { processes, record, cpu: cpuLoadOf(workload, threads) };
}

function startWorkloads(kernel: Kernel, { workloads, cgroups, at }: CgroupCase): Map<string, Started> {
  checkProcesses(workloads.values(), below(at, 'workloads'));
  readAll(workloads.keys(), (path) => {
    const where = below(at, 'workloads', path);
    if (!cgroups.has(path))
      refuse(`there is no cgroup ${JSON.stringify(path)}`, { at: where, remedy: didYouMean(path, cgroups.keys()) });
    if (kernel.cgroupAt(path).children.size > 0) {
      refuse(`${JSON.stringify(path)} has children, so it cannot hold processes`, {
        at: where,
        remedy: 'Move the workload to a leaf.',
      });
    }
  });
  return new Map([...workloads].map(([path, workload]) => [path, startWorkload(kernel, path, workload)]));
}

function observe(fs: CgroupFs, path: string, started: Started | undefined): ObservedCgroup {
  const read = (file: string): string => fs.readFileSync(`${path}/${file}`, 'utf8').trim();
  const keyed = (file: string): Record<string, number> =>
    Object.fromEntries(
      read(file)
        .split('\n')
        .map((line) => line.split(' '))
        .map(([key, value]) => [key, Number(value)]),
    );
  const files = Object.fromEntries([
    ...NUMBER_FILES.map((file) => [file, Number(read(file))]),
    ...KEYED_FILES.map((file) => [file, keyed(file)]),
  ]);
  if (!started) return files;
  const { processes, record, cpu } = started;
  const { responses } = record;
  return {
    ...files,
    started: processes.length,
    killed: processes.filter((process) => !process.alive).length,
    ...(cpu?.requests && {
      jobsDone: responses.count,
      responseMs: { p50: toMs(responses.percentile(50)), mean: toMs(responses.mean), max: toMs(responses.max) },
    }),
  };
}

export function simulateCgroups(options: CgroupSimulationOptions, files: Files): CgroupSimulation {
  const warnings: Warning[] = [];
  const given = readCgroupCase(loadText(options.cgroups, files), warnings);
  const { machine, cgroups, seconds, at } = given;
  const fs = createCgroupFs({ cpus: `0-${machine.cpus - 1}`, mems: '0' });
  readAll(cgroups, ([path, settings]) => makeCgroup(fs, path, settings, below(at, 'cgroups', path)));

  const kernel = new Kernel(fs, { memory: machine.memory, usableMemory: machine.memoryFree, swap: machine.swap ?? 0 });
  const started = startWorkloads(kernel, given);
  const busy = [...started].filter(([, { cpu }]) => cpu);
  const requests = busy.reduce(
    (sum, [, { cpu, processes }]) => sum + (cpu ? processes.length * requestEvents(cpu) : 0),
    0,
  );
  checkEffort(requests + quotaEvents(busy.map(([path]) => kernel.cgroupAt(path))), seconds * 1e6, below(at, 'seconds'));
  runInSteps(seconds * 1e6, (time) => kernel.runUntil(time), options.onProgress);
  const observed = Object.fromEntries([...cgroups.keys()].map((path) => [path, observe(fs, path, started.get(path))]));
  return { seconds, observed, warnings, fs };
}

import { posix } from 'node:path';
import { createCgroupFs } from '../cgroupfs.js';
import { type CpuLoad, CpuRecord } from '../cpu/thread-group.js';
import { Kernel, type KernelMachine } from '../kernel.js';
import type { Allocation } from '../memory/allocation.js';

export const MIB = 2 ** 20;

/** A kernel over these cgroups, parents first, with short ways to start work and read files. */
export function machineWith(
  cgroups: Record<string, Record<string, string | number>>,
  { cpus = 4, ...machine }: Partial<KernelMachine> & { cpus?: number } = {},
) {
  const fs = createCgroupFs({ cpus: `0-${cpus - 1}`, mems: '0' });
  for (const [path, files] of Object.entries(cgroups)) {
    fs.writeFileSync(`${posix.dirname(path)}/cgroup.subtree_control`, '+cpuset +cpu +memory +pids');
    fs.mkdirSync(path);
    for (const [file, value] of Object.entries(files)) fs.writeFileSync(`${path}/${file}`, `${value}`);
  }
  const kernel = new Kernel(fs, { memory: 1024 * MIB, swap: 0, ...machine });
  return {
    fs,
    kernel,
    /** The number in a file, or under a key of it. */
    read(path: string, key?: string): number {
      const text = fs.readFileSync(path, 'utf8');
      return Number(key === undefined ? text : new RegExp(`^${key} (\\d+)$`, 'm').exec(text)?.[1]);
    },
    run(path: string, load: CpuLoad) {
      const [process, record] = [kernel.start(kernel.cgroupAt(path), 0), new CpuRecord()];
      kernel.run(process, load, record);
      return { process, record };
    },
    /** A new process, which has taken as much as it can at once. */
    allocate(path: string, allocation: Allocation, oomScoreAdj = 0) {
      const process = kernel.start(kernel.cgroupAt(path), oomScoreAdj);
      kernel.allocate(process, [allocation]);
      kernel.runUntil(kernel.clock.now);
      return process;
    },
  };
}

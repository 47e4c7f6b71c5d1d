import { type Cgroup, MemoryState, type Usage } from '../cgroup.js';
import type { ControlFile, Controller } from '../control-file.js';
import { fail } from '../errno.js';
import { parseLimit, parseSize, parseSwitch, printKeyed, printLimit } from '../parse.js';

const limit = (setting: 'min' | 'low' | 'high' | 'max' | 'swapHigh' | 'swapMax'): ControlFile => ({
  read: ({ memory, hardware }) => printLimit(memory[setting], hardware.pageBytes),
  write: ({ memory, hardware }, text) => {
    memory[setting] = parseLimit(text, hardware.pageBytes);
  },
});

const counter = (figure: keyof Usage): ControlFile => ({
  read: ({ usage, hardware }) => printLimit(usage[figure], hardware.pageBytes),
});

/** A write resets a peak only for the descriptor that made it, and ours is closed at once. */
const peak = (figure: keyof Usage): ControlFile => ({ ...counter(figure), write: () => undefined });

/** The keys of `memory.stat` that the model has a figure for, in the kernel's order. */
function statistics({ usage, hardware: { pageBytes } }: Cgroup): Record<string, number> {
  return {
    anon: usage.anon * pageBytes,
    file: (usage.inactiveFile + usage.activeFile + usage.shmem) * pageBytes,
    kernel: usage.kernel * pageBytes,
    shmem: usage.shmem * pageBytes,
    inactive_anon: 0,
    active_anon: (usage.anon + usage.shmem) * pageBytes,
    inactive_file: usage.inactiveFile * pageBytes,
    active_file: usage.activeFile * pageBytes,
    unevictable: 0,
  };
}

/** The model has one pool of memory, which it shows on the first NUMA node. */
function readNumaStat(cgroup: Cgroup): string {
  const nodes = cgroup.hardware.mems.list();
  return Object.entries(statistics(cgroup))
    .map(([key, bytes]) => `${key} ${nodes.map((node, i) => `N${node}=${i === 0 ? bytes : 0}`).join(' ')}\n`)
    .join('');
}

export const MEMORY: Controller = {
  forget: (cgroup) => {
    cgroup.memory = new MemoryState();
  },
  files: {
    'memory.min': limit('min'),
    'memory.low': limit('low'),
    'memory.high': limit('high'),
    'memory.max': limit('max'),
    'memory.swap.high': limit('swapHigh'),
    'memory.swap.max': limit('swapMax'),
    'memory.oom.group': {
      read: ({ memory }) => `${Number(memory.oomGroup)}\n`,
      write: ({ memory }, text) => {
        memory.oomGroup = parseSwitch(text, 'EINVAL');
      },
    },
    'memory.reclaim': {
      root: 'too',
      write: (cgroup, text, kernel) => {
        const pages = Number(parseSize(text) / BigInt(cgroup.hardware.pageBytes));
        if (kernel.reclaim(cgroup, pages) < pages) fail('EAGAIN');
      },
    },
    'memory.current': counter('pages'),
    'memory.peak': peak('peakPages'),
    'memory.swap.current': counter('swap'),
    'memory.swap.peak': peak('peakSwap'),
    'memory.events': { read: ({ memory }) => printKeyed(memory.events.below) },
    'memory.events.local': { read: ({ memory }) => printKeyed(memory.events.local) },
    'memory.swap.events': { read: ({ memory }) => printKeyed(memory.events.swap) },
    'memory.stat': { root: 'too', read: (cgroup) => printKeyed(statistics(cgroup)) },
    'memory.numa_stat': { root: 'too', read: readNumaStat },
  },
};

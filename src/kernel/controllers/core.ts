/** The files that a cgroup has whatever controllers are on. */
import type { Cgroup } from '../cgroup.js';
import type { ControlFile, ControlFiles } from '../control-file.js';
import { fail } from '../errno.js';
import { parseNumber, parseSwitch, printKeyed, printLimit, trim } from '../parse.js';
import { readCpuStat, readLocalCpuStat } from './cpu.js';
import { PID_LIMIT } from './pids.js';
import { checkMayHoldProcesses, typeOf, writeSubtreeControl } from './subtree-control.js';

const INT_MAX = 2 ** 31 - 1;
/** Writing 0 moves the writer, which has no pid here and passes for this one. */
const WRITER_PID = 1;

const printNames = (names: readonly string[]): string => (names.length > 0 ? `${names.join(' ')}\n` : '');
const readProcesses = ({ processes }: Cgroup): string => [...processes].map((pid) => `${pid}\n`).join('');

function parsePid(text: string): number {
  const pid = parseNumber(trim(text), 's32');
  if (pid < 0) fail('EINVAL');
  return pid > PID_LIMIT ? fail('ESRCH') : pid || WRITER_PID;
}

const shapeLimit = (setting: 'maxDepth' | 'maxDescendants'): ControlFile => ({
  root: 'too',
  read: (cgroup) => printLimit(cgroup[setting]),
  write: (cgroup, text) => {
    const value = trim(text) === 'max' ? INT_MAX : parseNumber(trim(text), 's32');
    if (value < 0) fail('ERANGE');
    cgroup[setting] = value === INT_MAX ? Infinity : value;
  },
});

const switchFile = (setting: 'freeze' | 'showsPressure'): ControlFile => ({
  read: (cgroup) => `${Number(cgroup[setting])}\n`,
  write: (cgroup, text) => {
    cgroup[setting] = parseSwitch(text, 'ERANGE');
  },
});

export const CORE_FILES: ControlFiles = {
  'cgroup.controllers': { root: 'too', read: (cgroup) => printNames(cgroup.controllers) },
  'cgroup.subtree_control': { root: 'too', read: (cgroup) => printNames(cgroup.enabled), write: writeSubtreeControl },
  'cgroup.procs': {
    root: 'too',
    read: readProcesses,
    write: (cgroup, text, kernel) => {
      const pid = parsePid(text);
      checkMayHoldProcesses(cgroup);
      kernel.attach(pid, cgroup);
    },
  },
  // A single thread can move only inside a threaded subtree, and those are not modelled.
  'cgroup.threads': {
    root: 'too',
    read: readProcesses,
    write: (cgroup, text, kernel) => {
      if (kernel.cgroupOf(parsePid(text)) !== cgroup) fail('EOPNOTSUPP');
    },
  },
  'cgroup.type': {
    read: (cgroup) => `${typeOf(cgroup)}\n`,
    write: (_, text) => fail(trim(text) === 'threaded' ? 'EOPNOTSUPP' : 'EINVAL'),
  },
  'cgroup.events': {
    read: ({ populated, frozen }) => printKeyed({ populated: Number(populated), frozen: Number(frozen) }),
  },
  'cgroup.stat': {
    root: 'too',
    read: ({ descendants }) => printKeyed({ nr_descendants: descendants, nr_dying_descendants: 0 }),
  },
  'cgroup.max.depth': shapeLimit('maxDepth'),
  'cgroup.max.descendants': shapeLimit('maxDescendants'),
  'cgroup.freeze': switchFile('freeze'),
  'cgroup.pressure': { ...switchFile('showsPressure'), root: 'too' },
  'cgroup.kill': {
    write: (cgroup, text, kernel) => {
      if (!parseSwitch(text, 'ERANGE')) fail('ERANGE');
      for (const pid of cgroup.subtree().flatMap(({ processes }) => [...processes])) kernel.exit(pid);
    },
  },
  'cpu.stat': { root: 'too', read: readCpuStat },
  'cpu.stat.local': { root: 'too', read: readLocalCpuStat },
};

const NO_STALLS = 'avg10=0.00 avg60=0.00 avg300=0.00 total=0';
const PRESSURE_FILE: ControlFile = {
  root: 'too',
  read: () => `some ${NO_STALLS}\nfull ${NO_STALLS}\n`,
  write: () => fail('EOPNOTSUPP'),
};

/** Present while `cgroup.pressure` is 1. Stalls are not measured, and triggers cannot be set. */
export const PRESSURE_FILES: ControlFiles = {
  'cpu.pressure': PRESSURE_FILE,
  'io.pressure': PRESSURE_FILE,
  'memory.pressure': PRESSURE_FILE,
};

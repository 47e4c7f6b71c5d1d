/** Settings are kept and read back, for any device number. Nothing in the model does I/O. */
import { type Cgroup, IoState } from '../cgroup.js';
import type { ControlFile, Controller } from '../control-file.js';
import { fail } from '../errno.js';
import { trim } from '../parse.js';

const MAX_WEIGHT = 10_000;
const NO_LIMITS = { rbps: 'max', wbps: 'max', riops: 'max', wiops: 'max' };

function writeWeight({ io }: Cgroup, text: string): void {
  const [, device, value] = /^(?:default +|(\d+:\d+) +)?(\d+|default)$/.exec(trim(text)) ?? [];
  if (device !== undefined && value === 'default') {
    io.deviceWeights?.delete(device);
    return;
  }
  const weight = Number(value);
  if (!(weight >= 1 && weight <= MAX_WEIGHT)) fail('EINVAL');
  if (device === undefined) io.weight = weight;
  else io.deviceWeights = new Map(io.deviceWeights).set(device, weight);
}

function readWeight({ io }: Cgroup): string {
  return [['default', io.weight], ...(io.deviceWeights ?? [])].map((line) => `${line.join(' ')}\n`).join('');
}

function writeMax({ io }: Cgroup, text: string): void {
  const [device = '', ...settings] = trim(text).split(/ +/);
  if (!/^\d+:\d+$/.test(device)) fail('EINVAL');
  const limits: Record<string, string> = { ...NO_LIMITS, ...io.deviceLimits?.get(device) };
  for (const setting of settings) {
    const [, key, value] = /^([rw](?:bps|iops))=0*(\d+|max)$/.exec(setting) ?? [];
    if (key === undefined || value === undefined) fail('EINVAL');
    if (value === '0') fail('ERANGE');
    limits[key] = value;
  }
  io.deviceLimits ??= new Map();
  if (Object.values(limits).every((value) => value === 'max')) io.deviceLimits.delete(device);
  else io.deviceLimits.set(device, limits);
}

function readMax({ io }: Cgroup): string {
  return [...(io.deviceLimits ?? [])]
    .map(([device, limits]) => [device, ...Object.entries(limits).map((pair) => pair.join('='))])
    .map((words) => `${words.join(' ')}\n`)
    .join('');
}

const COST_FILE: ControlFile = { root: 'only', read: () => '', write: () => fail('EOPNOTSUPP') };

export const IO: Controller = {
  forget: (cgroup) => {
    cgroup.io = new IoState();
  },
  files: {
    'io.weight': { read: readWeight, write: writeWeight },
    'io.max': { read: readMax, write: writeMax },
    'io.stat': { root: 'too', read: () => '' },
    'io.cost.model': COST_FILE,
    'io.cost.qos': COST_FILE,
  },
};

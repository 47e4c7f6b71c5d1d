import { PidsState } from '../cgroup.js';
import type { Controller } from '../control-file.js';
import { fail } from '../errno.js';
import { parseNumber, printKeyed, printLimit, trim } from '../parse.js';

/** `PID_MAX_LIMIT` on a 64-bit machine. */
export const PID_LIMIT = 4_194_304;

function parseMax(text: string): number {
  if (text === 'max') return Infinity;
  const max = parseNumber(text, 's64');
  return max < 0 || max > PID_LIMIT ? fail('EINVAL') : max;
}

export const PIDS: Controller = {
  forget: (cgroup) => {
    cgroup.pids = new PidsState();
  },
  files: {
    'pids.max': {
      read: ({ pids }) => printLimit(pids.max),
      write: ({ pids }, text) => {
        pids.max = parseMax(trim(text));
      },
    },
    'pids.current': { read: ({ usage }) => `${usage.tasks}\n` },
    'pids.peak': { read: ({ usage }) => `${usage.peakTasks}\n` },
    'pids.events': { read: ({ pids }) => printKeyed({ max: pids.refusals }) },
    'pids.events.local': { read: ({ pids }) => printKeyed({ max: pids.localRefusals }) },
  },
};

/** Writing to the host: all or nothing, and never into a real cgroup filesystem. */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { refuse } from '../model/diagnostic.js';
import { explainingErrors } from './errors.js';

/** `CGROUP2_SUPER_MAGIC` and `CGROUP_SUPER_MAGIC`. */
const CGROUP_FILESYSTEMS = [0x63677270, 0x27e0eb];
const CGROUP_MOUNT = /^\/sys\/fs\/cgroup(\/|$)/;

/** `type` is that of `statfs`. Under cgroup v1 the usual mount point is itself a tmpfs. */
export const isCgroupFilesystem = (path: string, type: number): boolean =>
  CGROUP_MOUNT.test(path) || CGROUP_FILESYSTEMS.includes(type);

/** The absolute path with its links followed, as far as it exists. */
function realTarget(path: string): { target: string; existing: string } {
  if (existsSync(path)) return { target: realpathSync(path), existing: path };
  const parent = realTarget(dirname(path));
  return { target: join(parent.target, basename(path)), existing: parent.existing };
}

/** A signal that arrives meanwhile is dropped, so the work is never cut off halfway. */
function uninterrupted(work: () => void): void {
  const ignore = (): void => {};
  const signals = ['SIGINT', 'SIGTERM'] as const;
  for (const signal of signals) process.on(signal, ignore);
  try {
    work();
  } finally {
    for (const signal of signals) process.off(signal, ignore);
  }
}

/** Lets `build` prepare the replacement for `path` in a scratch folder beside it, which is always removed. */
export function replacing(path: string, build: (target: string, scratch: string) => void): void {
  explainingErrors('write', path, () => {
    const { target, existing } = realTarget(resolve(path));
    if (isCgroupFilesystem(target, statfsSync(existing).type)) {
      refuse(`"${path}" is in a real cgroup filesystem, which cgplan never writes to`, {
        remedy: 'Name an ordinary folder.',
      });
    }
    uninterrupted(() => {
      mkdirSync(dirname(target), { recursive: true });
      const scratch = mkdtempSync(join(dirname(target), '.cgplan-'));
      try {
        build(target, scratch);
      } finally {
        rmSync(scratch, { recursive: true, force: true });
      }
    });
  });
}

/** Replaces a file in one step, making its folder if need be. */
export function writeFileAtomically(path: string, text: string): void {
  replacing(path, (target, scratch) => {
    writeFileSync(join(scratch, 'new'), text);
    renameSync(join(scratch, 'new'), target);
  });
}

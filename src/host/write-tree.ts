import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { CgroupFs } from '../kernel/cgroupfs.js';
import { refuse } from '../model/diagnostic.js';
import { replacing } from './write.js';

/** Marks a folder as ours, and lists what we put there, so that nothing of the user's is ever replaced. */
const MANIFEST = '.cgplan-tree';
const MANIFEST_HEADER = 'cgplan tree, version 1';

function checkReplaceable(folder: string, shown: string): void {
  const remedy = 'Name a folder that does not exist yet.';
  if (!statSync(folder).isDirectory()) refuse(`"${shown}" is a file`, { remedy });
  if (readdirSync(folder).length === 0) return;
  const manifest = join(folder, MANIFEST);
  if (!existsSync(manifest)) refuse(`cgplan did not make the folder "${shown}", so it will not replace it`, { remedy });
  const ours = new Set([MANIFEST, ...readFileSync(manifest, 'utf8').split('\n')]);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/');
    if (!entry.isDirectory() && !ours.has(path)) {
      refuse(`"${shown}" holds "${path}", which cgplan did not write`, {
        remedy: 'Move that file away, or name another folder.',
      });
    }
  }
}

/** Writes a cgroup tree as ordinary files. The folder must be new, empty, or one that this function made. */
export function writeTree(fs: CgroupFs, folder: string): void {
  replacing(folder, (target, scratch) => {
    const replaces = existsSync(target);
    if (replaces) checkReplaceable(target, folder);
    const files = Object.entries(fs.toVolume().toJSON()).map(([path, text]) => [path.slice(1), text ?? ''] as const);
    const fresh = join(scratch, 'new');
    for (const parent of new Set(files.map(([path]) => dirname(path))))
      mkdirSync(join(fresh, parent), { recursive: true });
    for (const [path, text] of files) writeFileSync(join(fresh, path), text);
    writeFileSync(join(fresh, MANIFEST), `${[MANIFEST_HEADER, ...files.map(([path]) => path)].join('\n')}\n`);
    if (replaces) renameSync(target, join(scratch, 'old'));
    renameSync(fresh, target);
  });
}

import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { pod, rendered } from '../questions/testing/ask.js';
import { scratchFolder } from '../testing/scratch.js';
import { isCgroupFilesystem } from './write.js';
import { writeTree } from './write-tree.js';

let root;
beforeEach(() => {
  root = scratchFolder();
});

const first = rendered([pod('a', { limits: { cpu: 1 } })]);
const second = rendered([pod('b')]);

test('writes real files, and replaces its own folder whole', () => {
  const out = join(root, 'deep/out');
  const quota = join(out, first.cgroups['pod:default/a'].path, 'cpu.max');
  writeTree(first.fs, out);
  expect(readFileSync(quota, 'utf8')).toBe('100000 100000\n');
  writeTree(second.fs, out);
  expect([existsSync(quota), readdirSync(join(root, 'deep'))]).toEqual([false, ['out']]);
});

test('refuses a folder that it did not make, also through a link', () => {
  mkdirSync(join(root, 'mine'));
  writeFileSync(join(root, 'mine/notes'), 'keep');
  symlinkSync(join(root, 'mine'), join(root, 'link'));
  for (const name of ['mine', 'link']) expect(() => writeTree(first.fs, join(root, name))).toThrow('did not make');
  expect([readdirSync(root), readdirSync(join(root, 'mine'))]).toEqual([['link', 'mine'], ['notes']]);
});

test('refuses its own folder once the user has put a file there', () => {
  writeTree(first.fs, join(root, 'out'));
  writeFileSync(join(root, 'out/kubepods.slice/notes'), 'keep');
  expect(() => writeTree(second.fs, join(root, 'out'))).toThrow('kubepods.slice/notes');
});

test.each([
  ['/sys/fs/cgroup', 0x01021994, true],
  ['/sys/fs/cgroup/new/deeper', 0x01021994, true],
  ['/mnt/unified', 0x63677270, true],
  ['/mnt/v1', 0x27e0eb, true],
  ['/sys/fs/cgroups', 0x01021994, false],
])('%s on a filesystem of type %i is a cgroup mount: %s', (path, type, isCgroup) => {
  expect(isCgroupFilesystem(path, type)).toBe(isCgroup);
});

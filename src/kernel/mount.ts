import type { Dirent, Stats } from 'node:fs';
import { Volume } from 'memfs';
import type { Cgroup } from './cgroup.js';
import type { ControlFile } from './control-file.js';
import { fail, systemCall } from './errno.js';
import type { Hierarchy } from './hierarchy.js';
import { directoryEntry, statsOf } from './stats.js';

const DIRECTORY_MODE = 0o755;

/** A directory, or one of its files. */
interface Found {
  readonly cgroup: Cgroup;
  readonly name?: string;
  readonly file?: ControlFile;
}

export const join = (directory: string, name: string): string =>
  (directory.endsWith('/') ? directory : `${directory}/`) + name;
const modeOf = ({ read, write }: ControlFile): number => (read ? 0o444 : 0) | (write ? 0o200 : 0);

/** System calls on a hierarchy, by path. A file is made up when it is read. */
export class Mount {
  constructor(readonly hierarchy: Hierarchy) {}

  private step(from: Found, name: string): Found | undefined {
    if (from.file) fail('ENOTDIR');
    if (name === '' || name === '.') return from;
    if (name === '..') return { cgroup: from.cgroup.parent ?? from.cgroup };
    const child = from.cgroup.children.get(name);
    if (child) return { cgroup: child };
    const file = this.hierarchy.file(from.cgroup, name);
    return file && { cgroup: from.cgroup, name, file };
  }

  /** The directory that should hold the last name of a path, and that name. */
  private split(path: string): { directory: Found; name: string } {
    const slash = path.lastIndexOf('/');
    const above = path.slice(0, Math.max(0, slash));
    const name = path.slice(slash + 1);
    if (path === '') fail('ENOENT');
    let directory: Found = { cgroup: this.hierarchy.root };
    for (const part of `${above}/`.split('/')) directory = this.step(directory, part) ?? fail('ENOENT');
    return { directory, name };
  }

  private find(path: string): Found {
    const { directory, name } = this.split(path);
    return this.step(directory, name) ?? fail('ENOENT');
  }

  private findDirectory(path: string): Cgroup {
    const { cgroup, file } = this.find(path);
    return file ? fail('ENOTDIR') : cgroup;
  }

  /** Returns whether it made the directory. */
  mkdir(path: string, mayExist: boolean): boolean {
    return systemCall('mkdir', path, () => {
      const { directory: parent, name } = this.split(path.endsWith('/') ? path.replace(/(?<=[^/])\/+$/, '') : path);
      const existing = this.step(parent, name);
      if (existing) return mayExist && !existing.file ? false : fail('EEXIST');
      this.directoryAt(parent.cgroup, name);
      return true;
    });
  }

  rmdir(path: string): void {
    systemCall('rmdir', path, () => this.hierarchy.remove(this.findDirectory(path)));
  }

  read(path: string): string {
    const { cgroup, file } = systemCall('open', path, () => this.find(path));
    return file?.read ? file.read(cgroup) : systemCall('read', path, () => fail(file ? 'EINVAL' : 'EISDIR'));
  }

  write(path: string, text: string): void {
    const { cgroup, name } = systemCall('open', path, () => this.find(path));
    if (name === undefined) systemCall('open', path, () => fail('EISDIR'));
    else systemCall('write', path, () => this.writeAt(cgroup, name, text));
  }

  /** The calls below take an open directory, as `openat` does, and so look no path up. */
  readAt(cgroup: Cgroup, name: string): string {
    return (this.hierarchy.file(cgroup, name)?.read ?? fail('ENOENT'))(cgroup);
  }

  /** Returns the file, still open. */
  writeAt(cgroup: Cgroup, name: string, text: string): ControlFile {
    const file = this.hierarchy.file(cgroup, name) ?? fail('ENOENT');
    if (text === '') return file;
    if (text.length > (file.maxBytes ?? cgroup.hardware.pageBytes)) fail('E2BIG');
    const nul = text.indexOf('\0');
    (file.write ?? fail('EINVAL'))(cgroup, nul < 0 ? text : text.slice(0, nul), this.hierarchy);
    this.hierarchy.enforcer?.written(cgroup, name);
    return file;
  }

  /** The child of that name, which is made if it is not there. */
  directoryAt(parent: Cgroup, name: string): Cgroup {
    const existing = parent.children.get(name);
    if (existing) return existing;
    if (this.hierarchy.file(parent, name)) fail('EEXIST');
    return this.hierarchy.create(parent, name);
  }

  /** Sorted by name. */
  list(path: string): Dirent[] {
    const cgroup = systemCall('scandir', path, () => this.findDirectory(path));
    const files = this.hierarchy.files(cgroup).map(([name]) => directoryEntry(path, name, false));
    const children = [...cgroup.children.keys()].map((name) => directoryEntry(path, name, true));
    return [...files, ...children].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Throws unless something is there; returns whether that is a directory. */
  probe(path: string, syscall: string): boolean {
    return systemCall(syscall, path, () => this.find(path).file === undefined);
  }

  stat(path: string, syscall: string): Stats {
    const { cgroup, name, file } = systemCall(syscall, path, () => this.find(path));
    if (!file) return statsOf(true, DIRECTORY_MODE, cgroup.id, 2 + cgroup.children.size);
    // A file's inode number is kept apart from every directory's.
    const ino = cgroup.id + 2 ** 32 * (1 + this.hierarchy.files(cgroup).findIndex(([other]) => other === name));
    return statsOf(false, modeOf(file), ino, 1);
  }

  toVolume(): Volume {
    const volume = new Volume();
    for (const cgroup of this.hierarchy.root.subtree()) {
      if (cgroup.parent) volume.mkdirSync(cgroup.path, DIRECTORY_MODE);
      for (const [name, file] of this.hierarchy.files(cgroup)) {
        volume.writeFileSync(join(cgroup.path, name), file.read?.(cgroup) ?? '');
      }
    }
    return volume;
  }
}

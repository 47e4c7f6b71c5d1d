import type { Cgroup, ControllerName } from './cgroup.js';

/** One file of a cgroup. A write that fails must do so before it changes anything. */
export interface ControlFile {
  /** Absent from a write-only file. */
  readonly read?: (cgroup: Cgroup) => string;
  /** Absent from a read-only file. */
  readonly write?: (cgroup: Cgroup, text: string, kernel: KernelServices) => void;
  /** By default a file is in every cgroup but the root. */
  readonly root?: 'too' | 'only';
  /** The most that one write may hold, where that is not a page. */
  readonly maxBytes?: number;
}

export type ControlFiles = Readonly<Record<string, ControlFile>>;

export interface Controller {
  readonly files: ControlFiles;
  /** Drops a cgroup's settings when its parent disables the controller. */
  readonly forget: (cgroup: Cgroup) => void;
}

/** What a write may ask of the rest of the kernel. */
export interface KernelServices {
  attach(pid: number, cgroup: Cgroup): void;
  cgroupOf(pid: number): Cgroup;
  exit(pid: number): void;
  /** Returns the pages freed. */
  reclaim(cgroup: Cgroup, pages: number): number;
  readonly controllers: Readonly<Record<ControllerName, Controller>>;
}

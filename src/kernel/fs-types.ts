import type { Dirent, Stats } from 'node:fs';
import type { Volume } from 'memfs';
import type { Data, EncodingOption, PathLike } from './fs-arguments.js';

export interface CgroupFsOptions {
  /** The online CPUs, as a list such as `0-7`. */
  readonly cpus: string;
  /** The NUMA nodes that have memory. */
  readonly mems: string;
  /** As in the names of the hugetlb files: `2MB`, `1GB`. None by default. */
  readonly hugepageSizes?: readonly string[] | undefined;
  /** Online or not; `cpus` by default. */
  readonly possibleCpus?: string | undefined;
  /** 4096 by default. */
  readonly pageBytes?: number | undefined;
}

export interface ListOptions {
  readonly encoding?: BufferEncoding | 'buffer' | null | undefined;
  readonly withFileTypes?: boolean | undefined;
  readonly recursive?: boolean | undefined;
}

export interface MkdirOptions {
  readonly recursive?: boolean | undefined;
  readonly mode?: number | string | undefined;
}

export interface StatOptions {
  readonly throwIfNoEntry?: boolean | undefined;
}

interface Stat {
  (path: PathLike, options?: { readonly throwIfNoEntry?: true }): Stats;
  (path: PathLike, options: StatOptions): Stats | undefined;
}

/** A cgroup v2 mount at `/`, seen by root. Its methods are those of `node:fs`, and can be destructured. */
export interface CgroupFs {
  mkdirSync(path: PathLike, options?: MkdirOptions | number | string | null): string | undefined;
  rmdirSync(path: PathLike): void;
  readFileSync(path: PathLike, options: BufferEncoding | (EncodingOption & { encoding: BufferEncoding })): string;
  readFileSync(path: PathLike, options?: { encoding?: null; flag?: string } | null): Buffer;
  /** One `write` to a file that exists. Nothing is ever created. */
  writeFileSync(path: PathLike, data: Data, options?: EncodingOption): void;
  appendFileSync(path: PathLike, data: Data, options?: EncodingOption): void;
  readdirSync(path: PathLike, options: ListOptions & { withFileTypes: true }): Dirent[];
  readdirSync(path: PathLike, options: 'buffer' | (ListOptions & { encoding: 'buffer' })): Buffer[];
  readdirSync(path: PathLike, options?: BufferEncoding | ListOptions | null): string[];
  existsSync(path: PathLike): boolean;
  accessSync(path: PathLike, mode?: number): void;
  readonly statSync: Stat;
  readonly lstatSync: Stat;
  /** Always fails: control files cannot be removed, nor anything renamed. */
  unlinkSync(path: PathLike): void;
  renameSync(from: PathLike, to: PathLike): void;
  /** Ends a process that was written to a `cgroup.procs`. */
  exitProcess(pid: number): void;
  /** A copy of the tree as it is now, in plain files. Write-only files are empty. */
  toVolume(): Volume;
}

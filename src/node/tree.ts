/** Plays writes on the emulated cgroupfs, keeps each one's reason, and reads the values back. */
import type { Cgroup, Write } from '../cgroups/writes.js';
import type { Cgroup as Directory } from '../kernel/cgroup.js';
import { type CgroupFs, createCgroupFs, mountOf } from '../kernel/cgroupfs.js';
import { Errno } from '../kernel/errno.js';
import type { Mount } from '../kernel/mount.js';
import { type Warning, warning } from '../model/diagnostic.js';
import { hugetlbSizeName, type Machine, onlineCpus } from '../model/machine.js';
import type { Traced } from '../model/reason.js';

/** One cgroup as a result shows it. `files` holds what `cat` prints, less the final newline. */
export interface CgroupView {
  /**
   * Such as `/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-podUID.slice/cri-containerd-ID.scope` under the
   * systemd driver, or `/kubepods/burstable/podUID/ID` under cgroupfs. CRI-O has `crio-ID`, and a Guaranteed pod no tier.
   */
  readonly path: string;
  readonly files: Readonly<Record<string, string>>;
  readonly oomScoreAdj?: number;
}

export type TreeChange =
  | { readonly op: 'create' | 'remove'; readonly owner: string }
  | { readonly op: 'write'; readonly owner: string; readonly file: string; readonly from: string; readonly to: string };

export interface TreeEntry extends Omit<Cgroup, 'parent'> {
  readonly directory: Directory;
  readonly parent: TreeEntry | undefined;
  readonly children: TreeEntry[];
  /** By file. One that was never written has the reason why not, if a rule considered it. */
  readonly reasons: Record<string, Traced | undefined>;
  /** What each file read as after its last write, or else in a new cgroup. */
  readonly texts: Record<string, string>;
  process: { readonly pid: number; readonly oomScoreAdj: Traced<number> } | undefined;
  view: CgroupView | undefined;
}

const CONTROL_FILES = [
  'cpuset.cpus',
  'cpuset.mems',
  'cpu.max',
  'cpu.weight',
  'cpu.idle',
  'memory.min',
  'memory.low',
  'memory.high',
  'memory.max',
  'memory.swap.max',
  'memory.oom.group',
  'pids.max',
];
const EFFECTIVE_FILES = ['cpuset.cpus.effective', 'cpuset.mems.effective'];
const PARTITION = 'cpuset.cpus.partition';
const ALL_CONTROLLERS = '+cpuset +cpu +io +memory +hugetlb +pids';
/** A real node numbers its processes by chance; ours count up from here. */
const FIRST_PID = 1000;

/** The control files of a view: those that every cgroup has, then any that only a runtime's hook writes. */
export const controlFilesOf = (files: CgroupView['files']): string[] =>
  Object.keys(files).filter((file) => !EFFECTIVE_FILES.includes(file));

const parentPath = (path: string): string => path.slice(0, path.lastIndexOf('/')) || '/';

const isTier = ({ owner }: TreeEntry): boolean => owner.startsWith('kubepods/');

export class CgroupTree {
  readonly fs: CgroupFs;
  /** What each control file reads as in a new cgroup. */
  readonly defaults: Readonly<Record<string, string>>;
  /** The same, with the effective cpusets. */
  private readonly blank: Readonly<Record<string, string>>;
  private readonly noReasons: Readonly<Record<string, undefined>>;
  private readonly mount: Mount;
  private readonly byOwner = new Map<string, TreeEntry>();
  private readonly roots: TreeEntry[] = [];
  private readonly freePids: number[] = [];
  private nextPid = FIRST_PID;
  private changes: TreeChange[] = [];
  private warnings: Warning[] = [];

  constructor(machine: Machine) {
    const hugepageSizes = machine.hugepages.map(({ pageBytes }) => hugetlbSizeName(pageBytes));
    const mems = machine.nodes.map(({ id }) => id).join(',');
    this.fs = createCgroupFs({ cpus: `${onlineCpus(machine)}`, mems, hugepageSizes, pageBytes: machine.pageBytes });
    this.mount = mountOf(this.fs);
    const hugetlb = hugepageSizes.flatMap((size) => [`hugetlb.${size}.max`, `hugetlb.${size}.rsvd.max`]);
    const probe = this.makeDirectory('/new', false);
    this.defaults = this.readAll(probe, [...CONTROL_FILES, ...hugetlb]);
    this.blank = { ...this.defaults, ...this.readAll(probe, EFFECTIVE_FILES) };
    this.noReasons = Object.fromEntries(Object.keys(this.defaults).map((file) => [file, undefined]));
    this.fs.rmdirSync(probe.path);
  }

  get(owner: string): TreeEntry | undefined {
    return this.byOwner.get(owner);
  }

  read(directory: Directory, file: string): string {
    return this.mount.readAt(directory, file).slice(0, -1);
  }

  apply(writes: readonly Write[]): void {
    for (const write of writes) {
      const entry = this.byOwner.get(write.cgroup.owner);
      if (write.op === 'create') {
        if (entry?.path === write.cgroup.path) continue;
        // A restart can name another reserved cgroup. The old one lives on, but is no longer the kubelet's.
        if (entry) this.disown(entry);
        this.create(write.cgroup, write.holdsCgroups);
      } else if (write.op === 'nest') this.nest(write.cgroup);
      else if (entry) {
        if (write.op === 'write') for (const value of write.values) this.write(entry, value[0], value[1]);
        else if (write.op === 'start') this.startProcess(entry, write.oomScoreAdj);
        else this.remove(entry);
      }
    }
  }

  /** What changed, in order, and what the kernel refused, since the last call. */
  takeJournal(): { changes: TreeChange[]; warnings: Warning[] } {
    const { changes, warnings } = this;
    this.changes = [];
    this.warnings = [];
    return { changes, warnings };
  }

  /** Every cgroup by owner, each before its children, and Guaranteed pods before the tiers beside them. */
  snapshot(): Record<string, CgroupView> {
    const views: Record<string, CgroupView> = {};
    const visit = (entry: TreeEntry): void => {
      entry.view ??= this.viewOf(entry);
      views[entry.owner] = entry.view;
      if (entry.children.length === 0) return;
      for (const child of entry.children) if (!isTier(child)) visit(child);
      for (const child of entry.children) if (isTier(child)) visit(child);
    };
    for (const root of this.roots) visit(root);
    return views;
  }

  private readAll(directory: Directory, files: readonly string[]): Record<string, string> {
    return Object.fromEntries(files.map((file) => [file, this.read(directory, file)]));
  }

  private viewOf({ path, directory, texts, process }: TreeEntry): CgroupView {
    const files = { ...texts };
    for (const file of EFFECTIVE_FILES) files[file] = this.read(directory, file);
    return process ? { path, files, oomScoreAdj: process.oomScoreAdj.value } : { path, files };
  }

  /** With any missing ancestors. */
  private makeDirectory(path: string, holdsCgroups: boolean, parent?: Directory): Directory {
    if (path === '/') return this.mount.hierarchy.root;
    const name = path.slice(path.lastIndexOf('/') + 1);
    const directory = this.mount.directoryAt(parent ?? this.makeDirectory(parentPath(path), true), name);
    if (holdsCgroups) this.mount.writeAt(directory, 'cgroup.subtree_control', ALL_CONTROLLERS);
    return directory;
  }

  /** A restart with other settings can leave the owner that a cgroup names at another path. */
  private parentOf({ path, parent }: Cgroup): TreeEntry | undefined {
    const named = parent && this.byOwner.get(parent.owner);
    if (named && named.path === parent.path) return named;
    const above = parentPath(path);
    return [...this.byOwner.values()].findLast((entry) => entry.path === above);
  }

  private nest(cgroup: Cgroup): void {
    const parent = this.parentOf(cgroup);
    if (!parent) return;
    this.mount.writeAt(parent.directory, 'cgroup.subtree_control', '+cpuset');
    this.create(cgroup, false);
  }

  private create(cgroup: Cgroup, holdsCgroups: boolean): void {
    const { owner, path } = cgroup;
    const parent = this.parentOf(cgroup);
    const directory = this.makeDirectory(path, holdsCgroups, parent?.directory);
    const entry: TreeEntry = {
      owner,
      path,
      directory,
      parent,
      children: [],
      reasons: { ...this.noReasons },
      texts: { ...this.blank },
      process: undefined,
      view: undefined,
    };
    (parent?.children ?? this.roots).push(entry);
    this.byOwner.set(owner, entry);
    this.changes.push({ op: 'create', owner });
  }

  private write(entry: TreeEntry, file: string, traced: Traced): void {
    const { value } = traced;
    if (value === undefined) {
      if (entry.reasons[file]?.value === undefined) entry.reasons[file] = traced;
      return;
    }
    const { owner, directory, reasons, texts } = entry;
    let to: string;
    try {
      to = this.mount.writeAt(directory, file, `${value}`).read?.(directory).slice(0, -1) ?? '';
    } catch (error) {
      if (!(error instanceof Errno)) throw error;
      const message = `the kernel refuses ${value} for ${file} of ${owner} (${error.code})`;
      const remedy = 'The file keeps its value here; on a real node the pod would not start. Use a smaller amount.';
      this.warnings.push(warning('cgroup-write-refused', message, { remedy }));
      return;
    }
    const from = texts[file] ?? '';
    reasons[file] = traced;
    if (from === to) return;
    texts[file] = to;
    this.changes.push({ op: 'write', owner, file, from, to });
    entry.view = undefined;
    if (file === PARTITION) this.forgetAllViews();
    else if (file.startsWith('cpuset.')) this.forgetViews(entry);
  }

  /** A partition that comes or goes changes the effective sets of everything outside it. */
  private forgetAllViews(): void {
    for (const root of this.roots) this.forgetViews(root);
  }

  /** A cpuset also changes the effective sets of everything below it. */
  private forgetViews(entry: TreeEntry): void {
    entry.view = undefined;
    for (const child of entry.children) this.forgetViews(child);
  }

  private startProcess(entry: TreeEntry, oomScoreAdj: Traced<number>): void {
    const pid = this.freePids.pop() ?? this.nextPid++;
    this.mount.writeAt(entry.directory, 'cgroup.procs', `${pid}`);
    entry.process = { pid, oomScoreAdj };
    entry.view = undefined;
  }

  private remove(entry: TreeEntry): void {
    for (const child of [...entry.children]) this.remove(child);
    if (entry.process) {
      this.fs.exitProcess(entry.process.pid);
      this.freePids.push(entry.process.pid);
    }
    this.fs.rmdirSync(entry.path);
    this.disown(entry);
    if (PARTITION in entry.texts) this.forgetAllViews();
  }

  private disown(entry: TreeEntry): void {
    this.roots.push(...entry.children);
    const siblings = entry.parent?.children ?? this.roots;
    siblings.splice(siblings.indexOf(entry), 1);
    this.byOwner.delete(entry.owner);
    this.changes.push({ op: 'remove', owner: entry.owner });
  }
}

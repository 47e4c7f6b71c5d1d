/** Plays writes on the emulated cgroupfs, keeps each one's reason, and reads the values back. */
import { posix } from 'node:path';
import type { Cgroup, Write } from '../cgroups/writes.js';
import { type CgroupFs, createCgroupFs } from '../kernel/cgroupfs.js';
import { type Warning, warning } from '../model/diagnostic.js';
import { hugetlbSizeName, type Machine, onlineCpus } from '../model/machine.js';
import type { Traced } from '../model/reason.js';

/** One cgroup as a result shows it. `files` holds what `cat` prints, less the final newline. */
export interface CgroupView {
  readonly path: string;
  readonly files: Readonly<Record<string, string>>;
  readonly oomScoreAdj?: number;
}

export type TreeChange =
  | { readonly op: 'create' | 'remove'; readonly owner: string }
  | { readonly op: 'write'; readonly owner: string; readonly file: string; readonly from: string; readonly to: string };

export interface TreeEntry extends Cgroup {
  readonly parent: TreeEntry | undefined;
  readonly children: Set<TreeEntry>;
  /** By file. One that was never written has the reason why not, if a rule considered it. */
  readonly reasons: Map<string, Traced>;
  /** What each written file read as after its last write. */
  readonly texts: Map<string, string>;
  process?: { readonly pid: number; readonly oomScoreAdj: Traced<number> };
  view?: CgroupView;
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
const ALL_CONTROLLERS = '+cpuset +cpu +io +memory +hugetlb +pids';
/** A real node numbers its processes by chance; ours count up from here. */
const FIRST_PID = 1000;

const isTier = ({ owner }: TreeEntry): number => Number(owner.startsWith('kubepods/'));

export class CgroupTree {
  readonly fs: CgroupFs;
  /** What each control file reads as in a new cgroup. */
  readonly defaults: Readonly<Record<string, string>>;
  private readonly byOwner = new Map<string, TreeEntry>();
  private readonly byPath = new Map<string, TreeEntry>();
  private readonly roots = new Set<TreeEntry>();
  private readonly freePids: number[] = [];
  private nextPid = FIRST_PID;
  private changes: TreeChange[] = [];
  private warnings: Warning[] = [];

  constructor(machine: Machine) {
    const hugepageSizes = machine.hugepages.map(({ pageBytes }) => hugetlbSizeName(pageBytes));
    const mems = machine.nodes.map(({ id }) => id).join(',');
    this.fs = createCgroupFs({ cpus: `${onlineCpus(machine)}`, mems, hugepageSizes, pageBytes: machine.pageBytes });
    const hugetlb = hugepageSizes.flatMap((size) => [`hugetlb.${size}.max`, `hugetlb.${size}.rsvd.max`]);
    this.fs.mkdirSync('/new');
    this.defaults = this.readAll('/new', [...CONTROL_FILES, ...hugetlb]);
    this.fs.rmdirSync('/new');
  }

  get(owner: string): TreeEntry | undefined {
    return this.byOwner.get(owner);
  }

  read(path: string, file: string): string {
    return this.fs.readFileSync(`${path}/${file}`, 'utf8').slice(0, -1);
  }

  apply(writes: readonly Write[]): void {
    for (const write of writes) {
      const entry = this.byOwner.get(write.cgroup.owner);
      if (write.op === 'create') {
        if (!entry) this.create(write.cgroup, write.holdsCgroups);
      } else if (entry) {
        if (write.op === 'write') this.write(entry, write.file, write.value);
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
    const files = [...Object.keys(this.defaults), ...EFFECTIVE_FILES];
    const views: Record<string, CgroupView> = {};
    const visit = (entry: TreeEntry): void => {
      const { owner, path, process, children } = entry;
      entry.view ??= {
        path,
        files: this.readAll(path, files),
        ...(process && { oomScoreAdj: process.oomScoreAdj.value }),
      };
      views[owner] = entry.view;
      for (const child of [...children].sort((a, b) => isTier(a) - isTier(b))) visit(child);
    };
    for (const root of this.roots) visit(root);
    return views;
  }

  private readAll(path: string, files: readonly string[]): Record<string, string> {
    const texts: Record<string, string> = {};
    for (const file of files) texts[file] = this.read(path, file);
    return texts;
  }

  private makeFolder(path: string, holdsCgroups: boolean): void {
    const parent = posix.dirname(path);
    if (!this.byPath.has(parent) && !this.fs.existsSync(parent)) this.makeFolder(parent, true);
    this.fs.mkdirSync(path, { recursive: true });
    if (holdsCgroups) this.fs.writeFileSync(`${path}/cgroup.subtree_control`, ALL_CONTROLLERS);
  }

  private create({ owner, path }: Cgroup, holdsCgroups: boolean): void {
    this.makeFolder(path, holdsCgroups);
    const parent = this.byPath.get(posix.dirname(path));
    const entry: TreeEntry = { owner, path, parent, children: new Set(), reasons: new Map(), texts: new Map() };
    (parent?.children ?? this.roots).add(entry);
    this.byOwner.set(owner, entry);
    this.byPath.set(path, entry);
    this.changes.push({ op: 'create', owner });
  }

  private write(entry: TreeEntry, file: string, traced: Traced): void {
    const { owner, path, reasons, texts } = entry;
    if (traced.value === undefined) {
      if (!texts.has(file)) reasons.set(file, traced);
      return;
    }
    try {
      this.fs.writeFileSync(`${path}/${file}`, `${traced.value}`);
    } catch (error) {
      if (!(error instanceof Error && 'code' in error)) throw error;
      const message = `the kernel refuses ${traced.value} for ${file} of ${owner} (${error.code})`;
      const remedy = 'The file keeps its value here; on a real node the pod would not start. Use a smaller amount.';
      this.warnings.push(warning('cgroup-write-refused', message, { remedy }));
      return;
    }
    const [from, to] = [texts.get(file) ?? this.defaults[file] ?? '', this.read(path, file)];
    reasons.set(file, traced);
    texts.set(file, to);
    if (from === to) return;
    this.changes.push({ op: 'write', owner, file, from, to });
    this.forgetViews(entry, file.startsWith('cpuset.'));
  }

  /** A cpuset also changes the effective sets of everything below it. */
  private forgetViews(entry: TreeEntry, below: boolean): void {
    entry.view = undefined;
    if (below) for (const child of entry.children) this.forgetViews(child, true);
  }

  private startProcess(entry: TreeEntry, oomScoreAdj: Traced<number>): void {
    const pid = this.freePids.pop() ?? this.nextPid++;
    this.fs.writeFileSync(`${entry.path}/cgroup.procs`, `${pid}`);
    entry.process = { pid, oomScoreAdj };
    entry.view = undefined;
  }

  private remove(entry: TreeEntry): void {
    for (const child of entry.children) this.remove(child);
    if (entry.process) {
      this.fs.exitProcess(entry.process.pid);
      this.freePids.push(entry.process.pid);
    }
    this.fs.rmdirSync(entry.path);
    (entry.parent?.children ?? this.roots).delete(entry);
    this.byOwner.delete(entry.owner);
    this.byPath.delete(entry.path);
    this.changes.push({ op: 'remove', owner: entry.owner });
  }
}

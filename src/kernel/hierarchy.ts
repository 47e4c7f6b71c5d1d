import { Cgroup, CONTROLLERS, type ControllerName, type Hardware } from './cgroup.js';
import type { ControlFile, ControlFiles, Controller, KernelServices } from './control-file.js';
import { CORE_FILES, PRESSURE_FILES } from './controllers/core.js';
import { CPU } from './controllers/cpu.js';
import { cpusetController } from './controllers/cpuset.js';
import { hugetlbController } from './controllers/hugetlb.js';
import { IO } from './controllers/io.js';
import { MEMORY } from './controllers/memory.js';
import { PIDS } from './controllers/pids.js';
import { fail } from './errno.js';

/** Whatever enforces the settings, and so must hear of changes to them. */
export interface Enforcer {
  written(cgroup: Cgroup, file: string): void;
  removed(cgroup: Cgroup): void;
  exited(pid: number): void;
  /** Returns the pages freed. */
  reclaim(cgroup: Cgroup, pages: number): number;
}

interface Entry {
  readonly file: ControlFile;
  /** The controller that must be on for the file to exist, or `pressure` for the switch of that name. */
  readonly needs: ControllerName | 'pressure' | undefined;
}

function isIn(cgroup: Cgroup, { file, needs }: Entry): boolean {
  if (cgroup.parent ? file.root === 'only' : file.root === undefined) return false;
  return needs === 'pressure' ? cgroup.showsPressure : needs === undefined || cgroup.controllers.includes(needs);
}

const isFull = (above: Cgroup, depth: number): boolean =>
  above.descendants >= above.maxDescendants || depth >= above.maxDepth;

/** The tree of cgroups, which files each has, and where each process is. */
export class Hierarchy implements KernelServices {
  readonly root: Cgroup;
  readonly controllers: Readonly<Record<ControllerName, Controller>>;
  enforcer: Enforcer | undefined;
  private lastId = 1;
  private readonly entries = new Map<string, Entry>();
  private readonly processes = new Map<number, { readonly cgroup: Cgroup; readonly threads: number }>();

  constructor(hardware: Hardware, hugepageSizes: readonly string[]) {
    this.root = new Cgroup(hardware);
    this.root.enabled = CONTROLLERS;
    const [cpuset, hugetlb] = [cpusetController(), hugetlbController(hugepageSizes)];
    this.controllers = { cpuset, cpu: CPU, io: IO, memory: MEMORY, hugetlb, pids: PIDS };
    this.offer(CORE_FILES, undefined);
    this.offer(PRESSURE_FILES, 'pressure');
    for (const name of CONTROLLERS) this.offer(this.controllers[name].files, name);
  }

  private offer(files: ControlFiles, needs: Entry['needs']): void {
    for (const [name, file] of Object.entries(files)) this.entries.set(name, { file, needs });
  }

  /** `path` is absolute and normal. */
  find(path: string): Cgroup | undefined {
    const names = path.split('/').filter((name) => name !== '');
    return names.reduce<Cgroup | undefined>((above, name) => above?.children.get(name), this.root);
  }

  file(cgroup: Cgroup, name: string): ControlFile | undefined {
    const entry = this.entries.get(name);
    return entry && isIn(cgroup, entry) ? entry.file : undefined;
  }

  files(cgroup: Cgroup): [name: string, file: ControlFile][] {
    const found: [string, ControlFile][] = [];
    for (const [name, entry] of this.entries) if (isIn(cgroup, entry)) found.push([name, entry.file]);
    return found;
  }

  create(parent: Cgroup, name: string): Cgroup {
    if (name.includes('\n')) fail('EINVAL');
    if (parent.lineage.some(isFull)) fail('EAGAIN');
    const cgroup = new Cgroup(parent.hardware, name, parent, ++this.lastId);
    for (let above: Cgroup | undefined = parent; above; above = above.parent) above.descendants++;
    parent.children.set(name, cgroup);
    return cgroup;
  }

  remove(cgroup: Cgroup): void {
    const { parent } = cgroup;
    if (!parent || cgroup.children.size > 0 || cgroup.populated) fail('EBUSY');
    for (const ancestor of parent.lineage) ancestor.descendants--;
    parent.children.delete(cgroup.name);
    cgroup.partitions.delete(cgroup);
    this.enforcer?.removed(cgroup);
  }

  /** A process that was never seen is in the root. */
  cgroupOf(pid: number): Cgroup {
    return this.processes.get(pid)?.cgroup ?? this.root;
  }

  /** Moves a process. One that is new has a single thread unless told otherwise. */
  attach(pid: number, cgroup: Cgroup, threads: number = this.processes.get(pid)?.threads ?? 1): void {
    this.detach(pid);
    this.processes.set(pid, { cgroup, threads });
    cgroup.processes.add(pid);
    for (let above: Cgroup | undefined = cgroup; above; above = above.parent) {
      const { usage } = above;
      usage.tasks += threads;
      if (usage.tasks > usage.peakTasks) usage.peakTasks = usage.tasks;
    }
  }

  exit(pid: number): void {
    this.detach(pid);
    this.enforcer?.exited(pid);
  }

  reclaim(cgroup: Cgroup, pages: number): number {
    return this.enforcer?.reclaim(cgroup, pages) ?? 0;
  }

  private detach(pid: number): void {
    const process = this.processes.get(pid);
    if (!process) return;
    this.processes.delete(pid);
    process.cgroup.processes.delete(pid);
    for (const { usage } of process.cgroup.lineage) usage.tasks -= process.threads;
  }
}

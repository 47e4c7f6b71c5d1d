/** What a kernel does to the processes in a cgroup tree over time. Deterministic, and driven by events. */
import type { Cgroup } from './cgroup.js';
import { type CgroupFs, hierarchyOf } from './cgroupfs.js';
import { Clock } from './clock.js';
import { PID_LIMIT } from './controllers/pids.js';
import { Scheduler } from './cpu/scheduler.js';
import type { CpuLoad, CpuRecord } from './cpu/thread-group.js';
import type { Enforcer, Hierarchy } from './hierarchy.js';
import { type Allocation, allocateInTurn } from './memory/allocation.js';
import { Charger } from './memory/charger.js';
import { Ledger } from './memory/ledger.js';
import type { OomKill } from './memory/oom.js';
import { reclaimFully } from './memory/reclaim.js';
import { Process } from './process.js';

/** Sizes are bytes. */
export interface KernelMachine {
  readonly memory: number;
  /** What processes can have before the machine runs out; all of `memory` by default. */
  readonly usableMemory?: number | undefined;
  readonly swap: number;
  readonly pidMax?: number | undefined;
}

/** Called in the middle of the kernel's work, so they may look but must change nothing. */
interface KernelListener {
  /** Before the victims die. */
  oomKill?(kill: OomKill): void;
  stalled?(process: Process, cgroup: Cgroup): void;
  /** `limited` is the cgroup whose `pids.max` was hit, or the root if the machine has no pid left. */
  forkRefused?(process: Process, limited: Cgroup): void;
}

/** Well clear of the pids that others write to `cgroup.procs`. */
const FIRST_PID = 1_000_000;

export class Kernel implements Enforcer {
  readonly clock = new Clock();
  private readonly hierarchy: Hierarchy;
  private readonly scheduler = new Scheduler(this.clock);
  private readonly ledger: Ledger;
  private readonly charger: Charger;
  private readonly processes = new Map<number, Process>();
  private births = 0;
  private lastPid = FIRST_PID - 1;

  /** Takes its limits from `fs`, now and whenever they are written, and keeps the statistics files there. */
  constructor(
    fs: CgroupFs,
    private readonly machine: KernelMachine,
    private readonly listener: KernelListener = {},
  ) {
    this.hierarchy = hierarchyOf(fs);
    this.hierarchy.enforcer = this;
    const { memory, usableMemory = memory, swap } = machine;
    const pages = (bytes: number): number => Math.floor(bytes / this.root.hardware.pageBytes);
    this.ledger = new Ledger({ total: pages(memory), usable: pages(usableMemory), swap: pages(swap) });
    this.charger = new Charger(this.ledger, {
      kill: (kill) => {
        listener.oomKill?.(kill);
        for (const victim of kill.victims) this.hierarchy.exit(victim.pid);
      },
      stalled: (process, cgroup) => listener.stalled?.(process, cgroup),
    });
  }

  get root(): Cgroup {
    return this.hierarchy.root;
  }

  cgroupAt(path: string): Cgroup {
    const cgroup = this.hierarchy.find(path);
    if (!cgroup) throw new RangeError(`no cgroup at ${path}`);
    return cgroup;
  }

  /** Moves a new process into a cgroup, which no `pids.max` prevents. With `pid`, it is one that is there already. */
  start(cgroup: Cgroup, oomScoreAdj: number, pid: number = this.freePid()): Process {
    const process = new Process(pid, cgroup, oomScoreAdj, this.births++);
    this.hierarchy.attach(pid, cgroup, process.threads);
    this.processes.set(pid, process);
    this.ledger.accountOf(cgroup).processes.add(process);
    return process;
  }

  fork(parent: Process): Process | undefined {
    return this.grantTasks(parent, 1) === 1 ? this.start(parent.cgroup, parent.oomScoreAdj) : undefined;
  }

  /** Returns how many of them could be made. */
  addThreads(process: Process, count: number): number {
    const granted = this.grantTasks(process, count);
    process.threads += granted;
    if (granted > 0) this.hierarchy.attach(process.pid, this.hierarchy.cgroupOf(process.pid), process.threads);
    return granted;
  }

  /** Sets threads of a process to work until it dies. */
  run(process: Process, load: CpuLoad, record: CpuRecord): void {
    process.threadGroups.push(this.scheduler.add(process.cgroup, load, record));
  }

  /** Has a process make the allocations one after another, starting `delay` from now. */
  allocate(process: Process, allocations: readonly Allocation[], delay: number = 0): void {
    allocateInTurn(process, allocations, delay, { clock: this.clock, charger: this.charger });
  }

  /** A process gives anonymous memory back, as far as that is not in swap. */
  free(process: Process, bytes: number): void {
    const pages = Math.min(process.resident, Math.floor(bytes / this.root.hardware.pageBytes));
    process.resident -= pages;
    this.ledger.charge(process.cgroup, 'anon', -pages);
  }

  /** Frees the tmpfs pages charged in a subtree, as deleting their files would. */
  deleteTmpfs(top: Cgroup): void {
    for (const cgroup of top.subtree()) this.ledger.charge(cgroup, 'shmem', -this.ledger.accountOf(cgroup).shmem);
  }

  kill(process: Process): void {
    if (process.alive) this.hierarchy.exit(process.pid);
  }

  /** Microseconds since the start. Afterwards every statistics file is up to date. */
  runUntil(time: number): void {
    this.clock.runUntil(time, () => this.scheduler.rebalance());
    this.scheduler.publish();
  }

  written(cgroup: Cgroup, file: string): void {
    this.scheduler.written(cgroup, file);
    if (file === 'memory.max' || file === 'memory.high') this.charger.enforceNewLimits(cgroup);
    if (file !== 'cgroup.procs') return;
    for (const group of [...cgroup.processes].flatMap((pid) => this.processes.get(pid)?.threadGroups ?? [])) {
      if (group.cgroup !== cgroup) this.scheduler.move(group, cgroup);
    }
  }

  removed(cgroup: Cgroup): void {
    this.scheduler.forget(cgroup);
    this.ledger.close(cgroup);
  }

  exited(pid: number): void {
    const process = this.processes.get(pid);
    if (!process) return;
    this.processes.delete(pid);
    process.alive = false;
    for (const group of process.threadGroups) this.scheduler.remove(group);
    for (const timer of process.timers) this.clock.cancel(timer);
    this.ledger.release(process);
  }

  reclaim(cgroup: Cgroup, pages: number): number {
    return reclaimFully(this.ledger, cgroup, pages);
  }

  private freePid(): number {
    do this.lastPid = this.lastPid === PID_LIMIT ? FIRST_PID : this.lastPid + 1;
    while (this.processes.has(this.lastPid));
    return this.lastPid;
  }

  /** Each refusal counts where the lowest full `pids.max` is, and from there up. */
  private grantTasks(process: Process, count: number): number {
    if (!process.alive) return 0;
    const roomIn = ({ parent, pids, usage }: Cgroup): number =>
      Math.max(0, (parent ? pids.max : (this.machine.pidMax ?? PID_LIMIT)) - usage.tasks);
    const limited = process.cgroup.lineage.reduce((a, b) => (roomIn(b) < roomIn(a) ? b : a));
    const refused = count - roomIn(limited);
    if (refused <= 0) return count;
    limited.pids.localRefusals += refused;
    for (const { pids } of limited.lineage) pids.refusals += refused;
    this.listener.forkRefused?.(process, limited);
    return count - refused;
  }
}

import type { Cgroup, MemoryEvent } from '../cgroup.js';
import type { Process } from '../process.js';

/** `shmem` is tmpfs, taken to be mounted `noswap`. Neither it nor `kernel` is ever reclaimed. */
export type PageKind = 'anon' | 'shmem' | 'inactiveFile' | 'activeFile' | 'kernel';

/** The pages charged to a cgroup itself, leaving out its children. */
interface Account extends Record<PageKind, number> {
  readonly processes: Set<Process>;
}

interface MachinePages {
  readonly total: number;
  /** What can be charged before the machine runs out. */
  readonly usable: number;
  readonly swap: number;
}

/** The kernel charges this many pages at a time, and counts one event for each such charge. */
export const CHARGE_BATCH = 64;

/** Counts an event in `memory.events.local` of one cgroup, and in `memory.events` from there up. */
export function countEvent(cgroup: Cgroup, event: MemoryEvent, times: number = 1): void {
  cgroup.memory.events.local[event] += times;
  for (const { memory } of cgroup.lineage) memory.events.below[event] += times;
}

/** Who holds which pages. It keeps each cgroup's `usage` equal to the sum of the accounts below it. */
export class Ledger {
  private readonly accounts = new Map<Cgroup, Account>();

  constructor(readonly machine: MachinePages) {}

  accountOf(cgroup: Cgroup): Account {
    let account = this.accounts.get(cgroup);
    if (!account) {
      account = { anon: 0, shmem: 0, inactiveFile: 0, activeFile: 0, kernel: 0, processes: new Set() };
      this.accounts.set(cgroup, account);
    }
    return account;
  }

  /** `memory.max`; for the root, the machine. */
  limitOf(cgroup: Cgroup): number {
    return cgroup.parent ? cgroup.memory.max : this.machine.usable;
  }

  swapLimitOf(cgroup: Cgroup): number {
    return cgroup.parent ? cgroup.memory.swapMax : this.machine.swap;
  }

  /** Negative to uncharge. Limits are the caller's business. */
  charge(cgroup: Cgroup, kind: PageKind, pages: number): void {
    this.accountOf(cgroup)[kind] += pages;
    for (const { usage } of cgroup.lineage) {
      usage[kind] += pages;
      usage.pages += pages;
      usage.peakPages = Math.max(usage.peakPages, usage.pages);
    }
  }

  /** Moves anonymous pages to swap, from the oldest process first. */
  swapOut(cgroup: Cgroup, pages: number): void {
    let left = pages;
    for (const process of this.accountOf(cgroup).processes) {
      const taken = Math.min(left, process.resident);
      process.resident -= taken;
      process.swapped += taken;
      left -= taken;
    }
    this.charge(cgroup, 'anon', -pages);
    this.chargeSwap(cgroup, pages);
  }

  /** A process has died. Its page cache and tmpfs pages stay. */
  release(process: Process): void {
    this.accounts.get(process.cgroup)?.processes.delete(process);
    if (process.resident > 0) this.charge(process.cgroup, 'anon', -process.resident);
    this.chargeSwap(process.cgroup, -process.swapped);
    process.resident = 0;
    process.swapped = 0;
  }

  /** A cgroup was removed. Its tmpfs pages pass to its parent; its cache is dropped, as if the next user took it over. */
  close(cgroup: Cgroup): void {
    const account = this.accounts.get(cgroup);
    if (!account || !cgroup.parent) return;
    const { shmem } = account;
    for (const kind of ['shmem', 'inactiveFile', 'activeFile', 'kernel'] as const)
      this.charge(cgroup, kind, -account[kind]);
    this.charge(cgroup.parent, 'shmem', shmem);
    if (account.processes.size === 0) this.accounts.delete(cgroup);
  }

  private chargeSwap(cgroup: Cgroup, pages: number): void {
    for (const { usage } of cgroup.lineage) {
      usage.swap += pages;
      usage.peakSwap = Math.max(usage.peakSwap, usage.swap);
    }
  }
}

import type { Clock } from '../clock.js';
import type { Process } from '../process.js';
import type { Charger } from './charger.js';
import { CHARGE_BATCH, type PageKind } from './ledger.js';

/** Steady growth is charged no more often than this, however fast it is. */
const GROWTH_TICK_US = 20_000;

/** The charges in each second of steady growth. */
export const growthEvents = (bytesPerSecond: number, pageBytes: number): number =>
  Math.min(1e6 / GROWTH_TICK_US, bytesPerSecond / (CHARGE_BATCH * pageBytes));

export interface Allocation {
  readonly kind: PageKind;
  /** Infinity for growth without end. */
  readonly bytes: number;
  /** All at once if absent. Time lost asleep is not made up for. */
  readonly bytesPerSecond?: number | undefined;
  /** Asked before each charge how many bytes may still be taken, and told after it how many were. */
  readonly reservoir?: { room(): number; fill(bytes: number): void } | undefined;
}

/** Has a process make some allocations, each when the one before is complete. */
export function allocateInTurn(
  process: Process,
  allocations: readonly Allocation[],
  delay: number,
  { clock, charger }: { readonly clock: Clock; readonly charger: Charger },
): void {
  const { pageBytes } = process.cgroup.hardware;
  const queue = allocations.filter(({ bytes, bytesPerSecond }) => bytes > 0 && bytesPerSecond !== 0);
  const timer = clock.timer(step);
  let left = 0;
  process.timers.push(timer);
  begin(delay);

  function usPerPage({ bytesPerSecond = Infinity }: Allocation): number {
    return (1e6 * pageBytes) / bytesPerSecond;
  }

  function nextHelping(allocation: Allocation): number {
    return Math.min(left, Math.max(CHARGE_BATCH, Math.ceil(GROWTH_TICK_US / usPerPage(allocation))));
  }

  function begin(after: number): void {
    const [allocation] = queue;
    if (!allocation) return;
    left = Math.ceil(allocation.bytes / pageBytes);
    clock.setNoLaterThan(timer, clock.now + after + nextHelping(allocation) * usPerPage(allocation));
  }

  function step(): void {
    const [allocation] = queue;
    if (!allocation) return;
    const { kind, reservoir } = allocation;
    left = Math.min(left, Math.floor((reservoir?.room() ?? Infinity) / pageBytes));
    const asked = nextHelping(allocation);
    const { pages, sleepUs } = charger.charge(process, kind, asked);
    reservoir?.fill(pages * pageBytes);
    left -= pages;
    const refused = pages < asked && sleepUs === 0;
    if (!process.alive || refused) return;
    if (left === 0) {
      queue.shift();
      begin(sleepUs);
    } else {
      const paced = (pages < asked ? pages : nextHelping(allocation)) * usPerPage(allocation);
      clock.setNoLaterThan(timer, clock.now + Math.max(sleepUs, paced));
    }
  }
}

import type { Cgroup } from '../cgroup.js';
import { CHARGE_BATCH, countEvent, type Ledger } from './ledger.js';
import { type Protection, protectionsUnder } from './protection.js';

/** In the order in which they go. Anonymous pages go only to swap. */
const RECLAIMABLE = ['inactiveFile', 'activeFile', 'anon'] as const;
type Reclaimable = (typeof RECLAIMABLE)[number];

interface Donor {
  readonly cgroup: Cgroup;
  /** Pages that reclaim must leave it. */
  readonly floor: number;
  readonly low: number;
}

const swapRoom = (ledger: Ledger, cgroup: Cgroup): number =>
  Math.min(...cgroup.lineage.map((above) => ledger.swapLimitOf(above) - above.usage.swap));

function spareOf(ledger: Ledger, { cgroup, floor }: Donor, kind: Reclaimable): number {
  const unprotected = Math.min(ledger.accountOf(cgroup)[kind], cgroup.usage.pages - floor);
  return Math.max(0, kind === 'anon' ? Math.min(unprotected, swapRoom(ledger, cgroup)) : unprotected);
}

/** How hard a cgroup is scanned: by what it has of the kind, less the part of its usage that is protected. */
function pressureOn(ledger: Ledger, donor: Donor, kind: Reclaimable): number {
  return ledger.accountOf(donor.cgroup)[kind] * (1 - donor.floor / donor.cgroup.usage.pages);
}

function take(ledger: Ledger, { cgroup, low }: Donor, kind: Reclaimable, pages: number): void {
  if (cgroup.usage.pages <= low) countEvent(cgroup, 'low', Math.ceil(pages / CHARGE_BATCH));
  if (kind === 'anon') ledger.swapOut(cgroup, pages);
  else ledger.charge(cgroup, kind, -pages);
}

/** Shares the need among the donors by pressure, round after round, until it is met or they have no more. */
function takeInProportion(ledger: Ledger, donors: readonly Donor[], kind: Reclaimable, need: number): number {
  let freed = 0;
  while (freed < need) {
    const able = donors.filter((donor) => spareOf(ledger, donor, kind) > 0);
    if (able.length === 0) break;
    const pressures = able.map((donor) => pressureOn(ledger, donor, kind));
    const pagesPerPressure = (need - freed) / pressures.reduce((sum, pressure) => sum + pressure);
    // Rounding the running total, not each part, makes the parts add up.
    let [due, asked] = [0, 0];
    for (const [i, donor] of able.entries()) {
      due += (pressures[i] ?? 0) * pagesPerPressure;
      const pages = Math.min(Math.round(due) - asked, spareOf(ledger, donor, kind));
      asked = Math.round(due);
      if (pages > 0) take(ledger, donor, kind, pages);
      freed += pages;
    }
  }
  return freed;
}

/** `memory.swap.events` of a cgroup that had pages to swap out and was refused. */
function countSwapRefusal(ledger: Ledger, cgroup: Cgroup): void {
  const full = cgroup.lineage.find((above) => above.usage.swap >= ledger.swapLimitOf(above));
  if (!full || ledger.accountOf(cgroup).anon === 0) return;
  for (const { memory } of cgroup.lineage) {
    memory.events.swap.fail++;
    if (full.parent) memory.events.swap.max++;
  }
}

function pass(ledger: Ledger, found: readonly Protection[], honoursLow: boolean, need: number): number {
  const donors = found.map(({ cgroup, min, low }) => ({ cgroup, low, floor: honoursLow ? Math.max(min, low) : min }));
  let freed = 0;
  for (const kind of RECLAIMABLE) freed += takeInProportion(ledger, donors, kind, need - freed);
  return freed;
}

/** Frees up to `need` pages below a cgroup, and returns how many. `memory.low` yields only if nothing else does. */
export function reclaim(ledger: Ledger, target: Cgroup, need: number): number {
  const hasSwap = ledger.machine.swap > 0;
  const hasReclaimable = ({ usage }: Cgroup): boolean =>
    usage.inactiveFile > 0 || usage.activeFile > 0 || (hasSwap && usage.anon > 0);
  if (!hasReclaimable(target)) return 0;
  const found = protectionsUnder(target, hasReclaimable);
  const freed = pass(ledger, found, true, need) || pass(ledger, found, false, need);
  if (freed === 0 && hasSwap) for (const { cgroup } of found) countSwapRefusal(ledger, cgroup);
  return freed;
}

/** Goes on until `need` pages are free or nothing more can be had. */
export function reclaimFully(ledger: Ledger, target: Cgroup, need: number): number {
  let freed = 0;
  for (let step = 1; step > 0 && freed < need; freed += step) step = reclaim(ledger, target, need - freed);
  return freed;
}

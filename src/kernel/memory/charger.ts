import type { Cgroup } from '../cgroup.js';
import type { Process } from '../process.js';
import { CHARGE_BATCH, countEvent, type Ledger, type PageKind } from './ledger.js';
import { chooseVictims, type OomKill } from './oom.js';
import { reclaim, reclaimFully } from './reclaim.js';

const MAX_SLEEP_US = 2e6;
const MIN_SLEEP_US = 1e4;
/** Against a boundary, pages are charged in steps of this part of it, so that the work does not grow with its size. */
const STEPS_PER_LIMIT = 512;

interface Charged {
  readonly pages: number;
  /** How long the process must now sleep for being above `memory.high`. */
  readonly sleepUs: number;
}

interface MemoryListener {
  /** Must end the victims. */
  kill(kill: OomKill): void;
  stalled(process: Process, cgroup: Cgroup): void;
}

const stepAt = (boundary: number): number => Math.max(CHARGE_BATCH, Math.floor(boundary / STEPS_PER_LIMIT));

/** How far above `memory.high` a cgroup is, as a part of it. */
const overage = ({ usage, memory }: Cgroup): number =>
  usage.pages > memory.high ? (usage.pages - memory.high) / Math.max(1, memory.high) : 0;

const furthestAboveHigh = (cgroup: Cgroup): Cgroup =>
  cgroup.lineage.reduce((a, b) => (overage(b) > overage(a) ? b : a));

/** `calculate_high_delay`: 64 × overage² seconds for each batch, but at most 2, and nothing up to 10 ms. */
function sleepPerBatch(cgroup: Cgroup): number {
  const sleep = Math.min(MAX_SLEEP_US, 64e6 * overage(cgroup) ** 2);
  return sleep > MIN_SLEEP_US ? sleep : 0;
}

/** The events of charging so many pages against the boundary that a cgroup, or one above it, has reached. */
function countPressing(cgroup: Cgroup, pages: number): void {
  const full = cgroup.lineage.find(({ usage, memory }) => usage.pages >= Math.min(memory.high, memory.max));
  if (full) countEvent(full, full.memory.high < full.memory.max ? 'high' : 'max', Math.ceil(pages / CHARGE_BATCH));
}

/** Gives processes their pages, within `memory.high` and `memory.max`. */
export class Charger {
  constructor(
    private readonly ledger: Ledger,
    private readonly listener: MemoryListener,
  ) {}

  /** Stops short if the process must sleep, if it is killed, or if there is no room and nobody to kill. */
  charge(process: Process, kind: PageKind, wanted: number): Charged {
    const { cgroup } = process;
    const account = this.ledger.accountOf(cgroup);
    const isCache = kind === 'inactiveFile' || kind === 'activeFile';
    let charged = 0;
    while (charged < wanted) {
      const [held, usage] = [account[kind], cgroup.usage.pages];
      const pages = this.makeRoom(process, Math.min(wanted - charged, this.stepFor(cgroup)));
      if (pages === 0) break;
      this.ledger.charge(cgroup, kind, pages);
      if (kind === 'anon') process.resident += pages;
      charged += pages;
      const sleepUs = this.enforceHigh(process, pages);
      if (sleepUs > 0) return { pages: charged, sleepUs };
      // A reader that now pushes out only its own cache would change nothing more by reading on.
      if (isCache && account[kind] === held && cgroup.usage.pages === usage) {
        countPressing(cgroup, wanted - charged);
        charged = wanted;
      }
    }
    return { pages: charged, sleepUs: 0 };
  }

  /** After `memory.high` or `memory.max` was written. */
  enforceNewLimits(cgroup: Cgroup): void {
    const { usage, memory } = cgroup;
    reclaimFully(this.ledger, cgroup, usage.pages - Math.min(memory.high, memory.max));
    while (usage.pages > memory.max && this.killIn(cgroup)) reclaimFully(this.ledger, cgroup, usage.pages - memory.max);
  }

  /** All the way to the nearest boundary at once; from there in small steps. */
  private stepFor(cgroup: Cgroup): number {
    let [room, boundary] = [Infinity, Infinity];
    for (const above of cgroup.lineage) {
      const limit = Math.min(this.ledger.limitOf(above), above.memory.high);
      if (limit - above.usage.pages < room) [room, boundary] = [limit - above.usage.pages, limit];
    }
    if (room > 0) return room;
    if (sleepPerBatch(furthestAboveHigh(cgroup)) > 0) return CHARGE_BATCH;
    return stepAt(boundary);
  }

  /** Reclaims, and kills if not one page fits. Returns how many of the pages now do. */
  private makeRoom(process: Process, wanted: number): number {
    const roomIn = (cgroup: Cgroup): number => this.ledger.limitOf(cgroup) - cgroup.usage.pages;
    let pages = wanted;
    while (process.alive) {
      // Page by page, the boundary that is met first is the nearest, wherever in the lineage it is. The machine's wins a
      // tie, since the kernel itself holds some of it.
      const domain = process.cgroup.lineage.reduce((a, b) => (roomIn(b) < roomIn(a) + (b.parent ? 0 : 1) ? b : a));
      if (roomIn(domain) >= pages) return pages;
      if (domain.parent) countEvent(domain, 'max', Math.ceil(pages / CHARGE_BATCH));
      // Idle cache goes a whole step at a time, so that a full node is not scanned for every small charge.
      const ahead = Math.min(domain.usage.inactiveFile, stepAt(this.ledger.limitOf(domain)));
      if (reclaim(this.ledger, domain, Math.max(ahead, pages - roomIn(domain))) > 0) continue;
      if (roomIn(domain) > 0) pages = roomIn(domain);
      else if (!this.killIn(domain)) break;
    }
    return 0;
  }

  private killIn(domain: Cgroup): boolean {
    const kill = chooseVictims(this.ledger, domain);
    if (kill) this.listener.kill(kill);
    return kill !== undefined;
  }

  /** Reclaims whatever is above `memory.high`, and returns the sleep for what stays above it. */
  private enforceHigh(process: Process, pages: number): number {
    for (const cgroup of process.cgroup.lineage) {
      const excess = cgroup.usage.pages - cgroup.memory.high;
      if (excess <= 0) continue;
      countEvent(cgroup, 'high', Math.ceil(pages / CHARGE_BATCH));
      reclaimFully(this.ledger, cgroup, excess);
    }
    const worst = furthestAboveHigh(process.cgroup);
    const sleepUs = sleepPerBatch(worst) * Math.min(1, pages / CHARGE_BATCH);
    if (sleepUs > 0) this.listener.stalled(process, worst);
    process.stalledUs += sleepUs;
    return sleepUs;
  }
}

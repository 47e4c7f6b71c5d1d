/** The CPU manager's policy `static`. Its fields hold immutable values, so a fork copies only references. */
import { CpuSet } from '../../../model/cpuset.js';
import { appended } from '../../../util/arrays.js';
import {
  type AllocationFailure,
  type Attempt,
  addOffer,
  type Failure,
  type Hint,
  type Impossibility,
  note,
  type Offer,
  type Provider,
  refusal,
} from '../attempt.js';
import { bubbleAllocatedTwice, bubbleLeaked, sharedPoolEmpty } from '../defects.js';
import type { ContainerDemand } from '../demand.js';
import { refuseEmptyPool } from '../empty-pool.js';
import { type Entry, type Holdings, heldBy, type PodTable } from '../pod-table.js';
import { type CpuGauges, moveGauges } from './gauges.js';
import { pickCpus, sliceBubble } from './picking.js';
import type { CpuSettings } from './settings.js';

/** What `cpu_manager_state` holds. */
export interface CpuState {
  /** Upstream's default set. */
  readonly shared: CpuSet;
  readonly pods: PodTable<Holdings<CpuSet>>;
}

const NOBODY: readonly string[] = [];

export function unionOfEntries(entries: readonly Entry<CpuSet>[]): CpuSet {
  let cpus = CpuSet.EMPTY;
  for (const { held } of entries) cpus = cpus.union(held);
  return cpus;
}

const allEntries = (pods: CpuState['pods']): CpuSet =>
  unionOfEntries([...pods.all().values()].flatMap(({ entries }) => entries));

const impossible = (why: Impossibility): Offer => ({ resource: 'cpu', kind: 'impossible', why });

function heldAlready(holdings: Holdings<CpuSet>, containers: readonly ContainerDemand[]): CpuSet | Impossibility {
  let held = CpuSet.EMPTY;
  for (const { name, cpus: wanted } of containers) {
    const entry = heldBy(holdings, name);
    if (entry && entry.size !== wanted)
      return { kind: 'holds-other-amount', container: name, held: entry.size, wanted };
    if (entry) held = held.union(entry);
  }
  return held;
}

const unevenText = (wanted: number, threadsPerCore: number): string =>
  `SMT Alignment Error: requested ${wanted} cpus not multiple cpus per core = ${threadsPerCore}`;

export class CpuManager implements Provider {
  /** Pods that have ended and still hold CPUs. */
  private ended = NOBODY;
  /** What the init containers of the pod last served leave for its later containers. It is not saved. */
  private reuser: string | undefined = undefined;
  private reusable = CpuSet.EMPTY;

  private constructor(
    readonly settings: CpuSettings,
    public state: CpuState,
    public gauges: CpuGauges,
    /** The union of all container entries. */
    private assigned: CpuSet,
    /** Some CPU may be in the entries of two pods, so that `assigned` cannot be kept by subtraction. */
    private mayOverlap: boolean,
  ) {}

  static start(settings: CpuSettings, state: CpuState): CpuManager {
    const assigned = allEntries(state.pods);
    const shared = state.shared.difference(settings.reserved).size;
    const gauges = { exclusive: assigned.size, shared, published: assigned, stale: [] };
    return new CpuManager(settings, state, gauges, assigned, !assigned.isEmpty);
  }

  fork(): CpuManager {
    const fork = new CpuManager(this.settings, this.state, this.gauges, this.assigned, this.mayOverlap);
    fork.ended = this.ended;
    fork.reuser = this.reuser;
    fork.reusable = this.reusable;
    return fork;
  }

  get free(): CpuSet {
    return this.state.shared.difference(this.settings.reserved);
  }

  offer(attempt: Attempt, container: ContainerDemand | undefined): undefined {
    this.sweepFor(attempt);
    const { pod, demand } = attempt;
    const count = (container ?? demand).cpus;
    if (count === 0) return;
    if (!container && demand.emptyCpuPool) {
      addOffer(attempt, impossible({ kind: 'empty-pool', pools: [demand.emptyCpuPool] }));
      return;
    }
    const holdings = this.state.pods.get(pod.uid);
    if (!holdings) addOffer(attempt, this.describe(count, this.free, this.reusableBy(pod.uid)));
    else
      addOffer(
        attempt,
        this.describeAgain(pod.uid, count, heldAlready(holdings, container ? [container] : demand.containers)),
      );
  }

  allocate(attempt: Attempt, container: ContainerDemand, hint: Hint): Failure | undefined {
    this.sweepFor(attempt);
    if (container.cpus === 0) return undefined;
    const { counts } = attempt;
    const { fullCores } = this.settings.options;
    counts.cpuRequests++;
    const failure = this.serve(attempt, container, hint);
    if (failure) counts.cpuContainerErrors++;
    if (fullCores && failure) counts.coreMisaligned++;
    else if (fullCores) counts.coreAligned++;
    return failure;
  }

  allocateBubble(attempt: Attempt, hint: Hint): Failure | undefined {
    this.sweepFor(attempt);
    if (attempt.demand.cpus === 0) return undefined;
    const failure = this.serveBubble(attempt, hint);
    if (failure) attempt.counts.cpuBubbleErrors++;
    return failure;
  }

  podEnded(uid: string): void {
    if (this.reuser === uid) this.reuser = undefined;
    if (this.state.pods.get(uid)) this.ended = appended(this.ended, uid);
  }

  /** Returns the CPUs of the pods that have ended. */
  sweep(): void {
    if (this.ended.length === 0) return;
    for (const uid of this.ended) this.release(uid);
    this.ended = NOBODY;
  }

  private sweepFor({ occasion }: Attempt): void {
    if (this.ended.length > 0 && occasion !== 'restart') this.sweep();
  }

  private reusableBy(uid: string): CpuSet {
    return this.reuser === uid ? this.reusable : CpuSet.EMPTY;
  }

  private describe(count: number, free: CpuSet, reusable: CpuSet): Offer {
    return { resource: 'cpu', kind: 'cpus', count, free, reusable, alignBySocket: this.settings.options.alignBySocket };
  }

  /** For a pod that has entries already. */
  private describeAgain(uid: string, count: number, held: CpuSet | Impossibility): Offer {
    if (!(held instanceof CpuSet)) return impossible(held);
    if (held.size === count) return this.describe(count, held, CpuSet.EMPTY);
    return this.describe(count, this.free, this.reusableBy(uid).union(held));
  }

  private serve(attempt: Attempt, { name, role, cpus: count }: ContainerDemand, hint: Hint): Failure | undefined {
    const { uid } = attempt.pod;
    const holdings = this.state.pods.get(uid);
    const reusable = this.reusableBy(uid);
    let cpus = heldBy(holdings, name);
    if (!cpus || this.settings.config.release.rules.rechecksWholeCores) {
      const refused = this.checkWholeCores(count);
      if (refused) return refused;
    }
    if (!cpus) {
      const picked = this.pick(attempt, name, count, reusable, hint);
      if (!(picked instanceof CpuSet)) return picked;
      cpus = picked;
      const entries = appended(holdings?.entries, { container: name, held: cpus });
      this.assigned = this.assigned.union(cpus);
      this.take(attempt, cpus, { entries, bubble: holdings?.bubble });
      attempt.counts.cpuContainerEntries++;
    }
    this.reuser = uid;
    this.reusable = role === 'init' ? reusable.union(cpus) : reusable.difference(cpus);
    return undefined;
  }

  private serveBubble(attempt: Attempt, hint: Hint): Failure | undefined {
    const { pod, demand } = attempt;
    if (demand.emptyCpuPool) return refuseEmptyPool([demand.emptyCpuPool]);
    const bubble = this.checkWholeCores(demand.cpus) ?? this.pick(attempt, undefined, demand.cpus, CpuSet.EMPTY, hint);
    if (!(bubble instanceof CpuSet)) return bubble;
    const before = this.state.pods.get(pod.uid);
    if (before?.bubble) note(attempt, bubbleAllocatedTwice, 'CPU');
    this.take(attempt, bubble, { entries: before?.entries ?? [], bubble });
    const entries = sliceBubble(this.settings, attempt, bubble);
    if (!Array.isArray(entries)) {
      if (!before) note(attempt, bubbleLeaked, bubble);
      return entries;
    }
    this.state = { shared: this.state.shared, pods: this.state.pods.with(pod.uid, { entries, bubble }) };
    const given = unionOfEntries(entries);
    this.mayOverlap ||= !given.isSubsetOf(bubble);
    this.assigned = before ? allEntries(this.state.pods) : this.assigned.union(given);
    return undefined;
  }

  private pick(
    attempt: Attempt,
    container: string | undefined,
    count: number,
    reusable: CpuSet,
    hint: Hint,
  ): CpuSet | Failure {
    const { free } = this;
    const pool = free.union(reusable);
    const picked = pickCpus(this.settings, attempt, container, pool, count, hint);
    if (picked instanceof CpuSet) this.mayOverlap ||= !picked.isSubsetOf(pool);
    else if (picked.outcome === 'refused') return { ...picked, offer: this.describe(count, free, reusable) };
    return picked;
  }

  /** The count of free cores is node-wide, and leaves out the CPUs that the pod could reuse or already holds. */
  private checkWholeCores(wanted: number): AllocationFailure | undefined {
    const { options, topology, reservedCores, config } = this.settings;
    if (!options.fullCores) return undefined;
    const { threadsPerCore } = topology;
    if (wanted % threadsPerCore !== 0)
      return refusal(
        unevenText(wanted, threadsPerCore),
        { kind: 'partial-core', wanted, threadsPerCore },
        undefined,
        'SMTAlignmentError',
      );
    const physical = this.state.shared.difference(reservedCores);
    const free = physical.size;
    if (wanted <= free) return undefined;
    return refusal(
      free === 0 && config.release.rules.misreportsNoFreeCore
        ? unevenText(wanted, threadsPerCore)
        : `SMT Alignment Error: not enough free physical CPUs: available physical CPUs = ${free}, requested CPUs = ${wanted}, CPUs per core = ${threadsPerCore}`,
      { kind: 'few-whole-cores', wanted, free },
      this.describe(wanted, physical, CpuSet.EMPTY),
      'SMTAlignmentError',
    );
  }

  private take(attempt: Attempt, cpus: CpuSet, holdings: Holdings<CpuSet>): void {
    const { pod, counts } = attempt;
    const { topology } = this.settings;
    this.state = { shared: this.state.shared.difference(cpus), pods: this.state.pods.with(pod.uid, holdings) };
    this.gauges = moveGauges(topology, this.gauges, cpus.size, this.assigned);
    if (topology.isInOneCache(cpus)) counts.cacheAligned++;
    if (this.state.shared.isEmpty) note(attempt, sharedPoolEmpty);
  }

  private release(uid: string): void {
    const holdings = this.state.pods.get(uid);
    // Upstream finds a bubble through its containers' entries, so one without any stays for good.
    if (!holdings || holdings.entries.length === 0) return;
    const { entries, bubble } = holdings;
    const pods = this.state.pods.with(uid, undefined);
    const own = unionOfEntries(entries);
    const returned = bubble ?? own;
    this.state = { shared: this.state.shared.union(returned), pods };
    this.assigned = this.mayOverlap ? allEntries(pods) : this.assigned.difference(own);
    // Entries go one at a time, in random order, and the gauge of an emptied NUMA node keeps the last one's size.
    for (let gone = 1; !bubble && gone < entries.length; gone++) {
      const remaining = this.assigned.union(unionOfEntries(entries.slice(gone)));
      this.gauges = moveGauges(this.settings.topology, this.gauges, 0, remaining);
    }
    this.gauges = moveGauges(this.settings.topology, this.gauges, -returned.size, this.assigned);
  }
}

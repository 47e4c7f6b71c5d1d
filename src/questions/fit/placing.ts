/** Puts stored pods on the cluster, and notes what becomes of each. */

import type { Admission } from '../../kubelet/admission.js';
import type { Warning } from '../../model/diagnostic.js';
import { titleOf } from '../../model/phrases.js';
import { oldestFirst, type PodSpec, podKey, type StoredPod } from '../../pod/pod.js';
import type { SchedulerOptions } from '../../scheduler/scheduler.js';
import { obtain, oncePer } from '../../util/memo.js';
import { type Binding, FitCluster, type PendingPod } from './cluster.js';
import { boundPod, gatedPod, pendingPod, waitingPod, withoutVerdict } from './fates.js';
import { drainWithGangs, GANG_INCOMPLETE } from './gangs.js';
import type { Group, Member } from './groups.js';
import { limit } from './limits.js';
import type { FitNode } from './nodes.js';
import { type Attempt, waitsForOthers } from './queue.js';
import type { FitPod, FitProgress, NumaRoom } from './result.js';
import { numaRoomOf } from './why.js';

export interface Queued extends PendingPod {
  readonly member: Member;
}

interface PlacingOptions extends SchedulerOptions {
  readonly listsFeasible: boolean;
  readonly onProgress: (progress: FitProgress) => void;
}

const PROGRESS_EVERY = 1000;
/** Up to this many nodes that lost a pod are looked at one by one, before a waiting pod is tried everywhere. */
const FEW_NODES = 16;

function queued(members: readonly Member[]): Queued[] {
  const items: Queued[] = [];
  for (const member of members)
    if (member.stored) items.push({ pod: member.stored, only: member.only ?? member.direct, member });
  return items;
}

export class Placing {
  readonly cluster: FitCluster;
  /** How many times a pod has been given a node and admitted there. */
  placed = 0;
  /** Also those whose pods all run, or were all refused. */
  everyGroup: readonly Group[] = [];
  /** Members are looked up only when one is evicted, and filed here from `unfiled` then. */
  private readonly members = new Map<StoredPod, Member>();
  private readonly unfiled: (readonly Queued[])[] = [];
  /** Not yet tried. */
  private fresh: Queued[] = [];
  private waiting: Queued[] = [];
  /** Since they were last asked for. */
  private readonly failed: StoredPod[] = [];
  /** Nodes that have lost a pod since the waiting ones were tried. */
  private readonly freed = new Set<number>();
  private readonly groups = new Set<Group>();
  private readonly counts = { queued: 0, tried: 0, retries: 0 };
  private readonly nameBytes: number;
  private readonly refusedOn = new Map<Member, number>();
  /** For the first pod of a workload that a kubelet refuses for each reason. */
  private readonly rooms = new Map<string, NumaRoom[]>();

  constructor(
    fitNodes: readonly FitNode[],
    private readonly options: PlacingOptions,
    warnings: Warning[],
  ) {
    const evicted = (victim: StoredPod, by: StoredPod): void => {
      this.failed.push(victim);
      for (const { pod, member } of this.unfiled.splice(0).flat()) this.members.set(pod, member);
      const member = this.members.get(victim);
      if (member) member.node = undefined;
      if (member?.fate)
        member.fate = { ...member.fate, outcome: 'preempted', node: null, message: `Preempted by ${podKey(by)}` };
    };
    // Warnings are costly to word, and replicas raise the same ones on all the nodes of a pool.
    const heardOn = oncePer((_: PodSpec) => new Set<string | undefined>());
    const judged = ({ spec }: StoredPod, node: number, admission: Admission): void => {
      const pools = heardOn(spec);
      if (pools.size === pools.add(fitNodes[node]?.pool).size) return;
      // A resource that the node lacks gets this far only if it is left to an extender.
      warnings.push(...admission.warnings.filter(({ id }) => id !== 'resource-not-on-node'));
    };
    this.cluster = new FitCluster(fitNodes, options, { judged, evicted });
    this.nameBytes = fitNodes.reduce((sum, { node }) => sum + node.name.length + 12, 0);
  }

  /** Takes the pods that exist, and returns those that fail. A kubelet admits the ones that it finds oldest first. */
  find(members: readonly Member[]): StoredPod[] {
    const all = queued(members);
    const bound = oldestFirst(
      ['cluster', 'manifest'].flatMap((origin) =>
        all.filter(({ member, only }) => only !== undefined && member.origin === origin),
      ),
      ({ pod }) => pod,
    );
    this.unfiled.push(bound);
    for (const [done, item] of bound.entries()) {
      if (done % PROGRESS_EVERY === 0)
        this.options.onProgress({ task: 'Counting bound pods', done, total: bound.length });
      this.hold(item, item.only ?? 0);
    }
    this.enqueue(all.filter(({ only }) => only === undefined));
    return this.failed.splice(0);
  }

  /** Places new pods, and returns the pods that fail meanwhile. */
  place(members: readonly Member[]): StoredPod[] {
    this.enqueue(queued(members));
    return this.settle('freed');
  }

  /** Tries the pods that are new to the queue, and those that wait if there may now be room. Returns the pods that fail. */
  settle(room: 'freed' | 'anywhere'): StoredPod[] {
    const { cluster, counts, fresh, freed } = this;
    if (room === 'freed' && fresh.length + freed.size === 0) return this.failed.splice(0);
    counts.retries += this.waiting.length;
    limit('retries', counts.retries);
    const mayFit = (item: Queued): boolean =>
      room === 'anywhere' ||
      freed.size > FEW_NODES ||
      waitsForOthers(item) ||
      [...freed].some(
        (only) => (item.only ?? only) === only && cluster.scheduler.choose({ ...item, only }) !== undefined,
      );
    const waiting = this.waiting.filter(({ member }) => !member.isGone);
    const resting = new Set(waiting.filter((item) => !mayFit(item)));
    const queue = [...waiting, ...fresh.filter(({ member }) => !member.isGone)];
    this.fresh = [];
    freed.clear();
    const held = ({ member, pod }: Queued, message: string | undefined): void => {
      member.fate = { ...waitingPod(pod), ...(message && { reason: GANG_INCOMPLETE, message }) };
    };
    this.waiting = drainWithGangs(
      queue,
      { cluster, groups: this.everyGroup, preempts: true, held },
      (item, isOfGang) => (!isOfGang && resting.delete(item) ? 'waits' : this.attempt(item)),
    );
    return this.failed.splice(0);
  }

  /** The pod is deleted. */
  withdraw(member: Member): void {
    const { stored, node } = member;
    member.node = undefined;
    if (!stored || node === undefined) return;
    this.cluster.remove(stored, node);
    this.freed.add(node);
  }

  /** Words why each pod still waits. Nothing changes any more, so replicas share one message. */
  close(): void {
    const messages = new Map<string, FitPod>();
    for (const item of this.waiting.filter(({ member }) => !member.isGone)) {
      const { fate } = item.member;
      const like =
        fate?.reason === GANG_INCOMPLETE
          ? fate
          : obtain(messages, this.cluster.scheduler.keyOf(item), () => pendingPod(this.cluster, item));
      item.member.fate = { ...like, name: podKey(item.pod), ...(this.options.listsFeasible && { feasible: [] }) };
    }
  }

  /** The pods that end without a node though a scheduler tried: Pending, rejected or preempted. */
  unplaced(): Queued[] {
    const members = [...this.groups]
      .flatMap(({ members }) => members)
      .filter(
        ({ fate, node, isGone, isDone }) =>
          fate && node === undefined && !isGone && !isDone && fate.reason !== 'SchedulingGated',
      );
    return queued(members);
  }

  /** By node, the pods that its kubelet refused. */
  refused(): Map<number, StoredPod[]> {
    const refused = new Map<number, StoredPod[]>();
    for (const [{ stored, isGone }, node] of this.refusedOn)
      if (stored && !isGone) obtain(refused, node, () => []).push(stored);
    return refused;
  }

  /** What was free to pin when a kubelet first refused one of the workload's pods for this reason. */
  roomAtRejection(group: Group, reason: string | undefined): NumaRoom[] | undefined {
    return this.rooms.get(`${titleOf(group)} ${reason}`);
  }

  private hold(item: Queued, node: number): void {
    const { pod, member } = item;
    if (member.origin === 'cluster') this.cluster.hold(pod, node);
    else {
      const binding = this.cluster.send(pod, node);
      if (binding.refusal || binding.preemption || binding.denial) this.record(item, binding);
      if (binding.refusal && this.cluster.fitNodes[node]?.spec) return;
      // With no kubelet to ask, a Pod that names its node may be one that runs there, written without its status.
      if (binding.refusal) this.cluster.hold(pod, node);
    }
    member.node = node;
  }

  private enqueue(items: readonly Queued[]): void {
    const { cluster, counts, options } = this;
    for (const { member } of items) this.groups.add(member.group);
    counts.queued += items.length;
    limit('scoring', this.groups.size * cluster.fitNodes.length);
    if (options.listsFeasible) limit('feasible', counts.queued * this.nameBytes);
    this.unfiled.push(items);
    for (const item of items) {
      const { pod, member } = item;
      if (member.fate) this.refusedOn.delete(member);
      if (member.direct !== undefined) this.record(item, cluster.send(pod, member.direct));
      else if (pod.spec.schedulingGates?.length)
        member.fate = { ...gatedPod(pod), ...(options.listsFeasible && { feasible: [] }) };
      else this.fresh.push(item);
    }
  }

  private attempt(item: Queued): Attempt {
    const { cluster, counts, options } = this;
    if (counts.tried % PROGRESS_EVERY === 0 && counts.tried < counts.queued)
      options.onProgress({ task: 'Placing pods', done: counts.tried, total: counts.queued });
    counts.tried++;
    const feasible = options.listsFeasible
      ? cluster.scheduler.feasible(item).map((node) => cluster.nameOf(node))
      : undefined;
    const nominated = cluster.claimNominated(item);
    const binding = nominated ?? cluster.place(item) ?? cluster.preempt(item);
    if (!binding) {
      item.member.fate = waitingPod(item.pod);
      return 'waits';
    }
    this.record(item, binding, feasible);
    return binding.preemption || nominated ? 'evicted' : 'settled';
  }

  private record({ pod, member }: Queued, binding: Binding, feasible?: readonly string[]): void {
    const { node, refusal } = binding;
    const known = boundPod(this.cluster, pod, binding);
    const fate = withoutVerdict(this.cluster, pod, node, known) ?? known;
    member.fate = feasible ? { ...fate, feasible } : fate;
    if (!refusal) {
      member.node = node;
      this.placed++;
      return;
    }
    if (refusal.outcome === 'rejected') this.failed.push(pod);
    const kubelet = this.cluster.kubeletOf(node);
    if (!kubelet) return;
    this.refusedOn.set(member, node);
    obtain(this.rooms, `${titleOf(member.group)} ${fate.reason}`, () => numaRoomOf(kubelet));
  }
}

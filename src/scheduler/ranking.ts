/**
 * The best node for each replica in turn, without looking at every node again.
 *
 * Nodes with room are sorted into groups that agree on all that the topology filters and relative scores read: soft
 * taints, node preference, shared domains such as zones, and the counts in domains of one node. Those filters and
 * scores then run once for each group, and within a group a heap keeps the node with the best score of its own.
 * A binding moves only its own node between groups.
 */

import type { Fault } from '../claims/verdicts.js';
import { obtain } from '../util/memo.js';
import { deviceFailure, hasRoom, markWithoutRoom, topologyFailure } from './filters.js';
import { NodeHeap } from './heap.js';
import type { BoundedMemo } from './memo.js';
import { eligibilityKey, NO_DOMAIN, type Topology } from './nodes.js';
import { filterCounts, type Plan } from './plan.js';
import { devicePreference, RELATIVE_SCORES, type RelativeScore, setResourceScores, storageScore } from './scores.js';
import type { DomainCounts } from './tally.js';

/** Nodes of one class differ only in the pods that they hold. */
export interface NodeClasses {
  readonly classOf: Int32Array;
  /** By class. */
  readonly sizes: readonly number[];
}

function classify({ eligibility: { softTaints, preference } }: Plan, topologies: readonly Topology[]): NodeClasses {
  const classes = new Map<string, number>();
  const sizes: number[] = [];
  const classOf = softTaints.map((taints, node) => {
    const domains = topologies.map(({ domainOf, perNode }) =>
      perNode ? domainOf[node] === NO_DOMAIN : domainOf[node],
    );
    const nodeClass = obtain(classes, `${taints} ${preference[node]} ${domains}`, () => classes.size);
    sizes[nodeClass] = (sizes[nodeClass] ?? 0) + 1;
    return nodeClass;
  });
  return { classOf, sizes };
}

const NO_GROUP = -1;
const SMALL_GROUP = 16;

const ranksPerPoint = (nodes: number): number => 2 * nodes;

/** A score with the tie-break below it. */
const rankOf = (score: number, node: number, nodes: number, winsTies: boolean): number =>
  score * ranksPerPoint(nodes) + (winsTies ? 2 * nodes : nodes) - 1 - node;

interface Branch {
  readonly next: Map<number, Branch>;
  group: number;
}

const newBranch = (): Branch => ({ next: new Map(), group: NO_GROUP });

export class Ranking {
  private readonly classOf: Int32Array;
  private readonly perNodeCounts: readonly DomainCounts[];
  /** First one for each class, of its nodes where all of `perNodeCounts` are 0, as most are. */
  private readonly groups: NodeHeap[];
  /** Leads to each further group: by class, by device preference and by each of `perNodeCounts`. */
  private readonly laterGroups: Branch = newBranch();
  private readonly relative: readonly RelativeScore[];
  private readonly groupOf: Int32Array;
  /** The rank of each node's own score. */
  private readonly ranks: Int32Array;
  private readonly slots: Int32Array;
  /** Nodes with room on which the search for devices ends in a fault. */
  private readonly faults = new Map<number, Fault>();
  /** How many of the cluster's changes are reflected. */
  private seen: number;

  constructor(
    private readonly plan: Plan,
    knownClasses: BoundedMemo<NodeClasses>,
  ) {
    const { size, changes } = plan.cluster;
    const counts = [...filterCounts(plan), ...[...plan.softSpread, ...plan.attractions].map((rule) => rule.counts)];
    const topologies = [...new Set(counts.map(({ topology }) => topology))];
    const key = `${topologies.map(({ id }) => id)} ${eligibilityKey(plan.spec)}`;
    const { classOf, sizes } = knownClasses.obtain(key, () => classify(plan, topologies));
    this.classOf = classOf;
    this.relative = RELATIVE_SCORES.filter(({ matters }) => matters(plan));
    this.perNodeCounts = counts.filter(({ topology }) => topology.perNode);
    this.groupOf = new Int32Array(size);
    this.ranks = new Int32Array(size);
    this.slots = new Int32Array(size);
    this.groups = sizes.map((capacity) => new NodeHeap(this.ranks, this.slots, capacity));
    this.seen = changes.length;
    setResourceScores(plan, this.ranks, 0, size);
    if (plan.claims || plan.ports.length > 0 || this.perNodeCounts.some(({ total }) => total > 0)) {
      for (let node = 0; node < size; node++) this.enter(node, true);
    } else {
      // A new workload has no pod anywhere, so every node with room starts in its class's group.
      this.groupOf.set(classOf);
      markWithoutRoom(plan, this.groupOf, NO_GROUP);
      this.fileAll();
    }
  }

  /** The feasible node with the highest total; on a tie the first, but one that is passed over comes last. */
  best(): number | undefined {
    if (this.fault()) return undefined;
    const open = this.groups.filter(({ size, node }) => size > 0 && !topologyFailure(this.plan, node));
    if (open.length <= 1) return open[0]?.node;
    const ranks = open.map(({ node }) => this.ranks[node] ?? 0);
    for (const { weight, rate } of this.relative) {
      const scores = rate(this.plan, open);
      for (let i = 0; i < ranks.length; i++)
        (ranks[i] as number) += weight * (scores[i] ?? 0) * ranksPerPoint(this.ranks.length);
    }
    let best = 0;
    for (let i = 1; i < ranks.length; i++) if ((ranks[i] ?? 0) > (ranks[best] ?? 0)) best = i;
    return open[best]?.node;
  }

  /** A fault on any node that gets as far as the last filter ends the attempt, whatever other nodes offer. */
  fault(): { readonly node: number; readonly fault: Fault } | undefined {
    this.catchUp();
    for (const [node, fault] of this.faults) if (!topologyFailure(this.plan, node)) return { node, fault };
    return undefined;
  }

  /** Until it next changes, the node loses every tie. False if it already did. */
  passOver(node: number): boolean {
    this.catchUp();
    const rank = this.ranks[node];
    this.refile(node, false);
    return this.groupOf[node] !== NO_GROUP && this.ranks[node] !== rank;
  }

  private catchUp(): void {
    const { changes, size } = this.plan.cluster;
    if (changes.length - this.seen > size) {
      for (const node of new Set(changes.slice(this.seen))) this.refile(node, true);
    } else {
      for (let i = this.seen; i < changes.length; i++) this.refile(changes[i] ?? 0, true);
    }
    this.seen = changes.length;
  }

  private refile(node: number, winsTies: boolean): void {
    const group = this.groupOf[node] ?? NO_GROUP;
    if (group !== NO_GROUP) this.groups[group]?.remove(node);
    setResourceScores(this.plan, this.ranks, node, node + 1);
    this.enter(node, winsTies);
  }

  /** The node's place in `ranks` holds its resource scores so far. */
  private enter(node: number, winsTies: boolean): void {
    const { ranks } = this;
    const group = this.isOpen(node) ? this.groupFor(node) : NO_GROUP;
    this.groupOf[node] = group;
    if (group === NO_GROUP) return;
    ranks[node] = rankOf((ranks[node] as number) + storageScore(this.plan, node), node, ranks.length, winsTies);
    this.groups[group]?.add(node);
  }

  private fileAll(): void {
    const { ranks, groupOf, groups } = this;
    for (let node = 0; node < ranks.length; node++) {
      const group = groupOf[node] as number;
      if (group === NO_GROUP) continue;
      ranks[node] = rankOf(ranks[node] as number, node, ranks.length, true);
      (groups[group] as NodeHeap).add(node);
    }
  }

  private isOpen(node: number): boolean {
    const { plan, faults } = this;
    if (!plan.claims?.devices) return hasRoom(plan, node);
    faults.delete(node);
    if (!hasRoom(plan, node)) return false;
    const failure = deviceFailure(plan, node);
    if (failure?.fault) faults.set(node, failure.fault);
    return !failure;
  }

  private groupFor(node: number): number {
    const nodeClass = this.classOf[node] ?? 0;
    if (this.plan.claims?.devices?.isScored) return this.laterGroupFor(nodeClass, node);
    for (const counts of this.perNodeCounts) if (counts.at(node) > 0) return this.laterGroupFor(nodeClass, node);
    return nodeClass;
  }

  private laterGroupFor(nodeClass: number, node: number): number {
    let branch = obtain(
      obtain(this.laterGroups.next, nodeClass, newBranch).next,
      devicePreference(this.plan, node),
      newBranch,
    );
    for (const counts of this.perNodeCounts) branch = obtain(branch.next, counts.at(node), newBranch);
    if (branch.group === NO_GROUP)
      branch.group = this.groups.push(new NodeHeap(this.ranks, this.slots, SMALL_GROUP)) - 1;
    return branch.group;
  }
}

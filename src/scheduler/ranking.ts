/**
 * The best node for each replica in turn, without looking at every node again.
 *
 * Nodes with room are sorted into groups that agree on all that the topology filters and relative scores read: soft
 * taints, node preference, shared domains such as zones, and the counts in domains of one node. Those filters and
 * scores then run once for each group, and within a group a heap keeps the node with the best score of its own.
 * A binding moves only its own node between groups.
 */
import { hasRoom, topologyFailure } from './filters.js';
import { NodeHeap } from './heap.js';
import { type BoundedMemo, obtain } from './memo.js';
import { eligibilityKey, NO_DOMAIN, type Topology } from './nodes.js';
import { filterCounts, type Plan } from './plan.js';
import { ownScore, relativeScores } from './scores.js';
import type { DomainCounts } from './tally.js';

/** By node, a number that is equal for nodes which differ only in the pods that they hold. */
function classify({ eligibility: { softTaints, preference } }: Plan, topologies: readonly Topology[]): Int32Array {
  const classes = new Map<string, number>();
  return softTaints.map((taints, node) => {
    const domains = topologies.map(({ domainOf, perNode }) =>
      perNode ? domainOf[node] === NO_DOMAIN : domainOf[node],
    );
    return obtain(classes, `${taints} ${preference[node]} ${domains}`, () => classes.size);
  });
}

export class Ranking {
  private readonly classes: Int32Array;
  private readonly perNodeCounts: readonly DomainCounts[];
  /** By class, for nodes where all of `perNodeCounts` are 0, as most are. */
  private readonly plainGroups: NodeHeap[] = [];
  private readonly otherGroups = new Map<string, NodeHeap>();
  private readonly groups: NodeHeap[] = [];
  private readonly groupOf: (NodeHeap | undefined)[];
  private readonly ranks: Float64Array;
  private readonly slots: Int32Array;
  /** How many of the cluster's changes are reflected. */
  private seen: number;

  constructor(
    private readonly plan: Plan,
    knownClasses: BoundedMemo<Int32Array>,
  ) {
    const { size, changes } = plan.cluster;
    const counts = [...filterCounts(plan), ...[...plan.softSpread, ...plan.attractions].map((rule) => rule.counts)];
    const topologies = [...new Set(counts.map(({ topology }) => topology))];
    const key = `${topologies.map(({ id }) => id)} ${eligibilityKey(plan.spec)}`;
    this.classes = knownClasses.obtain(key, () => classify(plan, topologies));
    this.perNodeCounts = counts.filter(({ topology }) => topology.perNode);
    this.groupOf = new Array(size).fill(undefined);
    this.ranks = new Float64Array(size);
    this.slots = new Int32Array(size);
    this.seen = changes.length;
    for (let node = 0; node < size; node++) this.enter(node, true);
  }

  /** The feasible node with the highest total; on a tie the first, but one that is passed over comes last. */
  best(): number | undefined {
    this.catchUp();
    const open = this.groups.filter(({ size, node }) => size > 0 && !topologyFailure(this.plan, node));
    if (open.length <= 1) return open[0]?.node;
    const relative = relativeScores(this.plan, open);
    let best = { node: -1, rank: -1 };
    open.forEach(({ node }, i) => {
      const score = relative.reduce((sum, { weight, scores }) => sum + weight * (scores[i] ?? 0), 0);
      const rank = score * this.ranksPerPoint + (this.ranks[node] ?? 0);
      if (rank > best.rank) best = { node, rank };
    });
    return best.node;
  }

  /** Until it next changes, the node loses every tie. False if it already did. */
  passOver(node: number): boolean {
    this.catchUp();
    const rank = this.ranks[node];
    this.refile(node, false);
    return this.ranks[node] !== rank;
  }

  private get ranksPerPoint(): number {
    return 2 * this.ranks.length;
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
    this.groupOf[node]?.remove(node);
    this.groupOf[node] = undefined;
    this.enter(node, winsTies);
  }

  private enter(node: number, winsTies: boolean): void {
    if (!hasRoom(this.plan, node)) return;
    const tieBreak = (winsTies ? this.ranksPerPoint : this.ranks.length) - 1 - node;
    this.ranks[node] = ownScore(this.plan, node) * this.ranksPerPoint + tieBreak;
    const group = this.groupFor(node);
    group.add(node);
    this.groupOf[node] = group;
  }

  private groupFor(node: number): NodeHeap {
    const nodeClass = this.classes[node] ?? 0;
    for (const counts of this.perNodeCounts) if (counts.at(node) > 0) return this.otherGroupFor(nodeClass, node);
    this.plainGroups[nodeClass] ??= this.newGroup();
    return this.plainGroups[nodeClass];
  }

  private otherGroupFor(nodeClass: number, node: number): NodeHeap {
    const key = `${nodeClass} ${this.perNodeCounts.map((counts) => counts.at(node))}`;
    return obtain(this.otherGroups, key, () => this.newGroup());
  }

  private newGroup(): NodeHeap {
    const group = new NodeHeap(this.ranks, this.slots);
    this.groups.push(group);
    return group;
  }
}

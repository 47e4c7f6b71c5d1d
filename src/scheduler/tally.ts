/** Running counts of bound pods, by node and by topology domain. */

import { bump } from './memo.js';
import { NO_DOMAIN, type Scope, type Topology } from './nodes.js';

/** One tally's pods in each domain of one topology. */
export class DomainCounts {
  /** Over all domains. */
  total = 0;
  private readonly byDomain = new Map<number, number>();
  /** For each count, how many domains have it. Kept from the first time that `least` needs it. */
  private histogram: Map<number, number> | undefined = undefined;

  constructor(
    readonly id: string,
    readonly topology: Topology,
    /** Absent for all nodes. */
    readonly scope: Scope | undefined,
  ) {}

  /** Whether the node has the topology's label. */
  covers(node: number): boolean {
    return this.topology.domainOf[node] !== NO_DOMAIN;
  }

  /** In the node's domain; 0 if it is in none. */
  at(node: number): number {
    return this.total === 0 ? 0 : (this.byDomain.get(this.topology.domainOf[node] ?? NO_DOMAIN) ?? 0);
  }

  /** In the emptiest domain of the scope. */
  get least(): number {
    const allOccupied = this.total > 0 && this.byDomain.size === this.scope?.domains;
    if (!allOccupied) return 0;
    if (!this.histogram) {
      this.histogram = new Map();
      for (const count of this.byDomain.values()) bump(this.histogram, count, 1);
    }
    return Math.min(...this.histogram.keys());
  }

  add(node: number, change: number): void {
    const domain = this.topology.domainOf[node] ?? NO_DOMAIN;
    if (domain === NO_DOMAIN || this.scope?.includes[node] === 0) return;
    const count = bump(this.byDomain, domain, change);
    if (this.histogram && count !== change) bump(this.histogram, count - change, -1);
    if (this.histogram && count !== 0) bump(this.histogram, count, 1);
    this.total += change;
  }
}

/** Some set of pods: those that a selector matches, or those that carry one affinity term. */
export class Tally {
  total = 0;
  /** The counts by node that it is the sum of. Whoever changes one calls `add`. */
  private readonly parts: ReadonlyMap<number, number>[] = [];
  private readonly views: DomainCounts[] = [];

  constructor(private readonly id: string) {}

  include(part: ReadonlyMap<number, number>): void {
    this.parts.push(part);
    for (const [node, count] of part) this.add(node, count);
  }

  add(node: number, change: number): void {
    this.total += change;
    for (const view of this.views) view.add(node, change);
  }

  /** The result stays current as pods come and go. */
  by(topology: Topology, scope?: Scope): DomainCounts {
    const id = `${this.id}.${topology.id}.${scope?.id ?? ''}`;
    const known = this.views.find((view) => view.id === id);
    if (known) return known;
    const view = new DomainCounts(id, topology, scope);
    for (const part of this.parts) for (const [node, count] of part) view.add(node, count);
    this.views.push(view);
    return view;
  }
}

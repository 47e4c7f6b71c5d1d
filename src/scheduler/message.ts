/** The text of the `FailedScheduling` event, in upstream's words. */
import type { Failure } from './filters.js';
import { bump } from './memo.js';

export const NO_NODES = 'no nodes available to schedule pods';
/** The odd ending is upstream's: a later plugin finds none of the state that it never got to write. */
export const namesConflict = (nodes: number): string =>
  `0/${nodes} nodes are available: pod affinity terms conflict. not found`;

export const NOT_HELPFUL = 'Preemption is not helpful for scheduling';
export const NO_VICTIMS = 'No preemption victims found for incoming pod';
export const NEVER_PREEMPTS = 'not eligible due to preemptionPolicy=Never.';

const REASONS = {
  names: "node(s) didn't satisfy plugin(s) [NodeAffinity]",
  cordon: 'node(s) were unschedulable',
  taints: 'node(s) had untolerated taint(s)',
  'node-affinity': "node(s) didn't match Pod's node affinity/selector",
  ports: "node(s) didn't have free ports for the requested pod ports",
  spread: "node(s) didn't match pod topology spread constraints",
  'spread-label': "node(s) didn't match pod topology spread constraints (missing required label)",
  'pod-affinity': "node(s) didn't match pod affinity rules",
  'anti-affinity': "node(s) didn't match pod anti-affinity rules",
  'existing-anti-affinity': "node(s) didn't satisfy existing pods anti-affinity rules",
} as const;

/** How many nodes give each reason. */
export class Reasons {
  private readonly counts = new Map<string, number>();
  /** By resource, so that no text is made for each node. */
  private readonly shortages = new Map<string, number>();
  private examined = 0;

  /** One node's. */
  add(reason: Failure | string): void {
    this.examined++;
    if (typeof reason === 'string') bump(this.counts, reason, 1);
    else if (reason.filter !== 'resources') bump(this.counts, REASONS[reason.filter], 1);
    else for (const { resource } of reason.shortages) bump(this.shortages, resource, 1);
  }

  /** The nodes that were not examined have the reason `others`. */
  summary(nodes: number, others: string = REASONS.names): string {
    const counts = new Map(this.counts);
    bump(counts, others, nodes - this.examined);
    for (const [resource, count] of this.shortages)
      counts.set(resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`, count);
    // Sorted as text, so 10 comes before 2.
    const items = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
    return `0/${nodes} nodes are available: ${items.join(', ')}.`;
  }
}

export const withPreemption = (filters: string, preemption: string): string =>
  `${filters} no new claims to deallocate, preemption: ${preemption}`;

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

export function reasonsOf(failure: Failure): string[] {
  if (failure.filter !== 'resources') return [REASONS[failure.filter]];
  return failure.shortages.map(({ resource }) => (resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`));
}

/** `examined` has the reasons of each node that was looked at; the rest all have the reason `others`. */
export function summarise(nodes: number, examined: readonly (readonly string[])[], others: string): string {
  const counts = new Map<string, number>();
  for (const reasons of examined) for (const reason of reasons) bump(counts, reason, 1);
  bump(counts, others, nodes - examined.length);
  // Sorted as text, so 10 comes before 2.
  const items = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${nodes} nodes are available: ${items.join(', ')}.`;
}

export const filterSummary = (nodes: number, failures: readonly Failure[]): string =>
  summarise(nodes, failures.map(reasonsOf), REASONS.names);

export const withPreemption = (filters: string, preemption: string): string =>
  `${filters} no new claims to deallocate, preemption: ${preemption}`;

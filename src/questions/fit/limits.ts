/** Bounds on the products of sizes, each checked before the work that it bounds. docs/fit.md lists the same. */

import { MAX_PODS } from '../../input/text/limits.js';
import { refuse } from '../../model/diagnostic.js';

const LIMITS = {
  pools: [1000, 'NodePools', 'Plan for fewer at a time.'],
  types: [300, 'instance types', 'Give narrower patterns.'],
  nodes: [100_000, 'nodes', 'Lower the counts of the pools.'],
  kinds: [500, 'kinds of Node', 'Describe only some of them, with a NodePool that has a nodeSelector.'],
  pods: [MAX_PODS, 'new pods', 'Plan for fewer at a time.'],
  scoring: [1e9, 'nodes × workloads with pods to place', 'Plan for fewer workloads at a time.'],
  retries: [2e7, 'rollout steps × waiting pods', 'Plan one rollout at a time, or leave the Pending pods out.'],
  feasible: [2e8, 'characters of node names × pods for --feasible', 'Replicas are alike: add --replicas 1.'],
  headroom: [5e7, 'workloads × (nodes + pods) for --headroom', 'Name fewer workloads.'],
  growth: [1e7, 'pools × (nodes + pods) for --add-nodes', 'Leave some pools out.'],
  orders: [2e7, 'orders × pods', 'Lower --orders, or choose one node with --node.'],
  doubts: [1e7, 'plausible machines × (nodes + pods)', "Add the nodes' `lscpu -e` and /proc/meminfo as their machine."],
} as const;

export const mostOf = (size: keyof typeof LIMITS): number => LIMITS[size][0];

export function limit(size: keyof typeof LIMITS, count: number): void {
  const [most, what, remedy] = LIMITS[size];
  if (count > most) refuse(`there are too many ${what}: ${count}, and the limit is ${most}`, { remedy });
}

/** Phrases that messages and views of every command share. */
import type { CpuSet } from './cpuset.js';

export const nodesText = (nodes: CpuSet): string => `NUMA ${nodes.size === 1 ? 'node' : 'nodes'} ${nodes}`;

export const cpusText = (cpus: CpuSet): string => `${cpus.size === 1 ? 'CPU' : 'CPUs'} ${cpus}`;

/** `a, b, c and 12 more`. */
export const firstFew = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');

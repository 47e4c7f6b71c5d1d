/** Phrases that messages and views of every command share. */
import type { CpuSet } from './cpuset.js';

export const nodesText = (nodes: CpuSet): string => `NUMA ${nodes.size === 1 ? 'node' : 'nodes'} ${nodes}`;

export const cpusText = (cpus: CpuSet): string => `${cpus.size === 1 ? 'CPU' : 'CPUs'} ${cpus}`;

/** `a, b, c and 12 more`. */
export const firstFew = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');

/** A mean of counts, such as `0.005`, `1.25` or `14.2`. Only nothing prints as 0. */
export const printMean = (mean: number): string => `${Number(mean < 1 ? mean.toPrecision(2) : mean.toPrecision(3))}`;

/** Only nothing prints as 0%, and nothing less than the whole as 100%. */
export function percent(part: number, whole = 1): string {
  const share = whole > 0 ? (100 * part) / whole : 0;
  if (share > 0 && share < 1) return '<1%';
  return `${share >= 99.5 && share < 100 ? Math.floor(10 * share) / 10 : Math.round(share)}%`;
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const ROLES = { init: 'init container', sidecar: 'sidecar', app: 'container' } as const;

export const containerText = ({ role, name }: { role: keyof typeof ROLES; name: string }): string =>
  `${ROLES[role]} ${name}`;

/** `KIND NAMESPACE/NAME`. */
export const titleOf = ({ kind, name }: { kind: string; name: string }): string => `${kind} ${name}`;

/** `a, b and c`, or with `or`. */
export const inProse = (items: readonly string[], last: 'and' | 'or'): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} ${last} ${items.at(-1)}` : items.join('');

/** The same node under other kubelet settings. */

import type { SettingEdit } from '../input/kubelet/edits.js';
import { editsOfSet } from '../input/kubelet/overrides.js';
import type { NodeLayer } from '../input/node/description.js';
import { CpuSet } from '../model/cpuset.js';
import type { Warning } from '../model/diagnostic.js';
import type { MemoryReservation } from '../model/kubelet-config.js';
import type { Machine } from '../model/machine.js';

export const editsOfSets = (sets: readonly string[], warnings: Warning[] = []): SettingEdit[] =>
  sets.flatMap((assignment) => editsOfSet(assignment, warnings));

/** What these `--set` flags add to a description. */
export const layerOfSets = (sets: readonly string[], warnings: Warning[] = []): NodeLayer => ({
  origin: 'given',
  settings: editsOfSets(sets, warnings),
});

/** Every way to take one choice from each list. A choice is any number of `--set` texts. */
export const combinations = (lists: readonly (readonly (readonly string[])[])[]): string[][] =>
  lists.reduce<string[][]>((all, choices) => all.flatMap((some) => choices.map((one) => [...some, ...one])), [[]]);

/** CPUs to reserve: packed core by core onto the NUMA node at this index, and those after it if they overflow. */
export function packedCpus({ nodes }: Machine, first: number, count: number): CpuSet {
  const order = [...nodes.slice(first), ...nodes.slice(0, first)];
  return CpuSet.of(order.flatMap(({ cores }) => cores.flatMap(({ cpus }) => cpus)).slice(0, count));
}

/** As `--set reservedMemory=` takes it. */
export function reservedMemoryText(reservations: readonly MemoryReservation[]): string {
  const entries = reservations.map(({ numaNode, limits }) => {
    const amounts = [...limits].map(([type, quantity]) => `${type}: ${quantity}`);
    return `{numaNode: ${numaNode}, limits: {${amounts.join(', ')}}}`;
  });
  return `[${entries.join(', ')}]`;
}

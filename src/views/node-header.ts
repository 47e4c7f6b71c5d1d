import { plural, printBytes } from '../model/units.js';
import type { NodeSummary } from '../questions/node-summary.js';
import { oneLine, type Palette } from './text.js';

/** Which node an answer is about. */
export function nodeHeader(node: NodeSummary, paint: Palette): string[] {
  const hardware = `${plural(node.cpus, 'CPU')}, ${plural(node.numaNodes, 'NUMA node')}, ${printBytes(node.memory)}`;
  const version = `Kubernetes ${node.kubernetes}${node.provisional ? paint.yellow(' (provisional)') : ''}`;
  return [
    `${paint.bold(oneLine(node.machine))} (${hardware}), ${version}, ${node.runtime}, ${node.cgroupDriver} driver`,
  ];
}

/** What is on, what is off and how to turn it on, and what was guessed. */
export function nodeNotes({ features, assumptions }: NodeSummary, paint: Palette): string[] {
  const on = features
    .filter((feature) => feature.on)
    .map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
  const offByFlag = new Map<string, string[]>();
  for (const { name, on, detail } of features) if (!on) offByFlag.set(detail, [...(offByFlag.get(detail) ?? []), name]);
  const off = [...offByFlag].map(([flag, names]) => `${names.join(', ')} (try ${flag})`);
  const notes = [
    ['On:     ', on.join(', ')],
    ['Off:    ', off.join('; ')],
    ['Assumed:', assumptions.join('; ')],
  ] as const;
  return notes.flatMap(([title, text]) => (text ? paint.dim(`${title} ${oneLine(text)}`) : []));
}

import { NEWEST_MINOR, NEXT_MINOR } from '../model/releases.js';
import { plural, printBytes } from '../model/units.js';
import type { NodeSummary } from '../questions/node-summary.js';
import { oneLine, type Palette, prose } from './text.js';

export const versionText = (minor: string, paint: Palette): string =>
  `Kubernetes ${minor}${minor === NEXT_MINOR ? paint.yellow(` (unreleased, by the rules of ${NEWEST_MINOR})`) : ''}`;

/** The first line of an answer whose header comes later, if its version borrows another's rules. */
export const borrowedLines = ({ kubernetes, provisional }: NodeSummary, paint: Palette): string[] =>
  provisional ? [`For ${versionText(kubernetes, paint)}:`] : [];

/** What a sentence that says that the kubelet starts must end with. */
export function provisoOfStart({ uncheckedGates, uncheckedFlags = [] }: NodeSummary): string {
  const named = (what: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`the ${what}${names.length > 1 ? 's' : ''} ${oneLine(names.join(', '))}`] : [];
  const parts = [
    ...named('gate', uncheckedGates),
    ...named(
      'flag',
      uncheckedFlags.map((flag) => `--${flag}`),
    ),
  ];
  return parts.length > 0 ? `, if it still has ${parts.join(' and ')}` : '';
}

/** Which node an answer is about. */
export function nodeHeader(node: NodeSummary, paint: Palette): string[] {
  const hardware = `${plural(node.cpus, 'CPU')}, ${plural(node.numaNodes, 'NUMA node')}, ${printBytes(node.memory)}`;
  const version = versionText(node.kubernetes, paint);
  return [
    `${node.example ? 'Example machine ' : ''}${paint.bold(oneLine(node.machine))} (${hardware}), ${version}, ${node.runtime}, ${node.cgroupDriver} driver`,
  ];
}

const TITLE_WIDTH = 9;

function titled(title: string, text: string, paint: Palette): string[] {
  if (text === '') return [];
  return prose(text, TITLE_WIDTH).map((line, index) =>
    paint.dim((index === 0 ? title : '').padEnd(TITLE_WIDTH) + line),
  );
}

export const assumedLines = (assumptions: readonly string[], paint: Palette): string[] =>
  titled('Assumed:', assumptions.join('; '), paint);

/** What is on, what is off and how to turn it on, and what was guessed. */
export function nodeNotes({ features, assumptions }: NodeSummary, paint: Palette): string[] {
  const on = features
    .filter((feature) => feature.on)
    .map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
  const off = features.filter((feature) => !feature.on);
  return [
    ...titled('On:', on.join(', '), paint),
    ...titled('Off:', off.map(({ name }) => name).join(', '), paint),
    ...titled('Try:', [...new Set(off.map(({ detail }) => detail))].join(', '), paint),
    ...assumedLines(assumptions, paint),
  ];
}

/** What was guessed, as one sentence of a page. */
export const assumedNotes = (assumptions: readonly string[]): string[] =>
  assumptions.length > 0 ? [`Assumed: ${assumptions.join('; ')}.`] : [];

/** The nodes to add: to each pool, or of each instance type. */
import { plural, printBytes } from '../../model/units.js';
import type { Growth, TypeFit } from '../../questions/fit/result.js';
import { sum } from '../../util/numbers.js';
import { indent, leftOut, oneLine, type Palette, table } from '../text.js';
import { doubtLines, headings } from './capacity.js';
import { printAddend, someOf } from './setback.js';

/** Beyond this many, types are left to the JSON output. */
const MAX_TYPES = 25;

const LIMITS = new Map([
  ['pods', 'pod limit'],
  ['rules', 'placement rules'],
]);

const causeText = (cause: string | undefined): string =>
  cause === undefined ? '' : cause === 'rules' ? ' (labels, taints or ports)' : ` (too little ${cause})`;

const leftText = ({ left }: Growth): string =>
  oneLine(someOf(left.map(({ workload, pods, cause }) => `${pods} of ${workload}${causeText(cause)}`)));

function countText({ nodes, between, dependsOn }: Growth): string {
  if (between) return between.join(' to ');
  return dependsOn ? 'undecided' : nodes > 0 ? `${nodes}` : 'none helps';
}

const nameOf = ({ pool, mix }: Growth): string =>
  oneLine(mix ? mix.map((part) => `${part.nodes} × ${part.pool}`).join(' + ') : pool);

/** For one row, what each value gives; for several, only what to find out. */
function openLines(growths: readonly Growth[]): string[] {
  const doubts = growths.flatMap(({ dependsOn = [] }) => dependsOn);
  if (growths.length === 1) return doubts.length > 0 ? doubtLines(doubts) : [];
  const remedies = new Map(doubts.map(({ fact, remedy }) => [fact, remedy]));
  return indent([...remedies].flatMap(([fact, remedy]) => [`An open count depends on ${fact}.`, remedy]).map(oneLine));
}

function poolLines(growths: readonly Growth[], paint: Palette): string[] {
  const rows = growths.map((growth) => [
    nameOf(growth),
    `${countText(growth)}${growth.exceeds && !growth.dependsOn ? ` (over ${oneLine(growth.exceeds)})` : ''}`,
    ...(growth.dependsOn ? ['', ''] : [`${growth.helped}`, leftText(growth) || 'none']),
  ]);
  const choice = growths.some(({ mix }) => mix) ? ', as in any one row' : growths.length > 1 ? ', to any one pool' : '';
  return [
    paint.bold(`Nodes to add${choice}`),
    ...indent(table([headings(paint, 'POOL', 'NODES', 'PODS HELPED', 'STILL WITHOUT A NODE'), ...rows])),
    ...openLines(growths),
  ];
}

function typeRow(growth: Growth, { cpus, memory, allocatable, limitedBy = '-', unusable }: TypeFit): string[] {
  const { nodes } = growth;
  return [
    oneLine(growth.pool),
    countText(growth),
    nodes > 0 ? `${nodes * cpus}, ${printBytes(nodes * memory)}` : '-',
    `${printAddend('cpu', allocatable.cpu)}, ${printBytes(allocatable.memory)}, ${allocatable.pods} pods`,
    oneLine(LIMITS.get(limitedBy) ?? limitedBy),
    nodes > 0 ? `${printAddend('cpu', unusable.cpu)}, ${printBytes(unusable.memory)}` : '-',
    leftText(growth),
  ];
}

function typeLines(growths: readonly Growth[], paint: Palette): string[] {
  const shown = growths.slice(0, MAX_TYPES);
  const rows = shown.flatMap((growth) => (growth.type ? [typeRow(growth, growth.type)] : []));
  const heads = ['TYPE', 'NODES', 'CPUS, MEMORY', 'EACH OFFERS', 'LIMITED BY', 'UNUSABLE'];
  return [
    paint.bold(`Nodes to add${growths.length > 1 ? ', of any one type, with the least hardware first' : ''}`),
    ...indent([
      ...table([headings(paint, ...heads, ...(shown.some(leftText) ? ['STILL WITHOUT A NODE'] : [])), ...rows]),
      ...leftOut(growths.length - shown.length),
    ]),
    ...openLines(shown),
  ];
}

const isIdle = ({ helped, left, dependsOn }: Growth): boolean => !dependsOn && helped === 0 && left.length === 0;

export function growthLines(growths: readonly Growth[], paint: Palette): string[] {
  if (growths.length === 0) return ['There is no pool to add nodes to: describe one with --machine.'];
  if (growths.every(isIdle)) return ['No nodes need to be added.'];
  const [pools, types] = [growths.filter(({ type }) => !type), growths.filter(({ type }) => type)];
  return [
    ...(pools.length > 0 ? poolLines(pools, paint) : []),
    ...(pools.length > 0 && types.length > 0 ? [''] : []),
    ...(types.length > 0 ? typeLines(types, paint) : []),
  ];
}

const podsLeft = ({ left }: Growth): number => sum(left.map(({ pods }) => pods));
const overText = ({ exceeds, between }: Growth): string =>
  exceeds ? `, which ${between ? 'may be' : 'is'} over the pool's ${oneLine(exceeds)}` : '';
const nodesText = (growth: Growth): string =>
  growth.between ? `${countText(growth)} nodes` : plural(growth.nodes, 'node');

/** The whole answer for a cluster that has no node yet. Undefined unless one row is the best. */
export function growthHeadline(growths: readonly Growth[]): string | undefined {
  const [best] = growths;
  const isOnly = growths.length === 1 || growths.every(({ type }) => type);
  if (!best || !isOnly || isIdle(best)) return undefined;
  if (best.dependsOn && !best.between) return `The number of nodes is undecided`;
  const name = best.type ? ` of ${oneLine(best.pool)}` : '';
  const needs = `${plural(best.helped, 'pod needs', 'pods need')} ${nodesText(best)}${name}`;
  const over = overText(best);
  if (best.left.length === 0) return needs + over;
  if (best.helped === 0)
    return `No ${growths.length > 1 ? 'such type' : `node${name}`} can take the ${plural(podsLeft(best), 'pod')}`;
  return `${plural(podsLeft(best), 'pod gets', 'pods get')} no node; the other ${needs}${over}`;
}

/** How many nodes to add, in a line: the first choice that helps most and keeps to its pool's limits. */
export function growthSummary(growths: readonly Growth[]): string[] {
  if (growths.every(isIdle)) return [];
  const sure = growths.filter(({ dependsOn, between }) => !dependsOn || between);
  const most = Math.max(0, ...growths.map(({ helped }) => helped));
  const choices = sure.filter(({ helped }) => helped === most);
  const best = choices.find(({ exceeds }) => !exceeds) ?? choices[0];
  if (!best) return ['The number of nodes to add is undecided.'];
  if (most === 0) return ['No new node helps.'];
  const what = best.mix ? nameOf(best) : `${nodesText(best)} ${best.type ? 'of' : 'to'} ${nameOf(best)}`;
  const total = best.total ? ` (${best.between ? 'up to ' : ''}${best.total} in all)` : '';
  const left = best.left.length > 0 ? ` ${plural(podsLeft(best), 'pod still has', 'pods still have')} no node.` : '';
  return [`Add ${what}${total}${overText(best)}.${left}`];
}

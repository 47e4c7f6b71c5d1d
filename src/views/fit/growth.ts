/** The nodes to add: to each pool, or of each instance type. */
import { plural, printBytes } from '../../model/units.js';
import type { Growth, TypeFit } from '../../questions/fit/result.js';
import { indent, leftOut, oneLine, type Palette, table } from '../text.js';
import { doubtLines, headings } from './capacity.js';
import { amountText, someOf } from './setback.js';

/** Beyond this many, types are left to the JSON output. */
const MAX_TYPES = 25;

const LIMITS = new Map([
  ['pods', 'pod limit'],
  ['rules', 'placement rules'],
]);

const leftText = ({ left }: Growth): string =>
  oneLine(someOf(left.map(({ workload, pods }) => `${pods} of ${workload}`)));

function countText({ nodes, between, dependsOn }: Growth): string {
  if (between) return between.join(' to ');
  return dependsOn ? 'undecided' : nodes > 0 ? `${nodes}` : 'none helps';
}

const nameOf = ({ pool, mix }: Growth): string =>
  oneLine(mix ? mix.map((part) => `${part.nodes} × ${part.pool}`).join(' + ') : pool);

function poolLines(growths: readonly Growth[], paint: Palette): string[] {
  const rows = growths.map((growth) => [
    nameOf(growth),
    countText(growth),
    ...(growth.dependsOn ? ['', ''] : [`${growth.helped}`, leftText(growth) || 'none']),
  ]);
  const choice = growths.some(({ mix }) => mix) ? ', as in any one row' : growths.length > 1 ? ', to any one pool' : '';
  return [
    paint.bold(`Nodes to add${choice}`),
    ...indent(table([headings(paint, 'POOL', 'NODES', 'PODS HELPED', 'STILL WITHOUT A NODE'), ...rows])),
    ...growths.flatMap((growth) =>
      growth.dependsOn ? indent([`${nameOf(growth)}:`, ...doubtLines(growth.dependsOn)]) : [],
    ),
  ];
}

function typeRow(growth: Growth, { cpus, memory, allocatable, limitedBy = '-', unusable }: TypeFit): string[] {
  const { nodes } = growth;
  return [
    oneLine(growth.pool),
    countText(growth),
    nodes > 0 ? `${nodes * cpus}, ${printBytes(nodes * memory)}` : '-',
    `${amountText('cpu', allocatable.cpu)}, ${printBytes(allocatable.memory)}, ${allocatable.pods} pods`,
    oneLine(LIMITS.get(limitedBy) ?? limitedBy),
    nodes > 0 ? `${amountText('cpu', unusable.cpu)}, ${printBytes(unusable.memory)}` : '-',
    leftText(growth),
  ];
}

function typeLines(growths: readonly Growth[], paint: Palette): string[] {
  const shown = growths.slice(0, MAX_TYPES);
  const rows = shown.flatMap((growth) => (growth.type ? [typeRow(growth, growth.type)] : []));
  const heads = ['TYPE', 'NODES', 'CPUS, MEMORY', 'EACH OFFERS', 'LIMITED BY', 'UNUSABLE'];
  const doubts = shown.flatMap(({ dependsOn = [] }) => dependsOn);
  const remedies = new Map(doubts.map(({ fact, remedy }) => [fact, remedy]));
  return [
    paint.bold(`Nodes to add${growths.length > 1 ? ', of any one type, with the least hardware first' : ''}`),
    ...indent([
      ...table([headings(paint, ...heads, ...(shown.some(leftText) ? ['STILL WITHOUT A NODE'] : [])), ...rows]),
      ...leftOut(growths.length - shown.length),
    ]),
    ...(growths.length === 1
      ? doubts.length > 0
        ? doubtLines(doubts)
        : []
      : indent([...remedies].flatMap(([fact, remedy]) => [`An open count depends on ${fact}.`, remedy]).map(oneLine))),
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

/** The whole answer for a cluster that has no node yet. Undefined unless one row is the best and holds every pod. */
export function growthHeadline(growths: readonly Growth[]): string | undefined {
  const [best] = growths;
  const isOnly = growths.length === 1 || growths.every(({ type }) => type);
  if (!best || !isOnly || isIdle(best)) return undefined;
  if (best.dependsOn && !best.between) return `The number of nodes is undecided`;
  if (best.left.length > 0) return undefined;
  const nodes = best.between ? `${countText(best)} nodes` : plural(best.nodes, 'node');
  return `${plural(best.helped, 'pod needs', 'pods need')} ${nodes}${best.type ? ` of ${oneLine(best.pool)}` : ''}`;
}

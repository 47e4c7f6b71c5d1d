/** What room there is: by resource, by node, for more pods, and in other orders. */

import { percent } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import { type Dependence, dependenceText } from '../../model/unknowns.js';
import type { Headroom, NodeFit, OrdersVerdict, ResourceUse } from '../../questions/fit/result.js';
import { indent, oneLine, type Palette, table } from '../text.js';
import { printAddend, setbackLabel, setbackLines, someOf } from './setback.js';

/** Beyond this many, nodes are left to the JSON output. */
const MAX_NODES_LISTED = 12;
const MAX_VERDICTS = 10;

export const headings = (paint: Palette, ...names: string[]): string[] => names.map((name) => paint.dim(name));

export const doubtLines = (dependsOn: readonly Dependence[]): string[] =>
  indent(dependenceText(dependsOn).split('\n').map(oneLine));

function causeText({ cause, nodes }: ResourceUse['strandedBy'][number]): string {
  const where = plural(nodes, 'node');
  if (cause === 'kubelet') return `the kubelet rejects on ${where}`;
  if (cause === 'devices' || cause === 'volumes') return `no ${cause} to claim on ${where}`;
  return cause === 'rules'
    ? `placement rules close ${where}`
    : `too little ${cause === 'pods' ? 'room for pods' : oneLine(cause)} on ${where}`;
}

/** Like the other tables' rows, these start with the headings, unless there are none. */
export function resourceRows(resources: readonly ResourceUse[], paint: Palette): string[][] {
  const rows = resources
    .filter(
      ({ resource, requested }) =>
        requested > 0 || resource === 'cpu' || resource === 'memory' || resource.includes('/'),
    )
    .map(({ resource, allocatable, requested, free, stranded, strandedBy }) => [
      oneLine(resource),
      printAddend(resource, allocatable),
      `${printAddend(resource, requested)} (${percent(requested, allocatable)})`,
      printAddend(resource, free),
      stranded > 0 ? `${paint.yellow(printAddend(resource, stranded))} (${strandedBy.map(causeText).join('; ')})` : '0',
    ]);
  return rows.length > 0 ? [headings(paint, 'RESOURCE', 'ALLOCATABLE', 'REQUESTED', 'FREE', 'STRANDED'), ...rows] : [];
}

export function nodeRows(nodes: readonly NodeFit[], paint: Palette): string[][] {
  const rows = nodes.map(({ name, allocatable, requested }) => [
    oneLine(name),
    ...['cpu', 'memory', 'pods'].map(
      (resource) =>
        `${printAddend(resource, requested[resource] ?? 0)} of ${printAddend(resource, allocatable[resource] ?? 0)}`,
    ),
  ]);
  return [headings(paint, 'NODE', 'CPU', 'MEMORY', 'PODS'), ...rows];
}

export const nodeLines = (nodes: readonly NodeFit[], paint: Palette): string[] =>
  nodes.length < 2 || nodes.length > MAX_NODES_LISTED ? [] : table(nodeRows(nodes, paint));

export function headroomLines(
  { kind, name, more, bySchedulerAlone, next, dependsOn }: Headroom,
  paint: Palette,
): string[] {
  const undecided = paint.bold(oneLine(`Room for more pods of ${kind} ${name}: undecided`));
  if (dependsOn) return [undecided, ...doubtLines(dependsOn)];
  if (more === 0 && next?.outcome === 'undecided') return [undecided, ...indent(setbackLines(next, paint))];
  const count = next ? (more === 0 ? 'no more pods' : plural(more, 'more pod')) : `at least ${more} more pods`;
  const blind = bySchedulerAlone === undefined ? '' : ` (${bySchedulerAlone} by the scheduler's sums alone)`;
  const title = paint.bold(oneLine(`Room for ${count} of ${kind} ${name}`)) + blind;
  return next ? [`${title}. The next is ${setbackLabel(next)}:`, ...indent(setbackLines(next, paint))] : [`${title}.`];
}

function verdictLines(
  { nodes, pods, verdict, tried, failed, failing, dependsOn = [] }: OrdersVerdict,
  paint: Palette,
): string[] {
  if (verdict === 'undecided') return [`${oneLine(someOf(nodes))}: ${paint.yellow(verdict)}`, ...doubtLines(dependsOn)];
  const colour = { always: paint.green, sometimes: paint.yellow, never: paint.red }[verdict];
  const head = `${oneLine(someOf(nodes))}: ${plural(pods, 'pod')} ${colour(verdict)} ${pods === 1 ? 'fits' : 'fit'} (${failed} of ${plural(tried, 'order')} failed)`;
  if (!failing) return [head];
  const steps = failing.steps.map(({ action, pod }, i) =>
    oneLine(`${i + 1}. ${action} ${pod}${i === failing.steps.length - 1 ? `: ${failing.reason}` : ''}`),
  );
  return [`${head}. The shortest failure found:`, ...indent(steps)];
}

export function ordersLines(verdicts: readonly OrdersVerdict[], paint: Palette): string[] {
  const worstFirst = verdicts.toSorted((a, b) => b.failed - a.failed);
  const hidden = worstFirst.slice(MAX_VERDICTS);
  const failing = hidden.filter(({ failed }) => failed > 0).length;
  const lines = [
    ...worstFirst.slice(0, MAX_VERDICTS).flatMap((verdict) => verdictLines(verdict, paint)),
    ...(hidden.length > 0
      ? [`and ${hidden.length} more sets of pods, of which ${failing} can fail; -o json has them all`]
      : []),
  ];
  return [paint.bold('Arrival orders'), ...indent(lines.length > 0 ? lines : ['No pod came to those nodes.'])];
}

/** Why a pod did not simply get a node. */
import { diagnosisLines } from '../../model/diagnosis.js';
import { firstFew } from '../../model/phrases.js';
import { unitOf } from '../../model/reason.js';
import { printLocation } from '../../model/source.js';
import { plural, printAmount } from '../../model/units.js';
import type { Holder, NumaRoom, Obstacle, Prospect, Setback } from '../../questions/fit/result.js';
import type { Shortage } from '../../scheduler/filters.js';
import { indent, oneLine, type Palette, table } from '../text.js';

const MAX_NAMES = 4;

export const someOf = (names: readonly string[]): string => firstFew(names, MAX_NAMES);

/** As `printAmount`, but with CPUs as a decimal, so that sums can be checked by eye. */
export const printAddend = (resource: string, amount: number): string =>
  resource === 'cpu' ? `${amount / 1000}` : printAmount(resource, amount);

/** `2 CPUs`, `512Mi memory`, `1 example.com/gpu`. */
export function amountOfText(resource: string, amount: number): string {
  if (resource === 'cpu') return plural(amount / 1000, 'CPU');
  return resource === 'pods' ? plural(amount, 'pod') : `${printAmount(resource, amount)} ${resource}`;
}

function sumText({ resource, requested, request, allocatable }: Shortage): string {
  if (allocatable === 0) return `it has no ${resource}`;
  const sum = `${printAddend(resource, requested)} + ${printAddend(resource, request)} > ${amountOfText(resource, allocatable)}`;
  const missing = requested + request - allocatable;
  const isFewBytes = missing < 1024 && unitOf(resource) === 'bytes';
  return resource === 'pods'
    ? sum
    : `${sum}, ${isFewBytes ? plural(missing, 'byte') : printAddend(resource, missing)} short`;
}

function holdersText(resource: string, holders: readonly Holder[], requested: number): string {
  const parts = holders.map(({ workload, pods, amount }) => {
    const count = pods > 1 && resource !== 'pods' ? ` in ${pods} pods` : '';
    return `${workload} (${printAddend(resource, amount)}${count})`;
  });
  const rest = holders.reduce((left, { amount }) => left - amount, requested);
  return `held by ${[...parts, ...(rest > 0 ? [`others (${printAddend(resource, rest)})`] : [])].join(', ')}`;
}

function obstacleLines(obstacle: Obstacle): string[] {
  switch (obstacle.filter) {
    case 'resources':
      return obstacle.shortages.flatMap((shortage) => [
        sumText(shortage),
        ...(shortage.holders.length > 0
          ? [`  ${holdersText(shortage.resource, shortage.holders, shortage.requested)}`]
          : []),
      ]);
    case 'devices':
    case 'volumes':
      return diagnosisLines(obstacle);
    case 'names':
      return ['the pod names other nodes'];
    case 'cordon':
      return ['it is cordoned'];
    case 'taints':
      return [`the pod does not tolerate its taint ${obstacle.taint}`];
    case 'node-affinity':
      return [
        obstacle.unmet.length > 0
          ? `it is not labelled ${obstacle.unmet.join(', ')}`
          : "it matches no term of the pod's node affinity",
      ];
    case 'ports':
      return [`host port ${obstacle.port} is held by ${obstacle.holder}`];
    case 'spread-label':
      return [`it has no label ${obstacle.topologyKey} to spread by`];
    case 'spread': {
      const { topologyKey, pods, least, maxSkew } = obstacle;
      return [
        `its ${topologyKey} would have ${plural(pods, 'matching pod')} against ${least} in the emptiest: ${pods} − ${least} > maxSkew ${maxSkew}`,
      ];
    }
    case 'pod-affinity':
      return [`no pod that the affinity asks for shares its ${obstacle.topologyKey}`];
    case 'anti-affinity':
      return [`its ${obstacle.topologyKey} has ${plural(obstacle.pods, 'pod')} that this one must avoid`];
    case 'existing-anti-affinity':
      return [`its ${obstacle.topologyKey} has ${plural(obstacle.pods, 'pod')} whose anti-affinity keeps this one out`];
  }
}

function prospectText(prospect: Prospect, { outcome, nearest = [] }: Setback): string {
  if (prospect.ever) {
    const waits = nearest.some(({ obstacle }) => obstacle.filter === 'pod-affinity');
    if (waits) return 'It could fit, once a pod that its affinity asks for is near a node with room.';
    return outcome === 'rejected'
      ? 'An empty node would admit it, so the other pods and their order decide: try --orders 100.'
      : `It could fit if other pods made way: ${plural(prospect.nodes, 'node is', 'nodes are')} large enough.`;
  }
  if (prospect.cause === 'no-node-allowed') return 'It can never fit: labels, taints or cordons rule out every node.';
  if (prospect.cause === 'claims')
    return 'It can never fit: no node that is large enough could serve its claims, even if empty.';
  if (prospect.cause === 'kubelet')
    return `It can never run: even an empty node's kubelet rejects it with ${prospect.reason}.`;
  const beside = prospect.shortages.some(({ requested }) => requested > 0)
    ? 'with only its DaemonSet and static pods'
    : 'empty';
  return `It can never fit: on the closest node, ${prospect.node}, even ${beside}, ${prospect.shortages.map(sumText).join('; ')}.`;
}

function numaLines(rooms: readonly NumaRoom[]): string[] {
  const rows = rooms.map(({ id, free }) => [
    `NUMA node ${id}`,
    oneLine(
      Object.entries(free)
        .map(([resource, amount]) => amountOfText(resource, amount))
        .join(', '),
    ),
  ]);
  return rows.length > 0 ? ['Free to pin there at that moment:', ...indent(table(rows))] : [];
}

function nearestLines(nearest: NonNullable<Setback['nearest']>, paint: Palette): string[] {
  const rows = nearest.flatMap(({ node, obstacle }) =>
    obstacleLines(obstacle).map((line, i) => [i === 0 ? oneLine(node) : '', oneLine(line)]),
  );
  const counted = nearest.some(({ obstacle }) => obstacle.filter === 'resources');
  const note = counted ? paint.dim(' (requested + this pod > allocatable, whatever the usage is)') : '';
  return [`Nearest ${nearest.length === 1 ? 'node' : 'nodes'}${note}:`, ...indent(table(rows))];
}

/** A few words for a table's cell. */
export function setbackLabel({ outcome, example: { reason, node } }: Setback): string {
  const labels = {
    pending:
      reason === 'GangIncomplete'
        ? 'Pending as a gang'
        : reason === 'SchedulingGated'
          ? 'Pending at a scheduling gate'
          : 'Pending',
    preempts: 'placed by preemption',
    preempted: 'placed, then preempted',
    rejected: `${reason?.startsWith('OutOf') ? '' : 'scheduled, then '}rejected with ${reason}`,
    undecided:
      reason === 'VolumeElsewhere'
        ? 'scheduled, but may not start'
        : node
          ? 'scheduled, but undecided at the kubelet'
          : 'undecided',
    invalid: 'refused by the API server',
  };
  return labels[outcome];
}

export function setbackLines(setback: Setback, paint: Palette): string[] {
  const { example, nearest, prospect, numa = [], problems = [] } = setback;
  const { name, node, message = '', nominatedNode, victims, overBudget } = example;
  if (example.mayNotStart) return `${name} goes to ${node}. ${example.mayNotStart}`.split('\n').map(oneLine);
  const target = node ?? nominatedNode;
  const byKubelet = target && (setback.outcome === 'rejected' || setback.outcome === 'undecided');
  const budgets = overBudget ? `; ${overBudget} of them against a PodDisruptionBudget` : '';
  return [
    ...(byKubelet
      ? [`${name} goes to ${target}, whose kubelet answers: ${message}`]
      : setback.outcome === 'undecided' || example.reason === 'ClaimsUnserved' || example.reason === 'GangIncomplete'
        ? message.split('\n')
        : [message]
    ).map(oneLine),
    ...(victims
      ? [oneLine(`${name} takes ${target} by evicting ${someOf(victims)}${budgets}. Victims are not placed again.`)]
      : []),
    ...(setback.claims ? diagnosisLines(setback.claims).map(oneLine) : []),
    ...(nearest ? nearestLines(nearest, paint) : []),
    ...numaLines(numa),
    ...(prospect ? [oneLine(prospectText(prospect, setback))] : []),
    ...problems.flatMap(({ location, remedy }) =>
      [location && printLocation(location), remedy].flatMap((line) => (line ? oneLine(line) : [])),
    ),
  ];
}

/** What the text and the Markdown of a diff have in common. Every text here is plain and unescaped. */

import { ownerTitle, podOfOwner } from '../../model/owner.js';
import { plural, printAmount } from '../../model/units.js';
import type { BlamedLoss, Cause, Change, Diff, Drain, PodOutcome, VerdictChange } from '../../questions/diff/result.js';
import { groupBy } from '../../util/group.js';
import { briefMeaningOf, shownText } from '../file-values.js';

export interface DiffViewOptions {
  /** List every change, each on its own row. */
  readonly all?: boolean;
}

const andMore = (first: string, count: number): string => (count > 1 ? `${first} and ${count - 1} more` : first);

/** In the order that they are told. */
const LOSSES: readonly (readonly [what: BlamedLoss['what'] | 'undecided', one: string, several: string])[] = [
  ['admission', 'pod no longer runs', 'pods no longer run'],
  ['undecided', 'pod is now undecided', 'pods are now undecided'],
  ['exclusiveCpus', 'container loses its exclusive CPUs', 'containers lose their exclusive CPUs'],
  ['pinnedMemory', 'container loses its pinned memory', 'containers lose their pinned memory'],
  ['numaAlignment', 'pod loses NUMA alignment', 'pods lose NUMA alignment'],
  ['qosClass', 'pod changes its QoS class', 'pods change their QoS class'],
];

/** `1 pod no longer runs; 2 containers lose their exclusive CPUs`. Empty if nothing is lost. */
function lossSummary({ losses }: Diff): string {
  const kindOf = ({ what, after }: BlamedLoss): string =>
    what === 'admission' && after === 'undecided' ? after : what;
  return LOSSES.flatMap(([what, one, several]) => {
    const own = losses.filter((loss) => kindOf(loss) === what);
    const count = one.startsWith('pod') ? new Set(own.map(({ pod }) => pod)).size : own.length;
    return count === 0 ? [] : plural(count, one, several);
  }).join('; ');
}

function changeSummary({ losses, verdicts, causes, uncompared }: Diff): string {
  const values = new Set(causes.flatMap(({ changes }) => changes.map(({ owner, field }) => `${owner} ${field}`))).size;
  const open = verdicts.filter(({ before, after }) =>
    [before, after].every((one) => one?.outcome === 'undecided'),
  ).length;
  const changed = `Changed: ${plural(verdicts.length - open, 'verdict')} and ${plural(values, 'value')}.`;
  if (open > 0)
    return `${plural(open, 'pod is', 'pods are')} undecided on both sides.${verdicts.length + values > open ? ` ${changed}` : ''}`;
  if (verdicts.length > 0) return changed;
  if (values === 0) return losses.length === 0 ? 'The rest is the same.' : '';
  return `Changed: ${plural(values, 'value')}.${losses.length + uncompared.length === 0 ? ' Every verdict is the same.' : ''}`;
}

const NO_CHANGE: Readonly<Record<Diff['reach'], string>> = {
  'all pods': 'Nothing changes for these pods.',
  'some pods': 'Nothing changes for the pods that run, but some run on neither side.',
  'no pods': 'Nothing changes for the node itself. Name your manifests to compare their pods.',
};

export function headline(diff: Diff): string {
  const { start, losses, verdicts, causes, uncompared } = diff;
  if (start && losses.length + verdicts.length + causes.length + uncompared.length === 0) return NO_CHANGE[diff.reach];
  if (diff.same && diff.reach === 'some pods') return NO_CHANGE[diff.reach];
  if (diff.same) return 'Nothing changes: every verdict and every cgroup value is the same.';
  const lost = lossSummary(diff);
  const alike = diff.uncompared.filter(({ change }) => change === 'unchanged').length;
  const others = diff.uncompared.length - alike;
  return [
    lost && `${lost}.`,
    others > 0 && `${plural(others, 'object differs but was', 'objects differ but were')} not compared.`,
    alike > 0 &&
      (diff.uncompared.some(isUnread)
        ? "Undecided: the cluster's snapshot is not whole."
        : `Undecided: the pods of ${plural(alike, 'object')} are not known.`),
    changeSummary(diff),
  ]
    .filter(Boolean)
    .join(' ');
}

const isUnread = ({ kind }: { readonly kind: string }): boolean => kind === 'ClusterSnapshot';

export const UNCHECKED_TITLE = 'Not checked';
export const UNCOMPARED_TITLE = 'Not compared';

export const uncomparedLines = ({ uncompared }: Diff): string[] =>
  uncompared.map(({ kind, name, change, why }) =>
    isUnread({ kind }) ? `${name}: ${why}` : `${kind}${name && ` ${name}`} is ${change}, but skipped: ${why}`,
  );

export const DRAIN_TITLES: Readonly<Record<Drain['need'], string>> = {
  required: 'Drain the node first',
  'to-take-effect': 'Drain the node, or replace its pods, for the full effect',
  none: 'No drain is needed',
};

export interface VerdictRow {
  readonly pods: string;
  readonly before: string;
  readonly after: string;
  readonly cause: string;
  /** Upstream's words for the first of the pods, what its verdict depends on, or why it is not pinned. */
  readonly lines: readonly string[];
  /** All that `pods` stands for, if it counts some. */
  readonly members?: readonly string[] | undefined;
}

function printOutcome(side: PodOutcome | undefined): string {
  if (!side) return 'absent';
  const detail = side.outcome === 'admitted' ? side.qosClass : side.reason;
  return detail === undefined ? side.outcome : `${side.outcome} (${detail})`;
}

/** Rows that differ only in the part of a pod's name that `suffix` matches become one. */
function joined(rows: readonly VerdictRow[], suffix: RegExp, { all }: DiffViewOptions): VerdictRow[] {
  const keyOf = ({ pods, before, after, cause }: VerdictRow, index: number): string =>
    all ? `${index}` : [pods.replace(suffix, '-'), before, after, cause].join('\n');
  return Array.from(groupBy(rows, keyOf).values(), (group) => ({
    ...group[0],
    pods: andMore(group[0].pods, group.length),
    members: group.length > 1 ? group.map(({ pods }) => pods) : undefined,
  }));
}

const verdictRow = ({ pod, before, after, cause }: VerdictChange): VerdictRow => ({
  pods: pod,
  before: printOutcome(before),
  after: printOutcome(after),
  cause,
  lines: after?.message?.split('\n') ?? [],
});

const pinningRow = ({ pod, container, before, after, cause, why }: BlamedLoss): VerdictRow => ({
  pods: container === undefined ? pod : `${pod}/${container}`,
  before,
  after,
  cause,
  lines: why === undefined ? [] : [why],
});

const ORDINAL = /(?<=^[^/]*\/[^/]*)-\d+(?=\/|$)/;

/**
 * `grave` has the refusals, lost pinning and changes of class, and no view may cut it short. There only numbered replicas
 * share a row, so that no workload hides behind another of a like name.
 */
export function verdictRows(
  { verdicts, losses }: Diff,
  options: DiffViewOptions,
): { grave: VerdictRow[]; others: VerdictRow[] } {
  const reclassed = new Set(losses.filter(({ what }) => what === 'qosClass').map(({ pod }) => pod));
  const kinds = groupBy(verdicts, ({ pod, after }) =>
    after && after.outcome !== 'admitted' ? 'refused' : reclassed.has(pod) ? 'reclassed' : 'other',
  );
  const rowsOf = (kind: 'refused' | 'reclassed' | 'other'): VerdictRow[] => kinds.get(kind)?.map(verdictRow) ?? [];
  const unpinned = losses.filter(({ what }) => what !== 'admission' && what !== 'qosClass').map(pinningRow);
  return {
    grave: joined([...rowsOf('refused'), ...unpinned, ...rowsOf('reclassed')], ORDINAL, options),
    others: joined(rowsOf('other'), /-[^-/]+$/, options),
  };
}

const NOUNS = new Map([
  ['container', ['container', 'containers']],
  ['pod', ['pod', 'pods']],
  ['sandbox', ['sandbox', 'sandboxes']],
  ['scope', ['scope', 'scopes']],
  ['exec', ['exec cgroup', 'exec cgroups']],
  ['conmon', ['monitor', 'monitors']],
]);

/** `41 containers, 12 pods, the node`. */
export function reachOf({ changes }: Cause): string {
  const owners = [...new Set(changes.map(({ owner }) => owner))];
  const counts = [...NOUNS].flatMap(([kind, [noun = kind, nouns]]) => {
    const count = owners.filter((owner) => owner.startsWith(`${kind}:`)).length;
    return count === 0 ? [] : plural(count, noun, nouns);
  });
  return [...counts, ...(owners.some((owner) => !owner.includes(':')) ? ['the node'] : [])].join(', ');
}

interface ChangeRow {
  readonly owners: string;
  readonly field: string;
  readonly before: string;
  readonly after: string;
  readonly shared: boolean;
  /** All that `owners` stands for, if it counts some. */
  readonly members?: readonly string[] | undefined;
}

function printValue(field: string, text: string | undefined): string {
  if (text === undefined) return 'absent';
  const [, resource] = /^allocatable\.(.+)/.exec(field) ?? [];
  if (resource !== undefined) return printAmount(resource, BigInt(text));
  const meaning = briefMeaningOf(field, text);
  return meaning ? `${text} (${meaning})` : shownText(text);
}

/** Whole paths are long, and differ for every cgroup. */
function pathRow({ before, after }: Change): readonly [before: string, after: string] {
  if (before === undefined || after === undefined)
    return before === undefined ? ['absent', 'present'] : ['present', 'absent'];
  const [from, to] = [before.split('/'), after.split('/')];
  const fork = to.findIndex((name, depth) => name !== from[depth]);
  const lastShared = (fork < 0 ? to.length : fork) - 1;
  const shortened = (names: readonly string[]): string =>
    `${lastShared > 1 ? '…' : ''}/${names.slice(Math.max(1, lastShared)).join('/')}`.replace(
      /(?<=pod|[-/])[0-9a-f][0-9a-f_-]{31,}/g,
      '…',
    );
  return [shortened(from), shortened(to)];
}

/** What is inside a pod moves with it. */
function withoutFollowers(changes: readonly Change[]): Change[] {
  const moved = new Set(changes.filter(({ field }) => field === 'path').map(({ owner }) => owner));
  const follows = ({ owner, field }: Change): boolean =>
    field === 'path' && !owner.startsWith('pod:') && moved.has(`pod:${podOfOwner(owner)}`);
  return changes.filter((change) => !follows(change));
}

/** Owners of one kind whose value moves alike share a row. */
export function changeRows({ changes }: Cause, { all }: DiffViewOptions): ChangeRow[] {
  const rows = (all ? changes : withoutFollowers(changes)).map((change): ChangeRow => {
    const { owner, field, shared = false } = change;
    const [before, after] =
      field === 'path' && !all ? pathRow(change) : [printValue(field, change.before), printValue(field, change.after)];
    return { owners: ownerTitle(owner), field, before, after, shared };
  });
  const keyOf = ({ owners, field, before, after, shared }: ChangeRow, index: number): string =>
    all ? `${index}` : [owners.split(' ')[0], field, before, after, shared].join('\n');
  return Array.from(groupBy(rows, keyOf).values(), (group) => ({
    ...group[0],
    owners: andMore(group[0].owners, group.length),
    members: group.length > 1 ? group.map(({ owners }) => owners) : undefined,
  }));
}

/** The first `most` of `rows`, unless all are wanted, and a line that counts the rest. */
export function limited<Row>(
  rows: readonly Row[],
  most: number,
  { all }: DiffViewOptions,
): [shown: readonly Row[], rest: string[]] {
  if (all || rows.length <= most + 1) return [rows, []];
  return [rows.slice(0, most), [`and ${rows.length - most} more; --all lists them`]];
}

/** The rows that every view of a diff shows. Every text here is plain and unescaped. */

import { ownerTitle, podOfOwner } from '../../model/owner.js';
import { plural, printAmount } from '../../model/units.js';
import type { BlamedLoss, Cause, Change, Diff, PodOutcome, VerdictChange } from '../../questions/diff/result.js';
import { groupBy } from '../../util/group.js';
import { briefMeaningOf, shownText } from '../file-values.js';

export interface DiffViewOptions {
  /** List every change, each on its own row. */
  readonly all?: boolean;
}

const andMore = (first: string, count: number): string => (count > 1 ? `${first} and ${count - 1} more` : first);

export const UNCHECKED_TITLE = 'Not checked';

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

/** What every view of a diff says beside its rows. Every text here is plain and unescaped. */

import { plural } from '../../model/units.js';
import type { BlamedLoss, Diff, Drain } from '../../questions/diff/result.js';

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

/** Where the start is undecided, its sentence has not said whose settings these are. */
const noChangeText = ({ start, reach }: Diff): string =>
  start?.dependsOn && start.isOfDefaults
    ? NO_CHANGE[reach].replace('Nothing', 'With default settings, nothing')
    : NO_CHANGE[reach];

export function headline(diff: Diff): string {
  const { start, losses, verdicts, causes, uncompared } = diff;
  if (start && losses.length + verdicts.length + causes.length + uncompared.length === 0) return noChangeText(diff);
  if (diff.same && diff.reach === 'some pods') return noChangeText(diff);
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

/** The answer first: each pod's verdict, and how full the node is. */

import { percent } from '../../model/phrases.js';
import { plural, printAmount } from '../../model/units.js';
import type { PodVerdict, ResourceShare } from '../../questions/pod-verdicts.js';
import type { Rendering } from '../../questions/render.js';
import { claimedLines, explainHint, paintOutcome, refusalLines } from '../outcome.js';
import { paintState } from '../status.js';
import { indent, leftOut, oneLine, type Palette, prose, table } from '../text.js';

/** An overflowing chart has many pods refused for one cause, and the first few say it all. */
const MAX_REFUSALS_SHOWN = 3;

/** `500m / 1`, or `500m / partial` if one of its containers has no limit. */
export function requestAndLimit({ requests, limits, partlyLimited }: PodVerdict, resource: string): string {
  if (!requests || !limits) return '';
  // An amount reads best as its manifest has it, unless that is a long count of bytes.
  const print = (text = '-'): string =>
    resource !== 'cpu' && /^\d{5,}$/.test(text) ? printAmount(resource, Number(text)) : text;
  return `${print(requests[resource])} / ${partlyLimited?.includes(resource) ? 'partial' : print(limits[resource])}`;
}

const MAX_HAPPENED = 10;

export function statusLines({ happened = [] }: Pick<Rendering, 'happened'>, paint: Palette): string[] {
  const [first] = happened;
  if (!first) return [];
  const rows = happened
    .slice(0, MAX_HAPPENED)
    .map(({ pod, state, container, reason, message }) => [
      oneLine(pod),
      paintState(state, paint),
      oneLine([container, reason, message].filter(Boolean).join(': ')),
    ]);
  const more = leftOut(happened.length - MAX_HAPPENED);
  return [paint.bold('What happened'), ...indent([...table(rows), ...more, explainHint(first.pod)])];
}

export const unreproducedText = (said: string): string =>
  `It runs, which could not be reproduced, so its values may be missing. The replay says: ${said.replaceAll('\n', ' ')}`;

export function verdictLines({ pods, happened = [] }: Rendering, paint: Palette): string[] {
  if (pods.length === 0) return [];
  const waiting = new Set(happened.flatMap(({ pod, state }) => (state === 'pending' ? pod : [])));
  const [header = '', ...rows] = table([
    ['POD', 'VERDICT', 'QOS', 'CPU REQ / LIMIT', 'MEMORY REQ / LIMIT'],
    ...pods.map((pod) => [
      oneLine(pod.name),
      waiting.has(pod.name)
        ? `${paintState('pending', paint)}; here it would be ${pod.outcome}`
        : paintOutcome(pod.outcome, paint),
      pod.qosClass ?? '',
      requestAndLimit(pod, 'cpu'),
      requestAndLimit(pod, 'memory'),
    ]),
  ]);
  const told = new Map<string, number>();
  const detailsOf = (pod: PodVerdict): string[] => {
    if (pod.unreproduced) return prose(unreproducedText(pod.unreproduced));
    const cause = pod.reason ?? pod.notPinned ?? pod.outcome;
    told.set(cause, (told.get(cause) ?? 0) + 1);
    if ((told.get(cause) ?? 0) > MAX_REFUSALS_SHOWN && pod.outcome !== 'invalid')
      return pod.reason ? [pod.reason] : claimedLines(pod, paint);
    return [
      ...refusalLines(pod, paint),
      ...claimedLines(pod, paint),
      ...(pod.notPinned ? [paint.dim(`Not pinned: ${oneLine(pod.notPinned)}`)] : []),
    ];
  };
  return [paint.dim(header), ...pods.flatMap((pod, index) => [rows[index] ?? '', ...indent(detailsOf(pod))])];
}

export const isWorthShowing = ({ resource, requests }: ResourceShare): boolean =>
  requests > 0 || ['cpu', 'memory', 'pods'].includes(resource) || resource.includes('/');

export function shareLines(shares: readonly ResourceShare[], paint: Palette): string[] {
  const rows = shares.filter(isWorthShowing).map(({ resource, allocatable, requests, limits }) => {
    const share = (amount: number): string => `${printAmount(resource, amount)} (${percent(amount, allocatable)})`;
    return [
      oneLine(resource),
      printAmount(resource, allocatable),
      share(requests),
      resource === 'pods' ? '' : share(limits),
    ];
  });
  const [header = '', ...lines] = table([['RESOURCE', 'ALLOCATABLE', 'REQUESTS', 'LIMITS'], ...rows]);
  return [paint.dim(header), ...lines];
}

export const crowdingAdvice = ({ pods, shares }: Rendering): string[] =>
  shares && pods.length > 1 && pods.some(({ outcome, reason }) => outcome === 'rejected' && reason?.startsWith('OutOf'))
    ? [
        'A chart is not one node: --each gives every workload a fresh node, and `cgplan fit --add-nodes` counts the nodes.',
      ]
    : [];

/** What to try next, when the answer is no. */
export function adviceLines(rendering: Rendering): string[] {
  const { pods } = rendering;
  const refused = pods.filter(({ outcome }) => outcome === 'rejected');
  if (refused[0] === undefined) return [];
  return [
    `${refused.length} of ${plural(pods.length, 'pod')} rejected. ${explainHint(refused[0].name)}`,
    ...crowdingAdvice(rendering),
  ];
}

export function skippedLines({ skipped }: Pick<Rendering, 'skipped'>, paint: Palette): string[] {
  const byCause = new Map<string, Map<string, string[]>>();
  for (const { kind, name, why } of skipped) {
    const kinds = byCause.get(why) ?? new Map<string, string[]>();
    const names = kinds.get(kind) ?? [];
    names.push(name);
    byCause.set(why, kinds.set(kind, names));
  }
  return [...byCause].map(([why, kinds]) => {
    const items = [...kinds].map(([kind, names]) =>
      names.length === 1 ? `${kind} ${names[0]}` : `${names.length} × ${kind}`,
    );
    return paint.dim(oneLine(`Skipped: ${items.join(', ')} (${why})`));
  });
}

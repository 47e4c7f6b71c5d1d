/** What happened to live pods: the status, then the cause, then what would settle more. */

import { isTroubled } from '../../model/outcomes.js';
import { firstFew } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import type { Variable } from '../../questions/explain/environment.js';
import type { Happened } from '../../questions/explain/explain.js';
import type { Finding, Missing } from '../../questions/explain/happened/finding.js';
import type { Listing } from '../../questions/explain/happened/listing.js';
import { refusalLines } from '../outcome.js';
import { paintState, stateLabel } from '../status.js';
import { indent, leftOut, oneLine, type Palette, prose, table } from '../text.js';

const MAX_LISTED = 200;

const VERBS: Readonly<Record<Finding['state'], string>> = {
  rejected: 'was',
  pending: 'is',
  'oom-killed': 'was',
  evicted: 'was',
  preempted: 'was',
  failing: 'is',
  'resize-waits': 'has a',
  throttled: 'is',
  healthy: 'is',
  starting: 'is',
  completed: 'has',
  undecided: 'is',
};

/** These need no more than one line. */
const isPlain = ({ state }: Finding): boolean => !isTroubled({ state }) || state === 'failing' || state === 'undecided';

function statusLines({ pod, node }: Happened, finding: Finding, isFirst: boolean, paint: Palette): string[] {
  const { state, reason, message, summary } = finding;
  const place = node && isFirst ? ` ${state === 'rejected' ? 'by the kubelet of' : 'on'} ${oneLine(node)}` : '';
  const head = `${isFirst ? paint.bold(oneLine(pod)) : 'It also'} ${VERBS[state]} ${paintState(state, paint)}${place}`;
  if (isPlain(finding))
    return [
      `${head}${reason ? ` (${oneLine(reason)})` : ''}. ${oneLine(summary)}`,
      ...indent(message ? prose(message) : []),
    ];
  const words = [reason, message].filter(Boolean).join(': ');
  return [`${head}.`, ...indent(words ? prose(words) : [])];
}

export function happenedLines(happened: Happened, paint: Palette): string[] {
  const { findings, replicas, troubled = [] } = happened;
  const count =
    replicas === undefined
      ? []
      : troubled.length === 0
        ? [`None of the ${replicas} replicas is in trouble. The first:`]
        : [
            oneLine(
              `${troubled.length} of ${replicas} replicas ${troubled.length === 1 ? 'is' : 'are'} in trouble: ${firstFew(troubled, 5)}. The worst:`,
            ),
          ];
  return [...count, ...findings.flatMap((finding, index) => statusLines(happened, finding, index === 0, paint))];
}

export function causeLines({ findings }: Happened, paint: Palette): string[] {
  const texts = findings.flatMap((one) => (isPlain(one) ? [] : [one.summary, ...one.causes.map(({ text }) => text)]));
  return texts.length > 0 ? [paint.bold('Why'), ...indent(texts.flatMap((text) => prose(text)))] : [];
}

export function replayLines({ findings, problems = [] }: Happened, paint: Palette): string[] {
  const lines = [
    ...findings.flatMap(({ replay }) => (replay ? prose(replay.text) : [])),
    ...problems.flatMap((problem) =>
      refusalLines({ message: `Its node could not be set up: ${problem.message}`, problems: [problem] }, paint),
    ),
  ];
  return lines.length > 0 ? [paint.bold('Replay'), ...indent(lines)] : [];
}

export function missingLines(missing: readonly Missing[], paint: Palette): string[] {
  const facts = [...new Map(missing.map((one) => [one.command, one])).values()];
  const rows = facts.map(({ fact, command }) => [oneLine(fact), paint.cyan(oneLine(command))]);
  return rows.length > 0
    ? [`${paint.bold('Not known')} ${paint.dim('(add what the command prints to the input)')}`, ...indent(table(rows))]
    : [];
}

export function environmentLines(variables: readonly Variable[], paint: Palette): string[] {
  const rows = variables.map(({ container, name, resource, value, of, amount }) => {
    const whose = {
      container: '',
      pod: ", from the pod's limit",
      node: ", from the node's allocatable, as it has no limit",
    }[of];
    const rounded = resource.endsWith('.cpu') && amount?.endsWith('m') && `${value}m` !== amount ? ', rounded up' : '';
    return [
      container,
      value === undefined ? name : `${name}=${value}`,
      `${resource}${amount ? ` is ${amount}` : ''}${whose}${rounded}`,
    ].map(oneLine);
  });
  return rows.length > 0
    ? [
        `${paint.bold('What the containers are told')} ${paint.dim('(by resourceFieldRef, when they start)')}`,
        ...indent(table(rows)),
      ]
    : [];
}

export function listingBlocks({ pods, troubled, missing }: Listing, paint: Palette): string[][] {
  const count = troubled.reduce((sum, one) => sum + one.pods.length, 0);
  const [first] = troubled;
  if (!first)
    return [
      [`${pods === 0 ? 'No event tells of a pod' : `None of ${plural(pods, 'pod')} is`} in trouble.`],
      missingLines(missing, paint),
    ];
  const lines = troubled.slice(0, MAX_LISTED).flatMap(({ workload, pods: own, state, reason, summary }, index) => {
    const title = workload === troubled[index - 1]?.workload ? [] : [paint.bold(oneLine(workload))];
    const which = workload.startsWith('Pod ')
      ? ''
      : `, ${own.length > 1 ? `${own.length} pods such as ` : ''}${own[0]}`;
    const isNews = reason !== undefined && reason.toLowerCase() !== stateLabel(state).toLowerCase().replace('-', '');
    const head = `${paintState(state, paint)}${oneLine(`${isNews ? ` (${reason})` : ''}${which}`)}`;
    return [title[0] ? `${title[0]}: ${head}` : `  ${head}`, ...indent(prose(summary, 4), '    ')];
  });
  const more = leftOut(troubled.length - MAX_LISTED);
  return [
    [
      oneLine(
        `${count} of ${plural(pods, 'pod')} ${count === 1 ? 'is' : 'are'} in trouble, worst first. For the evidence and fixes: --pod ${first.pods[0]}`,
      ),
    ],
    [...lines, ...more],
    missingLines(missing, paint),
  ];
}

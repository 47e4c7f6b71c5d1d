/** One step of a timeline as a story: what happened, then only what changed. */
import { ownerTitle, podOfOwner } from '../model/owner.js';
import { plural } from '../model/units.js';
import type { ResizeStatus } from '../node/pod-status.js';
import type { Effect, StepResult } from '../node/step-result.js';
import type { TreeChange } from '../node/tree.js';
import { foldHugetlb, meaningOf, shownText } from './file-values.js';
import { paintOutcome, refusalLines } from './outcome.js';
import { indent, oneLine, type Palette, table } from './text.js';

type FileWrite = Extract<TreeChange, { op: 'write' }>;

const VERBS: Record<StepResult['step'], string> = {
  create: 'create',
  resize: 'resize',
  delete: 'delete',
  restartContainer: 'restart',
  restartKubelet: 'restart the kubelet as',
  setUsage: 'set the memory usage of',
};

/** Nearly every container has these, so they would drown what is particular to one. */
const COMMONPLACE = ['memory.oom.group 1', 'memory.swap.max 0', 'hugetlb.* 0'];

const named = (owner: string): string => oneLine(ownerTitle(owner));

function withMeaning(file: string, text: string): string {
  const meaning = file === 'cpuset.cpus' ? '' : meaningOf(file, text).replace(/:.*/, '');
  return meaning ? `${text} (${meaning})` : shownText(text);
}

function creationRow(owner: string, writes: readonly FileWrite[], paint: Palette): string[] {
  const values = foldHugetlb(writes.map(({ file, to }) => [file, to]))
    .filter((value) => !COMMONPLACE.includes(value.join(' ')))
    .map(([file, text]) => `${file} ${withMeaning(file, text)}`);
  return [paint.green('+'), named(owner), values.join(', ')];
}

/** In order. A new cgroup takes one row, and so do containers whose CPUs follow the shared pool together. */
function changeRows(changes: readonly TreeChange[], paint: Palette): string[][] {
  const writesOfNew = new Map<string, FileWrite[]>();
  const moves = new Map<string, number>();
  const moveOf = ({ file, from, to }: FileWrite): string => (file === 'cpuset.cpus' ? `${from}>${to}` : '');
  const shown = changes.filter((change) => {
    if (change.op === 'create') writesOfNew.set(change.owner, []);
    if (change.op !== 'write') return !/sandbox:|conmon:/.test(change.owner);
    const own = writesOfNew.get(change.owner);
    own?.push(change);
    const move = own ? '' : moveOf(change);
    if (move) moves.set(move, (moves.get(move) ?? 0) + 1);
    return !own && (moves.get(move) ?? 1) === 1;
  });
  const gone = new Set(shown.flatMap(({ op, owner }) => (op === 'remove' ? owner : [])));
  return shown.flatMap((change): string[][] => {
    const { owner } = change;
    if (change.op === 'write') {
      const { file, from, to } = change;
      const count = moves.get(moveOf(change)) ?? 1;
      const who = count > 1 ? plural(count, 'container') : named(owner);
      return [[paint.yellow('~'), who, `${file} ${withMeaning(file, from)} → ${withMeaning(file, to)}`]];
    }
    if (change.op === 'create') return [creationRow(owner, writesOfNew.get(owner) ?? [], paint)];
    return !owner.startsWith('pod:') && gone.has(`pod:${podOfOwner(owner)}`)
      ? []
      : [[paint.red('-'), named(owner), '']];
  });
}

const restartNote = (restarted: readonly string[] = []): string =>
  restarted.length > 0 ? `, restarting ${restarted.join(', ')}` : '';

function effectLines({ pod, event, restarted, ...words }: Effect, paint: Palette): string[] {
  if (event === 'resized') return [oneLine(`The waiting resize of ${pod} goes through${restartNote(restarted)}.`)];
  return [`${oneLine(pod)} is ${paint.red(event)}.`, ...indent(refusalLines(words, paint))];
}

function statusLines(status: ResizeStatus, podLevel: boolean): string[] {
  const { conditions, containerStatuses, allocatedResources, resources } = status;
  if (conditions.length === 0) return [];
  const list = (amounts: Record<string, string>): string =>
    Object.entries(amounts)
      .map((pair) => pair.join(' '))
      .join(', ') || 'none';
  const line = (who: string, allocated: Record<string, string> = {}, limits: Record<string, string> = {}): string =>
    oneLine(`${who}: allocated ${list(allocated)}; applied limits ${list(limits)}`);
  return [
    ...conditions.map(
      ({ type, reason, message }) =>
        `Condition ${type}, reason ${reason}${reason === 'Error' ? `: ${oneLine(message)}` : ''}`,
    ),
    ...(podLevel && resources ? [line('Pod', allocatedResources, resources.limits)] : []),
    ...containerStatuses.map((own) => line(`Container ${own.name}`, own.allocatedResources, own.resources.limits)),
  ];
}

/** A step's story, before it is laid out. */
export interface StepStory {
  readonly title: string;
  /** Follows the outcome: `, Guaranteed`. */
  readonly note: string;
  readonly lines: readonly string[];
  /** A sign, whose cgroup it is, and what changed. */
  readonly changes: readonly (readonly string[])[];
}

export function stepStory(result: StepResult, paint: Palette): StepStory {
  const { step, subject, qosClass, restarted, correctedPatch, status, effects, writes } = result;
  const stuck = result.outcome === 'resized' && status?.conditions.length ? ', but not yet applied' : '';
  return {
    title: oneLine(`${VERBS[step]} ${subject}`),
    note: oneLine(step === 'create' && qosClass ? `, ${qosClass}` : restartNote(restarted) + stuck),
    lines: [
      ...refusalLines(result, paint),
      ...(correctedPatch ? [`This patch is accepted: ${oneLine(JSON.stringify(correctedPatch))}`] : []),
      ...(status ? statusLines(status, result.resources?.pod !== undefined) : []),
      ...effects.flatMap((effect) => effectLines(effect, paint)),
    ],
    changes: changeRows(writes, paint),
  };
}

export function stepLines(result: StepResult, paint: Palette, number?: number): string[] {
  const { title, note, lines, changes } = stepStory(result, paint);
  const head = paint.bold(`${number === undefined ? '' : `${number}. `}${title}`);
  return [`${head}: ${paintOutcome(result.outcome, paint)}${note}`, ...indent([...lines, ...table(changes)], '   ')];
}

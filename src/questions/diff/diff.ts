/** What changes between two nodes, or two sets of pods, and why? */

import { isPreset } from '../../input/kubelet/presets.js';
import { findingSettings } from '../../input/node/choices.js';
import { lacksSettings } from '../../input/node/description.js';
import type { Counterparts, OptionsOf } from '../../input/options.js';
import { distinct, type Warning, warning } from '../../model/diagnostic.js';
import type { Input } from '../../model/files.js';
import { onlineCpus } from '../../model/machine.js';
import { podOfOwner, podOwner } from '../../model/owner.js';
import { minorAsked } from '../../model/releases.js';
import { weighStart } from '../../setup/candidates.js';
import type { SetupOptions } from '../../setup/setup.js';
import { compareFacts, type Difference } from '../compare.js';
import { summariseNode } from '../node-summary.js';
import type { PodVerdict } from '../pod-verdicts.js';
import { Blame, noteOn } from './blame.js';
import { judgeDrain } from './drain.js';
import { blamedLosses } from './losses.js';
import type { Obstacle } from './obstacles.js';
import type { Aspect, Cause, Change, Diff, PodOutcome, Start, VerdictChange } from './result.js';
import type { Side } from './side.js';
import { compareSkipped } from './skipped.js';
import type { Comparison } from './steps.js';
import { stepsOf } from './steps.js';
import { cgroupDoubts, hasOnlyDefaults, idleWorkloads, uncheckedOfIdle, uncheckedOfUpgrade } from './unchecked.js';

export type DiffOptions = OptionsOf<'diff'>;

const VERDICT_FIELDS = ['outcome', 'reason', 'qosClass'];

/** The aspects that may call for a drain. */
const NODE_CHANGES: readonly Aspect[] = ['runtime', 'kubernetes', 'machine', 'kubelet'];

const keyOf = ({ owner, field }: Difference): string => `${owner}\n${field}`;
const isVerdict = ({ field }: Difference): boolean => VERDICT_FIELDS.includes(field);

/** One step, with the facts that moved in it. */
interface Move {
  readonly blame: Blame;
  readonly moved: ReadonlyMap<string, Difference>;
}

const outcomeOf = (verdict: PodVerdict | undefined): PodOutcome | undefined =>
  verdict && { outcome: verdict.outcome, reason: verdict.reason, message: verdict.message, qosClass: verdict.qosClass };

/** Pods that stop running come first. */
function verdictChanges(
  differences: readonly Difference[],
  moves: readonly Move[],
  first: Side,
  last: Side,
): VerdictChange[] {
  const pods = new Set(differences.filter(isVerdict).flatMap(({ owner }) => podOfOwner(owner) ?? []));
  // A verdict that hangs on an unknown may have changed although it reads the same.
  for (const { name, dependsOn } of last.verdicts.values()) if (dependsOn) pods.add(name);
  const changes = [...pods].map((pod): VerdictChange => {
    const causes = moves.filter(({ moved }) =>
      VERDICT_FIELDS.some((field) => moved.has(keyOf({ owner: podOwner(pod), field }))),
    );
    const cause = causes.map(({ blame }) => blame.ofPod(pod)).join(', and ') || 'a fact that is not known';
    return { pod, before: outcomeOf(first.verdicts.get(pod)), after: outcomeOf(last.verdicts.get(pod)), cause };
  });
  const isRefused = ({ after }: VerdictChange): number => Number(after !== undefined && after.outcome !== 'admitted');
  return changes.sort((a, b) => isRefused(b) - isRefused(a));
}

/** A pod that runs on one side only has its verdict to say so, and a cgroup that is on one side only has its path. */
function valueChanges(differences: readonly Difference[], first: Side, last: Side): Difference[] {
  const isOneSided = ({ field, before, after }: Difference): boolean =>
    field === 'path' && (before === undefined || after === undefined);
  const oneSided = new Set(differences.filter(isOneSided).map(({ owner }) => owner));
  const runsOnBoth = (pod: string | undefined): boolean =>
    pod === undefined || [first, last].every(({ verdicts }) => verdicts.get(pod)?.outcome === 'admitted');
  return differences.filter(
    (difference) =>
      !isVerdict(difference) &&
      runsOnBoth(podOfOwner(difference.owner)) &&
      (difference.field === 'path' || !oneSided.has(difference.owner)),
  );
}

interface Group {
  readonly changes: Change[];
  /** By the rule that each is about. */
  readonly notes: Map<string | undefined, string>;
}

function causesIn({ blame, moved }: Move, values: readonly Difference[], moves: readonly Move[]): Cause[] {
  const groups = new Map<string, Group>();
  for (const difference of values) {
    const key = keyOf(difference);
    const inStep = moved.get(key);
    if (!inStep) continue;
    const summary = blame.ofValue(inStep);
    const group: Group = groups.get(summary) ?? { changes: [], notes: new Map() };
    groups.set(summary, group);
    const isShared = moves.some((other) => other.moved !== moved && other.moved.has(key));
    group.changes.push(isShared ? { ...difference, shared: true } : difference);
    const novel = blame.newlyRuled(inStep);
    const rule = novel?.reason?.rule.id;
    if (novel && !group.notes.has(rule)) group.notes.set(rule, noteOn(inStep.field, novel));
  }
  return [...groups].map(([summary, { changes, notes }]) => ({
    aspects: blame.step.aspects,
    summary,
    release: blame.release,
    notes: [...notes.values()],
    changes,
  }));
}

const largestFirst = (a: Cause, b: Cause): number => b.changes.length - a.changes.length;

/** Some releases list every CPU in the node's own cgroups, where others leave the file empty. No pod can tell. */
function spellsOutAllCpus({ owner, field, before, after }: Difference, { setup }: Side): boolean {
  if (field !== 'cpuset.cpus' || podOfOwner(owner) !== undefined) return false;
  return [before, after].every((cpus) => !cpus || cpus === `${onlineCpus(setup.spec.machine)}`);
}

function startOf(obstacles: readonly Obstacle[], first: Side, last: Side): Start {
  const { setup } = last;
  const [{ description }] = setup.candidates.all;
  const verdicts = [
    { value: 'the defaults', verdict: 'it starts' },
    { value: 'a gate that has been removed', verdict: 'it does not start' },
  ];
  const ofSettings = lacksSettings(description)
    ? [{ ...findingSettings(description), verdicts }]
    : weighStart(setup.candidates);
  const dependsOn = [...cgroupDoubts(first, last), ...ofSettings];
  return {
    problems: obstacles.map(({ problem, since }) => ({ ...problem, release: minorAsked(since) })),
    dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
    ...(hasOnlyDefaults(first, last) && { isOfDefaults: true }),
  };
}

/** Whoever names only a preset to go to usually means to add it to their own settings. */
function replacedFiles({ kubelet: before = [] }: SetupOptions, { kubelet: after = [] }: Counterparts): Warning[] {
  const isFile = (input: Input): boolean => typeof input !== 'string' || !isPreset(input);
  if (!before.some(isFile) || after.length === 0 || after.some(isFile)) return [];
  return [
    warning('kubelet-files-replaced', 'the second side has presets only, and none of the settings in your files', {
      at: { kind: 'flag', flag: '--to-kubelet' },
      remedy: 'To add a preset to a file, name both: --to-kubelet FILE --to-kubelet PRESET.',
    }),
  ];
}

/** `inspect` is shown the first side, and then the last. */
export function diff(comparison: Comparison, { to, ...options }: DiffOptions, inspect?: (side: Side) => void): Diff {
  const { first, steps, obstacles } = stepsOf(comparison, options, to);
  const last = steps.at(-1)?.to ?? first;
  const moves = steps.map(
    (step): Move => ({
      blame: new Blame(step),
      moved: new Map(compareFacts(step.from.facts, step.to.facts).map((difference) => [keyOf(difference), difference])),
    }),
  );
  const start = obstacles && startOf(obstacles, first, last);
  const differences = compareFacts(first.facts, last.facts).filter((one) => !(start && spellsOutAllCpus(one, last)));
  const values = valueChanges(differences, first, last);
  const byMove = moves.map((move) => causesIn(move, values, moves).sort(largestFirst));
  const causes = start ? byMove.flat() : byMove.flat().sort(largestFirst);
  const [before, after] = [summariseNode(first.node.kubelet.setup), summariseNode(last.node.kubelet.setup)];
  const verdicts = verdictChanges(differences, moves, first, last);
  const losses = blamedLosses(
    first,
    moves.map(({ blame }) => blame),
  );
  const { skipped, uncompared } = compareSkipped(first.setup, last.setup);
  const same = [start?.problems ?? [], start?.dependsOn ?? [], differences, verdicts, losses, uncompared].every(
    ({ length }) => length === 0,
  );
  const idle = idleWorkloads(first, last);
  const unchecked = [
    ...uncheckedOfIdle(idle, last),
    ...(start ? uncheckedOfUpgrade(first, last, to.runtime !== undefined) : []),
  ];
  const reach = idle.length > 0 ? 'some pods' : first.verdicts.size + last.verdicts.size > 0 ? 'all pods' : 'no pods';
  for (const side of [first, last]) inspect?.(side);
  // Last of all, since it restarts the first side's kubelet.
  const newNode = steps.findLast(({ aspects }) => aspects.some((aspect) => NODE_CHANGES.includes(aspect)))?.to;
  const drain = newNode && judgeDrain(first, newNode);
  const warnings = distinct([...replacedFiles(options, to), ...first.warnings, ...last.warnings]);
  return {
    same,
    before,
    after,
    start,
    losses,
    verdicts,
    drain,
    causes,
    uncompared,
    reach,
    unchecked,
    skipped,
    warnings,
  };
}

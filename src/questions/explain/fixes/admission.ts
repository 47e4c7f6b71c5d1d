/** The search for changes that get a refused pod admitted. */
import { firstFew } from '../../../model/phrases.js';
import { podKey } from '../../../pod/pod.js';
import { topologyRequest } from '../manager-causes.js';
import { misalignmentCauses } from '../topology-causes.js';
import { listText } from '../words.js';
import { type Fix, fixOf, placementText } from './fix.js';
import { podAlternatives } from './pod-alternatives.js';
import { lastResortAlternatives, settingsAlternatives } from './settings-alternatives.js';
import type { Probe } from './shrinking.js';
import { type Alternatives, leanest, type Occupant, type Suggestion } from './suggestion.js';
import type { Arrival, FixOutcome, Success, Trying } from './trial.js';

const MAX_REMOVALS = 3;
const MAX_DISPLACING = 3;
/** Removals that admit the pod but cost a later one its place; past this many the search gives up on them. */
const MAX_FAILED_REMOVALS = 12;
/** Where no one change is enough: how many may be combined, how many such fixes are wanted, and how many trials they get. */
const MAX_STEPS = 4;
const MAX_COMBINED = 2;
const MAX_COMBINING_TRIALS = 200;

const GO_FIRST: Suggestion = {
  kind: 'order',
  summary: 'Create this pod before the others.',
  cost: 'Nothing in Kubernetes keeps that order when pods are created again.',
  goesFirst: true,
};

function removal({ uid, key }: Occupant, entirely: boolean): Suggestion {
  const summary = entirely
    ? `Delete pod ${key}, or keep it off this node.`
    : `Delete pod ${key} just before this one arrives.`;
  return { kind: 'remove-pod', summary, removes: { uid, key, entirely } };
}

/** `suspects` names pods in the order that they should be tried; the rest follow. One replica stands for its workload. */
function removalFixes(trials: Trying, { before, pod }: Arrival, suspects: readonly string[]): Fix[] {
  const ranks = new Map(suspects.map((key, rank) => [key, rank]));
  const rankOf = ({ key }: Occupant): number => ranks.get(key) ?? suspects.length;
  const occupants = [
    ...before.pods().map((other) => ({ uid: other.uid, key: podKey(other), spec: other.spec })),
    ...[...before.active.unlisted].map(([uid, held]) => ({ uid, key: uid, spec: held })),
  ];
  const fixes: Fix[] = [];
  const removedSpecs = new Set<unknown>();
  const atAPrice: Fix[] = [];
  let failures = 0;
  for (const other of occupants.sort((a, b) => rankOf(a) - rankOf(b))) {
    if (fixes.length === MAX_REMOVALS || failures === MAX_FAILED_REMOVALS) break;
    if (removedSpecs.has(other.spec)) continue;
    const without = before.fork();
    without.remove(other.uid);
    if (without.admit(pod).outcome !== 'admitted') continue;
    const trial = trials.run([removal(other, false)]);
    if (trial.outcome !== 'works') {
      if (admits(trial) && failures === 0) atAPrice.push(admittedBy([removal(other, false)], trial));
      failures++;
      continue;
    }
    removedSpecs.add(other.spec);
    fixes.push(admittedBy([removal(other, trials.run([removal(other, true)]).outcome === 'works')], trial));
  }
  return fixes.length > 0 ? fixes : atAPrice;
}

function admittedBy(changes: readonly Suggestion[], { after, pod, lost, left, isPlaced }: Success): Fix {
  const displaces = lost.map(podKey);
  const instead =
    lost.length === 0 ? '' : ` But ${listText(displaces)} then ${lost.length === 1 ? 'does' : 'do'} not run.`;
  const rest =
    left.length === 0
      ? ''
      : ` Of its replicas, ${firstFew(left.map(podKey), 3)} still ${left.length === 1 ? 'does' : 'do'} not run.`;
  const fix = fixOf(changes, `The pod is admitted${isPlaced ? placementText(after, pod) : ''}.${instead}${rest}`);
  return lost.length === 0 ? fix : { ...fix, displaces };
}

/** What a refusal is about, so that a change that only moves on to the next obstacle can be told from one that does nothing. */
function obstacleOf({ before, pod, admission }: Arrival): string {
  if (admission.outcome !== 'rejected') return admission.outcome;
  const { reason, evidence, sysctl } = admission;
  if (!evidence) return sysctl ?? reason;
  const { cause, container, offers } = evidence;
  const causes = cause.kind === 'misaligned' ? misalignmentCauses(topologyRequest(before, pod, container, offers)) : [];
  return `${cause.kind} ${container} ${causes.map(({ resource }) => resource)}`;
}

const lossOf = ({ displaces }: Fix): number => displaces?.length ?? 0;

const admits = (trial: FixOutcome): trial is Success => trial.outcome === 'works' || trial.outcome === 'displaces';

/** A change to a PerformanceProfile reboots every node that it selects, so there the pod's own comes first. */
function* ownAlternatives(arrival: Arrival, probe: Probe): Generator<Alternatives> {
  const [ofNode, ofPod] = [settingsAlternatives(arrival), podAlternatives(arrival, probe)];
  for (const some of arrival.before.setup.runtime.profile ? [ofPod, ofNode] : [ofNode, ofPod]) yield* some;
}

/** For each list of alternatives its first change that works or, failing that, its first that admits the pod at a price. */
function singleFixes(trials: Trying, lists: Iterable<Alternatives>): Fix[] {
  return [...lists].flatMap((alternatives) => {
    let atAPrice: Fix | undefined;
    for (const change of alternatives) {
      const trial = trials.run([change]);
      if (trial.outcome === 'works') return admittedBy([change], trial);
      if (admits(trial)) atAPrice ??= admittedBy([change], trial);
    }
    return atAPrice ?? [];
  });
}

/** Removes one obstacle after another, depth first. */
function combinedFixes(trials: Trying, first: Arrival): Fix[] {
  const found: Suggestion[][] = [];
  let budget = MAX_COMBINING_TRIALS;
  const search = (earlier: readonly Suggestion[], arrival: Arrival, seen: readonly string[]): boolean => {
    const run = (change: Suggestion): FixOutcome =>
      budget-- > 0 ? trials.run([...earlier, change]) : { outcome: 'disruptive' };
    const movesOn = (trial: FixOutcome): boolean =>
      trial.outcome === 'refused' && earlier.length + 1 < MAX_STEPS && !seen.includes(obstacleOf(trial));
    const probe = (change: Suggestion): FixOutcome['outcome'] => {
      const trial = run(change);
      return movesOn(trial) ? 'works' : trial.outcome;
    };
    for (const alternatives of ownAlternatives(arrival, probe)) {
      for (const change of alternatives) {
        const [changes, trial] = [[...earlier, change], run(change)];
        if (admits(trial)) found.push(changes);
        else if (
          trial.outcome !== 'refused' ||
          !movesOn(trial) ||
          !search(changes, trial, [...seen, obstacleOf(trial)])
        )
          continue;
        if (earlier.length > 0 || found.length === MAX_COMBINED) return true;
        break;
      }
    }
    return false;
  };
  search([], first, [obstacleOf(first)]);
  const costOf = (changes: readonly Suggestion[]): number => {
    const trial = trials.run(changes);
    return admits(trial) ? trial.lost.length : Number.POSITIVE_INFINITY;
  };
  const worst = Math.max(...found.map(costOf));
  return leanest(found, (changes) => costOf(changes) <= worst).flatMap((changes) => {
    const trial = trials.run(changes);
    return admits(trial) ? admittedBy(changes, trial) : [];
  });
}

/**
 * Smallest first: settings that leave the pod alone, then its manifest, then other pods, then giving up a feature.
 * Those that cost a later pod its place come last.
 */
export function admissionFixes(trials: Trying, arrival: Arrival, suspects: readonly string[]): Fix[] {
  const own = singleFixes(
    trials,
    ownAlternatives(arrival, (change) => trials.run([change]).outcome),
  );
  const all = [
    ...(own.length > 0 ? own : combinedFixes(trials, arrival)),
    ...singleFixes(trials, [[GO_FIRST]]).filter(({ displaces }) => !displaces),
    ...removalFixes(trials, arrival, suspects),
    ...singleFixes(trials, lastResortAlternatives(arrival)),
  ];
  return [
    ...all.filter(({ displaces }) => !displaces),
    ...all
      .filter(({ displaces }) => displaces)
      .sort((a, b) => lossOf(a) - lossOf(b))
      .slice(0, MAX_DISPLACING),
  ];
}

/** Why would the node do that? */

import type { OptionsOf } from '../../input/options.js';
import { allocatableList } from '../../kubelet/allocatable.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import { distinct, KubeletStartError, type Problem, refuse, type Warning } from '../../model/diagnostic.js';
import { runs } from '../../model/outcomes.js';
import { didYouMean } from '../../model/suggest.js';
import type { Dependence } from '../../model/unknowns.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import type { StepResult } from '../../node/step-result.js';
import { type Pod, podKey } from '../../pod/pod.js';
import { weighStart } from '../../setup/candidates.js';
import type { Played } from '../../setup/play.js';
import { play, playSetup } from '../../setup/play.js';
import { selectReplicas } from '../../setup/select.js';
import { narrowedTo, type Setup, setupOf } from '../../setup/setup.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { globMatcher } from '../../util/glob.js';
import type { Setback } from '../fit/result.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import { type PodVerdict, podVerdicts } from '../pod-verdicts.js';
import { resizeSteps } from '../render.js';
import { type MayLackPods, unknownPodFields } from '../unknown-pods.js';
import { explainEnvironment, type Variable } from './environment.js';
import { admissionFixes } from './fixes/admission.js';
import type { Fix } from './fixes/fix.js';
import { pinningFixes } from './fixes/pinning.js';
import { startFixes } from './fixes/start.js';
import { Trials, type Trying } from './fixes/trial.js';
import type { Finding } from './happened/finding.js';
import type { Listing } from './happened/listing.js';
import { explainPlacement, type PlacementExplanation } from './placement.js';
import { explainQos, type QosExplanation } from './qos.js';
import { explainRejection, type RejectionExplanation } from './rejection.js';
import { explainResize } from './resize.js';
import {
  type ExplainedCgroup,
  type ExplainedValue,
  explainAllocatable,
  explainNodeCgroups,
  explainPodCgroups,
} from './values.js';

export type ExplainOptions = OptionsOf<'explain'>;

/** What became of one live pod. */
export interface Happened {
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  readonly node?: string | undefined;
  /** Worst first. */
  readonly findings: readonly Finding[];
  /** Where a workload was named: how many pods it has, and those in trouble. */
  readonly replicas?: number;
  readonly troubled?: readonly string[];
  /** Why its node could not be set up for a replay. */
  readonly problems?: readonly Problem[];
}

export interface Explanation extends MayLackPods {
  /** The kubelet starts, and the pod in question runs; if there is none, every pod does. */
  readonly ok: boolean;
  readonly happened?: Happened;
  /** For live pods, when none is named. */
  readonly listing?: Listing;
  /** No more than what happened was asked for, so the text leaves out the node and the values. */
  readonly isBrief?: boolean;
  /** Of a scenario: the step in question, from 1, with each replica as a step. */
  readonly step?: number;
  readonly resize?: Omit<StepResult, 'writes'>;
  /** For a Pending pod: what stops it on each node. */
  readonly scheduling?: Setback | undefined;
  readonly environment?: readonly Variable[] | undefined;
  /** Why the kubelet does not start. There is then no `node`, and nothing else but `fixes`. */
  readonly startProblems?: readonly Problem[];
  readonly node?: NodeSummary;
  readonly pod?: PodVerdict;
  /** With no pods: the unknown facts that decide whether the kubelet starts. */
  readonly startDependsOn?: readonly Dependence[];
  /** Those that do not run, as `NAMESPACE/NAME`: of all pods if none is in question, or of its replicas if several. */
  readonly notRunning?: readonly string[];
  readonly placement?: PlacementExplanation;
  readonly rejection?: RejectionExplanation;
  /** Each was tried and works. Smallest first. */
  readonly fixes: readonly Fix[];
  readonly qos?: QosExplanation;
  readonly cgroups: readonly ExplainedCgroup[];
  /** From capacity down to allocatable, when no pod is named. */
  readonly allocatable: readonly ExplainedValue[];
  readonly warnings: readonly Warning[];
}

function onlyFiles(cgroups: readonly ExplainedCgroup[], glob: string, hasPod: boolean): ExplainedCgroup[] {
  const matches = globMatcher(glob);
  const kept = cgroups
    .map((cgroup) => ({ ...cgroup, values: cgroup.values.filter(({ field }) => matches(field)) }))
    .filter(({ values }) => values.length > 0);
  if (kept.length > 0 || cgroups.length === 0) return kept;
  const known = new Set(cgroups.flatMap(({ values }) => values.map(({ field }) => field)));
  const remedy = `${hasPod ? '' : "For a pod's files, name it with --pod. "}${didYouMean(glob, known)}`;
  return refuse(`no file ${hasPod ? '' : 'of the node '}matches "${glob}"`, {
    at: { kind: 'flag', flag: '--file' },
    remedy,
  });
}

type Decision = Pick<Explanation, 'placement' | 'rejection' | 'fixes'>;

/** What the kubelet decided about one pod, and what would change that. */
export function explainDecision(setup: Setup, { node, results }: Played, subject: Pod): Decision {
  // Pods that their claims keep from the node never meet its kubelet.
  const denied = new Set(results.flatMap((result) => (result.claims ? result.subject : [])));
  if (denied.has(podKey(subject))) return { fixes: [] };
  const trials = new Trials({ ...setup, pods: setup.pods.filter((pod) => !denied.has(podKey(pod))) }, subject);
  return decisionOf(trials, node.kubelet, subject);
}

export function decisionOf(trials: Trying, kubelet: Kubelet, subject: Pod): Decision {
  const running = kubelet.active.get(subject.uid)?.allocated;
  if (running) {
    return {
      placement: explainPlacement(kubelet, running, trials.wasRunning),
      fixes: pinningFixes(trials, kubelet, running),
    };
  }
  const asItWas = trials.run([]);
  if (asItWas.outcome !== 'refused') return { fixes: [] };
  const { before, pod, admission } = asItWas;
  const rejection = admission.outcome === 'rejected' ? explainRejection(before, pod, admission) : undefined;
  return { rejection, fixes: admissionFixes(trials, asItWas, rejection?.inTheWay.map((holder) => holder.pod) ?? []) };
}

/** `verdicts` are those of every pod in question, which with `each` are on other nodes too. */
export function explainPlayed(
  decide: (subject: Pod) => Decision,
  played: Played,
  subject: Pod | undefined,
  verdicts: readonly PodVerdict[],
  { pod: name, file }: ExplainOptions,
): Omit<Explanation, 'warnings'> {
  const { node } = played;
  const key = subject && podKey(subject);
  const pod = verdicts.find((verdict) => verdict.name === key);
  const isAdmitted = (pod?.outcome ?? 'admitted') === 'admitted';
  const stored = key === undefined ? undefined : node.admitter.get(key);
  const showsNode = name === undefined && isAdmitted;
  const cgroups = [
    ...(key === undefined || pod?.dependsOn ? [] : explainPodCgroups(node, key)),
    ...(showsNode ? explainNodeCgroups(node) : []),
  ];
  const notRunning = verdicts.flatMap((verdict) => (runs(verdict) ? [] : verdict.name));
  const isDecided = subject && !pod?.dependsOn && !(isAdmitted && file !== undefined);
  const summary = summariseNode(node.kubelet.setup, node.claims.assumptions);
  const environment =
    stored && file === undefined
      ? explainEnvironment(stored.spec, summary.example ? undefined : allocatableList(node.kubelet.setup.resources))
      : [];
  return {
    ok: notRunning.length === 0,
    node: summary,
    environment: environment.length > 0 ? environment : undefined,
    pod,
    notRunning: pod && notRunning.length < 2 ? undefined : notRunning,
    ...(isDecided ? decide(subject) : { fixes: [] }),
    qos: stored && isAdmitted && file === undefined ? explainQos(stored, node.kubelet.setup.config.gates) : undefined,
    cgroups: file === undefined ? cgroups : onlyFiles(cgroups, file, pod !== undefined),
    allocatable: showsNode && file === undefined ? explainAllocatable(node) : [],
  };
}

/** A name covers all its replicas, and the first that does not run speaks for them. */
export function explainSetup(all: Setup, options: ExplainOptions, decide = explainDecision): Explanation {
  const { pod: name } = options;
  const named = name === undefined ? all.pods : selectReplicas(all.pods, name, { kind: 'flag', flag: '--pod' });
  const setup = all.each ? { ...all, pods: named } : all;
  const hasSubject = name !== undefined || named.length === 1;
  const keys = new Set(named.map(podKey));
  const readings = play(setup, (played, alone) => ({
    played: hasSubject || !alone ? played : undefined,
    verdicts: podVerdicts(played.node, played.results).filter((verdict) => keys.has(verdict.name)),
    warnings: played.warnings,
  }));
  const verdicts = readings.flatMap((reading) => reading.verdicts);
  const chosen = hasSubject ? (verdicts.find((verdict) => !runs(verdict)) ?? verdicts[0]) : undefined;
  const subject = named.find((pod) => podKey(pod) === chosen?.name);
  const { played } = readings.find((reading) => chosen && reading.verdicts.includes(chosen)) ?? readings[0];
  const own = setup.each && subject ? { ...setup, pods: [subject] } : setup;
  const startDependsOn = setup.pods.length === 0 ? weighStart(setup.candidates) : [];
  return {
    ...explainPlayed((pod) => decide(own, played as Played, pod), played as Played, subject, verdicts, options),
    ...unknownPodFields(all),
    ...(startDependsOn.length > 0 && { ok: false, startDependsOn }),
    warnings: distinct(readings.flatMap(({ warnings }) => warnings)),
  };
}

/** Adds what came of a resize. `nodes` are those that the description could be of, each just after it. */
export function withResize(
  base: Explanation,
  { writes: _, ...resize }: StepResult,
  [node, ...others]: readonly EmulatedNode[],
): Explanation {
  const desired = node?.admitter.get(resize.subject);
  const ok = base.ok && resize.ok;
  if (resize.ok) return { ...base, ok, resize };
  const bare = { ...base, ok, resize, placement: undefined, qos: undefined, environment: undefined, cgroups: [] };
  if (base.rejection || !node || !desired || !node.kubelet.pendingResize(desired.uid) || resize.dependsOn)
    return { ...bare, fixes: base.rejection ? base.fixes : [] };
  return {
    ...bare,
    ...explainResize([node.kubelet, ...others.map(({ kubelet }) => kubelet)], desired, resize.message ?? ''),
  };
}

function explainResizing(setup: Setup, options: ExplainOptions): Explanation {
  const warnings: Warning[] = [];
  const steps = resizeSteps(setup, options, warnings);
  const played = playSetup(setup, steps);
  const result = played.results.at(-1) as StepResult;
  const name =
    options.pod === undefined
      ? result.subject
      : podKey(selectReplicas(setup.pods, options.pod, { kind: 'flag', flag: '--pod' })[0]);
  const subject = setup.pods.find((pod) => podKey(pod) === name);
  const verdicts = podVerdicts(played.node, played.results).filter((verdict) => verdict.name === name);
  const decide = (pod: Pod): Decision => {
    const decision = explainDecision(setup, played, pod);
    // Those changes were tried at the old size.
    return decision.placement ? { ...decision, fixes: [] } : decision;
  };
  const base = explainPlayed(decide, played, subject, verdicts, { ...options, pod: name });
  const others = result.ok
    ? []
    : setup.candidates.all.slice(1).map((one) => playSetup(narrowedTo(setup, one), steps).node);
  return withResize({ ...base, warnings: distinct([...warnings, ...played.warnings]) }, result, [
    played.node,
    ...others,
  ]);
}

/** What the node would do with these pods, whatever their statuses say. */
export function predict(snapshot: Snapshot, options: ExplainOptions): Explanation {
  const setup = setupOf(snapshot, { ...options, pod: undefined }, options.pod ?? options.resize);
  try {
    return (options.resize ?? options.patch) === undefined
      ? explainSetup(setup, options)
      : explainResizing(setup, options);
  } catch (error) {
    if (!(error instanceof KubeletStartError)) throw error;
    const { problems } = error;
    const fixes = startFixes(setup, problems);
    return { ok: false, startProblems: problems, fixes, cgroups: [], allocatable: [], warnings: setup.warnings };
  }
}

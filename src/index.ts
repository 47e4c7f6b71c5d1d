/**
 * The library (docs/library.md). A question takes options and returns a result, or throws an InputError; a `format…`
 * function turns the result into text. Whatever is exported here is kept in every later release.
 */

import { cpuClock, hostFiles, writeFileAtomically } from '#host';
import { type HintMerge, type MergedHint, mergeTopologyHints as mergeTopologyHintsIn } from './allocator/explicit.js';
import type { Undecided } from './allocator/hints.js';
import { askPrometheus } from './host/prometheus.js';
import { machineInfoOf } from './input/machine/machine-info.js';
import { checkedFor } from './input/options.js';
import { type CgroupFs, type CgroupFsOptions, createCgroupFs as createCgroupFsIn } from './kernel/cgroupfs.js';
import type { InputError } from './model/diagnostic.js';
import type { Files } from './model/files.js';
import { checked } from './model/options.js';
import { type BenchOptions, type BenchResult, bench as benchIn } from './questions/bench/bench.js';
import { type CheckOptions, type CheckResult, check as checkIn, type SaveGolden } from './questions/check/check.js';
import { type InitFixtureOptions, initFixture as initFixtureIn } from './questions/check/init.js';
import { renderedFacts } from './questions/compare.js';
import { type DiffOptions, diff as diffIn } from './questions/diff/diff.js';
import type { Diff } from './questions/diff/result.js';
import { readComparison } from './questions/diff/steps.js';
import { type Endpoints, type EndpointsOptions, endpoints as endpointsIn } from './questions/endpoints.js';
import { explain as explainIn } from './questions/explain/answer.js';
import type { ExplainOptions, Explanation } from './questions/explain/explain.js';
import { fit as fitIn } from './questions/fit/fit.js';
import type { FitOptions } from './questions/fit/inputs.js';
import { readFitSnapshot } from './questions/fit/offers.js';
import type { FitResult } from './questions/fit/result.js';
import {
  type InstanceTypes,
  type InstanceTypesOptions,
  instanceTypes as instanceTypesIn,
} from './questions/instance-types.js';
import {
  describeMachine as describeMachineIn,
  type MachineOptions,
  type MachinePreset,
  type MachineResult,
  machinePresets as machinePresetsIn,
} from './questions/machine.js';
import { type Rendering, type RenderOptions, render as renderIn } from './questions/render.js';
import { type DiffReport, diffReport as diffReportIn } from './questions/report/diff.js';
import { type RenderReport, renderReport as renderReportIn } from './questions/report/render.js';
import { type RunReport, runReports as runReportsIn } from './questions/report/run.js';
import { type SimulateReport, simulateReport as simulateReportIn } from './questions/report/simulate.js';
import { type TuneReport, tuneReport as tuneReportIn } from './questions/report/tune.js';
import { type RunOptions, run as runIn, type Timeline } from './questions/run.js';
import {
  type CgroupSimulation,
  type CgroupSimulationOptions,
  simulateCgroups as simulateCgroupsIn,
} from './questions/simulate/cgroups.js';
import { type SimulateOptions, type Simulation, simulate as simulateIn } from './questions/simulate/simulate.js';
import { type TuneOptions, type Tuning, tune as tuneIn } from './questions/tune/tune.js';
import { type FetchedUsage, type FetchUsageOptions, fetchUsage as fetchUsageIn } from './questions/tune/usage/fetch.js';
import { type Verification, type VerifyOptions, verify as verifyIn } from './questions/verify/verify.js';
import { readSnapshot } from './setup/snapshot.js';
import { benchText } from './views/bench.js';
import type { FindingOptions } from './views/check/findings.js';
import { checkGithub } from './views/check/github.js';
import { checkJunit } from './views/check/junit.js';
import { checkSarif } from './views/check/sarif.js';
import { checkText } from './views/check/text.js';
import { diffMarkdown } from './views/diff/markdown.js';
import type { DiffViewOptions } from './views/diff/rows.js';
import { diffText } from './views/diff/text.js';
import { explanationText } from './views/explain/explanation.js';
import { fitText } from './views/fit/fit.js';
import { formatFacts } from './views/flat.js';
import { type FormatOptions, formatOf, wantsJson } from './views/format.js';
import { type Report, reportHtml } from './views/html/report.js';
import { instanceTypesText } from './views/instance-types.js';
import { machineText, presetsText } from './views/machine.js';
import { renderingJson, renderingText } from './views/render/render.js';
import { cgroupSimulationText, simulationJson, simulationText } from './views/simulate/simulation.js';
import { json } from './views/text.js';
import { timelineJson, timelineText } from './views/timeline.js';
import { patchesText } from './views/tune/patches.js';
import { configurationText, policiesText } from './views/tune/policies.js';
import { usageText } from './views/tune/usage.js';
import { verificationText } from './views/verify.js';

export { writeTree } from '#host';
export type { TopologyHint } from './allocator/explicit.js';
export type { NodeOptions } from './input/options.js';
export { CAPTURE_SCRIPT } from './input/state/script.js';
export { type Diagnostic, InputError, type Problem, type Warning } from './model/diagnostic.js';
export type { Files, Input, TextFile } from './model/files.js';
export type { Location } from './model/source.js';
export { WARNINGS, type WarningId } from './model/warnings.js';
export type { StepResult } from './node/step-result.js';
export type { FixtureResult } from './questions/check/check.js';
export type { PodVerdict } from './questions/pod-verdicts.js';
export { formatDiagnostics } from './views/diagnostics.js';
export { printable } from './views/text.js';
export type {
  BenchOptions,
  BenchResult,
  CgroupFs,
  CgroupFsOptions,
  CgroupSimulation,
  CgroupSimulationOptions,
  CheckOptions,
  CheckResult,
  Diff,
  DiffOptions,
  DiffReport,
  Endpoints,
  EndpointsOptions,
  ExplainOptions,
  Explanation,
  FetchedUsage,
  FetchUsageOptions,
  FitOptions,
  FitResult,
  FormatOptions,
  HintMerge,
  InitFixtureOptions,
  InstanceTypes,
  InstanceTypesOptions,
  MachineOptions,
  MachinePreset,
  MachineResult,
  MergedHint,
  Rendering,
  RenderOptions,
  RenderReport,
  Report,
  RunOptions,
  RunReport,
  SimulateOptions,
  SimulateReport,
  Simulation,
  Timeline,
  TuneOptions,
  TuneReport,
  Tuning,
  Undecided,
  Verification,
  VerifyOptions,
};

// cgplan render

/** What a node does with a set of pods. */
export function render(options: RenderOptions, files: Files = hostFiles): Rendering {
  return renderIn(readSnapshot(checkedFor('render', options), files), options);
}

export function formatRendering(rendering: Rendering, options: FormatOptions<'flat' | 'json'> = {}): string {
  const format = formatOf('formatRendering', options, ['flat', 'json']);
  if (format === 'flat') return formatFacts(renderedFacts(rendering));
  return format === 'json' ? renderingJson(rendering) : renderingText(rendering, options);
}

// cgplan explain

/** What happened to live pods; and why each value, placement or rejection is what it is. */
export function explain(options: ExplainOptions, files: Files = hostFiles): Explanation {
  return explainIn(checkedFor('explain', options), files);
}

export function formatExplanation(explanation: Explanation, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatExplanation', options) ? json(explanation) : explanationText(explanation, options);
}

// cgplan check

const saveGolden: SaveGolden = (path, facts) => writeFileAtomically(path, formatFacts(facts));

/** Holds fixtures against their goldens and assertions. Throws if a folder has no fixture at all. */
export function check(options: CheckOptions): CheckResult {
  return checkIn(checkedFor('check', options), hostFiles, saveGolden);
}

/** Writes a new fixture, with its golden. */
export function initFixture(options: InitFixtureOptions): CheckResult {
  checkedFor('initFixture', options);
  return initFixtureIn(options, hostFiles, writeFileAtomically, saveGolden);
}

export function formatCheck(
  result: CheckResult,
  options: FormatOptions<'json' | 'junit' | 'sarif' | 'github'> & FindingOptions = {},
): string {
  const format = formatOf('formatCheck', options, ['json', 'junit', 'sarif', 'github'], {
    pathOf: { kind: 'function' },
  });
  if (format === 'sarif') return checkSarif(result, options);
  if (format === 'github') return checkGithub(result, options);
  if (format === 'junit') return checkJunit(result);
  return format === 'json' ? json(result) : checkText(result, options);
}

// cgplan diff

/** What changes from `options` to `options.to`, grouped by cause, and whether that needs a drain. */
export function diff(options: DiffOptions, files: Files = hostFiles): Diff {
  return diffIn(readComparison(checkedFor('diff', options), options.to, files), options);
}

export function formatDiff(result: Diff, options: FormatOptions<'json' | 'markdown'> & DiffViewOptions = {}): string {
  const format = formatOf('formatDiff', options, ['json', 'markdown'], { all: { kind: 'boolean' } });
  if (format === 'markdown') return diffMarkdown(result, options);
  return format === 'json' ? json(result) : diffText(result, options);
}

// cgplan run

/** Plays scenarios lazily. One that cannot be read or started is yielded as its error. */
export function run(options: RunOptions, files: Files = hostFiles): Iterable<Timeline | InputError> {
  return runIn(checkedFor('run', options), files);
}

/** Plays the timeline's steps as the pieces are read. */
export function formatTimeline(timeline: Timeline, options: FormatOptions<'json' | 'jsonl'> = {}): Iterable<string> {
  const format = formatOf('formatTimeline', options, ['json', 'jsonl']);
  return format === 'text' ? timelineText(timeline, options) : timelineJson(timeline, format === 'json' ? '\n' : '');
}

// cgplan fit

/** Where a cluster's scheduler puts each pod, what the kubelets say to that, and what room is left. */
export function fit(options: FitOptions, files: Files = hostFiles): FitResult {
  return fitIn(readFitSnapshot(checkedFor('fit', options), files), options);
}

export function formatFit(result: FitResult, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatFit', options) ? json(result) : fitText(result, options);
}

// cgplan simulate

/** What a load does to the pods over time: throttling, reclaim, OOM kills and evictions. */
export function simulate(options: SimulateOptions, files: Files = hostFiles): Simulation {
  return simulateIn(readSnapshot(checkedFor('simulate', options), files), options, files);
}

export function formatSimulation(simulation: Simulation, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatSimulation', options) ? simulationJson(simulation) : simulationText(simulation, options);
}

/** The same model of the kernel, on a bare cgroup tree. */
export function simulateCgroups(options: CgroupSimulationOptions, files: Files = hostFiles): CgroupSimulation {
  checkedFor('simulateCgroups', options);
  return simulateCgroupsIn(options, files);
}

export function formatCgroupSimulation(simulation: CgroupSimulation, options: FormatOptions<'json'> = {}): string {
  if (wantsJson('formatCgroupSimulation', options)) return simulationJson(simulation);
  return cgroupSimulationText(simulation, options);
}

// cgplan tune

/** Requests and limits from measured usage or, with `policies`, kubelet settings. Each is tried on the node. */
export function tune(options: TuneOptions, files: Files = hostFiles): Tuning {
  return tuneIn(readSnapshot(checkedFor('tune', options), files), options, files);
}

export function formatTuning(tuning: Tuning, options: FormatOptions<'json' | 'patch'> = {}): string {
  const format = formatOf('formatTuning', options, ['json', 'patch']);
  if (format === 'json') return json(tuning);
  if (tuning.question === 'policies')
    return format === 'patch' ? configurationText(tuning) : policiesText(tuning, options);
  return format === 'patch' ? patchesText(tuning) : usageText(tuning, options);
}

/** Asks each Prometheus in `usage` about the manifests' workloads. Spread the result into the options of `tune` or `simulate`. */
export async function fetchUsage(options: FetchUsageOptions, files: Files = hostFiles): Promise<FetchedUsage> {
  return fetchUsageIn(checkedFor('fetchUsage', options), files, askPrometheus, Date.now() / 1000);
}

// cgplan machine

/** One machine from presets, files, specs and captures. */
export function describeMachine(options: MachineOptions, files: Files = hostFiles): MachineResult {
  return describeMachineIn(checkedFor('describeMachine', options), files);
}

/** The JSON is cAdvisor's MachineInfo, and reads back as the same machine. */
export function formatMachine({ machine }: MachineResult, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatMachine', options) ? json(machineInfoOf(machine)) : machineText(machine, options);
}

/** The instance types that `machine` names or matches, as in `m6i.*`, with what each offers under `kubelet`. */
export function instanceTypes(options: InstanceTypesOptions, files: Files = hostFiles): InstanceTypes {
  return instanceTypesIn(checkedFor('instanceTypes', options), files);
}

export function formatInstanceTypes(result: InstanceTypes, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatInstanceTypes', options) ? json(result) : instanceTypesText(result, options);
}

/** The built-in machines, smallest first. */
export function machinePresets(): MachinePreset[] {
  return machinePresetsIn(hostFiles);
}

export function formatMachinePresets(presets: readonly MachinePreset[], options: FormatOptions<'json'> = {}): string {
  if (!wantsJson('formatMachinePresets', options)) return presetsText(presets, options);
  return json({
    presets: presets.map(({ name, about, machine }) => ({ name, about, machine: machineInfoOf(machine) })),
  });
}

// cgplan verify

/** Compares a node that `CAPTURE_SCRIPT` captured with the prediction. */
export function verify(options: VerifyOptions, files: Files = hostFiles): Verification {
  const { capture, state = [] } = checkedFor('verify', options);
  return verifyIn(readSnapshot({ ...options, state: [capture, ...state] }, files), options);
}

export function formatVerification(verification: Verification, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatVerification', options) ? json(verification) : verificationText(verification, options);
}

// cgplan serve

/** What a kubelet's PodResources API and metrics say after manifests or a scenario. `cgplan/serve` serves it. */
export function endpoints(options: EndpointsOptions, files: Files = hostFiles): Endpoints {
  return endpointsIn(checkedFor('endpoints', options), files);
}

// cgplan bench

/** The allocator's speed, in this process's CPU time, and the quality of its placements. */
export async function bench(options: BenchOptions, files: Files = hostFiles): Promise<BenchResult> {
  return benchIn(checkedFor('bench', options), files, cpuClock);
}

export function formatBench(result: BenchResult, options: FormatOptions<'json'> = {}): string {
  return wantsJson('formatBench', options) ? json(result) : benchText(result, options);
}

// --output html

/** `render`, with the reason of every value. */
export function renderReport(options: RenderOptions, files: Files = hostFiles): RenderReport {
  return renderReportIn(readSnapshot(checkedFor('render', options, 'renderReport'), files), options);
}

/** `diff`, with both sides whole. */
export function diffReport(options: DiffOptions, files: Files = hostFiles): DiffReport {
  return diffReportIn(readComparison(checkedFor('diff', options, 'diffReport'), options.to, files), options);
}

/** `run`, with the reason of every value at every step. */
export function runReports(options: RunOptions, files: Files = hostFiles): Iterable<RunReport | InputError> {
  return runReportsIn(checkedFor('run', options, 'runReports'), files);
}

/** `simulate`, with the node as it was before the load. */
export function simulateReport(options: SimulateOptions, files: Files = hostFiles): SimulateReport {
  return simulateReportIn(readSnapshot(checkedFor('simulate', options, 'simulateReport'), files), options, files);
}

/** `tune`, with the command line that gives it. */
export function tuneReport(options: TuneOptions, files: Files = hostFiles): TuneReport {
  return tuneReportIn(readSnapshot(checkedFor('tune', options, 'tuneReport'), files), options, files);
}

/** An HTML document that needs no other file. Given several reports, it has a menu of them. */
export function formatReport(reports: Report | Iterable<Report>, options: DiffViewOptions = {}): string {
  return reportHtml(reports, checked('formatReport', options, { all: { kind: 'boolean' } }));
}

// Parts of a node that are of use alone

/** An empty cgroup v2 filesystem, with `node:fs`'s synchronous methods and the kernel's error codes. */
export function createCgroupFs(options: CgroupFsOptions): CgroupFs {
  return createCgroupFsIn(checkedFor('createCgroupFs', options));
}

/** The hint that the topology manager picks from these lists, and whether the policy admits it. */
export function mergeTopologyHints(merge: HintMerge): MergedHint | Undecided {
  return mergeTopologyHintsIn(checkedFor('mergeTopologyHints', merge));
}

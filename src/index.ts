/** The library. Each question takes options and returns plain data; a `format…` function turns that into text. */
import { cpuClock } from './host/clock.js';

import { hostFiles } from './host/files.js';
import { writeFileAtomically } from './host/write.js';
import { machineInfoOf } from './input/machine/machine-info.js';
import type { InputError } from './model/diagnostic.js';
import type { Files } from './model/files.js';
import { type BenchOptions, type BenchReport, bench as benchIn } from './questions/bench/bench.js';
import { type CheckOptions, type CheckReport, check as checkIn, type SaveGolden } from './questions/check/check.js';
import { type InitOptions, initFixture as initFixtureIn } from './questions/check/init.js';
import { flatten } from './questions/compare.js';
import { type DiffOptions, diff as diffIn } from './questions/diff/diff.js';
import type { Diff } from './questions/diff/result.js';
import { type Endpoints, type EndpointsOptions, endpoints as endpointsIn } from './questions/endpoints.js';
import { type ExplainOptions, type Explanation, explain as explainIn } from './questions/explain/explain.js';
import { fitCluster as fitIn } from './questions/fit/fit.js';
import type { FitOptions } from './questions/fit/inputs.js';
import type { FitResult } from './questions/fit/result.js';
import {
  describeMachine as describeMachineIn,
  type MachineOptions,
  type MachinePreset,
  type MachineReport,
  machinePresets as machinePresetsIn,
} from './questions/machine.js';
import { type Rendering, type RenderOptions, render as renderIn } from './questions/render.js';
import { type DiffReport, diffReport as diffReportIn } from './questions/report/diff.js';
import { type RenderReport, renderReport as renderReportIn } from './questions/report/render.js';
import { type RunReport, runReports as runReportsIn } from './questions/report/run.js';
import { type SimulationReport, simulationReport as simulationReportIn } from './questions/report/simulate.js';
import { type RunOptions, run as runIn, type Timeline } from './questions/run.js';
import {
  type CgroupSimulation,
  type CgroupSimulationOptions,
  simulateCgroups as simulateCgroupsIn,
} from './questions/simulate/cgroups.js';
import { type SimulateOptions, type Simulation, simulate as simulateIn } from './questions/simulate/simulate.js';
import { type Verification, type VerifyOptions, verify as verifyIn } from './questions/verify/verify.js';
import { benchText } from './views/bench.js';
import { checkJunit } from './views/check/junit.js';
import { checkText } from './views/check/text.js';
import { diffMarkdown } from './views/diff/markdown.js';
import type { DiffViewOptions } from './views/diff/rows.js';
import { diffText } from './views/diff/text.js';
import { explanationText } from './views/explain/explanation.js';
import { fitText } from './views/fit/fit.js';
import { formatFacts } from './views/flat.js';
import { machineText, presetsText } from './views/machine.js';
import { renderingJson, renderingText } from './views/render/render.js';
import {
  cgroupSimulationJson,
  cgroupSimulationText,
  simulationJson,
  simulationText,
} from './views/simulate/simulation.js';
import { json, type TextOptions } from './views/text.js';
import { timelineJson, timelineText } from './views/timeline.js';
import { verificationText } from './views/verify.js';

export { type HintMerge, type MergedHint, mergeTopologyHints, type TopologyHint } from './allocator/explicit.js';
export type { Undecided } from './allocator/hints.js';
export { writeFileAtomically } from './host/write.js';
export { writeTree } from './host/write-tree.js';
export { type CgroupFs, type CgroupFsOptions, createCgroupFs } from './kernel/cgroupfs.js';
export { type Diagnostic, InputError, type Problem, type Warning } from './model/diagnostic.js';
export type { Files, Input } from './model/files.js';
export { WARNINGS } from './model/warnings.js';
export type { StepResult } from './node/step-result.js';
export { formatDiagnostics } from './views/diagnostics.js';
export { printable } from './views/text.js';
export type { ExplainOptions, Explanation, Rendering, RenderOptions, RunOptions, Timeline };

export interface FormatOptions<Format extends string> extends TextOptions {
  /** `text` by default. */
  readonly format?: Format | 'text';
}

/** What a node does with a set of pods. Like every question, it throws an InputError for bad input. */
export function render(options: RenderOptions, files: Files = hostFiles): Rendering {
  return renderIn(options, files);
}

export function formatRendering(rendering: Rendering, options: FormatOptions<'flat' | 'json'> = {}): string {
  if (options.format === 'flat') return formatFacts(flatten(rendering));
  return options.format === 'json' ? renderingJson(rendering) : renderingText(rendering, options);
}

/** Why each value is what it is. */
export function explain(options: ExplainOptions, files: Files = hostFiles): Explanation {
  return explainIn(options, files);
}

export function formatExplanation(explanation: Explanation, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? json(explanation) : explanationText(explanation, options);
}

/** Plays scenarios lazily. One that cannot be read or started is yielded as its error. */
export function run(options: RunOptions, files: Files = hostFiles): Iterable<Timeline | InputError> {
  return runIn(options, files);
}

/** Plays the timeline's steps as the pieces are read. */
export function formatTimeline(timeline: Timeline, options: FormatOptions<'json' | 'jsonl'> = {}): Iterable<string> {
  const { format = 'text' } = options;
  return format === 'text' ? timelineText(timeline, options) : timelineJson(timeline, format === 'json' ? '\n' : '');
}

export type { FitOptions, FitResult };

/** Where a cluster's scheduler puts each pod, what the kubelets say to that, and what room is left. */
export function fitCluster(options: FitOptions, files: Files = hostFiles): FitResult {
  return fitIn(options, files);
}

export function formatFit(result: FitResult, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? json(result) : fitText(result, options);
}

export type { BenchOptions, BenchReport };

/** The allocator's speed and quality. `clock` gives nanoseconds; the default is this process's CPU time. */
export function bench(
  options: BenchOptions,
  files: Files = hostFiles,
  clock: () => number = cpuClock,
): Promise<BenchReport> {
  return benchIn(options, files, clock);
}

export function formatBench(report: BenchReport, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? json(report) : benchText(report, options);
}

export type { CgroupSimulation, CgroupSimulationOptions, SimulateOptions, Simulation };

/** What a load does to the pods over time: throttling, reclaim, OOM kills and evictions. */
export function simulate(options: SimulateOptions, files: Files = hostFiles): Simulation {
  return simulateIn(options, files);
}

export function formatSimulation(simulation: Simulation, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? simulationJson(simulation) : simulationText(simulation, options);
}

/** The same model of the kernel, on a bare cgroup tree. */
export function simulateCgroups(options: CgroupSimulationOptions, files: Files = hostFiles): CgroupSimulation {
  return simulateCgroupsIn(options, files);
}

export function formatCgroupSimulation(simulation: CgroupSimulation, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? cgroupSimulationJson(simulation) : cgroupSimulationText(simulation, options);
}

export type { Diff, DiffOptions };

/** What changes from `options` to `options.to`, grouped by cause, and whether that needs a drain. */
export function diff(options: DiffOptions, files: Files = hostFiles): Diff {
  return diffIn(options, files);
}

export function formatDiff(result: Diff, options: FormatOptions<'json' | 'markdown'> & DiffViewOptions = {}): string {
  if (options.format === 'json') return json(result);
  return options.format === 'markdown' ? diffMarkdown(result, options) : diffText(result, options);
}

export type { CheckOptions, CheckReport, InitOptions };

const saveGolden: SaveGolden = (path, facts) => writeFileAtomically(path, formatFacts(facts));

/** Holds fixtures against their goldens and assertions. Throws if a folder has no fixture at all. */
export function check(options: CheckOptions): CheckReport {
  return checkIn(options, hostFiles, saveGolden);
}

/** Writes a new fixture, with its golden. */
export function initFixture(options: InitOptions): CheckReport {
  return initFixtureIn(options, hostFiles, writeFileAtomically, saveGolden);
}

export function formatCheck(report: CheckReport, options: FormatOptions<'json' | 'junit'> = {}): string {
  if (options.format === 'junit') return checkJunit(report);
  return options.format === 'json' ? json(report) : checkText(report, options);
}

export type { Endpoints, EndpointsOptions };

/** What a kubelet's PodResources API and metrics say after manifests or a scenario. `cgplan/serve` serves it. */
export function endpoints(options: EndpointsOptions, files: Files = hostFiles): Endpoints {
  return endpointsIn(options, files);
}

export { CAPTURE_SCRIPT } from './input/state/script.js';
export type { MachineOptions, MachinePreset, MachineReport, Verification, VerifyOptions };

/** One machine from presets, files, specs and captures. */
export function describeMachine(options: MachineOptions, files: Files = hostFiles): MachineReport {
  return describeMachineIn(options, files);
}

/** The JSON is cAdvisor's MachineInfo, and reads back as the same machine. */
export function formatMachine({ machine }: MachineReport, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? json(machineInfoOf(machine)) : machineText(machine, options);
}

export function machinePresets(): MachinePreset[] {
  return machinePresetsIn(hostFiles);
}

export function formatMachinePresets(presets: readonly MachinePreset[], options: FormatOptions<'json'> = {}): string {
  if (options.format !== 'json') return presetsText(presets, options);
  return json({
    presets: presets.map(({ name, about, machine }) => ({ name, about, machine: machineInfoOf(machine) })),
  });
}

/** Compares a captured node with the prediction. */
export function verify(options: VerifyOptions, files: Files = hostFiles): Verification {
  return verifyIn(options, files);
}

export function formatVerification(verification: Verification, options: FormatOptions<'json'> = {}): string {
  return options.format === 'json' ? json(verification) : verificationText(verification, options);
}

export { formatReport, type Report } from './views/html/report.js';

/** `render`, with the reason of every value, for `formatReport`. */
export function renderReport(options: RenderOptions, files: Files = hostFiles): RenderReport {
  return renderReportIn(options, files);
}

/** `simulate`, with the node as it was before the load, for `formatReport`. */
export function simulationReport(options: SimulateOptions, files: Files = hostFiles): SimulationReport {
  return simulationReportIn(options, files);
}

/** `diff`, with both sides whole, for `formatReport`. */
export function diffReport(options: DiffOptions, files: Files = hostFiles): DiffReport {
  return diffReportIn(options, files);
}

/** `run`, with the reason of every value at every step, for `formatReport`. */
export function runReports(options: RunOptions, files: Files = hostFiles): Iterable<RunReport | InputError> {
  return runReportsIn(options, files);
}

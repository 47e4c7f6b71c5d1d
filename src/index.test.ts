import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import * as library from './index.js';

const exported = { ...library };
const { bench, diff, formatRendering, InputError, render } = library;
const words = (text) => text.trim().split(/\s+/).sort();

/** A name that has been released stays. Add to these lists; never take from them. */
const VALUES = words(`
  render formatRendering explain formatExplanation check initFixture formatCheck diff formatDiff run formatTimeline
  fit formatFit simulate formatSimulation simulateCgroups formatCgroupSimulation describeMachine formatMachine
  instanceTypes formatInstanceTypes
  machinePresets formatMachinePresets verify formatVerification endpoints bench formatBench
  renderReport diffReport runReports simulateReport formatReport createCgroupFs mergeTopologyHints
  tune tuneReport formatTuning fetchUsage
  writeTree CAPTURE_SCRIPT InputError WARNINGS formatDiagnostics printable`);
const TYPES = words(`
  RenderOptions Rendering PodVerdict ExplainOptions Explanation CheckOptions InitFixtureOptions CheckResult
  FixtureResult DiffOptions Diff RunOptions Timeline StepResult FitOptions FitResult SimulateOptions Simulation
  CgroupSimulationOptions CgroupSimulation MachineOptions MachineResult MachinePreset VerifyOptions Verification
  EndpointsOptions Endpoints BenchOptions BenchResult Report RenderReport DiffReport RunReport SimulateReport
  CgroupFsOptions CgroupFs HintMerge TopologyHint MergedHint Undecided
  TuneOptions Tuning TuneReport FetchUsageOptions FetchedUsage
  InstanceTypesOptions InstanceTypes
  NodeOptions FormatOptions Files Input TextFile Diagnostic Problem Warning WarningId Location`);

it('exports these names and no others', () => {
  expect(Object.keys(library).sort()).toEqual(VALUES);
  const lists = readFileSync('src/index.ts', 'utf8').match(/(?<=^export (type )?\{)[^}]*/gm);
  const listed = words(lists.join(' ').replace(/,|\btype\b/g, ' '));
  expect(listed.filter((name) => !VALUES.includes(name))).toEqual(TYPES);
});

it('names every function and constant in the manual', () => {
  const manual = readFileSync('docs/library.md', 'utf8');
  expect(VALUES.filter((name) => !new RegExp(`\`${name}\\b`).test(manual))).toEqual([]);
});

function refusal(ask) {
  try {
    ask();
  } catch (error) {
    if (error instanceof InputError) return error.problems.map(({ message, remedy }) => [message, remedy]);
    throw error;
  }
  return [];
}

const TAKE_NO_OPTIONS = words('bench fetchUsage machinePresets writeTree InputError formatDiagnostics printable');
const takers = VALUES.filter((name) => typeof exported[name] === 'function' && !TAKE_NO_OPTIONS.includes(name));

it.each(takers)('%s refuses an unknown option by name', (name) => {
  const ask = () => (name.startsWith('format') ? exported[name]({}, { zzz: 1 }) : exported[name]({ zzz: 1 }));
  expect(refusal(ask)[0][0]).toBe(`${name}: unknown option "zzz"`);
});

it('rejects the promise of bench', async () => {
  await expect(bench({ mix: 'small' })).rejects.toThrow('bench: the option "mix" cannot be "small"');
});

it('reports every wrong option at once, each with a remedy', () => {
  const options = { manifest: [], kubelet: 'static', kubernetes: 1.36, replicas: -1, each: null, set: [{ a: 1 }] };
  expect(refusal(() => render(options))).toEqual([
    ['render: unknown option "manifest"', 'Did you mean "manifests"?'],
    ['render: the option "kubelet" cannot be "static"', 'Give an array, each item a path or {name, text}.'],
    ['render: the option "kubernetes" cannot be 1.36', 'Give a string.'],
    ['render: the option "replicas" cannot be -1', 'Give a whole number from 0 to 150000.'],
    ['render: the option "each" cannot be null', 'Give true or false.'],
    ['render: the option "set" cannot be [{a}]', 'Give an array of strings.'],
  ]);
});

it.each([
  [() => render(), 'render: the options cannot be undefined'],
  [() => render(['app.yaml']), 'render: the options cannot be ["app.yaml"]'],
  [() => render({ constructor: 1 }), 'render: unknown option "constructor"'],
  [() => render({ manifests: [{ text: '' }] }), 'render: the option "manifests" cannot be [{text}]'],
  [() => diff({}), 'diff: the option "to" is missing'],
  [() => diff({ to: { pod: [] } }), 'diff: unknown option "to.pod"'],
  [() => formatRendering({}, { format: 'yaml' }), 'formatRendering: the option "format" cannot be "yaml"'],
])('refuses %s', (ask, message) => {
  expect(refusal(ask).map(([found]) => found)).toEqual([message]);
});

it('takes undefined for an option that is left out', () => {
  expect(render({ machine: ['sockets=1,cores=2,memory=4Gi'], kubernetes: undefined }).ok).toBe(true);
});

/** Turns recorded work into an operation to time, and holds its result against upstream's. */

import { mergeTopologyHints } from '../../allocator/explicit.js';
import { type Selection, type SelectOptions, selectCpus } from '../../allocator/select.js';
import { Topology } from '../../allocator/topology.js';
import { Admitter } from '../../api/admitter.js';
import { resolve } from '../../input/node/resolve.js';
import type { RecordedMerge, RecordedSelection, RecordedStep, RecordedWork } from '../../input/own/bench/workloads.js';
import type { Scenario } from '../../input/own/scenario.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { CPU_OPTIONS } from '../../kubelet/managers/cpu/settings.js';
import type { ManagersVerdict, ResourceManagers } from '../../kubelet/managers/resource-managers.js';
import { rejectedStatus } from '../../kubelet/predicates.js';
import { InputError, refuse } from '../../model/diagnostic.js';
import { DEFAULT_MINOR, RELEASES } from '../../model/releases.js';
import { isUndecodable } from '../../pod/workload.js';
import { canonical } from '../../util/values.js';
import { type ManagersStep, playStep, tryAdmission } from './steps.js';

interface Prepared {
  readonly run: () => unknown;
  /** How the result differs from upstream's, if it does. */
  readonly wrong: string | undefined;
}

function difference(what: string, got: unknown, wanted: unknown): string | undefined {
  const [ours, theirs] = [canonical(got), canonical(wanted)];
  return ours === theirs ? undefined : `${what} is ${ours}, but upstream's is ${theirs}`;
}

function prepareMerge({ input, expect }: RecordedMerge): Prepared {
  const lists = input.providers
    .flatMap((provider) => Object.values(provider ?? {}))
    .map((list) => list?.map(([mask, preferred]) => ({ mask, preferred })) ?? null);
  const distances = input.preferClosest ? (input.distances ?? []) : undefined;
  const merge = { policy: input.policy, nodes: input.nodes, distances, lists };
  const run = (): unknown => mergeTopologyHints(merge);
  const mask = expect.mask === null ? null : BigInt(expect.mask);
  const wanted = { outcome: 'merged', mask, preferred: expect.preferred, admit: expect.admit };
  return { run, wrong: difference('the hint', run(), wanted) };
}

function selectOptionsOf(stated: ReadonlyMap<string, string>): SelectOptions {
  const isOn = (option: keyof typeof CPU_OPTIONS): boolean => stated.get(CPU_OPTIONS[option]) === 'true';
  return {
    fullCores: isOn('fullCores'),
    acrossNuma: isOn('acrossNuma'),
    acrossCores: isOn('acrossCores'),
    byUncoreCache: isOn('byUncoreCache'),
    alignBySocket: isOn('alignBySocket'),
    distributionLowersShare: RELEASES[DEFAULT_MINOR].rules.distributionLowersShare,
    cacheSplitsCore: RELEASES[DEFAULT_MINOR].rules.cacheSplitsCore,
  };
}

function asRecorded(selection: Selection): RecordedSelection['expect'] {
  if (selection.outcome === 'selected') return { cpus: selection.cpus };
  return selection.outcome === 'undecided' && selection.cause === 'hang'
    ? { hangs: true }
    : { error: selection.message };
}

function prepareSelections(selections: readonly RecordedSelection[]): Prepared {
  const inputs = selections.map(({ machine, available, count, options }) => ({
    topology: Topology.of(machine),
    available,
    count,
    options: selectOptionsOf(options),
  }));
  const run = (): Selection[] =>
    inputs.map(({ topology, available, count, options }) => selectCpus(topology, available, count, options));
  const wanted = selections.map(({ expect }) => expect);
  return { run, wrong: difference('the selection', run().map(asRecorded), wanted) };
}

/** Each pod is put to the API server alone, so that the managers' answers are all that is timed. */
function managersSteps({ steps, objects }: Scenario, { setup }: Kubelet): ManagersStep[] {
  const admitter = new Admitter(setup.spec, objects);
  return steps.map((step): ManagersStep => {
    if (step.kind === 'create') {
      if (isUndecodable(step.pod)) throw new InputError(step.pod.undecodable);
      const verdict = admitter.create(step.pod);
      if (!verdict.accepted) throw new InputError(verdict.problems);
      return { kind: 'create', pod: verdict.pod };
    }
    if (step.kind !== 'delete' && step.kind !== 'restartContainer') {
      const remedy = 'Use create with one Pod, delete and restartContainer.';
      return refuse('a benchmark cannot time this step', { at: step.source, remedy });
    }
    const pod =
      admitter.get(step.pod) ??
      refuse(`no earlier step creates ${step.pod}`, { at: step.source, remedy: 'Correct the name.' });
    if (step.kind === 'delete') admitter.delete(pod);
    return step.kind === 'delete' ? { kind: step.kind, pod } : { kind: step.kind, pod, container: step.container };
  });
}

function stepDifference(
  managers: ResourceManagers,
  verdict: ManagersVerdict | undefined,
  wanted: RecordedStep | null | undefined,
): string | undefined {
  // That the kubelet would hang or crash is an answer. That the allocator met a limit of its own is none.
  if (verdict?.outcome === 'undecided' && (verdict.cause === 'budget' || verdict.cause === 'size'))
    return verdict.message;
  if (!wanted) return undefined;
  const rejection = verdict?.outcome === 'rejected' ? verdict : undefined;
  const stateDifference = (kind: 'cpu' | 'memory', state: object = {}): string | undefined =>
    Object.entries(state)
      .map(([key, value]) => difference(`${kind} ${key}`, JSON.parse(managers.checkpoints()[kind].text)[key], value))
      .find(Boolean);
  return (
    difference('the outcome', verdict?.outcome ?? 'done', wanted.outcome) ??
    difference('the reason', rejection?.reason, wanted.reason ?? rejection?.reason) ??
    (wanted.message && difference('the message', rejectedStatus(rejection?.message), wanted.message)) ??
    stateDifference('cpu', wanted.cpuManagerState) ??
    stateDifference('memory', wanted.memoryManagerState)
  );
}

function prepareScenario({ kind, scenario, expect }: Extract<RecordedWork, { scenario: Scenario }>): Prepared {
  const kubelet = Kubelet.start(resolve(scenario.description));
  const steps = managersSteps(scenario, kubelet);
  const checked = kubelet.managers.fork();
  const wrong = steps
    .map((step, index) => {
      const found = stepDifference(checked, playStep(checked, step), expect[index]);
      return found && `step ${index + 1}: ${found}`;
    })
    .find(Boolean);
  const playFresh = (some: readonly ManagersStep[]): ResourceManagers => {
    const managers = kubelet.managers.fork();
    for (const step of some) playStep(managers, step);
    return managers;
  };
  if (kind === 'sequence') return { run: () => playFresh(steps), wrong };
  const last = steps.at(-1);
  if (last?.kind !== 'create') {
    return refuse('an admission must end with a create step', { remedy: 'Add one, or use the kind "sequence".' });
  }
  const before = playFresh(steps.slice(0, -1));
  return { run: () => tryAdmission(before, last.pod), wrong };
}

export function prepare(work: RecordedWork): Prepared {
  if (work.kind === 'merge') return prepareMerge(work);
  return work.kind === 'select' ? prepareSelections(work.selections) : prepareScenario(work);
}

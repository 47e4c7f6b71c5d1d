/** What will these limits do to my pods under load? */

import type { OptionsOf } from '../../input/options.js';
import { readLoad } from '../../input/own/load/read.js';
import { readTarget } from '../../input/own/load/target.js';
import type { CgroupFs } from '../../kernel/cgroupfs.js';
import { readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import type { Load } from '../../model/load.js';
import type { Machine } from '../../model/machine.js';
import { runs } from '../../model/outcomes.js';
import { below } from '../../model/source.js';
import { didYouMean } from '../../model/suggest.js';
import { printBytes, printDuration } from '../../model/units.js';
import type { Dependence } from '../../model/unknowns.js';
import { BYTES_PER_INODE } from '../../node/simulation/evictions.js';
import type { NodeReport } from '../../node/simulation/report.js';
import { containerKey } from '../../node/simulation/world.js';
import { weigh } from '../../setup/candidates.js';
import type { Inspector } from '../../setup/play.js';
import type { Selected } from '../../setup/select.js';
import { selectContainers } from '../../setup/select.js';
import { narrowedTo, type Setup, setupOf } from '../../setup/setup.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import type { PodVerdict } from '../pod-verdicts.js';
import { type MayLackPods, unknownPodFields } from '../unknown-pods.js';
import { checkProcesses, type ProgressListener } from './effort.js';
import { failureOf } from './failures.js';
import { assignLoads } from './loads.js';
import { type MeasuredRun, measuredRun, overMeasured } from './measured.js';
import { SCALES, type Sweep, sweep, sweptContainer } from './sweep.js';
import { checkMeasurable, checkSweepable, type TargetResult } from './targets.js';
import { type LoadRun, type Plan, runTrial } from './trial.js';
import {
  doubtsAboutLoad,
  type PlayedVariant,
  type VariantResult,
  variantResults,
  variantsOf,
  worstOf,
} from './variants.js';

export interface SimulateOptions extends OptionsOf<'simulate'> {
  readonly onProgress?: ProgressListener | undefined;
}

export interface Simulation extends NodeReport, MayLackPods {
  /**
   * With a sweep, it found a limit. Otherwise every pod was admitted and every target met or, if there is no target,
   * nothing was killed, evicted or starved.
   */
  readonly ok: boolean;
  /** Unknown facts of the node or the load that decide how the run goes. The rest is then that of the assumed values. */
  readonly dependsOn?: readonly Dependence[];
  /** Present if flags left threads or arrivals unstated, and the figures depend on them. The rest is that of the worst. */
  readonly variants?: readonly VariantResult[];
  readonly node: NodeSummary;
  readonly pods: readonly PodVerdict[];
  /** With the limits as the manifests state them, like everything but `sweep`. */
  readonly targets: readonly TargetResult[];
  readonly sweep?: Sweep;
  readonly warnings: readonly Warning[];
  /** The tree at the end, with its statistics files. */
  readonly fs: CgroupFs;
}

function lateStarts({ entries, duration }: Load, { containers }: Plan): Warning[] {
  const inForce = new Set(Array.from(containers.values(), ({ startAt }) => startAt));
  return entries
    .filter(({ load: { startAt = 0 } }) => startAt >= duration && inForce.has(startAt))
    .map(({ selector, source }) =>
      warning(
        'load-never-starts',
        `the load of "${selector}" would start only after the ${printDuration(duration)} that are simulated`,
        {
          at: below(source, 'startAt'),
          remedy: 'Start it earlier, or give a longer duration.',
        },
      ),
    );
}

/** Nothing outside the pods can be killed or evicted, so it must fit the machine at the start. */
function checkSystem({ system, systemSource }: Load, machine: Machine): void {
  for (const [field, capacity] of [
    ['memory', machine.memory + machine.swap],
    ['disk', machine.disk],
  ] as const) {
    const start = system[field]?.start ?? 0;
    if (start <= capacity) continue;
    refuse(`${printBytes(start)} of ${field} is more than the machine's ${printBytes(capacity)}`, {
      at: systemSource && below(systemSource, field),
      remedy: 'Give less, or describe the machine with --machine.',
    });
  }
}

function refuseNoPods({ skipped, unknownPods }: Setup): never {
  const [first] = [...unknownPods, ...skipped];
  const remedy = first
    ? `${first.kind} "${first.name}" is skipped: ${first.why}. Add a manifest with pods.`
    : 'Name a manifest with pods: a file, a folder, or - for standard input.';
  return refuse('there are no pods to simulate', { remedy });
}

function planOf(
  setup: Setup,
  load: Load,
  options: SimulateOptions,
  measured?: MeasuredRun,
): { plan: Plan; selected: Selected[] } {
  if (setup.pods.length === 0) refuseNoPods(setup);
  checkSystem(load, setup.spec.machine);
  if (options.sweep !== undefined && !Object.hasOwn(SCALES, options.sweep)) {
    const at = { kind: 'flag', flag: '--sweep' } as const;
    refuse(`"${options.sweep}" cannot be swept`, { at, remedy: didYouMean(options.sweep, Object.keys(SCALES)) });
  }
  const containers = overMeasured(assignLoads(load.entries, setup.pods), measured?.containers);
  checkProcesses(containers.values(), load.entries.find((entry) => entry.load.processes)?.source);
  const named = selectContainers(setup.pods, options.container ?? '*/*', { kind: 'flag', flag: '--container' });
  const selected = options.container === undefined ? named.filter((one) => containers.has(containerKey(one))) : named;
  const stated = readAll(options.target ?? [], readTarget);
  const targets = stated.length === 0 && options.sweep ? [SCALES[options.sweep].defaultTarget] : stated;
  const loads = selected.flatMap((one) => containers.get(containerKey(one)) ?? []);
  if (options.sweep) checkSweepable(options.sweep, loads);
  readAll(targets, (target) => checkMeasurable(target, loads));
  if (options.sweep) sweptContainer(setup, selected);
  return { plan: { ...load, containers, targets, watched: new Set(selected.map(containerKey)) }, selected };
}

function assumptionsOf({ system, containers }: Plan): string[] {
  const countsFiles = [system, ...containers.values()].some(({ files }) => files);
  return [
    ...(Object.values(system).some(Boolean) ? [] : ['nothing outside the pods uses memory, disk or pids']),
    ...(countsFiles ? [`one inode for each ${BYTES_PER_INODE} bytes of disk`] : []),
  ];
}

function wentWell({ pods, targets, report }: LoadRun): boolean {
  if (!pods.every(runs)) return false;
  if (targets.length > 0) return targets.every(({ met }) => met);
  return report.containers.every((container) => (failureOf(container, [], report) ?? 'unloaded') === 'unloaded');
}

/** Where a pod's admission is in doubt already, the run has nothing to add. */
function doubtsAbout(trial: LoadRun, setup: Setup, plan: Plan): Dependence[] | undefined {
  if (trial.pods.some(({ dependsOn }) => dependsOn)) return undefined;
  return weigh(setup.candidates, (one) => {
    const run = one.spec === setup.spec ? trial : runTrial(narrowedTo(setup, one), plan);
    return new Map([['run', wentWell(run) ? 'all is well' : 'it goes wrong']]);
  }).get('run');
}

export function simulate(snapshot: Snapshot, options: SimulateOptions, files: Files, inspect?: Inspector): Simulation {
  const setup = setupOf(
    { ...snapshot, description: [{ origin: 'platform', isRun: true }, ...snapshot.description] },
    options,
  );
  const loadWarnings: Warning[] = [];
  const stated = readLoad(options, files, loadWarnings);
  const duration =
    options.duration === undefined && stated.durationSource.kind === 'flag' ? undefined : stated.duration;
  const measured =
    options.usage?.length && setup.pods.length > 0
      ? measuredRun(options.usage, files, snapshot.workloads, setup.pods, duration)
      : undefined;
  const load = { ...stated, duration: measured?.duration ?? stated.duration };
  const { plan, selected } = planOf(setup, load, options, measured);
  const played = variantsOf(plan, setup.spec.machine).map(({ guess, plan }, index, all): PlayedVariant => {
    const progress = (done: number): void => options.onProgress?.((index + done) / all.length);
    const trial = runTrial(setup, plan, options.sweep ? () => progress(0) : progress, index ? undefined : inspect);
    const swept = options.sweep && sweep(setup, plan, trial, selected, options.sweep, progress);
    return { guess, plan, trial, sweep: swept, ok: swept ? swept.smallest !== undefined : wentWell(trial) };
  });
  const worst = worstOf(played);
  const { trial, sweep: swept } = worst;
  const variants = variantResults(played, worst);
  const { node, warnings } = trial.played;
  const summary = summariseNode(node.kubelet.setup);
  const dependsOn = [...(doubtsAbout(trial, setup, worst.plan) ?? []), ...doubtsAboutLoad(played)];
  return {
    ok: worst.ok && dependsOn.length === 0 && !trial.pods.some((pod) => pod.dependsOn),
    ...(dependsOn.length > 0 && { dependsOn }),
    ...(variants && { variants }),
    ...unknownPodFields(setup),
    node: {
      ...summary,
      assumptions: [...summary.assumptions, ...(measured?.assumptions ?? []), ...assumptionsOf(plan)],
    },
    pods: trial.pods,
    targets: trial.targets,
    ...(swept && { sweep: swept }),
    ...trial.report,
    warnings: [...warnings, ...loadWarnings, ...(measured?.warnings ?? []), ...lateStarts(load, plan)],
    fs: node.tree.fs,
  };
}

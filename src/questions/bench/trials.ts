/** How fast and how well does this node place these pods, under each of the settings to compare? */

import { presetLayer } from '../../input/kubelet/presets.js';
import { statedIn, vary } from '../../input/node/description.js';
import type { OptionsOf } from '../../input/options.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { type KubeletStartError, refuse, unlessRefused, type Warning, warning } from '../../model/diagnostic.js';
import { layerOfSets } from '../../setup/settings.js';
import { type Setup, setupOf } from '../../setup/setup.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import { type MayLackPods, unknownPodFields } from '../unknown-pods.js';
import { MIX_NAMES, podsOfMix } from './mixes.js';
import { type Stopwatch, timeOperations } from './timing.js';
import { type Batch, playTrial, type Quality } from './trial.js';
import { variedSettings } from './variants.js';

export type TrialOptions = Omit<OptionsOf<'bench'>, 'workloads' | 'baseline' | 'tolerance' | 'onProgress'>;

export interface TimedTrial extends Quality {
  /** The mix and the settings: what a baseline knows it by. */
  readonly name: string;
  /** A built-in mix, or `manifests`. */
  readonly mix: string;
  /** As `--set` takes them. */
  readonly settings: readonly string[];
  /** The mean for one operation; `null` if the trial has none. */
  readonly mergeNs: number | null;
  readonly selectNs: number | null;
  readonly admitNs: number | null;
}

export interface TrialTimes extends MayLackPods {
  readonly calibrationNs: number;
  readonly node: NodeSummary;
  readonly trials: readonly TimedTrial[];
}

interface Variant {
  readonly settings: readonly string[];
  readonly setup: Setup;
  readonly summary: NodeSummary;
}

/** Under the kubelet's own defaults nothing is pinned, so there would be nothing to time. */
const DEFAULT_KUBELET = 'static';

function mixesOf(setup: Setup, { manifests = [], mix = [] }: TrialOptions): Map<string, Setup['pods']> {
  const names = mix.length > 0 || manifests.length > 0 ? mix : MIX_NAMES;
  const builtIn = names.map((name): [string, Setup['pods']] => [name, podsOfMix(name, setup.spec)]);
  if (manifests.length === 0) return new Map(builtIn);
  const arriving = setup.pods.filter(({ uid }) => !setup.spec.state?.residents.has(uid));
  if (arriving.length === 0) {
    refuse('the manifests have no pod to benchmark', {
      remedy: 'Give Pods or workloads, or no manifests for the built-in mixes.',
    });
  }
  return new Map([['manifests', arriving], ...builtIn]);
}

/** A combination that the kubelet refuses is left out with a warning, unless it refuses them all. */
function startableVariants(snapshot: Snapshot, options: TrialOptions, warnings: Warning[]): [Variant, ...Variant[]] {
  const refusals: KubeletStartError[] = [];
  const [first, ...others] = variedSettings(options.vary ?? []).flatMap((settings) => {
    const description = [...snapshot.description, layerOfSets(settings, warnings)];
    const setup = setupOf({ ...snapshot, description }, options);
    const kubelet = unlessRefused(() => Kubelet.start(setup.spec));
    if (kubelet instanceof Kubelet) return { settings, setup, summary: summariseNode(kubelet.setup) };
    refusals.push(kubelet);
    const message = `the kubelet does not start with ${settings.join(' ')}: ${kubelet.problems[0]?.message}`;
    warnings.push(warning('bench-variant-refused', message, { remedy: kubelet.problems[0]?.remedy }));
    return [];
  });
  if (!first) throw refusals[0];
  return [first, ...others];
}

export async function timeTrials(
  stated: Snapshot,
  options: TrialOptions,
  stopwatch: Stopwatch,
  warnings: Warning[],
): Promise<TrialTimes> {
  const isPlain =
    statedIn(stated.description, 'kubelet').flat().length === 0 && !options.state?.length && stated.pools.length === 0;
  const pinning = [{ origin: 'given', kubelet: [presetLayer(DEFAULT_KUBELET)] }] as const;
  const snapshot = isPlain ? { ...stated, description: vary(stated.description, pinning) } : stated;
  const variants = startableVariants(snapshot, options, warnings);
  const played = [...mixesOf(variants[0].setup, options)].flatMap(([mix, pods]) =>
    variants.map(({ settings, setup }) => {
      const name = [mix, ...settings].join(' ');
      stopwatch.onProgress?.(`placing ${name}`);
      const { quality, merges, selections, admissions, ...trial } = playTrial({ ...setup, pods });
      for (const raised of trial.warnings) warnings.push(raised);
      const named = (batch: Batch): Batch & { name: string } => ({ ...batch, name });
      return { name, mix, settings, quality, batches: [merges, selections, admissions].map(named) };
    }),
  );
  const operations = played.flatMap(({ batches }) => batches.filter(({ count }) => count > 0));
  const { calibrationNs, nanoseconds } = await timeOperations(operations, stopwatch);
  const trials = played.map(({ batches, quality, ...names }): TimedTrial => {
    const [mergeNs = null, selectNs = null, admitNs = null] = batches.map((batch) =>
      batch.count > 0 ? (nanoseconds.get(batch) ?? 0) / batch.count : null,
    );
    return { ...names, ...quality, mergeNs, selectNs, admitNs };
  });
  for (const { mix, unpinned } of trials) {
    if (unpinned === undefined) continue;
    const message = `no pod of ${mix === 'manifests' ? 'the manifests' : `the mix ${mix}`} qualifies for pinning: ${unpinned}`;
    const remedy = 'Exclusive CPUs need cpuManagerPolicy: static and a Guaranteed pod that asks for whole CPUs.';
    warnings.push(warning('bench-nothing-pinned', message, { remedy }));
  }
  const [{ summary, setup }] = variants;
  const assumed = isPlain ? [`--kubelet ${DEFAULT_KUBELET}`] : [];
  return {
    calibrationNs,
    node: { ...summary, assumptions: [...assumed, ...summary.assumptions] },
    trials,
    ...unknownPodFields(setup),
  };
}

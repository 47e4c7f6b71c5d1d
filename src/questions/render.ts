/** What will this node do with these pods? */

import type { Skipped } from '../input/manifests/objects.js';
import { decodePatch } from '../input/manifests/patch.js';
import type { OptionsOf } from '../input/options.js';
import type { Step } from '../input/own/steps.js';
import { parseDocument } from '../input/text/documents.js';
import type { CgroupFs } from '../kernel/cgroupfs.js';
import { allocatableList } from '../kubelet/allocatable.js';
import type { Occupancy } from '../kubelet/managers/contract.js';
import { distinct, InputError, refuse, type Warning } from '../model/diagnostic.js';
import type { Machine } from '../model/machine.js';
import { runs } from '../model/outcomes.js';
import { podOfOwner } from '../model/owner.js';
import { type KubeletConfiguration, printConfig } from '../model/print-config.js';
import { printResources } from '../model/resources.js';
import type { Dependence } from '../model/unknowns.js';
import { type NodeState, readState } from '../node/state.js';
import type { StepResult } from '../node/step-result.js';
import type { Pod } from '../pod/pod.js';
import { podKey } from '../pod/pod.js';
import { type Trouble, troublesOf, worstFirst } from '../pod/troubles.js';
import { isUndecodable } from '../pod/workload.js';
import { weighStart } from '../setup/candidates.js';
import type { Inspector, Played } from '../setup/play.js';
import { play } from '../setup/play.js';
import { selectReplicas } from '../setup/select.js';
import { type Setup, setupOf } from '../setup/setup.js';
import type { Snapshot } from '../setup/snapshot.js';
import { type NodeSummary, summariseNode } from './node-summary.js';
import { type PodVerdict, podVerdicts, type ResourceShare, resourceShares, withStatuses } from './pod-verdicts.js';
import { type MayLackPods, unknownPodFields } from './unknown-pods.js';

export type RenderOptions = OptionsOf<'render'>;

/** What only a single node has, and `each` therefore lacks. */
export interface WholeNode extends Omit<NodeState, 'cgroups'> {
  readonly shares: readonly ResourceShare[];
  readonly occupancy: Occupancy;
  /** The tree, to read with `node:fs`'s synchronous methods. */
  readonly fs: CgroupFs;
}

export interface Rendering extends Partial<WholeNode>, MayLackPods {
  /** Every pod runs, and the resize, if any, went through. */
  readonly ok: boolean;
  /** With `kubelet`, the settings in force. */
  readonly node: NodeSummary & { readonly kubelet: KubeletConfiguration };
  /** What the statuses of live pods say is wrong with them, worst first. Absent if nothing is. */
  readonly happened?: readonly (Trouble & { readonly pod: string })[];
  readonly pods: readonly PodVerdict[];
  readonly resize?: StepResult;
  /** With no pods: the unknown facts that decide whether the kubelet starts. */
  readonly startDependsOn?: readonly Dependence[];
  /** By owner. With `each`, only the pods' own. */
  readonly cgroups: NodeState['cgroups'];
  readonly allocatable: Readonly<Record<string, string>>;
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Warning[];
  readonly machine: Machine;
  /** What each control file holds in a new cgroup. */
  readonly kernelDefaults: Readonly<Record<string, string>>;
}

export function resizeSteps(
  { pods, each }: Setup,
  { resize: name, patch }: Pick<RenderOptions, 'resize' | 'patch'>,
  warnings: Warning[],
): Step[] {
  if (name === undefined && patch === undefined) return [];
  if (name === undefined || patch === undefined) {
    refuse('--resize and --patch go together', {
      remedy: `For example: --resize web --patch '{"spec":{"resources":{"limits":{"cpu":"4"}}}}'`,
    });
  }
  if (each) refuse('--resize needs one node, and --each makes several', { remedy: 'Use --pod instead of --each.' });
  const document = parseDocument({ name: '--patch', text: patch }, 'a patch', warnings);
  if (typeof document.value === 'string' && /\.(json|ya?ml)$/.test(document.value)) {
    refuse('--patch takes the patch itself, not a file', { remedy: `Write --patch "$(cat ${document.value})".` });
  }
  const source = { kind: 'flag', flag: '--resize' } as const;
  const decoded = decodePatch(document, warnings);
  if (isUndecodable(decoded)) throw new InputError(decoded.undecodable);
  return [{ kind: 'resize', pod: podKey(selectReplicas(pods, name, source)[0]), patch: decoded, source }];
}

/** The node as it stands after `played`. */
function renderingOf({ node, results, warnings }: Played, skipped: readonly Skipped[]): Rendering {
  const { kubelet, tree } = node;
  const pods = podVerdicts(node, results);
  const resize = results.find(({ step }) => step === 'resize');
  return {
    ok: pods.every(runs) && (resize?.ok ?? true),
    node: { ...summariseNode(kubelet.setup, node.claims.assumptions), kubelet: printConfig(kubelet.setup.config) },
    pods,
    ...(resize && { resize }),
    ...readState(kubelet, tree),
    allocatable: printResources(allocatableList(kubelet.setup.resources)),
    shares: resourceShares(node),
    occupancy: kubelet.managers.occupancy(kubelet.pods()),
    skipped,
    warnings,
    machine: kubelet.setup.machine,
    kernelDefaults: tree.defaults,
    fs: tree.fs,
  };
}

function predicted(setup: Setup, options: RenderOptions, inspect?: Inspector): Rendering {
  const warnings = [...setup.warnings];
  const steps = resizeSteps(setup, options, warnings);
  const read = (played: Played, alone?: Pod): Rendering => {
    if (alone || !setup.each) inspect?.(played.node);
    const whole = renderingOf(played, setup.skipped);
    if (!setup.each) return whole;
    const { ok, node, pods, allocatable, skipped, warnings: raised, machine, kernelDefaults } = whole;
    const own = Object.entries(whole.cgroups).filter(([owner]) => alone && podOfOwner(owner) === podKey(alone));
    const cgroups = Object.fromEntries(own);
    return { ok, node, pods, cgroups, allocatable, skipped, warnings: raised, machine, kernelDefaults };
  };
  const all = play({ ...setup, warnings }, read, steps);
  const [first] = all;
  const startDependsOn = setup.pods.length === 0 ? weighStart(setup.candidates) : [];
  if (startDependsOn.length > 0) return { ...first, ...unknownPodFields(setup), ok: false, startDependsOn };
  if (!setup.each) return { ...first, ...unknownPodFields(setup) };
  return {
    ...first,
    ok: all.every(({ ok }) => ok),
    pods: all.flatMap(({ pods }) => pods),
    cgroups: Object.fromEntries(all.flatMap(({ cgroups }) => Object.entries(cgroups))),
    warnings: distinct(all.flatMap((one) => one.warnings)),
    ...unknownPodFields(setup),
  };
}

/** These never came to run, or no longer do. */
const STOPPED: readonly Trouble['state'][] = ['rejected', 'pending', 'evicted', 'preempted'];

/** What happened outranks what is predicted. */
export function renderSetup(setup: Setup, options: RenderOptions, inspect?: Inspector): Rendering {
  const rendering = predicted(setup, options, inspect);
  if (setup.live.length === 0) return rendering;
  const happened = setup.live
    .flatMap((pod) => troublesOf(pod).flatMap((trouble) => (trouble.reason ? { pod: podKey(pod), ...trouble } : [])))
    .sort(worstFirst);
  const pods = withStatuses(rendering.pods, setup);
  const holds =
    rendering.ok || (pods.length > 0 && pods.every(runs) && (rendering.resize?.ok ?? true) && !rendering.unknownPods);
  const ok = holds && !happened.some(({ state }) => STOPPED.includes(state));
  return { ...rendering, ok, ...(happened.length > 0 && { happened }), pods };
}

export const render = (snapshot: Snapshot, options: RenderOptions): Rendering =>
  renderSetup(setupOf(snapshot, options), options);

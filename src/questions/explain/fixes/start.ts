/** The search for changes after which a kubelet starts. */

import { Topology } from '../../../allocator/topology.js';
import { computeNodeResources } from '../../../kubelet/allocatable.js';
import { Kubelet } from '../../../kubelet/kubelet.js';
import { MAX_NUMA_NODES_OPTION } from '../../../kubelet/managers/topology/settings.js';
import { requiredReservedMemory } from '../../../kubelet/startup.js';
import { parseThresholds } from '../../../kubelet/thresholds.js';
import type { Problem } from '../../../model/diagnostic.js';
import { type KubeletConfig, resolveKubeletConfig } from '../../../model/kubelet-config.js';
import type { NodeSpec } from '../../../model/node-spec.js';
import { cpusText } from '../../../model/phrases.js';
import { isHugepages } from '../../../model/resources.js';
import type { SettingCause } from '../../../model/start-cause.js';
import { nearest } from '../../../model/suggest.js';
import { reservedMemoryText } from '../../../setup/settings.js';
import type { Setup } from '../../../setup/setup.js';
import { type Fix, fixOf } from './fix.js';
import { firstCore } from './pinning.js';
import { leanest, type Suggestion, setting } from './suggestion.js';
import { tryStart, varied } from './trial.js';

const MAX_STEPS = 5;
const MAX_FIXES = 3;
const MAX_TRIALS = 300;

const assign = (path: string, value: string | number, summary = `Set ${path} to ${value}.`): Suggestion =>
  setting('setting', summary, [`${path}=${value}`]);

function withoutHugepages({ reservedMemory }: KubeletConfig): Suggestion {
  const kept = reservedMemory
    .map(({ numaNode, limits }) => ({ numaNode, limits: new Map([...limits].filter(([type]) => !isHugepages(type))) }))
    .filter(({ limits }) => limits.size > 0);
  return assign('reservedMemory', reservedMemoryText(kept), 'Remove the huge pages from reservedMemory.');
}

function matchingTotal(spec: NodeSpec, config: KubeletConfig): Suggestion {
  const thresholds = parseThresholds(config);
  const limits = requiredReservedMemory(config, computeNodeResources(spec, config, thresholds), thresholds);
  if (limits.size === 0) return assign('kubeReserved.memory', '1Gi');
  const numaNode = spec.machine.nodes.find(({ memory }) => memory > 0)?.id ?? 0;
  const summary = `Set reservedMemory to ${limits.get('memory')} on NUMA node ${numaNode}, which is what the node reserves in all.`;
  return assign('reservedMemory', reservedMemoryText([{ numaNode, limits }]), summary);
}

/** The change that keeps what the user wanted, if the cause has one. */
function repair(spec: NodeSpec, config: KubeletConfig, cause: SettingCause): Suggestion | undefined {
  switch (cause.kind) {
    case 'unknown-choice': {
      const meant = nearest(cause.value, cause.choices);
      return meant === undefined ? undefined : assign(cause.setting, meant);
    }
    case 'unknown-option': {
      const { field, option, choices } = cause;
      const meant = nearest(option, choices);
      if (meant === undefined) return undefined;
      const set = [`${cause.setting}=null`, `${field}.${meant}=${JSON.stringify(config[field].get(option))}`];
      return setting('option', `Spell the option ${option} as ${meant}.`, set);
    }
    case 'gate-off':
      // The kubelet's next refusal names those that are left.
      return assign(`featureGates.${cause.gates[0]}`, 'true', `Turn the feature gate ${cause.gates[0]} on.`);
    case 'options-without-policy':
      return assign('cpuManagerPolicy', 'static');
    case 'topology-policy-too-strict':
      return assign('topologyManagerPolicy', 'restricted');
    case 'reserved-cpus': {
      const core = firstCore(Topology.of(spec.machine));
      return assign(
        'reservedSystemCPUs',
        `"${core}"`,
        `Reserve ${cpusText(core)} for the system, in reservedSystemCPUs.`,
      );
    }
    case 'reserved-memory-limit':
      return isHugepages(cause.resource) ? withoutHugepages(config) : undefined;
    case 'reserved-memory-total':
      return isHugepages(cause.resource) ? withoutHugepages(config) : matchingTotal(spec, config);
    case 'too-many-numa-nodes':
      return assign(`topologyManagerPolicyOptions.${MAX_NUMA_NODES_OPTION}`, cause.count);
    case 'swap-on':
      return assign('failSwapOn', 'false');
    case 'invalid-value':
    case 'conflict':
    case 'unfit-for-machine':
    case 'gate-unknown':
    case 'gate-locked':
      return undefined;
  }
}

/** The repair first, then the removal of each stated setting that is at fault. */
function candidates(spec: NodeSpec, cause: SettingCause): Suggestion[] {
  const config = resolveKubeletConfig(spec.kubelet, spec.release);
  const atFault = cause.kind === 'conflict' ? [cause.other, cause.setting] : [cause.setting];
  const removals = atFault
    .filter((path) => config.settings.sources.has(path))
    .map((path) => assign(path, 'null', `Remove ${path}.`));
  const repaired = repair(spec, config, cause);
  return repaired ? [repaired, ...removals] : removals;
}

/** An old node can name many flags and gates that are gone, and only their removal helps. */
function removalOfUnknown(problems: readonly Problem[]): Suggestion | undefined {
  const withoutFlags = problems.flatMap(({ cause }) => (cause?.kind === 'flag-unknown' ? cause.flag : []));
  const gates = problems.flatMap(({ cause }) => (cause?.kind === 'gate-unknown' ? cause.setting : []));
  const names = [...withoutFlags.map((flag) => `--${flag}`), ...gates];
  if (names.length === 0) return undefined;
  const set = gates.length > 0 ? gates.map((path) => `${path}=null`) : undefined;
  return {
    kind: 'setting',
    summary: `Remove ${names.join(', ')}.`,
    set,
    ...(withoutFlags.length > 0 && { withoutFlags }),
  };
}

/**
 * Each list of changes lets the kubelet start on a drained node. It mends one fault after another, since the kubelet
 * stops at the first.
 */
function startChanges(setup: Setup): (readonly Suggestion[])[] {
  const found: (readonly Suggestion[])[] = [];
  let budget = MAX_TRIALS;
  const search = (changes: readonly Suggestion[], seen: readonly string[]): boolean => {
    if (budget-- <= 0) return true;
    const started = tryStart(setup, changes);
    if (started instanceof Kubelet) {
      found.push(changes);
      return true;
    }
    const cause = started[0]?.cause;
    const key = JSON.stringify(cause);
    if (!cause || cause.kind === 'checkpoint' || changes.length === MAX_STEPS || seen.includes(key)) return false;
    const removal = removalOfUnknown(started);
    if (removal || cause.kind === 'flag-unknown')
      return search([...changes, ...(removal ? [removal] : [])], [...seen, key]);
    return candidates(varied(setup.candidates.all[0], changes), cause).some(
      (change) => search([...changes, change], [...seen, key]) && (changes.length > 0 || found.length === MAX_FIXES),
    );
  };
  search([], []);
  return leanest(found, (changes) => tryStart(setup, changes) instanceof Kubelet);
}

const DRAIN: Suggestion = {
  kind: 'checkpoints',
  summary: "If these are the node's own settings, drain it and delete the managers' checkpoints in /var/lib/kubelet.",
};

export function startFixes(setup: Setup, problems: readonly Problem[]): Fix[] {
  const drain = problems.some(({ cause }) => cause?.kind === 'checkpoint') ? [DRAIN] : [];
  return startChanges(setup).map((changes) => fixOf([...drain, ...changes], 'It then starts.'));
}

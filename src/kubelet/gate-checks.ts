/** The kubelet's refusal of feature gates that it knows but cannot set as asked. */
import { KubeletStartError, type Problem, problem } from '../model/diagnostic.js';
import { type KubeletConfig, sourceOfSetting } from '../model/kubelet-config.js';
import { type Gate, isGate } from '../model/releases.js';

const PREFIX = 'failed to set feature gates from initial flags-based config: ';

/** What each gate needs, in upstream's order. Those that are locked on wherever this is checked are left out. */
const DEPENDENCIES: readonly (readonly [Gate, readonly Gate[]])[] = [
  ['InPlacePodLevelResourcesVerticalScaling', ['PodLevelResources', 'NodeDeclaredFeatures']],
  ['InPlacePodVerticalScalingInitContainers', ['NodeDeclaredFeatures']],
  ['PodLevelResourceManagers', ['PodLevelResources']],
  ['PodLevelResourcesFixDefaulting', ['PodLevelResources']],
  ['PodLevelResourcesFixKubeletQOSClass', ['PodLevelResources']],
];

function* lockFaults(config: KubeletConfig): Generator<Problem> {
  for (const [gate, on] of config.featureGates) {
    if (on || !isGate(gate) || config.release.gates[gate] !== 'locked') continue;
    yield problem(`${PREFIX}cannot set feature gate ${gate} to false, feature is locked to true`, {
      at: sourceOfSetting(config, 'featureGates', gate),
      remedy: `Remove it: in Kubernetes ${config.release.minor} the feature is always on.`,
    });
  }
}

function* dependencyFaults(config: KubeletConfig): Generator<Problem> {
  for (const [gate, needs] of config.release.rules.checksGateDependencies ? DEPENDENCIES : []) {
    const off = needs.filter((need) => !config.gates[need]);
    if (!config.gates[gate] || off.length === 0) continue;
    const stated = [...off, gate].find((name) => config.featureGates.has(name));
    yield problem(`${PREFIX}${gate} is enabled, but depends on features that are disabled: [${off.join(' ')}]`, {
      at: sourceOfSetting(config, 'featureGates', stated),
      remedy: `Turn ${off.join(' and ')} on, or ${gate} off.`,
    });
  }
}

/** The first of the kubelet's start-up checks. */
export function checkGates(config: KubeletConfig): void {
  const locked = [...lockFaults(config)];
  const problems = locked.length > 0 ? locked : [...dependencyFaults(config)];
  if (problems.length > 0) throw new KubeletStartError(problems);
}

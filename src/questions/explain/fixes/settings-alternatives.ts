/** Changes to the kubelet that might get a pod admitted. */

import type { Kubelet } from '../../../kubelet/kubelet.js';
import { CPU_OPTIONS } from '../../../kubelet/managers/cpu/settings.js';
import { TOPOLOGY_POLICIES } from '../../../kubelet/managers/topology/settings.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import { MINORS } from '../../../model/releases.js';
import { reservedMoves } from './reserved.js';
import { type Alternatives, type Suggestion, setting } from './suggestion.js';
import type { Arrival } from './trial.js';

const POLICY_COSTS: Readonly<Record<string, string>> = {
  restricted: 'A request too large for one NUMA node is then spread over several.',
  'best-effort': 'No pod is then refused for its alignment, and some may be badly aligned.',
  none: 'CPUs, memory and devices are then not aligned with each other at all.',
};

export function scopeChange({ topologyManagerScope }: KubeletConfig): Suggestion {
  const [scope, effect] =
    topologyManagerScope === 'pod'
      ? ['container', 'each container is placed by itself']
      : ['pod', 'all the containers of a pod are placed together'];
  return setting('scope', `Set topologyManagerScope to ${scope}, so that ${effect}.`, [
    `topologyManagerScope=${scope}`,
  ]);
}

/** Looser policies from the strictest down. A stricter one can help too, by keeping earlier pods tidy. */
function policyAlternatives({ topologyManagerPolicy: current }: KubeletConfig): Suggestion[] {
  const strictestFirst: string[] = TOPOLOGY_POLICIES.toReversed();
  const looser = strictestFirst.slice(strictestFirst.indexOf(current) + 1);
  const stricter = TOPOLOGY_POLICIES.filter((policy) => policy !== current && !looser.includes(policy));
  return [...looser, ...stricter].map((policy) => {
    const cost = looser.includes(policy) ? POLICY_COSTS[policy] : undefined;
    return setting('policy', `Set topologyManagerPolicy to ${policy}.`, [`topologyManagerPolicy=${policy}`], cost);
  });
}

function optionAlternatives({ config, runtime }: Kubelet['setup']): Suggestion[][] {
  const { cpuManagerPolicy, cpuManagerPolicyOptions, topologyManagerPolicy, gates } = config;
  if (cpuManagerPolicy !== 'static') return [];
  const removals = [...cpuManagerPolicyOptions.keys()].map((option) => [
    // The operator puts back an option that is merely left out.
    runtime.profile
      ? setting(
          'option',
          `Set the CPU option ${option} to false, in the profile's annotation kubeletconfig.experimental.`,
          [`cpuManagerPolicyOptions.${option}=false`],
        )
      : setting('option', `Remove the CPU option ${option}.`, [`cpuManagerPolicyOptions.${option}=null`]),
  ]);
  const bySocket = CPU_OPTIONS.alignBySocket;
  if (cpuManagerPolicyOptions.has(bySocket) || topologyManagerPolicy === 'single-numa-node') return removals;
  const gate = gates.CPUManagerPolicyAlphaOptions ? [] : ['featureGates.CPUManagerPolicyAlphaOptions=true'];
  const set = [`cpuManagerPolicyOptions.${bySocket}=true`, ...gate];
  return [...removals, [setting('option', `Add the CPU option ${bySocket}.`, set, 'The option is alpha.')]];
}

export function* settingsAlternatives({ before, admission }: Arrival): Generator<Alternatives> {
  const { config } = before.setup;
  if (admission.outcome === 'undecided' || (admission.outcome === 'rejected' && admission.evidence)) {
    if (config.topologyManagerPolicy !== 'none') yield [scopeChange(config)];
    yield reservedMoves(before);
    yield policyAlternatives(config);
    yield* optionAlternatives(before.setup);
  }
  if (admission.outcome !== 'rejected') return;
  if (admission.shortages?.some(({ resource }) => resource === 'pods')) {
    const count = before.pods().length + 1;
    const perCore = config.podsPerCore > 0 ? ['podsPerCore=0'] : [];
    const remove = perCore.length > 0 ? ' and remove podsPerCore' : '';
    yield [setting('setting', `Set maxPods to ${count}${remove}.`, [`maxPods=${count}`, ...perCore])];
  }
  const { sysctl } = admission;
  if (sysctl !== undefined) {
    const allowed = JSON.stringify([...config.allowedUnsafeSysctls, sysctl]);
    const cost = 'Any pod on the node may then set it.';
    yield [setting('setting', `Add ${sysctl} to allowedUnsafeSysctls.`, [`allowedUnsafeSysctls=${allowed}`], cost)];
  }
  if (admission.reason === 'PodLevelResourcesNotSupported') {
    yield [setting('setting', 'Turn the feature gate PodLevelResources on.', ['featureGates.PodLevelResources=true'])];
  }
}

/** Changes that give up a feature for the whole node, or need an upgrade. */
export function* lastResortAlternatives({ before, admission }: Arrival): Generator<Alternatives> {
  const { config } = before.setup;
  const evidence = admission.outcome === 'rejected' ? admission.evidence : undefined;
  if (!evidence && admission.outcome !== 'undecided') return;
  // A later release can help only with upstream's faults, and with devices under best-effort.
  const isFault = !evidence || ['bare-container', 'cpu-accounting'].includes(evidence.cause.kind);
  const later =
    isFault || config.topologyManagerPolicy === 'best-effort'
      ? MINORS.slice(MINORS.indexOf(config.release.minor) + 1)
      : [];
  yield later.map((minor) => ({
    kind: 'version',
    summary: `Use Kubernetes ${minor}.`,
    kubernetes: minor,
  }));
  if (config.memoryManagerPolicy === 'Static') {
    yield [
      setting(
        'setting',
        'Set memoryManagerPolicy to None.',
        ['memoryManagerPolicy=None'],
        "No pod's memory is then pinned.",
      ),
    ];
  }
}

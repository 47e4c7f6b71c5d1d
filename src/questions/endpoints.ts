/** What would this node's kubelet tell an exporter or a scheduler? */

import { readDescription } from '../input/node/read.js';
import type { OptionsOf } from '../input/options.js';
import type { Scenario } from '../input/own/scenario.js';
import type { HeldResources, MetricSample, PodResources } from '../kubelet/managers/contract.js';
import { distinct, refuse, type Warning, warning } from '../model/diagnostic.js';
import type { Files } from '../model/files.js';
import type { StepResult } from '../node/step-result.js';
import type { Played } from '../setup/play.js';
import { playSetup } from '../setup/play.js';
import { soleScenario, startScenario } from '../setup/scenario.js';
import { setupOf } from '../setup/setup.js';
import { readDocuments, refuseEmpty } from '../setup/snapshot.js';
import { type NodeSummary, summariseNode } from './node-summary.js';

/** `manifests` may instead be one scenario, which states its own node. */
export type EndpointsOptions = OptionsOf<'endpoints'>;

/** Messages are in protobuf's JSON mapping. */
export interface Endpoints {
  readonly node: NodeSummary;
  /** What `List` returns. */
  readonly listed: readonly PodResources[];
  /** The pods that `Get` finds; absent if its gate is off. For any other it fails with `UNKNOWN`. */
  readonly gettable?: readonly PodResources[] | undefined;
  /** What `GetAllocatableResources` returns: all that the managers can hand out, not what is free. */
  readonly allocatable: HeldResources;
  /** This release's API has CPUs and memory at the pod's level. */
  readonly podLevelFields: boolean;
  /**
   * Each release has only its own of these families:
   * - `kubelet_topology_manager_admission_*_total`, `kubelet_container_aligned_compute_resources_*`,
   *   `kubelet_cpu_manager_*`, `kubelet_memory_manager_*`;
   * - `kubelet_admission_rejections_total` from 1.32, and `kubelet_pod_level_resources_admission_total` from 1.37;
   * - with the gate `PodLevelResourceManagers`, `resource_manager_allocations_total`,
   *   `resource_manager_allocation_errors_total` and `resource_manager_container_assignments`. On 1.37 they start with
   *   `kubelet_`, and the last ends in `_total`.
   *
   * A server adds `kubelet_pod_resources_endpoint_*`, which count its calls.
   */
  readonly metrics: readonly MetricSample[];
  readonly warnings: readonly Warning[];
}

function playScenario(scenario: Scenario): Played {
  const { node, steps, warnings } = startScenario(scenario);
  const results = Array.from(steps, (step): StepResult => ({ ...step, writes: [] }));
  const restart = results.findLast(({ step }) => step === 'restartKubelet');
  if (restart?.outcome === 'failed') {
    refuse(`the scenario ends with the kubelet down: ${restart.message}`, {
      remedy: 'End it with a restart that succeeds.',
    });
  }
  return { node, results, warnings: [...warnings, ...results.flatMap((step) => step.warnings)] };
}

function play({ manifests = [], ...options }: EndpointsOptions, files: Files): Played {
  const documents = readDocuments(manifests, files);
  const scenario = soleScenario(documents, options, files);
  if (!scenario) {
    const description = readDescription(options, files);
    return playSetup(setupOf({ ...refuseEmpty(documents), description }, options));
  }
  return playScenario(scenario);
}

function refusal({ step, subject, outcome, message }: StepResult): Warning {
  const what = step === 'create' ? subject : `the ${step} of ${subject}`;
  return warning('serve-step-refused', `${what} did not go through (${outcome})${message ? `: ${message}` : ''}`, {
    remedy: 'The node is served as it stands.',
  });
}

export function endpoints(options: EndpointsOptions, files: Files): Endpoints {
  const { node, results, warnings } = play(options, files);
  const { kubelet } = node;
  const { gates, release } = kubelet.setup.config;
  const names = new Set(results.flatMap(({ step, subject }) => (step === 'create' ? subject : [])));
  const ended = [...names]
    .flatMap((name) => node.admitter.get(name) ?? [])
    .filter(({ uid }) => !kubelet.active.get(uid));
  const replies = kubelet.managers.podResources(kubelet.pods());
  const active = replies.List.podResources ?? [];
  const all = [...active, ...(kubelet.managers.podResources(ended).List.podResources ?? [])];
  return {
    node: summariseNode(kubelet.setup),
    listed: gates.KubeletPodResourcesListUseActivePods ? active : all,
    gettable: gates.KubeletPodResourcesGet ? (release.rules.getFindsEndedPods ? all : active) : undefined,
    allocatable: replies.GetAllocatableResources,
    podLevelFields: release.rules.podResourcesHasBubbles,
    metrics: kubelet.metrics(),
    warnings: distinct([
      ...warnings,
      ...results.filter(({ ok }) => !ok).map(refusal),
      ...kubelet.managers.metricWarnings(),
    ]),
  };
}

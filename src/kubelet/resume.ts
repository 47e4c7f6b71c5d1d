/** A kubelet that is already running. Unlike one that restarts, it admits nobody again and so refuses nobody. */

import type { Checkpoints } from '../model/checkpoints.js';
import { KubeletStartError, unlessRefused, type Warning, warning } from '../model/diagnostic.js';
import type { NodeSpec } from '../model/node-spec.js';
import type { StartingState } from '../pod/node-state.js';
import { allContainers, podKey, type StoredPod } from '../pod/pod.js';
import { demandOf } from './managers/demand.js';
import type { ResourceManagers } from './managers/resource-managers.js';
import { type KubeletContext, type StartOptions, startUp } from './startup.js';

type Started = ReturnType<typeof startUp>;

const SAME_NODE =
  "The state does not fit this node. Give the node's own settings with --kubelet and its hardware with --machine, or a " +
  'capture, which holds both. If they are its own, its kubelet will stop with this message when it next starts.';

function attempt(spec: NodeSpec, options: StartOptions, saved: Checkpoints): Started | KubeletStartError {
  return unlessRefused(() => startUp(spec, { ...options, saved }));
}

/** The usual advice for a refused checkpoint is to delete it, which is wrong when the description is at fault. */
function startFrom(spec: NodeSpec, { checkpoints }: StartingState, options: StartOptions): Started {
  const strict = attempt(spec, options, checkpoints);
  if (!(strict instanceof KubeletStartError)) return strict;
  const running = attempt(spec, options, { ...checkpoints, inUse: true });
  if (running instanceof KubeletStartError) {
    throw new KubeletStartError(
      running.problems.map((found) =>
        found.cause.kind === 'checkpoint'
          ? { ...found, remedy: [found.cause.finding, SAME_NODE].filter(Boolean).join('\n') }
          : found,
      ),
    );
  }
  const message = `this kubelet would not start again from its checkpoints: ${strict.problems[0]?.message}`;
  const remedy =
    "Check that the settings are the node's own. If they are, drain it and delete the file before its kubelet restarts.";
  options.warnings?.push(warning('state-not-restartable', message, { remedy }));
  return running;
}

/** Whether the state leaves open what the managers gave this pod. */
function lacksPlacement({ config, spec }: KubeletContext, state: StartingState, pod: StoredPod): boolean {
  const { cpu, memory, devices = [] } = state.checkpoints;
  const demand = demandOf(pod, config.gates);
  const wantsDevices = demand.devices.some(({ resource, count }) => count > 0 && spec.devices.has(resource));
  if (wantsDevices && !devices.some(({ podUid }) => podUid === pod.uid)) return true;
  if (demand.pinning === 'none') return false;
  const unsaved = (!cpu && config.cpuManagerPolicy !== 'none') || (!memory && config.memoryManagerPolicy !== 'None');
  return unsaved || !state.holders.has(pod.uid);
}

function placementText(managers: ResourceManagers, pod: StoredPod): string {
  const placements = allContainers(pod.spec).map(({ name }) => managers.placementOf(pod, name));
  return JSON.stringify(placements.map(({ cpus, mems, devices }) => [cpus, mems, [...devices]]));
}

/** The managers after they have taken the residents on. Those that no checkpoint places are placed afresh. */
function settleResidents(
  setup: KubeletContext,
  restored: ResourceManagers,
  state: StartingState,
  warnings: Warning[],
): ResourceManagers {
  let managers = restored;
  managers.keepOnly(new Set([...state.residents.keys(), ...state.unlisted.keys()]));
  managers.reconcile();
  const assumed: string[] = [];
  for (const { allocated: pod } of state.residents.values()) {
    managers.adopt(pod);
    if (!lacksPlacement(setup, state, pod)) continue;
    const trial = managers.fork();
    const verdict = trial.admit(pod, 'create');
    if (verdict.outcome === 'admitted') {
      trial.startContainers(pod);
      if (placementText(trial, pod) === placementText(managers, pod)) continue;
      assumed.push(podKey(pod));
      managers = trial;
    } else {
      const remedy =
        "It runs here without CPUs, memory or devices of its own. Add the node's checkpoints to the state.";
      warnings.push(
        warning(
          'state-placement-assumed',
          `${podKey(pod)} is running, but cannot be placed afresh: ${verdict.message}`,
          { remedy },
        ),
      );
    }
  }
  if (assumed.length > 0) {
    const message = `the state does not say all that these pods hold, so the rest is placed afresh, oldest first: ${assumed.slice(0, 5).join(', ')}${assumed.length > 5 ? '…' : ''}`;
    warnings.push(
      warning('state-placement-assumed', message, {
        remedy: 'The node may differ. Add its checkpoints, or a capture, to the state.',
      }),
    );
  }
  return managers;
}

export function carryOn(spec: NodeSpec, state: StartingState, options: StartOptions): Started {
  const { setup, managers } = startFrom(spec, state, options);
  return { setup, managers: settleResidents(setup, managers, state, options.warnings ?? []) };
}

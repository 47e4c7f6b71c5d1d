/** From a description to the one concrete node that the engine runs, with a guess in the place of each unknown. */

import type { Warning } from '../../model/diagnostic.js';
import { warning } from '../../model/diagnostic.js';
import type { KubeletSettings } from '../../model/kubelet-config.js';
import type { Devices, Machine } from '../../model/machine.js';
import type { NodeSpec } from '../../model/node-spec.js';
import type { Release } from '../../model/releases.js';
import { DEFAULT_MINOR, releaseOf } from '../../model/releases.js';
import type { Runtime } from '../../model/runtimes.js';
import { DEFAULT_RUNTIME, runtimeOf } from '../../model/runtimes.js';
import type { Topic } from '../../model/unknowns.js';
import type { Host } from '../../platforms/platform.js';
import { devicesOn } from '../devices.js';
import { checkGateNames, outlivedIn, releaseWarnings } from '../kubelet/gates.js';
import type { KubeletLayer } from '../kubelet/merge.js';
import { mergeSettings } from '../kubelet/merge.js';
import { fillFromManagers, fillFromNode, fillReservations } from '../kubelet/reservations.js';
import { assemble } from '../machine/assemble.js';
import type { Description } from '../machine/description.js';
import { phraseOf } from '../machine/guesses.js';
import { merge } from '../machine/merge.js';
import { exampleMachine } from '../machine/read.js';
import { devicesWithState } from '../state/devices.js';
import { withMemoryOf } from '../state/machine-memory.js';
import { patchAssumed, readRelease, readRuntime } from '../versions.js';
import type { NodeDescription } from './description.js';
import { kubeletLayersIn, lacksSettings, nodeObjectIn, statedIn, statedVersionIn } from './description.js';
import { machinesIn } from './machines.js';
import {
  assumedOfPlatform,
  cloudWarnings,
  editsOfPlatform,
  optionsIn,
  platformIn,
  sourceOfPlatform,
} from './platform.js';

interface Assembled {
  readonly parts: readonly unknown[];
  readonly machine: Machine;
  readonly warnings: readonly Warning[];
}

/** By its last source. Much is computed once for each machine, so a node that varies in other ways keeps the same one. */
const assembled = new WeakMap<Description, Assembled>();

export function resolveMachine(description: NodeDescription): Omit<Assembled, 'parts'> {
  const machines = machinesIn(description);
  const memory = statedIn(description, 'state').at(-1)?.memory;
  const tunings = kubeletLayersIn(description).flatMap(({ tune }) => tune ?? []);
  const [last = exampleMachine([]), parts] = [machines.at(-1), [memory, ...machines, ...tunings]];
  const known = assembled.get(last);
  if (known?.parts.length === parts.length && parts.every((part, index) => part === known.parts[index])) return known;
  const warnings: Warning[] = [];
  const plain = assemble(merge(machines, warnings), warnings);
  const described = tunings.reduce((machine, tune) => tune(machine, warnings), plain);
  const fresh = { parts, machine: memory ? withMemoryOf(described, machines, memory, warnings) : described, warnings };
  assembled.set(last, fresh);
  return fresh;
}

export function resolveRelease(description: NodeDescription, warnings: Warning[]): Release {
  const version = statedVersionIn(description);
  return version ? readRelease(version.name, version.at, warnings) : releaseOf(DEFAULT_MINOR);
}

interface ResolvedSettings extends KubeletSettings {
  /** What the platform's settings took for granted. */
  readonly assumptions: readonly string[];
}

export const hostOf = (description: NodeDescription, machine: Machine): Host => ({
  machine,
  release: resolveRelease(description, []),
  stated: mergeSettings(kubeletLayersIn(description), statedIn(description, 'settings').flat(), []).fields,
  options: optionsIn(description),
  node: nodeObjectIn(machinesIn(description)),
});

export function resolveSettings(description: NodeDescription, machine: Machine, warnings: Warning[]): ResolvedSettings {
  const [layers, overrides] = [kubeletLayersIn(description), statedIn(description, 'settings').flat()];
  const platform = platformIn(description);
  const host = hostOf(description, machine);
  const { stated, node } = host;
  const isOpen = platform && !layers.some(({ isWhole }) => isWhole);
  const own: KubeletLayer[] = isOpen ? [{ kind: 'platform', edits: editsOfPlatform(platform, host) }] : [];
  const overruled = isOpen ? editsOfPlatform(platform, host, 'overrules') : [];
  const draft = mergeSettings([...own, ...layers], [...overruled, ...overrides], warnings, host.release);
  const managers = machinesIn(description).findLast(({ facts }) => facts.managers)?.facts.managers;
  if (managers) fillFromManagers(draft, managers, machine, stated);
  if (node) fillFromNode(draft, node, stated);
  const pinning = layers
    .flatMap(({ kind, edits }) => (kind === 'preset' ? edits : []))
    .find(({ field }) => field === 'cpuManagerPolicy');
  const divider = draft.fields.reservedMemory
    ? undefined
    : layers.find((layer) => layer.reservesMemory)?.reservesMemory;
  const filler = pinning?.source ?? divider;
  if (filler) fillReservations(draft, machine, filler);
  if (platform) warnings.push(...cloudWarnings(platform, machine));
  checkGateNames(draft.settings);
  return {
    ...draft.settings,
    outlived: statedVersionIn(description) ? undefined : outlivedIn(draft.settings),
    isPartitioned: host.options.isPartitioned,
    provider: platform?.cloud,
    taints: [...(draft.settings.taints ?? []), ...(platform?.taints?.(host) ?? [])],
    assumptions: [
      ...(isOpen ? assumedOfPlatform(platform, host, layers) : []),
      ...(divider && machine.nodes.length > 1 ? ['reserved memory on the first NUMA node'] : []),
    ],
  };
}

function resolveDevices(description: NodeDescription, machine: Machine, warnings: Warning[]): Devices {
  const stated = devicesOn(machine, statedIn(description, 'devices').flat());
  const held = statedIn(description, 'state').at(-1)?.devices;
  if (!held) return stated;
  const { devices, unplaced } = devicesWithState(stated, held, machine);
  for (const resource of unplaced) {
    warnings.push(
      warning('state-devices-unplaced', `the state does not say which NUMA nodes the free ${resource} are on`, {
        remedy: `They are taken to have none. Say where all of them are, as in --device ${resource}=4@0,4@1.`,
      }),
    );
  }
  return devices;
}

/** Whoever names only the OCI runtime keeps the CRI runtime that a weaker layer has. */
export function resolveRuntime(description: NodeDescription): Runtime {
  const platform = platformIn(description);
  const named =
    typeof platform?.runtime === 'function' ? platform.runtime(resolveRelease(description, [])) : platform?.runtime;
  const usual = platform && named ? readRuntime(named, sourceOfPlatform(platform)) : DEFAULT_RUNTIME;
  return statedIn(description, 'runtime').reduce((weaker, { name, at }) => {
    const runtime = readRuntime(`${name}`, at);
    if (`${name}` === usual.cri) return usual;
    return /^\s*(runc|crun)/i.test(`${name}`) ? runtimeOf(weaker.cri, runtime.oci, runtime.version) : runtime;
  }, usual);
}

/** Only a Node tells of the runtime. */
export function namesOnlyCri(description: NodeDescription): boolean {
  const named = statedIn(description, 'runtime').at(-1)?.at;
  return named?.kind === 'field' && named.path.at(-1) === 'containerRuntimeVersion';
}

/** Under a manager that aligns nothing, these make no difference to any verdict or value. */
const OF_LAYOUT: readonly Topic[] = [
  'siblings',
  'sockets',
  'nodes',
  'nodeOrder',
  'usualNodes',
  'caches',
  'distances',
  'memorySpread',
  'hugepagesSpread',
];

/** Whether the kubelet looks at the machine's layout at all. */
export const readsLayout = ({ fields }: KubeletSettings): boolean =>
  [fields.cpuManagerPolicy, fields.memoryManagerPolicy, fields.topologyManagerPolicy].some(
    (policy) => policy && policy.toLowerCase() !== 'none',
  );

export function resolve(description: NodeDescription): NodeSpec {
  const warnings = statedIn(description, 'warnings').flat();
  const release = resolveRelease(description, warnings);
  const runtime = resolveRuntime(description);
  if (runtime.lacksDecidingPatch) warnings.push(patchAssumed(runtime, statedIn(description, 'runtime').at(-1)?.at));
  const { machine, warnings: ofMachine } = resolveMachine(description);
  warnings.push(...ofMachine);
  platformIn(description)?.check?.({ machine, options: optionsIn(description) });
  const { assumptions, ...kubelet } = resolveSettings(description, machine, warnings);
  const devices = resolveDevices(description, machine, warnings);
  const guesses = machine.guesses.filter(({ topic }) => readsLayout(kubelet) || !OF_LAYOUT.includes(topic));
  return {
    machine,
    kubelet,
    release,
    runtime: platformIn(description)?.setUp?.(runtime, { release, options: optionsIn(description) }) ?? runtime,
    devices,
    labels: new Map(
      [optionsIn(description).profile?.nodeSelector, ...statedIn(description, 'labels')].flatMap((some) => [
        ...(some ?? []),
      ]),
    ),
    lacks: statedIn(description, 'lacks').flat(),
    assumptions: [
      ...guesses.map(phraseOf),
      ...assumptions,
      ...statedIn(description, 'assumption'),
      ...(lacksSettings(description) ? ["default kubelet settings, since the node's own were not read"] : []),
      ...(namesOnlyCri(description)
        ? [`${runtime.oci} ${runtime.version}, since a Node does not name its OCI runtime`]
        : []),
      ...(kubelet.fields.cgroupDriver || platformIn(description) ? [] : ['the systemd cgroup driver']),
    ],
    warnings: [...warnings, ...releaseWarnings(kubelet, release)],
  };
}

/** The settings to try, each as the `--set` texts that differ from the present ones. Not all let the kubelet start. */

import { Topology } from '../../../allocator/topology.js';
import { CPU_OPTIONS, ILLEGAL_PAIRS } from '../../../kubelet/managers/cpu/settings.js';
import { MAX_NUMA_NODES_OPTION, TOPOLOGY_POLICIES } from '../../../kubelet/managers/topology/settings.js';
import { parseGoBool } from '../../../model/go-bool.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import type { NodeSpec } from '../../../model/node-spec.js';
import type { Gate, Stage } from '../../../model/releases.js';
import type { OptionsField } from '../../../model/start-cause.js';
import { combinations, reservedMemoryText } from '../../../setup/settings.js';
import type { Need } from './needs.js';
import { type Reservation, reservationsOf } from './reservations.js';

type Choices = string[][];

const CPU = 'cpuManagerPolicyOptions';
const TOPOLOGY = 'topologyManagerPolicyOptions';
const PREFER_CLOSEST = 'prefer-closest-numa-nodes';
/** Above this, the topology manager starts only with an option. */
const USUAL_NUMA_NODES = 8;

export const isOn = (config: KubeletConfig, field: OptionsField, option: string): boolean =>
  parseGoBool(config[field].get(option) ?? '') === true;

const gateOn = ({ gates }: KubeletConfig, gate: Gate): string[] => (gates[gate] ? [] : [`featureGates.${gate}=true`]);

/** Off and on, or only off if the release lacks it. Off is spelt out, since a later file's map joins an earlier one's. */
function toggled(config: KubeletConfig, field: OptionsField, option: string, stage: Stage): Choices {
  const now = isOn(config, field, option);
  const off = now ? [`${field}.${option}=false`] : [];
  if (stage === 'absent') return [config[field].has(option) ? [`${field}.${option}=null`] : []];
  const gate =
    stage === 'GA' ? [] : gateOn(config, `${field === CPU ? 'CPU' : 'Topology'}ManagerPolicy${stage}Options`);
  return [off, [...(now ? [] : [`${field}.${option}=true`]), ...gate]];
}

/** Those that could change a placement on this machine. `strict-cpu-reservation` changes none, and so stays as it is. */
function cpuOptions({ machine, release }: NodeSpec, config: KubeletConfig): Choices {
  const { threadsPerCore, cpuNodes, sockets, caches } = Topology.of(machine);
  const matters = {
    fullCores: threadsPerCore > 1,
    acrossNuma: cpuNodes.size > 1,
    acrossCores: threadsPerCore > 1,
    byUncoreCache: caches.size > sockets.size,
    alignBySocket: cpuNodes.size > sockets.size,
  };
  const all = combinations(
    (Object.keys(matters) as (keyof typeof matters)[])
      .filter((option) => matters[option] || isOn(config, CPU, CPU_OPTIONS[option]))
      .map((option) => toggled(config, CPU, CPU_OPTIONS[option], release.rules[`${option}Option`])),
  );
  const has = (sets: readonly string[], name: string): boolean =>
    isOn(config, CPU, name)
      ? !sets.some((one) => one.startsWith(`${CPU}.${name}=`))
      : sets.includes(`${CPU}.${name}=true`);
  return all.filter((sets) => !ILLEGAL_PAIRS.some((pair) => pair.every((option) => has(sets, CPU_OPTIONS[option]))));
}

function topologyChoices({ machine: { nodes }, release }: NodeSpec, config: KubeletConfig): Choices {
  const [none, ...policies] = TOPOLOGY_POLICIES.map((policy) => [`topologyManagerPolicy=${policy}`]);
  const allowed = Number(config[TOPOLOGY].get(MAX_NUMA_NODES_OPTION) ?? USUAL_NUMA_NODES);
  const aligning = combinations([
    policies,
    [['topologyManagerScope=container'], ['topologyManagerScope=pod']],
    nodes.length > 2 ? toggled(config, TOPOLOGY, PREFER_CLOSEST, release.rules.preferClosestOption) : [[]],
    [nodes.length > allowed ? [`${TOPOLOGY}.${MAX_NUMA_NODES_OPTION}=${nodes.length}`] : []],
  ]);
  return [none ?? [], ...aligning];
}

function managerChoices(
  options: Choices,
  config: KubeletConfig,
  needs: readonly Need[],
  { cpu, memory }: Reservation,
): Choices {
  const unpinned = ['cpuManagerPolicy=none', ...(config[CPU].size > 0 ? [`${CPU}=null`] : [])];
  const mustPin = config.cpuManagerPolicy === 'static' && needs.some(({ pinning }) => pinning);
  return combinations([
    [...(mustPin ? [] : [unpinned]), ...options.map((some) => ['cpuManagerPolicy=static', ...cpu, ...some])],
    [['memoryManagerPolicy=None'], ['memoryManagerPolicy=Static', ...memory]],
  ]);
}

const podLevelChoices = (config: KubeletConfig, needs: readonly Need[]): Choices =>
  needs.some(({ isPodLevel }) => isPodLevel)
    ? [[], [`featureGates.PodLevelResourceManagers=${!config.gates.PodLevelResourceManagers}`]]
    : [[]];

export const POLICY_FIELDS = [
  'cpuManagerPolicy',
  'memoryManagerPolicy',
  'topologyManagerPolicy',
  'topologyManagerScope',
] as const;

/** The first is the present settings, and changes nothing. */
export function spaceOf(spec: NodeSpec, config: KubeletConfig, needs: readonly Need[]): Choices {
  const options = cpuOptions(spec, config);
  const present = new Set([
    ...POLICY_FIELDS.map((field) => `${field}=${config[field]}`),
    `reservedSystemCPUs="${config.reservedSystemCPUs?.cpus}"`,
    `reservedMemory=${reservedMemoryText(config.reservedMemory)}`,
  ]);
  const all = combinations([
    topologyChoices(spec, config),
    reservationsOf(spec, config).flatMap((reservation) => managerChoices(options, config, needs, reservation)),
    podLevelChoices(config, needs),
  ]).map((sets) => [...new Set(sets)].filter((one) => !present.has(one)));
  return [...new Map([[], ...all].map((sets) => [sets.join('\n'), sets])).values()];
}

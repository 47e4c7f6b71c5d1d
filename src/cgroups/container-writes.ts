/** What the container runtime writes for one container. */

import type { Placement } from '../kubelet/managers/contract.js';
import type { Quantity } from '../model/quantity.js';
import { because, type Traced } from '../model/reason.js';
import type { Container, StoredPod } from '../pod/pod.js';
import { amountsAtStart, type ContainerAmounts } from './amounts.js';
import { containerCpuMax, scopeCpuMax } from './cpu-max.js';
import { containerWeight } from './cpu-weight.js';
import { containerCpus, containerMems } from './cpuset.js';
import { containerHugetlb } from './hugetlb.js';
import { managementCpus, withManagementAmounts } from './management.js';
import { containerMemoryMax, oomGroup } from './memory-max.js';
import { containerMemoryQos, MEMORY_QOS_FILES } from './memory-qos.js';
import { containerSwapMax, scopeSwapMax } from './memory-swap.js';
import { containerOomScore } from './oom-score.js';
import type { RuntimeCgroups } from './paths.js';
import { scopePidsMax } from './pids.js';
import { type FileValue, type NodeFacts, type Write, writesOf } from './writes.js';

export interface PlacedContainer {
  readonly pod: StoredPod;
  readonly container: Container;
  readonly placement: Placement;
  readonly cgroups: RuntimeCgroups;
  /** The CPU limit that its status still shows, after a resize that set no quota. */
  readonly staleCpuLimit?: Quantity | undefined;
}

type Level = 'scope' | 'leaf';

function atBothLevels({ scope, leaf }: RuntimeCgroups, valuesAt: (level: Level) => FileValue[]): Write[] {
  const writes = writesOf(leaf, valuesAt('leaf'));
  return scope ? writesOf(scope, valuesAt('scope')).concat(writes) : writes;
}

/** For CRI-O's own processes in a pod. */
export const infraValues = ({ runtime }: NodeFacts): FileValue[] =>
  runtime.infraCpus
    ? [
        [
          'cpuset.cpus',
          because(runtime.infraCpus.value, 'cpuset.infra', 'CRI-O keeps its own processes on {set}', {
            set: runtime.infraCpus,
          }),
        ],
      ]
    : [];

/** Makes the cgroups of a container or sandbox, writes them, and starts the process. */
export function runtimeStarted(
  node: NodeFacts,
  cgroups: RuntimeCgroups,
  valuesAt: (level: Level) => FileValue[],
  oomScoreAdj: Traced<number>,
): Write[] {
  const { monitor, scope, leaf } = cgroups;
  const made: Write[] = [];
  if (monitor)
    made.push({ op: 'create', cgroup: monitor, holdsCgroups: false }, ...writesOf(monitor, infraValues(node)));
  if (scope) made.push({ op: 'create', cgroup: scope, holdsCgroups: true });
  made.push({ op: 'create', cgroup: leaf, holdsCgroups: false }, ...atBothLevels(cgroups, valuesAt));
  made.push(...writesOf(scope ?? leaf, scopePidsMax(node)));
  made.push({ op: 'start', cgroup: leaf, oomScoreAdj });
  return made;
}

/** The files that follow from requests and limits, which a resize writes again. */
function resourceFiles(
  node: NodeFacts,
  { pod, container, placement }: PlacedContainer,
  sent: ContainerAmounts,
  level: Level,
): FileValue[] {
  const { config, runtime } = node;
  const amounts = withManagementAmounts(node, pod, container, sent);
  const { cpuLimit, memoryLimit } = amounts;
  const inScope = level === 'scope';
  const values: FileValue[] = [
    ['cpu.weight', containerWeight(runtime, amounts)],
    [
      'cpu.max',
      inScope
        ? scopeCpuMax(node, cpuLimit, placement)
        : containerCpuMax(config, cpuLimit, placement, runtime.roundsQuota),
    ],
    ['memory.max', containerMemoryMax(memoryLimit)],
  ];
  values.push(...containerMemoryQos(node, pod.qosClass, amounts));
  values.push(['memory.swap.max', (inScope ? scopeSwapMax : containerSwapMax)(node, pod, amounts)]);
  return values;
}

/** `pool` is the node's shared pool, from `sharedPoolCpus`. */
export function containerStarted(node: NodeFacts, placed: PlacedContainer, pool: Traced<string | undefined>): Write[] {
  const { config } = node;
  const { pod, container, placement, cgroups } = placed;
  const amounts = amountsAtStart(pod.spec, container);
  const valuesAt = (level: Level): FileValue[] => {
    const values: FileValue[] = [
      ['cpuset.cpus', managementCpus(node, pod) ?? containerCpus(config, placement, pool)],
      ['cpuset.mems', containerMems(config, placement)],
    ];
    values.push(...resourceFiles(node, placed, amounts, level));
    if (level === 'leaf')
      values.push(['memory.oom.group', oomGroup(config)], ...containerHugetlb(node, pod.spec, container));
    return values;
  };
  return runtimeStarted(node, cgroups, valuesAt, containerOomScore(node, pod, container));
}

/**
 * The runtime is sent every amount, also those that did not change. With `cpuCFSQuota` off it keeps the quota that it has,
 * and an older CRI-O ignores the MemoryQoS files.
 */
export function containerUpdated(node: NodeFacts, placed: PlacedContainer, amounts: ContainerAmounts): Write[] {
  const { config, runtime } = node;
  const takesMemoryQos = runtime.cri !== 'cri-o' || config.release.rules.crioUpdatesMemoryQoS;
  const isSent = ([file]: FileValue): boolean =>
    file === 'cpu.max' ? config.cpuCFSQuota : takesMemoryQos || !MEMORY_QOS_FILES.includes(file);
  return atBothLevels(placed.cgroups, (level) => resourceFiles(node, placed, amounts, level).filter(isSent));
}

/** The CPU manager's periodic pass. */
export function containerMoved(cgroups: RuntimeCgroups, cpus: Traced<string | undefined>): Write[] {
  return atBothLevels(cgroups, () => [['cpuset.cpus', cpus]]);
}

export function containerStopped({ scope, leaf, monitor }: RuntimeCgroups): Write[] {
  return [scope ?? leaf, monitor].flatMap((cgroup): Write[] => (cgroup ? [{ op: 'remove', cgroup }] : []));
}

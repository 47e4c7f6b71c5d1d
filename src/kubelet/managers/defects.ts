/** The wording of each warning about upstream's defects, which the managers reproduce. docs/pinning.md lists them. */

import type { CpuSet } from '../../model/cpuset.js';
import { type Warning, warning } from '../../model/diagnostic.js';
import { cpusText } from '../../model/phrases.js';
import type { Source } from '../../model/source.js';
import { podKey, type StoredPod } from '../../pod/pod.js';
import type { EmptyPool } from './demand.js';

const holder = (pod: StoredPod, container?: string): string =>
  container === undefined ? `pod ${podKey(pod)}` : `container ${container} of pod ${podKey(pod)}`;

/** For what follows from the spec alone, so that the replicas of a workload give one warning. */
const workload = (pod: StoredPod): string =>
  pod.owner ? `each pod of ${pod.owner.kind} ${pod.namespace}/${pod.owner.name}` : holder(pod);

const UNEVEN_CORES =
  'The kubelet assumes that all cores and sockets are the same size, and on this machine takes a partly used one for free.';

export const reservedCpuTaken = (pod: StoredPod, container: string | undefined, cpus: CpuSet): Warning =>
  warning('reserved-cpu-handed-out', `${holder(pod, container)} is given the reserved ${cpusText(cpus)}`, {
    remedy: `${UNEVEN_CORES} Reserve whole cores.`,
  });

export const cpuGivenTwice = (pod: StoredPod, container: string | undefined, cpus: CpuSet): Warning =>
  warning('cpu-given-twice', `${holder(pod, container)} is given ${cpusText(cpus)}, which another container holds`, {
    remedy: `${UNEVEN_CORES} Request whole cores, or turn SMT off.`,
  });

export const coreSplit = (pod: StoredPod, container: string | undefined, missing: CpuSet): Warning =>
  warning(
    'core-split',
    `${holder(pod, container)} gets part of a core, without ${cpusText(missing)}, despite full-pcpus-only`,
    {
      remedy:
        'The kubelet checks only counts, and for a bubble only the total. Reserve whole cores, and give each container a whole number of cores.',
    },
  );

export const distributionOverwritten = (pod: StoredPod): Warning =>
  warning('cpu-distribution-overwritten', `the kubelet overwrites its best choice of NUMA nodes for ${holder(pod)}`, {
    remedy: 'This is a fault in distribute-cpus-across-numa. It spares requests that span at most three NUMA nodes.',
  });

export const kubeletStalls = (pod: StoredPod, over: 'hints' | 'selection'): Warning =>
  warning('kubelet-stalls', `a real kubelet can take seconds, or far longer, to admit ${workload(pod)}`, {
    remedy:
      over === 'hints'
        ? 'It tries every set of NUMA nodes for every resource, and admits no other pod meanwhile. Fewer NUMA nodes, fewer kinds of resource or the policy single-numa-node shorten that.'
        : 'With distribute-cpus-across-numa it scores every set of NUMA nodes, and admits no other pod meanwhile.',
  });

export const sharedPoolEmpty = (pod: StoredPod): Warning =>
  warning('shared-pool-empty', `${holder(pod)} takes the last CPU of the shared pool`, {
    remedy:
      'Containers without CPUs of their own now keep a stale cpuset or get none, and a kubelet that restarts refuses its checkpoint. Leave one CPU unpinned.',
  });

export const initCpusStranded = (pod: StoredPod, cpus: CpuSet): Warning =>
  warning('init-cpus-stranded', `${holder(pod)} keeps ${cpusText(cpus)} for init containers that have finished`, {
    remedy:
      'Nobody can use them until the pod is gone. An init container with a fractional request, such as 900m, is not pinned.',
  });

export const gaugesDrift = (reported: number, real: number): Warning =>
  warning('cpu-gauges-drift', `the metrics count ${reported} exclusive CPUs, but pods hold ${real}`, {
    remedy: "The kubelet adds an init container's CPUs again when they are reused, and subtracts them once.",
  });

export const bubbleAllocatedTwice = (pod: StoredPod, resource: 'CPU' | 'memory'): Warning =>
  warning('bubble-allocated-twice', `${holder(pod)} is admitted again and gets a second ${resource} bubble`, {
    remedy:
      'The first is never released, and the next kubelet to start refuses the checkpoint. Drain the node before a restart.',
  });

export const bubbleLeaked = (pod: StoredPod, cpus: CpuSet): Warning =>
  warning('bubble-leaked', `${cpusText(cpus)}, taken for ${holder(pod)}, never return to the shared pool`, {
    remedy: 'Drain the node, delete cpu_manager_state and restart the kubelet.',
  });

export const restartKillsPod = (pod: StoredPod, hasHappened: boolean): Warning =>
  warning(
    'restart-kills-pod',
    `a kubelet restart ${hasHappened ? 'kills' : 'would kill'} ${workload(pod)}, because its bubble has containers that share CPUs`,
    {
      remedy:
        'The kubelet does not recognise such a bubble when it admits the running pod again. Drain the node before a restart.',
    },
  );

export const readmissionNeedsCores = (pod: StoredPod): Warning =>
  warning('readmission-needs-free-cores', `${holder(pod)} is refused for want of free cores although it has its own`, {
    remedy:
      'Up to 1.36, full-pcpus-only is checked again for running containers. Drain the node before a restart, or use 1.37.',
  });

export const bareContainerRejected = (pod: StoredPod, container: string | undefined): Warning =>
  warning(
    'bare-container-rejected',
    `the memory manager rejects ${workload(pod)} because ${container} has no memory of its own`,
    {
      remedy: 'This is a fault of Kubernetes 1.36. Use 1.37, or memoryManagerPolicy: None.',
    },
  );

export const emptyPoolMisreported = (pod: StoredPod, { resource, starved }: EmptyPool): Warning =>
  warning(
    'empty-pool-misreported',
    `${workload(pod)} is rejected because its slices leave no ${resource} for ${starved.name}`,
    {
      remedy: `The kubelet reports a topology error, but no NUMA node would help. Raise ${resource} in spec.resources, or lower a container's.`,
    },
  );

export const hugepagesPoolRejected = (pod: StoredPod, { resource, starved }: EmptyPool): Warning =>
  warning(
    'hugepages-pool-rejected',
    `${workload(pod)} is rejected for leaving no ${resource} to ${starved.name}, which asks for none`,
    {
      remedy: `Raise ${resource} in spec.resources by one page.`,
    },
  );

export const randomPoolNamed = (pod: StoredPod, pools: readonly EmptyPool[]): Warning =>
  warning(
    'random-choice',
    `the rejection of ${workload(pod)} may name any of ${pools.map((pool) => pool.resource).join(', ')}`,
  );

export const randomDevices = (pod: StoredPod, resource: string): Warning =>
  warning(
    'random-choice',
    `a real kubelet gives ${workload(pod)} its ${resource} at random, from more than one NUMA node`,
    {
      remedy: 'The first that the plugin lists are taken here. On a real node, later pods may fare differently.',
    },
  );

export const devicesAssignedLate = (pod: StoredPod): Warning =>
  warning('devices-assigned-late', `${workload(pod)} gets its devices only when its containers start`, {
    remedy: 'Two pods that arrive together can be aligned to the same device, and a shortage is then a start error.',
  });

export const unknownDevice = (resource: string, ids: readonly string[]): Warning =>
  warning(
    'device-unknown',
    `the saved state holds ${resource} ${ids.join(', ')}, which the node does not have, so that is ignored`,
    {
      remedy: 'Describe the node with the devices and ids that its plugins advertise.',
    },
  );

export const memorySpansNodes = (pod: StoredPod, container: string | undefined, nodes: CpuSet): Warning =>
  warning(
    'memory-spans-nodes',
    `the memory of ${holder(pod, container)} fits one NUMA node but is pinned to ${nodes}`,
    {
      remedy:
        'It follows the merged hint. Those nodes are now one group, and all later pinned memory on them spans the group too.',
    },
  );

export const memoryGroupBroken = (
  pod: StoredPod,
  container: string | undefined,
  nodes: CpuSet,
  group: CpuSet,
): Warning =>
  warning(
    'memory-group-broken',
    `the memory of ${holder(pod, container)} is pinned to NUMA node ${nodes}, inside the group ${group}`,
    {
      remedy:
        'The group can take no more memory, and the next kubelet to start may refuse the checkpoint. Only best-effort allows this.',
    },
  );

export const memoryShortageMisreported = (pod: StoredPod): Warning =>
  warning('memory-shortage-misreported', `no set of NUMA nodes can take the memory of ${holder(pod)}`, {
    remedy: 'The kubelet takes that for no preference, so it reports an unexpected error instead of a topology error.',
  });

export const hintIgnoresHugepages = (pod: StoredPod, types: readonly string[]): Warning =>
  warning('pod-hint-ignores-hugepages', `${workload(pod)} is placed without regard to its ${types.join(' and ')}`, {
    remedy: 'Under scope pod the kubelet counts only what an app container requests. Request 0 of it in one.',
  });

export const initMemoryAgain = (pod: StoredPod, container: string): Warning =>
  warning('init-memory-allocated-again', `the finished init ${holder(pod, container)} is allocated memory again`, {
    remedy: 'That can reject the running pod. The memory is held until one of its containers next starts.',
  });

export const memoryEntryOutlivesPod = (): Warning =>
  warning('memory-entry-outlives-pod', 'memory_manager_state lists a pod that has ended until the next pod arrives');

export const reservedMemoryWraps = (node: number, at: Source): Warning =>
  warning(
    'reserved-memory-wraps',
    `NUMA node ${node} has less memory than is reserved on it, and the kubelet takes it for boundless`,
    {
      at,
      remedy:
        'Reserve less there. Placements that span this node and others may differ on a real node, whose sums wrap round again.',
    },
  );

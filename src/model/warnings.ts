/** Every warning's stable id, with when it is raised. Sorted by id; docs/warnings.md lists the same. */
export const WARNINGS = {
  'bare-container-rejected': 'The memory manager of 1.36 rejects a pod because one container has no memory of its own.',
  'bubble-allocated-twice': 'A pod that is admitted again gets a second bubble, and the first is never released.',
  'bubble-leaked': 'A pod was rejected after its CPU bubble was taken, and the bubble is never released.',
  'core-split': 'A container holds part of a core although full-pcpus-only is on.',
  'cpu-distribution-overwritten':
    'With distribute-cpus-across-numa, the kubelet overwrites its best choice of NUMA nodes.',
  'cpu-gauges-drift': 'The gauges of exclusive and shared CPUs are wrong, because reused CPUs were counted twice.',
  'cpu-given-twice': 'A CPU that another container holds is handed out again.',
  'device-unknown': 'A saved state names a device that the node does not have.',
  'devices-assigned-late': 'A pod with a bubble gets its devices when its containers start, not when it is admitted.',
  'duplicate-key': 'A map has the same key twice; the last value is used.',
  'empty-pool-misreported': 'A pod whose shared pool would be empty is rejected with a topology error.',
  'feature-gate-absent': 'A stated feature gate does not exist in this Kubernetes version.',
  'hugepages-pool-rejected': 'A pod is rejected for an empty pool of huge pages that no shared container asks for.',
  'init-cpus-stranded': 'CPUs of a finished init container stay out of the shared pool.',
  'init-memory-allocated-again': 'A finished init container is given memory again when its pod is admitted again.',
  'kubelet-setting-ignored': 'A stated kubelet setting has no effect.',
  'kubelet-settings-partial': 'The kubelet settings build on others that were not given.',
  'kubelet-stalls': 'A real kubelet can take seconds, or far longer, over this admission.',
  'kubernetes-version-provisional': 'The rules of this Kubernetes version rest on partial evidence.',
  'kubernetes-version-unknown': 'The Kubernetes version is outside those modelled, so the nearest rules are used.',
  'machine-conflict': 'Two descriptions of the machine differ in a size or a version; the later one is used.',
  'machine-resource-skipped': 'An extended resource of a Node is too large to be a set of devices, and is left out.',
  'memory-entry-outlives-pod': 'The memory of a pod that has ended stays in the checkpoint until the next admission.',
  'memory-group-broken': 'Memory is pinned to one NUMA node of a group, which breaks the group.',
  'memory-shortage-misreported': 'No NUMA nodes have the memory, and the kubelet takes that for no preference.',
  'memory-spans-nodes': 'Memory that fits one NUMA node is spread over several, which ties them into a group.',
  'numa-id-too-high': 'A NUMA node has an id above 63, which the topology and memory managers cannot hold.',
  'pod-hint-ignores-hugepages':
    'Under scope pod, huge pages that only init containers or sidecars request are left out of the hints.',
  'random-choice': 'The kubelet chooses at random here, so a real node may differ.',
  'readmission-needs-free-cores':
    'With full-pcpus-only, a running pod is refused for want of free cores that it does not need.',
  'reserved-cpu-handed-out': 'A container is given a CPU that is reserved for the system.',
  'reserved-memory-wraps':
    "More memory is reserved on a NUMA node than it has, and the kubelet's arithmetic wraps round.",
  'restart-kills-pod': 'A kubelet restart rejects and kills a running pod whose bubble has shared containers.',
  'shared-pool-empty':
    'Pinned containers hold every CPU that strict-cpu-reservation leaves, so the shared pool is empty.',
} as const satisfies Record<string, string>;

export type WarningId = keyof typeof WARNINGS;

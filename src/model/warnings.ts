import { nearest } from './suggest.js';

/** Every warning's stable id, with when it is raised. Sorted by id; a test holds docs/warnings.md to the same ids. */
export const WARNINGS = {
  'admission-policy-ignored': 'The input has an admission webhook or policy, which may change or refuse pods.',
  'allocatable-assumed': 'A Node has a capacity but no allocatable amounts, so the first stand for the second.',
  'autoscaler-ignored': 'The input has a VerticalPodAutoscaler, which may change requests and limits.',
  'bare-container-rejected': 'The memory manager of 1.36 rejects a pod because one container has no memory of its own.',
  'bench-nothing-pinned': 'No pod of a benchmark qualifies for exclusive CPUs, so the allocator has little to do.',
  'bench-variant-refused': 'The kubelet does not start with one of the settings to compare, which is left out.',
  'bound-pod-not-admitted': 'A pod is on a node whose kubelet, as described, would not admit it.',
  'bubble-allocated-twice': 'A pod that is admitted again gets a second bubble, and the first is never released.',
  'bubble-leaked': 'A pod was rejected after its CPU bubble was taken, and the bubble is never released.',
  'capture-incomplete': 'A capture lacks the kubelet settings or a version, so defaults stand in.',
  'cgroup-write-refused': 'The kernel refuses a value that the kubelet or the runtime writes.',
  'checkpoint-checksum': 'The checksum of a checkpoint in the state does not match; its content is used all the same.',
  'claimed-device-not-aligned': "A container's pinned CPUs are on another NUMA node than a device that it claims.",
  'cluster-unread': 'Something could not be read from a live cluster, most often for lack of permission.',
  'container-cannot-start': 'The pod is admitted, but one of its containers cannot be started.',
  'core-split': 'A container holds part of a core although full-pcpus-only is on.',
  'cpu-distribution-overwritten':
    'With distribute-cpus-across-numa, the kubelet overwrites its best choice of NUMA nodes.',
  'cpu-gauges-drift': 'The gauges of exclusive and shared CPUs are wrong, because reused CPUs were counted twice.',
  'cpu-given-twice': 'A CPU that another container holds is handed out again.',
  'crio-annotation-ignored': "One of CRI-O's tuning annotations has no effect on this pod, or is not modelled.",
  'crun-pinned-quota': 'crun 1.17 to 1.21 holds a container with exclusive CPUs to 10m.',
  'custom-resource-unknown': 'A custom resource seems to make pods, and which ones is not known.',
  'device-claims-dropped': "The API server drops a pod's device claims, because their gate is off.",
  'device-unknown': 'A saved state names a device that the node does not have.',
  'devices-assigned-late': 'A pod with a bubble gets its devices when its containers start, not when it is admitted.',
  'duplicate-key': 'A map has the same key twice; the last value is used.',
  'duplicate-object': 'The same object is given twice; the later one is used.',
  'empty-pool-misreported': 'A pod whose shared pool would be empty is rejected with a topology error.',
  'feature-gate-absent':
    'A preset turns on a feature gate that this Kubernetes version lacks; or no version is given, and the default one has removed or locked a stated gate or flag.',
  'fractional-bytes': 'An amount of memory or storage is not a whole number of bytes, such as 400m.',
  'golden-unused': 'A fixture with golden: false has a golden file.',
  'hugepages-pool-rejected': 'A pod is rejected for an empty pool of huge pages that no shared container asks for.',
  'init-cpus-stranded': 'CPUs of a finished init container stay out of the shared pool.',
  'init-memory-allocated-again': 'A finished init container is given memory again when its pod is admitted again.',
  'kernel-argument-ignored': 'A PerformanceProfile has a kernel argument that changes the CPUs or huge pages.',
  'kubelet-files-replaced': 'In a diff, presets take the place of the kubelet files, so their settings are dropped.',
  'kubelet-setting-ignored': 'A stated kubelet setting has no effect.',
  'kubelet-settings-partial': 'The kubelet settings build on others that were not given.',
  'kubelet-stalls': 'A real kubelet can take seconds, or far longer, over this admission.',
  'kubelet-unread': "A kubelet's settings or metrics could not be read through nodes/proxy.",
  'runtime-patch-assumed': 'A runtime version names no patch, and the patch decides the weight formula.',
  'kubernetes-version-provisional': 'The Kubernetes version is not released yet, so the newest rules are used.',
  'load-never-starts': 'A load starts at or after the end of the simulation, so it has no effect.',
  'machine-conflict': 'Two descriptions of the machine differ in a size or a version; the later one is used.',
  'management-pod-unchanged': "A pod asks for OpenShift's workload partitioning, and is left as it is.",
  'manifests-frozen': 'A new fixture keeps a copy of piped manifests, which will not follow their source.',
  'memory-emptydir-unbounded': 'A memory-backed emptyDir has no sizeLimit.',
  'memory-entry-outlives-pod': 'The memory of a pod that has ended stays in the checkpoint until the next admission.',
  'memory-group-broken': 'Memory is pinned to one NUMA node of a group, which breaks the group.',
  'memory-limit-tiny': 'A memory limit is so small that it has probably lost its unit, such as 512 for 512Mi.',
  'memory-qos-old-kernel': 'MemoryQoS is on, and the kernel is older than 5.9.',
  'memory-shortage-misreported': 'No NUMA nodes have the memory, and the kubelet takes that for no preference.',
  'memory-spans-nodes': 'Memory that fits one NUMA node is spread over several, which ties them into a group.',
  'memory-usage-assumed': 'A memory limit is lowered in place, and the usage that it must stay above is not known.',
  'network-not-given': 'A pod joins a Multus network that is not in the input, and that may add a device to it.',
  'no-qos-cgroups': 'cgroupsPerQOS is off, so there is no tree to show.',
  'node-unlike-machine': 'A Node object does not agree with the machine and kubelet settings given for it.',
  'not-a-manifest': 'A file among the manifests is input for another tool or flag.',
  'numa-id-too-high': 'A NUMA node has an id above 63, which the topology and memory managers cannot hold.',
  'placeholder-name': 'A name is a placeholder, and was made into a valid one.',
  'pod-hint-ignores-hugepages':
    'Under scope pod, huge pages that only init containers or sidecars request are left out of the hints.',
  'pod-level-resources-dropped': 'The API server drops pod-level resources, because a gate that they need is off.',
  'pods-of-several-nodes': 'Pods that are bound to different nodes are all put on one.',
  'random-choice': 'The kubelet chooses at random here, so a real node may differ.',
  'readmission-needs-free-cores':
    'With full-pcpus-only, a running pod is refused for want of free cores that it does not need.',
  'rejected-before-placed': 'One node rejects a pod that another with the same score admits.',
  'rejection-loop': 'A kubelet rejects a pod that the scheduler sends it, and a controller keeps recreating the pod.',
  'reserved-cgroup-not-a-slice': 'Under systemd, a reserved cgroup is named that the kubelet may not find.',
  'reserved-cpu-handed-out': 'A container is given a CPU that is reserved for the system.',
  'reserved-memory-wraps':
    "More memory is reserved on a NUMA node than it has, and the kubelet's arithmetic wraps round.",
  'resize-adds-fixed-resource': 'A resize adds a resource other than cpu or memory, which 1.34 accepts by mistake.',
  'resize-zeroes-hugepages': 'An in-place resize sets the huge page limits of the pod to 0.',
  'resource-not-on-node': 'A pod asks for an extended resource that the node does not have.',
  'restart-kills-pod': 'A kubelet restart rejects and kills a running pod whose bubble has shared containers.',
  'selector-assumed': 'A pod selects on labels, and no Node was given to check them against.',
  'serve-step-refused': 'A pod or a step did not go through on the node that is served.',
  'shared-pool-empty':
    'Pinned containers hold every CPU that strict-cpu-reservation leaves, so the shared pool is empty.',
  'state-devices-unplaced': 'The state does not say which NUMA nodes the free devices of a resource are on.',
  'state-not-restartable': 'A running kubelet can hold this state, but would refuse it when it next starts.',
  'state-placement-assumed': 'No checkpoint says what a running pod holds, so it is placed afresh.',
  'state-pods-ended': 'A pod that holds no CPUs and is missing from the pod list is taken to have ended.',
  'state-pods-unlisted': 'Some pods of the state are known only by UID.',
  'state-resize-assumed': 'A waiting resize of pod-level resources is taken as done.',
  'taint-untolerated': "A pod does not tolerate a NoSchedule taint that the node's settings state.",
  'usage-empty': 'A source of usage holds no series.',
  'verify-pods-absent': 'A pod that was given has no cgroup in the capture.',
} as const satisfies Record<string, string>;

export type WarningId = keyof typeof WARNINGS;

const WARNING_ID = /^[a-z][a-z\d]*(-[a-z\d]+)*$/;

/**
 * What is wrong with an id that is to be ignored. One that is like none of ours may be another release's, and is
 * harmless. So a new id must not be within a few letters of a retired one.
 */
export function slipIn(id: string): string | undefined {
  if (Object.hasOwn(WARNINGS, id)) return undefined;
  const meant = nearest(id, Object.keys(WARNINGS));
  if (meant !== undefined) return `Did you mean "${meant}"?`;
  return WARNING_ID.test(id) ? undefined : 'A warning shows its id in brackets. Name one id at a time.';
}

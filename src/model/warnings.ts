import { nearest } from './suggest.js';

const MANIFESTS = {
  'admission-policy-ignored': 'An admission webhook or policy may change or refuse pods.',
  'autoscaler-ignored': 'A VerticalPodAutoscaler may change requests and limits.',
  'crio-annotation-ignored': 'A CRI-O annotation has no effect here, or is not modelled.',
  'custom-resource-unknown': 'A custom resource seems to make pods, which are not known.',
  'duplicate-key': 'A map repeats a key; the last value counts.',
  'duplicate-object': 'An object is given twice; the later one counts.',
  'fractional-bytes': 'An amount is not whole bytes, such as 400m.',
  'management-pod-unchanged': "A pod asks for OpenShift's workload partitioning in vain.",
  'memory-emptydir-unbounded': 'A memory-backed emptyDir has no sizeLimit.',
  'memory-limit-tiny': 'A memory limit has probably lost its unit.',
  'network-not-given': "A pod's Multus network, which may add a device, is not given.",
  'not-a-manifest': 'A file is input for another tool or flag.',
  'placeholder-name': 'A placeholder was made into a valid name.',
  'pod-level-resources-dropped': 'Pod-level resources are dropped, because a gate is off.',
  'resize-adds-fixed-resource': 'A resize adds a resource besides cpu and memory, which 1.34 wrongly accepts.',
} as const;

const NODE = {
  'feature-gate-absent': 'A feature gate or flag is missing or locked in this version.',
  'kernel-argument-ignored': "A PerformanceProfile's kernel argument for CPUs or huge pages is not applied.",
  'kubelet-setting-ignored': 'A stated kubelet setting has no effect.',
  'kubelet-settings-partial': 'The kubelet settings build on others that were not given.',
  'kubernetes-version-provisional': 'The version is unreleased, so the newest rules are used.',
  'machine-conflict': 'Two descriptions of the machine differ; the later one counts.',
  'memory-qos-old-kernel': 'MemoryQoS is on, and the kernel is older than 5.9.',
  'no-qos-cgroups': 'cgroupsPerQOS is off, so there is no tree.',
  'numa-id-too-high': "A NUMA id is above 63, which crashes the kubelet's managers.",
  'reserved-cgroup-not-a-slice': 'Under systemd, the kubelet may not find a reserved cgroup.',
  'runtime-patch-assumed': "The runtime's patch version decides cpu.weight, and is not given.",
} as const;

const PODS = {
  'cgroup-write-refused': 'The kernel refuses a value that is written.',
  'container-cannot-start': 'The pod is admitted, but a container cannot start.',
  'crun-pinned-quota': 'crun 1.17 to 1.21 holds a pinned container to 10m.',
  'memory-usage-assumed': 'A memory limit is lowered in place, and usage is not known.',
  'pods-of-several-nodes': 'Pods of different nodes are put on one.',
  'random-choice': 'The kubelet chooses at random, so a real node may differ.',
  'resize-zeroes-hugepages': "A resize sets the pod's huge page limits to 0.",
  'resource-not-on-node': 'The node lacks an extended resource that a pod asks for.',
  'selector-assumed': 'A pod selects on labels, and no Node was given.',
} as const;

const DEFECTS = {
  'bare-container-rejected': 'A pod is rejected for a container with no memory of its own (1.36).',
  'bubble-allocated-twice': 'A restart gives a pod a second bubble, leaking the first (1.36, 1.37).',
  'bubble-leaked': "A rejected pod's CPU bubble is never released (1.36, 1.37).",
  'core-split': 'A core is split despite full-pcpus-only.',
  'cpu-distribution-overwritten': 'The best choice of distribute-cpus-across-numa is overwritten.',
  'cpu-gauges-drift': 'The CPU gauges count reused CPUs twice.',
  'cpu-given-twice': 'A CPU that is held is handed out again.',
  'devices-assigned-late': 'A pod with a bubble gets its devices after admission (1.36, 1.37).',
  'empty-pool-misreported': "A pod's empty shared pool is reported as a topology error (1.36, 1.37).",
  'hugepages-pool-rejected': 'A pod is rejected over huge pages that no shared container wants (1.36, 1.37).',
  'init-cpus-stranded': "A finished init container's CPUs stay out of the shared pool.",
  'init-memory-allocated-again': 'A finished init container gets memory again on readmission.',
  'kubelet-stalls': 'A real kubelet can take seconds or longer over this admission.',
  'memory-entry-outlives-pod': "An ended pod's memory stays in the checkpoint until the next admission.",
  'memory-group-broken': 'Pinning memory to one NUMA node breaks its group.',
  'memory-shortage-misreported': 'A shortage of memory is taken for no NUMA preference.',
  'memory-spans-nodes': 'Memory that fits one NUMA node ties several into a group.',
  'pod-hint-ignores-hugepages': 'Scope pod ignores huge pages that no app container requests.',
  'readmission-needs-free-cores': 'full-pcpus-only refuses a running pod when few cores are free (up to 1.36).',
  'reserved-cpu-handed-out': 'A container is given a reserved CPU.',
  'reserved-memory-wraps': 'A NUMA node with too much memory reserved counts as boundless.',
  'restart-kills-pod': 'A kubelet restart kills a pod whose bubble has shared containers (1.36, 1.37).',
  'shared-pool-empty': 'Under strict-cpu-reservation, the last shared CPU is pinned.',
} as const;

const REAL_NODES = {
  'capture-incomplete': 'A capture lacks settings or a version; defaults stand in.',
  'checkpoint-checksum': "A checkpoint's checksum is wrong; it is still used.",
  'cluster-unread': 'Part of a live cluster could not be read.',
  'device-unknown': 'A state names a device that the node lacks.',
  'kubelet-unread': 'A kubelet could not be read through nodes/proxy.',
  'state-devices-unplaced': 'The NUMA nodes of free devices are not known.',
  'state-not-restartable': 'The kubelet would refuse this state at its next start.',
  'state-placement-assumed': 'A running pod is in no checkpoint, and is placed afresh.',
  'state-pods-ended': 'A pod missing from the list is taken to have ended.',
  'state-pods-unlisted': 'Some pods are known only by UID.',
  'state-resize-assumed': 'A waiting pod-level resize is taken as done.',
  'taint-untolerated': "A pod does not tolerate the node's NoSchedule taint.",
  'verify-pods-absent': 'A given pod has no cgroup in the capture.',
} as const;

const CLUSTERS = {
  'allocatable-assumed': "A Node's capacity stands in for its allocatable amounts.",
  'bound-pod-not-admitted': "A pod's kubelet, as described, would not admit it.",
  'claimed-device-not-aligned': 'Pinned CPUs and a claimed device are on different NUMA nodes.',
  'device-claims-dropped': 'Device claims are dropped, because their gate is off.',
  'node-unlike-machine': 'A Node disagrees with the machine and settings given for it.',
  'rejected-before-placed': 'One node rejects a pod that an equally scored one admits.',
  'rejection-loop': 'A controller keeps recreating a pod that the kubelet rejects.',
} as const;

const COMMANDS = {
  'bench-nothing-pinned': 'No pod of a benchmark gets exclusive CPUs.',
  'bench-variant-refused': 'A setting with which the kubelet cannot start is left out.',
  'golden-unused': 'A fixture with golden: false has a golden file.',
  'kubelet-files-replaced': 'In a diff, presets replace the kubelet files.',
  'load-never-starts': 'A load starts after the simulation ends.',
  'manifests-frozen': "A fixture's copy of piped manifests will not follow their source.",
  'serve-step-refused': 'A pod or step failed on the served node.',
  'usage-empty': 'A source of usage holds no series.',
} as const;

/** By their headings in docs/warnings.md, which is generated from this. */
export const WARNING_GROUPS = {
  Manifests: MANIFESTS,
  'The node': NODE,
  'Pods on a node': PODS,
  "Upstream's defects": DEFECTS,
  'Real nodes': REAL_NODES,
  Clusters: CLUSTERS,
  Commands: COMMANDS,
} as const;

/** Every warning's stable id, with when it is raised. */
export const WARNINGS = {
  ...MANIFESTS,
  ...NODE,
  ...PODS,
  ...DEFECTS,
  ...REAL_NODES,
  ...CLUSTERS,
  ...COMMANDS,
} as const;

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

/** Everything that differs between Kubernetes minors. No other file compares versions. */

export const MINORS = ['1.34', '1.35', '1.36', '1.37'] as const;
export type Minor = (typeof MINORS)[number];

/** The newest release that recordings confirm. */
export const DEFAULT_MINOR: Minor = '1.36';

/** One value for each of `MINORS`. */
type Row<T> = readonly [T, T, T, T];

/** `locked` is on and cannot be turned off; `absent` is unknown to that release. */
export type GateState = 'on' | 'off' | 'locked' | 'absent';

// biome-ignore format: a table
const GATES = {
  //                                             1.34      1.35      1.36      1.37
  CPUManagerPolicyAlphaOptions:                 ['off',    'off',    'off',    'off'],
  CPUManagerPolicyBetaOptions:                  ['on',     'on',     'on',     'on'],
  CPUManagerPolicyOptions:                      ['locked', 'locked', 'locked', 'locked'],
  CustomCPUCFSQuotaPeriod:                      ['off',    'off',    'on',     'on'],
  DisableCPUQuotaWithExclusiveCPUs:             ['on',     'on',     'on',     'locked'],
  HugepageAwareEviction:                        ['absent', 'absent', 'absent', 'on'],
  InPlacePodLevelResourcesVerticalScaling:      ['absent', 'off',    'on',     'on'],
  InPlacePodVerticalScaling:                    ['on',     'locked', 'locked', 'locked'],
  InPlacePodVerticalScalingExclusiveCPUs:       ['off',    'off',    'off',    'off'],
  InPlacePodVerticalScalingExclusiveMemory:     ['off',    'off',    'off',    'off'],
  InPlacePodVerticalScalingInitContainers:      ['absent', 'absent', 'on',     'locked'],
  KubeletPodResourcesDynamicResources:          ['on',     'on',     'locked', 'locked'],
  KubeletPodResourcesGet:                       ['on',     'on',     'locked', 'locked'],
  KubeletPodResourcesListUseActivePods:         ['on',     'on',     'on',     'on'],
  MemoryManager:                                ['locked', 'locked', 'absent', 'absent'],
  MemoryQoS:                                    ['off',    'off',    'off',    'on'],
  NodeDeclaredFeatures:                         ['absent', 'off',    'on',     'on'],
  NodeSwap:                                     ['locked', 'locked', 'locked', 'locked'],
  PodLevelResourceManagers:                     ['absent', 'absent', 'off',    'off'],
  PodLevelResources:                            ['on',     'on',     'on',     'on'],
  PodLevelResourcesFixDefaulting:               ['absent', 'absent', 'absent', 'on'],
  PodLevelResourcesFixKubeletQOSClass:          ['absent', 'absent', 'absent', 'on'],
  QOSReserved:                                  ['off',    'off',    'off',    'off'],
  TopologyManagerPolicyAlphaOptions:            ['off',    'off',    'off',    'off'],
  TopologyManagerPolicyBetaOptions:             ['on',     'on',     'on',     'on'],
  TopologyManagerPolicyOptions:                 ['on',     'on',     'locked', 'locked'],
} as const satisfies Record<string, Row<GateState>>;

const row = <const T>(...values: Row<T>): Row<T> => values;

/** Defaults and rule switches, grouped by the code that reads them. */
const RULES = {
  /** Known from partial evidence: no recording and no release tag. */
  provisional: row(false, false, false, true),

  // The kubelet's start
  /** A gate that is on needs the gates that it depends on. */
  checksGateDependencies: row(false, true, true, true),

  // The API server
  /** A container may have a `restartPolicy` of `Never` or `OnFailure`; before, any but a sidecar's was dropped. */
  containerRestartPolicies: row(false, true, true, true),
  /** Pods with pod-level resources can be resized, given the gates. */
  hasPodLevelResize: row(false, true, true, true),
  /** `RestartContainer` is invalid in the `resizePolicy` of an init container that is no sidecar. */
  refusesRestartOfInitOnResize: row(false, false, true, true),
  /** A defect: a resize may put any resource into a container's `requests` or `limits` that had none. */
  resizeOverlooksEmptyLists: row(true, false, false, false),
  /** A defect: a resize takes a container's unchanged `claims` for a change. */
  resizeRefusesClaims: row(true, true, true, false),
  /** The newer wording of some validation errors. */
  rewordedValidation: row(false, false, true, true),

  // The scheduler
  /** The balance score rates the change that a pod makes to a node, not the node's balance afterwards. */
  scoresBalanceChange: row(false, false, true, true),

  // The resource managers and their checkpoints
  maxNumaNodesOptionIsBeta: row(true, false, false, false),
  strictReservationOptionIsBeta: row(true, false, false, false),
  uncoreCacheOptionIsBeta: row(true, true, false, false),
  /** A resize is put to the CPU and memory managers with the requests that the pod had before it. */
  managersSeeAllocatedRequests: row(true, false, false, false),
  /** The CPU and memory managers give no hints and allocate nothing on a resize. */
  managersSitOutResize: row(false, false, false, true),
  /** `full-pcpus-only` is checked even for a container that already has its CPUs. */
  rechecksWholeCores: row(true, true, true, false),
  /** A container with no memory of its own still goes through the memory manager's allocation. */
  allocatesEmptyMemoryDemand: row(true, true, true, false),
  /** A device resource's hints name only NUMA nodes that have such a device. */
  deviceHintsStayNearDevices: row(false, false, true, true),
  /** Checkpoints hold the older format and a `data` payload. */
  checkpointsHaveData: row(false, false, false, true),
  /** When the CPU manager tries its oldest format. The error that it reports is that of its last try. */
  triesCpuCheckpointV1: row('first', 'first', 'last', 'never'),
  /** A memory checkpoint whose checksum is 0 is not verified. */
  trustsZeroMemoryChecksum: row(false, false, true, true),
  /** PodResources reports a bubble for the pod, and nothing for the containers that share it. */
  podResourcesHasBubbles: row(false, false, false, true),
  /** The `resource_manager_*` metrics have the `kubelet_` prefix, and all end in `_total`. */
  resourceManagerMetricsRenamed: row(false, false, false, true),
  /** `distribute-cpus-across-numa` lowers each node's share to what the poorest has, and heeds `align-by-socket`. */
  distributionLowersShare: row(false, false, false, true),

  // The PodResources API
  /** `Get` also answers for a pod that has failed and is not yet deleted. */
  getFindsEndedPods: row(true, true, false, false),

  // Admission and resize
  /** The kubelet, not the API server, refuses a resize that is larger than the node. */
  kubeletChecksResizeCapacity: row(true, true, false, false),

  // Cgroup values
  defaultMemoryThrottlingFactor: row<number | undefined>(0.9, 0.9, 0.9, undefined),
  /** Without the field, the MemoryQoS gate alone sets `memory.min` for every request. */
  hasMemoryReservationPolicy: row(false, false, true, true),
  /** kubepods gets `memory.low` under `TieredReservation`. */
  kubepodsMemoryLow: row(false, false, false, true),
  /** A sum of requests that falls to 0 is written; otherwise the old protection stays. */
  writesZeroProtection: row(false, false, true, true),
  /** A kubelet that starts with MemoryQoS off clears what an earlier one wrote. */
  clearsMemoryQoS: row(false, false, false, true),
  /** `memory.high` also goes to containers without resources, and to pods with pod-level limits. */
  widerMemoryHigh: row(false, false, false, true),
  /** A resize that writes the pod's `memory.max` also rewrites its MemoryQoS files. */
  resizeRewritesPodMemoryQoS: row(false, false, false, true),
  /** An init container counts as limited if a sidecar before it has the limit. */
  sidecarLimitCoversLaterInit: row(true, true, true, false),

  // Eviction
  /** A sidecar, like an app container, gets its pod evicted for passing its own ephemeral-storage limit. */
  sidecarStorageLimitEvicts: row(false, false, false, true),
} satisfies Record<string, Row<unknown>>;

export type Gate = keyof typeof GATES;
export type Gates = Readonly<Record<Gate, boolean>>;
export type Rules = { readonly [Name in keyof typeof RULES]: (typeof RULES)[Name][number] };

export interface Release {
  readonly minor: Minor;
  readonly gates: Readonly<Record<Gate, GateState>>;
  readonly rules: Rules;
}

function column<Column>(table: Record<string, Row<unknown>>, minor: Minor): Column {
  const index = MINORS.indexOf(minor);
  return Object.fromEntries(Object.entries(table).map(([name, values]) => [name, values[index]])) as Column;
}

export const RELEASES = Object.fromEntries(
  MINORS.map((minor): [Minor, Release] => [minor, { minor, gates: column(GATES, minor), rules: column(RULES, minor) }]),
) as Readonly<Record<Minor, Release>>;

export const isGate = (name: string): name is Gate => Object.hasOwn(GATES, name);

/** Each gate's value in a release, given those that the user set. An absent gate is off and a locked one on. */
export function resolveGates(release: Release, stated: ReadonlyMap<string, boolean> = new Map()): Gates {
  const isOn = (gate: string, state: GateState): boolean =>
    state === 'locked' || (state !== 'absent' && (stated.get(gate) ?? state === 'on'));
  return Object.fromEntries(Object.entries(release.gates).map(([gate, state]) => [gate, isOn(gate, state)])) as Gates;
}

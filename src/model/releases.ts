/** Everything that differs between Kubernetes releases. No other file compares versions, but for the names in removed.ts. */
import { obtain } from '../util/memo.js';
import { firstAlike, type History, historyOf, valueInVersion } from './history.js';
import { compareVersions } from './runtimes.js';

export const MINORS = ['1.30', '1.31', '1.32', '1.33', '1.34', '1.35', '1.36', '1.37'] as const;
export type Minor = (typeof MINORS)[number];

export const NEWEST_MINOR: Minor = '1.37';
/** Not yet released. It alone may borrow another's rules: those of the newest. */
export const NEXT_MINOR = '1.38';

/** The newest release that recordings confirm. */
export const DEFAULT_MINOR: Minor = '1.36';

type Version = Minor | `${Minor}.${number}`;

/** Each new value, under the first release that has it. */
type Changes<Value> = { readonly [First in Version]?: Value };

/** `locked` is on and cannot be turned off. `absent` and `retired` are unknown by name; a retired feature is always on. */
export type GateState = 'on' | 'off' | 'locked' | 'absent' | 'retired';

/** A gate is absent before its first key. */
const GATES = {
  CPUManager: { '1.30': 'locked', '1.33': 'retired' },
  CPUManagerPolicyAlphaOptions: { '1.30': 'off' },
  CPUManagerPolicyBetaOptions: { '1.30': 'on' },
  CPUManagerPolicyOptions: { '1.30': 'on', '1.33': 'locked' },
  CustomCPUCFSQuotaPeriod: { '1.30': 'off', '1.36': 'on' },
  DisableCPUQuotaWithExclusiveCPUs: { '1.33': 'on', '1.37': 'locked' },
  DRAAdminAccess: { '1.32': 'off', '1.34': 'on' },
  DRAConsumableCapacity: { '1.34': 'off', '1.36': 'on' },
  DRADeviceTaintRules: { '1.35': 'off', '1.37': 'on' },
  DRADeviceTaints: { '1.33': 'off', '1.36': 'on' },
  DRAExtendedResource: { '1.34': 'off', '1.36': 'on' },
  DRAPartitionableDevices: { '1.33': 'off', '1.36': 'on' },
  DRAPrioritizedList: { '1.33': 'off', '1.34': 'on' },
  DynamicResourceAllocation: { '1.30': 'off', '1.34': 'on' },
  HugepageAwareEviction: { '1.37': 'on' },
  InPlacePodLevelResourcesVerticalScaling: { '1.35': 'off', '1.36': 'on' },
  InPlacePodVerticalScaling: { '1.30': 'off', '1.33': 'on', '1.35': 'locked' },
  InPlacePodVerticalScalingExclusiveCPUs: { '1.32': 'off' },
  InPlacePodVerticalScalingExclusiveMemory: { '1.34': 'off' },
  InPlacePodVerticalScalingInitContainers: { '1.36': 'on', '1.37': 'locked' },
  KubeletCgroupDriverFromCRI: { '1.30': 'off', '1.31': 'on', '1.34': 'locked' },
  KubeletPodResourcesDynamicResources: { '1.30': 'off', '1.34': 'on', '1.36': 'locked' },
  KubeletPodResourcesGet: { '1.30': 'off', '1.34': 'on', '1.36': 'locked' },
  KubeletPodResourcesListUseActivePods: { '1.34': 'on' },
  KubeletSeparateDiskGC: { '1.30': 'off', '1.31': 'on' },
  MatchLabelKeysInPodAffinity: { '1.30': 'off', '1.31': 'on', '1.33': 'locked' },
  MemoryManager: { '1.30': 'on', '1.32': 'locked', '1.36': 'retired' },
  MemoryQoS: { '1.30': 'off', '1.37': 'on' },
  NodeDeclaredFeatures: { '1.35': 'off', '1.36': 'on', '1.37': 'locked' },
  NodeSwap: { '1.30': 'on', '1.34': 'locked' },
  PodLevelResourceManagers: { '1.36': 'off' },
  PodLevelResources: { '1.32': 'off', '1.34': 'on' },
  PodLevelResourcesFixDefaulting: { '1.37': 'on' },
  PodLevelResourcesFixKubeletQOSClass: { '1.37': 'on' },
  QOSReserved: { '1.30': 'off' },
  SidecarContainers: { '1.30': 'on', '1.33': 'locked', '1.37': 'retired' },
  StorageCapacityScoring: { '1.33': 'off', '1.37': 'on' },
  TopologyManagerPolicyAlphaOptions: { '1.30': 'off' },
  TopologyManagerPolicyBetaOptions: { '1.30': 'on' },
  TopologyManagerPolicyOptions: { '1.30': 'on', '1.36': 'locked' },
} satisfies Record<string, Changes<GateState>>;

const changing = <Value>(initial: Value, changes: Changes<Value>): History<Value> =>
  historyOf(initial, changes as Record<string, Value>);
const since = (first: Version): History<boolean> => historyOf(false, { [first]: true });
const before = (first: Version): History<boolean> => historyOf(true, { [first]: false });

/** How far a policy option has come. One that is `absent` is unknown by name. */
export type Stage = 'absent' | 'Alpha' | 'Beta' | 'GA';
const staged = (changes: Changes<Stage>): History<Stage> => changing('absent', changes);

/** Defaults and rule switches, grouped by the code that reads them. */
const RULES = {
  // The kubelet's start
  /** A gate that is on needs the gates that it depends on. */
  checksGateDependencies: since('1.35'),
  /** `failCgroupV1` is on by default. */
  refusesCgroupV1: since('1.35'),
  hasSingleProcessOomKill: since('1.32'),
  hasEvictionMerge: since('1.33'),
  /** `enforceNodeAllocatable` has its two `-compressible` values. */
  enforcesCompressible: since('1.32'),
  /** Each entry of `enforceNodeAllocatable` is checked for a repeat, and named if it needs the QoS cgroups. */
  checksEachEnforcement: since('1.31'),
  swapErrorListsDevices: before('1.31'),
  topologyGateErrorInCapitals: before('1.33'),
  /** The gates turn on early forms of these features, which differ from the later ones and are not modelled. */
  resizeIsAlpha: before('1.33'),
  podLevelResourcesAreAlpha: before('1.34'),

  // The API server
  /** What becomes of a container's `restartPolicy`, other than a sidecar's. */
  containerRestartPolicies: changing<'refused' | 'dropped' | 'valid'>('refused', {
    '1.34': 'dropped',
    '1.35': 'valid',
  }),
  /** `spec.resources` is a field, even where it is dropped. */
  knowsPodLevelField: since('1.32'),
  quotesResourceNames: since('1.34'),
  /** A resize may lower or add a memory limit without restarting the container. */
  lowersMemoryInPlace: since('1.34'),
  /** Pods with pod-level resources can be resized, given the gates. */
  hasPodLevelResize: since('1.35'),
  /** `RestartContainer` is invalid in the `resizePolicy` of an init container that is no sidecar. */
  refusesRestartOfInitOnResize: since('1.36'),
  /** A defect: a resize may put any resource into a container's `requests` or `limits` that had none. */
  resizeOverlooksEmptyLists: before('1.35'),
  /** A defect: a resize takes a container's unchanged `claims` for a change. */
  resizeRefusesClaims: before('1.37'),
  /** The newer wording of some validation errors. */
  rewordedValidation: since('1.36'),

  // The scheduler
  /** A sidecar's host ports are asked for and held, here and in the kubelet. */
  sidecarsHoldHostPorts: since('1.33.6'),
  /**
   * What a pod under resize counts for, here and in the kubelet: its spec alone, the most that each container asks,
   * was allocated or runs with, or the most of those three totals.
   */
  countsResizeBy: changing<'spec' | 'container' | 'pod'>('spec', { '1.33': 'container', '1.37': 'pod' }),
  /** The balance score leaves out a pod that requests neither cpu nor memory. */
  balanceSkipsBestEffort: since('1.33'),
  /** In the Fit score, a bound pod's sidecars add to its app containers. */
  scoresBoundSidecars: since('1.32'),
  /** Preemption is not tried on a node that is smaller than the request. */
  preemptionSkipsSmallNodes: since('1.34'),
  /** The message names each node's first untolerated taint. */
  namesUntoleratedTaint: before('1.34.2'),
  /** The message counts the nodes that `matchFields` rules out. */
  countsUnnamedNodes: since('1.32'),
  /** The plugin for device claims has its say in the message, even of a pod without claims. */
  reportsNoClaims: changing(false, { '1.34': true, '1.37': false }),
  /** What follows `pod affinity terms conflict`. */
  namesConflictEnding: changing<'preemption' | 'not found' | 'unknown'>('preemption', {
    '1.34': 'not found',
    '1.37': 'unknown',
  }),
  /** The message names the node that preemption found. */
  reportsNomination: since('1.37'),
  /** The balance score rates the change that a pod makes to a node, not the node's balance afterwards. */
  scoresBalanceChange: since('1.36'),

  // Device and volume claims
  /** The scheduler allocates from ResourceSlices; before, each driver allocated its own claims. */
  allocatesFromSlices: since('1.31'),
  /** An incomplete or invalid pool is left out, and its slices on other nodes count towards completeness. */
  skipsUnsoundPools: since('1.35'),
  /** A request's next device is sought after its last one, not from the start. */
  searchResumesAfterDevice: since('1.36'),
  /** A node scores by how early the alternatives of `firstAvailable` are that it serves. */
  scoresAlternatives: since('1.35'),
  taintRulesHaveGate: since('1.35'),
  /** A class serves an extended resource also on a node that lists 0 of it. */
  claimsServeZeroAllocatable: since('1.35'),
  initContainersReuseDevices: since('1.35'),
  /** A defect: a candidate that a taint or constraint turns away keeps its counters for the rest of the search. */
  leaksCounters: before('1.36'),
  /** A defect: a request's i-th device also needs capacity on the i-th device of its slice. */
  rechecksWrongDevice: before('1.35'),
  /** A defect: `distinctAttribute` refuses only the same device. */
  distinctComparesDevices: before('1.35'),
  /** A defect: `distinctAttribute` remembers only each request's last device. */
  distinctForgetsDevices: before('1.37'),
  saysVolumeAffinityConflict: before('1.33'),
  saysClaimOfSameName: before('1.34'),

  // The resource managers and their checkpoints
  fullCoresOption: staged({ '1.30': 'Beta', '1.33': 'GA' }),
  acrossNumaOption: staged({ '1.30': 'Alpha', '1.33': 'Beta' }),
  acrossCoresOption: staged({ '1.31': 'Alpha' }),
  byUncoreCacheOption: staged({ '1.32': 'Alpha', '1.34': 'Beta', '1.36': 'GA' }),
  alignBySocketOption: staged({ '1.30': 'Alpha' }),
  strictReservationOption: staged({ '1.32': 'Alpha', '1.33': 'Beta', '1.35': 'GA' }),
  preferClosestOption: staged({ '1.30': 'Beta', '1.32': 'GA' }),
  maxNumaNodesOption: staged({ '1.31': 'Beta', '1.35': 'GA' }),
  /** The pod that was last put to the managers counts as alive until the next one is. */
  newestPodLingers: before('1.32'),
  /** Memory is refused on several NUMA nodes of which one serves another group. */
  refusesMemoryOverlap: since('1.32'),
  /** On a restore, free and reserved memory must agree for each group of NUMA nodes, not for each node. */
  comparesMemoryByGroup: since('1.32'),
  /** With `full-pcpus-only` and no free core at all, the error blames the count that was asked for. */
  misreportsNoFreeCore: before('1.32'),
  /** The last CPUs can come from one uncore cache even if they end in part of a core. */
  cacheSplitsCore: since('1.34'),
  /** A resize is put to the CPU and memory managers with the requests that the pod had before it. */
  managersSeeAllocatedRequests: before('1.35'),
  /** The CPU and memory managers give no hints and allocate nothing on a resize. */
  managersSitOutResize: since('1.37'),
  /** `full-pcpus-only` is checked even for a container that already has its CPUs. */
  rechecksWholeCores: before('1.37'),
  /** A container with no memory of its own still goes through the memory manager's allocation. */
  allocatesEmptyMemoryDemand: before('1.37'),
  /** A device resource's hints name only NUMA nodes that have such a device. */
  deviceHintsStayNearDevices: since('1.36'),
  /** Checkpoints hold the older format and a `data` payload. */
  checkpointsHaveData: since('1.37'),
  /** When the CPU manager tries its oldest format. The error that it reports is that of its last try. */
  triesCpuCheckpointV1: changing<'first' | 'last' | 'never'>('first', { '1.36': 'last', '1.37': 'never' }),
  /** A memory checkpoint whose checksum is 0 is not verified. */
  trustsZeroMemoryChecksum: since('1.36'),
  /** PodResources reports a bubble for the pod, and nothing for the containers that share it. */
  podResourcesHasBubbles: since('1.37'),
  /** The `resource_manager_*` metrics have the `kubelet_` prefix, and all end in `_total`. */
  resourceManagerMetricsRenamed: since('1.37'),
  /** `distribute-cpus-across-numa` lowers each node's share to what the poorest has, and heeds `align-by-socket`. */
  distributionLowersShare: since('1.37'),

  // Metrics
  /** Those of rejections, of alignment, and of the exclusive and shared CPUs. */
  hasAllocationMetrics: since('1.32'),
  /** Those of failed alignment, of each NUMA node and of uncore caches. The series of alignment start at 0. */
  hasAlignmentDetailMetrics: since('1.33'),
  hasPodLevelAdmissionMetric: since('1.37'),

  // The PodResources API
  /** `Get` also answers for a pod that has failed and is not yet deleted. */
  getFindsEndedPods: before('1.36'),

  // Admission and resize
  /** `Predicate X failed` is followed by the scheduler's words. */
  describesPredicates: since('1.31'),
  /** An init container's request for an extended resource that the node lacks is ignored, as an app container's is. */
  ignoresUnlistedOfInit: since('1.31'),
  tcpBufferSysctlsAreSafe: since('1.32'),
  tcpPacingSysctlsAreSafe: since('1.37'),
  /** The Node's ephemeral storage is a decimal quantity. */
  printsStorageInDecimal: since('1.37'),
  /** Under either static policy, no resource of a Guaranteed pod can be resized. */
  staticPoliciesBarAnyResize: before('1.34'),
  /** A resize is too large for the node if it is above allocatable, not only if it is above the limit of kubepods. */
  resizeCapacityIsAllocatable: before('1.34'),
  /** Deferred resizes are retried together, in a fixed order. */
  ordersResizeRetries: since('1.34'),
  /** A lower memory limit must be above the usage of its container too, not only of the pod. */
  guardsContainerMemory: since('1.34'),
  /** The kubelet, not the API server, refuses a resize that is larger than the node. */
  kubeletChecksResizeCapacity: before('1.36'),

  // Cgroup values
  /** A sidecar is never killed before the app container with the smallest request. */
  sidecarOomScoreFollowsApps: since('1.32'),
  criticalPodsMaySwap: before('1.31'),
  /** Under CPU policy `none`, kubepods and the reserved cgroups get all online CPUs. */
  writesNodeCpuset: since('1.32'),
  /** CRI-O, whose minor follows that of Kubernetes, writes the MemoryQoS files again on a resize. */
  crioUpdatesMemoryQoS: since('1.36'),
  /** With `memoryReservationPolicy: None`, a protection that an earlier policy wrote to a tier or a pod stays. */
  keepsOldProtection: since('1.37'),
  defaultMemoryThrottlingFactor: changing<number | undefined>(0.9, { '1.37': undefined }),
  /** Without the field, the MemoryQoS gate alone sets `memory.min` for every request. */
  hasMemoryReservationPolicy: since('1.36'),
  /** kubepods gets `memory.low` under `TieredReservation`. */
  kubepodsMemoryLow: since('1.37'),
  /** A sum of requests that falls to 0 is written; otherwise the old protection stays. */
  writesZeroProtection: since('1.36'),
  /** A kubelet that starts with MemoryQoS off clears what an earlier one wrote. */
  clearsMemoryQoS: since('1.37'),
  /** `memory.high` also goes to containers without resources, and to pods with pod-level limits. */
  widerMemoryHigh: since('1.37'),
  /** A resize that writes the pod's `memory.max` also rewrites its MemoryQoS files. */
  resizeRewritesPodMemoryQoS: since('1.37'),
  /** An init container counts as limited if a sidecar before it has the limit. */
  sidecarLimitCoversLaterInit: before('1.37'),

  // Eviction
  evictionNamesSidecars: since('1.32'),
  /** A pod's own grace period shortens that of a soft eviction. */
  evictionHeedsOwnGrace: since('1.32'),
  /** A sidecar, like an app container, gets its pod evicted for passing its own ephemeral-storage limit. */
  sidecarStorageLimitEvicts: since('1.37'),
  /** Istio makes its proxy a native sidecar. */
  istioNativeSidecar: since('1.33'),
};

export type Gate = keyof typeof GATES;
export type Gates = Readonly<Record<Gate, boolean>>;
export type Rules = { readonly [Name in keyof typeof RULES]: (typeof RULES)[Name]['initial'] };

export interface Release {
  readonly minor: Minor;
  /** What selects this release again: the minor, with a patch unless the last one serves. */
  readonly version: string;
  /** The first patch that has these rules, such as `1.33.6`. */
  readonly first: string;
  readonly gates: Readonly<Record<Gate, GateState>>;
  readonly rules: Rules;
}

type Named = readonly [name: string, history: History<unknown>];

const GATE_HISTORIES = Object.entries(GATES).map(
  ([gate, changes]): Named => [gate, changing<GateState>('absent', changes)],
);
const RULE_HISTORIES: readonly Named[] = Object.entries(RULES);
const HISTORIES = [...GATE_HISTORIES, ...RULE_HISTORIES].map(([, history]) => history);

const valuesAt = <Values>(histories: readonly Named[], version: string): Values =>
  Object.fromEntries(histories.map(([name, history]) => [name, valueInVersion(history, version)])) as Values;

const resolved = new Map<string, Release>();

/** Without a patch, the last. Patches that do not differ share one object, so releases compare by identity. */
export function releaseOf(minor: Minor, patch?: number): Release {
  const first = firstAlike(HISTORIES, minor, patch);
  return obtain(resolved, first, () => ({
    minor,
    version: first === firstAlike(HISTORIES, minor) ? minor : first,
    first,
    gates: valuesAt(GATE_HISTORIES, first),
    rules: valuesAt(RULE_HISTORIES, first),
  }));
}

/** The last patch of each minor. */
export const RELEASES = Object.fromEntries(MINORS.map((minor) => [minor, releaseOf(minor)])) as Readonly<
  Record<Minor, Release>
>;

export const NEXT_RELEASE: Release = { ...releaseOf(NEWEST_MINOR), version: NEXT_MINOR, first: `${NEXT_MINOR}.0` };

/** The minor that was asked for, which for the next release is not the one whose rules it has. */
export const minorAsked = (release: Release): string => (release === NEXT_RELEASE ? NEXT_MINOR : release.minor);

/** What to call the move to a release: its minor or, within a minor, its patch. */
export const nameOfMove = (from: Release, to: Release): string =>
  minorAsked(from) === minorAsked(to) ? to.first : minorAsked(to);

/** Each release with rules of its own on the way from one to another, up or down. It ends with `to`. */
export function releasesOnTheWay(from: Release, to: Release): Release[] {
  const patches = HISTORIES.flatMap(({ changes }) => changes.map(([version]) => version));
  const firsts = [...new Set([...MINORS, ...patches])].sort(compareVersions).map((version) => {
    const [, , patch = 0] = version.split('.');
    return releaseOf(version.split('.', 2).join('.') as Minor, Number(patch));
  });
  const all = [...new Set(firsts), NEXT_RELEASE];
  const [start, end] = [all.indexOf(from), all.indexOf(to)];
  return [...(start < end ? all.slice(start + 1, end) : all.slice(end + 1, start).reverse()), to];
}

export const isGate = (name: string): name is Gate => Object.hasOwn(GATES, name);

/** Whether the release's kubelet takes the gate's name. */
export const knowsGate = ({ gates }: Release, gate: Gate): boolean =>
  gates[gate] !== 'absent' && gates[gate] !== 'retired';

/** Each gate's value in a release, given those that the user set. An absent gate is off. */
export function resolveGates(release: Release, stated: ReadonlyMap<string, boolean> = new Map()): Gates {
  const isOn = (gate: string, state: GateState): boolean =>
    state === 'locked' || state === 'retired' || (state !== 'absent' && (stated.get(gate) ?? state === 'on'));
  return Object.fromEntries(Object.entries(release.gates).map(([gate, state]) => [gate, isOn(gate, state)])) as Gates;
}

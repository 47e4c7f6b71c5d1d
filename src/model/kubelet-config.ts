import type { CpuSet } from './cpuset.js';
import type { Cloud } from './instance-type.js';
import { given, type Scalar, type Traced, type Unit } from './reason.js';
import { type Gate, type Gates, type Release, resolveGates } from './releases.js';
import type { ResourceList } from './resources.js';
import type { Source } from './source.js';

export interface MemoryReservation {
  readonly numaNode: number;
  readonly limits: ResourceList;
}

type TextMap = ReadonlyMap<string, string>;

/**
 * The KubeletConfiguration fields that matter here, under upstream's names. Values that the kubelet itself checks
 * (policy names, options, thresholds) stay as typed, so that a bad one gets the kubelet's message when it starts.
 * Durations are microseconds.
 */
export interface KubeletFields {
  readonly featureGates: ReadonlyMap<string, boolean>;
  readonly cgroupDriver: 'systemd' | 'cgroupfs';
  readonly cgroupsPerQOS: boolean;
  readonly cgroupRoot: string;
  readonly enforceNodeAllocatable: readonly string[];
  readonly systemReservedCgroup: string;
  readonly kubeReservedCgroup: string;
  readonly kubeReserved: ResourceList;
  readonly systemReserved: ResourceList;
  readonly qosReserved: TextMap;
  readonly reservedSystemCPUs: { readonly cpus: CpuSet; readonly text: string } | undefined;
  readonly reservedMemory: readonly MemoryReservation[];
  readonly maxPods: number;
  readonly podsPerCore: number;
  readonly podPidsLimit: number;
  readonly cpuCFSQuota: boolean;
  readonly cpuCFSQuotaPeriod: number;
  readonly cpuManagerPolicy: string;
  readonly cpuManagerPolicyOptions: TextMap;
  readonly cpuManagerReconcilePeriod: number;
  readonly memoryManagerPolicy: string;
  readonly topologyManagerPolicy: string;
  readonly topologyManagerScope: string;
  readonly topologyManagerPolicyOptions: TextMap;
  readonly memoryThrottlingFactor: number | undefined;
  readonly memoryReservationPolicy: string;
  readonly singleProcessOOMKill: boolean;
  readonly failSwapOn: boolean;
  readonly memorySwap: { readonly swapBehavior: string };
  readonly evictionHard: TextMap;
  readonly evictionSoft: TextMap;
  readonly evictionSoftGracePeriod: TextMap;
  readonly evictionMinimumReclaim: TextMap;
  readonly evictionPressureTransitionPeriod: number;
  /** Seconds. */
  readonly evictionMaxPodGracePeriod: number;
  /** A real kubelet has only the flag of this name. The hard thresholds are then not taken off allocatable. */
  readonly experimentalAllocatableIgnoreEviction: boolean | undefined;
  readonly mergeDefaultEvictionSettings: boolean;
  readonly localStorageCapacityIsolation: boolean;
  /** Negative if volumes are never measured. */
  readonly volumeStatsAggPeriod: number;
  readonly allowedUnsafeSysctls: readonly string[];
}

export interface NodeTaint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

/** What the user stated, before any default. It does not depend on the Kubernetes version. */
export interface KubeletSettings {
  readonly fields: Partial<KubeletFields>;
  /** Who stated each field (`cpuManagerPolicy`) and each key of a map (`kubeReserved.memory`). */
  readonly sources: ReadonlyMap<string, Source>;
  /** The stated flags that set no field, and that some release refuses or may refuse. */
  readonly flags?: ReadonlyMap<string, Source>;
  /** What the node registers with. A Node object's own replace them. */
  readonly labels?: TextMap;
  readonly taints?: readonly NodeTaint[];
  /** No version was stated, and the default one refuses these `--flags` and gates. Each has the last release that takes it. */
  readonly outlived?: ReadonlyMap<string, string> | undefined;
  /** OpenShift's workload partitioning is on, which keeps the reserved CPUs for management pods. */
  readonly isPartitioned?: boolean | undefined;
  /** Whose managed cluster it is in. */
  readonly provider?: Cloud | undefined;
}

/** What a kubelet of one release runs with. */
export interface KubeletConfig extends KubeletFields {
  readonly release: Release;
  readonly gates: Gates;
  readonly settings: KubeletSettings;
}

export const DEFAULT_CFS_PERIOD = 100_000;

const DEFAULT_EVICTION_HARD: TextMap = new Map([
  ['memory.available', '100Mi'],
  ['nodefs.available', '10%'],
  ['nodefs.inodesFree', '5%'],
  ['imagefs.available', '15%'],
  ['imagefs.inodesFree', '5%'],
]);

const DEFAULTS: Omit<KubeletFields, 'memoryThrottlingFactor'> = {
  featureGates: new Map(),
  // Upstream's default is cgroupfs, but the runtime's driver overrides it, and real nodes' runtimes report systemd.
  cgroupDriver: 'systemd',
  cgroupsPerQOS: true,
  cgroupRoot: '',
  enforceNodeAllocatable: ['pods'],
  systemReservedCgroup: '',
  kubeReservedCgroup: '',
  kubeReserved: new Map(),
  systemReserved: new Map(),
  qosReserved: new Map(),
  reservedSystemCPUs: undefined,
  reservedMemory: [],
  maxPods: 110,
  podsPerCore: 0,
  podPidsLimit: -1,
  cpuCFSQuota: true,
  cpuCFSQuotaPeriod: DEFAULT_CFS_PERIOD,
  cpuManagerPolicy: 'none',
  cpuManagerPolicyOptions: new Map(),
  cpuManagerReconcilePeriod: 10_000_000,
  memoryManagerPolicy: 'None',
  topologyManagerPolicy: 'none',
  topologyManagerScope: 'container',
  topologyManagerPolicyOptions: new Map(),
  memoryReservationPolicy: 'None',
  singleProcessOOMKill: false,
  failSwapOn: true,
  memorySwap: { swapBehavior: '' },
  evictionHard: DEFAULT_EVICTION_HARD,
  evictionSoft: new Map(),
  evictionSoftGracePeriod: new Map(),
  evictionMinimumReclaim: new Map(),
  evictionPressureTransitionPeriod: 300_000_000,
  evictionMaxPodGracePeriod: 0,
  experimentalAllocatableIgnoreEviction: undefined,
  mergeDefaultEvictionSettings: false,
  localStorageCapacityIsolation: true,
  volumeStatsAggPeriod: 60_000_000,
  allowedUnsafeSysctls: [],
};

/** For these, upstream cannot tell a stated zero from silence, and `0` or `""` means the default. */
const ZERO_MEANS_DEFAULT: readonly string[] = [
  'maxPods',
  'evictionPressureTransitionPeriod',
  'volumeStatsAggPeriod',
  'cpuManagerPolicy',
  'cpuManagerReconcilePeriod',
  'memoryManagerPolicy',
  'topologyManagerPolicy',
  'topologyManagerScope',
  'memoryReservationPolicy',
];

/** Stating any hard threshold drops all of the defaults, unless they are asked for. */
export function hardThresholds({ evictionHard, mergeDefaultEvictionSettings }: Partial<KubeletFields>): TextMap {
  if (!evictionHard) return DEFAULT_EVICTION_HARD;
  return mergeDefaultEvictionSettings ? new Map([...DEFAULT_EVICTION_HARD, ...evictionHard]) : evictionHard;
}

/** Whether a setting is a preset's or a platform's, and so was never on a real node. */
export const isOurs = (source: Source | undefined): boolean =>
  source?.kind === 'default' || (source?.kind === 'flag' && source.namesPreset === true);

/** The rule that says whether a release has each, and what holds without it. */
const NEWER_FIELDS = [
  ['singleProcessOOMKill', 'hasSingleProcessOomKill', 'an OOM kill takes the whole container'],
  ['mergeDefaultEvictionSettings', 'hasEvictionMerge', 'a stated hard threshold drops the default ones'],
  ['memoryReservationPolicy', 'hasMemoryReservationPolicy', 'nothing sets memory.low'],
] as const;

export const fieldsUnknownTo = ({ rules }: Release): (readonly [field: keyof KubeletFields, effect: string])[] =>
  NEWER_FIELDS.filter(([, rule]) => !rules[rule]).map(([field, , effect]) => [field, effect]);

/** A kubelet ignores the fields that came after it. */
export function fieldsKnownTo(release: Release, fields: Partial<KubeletFields>): Partial<KubeletFields> {
  const unknown: string[] = fieldsUnknownTo(release).map(([field]) => field);
  return Object.fromEntries(Object.entries(fields).filter(([field]) => !unknown.includes(field)));
}

export function resolveKubeletConfig(settings: KubeletSettings, release: Release): KubeletConfig {
  const stated: Partial<KubeletFields> = Object.fromEntries(
    Object.entries(fieldsKnownTo(release, settings.fields)).filter(
      ([field, value]) => value !== undefined && (value || !ZERO_MEANS_DEFAULT.includes(field)),
    ),
  );
  const gates = resolveGates(release, stated.featureGates);
  const { memoryManagerPolicy = DEFAULTS.memoryManagerPolicy } = stated;
  // Unlike a spread, this gives every configuration one hidden class, and each admission reads it many times.
  return Object.assign(
    {},
    DEFAULTS,
    { memoryThrottlingFactor: release.rules.defaultMemoryThrottlingFactor },
    {
      ...stated,
      // With its gate off there is no memory manager, and nothing reads its policy.
      memoryManagerPolicy: gates.MemoryManager ? memoryManagerPolicy : 'None',
      evictionHard: hardThresholds(stated),
      release,
      gates,
      settings,
    },
  );
}

/** A field, or one key of it. */
export type SettingPath = keyof KubeletFields | `${keyof KubeletFields}.${string}`;

/** Who supplied a field, or one key of it. */
export function sourceOfSetting(config: KubeletConfig, field: SettingPath, key?: string): Source {
  const { sources } = config.settings;
  const name = key === undefined ? field : `${field}.${key}`;
  return sources.get(name) ?? { kind: 'default', by: `the kubelet's default for ${name}` };
}

/** A field's value as an operand of a reason. */
export function tracedSetting<Value extends Scalar>(
  config: KubeletConfig,
  field: keyof KubeletFields,
  value: Value,
  unit: Unit = 'plain',
): Traced<Value> {
  return given(value, unit, field, sourceOfSetting(config, field));
}

export function tracedGate(config: KubeletConfig, gate: Gate): Traced<string> {
  const state = config.gates[gate] ? 'on' : 'off';
  return given(state, 'plain', `feature gate ${gate}`, sourceOfSetting(config, 'featureGates', gate));
}

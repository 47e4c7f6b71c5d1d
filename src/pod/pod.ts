import type { Quantity } from '../model/quantity.js';
import type { ResourceList } from '../model/resources.js';
import { belowPath, type FieldPath, printPath, type Source } from '../model/source.js';
import { oncePer } from '../util/memo.js';
import type { PodClaim } from './devices.js';
import type { Affinity, Labels, SpreadConstraint, Toleration } from './scheduling.js';
import type { CsiVolume, VolumeClaimSpec } from './storage.js';
import type { Symptom } from './symptoms.js';

export type QosClass = 'Guaranteed' | 'Burstable' | 'BestEffort';

export interface Resources {
  readonly requests: ResourceList;
  readonly limits: ResourceList;
  /** The DRA claims in use: `CLAIM`, or `CLAIM/REQUEST` for a part of one. */
  readonly claims?: readonly string[];
}

export interface ContainerPort {
  readonly containerPort: number;
  readonly hostPort?: number;
  readonly hostIP?: string;
  readonly protocol?: string;
}

export interface Container {
  readonly name: string;
  /** A sidecar is an init container with `restartPolicy: Always`; `init` is any other. */
  readonly role: 'init' | 'sidecar' | 'app';
  /** The API server refuses a container without an image. */
  readonly lacksImage?: boolean;
  readonly resources: Resources;
  readonly restartPolicy?: string;
  readonly resizePolicy: readonly { readonly resourceName: string; readonly restartPolicy: string }[];
  readonly ports: readonly ContainerPort[];
}

export interface Volume {
  readonly name: string;
  /** The key that gives its source, such as `emptyDir` or `persistentVolumeClaim`. */
  readonly type: string;
  readonly emptyDir?: { readonly inMemory: boolean; readonly sizeLimit?: Quantity };
  readonly claimName?: string;
  /** Its claim is made from this: under `claimName` if there is one, and else one for each pod. */
  readonly template?: VolumeClaimSpec;
  /** A cloud disk that it names itself. */
  readonly disk?: CsiVolume;
}

/** A symbol, so that what it holds never reaches JSON output. */
export const WRITTEN: unique symbol = Symbol('written');

/** The parts of a pod's spec that matter here. Replicas share one, and what follows from it is computed once. */
export interface PodSpec {
  readonly initContainers: readonly Container[];
  readonly containers: readonly Container[];
  /** Pod-level resources. Present but empty is not the same as absent. */
  readonly resources?: Resources;
  readonly overhead?: ResourceList;
  readonly runtimeClassName?: string;
  /** The `handler` of that class, once the API server has seen the pod. */
  readonly runtimeHandler?: string | undefined;
  readonly priorityClassName?: string;
  readonly priority?: number;
  readonly preemptionPolicy?: string;
  readonly restartPolicy?: string;
  readonly terminationGracePeriodSeconds?: number;
  readonly activeDeadlineSeconds?: number;
  /** `spec.os.name`. */
  readonly os?: string;
  /** It stands for what several pods hold, and is none itself. */
  readonly takesNoSlot?: true;
  readonly hostNetwork?: boolean;
  readonly hostIPC?: boolean;
  readonly shareProcessNamespace?: boolean;
  /** Names in `securityContext.sysctls`. */
  readonly sysctls?: readonly string[];
  readonly volumes: readonly Volume[];
  readonly nodeSelector: Labels;
  readonly affinity?: Affinity;
  readonly tolerations: readonly Toleration[];
  readonly topologySpreadConstraints: readonly SpreadConstraint[];
  readonly schedulerName?: string;
  readonly schedulingGates?: readonly string[];
  readonly resourceClaims?: readonly PodClaim[];
  /** The `spec` in its manifest. */
  readonly source: Source;
  /** The whole `spec` as it was parsed, since a change to any field starts a rollout. */
  readonly [WRITTEN]?: unknown;
  /** Fields that a default or a patch supplied, by printed path below `spec`: `containers[0].resources.requests.cpu`. */
  readonly supplied?: ReadonlyMap<string, Source>;
}

/** What a live pod's status says. */
export interface PodStatus {
  /** Its Ready condition is false. */
  readonly isUnready?: true | undefined;
  readonly phase?: string;
  readonly qosClass?: QosClass;
  /** Why it has failed, as in `Evicted`. */
  readonly reason?: string;
  readonly message?: string;
  /** Those that tell of trouble, by type: `PodScheduled` if false; `PodResizePending`, `DisruptionTarget` and the like if true. */
  readonly conditions?: ReadonlyMap<string, { readonly reason?: string; readonly message?: string }>;
  /** RFC 3339. */
  readonly startTime?: string;
  /** A resize is Deferred or Infeasible. */
  readonly resizePending?: boolean;
  readonly resizeInfeasible?: boolean;
  /** The larger of what the whole pod was allocated and runs with, if the status has both. */
  readonly heldRequests?: ResourceList;
  /** The node on which the scheduler is making room for it. */
  readonly nominatedNodeName?: string;
  /** By name in `spec.resourceClaims`, the claim that was made from its template. */
  readonly claimNames?: ReadonlyMap<string, string | undefined>;
  /** The claim that serves its extended resources. */
  readonly extendedClaimName?: string;
  /** By container name. */
  readonly containers?: ReadonlyMap<string, ContainerStatus>;
}

export interface ContainerStatus {
  /** Without the `containerd://` prefix. */
  readonly id?: string;
  readonly allocatedResources?: ResourceList;
  readonly resources?: Resources;
  readonly isReady?: boolean;
  readonly restarts?: number;
  /** The reason, if it is waiting. */
  readonly waiting?: string;
  /** If it is not running any more. */
  readonly ended?: Ending;
  /** How the run before this one ended. */
  readonly lastEnded?: Ending;
  /** In the message of its state, or else of the last. */
  readonly symptom?: Symptom | undefined;
}

export interface Ending {
  readonly reason?: string;
  readonly exitCode?: number;
  /** RFC 3339. */
  readonly startedAt?: string;
  readonly finishedAt?: string;
}

/** The annotation of an object that was read from `kubectl describe`. A pod's holds its `described`. */
export const DESCRIBED = 'cgplan/described';

/** Pods that a scheduler binds together or not at all. */
export interface Gang {
  /** `KIND NAMESPACE/NAME` of what asks for it. */
  readonly name: string;
  /** How many must have a node; without it, all. */
  readonly minimum?: number | undefined;
  /** Each of its workloads' `parts` is a gang of its own. */
  readonly perPart?: boolean | undefined;
}

export interface Pod {
  readonly namespace: string;
  readonly name: string;
  /** `metadata.uid`, or one derived from the name. */
  readonly uid: string;
  readonly labels: Labels;
  readonly annotations: Labels;
  /** `spec.nodeName`, kept out of the spec so that bound replicas can share theirs. */
  readonly nodeName?: string;
  /** RFC 3339. */
  readonly creationTimestamp?: string;
  /** Rises by one with each change to the spec, such as a resize. */
  readonly generation?: number;
  /** The workload that it was expanded from, or a live pod's controller. Copies of a bare Pod have that Pod. */
  readonly owner?: { readonly kind: string; readonly name: string };
  /** A static pod, or the mirror of one. */
  readonly isStatic?: boolean;
  /** A new pod with a live pod's spec, which admission has shaped already. */
  readonly isCopy?: boolean;
  /** It has a `deletionTimestamp`, and holds its room until it is gone. */
  readonly terminating?: boolean;
  /** It is known from `kubectl describe`: whole, as a row of its node's table, or as that node's sums. */
  readonly described?: 'whole' | 'row' | 'sums';
  readonly gang?: Gang | undefined;
  readonly spec: PodSpec;
  readonly status?: PodStatus;
  /** The Pod, or the workload that holds its template, in its manifest. */
  readonly source?: Source;
}

/** A pod as the API server stored it: defaulted, valid, and with a class that never changes. */
export interface StoredPod extends Pod {
  readonly qosClass: QosClass;
}

/**
 * A copy with some fields set. All copies have one hidden class, with every field in the object itself. A spread would
 * give 150,000 pods many classes, and make them several times larger and slower to read.
 */
export function withFields<Like extends Pod, Fields extends Partial<StoredPod>>(
  pod: Like,
  fields: Fields,
): Like & Fields {
  const copy = {
    namespace: pod.namespace,
    name: pod.name,
    uid: pod.uid,
    labels: pod.labels,
    annotations: pod.annotations,
    nodeName: pod.nodeName,
    creationTimestamp: pod.creationTimestamp,
    generation: pod.generation,
    owner: pod.owner,
    isStatic: pod.isStatic,
    isCopy: pod.isCopy,
    terminating: pod.terminating,
    described: pod.described,
    gang: pod.gang,
    spec: pod.spec,
    status: pod.status,
    source: pod.source,
    qosClass: (pod as Partial<StoredPod>).qosClass,
  } satisfies Record<keyof StoredPod, unknown>;
  return Object.assign(copy as Pod as Like, fields);
}

/** As `withFields`, for a spec. */
export function withSpecFields(spec: PodSpec, fields: Partial<PodSpec>): PodSpec {
  const copy = {
    initContainers: spec.initContainers,
    containers: spec.containers,
    resources: spec.resources,
    overhead: spec.overhead,
    runtimeClassName: spec.runtimeClassName,
    runtimeHandler: spec.runtimeHandler,
    priorityClassName: spec.priorityClassName,
    priority: spec.priority,
    preemptionPolicy: spec.preemptionPolicy,
    restartPolicy: spec.restartPolicy,
    terminationGracePeriodSeconds: spec.terminationGracePeriodSeconds,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
    os: spec.os,
    takesNoSlot: spec.takesNoSlot,
    hostNetwork: spec.hostNetwork,
    hostIPC: spec.hostIPC,
    shareProcessNamespace: spec.shareProcessNamespace,
    sysctls: spec.sysctls,
    volumes: spec.volumes,
    nodeSelector: spec.nodeSelector,
    affinity: spec.affinity,
    tolerations: spec.tolerations,
    topologySpreadConstraints: spec.topologySpreadConstraints,
    schedulerName: spec.schedulerName,
    schedulingGates: spec.schedulingGates,
    resourceClaims: spec.resourceClaims,
    source: spec.source,
    supplied: spec.supplied,
    [WRITTEN]: spec[WRITTEN],
  } satisfies Record<keyof PodSpec, unknown>;
  return Object.assign(copy, fields);
}

/** Each takes the place of a volume of its name, which keeps the others where their manifest has them. */
export function withVolumes(spec: PodSpec, added: readonly Volume[]): PodSpec {
  if (added.length === 0) return spec;
  return { ...spec, volumes: [...new Map([...spec.volumes, ...added].map((one) => [one.name, one])).values()] };
}

/** `NAMESPACE/NAME`. */
export const podKey = (pod: Pick<Pod, 'namespace' | 'name'>): string => `${pod.namespace}/${pod.name}`;

/** It has been through an API server. */
export const isLive = ({ status }: Pod): boolean => status?.phase !== undefined;

/** Something makes it again if it is refused or fails. */
export const hasController = ({ owner }: Pod): boolean => owner !== undefined && owner.kind !== 'Pod';

/** The order in which a kubelet met them. Those of unknown age come last. */
export function oldestFirst<Item>(items: readonly Item[], podOf: (item: Item) => Pod): Item[] {
  return items
    .map((item) => {
      const { status, creationTimestamp = '' } = podOf(item);
      const made = Date.parse(creationTimestamp);
      const start = status?.startTime ?? creationTimestamp;
      return { item, age: (start === creationTimestamp ? made : Date.parse(start)) || Number.MAX_SAFE_INTEGER, made };
    })
    .sort((a, b) => a.age - b.age || a.made - b.made || 0)
    .map(({ item }) => item);
}

/** A live pod that has ended, and holds nothing. */
export const isFinished = ({ status }: Pod): boolean => status?.phase === 'Succeeded' || status?.phase === 'Failed';

/** In the order that they start. */
export const allContainers = (spec: PodSpec): readonly Container[] =>
  spec.initContainers.length === 0 ? spec.containers : [...spec.initContainers, ...spec.containers];

/** Those of a settled pod: sidecars, then app containers. */
export const runningContainers = (spec: PodSpec): readonly Container[] =>
  spec.initContainers.length === 0
    ? spec.containers
    : allContainers(spec).filter((container) => container.role !== 'init');

/** The path below `spec` of a container, or of one of its fields. */
export function containerPath(spec: PodSpec, { name, role }: Container, ...field: FieldPath): FieldPath {
  const list = role === 'app' ? 'containers' : 'initContainers';
  const path: FieldPath = [list, spec[list].findIndex((container) => container.name === name)];
  return path.concat(field);
}

/** Who supplied a field below `spec`. */
export function sourceOfField(spec: PodSpec, path: FieldPath): Source {
  return spec.supplied?.get(printPath(path)) ?? belowPath(spec.source, path);
}

/** One list for each spec, since a weak map for each rule costs the collector dearly where no specs are shared. */
const derivedFrom = oncePer((_: PodSpec): unknown[] => []);
let rules = 0;

/**
 * Replicas share a spec, so what follows from it is computed once for them all. For rules that last as long as the
 * program; one that belongs to a run takes `oncePer`.
 */
export function perSpec<T>(derive: (spec: PodSpec) => T): (spec: PodSpec) => T {
  const slot = rules++;
  return (spec) => {
    const known = derivedFrom(spec);
    known[slot] ??= derive(spec);
    return known[slot] as T;
  };
}

export const generationOf = ({ generation = 1 }: Pod): number => generation;

export const nodeNamesOf = (pods: readonly Pod[]): string[] => [
  ...new Set(pods.flatMap(({ nodeName }) => nodeName ?? [])),
];

/** As `podKey`, where the namespace may not be known. */
export const looseKey = ({ namespace, name }: { namespace?: string | undefined; name: string }): string =>
  namespace ? `${namespace}/${name}` : name;

/** The pod's own, then each container's. */
export const resourceBlocks = (spec: PodSpec): (Resources | undefined)[] => [
  spec.resources,
  ...allContainers(spec).map(({ resources }) => resources),
];

/** An in-place resize, ordered so that no container ever has more than its pod: the pod first on the way up, last on the way down. */
import type { Placement } from '../kubelet/managers/contract.js';
import type { Container, StoredPod } from '../pod/pod.js';
import { restartsOnResize } from '../pod/resize-policy.js';
import { amountsOnUpdate, type ContainerAmounts, declaredLimit, podAmount } from './amounts.js';
import { containerUpdated, type PlacedContainer } from './container-writes.js';
import { exactQuota, podCpuMax } from './cpu-max.js';
import { podWeight, sharesOf, sharesOfWeight } from './cpu-weight.js';
import { zeroedHugetlb } from './hugetlb.js';
import { podMemoryMax } from './memory-max.js';
import { leavingOld, podMemoryQos } from './memory-qos.js';
import { podCgroup } from './paths.js';
import { type FileValue, type NodeFacts, type Write, writesOf } from './writes.js';

const NO_LIMIT = -1n;
const RESOURCES = ['memory', 'cpu'] as const;
type Resizable = (typeof RESOURCES)[number];

/** A running container, as it should be and as the runtime last heard of it. */
export interface ContainerResize extends PlacedContainer {
  readonly before: ContainerAmounts;
}

interface PodResize {
  readonly pod: StoredPod;
  /** Those that stay running: sidecars first, then in spec order. */
  readonly containers: readonly ContainerResize[];
  readonly placementOf: (container: string) => Placement;
  /** Whether a restart or a pod-level change calls for both of the pod's resources to be looked at. */
  readonly wholePod: boolean;
  /** The present text of one of the pod's files. */
  readonly readPodFile: (file: string) => string;
}

const sign = (difference: bigint): number => (difference > 0n ? 1 : difference < 0n ? -1 : 0);

/** 1 for growth and −1 for shrinking. The limit decides if it changed, and no limit counts as 0. */
export function direction(before: ContainerAmounts, after: ContainerAmounts, resource: Resizable): number {
  const change = (amount: keyof ContainerAmounts): number =>
    sign((after[amount]?.value ?? 0n) - (before[amount]?.value ?? 0n));
  return change(`${resource}Limit`) || change(`${resource}Request`);
}

/** An inherited pod-level limit counts as the container's own. */
export function effectOfResize(
  before: ContainerAmounts,
  pod: StoredPod,
  container: Container,
): 'none' | 'update' | 'restart' {
  const after = amountsOnUpdate(pod.spec, container);
  const changed = RESOURCES.filter((resource) => direction(before, after, resource) !== 0);
  if (changed.length === 0) return 'none';
  return changed.some((resource) => restartsOnResize(container, resource)) ? 'restart' : 'update';
}

/** The number in a limit file, with −1 for `max`: so adding a limit is a rise. */
export const limitIn = (text: string): bigint => (text.startsWith('max') ? NO_LIMIT : BigInt(text.split(' ')[0] ?? 0));

interface PodChange {
  readonly direction: number;
  readonly values: readonly FileValue[];
}

/** The pod's limit, then for cpu its weight. A limit that the pod does not declare is left alone. */
function podChanges(node: NodeFacts, { pod, placementOf, readPodFile }: PodResize, resource: Resizable): PodChange[] {
  const { config } = node;
  const limit = declaredLimit(pod, resource, config.release.rules);
  const towards = (wanted: bigint | undefined, present: bigint): number =>
    wanted === undefined ? 0 : sign(wanted - present);
  if (resource === 'memory') {
    const qos = config.release.rules.resizeRewritesPodMemoryQoS ? podMemoryQos(node, pod) : [];
    const values: FileValue[] = [
      ['memory.max', podMemoryMax(config, pod)],
      ...leavingOld(config, qos, ['memory.min', 'memory.low']),
    ];
    return [{ direction: towards(limit?.value, limitIn(readPodFile('memory.max'))), values }];
  }
  const cpuMax = podCpuMax(node, pod, placementOf);
  const quota = limit && (cpuMax.value?.startsWith('max') ? NO_LIMIT : exactQuota(config, limit).value);
  const shares = sharesOf({ cpu: podAmount(pod.spec, 'requests', 'cpu') });
  return [
    { direction: towards(quota, limitIn(readPodFile('cpu.max'))), values: [['cpu.max', cpuMax]] },
    {
      direction: towards(shares.value, sharesOfWeight(BigInt(readPodFile('cpu.weight')))),
      values: [['cpu.weight', podWeight(pod)]],
    },
  ];
}

/** Those that shrink go first, in reverse order. Memory is done before cpu, so its pass sends the old cpu amounts. */
function containerWrites(node: NodeFacts, containers: readonly ContainerResize[], resource: Resizable): Write[] {
  const moves = containers.map((resize) => {
    const { before } = resize;
    const after = amountsOnUpdate(resize.pod.spec, resize.container);
    const sent = resource === 'cpu' ? after : { ...after, cpuRequest: before.cpuRequest, cpuLimit: before.cpuLimit };
    return { resize, sent, direction: direction(before, after, resource) };
  });
  const ordered = [
    ...moves.filter((move) => move.direction < 0).reverse(),
    ...moves.filter((move) => move.direction > 0),
  ];
  return ordered.flatMap(({ resize, sent }) => containerUpdated(node, resize, sent));
}

export function podResized(node: NodeFacts, resize: PodResize): Write[] {
  const cgroup = podCgroup(node.config, resize.pod);
  const writePod = ({ values }: PodChange): Write[] => writesOf(cgroup, [...values, ...zeroedHugetlb(node.machine)]);
  return RESOURCES.flatMap((resource) => {
    const containers = containerWrites(node, resize.containers, resource);
    if (containers.length === 0 && !resize.wholePod) return [];
    const changes = podChanges(node, resize, resource);
    const rising = changes.filter((change) => change.direction > 0);
    const falling = changes.filter((change) => change.direction < 0).reverse();
    return [...rising.flatMap(writePod), ...containers, ...falling.flatMap(writePod)];
  });
}

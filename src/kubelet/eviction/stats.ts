/** What the eviction manager is told about a node. Sizes are bytes. */
import type { Container, StoredPod } from '../../pod/pod.js';

export interface ContainerStats {
  readonly container: Container;
  readonly workingSet: number;
  /** Its writable layer and logs. */
  readonly disk: number;
}

export interface PodStats {
  readonly pod: StoredPod;
  /** Of the pod's cgroup, so with tmpfs pages that outlived their container. */
  readonly workingSet: number;
  /** Those that are running. */
  readonly containers: readonly ContainerStats[];
  /** What each disk-backed emptyDir holds, by name. */
  readonly volumes: ReadonlyMap<string, number>;
  readonly inodes: number;
  readonly processes: number;
}

export interface Gauge {
  readonly capacity: number;
  readonly used: number;
}

/** The node has one filesystem, which serves as nodefs, imagefs and containerfs. */
export interface NodeStats {
  /** The machine's memory, and the root cgroup's working set. */
  readonly memory: Gauge;
  /** `memory.max` and the working set of kubepods. */
  readonly podMemory: Gauge;
  readonly hugepageBytes: number;
  readonly disk: Gauge;
  readonly inodes: Gauge;
  readonly pids: Gauge;
  /** The active pods. */
  readonly pods: readonly PodStats[];
}

export function diskUsage({ containers, volumes }: PodStats): number {
  let total = 0;
  for (const { disk } of containers) total += disk;
  for (const bytes of volumes.values()) total += bytes;
  return total;
}

/** Runs the kubelet's eviction manager on what the kernel and the load say is in use. */
import type { Cgroup } from '../../kernel/cgroup.js';
import {
  CLEANUP_POLL,
  type Eviction,
  EvictionManager,
  PASS_INTERVAL,
  type Pressure,
  timeToMeasureVolumes,
} from '../../kubelet/eviction/manager.js';
import type { NodeCondition } from '../../kubelet/eviction/signals.js';
import type { NodeStats } from '../../kubelet/eviction/stats.js';
import type { StorageBreach } from '../../kubelet/eviction/storage-limits.js';
import { amountAfter, type Growth, type SystemLoad } from '../../model/load.js';
import { hugepageBytesOf } from '../../model/machine.js';
import { podKey, runningContainers, type StoredPod } from '../../pod/pod.js';
import { type EvictionEvent, type PressureCause, type StorageCause, toSeconds } from './events.js';
import type { SimulatedPod } from './pod.js';
import { bytesOfPages, type World, workingSetOf } from './world.js';

/** What `mkfs.ext4` gives by default. */
export const BYTES_PER_INODE = 16_384;
const RANKS_SHOWN = 5;

function pressureCause({ threshold: { signal, hard }, below, ranking, ...figures }: Pressure): PressureCause {
  const first = ranking.slice(0, RANKS_SHOWN).map(({ stats: { pod }, priority, usage, request }) => ({
    pod: podKey(pod),
    qosClass: pod.qosClass,
    priority,
    usage,
    request,
  }));
  return { signal, hard, threshold: below, ...figures, ranking: first };
}

function storageCause({ spec }: StoredPod, { message: _, ...breach }: StorageBreach): StorageCause {
  const volume = breach.limitOf === 'emptyDir' ? spec.volumes.find(({ name }) => name === breach.name) : undefined;
  const containers = runningContainers(spec);
  const statedBy = containers
    .filter(({ resources }) => resources.limits.has('ephemeral-storage'))
    .map(({ name }) => name);
  const isPartial = breach.limitOf === 'pod' && statedBy.length > 0 && statedBy.length < containers.length;
  return { ...breach, inMemory: volume?.emptyDir?.inMemory ?? false, ...(isPartial && { statedBy }) };
}

function eventOf({ pod, message, grace, cause }: Eviction): EvictionEvent {
  const event = {
    kind: 'eviction',
    pod: podKey(pod),
    reason: 'Evicted',
    message,
    graceSeconds: toSeconds(grace),
  } as const;
  if ('pressure' in cause) return { ...event, pressure: pressureCause(cause.pressure) };
  return { ...event, storage: storageCause(pod, cause.storage) };
}

export class Evictions {
  private readonly manager: EvictionManager;
  private conditions: readonly NodeCondition[] = [];

  constructor(
    private readonly world: World,
    private readonly pods: readonly SimulatedPod[],
    private readonly kubepods: Cgroup,
    private readonly system: SystemLoad,
  ) {
    const { config, thresholds } = world.node.kubelet.setup;
    this.manager = new EvictionManager(config, thresholds);
  }

  start(): void {
    this.measureVolumesLater(true);
    this.passAfter(PASS_INTERVAL);
  }

  /** Tells of the pods that only the end of the run saves from a storage limit. */
  finish(): void {
    const running = this.pods.filter(({ phase }) => phase === 'running');
    if (this.timeToMeasure(false) < Infinity) for (const pod of running) pod.measureVolumes();
    for (const { pod, cause } of this.manager.overStorageLimits(running.map((one) => one.stats()))) {
      if ('storage' in cause)
        this.world.tell({ kind: 'eviction-due', pod: podKey(pod), storage: storageCause(pod, cause.storage) });
    }
  }

  private timeToMeasure(isFirst: boolean): number {
    return timeToMeasureVolumes(this.world.node.kubelet.setup.config, isFirst);
  }

  private measureVolumesLater(isFirst: boolean): void {
    this.world.kernel.clock.after(this.timeToMeasure(isFirst), () => {
      for (const pod of this.pods) pod.measureVolumes();
      this.measureVolumesLater(false);
    });
  }

  private passAfter(delay: number): void {
    this.world.kernel.clock.after(delay, () => this.pass());
  }

  private pass(): void {
    const { kernel, tell } = this.world;
    const { conditions, evictions } = this.manager.pass(kernel.clock.now, this.stats());
    for (const condition of new Set([...this.conditions, ...conditions])) {
      const raised = conditions.includes(condition);
      if (raised !== this.conditions.includes(condition)) tell({ kind: 'condition', condition, raised });
    }
    this.conditions = conditions;
    const delays = evictions.map((eviction) => {
      tell(eventOf(eviction));
      return this.pods.find(({ pod }) => pod === eviction.pod)?.evict(eviction.grace) ?? 0;
    });
    this.passAfter(delays.length > 0 ? Math.max(...delays) + CLEANUP_POLL : PASS_INTERVAL);
  }

  private stats(): NodeStats {
    const { kubepods, system } = this;
    const { root, clock } = this.world.kernel;
    const { machine } = this.world.node.kubelet.setup;
    const active = this.pods.filter(({ phase }) => phase !== 'ended');
    const pods = active.map((pod) => pod.stats());
    const outside = (growth: Growth | undefined): number => (growth ? amountAfter(growth, clock.now) : 0);
    return {
      memory: { capacity: machine.memory, used: workingSetOf(root) },
      podMemory: {
        capacity: Math.min(machine.memory, bytesOfPages(kubepods, kubepods.memory.max)),
        used: workingSetOf(kubepods),
      },
      hugepageBytes: hugepageBytesOf(machine),
      disk: { capacity: machine.disk, used: active.reduce((sum, pod) => sum + pod.diskBytes, outside(system.disk)) },
      inodes: {
        capacity: Math.floor(machine.disk / BYTES_PER_INODE),
        used: pods.reduce((sum, { inodes }) => sum + inodes, outside(system.files)),
      },
      pids: { capacity: machine.pidMax, used: root.usage.tasks },
      pods,
    };
  }
}

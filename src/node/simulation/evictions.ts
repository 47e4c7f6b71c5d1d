/** Runs the kubelet's eviction manager on what the kernel and the load say is in use. */
import type { Cgroup } from '../../kernel/cgroup.js';
import {
  CLEANUP_POLL,
  type Eviction,
  EvictionManager,
  PASS_INTERVAL,
  type Pressure,
} from '../../kubelet/eviction/manager.js';
import type { NodeCondition } from '../../kubelet/eviction/signals.js';
import { diskUsage, type NodeStats } from '../../kubelet/eviction/stats.js';
import { amountAfter, type Growth, type SystemLoad } from '../../model/load.js';
import { hugepageBytesOf } from '../../model/machine.js';
import { podKey } from '../../pod/pod.js';
import { type EvictionEvent, type PressureCause, toSeconds } from './events.js';
import type { SimulatedPod } from './pod.js';
import { bytesOf, type World, workingSetOf } from './world.js';

/** What `mkfs.ext4` gives by default. */
export const BYTES_PER_INODE = 16_384;
const RANKS_SHOWN = 5;

function pressureCause({ threshold: { signal, hard }, resource, below, available, ranking }: Pressure): PressureCause {
  const first = ranking.slice(0, RANKS_SHOWN).map(({ stats: { pod }, priority, usage, request }) => ({
    pod: podKey(pod),
    qosClass: pod.qosClass,
    priority,
    usage,
    request,
  }));
  return { signal, resource, hard, threshold: below, available, ranking: first };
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
  const { message: _, ...storage } = cause.storage;
  return { ...event, storage };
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

  start(delay: number = PASS_INTERVAL): void {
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
    this.start(delays.length > 0 ? Math.max(...delays) + CLEANUP_POLL : PASS_INTERVAL);
  }

  private stats(): NodeStats {
    const { kubepods, system } = this;
    const { root, clock } = this.world.kernel;
    const { machine } = this.world.node.kubelet.setup;
    const pods = this.pods.filter(({ phase }) => phase !== 'ended').map((pod) => pod.stats());
    const outside = (growth: Growth | undefined): number => (growth ? amountAfter(growth, clock.now) : 0);
    return {
      memory: { capacity: machine.memory, used: workingSetOf(root) },
      podMemory: {
        capacity: Math.min(machine.memory, bytesOf(kubepods, kubepods.memory.max)),
        used: workingSetOf(kubepods),
      },
      hugepageBytes: hugepageBytesOf(machine),
      disk: { capacity: machine.disk, used: pods.reduce((sum, pod) => sum + diskUsage(pod), outside(system.disk)) },
      inodes: {
        capacity: Math.floor(machine.disk / BYTES_PER_INODE),
        used: pods.reduce((sum, { inodes }) => sum + inodes, outside(system.files)),
      },
      pids: { capacity: machine.pidMax, used: root.usage.tasks },
      pods,
    };
  }
}

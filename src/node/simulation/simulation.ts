/** Puts load on the pods of an emulated node, and lets the kernel and the kubelet respond. */

import type { Cgroup } from '../../kernel/cgroup.js';
import { quotaEvents } from '../../kernel/effort.js';
import { Kernel } from '../../kernel/kernel.js';
import type { OomKill } from '../../kernel/memory/oom.js';
import { type Process, UNKILLABLE } from '../../kernel/process.js';
import { PASS_INTERVAL } from '../../kubelet/eviction/manager.js';
import { refuse } from '../../model/diagnostic.js';
import { sourceOfSetting } from '../../model/kubelet-config.js';
import type { SystemLoad } from '../../model/load.js';
import { hugepageBytesOf } from '../../model/machine.js';
import { podOwner } from '../../model/owner.js';
import { podKey } from '../../pod/pod.js';
import type { EmulatedNode } from '../emulated-node.js';
import type { SimulatedContainer } from './container.js';
import { Timeline, toSeconds } from './events.js';
import { Evictions } from './evictions.js';
import { playedLoad } from './played-load.js';
import { SimulatedPod } from './pod.js';
import type { NodeReport } from './report.js';
import { loadEvents, startConsuming } from './workload.js';
import type { ContainerLoads } from './world.js';
import { bytesOfPages, type World } from './world.js';

const MAX_SAMPLES = 240;
const SHORTEST_SAMPLE_US = 100_000;
/** Gathering one pod's statistics for the eviction manager takes about as long as this many events. */
const EVENTS_PER_POD_PASS = 3;

export interface NodeLoad {
  /** Microseconds. */
  readonly duration: number;
  readonly containers: ContainerLoads;
  readonly system: SystemLoad;
}

export class NodeSimulation {
  private readonly kernel: Kernel;
  private readonly timeline = new Timeline();
  private readonly world: World;
  private readonly pods = new Map<Cgroup, SimulatedPod>();
  private readonly containers: readonly SimulatedContainer[];
  private readonly evictions: Evictions;
  private readonly samples: number;
  private sampled = 0;

  constructor(
    private readonly node: EmulatedNode,
    private readonly load: NodeLoad,
  ) {
    const { machine } = node.kubelet.setup;
    const usableMemory = machine.memory - hugepageBytesOf(machine);
    this.kernel = new Kernel(
      node.tree.fs,
      { ...machine, usableMemory },
      {
        oomKill: (kill) => this.oomKill(kill, usableMemory),
        stalled: (process, cgroup) => this.stalled(process, cgroup),
        forkRefused: (process, cgroup) => this.forkRefused(process, cgroup),
      },
    );
    this.world = {
      node,
      kernel: this.kernel,
      tell: (happening) => this.timeline.add(this.kernel.clock.now, happening),
      change: (act) => this.change(act),
    };
    const kubepods = this.cgroupOf('kubepods');
    startConsuming(this.kernel, [this.kernel.start(this.kernel.root, UNKILLABLE)], load.system);
    let turn = 0;
    for (const running of node.runner.pods.values()) {
      const cgroup = this.cgroupOf(podOwner(podKey(running.pod)));
      this.pods.set(cgroup, new SimulatedPod(this.world, running, cgroup, load.containers, () => turn++));
    }
    this.containers = [...this.pods.values()].flatMap((pod) => pod.containers);
    this.samples = Math.max(1, Math.min(MAX_SAMPLES, Math.floor(load.duration / SHORTEST_SAMPLE_US)));
    this.evictions = new Evictions(this.world, [...this.pods.values()], kubepods, load.system);
    this.evictions.start();
  }

  /** An upper estimate. */
  get eventsPerSecond(): number {
    const loads = [this.load.system, ...this.containers.map(({ load }) => load)];
    const busy = this.containers.flatMap(({ load, main }) => (load.cpu && main ? [main.cgroup] : []));
    const passes = (EVENTS_PER_POD_PASS * this.pods.size * 1e6) / PASS_INTERVAL;
    return loads.reduce(
      (sum, load) => sum + loadEvents(load, this.kernel.root.hardware.pageBytes),
      quotaEvents(busy) + passes,
    );
  }

  runUntil(time: number): void {
    const { duration } = this.load;
    const sampleTime = (count: number): number =>
      count === this.samples ? duration : (duration * count) / this.samples;
    while (this.sampled < this.samples && sampleTime(this.sampled + 1) <= time) {
      this.kernel.runUntil(sampleTime(++this.sampled));
      for (const { meter } of this.containers) meter.sample(duration / this.samples);
    }
    this.kernel.runUntil(time);
  }

  /** To be called once, at the end. */
  finish(): NodeReport {
    this.evictions.finish();
    for (const { meter, subject } of this.containers) {
      for (const tally of meter.quotas.values()) {
        const [{ firstStoppedAt }, { scope, limitMillicores }] = [tally.total, tally.report()];
        if (firstStoppedAt < Infinity)
          this.timeline.add(firstStoppedAt, { kind: 'throttled', ...subject, scope, limitMillicores });
      }
    }
    return {
      seconds: toSeconds(this.load.duration),
      sampleSeconds: toSeconds(this.load.duration / this.samples),
      containers: this.containers.map((container) => container.report()),
      system: playedLoad(this.load.system),
      events: this.timeline.events(),
      omittedEvents: this.timeline.omitted,
    };
  }

  private cgroupOf(owner: string): Cgroup {
    const path = this.node.tree.get(owner)?.path;
    if (path !== undefined) return this.kernel.cgroupAt(path);
    return refuse('with cgroupsPerQOS off there is no cgroup tree to simulate', {
      at: sourceOfSetting(this.node.kubelet.setup.config, 'cgroupsPerQOS'),
      remedy: 'Turn it on.',
    });
  }

  /** Nobody reads the journal, and a restart repeats the warnings of the first start, so both are dropped. */
  private change(act: () => void): void {
    const { runner, tree } = this.node;
    act();
    runner.settle();
    runner.takeWarnings();
    tree.takeJournal();
  }

  private ownerOf({ cgroup }: Process): { pod: SimulatedPod; container: SimulatedContainer } | undefined {
    const [pod] = cgroup.lineage.flatMap((above) => this.pods.get(above) ?? []);
    const container = pod?.containers.find(({ main }) => main?.cgroup === cgroup);
    return pod && container && { pod, container };
  }

  /** On a node a group kill never reaches beyond one container. */
  private oomKill({ domain, chosen, victims, candidates }: OomKill, machineBytes: number): void {
    const owner = this.ownerOf(chosen);
    if (!owner) return;
    const { pod, container } = owner;
    container.oomKills++;
    container.meter.noteKill();
    // The runtime's pages make a pod reach its limit just before a container does whose own is the same.
    const own = chosen.cgroup;
    const isAllOwn = own.memory.max === domain.memory.max && own.usage.pages + domain.usage.kernel >= own.memory.max;
    const limited = domain === pod.cgroup && isAllOwn ? own : domain;
    this.world.tell({
      kind: 'oom-kill',
      ...container.subject,
      scope: container.scopeOf(limited),
      limitBytes: limited.parent ? bytesOfPages(limited, limited.memory.max) : machineBytes,
      tmpfsBytes: bytesOfPages(domain, domain.usage.shmem),
      protectedBytes: bytesOfPages(domain, domain.usage.inactiveFile + domain.usage.activeFile),
      victimBytes: bytesOfPages(domain, chosen.resident + chosen.swapped),
      oomScoreAdj: chosen.oomScoreAdj,
      contested: candidates.some(({ cgroup }) => cgroup !== chosen.cgroup),
      ...(victims.some((victim) => victim === container.main) && { exit: pod.mainKilled(container) }),
    });
  }

  private stalled(process: Process, cgroup: Cgroup): void {
    const container = this.ownerOf(process)?.container;
    if (!container?.isFirstInRun('stalled')) return;
    const highBytes = bytesOfPages(cgroup, cgroup.memory.high);
    this.world.tell({ kind: 'stalled', ...container.subject, scope: container.scopeOf(cgroup), highBytes });
  }

  private forkRefused(process: Process, cgroup: Cgroup): void {
    const container = this.ownerOf(process)?.container;
    if (!container?.isFirstInRun('fork-refused')) return;
    const limit = cgroup.parent ? cgroup.pids.max : this.node.kubelet.setup.machine.pidMax;
    this.world.tell({ kind: 'fork-refused', ...container.subject, scope: container.scopeOf(cgroup), limit });
  }
}

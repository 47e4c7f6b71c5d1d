import type { Cgroup } from '../../kernel/cgroup.js';
import type { Process } from '../../kernel/process.js';
import type { ContainerStats } from '../../kubelet/eviction/stats.js';
import { BackOff } from '../../kubelet/restarts.js';
import { amountAfter, type ContainerLoad, type Growth } from '../../model/load.js';
import { type Container, podKey, type StoredPod } from '../../pod/pod.js';
import { type LimitScope, type Subject, toSeconds } from './events.js';
import { measuredCpu } from './measured.js';
import { Meter } from './meter.js';
import { playedLoad } from './played-load.js';
import type { ContainerReport, ContainerState } from './report.js';
import { type Tmpfs, VolumeWriter } from './volumes.js';
import { cpuLoadOf, startConsuming } from './workload.js';
import { type World, workingSetOf } from './world.js';

/** From one start of a container to its end. */
interface Run {
  readonly startedAt: number;
  /** The main process first. */
  readonly processes: [Process, ...Process[]];
  /** Absent until the load begins. */
  loadedAt?: number;
  /** Kinds of event that have been told once. */
  readonly told: Set<string>;
}

interface Placing {
  readonly pod: StoredPod;
  readonly podCgroup: Cgroup;
  readonly tmpfs: ReadonlyMap<string, Tmpfs>;
  readonly container: Container;
  readonly load: ContainerLoad | undefined;
  /** Its place among the containers that have a CPU load. */
  readonly turn: number;
}

export class SimulatedContainer {
  readonly subject: Subject;
  readonly spec: Container;
  readonly load: ContainerLoad;
  readonly meter: Meter;
  readonly backOff = new BackOff();
  state: ContainerState = 'Stopped';
  restarts = 0;
  oomKills = 0;
  private run: Run | undefined = undefined;
  private readonly writers: readonly VolumeWriter[];
  /** Of the runs that are over. */
  private earlierLoadedUs = 0;
  private earlierStalledUs = 0;
  private everLoaded = false;

  constructor(
    private readonly world: World,
    private readonly placing: Placing,
  ) {
    const { pod, container, load = {}, tmpfs } = placing;
    this.subject = { pod: podKey(pod), container: container.name };
    this.spec = container;
    this.load = load;
    this.meter = new Meter(placing.podCgroup.hardware.pageBytes);
    this.writers = [...(load.volumes ?? [])].map(
      ([name, { growth }]) => new VolumeWriter(name, growth, tmpfs.get(name)),
    );
  }

  get main(): Process | undefined {
    return this.run?.processes[0];
  }

  get runningUs(): number {
    return this.now - (this.run?.startedAt ?? this.now);
  }

  private get now(): number {
    return this.world.kernel.clock.now;
  }

  /** Under load in this run, and in all. */
  private get loadedUs(): number {
    return this.now - (this.run?.loadedAt ?? this.now);
  }

  private get totalLoadedUs(): number {
    return this.earlierLoadedUs + this.loadedUs;
  }

  private get stalledUs(): number {
    return Math.min(this.loadedUs, Math.max(0, ...(this.run?.processes ?? []).map(({ stalledUs }) => stalledUs)));
  }

  /** Whose limit a cgroup above this container holds. */
  scopeOf(cgroup: Cgroup): LimitScope {
    const { podCgroup } = this.placing;
    if (cgroup === podCgroup) return 'pod';
    if (cgroup.lineage.includes(podCgroup)) return 'container';
    return cgroup.parent ? 'kubepods' : 'machine';
  }

  isFirstInRun(kind: string): boolean {
    const told = this.run?.told;
    return told !== undefined && !told.has(kind) && told.add(kind).has(kind);
  }

  /** Takes over the process that the runtime has started. */
  start(cgroup: Cgroup, pid: number, oomScoreAdj: number): void {
    const { kernel } = this.world;
    const main = kernel.start(cgroup, oomScoreAdj, pid);
    const run: Run = { startedAt: this.now, processes: [main], told: new Set() };
    this.run = run;
    this.state = 'Running';
    this.meter.watch(cgroup, (above) => this.scopeOf(above), this.load.cpu !== undefined);
    main.timers.push(kernel.clock.after(Math.max(0, (this.load.startAt ?? 0) - this.now), () => this.beginLoad(run)));
  }

  stop(state: ContainerState): void {
    this.meter.noteMemory();
    this.earlierStalledUs += this.stalledUs;
    this.earlierLoadedUs += this.loadedUs;
    for (const process of this.run?.processes ?? []) this.world.kernel.kill(process);
    this.run = undefined;
    this.state = state;
  }

  /** Undefined unless it is running. */
  stats(): ContainerStats | undefined {
    const { main } = this;
    return main && { container: this.spec, workingSet: workingSetOf(main.cgroup), disk: this.inLayer(this.load.disk) };
  }

  get files(): number {
    return this.inLayer(this.load.files);
  }

  addVolumeUsage(usage: Map<string, number>): void {
    for (const writer of this.everLoaded ? this.writers : []) {
      usage.set(writer.name, (usage.get(writer.name) ?? 0) + writer.bytesAfter(this.totalLoadedUs));
    }
  }

  report(): ContainerReport {
    const { subject, load, meter, state, restarts, oomKills } = this;
    const { pod } = this.placing;
    const held = (this.run?.processes ?? []).reduce((sum, { resident, swapped }) => sum + resident + swapped, 0);
    const leaking = !!load.memory?.perSecond && held * this.placing.podCgroup.hardware.pageBytes < load.memory.max;
    return {
      ...subject,
      qosClass: pod.qosClass,
      workload: podKey({ namespace: pod.namespace, name: pod.owner?.name ?? pod.name }),
      loaded: this.placing.load !== undefined,
      ...(this.placing.load && { load: playedLoad(load) }),
      loadBegan: this.placing.load !== undefined && this.totalLoadedUs > 0,
      state,
      restarts,
      oomKills,
      ...(load.cpu && { cpu: meter.cpuReport(load.cpu, load.threads ?? 1, this.totalLoadedUs) }),
      memory: {
        ...meter.memoryReport(),
        stalledSeconds: toSeconds(this.earlierStalledUs + this.stalledUs),
        stillGrowing: this.loadedUs > 0 && (leaking || this.writers.some((writer) => writer.isGrowingInMemory)),
      },
      series: meter.series,
    };
  }

  /** Each run has a new writable layer. */
  private inLayer(growth: Growth | undefined): number {
    return growth && this.run?.loadedAt !== undefined ? amountAfter(growth, this.loadedUs) : 0;
  }

  private beginLoad(run: Run): void {
    const { kernel, tell } = this.world;
    const { processes = 1, threads = 1 } = this.load;
    const [main] = run.processes;
    run.loadedAt = this.now;
    this.everLoaded = true;
    for (let forked = 1; forked < processes; forked++) {
      const worker = kernel.fork(main);
      if (worker) run.processes.push(worker);
    }
    const started = 1 + kernel.addThreads(main, threads - 1);
    const measured = this.load.cpu === 'measured' && this.load.measured;
    const cpu = measured ? measuredCpu(kernel, measured, started) : cpuLoadOf(this.load, started, this.placing.turn);
    if (cpu) kernel.run(main, cpu, this.meter.record);
    startConsuming(kernel, run.processes, this.load);
    for (const writer of this.writers) {
      const onFull = (sizeBytes: number): void =>
        tell({ kind: 'volume-full', ...this.subject, volume: writer.name, sizeBytes });
      kernel.allocate(main, writer.allocations(onFull));
    }
  }
}

import type { Cgroup } from '../../kernel/cgroup.js';
import { type Process, UNKILLABLE } from '../../kernel/process.js';
import { diskUsage, type PodStats } from '../../kubelet/eviction/stats.js';
import { restartsAfterFailure } from '../../kubelet/restarts.js';
import type { OciRuntime } from '../../model/runtimes.js';
import { podKey, type StoredPod } from '../../pod/pod.js';
import type { RunningPod } from '../runner.js';
import { SimulatedContainer } from './container.js';
import { type OomKillEvent, toSeconds } from './events.js';
import type { Tmpfs } from './volumes.js';
import type { ContainerLoads } from './world.js';
import { bytesOfPages, containerKey, type World, workingSetOf } from './world.js';

/** About what the pause process with its namespaces, or a monitor of CRI-O's, holds of its pod's limit. */
const HELPER_BYTES = 256 * 1024;
/** About what the runtime's own process needs, inside the pod's cgroup, before it becomes the container. */
const START_BYTES: Readonly<Record<OciRuntime, number>> = { runc: 4 * 1024 * 1024, crun: 512 * 1024 };

/** A pod's life after it has started: the deaths and restarts of its containers, and its own end. */
export class SimulatedPod {
  readonly pod: StoredPod;
  readonly containers: readonly SimulatedContainer[];
  /** `terminating` is between an eviction and the pod's exit. */
  phase: 'running' | 'terminating' | 'ended' = 'running';
  private measuredVolumes: PodStats['volumes'] | undefined = undefined;
  /** The runtime's processes inside the pod, by the owner of their cgroup. */
  private readonly helpers = new Map<string, Process>();

  constructor(
    private readonly world: World,
    private readonly running: RunningPod,
    readonly cgroup: Cgroup,
    loads: ContainerLoads,
    nextTurn: () => number,
  ) {
    const { pod } = running;
    const wholePages = (bytes: bigint): number =>
      bytesOfPages(cgroup, Math.ceil(Number(bytes) / cgroup.hardware.pageBytes));
    const tmpfs = new Map<string, Tmpfs>(
      [...running.tmpfs].map(([name, size]) => [name, { size: wholePages(size.value), used: 0 }]),
    );
    this.pod = pod;
    this.containers = [...running.containers.values()].map(({ container }) => {
      const load = loads.get(containerKey({ pod, container }));
      return new SimulatedContainer(world, {
        pod,
        podCgroup: cgroup,
        tmpfs,
        container,
        load,
        turn: load?.cpu ? nextTurn() : 0,
      });
    });
    for (const owner of [`sandbox:${podKey(pod)}`, `conmon:sandbox:${podKey(pod)}`]) this.takeOverHelper(owner);
    for (const container of this.containers) this.takeOver(container);
  }

  /** The container's main process is about to be killed. What follows from that waits until the kernel is done. */
  mainKilled(container: SimulatedContainer): NonNullable<OomKillEvent['exit']> {
    const { node, kernel, change } = this.world;
    const restarts = this.phase === 'running' && restartsAfterFailure(this.pod.spec, container.spec);
    const delay = restarts ? container.backOff.delayAfter(container.runningUs) : undefined;
    kernel.clock.after(0, () => {
      if (this.phase === 'ended') return;
      container.stop(restarts ? 'CrashLoopBackOff' : 'OOMKilled');
      const monitor = this.helpers.get(`conmon:${this.ownerOf(container)}`);
      if (monitor) kernel.kill(monitor);
      change(() => node.runner.stopContainer(this.running, container.spec.name));
      if (delay === undefined) this.failIfNothingIsLeft();
      else kernel.clock.after(delay, () => this.restart(container));
    });
    return { reason: 'OOMKilled', code: 137, ...(delay !== undefined && { restartInSeconds: toSeconds(delay) }) };
  }

  /** Sends SIGTERM. Returns how long the pod takes to go. */
  evict(grace: number): number {
    const slowest = Math.max(0, ...this.containers.map(({ main, load }) => (main ? (load.shutdown ?? 0) : 0)));
    const delay = Math.min(grace, slowest);
    this.phase = 'terminating';
    for (const container of this.containers) container.state = 'Evicted';
    this.world.kernel.clock.after(delay, () => this.end());
    return delay;
  }

  measureVolumes(): void {
    this.measuredVolumes = this.volumeUsage();
  }

  /** What it has on the disk now, measured or not. */
  get diskBytes(): number {
    return diskUsage({ pod: this.pod, containers: this.containerStats(), volumes: this.volumeUsage() });
  }

  stats(): PodStats {
    return {
      pod: this.pod,
      workingSet: workingSetOf(this.cgroup),
      containers: this.containerStats(),
      volumes: this.measuredVolumes ?? this.volumeUsage(),
      volumesMeasured: this.measuredVolumes !== undefined,
      inodes: this.containers.reduce((sum, { files }) => sum + files, 0),
      processes: this.cgroup.usage.tasks,
    };
  }

  private containerStats(): PodStats['containers'] {
    return this.containers.flatMap((container) => container.stats() ?? []);
  }

  private volumeUsage(): PodStats['volumes'] {
    const volumes = new Map<string, number>();
    for (const container of this.containers) container.addVolumeUsage(volumes);
    return volumes;
  }

  /** Its score is the lowest that the kubelet gives and it holds next to nothing, so it is never the victim. */
  private takeOverHelper(owner: string): void {
    const { node, kernel } = this.world;
    const entry = node.tree.get(owner);
    // A sandbox's cgroup can be empty, and a monitor's never is.
    if (!entry || !(entry.process || owner.startsWith('conmon:'))) return;
    const helper = kernel.start(kernel.cgroupAt(entry.path), UNKILLABLE, entry.process?.pid);
    kernel.allocate(helper, [{ kind: 'kernel', bytes: HELPER_BYTES }]);
    this.helpers.set(owner, helper);
  }

  private ownerOf({ spec }: SimulatedContainer): string {
    return `container:${containerKey({ pod: this.pod, container: spec })}`;
  }

  private takeOver(container: SimulatedContainer): void {
    const { node, kernel } = this.world;
    const entry = node.tree.get(this.ownerOf(container));
    if (!entry?.process) return;
    this.takeOverHelper(`conmon:${entry.owner}`);
    container.start(kernel.cgroupAt(entry.path), entry.process.pid, entry.process.oomScoreAdj.value);
  }

  private restart(container: SimulatedContainer): void {
    if (this.phase !== 'running') return;
    const { node, change, tell } = this.world;
    tell({ kind: 'restart', ...container.subject, restarts: ++container.restarts });
    if (this.hasRoomToStart()) {
      change(() => node.runner.restartContainer(this.running, this.pod, container.spec.name));
      this.takeOver(container);
    } else this.failToStart(container);
  }

  /** Whatever else is in the pod can be reclaimed or killed to make room. */
  private hasRoomToStart(): boolean {
    const { usage, memory } = this.cgroup;
    const needed = START_BYTES[this.world.node.kubelet.setup.runtime.oci];
    return usage.shmem === 0 || bytesOfPages(this.cgroup, memory.max - usage.shmem - usage.kernel) >= needed;
  }

  private failToStart(container: SimulatedContainer): void {
    const { cgroup, world } = this;
    const delay = container.backOff.delayAfter(0);
    container.state = 'StartError';
    world.tell({
      kind: 'start-error',
      ...container.subject,
      limitBytes: bytesOfPages(cgroup, cgroup.memory.max),
      tmpfsBytes: bytesOfPages(cgroup, cgroup.usage.shmem),
      exit: { reason: 'StartError', code: 128, restartInSeconds: toSeconds(delay) },
    });
    world.kernel.clock.after(delay, () => this.restart(container));
  }

  private failIfNothingIsLeft(): void {
    const appsLeft = this.containers.some(({ spec, state }) => spec.role === 'app' && state !== 'OOMKilled');
    if (appsLeft || this.phase !== 'running') return;
    this.world.tell({ kind: 'pod-failed', pod: podKey(this.pod) });
    this.end();
  }

  private end(): void {
    const { node, kernel, change } = this.world;
    const evicted = this.phase === 'terminating';
    this.phase = 'ended';
    for (const container of this.containers) {
      container.stop(evicted ? 'Evicted' : container.state === 'OOMKilled' ? 'OOMKilled' : 'Stopped');
    }
    for (const helper of this.helpers.values()) kernel.kill(helper);
    kernel.deleteTmpfs(this.cgroup);
    change(() => {
      node.admitter.markFailed(podKey(this.pod));
      node.kubelet.remove(this.pod.uid);
      node.runner.stopPod(this.pod.uid);
    });
  }
}

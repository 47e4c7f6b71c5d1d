import type { StoredPod } from '../pod/pod.js';
import { type ClassTotals, countedIn, NO_PODS } from './class-totals.js';
import { type Demand, demandDuringResize } from './fit.js';

/** A pod in its three copies, which differ only during a resize. */
export interface ActivePod {
  /** What its spec asks for. */
  readonly desired: StoredPod;
  /** What the kubelet has accepted. */
  readonly allocated: StoredPod;
  /** What the runtime has applied. */
  readonly actuated: StoredPod;
}

/** The admitted pods that have not ended, oldest first, with running sums so that no step has to add them up. */
export class ActivePods {
  constructor(
    private readonly pods: Map<string, ActivePod & { readonly held: Demand }> = new Map(),
    private readonly used: Map<string, bigint> = new Map(),
    public classTotals: ClassTotals = NO_PODS,
  ) {}

  fork(): ActivePods {
    return new ActivePods(new Map(this.pods), new Map(this.used), this.classTotals);
  }

  get(uid: string): ActivePod | undefined {
    return this.pods.get(uid);
  }

  list(): ActivePod[] {
    return [...this.pods.values()];
  }

  /** What the pods hold of a resource, less the share of the pod `exceptUid`. */
  usedOf(resource: string, exceptUid = ''): bigint {
    return (this.used.get(resource) ?? 0n) - (this.pods.get(exceptUid)?.held.get(resource) ?? 0n);
  }

  /** Adds a pod, or replaces it in its place. */
  set({ desired, allocated, actuated }: ActivePod): void {
    const { uid } = desired;
    this.count(uid, -1);
    this.pods.set(uid, { desired, allocated, actuated, held: demandDuringResize(allocated.spec, actuated.spec) });
    this.count(uid, 1);
  }

  delete(uid: string): void {
    this.count(uid, -1);
    this.pods.delete(uid);
  }

  private count(uid: string, sign: 1 | -1): void {
    const pod = this.pods.get(uid);
    if (!pod) return;
    for (const [resource, amount] of pod.held)
      this.used.set(resource, this.usedOf(resource) + (sign > 0 ? amount : -amount));
    this.classTotals = countedIn(this.classTotals, pod.desired, sign);
  }
}

/** The one way in which pods come to exist: through the API server, then to whoever places them. */

import type { NodeSpec } from '../model/node-spec.js';
import type { Gates } from '../model/releases.js';
import { resolveGates } from '../model/releases.js';
import type { ResourceList } from '../model/resources.js';
import type { ClusterObjects } from '../pod/objects.js';
import type { PodPatch } from '../pod/patch.js';
import type { Pod, StoredPod } from '../pod/pod.js';
import { generationOf, hasController, isLive, podKey } from '../pod/pod.js';
import { oncePer } from '../util/memo.js';
import { ApiServer } from './server.js';
import { changesNothing } from './validate-resize.js';
import { isOverQuota, refusal, type Verdict } from './verdict.js';

/**
 * Places stored pods, and returns the pods that failed meanwhile: any of these, or others that made way for them.
 * `indexes` has the place of each among the pods that arrive.
 */
export type Place = (pods: readonly StoredPod[], indexes: readonly number[]) => Iterable<StoredPod>;

/** The version and gates that a cluster goes by: those of a kubelet in it. */
type ClusterRules = Pick<NodeSpec, 'release' | 'kubelet'>;

/** A kubelet's gates stand for its cluster's. Only one that turns pod-level resources off still gets pods that have them. */
function clusterGates({ release, kubelet }: ClusterRules): Gates {
  const gates = resolveGates(release, kubelet.fields.featureGates);
  return { ...gates, PodLevelResources: gates.PodLevelResources || resolveGates(release).PodLevelResources };
}

/** A node that is tried with workload partitioning on is in a cluster that has it on. */
const partitioned = oncePer(
  (objects: ClusterObjects): ClusterObjects =>
    objects.partitioning.length > 0 ? objects : { ...objects, partitioning: [{ isOn: true }] },
);

export class Admitter {
  private api: ApiServer;
  /** By `NAMESPACE/NAME`. */
  private readonly pods = new Map<string, StoredPod>();
  private readonly uids = new Set<string>();

  constructor(rules: ClusterRules, objects: ClusterObjects) {
    this.api = new ApiServer(
      rules.release,
      clusterGates(rules),
      rules.kubelet.isPartitioned ? partitioned(objects) : objects,
      rules.kubelet.provider,
    );
  }

  get(key: string): StoredPod | undefined {
    return this.pods.get(key);
  }

  /**
   * One verdict for each pod. Those that exist are charged to their quotas first, wherever they stand. A quota refuses a
   * pod only once the pods before it are placed, since any that fails gives its share back; and a controller asks again
   * after a later failure.
   */
  arrive(pods: readonly Pod[], place: Place, exists: (pod: Pod) => boolean = isLive): Verdict[] {
    const adopted = pods.map((pod) => (exists(pod) ? (this.conflict(pod) ?? this.adopt(pod)) : undefined));
    const [batch, indexes]: [StoredPod[], number[]] = [[], []];
    let failures = 0;
    const placeBatch = (): boolean => {
      const before = failures;
      for (const pod of batch.length > 0 ? place(batch.splice(0), indexes.splice(0)) : []) {
        this.markFailed(podKey(pod));
        failures++;
      }
      return failures > before;
    };
    const submit = (pod: Pod, index: number, known?: Verdict): Verdict => {
      let verdict = known ?? this.create(pod);
      if (isOverQuota(verdict) && placeBatch()) verdict = this.create(pod);
      if (!verdict.accepted) return verdict;
      batch.push(verdict.pod);
      indexes.push(index);
      return verdict;
    };
    const verdicts = pods.map((pod, index) => submit(pod, index, adopted[index]));
    placeBatch();
    for (let heeded = 0; heeded < failures; placeBatch()) {
      heeded = failures;
      for (const [index, pod] of pods.entries())
        if (hasController(pod) && isOverQuota(verdicts[index])) verdicts[index] = submit(pod, index);
    }
    return verdicts;
  }

  /** Stores a new pod and charges it, but leaves it unplaced. */
  create(pod: Pod): Verdict {
    const key = podKey(pod);
    return this.conflict(pod, key) ?? this.kept(this.api.create(pod), key);
  }

  /** For a pod that has been through an API server already. It is refused only if none could have stored it. */
  adopt(pod: Pod): Verdict {
    return this.kept(this.api.adopt(pod));
  }

  resize(pod: StoredPod, patch: PodPatch, allocatable: ResourceList): Verdict {
    const verdict = this.api.resize(pod, patch, allocatable);
    if (!verdict.accepted) return verdict;
    const generation = generationOf(pod) + (changesNothing({ current: pod, spec: verdict.pod.spec }) ? 0 : 1);
    return this.kept({ ...verdict, pod: { ...verdict.pod, generation } });
  }

  isUnderQuota(pod: StoredPod): boolean {
    return this.api.isUnderQuota(pod);
  }

  store(pod: StoredPod, key: string = podKey(pod)): void {
    this.pods.set(key, pod);
    this.uids.add(pod.uid);
  }

  /** A failed pod stays until it is deleted, but gives its quota back at once. */
  markFailed(key: string): void {
    const pod = this.pods.get(key);
    if (pod) this.api.release(pod);
  }

  delete(pod: StoredPod): void {
    this.markFailed(podKey(pod));
    this.pods.delete(podKey(pod));
    this.uids.delete(pod.uid);
  }

  upgrade(rules: ClusterRules): void {
    this.api = this.api.upgraded(rules.release, clusterGates(rules));
  }

  private kept(verdict: Verdict, key?: string): Verdict {
    if (verdict.accepted) this.store(verdict.pod, key);
    return verdict;
  }

  private conflict(pod: Pod, key: string = podKey(pod)): Verdict | undefined {
    const taken = (text: string, remedy: string): Verdict => refusal(409, '', [{ text, at: pod.spec.source, remedy }]);
    if (this.pods.has(key))
      return taken(`pods "${pod.name}" already exists`, 'Rename one of the two, or delete the first.');
    return this.uids.has(pod.uid) ? taken(`another pod has the UID ${pod.uid}`, 'Remove metadata.uid.') : undefined;
  }
}

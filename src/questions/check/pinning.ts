/** What a golden's lines mean to someone who guards pinned pods: which there are, and which have ceased to be. */

import { CpuSet } from '../../model/cpuset.js';
import { runs } from '../../model/outcomes.js';
import { containerOwner, podOwner } from '../../model/owner.js';
import { titleOf } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import { allContainers, podKey, type QosClass } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import { groupBy } from '../../util/group.js';
import type { Fact } from '../compare.js';
import { failing, sourceOfResources, type Violation } from './findings.js';
import type { Scene } from './scene.js';

export interface RecordedWorkload {
  readonly kind: string;
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  readonly pods: number;
  readonly qosClass?: QosClass | undefined;
  /** For each pod that does not run, its reason or else its outcome. */
  readonly stopped: readonly string[];
  /** Of the first pod that runs. */
  readonly containers: readonly {
    readonly name: string;
    readonly exclusiveCpus: number;
    readonly whyNotPinned?: string | undefined;
  }[];
}

export function recordedIn({ pods, guarantees }: Scene): RecordedWorkload[] {
  return [...groupBy(pods, (pod) => titleOf(workloadOf(pod))).values()].map((own) => {
    const standings = own.flatMap((pod) => guarantees.get(podKey(pod)) ?? []);
    const first = standings.find(({ verdict }) => runs(verdict));
    return {
      ...workloadOf(own[0]),
      pods: own.length,
      qosClass: standings[0]?.verdict.qosClass,
      stopped: standings.flatMap(({ verdict }) =>
        runs(verdict) ? [] : verdict.cannotStart ? 'cannot start' : (verdict.reason ?? verdict.outcome),
      ),
      containers: [...(first?.containers ?? [])].map(([name, { exclusiveCpus, whyNotPinned }]) => ({
        name,
        exclusiveCpus,
        whyNotPinned,
      })),
    };
  });
}

/**
 * A golden does not say whose CPUs were exclusive. They were if the pod was Guaranteed and the container had a cpuset
 * with either no quota or one of just those CPUs, since on the shared pool it has a quota of a fraction. Where quotas
 * are off, that cannot be told, and nothing is said.
 */
export function unpinnedSince(recorded: readonly Fact[], scene: Scene): Violation[] {
  if (scene.rendering.node.kubelet.cpuCFSQuota === false) return [];
  const values = new Map(recorded.map(({ owner, field, value }) => [`${owner} ${field}`, value]));
  return scene.pods.flatMap((pod) => {
    const key = podKey(pod);
    if (values.get(`${podOwner(key)} qosClass`) !== 'Guaranteed') return [];
    // The containers that share a pod's bubble have no quota either, but they have no limit of their own.
    const isInBubble = (name: string): boolean =>
      pod.spec.resources !== undefined &&
      !allContainers(pod.spec).some((one) => one.name === name && one.resources.limits.has('cpu'));
    return [...(scene.guarantees.get(key)?.containers ?? [])].flatMap(([name, { whyNotPinned }]) => {
      const owner = containerOwner(key, name);
      const cpus = CpuSet.tryParse(values.get(`${owner} cpuset.cpus`) ?? '');
      if (!whyNotPinned || !(cpus instanceof CpuSet) || cpus.isEmpty) return [];
      const [quota, period] = (values.get(`${owner} cpu.max`) ?? '').split(' ');
      const isMoved = scene.rendering.cgroups[owner]?.files['cpuset.cpus'] !== `${cpus}`;
      const wasOwn = quota === 'max' ? !isInBubble(name) : Number(quota) === cpus.size * Number(period);
      const lost = `loses its ${plural(cpus.size, 'exclusive CPU')}: ${whyNotPinned}`;
      return failing(`${key}/${name}`, [!(isMoved && wasOwn), lost], sourceOfResources(pod.spec, name));
    });
  });
}

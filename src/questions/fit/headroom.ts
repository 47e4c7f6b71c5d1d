/** How many more pods of one workload fit, and what stops the next. */

import type { Admitter } from '../../api/admitter.js';
import { anotherLike } from '../../api/workloads.js';
import { MAX_PODS } from '../../input/text/limits.js';
import { titleOf } from '../../model/phrases.js';
import type { Pod, StoredPod } from '../../pod/pod.js';
import type { FitCluster } from './cluster.js';
import { boundPod, invalidPod, pendingPod, withoutClaimsVerdict } from './fates.js';
import { fillAtOnce } from './filling.js';
import type { Group } from './groups.js';
import type { FitProgress, Headroom, Setback } from './result.js';
import { Explainer, numaRoomOf } from './why.js';

export interface Trying {
  readonly cluster: FitCluster;
  readonly api: Admitter;
  readonly onProgress: (progress: FitProgress) => void;
}

function stopOf(cluster: FitCluster, pod: StoredPod): Setback | undefined {
  const binding = cluster.place({ pod });
  if (!binding) {
    const example = pendingPod(cluster, { pod });
    return {
      outcome: example.outcome === 'undecided' ? 'undecided' : 'pending',
      pods: 1,
      example,
      ...new Explainer(cluster).pending({ pod }),
    };
  }
  const open = withoutClaimsVerdict(cluster, pod, boundPod(cluster, pod, binding));
  if (open) return { outcome: 'undecided', pods: 1, example: open };
  const kubelet = binding.refusal && cluster.kubeletOf(binding.node);
  if (!binding.refusal || !kubelet) return undefined;
  return {
    outcome: binding.refusal.outcome,
    pods: 1,
    example: boundPod(cluster, pod, binding),
    numa: numaRoomOf(kubelet),
  };
}

/** A workload of parts grows by a whole part, with the pods that its sister workloads have in it: a leader and its workers. */
function stepOf(group: Group, groups: readonly Group[]): (readonly [Group, number])[] {
  const stem = group.workload?.parts?.stem;
  if (stem === undefined) return [[group, 1]];
  return groups.flatMap((one) => (one.workload?.parts?.stem === stem ? [[one, one.workload.parts.size] as const] : []));
}

function further({ sample, name, workload }: Group, step: number, index: number): Pod {
  const pod = anotherLike(sample, `${name.slice(name.indexOf('/') + 1)}-more-${index}`);
  const parts = workload?.parts;
  return Object.assign(pod, {
    // A pod that is copied from the cluster was admitted once, and the classes that it names may not be in the input.
    isCopy: pod.isCopy || !workload,
    labels: parts ? new Map(pod.labels).set(parts.label, `${parts.stem}-more-${step}`) : pod.labels,
  });
}

function addedAtOnce(cluster: FitCluster, group: Group, api: Admitter): number {
  const verdict = api.create(further(group, 0, 0));
  if (verdict.accepted) api.delete(verdict.pod);
  return verdict.accepted && !api.isUnderQuota(verdict.pod) ? fillAtOnce(cluster, verdict.pod) : 0;
}

function fill(
  cluster: FitCluster,
  group: Group,
  groups: readonly Group[],
  trying: Trying,
): Pick<Headroom, 'more' | 'next'> {
  const { api, onProgress } = trying;
  const sizes = stepOf(group, groups);
  const own = Math.max(1, group.workload?.parts?.size ?? 1);
  const charged: StoredPod[] = [];
  const add = (step: number): Setback | undefined => {
    for (const [one, size] of sizes) {
      for (let index = step * size; index < (step + 1) * size; index++) {
        const verdict = api.create(further(one, step, index));
        if (!verdict.accepted)
          return { outcome: 'invalid', pods: 1, example: invalidPod(one.sample, verdict), problems: verdict.problems };
        charged.push(verdict.pod);
        const stop = stopOf(cluster, verdict.pod);
        if (stop) return stop;
      }
    }
    return undefined;
  };
  const added = group.workload?.parts ? 0 : addedAtOnce(cluster, group, api);
  let [steps, next]: [number, Setback | undefined] = [added, undefined];
  for (; steps * own < MAX_PODS; steps++) {
    if ((steps - added) % 1000 === 0) onProgress({ task: `Adding pods of ${titleOf(group)}`, done: steps * own });
    next = add(steps);
    if (next) break;
  }
  for (const pod of charged) api.delete(pod);
  return { more: steps * own, next };
}

export function headroomOf(group: Group, groups: readonly Group[], trying: Trying): Headroom {
  const { cluster } = trying;
  const headroom = { kind: group.kind, name: group.name, ...fill(cluster.fork(), group, groups, trying) };
  if (headroom.next?.outcome !== 'rejected') return headroom;
  const blind = cluster.withoutKubelets();
  return { ...headroom, bySchedulerAlone: fill(blind, group, groups, trying).more };
}

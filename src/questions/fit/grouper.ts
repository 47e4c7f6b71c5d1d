/** Sorts the input's workloads, and the pods that exist, into groups. */

import { expandWorkload } from '../../api/workloads.js';
import { InputError, problem } from '../../model/diagnostic.js';
import { titleOf } from '../../model/phrases.js';
import { below } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import { plural } from '../../model/units.js';
import { isFinished, type Pod, podKey } from '../../pod/pod.js';
import type { Workload } from '../../pod/workload.js';
import { workloadOf } from '../../pod/workload.js';
import { isFact } from '../../setup/select-pods.js';
import { obtain } from '../../util/memo.js';
import type { Group } from './groups.js';

/** Near misses are looked for in every node's name, so only for the first few. */
const MAX_GUESSES = 10;

type Strays = Map<string, { readonly first: Pod; count: number }>;

function refuseStrays(strays: Strays, names: readonly string[]): void {
  const problems = [...strays].map(([node, { first, count }], index) => {
    const who = `${podKey(first)} ${count > 1 ? `and ${plural(count - 1, 'other pod')} are` : 'is'}`;
    const guess = index < MAX_GUESSES && nearest(node, names);
    return problem(`${who} bound to the node "${node}", which is not in the input`, {
      at: below(first.spec.source, 'nodeName'),
      remedy: guess
        ? `Did you mean "${guess}"?`
        : 'Add that Node ("kubectl get nodes,pods -A -o json" gives both), or leave its pods out.',
    });
  });
  if (problems.length > 0) throw new InputError(problems);
}

/** In the order of the input. Pods that have finished are left out. `indexOf` has each node by its name. */
export function groupPods(workloads: readonly Workload[], indexOf: ReadonlyMap<string, number>): Group[] {
  const groups = new Map<string, Group>();
  const strays: Strays = new Map();
  const nodeOf = (pod: Pod, count: number): number | undefined => {
    const node = pod.nodeName ? indexOf.get(pod.nodeName) : undefined;
    if (pod.nodeName && node === undefined)
      obtain(strays, pod.nodeName, () => ({ first: pod, count: 0 })).count += count;
    return node;
  };
  for (const workload of workloads) {
    const [sample] = expandWorkload(workload, 1);
    if (!sample || (isFinished(sample) && !workload.isInferred)) continue;
    const identity = workloadOf(sample);
    const group = obtain(
      groups,
      titleOf(identity),
      (): Group => ({ kind: identity.kind, name: identity.name, sample, workload: undefined, members: [] }),
    );
    const { kind, replicas, replaces, madeFrom } = workload;
    const add = (pod: Pod, origin: 'cluster' | 'manifest'): void => {
      const direct = nodeOf(pod, 1);
      if (direct === undefined && pod.terminating) return;
      // With the fields that it will gain, so that they lie in the object itself.
      group.members.push({
        group,
        pod,
        origin,
        direct,
        madeFrom,
        verdict: undefined,
        stored: undefined,
        node: undefined,
      });
    };
    if (isFact(workload)) add(sample, 'cluster');
    else if (kind === 'Pod' && sample.nodeName && replicas === 1 && !replaces) add(sample, 'manifest');
    else {
      if (replaces && !isFinished(replaces)) add(replaces, 'cluster');
      if (replicas > 0 && kind !== 'DaemonSet') nodeOf(sample, replicas);
      group.workload = workload;
      group.sample = sample;
    }
  }
  refuseStrays(strays, [...indexOf.keys()]);
  return [...groups.values()];
}

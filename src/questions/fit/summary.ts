/** The fates of a workload's pods, counted and explained. */

import { demandOf } from '../../scheduler/demand.js';
import { obtain } from '../../util/memo.js';
import { type Group, isUp, type Member, storedSample } from './groups.js';
import type { Placing } from './placing.js';
import type { FitPod, Rollout, Setback, WorkloadFit } from './result.js';
import type { Explainer } from './why.js';

export interface Summary {
  readonly group: Group;
  readonly workload: WorkloadFit;
  readonly pods: readonly FitPod[];
}

function explain(member: Member, setback: Setback, placing: Placing, explainer: Explainer): Setback {
  const { group, verdict, only, direct } = member;
  const { outcome, reason, dependsOn } = setback.example;
  if (!verdict || dependsOn) return setback;
  if (!verdict.accepted) return { ...setback, problems: verdict.problems };
  const pending = { pod: verdict.pod, only: only ?? direct };
  if (outcome === 'pending' && !reason) return { ...setback, ...explainer.pending(pending) };
  if (outcome !== 'rejected' || direct !== undefined)
    return { ...setback, numa: placing.roomAtRejection(group, reason) };
  return { ...setback, numa: placing.roomAtRejection(group, reason), prospect: explainer.prospect(pending) };
}

function rolloutOf({ rollout, members }: Group, pods: readonly FitPod[]): Rollout | undefined {
  if (!rollout) return undefined;
  const { strategy, changed, outdated, isOver } = rollout;
  const present = members.filter(({ isGone, pod }) => !isGone && !pod.terminating);
  const updated = present.filter((member) => !outdated.has(member));
  const ending = isOver && updated.every(isUp) ? 'completes' : 'stalls';
  return {
    strategy,
    changed,
    outcome: pods.some(({ outcome }) => outcome === 'undecided') ? 'undecided' : ending,
    updated: updated.filter(isUp).length,
    outdated: present.length - updated.length,
  };
}

export function summarise(group: Group, placing: Placing, explainer: Explainer): Summary {
  const { kind, name, members } = group;
  const pods: FitPod[] = [];
  const nodes = new Map<string, { name: string; pods: number }>();
  let setbacks: Map<string, { member: Member; outcome: Setback['outcome']; example: FitPod; pods: number }> | undefined;
  let [bound, placed, deleted] = [0, 0, 0];
  for (const member of members) {
    const { fate: example, origin, isGone, direct, pod } = member;
    if (origin && isGone) deleted++;
    // What stands in for a described node's sums is no pod.
    if (origin && direct !== undefined && !example && pod.described !== 'sums') bound++;
    if (!example || isGone) continue;
    const { outcome, node, reason } = example;
    pods.push(example);
    if (outcome === 'placed') {
      placed++;
      obtain(nodes, node ?? '', (host) => ({ name: host, pods: 0 })).pods++;
    } else {
      setbacks ??= new Map();
      obtain(setbacks, `${outcome} ${reason}`, () => ({ member, outcome, example, pods: 0 })).pods++;
    }
  }
  const requests: Record<string, number> = {};
  for (const [resource, amount] of demandOf(
    storedSample(group) ?? group.sample,
    placing.cluster.scheduler.cluster.rules,
  ).requests)
    if (resource !== 'pods') requests[resource] = amount;
  const rollout = rolloutOf(group, pods);
  const workload = {
    kind,
    name,
    requests,
    bound,
    unbound: pods.length,
    placed,
    ...(deleted > 0 && { deleted }),
    ...(rollout && { rollout }),
    nodes: [...nodes.values()],
    setbacks: Array.from(setbacks?.values() ?? [], ({ member, ...setback }) =>
      explain(member, setback, placing, explainer),
    ),
  };
  return { group, workload, pods };
}

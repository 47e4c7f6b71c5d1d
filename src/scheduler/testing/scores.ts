import type { Pod } from '../../pod/pod.js';
import type { Scheduler } from '../scheduler.js';
import { balanceScore, freeScore, relativeScores } from '../scores.js';

/** Each feasible node's weighted scores, by plugin, with every node rated on its own. */
export function scoresOf(scheduler: Scheduler, pod: Pod): Record<string, Record<string, number>> {
  const plan = scheduler.planFor(pod);
  const feasible = scheduler.feasible({ pod });
  const relative = relativeScores(
    plan,
    feasible.map((node) => ({ node, size: 1 })),
  );
  return Object.fromEntries(
    feasible.map((node, i) => [
      scheduler.cluster.nodes.at(node).name,
      {
        NodeResourcesFit: freeScore(plan, node),
        NodeResourcesBalancedAllocation: balanceScore(plan, node),
        ...Object.fromEntries(relative.map(({ plugin, weight, scores }) => [plugin, weight * scores[i]!])),
      },
    ]),
  );
}

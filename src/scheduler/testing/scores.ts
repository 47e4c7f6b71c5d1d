import type { Pod } from '../../pod/pod.js';
import { freeScore } from '../resource-scores.js';
import type { Scheduler } from '../scheduler.js';
import { RELATIVE_SCORES, setResourceScores } from '../scores.js';

/** Each feasible node's weighted scores, by plugin, with every node rated on its own. */
export function scoresOf(scheduler: Scheduler, pod: Pod): Record<string, Record<string, number>> {
  const plan = scheduler.planFor(pod);
  const feasible = scheduler.feasible({ pod });
  const candidates = feasible.map((node) => ({ node, size: 1 }));
  const relative = RELATIVE_SCORES.map((score) => ({ ...score, scores: score.rate(plan, candidates) }));
  const { scored, size } = scheduler.cluster;
  const sums = new Int32Array(size);
  setResourceScores(plan, sums, 0, size);
  const { cpu, memory } = plan.demand.scoredArriving;
  const free = sums.map((_, node) =>
    freeScore(
      scored.cpu[node]! + cpu,
      plan.cpu.ledger.allocatable[node]!,
      scored.memory[node]! + memory,
      plan.memory.ledger.allocatable[node]!,
    ),
  );
  return Object.fromEntries(
    feasible.map((node, i) => [
      scheduler.cluster.nodes.at(node).name,
      {
        NodeResourcesFit: free[node]!,
        NodeResourcesBalancedAllocation: sums[node]! - free[node]!,
        ...Object.fromEntries(relative.map(({ plugin, weight, scores }) => [plugin, weight * scores[i]!])),
      },
    ]),
  );
}

/** How each instance type serves the pods that have no node, best first. */

import { anotherLike } from '../../api/workloads.js';
import { titleOf } from '../../model/phrases.js';
import { amountOf } from '../../model/resources.js';
import type { StoredPod } from '../../pod/pod.js';
import { firstFailure, isFeasible } from '../../scheduler/filters.js';
import { bump } from '../../scheduler/memo.js';
import { type Candidate, weigh } from '../../setup/candidates.js';
import { fewestNodes, type Grown, growthOfPlay, growthText, playWith, type Shortfall } from './growth.js';
import type { NodeKind } from './kinds.js';
import { among, type Pool, poolOfMadeNodes } from './nodes.js';
import { modelNodeOf } from './offers.js';
import type { Queued } from './placing.js';
import { resourceUse } from './resources.js';
import type { Growth, TypeFit } from './result.js';

const oneOfEach = (items: readonly Queued[]): Queued[] => [
  ...new Map(items.map((item) => [item.member.group, item])).values(),
];

/** What most often keeps these pods off the new nodes. */
function causeOn({ grown, added }: Grown, pods: readonly StoredPod[]): string | undefined {
  const causes = new Map<string, number>();
  for (const pod of pods) {
    const plan = grown.scheduler.planFor(pod);
    for (const node of added) {
      const failure = plan.eligibility.barriers[node] === 0 ? firstFailure(plan, node) : { filter: 'rules' as const };
      if (failure?.filter === 'resources') for (const { resource } of failure.shortages) bump(causes, resource, 1);
      // A spread closes the nodes of one zone because those of another are full.
      else bump(causes, failure ? 'rules' : 'kubelet', failure?.filter === 'spread' ? 0 : 1);
    }
  }
  return [...causes].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** Why one node fewer does not do; or, if none helps, why an empty one does not. */
function limitOf(best: Grown, pool: Pool, shortfall: Shortfall): string | undefined {
  const count = best.added.length;
  const fewer = playWith([pool], [Math.max(1, count - 1)], shortfall);
  const hopeless = new Set(count > 0 ? best.left : []);
  return causeOn(
    fewer,
    oneOfEach(fewer.left.filter((item) => !hopeless.has(item))).map(({ pod }) => pod),
  );
}

/** The fewest nodes have little room to spare, so this is rarely reached. */
const MAX_FURTHER_PODS = 5000;

/** Fills the new nodes with further pods, in the mix of those that came. */
function fillUp({ grown, added, left }: Grown, { unplaced }: Shortfall): void {
  const done = new Set(left.map(({ member }) => member.group));
  const { length: kinds } = oneOfEach(unplaced);
  for (let round = 0, made = 0; done.size < kinds && made < MAX_FURTHER_PODS; round++) {
    for (const { pod: model, member } of unplaced) {
      if (done.has(member.group) || made++ >= MAX_FURTHER_PODS) continue;
      const pod = anotherLike(model, `${model.name}-more-${round}`);
      const plan = grown.scheduler.planFor(pod);
      const only = added.find((node) => isFeasible(plan, node));
      const binding = only === undefined ? undefined : grown.place({ pod, only });
      if (!binding || binding.refusal) done.add(member.group);
    }
  }
}

function fitOfType(best: Grown, pool: Pool, shortfall: Shortfall): TypeFit {
  const { node, spec } = pool.next(0).fitNode;
  fillUp(best, shortfall);
  const left = new Set(best.left);
  const helped = oneOfEach(shortfall.unplaced.filter((item) => !left.has(item))).map(({ pod }) => pod);
  const use = resourceUse(best.grown, helped, best.added);
  const stranded = (name: string): number => use.find(({ resource }) => resource === name)?.stranded ?? 0;
  const offered = (name: string): number => Number(amountOf(node.allocatable, name));
  return {
    cpus: spec?.machine.cpuCount ?? 0,
    memory: (spec?.machine.instance?.memoryMiB ?? 0) * 2 ** 20,
    architecture: spec?.machine.architecture ?? '',
    allocatable: { cpu: offered('cpu'), memory: offered('memory'), pods: offered('pods') },
    limitedBy: best.added.length === 1 ? causeOn(best, helped) : limitOf(best, pool, shortfall),
    unusable: { cpu: stranded('cpu'), memory: stranded('memory') },
  };
}

function withCauses({ left }: Growth, best: Grown, pool: Pool, shortfall: Shortfall): Growth['left'] {
  if (left.length === 0) return left;
  const empty = playWith([pool], [1], { ...shortfall, unplaced: [] });
  const pods = new Map(best.left.map(({ member, pod }) => [titleOf(member.group), pod]));
  return left.map((one) => {
    const cause = causeOn(empty, [pods.get(one.workload) ?? []].flat());
    return cause && cause !== 'kubelet' ? { ...one, cause } : one;
  });
}

function growthOfType({ pool: stated, candidates }: NodeKind, shortfall: Shortfall, weighs: boolean): Growth {
  const { fitNodes } = shortfall.cluster;
  const model = modelNodeOf(fitNodes.flatMap(({ node }) => (node.isMadeUp ? [] : node)));
  const copies = fitNodes.find(({ node }) => node === model);
  const offered = fitNodes.map(({ node }) => node.allocatable);
  const poolOf = ({ spec }: Candidate): Pool =>
    poolOfMadeNodes(among(offered, stated, spec), spec, fitNodes.length === 0, copies);
  const [first] = candidates.all;
  const best = fewestNodes([poolOf(first)], shortfall);
  const growth = growthOfPlay(stated.name, best, shortfall);
  if (!weighs) return growth;
  const counts: number[] = [];
  const dependsOn = weigh(candidates, (one) => {
    const own = one === first ? growth : growthOfPlay('', fewestNodes([poolOf(one)], shortfall), shortfall);
    counts.push(own.left.length > 0 && own.helped < growth.helped ? Number.NaN : own.nodes);
    return new Map([['nodes', growthText(own)]]);
  }).get('nodes');
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  return {
    ...growth,
    left: withCauses(growth, best, poolOf(first), shortfall),
    type: fitOfType(best, poolOf(first), shortfall),
    ...(dependsOn && { dependsOn }),
    ...(dependsOn && least > 0 && least < most && { between: [least, most] }),
  };
}

/** Those that help the most pods, with the fewest CPUs in all, then the least memory, then the fewest nodes. An open count goes by its most. */
export function rankTypes(offers: readonly NodeKind[], shortfall: Shortfall, weighs: boolean): Growth[] {
  const total = ({ nodes, between, type }: Growth, of: 'cpus' | 'memory'): number =>
    (between?.[1] ?? nodes) * (type?.[of] ?? 0);
  return offers
    .map((kind) => growthOfType(kind, shortfall, weighs))
    .sort(
      (a, b) =>
        b.helped - a.helped ||
        total(a, 'cpus') - total(b, 'cpus') ||
        total(a, 'memory') - total(b, 'memory') ||
        a.nodes - b.nodes,
    );
}

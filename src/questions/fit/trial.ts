/** One play of the whole question, on nodes with a value in the place of each unknown. */

import { Admitter } from '../../api/admitter.js';
import { featuresOf } from '../../claims/features.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import { titleOf } from '../../model/phrases.js';
import { didYouMean } from '../../model/suggest.js';
import { plural } from '../../model/units.js';
import { platformOfNode } from '../../platforms/platforms.js';
import { selectPodsCalled } from '../../setup/select.js';
import { DEFAULT_SEED } from '../trials/orders.js';
import { Applying } from './applying.js';
import type { FitCluster } from './cluster.js';
import { type Choice, firstGuess } from './doubts.js';
import { groupPods } from './grouper.js';
import { canGrow, type Group } from './groups.js';
import { growthOf, growthText } from './growth.js';
import { headroomOf } from './headroom.js';
import { type FitInputs, type FitOptions, flagged } from './inputs.js';
import { limit } from './limits.js';
import { gatherNodes } from './nodes.js';
import { ordersOn } from './orders.js';
import { Placing } from './placing.js';
import { rankTypes } from './ranking.js';
import type { FitResult, Growth, Headroom } from './result.js';
import { withState } from './state.js';

interface Trial extends Pick<FitResult, 'headroom' | 'nodesToAdd' | 'orders'> {
  readonly groups: readonly Group[];
  readonly placing: Placing;
  /** Nodes and pods together. */
  readonly size: number;
}

function groupsNamed(patterns: readonly string[], groups: readonly Group[]): Group[] {
  const samples = groups.map(({ sample }) => sample);
  const named = new Set(patterns.flatMap((glob) => selectPodsCalled(samples, glob, flagged('headroom', glob))));
  return groups.filter(({ sample }) => named.has(sample));
}

/** The nodes where the order can matter or, if there is none, all whose kubelets are known. */
function nodesForOrders(cluster: FitCluster, name: string | undefined): number[] {
  const names = cluster.fitNodes.map(({ node }) => node.name);
  if (name !== undefined && !names.includes(name)) {
    refuse(`there is no node "${name}"`, { at: flagged('node', name), remedy: didYouMean(name, names) });
  }
  const known = (name === undefined ? [...names.keys()] : [names.indexOf(name)]).filter(
    (node) => cluster.fitNodes[node]?.spec,
  );
  if (known.length === 0) {
    refuse(`--orders needs the machine and kubelet settings of ${name ?? 'a node'}`, {
      remedy: 'Give them with --machine and --kubelet, or in a NodePool.',
    });
  }
  const sensitive = known.filter((node) => cluster.isOrderSensitive(node));
  return sensitive.length > 0 ? sensitive : known;
}

export function tryOn(choice: Choice, inputs: FitInputs, options: FitOptions, warnings: Warning[]): Trial {
  const { onProgress = (): void => {}, feasible: listsFeasible = false, orders, seed = DEFAULT_SEED } = options;
  const { manifests, kinds, spec, oneNode, ignores } = inputs;
  const { fitNodes: fresh, pools } = gatherNodes(manifests.nodes, kinds, choice, warnings);
  const { fitNodes, workloads } = oneNode
    ? withState(fresh, manifests.workloads, oneNode, options.node, warnings)
    : { fitNodes: fresh, workloads: manifests.workloads };
  const indexOf = new Map(fitNodes.map(({ node }, index) => [node.name, index]));
  const groups = groupPods(workloads, indexOf);
  const measured = groupsNamed(options.headroom ?? [], groups.filter(canGrow));
  const sizeOf = ({ kind, replicas }: (typeof workloads)[number]): number =>
    kind === 'DaemonSet' ? fitNodes.length : replicas;
  limit(
    'pods',
    groups.reduce((sum, { workload }) => sum + (workload ? sizeOf(workload) : 0), 0),
  );
  const size = workloads.reduce((sum, workload) => sum + sizeOf(workload), fitNodes.length);
  limit('headroom', measured.length * size);

  const { objects } = manifests;
  const namespaces = new Set(workloads.map(({ namespace }) => namespace));
  const isPartitioned = kinds.some((kind) => choice(kind).spec.kubelet.isPartitioned);
  const provider =
    [...kinds, ...inputs.offers].map((kind) => choice(kind).spec.kubelet.provider).find(Boolean) ??
    platformOfNode(manifests.nodes[0])?.cloud;
  const api = new Admitter({ ...spec, kubelet: { ...spec.kubelet, isPartitioned, provider } }, objects);
  const scheduling = {
    release: spec.release,
    features: featuresOf(spec, objects),
    objects,
    namespaces,
    ignores,
    listsFeasible,
    onProgress,
  };
  const placing = new Placing(fitNodes, scheduling, warnings);
  new Applying(api, placing, indexOf, warnings).run(groups);

  const { cluster } = placing;
  const trying = { cluster, api, onProgress };
  const unplaced = options.addNodes ? placing.unplaced().filter(({ only }) => only === undefined) : [];
  if (unplaced.length > 0) limit('growth', (pools.length + inputs.offers.length) * size);
  const shortfall = { ...trying, groups, unplaced };
  return {
    groups,
    placing,
    size,
    ...(measured.length > 0 && { headroom: measured.map((group) => headroomOf(group, groups, trying)) }),
    ...(options.addNodes && {
      nodesToAdd: [...growthOf(pools, shortfall), ...rankTypes(inputs.offers, shortfall, choice === firstGuess)],
    }),
    ...(orders && {
      orders: ordersOn(cluster, nodesForOrders(cluster, options.node), placing.refused(), { orders, seed, onProgress }),
    }),
  };
}

/** The keys under which answers other than a pod's are compared. A pod's is its name. */
export const SUBJECTS = {
  headroom: (headroom: Headroom): string => `room ${titleOf(headroom)}`,
  growth: ({ pool, mix }: Growth): string => (mix ? 'pools' : `pool ${pool}`),
  orders: (node: string): string => `node ${node}`,
};

/** Each answer in a few words, by its subject. */
export function verdictsOf({ groups, headroom = [], nodesToAdd = [], orders = [] }: Trial): Map<string, string> {
  const verdicts = new Map<string, string>();
  for (const { members } of groups)
    for (const { fate, isGone } of members) if (fate && !isGone) verdicts.set(fate.name, fate.outcome);
  for (const one of headroom) verdicts.set(SUBJECTS.headroom(one), plural(one.more, 'more pod'));
  for (const one of nodesToAdd) verdicts.set(SUBJECTS.growth(one), growthText(one));
  for (const { nodes, verdict } of orders) for (const node of nodes) verdicts.set(SUBJECTS.orders(node), verdict);
  return verdicts;
}

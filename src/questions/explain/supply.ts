/** What each NUMA node could give of each resource, read from the hints that the managers offered. */

import type { HintList } from '../../allocator/hints.js';
import { summariseHints } from '../../allocator/merge.js';
import type { Topology } from '../../allocator/topology.js';
import type { Offer } from '../../kubelet/managers/attempt.js';
import type { CpuSet } from '../../model/cpuset.js';
import { sum } from '../../util/numbers.js';

/** Amounts are in the units of `amountOf`: millicores, bytes or devices. */
export interface NodeSupply {
  readonly node: number;
  /** What the pod's init containers leave for reuse counts as free. */
  readonly free: number;
  readonly total: number;
}

export interface Supply {
  readonly resource: string;
  readonly wanted: number;
  readonly nodes: readonly NodeSupply[];
  /** On all nodes together. A device on several counts once. */
  readonly free: number;
  /** How many NUMA nodes the request takes on an empty machine; absent if the machine is too small. */
  readonly fewestNodes: number | undefined;
  /** The smallest set of nodes that can serve it now. The memory types are served together. */
  readonly narrowest: CpuSet | undefined;
}

/** A supply with the hints that it came from. */
export interface Offered extends Supply {
  readonly offer: Offer;
}

export function narrowestOf(topology: Topology, list: HintList): CpuSet | undefined {
  const summary = summariseHints(topology, list);
  return summary.outcome === 'summarised' ? summary.narrowest : undefined;
}

type Amounts = Pick<Supply, 'resource' | 'wanted' | 'nodes'> & { readonly free?: number };

function amountsOf(topology: Topology, offer: Offer): Amounts[] {
  const byNode = (supplyOf: (node: number) => Omit<NodeSupply, 'node'>): NodeSupply[] =>
    topology.nodeIds.map((node) => ({ node, ...supplyOf(node) }));
  if (offer.kind === 'cpus') {
    const pool = offer.free.union(offer.reusable);
    const nodes = byNode((node) => {
      const cpus = topology.cpusOfNode(node);
      return { free: 1000 * pool.intersection(cpus).size, total: 1000 * cpus.size };
    });
    return [{ resource: 'cpu', wanted: 1000 * offer.count, nodes }];
  }
  if (offer.kind === 'memory') {
    const demands = offer.demands.map(({ type, bytes, free, allocatable }, index) => {
      const reusableOn = (node: number): number =>
        sum(offer.reusable.map((left) => (left.nodes.lowest === node && left.bytes[index]) || 0));
      const nodes = byNode((node) => ({ free: (free[node] ?? 0) + reusableOn(node), total: allocatable[node] ?? 0 }));
      return { resource: type, wanted: bytes, nodes };
    });
    return demands.reverse();
  }
  if (offer.kind !== 'devices' || offer.groups.length === 0) return [];
  const freeIn = (groups: typeof offer.groups): number => sum(groups.map(({ free, reusable }) => free + reusable));
  const nodes = byNode((node) => {
    const here = offer.groups.filter((group) => group.nodes.has(node));
    return { free: freeIn(here), total: sum(here.map(({ total }) => total)) };
  });
  return [{ resource: offer.resource, wanted: offer.count, nodes, free: freeIn(offer.groups) }];
}

/** CPUs first, then memory, then devices. */
export function suppliesOf(topology: Topology, offers: readonly Offer[]): Offered[] {
  const rank = ({ kind }: Offer): number => ['cpus', 'memory', 'devices'].indexOf(kind);
  return offers
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((offer) => {
      const summary = summariseHints(topology, offer);
      const { preferredSize = 0, narrowest = undefined } = summary.outcome === 'summarised' ? summary : {};
      return amountsOf(topology, offer).map((amounts) => ({
        free: sum(amounts.nodes.map(({ free }) => free)),
        ...amounts,
        fewestNodes:
          sum(amounts.nodes.map(({ total }) => total)) < amounts.wanted ? undefined : preferredSize || undefined,
        narrowest,
        offer,
      }));
    });
}

export const freeOnNodes = ({ nodes }: Supply, ids: CpuSet): number =>
  sum(nodes.map(({ node, free }) => (ids.has(node) ? free : 0)));

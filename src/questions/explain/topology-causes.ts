/** Why no set of NUMA nodes suits a request, in words that need no knowledge of hints. */

import type { Topology } from '../../allocator/topology.js';
import type { MemoryOffer, Offer } from '../../kubelet/managers/attempt.js';
import { CpuSet } from '../../model/cpuset.js';
import { nodesText } from '../../model/phrases.js';
import { plural, printAmount } from '../../model/units.js';
import { freeOnNodes, narrowestOf, type Offered } from './supply.js';
import { amountText, listText } from './words.js';

export interface ExplainedCause {
  /**
   * A stable name. Those of a rejection:
   * - `exhausted`: too little is free on all NUMA nodes together.
   * - `fragmented`: enough is free, but on more nodes than the policy allows.
   * - `reserved-cpus`, beside either of those: the reserved CPUs alone keep it out.
   * - `larger-than-a-node`: under `single-numa-node`, no node is that large.
   * - `tied-by-init-container`: it must stay where its init container was, and there is no room there.
   * - `memory-group`: the nodes have the memory, but already hold pinned memory in another combination.
   * - `different-widths`: under `restricted`, the resources need different numbers of nodes.
   * - `different-nodes`: each resource is free, but not in the same place.
   * - `sent-elsewhere`: the merged hint names nodes that lack the memory or huge pages.
   * - `partial-core`, `few-whole-cores`: under `full-pcpus-only`.
   * - `empty-pool`: the slices of a pod's bubble leave nothing for its other containers.
   * - `memory-not-integer`: an amount such as `1.1Gi` is not a whole number of bytes.
   * - `bare-container`, `cpu-accounting`: defects of the kubelet.
   * - `does-not-fit`, `nothing-to-preempt`: requests exceed what is left of allocatable.
   * - `predicate`: the operating system, a selector, a host port, a taint or a sysctl.
   *
   * A resize can also have `pinned` or `swap`. A live pod's trouble can have `stated` (by its status alone),
   * `container-limit`, `pod-limit`, `node-limit`, `volume-limit`, `tmpfs`, `other-containers`, `memory-min`,
   * `node-pressure`, `ranking` or `quota`.
   */
  readonly kind: string;
  /** Whole sentences. */
  readonly text: string;
  readonly resource?: string;
  /** Where the resource is lacking or blocked. */
  readonly numaNodes?: readonly number[];
  /** In millicores, bytes or units. */
  readonly shortfall?: number;
}

/** One request to the topology manager. */
export interface Request {
  readonly topology: Topology;
  readonly policy: string;
  /** The start of a sentence: `Container app`, or `The pod`. */
  readonly who: string;
  readonly supplies: readonly Offered[];
  /** The regular init containers that were served before it, as a phrase. */
  readonly initContainers: string;
  /** The pods whose pinned memory lies on these nodes, as a phrase. */
  readonly memoryHolders: (nodes: CpuSet) => string;
}

const needs = ({ who }: Request, { resource, wanted }: Offered): string =>
  `${who} needs ${amountText(resource, wanted)}`;

const widthText = (count: number): string => (count === 1 ? 'one NUMA node' : `${count} NUMA nodes`);

/** The most nodes that the policy accepts for this resource. */
const allowedWidth = ({ policy }: Request, { fewestNodes = 1 }: Offered): number =>
  policy === 'single-numa-node' ? 1 : fewestNodes;

function freestNodes({ nodes }: Offered, count: number): CpuSet {
  const best = nodes.toSorted((a, b) => b.free - a.free).slice(0, count);
  return CpuSet.of(best.map(({ node }) => node));
}

function exhausted(request: Request, supply: Offered): ExplainedCause {
  const { resource, wanted, free } = supply;
  const left =
    free === 0
      ? 'none is'
      : `only ${printAmount(resource, free)} ${free === (resource === 'cpu' ? 1000 : 1) ? 'is' : 'are'}`;
  const shortfall = wanted - free;
  const text = `${needs(request, supply)}, but ${left} free on all NUMA nodes together: ${printAmount(resource, shortfall)} short.`;
  return { kind: 'exhausted', text, resource, shortfall };
}

function tooLarge(request: Request, supply: Offered): ExplainedCause {
  const { resource, wanted, nodes } = supply;
  const largest = Math.max(...nodes.map(({ total }) => total));
  const text = `${needs(request, supply)}, and the policy single-numa-node demands that one NUMA node gives it all. Even when empty, the largest has only ${printAmount(resource, largest)}.`;
  return { kind: 'larger-than-a-node', text, resource, shortfall: wanted - largest };
}

function fragmented(request: Request, supply: Offered): ExplainedCause {
  const { resource, wanted, free, nodes } = supply;
  const width = allowedWidth(request, supply);
  const best = freestNodes(supply, width);
  const shortfall = wanted - freeOnNodes(supply, best);
  const parts = nodes
    .filter((each) => each.free > 0)
    .map((each) => `${printAmount(resource, each.free)} on node ${each.node}`);
  const rule =
    request.policy === 'single-numa-node'
      ? 'The policy single-numa-node demands one node'
      : `On an empty machine ${widthText(width)} would do, and the policy ${request.policy} asks for no more`;
  const text = `${needs(request, supply)}. ${printAmount(resource, free)} are free, but on different NUMA nodes: ${listText(parts)}. ${rule}; the best, ${nodesText(best)}, ${width === 1 ? 'is' : 'are'} ${printAmount(resource, shortfall)} short.`;
  return { kind: 'fragmented', text, resource, numaNodes: best.list(), shortfall };
}

/** The nodes of what the init containers left for reuse, and where the request would fit if it were free to go. */
function tiesOf(
  { topology }: Request,
  { offer }: Offered,
): { tiedTo: CpuSet; otherwise: CpuSet | undefined } | undefined {
  if (offer.kind === 'cpus' && !offer.reusable.isEmpty) {
    const untied = { ...offer, free: offer.free.union(offer.reusable), reusable: CpuSet.EMPTY };
    return { tiedTo: topology.nodesOf(offer.reusable), otherwise: narrowestOf(topology, untied) };
  }
  if (offer.kind !== 'devices' || offer.groups.every(({ reusable }) => reusable === 0)) return undefined;
  const tiedTo = CpuSet.of(offer.groups.flatMap(({ nodes, reusable }) => (reusable > 0 ? nodes.list() : [])));
  const groups = offer.groups.map((group) => ({ ...group, free: group.free + group.reusable, reusable: 0 }));
  return { tiedTo, otherwise: narrowestOf(topology, { ...offer, groups }) };
}

function tiedByInit(request: Request, supply: Offered): ExplainedCause | undefined {
  const { tiedTo, otherwise } = tiesOf(request, supply) ?? {};
  if (!tiedTo || !otherwise || otherwise.size > allowedWidth(request, supply)) return undefined;
  const { resource, wanted } = supply;
  const there = freeOnNodes(supply, tiedTo);
  const shortfall = Math.max(0, wanted - there);
  const lack =
    shortfall > 0
      ? `Only ${printAmount(resource, there)} can be had there: ${printAmount(resource, shortfall)} short.`
      : `That is more nodes than the policy ${request.policy} allows it.`;
  const text = [
    `${needs(request, supply)}. Before it, ${request.initContainers} got ${resource === 'cpu' ? 'CPUs' : resource} on ${nodesText(tiedTo)}, and the kubelet keeps a container where it can reuse those.`,
    lack,
    `So ${nodesText(otherwise)}, with ${printAmount(resource, freeOnNodes(supply, otherwise))} free, is never considered.`,
  ];
  return { kind: 'tied-by-init-container', text: text.join(' '), resource, numaNodes: tiedTo.list(), shortfall };
}

/** `nodes` have the bytes, but some of them already hold pinned memory in another combination. */
export function blockedByGroup(
  request: Request,
  supply: Offered,
  { cells }: MemoryOffer,
  nodes: CpuSet,
  lead: string,
): ExplainedCause {
  const inUse = nodes.list().flatMap((node) => cells[node] ?? []);
  const groups = [
    ...new Map(inUse.filter((group) => !group.equals(nodes)).map((group) => [`${group}`, group])).values(),
  ];
  const uses = groups.map((group) =>
    group.size === 1
      ? `${request.memoryHolders(group)} has memory pinned to node ${group} alone`
      : `${request.memoryHolders(group)} has memory pinned across nodes ${group}`,
  );
  const rule =
    'While a NUMA node holds pinned memory, the kubelet uses it only in that same way: alone, or with the same other nodes.';
  const blocked = nodes.list().filter((node) => cells[node]?.equals(nodes) === false);
  return {
    kind: 'memory-group',
    text: `${lead} But ${listText(uses)}. ${rule}`,
    resource: supply.resource,
    numaNodes: blocked,
  };
}

/** All that one list of hints stands for: memory and huge pages are placed together. */
export const offerText = ({ supplies }: Request, offer: Offer): string =>
  listText(supplies.flatMap((each) => (each.offer === offer ? amountText(each.resource, each.wanted) : [])));

function groupCause(request: Request, supply: Offered): ExplainedCause | undefined {
  const { offer, narrowest } = supply;
  if (offer.kind !== 'memory') return undefined;
  const otherwise = narrowestOf(request.topology, { ...offer, cells: [] });
  if (!otherwise || otherwise.size >= (narrowest?.size ?? Number.POSITIVE_INFINITY)) return undefined;
  const wants = `${request.who} needs ${offerText(request, offer)}`;
  const lead =
    otherwise.size === 1
      ? `${wants}, which ${nodesText(otherwise)} could give alone.`
      : `${wants}. No single NUMA node has that much free, so it must span nodes ${otherwise}, which together do.`;
  return blockedByGroup(request, supply, offer, otherwise, lead);
}

/** Why this resource, taken alone, has no set of nodes that the policy would accept. */
export function ownCause(request: Request, supply: Offered): ExplainedCause | undefined {
  const { wanted, free, narrowest, nodes } = supply;
  const width = allowedWidth(request, supply);
  if (narrowest && narrowest.size <= width) return undefined;
  if (free < wanted) return exhausted(request, supply);
  if (request.policy === 'single-numa-node' && nodes.every(({ total }) => total < wanted))
    return tooLarge(request, supply);
  if (freeOnNodes(supply, freestNodes(supply, width)) >= wanted)
    return tiedByInit(request, supply) ?? groupCause(request, supply);
  return (narrowest ? undefined : groupCause(request, supply)) ?? fragmented(request, supply);
}

/** The nodes that could each serve all of one list of hints alone. */
function singleNodes({ topology, supplies }: Request, offer: Offer): CpuSet {
  const serves = (node: number): boolean =>
    (offer.kind !== 'memory' || (offer.cells[node]?.size ?? 1) === 1) &&
    supplies.every((each) => each.offer !== offer || freeOnNodes(each, CpuSet.of([node])) >= each.wanted);
  return CpuSet.of(topology.nodeIds.filter(serves));
}

function disagreement(request: Request, all: readonly Offered[]): ExplainedCause {
  const { who, policy } = request;
  const supplies = all.filter(({ offer }, index) => all[index - 1]?.offer !== offer);
  const what = ({ offer }: Offered): string => offerText(request, offer);
  if (new Set(supplies.map(({ fewestNodes }) => fewestNodes)).size > 1) {
    const widths = supplies.map((supply) => `${widthText(supply.fewestNodes ?? 1)} for ${what(supply)}`);
    const text = `${who} needs ${widths.slice(0, -1).join(', ')}, and ${widths.at(-1)}. The policy ${policy} asks for one set of nodes that is the smallest possible for every resource. No set can be that, even on an empty machine.`;
    return { kind: 'different-widths', text };
  }
  const width = supplies[0] ? allowedWidth(request, supplies[0]) : 1;
  const places = supplies.map((supply) => {
    const ties = tiesOf(request, supply);
    if (ties) return `${what(supply)} must stay on ${nodesText(ties.tiedTo)} with ${request.initContainers}`;
    const alone = width === 1 ? singleNodes(request, supply.offer) : CpuSet.EMPTY;
    return `${what(supply)} can be had on ${nodesText(alone.isEmpty ? (supply.narrowest ?? alone) : alone)}`;
  });
  const text = `${who} needs all its resources on the same ${width === 1 ? 'NUMA node' : plural(width, 'NUMA node')}, and they are free in different places: ${places.join('; ')}.`;
  return { kind: 'different-nodes', text };
}

/** One cause for each resource that fails alone; if none does, how they fail together. */
export function misalignmentCauses(request: Request): ExplainedCause[] {
  // Memory for which no set of nodes will do has no say in the merge.
  const voting = request.supplies.filter(({ offer, narrowest }) => offer.kind !== 'memory' || narrowest);
  const own = voting.flatMap((supply) => ownCause(request, supply) ?? []);
  return own.length > 0
    ? own.filter((cause, index) => cause.kind !== 'memory-group' || own[index - 1]?.kind !== cause.kind)
    : [disagreement(request, voting)];
}

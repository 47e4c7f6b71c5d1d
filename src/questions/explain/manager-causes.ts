/** Why one of the resource managers refused a pod. */

import { Topology } from '../../allocator/topology.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import type { Cause, Evidence, Offer } from '../../kubelet/managers/attempt.js';
import type { Occupancy } from '../../kubelet/managers/contract.js';
import { demandOf, type EmptyPool } from '../../kubelet/managers/demand.js';
import type { CpuSet } from '../../model/cpuset.js';
import { capitalised, containerText, nodesText } from '../../model/phrases.js';
import type { Gates } from '../../model/releases.js';
import { plural, printAmount } from '../../model/units.js';
import { allContainers, type StoredPod } from '../../pod/pod.js';
import { pinnedHolders } from './holders.js';
import { freeOnNodes, suppliesOf } from './supply.js';
import {
  blockedByGroup,
  type ExplainedCause,
  misalignmentCauses,
  offerText,
  ownCause,
  type Request,
} from './topology-causes.js';
import { amountText, listText } from './words.js';

/** `occupancy` names the other pods; without it they go unnamed. */
export function topologyRequest(
  { setup }: Kubelet,
  pod: StoredPod,
  name: string | undefined,
  offers: readonly Offer[],
  occupancy?: Occupancy,
): Request {
  const topology = Topology.of(setup.machine);
  const containers = allContainers(pod.spec);
  const index = containers.findIndex((container) => container.name === name);
  const container = containers[index];
  const memoryHolders = (nodes: CpuSet): string => {
    const holders = occupancy ? pinnedHolders(occupancy, setup.spec.devices, 'memory') : [];
    const [first, ...more] = holders.filter(({ numaNodes }) => numaNodes?.some((node) => nodes.has(node)));
    if (!first) return occupancy ? 'an earlier container of this pod' : 'another container';
    const amount = printAmount('memory', first.amount);
    return `pod ${first.pod} (${amount})${more.length > 0 ? `, like ${plural(more.length, 'other')},` : ''}`;
  };
  return {
    topology,
    policy: setup.config.topologyManagerPolicy,
    who: container ? capitalised(containerText(container)) : 'The pod as a whole',
    supplies: suppliesOf(topology, offers),
    initContainers: listText(
      containers.slice(0, Math.max(0, index)).flatMap((each) => (each.role === 'init' ? containerText(each) : [])),
    ),
    memoryHolders,
  };
}

/** The kubelet names only the first, but all must be mended. */
export function emptyPoolsOf(pod: StoredPod, gates: Gates): EmptyPool[] {
  const { emptyCpuPool, emptyMemoryPools } = demandOf(pod, gates);
  return [emptyCpuPool ?? [], emptyMemoryPools].flat();
}

function emptyPoolCause(pools: readonly EmptyPool[]): ExplainedCause[] {
  const [first] = pools;
  if (!first) return [];
  const { resource, starved } = first;
  const budgets = pools.map((pool) =>
    amountText(pool.resource, pool.resource === 'cpu' ? 1000 * pool.budget : pool.budget),
  );
  const holders = starved.role === 'init' ? 'sidecars before it' : 'containers that do have one';
  const text = `${capitalised(containerText(starved))} has no exclusive share, so it lives on what the others leave of the pod's budget. The ${holders} take all ${listText(budgets)}, and nothing is left.`;
  return [{ kind: 'empty-pool', text, resource }];
}

/** The merge was accepted, and the memory manager then found that it could not follow it. */
function memoryCauses(request: Request, { kind, nodes }: Extract<Cause, { nodes: unknown }>): ExplainedCause[] {
  const supplies = request.supplies.filter(({ offer }) => offer.kind === 'memory');
  // The memory manager itself takes as many nodes as the request needs, whatever the policy.
  const own = supplies.flatMap((supply) => ownCause({ ...request, policy: 'restricted' }, supply) ?? []);
  const [supply] = supplies;
  if (supply?.offer.kind !== 'memory') return own;
  if (!supply.narrowest && own.length > 0)
    return own.filter((cause, index) => index === 0 || cause.kind !== 'memory-group');
  const short = supplies.find((each) => nodes && freeOnNodes(each, nodes) < each.wanted) ?? supply;
  const needs = `${request.who} needs ${amountText(short.resource, short.wanted)}`;
  if (nodes && kind === 'memory-overlaps') {
    return [
      blockedByGroup(
        request,
        supply,
        supply.offer,
        nodes,
        `${needs}, and its other resources put it on ${nodesText(nodes)}.`,
      ),
    ];
  }
  if (!nodes || !supply.narrowest) {
    return [
      {
        kind: 'different-nodes',
        text: `${request.who} needs its memory and huge pages on the same NUMA nodes, and no set of nodes has them all.`,
      },
    ];
  }
  const { resource, wanted } = short;
  const text =
    kind === 'memory-too-wide'
      ? `${request.who} needs ${offerText(request, supply.offer)}. The nodes chosen for it lack the room, and spreading it over ${nodesText(nodes)} is wider than the policy allows.`
      : `${needs}, but was sent to ${nodesText(nodes)}, with ${printAmount(resource, freeOnNodes(short, nodes))} free, and its memory cannot be spread from there to other nodes.`;
  return [
    {
      kind: 'sent-elsewhere',
      text,
      resource,
      numaNodes: nodes.list(),
      shortfall: Math.max(0, wanted - freeOnNodes(short, nodes)),
    },
  ];
}

function shortage(kind: string, resource: string, wanted: number, free: number, text: string): ExplainedCause {
  return { kind, text: `${text}: ${printAmount(resource, wanted - free)} short.`, resource, shortfall: wanted - free };
}

export function managerCauses(request: Request, { cause }: Evidence, pools: readonly EmptyPool[]): ExplainedCause[] {
  const { who } = request;
  switch (cause.kind) {
    case 'misaligned':
      return misalignmentCauses(request);
    case 'empty-pool':
      return emptyPoolCause(pools);
    case 'partial-core': {
      const text = `${who} asks for ${plural(cause.wanted, 'CPU')}. With the option full-pcpus-only the kubelet gives out only whole cores, and a core of this machine has ${cause.threadsPerCore} CPUs.`;
      return [{ kind: cause.kind, text, resource: 'cpu' }];
    }
    case 'few-whole-cores': {
      const text = `${who} needs ${plural(cause.wanted, 'CPU')} in whole cores, because of the option full-pcpus-only. Cores without a reserved CPU have ${cause.free} free`;
      return [shortage(cause.kind, 'cpu', 1000 * cause.wanted, 1000 * cause.free, text)];
    }
    case 'few-cpus': {
      const text = `${who} needs ${plural(cause.wanted, 'CPU')} of its own, and ${cause.free} can be had on the whole machine`;
      return [shortage('exhausted', 'cpu', 1000 * cause.wanted, 1000 * cause.free, text)];
    }
    case 'few-devices': {
      const text = `${who} needs ${amountText(cause.resource, cause.wanted)}, and ${cause.free} can be had on the whole machine`;
      return [shortage('exhausted', cause.resource, cause.wanted, cause.free, text)];
    }
    case 'cpu-accounting': {
      const text =
        'Enough CPUs are free, but through a fault in the option distribute-cpus-across-numa the kubelet looks for them on a NUMA node that has too few.';
      return [{ kind: cause.kind, text, resource: 'cpu' }];
    }
    case 'holds-other-amount':
      return [
        {
          kind: cause.kind,
          text: `${who} already holds ${cause.held} where it now asks for ${cause.wanted}, and the kubelet never changes what it has pinned.`,
        },
      ];
    case 'memory-not-integer': {
      const text = `${who} asks for an amount of memory that the kubelet cannot hold as a plain number of bytes, such as 400m or 1.1Gi.`;
      return [{ kind: cause.kind, text, resource: 'memory' }];
    }
    case 'bare-container': {
      const text = `${who} has no resources of its own and should share the pod's. Through a fault in Kubernetes 1.36 the memory manager tries to pin its memory anyway, and fails.`;
      return [{ kind: cause.kind, text }];
    }
    default:
      return memoryCauses(request, cause);
  }
}

/** For a pod that runs: why each container is or is not pinned, why there, and how well it is aligned. */

import { Topology } from '../../allocator/topology.js';
import { managementCpus } from '../../cgroups/management.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import type { Alignment } from '../../kubelet/managers/attempt.js';
import type { Bubble, ContainerOccupancy, Occupancy, PodOccupancy } from '../../kubelet/managers/contract.js';
import { pinsWholeCores } from '../../kubelet/managers/cpu/settings.js';
import { CpuSet } from '../../model/cpuset.js';
import { capitalised, cpusText, nodesText } from '../../model/phrases.js';
import { plural, printAmount } from '../../model/units.js';
import type { Topic } from '../../model/unknowns.js';
import { allContainers, podKey, type StoredPod } from '../../pod/pod.js';
import { groupBy } from '../../util/group.js';
import { type Isolation, isolationOf } from './isolation.js';
import { topologyRequest } from './manager-causes.js';
import { freeOnNodes, type Offered } from './supply.js';
import { misalignmentCauses, type Request } from './topology-causes.js';
import { amountText, listText } from './words.js';

export interface Aligned {
  readonly boundary: 'core' | 'cache' | 'NUMA node';
  readonly aligned: boolean;
  readonly detail: string;
  /** It rests on a layout that nothing states, and may be otherwise on the real machine. */
  readonly assumed?: true;
}

export interface ContainerPlacement extends Omit<ContainerOccupancy, 'memory'> {
  /** Its own CPUs, or those of the pool that it shares. */
  readonly cpus: CpuSet;
  /** Why it has CPUs of its own, or why not. */
  readonly why: string;
  /** Why on those NUMA nodes. Absent if nothing is pinned, or if the pod was placed as a whole. */
  readonly where?: string;
  readonly alignment: readonly Aligned[];
  /** Under a PerformanceProfile. */
  readonly isolation?: Isolation | undefined;
}

export interface PlacementExplanation {
  /** Why the pod as a whole is where it is, under scope `pod`. */
  readonly where?: string;
  readonly bubble?: Bubble;
  readonly containers: readonly ContainerPlacement[];
  /** Whole sentences: waste, reserved CPUs in use, and what a real node chooses at random. */
  readonly notes: readonly string[];
}

const WHY_PINNED = {
  exclusive: 'it is Guaranteed and asks for a whole number of CPUs',
  slice: 'it is Guaranteed by its own resources and asks for a whole number of CPUs, so it gets a slice of the bubble',
};

const WHY_MANAGED = 'workload partitioning keeps a management pod on the reserved CPUs';

const UNALIGNED =
  'The topology policy is none, so each manager chose alone: CPUs are packed into whole cores, beginning where the fewest are free, and memory takes the lowest NUMA nodes with room.';

const isGuessed = ({ machine }: Topology, ...topics: Topic[]): boolean =>
  machine.guesses.some(({ topic }) => topics.includes(topic));

/** Where the kubelet admits only what is aligned, it is so on any layout. */
function withDoubts({ setup: { config } }: Kubelet, topology: Topology, rows: readonly Aligned[]): Aligned[] {
  const isPinned = rows.some(({ boundary }) => boundary === 'core');
  const isAssumed = {
    core: isGuessed(topology, 'siblings') && !pinsWholeCores(config),
    cache: isGuessed(topology, 'sockets'),
    'NUMA node': isGuessed(topology, 'nodes') && !(isPinned && config.topologyManagerPolicy === 'single-numa-node'),
  };
  return rows.map((row) => (isAssumed[row.boundary] ? { ...row, assumed: true } : row));
}

/** What was wrong with each node below the chosen one, as the end of a sentence. */
function passedOver({ topology, supplies }: Request, chosen: number): string {
  const lower = topology.nodeIds.filter((node) => node < chosen);
  const shortOn = (node: number): Offered | undefined =>
    supplies.find((supply) => freeOnNodes(supply, CpuSet.of([node])) < supply.wanted);
  const parts = [...groupBy(lower, shortOn)].map(([short, ids]) => {
    const nodes = CpuSet.of(ids);
    const subject = `${nodes.size === 1 ? 'node' : 'nodes'} ${nodes}`;
    if (!short) return `${subject} could not be used alone`;
    return nodes.size === 1
      ? `${subject} had ${amountText(short.resource, freeOnNodes(short, nodes))} free`
      : `${subject} had too little ${short.resource} free`;
  });
  return parts.length > 0 ? `; ${listText(parts)}` : '';
}

function whereText(kubelet: Kubelet, pod: StoredPod, { container, offers, hint }: Alignment): string | undefined {
  const request = topologyRequest(kubelet, pod, container, offers);
  const { supplies, topology, policy } = request;
  const { nodes } = hint;
  if (supplies.length === 0) return undefined;
  const has = isGuessed(topology, 'nodes') ? 'is taken to have' : 'has';
  if (!nodes) return topology.nodeIds.length === 1 ? `The machine ${has} one NUMA node.` : undefined;
  if (!hint.preferred) {
    const causes = misalignmentCauses(request).map(({ text }) => text);
    return [`No ideal placement existed, and the policy ${policy} settled for ${nodesText(nodes)}.`, ...causes].join(
      ' ',
    );
  }
  const needs = listText(supplies.map(({ resource, wanted }) => amountText(resource, wanted)));
  if (nodes.size > 1) {
    const pick = kubelet.setup.config.topologyManagerPolicyOptions.has('prefer-closest-numa-nodes')
      ? 'best'
      : 'lowest-numbered';
    return `${capitalised(needs)} take ${nodes.size} NUMA nodes, and ${nodes} was the ${pick} such set with room.`;
  }
  if (offers.some((offer) => offer.kind === 'cpus' && !offer.reusable.isEmpty)) {
    return `It stays on ${nodesText(nodes)}, where it can reuse the CPUs of ${request.initContainers}.`;
  }
  const others = passedOver(request, nodes.lowest);
  return `${capitalised(nodesText(nodes))} was the lowest-numbered with room for ${needs}${others}.`;
}

function cpuAlignment(topology: Topology, cpus: CpuSet): Aligned[] {
  const cores = new Set(cpus.list().map((cpu) => topology.coreOf(cpu)));
  const siblings = topology.withSiblings(cpus).difference(cpus);
  const caches = [...topology.caches].filter(([, members]) => members.intersects(cpus));
  const reportsCaches = topology.machine.nodes.some((node) => node.cores.some((core) => core.cache !== undefined));
  const unit = reportsCaches ? 'last-level cache' : 'socket';
  return [
    {
      boundary: 'core',
      aligned: siblings.isEmpty,
      detail: siblings.isEmpty
        ? plural(cores.size, 'whole core')
        : `others can run on ${cpusText(siblings)}, on the same core`,
    },
    {
      boundary: 'cache',
      aligned: caches.length === 1,
      detail: `${plural(caches.length, unit)}${reportsCaches ? '' : '; the machine states no caches'}`,
    },
  ];
}

function numaAlignment({ setup }: Kubelet, topology: Topology, { cpus, mems, devices }: ContainerOccupancy): Aligned {
  const nodesOf = (resource: string, ids: readonly string[]): CpuSet =>
    CpuSet.of((setup.spec.devices.get(resource) ?? []).flatMap(({ id, numa }) => (ids.includes(id) ? numa : [])));
  const places = [
    { what: 'CPUs', nodes: topology.nodesOf(cpus ?? CpuSet.EMPTY) },
    { what: 'memory', nodes: mems ?? CpuSet.EMPTY },
    ...devices.map(({ resource, ids }) => ({ what: resource, nodes: nodesOf(resource, ids) })),
  ].filter(({ nodes }) => !nodes.isEmpty);
  const all = places.reduce((union, { nodes }) => union.union(nodes), CpuSet.EMPTY);
  const where =
    all.size === 1 ? `all on node ${all}` : places.map(({ what, nodes }) => `${what} on ${nodes}`).join(', ');
  const loose = mems || topology.nodeIds.length === 1 ? '' : '; its memory is not pinned';
  return { boundary: 'NUMA node', aligned: all.size === 1, detail: where + loose };
}

function notesOf({ reservedCpus, sharedCpus, pinsCpus }: Occupancy, kubelet: Kubelet, held: PodOccupancy): string[] {
  const { config, spec } = kubelet.setup;
  const reserved = (pinsCpus ? reservedCpus : (config.reservedSystemCPUs?.cpus ?? CpuSet.EMPTY)).intersection(
    sharedCpus,
  );
  const sharers = held.containers.filter(({ kind, role }) => kind === 'shared' && role !== 'init');
  const waste = [
    ...(held.wastedCpus.isEmpty ? [] : [cpusText(held.wastedCpus)]),
    ...held.wastedMemory.map(({ type, bytes }) => `${printAmount(type, bytes)} of ${type}`),
  ];
  const hadChoice = held.containers.some(({ devices }) =>
    devices.some(({ resource, ids }) => ids.length < (spec.devices.get(resource)?.length ?? 0)),
  );
  return [
    sharers.length > 0 && !reserved.isEmpty
      ? `The shared pool includes the reserved ${cpusText(reserved)}, so this pod competes there with the system. Reserving a CPU only keeps it from being pinned, unless the option strict-cpu-reservation is set.`
      : [],
    waste.length > 0 ? `The pod holds ${listText(waste)} that none of its running containers may use.` : [],
    held.containers.some(({ cpus }) => cpus) && isGuessed(Topology.of(kubelet.setup.machine), 'siblings', 'nodes')
      ? 'The CPU ids are those of an assumed layout. For the real ones, add the output of `lscpu -e` as a --machine.'
      : [],
    hadChoice ? 'Among equally suitable devices a real kubelet picks at random, so its ids may differ.' : [],
  ].flat();
}

/** `wasRunning` is for a pod from a saved state, whose placement has no known history. */
export function explainPlacement(kubelet: Kubelet, pod: StoredPod, wasRunning: boolean): PlacementExplanation {
  const { managers, setup } = kubelet;
  const topology = Topology.of(setup.machine);
  const occupancy = managers.occupancy(kubelet.pods());
  const held: PodOccupancy = occupancy.pods.find((each) => each.pod === podKey(pod)) ?? {
    pod: podKey(pod),
    containers: allContainers(pod.spec).map(({ name, role }) => ({
      name,
      role,
      kind: 'shared',
      memory: [],
      devices: [],
    })),
    wastedCpus: CpuSet.EMPTY,
    wastedMemory: [],
  };
  const whereOf = (container: string | undefined): string | undefined => {
    const alignment = managers.alignmentsOf(pod).find((each) => each.container === container);
    return alignment && !wasRunning ? whereText(kubelet, pod, alignment) : undefined;
  };
  const managed = managementCpus(setup, pod);
  const shared = managed ? CpuSet.parse(managed.value) : occupancy.sharedCpus;
  const containers = held.containers.map((container): ContainerPlacement => {
    const { memory: _, ...rest } = container;
    const { name, kind, cpus, mems, devices } = container;
    const placed = { ...container, cpus: cpus ?? shared };
    const hasAny = container.role !== 'init' && (cpus || mems || devices.length > 0);
    return {
      ...rest,
      cpus: placed.cpus,
      why: managed
        ? WHY_MANAGED
        : (managers.whyNotPinned(pod, name) ?? WHY_PINNED[kind === 'slice' ? kind : 'exclusive']),
      where: whereOf(name),
      isolation: isolationOf(kubelet, pod, name),
      alignment: hasAny
        ? withDoubts(kubelet, topology, [
            ...(cpus ? cpuAlignment(topology, cpus) : []),
            numaAlignment(kubelet, topology, placed),
          ])
        : [],
    };
  });
  const isUnaligned =
    setup.config.topologyManagerPolicy === 'none' && containers.some(({ kind, mems }) => kind !== 'shared' || mems);
  return {
    where: wasRunning ? 'It was placed before this kubelet started.' : isUnaligned ? UNALIGNED : whereOf(undefined),
    bubble: held.bubble,
    containers,
    notes: notesOf(occupancy, kubelet, held),
  };
}

/** The cluster's nodes: Node objects as they are, and nodes made from pools. */
import type { NodePool } from '../../input/node-pool.js';
import { allocatableList } from '../../kubelet/allocatable.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import { amountOf, isExtended, type ResourceList } from '../../model/resources.js';
import { below } from '../../model/source.js';
import { plural, printAmount } from '../../model/units.js';
import type { NodeObject } from '../../pod/node-object.js';
import type { NodeSpecWithState } from '../../pod/node-state.js';
import { matchesSelector } from '../../pod/selectors.js';
import type { ClusterNode } from '../../scheduler/nodes.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../scheduler/plan.js';
import { selectorOfLabels } from '../../scheduler/queries.js';

export interface Site {
  readonly node: ClusterNode;
  readonly pool: string;
  /** Absent if the node's machine and kubelet settings are not known. */
  readonly spec?: NodeSpecWithState;
}

/** Nodes of one kind, of which more could be added. */
export interface Pool {
  readonly name: string;
  /** The `index`th node that would be added, and the present node that it copies, if any. */
  next(index: number): { readonly site: Site; readonly copies?: Site };
}

export interface Sites {
  readonly sites: readonly Site[];
  readonly pools: readonly Pool[];
}

/** Labels by which providers name a node's group, best first. */
const POOL_LABELS = [
  'cloud.google.com/gke-nodepool',
  'eks.amazonaws.com/nodegroup',
  'kubernetes.azure.com/agentpool',
  'karpenter.sh/nodepool',
  'node.kubernetes.io/instance-type',
];

function allocatableOf(node: NodeObject, warnings: Warning[]): ResourceList {
  if (node.allocatable?.size) return node.allocatable;
  const message = `Node ${node.name} has no status.allocatable`;
  const at = below(node.source, 'status', 'allocatable');
  if (node.capacity.size === 0) {
    refuse(message, {
      at,
      remedy: 'Give its cpu, memory and pods there, or take the Node from "kubectl get nodes -o json".',
    });
  }
  const remedy = 'A real kubelet reserves some of it. State what is left for pods.';
  warnings.push(warning('allocatable-assumed', `${message}, so all of its capacity is taken to be`, { at, remedy }));
  return node.capacity;
}

/** Without a provider's label, nodes of one size with the same taints are a pool. */
function poolNameOf({ labels, allocatable, taints }: ClusterNode): string {
  const cpus = Math.round(Number(amountOf(allocatable, 'cpu')) / 1000);
  const gibibytes = Math.round(Number(amountOf(allocatable, 'memory')) / 2 ** 30);
  const marks = [...[...allocatable.keys()].filter(isExtended), ...taints.map(({ key }) => key)];
  const shape = [`${cpus}cpu-${gibibytes}Gi`, ...marks.map((mark) => mark.slice(mark.indexOf('/') + 1))].join('-');
  return POOL_LABELS.map((label) => labels.get(label)).find(Boolean) ?? shape;
}

function nodeMaker({ name: pool, spec, labels, taints, zones, source }: NodePool): (index: number) => Site {
  const { resources, standardLabels } = Kubelet.start(spec).setup;
  const allocatable = allocatableList(resources);
  return (index) => {
    const name = `${pool}-${index}`;
    const zone = zones[index % zones.length];
    const all = new Map([...standardLabels, ...labels, [HOSTNAME_LABEL, name]]);
    if (zone !== undefined) all.set(ZONE_LABEL, zone);
    return {
      node: { name, labels: all, taints, unschedulable: false, capacity: allocatable, allocatable, source },
      pool,
      spec,
    };
  };
}

/** Gives the pool's machine and settings to the Nodes that it selects and that no earlier pool took. */
function describe(sites: Site[], pool: NodePool, warnings: Warning[]): void {
  const { name, spec, source } = pool;
  const computed = allocatableList(Kubelet.start(spec).setup.resources);
  const selector = selectorOfLabels(pool.nodeSelector ?? new Map());
  const selected = [...sites.entries()].filter(([, site]) => !site.spec && matchesSelector(selector, site.node.labels));
  if (selected.length === 0) {
    const remedy = 'Add its Node objects to the input, or give the pool a count in place of its nodeSelector.';
    warnings.push(warning('pool-selects-nothing', `the pool "${name}" describes no Node`, { at: source, remedy }));
  }
  const [others, unlike]: [ClusterNode[], ClusterNode[]] = [[], []];
  const differing = ({ allocatable }: ClusterNode): string | undefined =>
    ['cpu', 'memory', 'pods'].find((resource) => amountOf(allocatable, resource) !== amountOf(computed, resource));
  for (const [index, { node }] of selected) {
    const isOtherMachine =
      node.capacity.has('cpu') && Number(amountOf(node.capacity, 'cpu')) !== 1000 * spec.machine.cpuCount;
    if (isOtherMachine) others.push(node);
    else sites[index] = { node, pool: name, spec };
    if (!isOtherMachine && differing(node)) unlike.push(node);
  }
  const some = ([first, ...rest]: ClusterNode[]): string =>
    `Node ${first?.name}${rest.length > 0 ? ` (and ${rest.length} more)` : ''}`;
  if (others[0]) {
    const message = `${some(others)} does not have the ${plural(spec.machine.cpuCount, 'CPU')} of ${spec.machine.name}, so no kubelet is consulted there`;
    const remedy = 'Describe its own machine with --machine, or each kind of node with a NodePool.';
    warnings.push(
      warning('node-unlike-machine', message, { at: below(others[0].source, 'status', 'capacity', 'cpu'), remedy }),
    );
  }
  const resource = unlike[0] && differing(unlike[0]);
  if (unlike[0] && resource) {
    const [stated, expected] = [unlike[0].allocatable, computed].map((list) => amountOf(list, resource));
    const amounts = (amount = 0n): string =>
      resource === 'memory' ? `${amount} bytes` : printAmount(resource, amount);
    const message = `${some(unlike)} has allocatable ${resource} of ${amounts(stated)}, but its machine and kubelet settings give ${amounts(expected)}`;
    const remedy =
      "The scheduler uses the first and the kubelet the second. Check the settings' reservations and maxPods.";
    warnings.push(
      warning('node-unlike-machine', message, {
        at: below(unlike[0].source, 'status', 'allocatable', resource),
        remedy,
      }),
    );
  }
}

/** New nodes copy the pool's schedulable members in turn, so that they keep its mix of zones. */
function poolOfCopies(name: string, members: readonly [Site, ...Site[]]): Pool {
  const open = members.filter(({ node }) => !node.unschedulable);
  return {
    name,
    next(index) {
      const copies = open[index % open.length] ?? members[0];
      const host = `${name}-new-${index}`;
      const labels = new Map(copies.node.labels).set(HOSTNAME_LABEL, host);
      const taints = copies.node.taints.filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
      return {
        site: { ...copies, node: { ...copies.node, name: host, labels, taints, unschedulable: false } },
        copies,
      };
    },
  };
}

function refuseRepeatedNames(sites: readonly Site[]): void {
  const names = new Set<string>();
  const repeated = sites.find(({ node }) => names.size === names.add(node.name).size);
  if (repeated)
    refuse(`there are two nodes named "${repeated.node.name}"`, {
      at: repeated.node.source,
      remedy: 'Rename or remove one.',
    });
}

export function gatherSites(nodes: readonly NodeObject[], nodePools: readonly NodePool[], warnings: Warning[]): Sites {
  const sites = readAll(nodes, (object): Site => {
    const node = { ...object, allocatable: allocatableOf(object, warnings) };
    return { node, pool: poolNameOf(node) };
  });
  for (const pool of nodePools) if (pool.count === undefined) describe(sites, pool, warnings);

  const members = new Map<string, [Site, ...Site[]]>();
  for (const site of sites) if (members.get(site.pool)?.push(site) === undefined) members.set(site.pool, [site]);
  const pools = [...members].map(([name, list]) => poolOfCopies(name, list));

  for (const pool of nodePools) {
    const { name, count } = pool;
    if (count === undefined) continue;
    const make = nodeMaker(pool);
    for (let index = 0; index < count; index++) sites.push(make(index));
    pools.push({ name, next: (index) => ({ site: make(count + index) }) });
  }
  refuseRepeatedNames(sites);
  return { sites, pools };
}

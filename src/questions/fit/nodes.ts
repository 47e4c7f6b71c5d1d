/** The cluster's nodes: Node objects as they are, and nodes made from pools. */

import type { NodePool } from '../../input/own/node-pool.js';
import { allocatableList } from '../../kubelet/allocatable.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import type { KubeletContext } from '../../kubelet/startup.js';
import { readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import { GPU_RESOURCES, INSTANCE_TYPE_LABEL } from '../../model/instance-type.js';
import type { NodeSpec } from '../../model/node-spec.js';
import { amountOf, isExtended, type ResourceList } from '../../model/resources.js';
import { below } from '../../model/source.js';
import { withGpuTaint } from '../../platforms/gke.js';
import type { NodeObject } from '../../pod/node-object.js';
import type { NodeSpecWithState } from '../../pod/node-state.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../pod/scheduling.js';
import type { ClusterNode } from '../../scheduler/nodes.js';
import { groupBy } from '../../util/group.js';
import type { Choice } from './doubts.js';
import type { NodeKind } from './kinds.js';
import { labelsMeeting } from './labels.js';

export interface FitNode {
  readonly node: ClusterNode;
  readonly pool: string;
  /** Absent if the node's machine and kubelet settings are not known. */
  readonly spec?: NodeSpecWithState;
  /** For a Node that was made from `spec`, the kubelet whose figures it has. */
  readonly madeBy?: KubeletContext | undefined;
}

/** Nodes of one kind, of which more could be added. */
export interface Pool {
  readonly name: string;
  /** The `index`th node that would be added, and the present node that it copies, if any. */
  next(index: number): { readonly fitNode: FitNode; readonly copies?: FitNode };
}

interface FitNodes {
  readonly fitNodes: readonly FitNode[];
  readonly pools: readonly Pool[];
}

/** Labels by which providers name a node's group, best first. */
const POOL_LABELS = [
  'cloud.google.com/gke-nodepool',
  'eks.amazonaws.com/nodegroup',
  'kubernetes.azure.com/agentpool',
  'karpenter.sh/nodepool',
  INSTANCE_TYPE_LABEL,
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

/** The pool with the taints that its provider adds in a cluster that also has nodes of these allocatable resources. */
export const among = (others: readonly ReadonlyMap<string, unknown>[], pool: NodePool, spec: NodeSpec): NodePool =>
  others.some((offered) => !GPU_RESOURCES.some((resource) => offered.has(resource)))
    ? { ...pool, taints: withGpuTaint(pool.taints, spec) }
    : pool;

function nodeMaker(
  { name: pool, labels, taints: stated, zones, source, selections = [] }: NodePool,
  spec: NodeSpec,
  isUnnamed: boolean,
): (index: number) => FitNode {
  const madeBy = Kubelet.start(spec).setup;
  const { resources, standardLabels, taints: registered } = madeBy;
  const allocatable = allocatableList(resources);
  const common = labelsMeeting(selections, new Map([...standardLabels, ...labels]));
  const taints = [...stated, ...registered];
  return (index) => {
    const name = `${pool}-${index}`;
    const zone = zones[index % zones.length];
    const all = new Map([...common, [HOSTNAME_LABEL, name]]);
    if (zone !== undefined) all.set(ZONE_LABEL, zone);
    return {
      node: {
        name,
        labels: all,
        taints,
        unschedulable: false,
        capacity: allocatable,
        allocatable,
        source,
        isMadeUp: true,
        isUnnamed,
      },
      pool,
      spec,
      madeBy,
    };
  };
}

/** For a pool that has no node yet. Each new one also gets the pods that belong to `copies`. */
export function poolOfMadeNodes(pool: NodePool, spec: NodeSpec, isUnnamed: boolean, copies?: FitNode): Pool {
  const make = nodeMaker({ ...pool, name: `${pool.name}-new` }, spec, isUnnamed);
  return { name: pool.name, next: (index) => ({ fitNode: make(index), copies }) };
}

/** New nodes copy the pool's schedulable members in turn, so that they keep its mix of zones. */
function poolOfCopies(name: string, members: readonly [FitNode, ...FitNode[]]): Pool {
  const open = members.filter(({ node }) => !node.unschedulable);
  return {
    name,
    next(index) {
      const copies = open[index % open.length] ?? members[0];
      const host = `${name}-new-${index}`;
      const labels = new Map(copies.node.labels).set(HOSTNAME_LABEL, host);
      const taints = copies.node.taints.filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
      return {
        fitNode: {
          ...copies,
          node: { ...copies.node, name: host, like: copies.node.name, labels, taints, unschedulable: false },
        },
        copies,
      };
    },
  };
}

function refuseRepeatedNames(fitNodes: readonly FitNode[]): void {
  const names = new Set<string>();
  const repeated = fitNodes.find(({ node }) => names.size === names.add(node.name).size);
  if (repeated)
    refuse(`there are two nodes named "${repeated.node.name}"`, {
      at: repeated.node.source,
      remedy: 'Rename or remove one.',
    });
}

export function gatherNodes(
  nodes: readonly NodeObject[],
  kinds: readonly NodeKind[],
  choice: Choice,
  warnings: Warning[],
): FitNodes {
  // A starting state is that of one node, which is given it later.
  const chosen = kinds.map((kind) => ({ ...kind, spec: { ...choice(kind).spec, state: undefined } }));
  const kindOf = new Map(chosen.flatMap((kind) => kind.nodes.map((node) => [node, kind])));
  const fitNodes = readAll(nodes, (object): FitNode => {
    const node = { ...object, allocatable: allocatableOf(object, warnings) };
    const kind = kindOf.get(object);
    const isNamed = kind && (kind.pool.nodeSelector !== undefined || !kind.isOwn);
    return { node, pool: isNamed ? kind.pool.name : poolNameOf(node), spec: kind?.spec };
  });
  const pools = [...groupBy(fitNodes, ({ pool }) => pool)].map(([name, members]) => poolOfCopies(name, members));
  const offered = [
    ...fitNodes.map(({ node }) => node.allocatable),
    ...chosen.flatMap(({ pool, spec }) => (pool.count ? spec.devices : [])),
  ];
  for (const { pool, spec } of chosen) {
    const { name, count } = pool;
    if (count === undefined) continue;
    const make = nodeMaker(among(offered, pool, spec), spec, nodes.length === 0 && chosen.length === 1);
    for (let index = 0; index < count; index++) fitNodes.push(make(index));
    pools.push({ name, next: (index) => ({ fitNode: make(count + index) }) });
  }
  refuseRepeatedNames(fitNodes);
  return { fitNodes, pools };
}

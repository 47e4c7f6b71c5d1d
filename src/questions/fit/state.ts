/** A starting state is that of one node; the rest of the cluster is as its objects say. */
import { Kubelet } from '../../kubelet/kubelet.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import { Quantity } from '../../model/quantity.js';
import { isExtended, type ResourceList } from '../../model/resources.js';
import { didYouMean } from '../../model/suggest.js';
import type { StartingState } from '../../pod/node-state.js';
import type { Workload } from '../../pod/workload.js';
import type { FitNode } from './nodes.js';

export interface OneNode {
  readonly state: StartingState;
  readonly hostname: string | undefined;
}

/** The Node that is named, or that the state's pods or capture name; else the only one, or the first that was made. */
function nodeOfState(fitNodes: readonly FitNode[], { state, hostname }: OneNode, wanted: string | undefined): FitNode {
  const named = (name: string | undefined): FitNode | undefined => fitNodes.find(({ node }) => node.name === name);
  const [resident] = state.residents.values();
  const isMade = ({ node }: FitNode): boolean => node.source.kind === 'flag';
  const fallback = fitNodes.length === 1 ? fitNodes[0] : fitNodes.find(isMade);
  const fitNode =
    named(wanted) ??
    (wanted && !fitNodes.every(isMade)
      ? undefined
      : (named(resident?.desired.nodeName) ?? named(hostname) ?? fallback));
  if (fitNode?.spec) return fitNode;
  const names = fitNodes.map(({ node }) => node.name);
  return refuse(
    fitNode ? `the state does not fit the Node ${fitNode.node.name}` : 'it is not clear which Node the state is of',
    {
      at: { kind: 'flag', flag: '--state' },
      remedy: fitNode
        ? 'Describe its machine with --machine.'
        : `Name it with --node. ${didYouMean(wanted ?? '', names)}`,
    },
  );
}

/** The scheduler has no objects for these pods. Their devices are left to the kubelet, which reads this list too. */
function lessUnlisted(allocatable: ResourceList, { unlisted }: StartingState): ResourceList {
  const left = new Map(allocatable);
  for (const [resource, amount] of [...unlisted.values()].flatMap((held) => [...held])) {
    const room = isExtended(resource) ? undefined : left.get(resource);
    if (room) left.set(resource, room.subtract(resource === 'cpu' ? Quantity.ofMilli(amount) : Quantity.of(amount)));
  }
  return left;
}

export function withState(
  fitNodes: readonly FitNode[],
  workloads: readonly Workload[],
  oneNode: OneNode,
  wanted: string | undefined,
  warnings: Warning[],
): { fitNodes: FitNode[]; workloads: Workload[] } {
  const { state } = oneNode;
  const fitNode = nodeOfState(fitNodes, oneNode, wanted);
  const spec = fitNode.spec && { ...fitNode.spec, state };
  if (spec) Kubelet.start(spec, { warnings });
  const resumed = {
    ...fitNode,
    spec,
    madeBy: undefined,
    node: { ...fitNode.node, allocatable: lessUnlisted(fitNode.node.allocatable, state) },
  };
  const residents = [...state.residents.values()].map(({ desired: pod }): Workload => {
    const { namespace, name } = pod;
    return { kind: 'Pod', namespace, name, replicas: 1, template: { ...pod, nodeName: fitNode.node.name } };
  });
  return {
    fitNodes: fitNodes.map((other) => (other === fitNode ? resumed : other)),
    workloads: [...residents, ...workloads.filter(({ template }) => !state.residents.has(template.uid))],
  };
}

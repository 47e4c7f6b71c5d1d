/** A starting state is that of one node; the rest of the cluster is as its objects say. */
import { Kubelet } from '../../kubelet/kubelet.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import { Quantity } from '../../model/quantity.js';
import { isExtended, type ResourceList } from '../../model/resources.js';
import { didYouMean } from '../../model/suggest.js';
import type { StartingState } from '../../pod/node-state.js';
import type { Workload } from '../../pod/workload.js';
import type { Site } from './sites.js';

export interface OneNode {
  readonly state: StartingState;
  readonly hostname: string | undefined;
}

/** The Node that is named, or that the state's pods or capture name; else the only one, or the first that was made. */
function siteOf(sites: readonly Site[], { state, hostname }: OneNode, wanted: string | undefined): Site {
  const named = (name: string | undefined): Site | undefined => sites.find(({ node }) => node.name === name);
  const [resident] = state.residents.values();
  const isMade = ({ node }: Site): boolean => node.source.kind === 'flag';
  const fallback = sites.length === 1 ? sites[0] : sites.find(isMade);
  const site =
    named(wanted) ??
    (wanted && !sites.every(isMade) ? undefined : (named(resident?.desired.nodeName) ?? named(hostname) ?? fallback));
  if (site?.spec) return site;
  const names = sites.map(({ node }) => node.name);
  return refuse(
    site ? `the state does not fit the Node ${site.node.name}` : 'it is not clear which Node the state is of',
    {
      at: { kind: 'flag', flag: '--state' },
      remedy: site ? 'Describe its machine with --machine.' : `Name it with --node. ${didYouMean(wanted ?? '', names)}`,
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
  sites: readonly Site[],
  workloads: readonly Workload[],
  oneNode: OneNode,
  wanted: string | undefined,
  warnings: Warning[],
): { sites: Site[]; workloads: Workload[] } {
  const { state } = oneNode;
  const site = siteOf(sites, oneNode, wanted);
  const spec = site.spec && { ...site.spec, state };
  if (spec) Kubelet.start(spec, { warnings });
  const resumed = { ...site, spec, node: { ...site.node, allocatable: lessUnlisted(site.node.allocatable, state) } };
  const residents = [...state.residents.values()].map(({ desired: pod }): Workload => {
    const { namespace, name } = pod;
    return { kind: 'Pod', namespace, name, replicas: 1, template: { ...pod, nodeName: site.node.name } };
  });
  return {
    sites: sites.map((other) => (other === site ? resumed : other)),
    workloads: [...residents, ...workloads.filter(({ template }) => !state.residents.has(template.uid))],
  };
}

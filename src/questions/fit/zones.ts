/** The zones of nodes that options make up. Real nodes have one, and pods that ask for it would fit nowhere without. */

import type { NodeObject } from '../../pod/node-object.js';
import type { PodSpec } from '../../pod/pod.js';
import { ZONE_LABEL } from '../../pod/scheduling.js';
import type { Workload } from '../../pod/workload.js';

/** Nearly every cloud region has as many. */
const USUAL_ZONES = ['zone-a', 'zone-b', 'zone-c'];

function zonesNamedBy({ nodeSelector, affinity }: PodSpec): string[] {
  const terms = (affinity?.node?.required ?? []).flatMap(({ matchExpressions }) => matchExpressions);
  const listed = terms.flatMap(({ key, operator, values }) => (key === ZONE_LABEL && operator === 'In' ? values : []));
  return [nodeSelector.get(ZONE_LABEL) ?? [], listed].flat();
}

const spreadsOverZones = ({ topologySpreadConstraints, affinity }: PodSpec): boolean =>
  [...topologySpreadConstraints, ...(affinity?.pod?.required ?? []), ...(affinity?.antiPod?.required ?? [])].some(
    ({ topologyKey }) => topologyKey === ZONE_LABEL,
  );

/** Those of the cluster's Nodes; or those that the pods name, and up to three where they spread; or none. */
export function zonesFor(nodes: readonly NodeObject[], workloads: readonly Workload[]): string[] {
  const present = new Set(nodes.flatMap(({ labels }) => labels.get(ZONE_LABEL) ?? []));
  if (present.size > 0) return [...present].sort();
  const specs = workloads.map(({ template }) => template.spec);
  const named = [...new Set(specs.flatMap(zonesNamedBy))].sort();
  const spare = specs.some(spreadsOverZones) ? USUAL_ZONES.filter((zone) => !named.includes(zone)) : [];
  return [...named, ...spare.slice(0, Math.max(0, USUAL_ZONES.length - named.length))];
}

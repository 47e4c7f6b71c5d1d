/** A NodeResourceTopology: the amounts on each NUMA node, and what the kubelet's managers keep back of them. */

import * as z from 'zod';
import { MAX_CPUS } from '../../../model/cpuset.js';
import { refuse } from '../../../model/diagnostic.js';
import type { Device } from '../../../model/machine.js';
import { hugepageBytes, isExtended, isHugepages } from '../../../model/resources.js';
import { below } from '../../../model/source.js';
import { range, sum } from '../../../util/numbers.js';
import { listOf, texts } from '../../manifests/fields.js';
import { decode } from '../../text/decode.js';
import type { Document } from '../../text/documents.js';
import { optional, quantity, text } from '../../text/schemas.js';
import { type ByNode, type Facts, MAX_BYTES, MAX_NODE_ID, type Managers, poolsBySize } from '../description.js';

const MAX_DEVICES = 4096;
const MAX_RESOURCES = 256;

export const resourceTopology = z.lazy(() => {
  const amount = quantity.transform(({ value }) => Number(value)).pipe(z.number().min(0).max(MAX_BYTES));
  const resource = z.object({ name: text, capacity: amount, allocatable: amount, available: optional(amount) });
  const zone = z.object({
    name: text,
    type: text,
    costs: listOf(z.object({ name: text, value: z.int32().min(0) })),
    resources: optional(z.array(resource).max(MAX_RESOURCES)),
  });
  return z.object({
    kind: text,
    attributes: listOf(z.object({ name: text, value: text })),
    topologyPolicies: texts,
    zones: z.array(zone).max(MAX_NODE_ID + 1),
  });
});

type Topology = z.output<typeof resourceTopology>;
type Zone = Topology['zones'][number] & { readonly id: number };

/** Older objects join the two, as in `SingleNUMANodeContainerLevel`. */
function policyOf({ attributes, topologyPolicies: [joined = ''] }: Topology): Pick<Managers, 'policy' | 'scope'> {
  const [, name, level] = /^(SingleNUMANode|Restricted|BestEffort|None)(?:(Container|Pod)Level)?$/.exec(joined) ?? [];
  const attribute = (wanted: string): string | undefined => attributes.find((one) => one.name === wanted)?.value;
  return {
    policy: attribute('topologyManagerPolicy') ?? name?.replace(/(?<=.)(?=NUMA|Node|Effort)/g, '-').toLowerCase(),
    scope: attribute('topologyManagerScope') ?? level?.toLowerCase(),
  };
}

function zonesOf({ zones }: Topology, { source }: Document): Zone[] {
  const ids = new Set<number>();
  return zones
    .flatMap((zone, index) => {
      const id = Number(/^node-(\d+)$/.exec(zone.name)?.[1]);
      if (zone.type !== 'Node' && Number.isNaN(id)) return [];
      if (id <= MAX_NODE_ID && ids.size < ids.add(id).size) return { ...zone, id };
      const at = below(source, 'zones', index, 'name');
      return refuse('this does not name a new NUMA node', { at, remedy: 'Name each once, as in node-0.' });
    })
    .sort((a, b) => a.id - b.id);
}

export function readResourceTopology(document: Document): Facts {
  const topology = decode(resourceTopology, document);
  const zones = zonesOf(topology, document);
  const at = below(document.source, 'zones');
  const entries = zones.flatMap(({ id, resources = [] }) => resources.map((resource) => ({ id, ...resource })));
  const named = (resource: string): typeof entries => entries.filter(({ name }) => name === resource);
  const capacities = (resource: string): ByNode => new Map(named(resource).map(({ id, capacity }) => [id, capacity]));
  const pages = entries.filter(({ name }) => isHugepages(name) && hugepageBytes(name));
  // A manager that is off offers nothing.
  const keptBack = (resource: string): ByNode | undefined => {
    const huge = (node: number): number =>
      sum(pages.map(({ id, capacity }) => (id === node && resource === 'memory' ? capacity : 0)));
    const own = named(resource);
    return own.some(({ allocatable }) => allocatable > 0)
      ? new Map(own.map(({ id, capacity, allocatable }) => [id, Math.max(0, capacity - huge(id) - allocatable)]))
      : undefined;
  };
  const nodeCpus = new Map([...capacities('cpu')].filter(([, count]) => count > 0));
  const cpuCount = sum(nodeCpus.values());
  if (cpuCount === 0 || cpuCount > MAX_CPUS)
    refuse(`its zones have ${cpuCount} CPUs`, {
      at,
      remedy: 'Give all of `kubectl get noderesourcetopology NAME -o yaml`.',
    });
  const devices = new Map<string, Device[]>();
  for (const { id, name, allocatable } of entries.filter((one) => isExtended(one.name) && one.allocatable > 0)) {
    const own = devices.get(name) ?? [];
    if (own.length + allocatable > MAX_DEVICES)
      refuse(`it has more than the ${MAX_DEVICES} of ${name} supported`, { at });
    const stem = name.slice(name.indexOf('/') + 1);
    devices.set(name, [...own, ...range(allocatable).map((i) => ({ id: `${stem}${own.length + i}`, numa: [id] }))]);
  }
  const costOf = (from: Zone, to: Zone): number[] =>
    from.costs.flatMap(({ name, value }) => (name === to.name ? value : []));
  const isHeld = entries.some(({ allocatable, available = allocatable }) => available < allocatable);
  return {
    cpuCount,
    nodeCpus,
    nodeCount: nodeCpus.size,
    nodeIds: zones.map(({ id }) => id),
    ...(zones.every(({ costs }) => costs.length > 0) && {
      distances: new Map(zones.map((from) => [from.id, zones.flatMap((to) => costOf(from, to))])),
    }),
    ...(named('memory').length > 0 && { nodeMemory: capacities('memory') }),
    nodeHugepages: poolsBySize(
      pages.map(({ id, name, capacity }) => {
        const size = Number(hugepageBytes(name));
        return [id, size, Math.floor(capacity / size)] as const;
      }),
    ),
    devices,
    managers: { ...policyOf(topology), reservedCpus: keptBack('cpu'), reservedMemory: keptBack('memory'), source: at },
    guesses: isHeld
      ? [{ topic: 'other', detail: 'an empty node, although its topology shows what pods hold (see --state)' }]
      : [],
  };
}

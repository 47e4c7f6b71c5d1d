/** What the device plugins advertise. A set of devices is a `CpuSet` of their places in the plugin's list. */
import { type Topology, unionOver } from '../../../allocator/topology.js';
import { CpuSet } from '../../../model/cpuset.js';
import type { Device, Devices } from '../../../model/machine.js';
import type { Rules } from '../../../model/releases.js';

/** The devices of one resource that name the same NUMA nodes. */
export interface Locality {
  readonly nodes: CpuSet;
  readonly members: CpuSet;
  /** The number of members. */
  readonly total: number;
}

export interface DeviceResource {
  readonly name: string;
  /** Its place in the inventory. */
  readonly index: number;
  readonly devices: readonly Device[];
  readonly all: CpuSet;
  /** Devices without locality are in none. */
  readonly localities: readonly Locality[];
  /** The members of all localities. */
  readonly located: CpuSet;
  /** By NUMA node id, the devices that name it. */
  readonly byNode: readonly CpuSet[];
  /** By a device's place. */
  readonly localityOf: readonly (Locality | undefined)[];
  /** The NUMA nodes that its hints range over. */
  readonly universe: CpuSet;
}

export type Inventory = ReadonlyMap<string, DeviceResource>;

function localitiesOf(devices: readonly Device[]): Locality[] {
  const byNodes = new Map<string, { nodes: CpuSet; members: number[] }>();
  for (const [place, { numa }] of devices.entries()) {
    if (numa.length === 0) continue;
    const nodes = CpuSet.of(numa);
    const key = `${nodes.words}`;
    const known = byNodes.get(key);
    if (known) known.members.push(place);
    else byNodes.set(key, { nodes, members: [place] });
  }
  return [...byNodes.values()].map(({ nodes, members }) => ({
    nodes,
    members: CpuSet.of(members),
    total: members.length,
  }));
}

function indexLocalities(localities: readonly Locality[]): Pick<DeviceResource, 'located' | 'byNode' | 'localityOf'> {
  const byNode: CpuSet[] = [];
  const localityOf: Locality[] = [];
  let located = CpuSet.EMPTY;
  for (const locality of localities) {
    const { nodes, members } = locality;
    located = located.union(members);
    for (const node of nodes.list()) byNode[node] = members.union(byNode[node] ?? CpuSet.EMPTY);
    for (const place of members.list()) localityOf[place] = locality;
  }
  return { located, byNode, localityOf };
}

export function takeInventory(topology: Topology, advertised: Devices, rules: Rules): Inventory {
  return new Map(
    [...advertised].map(([name, devices], index) => {
      const localities = localitiesOf(devices);
      const named = localities.reduce((all, { nodes }) => all.union(nodes), CpuSet.EMPTY).intersection(topology.nodes);
      const universe = rules.deviceHintsStayNearDevices && !named.isEmpty ? named : topology.nodes;
      const { located, byNode, localityOf } = indexLocalities(localities);
      const all = CpuSet.of(devices.keys());
      return [name, { name, index, devices, all, localities, located, byNode, localityOf, universe }];
    }),
  );
}

/** The devices with a NUMA node among these. */
export const devicesOnNodes = ({ byNode }: DeviceResource, nodes: CpuSet): CpuSet => unionOver(nodes, byNode);

/** Whether the devices differ in locality. Having none is a locality of its own. */
export function isMixed({ localityOf, located }: DeviceResource, set: CpuSet): boolean {
  const first = localityOf[set.lowest];
  return first ? !set.isSubsetOf(first.members) : set.intersects(located);
}

export const devicesIn = ({ devices }: DeviceResource, set: CpuSet): Device[] =>
  set.list().flatMap((place) => devices[place] ?? []);

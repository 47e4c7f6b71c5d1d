/** What the device plugins advertise. A set of devices is a `CpuSet` of their places in the plugin's list. */
import type { Topology } from '../../allocator/topology.js';
import { CpuSet } from '../../model/cpuset.js';
import type { Device, Devices } from '../../model/machine.js';
import type { Rules } from '../../model/releases.js';

/** The devices of one resource that name the same NUMA nodes. */
export interface Locality {
  readonly nodes: CpuSet;
  readonly members: CpuSet;
}

export interface DeviceResource {
  readonly name: string;
  /** Its place in the inventory. */
  readonly index: number;
  readonly devices: readonly Device[];
  readonly all: CpuSet;
  /** Devices without locality are in none. */
  readonly localities: readonly Locality[];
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
  return [...byNodes.values()].map(({ nodes, members }) => ({ nodes, members: CpuSet.of(members) }));
}

export function takeInventory(topology: Topology, advertised: Devices, rules: Rules): Inventory {
  return new Map(
    [...advertised].map(([name, devices], index) => {
      const localities = localitiesOf(devices);
      const named = localities.reduce((all, { nodes }) => all.union(nodes), CpuSet.EMPTY).intersection(topology.nodes);
      const universe = rules.deviceHintsStayNearDevices && !named.isEmpty ? named : topology.nodes;
      return [name, { name, index, devices, all: CpuSet.of(devices.keys()), localities, universe }];
    }),
  );
}

/** The devices with a NUMA node among these; without `nodes`, all that have a locality. */
export function devicesOn({ localities }: DeviceResource, nodes?: CpuSet): CpuSet {
  let found = CpuSet.EMPTY;
  for (const locality of localities)
    if (!nodes || locality.nodes.intersects(nodes)) found = found.union(locality.members);
  return found;
}

export const devicesIn = ({ devices }: DeviceResource, set: CpuSet): Device[] =>
  set.list().flatMap((place) => devices[place] ?? []);

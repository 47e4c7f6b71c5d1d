/** The devices that each node can use, in the order that the search tries them. */
import type { ResourceList } from '../../model/resources.js';
import {
  type Attribute,
  type DeviceObjects,
  deviceId,
  type Reach,
  type ResourceSlice,
  type SliceDevice,
} from '../../pod/devices.js';
import type { Taint } from '../../pod/scheduling.js';
import { groupBy } from '../../util/group.js';
import { obtain, oncePer } from '../../util/memo.js';
import { byText } from '../../util/values.js';
import type { Features } from '../features.js';
import type { Sites } from '../sites.js';

export interface Device {
  readonly id: string;
  readonly spec: SliceDevice;
  readonly slice: ResourceSlice;
  /** Those of its slice, itself too. */
  readonly siblings: readonly Device[];
  readonly reach: Reach;
  /** Those that keep a request out. */
  readonly taints: readonly Taint[];
  readonly counters: SliceDevice['consumesCounters'];
  /** Requests draw on its capacity, and none takes it. */
  readonly isShared: boolean;
}

export interface Pool {
  /** `DRIVER/POOL`. */
  readonly id: string;
  readonly name: string;
  /** Of the slices that reach the node. */
  readonly devices: readonly Device[];
  /** All that draw on its counters, from any node. */
  readonly members: readonly Device[];
  readonly counterSets: ReadonlyMap<string, ResourceList>;
  readonly isIncomplete: boolean;
  /** A device name that repeats, which makes the pool invalid. */
  readonly duplicate: string | undefined;
}

export interface Offer {
  readonly pools: readonly Pool[];
  /** Of the pools that the release uses. */
  readonly devices: readonly Device[];
  readonly poolOf: ReadonlyMap<Device, Pool>;
  /** Listed in a slice that reaches the node, but for other nodes. */
  readonly away: ReadonlySet<Device>;
}

const PCIE_ROOT = 'resource.kubernetes.io/pcieRoot';
/** Drivers have not agreed on a name: `dra.net/numaNode`, `dra.cpu/numaNodeID`, `numa`. */
const NUMA_ATTRIBUTE = /(^|\/)numa(_?node)?(_?id)?$/i;

const poolIdOf = ({ driver, pool }: ResourceSlice): string => `${driver}/${pool.name}`;

const inOrder = (a: ResourceSlice, b: ResourceSlice): number =>
  byText(a.driver, b.driver) || byText(a.pool.name, b.pool.name) || byText(a.name, b.name);

/** A name without a domain has the driver's. */
export function attributeOf({ spec, slice }: Device, name: string): Attribute | undefined {
  const own = name.startsWith(`${slice.driver}/`) ? name.slice(slice.driver.length + 1) : name;
  return spec.attributes.get(name) ?? spec.attributes.get(own);
}

function statedNumaNode({ spec }: Device): number | undefined {
  for (const [name, value] of spec.attributes)
    if (NUMA_ATTRIBUTE.test(name) && typeof value !== 'object' && /^\d+$/.test(`${value}`)) return Number(value);
  return undefined;
}

/** A PCIe root lies on one NUMA node, so a NIC that states its node tells that of the GPU beside it. */
export function numaNodeOf(device: Device, { devices }: Offer): number | undefined {
  const root = attributeOf(device, PCIE_ROOT);
  const beside = root === undefined ? [] : devices.filter((other) => attributeOf(other, PCIE_ROOT) === root);
  return [device, ...beside].map(statedNumaNode).find((id) => id !== undefined);
}

const waitsToBind = ({ devices }: Pool): number => Number(devices.some(({ spec }) => spec.bindingConditions.length));

export class Inventory {
  private readonly slicesByPool: Map<string, ResourceSlice[]>;
  private readonly slicesByNode = new Map<number, ResourceSlice[]>();
  private readonly offers = new Map<number, Offer>();
  private readonly nodesByPool = new Map<string, readonly number[]>();

  constructor(
    private readonly objects: DeviceObjects,
    private readonly sites: Sites,
    private readonly features: Features,
  ) {
    const local = groupBy(objects.resourceSlices, ({ nodeName }) => nodeName);
    const copies = sites.list.flatMap(({ name, like }) =>
      ((like && local.get(like)) || []).map((slice) => {
        const pool = slice.pool.name === like ? name : `${name}/${slice.pool.name}`;
        return { ...slice, nodeName: name, pool: { ...slice.pool, name: pool } };
      }),
    );
    const slices = [...objects.resourceSlices, ...copies].sort(inOrder);
    this.slicesByPool = groupBy(slices, poolIdOf);
    for (const slice of slices)
      for (const node of this.nodesOfSlice(slice)) obtain(this.slicesByNode, node, () => []).push(slice);
  }

  offerOn(node: number): Offer {
    return obtain(this.offers, node, () => {
      const pools = [...groupBy(this.slicesByNode.get(node) ?? [], poolIdOf)]
        .flatMap(([id, slices]) => this.poolOf(id, slices))
        .sort((a, b) => waitsToBind(a) - waitsToBind(b));
      const used = pools.filter(
        ({ isIncomplete, duplicate }) => !this.features.rules.skipsUnsoundPools || !(isIncomplete || duplicate),
      );
      const poolOf = new Map(used.flatMap((pool) => pool.devices.map((device) => [device, pool] as const)));
      const devices = [...poolOf.keys()];
      const isAway = ({ slice, reach }: Device): boolean => reach !== slice && !this.nodesOf(reach).includes(node);
      return { pools, devices, poolOf, away: new Set(devices.filter(isAway)) };
    });
  }

  /** Those on which a change to one of the pool's devices can matter. */
  nodesOfPool(id: string): readonly number[] {
    return obtain(this.nodesByPool, id, () => [
      ...new Set(this.slicesByPool.get(id)?.flatMap((slice) => this.nodesOfSlice(slice))),
    ]);
  }

  private nodesOf({ nodeName, nodeSelector, allNodes }: Reach): readonly number[] {
    if (nodeName) return this.sites.called(nodeName);
    return nodeSelector ? this.sites.matching(nodeSelector) : allNodes ? this.sites.all : [];
  }

  private nodesOfSlice(slice: ResourceSlice): readonly number[] {
    if (!slice.perDeviceNodeSelection) return this.nodesOf(slice);
    if (!this.features.gates.DRAPartitionableDevices) return [];
    return [...new Set(slice.devices.flatMap((device) => this.nodesOf(device)))];
  }

  private poolOf(id: string, reaching: readonly ResourceSlice[]): Pool[] {
    const everywhere = this.slicesByPool.get(id) ?? [];
    const counted = this.features.rules.skipsUnsoundPools ? everywhere : reaching;
    const generation = counted.reduce((newest, { pool }) => Math.max(newest, pool.generation), 0);
    const current = (slices: readonly ResourceSlice[]): ResourceSlice[] =>
      slices.filter(({ pool }) => pool.generation === generation);
    const [own, all] = [current(reaching), current(everywhere)];
    if (!own[0]) return [];
    const devices = own.flatMap(this.devicesOf);
    const names = new Set<string>();
    const pool = {
      id,
      name: own[0].pool.name,
      devices,
      members: all.flatMap(this.devicesOf).filter(({ counters }) => counters.length > 0),
      counterSets: new Map(all.flatMap((slice) => slice.sharedCounters.map(({ name, counters }) => [name, counters]))),
      isIncomplete: current(counted).length !== own[0].pool.resourceSliceCount,
      duplicate: devices.find(({ id }) => names.size === names.add(id).size)?.spec.name,
    };
    return [pool];
  }

  private readonly devicesOf = oncePer((slice: ResourceSlice): readonly Device[] => {
    const { gates } = this.features;
    const siblings: Device[] = [];
    for (const spec of slice.devices) {
      siblings.push({
        id: deviceId({ driver: slice.driver, pool: slice.pool.name, device: spec.name }),
        spec,
        slice,
        siblings,
        reach: slice.perDeviceNodeSelection ? spec : slice,
        taints: gates.DRADeviceTaints ? this.taintsOf(spec, slice) : [],
        counters: gates.DRAPartitionableDevices ? spec.consumesCounters : [],
        isShared: gates.DRAConsumableCapacity && spec.allowMultipleAllocations === true,
      });
    }
    return siblings;
  });

  private taintsOf({ name, taints }: SliceDevice, slice: ResourceSlice): Taint[] {
    const { gates, rules } = this.features;
    const ruled = (gates.DRADeviceTaintRules || !rules.taintRulesHaveGate ? this.objects.deviceTaintRules : []).filter(
      ({ deviceSelector }) => {
        const { driver = slice.driver, pool = slice.pool.name, device = name } = deviceSelector ?? {};
        return deviceSelector && driver === slice.driver && pool === slice.pool.name && device === name;
      },
    );
    return [...taints, ...ruled.map(({ taint }) => taint)].filter(
      ({ effect }) => effect === 'NoSchedule' || effect === 'NoExecute',
    );
  }
}

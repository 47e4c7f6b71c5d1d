/** The memory manager's policy and each NUMA node's allocatable memory, with the kubelet's refusals. */

import type { Topology } from '../../../allocator/topology.js';
import { CpuSet } from '../../../model/cpuset.js';
import { refuseToStart, type StartProblem, startProblem, type Warning } from '../../../model/diagnostic.js';
import { quoted } from '../../../model/go-messages.js';
import { type KubeletConfig, sourceOfSetting } from '../../../model/kubelet-config.js';
import type { NumaNode } from '../../../model/machine.js';
import { Quantity } from '../../../model/quantity.js';
import { hugepagesName, NO_RESOURCES, type ResourceList, sumResources } from '../../../model/resources.js';
import { below, type Source } from '../../../model/source.js';
import type { StartCause } from '../../../model/start-cause.js';
import { didYouMean } from '../../../model/suggest.js';
import { refuseSetting } from '../../setting-faults.js';
import { reservedMemoryWraps } from '../defects.js';
import { isMemoryType } from '../demand.js';

/** The fixed part of one NUMA node's table, exactly as upstream has it. */
interface Capacity {
  readonly total: bigint;
  readonly systemReserved: bigint;
  readonly allocatable: bigint;
}

/** `memory`, or one size of huge pages. */
export interface MemoryType {
  readonly name: string;
  /** Its place in `MemorySettings.types`, and in the accounts. */
  readonly index: number;
  /** The NUMA nodes that list it. */
  readonly nodes: CpuSet;
  readonly capacities: ReadonlyMap<number, Capacity>;
  /** Bytes by NUMA node id, up to `MAX_BYTES`. */
  readonly allocatable: readonly number[];
}

/** Those of policy `Static`. */
export interface MemorySettings {
  readonly topology: Topology;
  readonly types: ReadonlyMap<string, MemoryType>;
  /** The type `memory`, which nearly every demand is for. */
  readonly ordinary: MemoryType | undefined;
  readonly config: KubeletConfig;
  readonly warnings: readonly Warning[];
}

export const typeNamed = (settings: MemorySettings, name: string): MemoryType | undefined =>
  name === 'memory' ? settings.ordinary : settings.types.get(name);

/** Stands in for an allocatable amount that has wrapped round, so that sums over 64 nodes stay exact. */
const MAX_BYTES = 2n ** 46n;

function sourceOfLimit(config: KubeletConfig, index: number, type: string): Source {
  return below(sourceOfSetting(config, 'reservedMemory'), index, 'limits', type);
}

/** This manager's part of the validation of the configuration, which applies under every policy. */
export function reservedMemoryProblems(config: KubeletConfig): StartProblem[] {
  const problems: StartProblem[] = [];
  const seen = new Set<string>();
  for (const [index, { numaNode, limits }] of config.reservedMemory.entries()) {
    for (const [type, quantity] of limits) {
      const report = (message: string, remedy: string): void => {
        const cause = { kind: 'reserved-memory-limit', setting: 'reservedMemory', resource: type } as const;
        problems.push(
          startProblem(cause, `invalid configuration: ${message}`, { at: sourceOfLimit(config, index, type), remedy }),
        );
      };
      const subject = `NUMA node ${numaNode} and resource ${quoted(type)}`;
      if (!isMemoryType(type)) {
        report(
          `the limit type ${quoted(type)} for NUMA node ${numaNode} is not supported, only [memory hugepages-<HugePageSize>] is accepted`,
          didYouMean(type, ['memory']),
        );
      }
      if (quantity.isZero) report(`reserved memory may not be zero for ${subject}`, 'Remove this limit.');
      if (seen.has(subject)) report(`the reserved memory has a duplicate value for ${subject}`, 'State it once.');
      seen.add(subject);
    }
  }
  return problems;
}

function totalRemedy(type: string, expected: Quantity): string {
  if (type !== 'memory') {
    return `Remove ${type} from reservedMemory: its total must equal kubeReserved + systemReserved, which cannot name huge pages.`;
  }
  const sum = 'kubeReserved + systemReserved + the hard eviction threshold memory.available';
  return `The memory in reservedMemory must total ${sum}, for example: [{numaNode: 0, limits: {memory: ${expected}}}].`;
}

function checkReservations(topology: Topology, config: KubeletConfig, expected: ResourceList): void {
  const { reservedMemory } = config;
  const setting = reservedMemory.length > 0 ? 'reservedMemory' : 'memoryManagerPolicy';
  const at = sourceOfSetting(config, setting);
  const wrongTotal = (resource: string): StartCause => ({
    kind: 'reserved-memory-total',
    setting,
    resource,
    expected: `${expected.get(resource) ?? 0}`,
  });
  for (const [index, { numaNode }] of reservedMemory.entries()) {
    if (topology.nodeIds.includes(numaNode)) continue;
    refuseToStart(
      wrongTotal('memory'),
      `the reserved memory configuration references a NUMA node ${numaNode} that does not exist on this machine`,
      {
        at: below(at, index, 'numaNode'),
        remedy: `The machine's NUMA nodes are ${topology.nodes}.`,
      },
    );
  }
  // Each entry is added in front of the sum so far, so the last one gives the total its format.
  const totals = reservedMemory.reduce((sum, { limits }) => sumResources(limits, sum), NO_RESOURCES);
  for (const type of [...new Set([...totals.keys(), ...expected.keys()])].filter(isMemoryType).sort()) {
    const canonical = (list: ResourceList): Quantity => Quantity.ZERO.add(list.get(type) ?? Quantity.ZERO);
    const [total, wanted] = [canonical(totals), canonical(expected)];
    if (total.equals(wanted)) continue;
    const index = reservedMemory.findIndex(({ limits }) => limits.has(type));
    refuseToStart(
      wrongTotal(type),
      `the total amount "${total}" of type ${quoted(type)} is not equal to the value "${wanted}" determined by Node Allocatable feature`,
      { at: index < 0 ? at : sourceOfLimit(config, index, type), remedy: totalRemedy(type, wanted) },
    );
  }
  for (const [index, { limits }] of reservedMemory.entries()) {
    for (const [type, quantity] of limits) {
      if (quantity.isPlainInteger) continue;
      // The misspelling is upstream's.
      refuseToStart(wrongTotal(type), 'could not covert a variable of type Quantity to int64', {
        at: sourceOfLimit(config, index, type),
        remedy: 'Give a whole number of bytes, such as 1100Mi.',
      });
    }
  }
  if (!totals.get('memory')?.isPositive) {
    refuseToStart(wrongTotal('memory'), '[memorymanager] you should specify the system reserved memory', {
      at,
      remedy: 'Set memory in kubeReserved, and the same amount in reservedMemory.',
    });
  }
}

function capacitiesOf(node: NumaNode, config: KubeletConfig): Map<string, Capacity> {
  const capacity = (type: string, total: bigint, hugepages: bigint): [string, Capacity] => {
    const reservation = config.reservedMemory.find(({ numaNode, limits }) => numaNode === node.id && limits.has(type));
    const systemReserved = BigInt.asUintN(64, reservation?.limits.get(type)?.value ?? 0n);
    return [type, { total, systemReserved, allocatable: BigInt.asUintN(64, total - systemReserved - hugepages) }];
  };
  const pools = node.hugepages.map((pool) =>
    capacity(hugepagesName(pool.pageBytes), BigInt(pool.pageBytes * pool.count), 0n),
  );
  const hugepages = pools.reduce((sum, [, { total }]) => sum + total, 0n);
  return new Map([...pools, capacity('memory', BigInt(node.memory), hugepages)]);
}

function typesOf(topology: Topology, config: KubeletConfig): Map<string, MemoryType> {
  const byType = new Map<string, Map<number, Capacity>>();
  for (const node of topology.machine.nodes) {
    for (const [name, capacity] of capacitiesOf(node, config)) {
      byType.set(name, (byType.get(name) ?? new Map()).set(node.id, capacity));
    }
  }
  const length = (topology.nodeIds.at(-1) ?? 0) + 1;
  return new Map(
    [...byType].map(([name, capacities], index) => {
      const allocatable = Array.from({ length }, (_, node) => {
        const { total = 0n, allocatable: bytes = 0n } = capacities.get(node) ?? {};
        return Number(bytes > total && bytes > MAX_BYTES ? MAX_BYTES : bytes);
      });
      return [name, { name, index, nodes: CpuSet.of(capacities.keys()), capacities, allocatable }];
    }),
  );
}

/** `undefined` under policy `None`. `expected` is what `reservedMemory` must total. */
export function readMemorySettings(
  topology: Topology,
  config: KubeletConfig,
  expected: ResourceList,
): MemorySettings | undefined {
  const policy = config.memoryManagerPolicy;
  if (policy === 'None') return undefined;
  if (policy !== 'Static') {
    const message =
      policy === 'BestEffort'
        ? 'policy "BestEffort" is not available for platform "linux"'
        : `unknown policy: ${quoted(policy)}`;
    const choices = ['None', 'Static'];
    const cause = { kind: 'unknown-choice', setting: 'memoryManagerPolicy', value: policy, choices } as const;
    refuseSetting(config, cause, message, didYouMean(policy, choices));
  }
  checkReservations(topology, config, expected);
  const types = typesOf(topology, config);
  const warnings = [...(types.get('memory')?.capacities ?? [])]
    .filter(([, { total, allocatable }]) => allocatable > total)
    .map(([node]) => reservedMemoryWraps(node, sourceOfSetting(config, 'reservedMemory')));
  return { topology, types, ordinary: types.get('memory'), config, warnings };
}

import type { Device, HugepagePool, Machine, NumaNode } from '../../model/machine.js';
import { isExtended } from '../../model/resources.js';
import { sum } from '../../util/numbers.js';

/** The version of the `cgplan` field. */
export const MACHINE_INFO_VERSION = 1;

interface Pool {
  /** KiB. */
  readonly page_size: number;
  readonly num_pages: number;
}

interface NodeInfo {
  readonly node_id: number;
  readonly memory: number;
  readonly hugepages: readonly Pool[];
  readonly cores: readonly {
    readonly core_id: number;
    readonly thread_ids: readonly number[];
    readonly socket_id: number;
    readonly uncore_caches?: readonly { readonly id: number; readonly type: 'Unified'; readonly level: 3 }[];
  }[];
  readonly distances?: readonly number[];
}

/** The fields of cAdvisor's MachineInfo that the kubelet uses, and under `cgplan` what it has no place for. */
interface MachineInfo {
  /** Logical CPUs. */
  readonly num_cores: number;
  readonly num_physical_cores: number;
  readonly num_sockets: number;
  readonly memory_capacity: number;
  readonly swap_capacity: number;
  readonly hugepages: readonly Pool[];
  readonly filesystems: readonly { readonly device: string; readonly capacity: number }[];
  readonly topology: readonly NodeInfo[];
  readonly cgplan: Pick<
    Machine,
    'architecture' | 'kernel' | 'pageBytes' | 'pidMax' | 'defaultTasksMax' | 'assumptions'
  > & {
    readonly version: number;
    readonly instanceType?: string;
    readonly devices: Record<string, readonly Device[]>;
    /** Extended resources that are too many to be devices. */
    readonly counted?: Record<string, number>;
  };
}

const poolsOf = (pools: readonly HugepagePool[]): Pool[] =>
  pools.map(({ pageBytes, count }) => ({ page_size: pageBytes / 1024, num_pages: count }));

function nodeInfoOf({ id, memory, hugepages, cores, distances }: NumaNode): NodeInfo {
  return {
    node_id: id,
    memory,
    hugepages: poolsOf(hugepages),
    cores: cores.map(({ id: core_id, cpus, socket, cache }) => ({
      core_id,
      thread_ids: cpus,
      socket_id: socket,
      ...(cache !== undefined && { uncore_caches: [{ id: cache, type: 'Unified', level: 3 }] }),
    })),
    ...(distances && { distances }),
  };
}

/** Reads back as the same machine. */
export function machineInfoOf(machine: Machine): MachineInfo {
  const { architecture, kernel, pageBytes, pidMax, defaultTasksMax, assumptions } = machine;
  const counted = [...(machine.allocatable ?? [])].filter(([name]) => isExtended(name) && !machine.devices.has(name));
  return {
    num_cores: machine.cpuCount,
    num_physical_cores: sum(machine.nodes.map((node) => node.cores.length)),
    num_sockets: machine.socketCount,
    memory_capacity: machine.memory,
    swap_capacity: machine.swap,
    hugepages: poolsOf(machine.hugepages),
    filesystems: [{ device: '/dev/root', capacity: machine.disk }],
    topology: machine.nodes.map(nodeInfoOf),
    cgplan: {
      version: MACHINE_INFO_VERSION,
      instanceType: machine.instance?.name,
      architecture,
      kernel,
      pageBytes,
      pidMax,
      defaultTasksMax,
      devices: Object.fromEntries(machine.devices),
      ...(counted.length > 0 && { counted: Object.fromEntries(counted.map(([name, count]) => [name, Number(count)])) }),
      assumptions,
    },
  };
}

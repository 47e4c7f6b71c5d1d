/** The four managers of one kubelet, and how they start. */
import { Topology } from '../../allocator/topology.js';
import type { Checkpoints } from '../../model/checkpoints.js';
import type { StartProblem, Warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import type { KubeletConfig } from '../../model/kubelet-config.js';
import type { ManagersSetup } from './contract.js';
import { type Counts, countsFrom } from './counts.js';
import { CpuManager, type CpuState } from './cpu/cpu-manager.js';
import { restoreCpus } from './cpu/restore.js';
import { readCpuSettings } from './cpu/settings.js';
import { DeviceManager } from './devices/device-manager.js';
import { takeInventory } from './devices/inventory.js';
import { emptyAccounts } from './memory/accounts.js';
import { MemoryManager, type MemoryState } from './memory/memory-manager.js';
import { restoreMemory } from './memory/restore.js';
import { readMemorySettings, reservedMemoryProblems } from './memory/settings.js';
import { PodTable } from './pod-table.js';
import { readTopologySettings, topologyProblems } from './topology/settings.js';
import { TopologyManager } from './topology/topology-manager.js';

/** A manager that has nothing to do, under policy `none` or without devices, is absent. */
export interface Managers {
  readonly topology: TopologyManager;
  readonly devices: DeviceManager | undefined;
  readonly cpu: CpuManager | undefined;
  readonly memory: MemoryManager | undefined;
  readonly counts: Counts;
}

/** A checkpoint on disk, and the state that it holds. It is rewritten only when that state changes. */
export interface OnDisk<State> {
  readonly state: State | undefined;
  readonly file: TextFile;
}

interface Started {
  readonly managers: Managers;
  readonly cpuFile: OnDisk<CpuState> | undefined;
  readonly memoryFile: OnDisk<MemoryState> | undefined;
  readonly warnings: readonly Warning[];
}

/** One for all that start: V8 would take a long-lived one for each as a reason to allocate every copy in old space. */
const NO_COUNTS = countsFrom();

export function forkManagers({ topology, devices, cpu, memory, counts }: Managers): Managers {
  return { topology, devices: devices?.fork(), cpu: cpu?.fork(), memory: memory?.fork(), counts: countsFrom(counts) };
}

/** The managers' part of the kubelet's validation, which reports all faults together and precedes every other check. */
export const managerProblems = (config: KubeletConfig): StartProblem[] => [
  ...topologyProblems(config),
  ...reservedMemoryProblems(config),
];

/** All three check their settings before any of them opens its checkpoint. Fork them before any change. */
export function startManagers({ machine, config, devices, reserved }: ManagersSetup, saved: Checkpoints): Started {
  const topology = Topology.of(machine);
  const topologySettings = readTopologySettings(machine, config);
  const cpuSettings = readCpuSettings(topology, config, reserved.cpuMilli);
  const memorySettings = readMemorySettings(topology, config, reserved.memory);

  const cpuState = saved.cpu && restoreCpus(saved.cpu, config, cpuSettings, saved.inUse);
  const memoryState = saved.memory && restoreMemory(saved.memory, config, memorySettings, saved.inUse);
  const warnings = [...(memorySettings?.warnings ?? [])];
  const inventory = takeInventory(topology, devices, config.release.rules);
  const deviceManager = DeviceManager.start(inventory, saved.devices ?? [], warnings);
  return {
    managers: {
      topology: new TopologyManager(topology, topologySettings, config.gates),
      devices: inventory.size > 0 ? deviceManager : undefined,
      cpu:
        cpuSettings &&
        CpuManager.start(cpuSettings, cpuState ?? { shared: cpuSettings.initialPool, pods: PodTable.of() }),
      memory:
        memorySettings &&
        new MemoryManager(
          memorySettings,
          memoryState ?? { accounts: emptyAccounts(memorySettings), pods: PodTable.of() },
        ),
      counts: NO_COUNTS,
    },
    cpuFile: saved.cpu && { state: cpuState, file: saved.cpu },
    memoryFile: saved.memory && { state: memoryState, file: saved.memory },
    warnings,
  };
}

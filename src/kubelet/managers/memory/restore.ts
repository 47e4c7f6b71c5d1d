/** From `memory_manager_state` to the state that a kubelet starts with, or to its refusal; and back. */

import { CpuSet } from '../../../model/cpuset.js';
import type { TextFile } from '../../../model/files.js';
import { quoted } from '../../../model/go-messages.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import { ascending } from '../../../util/numbers.js';
import {
  type MemoryFile,
  readMemoryFile,
  type SavedBlock,
  type SavedNode,
  type SavedTable,
} from '../checkpoints/memory-file.js';
import { refuseLoad, refuseState } from '../checkpoints/refusals.js';
import { type Holdings, PodTable } from '../pod-table.js';
import { charge, emptyAccounts, type NumaAccounts } from './accounts.js';
import type { Blocks } from './blocks.js';
import type { MemoryState } from './memory-manager.js';
import type { MemorySettings } from './settings.js';

type MachineState = MemoryFile['machineState'];

const PREFIX = '[memorymanager] ';

function machineStateOf({ topology, types }: MemorySettings, accounts: NumaAccounts): MachineState {
  const nodeOf = (node: number): SavedNode => {
    const memoryMap = new Map<string, SavedTable>();
    for (const { name, index, capacities, allocatable } of types.values()) {
      const capacity = capacities.get(node);
      const reserved = BigInt((allocatable[node] ?? 0) - (accounts.free[index]?.[node] ?? 0));
      if (capacity) memoryMap.set(name, { ...capacity, reserved, free: capacity.allocatable - reserved });
    }
    return {
      numberOfAssignments: accounts.assignments[node] ?? 0,
      memoryMap,
      cells: accounts.cells[node]?.list() ?? [node],
    };
  };
  return new Map(topology.nodeIds.map((node) => [node, nodeOf(node)]));
}

function accountsOf(settings: MemorySettings, saved: MachineState): NumaAccounts {
  const empty = emptyAccounts(settings);
  const assignments = empty.assignments.map((_, node) => saved.get(node)?.numberOfAssignments ?? 0);
  return {
    assignments,
    cells: assignments.map((count, node) => (count > 0 ? CpuSet.of(saved.get(node)?.cells ?? []) : undefined)),
    free: [...settings.types.values()].map(({ name, allocatable }) =>
      allocatable.map((bytes, node) => bytes - Number(saved.get(node)?.memoryMap.get(name)?.reserved ?? 0n)),
    ),
  };
}

/** Within a group, the split between nodes depends on the order of past releases, so `byGroup` compares only the sums. */
function agree(saved: MachineState, expected: MachineState, byGroup: boolean): boolean {
  const sum = (state: MachineState, cells: readonly number[], type: string, field: 'free' | 'reserved'): bigint =>
    cells.reduce((total, node) => total + (state.get(node)?.memoryMap.get(type)?.[field] ?? 0n), 0n);
  const tablesAgree = (
    cells: readonly number[],
    type: string,
    table: SavedTable,
    other: SavedTable | undefined,
  ): boolean =>
    (['total', 'systemReserved', 'allocatable'] as const).every((field) => table[field] === other?.[field]) &&
    (['free', 'reserved'] as const).every(
      (field) => sum(saved, cells, type, field) === sum(expected, cells, type, field),
    );
  return (
    saved.size === expected.size &&
    [...saved].every(([id, { numberOfAssignments, cells, memoryMap }]) => {
      const other = expected.get(id);
      return (
        numberOfAssignments === other?.numberOfAssignments &&
        `${cells.toSorted(ascending)}` === `${other.cells}` &&
        memoryMap.size === other.memoryMap.size &&
        [...memoryMap].every(([type, table]) =>
          tablesAgree(byGroup ? cells : [id], type, table, other.memoryMap.get(type)),
        )
      );
    })
  );
}

/** The usual cause of a disagreement: a reboot has moved some memory from one NUMA node to another. */
function otherTotal(saved: MachineState, expected: MachineState): string | undefined {
  for (const [id, { memoryMap }] of saved) {
    const [then, now] = [memoryMap.get('memory')?.total, expected.get(id)?.memoryMap.get('memory')?.total];
    if (then !== undefined && now !== undefined && then !== now)
      return `NUMA node ${id} had ${then} bytes of memory when this was written, and the machine now has ${now} there.`;
  }
  return undefined;
}

function holdingsIn(settings: MemorySettings, file: TextFile, saved: MemoryFile, uid: string): Holdings<Blocks> {
  const read = (container: string, blocks: readonly SavedBlock[]): Blocks =>
    blocks.map(({ numaAffinity, type, size }) => {
      const lacking = (what: string): never =>
        refuseState(
          'memory',
          file,
          `${PREFIX}(pod: ${uid}, container: ${container}) the memory assignment uses ${what} that does not exist`,
        );
      for (const node of numaAffinity) {
        if (!settings.topology.nodeIds.includes(node)) lacking('the NUMA');
        if (!settings.types.get(type)?.nodes.has(node)) lacking('memory resource');
      }
      return { type, bytes: Number(size), nodes: CpuSet.of(numaAffinity) };
    });
  const entries = [...(saved.entries.get(uid) ?? [])].map(([container, blocks]) => ({
    container,
    held: read(container, blocks),
  }));
  const bubble = saved.podEntries.get(uid);
  return { entries, bubble: bubble?.length ? read(entries[0]?.container ?? '', bubble) : undefined };
}

/** `undefined` if the file holds nothing to go on from. `settings` is absent under policy `None`. */
export function restoreMemory(
  file: TextFile,
  config: KubeletConfig,
  settings: MemorySettings | undefined,
  inUse: boolean = false,
): MemoryState | undefined {
  const saved = readMemoryFile(file, config);
  if (saved.policyName !== config.memoryManagerPolicy) {
    const [now, before] = [quoted(config.memoryManagerPolicy), quoted(saved.policyName)];
    refuseLoad('memory', file, `${PREFIX}configured policy ${now} differs from state checkpoint policy ${before}`);
  }
  if (!settings || (saved.machineState.size === 0 && saved.entries.size === 0)) return undefined;
  if (saved.machineState.size === 0) {
    refuseState('memory', file, `${PREFIX}machine state can not be empty when it has memory assignments`);
  }
  const uids = new Set([...saved.entries.keys(), ...saved.podEntries.keys()]);
  const pods = new Map([...uids].map((uid) => [uid, holdingsIn(settings, file, saved, uid)]));
  const charged = [...pods.values()].flatMap(({ entries, bubble }) => bubble ?? entries.flatMap(({ held }) => held));
  const accounts = accountsOf(settings, saved.machineState);
  const expected = machineStateOf(settings, inUse ? accounts : charge(settings, emptyAccounts(settings), charged));
  if (!agree(saved.machineState, expected, config.release.rules.comparesMemoryByGroup)) {
    refuseState(
      'memory',
      file,
      `${PREFIX}the expected machine state is different from the real one`,
      otherTotal(saved.machineState, expected),
    );
  }
  return { accounts, pods: PodTable.of(pods) };
}

export function memoryFileOf(
  policyName: string,
  manager?: { settings: MemorySettings; state: MemoryState },
): MemoryFile {
  const save = (blocks: Blocks): SavedBlock[] =>
    blocks.map(({ nodes, type, bytes }) => ({ numaAffinity: nodes.list(), type, size: BigInt(bytes) }));
  const entries = new Map<string, Map<string, SavedBlock[]>>();
  const podEntries = new Map<string, SavedBlock[]>();
  for (const [uid, holdings] of manager?.state.pods.all() ?? []) {
    const own = holdings.entries.map(({ container, held }): [string, SavedBlock[]] => [container, save(held)]);
    if (own.length > 0) entries.set(uid, new Map(own));
    if (holdings.bubble) podEntries.set(uid, save(holdings.bubble));
  }
  const machineState = manager ? machineStateOf(manager.settings, manager.state.accounts) : new Map();
  return { policyName, machineState, entries, podEntries };
}

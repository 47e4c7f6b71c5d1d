import { CpuSet } from '../model/cpuset.js';
import type {
  BestHint,
  CpuHints,
  DeviceHints,
  HintList,
  HintSummary,
  MemoryHints,
  Merged,
  MergeOptions,
  Undecided,
} from './hints.js';
import { lowestCommonNode } from './single-node.js';
import type { Topology } from './topology.js';
import { type Core, coreFor, flag } from './wasm.js';

const NO_HINT: BestHint = { outcome: 'none' };
const ID_TOO_HIGH: Undecided = {
  outcome: 'undecided',
  cause: 'crash',
  message: 'the kubelet would crash, because a mask cannot hold a NUMA node id above 63',
};

const fitsInMask = ({ nodes }: Topology): boolean => nodes.rest === undefined;

function addCpus(core: Core, { count, free, reusable, alignBySocket }: CpuHints): void {
  core.writeCpus(core.cpuInput, free);
  if (!reusable.isEmpty) core.writeCpus(core.reusableInput, reusable);
  core.calls.addCpuHints(count, reusable.size, flag(alignBySocket));
}

function addDevices({ calls }: Core, { count, universe, groups }: DeviceHints): void {
  calls.beginDeviceHints(universe.low, universe.high);
  for (const { nodes, total, free, reusable } of groups) {
    calls.addDeviceGroup(nodes.low, nodes.high, total, free, reusable);
  }
  calls.endDeviceHints(count);
}

function addMemory(core: Core, { nodeIds }: Topology, hints: MemoryHints, keepEmpty: boolean): void {
  const { calls, cellsInput, allocatableInput, freeInput } = core;
  for (const node of nodeIds) {
    const cells = hints.cells[node];
    cellsInput[2 * node] = cells === undefined ? 0 : cells.low;
    cellsInput[2 * node + 1] = cells === undefined ? 0 : cells.high;
  }
  calls.beginMemoryHints();
  for (const { bytes, allocatable, free } of hints.demands) {
    for (const node of nodeIds) {
      allocatableInput[node] = allocatable[node] ?? 0;
      freeInput[node] = free[node] ?? 0;
    }
    calls.addMemoryDemand(bytes);
  }
  for (const { nodes, bytes } of hints.reusable) {
    for (let type = 0; type < hints.demands.length; type++) freeInput[type] = bytes[type] ?? 0;
    calls.addReusableMemory(nodes.low, nodes.high);
  }
  calls.endMemoryHints(flag(keepEmpty));
}

/** `alone` keeps a memory list that has no hint, which the merge would take for no preference. */
function addList(core: Core, topology: Topology, list: HintList, alone: boolean): void {
  if (list.kind === 'cpus') addCpus(core, list);
  else if (list.kind === 'memory') addMemory(core, topology, list, alone);
  else if (list.kind === 'devices') addDevices(core, list);
  else if (list.kind === 'fixed') core.calls.addFixedHint(list.nodes.low, list.nodes.high);
  else core.calls.addImpossible();
}

/** `single-numa-node` states no affinity for a mask of all nodes. */
function admitted(topology: Topology, { policy }: MergeOptions, mask: CpuSet, preferred: boolean): Merged {
  const nodes = policy === 'single-numa-node' && mask.equals(topology.nodes) ? undefined : mask;
  return { outcome: 'merged', admit: true, nodes, preferred };
}

function searchMasks(topology: Topology, lists: readonly HintList[], options: MergeOptions): Merged | Undecided {
  const { policy, preferClosest } = options;
  const core = coreFor(topology);
  const { calls, codes } = core;
  calls.beginLists();
  for (const list of lists) addList(core, topology, list, false);
  const result = calls.mergeLists(
    flag(policy === 'single-numa-node'),
    flag(policy === 'best-effort'),
    flag(preferClosest),
  );
  const status = result & codes.STATUS_BITS;
  if (status === codes.NOTHING) return { outcome: 'merged', admit: false, nodes: undefined, preferred: false };
  if (status !== codes.DONE) return core.undecided(result);
  return admitted(topology, options, core.readNodes(), (result & codes.PREFERRED) !== 0);
}

/** The topology manager's best hint and verdict for one container or pod. The order of `lists` does not matter. */
export function mergeHints(topology: Topology, lists: readonly HintList[], options: MergeOptions): Merged | Undecided {
  if (!fitsInMask(topology)) return ID_TOO_HIGH;
  if (lists.length === 0) return admitted(topology, options, topology.nodes, true);
  const ranksByDistance = options.preferClosest && options.policy !== 'single-numa-node';
  const node = ranksByDistance ? undefined : lowestCommonNode(topology, lists);
  return node === undefined ? searchMasks(topology, lists, options) : admitted(topology, options, node, true);
}

function coreWith(topology: Topology, list: HintList): Core {
  const core = coreFor(topology);
  core.calls.beginLists();
  addList(core, topology, list, true);
  return core;
}

/**
 * The memory manager's own choice: preferred first, then narrowest, then lowest. Without `containing` this is its
 * default hint; with it, the extension of that mask.
 */
export function bestMemoryHint(topology: Topology, hints: MemoryHints, containing: CpuSet = CpuSet.EMPTY): BestHint {
  if (!fitsInMask(topology)) return ID_TOO_HIGH;
  const core = coreWith(topology, hints);
  const { codes } = core;
  const result = core.calls.bestOwnHint(containing.low, containing.high);
  const status = result & codes.STATUS_BITS;
  if (status === codes.NOTHING) return NO_HINT;
  if (status !== codes.DONE) return core.undecided(result);
  return { outcome: 'found', nodes: core.readNodes(), preferred: (result & codes.PREFERRED) !== 0 };
}

export function summariseHints(topology: Topology, list: HintList): HintSummary | Undecided {
  if (!fitsInMask(topology)) return ID_TOO_HIGH;
  const core = coreWith(topology, list);
  const { codes } = core;
  const result = core.calls.summarise();
  const status = result & codes.STATUS_BITS;
  if (status !== codes.DONE && status !== codes.NOTHING) return core.undecided(result);
  const narrowest = status === codes.DONE ? core.readNodes() : undefined;
  return { outcome: 'summarised', preferredSize: core.readValue(), narrowest };
}

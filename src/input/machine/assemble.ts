import { MAX_NUMA_NODES } from '../../model/cpuset.js';
import { type Warning, warning } from '../../model/diagnostic.js';
import type { Core, Devices, Machine, NumaNode } from '../../model/machine.js';
import { printBytes } from '../../model/units.js';
import { groupBy } from '../../util/group.js';
import { sum } from '../../util/numbers.js';
import { type Description, type Facts, NIC_RESOURCE, sortedIds } from './description.js';
import { withGpuAffinity } from './formats/nvidia-smi.js';
import { type Guessing, guessFields } from './guesses.js';
import { withGpusPlaced, withInstanceType } from './instance.js';
import { layOut, type PlacedCore } from './layout.js';
import { layOutMemory } from './memory.js';

const ASSUMED_DISK = 100 * 2 ** 30;
const DEFAULT_PID_MAX = 4_194_304;
const [SAME_NODE, SAME_SOCKET, OTHER_SOCKET] = [10, 12, 21];

/** cAdvisor reports a cache that one whole NUMA node shares as the node's, and the kubelet never sees it. */
function coresOfNode(cores: readonly PlacedCore[], cacheSizes: ReadonlyMap<unknown, number>, facts: Facts): Core[] {
  return cores.map(({ id, socket, cpus, l3 }) => {
    const ownedByNode = cacheSizes.get(l3) === cores.length * cpus.length;
    const cache = facts.uncoreOf ? facts.uncoreOf.get(cpus[0] ?? 0) : ownedByNode ? undefined : l3;
    return { id, socket, ...(cache !== undefined && { cache }), cpus };
  });
}

function distancesOf(
  nodeIds: readonly number[],
  coresByNode: ReadonlyMap<number, readonly PlacedCore[]>,
  facts: Facts,
  guess: Guessing,
): ReadonlyMap<number, readonly number[]> {
  const stated = facts.distances;
  if (stated && [...stated.values()].every((row) => row.length >= nodeIds.length)) return stated;
  const between = (a: number, b: number): number => {
    const socket = coresByNode.get(a)?.[0]?.socket;
    if (a === b) return SAME_NODE;
    return socket !== undefined && socket === coresByNode.get(b)?.[0]?.socket ? SAME_SOCKET : OTHER_SOCKET;
  };
  if (nodeIds.length > 1) guess('distances', `${SAME_SOCKET} within a socket and ${OTHER_SOCKET} between sockets`);
  return new Map(nodeIds.map((a) => [a, nodeIds.map((b) => between(a, b))]));
}

function pageBytesOf(facts: Facts, guess: Guessing): number {
  if (facts.pageBytes !== undefined) return facts.pageBytes;
  if (facts.architecture !== 'ppc64le') return 4096;
  guess('pageBytes', '64Ki, as is usual on POWER');
  return 65_536;
}

function devicesOf({ devices = new Map(), nicResource = NIC_RESOURCE }: Facts): Devices {
  return new Map([...devices].map(([resource, own]) => [resource === NIC_RESOURCE ? nicResource : resource, own]));
}

function warnOfHighIds(nodeIds: readonly number[], { source }: Description, warnings: Warning[]): void {
  const high = nodeIds.filter((id) => id >= MAX_NUMA_NODES);
  if (high.length === 0) return;
  const shown = `${high.slice(0, 8).join(', ')}${high.length > 8 ? '…' : ''}`;
  warnings.push(
    warning('numa-id-too-high', `NUMA node ids above ${MAX_NUMA_NODES - 1} do not fit the kubelet's masks: ${shown}`, {
      at: source,
      remedy:
        'The kubelet keeps a set of NUMA nodes in 64 bits ("bit number must be in range 0-63") and crashes on a ' +
        'hint that it cannot hold. On this machine leave topologyManagerPolicy at none and memoryManagerPolicy at None.',
    }),
  );
}

/** Makes a whole machine of what is known, and lists each guess that this takes. */
export function assemble(merged: Description, warnings: Warning[]): Machine {
  const description = { ...merged, facts: withInstanceType(withGpuAffinity(merged)) };
  const { name, facts } = description;
  const guesses = [...(facts.guesses ?? [])];
  const guess: Guessing = (topic, detail) => guesses.push({ topic, detail });
  const cores = layOut(description, guess);
  const coresByNode = groupBy(cores, (core) => core.node);
  const countCpus = (some: readonly PlacedCore[]): number => sum(some.map((core) => core.cpus.length));
  const cacheSizes = new Map([...groupBy(cores, (core) => core.l3)].map(([l3, own]) => [l3, countCpus(own)]));
  const nodesWithCpus = sortedIds(coresByNode.keys());
  const nodeIds = sortedIds([...nodesWithCpus, ...(facts.nodeIds ?? [])]);
  const cpuCount = facts.cpuCount ?? countCpus(cores);
  const pageBytes = pageBytesOf(facts, guess);
  const { ofNode, ...memory } = layOutMemory(description, { nodeIds, nodesWithCpus, cpuCount, pageBytes }, guess);
  const distances = distancesOf(nodeIds, coresByNode, facts, guess);
  if (facts.disk === undefined) guess('disk', printBytes(ASSUMED_DISK));
  warnOfHighIds(nodeIds, description, warnings);

  const nodes = [...ofNode].map(
    ([id, own]): NumaNode => ({
      id,
      ...own,
      cores: coresOfNode(coresByNode.get(id) ?? [], cacheSizes, facts),
      ...(distances.has(id) && { distances: distances.get(id) }),
    }),
  );
  return {
    name,
    cpuCount,
    socketCount: facts.socketCount ?? sortedIds(cores.map((core) => core.socket)).length,
    ...memory,
    nodes,
    swap: facts.swap ?? 0,
    disk: facts.disk ?? ASSUMED_DISK,
    pageBytes,
    pidMax: facts.pidMax ?? DEFAULT_PID_MAX,
    ...(Number.isFinite(facts.defaultTasksMax) && { defaultTasksMax: facts.defaultTasksMax }),
    architecture: facts.architecture ?? 'amd64',
    ...(facts.kernel !== undefined && { kernel: facts.kernel }),
    devices: facts.instance ? withGpusPlaced(devicesOf(facts), facts.instance, nodesWithCpus) : devicesOf(facts),
    ...(facts.instance && { instance: facts.instance }),
    ...(facts.allocatable && { allocatable: facts.allocatable }),
    ...guessFields(guesses),
  };
}

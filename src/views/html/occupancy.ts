/** Who holds what, as the lines of a legend and the parts of bars. */

import type { MemoryAmount, NumaOccupancy, Occupancy, PodOccupancy } from '../../kubelet/managers/contract.js';
import type { CpuSet } from '../../model/cpuset.js';
import type { NumaNode } from '../../model/machine.js';
import { hugepageBytesOf } from '../../model/machine.js';
import { percent } from '../../model/phrases.js';
import { plural, printAmount, printBytes } from '../../model/units.js';
import type { ResourceShare } from '../../questions/pod-verdicts.js';
import { printMemory } from '../render/cpu-map.js';
import type { Bar, Holding, NumaState } from './data.js';

type Marks = ReadonlyMap<string, number>;

const memoryText = (memory: readonly MemoryAmount[], mems?: CpuSet): string =>
  memory.length === 0 ? '' : `${printMemory(memory)}${mems ? ` on NUMA ${mems}` : ''}`;

/** In the order in which they are painted: a later one covers an earlier. */
export function drawnHoldingsOf({ bubble, containers, wastedCpus, wastedMemory }: PodOccupancy): Holding[] {
  const whole = (use: Holding['use'], cpus: CpuSet, memory: string): Holding => ({
    use,
    cpus: `${cpus}`,
    memory,
    devices: '',
  });
  const own = containers.map(
    ({ name, role, kind, cpus, mems, memory, devices }): Holding => ({
      container: name,
      use: role === 'init' ? 'finished' : kind,
      cpus: `${cpus ?? ''}`,
      memory: kind === 'pool' ? '' : memoryText(memory, mems),
      devices: devices.map(({ resource, ids }) => `${ids.length} ${resource}`).join(', '),
    }),
  );
  return [
    ...(bubble ? [whole('bubble', bubble.cpus, memoryText(bubble.memory, bubble.mems))] : []),
    ...own,
    whole('wasted', wastedCpus, memoryText(wastedMemory)),
  ].filter(({ cpus, memory, devices }) => cpus || memory || devices);
}

const bytesOf = (amounts: readonly MemoryAmount[], type: string): number =>
  amounts.find((amount) => amount.type === type)?.bytes ?? 0;

/** Of a pod's memory that is on this NUMA node alone. */
function partsOf(
  { pod, bubble, containers, wastedMemory }: PodOccupancy,
  id: number,
  type: string,
  marks: Marks,
): Bar['parts'] {
  const held = (blocks: readonly { mems?: CpuSet; memory: readonly MemoryAmount[] }[]): number =>
    blocks.reduce((sum, { mems, memory }) => sum + (mems?.size === 1 && mems.has(id) ? bytesOf(memory, type) : 0), 0);
  const total = held(bubble ? [bubble] : containers);
  if (total === 0) return [];
  const idle = bubble ? bytesOf(wastedMemory, type) : held(containers.filter(({ role }) => role === 'init'));
  const mark = marks.get(pod);
  return [
    { amount: total - idle, title: `${pod}: ${printBytes(total - idle)}`, mark },
    { amount: idle, title: `${pod}: ${printBytes(idle)} wasted`, mark, wasted: true },
  ].filter(({ amount }) => amount > 0);
}

/** The accounts do not say how much of a block that spans NUMA nodes is on each, so all such blocks are one part. */
function pinnedBars({ id, memory, memoryGroup }: NumaOccupancy, { pods }: Occupancy, marks: Marks): Bar[] {
  return memory
    .filter(({ allocatable }) => allocatable > 0)
    .map(({ type, allocatable, free }) => {
      const parts = pods.flatMap((pod) => partsOf(pod, id, type, marks));
      const rest = parts.reduce((left, { amount }) => left - amount, allocatable - free);
      const whose = memoryGroup && memoryGroup.size > 1 ? `by pods that span NUMA ${memoryGroup}` : 'by no one pod';
      return {
        title: type,
        text: `${printBytes(free)} free of ${printBytes(allocatable)}`,
        total: allocatable,
        parts: rest > 0 ? [...parts, { amount: rest, title: `${printBytes(rest)} held ${whose}` }] : parts,
      };
    });
}

function unpinnedBar(node: NumaNode): Bar {
  const [memory, huge] = [node.memory, hugepageBytesOf(node)];
  const title = `${printBytes(huge)} in huge pages`;
  return {
    title: 'memory, not pinned',
    text: huge > 0 ? `${printBytes(memory)}, ${title}` : printBytes(memory),
    total: memory,
    parts: huge > 0 ? [{ amount: huge, title }] : [],
  };
}

export function numaStateOf(hardware: NumaNode, occupancy: Occupancy | undefined, marks: Marks): NumaState {
  const node = occupancy?.nodes.find(({ id }) => id === hardware.id);
  const unpinned = hardware.memory > 0 ? [unpinnedBar(hardware)] : [];
  if (!occupancy || !node) return { text: '', bars: unpinned };
  const { cpus, freeCpus, memoryGroup, devices } = node;
  const deviceBars = devices.map(({ resource, total, free }) => ({
    title: resource,
    text: `${free} free of ${total}`,
    total,
    parts: total > free ? [{ amount: total - free, title: `${total - free} held` }] : [],
  }));
  const facts = [
    !cpus.isEmpty && `${occupancy.pinsCpus ? `${freeCpus.size} free of ` : ''}${plural(cpus.size, 'CPU')}`,
    memoryGroup && memoryGroup.size > 1 && `memory tied to NUMA ${memoryGroup}`,
  ];
  return {
    text: facts.filter(Boolean).join(', '),
    bars: [...(occupancy.pinsMemory ? pinnedBars(node, occupancy, marks) : unpinned), ...deviceBars],
  };
}

export function shareBar({ resource, allocatable, requests, limits }: ResourceShare): Bar {
  const print = (amount: number): string => printAmount(resource, amount);
  const ceiling = resource === 'pods' ? '' : `, limits ${percent(limits, allocatable)}`;
  return {
    title: resource,
    text: `${print(requests)} of ${print(allocatable)}${ceiling}`,
    total: allocatable,
    parts: requests > 0 ? [{ amount: requests, title: `${percent(requests, allocatable)} requested` }] : [],
  };
}

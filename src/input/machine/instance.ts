/** An instance type as a source of a machine. It is the weakest: it fills only what the others leave open. */

import type { InstanceType } from '../../model/instance-type.js';
import type { Device, Devices } from '../../model/machine.js';
import type { Source } from '../../model/source.js';
import { printBytes } from '../../model/units.js';
import type { Guess } from '../../model/unknowns.js';
import { diskCapacityOf, memoryOf } from '../../platforms/instance-types/capacity.js';
import { range, sum } from '../../util/numbers.js';
import { cpuCountOf, hasCpusOf } from './conflicts.js';
import type { Description, Facts } from './description.js';

const PID_MAX = 4_194_304;
/** The kernel allows one thread for each 128Ki of memory. */
const BYTES_PER_THREAD = 2 ** 17;

export const describeInstance = (instance: InstanceType, source: Source): Description => ({
  name: instance.name,
  source,
  facts: { instance },
});

function layoutOf({ vcpus, threadsPerCore: usual, sockets, numaNodes }: InstanceType, facts: Facts): Facts {
  const cpuCount = cpuCountOf(facts) ?? (facts.threadsPerCore === 1 && usual ? vcpus / usual : vcpus);
  if (facts.cores)
    return { cpuCount, ...(!facts.nodeOf && !facts.nodeIds && { nodeCount: facts.nodeCount ?? numaNodes }) };
  const threadsPerCore = facts.threadsPerCore ?? (cpuCount < vcpus || cpuCount === 1 ? 1 : usual);
  const isShaped = [facts.nodeOf, facts.nodeIds, facts.nodeCount, facts.nodeMemory, facts.socketCount].some(Boolean);
  return { cpuCount, threadsPerCore, ...(!isShaped && { socketCount: sockets, nodeCount: numaNodes }) };
}

function gpusOf({ gpus }: InstanceType): Devices {
  return new Map(gpus && [[gpus.resource, range(gpus.count).map((index) => ({ id: `gpu${index}`, numa: [] }))]]);
}

/** A Node's label can name a type whose CPUs it does not have. The type then tells nothing of the machine. */
export function withInstanceType(stated: Facts): Facts {
  const { instance, estimate, listsDevices } = stated;
  if (!instance) return stated;
  if (!hasCpusOf(instance, cpuCountOf(stated))) return { ...stated, instance: undefined };
  // Machine JSON has the amount of an earlier estimate.
  const facts = estimate ? { ...stated, memory: undefined, nodeMemory: undefined } : stated;
  const known = facts.memory ?? (facts.nodeMemory && sum(facts.nodeMemory.values()));
  const memory = known ?? memoryOf(instance)[estimate ?? 'likely'];
  const disk = facts.disk ?? diskCapacityOf(instance.cloud);
  const guesses: Guess[] = [
    ...(known === undefined ? [{ topic: 'memoryEstimate', detail: printBytes(memory) } as const] : []),
    ...(facts.disk === undefined ? [{ topic: 'disk', detail: printBytes(disk) } as const] : []),
  ];
  return {
    ...facts,
    ...layoutOf(instance, facts),
    cloud: instance.cloud,
    architecture: facts.architecture ?? instance.architecture,
    memory: facts.nodeMemory ? facts.memory : memory,
    disk,
    pidMax: facts.pidMax ?? Math.min(PID_MAX, Math.ceil(memory / BYTES_PER_THREAD)),
    // A Node lists the devices that are advertised, which without a plugin are none.
    devices: new Map([...(listsDevices ? [] : gpusOf(instance)), ...(facts.devices ?? [])]),
    guesses: [...(facts.guesses ?? []), ...guesses],
  };
}

/** Puts GPUs that were only counted where the type has them. */
export function withGpusPlaced(devices: Devices, { gpus }: InstanceType, nodes: readonly number[]): Devices {
  const own = gpus?.locality === 'even' ? devices.get(gpus.resource) : undefined;
  if (!gpus || own?.length !== gpus.count || own.some(({ numa }) => numa.length > 0)) return devices;
  return new Map(devices).set(gpus.resource, spreadOver(nodes, own));
}

/** In equal shares, and in order. */
export const spreadOver = (nodes: readonly number[], devices: readonly Device[]): Device[] =>
  devices.map(({ id }, index) => ({ id, numa: [nodes[Math.floor((index * nodes.length) / devices.length)] ?? 0] }));

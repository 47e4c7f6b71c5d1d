/** What a description leaves open that could change a verdict, and the values that a real node could have there. */

import type { Device } from '../../model/machine.js';
import { hugepageBytes, isExtended, isHugepages } from '../../model/resources.js';
import { printBytes } from '../../model/units.js';
import type { Topic } from '../../model/unknowns.js';
import { memoryOf } from '../../platforms/instance-types/capacity.js';
import { range } from '../../util/numbers.js';
import type { Facts } from '../machine/description.js';
import { devicesWithState } from '../state/devices.js';
import { MAX_DEVICES } from '../text/limits.js';
import { CHOICES, managersInDoubt } from './choices.js';
import type { NodeDescription, NodeLayer } from './description.js';
import { nodeObjectIn, statedIn } from './description.js';
import { machinesIn } from './machines.js';
import { optionsIn } from './platform.js';
import { readsLayout, resolveMachine, resolveSettings } from './resolve.js';
import { PLAUSIBLE, type Plausible, type Scene, type Unknown } from './scene.js';

const GI = 2 ** 30;

/** From the smallest cloud types to the largest. Verdicts move one way with size, so the two ends are enough. */
const MEMORY_PER_CPU = [GI, 32 * GI];
const DISKS = [20 * GI, 4096 * GI];

/** Partitions and the filesystem's own records take a part of a disk. */
const DISK_ERRORS = [0.85, 1.05];

const NUMA_COUNTS = [1, 2, 4, 8];
/** No server or cloud type in use has smaller NUMA nodes. */
const LEAST_CPUS_OF_NUMA_NODE = 8;

const having = (value: string, facts: Facts): Plausible => ({
  value,
  layer: { origin: 'given', machine: [{ name: '', source: PLAUSIBLE, facts, deliberate: true }] },
});

const findWith = (command: string): string =>
  `To find out, run \`${command}\` on the node and add its output as a --machine.`;

function numaNodes({ description, machine, settings, isGuessed }: Scene): Unknown | false {
  const named = statedIn(description, 'devices').flatMap((all) => all.flatMap(({ nodes }) => [...nodes.keys()]));
  const paged = optionsIn(description).profile?.pages.map(({ node = 0 }) => node) ?? [];
  const seen = Math.max(1, ...statedIn(description, 'leastNumaNodes'));
  const least =
    1 +
    Math.max(seen - 1, ...named, ...paged, ...(settings.fields.reservedMemory ?? []).map(({ numaNode }) => numaNode));
  const isPlausible = (count: number): boolean =>
    count >= seen &&
    count !== machine.nodes.length &&
    machine.cpuCount % count === 0 &&
    (count < 2 * least || machine.cpuCount / count >= LEAST_CPUS_OF_NUMA_NODE);
  const shaped = (nodeCount: number): Plausible =>
    having(`${nodeCount}`, { nodeCount, ...(isGuessed('sockets') && { socketCount: Math.min(2, nodeCount) }) });
  return (
    isGuessed('nodes') &&
    (readsLayout(settings) || least > 1) && {
      fact: 'the number of NUMA nodes',
      values: [{ value: `${machine.nodes.length}` }, ...NUMA_COUNTS.filter(isPlausible).map(shaped)],
      remedy: findWith('lscpu -e'),
    }
  );
}

function siblings({ description, machine, settings, isGuessed }: Scene): Unknown | false {
  const machines = machinesIn(description);
  const [first = []] = machine.nodes.flatMap(({ cores }) => cores).map(({ cpus }) => cpus);
  const guess = first.length === 1 ? 'none' : `pairs like ${first.join('+')}`;
  const others = [
    having('none', { threadsPerCore: 1 }),
    having('pairs like 0+1', { threadsPerCore: 2, numbering: 'adjacent' }),
    having(`pairs like 0+${machine.cpuCount / 2}`, { threadsPerCore: 2, numbering: 'split' }),
  ];
  return (
    isGuessed('siblings') &&
    settings.fields.cpuManagerPolicy === 'static' &&
    !machines.some(({ facts }) => facts.isLaidOut) && {
      fact: 'which CPUs share a core',
      values: [{ value: guess }, ...others.filter(({ value }) => value !== guess)],
      remedy: findWith('lscpu -e'),
    }
  );
}

const memory = ({ machine, isGuessed }: Scene): Unknown | false =>
  isGuessed('memory') && {
    fact: 'the amount of memory',
    values: [
      { value: printBytes(machine.memory) },
      ...MEMORY_PER_CPU.map((each) => each * machine.cpuCount).map((all) => having(printBytes(all), { memory: all })),
    ],
    remedy: findWith('cat /proc/meminfo'),
  };

function estimatedMemory({ machine: { instance, memory }, isGuessed }: Scene): Unknown | false {
  if (!instance || !isGuessed('memoryEstimate')) return false;
  const ends = (['least', 'most'] as const).map((estimate) =>
    having(printBytes(memoryOf(instance)[estimate]), { estimate }),
  );
  return {
    fact: 'the exact memory capacity',
    values: [{ value: printBytes(memory) }, ...ends],
    remedy:
      'To find out, add `kubectl get node NAME -o yaml` of such a node as a --machine, or give --machine memory=SIZE.',
  };
}

/** Of a node group that may have any of several. */
function instanceType({ description }: Scene): Unknown | false {
  const first = machinesIn(description).find(({ alternatives }) => alternatives?.length);
  const others = first?.alternatives ?? [];
  return (
    first !== undefined &&
    !statedIn(description, 'machine')
      .flat()
      .some(({ facts }) => facts.instance) && {
      fact: 'the instance type',
      values: [
        { value: first.name },
        ...others.map((one): Plausible => ({ value: one.name, layer: { origin: 'given', machine: [one] } })),
      ],
      remedy: `Leave one in the group's file, or give the group as --kubelet with --machine ${first.name}.`,
    }
  );
}

const disk = ({ machine, wanted, isGuessed }: Scene): Unknown | false =>
  (isGuessed('disk') || isGuessed('diskEstimate')) &&
  wanted.has('ephemeral-storage') && {
    fact: 'the size of the disk',
    values: [
      { value: printBytes(machine.disk) },
      ...(isGuessed('disk') ? DISKS : DISK_ERRORS.map((share) => Math.floor(share * machine.disk))).map((size) =>
        having(printBytes(size), { disk: size }),
      ),
    ],
    remedy: 'To find out, run `df -h /var/lib/kubelet` on the node and add --machine disk=SIZE.',
  };

/** A spec that names no huge pages has none. Other sources may simply not show them. */
function hugepages({ description, machine, wanted, isGuessed }: Scene): Unknown | false {
  const sizes = [...wanted.keys()].filter(isHugepages).map((resource) => Number(hugepageBytes(resource)));
  const pages = sizes.map((size): [number, number] => [size, Math.floor(machine.memory / 2 / sizes.length / size)]);
  return (
    isGuessed('hugepages') &&
    sizes.length > 0 &&
    machinesIn(description).some(({ deliberate }) => !deliberate) && {
      fact: 'the huge pages that are reserved',
      values: [{ value: 'none' }, having('half of the memory', { hugepages: new Map(pages) })],
      remedy: findWith('cat /proc/meminfo'),
    }
  );
}

export function devicesOf(resource: string, count: number, isSpread: boolean): NodeLayer {
  const devices = range(Math.min(count, MAX_DEVICES)).map((index) => ({ id: `${index}`, numa: [] }));
  return { origin: 'platform', devices: [{ resource, devices, nodes: new Map(), isSpread }] };
}

/** A Node or an instance type counts its devices and may not say where they are, and a state says so only of those that are held. */
function locality({ description, machine, settings, wanted }: Scene): Unknown[] {
  if ((settings.fields.topologyManagerPolicy || 'none') === 'none') return [];
  const node = nodeObjectIn(machinesIn(description));
  const held = statedIn(description, 'state').at(-1)?.devices;
  const stated = statedIn(description, 'devices').flatMap((all) => all.map(({ resource }) => resource));
  const { devices = machine.devices, unplaced = [] } = held ? devicesWithState(machine.devices, held, machine) : {};
  const gpus = machine.instance?.gpus;
  const isCounted = (resource: string): boolean =>
    resource === gpus?.resource ? gpus.locality !== 'none' : node?.capacity.has(resource) === true;
  const isUnplaced = (resource: string, own: readonly Device[]): boolean =>
    unplaced.includes(resource) || (isCounted(resource) && own.every(({ numa }) => numa.length === 0));
  return [...devices]
    .filter(([resource, own]) => wanted.has(resource) && !stated.includes(resource) && isUnplaced(resource, own))
    .map(([resource, { length }]) => ({
      fact: `the NUMA nodes of ${resource}`,
      values: [{ value: 'none' }, { value: 'equal shares', layer: devicesOf(resource, length, true) }],
      remedy: `To find out, run \`lstopo machine.xml\` on the node and add that as a --machine, or give --device ${resource}=4@0,4@1.`,
    }));
}

/** The extended resources that pods want and that nothing puts on the node. */
export function unofferedIn(description: NodeDescription, wanted: Iterable<string>): string[] {
  const { machine } = resolveMachine(description);
  const held = statedIn(description, 'state').at(-1)?.devices;
  const offered = [machine.devices, machine.allocatable, held?.registered, held?.localities];
  const stated = statedIn(description, 'devices').flatMap((all) => all.map(({ resource }) => resource));
  return [...wanted].filter(
    (resource) => isExtended(resource) && !stated.includes(resource) && !offered.some((names) => names?.has(resource)),
  );
}

/** For resources that no pod can be sent to a node without. A Node lists what it has; no other source need. */
export const presenceOf = (resource: string, wanted: number): Unknown => ({
  fact: `the node's number of ${resource}`,
  values: [
    { value: '0', layer: { origin: 'platform', lacks: [resource] } },
    { value: `${wanted}`, layer: devicesOf(resource, wanted, false) },
  ],
  remedy: `Add --device ${resource}=COUNT, or the node's own \`kubectl get node NAME -o yaml\` as a --machine.`,
});

/** A preset is an example, and stands for itself. */
export const isExample = (description: NodeDescription): boolean =>
  machinesIn(description).some((machine) => machine.isExample) && !nodeObjectIn(machinesIn(description));

export function unknownsOf(description: NodeDescription, wanted: ReadonlyMap<string, number>): Unknown[] {
  if (isExample(description)) return [];
  const { machine } = resolveMachine(description);
  const isGuessed = (topic: Topic): boolean => machine.guesses.some((guess) => guess.topic === topic);
  const scene = { description, machine, settings: resolveSettings(description, machine, []), wanted, isGuessed };
  // The layout matters under managers that the kubelet may have.
  const managers = managersInDoubt(description);
  const aligning = managers ? { ...scene, settings: resolveSettings([...description, managers], machine, []) } : scene;
  return [
    ...[
      ...CHOICES,
      instanceType,
      () => numaNodes(aligning),
      siblings,
      memory,
      estimatedMemory,
      disk,
      hugepages,
    ].flatMap((find) => find(scene) || []),
    ...locality(aligning),
  ].filter(({ values }) => values.length > 1);
}

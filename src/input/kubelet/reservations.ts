/** Reservations that nobody stated: those that a Node shows, and those that the static managers need to start. */

import { CpuSet } from '../../model/cpuset.js';
import { hardThresholds, type KubeletFields, type MemoryReservation } from '../../model/kubelet-config.js';
import { hugepageBytesOf, type Machine, type NumaNode } from '../../model/machine.js';
import { Quantity } from '../../model/quantity.js';
import { amountOf, isHugepages } from '../../model/resources.js';
import type { Source } from '../../model/source.js';
import { below } from '../../model/source.js';
import { readThresholdAmount, resolveThreshold } from '../../model/threshold-amount.js';
import type { NodeObject } from '../../pod/node-object.js';
import { ascending } from '../../util/numbers.js';
import type { Managers } from '../machine/description.js';
import type { Draft } from './edits.js';
import type { Field } from './fields.js';

type Fields = Partial<KubeletFields>;
type Fill = readonly [Field, unknown];

const MIB = 1n << 20n;
/** Reserved in all, the eviction threshold included, unless that is more than an eighth of the machine. */
const USUAL_MEMORY = 1024n * MIB;
/** Above this, the topology manager starts only with an option. */
const USUAL_NUMA_NODES = 8;

const bytes = (amount: bigint): Map<string, Quantity> => new Map([['memory', Quantity.of(amount, 'binary')]]);
const states = (fields: Fields, resource: string): boolean =>
  Boolean(fields.kubeReserved?.has(resource) || fields.systemReserved?.has(resource));

/** The core with the lowest CPU, or that CPU alone if there is no other core. */
function* cpuFills(fields: Fields, machine: Machine): Generator<Fill> {
  if (fields.reservedSystemCPUs?.cpus.size || states(fields, 'cpu')) return;
  const cores = machine.nodes.flatMap((node) => node.cores).map((core) => core.cpus.toSorted(ascending));
  const [first = []] = cores.sort((a, b) => (a[0] ?? 0) - (b[0] ?? 0));
  const cpus = CpuSet.of(cores.length > 1 ? first : first.slice(0, 1));
  // The kubelet refuses a list of CPUs beside a reserved cgroup.
  if (fields.kubeReservedCgroup || fields.systemReservedCgroup) {
    yield ['kubeReserved', new Map([['cpu', Quantity.of(cpus.size)]])];
  } else yield ['reservedSystemCPUs', { cpus, text: `${cpus}` }];
}

/** A threshold that does not parse counts as none; the kubelet refuses it when it starts. */
function thresholdOf(fields: Fields, signal: string, capacity: bigint): bigint {
  if (fields.experimentalAllocatableIgnoreEviction) return 0n;
  const text = hardThresholds(fields).get(signal) ?? '0';
  const amount = text === '100%' ? 0 : readThresholdAmount(text);
  return typeof amount === 'string' || amount === Number.POSITIVE_INFINITY ? 0n : resolveThreshold(amount, capacity);
}

const ordinaryMemory = (node: NumaNode): bigint => BigInt(node.memory - hugepageBytesOf(node));

/** All on the first NUMA node with memory, or in equal parts if that would take more than half of it. */
function spread(total: bigint, machine: Machine): MemoryReservation[] {
  const nodes = machine.nodes.filter((node) => ordinaryMemory(node) > 0n);
  const holders = nodes[0] && 2n * total <= ordinaryMemory(nodes[0]) ? nodes.slice(0, 1) : nodes;
  const count = BigInt(holders.length);
  return holders
    .map(({ id }, index) => {
      const part = (total / count / MIB) * MIB;
      return { numaNode: id, limits: bytes(index === 0 ? total - part * (count - 1n) : part) };
    })
    .filter(({ limits }) => amountOf(limits, 'memory') > 0n);
}

/** `reservedMemory` must add up to both reservations and the hard eviction threshold. */
function* memoryFills(fields: Fields, machine: Machine): Generator<Fill> {
  const eviction = thresholdOf(fields, 'memory.available', BigInt(machine.memory));
  const listed = fields.reservedMemory?.reduce((sum, { limits }) => sum + amountOf(limits, 'memory'), 0n) ?? 0n;
  let reserved = amountOf(fields.kubeReserved, 'memory') + amountOf(fields.systemReserved, 'memory');
  if (!states(fields, 'memory')) {
    const eighth = (BigInt(machine.memory) / 8n / MIB) * MIB;
    const total = listed || (eighth < USUAL_MEMORY ? eighth : USUAL_MEMORY);
    reserved = total > eviction ? total - eviction : 0n;
    if (reserved > 0n) yield ['kubeReserved', bytes(reserved)];
  }
  if (!fields.reservedMemory?.length) yield ['reservedMemory', spread(reserved + eviction, machine)];
}

function* numaFills(fields: Fields, { nodes }: Machine): Generator<Fill> {
  const option = 'max-allowable-numa-nodes';
  if (nodes.length > USUAL_NUMA_NODES && !fields.topologyManagerPolicyOptions?.has(option)) {
    yield ['topologyManagerPolicyOptions', new Map([[option, `${nodes.length}`]])];
  }
}

/** Comes after all other settings, so that what it adds agrees with them. */
export function fillReservations(draft: Draft, machine: Machine, source: Source): void {
  const { fields } = draft;
  for (const fills of [cpuFills, memoryFills, numaFills]) {
    for (const [field, value] of fills(fields, machine)) draft.apply({ field, value, source, merges: true });
  }
}

const SIGNALS: Readonly<Record<string, string>> = {
  memory: 'memory.available',
  'ephemeral-storage': 'nodefs.available',
};

/**
 * Makes the kubelet keep `gap` of a resource from pods. What is there already is a platform's, and stays if it can: the
 * reservation that the platform uses takes up the difference, and after that the threshold.
 */
function keepBack(draft: Draft, resource: string, gap: bigint, total: bigint, stated: Fields, source: Source): void {
  const apply = (field: Field, key: string, value: unknown): void =>
    draft.apply({ field, value: new Map([[key, value]]), merges: true, source });
  const { fields } = draft;
  const signal = SIGNALS[resource];
  const reserved = gap - (signal ? thresholdOf(fields, signal, total) : 0n);
  const [kube, system] = [amountOf(fields.kubeReserved, resource), amountOf(fields.systemReserved, resource)];
  if (reserved === kube + system || gap < 0n) return;
  const [main, other] =
    system > 0n && kube === 0n ? (['systemReserved', 0n] as const) : (['kubeReserved', system] as const);
  if (other > 0n && other > reserved) apply('systemReserved', resource, null);
  const amount = other > reserved ? reserved : reserved - other;
  if (amount > 0n) apply(main, resource, resource === 'cpu' ? Quantity.ofMilli(amount) : Quantity.of(amount, 'binary'));
  else if (fields[main]?.has(resource)) apply(main, resource, null);
  if (signal && reserved < 0n && !stated.evictionHard?.has(signal)) {
    draft.settleThresholds();
    apply('evictionHard', signal, gap > 0n ? `${Quantity.of(gap, 'binary')}` : null);
  }
}

/** Sets what the user's settings, `stated`, leave open so that the kubelet offers what the Node says that it does. */
export function fillFromNode(draft: Draft, { capacity, allocatable, source: node }: NodeObject, stated: Fields): void {
  const sourceOf = (resource: string): Source => ({
    kind: 'default',
    by: "the Node's allocatable",
    from: below(node, 'status', 'allocatable', resource),
  });
  const { reservedSystemCPUs, reservedMemory } = draft.fields;
  const pods = allocatable?.get('pods') ?? capacity.get('pods');
  if (pods?.isPositive && !stated.maxPods)
    draft.apply({ field: 'maxPods', value: Number(pods.value), merges: true, source: sourceOf('pods') });
  // A platform that lists its reserved memory has made the reservations agree with that list.
  const isListed = { cpu: reservedSystemCPUs?.cpus.size, memory: reservedMemory?.length && !stated.reservedMemory };
  for (const resource of ['cpu', 'memory', 'ephemeral-storage']) {
    const isStated = states(stated, resource) || isListed[resource as keyof typeof isListed];
    if (isStated || !capacity.has(resource) || !allocatable?.has(resource)) continue;
    const total = amountOf(capacity, resource);
    const pages = [...capacity].filter(([name]) => resource === 'memory' && isHugepages(name));
    const gap = pages.reduce((rest, [, { value }]) => rest - value, total - amountOf(allocatable, resource));
    keepBack(draft, resource, gap, total, stated, sourceOf(resource));
  }
}

/** On each NUMA node, the CPUs of its lowest cores. */
const lowestCpus = (counts: ReadonlyMap<number, number>, { nodes }: Machine): CpuSet =>
  CpuSet.of(nodes.flatMap(({ id, cores }) => cores.flatMap(({ cpus }) => cpus).slice(0, counts.get(id) ?? 0)));

/** Sets what the user's settings, `stated`, leave open to what a NodeResourceTopology shows. */
export function fillFromManagers(draft: Draft, managers: Managers, machine: Machine, stated: Fields): void {
  const { policy, scope, reservedCpus, reservedMemory, source } = managers;
  const fill = (field: Field, value: unknown): void => {
    if (!stated[field]) draft.apply({ field, value, source, merges: true });
  };
  fill('topologyManagerPolicy', policy);
  fill('topologyManagerScope', scope);
  if (reservedCpus) fill('cpuManagerPolicy', 'static');
  if (reservedCpus && !states(stated, 'cpu') && !stated.reservedSystemCPUs) {
    const cpus = lowestCpus(reservedCpus, machine);
    fill('reservedSystemCPUs', { cpus, text: `${cpus}` });
    // The kubelet refuses a list of CPUs beside a reserved cgroup.
    for (const field of ['kubeReservedCgroup', 'systemReservedCgroup'] as const) fill(field, null);
    fill('enforceNodeAllocatable', null);
  }
  if (!reservedMemory) return;
  fill('memoryManagerPolicy', 'Static');
  if (stated.reservedMemory) return;
  const listed = [...reservedMemory].filter(([, amount]) => amount > 0);
  fill(
    'reservedMemory',
    listed.map(([numaNode, amount]) => ({ numaNode, limits: bytes(BigInt(amount)) })),
  );
  const total = listed.reduce((sum, [, amount]) => sum + BigInt(amount), 0n);
  if (!states(stated, 'memory')) keepBack(draft, 'memory', total, BigInt(machine.memory), stated, source);
}

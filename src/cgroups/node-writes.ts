/** The cgroups above the pods: kubepods, its two tiers, and those that hold the node's own daemons. */
import type { Reservable } from '../kubelet/allocatable.js';
import type { ClassTotals } from '../kubelet/class-totals.js';
import { given, type Traced, unitOf } from '../model/reason.js';
import { plural } from '../model/units.js';
import type { QosClass } from '../pod/pod.js';
import { BEST_EFFORT_WEIGHT, kubeletWeight } from './cpu-weight.js';
import { nodeCpus } from './cpuset.js';
import { unboundedHugetlb, zeroedHugetlb } from './hugetlb.js';
import { bytesOf, tierMemoryMax } from './memory-max.js';
import { tierMemoryQos } from './memory-qos.js';
import { reservedCgroup, tierCgroup } from './paths.js';
import { pidsOf } from './pids.js';
import { type FileValue, type NodeFacts, type Write, writesOf } from './writes.js';

/** Only the resources that the reservation names are limited. */
function reservedWrites(node: NodeFacts, owner: 'system' | 'kube'): Write[] {
  const { config, resources } = node;
  const whole = config.enforceNodeAllocatable.includes(`${owner}-reserved`);
  if (!whole && !config.enforceNodeAllocatable.includes(`${owner}-reserved-compressible`)) return [];
  const field = `${owner}Reserved` as const;
  const amount = (resource: Reservable): Traced<bigint> => resources.budgets[resource][field];
  const values: FileValue[] = [...zeroedHugetlb(node.machine), ['cpuset.cpus', nodeCpus(node)]];
  if (config[field].has('cpu')) values.push(['cpu.weight', kubeletWeight(amount('cpu'))]);
  if (whole && config[field].has('pid')) values.push(['pids.max', pidsOf({ amount: amount('pid') })]);
  if (whole && config[field].has('memory')) {
    const memory = bytesOf({ amount: amount('memory') });
    values.push(['memory.max', memory]);
    if (config.gates.MemoryQoS) values.push(['memory.min', memory]);
  }
  const cgroup = reservedCgroup(config, owner);
  return [{ op: 'create', cgroup, holdsCgroups: true }, ...writesOf(cgroup, values)];
}

/** What a kubelet writes each time it starts, before it looks at any pod. */
export function kubeletStarted(node: NodeFacts): Write[] {
  const { config, machine, resources } = node;
  const bound = (resource: Reservable): Traced<bigint> =>
    resources.budgets[resource][config.enforceNodeAllocatable.includes('pods') ? 'base' : 'capacity'];
  const own: Record<QosClass, FileValue[]> = {
    Guaranteed: [
      ['cpu.weight', kubeletWeight(bound('cpu'))],
      ['cpuset.cpus', nodeCpus(node)],
      ['memory.max', bytesOf({ amount: bound('memory') })],
      ['pids.max', pidsOf({ amount: bound('pid') })],
    ],
    Burstable: [],
    BestEffort: [['cpu.weight', BEST_EFFORT_WEIGHT]],
  };
  const tiers = (['Guaranteed', 'Burstable', 'BestEffort'] as const).flatMap((qosClass): Write[] => {
    const cgroup = tierCgroup(config, qosClass);
    const values = [...own[qosClass], ...unboundedHugetlb(machine)];
    return [{ op: 'create', cgroup, holdsCgroups: true }, ...writesOf(cgroup, values)];
  });
  return [...tiers, ...reservedWrites(node, 'system'), ...reservedWrites(node, 'kube')];
}

/** The tiers follow the specs of the active pods, so a resize that is still pending already counts. */
export function tiersChanged({ config, resources }: NodeFacts, totals: ClassTotals): Write[] {
  const sum = (qosClass: QosClass, resource: 'cpu' | 'memory'): Traced<bigint> => {
    const label = `${resource} requests of ${plural(totals[qosClass].pods, `${qosClass} pod`)}`;
    return given(totals[qosClass][resource], unitOf(resource), label);
  };
  const sums = { guaranteed: sum('Guaranteed', 'memory'), burstable: sum('Burstable', 'memory') };
  const burstableMax = tierMemoryMax(config, resources.budgets.memory.base, sums.guaranteed);
  const bestEffortMax = burstableMax && tierMemoryMax(config, burstableMax, sums.burstable);
  return [
    ...writesOf(tierCgroup(config, 'Guaranteed'), tierMemoryQos(config, 'Guaranteed', sums)),
    ...writesOf(tierCgroup(config, 'Burstable'), [
      ['cpu.weight', kubeletWeight(sum('Burstable', 'cpu'))],
      ...(burstableMax ? [['memory.max', burstableMax] as const] : []),
      ...tierMemoryQos(config, 'Burstable', sums),
    ]),
    ...(bestEffortMax ? writesOf(tierCgroup(config, 'BestEffort'), [['memory.max', bestEffortMax]]) : []),
  ];
}

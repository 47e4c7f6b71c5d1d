/** CRI-O's hooks for pods of a high-performance RuntimeClass. They run after the runtime has written a container's files. */
import type { Placement } from '../kubelet/managers/contract.js';
import { CpuSet } from '../model/cpuset.js';
import { onlineCpus } from '../model/machine.js';
import { because, given, type Traced } from '../model/reason.js';
import { amountOf, cpuShares } from '../model/resources.js';
import { CPU_LOAD_BALANCING, CPU_QUOTA, disables, isHighPerformance, sourceOfAnnotation } from '../pod/openshift.js';
import type { Container, StoredPod } from '../pod/pod.js';
import type { PlacedContainer } from './container-writes.js';
import { periodOf } from './cpu-max.js';
import { below, podCgroup, tierCgroup } from './paths.js';
import { type NodeFacts, type Write, writesOf } from './writes.js';

export type Obstacle = 'runtime' | 'class' | 'qos' | 'fraction';

/** Why the hooks pass a container over, if they do. */
export function whyNoHooks({ runtime }: NodeFacts, pod: StoredPod, { resources }: Container): Obstacle | undefined {
  if (runtime.cri !== 'cri-o') return 'runtime';
  if (!isHighPerformance(pod.spec)) return 'class';
  if (pod.qosClass !== 'Guaranteed') return 'qos';
  return cpuShares(amountOf(resources.requests, 'cpu')) % 1024n === 0n ? undefined : 'fraction';
}

const ownCpus = ({ exclusive, cpus }: Placement): CpuSet => (exclusive && cpus) || CpuSet.EMPTY;

/** The CPUs that a container takes into an isolated partition. */
export function isolatedCpus(node: NodeFacts, { pod, container, placement }: Omit<PlacedContainer, 'cgroups'>): CpuSet {
  return disables(pod, CPU_LOAD_BALANCING) && !whyNoHooks(node, pod, container) ? ownCpus(placement) : CpuSet.EMPTY;
}

function asked(value: string, id: string, effect: string, pod: StoredPod, key: string): Traced<string> {
  const annotation = given(pod.annotations.get(key), 'plain', key, sourceOfAnnotation(pod, key));
  return because(value, id, `${key} is {annotation}, so CRI-O ${effect}`, { annotation });
}

/** All the isolated CPUs below kubepods, and below one pod. */
export interface Isolated {
  readonly node: CpuSet;
  readonly pod: CpuSet;
}

/** The kernel lets a cgroup take only CPUs that each of its ancestors passes down. */
export function ancestorsPassDown(node: NodeFacts, pod: StoredPod, isolated: Isolated): Write[] {
  const all = asked(
    `${onlineCpus(node.machine)}`,
    'cpuset.above-partition',
    'sets all online CPUs above the partition',
    pod,
    CPU_LOAD_BALANCING,
  );
  const levels = [
    [tierCgroup(node.config, 'Guaranteed'), isolated.node],
    [podCgroup(node.config, pod), isolated.pod],
  ] as const;
  return levels.flatMap(([cgroup, cpus]) => {
    // An empty write would not reach the kernel.
    const text = `${cpus}` || '\n';
    const passed = because(
      text,
      'cpuset.exclusive-below',
      'CRI-O passes down the CPUs of the isolated partitions below it',
    );
    return writesOf(cgroup, [
      ['cpuset.cpus', all],
      ['cpuset.cpus.exclusive', passed],
    ]);
  });
}

function quotaLifted(node: NodeFacts, { pod, cgroups: { scope, leaf } }: PlacedContainer): Write[] {
  const max = asked(`max ${periodOf(node.config).value}`, 'cpu.max-hook', 'lifts the quota', pod, CPU_QUOTA);
  return [podCgroup(node.config, pod), scope, leaf].flatMap((cgroup) =>
    cgroup ? writesOf(cgroup, [['cpu.max', max]]) : [],
  );
}

function partitioned({ pod, cgroups: { scope, leaf } }: PlacedContainer, cpus: CpuSet): Write[] {
  const own = asked(`${cpus}`, 'cpuset.partition-cpus', 'claims its exclusive CPUs', pod, CPU_LOAD_BALANCING);
  const effect = 'makes it a partition, whose CPUs the kernel does not balance and no other cgroup may use';
  return [
    ...(scope ? writesOf(scope, [['cpuset.cpus.exclusive', own]]) : []),
    ...writesOf(leaf, [
      ['cpuset.cpus.exclusive', own],
      ['cpuset.cpus.partition', asked('isolated', 'cpuset.partition', effect, pod, CPU_LOAD_BALANCING)],
    ]),
  ];
}

function execCgroup({ cgroups: { leaf } }: PlacedContainer, cpus: CpuSet): Write[] {
  const cgroup = below(leaf, 'exec', `exec:${leaf.owner}`);
  const formula = 'commands that are run in the container get the lowest of its CPUs, {set}';
  const lowest = because(`${cpus.lowest}`, 'cpuset.exec', formula, { set: given(`${cpus}`, 'plain') });
  return [{ op: 'nest', cgroup }, ...writesOf(cgroup, [['cpuset.cpus', lowest]])];
}

/** `isolated` is asked for only if this container adds to it. */
export function hooksRun(node: NodeFacts, placed: PlacedContainer, isolated: () => Isolated): Write[] {
  const { pod, container, placement } = placed;
  if (whyNoHooks(node, pod, container)) return [];
  const [own, taken] = [ownCpus(placement), isolatedCpus(node, placed)];
  return [
    ...(taken.isEmpty ? [] : [...ancestorsPassDown(node, pod, isolated()), ...partitioned(placed, taken)]),
    ...(disables(pod, CPU_QUOTA) ? quotaLifted(node, placed) : []),
    ...(node.runtime.pinsExec && !own.isEmpty ? execCgroup(placed, own) : []),
  ];
}

/** Under a PerformanceProfile, pinned is not yet isolated: the kernel may still balance load over those CPUs. */

import { isolatedCpus, whyNoHooks } from '../../cgroups/high-performance.js';
import type { Kubelet } from '../../kubelet/kubelet.js';
import { cpusText } from '../../model/phrases.js';
import { CPU_LOAD_BALANCING, disables } from '../../pod/openshift.js';
import { runningContainers, type StoredPod } from '../../pod/pod.js';
import { listText } from './words.js';

export interface Isolation {
  readonly isolated: boolean;
  /** A clause: how it is isolated, or what it lacks. */
  readonly why: string;
}

/** Undefined on a node without a profile, and for a container that has finished. */
export function isolationOf({ setup, managers }: Kubelet, pod: StoredPod, name: string): Isolation | undefined {
  const { profile } = setup.runtime;
  const container = runningContainers(pod.spec).find((one) => one.name === name);
  if (!profile || !container) return undefined;
  const placement = managers.placementOf(pod, name);
  if (!placement.exclusive || !placement.cpus) return { isolated: false, why: 'it is not pinned' };
  // An example machine is not numbered as the profile's own is.
  const isExample = setup.machine.guesses.some(({ topic }) => topic === 'example');
  const outside = placement.cpus.difference(profile.isolated);
  if (!outside.isEmpty && !isExample)
    return { isolated: false, why: `the profile's cpu.isolated leaves out ${cpusText(outside)}` };
  if (!isolatedCpus(setup, { pod, container, placement }).isEmpty)
    return {
      isolated: true,
      why: 'they are a partition, which the kernel does not balance and no other cgroup may use',
    };
  if (!profile.balancesIsolated) return { isolated: true, why: "the profile's balanceIsolated is false" };
  const lacks = [
    ...(whyNoHooks(setup, pod, container) === 'class' ? [`runtimeClassName: ${profile.runtimeClass}`] : []),
    ...(disables(pod, CPU_LOAD_BALANCING) ? [] : [`the annotation ${CPU_LOAD_BALANCING}: disable`]),
  ];
  const remedy = lacks.length > 0 ? `. Give the pod ${listText(lacks)}` : '';
  return { isolated: false, why: `the kernel still balances load over them${remedy}` };
}

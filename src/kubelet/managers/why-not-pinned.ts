/** Why a container has no CPUs of its own: the first condition that it misses, in the order that a user would mend them. */
import type { KubeletConfig } from '../../model/kubelet-config.js';
import { containerText } from '../../model/phrases.js';
import { allContainers, type Container, type StoredPod } from '../../pod/pod.js';
import { decideQos, type QosShortfall } from '../../pod/qos.js';
import { hasPodLevelResources } from '../../pod/totals.js';
import { demandOf, isPodLevelManaged, isSelfGuaranteed } from './demand.js';

function shortfallText({ container, resource, request, limit }: QosShortfall): string {
  const subject = container ? containerText(container) : 'spec.resources';
  if (!limit.isPositive) return `${subject} has no ${resource} limit`;
  return `${subject} has a ${resource} request of ${request} under a limit of ${limit}`;
}

function classText(config: KubeletConfig, pod: StoredPod): string {
  const [shortfall] = decideQos(pod.spec, config.gates).shortfalls;
  const because = shortfall ? `, because ${shortfallText(shortfall)}` : '';
  return `only Guaranteed pods are pinned, and this one is ${pod.qosClass}${because}`;
}

function podLevelText(config: KubeletConfig, pod: StoredPod, container: Container): string | undefined {
  if (!isPodLevelManaged(pod.spec, config.gates)) {
    return config.release.gates.PodLevelResourceManagers === 'absent'
      ? `Kubernetes ${config.release.minor} pins nothing in a pod with pod-level resources`
      : 'the pod has pod-level resources, and the feature gate PodLevelResourceManagers is off';
  }
  const isPodScope = config.topologyManagerScope === 'pod';
  const hasBubble = isPodScope && config.topologyManagerPolicy !== 'none';
  if (hasBubble && demandOf(pod, config.gates).cpus === 0) {
    return `the pod's budget of ${pod.spec.resources?.requests.get('cpu')} CPU is not a whole number, so it gets no CPU bubble`;
  }
  if (isSelfGuaranteed(container)) return undefined;
  const lacks = 'it has no equal requests and limits for cpu and memory of its own';
  if (hasBubble) return `${lacks}, so it shares what the slices leave of its pod's bubble`;
  return `${lacks}, and ${isPodScope ? 'topology policy none' : 'scope container'} gives the pod no bubble`;
}

export function whyNotPinned(config: KubeletConfig, pod: StoredPod, name: string): string {
  if (config.cpuManagerPolicy !== 'static') return `cpuManagerPolicy is ${config.cpuManagerPolicy}, not static`;
  if (pod.qosClass !== 'Guaranteed') return classText(config, pod);
  const container = allContainers(pod.spec).find((each) => each.name === name);
  if (!container) return 'the pod has no such container';
  const podLevel = hasPodLevelResources(pod.spec) ? podLevelText(config, pod, container) : undefined;
  if (podLevel !== undefined) return podLevel;
  const cpu = container.resources.requests.get('cpu');
  return cpu?.isWhole === false
    ? `its request of ${cpu} CPU is not a whole number`
    : 'the CPU manager has no entry for it';
}

/** Which in-place resizes the kubelet will never accept, and in what order it retries the others. */
import type { KubeletConfig } from '../model/kubelet-config.js';
import type { Rules } from '../model/releases.js';
import { amountOf, equalResources, NO_RESOURCES } from '../model/resources.js';
import { evictionRequest } from '../pod/eviction-request.js';
import { allContainers, type Container, type PodSpec, type Resources, type StoredPod } from '../pod/pod.js';
import { priorityOf } from '../pod/priority.js';
import { restartsOnResize } from '../pod/resize-policy.js';
import { swapObstacle } from '../pod/swap.js';
import { podRequests } from '../pod/totals.js';
import type { NodeResources } from './allocatable.js';

interface Resize {
  readonly allocated: StoredPod;
  readonly desired: StoredPod;
}

export function sameResources(a: Resources | undefined, b: Resources | undefined): boolean {
  return (
    equalResources(a?.requests ?? NO_RESOURCES, b?.requests ?? NO_RESOURCES) &&
    equalResources(a?.limits ?? NO_RESOURCES, b?.limits ?? NO_RESOURCES)
  );
}

/** A resize cannot add, remove or reorder containers. */
function containerPairs({ allocated, desired }: Resize): [before: Container, after: Container][] {
  const before = allContainers(allocated.spec);
  return allContainers(desired.spec).map((container, index) => [before[index] ?? container, container]);
}

export function isAllocatedAlready(resize: Resize): boolean {
  return (
    sameResources(resize.allocated.spec.resources, resize.desired.spec.resources) &&
    containerPairs(resize).every(([before, after]) => sameResources(before.resources, after.resources))
  );
}

function withChangedRequest(resize: Resize, resource: string): [before: Container, after: Container][] {
  return containerPairs(resize).filter(
    ([before, after]) => amountOf(before.resources.requests, resource) !== amountOf(after.resources.requests, resource),
  );
}

function touchesSwap(resize: Resize, config: KubeletConfig): boolean {
  const swaps = ({ resources: { requests, limits } }: Container): boolean =>
    swapObstacle(config, resize.desired, amountOf(requests, 'memory'), amountOf(limits, 'memory')) === undefined;
  return withChangedRequest(resize, 'memory').some(
    ([before, after]) => !restartsOnResize(after, 'memory') && (swaps(before) || swaps(after)),
  );
}

function beyondCapacity(spec: PodSpec, node: NodeResources, rules: Rules): string | undefined {
  for (const resource of ['memory', 'cpu'] as const) {
    const limit = rules.resizeCapacityIsAllocatable ? node.allocatable.get(resource) : node.budgets[resource].base;
    const [requested, capacity] = [evictionRequest(spec, resource), limit?.value ?? 0n];
    if (requested > capacity) {
      return `Node didn't have enough capacity: ${resource}, requested: ${requested}, capacity: ${capacity}`;
    }
  }
  return undefined;
}

function besideStaticPolicy(resize: Resize, config: KubeletConfig): string | undefined {
  if (resize.desired.qosClass !== 'Guaranteed') return undefined;
  const { gates, release } = config;
  const lead = 'Resize is infeasible for Guaranteed Pods alongside';
  const pinsCpus = config.cpuManagerPolicy === 'static' && !gates.InPlacePodVerticalScalingExclusiveCPUs;
  const pinsMemory = config.memoryManagerPolicy === 'Static' && !gates.InPlacePodVerticalScalingExclusiveMemory;
  if (release.rules.staticPoliciesBarAnyResize) {
    if (pinsCpus) return `${lead} CPU Manager static policy`;
    return pinsMemory && !gates.InPlacePodVerticalScalingExclusiveCPUs
      ? `${lead} Memory Manager static policy`
      : undefined;
  }
  if (pinsCpus && withChangedRequest(resize, 'cpu').length > 0) return `${lead} CPU Manager policy "static"`;
  return pinsMemory && withChangedRequest(resize, 'memory').length > 0
    ? `${lead} Memory Manager policy "Static"`
    : undefined;
}

/** The kubelet's message if the resize is Infeasible. */
export function infeasibility(resize: Resize, config: KubeletConfig, node: NodeResources): string | undefined {
  const { rules } = config.release;
  const { allocated, desired } = resize;
  if (touchesSwap(resize, config)) return 'In-place resize of containers with swap is not supported.';
  if (
    !config.gates.InPlacePodLevelResourcesVerticalScaling &&
    !sameResources(allocated.spec.resources, desired.spec.resources)
  ) {
    return 'InPlacePodLevelResourcesVerticalScaling is disabled';
  }
  return (
    besideStaticPolicy(resize, config) ??
    (rules.kubeletChecksResizeCapacity ? beyondCapacity(desired.spec, node, rules) : undefined)
  );
}

export function raisesRequests(from: PodSpec, to: PodSpec): boolean {
  return ['cpu', 'memory'].some(
    (resource) => amountOf(podRequests(to), resource) > amountOf(podRequests(from), resource),
  );
}

/** For a stable sort of resizes that are listed by how long they have waited. */
export function retryOrder(a: Resize, b: Resize): number {
  const raises = ({ allocated, desired }: Resize): number => Number(raisesRequests(allocated.spec, desired.spec));
  const guaranteed = ({ desired }: Resize): number => Number(desired.qosClass === 'Guaranteed');
  return raises(a) - raises(b) || priorityOf(b.desired) - priorityOf(a.desired) || guaranteed(b) - guaranteed(a);
}

import { Quantity } from '../model/quantity.js';
import type { Gates } from '../model/releases.js';
import { allContainers, type Container, type PodSpec, type QosClass, type Resources } from './pod.js';
import { hasPodLevelResources } from './totals.js';

const QOS_RESOURCES = ['cpu', 'memory'] as const;

/** One thing that keeps a pod from being Guaranteed. Without a container, it is about `spec.resources`. */
export interface QosShortfall {
  readonly container?: Container;
  readonly resource: (typeof QOS_RESOURCES)[number];
  readonly request: Quantity;
  /** Zero if there is none. */
  readonly limit: Quantity;
}

interface QosDecision {
  readonly qosClass: QosClass;
  /** `spec.resources` alone decided, and the containers were not looked at. */
  readonly podLevel: boolean;
  readonly shortfalls: readonly QosShortfall[];
}

/** Only cpu and memory count, zero counts as absent, and overhead is ignored. */
export function decideQos(spec: PodSpec, gates: Gates): QosDecision {
  const ignoresEmpty = gates.PodLevelResourcesFixKubeletQOSClass;
  const podResources = ignoresEmpty && !hasPodLevelResources(spec) ? undefined : spec.resources;
  const examined: readonly { container?: Container; resources: Resources }[] = podResources
    ? [{ resources: podResources }]
    : allContainers(spec).map((container) => ({ container, resources: container.resources }));
  const shortfalls: QosShortfall[] = [];
  let anyAmount = false;
  for (const { container, resources } of examined) {
    for (const resource of QOS_RESOURCES) {
      const request = resources.requests.get(resource) ?? Quantity.ZERO;
      const limit = resources.limits.get(resource) ?? Quantity.ZERO;
      anyAmount ||= request.isPositive || limit.isPositive;
      // Upstream compares sums. No valid request exceeds its limit, so the sums are equal only if every pair is.
      if (!limit.isPositive || !request.equals(limit)) shortfalls.push({ container, resource, request, limit });
    }
  }
  const qosClass = !anyAmount ? 'BestEffort' : shortfalls.length === 0 ? 'Guaranteed' : 'Burstable';
  return { qosClass, podLevel: podResources !== undefined, shortfalls };
}

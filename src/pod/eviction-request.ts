import { amountOf } from '../model/resources.js';
import type { PodSpec } from './pod.js';
import { aggregateRequests, hasPodLevelResources } from './totals.js';

/**
 * The request by which the kubelet ranks and picks victims. Unlike a pod's usual total, a pod with pod-level
 * resources counts those alone, and overhead joins only a request above 0.
 */
export function evictionRequest(spec: PodSpec, resource: string): bigint {
  const request = amountOf(hasPodLevelResources(spec) ? spec.resources?.requests : aggregateRequests(spec), resource);
  return request > 0n ? request + amountOf(spec.overhead, resource) : 0n;
}

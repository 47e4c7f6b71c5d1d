import { because, given, type Traced } from '../model/reason.js';
import type { Rules } from '../model/releases.js';
import { containerPath, type StoredPod, sourceOfField } from '../pod/pod.js';
import { containerWithoutLimit } from './amounts.js';

/** Why a pod's cgroup has no limit for cpu or memory. */
export function noPodLimit(pod: StoredPod, resource: string, rules: Rules): Traced<undefined> {
  const container = containerWithoutLimit(pod.spec, resource, rules);
  if (!container) return because(undefined, 'pod.best-effort', 'a BestEffort pod gets no limit');
  return because(undefined, 'pod.no-limit', 'container {container} has no {resource} limit, so the pod has none', {
    container: given(container.name, 'plain', 'container', sourceOfField(pod.spec, containerPath(pod.spec, container))),
    resource: given(resource, 'plain'),
  });
}

export function noContainerLimit<Value extends string | undefined>(value: Value, resource: string): Traced<Value> {
  return because(value, 'container.no-limit', 'neither the container nor its pod has a {resource} limit', {
    resource: given(resource, 'plain'),
  });
}

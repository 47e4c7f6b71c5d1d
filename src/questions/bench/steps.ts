/** What the kubelet asks of its resource managers at each step, with nothing else of the kubelet around it. */
import type { ManagersVerdict, ResourceManagers } from '../../kubelet/managers/resource-managers.js';
import type { StoredPod } from '../../pod/pod.js';

export type ManagersStep =
  | { readonly kind: 'create' | 'delete'; readonly pod: StoredPod }
  | { readonly kind: 'restartContainer'; readonly pod: StoredPod; readonly container: string };

/** Only a create has a verdict. */
export function playStep(managers: ResourceManagers, step: ManagersStep): ManagersVerdict | undefined {
  const verdict = step.kind === 'create' ? managers.admit(step.pod, 'create') : undefined;
  if (step.kind === 'restartContainer') managers.restartContainer(step.pod, step.container);
  else if (verdict?.outcome === 'admitted') managers.startContainers(step.pod);
  else managers.podEnded(step.pod.uid);
  managers.reconcile();
  return verdict;
}

/** One admission, which leaves `managers` as they were. */
export const tryAdmission = (managers: ResourceManagers, pod: StoredPod): ManagersVerdict =>
  managers.fork().admit(pod, 'create');

import type { MetricSample } from './managers/contract.js';

const OWN_LABEL = [
  'AppArmor',
  'Evicted',
  'OutOfcpu',
  'OutOfephemeral-storage',
  'OutOfmemory',
  'OutOfpods',
  'PodLevelResourcesNotSupported',
  'PodOSNotSupported',
  'PodOSSelectorNodeLabelDoesNotMatch',
  'SysctlForbidden',
  'TopologyAffinityError',
  'UnexpectedAdmissionError',
];

/** The kubelet keeps the set of label values small. */
export function rejectionLabel(reason: string): string {
  if (OWN_LABEL.includes(reason)) return reason;
  return reason.startsWith('OutOf') ? 'OutOfExtendedResources' : 'Other';
}

export function rejectionSamples(counts: ReadonlyMap<string, number>): MetricSample[] {
  return [...counts].map(([reason, value]) => ({
    name: 'kubelet_admission_rejections_total',
    help: 'Pods that the kubelet rejected, by reason.',
    type: 'counter',
    labels: { reason },
    value,
  }));
}

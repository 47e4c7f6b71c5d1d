/** Changes to a pod that is refused for something other than amounts. */

import type { RejectionReason } from '../../../kubelet/predicates.js';
import { type FieldPath, printPath } from '../../../model/source.js';
import {
  allContainers,
  containerPath,
  type Pod,
  type PodSpec,
  type StoredPod,
  sourceOfField,
} from '../../../pod/pod.js';
import type { Taint } from '../../../pod/scheduling.js';
import { evictingTaints } from '../../../pod/taints.js';
import { listText } from '../words.js';
import type { ManifestEdit, Suggestion } from './suggestion.js';
import type { Arrival } from './trial.js';

function fieldChange(
  pod: StoredPod,
  summary: string,
  edits: readonly ManifestEdit[],
  apply: (pod: Pod) => Pod,
): Suggestion {
  const [head, ...path] = edits[0]?.path ?? [];
  return {
    kind: 'manifest',
    summary,
    manifest: { edits, of: pod.spec.source, at: sourceOfField(pod.spec, head === 'spec' ? path : []), apply },
  };
}

const editSpec =
  (edit: (spec: PodSpec) => Partial<PodSpec>) =>
  (each: Pod): Pod => ({ ...each, spec: { ...each.spec, ...edit(each.spec) } });

const removal = (pod: StoredPod, path: FieldPath, apply: (pod: Pod) => Pod, lead = 'Remove'): Suggestion =>
  fieldChange(pod, `${lead} ${printPath(path)}.`, [{ path, value: null }], apply);

/** `path` is below `spec`. */
export const specRemoval = (
  pod: StoredPod,
  path: FieldPath,
  edit: (spec: PodSpec) => Partial<PodSpec>,
  lead?: string,
): Suggestion => removal(pod, ['spec', ...path], editSpec(edit), lead);

/** Smallest first. */
export const affinityRemovals = (pod: StoredPod): Suggestion[] => [
  ...[...pod.spec.nodeSelector.keys()].map((key) =>
    specRemoval(pod, ['nodeSelector', key], (old) => ({
      nodeSelector: new Map([...old.nodeSelector].filter(([other]) => other !== key)),
    })),
  ),
  specRemoval(pod, ['nodeSelector'], () => ({ nodeSelector: new Map() })),
  specRemoval(pod, ['affinity', 'nodeAffinity'], (old) => ({ affinity: { ...old.affinity, node: undefined } })),
];

export function hostPortRemoval(pod: StoredPod): Suggestion {
  const { spec } = pod;
  const edits = allContainers(spec).flatMap((container) =>
    container.ports.flatMap(({ hostPort }, index) =>
      hostPort ? { path: ['spec', ...containerPath(spec, container), 'ports', index, 'hostPort'], value: null } : [],
    ),
  );
  const strip = (list: PodSpec['containers']): PodSpec['containers'] =>
    list.map((container) => ({
      ...container,
      ports: container.ports.map((port) => ({ ...port, hostPort: undefined })),
    }));
  const apply = editSpec((old) => ({ containers: strip(old.containers), initContainers: strip(old.initContainers) }));
  return fieldChange(pod, "Remove hostPort from the pod's ports.", edits, apply);
}

export function tolerating(pod: StoredPod, taints: readonly Taint[]): Suggestion {
  const added = taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect }));
  const edits = added.map((value) => ({ path: ['spec', 'tolerations', '-'], value }));
  const apply = editSpec((old) => ({ tolerations: [...old.tolerations, ...added] }));
  return fieldChange(pod, `Add a toleration of ${listText(taints.map(({ key }) => key))}.`, edits, apply);
}

export function predicateChanges({ before, pod }: Arrival, reason: RejectionReason): Suggestion[] {
  const ifLinux = 'If the pod can run on Linux, remove';
  switch (reason) {
    case 'PodOSSelectorNodeLabelDoesNotMatch': {
      const unlabel = (each: Pod): Pod => ({
        ...each,
        labels: new Map([...each.labels].filter(([key]) => key !== 'kubernetes.io/os')),
      });
      return [removal(pod, ['metadata', 'labels', 'kubernetes.io/os'], unlabel, ifLinux)];
    }
    case 'PodOSNotSupported':
      return [specRemoval(pod, ['os'], () => ({ os: undefined }), ifLinux)];
    case 'NodeName':
      return [removal(pod, ['spec', 'nodeName'], (each) => ({ ...each, nodeName: undefined }))];
    case 'SysctlForbidden':
      return [specRemoval(pod, ['securityContext', 'sysctls'], () => ({ sysctls: undefined }))];
    case 'NodeAffinity':
      return affinityRemovals(pod);
    case 'NodePorts':
      return [hostPortRemoval(pod)];
    case 'TaintToleration': {
      const taints = evictingTaints(before.setup.taints, pod.spec.tolerations);
      return [tolerating(pod, taints)];
    }
    default:
      return [];
  }
}

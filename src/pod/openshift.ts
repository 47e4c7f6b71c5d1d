/** The annotations and resources by which a pod asks something of OpenShift, CRI-O or Multus. */

import { below, type Source } from '../model/source.js';
import type { ClusterObjects } from './objects.js';
import type { Pod, PodSpec } from './pod.js';

/** Workload partitioning: millicores of the reserved CPUs, in the place of `cpu`. */
export const MANAGEMENT_CORES = 'management.workload.openshift.io/cores';
export const MANAGEMENT_TARGET = 'target.workload.openshift.io/management';
/** On a pod that asked to be a management pod, and was left as it was. */
export const MANAGEMENT_WARNING = 'workload.openshift.io/warning';
/** On a Namespace. */
export const WORKLOADS_ALLOWED = 'workload.openshift.io/allowed';
/** Followed by a container's name. */
export const MANAGEMENT_RESOURCES = 'resources.workload.openshift.io/';

export const CPU_QUOTA = 'cpu-quota.crio.io';
export const CPU_LOAD_BALANCING = 'cpu-load-balancing.crio.io';

export const MIXED_CPUS = "OpenShift's mixed CPUs (cpu.shared, a technology preview) are not modelled";

export const NETWORKS = 'k8s.v1.cni.cncf.io/networks';
export const DEFAULT_NETWORK = 'v1.multus-cni.io/default-network';

/** On a NetworkAttachmentDefinition. */
export const NETWORK_RESOURCE = 'k8s.v1.cni.cncf.io/resourceName';
export const NETWORK_SELECTOR = 'k8s.v1.cni.cncf.io/nodeSelector';

export const isOpenShiftAnnotation = (key: string): boolean =>
  [
    MANAGEMENT_TARGET,
    MANAGEMENT_WARNING,
    WORKLOADS_ALLOWED,
    NETWORKS,
    DEFAULT_NETWORK,
    NETWORK_RESOURCE,
    NETWORK_SELECTOR,
    CPU_QUOTA,
    CPU_LOAD_BALANCING,
  ].includes(key) || key.startsWith(MANAGEMENT_RESOURCES);

/** A PerformanceProfile's RuntimeClass is this and the profile's name. */
export const PROFILE_CLASS_PREFIX = 'performance-';
export const HIGH_PERFORMANCE = 'high-performance';

/** Whether its RuntimeClass has CRI-O's hooks. The name tells, where the class itself is not in the input. */
export const isHighPerformance = ({ runtimeHandler, runtimeClassName = '' }: PodSpec): boolean =>
  runtimeHandler === undefined
    ? runtimeClassName.startsWith(PROFILE_CLASS_PREFIX)
    : runtimeHandler === HIGH_PERFORMANCE;

export const disables = ({ annotations }: Pod, annotation: string): boolean =>
  ['disable', 'true'].includes(annotations.get(annotation) ?? '');

export const isManagementPod = ({ annotations }: Pod): boolean =>
  annotations.has(MANAGEMENT_TARGET) && !annotations.has(MANAGEMENT_WARNING);

/** What CRI-O gives a container of a management pod, in the place of what its spec says. The limit is millicores. */
interface ManagementResources {
  readonly cpushares?: number;
  readonly cpulimit?: number;
}

export function managementResourcesOf({ annotations }: Pod, container: string): ManagementResources {
  const text = annotations.get(MANAGEMENT_RESOURCES + container) ?? '';
  const figure = (name: string): number | undefined =>
    Number(new RegExp(`"${name}"\\s*:\\s*(\\d{1,15})`).exec(text)?.[1]) || undefined;
  return { cpushares: figure('cpushares'), cpulimit: figure('cpulimit') };
}

/** In the `metadata` beside the pod's spec, which for a workload is its template's. */
export function sourceOfAnnotation({ spec: { source } }: Pod, key: string): Source {
  const holder = source.kind === 'field' ? { ...source, path: source.path.slice(0, -1) } : source;
  return below(holder, 'metadata', 'annotations', key);
}

/** Undefined if nothing tells. */
export const isPartitioned = ({ partitioning }: ClusterObjects): boolean | undefined =>
  partitioning.length === 0 ? undefined : partitioning.some(({ isOn }) => isOn);

/** A proposal as a strategic merge patch. That patch is what is tried, and what is printed. */
import { decodeMergePatch } from '../../../input/manifests/patch.js';
import { documentOf } from '../../../input/text/documents.js';
import { InputError } from '../../../model/diagnostic.js';
import type { PodPatch } from '../../../pod/patch.js';
import type { Container, PodSpec, Resources } from '../../../pod/pod.js';
import { isUndecodable } from '../../../pod/workload.js';
import { quantityOf } from '../../explain/fixes/resource-edits.js';
import { RESOURCES, type Resource } from './history.js';
import type { Block } from './result.js';
import type { Size } from './rule.js';
import { type Proposal, type Sizes, sizeIn } from './sizes.js';
import { namesNoNamespace, type Subject } from './subjects.js';

export function blockOf(sizeOf: (resource: Resource) => Size | undefined): Required<Block> {
  const list = (side: keyof Size): Record<string, string> =>
    Object.fromEntries(
      RESOURCES.flatMap((resource) => {
        const amount = sizeOf(resource)?.[side];
        return amount === undefined ? [] : [[resource, `${quantityOf(resource, amount)}`]];
      }),
    );
  return { requests: list('request'), limits: list('limit') };
}

/** Both amounts of each resource that changes, since one that is left out may be defaulted from the other. */
function changesIn(sizes: Sizes | undefined, now: Resources | undefined): Block | undefined {
  const block = blockOf((resource) => {
    const [size, { request, limit }] = [sizes?.[resource], sizeIn(now, resource)];
    return size?.request === request && size?.limit === limit ? undefined : size;
  });
  const stated = Object.entries(block).filter(([, list]) => Object.keys(list).length > 0);
  return stated.length > 0 ? Object.fromEntries(stated) : undefined;
}

/** What goes under a pod's `spec`. Undefined if nothing changes. */
export function specPatch(spec: PodSpec, { containers, pod }: Proposal): object | undefined {
  const entries = (list: readonly Container[]): object[] | undefined => {
    const changed = list.flatMap(({ name, resources: now }) => {
      const resources = changesIn(containers.get(name), now);
      return resources ? { name, resources } : [];
    });
    return changed.length > 0 ? changed : undefined;
  };
  const parts = Object.entries({
    resources: changesIn(pod, spec.resources),
    initContainers: entries(spec.initContainers),
    containers: entries(spec.containers),
  }).filter(([, part]) => part);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}

export function decoded(spec: object): PodPatch {
  const patch = decodeMergePatch(documentOf({ spec }, 'the new sizes'), []);
  if (isUndecodable(patch)) throw new InputError(patch.undecodable);
  return patch;
}

/** The kinds that take a strategic merge patch. */
const API_VERSIONS = new Map([
  ...['Pod', 'ReplicationController'].map((kind) => [kind, 'v1'] as const),
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => [kind, 'apps/v1'] as const),
  ...['Job', 'CronJob'].map((kind) => [kind, 'batch/v1'] as const),
  ['DeploymentConfig', 'apps.openshift.io/v1'],
]);

/** It names its object, as kustomize needs and kubectl allows. kustomize finds it only by the namespace that its manifest names. */
export function objectPatch(subject: Subject, spec: object): object | undefined {
  const { kind, namespace, name } = subject;
  const apiVersion = API_VERSIONS.get(kind);
  if (!apiVersion) return undefined;
  const templated = { template: { spec } };
  return {
    apiVersion,
    kind,
    metadata: { name, ...(namespace !== 'default' && !namesNoNamespace(subject) && { namespace }) },
    spec: kind === 'Pod' ? spec : kind === 'CronJob' ? { jobTemplate: { spec: templated } } : templated,
  };
}

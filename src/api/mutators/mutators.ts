/** Mutating admission beyond Kubernetes' own plugins. */

import type { ClusterObjects } from '../../pod/objects.js';
import type { Pod, PodSpec } from '../../pod/pod.js';
import { oncePer } from '../../util/memo.js';
import { injectIstio } from './istio.js';
import { partitionWorkload, refuseMixedCpus } from './management.js';
import type { Mutated, Mutation, Mutator, Surroundings } from './mutator.js';
import { injectDevices } from './networks.js';
import { tolerateArm, tolerateExtended } from './providers.js';

/** In the order in which they see a pod: a distribution's plugins, then webhooks, then the plugins that run again after those. */
const MUTATORS: readonly Mutator[] = [
  refuseMixedCpus,
  partitionWorkload,
  tolerateArm,
  injectIstio,
  injectDevices,
  tolerateExtended,
];
/** A static pod meets no API server, but OpenShift's kubelet does the same to it. */
const OF_STATIC_PODS: readonly Mutator[] = [partitionWorkload];

const namespacesOf = oncePer(({ namespaces }: ClusterObjects) => new Map(namespaces.map((one) => [one.name, one])));

export function mutationsOf(
  pod: Pod,
  { objects, release, gates, provider }: Omit<Surroundings, 'namespace'>,
): Mutation[] {
  const surroundings = { objects, release, gates, provider, namespace: namespacesOf(objects).get(pod.namespace) };
  const mutations: Mutation[] = [];
  for (const mutator of pod.isStatic ? OF_STATIC_PODS : MUTATORS) {
    const mutation = mutator(pod, surroundings);
    if (mutation) mutations.push(mutation);
  }
  return mutations;
}

/** The API server defaults a pod again after each change, and lets its own plugins see it again: that is `complete`. */
export function mutate(start: Mutated, mutations: readonly Mutation[], complete: (spec: PodSpec) => PodSpec): Mutated {
  return mutations.reduce((before, mutation): Mutated => {
    if (before.fault) return before;
    const { spec, annotations, fault, warnings = [] } = mutation.apply(before.spec);
    const gained = annotations ? new Map([...(before.annotations ?? []), ...annotations]) : before.annotations;
    return {
      spec: mutation.isBuiltIn ? spec : complete(spec),
      annotations: gained,
      fault,
      warnings: [...(before.warnings ?? []), ...warnings],
    };
  }, start);
}

/** The tolerations that the API servers of EKS, GKE and AKS add. */

import { isExtended } from '../../model/resources.js';
import { allContainers, type PodSpec, perSpec, withSpecFields } from '../../pod/pod.js';
import type { Toleration } from '../../pod/scheduling.js';
import type { Mutation, Mutator } from './mutator.js';

const ARCH = 'kubernetes.io/arch';
const ARM: Toleration = { key: ARCH, operator: 'Equal', value: 'arm64', effect: 'NoSchedule' };

const adding = (key: string, tolerationsOf: (spec: PodSpec) => Toleration[]): Mutation => ({
  key,
  isBuiltIn: true,
  apply: (spec) => ({ spec: withSpecFields(spec, { tolerations: [...spec.tolerations, ...tolerationsOf(spec)] }) }),
});

/** An extended resource has a limit, if it has a request. */
const extendedIn = perSpec((spec) =>
  [...new Set(allContainers(spec).flatMap(({ resources }) => [...resources.limits.keys()]))].filter(isExtended).sort(),
);

/** The ExtendedResourceToleration plugin, which upstream leaves off. */
export const tolerateExtended: Mutator = ({ spec }, { provider }) =>
  provider && extendedIn(spec).length > 0
    ? adding('extended', (own) => extendedIn(own).map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' })))
    : undefined;

const selectsArm = ({ nodeSelector, affinity }: PodSpec): boolean =>
  nodeSelector.get(ARCH) === 'arm64' ||
  (affinity?.node?.required ?? []).some(({ matchExpressions }) =>
    matchExpressions.some(({ key, operator, values }) => key === ARCH && operator === 'In' && values.includes('arm64')),
  );

/** GKE taints its Arm nodes, and lets in the pods that select them. */
export const tolerateArm: Mutator = ({ spec }, { provider }) =>
  provider === 'gcp' && selectsArm(spec) ? adding('arm', () => [ARM]) : undefined;

/** OpenShift's workload partitioning: a management pod trades its CPU for a share of the reserved CPUs. */
import { refuse, warning } from '../../model/diagnostic.js';
import { Quantity } from '../../model/quantity.js';
import type { Gates } from '../../model/releases.js';
import { amountOf, cpuShares, type ResourceList } from '../../model/resources.js';
import {
  isPartitioned,
  MANAGEMENT_CORES,
  MANAGEMENT_RESOURCES,
  MANAGEMENT_TARGET,
  MANAGEMENT_WARNING,
  MIXED_CPUS,
  sourceOfAnnotation,
  WORKLOADS_ALLOWED,
} from '../../pod/openshift.js';
import { allContainers, type Container, containerPath, type Pod, type PodSpec, sourceOfField } from '../../pod/pod.js';
import { decideQos } from '../../pod/qos.js';
import { editContainers, fillContainers, SIDES } from '../amounts.js';
import type { Mutated, Mutator, Surroundings } from './mutator.js';

const withoutCpu = (list: ResourceList): ResourceList => new Map([...list].filter(([resource]) => resource !== 'cpu'));

function traded(spec: PodSpec): PodSpec {
  const filled = fillContainers(spec, ({ requests }, path) => {
    if (!requests.has('cpu')) return [];
    const from = sourceOfField(spec, [...path, 'requests', 'cpu']);
    const source = { kind: 'default', by: 'workload partitioning', from } as const;
    return SIDES.map((side) => ({
      side,
      resource: MANAGEMENT_CORES,
      amount: Quantity.of(amountOf(requests, 'cpu')),
      source,
    }));
  });
  return editContainers(filled, (own) =>
    own.requests.has('cpu') ? { ...own, requests: withoutCpu(own.requests), limits: withoutCpu(own.limits) } : own,
  );
}

function annotationsOf(spec: PodSpec, isBestEffort: boolean): Map<string, string> {
  const asking = allContainers(spec).filter(({ resources }) => isBestEffort || resources.requests.has('cpu'));
  return new Map(
    asking.map(({ name, resources: { requests, limits } }) => {
      const cpushares = Number(cpuShares(amountOf(requests, 'cpu')));
      return [
        MANAGEMENT_RESOURCES + name,
        JSON.stringify({ cpushares, cpulimit: Number(amountOf(limits, 'cpu')) || undefined }),
      ];
    }),
  );
}

type Obstacle = readonly [why: string, remedy: string];

function obstacleOfNamespace(pod: Pod, { namespace }: Surroundings): Obstacle | undefined {
  if (pod.isStatic || namespace?.allowsManagement) return undefined;
  const annotation = `${WORKLOADS_ALLOWED}: management`;
  return namespace
    ? ['its namespace does not allow that', `Annotate the Namespace with ${annotation}.`]
    : ['its Namespace is not in the input', `Add the Namespace, with the annotation ${annotation}.`];
}

function obstacleOfClass(before: PodSpec, after: PodSpec, gates: Gates): Obstacle | undefined {
  const [was, would] = [before, after].map((spec) => decideQos(spec, gates).qosClass);
  if (was === 'Guaranteed') return ['it is Guaranteed', 'Remove its CPU limits, or the annotation.'];
  return was === would ? undefined : [`it would become ${would}`, 'Give it a memory request.'];
}

function partition(pod: Pod, spec: PodSpec, surroundings: Surroundings): Mutated {
  const { gates } = surroundings;
  const after = traded(spec);
  const obstacle = obstacleOfNamespace(pod, surroundings) ?? obstacleOfClass(spec, after, gates);
  if (!obstacle)
    return { spec: after, annotations: annotationsOf(spec, decideQos(spec, gates).qosClass === 'BestEffort') };
  const [why, remedy] = obstacle;
  const at = sourceOfAnnotation(pod, MANAGEMENT_TARGET);
  return {
    spec,
    annotations: new Map([[MANAGEMENT_WARNING, why]]),
    warnings: [
      warning('management-pod-unchanged', `this pod is not moved to the reserved CPUs, since ${why}`, { at, remedy }),
    ],
  };
}

function inDoubt(pod: Pod, spec: PodSpec): Mutated {
  const message = 'this is a management pod, and workload partitioning is taken to be off';
  const remedy =
    'Where it is on, the pod runs on the reserved CPUs and requests none. To settle it, add: oc get infrastructure cluster -o yaml';
  return {
    spec,
    warnings: [
      warning('management-pod-unchanged', message, { at: sourceOfAnnotation(pod, MANAGEMENT_TARGET), remedy }),
    ],
  };
}

export const partitionWorkload: Mutator = (pod, surroundings) => {
  if (!pod.annotations.has(MANAGEMENT_TARGET)) return undefined;
  const isOn = isPartitioned(surroundings.objects);
  if (isOn === false) return undefined;
  return {
    key: 'management',
    isBuiltIn: true,
    apply: (spec) => (isOn ? partition(pod, spec, surroundings) : inDoubt(pod, spec)),
  };
};

const SHARED_CPUS = 'workload.openshift.io/enable-shared-cpus';

const sharesCpus = ({ resources: { requests, limits } }: Container): boolean =>
  requests.has(SHARED_CPUS) || limits.has(SHARED_CPUS);

/** Any answer about such a pod would be a guess. */
export const refuseMixedCpus: Mutator = ({ spec }) => {
  const container = allContainers(spec).find(sharesCpus);
  return (
    container &&
    refuse(MIXED_CPUS, {
      at: sourceOfField(spec, containerPath(spec, container, 'resources')),
      remedy: `Remove ${SHARED_CPUS} to see the container's exclusive CPUs, which the shared ones only add to.`,
    })
  );
};

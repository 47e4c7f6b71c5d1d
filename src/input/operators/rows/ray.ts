/** KubeRay. */

import * as z from 'zod';
import { labels, listOf, maybeFlag, textOrEmpty } from '../../manifests/fields.js';
import { optional } from '../../text/schemas.js';
import { type Field, merged } from '../pieces.js';
import {
  type Context,
  carried,
  countOr,
  type PodSet,
  type Pods,
  type Row,
  row,
  SIDE_BY_SIDE,
  section,
  unlessResumed,
} from '../row.js';

const UNBOUNDED = 2 ** 31 - 1;
const AUTOSCALER = { cpu: '500m', memory: '512Mi' };
const SUBMITTER = { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } };
/** Any of these hands the cluster to a batch scheduler. */
const GANG_LABELS = ['ray.io/gang-scheduling-enabled', 'ray.io/scheduler-name', 'volcano.sh/queue-name'];

const cluster = z.lazy(() =>
  section({
    suspend: maybeFlag,
    enableInTreeAutoscaling: maybeFlag,
    autoscalerOptions: section({ resources: carried('resources') }),
    headGroupSpec: section({ template: carried('template') }),
    workerGroupSpecs: listOf(
      z.object({
        groupName: textOrEmpty,
        replicas: countOr(0),
        minReplicas: countOr(0),
        maxReplicas: countOr(UNBOUNDED),
        numOfHosts: countOr(1),
        suspend: maybeFlag,
        template: carried('template'),
      }),
    ),
  }),
);

function clusterPods(stated: z.output<typeof cluster>, at: Field, context: Context): Pods {
  const { enableInTreeAutoscaling: scales, workerGroupSpecs } = stated;
  const own = at.at('autoscalerOptions', 'resources');
  const resources = own.isSet ? own : { requests: AUTOSCALER, limits: AUTOSCALER };
  const template = at.at('headGroupSpec', 'template');
  const sidecar = scales && template.isSet ? { spec: { containers: [{ name: 'autoscaler', resources }] } } : undefined;
  const head = { role: 'head', count: 1, template: merged(template, sidecar), marks: { 'ray.io/node-type': 'head' } };
  const workers = workerGroupSpecs.map((group, index): PodSet => {
    const { groupName, replicas, minReplicas, maxReplicas, suspend } = group;
    const hosts = suspend ? 0 : group.numOfHosts;
    const most = maxReplicas === UNBOUNDED ? Number.POSITIVE_INFINITY : maxReplicas * hosts;
    return {
      role: groupName,
      count: Math.min(Math.max(replicas, minReplicas), maxReplicas) * hosts,
      range: scales && hosts > 0 ? [minReplicas * hosts, most] : undefined,
      template: at.at('workerGroupSpecs', index, 'template'),
      marks: { 'ray.io/node-type': 'worker', 'ray.io/group': groupName },
    };
  });
  const isGang =
    template.at('spec', 'schedulerName').document.value === 'volcano' ||
    GANG_LABELS.some((key) => (context.labels.get(key) ?? 'false') !== 'false');
  const minimum = scales ? workers.reduce((sum, { range }) => sum + (range?.[0] ?? 0), 1) : undefined;
  return { sets: [head, ...workers], gang: isGang ? { minimum } : undefined };
}

/** A live object's status names the cluster that it made. */
function madeAt(...path: string[]): Row['marks'] {
  return ({ name, object }) => {
    const { value } = object.at('status', ...path, 'rayClusterName').document;
    return { 'ray.io/cluster': typeof value === 'string' ? value : name };
  };
}

const group = 'ray.io';

export const RAY_ROWS: readonly Row[] = [
  row({
    group,
    kind: 'RayCluster',
    marks: madeAt(),
    spec: cluster,
    make: (spec, context) => unlessResumed(spec.suspend, context) ?? clusterPods(spec, context.spec, context),
  }),
  row({
    group,
    kind: 'RayJob',
    ends: true,
    marks: madeAt(),
    spec: z.lazy(() =>
      z.object({
        rayClusterSpec: cluster,
        clusterSelector: labels,
        submissionMode: optional(z.enum(['K8sJobMode', 'HTTPMode', 'InteractiveMode', 'SidecarMode'])),
        submitterPodTemplate: carried('template'),
        suspend: maybeFlag,
      }),
    ),
    make({ rayClusterSpec, clusterSelector, submissionMode = 'K8sJobMode', suspend }, context) {
      const { spec } = context;
      const { sets, gang }: Pods =
        clusterSelector.size > 0 ? { sets: [] } : clusterPods(rayClusterSpec, spec.at('rayClusterSpec'), context);
      const own = spec.at('submitterPodTemplate');
      const standard = { spec: { containers: [{ name: 'ray-job-submitter', resources: SUBMITTER }] } };
      const submitter = { role: 'submitter', count: 1, template: own.isSet ? own : standard, isApart: true };
      const all = sets.map((set) =>
        submissionMode === 'SidecarMode' && set === sets[0]
          ? { ...set, template: merged(set.template, standard) }
          : set,
      );
      return (
        unlessResumed(suspend, context) ?? { sets: submissionMode === 'K8sJobMode' ? [...all, submitter] : all, gang }
      );
    },
  }),
  row({
    group,
    kind: 'RayService',
    marks: madeAt('activeServiceStatus'),
    spec: z.lazy(() => z.object({ rayClusterConfig: cluster })),
    make({ rayClusterConfig }, context) {
      const pods = clusterPods(rayClusterConfig, context.spec.at('rayClusterConfig'), context);
      return { ...pods, sets: pods.sets.map((set) => ({ ...set, strategy: SIDE_BY_SIDE })) };
    },
  }),
];

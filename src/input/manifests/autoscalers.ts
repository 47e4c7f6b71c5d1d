/** HorizontalPodAutoscalers and KEDA's ScaledObjects, and the counts that they hold their workloads to. */
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import { below } from '../../model/source.js';
import type { Autoscaler, AutoscalerTarget, Workload } from '../../pod/workload.js';
import { decode } from '../text/decode.js';
import type { Document } from '../text/documents.js';
import { optional } from '../text/schemas.js';
import { listOf, maybeInteger, maybeText, orElse, textOrEmpty } from './fields.js';
import type { Identity } from './metadata.js';
import { limitReplicas } from './template.js';

const KEDA_MAX = 100;
/** What an autoscaler without metrics aims at, in percent of the CPU request. */
const DEFAULT_UTILIZATION = 80;

export const autoscalerSchema = z.lazy(() => {
  const count = optional(z.int().min(0));
  const target = z.object({ averageUtilization: maybeInteger });
  const resource = optional(z.object({ name: textOrEmpty, container: maybeText, target: optional(target) }));
  const spec = z.object({
    scaleTargetRef: optional(z.object({ kind: orElse(z.string(), 'Deployment'), name: textOrEmpty })),
    minReplicas: count,
    maxReplicas: count,
    metrics: listOf(z.object({ resource, containerResource: resource })),
    targetCPUUtilizationPercentage: maybeInteger,
    minReplicaCount: count,
    maxReplicaCount: count,
  });
  return z.object({ spec: optional(spec) });
});

/** An autoscaler, with `KIND NAMESPACE/NAME` of what it scales. */
export interface Scaling {
  readonly family: string;
  readonly autoscaler: Autoscaler;
}

export const isAutoscaler = (kind: string, group: string): boolean =>
  kind === 'HorizontalPodAutoscaler' ? !group.includes('.') : kind === 'ScaledObject' && group === 'keda.sh';

/** Undefined if it names no workload. */
export function readAutoscaler(kind: string, object: Document, { namespace, name }: Identity): Scaling | undefined {
  const { spec } = decode(autoscalerSchema, object);
  if (!spec?.scaleTargetRef) return undefined;
  const { source } = object;
  const isKeda = kind === 'ScaledObject';
  const min = isKeda ? (spec.minReplicaCount ?? 0) : (spec.minReplicas ?? 1);
  const max = isKeda ? (spec.maxReplicaCount ?? KEDA_MAX) : spec.maxReplicas;
  if (max === undefined || max < min) {
    refuse(max === undefined ? '"maxReplicas" is missing' : `the maximum of ${max} is below the minimum of ${min}`, {
      at: below(source, 'spec', isKeda ? 'maxReplicaCount' : 'maxReplicas'),
      remedy: `Set it to ${min} or more.`,
    });
  }
  const stated = spec.metrics.flatMap(({ resource, containerResource }): AutoscalerTarget[] => {
    const { name, container, target } = resource ?? containerResource ?? {};
    return name ? [{ resource: name, container, utilization: target?.averageUtilization }] : [];
  });
  const standard = { resource: 'cpu', utilization: spec.targetCPUUtilizationPercentage ?? DEFAULT_UTILIZATION };
  const targets = isKeda || spec.metrics.length > 0 ? stated : [standard];
  const family = `${spec.scaleTargetRef.kind} ${namespace}/${spec.scaleTargetRef.name}`;
  return { family, autoscaler: { kind, name, min, max, targets, source } };
}

/**
 * `scale` is the count that the autoscaler sets, which is not one of pods for a group of them; `running` is the
 * number of pods that it has come to in a cluster. A HorizontalPodAutoscaler leaves alone what was set to 0.
 */
export function autoscaled(workload: Workload, stated: Autoscaler, scale = workload.replicas, running = 0): Workload {
  if (scale === 0 && stated.kind === 'HorizontalPodAutoscaler') return workload;
  const each = scale === 0 ? 1 : workload.replicas / scale;
  const autoscaler = { ...stated, min: stated.min * each, max: stated.max * each };
  const replicas = Math.min(Math.max(running || workload.replicas, autoscaler.min), autoscaler.max);
  return { ...workload, replicas: limitReplicas(replicas, stated.source), autoscaler };
}

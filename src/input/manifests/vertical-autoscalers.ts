/** What a VerticalPodAutoscaler is allowed to change. Only a claim needs that, so it is read from the skipped object. */
import * as z from 'zod';
import type { ResourceList } from '../../model/resources.js';
import { NO_RESOURCES } from '../../model/resources.js';
import type { Source } from '../../model/source.js';
import type { Pod } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import { scalarText } from '../../util/values.js';
import { decode } from '../text/decode.js';
import { documentAt } from '../text/documents.js';
import { optional, text } from '../text/schemas.js';
import { CONTROLLER_KINDS } from './controllers.js';
import { amounts, listOf, maybeText, textOrEmpty } from './fields.js';
import { CONTENT, type Skipped, SOURCE } from './objects.js';

export const VERTICAL_AUTOSCALER = 'VerticalPodAutoscaler';
export const RESIZED: readonly string[] = ['cpu', 'memory'];

export const verticalAutoscalerSchema = z.lazy(() => {
  // Without quotes, YAML reads Off as false, which the API server refuses.
  const mode = optional(z.string('this is not text: write "Off" in quotes'));
  const policy = z.object({
    containerName: textOrEmpty,
    mode,
    minAllowed: amounts,
    maxAllowed: amounts,
    controlledResources: optional(z.array(text)),
    controlledValues: maybeText,
  });
  const spec = z.object({
    targetRef: optional(z.object({ kind: textOrEmpty, name: textOrEmpty })),
    updatePolicy: optional(z.object({ updateMode: mode })),
    resourcePolicy: optional(z.object({ containerPolicies: listOf(policy) })),
  });
  return z.object({ spec: optional(spec) });
});

export interface ContainerPolicy {
  /** Those whose requests it sets. */
  readonly resources: readonly string[];
  readonly min: ResourceList;
  readonly max: ResourceList;
  /** Otherwise a limit keeps its ratio to the request. */
  readonly keepsLimits: boolean;
}

export interface VerticalAutoscaler {
  readonly name: string;
  readonly source: Source;
  targets(pod: Pod): boolean;
  policyFor(container: string): ContainerPolicy;
}

/** Those that change pods. One that names no namespace may be applied to any. */
export function verticalAutoscalersAmong(skipped: readonly Skipped[]): VerticalAutoscaler[] {
  return skipped.flatMap(({ kind, name, [CONTENT]: value, [SOURCE]: source }): VerticalAutoscaler[] => {
    if (kind !== VERTICAL_AUTOSCALER || source?.kind !== 'field') return [];
    const { targetRef, updatePolicy, resourcePolicy } = decode(verticalAutoscalerSchema, { value, source }).spec ?? {};
    if (!targetRef || updatePolicy?.updateMode === 'Off') return [];
    const namespace = scalarText(documentAt({ value, source }, 'metadata', 'namespace').value);
    const policyNamed = (wanted: string) =>
      resourcePolicy?.containerPolicies.find(({ containerName }) => containerName === wanted);
    const targets = (pod: Pod): boolean => {
      const [own, target] = [workloadOf(pod), `${namespace || pod.namespace}/${targetRef.name}`];
      if (own.kind === 'Pod' || CONTROLLER_KINDS.includes(own.kind))
        return own.kind === targetRef.kind && own.name === target;
      // An operator's workloads are named after its resource, and the target may be either.
      return own.name === target || (own.kind === targetRef.kind && own.name.startsWith(`${target}-`));
    };
    const policyFor = (container: string): ContainerPolicy => {
      const policy = policyNamed(container) ?? policyNamed('*');
      return {
        resources:
          policy?.mode === 'Off' ? [] : RESIZED.filter((one) => policy?.controlledResources?.includes(one) ?? true),
        min: policy?.minAllowed ?? NO_RESOURCES,
        max: policy?.maxAllowed ?? NO_RESOURCES,
        keepsLimits: policy?.controlledValues === 'RequestsOnly',
      };
    };
    return [{ name, source, targets, policyFor }];
  });
}

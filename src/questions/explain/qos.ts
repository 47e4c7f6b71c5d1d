/** Why a pod has its QoS class. */
import type { Gates } from '../../model/releases.js';
import { type Location, locate } from '../../model/source.js';
import { containerPath, type PodSpec, type QosClass, type StoredPod, sourceOfField } from '../../pod/pod.js';
import { decideQos, type QosShortfall } from '../../pod/qos.js';

export interface QosExplanation {
  readonly qosClass: QosClass;
  readonly because: string;
  /** Each thing that keeps a Burstable pod from being Guaranteed. */
  readonly shortfalls: readonly { readonly text: string; readonly location?: Location }[];
}

function describe(
  spec: PodSpec,
  { container, resource, request, limit }: QosShortfall,
): QosExplanation['shortfalls'][number] {
  const who = container
    ? `${container.role === 'app' ? '' : `${container.role} `}container ${container.name}`
    : 'the pod level';
  const path = [...(container ? containerPath(spec, container) : []), 'resources'];
  if (limit.isZero) return { text: `${who} has no ${resource} limit`, location: locate(sourceOfField(spec, path)) };
  const location = locate(sourceOfField(spec, [...path, 'requests', resource]));
  return { text: `${who} requests ${request} of ${resource}, below its limit of ${limit}`, location };
}

export function explainQos({ spec, qosClass }: StoredPod, gates: Gates): QosExplanation {
  const { podLevel, shortfalls } = decideQos(spec, gates);
  const causes: Record<QosClass, string> = {
    Guaranteed: `${podLevel ? 'the pod level has' : 'every container has'} cpu and memory limits equal to its requests`,
    Burstable: 'it asks for some cpu or memory, but not with limits equal to requests throughout',
    BestEffort: `${podLevel ? 'the pod level has no' : 'no container has a'} cpu or memory request or limit`,
  };
  return {
    qosClass,
    because: `${causes[qosClass]}${podLevel ? '; where spec.resources is present, it alone decides' : ''}`,
    shortfalls: qosClass === 'Burstable' ? shortfalls.map((shortfall) => describe(spec, shortfall)) : [],
  };
}

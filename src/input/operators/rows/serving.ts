/** Argo's Rollout and Knative's Service. */
import * as z from 'zod';
import type { Strategy } from '../../../pod/workload.js';
import { quote } from '../../../util/values.js';
import { surgeAmount } from '../../manifests/controllers.js';
import { maybeFlag, maybeText, textOrEmpty } from '../../manifests/fields.js';
import { decode, reject } from '../../text/decode.js';
import { fromText, optional } from '../../text/schemas.js';
import { type Field, merged, nameOfPiece } from '../pieces.js';
import { carried, countOr, lacks, present, type Row, row, SIDE_BY_SIDE, section } from '../row.js';

const rolloutSpec = z.lazy(() =>
  z.object({
    replicas: countOr(1),
    template: carried('template'),
    workloadRef: optional(z.object({ kind: textOrEmpty, name: textOrEmpty, scaleDown: maybeText })),
    strategy: section({
      blueGreen: present(),
      canary: section({
        maxSurge: surgeAmount,
        maxUnavailable: surgeAmount,
        trafficRouting: present(),
        dynamicStableScale: maybeFlag,
      }),
    }),
  }),
);

function strategyOf({ blueGreen, canary }: z.output<typeof rolloutSpec>['strategy']): Strategy {
  const { maxSurge = '25%', maxUnavailable = '25%', trafficRouting, dynamicStableScale } = canary;
  return blueGreen || (trafficRouting && !dynamicStableScale)
    ? SIDE_BY_SIDE
    : { type: 'RollingUpdate', maxSurge, maxUnavailable };
}

const rollout = row({
  group: 'argoproj.io',
  kind: 'Rollout',
  spec: rolloutSpec,
  make({ replicas, workloadRef, strategy }, { namespace, spec, neighbours }) {
    const set = { role: 'pod', count: replicas, strategy: strategyOf(strategy) };
    if (!workloadRef) return { sets: [{ ...set, template: spec.at('template') }] };
    const { kind, name, scaleDown = 'never' } = workloadRef;
    const from = neighbours.workload(kind, namespace, name);
    if (from) return { sets: [{ ...set, borrows: { from, empties: scaleDown !== 'never' } }] };
    const holder = neighbours.object(kind, namespace, name);
    return holder ? { sets: [{ ...set, template: holder.at('template') }] } : lacks(kind, name);
  },
});

const podTemplate: Row = {
  group: '',
  kind: 'PodTemplate',
  schema: z.lazy(() => z.object({ template: carried('template') })),
  make: () => ({ none: 'it makes no pods' }),
};

const QUEUE_PROXY_CPU = '25m';

const scale = fromText((typed, context) =>
  /^\d{1,9}$/.test(typed) ? Number(typed) : reject(context, `${quote(typed)} is not a count`, 'Write it like "3".'),
);

function queueProxy(annotations: Field): object {
  const side = (name: string): Record<string, Field> =>
    Object.fromEntries(
      ['cpu', 'memory', 'ephemeral-storage'].map((resource) => [
        resource,
        annotations.at(`queue.sidecar.serving.knative.dev/${resource}-resource-${name}`),
      ]),
    );
  return {
    name: 'queue-proxy',
    resources: { requests: merged({ cpu: QUEUE_PROXY_CPU }, side('request')), limits: side('limit') },
  };
}

const knativeService = row({
  group: 'serving.knative.dev',
  kind: 'Service',
  marks: ({ name }) => ({ 'serving.knative.dev/service': name }),
  spec: z.lazy(() => z.object({ template: carried('template') })),
  make(_, { spec }) {
    const template = spec.at('template');
    const annotations = template.at('metadata', 'annotations');
    const [min = 0, initial = 1, max = 0] = ['min', 'initial', 'max'].map((bound) => {
      const spellings = ['-scale', 'Scale'].map((end) => annotations.at(`autoscaling.knative.dev/${bound}${end}`));
      const stated = spellings.find(({ isSet }) => isSet);
      return stated && decode(scale, stated.document);
    });
    const most = max || Number.POSITIVE_INFINITY;
    const own = template.at('spec', 'containers').items();
    const containers = own.map((container, index) =>
      merged(container, { name: nameOfPiece(container) || `user-container${own.length > 1 ? `-${index}` : ''}` }),
    );
    const stated = Object.keys(template.at('spec').document.value ?? {});
    const pod = { ...template.at('spec').pick(stated), containers: [...containers, queueProxy(annotations)] };
    return {
      sets: [
        {
          role: 'pod',
          count: Math.min(Math.max(min, initial), most),
          range: [min, most],
          template: own.length > 0 ? { metadata: template.at('metadata'), spec: pod } : template,
          strategy: SIDE_BY_SIDE,
        },
      ],
    };
  },
});

export const SERVING_ROWS: readonly Row[] = [rollout, podTemplate, knativeService];

/** The objects that bear on pods without making any. */

import * as z from 'zod';
import { NO_RESOURCES } from '../../model/resources.js';
import type { Source } from '../../model/source.js';
import type { NodeObject } from '../../pod/node-object.js';
import type { ClusterObjects } from '../../pod/objects.js';
import { WORKLOADS_ALLOWED } from '../../pod/openshift.js';
import type { Labels } from '../../pod/scheduling.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { mapOf, optional, resourceList } from '../text/schemas.js';
import { DEVICE_KINDS } from './device-objects.js';
import { amounts, labels, listOf, maybeInteger, maybeText, NO_LABELS, orElse, texts } from './fields.js';
import { forKinds } from './listed.js';
import type { Identity } from './metadata.js';
import { nodeObjectSchema, readNodeObject } from './node-object.js';
import { infrastructure, network, profileHead, readNetwork } from './openshift-objects.js';
import { labelSelector, SET_OPERATORS, tolerations } from './scheduling.js';
import { STORAGE_KINDS } from './storage-objects.js';

export interface Collections extends ClusterObjects {
  readonly nodes: readonly NodeObject[];
}

export type Collection = keyof Collections;

/** What every object has. */
interface Header extends Identity {
  readonly labels: Labels;
  readonly source: Source;
}

// Lazy, because most runs have none of these objects and building a schema costs start-up time.
const limitRange = z.lazy(() =>
  z.object({
    spec: z.strictObject({
      limits: listOf(
        z.strictObject({
          type: z.enum(['Container', 'Pod', 'PersistentVolumeClaim']),
          min: amounts,
          max: amounts,
          default: amounts,
          defaultRequest: amounts,
          maxLimitRequestRatio: amounts,
        }),
      ),
    }),
  }),
);

const scopeName = z.enum([
  'BestEffort',
  'NotBestEffort',
  'Terminating',
  'NotTerminating',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
]);
const scopeExpression = z.object({ scopeName, operator: z.enum(SET_OPERATORS), values: texts });

const resourceQuota = z.lazy(() =>
  z.object({
    spec: optional(
      z.strictObject({
        hard: amounts,
        scopes: listOf(scopeName),
        scopeSelector: optional(z.object({ matchExpressions: listOf(scopeExpression) })),
      }),
    ),
    status: optional(z.object({ hard: optional(resourceList), used: optional(resourceList) })),
  }),
);

const priorityClass = z.lazy(() =>
  z.object({
    value: orElse(z.int(), 0),
    globalDefault: orElse(z.boolean(), false),
    preemptionPolicy: optional(z.enum(['PreemptLowerPriority', 'Never'])),
  }),
);

const runtimeClass = z.lazy(() =>
  z.object({
    handler: maybeText,
    overhead: optional(z.strictObject({ podFixed: amounts })),
    scheduling: optional(z.strictObject({ nodeSelector: labels, tolerations })),
  }),
);

const countOrPercentage = optional(
  z.union([z.int().min(0), z.string().regex(/^\d{1,3}%$/, 'expected a count or a percentage, such as 2 or "50%"')]),
);

const disruptionBudget = z.lazy(() =>
  z.object({
    spec: optional(
      z.object({
        selector: optional(labelSelector),
        minAvailable: countOrPercentage,
        maxUnavailable: countOrPercentage,
      }),
    ),
    status: optional(z.object({ disruptionsAllowed: maybeInteger, disruptedPods: optional(mapOf(z.unknown())) })),
  }),
);

const service = z.lazy(() => z.object({ spec: optional(z.object({ selector: labels })) }));

const CLAIM_KINDS = { ...DEVICE_KINDS, ...STORAGE_KINDS };

/** What each reader looks at, beside the metadata. */
export const CLUSTER_OBJECT_SCHEMAS: Readonly<Record<Collection, z.ZodType>> = {
  limitRanges: limitRange,
  resourceQuotas: resourceQuota,
  priorityClasses: priorityClass,
  runtimeClasses: runtimeClass,
  podDisruptionBudgets: disruptionBudget,
  namespaces: z.never(),
  services: service,
  networks: network,
  profiles: profileHead,
  partitioning: infrastructure,
  nodes: nodeObjectSchema,
  ...forKinds(CLAIM_KINDS, ({ schema }) => schema),
};

type Readers = { readonly [Name in Collection]: (object: Document, header: Header) => Collections[Name][number] };

const READERS: Readers = {
  limitRanges: (object, { namespace, name, source }) => ({
    namespace,
    name,
    source,
    ...decode(limitRange, object).spec,
  }),
  resourceQuotas(object, { namespace, name, source }) {
    const { spec, status } = decode(resourceQuota, object);
    const expressions = spec?.scopeSelector?.matchExpressions ?? [];
    const scopes = [
      ...(spec?.scopes ?? []).map((key) => ({ key, operator: 'Exists', values: [] })),
      ...expressions.map(({ scopeName, operator, values }) => ({ key: scopeName, operator, values })),
    ];
    return { namespace, name, source, hard: status?.hard ?? spec?.hard ?? NO_RESOURCES, used: status?.used, scopes };
  },
  priorityClasses: (object, { name, source }) => ({ name, source, ...decode(priorityClass, object) }),
  runtimeClasses(object, { name, source }) {
    const {
      handler,
      overhead,
      scheduling = { nodeSelector: NO_LABELS, tolerations: [] },
    } = decode(runtimeClass, object);
    return { name, source, handler, overhead: overhead?.podFixed, ...scheduling };
  },
  podDisruptionBudgets(object, { namespace, name, source }) {
    const { spec, status } = decode(disruptionBudget, object);
    const disruptedPods = [...(status?.disruptedPods?.keys() ?? [])];
    return { namespace, name, source, ...spec, disruptionsAllowed: status?.disruptionsAllowed, disruptedPods };
  },
  namespaces: (object, { name, source, labels }) => ({
    name,
    source,
    labels: new Map([...labels, ['kubernetes.io/metadata.name', name]]),
    allowsManagement: documentAt(object, 'metadata', 'annotations', WORKLOADS_ALLOWED).value === 'management',
  }),
  services: (object, { namespace, name, source }) => ({
    namespace,
    name,
    source,
    selector: decode(service, object).spec?.selector ?? NO_LABELS,
  }),
  networks: readNetwork,
  profiles: (object, { name, source }) => ({ name, source, value: object.value, ...decode(profileHead, object).spec }),
  partitioning: (object) => ({ isOn: decode(infrastructure, object).status?.cpuPartitioning === 'AllNodes' }),
  nodes: readNodeObject,
  ...(forKinds(CLAIM_KINDS, ({ read }) => read) as Pick<Readers, keyof typeof CLAIM_KINDS>),
};

const COLLECTIONS = new Map<string, Collection>([
  ['LimitRange', 'limitRanges'],
  ['ResourceQuota', 'resourceQuotas'],
  ['PriorityClass', 'priorityClasses'],
  ['RuntimeClass', 'runtimeClasses'],
  ['PodDisruptionBudget', 'podDisruptionBudgets'],
  ['Namespace', 'namespaces'],
  ['Service', 'services'],
  ['NetworkAttachmentDefinition', 'networks'],
  ['SriovNetwork', 'networks'],
  ['PerformanceProfile', 'profiles'],
  ['Infrastructure', 'partitioning'],
  ['Node', 'nodes'],
  ...Object.entries(CLAIM_KINDS).map(([name, { kind }]) => [kind, name as Collection] as const),
]);

export const CLUSTER_OBJECT_KINDS: readonly string[] = [...COLLECTIONS.keys()];

export interface ClusterObject {
  readonly collection: Collection;
  readonly object: Collections[Collection][number];
}

/** Undefined if `kind` is none of these. */
export function readClusterObject(kind: string, document: Document, header: Header): ClusterObject | undefined {
  const collection = COLLECTIONS.get(kind);
  return collection && { collection, object: READERS[collection](document, header) };
}

export function collect(objects: readonly ClusterObject[]): Collections {
  const membersOf = (name: Collection): unknown[] =>
    objects.filter(({ collection }) => collection === name).map(({ object }) => object);
  return Object.fromEntries([...COLLECTIONS.values()].map((name) => [name, membersOf(name)])) as unknown as Collections;
}

/** Kubernetes objects with only the fields that cgplan reads. */

import * as z from 'zod';
import type { FieldPath } from '../../model/source.js';
import { isOpenShiftAnnotation } from '../../pod/openshift.js';
import { symptomIn } from '../../pod/symptoms.js';
import { isMap, scalarText } from '../../util/values.js';
import { PERFORMANCE_PROFILE } from '../kubelet/formats/performance-profile.js';
import { autoscalerSchema } from '../manifests/autoscalers.js';
import { POD_GROUP_ANNOTATIONS } from '../manifests/bearings.js';
import { CLUSTER_OBJECT_SCHEMAS, type Collection } from '../manifests/cluster-objects.js';
import { CONTROLLER_KINDS } from '../manifests/controllers.js';
import { COUNT_FIELDS, signOfPods } from '../manifests/custom-resources.js';
import { isFromResource, resourceVariable } from '../manifests/downward.js';
import type { Entry } from '../manifests/entries.js';
import { EntryReader, HELM_HOOK } from '../manifests/entries.js';
import { fieldsOfEvent } from '../manifests/events.js';
import { objectsOf } from '../manifests/lists.js';
import { metadata } from '../manifests/metadata.js';
import { Notes } from '../manifests/notes.js';
import { withTriggeredImages } from '../manifests/openshift.js';
import { STATIC_ANNOTATIONS } from '../manifests/pod.js';
import { SPEC_FIELDS } from '../manifests/spec.js';
import { CRIO_TUNING } from '../manifests/spec-warnings.js';
import { isUnready, podStatus, tellsOfTrouble } from '../manifests/status.js';
import { STORAGE_ANNOTATIONS, volumeClaimSpec } from '../manifests/storage-objects.js';
import { WRAPS_WORKLOADS } from '../manifests/unmodelled.js';
import { VERTICAL_AUTOSCALER, verticalAutoscalerSchema } from '../manifests/vertical-autoscalers.js';
import { operatorStatus } from '../operators/read.js';
import { CARRIED, type Row } from '../operators/row.js';
import { rowFor } from '../operators/table.js';
import { isOperatorRule } from '../own/operator-rule.js';
import type { Document } from '../text/documents.js';
import { prunedAboutNodes } from './reports.js';
import { type Fields, fieldsNamed, fieldsOf, kept, type Shape, whole } from './shape.js';

/** Those that Istio's injector and the operators in the table go by. */
const OPERATORS_ANNOTATIONS =
  /^(sidecar\.istio\.io\/(inject|status|nativeSidecar|proxy(CPU|Memory)(Limit)?)|inject\.istio\.io\/templates|autoscaling\.knative\.dev\/\w+(-s|S)cale|queue\.sidecar\.serving\.knative\.dev\/.*|.*\.sigs\.k8s\.io\/exclusive-topology|cnpg\.io\/hibernation|strimzi\.io\/node-pools)$/;

const bearsOnPods = (name: string): boolean => OPERATORS_ANNOTATIONS.test(name) || POD_GROUP_ANNOTATIONS.includes(name);

function annotations(all: unknown): unknown {
  const names = Object.keys(all ?? {}).filter(
    (name) =>
      STATIC_ANNOTATIONS.includes(name) ||
      STORAGE_ANNOTATIONS.includes(name) ||
      name === HELM_HOOK ||
      CRIO_TUNING.test(name) ||
      bearsOnPods(name) ||
      isOpenShiftAnnotation(name),
  );
  return names.length > 0 ? kept(all, fieldsNamed(names)) : undefined;
}

const METADATA: Fields = { ...fieldsOf(metadata), annotations };

/** The rest of a provider's id names an account and a machine. */
const nodeSpec = (): Fields => ({
  ...fieldsOf(fieldsOf(CLUSTER_OBJECT_SCHEMAS.nodes)?.spec as z.ZodType),
  providerID: (id) => /^\w+:\/\//.exec(scalarText(id))?.[0],
});

/** Of any source but an emptyDir or a claim, only its type is read. */
function volume(stated: unknown): unknown {
  const sources = Object.keys(stated ?? {}).map((type) => [type, (source: unknown) => (source === null ? null : {})]);
  return kept(stated, { ...Object.fromEntries(sources), ...fieldsOf(SPEC_FIELDS.volumes) });
}

function variables(all: unknown): unknown {
  const read = [all].flat().filter(isFromResource);
  return read.length > 0 ? kept(read, resourceVariable) : undefined;
}

const CONTAINER: Fields = { ...fieldsOf(SPEC_FIELDS.containers), env: variables };

/** What these conditions' messages say is Kubernetes' own wording. Others can quote anything. */
const conditions = (all: unknown): unknown =>
  [all].flat().flatMap((one) => {
    if (tellsOfTrouble(one)) return [kept(one, fieldsNamed(['type', 'status', 'reason', 'message']))];
    return isUnready(one) ? [{ type: 'Ready', status: 'False' }] : [];
  });

const ENDING: Fields = { ...fieldsNamed(['reason', 'exitCode', 'startedAt', 'finishedAt']), message: symptomIn };
const STATE: Fields = { waiting: ENDING, terminated: ENDING };

function containerStatuses(all: unknown): unknown {
  const list = fieldsOf(podStatus)?.containerStatuses as z.ZodType;
  return kept(all, { ...fieldsOf(list), state: STATE, lastState: STATE });
}

const status = (stated: unknown): unknown =>
  kept(stated, {
    ...fieldsOf(podStatus),
    conditions,
    containerStatuses,
    initContainerStatuses: containerStatuses,
    message: (text) => (isMap(stated) && stated.reason ? text : undefined),
  });

const POD_SPEC: Fields = {
  ...SPEC_FIELDS,
  initContainers: CONTAINER,
  containers: CONTAINER,
  nodeName: whole,
  volumes: (volumes) => (Array.isArray(volumes) ? volumes.map(volume) : undefined),
};

const TEMPLATE_METADATA: Fields = { labels: whole, annotations };
const POD_PARTS: Fields = {
  ...POD_SPEC,
  ...TEMPLATE_METADATA,
  template: { metadata: TEMPLATE_METADATA, spec: POD_SPEC },
  metadata: TEMPLATE_METADATA,
  spec: POD_SPEC,
};

/** What a row reads. Of a field that it carries into a pod, that is what is read there. */
function shapeOfRow(schema: Shape): Shape {
  if (!(schema instanceof z.ZodType)) return schema;
  const [carried = whole, fields] = [POD_PARTS[CARRIED.get(schema) ?? ''], fieldsOf(schema)];
  const own = fields && Object.fromEntries(Object.entries(fields).map(([key, inner]) => [key, shapeOfRow(inner)]));
  const isFields = typeof carried === 'object' && !(carried instanceof z.ZodType);
  const shape: Shape = own ? { ...(isFields && carried), ...own } : carried;
  return (value) => kept(value, shape);
}

/** What a built-in controller states beside its template. */
const PLAN: Fields = {
  ...fieldsNamed(['replicas', 'parallelism', 'completions', 'selector', 'ordinals', 'podManagementPolicy', 'paused']),
  ...Object.fromEntries(
    ['strategy', 'updateStrategy'].map((name) => [
      name,
      {
        ...fieldsNamed(['type', 'rollingUpdate']),
        rollingParams: fieldsNamed(['maxSurge', 'maxUnavailable']),
      },
    ]),
  ),
  volumeClaimTemplates: { metadata: { name: whole }, spec: volumeClaimSpec },
};

const only =
  (type: string): Shape =>
  (value) =>
    typeof value === type ? value : undefined;
const COUNTS: Fields = Object.fromEntries([...COUNT_FIELDS, 'size'].map((name) => [name, only('number')]));
/** What counts and names the templates of a custom resource. */
const OPERATOR_PLAN: Fields = {
  ...COUNTS,
  name: only('string'),
  groupName: only('string'),
  leaderTemplate: (template) => (template ? {} : undefined),
};

/** The pod specs at the ends of `paths`, and `plan` of each map on the way. A list keeps its length. */
function towards(paths: readonly FieldPath[], plan: Fields): (value: unknown) => unknown {
  if (paths.some(({ length }) => length === 0)) return (spec) => kept(spec, POD_SPEC);
  const below = (key: string | number): Shape =>
    towards(
      paths.filter(([first]) => first === key).map((path) => path.slice(1)),
      plan,
    );
  const keys = new Set(paths.flatMap((path) => path.slice(0, 1)));
  const holder: Fields = paths.some(({ length }) => length === 1) ? { metadata: TEMPLATE_METADATA } : {};
  return (value) =>
    Array.isArray(value)
      ? value.map((item, index) => (keys.has(index) ? kept(item, below(index)) : {}))
      : kept(value, { ...plan, ...holder, ...Object.fromEntries([...keys].map((key) => [key, below(key)])) });
}

/** The first thing below `value` that `sign` makes something of, with the keys that lead to it. */
function firstSign(value: unknown, sign: (value: unknown) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of Object.entries(value)) {
    const found = sign(item) ?? firstSign(item, sign);
    if (found !== undefined) return Array.isArray(value) ? [found] : { [key]: found };
  }
  return undefined;
}

/** The sign by which an unknown resource seems to make pods, without its value. */
function bareSign({ value }: Document): unknown {
  const { path = [], standIn } = signOfPods(isMap(value) && value.spec) ?? {};
  const inside = (inner: unknown, key: string | number): unknown =>
    typeof key === 'number' ? [...Array<object>(key).fill({}), inner] : { [key]: inner };
  return { spec: path.reduceRight(inside, standIn) };
}

const signOfWorkload = (value: unknown): unknown =>
  isMap(value) && isMap(value.spec) && ['Pod', ...CONTROLLER_KINDS].includes(scalarText(value.kind))
    ? { kind: value.kind, spec: {} }
    : undefined;

export const clusterObjectFields = (collection: Collection): Fields => ({
  ...fieldsNamed(['apiVersion', 'kind']),
  metadata: METADATA,
  ...fieldsOf(CLUSTER_OBJECT_SCHEMAS[collection]),
  ...(collection === 'nodes' && { spec: nodeSpec() }),
});

/** An object that is skipped with a warning keeps the cause of it. Undefined for one that plays no part. */
function bodyOf({ kind, workloads, clusterObject, event, caveat, doubt, scaling }: Entry, document: Document): unknown {
  const { value, source } = document;
  if (clusterObject?.collection === 'profiles') return PERFORMANCE_PROFILE.prune(document);
  if (clusterObject) return kept(value, clusterObjectFields(clusterObject.collection));
  if (scaling) return kept(value, autoscalerSchema);
  if (kind === VERTICAL_AUTOSCALER && caveat) return kept(value, verticalAutoscalerSchema);
  if (doubt && !workloads) return bareSign(document);
  if (event) return fieldsOfEvent(event);
  if (caveat === WRAPS_WORKLOADS) return firstSign(value, signOfWorkload);
  if (!workloads) return caveat && {};
  if (kind === 'Pod') return kept(value, { spec: POD_SPEC, status });
  const paths = workloads.map(({ template: { spec } }) =>
    spec.source.kind === 'field' ? spec.source.path.slice(source.path.length + 1) : [],
  );
  const plan = CONTROLLER_KINDS.includes(kind) ? { ...OPERATOR_PLAN, ...PLAN } : OPERATOR_PLAN;
  return kept(withTriggeredImages(document).value, { spec: towards(paths, plan) });
}

/** The objects in a document that reads without a fault, with Lists and Templates unwrapped. */
export function prunedObjects(document: Document, rows: readonly Row[] = []): unknown[] {
  const reader = new EntryReader(new Notes([]));
  return [...objectsOf(document)].flatMap((object) => {
    if ('severity' in object) return [];
    const { kind, group, document: own } = object;
    if (isOperatorRule(own)) return [kept(own.value, fieldsNamed(['apiVersion', 'kind', 'spec']))];
    const row = rowFor(kind, group, rows);
    const about = row ? undefined : prunedAboutNodes(own, kind, group);
    if (about) return [about];
    const body = row
      ? {
          ...(kept(own.value, shapeOfRow(row.schema)) as object),
          ...(kept(own.value, { status: operatorStatus }) as object),
        }
      : bodyOf(reader.read(object), own);
    if (kind === 'Event') return body ? [{ apiVersion: 'v1', kind, ...body }] : [];
    const head = kept(own.value, { apiVersion: only('string'), metadata: METADATA }) as object;
    return body ? [{ apiVersion: group ? `${group}/v1` : 'v1', kind, ...head, ...body }] : [];
  });
}

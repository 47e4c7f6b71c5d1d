/** Reads one object of any kind. */

import * as z from 'zod';
import { InputError, type Problem, refuse } from '../../model/diagnostic.js';
import { below, printPath, type Source } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import type { ClusterEvent } from '../../pod/events.js';
import type { Labels } from '../../pod/scheduling.js';
import { isMap, quote } from '../../util/values.js';
import { Field } from '../operators/pieces.js';
import { type Operation, operate } from '../operators/read.js';
import type { Neighbours, Row } from '../operators/row.js';
import { isConfiguration, rowFor } from '../operators/table.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { attempt } from './attempt.js';
import { isAutoscaler, readAutoscaler, type Scaling } from './autoscalers.js';
import { CLUSTER_OBJECT_KINDS, type ClusterObject, readClusterObject } from './cluster-objects.js';
import { CONTROLLER_KINDS, isFinishedJob, readController } from './controllers.js';
import { guessWorkloads, isNamedLikeWorkload, signOfPods } from './custom-resources.js';
import { DRIVER_ALLOCATED } from './device-objects.js';
import { readEvent } from './events.js';
import { NO_LABELS } from './fields.js';
import type { TypedObject } from './lists.js';
import { controllerOf, type Identity, identify, type Metadata, metadata, type Reading } from './metadata.js';
import type { Notes } from './notes.js';
import { isDeploymentConfig, withTriggeredImages } from './openshift.js';
import { isOpenShiftObject } from './openshift-objects.js';
import { fullnessOf, PodReader } from './pod.js';
import { type Caveat, CONFIGURES_KUBELET, caveatFor, WRAPS_WORKLOADS } from './unmodelled.js';

/** What an object gave: workloads, a cluster object, or a reason to skip it. */
export interface Entry extends Identity, Operation {
  readonly kind: string;
  readonly group: string;
  readonly source: Source;
  /** Only a live object has one. */
  readonly uid?: string | undefined;
  readonly controllerUid?: string | undefined;
  readonly owners?: Metadata['ownerReferences'];
  readonly scaling?: Scaling;
  readonly clusterObject?: ClusterObject;
  readonly event?: ClusterEvent | undefined;
  /** An object that tells of nodes, which others read. */
  readonly ofNodes?: Document;
  /** As `fullnessOf` ranks it. */
  readonly fullness?: number;
  /** The warning that it deserves for being skipped. */
  readonly caveat?: Caveat;
}

type Content = Operation & Pick<Entry, 'clusterObject' | 'scaling' | 'caveat' | 'ofNodes'>;

/** What an operator's object is read with. */
export interface Surroundings {
  /** The user's own. */
  readonly rows: readonly Row[];
  readonly neighbours: Neighbours;
}

const ALONE: Surroundings = { rows: [], neighbours: { object: () => undefined, workload: () => undefined } };

export const NOT_KNOWN = 'its kind is not known, and it shows no sign of making pods';
const TEACH = 'Say what it makes in an OperatorRule (docs/operators.md), or pass its pods in its place.';

const MAKES_NO_PODS: Content = { skipped: 'it makes no pods' };
const skippedWith = (caveat: Caveat): Content => ({ skipped: caveat.why, caveat });

/** Stands in when the metadata cannot be read, so that the faults of the rest are found too. */
const UNNAMED: Identity = { namespace: 'default', name: 'unnamed' };

const header = z.object({ metadata });

/** The groups of custom resources have a dot, and nearly all that end in `k8s.io` are Kubernetes' own. */
const isBuiltIn = ({ kind, group }: Pick<TypedObject, 'kind' | 'group'>): boolean =>
  !group.includes('.') ||
  (group.endsWith('.k8s.io') &&
    !/^Gateway\.gateway\.|\.(sparkoperator|agents|app)\.k8s\.io$/.test(`${kind}.${group}`)) ||
  isDeploymentConfig(kind, group) ||
  isOpenShiftObject(kind, group);

/** Whether other objects can bear on how it is read. */
export const needsSurroundings = (object: TypedObject): boolean =>
  !isBuiltIn(object) || (object.kind !== 'Pod' && rowFor(object.kind, object.group) !== undefined);

const isRead = (kind: string): boolean => CONTROLLER_KINDS.includes(kind) || CLUSTER_OBJECT_KINDS.includes(kind);

/** Whether objects of this kind are read, pods and events aside. A live cluster is asked for just these. */
export const readsKind = (kind: string, group: string): boolean =>
  (isBuiltIn({ kind, group }) && isRead(kind)) || isAutoscaler(kind, group) || rowFor(kind, group) !== undefined;

/** Short kinds are near one another, as `Role` is to `Node`. From this length, none is near another. */
const DISTINCTIVE_LENGTH = 9;

/** Skipping `kind: Deploymnet` as an object that makes no pods would hide its pods. */
function refuseMisspeltKind({ kind, document }: TypedObject): void {
  const holdsPods = ['containers', 'template', 'jobTemplate'].some(
    (key) => documentAt(document, 'spec', key).value !== undefined,
  );
  const letters = kind.normalize('NFKC').replace(/[^A-Za-z0-9]/g, '');
  const isList = Array.isArray(documentAt(document, 'items').value);
  const meant = isList ? 'List' : nearest(letters, ['Pod', ...CONTROLLER_KINDS, ...CLUSTER_OBJECT_KINDS]);
  if (meant === undefined) return;
  if (isList || holdsPods || meant.length >= DISTINCTIVE_LENGTH || meant.toLowerCase() === letters.toLowerCase()) {
    refuse(`unknown kind ${quote(kind)}`, { at: below(document.source, 'kind'), remedy: `Did you mean "${meant}"?` });
  }
}

/** Whether a whole workload lies somewhere inside, as in an AdmissionReview, or a List whose `items` are misnamed. */
function holdsWorkload(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const isWorkload = (inner: unknown): boolean =>
    isMap(inner) && isMap(inner.spec) && ['Pod', ...CONTROLLER_KINDS].includes(inner.kind as string);
  return Object.values(value).some((inner) => isWorkload(inner) || holdsWorkload(inner));
}

const withoutPods = ({ document }: TypedObject): Content =>
  holdsWorkload(document.value) ? skippedWith(WRAPS_WORKLOADS) : MAKES_NO_PODS;

export const HELM_HOOK = 'helm.sh/hook';

/** `helm template` prints these, and no install or upgrade makes them. A live one is there all the same. */
function isHelmTest({ kind, document: { value } }: TypedObject): boolean {
  const stated = (kind === 'Pod' || kind === 'Job') && isMap(value) && value.metadata;
  const hooks = isMap(stated) && !stated.uid && isMap(stated.annotations) && stated.annotations[HELM_HOOK];
  return typeof hooks === 'string' && hooks.split(',').every((hook) => /^\s*test(-success)?\s*$/.test(hook));
}

/** Why an object is skipped for its kind alone, if it is. */
function unreadContent(object: TypedObject): Content | undefined {
  const { kind, group } = object;
  if (documentAt(object.document, 'apiVersion').value === DRIVER_ALLOCATED)
    return { skipped: 'its driver, not the scheduler, allocates it' };
  if ((isBuiltIn(object) && isRead(kind)) || isAutoscaler(kind, group)) return undefined;
  const caveat = caveatFor(kind, group);
  if (caveat) return { ...skippedWith(caveat), ...(caveat === CONFIGURES_KUBELET && { ofNodes: object.document }) };
  if (kind === 'NodeResourceTopology') return { ofNodes: object.document };
  if (kind === 'NodePool' && group === 'karpenter.sh')
    return { skipped: 'it is configuration', ofNodes: object.document };
  if (!isBuiltIn(object)) return isConfiguration(kind, group) ? { skipped: 'it is configuration' } : undefined;
  refuseMisspeltKind(object);
  return withoutPods(object);
}

function entryOf(
  { kind, group, document }: TypedObject,
  { namespace, name }: Identity,
  stated: Metadata,
  content: Content,
): Entry {
  return {
    kind,
    group,
    namespace,
    name,
    source: document.source,
    uid: stated.uid,
    fullness: fullnessOf(stated.annotations),
    controllerUid: controllerOf(stated)?.uid,
    owners: stated.ownerReferences,
    ...content,
  };
}

/** Nothing but its name is read, so no fault in such an object is an error. */
function skippedEntry({ kind, group, document }: TypedObject, content: Content): Entry {
  const name = documentAt(document, 'metadata', 'name').value;
  return {
    kind,
    group,
    namespace: '',
    name: typeof name === 'string' ? name : '',
    source: document.source,
    ...content,
  };
}

export class EntryReader implements Reading {
  private readonly pods = new PodReader(this);
  private readonly generated = new Map<string, number>();

  constructor(
    readonly notes: Notes,
    readonly namespace?: Reading['namespace'],
  ) {}

  generatedName(prefix: string): string {
    const index = this.generated.get(prefix) ?? 0;
    this.generated.set(prefix, index + 1);
    return `${prefix}${index}`;
  }

  read(object: TypedObject, { rows, neighbours }: Surroundings = ALONE): Entry {
    const { kind, group, document } = object;
    if (isHelmTest(object)) return skippedEntry(object, { skipped: 'only `helm test` makes it' });
    if (kind === 'Pod' && isBuiltIn(object)) {
      const { pod, metadata: stated } = this.pods.read(document);
      const workload = { kind, namespace: pod.namespace, name: pod.name, replicas: 1, template: pod };
      return entryOf(object, pod, stated, { workloads: [workload] });
    }
    if (kind === 'Event' && isBuiltIn(object))
      return { kind, group: '', namespace: '', name: '', source: document.source, event: readEvent(document) };
    const row = rowFor(kind, group, rows);
    const unread = row ? undefined : unreadContent(object);
    if (unread) return skippedEntry(object, unread);
    const problems: Problem[] = [];
    const stated = attempt(problems, () => decode(header, document).metadata);
    const identity = stated ? identify(stated, document.source, this) : UNNAMED;
    const { labels = NO_LABELS, annotations = NO_LABELS } = stated ?? {};
    const content = attempt(problems, () => {
      if (!row) return this.contentOf(object, identity, labels);
      const whole = new Field(document);
      const context = { ...identity, labels, annotations, neighbours, object: whole, spec: whole.at('spec') };
      return operate(row, context, this.notes);
    });
    if (!stated || !content) throw new InputError(problems);
    return entryOf(object, identity, stated, content);
  }

  private unknownContent({ kind, document }: TypedObject, identity: Identity): Content {
    const doubted = (why: string): Content => ({ operated: {}, doubt: { why, remedy: TEACH } });
    const workloads = guessWorkloads(kind, document, identity, this.notes);
    if (workloads.length > 0)
      return { workloads, ...doubted('its kind is not known, so they are a guess from its templates') };
    const sign = signOfPods(documentAt(document, 'spec').value);
    if (sign) return doubted(`its kind is not known, and spec.${printPath(sign.path)} suggests that it makes some`);
    if (holdsWorkload(document.value)) return skippedWith(WRAPS_WORKLOADS);
    return isNamedLikeWorkload(kind)
      ? doubted('its kind is not known, and is named like one that makes some')
      : { skipped: NOT_KNOWN };
  }

  private contentOf(object: TypedObject, identity: Identity, labels: Labels): Content {
    const { kind, group, document } = object;
    if (isAutoscaler(kind, group)) {
      const scaling = readAutoscaler(kind, document, identity);
      return scaling ? { scaling } : { skipped: 'it names nothing to scale' };
    }
    if (!isBuiltIn(object)) return this.unknownContent(object, identity);
    if (isFinishedJob(kind, document)) return { skipped: 'it has finished' };
    const workload = readController(kind, withTriggeredImages(document), identity, this.notes);
    if (workload) return { workloads: [workload] };
    return { clusterObject: readClusterObject(kind, document, { ...identity, labels, source: document.source }) };
  }
}

/** From documents to single objects, each with its kind. */

import { dirname } from 'pathe';
import { type Problem, problem } from '../../model/diagnostic.js';
import { describeDocument, isMap } from '../../util/values.js';
import { failureIn } from '../server-errors.js';
import { type Document, documentAt } from '../text/documents.js';
import { isKustomizationFile } from '../text/rendered.js';
import { attempt } from './attempt.js';
import { isTemplate, processTemplate } from './openshift.js';

export interface TypedObject {
  readonly kind: string;
  /** The API group: `apps` for `apps/v1`, empty for `v1`. */
  readonly group: string;
  readonly document: Document;
}

/** The API serves the items of a `PodList` without a kind of their own. */
interface Inherited extends Pick<TypedObject, 'kind' | 'group'> {
  /** A Template that another one makes is only stored. */
  readonly inTemplate?: boolean;
}
const UNKNOWN: Inherited = { kind: '', group: '' };

function notAnObject(document: Document): Problem {
  const { value, source } = document;
  if (!isMap(value)) {
    const remedy = 'Pass manifests in YAML or JSON. If this came from kubectl, add `-o yaml`.';
    return problem(`expected a Kubernetes object, but found ${describeDocument(value)}`, { at: source, remedy });
  }
  if (value['LAST DEPLOYED'] !== undefined) {
    const remedy = 'Give the output of `helm template`, or of `helm get manifest RELEASE`.';
    return problem("this is Helm's report on a release, not a manifest", { at: source, remedy });
  }
  if (isKustomizationFile(source.document.file)) {
    const remedy = `Name its folder, ${dirname(source.document.file)}, to have it built. In a fixture, write {kustomize: FOLDER}.`;
    return problem('this is a kustomization, not a manifest', { at: source, remedy });
  }
  if (isMap(value.data) && value.data.resultType !== undefined) {
    const remedy = 'Put --usage before each file of measured usage.';
    return problem('this is a reply of Prometheus, not a manifest', { at: source, remedy });
  }
  const remedy =
    value.metadata === undefined && value.spec === undefined
      ? "Pass only manifests. For Helm's values, name the chart's folder, and then -f and this file."
      : 'Add it, as in "kind: Deployment".';
  return problem('this is not a Kubernetes object: "kind" is missing', { at: source, remedy });
}

function* itemsOf(list: Document, items: readonly unknown[], inherited: Inherited): Generator<TypedObject | Problem> {
  for (const item of list.items ?? []) yield* objectsOf(item, inherited);
  for (const index of items.keys()) {
    if (items[index] !== null) yield* objectsOf(documentAt(list, index), inherited);
  }
}

function* objectsOfTemplate(template: Document): Generator<TypedObject | Problem> {
  const problems: Problem[] = [];
  const objects = attempt(problems, () => processTemplate(template));
  yield* objects ? objectsOf(objects, { ...UNKNOWN, inTemplate: true }) : problems;
}

/** Unwraps Lists, OpenShift's Templates, and plain lists such as `jq .items` prints. What is no object comes as a problem. */
export function* objectsOf(document: Document, inherited: Inherited = UNKNOWN): Generator<TypedObject | Problem> {
  const { value } = document;
  if (Array.isArray(value)) return yield* itemsOf(document, value, inherited);
  const failure = failureIn(document);
  if (failure) return yield failure;
  if (!isMap(value)) return yield notAnObject(document);
  const { apiVersion, items } = value;
  const kind = (typeof value.kind === 'string' && value.kind) || inherited.kind;
  const group =
    typeof apiVersion === 'string' ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))) : inherited.group;
  if ((kind === '' || kind.endsWith('List')) && (Array.isArray(items) || items === null)) {
    return yield* itemsOf({ ...document, ...documentAt(document, 'items') }, items ?? [], {
      ...inherited,
      kind: kind.slice(0, -'List'.length),
      group,
    });
  }
  if (isTemplate(kind, group) && !inherited.inTemplate) return yield* objectsOfTemplate(document);
  yield kind === '' ? notAnObject(document) : { kind, group, document };
}

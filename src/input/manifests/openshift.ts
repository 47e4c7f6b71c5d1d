/** What OpenShift does to objects before Kubernetes sees them: `oc process`, and image triggers. */
import * as z from 'zod';
import { readAll, refuse } from '../../model/diagnostic.js';
import { below, type FieldPath } from '../../model/source.js';
import { isMap, scalarText } from '../../util/values.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt, parseDocument } from '../text/documents.js';
import { placedAt } from '../text/placed.js';
import { optional, text } from '../text/schemas.js';
import { CLUSTER_OBJECT_KINDS } from './cluster-objects.js';
import { signOfPods } from './custom-resources.js';
import { labels, listOf, maybeFlag, maybeText } from './fields.js';

const template = z.lazy(() =>
  z.object({
    objects: z.array(z.unknown()),
    labels,
    parameters: listOf(
      z.object({
        name: text,
        value: optional(z.union([z.boolean().transform(String), text])),
        generate: maybeText,
        required: maybeFlag,
      }),
    ),
  }),
);

type Parameter = z.output<typeof template>['parameters'][number];

const AS_TEXT = /\$\{(\w+)\}/g;
const AS_JSON = /^\$\{\{(\w+)\}\}$/;
const JSON_VALUE = /^\s*(?:[{["]|(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)\s*$)/;

/** Fields whose values change no answer, so that a password or a host name need not be known. */
const UNREAD =
  /^(env|envFrom|command|args|image|annotations|triggers|lifecycle|volumeMounts|secret|configMap|\w+Probe)$/;
/** Fields that cannot be empty, nor hold the random text of a generated parameter. */
const AMOUNTS = /^(resources|replicas|parallelism|completions|hard|limits)$/;

/** Parameters may make a Template this many times as long, which keeps the work linear. */
const MAX_GROWTH = 100;

class Substitution {
  private readonly parameters: ReadonlyMap<string, Parameter>;
  private room = 0;

  constructor(
    parameters: readonly Parameter[],
    private readonly holder: Document,
  ) {
    this.parameters = new Map(parameters.map((parameter) => [parameter.name, parameter]));
    for (const { value = '' } of parameters) this.room += MAX_GROWTH * value.length;
  }

  /** `isRead` is whether the value can matter to an answer. */
  fill(value: unknown, path: FieldPath, isRead: boolean): unknown {
    if (typeof value === 'string') return this.fillText(value, path, isRead);
    if (Array.isArray(value)) return value.map((item, i) => this.fill(item, [...path, i], isRead));
    if (!isMap(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.fillText(key, path, isRead),
        this.fill(item, [...path, key], isRead && !UNREAD.test(key)),
      ]),
    );
  }

  private fillText(typed: string, path: FieldPath, isRead: boolean): unknown {
    this.room += MAX_GROWTH * typed.length;
    const name = AS_JSON.exec(typed)?.[1];
    if (name === undefined) return typed.replace(AS_TEXT, (use, own) => this.valueOf(own, path, isRead) ?? use);
    const value = this.valueOf(name, path, isRead) ?? typed;
    if (!isRead || !JSON_VALUE.test(value)) return value;
    if (value.trim() === 'null') return null;
    const at = below(this.holder.source, ...path);
    return placedAt(at, () => parseDocument({ name, text: value }, 'one JSON value', []).value);
  }

  /** Undefined leaves the reference as it is written, as OpenShift does with a name that is no parameter. */
  private valueOf(name: string, path: FieldPath, isRead: boolean): string | undefined {
    const parameter = this.parameters.get(name);
    if (!parameter) return undefined;
    const { value = '', generate, required } = parameter;
    const at = below(this.holder.source, ...path);
    const remedy = `Give it a value under "parameters", or pipe in: oc process --local -f FILE -p ${name}=VALUE`;
    this.room -= value.length;
    if (this.room < 0) refuse(`parameters make this Template over ${MAX_GROWTH} times as long`, { at, remedy });
    if (value !== '') return value;
    if (!isRead) return undefined;
    const isNeeded = path.some((key) => AMOUNTS.test(`${key}`)) || (required && !generate);
    if (isNeeded) refuse(`the parameter ${name} has no value`, { at, remedy });
    return generate ? 'generated' : '';
  }
}

export const isTemplate = (kind: string, group: string): boolean =>
  kind === 'Template' && (group === 'template.openshift.io' || group === '');

export const isDeploymentConfig = (kind: string, group: string): boolean =>
  kind === 'DeploymentConfig' && group === 'apps.openshift.io';

/** The list of a Template's objects as `oc process` prints it, each still at its place in the file. */
export function processTemplate(document: Document): Document {
  const { objects, parameters, labels: shared } = decode(template, document);
  const substitution = new Substitution(parameters, document);
  const added = substitution.fill(Object.fromEntries(shared), ['labels'], false) as object;
  const value = readAll(objects.entries(), ([i, object]) => {
    if (!isMap(object)) return object;
    const isRead =
      signOfPods(object.spec) !== undefined ||
      hasContainers(object) ||
      CLUSTER_OBJECT_KINDS.includes(scalarText(object.kind));
    const filled = substitution.fill(object, ['objects', i], isRead) as typeof object;
    if (!isMap(filled.metadata) || !isMap(object.metadata)) return filled;
    const { namespace, labels: own = {} } = filled.metadata;
    // OpenShift drops a namespace that no parameter chose.
    const isChosen = scalarText(object.metadata.namespace).includes('${');
    const all = isMap(own) ? { ...own, ...added } : own;
    return { ...filled, metadata: { ...filled.metadata, namespace: isChosen ? namespace : undefined, labels: all } };
  });
  return { ...documentAt(document, 'objects'), value };
}

const hasContainers = ({ spec }: Record<string, unknown>): boolean => isMap(spec) && spec.template !== undefined;

/** A DeploymentConfig leaves a container's image blank if a trigger is to set it. */
export function withTriggeredImages(document: Document): Document {
  const triggers = documentAt(document, 'spec', 'triggers').value;
  if (!Array.isArray(triggers)) return document;
  const names = new Set(triggers.flatMap((trigger) => trigger?.imageChangeParams?.containerNames ?? []));
  const copy = { ...document, value: structuredClone(document.value) };
  for (const list of ['initContainers', 'containers']) {
    for (const container of [documentAt(copy, 'spec', 'template', 'spec', list).value].flat()) {
      if (isMap(container) && names.has(container.name) && scalarText(container.image).trim() === '') {
        container.image = 'set-by-trigger';
      }
    }
  }
  return copy;
}

/** A Pod object: a manifest, or a live pod with its status. */
import { InputError, type Problem, problem, type Warning } from '../../model/diagnostic.js';
import { derivedUid } from '../../pod/identity.js';
import { DESCRIBED, type Pod, type PodSpec, WRITTEN } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import type { Undecodable } from '../../pod/workload.js';
import { obtain } from '../../util/memo.js';
import { describeValue, isMap } from '../../util/values.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { attempt } from './attempt.js';
import { controllerOf, identify, type Metadata, metadata, type OwnerReference, type Reading } from './metadata.js';
import { Notes } from './notes.js';
import { readAlike } from './read-alike.js';
import { readSpec } from './spec.js';
import { warnOfAnnotations } from './spec-warnings.js';
import { podStatus } from './status.js';
import { strayKeysAround } from './stray-keys.js';

const MIRROR = 'kubernetes.io/config.mirror';
const SOURCE = 'kubernetes.io/config.source';
export const STATIC_ANNOTATIONS: readonly string[] = [MIRROR, SOURCE, DESCRIBED];
const STATIC_UID = /^[0-9a-f]{32}$/;

const DESCRIPTIONS = ['sums', 'row', 'whole'] as const;

function describedIn(annotations: Labels): Pod['described'] {
  const stated = annotations.get(DESCRIBED);
  return stated === undefined ? undefined : DESCRIPTIONS.find((how) => how === stated);
}

/** Of two accounts of one live object, the higher counts: the API server's, then a kubelet's own, then a description. */
export function fullnessOf(annotations: Labels): number {
  const how = describedIn(annotations);
  if (how) return DESCRIPTIONS.indexOf(how);
  return DESCRIPTIONS.length + Number(annotations.has(MIRROR) || !annotations.has(SOURCE));
}

const marksStatic = (annotations: Labels): boolean =>
  annotations.has(MIRROR) || (annotations.get(SOURCE) ?? 'api') !== 'api';

/** The node knows a mirror pod by the UID of the static pod, which the annotation holds. */
function staticUidOf(annotations: Labels): string | undefined {
  const hash = annotations.get(MIRROR);
  return hash !== undefined && STATIC_UID.test(hash) ? hash : undefined;
}

export function nodeNameOf({ value }: Document): string | undefined {
  const nodeName = isMap(value) ? value.nodeName : undefined;
  return typeof nodeName === 'string' || typeof nodeName === 'number' ? `${nodeName}` || undefined : undefined;
}

function sameLabels(a: Labels, b: Labels): boolean {
  for (const key of a.keys()) if (b.get(key) !== a.get(key)) return false;
  return a.size === b.size;
}

const sameOwners = (a: readonly OwnerReference[], b: readonly OwnerReference[]): boolean =>
  a.length === b.length &&
  a.every(({ kind, name, uid, controller }, index) => {
    const other = b[index];
    return kind === other?.kind && name === other.name && uid === other.uid && controller === other.controller;
  });

/** What the pods of one controller have in common, as the last of them stated it. */
interface Siblings extends Pick<Metadata, 'labels' | 'ownerReferences'> {
  readonly owner: Pod['owner'];
  spec?: PodSpec;
}

/** Reads pods. Replicas of one controller share their spec, labels and owners, so that work on them is done once. */
export class PodReader {
  private readonly siblings = new Map<string, Siblings>();

  constructor(private readonly reading: Reading) {}

  read(document: Document): { pod: Pod; metadata: Metadata } {
    const problems = strayKeysAround(document, []);
    const stated = attempt(problems, () => decode(metadata, documentAt(document, 'metadata')));
    const statusDocument = documentAt(document, 'status');
    const status =
      (statusDocument.value ?? null) === null ? undefined : attempt(problems, () => decode(podStatus, statusDocument));
    const siblings = stated && this.joinSiblings(stated);
    const specDocument = documentAt(document, 'spec');
    const spec = attempt(problems, () => this.specOf(specDocument, siblings));
    if (!stated || !spec || problems.length > 0) throw new InputError(problems);

    const { annotations, uid, creationTimestamp, deletionTimestamp } = stated;
    const { namespace, name } = identify(stated, document.source, this.reading);
    const isStatic = marksStatic(annotations);
    warnOfAnnotations(annotations, document.source, this.reading.notes);
    const pod: Pod = {
      namespace,
      name,
      uid: staticUidOf(annotations) || uid || derivedUid(namespace, name, isStatic),
      labels: stated.labels,
      annotations,
      nodeName: nodeNameOf(specDocument),
      creationTimestamp,
      generation: stated.generation,
      // A mirror pod's controller is its Node, which is no workload.
      owner: isStatic ? undefined : siblings?.owner,
      isStatic,
      terminating: deletionTimestamp !== undefined,
      described: describedIn(annotations),
      spec,
      status,
      source: document.source,
    };
    return { pod, metadata: stated };
  }

  /** Puts in `stated` the labels and owners of its last sibling, where they are equal to its own. */
  private joinSiblings(stated: Metadata): Siblings | undefined {
    const controller = controllerOf(stated);
    if (!controller) return undefined;
    const { kind, name } = controller;
    const { namespace, labels, ownerReferences } = stated;
    const first = (): Siblings => ({ labels, ownerReferences, owner: { kind, name }, spec: undefined });
    const siblings = obtain(this.siblings, `${namespace}/${kind}/${name}`, first);
    if (sameLabels(siblings.labels, labels)) stated.labels = siblings.labels;
    else siblings.labels = labels;
    if (sameOwners(siblings.ownerReferences, ownerReferences)) stated.ownerReferences = siblings.ownerReferences;
    return siblings;
  }

  private specOf(document: Document, siblings: Siblings | undefined): PodSpec {
    if (siblings?.spec && readAlike(siblings.spec[WRITTEN], document.value)) return siblings.spec;
    const spec = readSpec(document, 'user', this.reading.notes);
    if (siblings) siblings.spec = spec;
    return spec;
  }
}

/** One pod, as the API server takes it from a client. A generated name ends in the index of the step that holds it. */
export function decodePod(document: Document, warnings: Warning[]): Pod | Undecodable {
  const problems: Problem[] = [];
  const kind = documentAt(document, 'kind');
  if ((kind.value ?? 'Pod') !== 'Pod') {
    problems.push(
      problem(`expected a Pod, but its kind is ${describeValue(kind.value)}`, {
        at: kind.source,
        remedy: 'Write "kind: Pod".',
      }),
    );
  }
  const notes = new Notes(warnings);
  const index = document.source.path.findLast((key) => typeof key === 'number') ?? 0;
  const reader = new PodReader({ notes, generatedName: (prefix) => `${prefix}${index}` });
  const read = problems.length > 0 ? undefined : attempt(problems, () => reader.read(document));
  notes.close();
  if (read) return read.pod;
  const [name, namespace] = ['name', 'namespace'].map((field) => documentAt(document, 'metadata', field).value);
  if (typeof name !== 'string') return { undecodable: problems };
  return { undecodable: problems, key: `${(typeof namespace === 'string' && namespace) || 'default'}/${name}` };
}

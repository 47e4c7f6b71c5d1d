/** A pod template, in a built-in workload or a custom resource. */
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import type { Source } from '../../model/source.js';
import { derivedUid } from '../../pod/identity.js';
import type { Pod } from '../../pod/pod.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { MAX_REPLICAS } from '../text/limits.js';
import { optional } from '../text/schemas.js';
import { together } from './attempt.js';
import { labels, NO_LABELS } from './fields.js';
import type { Identity } from './metadata.js';
import type { Notes } from './notes.js';
import { nodeNameOf } from './pod.js';
import { type Author, readSpec } from './spec.js';
import { warnOfAnnotations } from './spec-warnings.js';

const templateMetadata = optional(z.object({ labels, annotations: labels }));

export type Template = Pick<Pod, 'labels' | 'annotations' | 'nodeName' | 'spec'>;

/** `spec` is the pod's spec, and `holder` the map that may have `metadata` beside it. */
export function readTemplate(holder: Document, spec: Document, author: Author, notes: Notes): Template {
  const [stated, read] = together(
    () => decode(templateMetadata, documentAt(holder, 'metadata')),
    () => readSpec(spec, author, notes),
  );
  const annotations = stated?.annotations ?? NO_LABELS;
  warnOfAnnotations(annotations, holder.source, notes);
  return { labels: stated?.labels ?? NO_LABELS, annotations, nodeName: nodeNameOf(spec), spec: read };
}

export function podOfTemplate(
  { labels, annotations, nodeName, spec }: Template,
  { namespace, name }: Identity,
  object: Source,
): Pod {
  if (name === '') refuse('this object has no name', { at: object, remedy: 'Add metadata.name.' });
  return { namespace, name, uid: derivedUid(namespace, name), labels, annotations, nodeName, spec, source: object };
}

export function limitReplicas(replicas: number, at: Source): number {
  if (replicas <= MAX_REPLICAS) return replicas;
  return refuse(`${replicas} replicas are more than the ${MAX_REPLICAS} that a cluster supports`, {
    at,
    remedy: 'Lower the number.',
  });
}

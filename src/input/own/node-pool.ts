/** The NodePool document: nodes of one machine and one set of kubelet settings. docs/fit.md has the format. */

import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import type { Source } from '../../model/source.js';
import type { LabelSelector, Labels, Taint } from '../../pod/scheduling.js';
import { isMap, quote } from '../../util/values.js';
import type { GroupLimit } from '../kubelet/merge.js';
import type { NodeDescription } from '../node/description.js';
import { decode, reject } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { MAX_POOL_NODES } from '../text/limits.js';
import { fromText, optional, text, textMap } from '../text/schemas.js';
import { NodeSectionReader, nodeSchema, oneOrMoreTexts } from './node-section.js';
import { isOperatorRule } from './operator-rule.js';

export interface NodePool {
  readonly name: string;
  readonly description: NodeDescription;
  /** How many nodes to make. Without it, the pool describes the Node objects that `nodeSelector` matches. */
  readonly count?: number | undefined;
  readonly nodeSelector?: Labels | undefined;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  /** For a pool that options make, whose labels are open: what each workload selects, as terms of which one must hold. */
  readonly selections?: readonly (readonly LabelSelector[])[];
  /** How far it may grow. */
  readonly limits?: readonly GroupLimit[] | undefined;
  /** Given to the nodes in turn. */
  readonly zones: readonly string[];
  readonly source: Source;
}

/** It starts the names of the pool's nodes. */
const poolName = fromText((name, context) =>
  /^[a-z0-9]([-a-z0-9]{0,48}[a-z0-9])?$/.test(name)
    ? name
    : reject(context, `${quote(name)} is not a name for a pool`, 'Use up to 50 lower-case letters, digits and dashes.'),
);

export const taintSchema = z.strictObject({
  key: text,
  value: optional(text),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
});

export const poolSchema = z.strictObject({
  apiVersion: z.literal('cgplan/v1'),
  kind: z.literal('NodePool'),
  metadata: z.object({ name: poolName }),
  spec: z.strictObject({
    count: optional(z.int().min(0).max(MAX_POOL_NODES)),
    nodeSelector: optional(textMap),
    labels: optional(textMap),
    taints: optional(z.array(taintSchema)),
    zones: optional(oneOrMoreTexts),
    ...nodeSchema.omit({ state: true }).shape,
  }),
});

/** Karpenter and others have a kind of the same name, in groups of their own. */
export function isNodePool(document: Document): boolean {
  const { value } = document;
  if (!isMap(value) || isOperatorRule(document)) return false;
  const { apiVersion, kind } = value;
  return typeof apiVersion === 'string' && !/^v\d+$/.test(apiVersion)
    ? /^cgplan\b/.test(apiVersion)
    : kind === 'NodePool';
}

export function readNodePool(document: Document, files: Files): NodePool {
  const { metadata, spec: stated } = decode(poolSchema, document);
  const { count, nodeSelector, labels = new Map(), taints = [], zones = [] } = stated;
  const section = documentAt(document, 'spec');
  if ((count === undefined) === (nodeSelector === undefined)) {
    refuse(`a NodePool needs either "count" or "nodeSelector"${count === undefined ? '' : ', not both'}`, {
      at: section.source,
      remedy: 'Give "count" to make new nodes, or "nodeSelector" to describe Node objects in the input ({} for all).',
    });
  }
  const misplaced = (['labels', 'taints', 'zones'] as const).find((field) => nodeSelector && stated[field]);
  if (misplaced) {
    refuse(`"${misplaced}" is for a pool with a "count"`, {
      at: documentAt(section, misplaced).source,
      remedy: 'Remove it: the Node objects that "nodeSelector" matches keep their own.',
    });
  }
  const fields = Object.keys(nodeSchema.shape).map((field) => [field, documentAt(section, field).value]);
  const sections = new NodeSectionReader(document.source.document.file, files);
  const description = sections.read({ ...section, value: Object.fromEntries(fields) });
  return { name: metadata.name, description, count, nodeSelector, labels, taints, zones, source: document.source };
}

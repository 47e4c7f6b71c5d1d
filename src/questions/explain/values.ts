/** Why each file holds what it does. */

import { podOwner } from '../../model/owner.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import type { TreeEntry } from '../../node/tree.js';
import { controlFilesOf } from '../../node/tree.js';
import { type Derivation, derive } from './derivation.js';

export interface ExplainedValue {
  /** A file's name, `oom_score_adj`, or `emptyDir.NAME`. */
  readonly field: string;
  /** What the node shows. The kernel floors sizes to a page, so it can be a little below what was written. */
  readonly text: string;
  readonly derivation: Derivation;
}

export interface ExplainedCgroup {
  readonly owner: string;
  readonly path: string;
  readonly values: readonly ExplainedValue[];
}

/** The files that some rule considered, in the order that results list them. */
function explainCgroup(
  { tree }: EmulatedNode,
  { owner, path, directory, reasons, texts, process }: TreeEntry,
): ExplainedCgroup {
  const values = controlFilesOf(texts).flatMap((field): ExplainedValue[] => {
    const traced = reasons[field];
    return traced ? [{ field, text: tree.read(directory, field), derivation: derive(traced) }] : [];
  });
  const score = process?.oomScoreAdj;
  if (score) values.push({ field: 'oom_score_adj', text: `${score.value}`, derivation: derive(score) });
  return { owner, path, values };
}

const withDescendants = (entry: TreeEntry): TreeEntry[] => [entry, ...entry.children.flatMap(withDescendants)];

/** A running pod's cgroup, with its emptyDir sizes, and those below it. */
export function explainPodCgroups(node: EmulatedNode, key: string): ExplainedCgroup[] {
  const root = node.tree.get(podOwner(key));
  const tmpfs = node.runner.pods.get(node.admitter.get(key)?.uid ?? '')?.tmpfs ?? [];
  const sizes = [...tmpfs].map(([name, size]) => ({
    field: `emptyDir.${name}`,
    text: `${size.value}`,
    derivation: derive(size),
  }));
  return (root ? withDescendants(root) : []).map((entry) => {
    const cgroup = explainCgroup(node, entry);
    return entry === root ? { ...cgroup, values: [...cgroup.values, ...sizes] } : cgroup;
  });
}

/** kubepods, its tiers and the reserved cgroups. */
export function explainNodeCgroups(node: EmulatedNode): ExplainedCgroup[] {
  return ['kubepods', 'kubepods/burstable', 'kubepods/besteffort', 'system-reserved', 'kube-reserved'].flatMap(
    (owner) => {
      const entry = node.tree.get(owner);
      return entry ? explainCgroup(node, entry) : [];
    },
  );
}

export function explainAllocatable({ kubelet }: EmulatedNode): ExplainedValue[] {
  return [...kubelet.setup.resources.allocatable].map(([field, traced]) => {
    const derivation = derive({ ...traced, label: undefined });
    return {
      field,
      text: derivation.value,
      derivation: traced.reason ? derivation : { ...derivation, from: [derive(traced)] },
    };
  });
}

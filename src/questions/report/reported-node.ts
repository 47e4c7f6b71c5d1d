/** A node at one moment, with the reason of every value. */

import type { Occupancy } from '../../kubelet/managers/contract.js';
import type { Machine } from '../../model/machine.js';
import { podOfOwner } from '../../model/owner.js';
import type { Traced } from '../../model/reason.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import type { CgroupView } from '../../node/tree.js';
import { controlFilesOf } from '../../node/tree.js';
import { type Derivation, derive } from '../explain/derivation.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import { type PodVerdict, type ResourceShare, resourceShares } from '../pod-verdicts.js';

export interface ReportedValue {
  /** A file's name, `oom_score_adj`, or `emptyDir.NAME`. */
  readonly field: string;
  readonly text: string;
  /** It reads as in a new cgroup. */
  readonly isDefault: boolean;
  /** Absent if no rule considered the file. */
  readonly derivation?: Derivation | undefined;
}

export interface ReportedCgroup {
  readonly owner: string;
  readonly path: string;
  readonly values: readonly ReportedValue[];
}

export interface ReportedNode {
  readonly node: NodeSummary;
  readonly machine: Machine;
  readonly pods: readonly PodVerdict[];
  /** Each before its children. A cgroup or value that has not changed is the same object as in the snapshot before. */
  readonly cgroups: readonly ReportedCgroup[];
  /** These two are absent where each pod has a node of its own. */
  readonly occupancy?: Occupancy;
  readonly shares?: readonly ResourceShare[];
}

interface Reading {
  readonly view: CgroupView;
  readonly traces: readonly (Traced | undefined)[];
  readonly cgroup: ReportedCgroup;
}

/** Reads one node again and again, and derives only what has changed. */
export class NodeReader {
  private readings = new Map<string, Reading>();

  constructor(private readonly node: EmulatedNode) {}

  snapshot(pods: readonly PodVerdict[]): ReportedNode {
    const { kubelet } = this.node;
    return {
      node: summariseNode(kubelet.setup),
      machine: kubelet.setup.machine,
      pods,
      cgroups: this.cgroups(),
      occupancy: kubelet.managers.occupancy(kubelet.pods()),
      shares: resourceShares(this.node),
    };
  }

  cgroups(): ReportedCgroup[] {
    const views = Object.entries(this.node.tree.snapshot());
    this.readings = new Map(views.map(([owner, view]) => [owner, this.read(owner, view)]));
    return Array.from(this.readings.values(), ({ cgroup }) => cgroup);
  }

  /** What a pod or container has beside its files. */
  private extrasOf(owner: string): (readonly [field: string, traced: Traced])[] {
    const { tree, runner, admitter } = this.node;
    const score = tree.get(owner)?.process?.oomScoreAdj;
    if (score) return [['oom_score_adj', score]];
    const pod = owner.startsWith('pod:') ? admitter.get(owner.slice('pod:'.length)) : undefined;
    return Array.from(runner.pods.get(pod?.uid ?? '')?.tmpfs ?? [], ([name, size]) => [`emptyDir.${name}`, size]);
  }

  private read(owner: string, view: CgroupView): Reading {
    const { tree } = this.node;
    const [reasons, extras, last] = [tree.get(owner)?.reasons, this.extrasOf(owner), this.readings.get(owner)];
    const traces = [...Object.values(reasons ?? {}), ...extras.map(([, traced]) => traced)];
    if (last?.view === view && traces.every((traced, index) => traced === last.traces[index])) return last;
    const value = (field: string, text: string, traced: Traced | undefined, index: number): ReportedValue => {
      const [old, derivation] = [last?.cgroup.values[index], traced && derive(traced)];
      if (old?.field === field && old.text === text && old.derivation === derivation) return old;
      return { field, text, isDefault: text === tree.defaults[field], derivation };
    };
    const files = controlFilesOf(view.files);
    const values = [
      ...files.map((file, index) => value(file, view.files[file] ?? '', reasons?.[file], index)),
      ...extras.map(([field, traced], index) => value(field, `${traced.value}`, traced, files.length + index)),
    ];
    return { view, traces, cgroup: { owner, path: view.path, values } };
  }
}

/** Of a node that `each` made for one pod. */
export const podCgroupsOf = (node: EmulatedNode): ReportedCgroup[] =>
  new NodeReader(node).cgroups().filter(({ owner }) => podOfOwner(owner) !== undefined);

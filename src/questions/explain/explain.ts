/** Why does the node do that? */
import { refuse, type Warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { didYouMean } from '../../model/suggest.js';
import { podKey } from '../../pod/pod.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import { type PodVerdict, podVerdicts } from '../pod-verdicts.js';
import { findPod, globMatcher } from '../select-pods.js';
import { playSetup, readSetup, type SetupOptions } from '../setup.js';
import { explainQos, type QosExplanation } from './qos.js';
import {
  type ExplainedCgroup,
  type ExplainedValue,
  explainAllocatable,
  explainNodeCgroups,
  explainPodCgroups,
} from './values.js';

export interface ExplainOptions extends Omit<SetupOptions, 'pod'> {
  /** The pod or workload to explain. Without one: the only pod if there is just one, and the node. */
  readonly pod?: string;
  /** Only the values whose names match this glob, such as `cpu.max` or `memory.*`. */
  readonly file?: string;
}

export interface Explanation {
  /** The pod in question runs, or there is none. */
  readonly ok: boolean;
  readonly node: NodeSummary;
  readonly pod?: PodVerdict;
  readonly qos?: QosExplanation;
  readonly cgroups: readonly ExplainedCgroup[];
  /** From capacity down to allocatable, when no pod is named. */
  readonly allocatable: readonly ExplainedValue[];
  readonly warnings: readonly Warning[];
}

function onlyFiles(cgroups: readonly ExplainedCgroup[], glob: string): ExplainedCgroup[] {
  const matches = globMatcher(glob);
  const kept = cgroups
    .map((cgroup) => ({ ...cgroup, values: cgroup.values.filter(({ field }) => matches(field)) }))
    .filter(({ values }) => values.length > 0);
  if (kept.length > 0 || cgroups.length === 0) return kept;
  const known = new Set(cgroups.flatMap(({ values }) => values.map(({ field }) => field)));
  return refuse(`no file matches "${glob}"`, { at: { kind: 'flag', flag: '--file' }, remedy: didYouMean(glob, known) });
}

export function explain({ pod: name, file, ...options }: ExplainOptions, files: Files): Explanation {
  const setup = readSetup(options, files);
  const subject =
    name !== undefined ? findPod(setup.pods, name, '--pod') : setup.pods.length === 1 ? setup.pods[0] : undefined;
  const { node, results, warnings } = playSetup(options.each ? { ...setup, pods: subject ? [subject] : [] } : setup);
  const key = subject && podKey(subject);
  const pod = podVerdicts(node, results).find((verdict) => verdict.name === key);
  const stored = key === undefined ? undefined : node.controlPlane.get(key);
  const cgroups = [
    ...(key === undefined ? [] : explainPodCgroups(node, key)),
    ...(name === undefined ? explainNodeCgroups(node) : []),
  ];
  return {
    ok: (pod?.outcome ?? 'admitted') === 'admitted',
    node: summariseNode(node.kubelet.setup),
    pod,
    qos: stored && file === undefined ? explainQos(stored, node.kubelet.setup.config.gates) : undefined,
    cgroups: file === undefined ? cgroups : onlyFiles(cgroups, file),
    allocatable: name === undefined && file === undefined ? explainAllocatable(node) : [],
    warnings,
  };
}

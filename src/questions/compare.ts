/** The one comparison: `check`, `diff` and `verify` all flatten two answers to facts and compare those. */
import { podOwner } from '../model/owner.js';
import type { CgroupView } from '../node/tree.js';
import type { PodVerdict } from './pod-verdicts.js';

/** One line of `-o flat`. `field` is a file's name, or `path`, `oom_score_adj`, `outcome`, `reason`, `qosClass`, `resize` or `emptyDir.NAME`. */
export interface Fact {
  readonly owner: string;
  readonly field: string;
  readonly value: string;
}

/** A side that lacks the fact has no value. */
export interface Difference {
  readonly owner: string;
  readonly field: string;
  readonly before?: string;
  readonly after?: string;
}

function factsOf(owner: string, values: Readonly<Record<string, string | number | undefined>>): Fact[] {
  return Object.entries(values).flatMap(([field, value]) =>
    value === undefined ? [] : { owner, field, value: `${value}` },
  );
}

/** The effective cpusets are left out: they follow from the others. */
export function cgroupFacts(cgroups: Readonly<Record<string, CgroupView>>): Fact[] {
  return Object.entries(cgroups)
    .flatMap(([owner, { path, files, oomScoreAdj }]) => factsOf(owner, { path, ...files, oom_score_adj: oomScoreAdj }))
    .filter(({ field }) => !field.endsWith('.effective'));
}

/** Verdicts first, then the tree. Messages are left out, since they quote amounts that change with other pods. */
export function renderedFacts({
  pods,
  resize,
  cgroups,
}: {
  readonly resize?: { readonly subject: string; readonly outcome: string };
  readonly pods: readonly PodVerdict[];
  readonly cgroups: Readonly<Record<string, CgroupView>>;
}): Fact[] {
  const verdicts = pods.flatMap(({ name, outcome, reason, qosClass, emptyDirs = {} }) => {
    const sizes = Object.entries(emptyDirs).map(([volume, bytes]) => [`emptyDir.${volume}`, bytes]);
    return factsOf(podOwner(name), { outcome, reason, qosClass, ...Object.fromEntries(sizes) });
  });
  return [...verdicts, ...factsOf(`pod:${resize?.subject}`, { resize: resize?.outcome }), ...cgroupFacts(cgroups)];
}

/** In the order of `after`, and then what only `before` has. */
export function compareFacts(before: readonly Fact[], after: readonly Fact[]): Difference[] {
  const keyOf = ({ owner, field }: Fact): string => `${owner}\n${field}`;
  const unmatched = new Map(before.map((fact) => [keyOf(fact), fact]));
  const changed = after.flatMap((fact): Difference[] => {
    const old = unmatched.get(keyOf(fact));
    unmatched.delete(keyOf(fact));
    return old?.value === fact.value
      ? []
      : [{ owner: fact.owner, field: fact.field, before: old?.value, after: fact.value }];
  });
  return [...changed, ...[...unmatched.values()].map(({ owner, field, value }) => ({ owner, field, before: value }))];
}

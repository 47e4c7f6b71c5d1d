/** Which of the manifests' pods go to the node. */

import { changeIn } from '../api/template-change.js';
import { expandWorkload, keptFirst, podMaker } from '../api/workloads.js';
import type { Skipped } from '../input/manifests/objects.js';
import type { PodSelection } from '../input/options.js';
import { MAX_REPLICAS } from '../input/text/limits.js';
import { refuse, type Warning, warning } from '../model/diagnostic.js';
import { didYouMean } from '../model/suggest.js';
import { isFinished, isLive, oldestFirst, type Pod, podKey } from '../pod/pod.js';
import { familyOf, isActive, type Workload } from '../pod/workload.js';
import { globMatcher } from '../util/glob.js';
import { groupBy } from '../util/group.js';
import { selectPodsCalled } from './select.js';

/** A selection, with any other workloads in which its filters may find their match, such as the other side of a diff. */
export type Selecting = PodSelection & { readonly known?: readonly Workload[] };

/** Refuses a filter that matches nothing, which is more likely a slip than a wish for an empty node. */
function filterBy(
  known: readonly Workload[],
  flag: string,
  wanted: string,
  fieldOf: (workload: Workload) => string | undefined,
): (workload: Workload) => boolean {
  const matches = globMatcher(wanted);
  const values = new Set(known.flatMap((workload) => fieldOf(workload) ?? []));
  if (![...values].some(matches))
    refuse(`no pod matches "${wanted}"`, { at: { kind: 'flag', flag }, remedy: didYouMean(wanted, values) });
  return (workload) => fieldOf(workload) !== undefined && matches(fieldOf(workload) ?? '');
}

function onOneNode(
  workloads: readonly Workload[],
  { node, each, known = workloads }: Selecting,
  warnings: Warning[],
  residents: readonly Pod[],
): readonly Workload[] {
  const nodeOf = ({ template }: Workload): string | undefined => template.nodeName;
  if (node !== undefined) {
    const inState = residents.some(({ nodeName }) => nodeName === node);
    const isHere = inState ? (one: Workload): boolean => nodeOf(one) === node : filterBy(known, '--node', node, nodeOf);
    return workloads.filter((workload) => isHere(workload) || !(nodeOf(workload) || isLive(workload.template)));
  }
  const nodes = [...new Set(workloads.flatMap((workload) => nodeOf(workload) ?? []))];
  if (nodes.length > 1 && !each) {
    const remedy = `Choose one node, as in --node ${nodes[0]}.`;
    warnings.push(warning('pods-of-several-nodes', `the pods of ${nodes.length} nodes are all put on one`, { remedy }));
  }
  return workloads;
}

/** It is a pod that a cluster has made, and no manifest. */
export const isFact = ({ kind, template }: Workload): boolean =>
  kind === 'Pod' &&
  (isLive(template) ||
    (template.nodeName !== undefined &&
      (template.owner ?? template.creationTimestamp ?? template.status) !== undefined));

/** What would have made a live pod. */
function workloadLike(workload: Workload): Workload {
  const { namespace, template } = workload;
  const [kind = 'Pod', key = ''] = familyOf(workload).split(' ');
  const name = key.slice(namespace.length + 1);
  return { kind, namespace, name, replicas: 1, template: { ...template, name, nodeName: undefined }, isInferred: true };
}

/** Each autoscaled workload at its maximum, also one of which only live pods are in the input. */
function atTheirMost(all: readonly Workload[]): Workload[] {
  const declared = new Set(all.filter((one) => !isFact(one)).map(familyOf));
  const live = groupBy(
    all.filter((one) => one.autoscaler && isActive(one) && !declared.has(familyOf(one))),
    familyOf,
  );
  const inferred = [...live.values()].map(([first]) => ({ ...workloadLike(first), autoscaler: first.autoscaler }));
  return [...all, ...inferred].map((one) => {
    const { autoscaler } = one;
    if (!autoscaler || isFact(one)) return one;
    if (autoscaler.max > MAX_REPLICAS) {
      refuse(`the autoscaler of ${familyOf(one)} has no maximum within ${MAX_REPLICAS} pods`, {
        at: autoscaler.source,
        remedy: 'Give it one, or try a number with --replicas.',
      });
    }
    return { ...one, replicas: autoscaler.max };
  });
}

/**
 * The live pods, and each workload with the number of pods that it is to end with, its live ones included. `replicas`
 * is that number for every workload in the input and every new bare Pod, but a DaemonSet keeps its one. Live pods are
 * facts; only if nothing else makes pods does it apply to the workloads that they are of.
 */
export function scaledTo(
  workloads: readonly Workload[],
  { replicas, atMax }: Pick<PodSelection, 'replicas' | 'atMax'>,
): Workload[] {
  if (atMax && replicas !== undefined)
    refuse('--at-max and --replicas both set the number of pods', { remedy: 'Leave one out.' });
  const declared = new Set(workloads.filter((one) => one.kind !== 'Pod' && !one.controller).map(familyOf));
  const all = workloads.flatMap((workload) => {
    const { controller, kind } = workload;
    if (!controller) return workload;
    const family = familyOf(controller);
    // How many more pods a live Job or custom resource will make is not in its spec.
    const isAsked = replicas !== undefined || (atMax === true && controller.autoscaler !== undefined);
    const isLifted = !declared.has(family) && (isAsked || (controller.selector ?? controller.strategy) !== undefined);
    declared.add(family);
    return [...(isLifted ? [controller] : []), ...(kind === 'Pod' ? [workload] : [])];
  });
  if (replicas === undefined) return atMax ? atTheirMost(all) : all;
  const inferred = all.every(isFact)
    ? [
        ...groupBy(
          all.filter((one) => isActive(one) && !one.template.isStatic),
          familyOf,
        ).values(),
      ]
        .map(([first]) => workloadLike(first))
        .filter(({ kind }) => kind !== 'DaemonSet')
    : [];
  return [...all, ...inferred].map((one) => (isFact(one) || one.kind === 'DaemonSet' ? one : { ...one, replicas }));
}

/** Where workloads that are scaled end up: the live pods that they keep, and the pods that they lack. */
function settled(workloads: readonly Workload[], residents: readonly Pod[]): Pod[] {
  const facts = workloads.filter(isFact);
  const staying = residents.map((template) => ({ ...template, kind: 'Pod', replicas: 1, template }));
  const families = groupBy<Workload, string>([...staying, ...facts].filter(isActive), familyOf);
  const taken = new Set([...residents, ...facts.map(({ template }) => template)].map(podKey));
  const gone = new Set<Workload>();
  const made = workloads.flatMap((workload) => {
    const live = isFact(workload) ? [] : families.get(familyOf(workload));
    if (!live) return expandWorkload(workload);
    if (live.length === 0) return [];
    const current = live.filter((one) => !changeIn(workload, one.template, one.madeFrom));
    const kept = new Set(keptFirst(current, ({ template }) => template).slice(0, workload.replicas));
    for (const one of live) if (!kept.has(one)) gone.add(one);
    const make = podMaker(workload, current[0]?.template, (name) => taken.has(`${workload.namespace}/${name}`));
    return Array.from({ length: workload.replicas - kept.size }, () => make());
  });
  return [...facts.flatMap((one) => (gone.has(one) ? [] : one.template)), ...made];
}

const replicasOf = ({ replicas }: Workload, { each }: PodSelection): number => (each ? 1 : replicas);

/** The `residents` of a starting state, which no filter takes off the node; live pods, oldest first; then the rest. */
export function selectPods(
  all: readonly Workload[],
  selection: Selecting,
  warnings: Warning[],
  residents: readonly Pod[] = [],
): { pods: Pod[]; live: Pod[]; skipped: Skipped[] } {
  const { namespace, pod: globs = [], known = all } = selection;
  const inNamespace =
    namespace === undefined
      ? all
      : all.filter(filterBy(known, '--namespace', namespace, (workload) => workload.namespace));
  const skipped: Skipped[] = [];
  const here = onOneNode(inNamespace, selection, warnings, residents);
  const isResized = (selection.replicas !== undefined || selection.atMax === true) && !selection.each;
  const scaled = isResized ? scaledTo(here, selection) : here;
  const isScaled = isResized || (!selection.each && here.some(({ isOperated }) => isOperated) && here.some(isFact));
  const workloads = scaled.filter((workload) => {
    const finished = isFinished(workload.template);
    const why = finished ? 'it has finished' : replicasOf(workload, selection) === 0 ? 'it has no replicas' : undefined;
    if (why) skipped.push({ kind: workload.kind, name: workload.name, why });
    return !why;
  });
  const count = workloads.reduce((sum, workload) => sum + replicasOf(workload, selection), 0);
  if (count > MAX_REPLICAS) {
    refuse(`${count} pods are more than the limit of ${MAX_REPLICAS} for one node`, {
      remedy: 'Use --replicas 1, --pod or --each.',
    });
  }
  const expanded = isScaled
    ? settled(
        scaled.filter(({ template }) => !isFinished(template)),
        residents,
      )
    : workloads.flatMap((workload) => expandWorkload(workload, replicasOf(workload, selection)));
  const isThere = (pod: Pod): boolean => isLive(pod) && (pod.nodeName !== undefined || pod.status?.phase !== 'Pending');
  const pods = [...oldestFirst(expanded.filter(isThere), (pod) => pod), ...expanded.filter((pod) => !isThere(pod))];
  const first = selection.each ? [] : residents;
  const live = inNamespace.flatMap(({ kind, template }) =>
    kind === 'Pod' &&
    isLive(template) &&
    (template.nodeName ?? selection.node) === (selection.node ?? template.nodeName)
      ? template
      : [],
  );
  if (globs.length === 0) return { pods: [...first, ...pods], live, skipped };
  const elsewhere =
    known === all
      ? []
      : scaledTo(known, selection).flatMap((workload) =>
          expandWorkload(workload, Math.min(MAX_REPLICAS, replicasOf(workload, selection))),
        );
  const chosen = new Set(
    globs.flatMap((glob) =>
      selectPodsCalled([...pods, ...first, ...live, ...elsewhere], glob, { kind: 'flag', flag: '--pod' }),
    ),
  );
  return {
    pods: [...first, ...pods.filter((pod) => chosen.has(pod))],
    live: live.filter((pod) => chosen.has(pod)),
    skipped,
  };
}

/** What every question about one node starts from: the node, and the pods that arrive on it. */

import { withNetworkDevices } from '../api/mutators/networks.js';
import { withoutServed } from '../claims/devices/extended.js';
import type { Skipped, UnknownPods } from '../input/manifests/objects.js';
import type { NodeDescription } from '../input/node/description.js';
import { describesNode, nodeObjectIn, statedIn, vary } from '../input/node/description.js';
import { layerOfNode } from '../input/node/read.js';
import { resolve } from '../input/node/resolve.js';
import type { PodSelection } from '../input/options.js';
import type { NodePool } from '../input/own/node-pool.js';
import type { Warning } from '../model/diagnostic.js';
import { refuse } from '../model/diagnostic.js';
import type { NodeStart } from '../node/emulated-node.js';
import type { NodeObject } from '../pod/node-object.js';
import { nodeNamesOf, type Pod } from '../pod/pod.js';
import { matchesSelector, selectorOfLabels } from '../pod/selectors.js';
import { globMatcher } from '../util/glob.js';
import type { Candidate, Candidates } from './candidates.js';
import { candidatesOf } from './candidates.js';
import { inCluster, withOpenShiftObjects } from './openshift.js';
import { reportsOn } from './reports.js';
import { inScope, layersOfCluster, qualified } from './scope.js';
import { podsCalled } from './select.js';
import type { Selecting } from './select-pods.js';
import { selectPods } from './select-pods.js';
import type { Snapshot, SnapshotOptions } from './snapshot.js';
import { presenceIn, resume } from './state/resume.js';

export type SetupOptions = SnapshotOptions & PodSelection;

export interface Setup extends NodeStart {
  /** `spec` is that of the first. */
  readonly candidates: Candidates;
  /** In the order that they arrive, after those of a starting state, which are found already there. */
  readonly pods: readonly Pod[];
  /** Each pod has a fresh node of its own. */
  readonly each: boolean;
  /** The live pods of the selection, with those that have ended or have no node. */
  readonly live: readonly Pod[];
  /** No option describes the node, so it is meant as it is, and what its pods' statuses say holds. */
  readonly isAsItIs: boolean;
  readonly skipped: readonly Skipped[];
  readonly unknownPods: readonly UnknownPods[];
  readonly warnings: readonly Warning[];
}

/** The Node that the question is about, and the node whose bound pods count: the one that is named, or else the only one. */
function chooseNode(
  { workloads, nodes, description }: Snapshot,
  { node: named, pod = [] }: PodSelection,
  about: string | undefined,
): { found?: NodeObject | undefined; given?: NodeObject | undefined; node?: string | undefined } {
  const globs = about === undefined ? pod : [about];
  const pods = workloads.map(({ template }) => template);
  const [bound, chosen] = [nodeNamesOf(pods), nodeNamesOf(globs.flatMap((glob) => podsCalled(pods, glob)))];
  const given = nodeObjectIn(statedIn(description, 'machine').flat());
  const only = nodes.length === 1 ? nodes[0] : undefined;
  const name = named ?? [chosen, bound].find(({ length }) => length === 1)?.[0] ?? (only ?? given)?.name;
  const found = nodes.find((one) => one.name === name) ?? (named === undefined ? only : undefined);
  const isBound = name !== undefined && bound.includes(name);
  return {
    found,
    // Under pods of another node it serves as hardware alone, since its name would turn them all away.
    given: (isBound ? given?.name === name : bound.length === 0) ? given : undefined,
    node: isBound || (named && !found) ? name : undefined,
  };
}

/** The options' description, over that of the Node or the NodePool in the manifests. */
function describe(snapshot: Snapshot, node: NodeObject | undefined, name = node?.name): NodeDescription {
  const { description, nodes, pools } = snapshot;
  const serves = ({ nodeSelector }: NodePool): boolean =>
    !node || (nodeSelector !== undefined && matchesSelector(selectorOfLabels(nodeSelector), node.labels));
  const [pool, another] = pools.filter(serves);
  const isOpen = node ? false : another !== undefined || nodes.length > 1;
  if (isOpen && statedIn(description, 'machine').flat().length === 0) {
    const [what, remedy] =
      nodes.length > 1
        ? [`${nodes.length} Nodes`, `Choose one with --node ${nodes[0]?.name}`]
        : [`${pools.length} NodePools`, 'Leave all but one out'];
    refuse(`the input has ${what}, and this question is about one node`, {
      remedy: `${remedy}, or describe another with --machine. For all of them, use "cgplan fit".`,
    });
  }
  const reported = [...layersOfCluster(snapshot), ...reportsOn(snapshot, name).map(({ layer }) => layer)];
  const found = [...reported, ...(node ? [layerOfNode(node)] : []), ...(pool && !isOpen ? pool.description : [])];
  return vary(
    found,
    description.filter(({ state }) => !state),
  ).concat(description.filter(({ state }) => state));
}

/** Those that the selection does not leave out. Of pods chosen by name, that is only any that are a guess. */
function unknownAmong(
  { unknownPods }: Snapshot,
  { namespace = '*', pod = [] }: Selecting,
  pods: readonly Pod[],
): UnknownPods[] {
  const isChosen = ({ kind, name }: UnknownPods): boolean =>
    pod.length === 0 || pods.some(({ owner }) => owner?.kind === kind && owner.name.startsWith(name));
  return unknownPods.filter((one) => one.isUnread || (globMatcher(namespace)(one.namespace) && isChosen(one)));
}

/** `about` names a pod that the question is about, and so can choose its node. */
export function setupOf(read: Snapshot, stated: Selecting, about?: string): Setup {
  const { workloads, selection } = inScope(read, stated, about);
  const snapshot = withOpenShiftObjects({ ...read, workloads });
  const { objects, assumptions } = snapshot;
  const state = statedIn(snapshot.description, 'state').at(-1);
  const { found, given, node } = chooseNode(snapshot, selection, about && qualified(read, about));
  const presence = state && presenceIn(state, { workloads, objects, node: selection.node });
  const residents = presence?.running ?? [];
  const uids = new Set(residents.map(({ uid }) => uid));
  const warnings = [...snapshot.warnings];
  const arriving = workloads.filter(({ template }) => !uids.has(template.uid));
  const selected = selectPods(arriving, { ...selection, node }, warnings, residents);
  const asking = selected.pods.map((pod) => withNetworkDevices(pod, objects));
  const described = inCluster(describe(snapshot, found, node), objects, selected.pods, found?.labels);
  const candidates = candidatesOf(
    described,
    asking,
    withoutServed(
      asking.filter(({ nodeName, uid }) => !nodeName && !uids.has(uid)),
      objects,
      () => resolve(described),
    ),
    (description) => {
      const spec = resolve(description);
      return resume({ ...spec, assumptions: [...spec.assumptions, ...assumptions] }, presence);
    },
  );
  const [{ spec }] = candidates.all;
  return {
    spec,
    objects,
    nodeObject:
      found ?? (residents.every(({ nodeName = given?.name }) => nodeName === given?.name) ? given : undefined),
    candidates,
    pods: selected.pods.map((pod) => spec.state?.residents.get(pod.uid)?.desired ?? pod),
    each: selection.each === true,
    live: selected.live,
    isAsItIs: !describesNode(snapshot.description.filter(({ origin }) => origin === 'given')),
    skipped: [...snapshot.skipped, ...selected.skipped],
    unknownPods: unknownAmong(snapshot, selection, selected.pods),
    warnings: [...spec.warnings, ...warnings],
  };
}

/** The same pods on just one of the nodes that the description could be of. */
export const narrowedTo = (setup: Setup, one: Candidate): Setup => ({
  ...setup,
  spec: one.spec,
  candidates: { unknowns: [], all: [one], refused: [] },
});

/** The same pods on these nodes, of which the first stands for all. With none, nothing changes. */
export const withCandidates = (setup: Setup, [one, ...others]: readonly Candidate[]): Setup =>
  one ? { ...setup, spec: one.spec, candidates: { ...setup.candidates, all: [one, ...others] } } : setup;

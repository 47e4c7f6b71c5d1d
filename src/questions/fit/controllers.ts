/** What each controller does to bring its pods to its manifest, one step at a time. */

import { changeIn } from '../../api/template-change.js';
import { expandWorkload, keptFirst, podMaker } from '../../api/workloads.js';
import { isLive, type Pod, withFields, withVolumes } from '../../pod/pod.js';
import { matchesNode } from '../../pod/selectors.js';
import { podCountOf, type Strategy, type Workload } from '../../pod/workload.js';
import { type ClusterNode, namedNodes } from '../../scheduler/nodes.js';
import { daemonFor, daemonWants, type Group, isUp, type Member } from './groups.js';

/** What a controller can see and do. */
export interface Controls {
  readonly nodes: readonly ClusterNode[];
  readonly indexOf: ReadonlyMap<string, number>;
  isTaken(key: string): boolean;
  create(group: Group, pod: Pod, only?: number): Member;
  delete(member: Member): void;
  /** The pod has run to its end, and gives its room back. */
  complete(member: Member): void;
  groupOf(kind: string, name: string): Group | undefined;
}

/** Yields to let its new pods be placed, and returns once it has nothing left to ask for. */
export type Steps = Generator<void, void>;

interface Scene {
  readonly group: Group;
  readonly workload: Workload;
  readonly strategy: Strategy;
  readonly controls: Controls;
  readonly live: readonly Member[];
  /** Those of another template. It gains any that are made on the way. */
  readonly outdated: Set<Member>;
  readonly make: (name?: string) => Pod;
}

/** Stands for the hash that tells the pods of a new template from the old, as `matchLabelKeys` needs. */
const REVISION = 'new';

/** Deletes or creates pods until there are `count`. */
function scale({ group, controls }: Scene, members: readonly Member[], count: number, make: () => Pod): Member[] {
  const kept = keptFirst(members, ({ pod }) => pod);
  for (const member of kept.splice(count)) controls.delete(member);
  while (kept.length < count) kept.push(controls.create(group, make()));
  return kept;
}

function* replicated(scene: Scene): Steps {
  const { group, workload, strategy, controls, live, outdated, make } = scene;
  const { replicas } = workload;
  const current = live.filter((member) => !outdated.has(member));
  const [first] = outdated;
  if (!first || strategy.type !== 'RollingUpdate') {
    const recreates = strategy.type === 'Recreate';
    if (recreates) for (const member of outdated) controls.delete(member);
    scale(scene, recreates ? current : live, replicas, make);
    return;
  }
  // A new number of replicas goes to the one ReplicaSet that has pods before the rollout begins.
  const stem = { ...workload, template: { ...workload.template, name: `${workload.name}-old`, nodeName: undefined } };
  const makeOld = podMaker(stem, first.pod, (name) => controls.isTaken(`${workload.namespace}/${name}`));
  const old = current.length > 0 ? [...outdated] : scale(scene, live, replicas, makeOld);
  for (const member of old) outdated.add(member);
  let waiting = scale(scene, current, Math.min(current.length, replicas), make);
  let made = waiting.length;
  yield;
  const surge = podCountOf(strategy.maxSurge, replicas, Math.ceil);
  const unavailable = podCountOf(strategy.maxUnavailable, replicas, Math.floor) || (surge === 0 ? 1 : 0);
  const left = [...old.filter(isUp), ...old.filter((member) => !isUp(member))];
  while (left.length > 0 || made < replicas) {
    waiting = waiting.filter((member) => !isUp(member));
    const up = made - waiting.length;
    const needed = strategy.keepsAll && up < replicas ? left.length : Math.max(0, replicas - unavailable - up);
    for (const member of left.splice(needed).reverse()) controls.delete(member);
    for (; made < replicas && left.length + made < replicas + surge; made++)
      waiting.push(controls.create(group, make()));
    yield;
  }
}

/** Replaces `due` from its end, while fewer than `budget` pods are awaited. With `surges`, a pod goes only once its successor runs. */
function* inTurn(
  { controls }: Scene,
  due: Member[],
  awaited: readonly Member[],
  { budget, surges }: { budget: number; surges: boolean },
  replace: (old: Member) => Member,
): Steps {
  let turns = awaited.map((fresh): { fresh: Member; old?: Member | undefined } => ({ fresh }));
  while (due.length > 0 || turns.some(({ old }) => old)) {
    for (const { fresh, old } of turns) if (old && isUp(fresh)) controls.delete(old);
    turns = turns.filter(({ fresh }) => !isUp(fresh));
    for (const old of due.splice(Math.max(0, due.length - budget + turns.length)).reverse()) {
      if (!surges) controls.delete(old);
      turns.push({ fresh: replace(old), old: surges ? old : undefined });
    }
    yield;
  }
}

function* stateful(scene: Scene): Steps {
  const { group, workload, strategy, controls, live, outdated, make } = scene;
  const { name, replicas, firstOrdinal = 0 } = workload;
  // A pod that is ending comes back under the same name.
  for (const member of group.members) if (member.pod.terminating) controls.delete(member);
  const surplus = new Map(live.map((member) => [member.pod.name, member]));
  const members = Array.from({ length: replicas }, (_, index) => {
    const own = `${name}-${firstOrdinal + index}`;
    const found = surplus.get(own);
    surplus.delete(own);
    return found ?? controls.create(group, make(controls.isTaken(`${workload.namespace}/${own}`) ? undefined : own));
  });
  for (const member of surplus.values()) controls.delete(member);
  if (strategy.type !== 'RollingUpdate') return;
  yield;
  const due = members.slice(strategy.partition).filter((member) => outdated.has(member));
  // In order, even an outdated pod must run before any is replaced.
  const awaited = members.filter((member) => !(strategy.isParallel && outdated.has(member)));
  const pace = { budget: Math.max(1, podCountOf(strategy.maxUnavailable, replicas, Math.floor)), surges: false };
  yield* inTurn(scene, due, awaited, pace, ({ pod }) => controls.create(group, make(pod.name)));
}

function* daemons(scene: Scene): Steps {
  const { group, strategy, controls, live, outdated } = scene;
  const { sample } = group;
  const nodeOf = ({ pod, direct }: Member): number =>
    direct ?? controls.indexOf.get([...(namedNodes(pod.spec) ?? [])][0] ?? '') ?? -1;
  const createOn = (only: number): Member[] =>
    controls.nodes.slice(only, only + 1).map((node) => {
      const pod = daemonFor(sample, node);
      const isTaken = controls.isTaken(`${pod.namespace}/${pod.name}`);
      return controls.create(group, isTaken ? daemonFor(sample, node, `-${REVISION}`) : pod, only);
    });
  const served = new Set(live.map(nodeOf));
  const staying = live.filter((member) => {
    const node = controls.nodes[nodeOf(member)];
    if (node && !matchesNode(sample.spec, node)) controls.delete(member);
    return node && !member.isGone;
  });
  const added = controls.nodes.flatMap((node, only) =>
    !served.has(only) && daemonWants(sample, node) ? createOn(only) : [],
  );
  if (strategy.type !== 'RollingUpdate' || outdated.size === 0) return;
  const replace = (old: Member): Member => createOn(nodeOf(old))[0] ?? old;
  // An outdated pod that does not run is replaced at once.
  const awaited = [...added, ...staying.filter((member) => !outdated.has(member))];
  for (const member of staying.filter((one) => outdated.has(one) && !isUp(one))) {
    controls.delete(member);
    awaited.push(replace(member));
  }
  yield;
  const [surge = 0, unavailable = 0] = [strategy.maxSurge, strategy.maxUnavailable].map((amount) =>
    podCountOf(amount, staying.length + added.length, Math.ceil),
  );
  const due = staying.filter((member) => outdated.has(member) && !member.isGone).reverse();
  yield* inTurn(scene, due, awaited, { budget: surge || unavailable || 1, surges: surge > 0 }, replace);
}

/** Lets the workloads that come first be placed, and complete. If one cannot be, the rest is asked for all the same. */
function* awaitTurn({ kind, namespace, after = [] }: Workload, controls: Controls): Steps {
  const earlier = after.flatMap((name) => controls.groupOf(kind, `${namespace}/${name}`) ?? []);
  const awaited = earlier.filter((one) => one.workload?.replicas);
  if (awaited.length === 0) return;
  do yield;
  while (!awaited.every(({ members }) => members.length > 0 && members.every(({ verdict }) => verdict)));
  for (const { members } of awaited) if (members.every(isUp)) for (const member of members) controls.complete(member);
}

/** The template's pods as a new revision, which is spread apart from the old one. */
function revised({ kind, name }: Workload, pod: Pod): Pod {
  if (kind === 'Pod') return pod;
  const label = kind === 'Deployment' ? 'pod-template-hash' : 'controller-revision-hash';
  const owner = kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${name}-${REVISION}` } : pod.owner;
  return withFields(pod, { labels: new Map(pod.labels).set(label, REVISION), owner });
}

/** An operator's new pod has the claims of the pod whose place it takes, or else new ones; never those of a sibling. */
function withOwnClaims({ isOperated, template }: Workload, pod: Pod, predecessor: Pod | undefined): Pod {
  const own = isOperated ? template.spec.volumes.filter((volume) => volume.template) : [];
  if (own.length === 0) return pod;
  const kept = own.map((one) => predecessor?.spec.volumes.find(({ name }) => name === one.name) ?? one);
  return withFields(pod, { spec: withVolumes(pod.spec, kept) });
}

export function* control(group: Group, workload: Workload, controls: Controls): Steps {
  const { kind, template, namespace, replicas } = workload;
  const live = group.members.filter(({ pod }) => !pod.terminating);
  const changes = live.map(({ pod, madeFrom }) => changeIn(workload, pod, madeFrom));
  const outdated = new Set(live.filter((_, index) => changes[index]));
  const sibling = live.find((member) => !outdated.has(member))?.pod;
  const strategy = workload.strategy ?? { type: kind === 'Pod' ? 'Recreate' : 'OnDelete' };
  const changed = changes.find(Boolean);
  if (changed) group.rollout = { strategy: strategy.type, changed, outdated, isOver: false };
  if (sibling && kind !== 'DaemonSet')
    group.sample = withFields(sibling, { nodeName: template.nodeName, isCopy: isLive(sibling) });
  else if (changed) group.sample = revised(workload, group.sample);
  if (sibling) group.sample = withOwnClaims(workload, group.sample, undefined);

  const isTaken = (name: string): boolean => controls.isTaken(`${namespace}/${name}`);
  const another = podMaker(workload, group.sample, isTaken);
  const replaced = [...outdated];
  const make = (name?: string): Pod =>
    kind === 'Pod' && replicas === 1 && !isTaken(template.name)
      ? template
      : withOwnClaims(workload, another(name), replaced.shift()?.pod);
  const scene = { group, workload, strategy, controls, live, outdated, make };
  if (group.members.length === 0) yield* awaitTurn(workload, controls);
  if (kind === 'DaemonSet') yield* daemons(scene);
  else if (group.members.length === 0) for (const pod of expandWorkload(workload)) controls.create(group, pod);
  else yield* kind === 'StatefulSet' ? stateful(scene) : replicated(scene);
  if (group.rollout) group.rollout.isOver = true;
}

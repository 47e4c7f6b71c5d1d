/** Does a new node take a pod, beside its DaemonSets and the pods that it must be with? */

import { RESIZED } from '../../input/manifests/vertical-autoscalers.js';
import { runs } from '../../model/outcomes.js';
import { type Pod, podKey } from '../../pod/pod.js';
import { HOSTNAME_LABEL, type PodAffinityTerm } from '../../pod/scheduling.js';
import { matchesSelector } from '../../pod/selectors.js';
import { namespacesOf, searchableLabels, termQuery } from '../../scheduler/queries.js';
import { groupBy } from '../../util/group.js';
import { oncePer } from '../../util/memo.js';
import { blamed, probesOf, unboundedAmong } from './autoscaled.js';
import { outcomeOf } from './findings.js';
import type { Scene } from './scene.js';

const namespacesIn = oncePer(({ setup: { pods, objects } }: Scene) =>
  namespacesOf(new Set(pods.map(({ namespace }) => namespace)), objects.namespaces),
);
const labelsOf = oncePer(searchableLabels);

const isScheduled = ({ nodeName, isStatic }: Pod): boolean => !nodeName && !isStatic;

const wantedBy = (pod: Pod): readonly PodAffinityTerm[] => (isScheduled(pod) && pod.spec.affinity?.pod?.required) || [];

/** As for the scheduler, one pod must match all the terms. */
const selects = (scene: Scene, pod: Pod, terms: readonly PodAffinityTerm[], other: Pod): boolean =>
  terms.length > 0 &&
  terms.every((term) => matchesSelector(termQuery(pod, term, namespacesIn(scene)), labelsOf(other)));

/** The scheduler passes over a node that lacks the label of a required affinity or spread. */
function missingTopology(scene: Scene, pod: Pod): string | undefined {
  const { labels, isComplete } = scene.labelling();
  const spreads = pod.spec.topologySpreadConstraints.filter((one) => one.whenUnsatisfiable !== 'ScheduleAnyway');
  const key = [...wantedBy(pod), ...(isScheduled(pod) ? spreads : [])]
    .map(({ topologyKey }) => topologyKey)
    .find((one) => one !== HOSTNAME_LABEL && !labels.has(one));
  const lack = isComplete ? 'which the node lacks' : 'which is undecided until the node has "labels" under "nodes"';
  return key && `needs the node label ${key}, ${lack}`;
}

function antiAffinityAmong(scene: Scene, pods: readonly Pod[]): string | undefined {
  const { labels, isComplete } = scene.labelling();
  const repels = (pod: Pod, other: Pod): boolean =>
    (pod.spec.affinity?.antiPod?.required ?? []).some(
      (term) =>
        (!isComplete || term.topologyKey === HOSTNAME_LABEL || labels.has(term.topologyKey)) &&
        selects(scene, pod, [term], other),
    );
  const all = scene.withDaemons(pods);
  for (const pod of pods.filter(isScheduled)) {
    const other = all.find((one) => one !== pod && (repels(pod, one) || repels(one, pod)));
    if (other) return `is kept out by the pod anti-affinity between ${podKey(pod)} and ${podKey(other)}`;
  }
  return undefined;
}

/** The last of the pods is the one that is asked about. */
function refusalOf(scene: Scene, pods: readonly Pod[]): string | undefined {
  const [verdicts, keys] = [scene.besideDaemons(pods).pods, pods.map(podKey)];
  const verdict = verdicts.find(({ name }) => name === keys.at(-1));
  if (!verdict) return 'was not created';
  const company = keys.length > 1 ? `must be beside ${keys[0]}${keys.length > 2 ? ' and others' : ''}, and there ` : '';
  if (!runs(verdict)) return company + outcomeOf(verdict);
  const other = verdicts.find(
    (one) => one.outcome === 'undecided' || one.outcome === 'preempted' || (keys.includes(one.name) && !runs(one)),
  );
  return other && `is beside ${other.name}, which ${outcomeOf(other)}`;
}

function refusalOnceResized(scene: Scene, pods: readonly Pod[]): string | undefined {
  const [unbounded] = unboundedAmong(scene, scene.withDaemons(pods), RESIZED);
  if (unbounded) return `is undecided, since ${unbounded.message}`;
  for (const probe of probesOf(scene)) {
    const changed = pods.map((pod) => probe.changed.get(podKey(pod))?.pod ?? pod);
    const why = refusalOf(probe.scene, changed);
    if (why)
      return `fits as written, but ${blamed({ message: `it ${why}` }, probe, scene.withDaemons(pods).reverse()).message}`;
  }
  return undefined;
}

/** The pods that end up on the node, or why not. */
type Placement = readonly Pod[] | string;

/** A search for one pod's partner, that one's partner, and so on. It tries each pod once on each node. */
class Search {
  private readonly tried = new Map<string, Placement>();

  constructor(private readonly scenes: readonly Scene[]) {}

  place(scene: Scene, pod: Pod): Placement {
    const attempt = `${scene.node.name} ${podKey(pod)}`;
    const known = this.tried.get(attempt);
    if (known) return known;
    this.tried.set(attempt, 'waits for a pod that waits for it');
    const placed = this.attempt(scene, pod);
    this.tried.set(attempt, placed);
    return placed;
  }

  private attempt(scene: Scene, pod: Pod): Placement {
    const bar = scene.barTo(pod)?.why ?? missingTopology(scene, pod);
    if (bar) return bar;
    const terms = wantedBy(pod);
    if (terms.length === 0) return this.beside(scene, [], pod);
    const keys = terms.map(({ topologyKey }) => topologyKey);
    const wanted = scene.setup.pods.filter((other) => selects(scene, pod, terms, other));
    const others = wanted.filter((other) => other !== pod);
    // Of pods that want only one another, the first may go anywhere, and the rest must follow it.
    if (wanted.includes(pod) && others.every((other) => selects(scene, other, wantedBy(other), pod)))
      return this.beside(scene, keys.includes(HOSTNAME_LABEL) ? others : [], pod);
    // Replicas share out the nodes of their partners, and a DaemonSet has no end of those.
    const siblings = scene.setup.pods.filter((other) => other !== pod && other.spec === pod.spec);
    const isEverywhere = others.some(({ owner }) => owner?.kind === 'DaemonSet');
    const sharers = isEverywhere ? [] : siblings.slice(0, Math.ceil((siblings.length + 1) / others.length) - 1);
    let why: string | undefined;
    for (const [partner] of groupBy(others, ({ spec }) => spec).values()) {
      const placed = partner.spec === pod.spec ? undefined : this.near(scene, pod, partner, keys, sharers);
      if (typeof placed === 'object') return placed;
      why ??= placed;
    }
    return why ?? 'has a required pod affinity that no pod of the fixture matches: add the manifest of that pod';
  }

  private near(scene: Scene, pod: Pod, partner: Pod, keys: readonly string[], sharers: readonly Pod[]): Placement {
    const isSameNode = keys.includes(HOSTNAME_LABEL);
    const domainOf = (one: Scene): string => JSON.stringify(keys.map((key) => one.labelling().labels.get(key)));
    const others = isSameNode ? [] : this.scenes.filter((one) => one !== scene && domainOf(one) === domainOf(scene));
    let why: string | undefined;
    for (const there of [scene, ...others]) {
      const same = there.setup.pods.find((one) => podKey(one) === podKey(partner));
      const placed = same && this.place(there, same);
      if (typeof placed === 'object') return this.beside(scene, isSameNode ? [...placed, ...sharers] : [], pod);
      why ??= placed;
    }
    return `has a required pod affinity to ${podKey(partner)}, which ${why}`;
  }

  private beside(scene: Scene, company: readonly Pod[], pod: Pod): Placement {
    const barred = company.find((one) => scene.barTo(one));
    if (barred) return `must be beside ${podKey(barred)}, which ${scene.barTo(barred)?.why}`;
    const pods = [...new Set(company)].filter((one) => one !== pod).concat(pod);
    return antiAffinityAmong(scene, pods) ?? refusalOf(scene, pods) ?? refusalOnceResized(scene, pods) ?? pods;
  }
}

/** Words that follow the pod's name; nothing if it fits. `scenes` are all the fixture's nodes. */
export function misfit(scene: Scene, pod: Pod, scenes: readonly Scene[]): string | undefined {
  const placed = new Search(scenes).place(scene, pod);
  return typeof placed === 'string' ? placed : undefined;
}

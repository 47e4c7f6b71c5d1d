/** Plays the same pods again with some changes, on kubelets without a cgroup tree. */

import { flagRemoval } from '../../../input/kubelet/overrides.js';
import type { NodeLayer } from '../../../input/node/description.js';
import { vary } from '../../../input/node/description.js';
import { resolve } from '../../../input/node/resolve.js';
import { Kubelet } from '../../../kubelet/kubelet.js';
import { InputError, type Problem } from '../../../model/diagnostic.js';
import type { NodeSpec } from '../../../model/node-spec.js';
import { titleOf } from '../../../model/phrases.js';
import type { Arrival as Met } from '../../../node/bare-node.js';
import { BareNode } from '../../../node/bare-node.js';
import type { StartingState } from '../../../pod/node-state.js';
import type { Pod, PodSpec } from '../../../pod/pod.js';
import { workloadOf } from '../../../pod/workload.js';
import type { Candidate } from '../../../setup/candidates.js';
import { editsOfSets } from '../../../setup/settings.js';
import type { Setup } from '../../../setup/setup.js';
import { obtain } from '../../../util/memo.js';
import type { Suggestion } from './suggestion.js';

/** The pod in question, with the kubelet as it found it. */
export interface Arrival extends Met {
  readonly before: Kubelet;
}

export type FixOutcome =
  /** The API server refuses the pod. */
  | { readonly outcome: 'invalid' }
  | { readonly outcome: 'not-started' }
  | ({ readonly outcome: 'refused' } & Arrival)
  /** The pod is admitted, but is itself preempted later, or costs too many others their place. */
  | { readonly outcome: 'disruptive' }
  | Success;

/** The pod runs at the end. With `displaces`, the pods in `lost` no longer do. */
export interface Success extends Arrival {
  readonly outcome: 'works' | 'displaces';
  readonly after: Kubelet;
  readonly lost: readonly Pod[];
  /** Its other replicas that still do not run. */
  readonly left: readonly Pod[];
  /** False where the node's past is inferred, so that the CPUs which the pod gets here say little. */
  readonly isPlaced: boolean;
}

export const MAX_LOST = 5;

/** Plays the question again. */
export interface Trying {
  /** The pod is part of the state that the node started from. */
  readonly wasRunning: boolean;
  run(changes: readonly Suggestion[]): FixOutcome;
}

/** One node to try a change on. */
export interface Start {
  readonly candidate: Candidate;
  /** The first `count` pods arrive among others that then leave. A new setting must help in spite of those too. */
  readonly past?: { readonly count: number; readonly play: (kubelet: Kubelet) => void };
}

export const layersOf = (changes: readonly Suggestion[]): NodeLayer[] =>
  changes.map(
    ({ set = [], withoutFlags = [], kubernetes }): NodeLayer => ({
      origin: 'given',
      settings: [...editsOfSets(set), ...withoutFlags.map(flagRemoval)],
      kubernetes: kubernetes && { name: kubernetes, at: { kind: 'flag', flag: `--kubernetes ${kubernetes}` } },
    }),
  );

/** The same node with other settings, and without any state that it started from. */
export const varied = ({ description }: Candidate, changes: readonly Suggestion[]): NodeSpec =>
  resolve(vary(description, layersOf(changes)));

/** A kubelet with the changes, on a drained node unless `state` is given; or why it would not start. */
export function tryStart(
  { candidates, nodeObject }: Setup,
  changes: readonly Suggestion[],
  state?: StartingState,
  candidate: Candidate = candidates.all[0],
): Kubelet | readonly Problem[] {
  try {
    const changed = varied(candidate, changes);
    // A kubelet that carries on from a state is lenient with its checkpoints. One that restarts is not.
    const restarted = Kubelet.start(changed, { node: nodeObject, saved: state?.checkpoints });
    return state ? Kubelet.start({ state, ...changed }, { node: nodeObject }) : restarted;
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
}

/** The trials on one of the nodes that the description could be of. */
class NodeTrials {
  /** The kubelet of the unchanged setup, by the number of pods that have arrived. */
  private readonly snapshots = new Map<number, Kubelet>();
  /** The kubelet before the first pod arrives. */
  private readonly initial: Kubelet;
  /** The UIDs of the pods that run at the end. */
  private readonly running: ReadonlySet<string>;

  constructor(
    private readonly setup: Setup,
    private readonly start: Start,
    private readonly subject: Pod,
  ) {
    this.initial = Kubelet.start(start.candidate.spec, { node: setup.nodeObject });
    this.running = new Set(
      this.snapshot(setup.pods.length)
        .pods()
        .map(({ uid }) => uid),
    );
  }

  /** The pod is part of the state that the node started from. */
  get wasRunning(): boolean {
    return this.initial.active.get(this.subject.uid) !== undefined;
  }

  run(changes: readonly Suggestion[], pods: readonly Pod[]): FixOutcome {
    const { setup, subject } = this;
    // New settings or a new order, and any change to a pod that is already running, need a drained node.
    const drains = changes.some(({ set, kubernetes, goesFirst }) => set ?? kubernetes ?? goesFirst ?? this.wasRunning);
    const differs = (pod: Pod, index: number): boolean => pod !== setup.pods[index] || pod === subject;
    const past = changes.some(({ goesFirst }) => goesFirst) ? undefined : this.start.past;
    const from = drains || setup.objects.resourceQuotas.length > 0 ? (past?.count ?? 0) : pods.findIndex(differs);
    // Pods that only the checkpoints know cannot return after a drain, so they stay, and the new kubelet must accept them.
    const { candidate } = this.start;
    const { state } = candidate.spec;
    const kubelet = drains
      ? tryStart(setup, changes, state?.unlisted.size ? state : undefined, candidate)
      : this.snapshot(from).fork();
    if (!(kubelet instanceof Kubelet)) return { outcome: 'not-started' };
    if (drains) past?.play(kubelet);
    const removed = changes.flatMap(({ removes }) => removes ?? []);
    const node = new BareNode(kubelet, setup.objects);
    let before: Kubelet | undefined;
    const arriving = pods.slice(from);
    // Nothing that follows can help a pod that is refused, unless it gives a quota back.
    const end =
      setup.objects.resourceQuotas.length > 0
        ? arriving.length
        : arriving.findIndex(({ uid }) => uid === subject.uid) + 1;
    const { arrivals } = node.create(arriving.slice(0, end), ({ uid }) => {
      if (uid !== subject.uid) return;
      for (const other of removed) node.remove(other.uid, other.key);
      before = kubelet.fork();
    });
    const met = arrivals.find(({ pod }) => pod.uid === subject.uid);
    if (!met || !before) return { outcome: 'invalid' };
    if (met.admission.outcome !== 'admitted') return { outcome: 'refused', before, ...met };
    node.create(arriving.slice(end));
    const out = pods.filter(({ uid }) => !kubelet.active.get(uid) && !removed.some((pod) => pod.uid === uid));
    const lost = out.filter(({ uid }) => this.running.has(uid));
    if (!kubelet.active.get(subject.uid) || lost.length > MAX_LOST) return { outcome: 'disruptive' };
    const left = out.filter((pod) => !lost.includes(pod) && titleOf(workloadOf(pod)) === titleOf(workloadOf(subject)));
    return {
      outcome: lost.length > 0 ? 'displaces' : 'works',
      after: kubelet,
      lost,
      left,
      isPlaced: !past,
      before,
      ...met,
    };
  }

  private snapshot(count: number): Kubelet {
    return obtain(this.snapshots, count, () => {
      const { past } = this.start;
      const kubelet = this.initial.fork();
      const lived = past && count >= past.count ? past : undefined;
      lived?.play(kubelet);
      new BareNode(kubelet, this.setup.objects).create(this.setup.pods.slice(lived?.count ?? 0, count));
      return kubelet;
    });
  }
}

export class Trials implements Trying {
  private readonly nodes: readonly [NodeTrials, ...NodeTrials[]];

  constructor(
    private readonly setup: Setup,
    private readonly subject: Pod,
    starts: readonly Start[] = setup.candidates.all.map((candidate) => ({ candidate })),
  ) {
    const [first = { candidate: setup.candidates.all[0] }, ...others] = starts;
    this.nodes = [new NodeTrials(setup, first, subject), ...others.map((one) => new NodeTrials(setup, one, subject))];
  }

  get wasRunning(): boolean {
    return this.nodes[0].wasRunning;
  }

  /** A change works only if it does on every node that the description could be of. */
  run(changes: readonly Suggestion[]): FixOutcome {
    const pods = this.arrivals(changes);
    const [first, ...others] = this.nodes;
    let worst = first.run(changes, pods);
    for (const node of others) {
      if (!('after' in worst)) break;
      const other = node.run(changes, pods);
      if (!('after' in other) || other.lost.length > worst.lost.length) worst = other;
    }
    return worst;
  }

  private arrivals(changes: readonly Suggestion[]): readonly Pod[] {
    const { subject } = this;
    let pods = this.setup.pods;
    for (const { manifest, removes, goesFirst } of changes) {
      if (removes?.entirely) pods = pods.filter(({ uid }) => uid !== removes.uid);
      if (goesFirst)
        pods = [...pods.filter(({ uid }) => uid === subject.uid), ...pods.filter(({ uid }) => uid !== subject.uid)];
      if (!manifest) continue;
      const template = pods.find(({ uid }) => uid === subject.uid) ?? subject;
      const spec: PodSpec = manifest.apply(template).spec;
      pods = pods.map((pod) => (pod.spec === template.spec ? { ...manifest.apply(pod), spec } : pod));
    }
    return pods;
  }
}

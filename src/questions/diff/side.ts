/** One side of a comparison: a node with its pods, as facts that can be traced to their reasons. */

import { Kubelet } from '../../kubelet/kubelet.js';
import { unlessRefused, type Warning } from '../../model/diagnostic.js';
import { podOfOwner } from '../../model/owner.js';
import type { Traced } from '../../model/reason.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import { type Pod, podKey } from '../../pod/pod.js';
import { play } from '../../setup/play.js';
import { type Setup, withCandidates } from '../../setup/setup.js';
import { type Fact, renderedFacts } from '../compare.js';
import { type PodVerdict, podVerdicts } from '../pod-verdicts.js';

/** The owner of the facts `allocatable.RESOURCE`. */
const NODE = 'node';
const ALLOCATABLE = 'allocatable.';
const EMPTY_DIR = 'emptyDir.';

/** A kubelet that restarts is stricter with its checkpoints than one that runs on. */
function starts({ spec, nodeObject }: Setup, how: 'restarting' | 'running'): boolean {
  const started = unlessRefused(() =>
    Kubelet.start(spec, { node: nodeObject, saved: how === 'restarting' ? spec.state?.checkpoints : undefined }),
  );
  return started instanceof Kubelet;
}

/** A changed kubelet may refuse the checkpoints of a starting state. Its pods then arrive anew, as after a drain. */
function drainedIfNeeded(setup: Setup, first: Setup): Setup {
  const { state } = setup.spec;
  // Where even the first kubelet would not restart from them, that is no effect of the change.
  const refused = state && !starts(setup, starts(first, 'restarting') ? 'restarting' : 'running');
  if (!refused) return setup;
  return withCandidates(
    setup,
    setup.candidates.all.map((own) => ({ ...own, spec: { ...own.spec, state: undefined } })),
  );
}

export class Side {
  readonly setup: Setup;
  /** With `each`, this one is empty, and every pod has a node of its own. */
  readonly node: EmulatedNode;
  readonly verdicts: ReadonlyMap<string, PodVerdict>;
  readonly warnings: readonly Warning[];
  /** As they were when the pods had started. */
  readonly facts: readonly Fact[];
  private readonly pods: ReadonlyMap<string, Pod>;
  private readonly ownNodes = new Map<string, EmulatedNode>();

  /** `first` is the side whose starting state this one takes over. */
  constructor(read: Setup, first?: Side) {
    const setup = first ? drainedIfNeeded(read, first.setup) : read;
    const plays = play(setup, (played, alone) => {
      if (alone) this.ownNodes.set(podKey(alone), played.node);
      return played;
    });
    this.setup = setup;
    this.node = plays[0].node;
    this.pods = new Map(setup.pods.map((pod) => [podKey(pod), pod]));
    this.verdicts = new Map(
      plays.flatMap(({ node, results }) => podVerdicts(node, results)).map((verdict) => [verdict.name, verdict]),
    );
    this.warnings = plays.flatMap(({ warnings }) => warnings);
    this.facts = this.readFacts();
  }

  get nodes(): EmulatedNode[] {
    return [this.node, ...this.ownNodes.values()];
  }

  /** The pod as the API server stored it or, if that refused it, as it was submitted. */
  pod(key: string): Pod | undefined {
    return this.nodeOf(key).admitter.get(key) ?? this.pods.get(key);
  }

  readFacts(): Fact[] {
    const cgroups = this.nodes.flatMap((node) =>
      Object.entries(node.tree.snapshot()).filter(([owner]) => this.nodeOf(podOfOwner(owner)) === node),
    );
    const allocatable = [...this.node.kubelet.setup.resources.allocatable].map(
      ([resource, { value }]): Fact => ({ owner: NODE, field: ALLOCATABLE + resource, value: `${value}` }),
    );
    return [
      ...allocatable,
      ...renderedFacts({ pods: [...this.verdicts.values()], cgroups: Object.fromEntries(cgroups) }),
    ];
  }

  reasonOf(owner: string, field: string): Traced | undefined {
    if (owner === NODE) return this.node.kubelet.setup.resources.allocatable.get(field.slice(ALLOCATABLE.length));
    const key = podOfOwner(owner);
    const node = this.nodeOf(key);
    if (field.startsWith(EMPTY_DIR)) {
      return node.runner.pods.get(this.pod(key ?? '')?.uid ?? '')?.tmpfs.get(field.slice(EMPTY_DIR.length));
    }
    const entry = node.tree.get(owner);
    return field === 'oom_score_adj' ? entry?.process?.oomScoreAdj : entry?.reasons[field];
  }

  private nodeOf(key: string | undefined): EmulatedNode {
    return (key !== undefined && this.ownNodes.get(key)) || this.node;
  }
}

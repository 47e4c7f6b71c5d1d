/** The input's pods, by workload: those that have a node, and those that the API server would store or refuse. */
import type { ApiServer, Verdict } from '../../api/server.js';
import { expandWorkload } from '../../api/workloads.js';
import { InputError, type Problem, problem, refuse, type Warning, warning } from '../../model/diagnostic.js';
import { below } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import { plural } from '../../model/units.js';
import { derivedUid } from '../../pod/identity.js';
import { isFinished, type Pod, perSpec, type StoredPod } from '../../pod/pod.js';
import { matchesNode } from '../../pod/selectors.js';
import type { Workload } from '../../pod/workload.js';
import { obtain } from '../../scheduler/memo.js';
import { blockingTaint, type ClusterNode, namedNodes } from '../../scheduler/nodes.js';
import type { Site } from './sites.js';

/** Pods in one run. The largest supported cluster has 150,000. */
export const MAX_PODS = 1_000_000;

export interface Group {
  readonly kind: string;
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  /** A pod as its controller would submit it or, if the workload itself is not in the input, one that exists. */
  sample: Pod;
  /** The sample was submitted, and did not come from the cluster. */
  isDeclared: boolean;
  readonly bound: { readonly pod: StoredPod; readonly node: number }[];
  readonly unbound: Unbound[];
}

export interface Unbound {
  readonly pod: Pod;
  readonly verdict: Verdict;
  /** The node that a DaemonSet's pod is for. */
  readonly only?: number;
  /** The node that its template names, so that no scheduler sees it. */
  readonly direct?: number;
}

export const titleOf = ({ kind, name }: Pick<Group, 'kind' | 'name'>): string => `${kind} ${name}`;

/** A ReplicaSet that is named after a pod template's hash stands for its Deployment. */
export function workloadOf({ namespace, name, owner, labels }: Pod): Pick<Group, 'kind' | 'name'> {
  if (!owner || owner.kind === 'Node') return { kind: 'Pod', name: `${namespace}/${name}` };
  const suffix = `-${labels.get('pod-template-hash')}`;
  return owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix)
    ? { kind: 'Deployment', name: `${namespace}/${owner.name.slice(0, -suffix.length)}` }
    : { kind: owner.kind, name: `${namespace}/${owner.name}` };
}

/** One of the workload's pods as stored, a new one if there is any. */
export function storedSample({ unbound, bound }: Group): StoredPod | undefined {
  for (const { verdict } of unbound) if (verdict.accepted) return verdict.pod;
  return bound[0]?.pod;
}

/** A further pod like `pod`, which has not been anywhere. */
export function anotherLike<Like extends Pod>(pod: Like, name: string): Like {
  return {
    ...pod,
    name,
    uid: derivedUid(pod.namespace, name),
    nodeName: undefined,
    status: undefined,
    terminating: undefined,
  };
}

/** The controller makes a pod for each node that it could run on, room or no room. */
export const daemonWants = ({ spec, nodeName }: Pod, node: ClusterNode): boolean =>
  (nodeName ?? node.name) === node.name && matchesNode(spec, node) && !blockingTaint(spec, node);

/** A daemon's affinity names its one node. A constraint that honours affinity then sees one domain, and no skew. */
const pinnedSpec = perSpec((spec) => ({
  ...spec,
  topologySpreadConstraints: spec.topologySpreadConstraints.map((constraint) =>
    constraint.nodeAffinityPolicy === 'Ignore' ? constraint : { ...constraint, maxSkew: MAX_PODS },
  ),
}));

export const daemonFor = (sample: Pod, node: ClusterNode): Pod => ({
  ...anotherLike(sample, `${sample.owner?.name}-${node.name}`),
  spec: pinnedSpec(sample.spec),
});

const existsAlready = ({ kind, template }: Workload): boolean =>
  kind === 'Pod' && (template.nodeName !== undefined || template.status?.phase !== undefined);

class Grouper {
  readonly groups = new Map<string, Group>();
  /** The pods that name each node which the input lacks. */
  readonly strays = new Map<string, Pod[]>();
  /** Of pods that are wrong in themselves, as against those that a policy refuses. */
  readonly problems: Problem[] = [];
  private readonly indexOf: ReadonlyMap<string, number>;
  private pods = 0;

  constructor(
    private readonly sites: readonly Site[],
    private readonly api: ApiServer,
    private readonly warnings: Warning[],
  ) {
    this.indexOf = new Map(sites.map(({ node }, index) => [node.name, index]));
  }

  groupOf(sample: Pod): Group {
    const identity = workloadOf(sample);
    return obtain(this.groups, titleOf(identity), () => ({
      ...identity,
      sample,
      isDeclared: false,
      bound: [],
      unbound: [],
    }));
  }

  adopt(found: Pod): void {
    const pod = this.api.adopt(found);
    const node = this.nodeOf(pod);
    if (node !== undefined) this.groupOf(pod).bound.push({ pod, node });
    else if (!pod.terminating) this.groupOf(pod).unbound.push({ pod, verdict: { accepted: true, pod, warnings: [] } });
  }

  /** Makes the pods that the workload lacks, given those that exist. */
  create(workload: Workload, sample: Pod): void {
    const group = this.groupOf(sample);
    const live = [...group.bound, ...group.unbound].map(({ pod }) => pod).filter((pod) => !pod.terminating);
    Object.assign(group, { sample, isDeclared: true });
    if (live.length > 0 && workload.kind !== 'Pod') {
      const message = `the input has ${plural(live.length, 'pod')} of ${titleOf(group)} already, so only what it lacks is added`;
      const remedy = 'A rollout is not modelled. To plan with the new template alone, leave those pods out.';
      this.warnings.push(warning('workload-has-pods', message, { at: sample.spec.source, remedy }));
    }
    if (workload.kind === 'DaemonSet') this.createDaemons(group, live);
    else this.createReplicas(group, workload, workload.kind === 'Pod' ? [] : live);
  }

  private createDaemons(group: Group, live: readonly Pod[]): void {
    const served = new Set(live.flatMap((pod) => pod.nodeName ?? [...(namedNodes(pod.spec) ?? [])]));
    this.reserve(this.sites.length, group);
    for (const [only, { node }] of this.sites.entries()) {
      if (!served.has(node.name) && daemonWants(group.sample, node))
        this.submit(group, daemonFor(group.sample, node), { only });
    }
  }

  private createReplicas(group: Group, workload: Workload, live: readonly Pod[]): void {
    this.reserve(workload.replicas, group);
    const taken = new Set(live.map(({ name }) => name));
    const lacking = expandWorkload(workload)
      .filter(({ name }) => !taken.has(name))
      .slice(0, Math.max(0, workload.replicas - live.length));
    // They join the same ReplicaSet, and so are spread among its pods.
    const owner = live[0]?.owner;
    for (const pod of lacking) this.submit(group, owner ? { ...pod, owner } : pod, { direct: this.nodeOf(pod) });
  }

  private submit(group: Group, pod: Pod, target: Pick<Unbound, 'only' | 'direct'>): void {
    const verdict = this.api.create(pod);
    if (verdict.accepted) this.warnings.push(...verdict.warnings);
    else if (verdict.code === 422 && group.unbound.length === 0) this.problems.push(...verdict.problems);
    group.unbound.push({ pod, verdict, ...target });
  }

  private reserve(pods: number, { sample }: Group): void {
    this.pods += pods;
    if (this.pods <= MAX_PODS) return;
    refuse(`the workloads make more than ${MAX_PODS} pods`, {
      at: sample.spec.source,
      remedy: 'Plan for fewer at a time.',
    });
  }

  private nodeOf(pod: Pod): number | undefined {
    if (!pod.nodeName) return undefined;
    const node = this.indexOf.get(pod.nodeName);
    if (node === undefined) obtain(this.strays, pod.nodeName, () => []).push(pod);
    return node;
  }
}

/** In the order of the input. Pods that have finished are left out. */
export function groupPods(
  workloads: readonly Workload[],
  sites: readonly Site[],
  api: ApiServer,
  warnings: Warning[],
): Group[] {
  const grouper = new Grouper(sites, api, warnings);
  const declared: [Workload, Pod][] = [];
  for (const workload of workloads) {
    const [sample] = expandWorkload(workload, 1);
    if (!sample || (workload.kind === 'Pod' && isFinished(sample))) continue;
    grouper.groupOf(sample);
    if (existsAlready(workload)) grouper.adopt(sample);
    else declared.push([workload, sample]);
  }
  for (const [workload, sample] of declared) grouper.create(workload, sample);

  const names = sites.map(({ node }) => node.name);
  const problems = [...grouper.strays].map(([node, [pod, ...others]], index) => {
    const who = `${pod?.namespace}/${pod?.name}${others.length > 0 ? ` and ${plural(others.length, 'other pod')} are` : ' is'}`;
    const guess = index < 10 && nearest(node, names);
    return problem(`${who} bound to the node "${node}", which is not in the input`, {
      at: pod && below(pod.spec.source, 'nodeName'),
      remedy: guess
        ? `Did you mean "${guess}"?`
        : 'Add that Node ("kubectl get nodes,pods -A -o json" gives both), or leave its pods out.',
    });
  });
  if (problems.length + grouper.problems.length > 0) throw new InputError([...grouper.problems, ...problems]);
  return [...grouper.groups.values()];
}

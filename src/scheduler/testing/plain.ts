/** The slow, obvious twin of the rules about other pods: it keeps nothing, and counts by looking at every pod. */
import type { Pod } from '../../pod/pod.js';
import { HOSTNAME_LABEL, type PodAffinityTerm, type SpreadConstraint, ZONE_LABEL } from '../../pod/scheduling.js';
import { matchesNode, matchesSelector } from '../../pod/selectors.js';
import { blockingTaint, type ClusterNode } from '../nodes.js';

interface Bound {
  readonly pod: Pod;
  readonly node: ClusterNode;
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const together = (key: string, a: ClusterNode, b: ClusterNode) =>
  a.labels.has(key) && a.labels.get(key) === b.labels.get(key);

function selects(owner: Pod, { labelSelector, namespaces, namespaceSelector }: PodAffinityTerm, pod: Pod) {
  const inScope = namespaceSelector
    ? namespaces.includes(pod.namespace) ||
      matchesSelector(namespaceSelector, new Map([['kubernetes.io/metadata.name', pod.namespace]]))
    : (namespaces.length > 0 ? namespaces : [owner.namespace]).includes(pod.namespace);
  return inScope && labelSelector !== undefined && matchesSelector(labelSelector, pod.labels);
}

export class PlainRules {
  constructor(
    private readonly nodes: readonly ClusterNode[],
    private readonly bound: readonly Bound[],
    private readonly pod: Pod,
  ) {}

  allows(node: ClusterNode): boolean {
    const { bound, pod } = this;
    const wanted = pod.spec.affinity?.pod?.required ?? [];
    const friends = bound.filter((other) => wanted.every((term) => selects(pod, term, other.pod)));
    const isFirst =
      !friends.some((other) => wanted.some((term) => other.node.labels.has(term.topologyKey))) &&
      wanted.every((term) => selects(pod, term, pod));
    const repels = (owner: Pod, target: Pod, other: Bound) =>
      owner.spec.affinity?.antiPod?.required?.some(
        (term) => selects(owner, term, target) && together(term.topologyKey, node, other.node),
      );
    return (
      this.stated('DoNotSchedule').every((constraint, _, all) => this.withinSkew(constraint, all, node)) &&
      wanted.every(
        ({ topologyKey: key }) =>
          node.labels.has(key) && (isFirst || friends.some((other) => together(key, node, other.node))),
      ) &&
      !bound.some((other) => repels(pod, other.pod, other) || repels(other.pod, pod, other))
    );
  }

  /** PodTopologySpread, before its weight. */
  spreadScores(feasible: readonly ClusterNode[]): number[] {
    const isDefault = this.pod.spec.topologySpreadConstraints.length === 0 && this.pod.owner !== undefined;
    const constraints = isDefault
      ? [
          { topologyKey: HOSTNAME_LABEL, maxSkew: 3, whenUnsatisfiable: '' },
          { topologyKey: ZONE_LABEL, maxSkew: 5, whenUnsatisfiable: '' },
        ]
      : this.stated('ScheduleAnyway');
    if (constraints.length === 0) return feasible.map(() => 0);
    const required = isDefault ? [] : constraints;
    const rated = feasible.filter((node) => required.every(({ topologyKey }) => node.labels.has(topologyKey)));
    const part = (constraint: SpreadConstraint, node: ClusterNode) => {
      const key = constraint.topologyKey;
      if (!node.labels.has(key)) return 0;
      const isHost = key === HOSTNAME_LABEL;
      const domains = isHost ? rated.length : new Set(rated.map(({ labels }) => labels.get(key))).size;
      const domain = isHost ? [node] : this.scope(constraint, required).filter((other) => together(key, node, other));
      return this.count(constraint, domain, isDefault) * Math.log(domains + 2) + (constraint.maxSkew - 1);
    };
    const raw = rated.map((node) => Math.round(sum(constraints.map((constraint) => part(constraint, node)))));
    const [min, max] = [Math.min(...raw), Math.max(...raw)];
    const scaled = raw.map((value) => (max === 0 ? 100 : Math.floor((100 * (max + min - value)) / max)));
    return feasible.map((node) => scaled[rated.indexOf(node)] ?? 0);
  }

  /** InterPodAffinity, before its weight. */
  affinityScores(feasible: readonly ClusterNode[]): number[] {
    const pull = (owner: Pod, target: Pod, a: ClusterNode, b: ClusterNode) => {
      const { pod, antiPod } = owner.spec.affinity ?? {};
      const terms = [
        ...(pod?.preferred ?? []),
        ...(antiPod?.preferred ?? []).map(({ weight, term }) => ({ weight: -weight, term })),
        ...(owner === this.pod ? [] : (pod?.required ?? []).map((term) => ({ weight: 1, term }))),
      ];
      return sum(
        terms.map(({ weight, term }) =>
          selects(owner, term, target) && together(term.topologyKey, a, b) ? weight : 0,
        ),
      );
    };
    const raw = feasible.map((node) =>
      sum(
        this.bound.map(
          (other) => pull(this.pod, other.pod, node, other.node) + pull(other.pod, this.pod, node, other.node),
        ),
      ),
    );
    const [min, max] = [Math.min(...raw), Math.max(...raw)];
    return raw.map((value) => (max === min ? 0 : Math.trunc(100 * ((value - min) / (max - min)))));
  }

  private stated(action: string) {
    return this.pod.spec.topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === action);
  }

  private scope(constraint: SpreadConstraint, all: readonly SpreadConstraint[]) {
    return this.nodes.filter(
      (node) =>
        all.every(({ topologyKey }) => node.labels.has(topologyKey)) &&
        (constraint.nodeAffinityPolicy === 'Ignore' || matchesNode(this.pod.spec, node)) &&
        (constraint.nodeTaintsPolicy !== 'Honor' || !blockingTaint(this.pod.spec, node)),
    );
  }

  private count({ labelSelector = [] }: SpreadConstraint, nodes: readonly ClusterNode[], byOwner = false) {
    const counts = (pod: Pod) =>
      byOwner
        ? pod.owner?.name === this.pod.owner?.name
        : labelSelector.length > 0 && matchesSelector(labelSelector, pod.labels);
    return this.bound.filter(
      ({ pod, node }) =>
        nodes.includes(node) && pod.namespace === this.pod.namespace && !pod.terminating && counts(pod),
    ).length;
  }

  private withinSkew(constraint: SpreadConstraint, all: readonly SpreadConstraint[], node: ClusterNode) {
    const { topologyKey: key, labelSelector, minDomains = 1, maxSkew } = constraint;
    const scope = this.scope(constraint, all);
    const around = (one: ClusterNode) =>
      this.count(
        constraint,
        scope.filter((other) => together(key, one, other)),
      );
    const least =
      new Set(scope.map(({ labels }) => labels.get(key))).size < minDomains ? 0 : Math.min(...scope.map(around));
    const self = labelSelector && matchesSelector(labelSelector, this.pod.labels) ? 1 : 0;
    return node.labels.has(key) && around(node) + self - least <= maxSkew;
  }
}

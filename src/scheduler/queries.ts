/**
 * Every rule about other pods, as one plain selector. A pod's namespace, controller and deletion are offered to
 * selectors as labels whose keys no real label can have.
 */
import type { ClusterObjects } from '../pod/objects.js';
import type { Pod } from '../pod/pod.js';
import type { LabelSelector, Labels, PodAffinityTerm, Requirement, SpreadConstraint } from '../pod/scheduling.js';
import { matchesSelector } from '../pod/selectors.js';

const NAMESPACE = '<namespace>';
const CONTROLLER = '<controller>';
const TERMINATING = '<terminating>';

/** The controllers whose pods are spread by default. A Deployment's belong to its ReplicaSet. */
const SPREAD_CONTROLLERS = ['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet'];

/** The labels of every namespace that has pods. */
export type Namespaces = ReadonlyMap<string, Labels>;

export const namespacesOf = (names: Iterable<string>, stated: ClusterObjects['namespaces']): Namespaces =>
  new Map([
    ...[...names].map((name): [string, Labels] => [name, new Map([['kubernetes.io/metadata.name', name]])]),
    ...stated.map(({ name, labels }): [string, Labels] => [name, labels]),
  ]);

const isIn = (key: string, values: readonly string[]): Requirement => ({ key, operator: 'In', values });

const NO_POD: LabelSelector = [isIn(NAMESPACE, [])];

const controllerOf = ({ owner }: Pod): string | undefined =>
  owner && SPREAD_CONTROLLERS.includes(owner.kind) ? `${owner.kind}/${owner.name}` : undefined;

export function searchableLabels(pod: Pod): Labels {
  const labels = new Map(pod.labels).set(NAMESPACE, pod.namespace);
  const controller = controllerOf(pod);
  if (controller) labels.set(CONTROLLER, controller);
  if (pod.terminating) labels.set(TERMINATING, '');
  return labels;
}

export const inNamespace = (namespace: string, selector: LabelSelector): LabelSelector => [
  ...selector,
  isIn(NAMESPACE, [namespace]),
];

/** The pods of the same controller, if it is one whose pods are spread. */
export function siblingsOf(pod: Pod): LabelSelector {
  const controller = controllerOf(pod);
  return controller ? [isIn(CONTROLLER, [controller])] : [];
}

/** `matchLabelKeys` and its opposite: a key that the pod lacks is skipped. */
function byOwnLabels(pod: Pod, keys: readonly string[] | undefined, operator: string): LabelSelector {
  return (keys ?? []).flatMap((key) => {
    const value = pod.labels.get(key);
    return value === undefined ? [] : [{ key, operator, values: [value] }];
  });
}

function namespacesOfTerm(pod: Pod, term: PodAffinityTerm, known: Namespaces): LabelSelector {
  const { namespaces, namespaceSelector } = term;
  if (!namespaceSelector) return [isIn(NAMESPACE, namespaces.length > 0 ? namespaces : [pod.namespace])];
  if (namespaceSelector.length === 0) return [];
  const selected = [...known].filter(([, labels]) => matchesSelector(namespaceSelector, labels));
  return [isIn(NAMESPACE, [...namespaces, ...selected.map(([name]) => name)])];
}

/** The pods that one of `pod`'s affinity or anti-affinity terms is about. */
export function termQuery(pod: Pod, term: PodAffinityTerm, known: Namespaces): LabelSelector {
  if (!term.labelSelector) return NO_POD;
  return [
    ...term.labelSelector,
    ...byOwnLabels(pod, term.matchLabelKeys, 'In'),
    ...byOwnLabels(pod, term.mismatchLabelKeys, 'NotIn'),
    ...namespacesOfTerm(pod, term, known),
  ];
}

/** The pods that one of `pod`'s spread constraints counts. An empty selector counts none, unlike anywhere else. */
export function spreadQuery(pod: Pod, { labelSelector, matchLabelKeys }: SpreadConstraint): LabelSelector {
  const selector = labelSelector ? [...labelSelector, ...byOwnLabels(pod, matchLabelKeys, 'In')] : [];
  if (selector.length === 0) return NO_POD;
  return inNamespace(pod.namespace, [...selector, { key: TERMINATING, operator: 'DoesNotExist', values: [] }]);
}

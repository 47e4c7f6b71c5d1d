/** The one grammar for naming pods and containers: `[NAMESPACE/]NAME[/CONTAINER]`, each part a glob. */

import { refuse } from '../model/diagnostic.js';
import { firstFew, titleOf } from '../model/phrases.js';
import type { Source } from '../model/source.js';
import { didYouMean, nearest } from '../model/suggest.js';
import type { Container, Pod } from '../pod/pod.js';
import { allContainers, podKey } from '../pod/pod.js';
import type { LabelSelector, Labels } from '../pod/scheduling.js';
import { matchesSelector, selectorOfLabels } from '../pod/selectors.js';
import { workloadOf } from '../pod/workload.js';
import { globMatcher } from '../util/glob.js';
import { groupBy } from '../util/group.js';

export interface Selected {
  readonly pod: Pod;
  readonly container: Container;
}

/** A pod goes by its own name and by its workload's, each with or without its namespace. */
function namesOf(pod: Pod): string[] {
  const workload = workloadOf(pod).name.slice(pod.namespace.length + 1);
  return [pod.name, pod.owner?.name ?? workload, workload].flatMap((name) => [name, `${pod.namespace}/${name}`]);
}

export function podsCalled(pods: readonly Pod[], glob: string): Pod[] {
  const matches = globMatcher(glob);
  return pods.filter((pod) => namesOf(pod).some(matches));
}

/** Pods by name, namespace and labels. All that is given must hold. */
interface PodSelector {
  readonly pod?: string | undefined;
  readonly namespace?: string | undefined;
  readonly labels?: Labels | undefined;
  readonly selector?: LabelSelector | undefined;
}

const requirementsOf = ({ labels = new Map(), selector = [] }: PodSelector): LabelSelector => [
  ...selectorOfLabels(labels),
  ...selector,
];

export function podsMatching(pods: readonly Pod[], selector: PodSelector): Pod[] {
  const [inNamespace, requirements] = [globMatcher(selector.namespace ?? '*'), requirementsOf(selector)];
  return podsCalled(pods, selector.pod ?? '*').filter(
    ({ namespace, labels }) => inNamespace(namespace) && matchesSelector(requirements, labels),
  );
}

/** `prod/*[tier=db]`, with labels as `kubectl -l` takes them. Empty if nothing is given. */
export function printPodSelector(selector: PodSelector): string {
  const terms = requirementsOf(selector).map(({ key, operator, values }) => {
    if (operator === 'Exists' || operator === 'DoesNotExist') return `${operator === 'Exists' ? '' : '!'}${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  const { namespace, pod = namespace === undefined && terms.length === 0 ? '' : '*' } = selector;
  return `${namespace === undefined ? '' : `${namespace}/`}${pod}${terms.length > 0 ? `[${terms.join(',')}]` : ''}`;
}

/** A remedy for a name that matches nothing: the pod that it is a slip for, or else the workloads. */
export function choicesFor(pods: readonly Pod[], glob: string): string {
  if (pods.length === 0) return 'There is no pod in the input. Name a file of pods, or add --live to ask your cluster.';
  const names = pods.map((pod) => namesOf(pod).filter((name) => name.includes('/') === glob.includes('/')));
  return didYouMean(glob, new Set(nearest(glob, names.flat()) ? names.flat() : names.flatMap((own) => own.slice(-1))));
}

/** Refuses a name that matches nothing, which is more likely a slip than a wish for no pods. */
export function selectPodsCalled(pods: readonly Pod[], glob: string, at: Source): Pod[] {
  const found = podsCalled(pods, glob);
  return found.length > 0 ? found : refuse(`no pod matches "${glob}"`, { at, remedy: choicesFor(pods, glob) });
}

/** Where one pod is wanted: that pod, or the replicas of one workload. In a namespace, a pod's own name comes first. */
export function selectReplicas(pods: readonly Pod[], glob: string, at: Source): [Pod, ...Pod[]] {
  const found = selectPodsCalled(pods, glob, at);
  const exact = found.filter((pod) => [pod.name, podKey(pod)].includes(glob));
  const meant = found.filter(
    (pod) => exact.includes(pod) || exact.every(({ namespace }) => namespace !== pod.namespace),
  );
  const [replicas, ...others] = groupBy(meant, (pod) => titleOf(workloadOf(pod))).values();
  if (replicas && others.length === 0) return replicas;
  const choices = [replicas ?? [], ...others].flatMap((own) => own.slice(0, 1).map(podKey));
  return refuse(`"${glob}" matches pods of ${choices.length} workloads`, {
    at,
    remedy: `Name one of: ${firstFew(choices, 10)}.`,
  });
}

const containersOf = (pods: readonly Pod[], keep: (container: Container) => boolean): Selected[] =>
  pods.flatMap((pod) => allContainers(pod.spec).flatMap((container) => (keep(container) ? { pod, container } : [])));

/** Names with as many parts as the selector has, to suggest. */
function containerNames(pods: readonly Pod[], selector: string): string[] {
  const parts = selector.split('/').length;
  return pods.flatMap((pod) => {
    const name = namesOf(pod).at(parts > 2 ? -1 : -2) ?? '';
    const isEnough = parts === 1 && pod.spec.containers.length === 1;
    return isEnough ? name : allContainers(pod.spec).map((container) => `${name}/${container.name}`);
  });
}

/** Running containers. A selector is read as pod and container, as a pod of one container, or as a container, in that order. */
export function selectContainers(pods: readonly Pod[], selector: string, at: Source): Selected[] {
  const slash = selector.lastIndexOf('/');
  const matches = globMatcher(selector.slice(slash + 1));
  const named = (some: readonly Pod[]): Selected[] => containersOf(some, ({ name }) => matches(name));
  const whole = containersOf(podsCalled(pods, selector), ({ role }) => role === 'app');
  const ways = slash < 0 ? [whole, named(pods)] : [named(podsCalled(pods, selector.slice(0, slash))), whole];
  const found = ways.find(({ length }) => length > 0);
  if (!found) {
    const remedy = didYouMean(selector, new Set(containerNames(pods, selector)));
    refuse(`there is no container "${selector}"`, { at, remedy });
  }
  const running = found.filter(({ container }) => container.role !== 'init');
  if (running.length === 0) {
    const remedy = 'A simulation begins when the pod has started. Name an app container or a sidecar.';
    refuse(`"${selector}" is an init container`, { at, remedy });
  }
  const several = found === whole && !selector.endsWith('*') && whole.find(({ pod }) => pod.spec.containers.length > 1);
  if (several) {
    const choices = [...several.pod.spec.containers.map(({ name }) => name), '*'].map((name) => `${selector}/${name}`);
    refuse(`"${selector}" has more than one container`, { at, remedy: `Name one of: ${choices.join(', ')}.` });
  }
  return running;
}

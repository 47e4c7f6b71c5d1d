/** The workloads to size, and which measured pods are of each. */

import { DEFAULT_RELEASE } from '../../../input/text/rendered.js';
import { isUrl, type Notes } from '../../../input/usage/read.js';
import type { PodUsage, Usage } from '../../../input/usage/usage.js';
import { InputError, problem, refuse } from '../../../model/diagnostic.js';
import { firstFew, titleOf } from '../../../model/phrases.js';
import { below, locate } from '../../../model/source.js';
import { looseKey, oldestFirst, type Pod, podKey } from '../../../pod/pod.js';
import { familyOf, isActive, type Workload, workloadOf } from '../../../pod/workload.js';
import { isFact } from '../../../setup/select-pods.js';
import { groupBy } from '../../../util/group.js';
import { obtain } from '../../../util/memo.js';

export interface Subject {
  /** `KIND NAMESPACE/NAME`. */
  readonly title: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly replicas: number;
  /** Its manifest or, for lack of one, its newest live pod. */
  readonly workload: Workload;
  /** The pods that a cluster has made of it, newest first. */
  readonly live: readonly Pod[];
}

export function subjectsOf(workloads: readonly Workload[]): Subject[] {
  return [...groupBy(workloads, familyOf)].map(([title, members]) => {
    const facts = oldestFirst(members.filter(isFact), ({ template }) => template).reverse();
    const active = facts.filter(isActive);
    const declared = members.find(({ controller }) => controller)?.controller ?? members.find((one) => !isFact(one));
    const workload = declared ?? active[0] ?? members[0];
    const { namespace, replaces } = workload;
    const kind = title.slice(0, title.indexOf(' '));
    const live = [...active.map(({ template }) => template), ...(replaces ? [replaces] : [])];
    const replicas = declared && (kind !== 'DaemonSet' || live.length === 0) ? declared.replicas : live.length;
    return { title, kind, namespace, name: title.slice(title.indexOf('/') + 1), replicas, workload, live };
  });
}

/** Its manifest leaves the namespace to whoever applies it. */
export function namesNoNamespace({ workload, live }: Subject): boolean {
  const { source } = workload.template;
  if (live.length > 0 || !source) return false;
  const [own, around] = [locate(below(source, 'metadata', 'namespace')), locate(below(source, 'metadata'))];
  return own?.line === around?.line && own?.column === around?.column;
}

/** Nor does anything else say where it runs. */
export const lacksNamespace = (subject: Subject): boolean =>
  subject.namespace === 'default' && namesNoNamespace(subject);

/** Generated parts have no vowels, which tells most of them from the last word of a longer name. A digit does too. */
const generated = (lengths: string): string => `(?:[bcdfghj-np-tv-xz]{${lengths}}|(?=[a-z]*\\d)[a-z\\d]{${lengths}})`;
const [RANDOM, HASH] = [generated('5'), generated('5,10')];

/** How each kind names its pods. Where several fit, the first is taken. */
const NAMINGS: readonly (readonly [kinds: RegExp, suffix: RegExp])[] = [
  [/^Pod$/, /$/],
  [/^StatefulSet$/, /-\d+$/],
  [/^(DaemonSet|Job|ReplicaSet|ReplicationController)$/, new RegExp(`-${RANDOM}$`)],
  [/^(CronJob|Job|DeploymentConfig)$/, /-\d+-[a-z\d]{5}$/],
  [/^CronJob$/, /-\d+-\d+-[a-z\d]{5}$/],
  [/^(Deployment|Rollout)$/, new RegExp(`-${HASH}-[a-z\\d]{5}$`)],
];
const OPERATOR_SUFFIX = new RegExp(`(?:-\\d+)*(?:-${RANDOM})?$`);
const BUILT_IN = (kind: string): boolean => NAMINGS.some(([kinds]) => kinds.test(kind));

/** A generated name is cut to this before its five random characters. */
export const LONGEST_STEM = 58;

function namedLike(pod: string, byName: ReadonlyMap<string, readonly Subject[]>): Subject[] {
  const found = NAMINGS.flatMap(([kinds, suffix]) =>
    suffix.test(pod) ? (byName.get(pod.replace(suffix, '')) ?? []).filter(({ kind }) => kinds.test(kind)) : [],
  );
  const stem = pod.slice(0, LONGEST_STEM);
  const cut =
    pod.length === LONGEST_STEM + 5
      ? [stem, stem.replace(/-[a-z\d]{0,10}$/, '')].flatMap((name) => byName.get(name) ?? [])
      : [];
  const custom = (byName.get(pod.replace(OPERATOR_SUFFIX, '')) ?? []).filter(({ kind }) => !BUILT_IN(kind));
  return [...found, ...cut, ...custom];
}

interface Matched {
  readonly podsOf: ReadonlyMap<Subject, readonly PodUsage[]>;
  /** Of those that name no namespace: the several in which such pods were measured. */
  readonly torn: ReadonlyMap<Subject, readonly string[]>;
  readonly assumptions: readonly string[];
}

/** By the live pod of that name, else by the owner that kube-state-metrics gives, else by the form of its name. */
export function matchUsage(subjects: readonly Subject[], usage: Usage): Matched {
  const byName = groupBy(subjects, ({ name }) => name.slice(0, LONGEST_STEM));
  const byLivePod = groupBy(
    subjects.flatMap((subject) => subject.live.map(({ name }) => ({ name, subject }))),
    ({ name }) => name,
  );
  const candidatesFor = ({ name, owner }: PodUsage): Subject[] => {
    const owning = owner ? (byName.get(owner.name.slice(0, LONGEST_STEM)) ?? []) : [];
    // An owner that the manifests lack may itself be owned by something that they have.
    const isFinal = owner && ['Deployment', 'DaemonSet', 'CronJob'].includes(owner.kind);
    return [
      ...(byLivePod.get(name) ?? []).map(({ subject }) => subject),
      ...owning.filter((one) => one.kind === owner?.kind && one.name === owner.name),
      ...(name.length > LONGEST_STEM ? (byName.get(name.slice(0, LONGEST_STEM)) ?? []) : []).filter(
        (one) => one.kind === 'Pod' && one.name === name,
      ),
      ...namedLike(name, byName).filter(({ kind }) => !isFinal || !BUILT_IN(kind)),
    ];
  };
  const [podsOf, elsewhere] = [new Map<Subject, PodUsage[]>(), new Map<Subject, PodUsage[]>()];
  for (const pod of usage.pods) {
    const candidates = candidatesFor(pod);
    const isPlain = pod.namespace === '' && new Set(candidates.map(({ namespace }) => namespace)).size === 1;
    const own = isPlain ? candidates[0] : candidates.find(({ namespace }) => namespace === pod.namespace);
    const unplaced = !own && pod.namespace !== '' && candidates.find(lacksNamespace);
    if (own) obtain(podsOf, own, () => []).push(pod);
    else if (unplaced) obtain(elsewhere, unplaced, () => []).push(pod);
  }
  const [assumptions, torn] = [new Set<string>(), new Map<Subject, string[]>()];
  for (const [subject, pods] of elsewhere) {
    if (podsOf.has(subject)) continue;
    const namespaces = [...new Set(pods.map((pod) => pod.namespace))];
    if (namespaces.length > 1) {
      torn.set(subject, namespaces);
      continue;
    }
    podsOf.set(subject, pods);
    assumptions.add(`manifests without a namespace run in ${namespaces[0]}`);
  }
  return { podsOf, torn, assumptions: [...assumptions] };
}

/** Those of the subjects that some of these pods are of. */
export function subjectsAmong(subjects: readonly Subject[], pods: readonly Pod[]): Subject[] {
  const [titles, keys] = [new Set(pods.map((pod) => titleOf(workloadOf(pod)))), new Set(pods.map(podKey))];
  return subjects.filter(({ title, live }) => titles.has(title) || live.some((pod) => keys.has(podKey(pod))));
}

export function refuseUnmatched(
  subjects: readonly Subject[],
  { pods }: Usage,
  { warnings }: Notes,
  torn: Matched['torn'],
): never {
  for (const subject of subjects) {
    const namespaces = torn.get(subject);
    if (!namespaces) continue;
    refuse(`${subject.kind} ${subject.name} names no namespace, and was measured in ${firstFew(namespaces, 5)}`, {
      remedy: `Choose one, as in -n ${namespaces[0]}.`,
    });
  }
  const titles = firstFew(
    subjects.map(({ title }) => title),
    3,
  );
  const ofChart = subjects.some(({ name }) => name.includes(DEFAULT_RELEASE))
    ? 'The names come from the release: helm template RELEASE CHART | cgplan tune - --usage …'
    : undefined;
  if (pods.length === 0) {
    const [first] = warnings.filter(({ id }) => id === 'usage-empty');
    const ofServer = isUrl(first?.location?.file ?? '')
      ? "Check -n, --since and the tenant, and that the server has cAdvisor's container_cpu_usage_seconds_total."
      : first?.remedy;
    throw new InputError([
      {
        ...problem(`there is no usage to go by for ${titles}`),
        location: first?.location,
        remedy: ofChart ?? ofServer,
      },
    ]);
  }
  const measured = pods.map(looseKey);
  const check = 'Check the namespace or, if the names differ, add the live pods to the manifests.';
  return refuse(`none of the measured pods is of ${titles}`, {
    remedy: `The usage is of ${firstFew(measured, 3)}. ${ofChart ?? check}`,
  });
}

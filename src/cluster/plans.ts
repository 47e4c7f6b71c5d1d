/** What each question fetches: about one pod, its node and that node's pods; about placing, the cluster. */
import { ALL_PODS, MAX_KUBELETS } from '../input/own/cluster-snapshot.js';
import { refuse } from '../model/diagnostic.js';
import { firstFew } from '../model/phrases.js';
import { didYouMean } from '../model/suggest.js';
import { isFinished, nodeNamesOf, type Pod, podKey } from '../pod/pod.js';
import { hasCpuLimit } from '../pod/totals.js';
import { TROUBLES, troubleOfEvent, troublesOf } from '../pod/troubles.js';
import { choicesFor, podsCalled } from '../setup/select.js';
import { globMatcher } from '../util/glob.js';
import { quote } from '../util/values.js';
import { EVENTS, NODES, PODS } from './discovery.js';
import { type Gathering, type Item, type KubeletPage, podsOf } from './gathering.js';

export interface Subject {
  /** A name or a glob. */
  readonly namespace: string;
  /** Names and globs of pods and workloads. */
  readonly names: readonly string[];
  readonly node: string | undefined;
  /** A pod of each workload in the user's manifests. */
  readonly planned: readonly Pod[];
  /** The user describes a machine, so no Node is needed. */
  readonly hasMachine: boolean;
  /** The question changes or multiplies live pods, which admission then sees again. */
  readonly changesPods: boolean;
}

/** Past so many namespaces or nodes, one list of all is cheaper than one for each. */
const MAX_LISTS = 20;
const ALL_PAGES: readonly KubeletPage[] = ['configz', 'metrics', 'metrics/cadvisor'];
export const NAME: RegExp = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

/** Undefined stands for all namespaces. */
const exactly = (glob: string): string | undefined => (NAME.test(glob) ? glob : undefined);
const isWaiting = (pod: Pod): boolean => !pod.nodeName && !isFinished(pod);

function namespacesOf({ namespace, planned, names }: Subject, pods: readonly Pod[]): (string | undefined)[] {
  const own = [...planned, ...pods].map((pod) => exactly(pod.namespace));
  const all = new Set(names.length > 0 && own.length > 0 ? own : [exactly(namespace), ...own]);
  return all.has(undefined) || all.size > MAX_LISTS ? [undefined] : [...all];
}

async function podsIn(from: Gathering, namespace: string, node?: string): Promise<[Item[], Pod[]]> {
  const matches = globMatcher(namespace);
  const all = await from.list(PODS, exactly(namespace), node && `spec.nodeName=${node}`);
  const items = all.filter(({ metadata }) => matches(metadata?.namespace ?? ''));
  return [items, podsOf(items)];
}

function endsInTrouble(events: readonly Item[]): boolean {
  const told = events.filter(({ reason }) => reason !== 'Killing');
  const { reason = '' } =
    told.sort((a, b) => Date.parse(a.lastTimestamp ?? '') - Date.parse(b.lastTimestamp ?? '')).at(-1) ?? {};
  return troubleOfEvent(reason) !== undefined;
}

/** A pod's own name is tried first, and only then is its namespace listed. */
async function podsNamed(from: Gathering, subject: Subject, glob: string, mayBeGone: boolean): Promise<Pod[]> {
  const [name = '', namespace = subject.namespace] = glob.split('/').reverse();
  const isExact = NAME.test(name) && NAME.test(namespace);
  const own = isExact ? await from.get(PODS, namespace, name) : [];
  const [items, pods] = own.length > 0 ? [own, podsOf(own)] : await podsIn(from, namespace, subject.node);
  const found = podsCalled(pods, glob);
  const keys = new Set(found.map(podKey));
  from.keep(items.filter(({ metadata }) => keys.has(`${metadata?.namespace}/${metadata?.name}`)));
  if (found.length > 0 || podsCalled(subject.planned, glob).length > 0) return found;
  const events = isExact && mayBeGone ? await eventsIn(from, namespace, 'Pod', name) : [];
  from.keep(events);
  if (endsInTrouble(events)) return [];
  return refuse(
    `no pod matches ${quote(glob)} in ${namespace === '*' ? 'any namespace' : `the namespace ${quote(namespace)}`}`,
    {
      at: { kind: 'flag', flag: '--pod' },
      remedy: [pods.length > 0 && choicesFor(pods, glob), namespace !== '*' && 'For other namespaces, use -n or -A.']
        .filter(Boolean)
        .join(' '),
    },
  );
}

/** The live pods that are asked about: those named, or else all of the namespace or on the node. */
async function podsAsked(from: Gathering, subject: Subject, mayBeGone = false): Promise<Pod[]> {
  const { names, namespace, node } = subject;
  if (names.length > 0)
    return (await Promise.all(names.map((glob) => podsNamed(from, subject, glob, mayBeGone)))).flat();
  const [items, pods] = await podsIn(from, namespace, node);
  from.keep(items);
  return pods;
}

async function eventsIn(from: Gathering, namespace: string | undefined, kind: string, name?: string): Promise<Item[]> {
  const selector = `involvedObject.kind=${kind}${name ? `,involvedObject.name=${name}` : ''}`;
  return (await from.tried(`events of ${kind}s`, false, from.list(EVENTS, namespace, selector))) ?? [];
}

/** Events outlive their pods, and those of a pod that is gone tell of no present trouble. */
async function keepEvents(
  from: Gathering,
  subject: Subject,
  pods: readonly Pod[],
  nodes: readonly string[],
): Promise<void> {
  const keys = new Set(pods.map(podKey));
  const name = pods.length === 1 ? pods[0]?.name : undefined;
  const namespaces = pods.length > 0 ? namespacesOf({ ...subject, planned: [] }, pods) : [];
  const [ofPods, ofNodes] = await Promise.all([
    Promise.all(namespaces.map((namespace) => eventsIn(from, namespace, 'Pod', name))),
    // A kubelet files its node's events under `default`.
    Promise.all(nodes.map((node) => eventsIn(from, 'default', 'Node', node))),
  ]);
  from.keep(ofPods.flat().filter(({ involvedObject: pod }) => keys.has(`${pod?.namespace}/${pod?.name}`)));
  from.keep(ofNodes.flat());
}

async function keepNodes(
  from: Gathering,
  { node }: Subject,
  nodes: readonly string[],
  pages: readonly KubeletPage[],
): Promise<void> {
  await Promise.all(
    nodes.map(async (name) => {
      if (await from.node(name)) return from.kubelet(name, pages);
      if (name !== node) return;
      const names = (await from.tried('nodes', true, from.list(NODES)))?.map(({ metadata }) => metadata?.name ?? '');
      refuse(`the cluster has no node ${quote(name)}`, {
        at: { kind: 'flag', flag: '--node' },
        remedy: names?.length ? didYouMean(name, names) : undefined,
      });
    }),
  );
}

/** Returns the names of the nodes, of which there are none if they may not be listed. */
async function keepCluster(from: Gathering): Promise<string[]> {
  const [nodes = [], pods] = await Promise.all([
    from.tried('nodes', true, from.list(NODES)),
    from.tried(ALL_PODS, true, from.list(PODS)),
  ]);
  from.keep(nodes);
  from.keep(pods);
  return nodes.map(({ metadata }) => metadata?.name ?? '');
}

/** In a small cluster, what each kubelet would say to a new pod. */
async function askKubelets(from: Gathering, nodes: readonly string[]): Promise<void> {
  const ask = async (node: string): Promise<void> => {
    await from.kubelet(node, ['configz']);
    if (from.pins(node)) await from.kubelet(node, ['metrics', 'metrics/cadvisor']);
  };
  if (nodes.length <= MAX_KUBELETS) await Promise.all(nodes.map(ask));
}

/** The nodes of the worst pods first, and then those of pods that a limit could throttle. */
function nodesToAsk(pods: readonly Pod[], withHealthy: boolean): string[] {
  const rankOf = (pod: Pod): number => {
    const [worst] = troublesOf(pod);
    if (worst) return TROUBLES.indexOf(worst.state);
    return TROUBLES.length + (hasCpuLimit(pod.spec) && !isFinished(pod) ? 0 : 1);
  };
  const ranked = pods
    .map((pod) => ({ pod, rank: rankOf(pod) }))
    .filter(({ rank }) => withHealthy || rank <= TROUBLES.length);
  return nodeNamesOf(ranked.sort((a, b) => a.rank - b.rank).map(({ pod }) => pod)).slice(0, MAX_KUBELETS);
}

/** The node that is named or that the named pods are on, or else the cluster's only one. */
async function oneNode(from: Gathering, subject: Subject, pods: readonly Pod[]): Promise<string[]> {
  if (subject.node !== undefined) return [subject.node];
  const bound = nodeNamesOf(pods.filter((pod) => !isFinished(pod) || pods.length === 1));
  if (subject.hasMachine && bound.length !== 1) return [];
  const names = bound.length > 0 ? bound : (await from.list(NODES)).map(({ metadata }) => metadata?.name ?? '');
  if (names.length === 1) return names;
  if (names.length === 0) refuse('the cluster has no node', { remedy: 'Describe one with --machine.' });
  return refuse(
    `${bound.length > 0 ? 'these pods are on' : 'the cluster has'} ${names.length} nodes, and this question is about one`,
    {
      remedy: `Choose one with --node: ${firstFew(names, 5)}. For all of them, use "cgplan fit".`,
    },
  );
}

/** What would one node do? */
export async function planNode(from: Gathering, subject: Subject, each: boolean): Promise<void> {
  const { names, planned, changesPods, hasMachine, node } = subject;
  const isListed = planned.length === 0 && (each || (hasMachine && node === undefined));
  const pods = names.length > 0 || isListed ? await podsAsked(from, subject) : [];
  const nodes = await oneNode(from, subject, isListed && names.length === 0 ? [] : pods);
  const arriving = [...planned, ...pods.filter((pod) => changesPods || isWaiting(pod))];
  await Promise.all([
    keepNodes(from, subject, nodes, ALL_PAGES),
    from.surroundings({ arriving, schedules: false, hasWorkloads: false }, namespacesOf(subject, pods)),
  ]);
}

/** What happened to these pods? A snapshot for later questions has `everything` that may bear on them too. */
export async function planTriage(from: Gathering, subject: Subject, everything: boolean): Promise<void> {
  const { node, names } = subject;
  const pods = await podsAsked(from, subject, true);
  const isWhole = everything && names.length === 0 && node === undefined;
  const waiting = pods.filter(isWaiting);
  const all = isWhole || waiting.length > 0 ? await keepCluster(from) : [];
  const asked = node === undefined ? nodesToAsk(pods, names.length > 0 || pods.length === 1) : [node];
  const nodes = [...new Set([...asked, ...(isWhole && all.length <= MAX_KUBELETS ? all : [])])];
  const purpose = { arriving: everything ? ('any' as const) : waiting, schedules: isWhole || waiting.length > 0 };
  await Promise.all([
    all.length > 0
      ? Promise.all(nodes.map((name) => from.kubelet(name, ALL_PAGES)))
      : keepNodes(from, subject, nodes, ALL_PAGES),
    all.length <= MAX_KUBELETS &&
      askKubelets(
        from,
        all.filter((name) => !nodes.includes(name)),
      ),
    keepEvents(from, subject, pods, nodes),
    from.surroundings({ ...purpose, hasWorkloads: isWhole }, namespacesOf(subject, pods)),
  ]);
}

/** Where would these pods go? */
export async function planFit(from: Gathering, subject: Subject): Promise<void> {
  // Without the Nodes there is nothing to answer from.
  await from.list(NODES);
  await askKubelets(from, await keepCluster(from));
  const matches = globMatcher(subject.namespace);
  const all = await from.list(PODS).catch(() => from.list(PODS, exactly(subject.namespace)));
  const own = all.filter(({ metadata }) => matches(metadata?.namespace ?? ''));
  from.keep(own);
  const namespaces = namespacesOf(subject, []);
  await from.surroundings({ arriving: [], schedules: true, hasWorkloads: true }, namespaces);
  // A controller may be short of pods, which only its template shows.
  const arriving = [
    ...subject.planned,
    ...from.templates(),
    ...podsOf(own).filter((pod) => subject.changesPods || isWaiting(pod)),
  ];
  await from.surroundings({ arriving, schedules: true, hasWorkloads: true }, namespaces);
}

/** What should these workloads ask for? Their sizes are tried on the nodes where they run. */
export async function planTune(from: Gathering, subject: Subject): Promise<void> {
  const pods = await podsAsked(from, subject);
  const nodes = subject.node === undefined ? nodeNamesOf(pods) : [subject.node];
  const isMany = nodes.length > MAX_LISTS || (nodes.length === 0 && !subject.hasMachine);
  await Promise.all([
    isMany ? keepCluster(from) : keepNodes(from, subject, nodes, ALL_PAGES),
    isMany && Promise.all(nodes.slice(0, MAX_KUBELETS).map((name) => from.kubelet(name, ALL_PAGES))),
    from.surroundings(
      { arriving: [...subject.planned, ...pods], schedules: false, hasWorkloads: true },
      namespacesOf(subject, pods),
    ),
  ]);
}

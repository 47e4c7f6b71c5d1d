/** Everything that a question is asked about, read once from wherever it came. */

import { assumedOfDescribed } from '../input/manifests/described.js';
import type { Manifests } from '../input/manifests/objects.js';
import { readManifests } from '../input/manifests/read.js';
import { type NodeDescription, statedVersionIn } from '../input/node/description.js';
import { readDescription } from '../input/node/read.js';
import type { NodeOptions } from '../input/options.js';
import {
  type ClusterScope,
  isClusterSnapshot,
  mayHoldSnapshot,
  readClusterSnapshot,
  scopeOf,
  unreadWarnings,
} from '../input/own/cluster-snapshot.js';
import type { NodePool } from '../input/own/node-pool.js';
import { isNodePool, readNodePool } from '../input/own/node-pool.js';
import { isScenario } from '../input/own/scenario.js';
import { isPasted } from '../input/pasted/read.js';
import { reportOfObject } from '../input/reports/node-objects.js';
import { documentOfScrape, isPodTable, isReport, type NodeReport, readReport } from '../input/reports/read.js';
import { isScrape } from '../input/reports/samples.js';
import { type Document, documentAt } from '../input/text/documents.js';
import { loadAll } from '../input/text/load.js';
import { openText } from '../input/text/open.js';
import { NAMESPACE_NAME, renderFolders, type Target } from '../input/text/rendered.js';
import type { Problem, Warning } from '../model/diagnostic.js';
import { InputError, problem, readAll } from '../model/diagnostic.js';
import type { Files, Input, TextFile } from '../model/files.js';
import { isLive } from '../pod/pod.js';
import type { Workload } from '../pod/workload.js';
import { withAssumedClasses } from './classes.js';
import { lacksOf } from './scope.js';

export interface SnapshotOptions extends NodeOptions {
  /** Files, folders, `-` for standard input, or text. */
  readonly manifests?: readonly Input[] | undefined;
  readonly namespace?: string | undefined;
}

export interface Documents extends Readonly<Omit<Manifests, 'warnings' | 'ofNodes'>> {
  readonly pools: readonly NodePool[];
  /** If a snapshot of a cluster is among them. */
  readonly cluster?: ClusterScope | undefined;
  /** What kubelets said of themselves. */
  readonly reports: readonly NodeReport[];
  /** Of eksctl and Karpenter. They are among `skipped`, unless the question takes its nodes from them. */
  readonly nodeGroups: readonly Document[];
  /** Files that hold scenarios, which are skipped beside manifests. */
  readonly scenarios: readonly TextFile[];
  /** Where nothing at all was found, if manifests were named. */
  readonly emptiness?: Problem | undefined;
  /** What stands in for objects that the manifests name and lack. */
  readonly assumptions: readonly string[];
  readonly warnings: readonly Warning[];
}

export interface Snapshot extends Documents {
  /** What was said of the node apart from the manifests, with any starting state. */
  readonly description: NodeDescription;
}

const nothingIn = (file: string, what: string): Problem =>
  problem(`there is ${what} in it`, {
    at: { kind: 'file', file },
    remedy: 'If a command wrote it, see whether that failed or selected nothing.',
  });

/** Such as a package.json. It has no key of an object, nor of a kubelet's reply or a snapshot. */
const isForeignJson = ({ name, text }: TextFile): boolean =>
  /\.json$/i.test(name) &&
  /^\s*\{[\s\S]*\}\s*$/.test(text.slice(0, 64) + text.slice(-64)) &&
  !/"(?:kind|apiVersion|metadata|spec|items|containers|kubeletconfig|clientVersion|nodeName|steps)"\s*:/i.test(text);

/** In a folder a blank file means nothing. One that is named is the trace of a command that failed. */
function loadManifests(
  inputs: readonly Input[],
  files: Files,
): Record<'texts' | 'foreign', TextFile[]> & { blank: TextFile | undefined } {
  const loaded = readAll(inputs, (input) => ({
    input,
    texts: loadAll([input], files, (file) => isPasted(file.text) || isScrape(file), openText),
  }));
  const named = loaded.filter(({ input }) => typeof input !== 'string' || files.kind(input) !== 'folder');
  const all = loaded.flatMap(({ texts }) => texts);
  const foreign = loaded.flatMap((one) => (named.includes(one) ? [] : one.texts.filter(isForeignJson)));
  return {
    texts: foreign.length < all.length ? all.filter((file) => !foreign.includes(file)) : all,
    foreign,
    blank: named.flatMap(({ texts }) => texts).find(({ text }) => !/\S/.test(text)),
  };
}

export const targetOf = (description: NodeDescription, namespace?: string): Target => ({
  namespace,
  kubernetes: statedVersionIn(description)?.name,
});

/** A chart is rendered for that namespace, and for the version of the node that is described. */
export function readDocuments(
  inputs: readonly Input[],
  files: Files,
  namespace?: string,
  description: NodeDescription = [],
): Documents {
  return readRendered(renderFolders(inputs, files, targetOf(description, namespace)), files, namespace);
}

/** Here a folder stands for its files. */
export function readRendered(inputs: readonly Input[], files: Files, namespace?: string): Documents {
  const { texts, foreign, blank } = loadManifests(inputs, files);
  const [pools, scenarios]: [NodePool[], Set<string>] = [[], new Set()];
  const [scrapes, tables] = [texts.filter(isScrape), texts.filter((file) => isPodTable(file) && !isPasted(file.text))];
  const reports = readAll(scrapes, (file) => readReport(documentOfScrape(file), files));
  const unread = new Set([...scrapes, ...tables]);
  const scopes: ClusterScope[] = [];
  const { ofNodes, ...manifests } = readManifests(
    // A snapshot says which namespace the manifests are for.
    texts.filter((file) => !unread.has(file)).sort((a, b) => Number(mayHoldSnapshot(b)) - Number(mayHoldSnapshot(a))),
    (document) => {
      if (isClusterSnapshot(document)) scopes.push(scopeOf(readClusterSnapshot(document), namespace));
      else if (isNodePool(document)) pools.push(readNodePool(document, files));
      else if (isReport(document)) reports.push(readReport(document, files));
      else if (isScenario(document)) scenarios.add(document.source.document.file);
      else return false;
      return true;
    },
    () => scopes[0]?.namespace,
  );
  const ofKind = (...kinds: unknown[]): Document[] =>
    ofNodes.filter((document) => kinds.includes(documentAt(document, 'kind').value));
  // A NodePool of Karpenter's says nothing of a kubelet without its class.
  const onDemand = ofKind('NodePool');
  reports.push(
    ...readAll(
      ofNodes.filter((document) => !onDemand.includes(document)),
      reportOfObject,
    ),
  );
  const cluster = scopes[0] && {
    ...scopes[0],
    covers: scopes.flatMap(({ covers }) => covers),
    unread: scopes.flatMap((scope) => scope.unread),
  };
  const { workloads, nodes, objects, events, skipped, unknownPods } = manifests;
  // As to kubectl, a namespace that no manifest names is where those without one go.
  const isUnplaced = ({ namespace: own, template }: Workload): boolean => own === 'default' && !isLive(template);
  // A long List cannot be read again.
  const isElsewhere =
    namespace !== 'default' &&
    NAMESPACE_NAME.test(namespace ?? '') &&
    !cluster &&
    !texts.some((one) => 'window' in one);
  if (isElsewhere && workloads[0] && workloads.every(isUnplaced) && texts.some((one) => one.namespace !== namespace)) {
    const placed = texts.map((one) => ({ ...one, namespace }));
    return readRendered(placed, files, namespace);
  }
  const isEmpty = [
    workloads,
    nodes,
    pools,
    scopes,
    reports,
    events,
    skipped,
    unknownPods,
    ...Object.values(objects),
  ].every(({ length }) => length === 0);
  const [first, [scenario]] = [texts[0], scenarios];
  const ofScenario = (file: string): Problem =>
    problem('this is a scenario, not a manifest', { at: { kind: 'file', file }, remedy: 'Play it with "cgplan run".' });
  const ofTable = ({ name: file }: TextFile): Problem =>
    problem('this table of `kubectl get pods` has no amounts', {
      at: { kind: 'file', file },
      remedy: 'Add `-o json`, or use `kubectl describe pod`.',
    });
  const none =
    scenario === undefined
      ? (tables.map(ofTable)[0] ?? (first && nothingIn(first.name, 'no object')))
      : ofScenario(scenario);
  const classed = withAssumedClasses(objects, workloads);
  return {
    ...manifests,
    cluster,
    ...(cluster && {
      unknownPods: [...unknownPods, ...lacksOf(cluster, workloads)],
      warnings: [...unreadWarnings(cluster), ...manifests.warnings],
    }),
    objects: classed.objects,
    assumptions: [...classed.assumptions, ...assumedOfDescribed(workloads)],
    pools,
    reports,
    nodeGroups: ofKind('ClusterConfig', 'EC2NodeClass', 'NodePool'),
    scenarios: texts.filter(({ name }) => scenarios.has(name)),
    skipped: [
      ...skipped,
      ...tables.map(({ name }) => ({ kind: 'Table', name, why: 'it has no amounts' })),
      ...foreign.map(({ name }) => ({ kind: 'File', name, why: 'it holds no Kubernetes object' })),
      ...[...scenarios].map((name) => ({ kind: 'Scenario', name, why: 'it is for cgplan run' })),
    ],
    emptiness: blank ? nothingIn(blank.name, 'nothing') : isEmpty ? none : undefined,
  };
}

/** Having read nothing is never a yes. */
export function refuseEmpty<Read extends Documents>(documents: Read): Read {
  if (documents.emptiness) throw new InputError([documents.emptiness]);
  return documents;
}

export function readSnapshot(options: SnapshotOptions, files: Files): Snapshot {
  const description = readDescription(options, files);
  const documents = readDocuments(options.manifests ?? [], files, options.namespace, description);
  return { ...refuseEmpty(documents), description };
}

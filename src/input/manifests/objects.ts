/** Reads documents together, and settles what they mean for one another. */

import { InputError, type Problem, problem, refuse, type Warning } from '../../model/diagnostic.js';
import { titleOf } from '../../model/phrases.js';
import type { Source } from '../../model/source.js';
import type { ClusterEvent } from '../../pod/events.js';
import type { NodeObject } from '../../pod/node-object.js';
import type { ClusterObjects } from '../../pod/objects.js';
import { familyOf, type Workload } from '../../pod/workload.js';
import { quote, scalarText } from '../../util/values.js';
import { Field } from '../operators/pieces.js';
import type { Neighbours, Row } from '../operators/row.js';
import { isOperatorRule, readOperatorRule } from '../own/operator-rule.js';
import { type Document, documentAt } from '../text/documents.js';
import { MAX_PODS } from '../text/limits.js';
import { attempt } from './attempt.js';
import { titleOfEntry, withBearings } from './bearings.js';
import { collect } from './cluster-objects.js';
import { withRemainders } from './described.js';
import { type Entry, EntryReader, NOT_KNOWN, needsSurroundings, type Surroundings } from './entries.js';
import { isFromCluster, SUPERSEDED, withLineage } from './lineage.js';
import { objectsOf, type TypedObject } from './lists.js';
import type { Reading } from './metadata.js';
import { Notes } from './notes.js';
import { withDistinctPodNames } from './pod-names.js';

/** A symbol, so that what it holds never reaches JSON output. */
export const CONTENT: unique symbol = Symbol('content');

export const SOURCE: unique symbol = Symbol('source');

export interface Skipped {
  readonly kind: string;
  readonly name: string;
  /** Such as `it makes no pods`. */
  readonly why: string;
  /** The object as it was parsed, if it may make or change pods. */
  readonly [CONTENT]?: unknown;
  readonly [SOURCE]?: Source;
}

/** A custom resource that seems to make pods, which are missing or only a guess. While there is one, no answer is yes. */
export interface UnknownPods extends Skipped {
  readonly namespace: string;
  /** It is no resource, but something that a cluster's snapshot lacks, which `name` tells. */
  readonly isUnread?: true;
}

export interface Manifests {
  /** In document order. */
  readonly workloads: Workload[];
  readonly objects: ClusterObjects;
  readonly nodes: NodeObject[];
  /** In document order. */
  readonly events: ClusterEvent[];
  /** Their topologies, and kubelet settings. */
  readonly ofNodes: Document[];
  readonly skipped: Skipped[];
  readonly unknownPods: UnknownPods[];
  readonly warnings: Warning[];
}

/** Past this many, more errors help nobody, and each takes time to locate. */
const MAX_PROBLEMS = 200;

function neighboursAmong(
  objects: readonly TypedObject[],
  entries: readonly (Entry | undefined)[],
  usual = 'default',
): Neighbours {
  const fields = new Map<string, Field>();
  for (const { kind, document } of objects) {
    const [namespace, name] = ['namespace', 'name'].map((key) =>
      scalarText(documentAt(document, 'metadata', key).value),
    );
    for (const key of [`${kind} ${name}`, `${kind} ${namespace || usual}/${name}`])
      fields.set(key, new Field(document));
  }
  const workloads = new Map<string, Workload | undefined>();
  for (const one of objects.length > 0 ? entries : [])
    if (one && one.kind !== 'Pod') workloads.set(`${one.kind} ${one.namespace}/${one.name}`, one.workloads?.[0]);
  return {
    object: (kind, namespace, name) => fields.get(`${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`),
    workload: (kind, namespace, name) => workloads.get(`${kind} ${namespace}/${name}`),
  };
}

/** In document order. Custom resources are read last, since they may name any other object, and a rule may follow them. */
function readEntries(
  documents: Iterable<Document>,
  notes: Notes,
  unread: Map<Source, unknown>,
  namespace: Reading['namespace'],
): Entry[] {
  const reader = new EntryReader(notes, namespace);
  const entries: (Entry | undefined)[] = [];
  const [rows, later]: [Row[], Map<number, TypedObject>] = [[], new Map()];
  const problems: Problem[] = [];
  const read = (object: TypedObject, surroundings?: Surroundings): Entry | undefined => {
    const entry = attempt(problems, () => reader.read(object, surroundings));
    if (entry?.caveat || entry?.doubt || entry?.skipped === NOT_KNOWN) unread.set(entry.source, object.document.value);
    return entry;
  };
  const stopIfMany = (): void => {
    if (problems.length >= MAX_PROBLEMS)
      throw new InputError([...problems, problem('reading stopped after these errors')]);
  };
  for (const document of documents) {
    for (const object of objectsOf(document)) {
      stopIfMany();
      if ('severity' in object) problems.push(object);
      else if (isOperatorRule(object.document)) attempt(problems, () => rows.push(readOperatorRule(object.document)));
      else if (needsSurroundings(object)) later.set(entries.push(undefined) - 1, object);
      else entries.push(read(object));
    }
  }
  const neighbours = neighboursAmong([...later.values()], entries, namespace?.());
  for (const [index, object] of later) {
    stopIfMany();
    entries[index] = read(object, { rows, neighbours });
  }
  if (problems.length > 0) throw new InputError(problems);
  return entries.filter((entry) => entry !== undefined);
}

/**
 * As with `kubectl apply`, a later copy of an object takes the place of the earlier. A workload's manifest is applied
 * over its live self, whichever comes first, and `replaced` gains the live one.
 */
function withoutRepeats(entries: readonly Entry[], notes: Notes, replaced: Map<Workload, Workload>): Entry[] {
  const byIdentity = new Map<string | Entry, Entry>();
  for (const entry of entries) {
    const { kind, group, namespace, name, source, skipped } = entry;
    const key = skipped || name === '' ? entry : `${kind}.${group}/${namespace}/${name}`;
    const earlier = byIdentity.get(key);
    if (earlier?.workloads && isFromCluster(earlier) !== isFromCluster(entry)) {
      const [live, manifest] = isFromCluster(earlier) ? [earlier, entry] : [entry, earlier];
      const [[before], [after]] = [live.workloads ?? [], manifest.workloads ?? []];
      if (before && after) replaced.set(after, before);
      byIdentity.set(key, manifest);
      continue;
    }
    if (earlier && earlier.fullness !== entry.fullness && (!entry.workloads || isFromCluster(entry))) {
      if ((entry.fullness ?? 0) > (earlier.fullness ?? 0)) byIdentity.set(key, entry);
      continue;
    }
    if (earlier) {
      const remedy = 'Remove or rename one of the two.';
      notes.warn('duplicate-object', `${kind} ${quote(name)} is given again, and only this last one counts`, {
        at: source,
        remedy,
      });
    }
    byIdentity.set(key, entry);
  }
  return [...byIdentity.values()];
}

/** Tells which live objects have what they made beside them, as in `kubectl get all`, and would count twice. */
function supersededAmong(entries: readonly Entry[]): (entry: Entry) => boolean {
  const controllers = new Set<string | undefined>();
  const families = new Set<string>();
  for (const { controllerUid, workloads, kind, namespace } of entries) {
    if (!workloads || controllerUid === undefined || controllers.has(controllerUid)) continue;
    const [made] = workloads;
    if (made?.replicas === 0) continue;
    controllers.add(controllerUid);
    // Without the ReplicaSet between them, only its name leads from a pod to its Deployment.
    if (!made || kind !== 'Pod') continue;
    const { owner } = made.template;
    families.add(familyOf(made));
    if (owner?.kind === 'ReplicaSet') families.add(`Deployment ${namespace}/${owner.name.replace(/-[^-]*$/, '')}`);
  }
  return ({ kind, namespace, name, uid }) =>
    kind !== 'Pod' && uid !== undefined && (controllers.has(uid) || families.has(`${kind} ${namespace}/${name}`));
}

/** Gives the workloads of an entry what the other entries say of them. */
function relating(
  entries: readonly Entry[],
  replaced: ReadonlyMap<Workload, Workload>,
): (entry: Entry) => readonly Workload[] {
  const [byTitle, byUid] = [new Map<string, Workload>(), new Map<string | undefined, Workload>()];
  const namespaces = new Set<string>();
  for (const { kind, uid, workloads = [] } of entries) {
    for (const workload of kind === 'Pod' ? [] : workloads) {
      byTitle.set(titleOf({ kind, name: `${workload.namespace}/${workload.name}` }), workload);
      namespaces.add(workload.namespace);
      if (uid && kind.startsWith('Replica')) byUid.set(uid, workload);
    }
  }
  return ({ workloads = [], controllerUid }) =>
    workloads.map((workload) => {
      const live = replaced.get(workload);
      if (live) return workload.kind === 'Pod' ? { ...workload, replaces: live.template } : workload;
      const controller = namespaces.has(workload.template.namespace) ? byTitle.get(familyOf(workload)) : undefined;
      if (!controller || controller === workload) return workload;
      const madeFrom = controller.isOperated
        ? undefined
        : (byUid.get(controllerUid) ?? replaced.get(controller))?.template;
      return { ...workload, controller, madeFrom };
    });
}

function limitPods(workloads: readonly Workload[]): void {
  let pods = 0;
  for (const { replicas, template } of workloads) {
    pods += replicas;
    if (pods > MAX_PODS) {
      refuse(`with this workload there are more than ${MAX_PODS} pods`, {
        at: template.source,
        remedy: 'Pass fewer workloads at a time.',
      });
    }
  }
}

/** Throws one InputError with the faults of all the documents. The result's warnings are `warnings`, added to. */
export function readObjects(
  documents: Iterable<Document>,
  warnings: Warning[],
  namespace?: Reading['namespace'],
): Manifests {
  const notes = new Notes(warnings);
  const unread = new Map<Source, unknown>();
  const replaced = new Map<Workload, Workload>();
  const stated = withoutRepeats(readEntries(documents, notes, unread, namespace), notes, replaced);
  const scaled = new Set(stated.map(({ scaling }) => scaling?.family));
  const isScaled = (entry: Entry): boolean =>
    scaled.has(titleOfEntry(entry)) || entry.workloads?.some(({ autoscaler }) => autoscaler) === true;
  const entries = withBearings(withLineage(stated, isScaled), replaced);
  const related = relating(entries, replaced);
  const isSuperseded = supersededAmong(entries);
  const workloads: Workload[] = [];
  const [skipped, unknownPods]: [Skipped[], UnknownPods[]] = [[], []];
  for (const entry of entries) {
    const { kind, namespace, name, source, caveat, doubt } = entry;
    const content = unread.has(source) && { [CONTENT]: unread.get(source), [SOURCE]: source };
    if (!entry.clusterObject && isSuperseded(entry)) {
      skipped.push({ kind, name, why: SUPERSEDED });
      continue;
    }
    if (entry.controllerUid && kind.startsWith('Replica') && entry.workloads?.[0]?.replicas === 0) {
      skipped.push({ kind, name, why: 'it has no replicas' });
      continue;
    }
    if (entry.skipped) skipped.push({ kind, name, why: entry.skipped, ...(!entry.operated && content) });
    if (doubt) {
      unknownPods.push({ kind, namespace, name, why: doubt.why, ...content });
      const message = `the pods of ${kind} ${quote(name)} are not known: ${doubt.why}`;
      notes.warn('custom-resource-unknown', message, { at: source, remedy: doubt.remedy });
    }
    if (caveat)
      notes.warn(caveat.id, `${kind}${name && ` ${quote(name)}`} is skipped: ${caveat.why}`, {
        at: source,
        remedy: caveat.remedy,
      });
    for (const workload of related(entry)) workloads.push(workload);
  }
  notes.close();
  limitPods(workloads);
  const others = entries.filter((entry) => !entry.workloads);
  const { nodes, ...objects } = collect(others.flatMap(({ clusterObject }) => clusterObject ?? []));
  const events = others.flatMap(({ event }) => event ?? []);
  return {
    workloads: withDistinctPodNames(withRemainders(workloads)),
    objects,
    events,
    nodes: [...nodes],
    ofNodes: others.flatMap(({ ofNodes }) => ofNodes ?? []),
    skipped,
    unknownPods,
    warnings,
  };
}

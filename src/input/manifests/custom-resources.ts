/** A custom resource that is not in the table of operators: the signs that it makes pods, and a guess at them. */
import { readAll } from '../../model/diagnostic.js';
import type { FieldPath } from '../../model/source.js';
import type { Workload } from '../../pod/workload.js';
import { isMap } from '../../util/values.js';
import { type Document, documentAt } from '../text/documents.js';
import type { Identity } from './metadata.js';
import type { Notes } from './notes.js';
import { asValidName } from './placeholders.js';
import { limitReplicas, podOfTemplate, readTemplate } from './template.js';

type Parsed = Record<string, unknown>;

/** The first of these in a map counts the pods of the templates below it. Counts multiply on the way down. */
export const COUNT_FIELDS = ['replicas', 'parallelism', 'count', 'instances'];
/** A key that holds a pod's spec. An operator's own `spec.containers` only adds to the pods that it makes. */
const SPEC_KEY = /^(spec|template|podSpec|podTemplate)$|PodSpec$/;
/** What is left of a key without these says which template it leads to: `Worker`, `headGroupSpec`, `leaderTemplate`. */
const GENERIC_ENDING = /(pod|job|group)?(template)?(specs?)?$/i;

interface Found {
  /** From the object to the pod's spec. */
  readonly path: FieldPath;
  readonly replicas: number;
  /** What tells it from the object's other templates. */
  readonly role: string;
}

const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0;

/** How many times the pods below `map[key]` are repeated. */
function repeats(map: Parsed, key: string): number {
  // A LeaderWorkerSet's `size` includes its leader.
  if (key === 'workerTemplate' && isCount(map.size)) return Math.max(0, map.size - (map.leaderTemplate ? 1 : 0));
  return COUNT_FIELDS.map((field) => map[field]).find(isCount) ?? 1;
}

function findTemplates(value: unknown, place: Found, found: Found[]): void {
  const { path, replicas, role } = place;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      if (!isMap(item)) continue;
      const name = [item.name, item.groupName].find((text) => typeof text === 'string');
      findTemplates(item, { path: [...path, index], replicas, role: name ?? `${role}-${index}` }, found);
    }
  } else if (isMap(value)) {
    const holdsContainers = Array.isArray(value.containers) && value.containers.some(isMap);
    if (holdsContainers && path.length > 1 && SPEC_KEY.test(`${path.at(-1)}`)) {
      found.push(place);
      return;
    }
    for (const [key, child] of Object.entries(value)) {
      if (typeof child !== 'object') continue;
      const inner = {
        path: [...path, key],
        replicas: replicas * repeats(value, key),
        role: key.replace(GENERIC_ENDING, '') || role,
      };
      findTemplates(child, inner, found);
    }
  }
}

/** One workload for each pod template in the object's spec. */
export function guessWorkloads(kind: string, object: Document, identity: Identity, notes: Notes): Workload[] {
  const found: Found[] = [];
  findTemplates(documentAt(object, 'spec').value, { path: ['spec'], replicas: 1, role: 'pod' }, found);
  return readAll(found, ({ path, replicas, role }): Workload => {
    const holder = documentAt(object, ...path.slice(0, -1));
    const template = readTemplate(holder, documentAt(object, ...path), 'operator', notes);
    const own =
      found.length === 1 || identity.name === ''
        ? identity
        : { ...identity, name: `${identity.name}-${asValidName(role)}` };
    return {
      kind,
      ...own,
      replicas: limitReplicas(replicas, holder.source),
      template: podOfTemplate(template, own, object.source),
    };
  });
}

const hasAmounts = (value: unknown): boolean => isMap(value) && (value.cpu ?? value.memory) !== undefined;
const isStated = (value: unknown): boolean => isMap(value) || Array.isArray(value) || typeof value === 'string';

/** The keys that speak of pods, what their values then look like, and one such value that tells nothing of the user's. */
const SIGNS: readonly (readonly [keys: RegExp, fits: (value: unknown) => boolean, standIn: unknown])[] = [
  [
    /^((min|max)?replicas|replicaCount|instances|parallelism|members|numNodes|nodeCount|numberOfInstances|clusterSize)$/i,
    isCount,
    1,
  ],
  [/^(requests|limits|resources)$/, hasAmounts, { cpu: 1 }],
  [/^(image(Name)?|containers?|nodeSelector|tolerations|affinity)$|^pod(Template|Spec)|PodSpec$/, isStated, {}],
  // Flux, Argo CD and their like install whatever a chart or a repository holds.
  [/^(chart|chartRef|sourceRef|repoURL|modelFormat|predictor|workflowTemplateRef)$/, isStated, {}],
  [/^(nodeSets|nodePools|(pipeline|task)(Ref|Spec)|volumeClaimTemplates?)$/, isStated, {}],
];

/** Deeper down, these count too many other things. */
const TOP_SIGNS: typeof SIGNS = [
  ...SIGNS,
  [/^(size|count|shards|workers|nodes|servers)$|replicas$/i, isCount, 1],
  [/^replicas$/, isStated, {}],
];

/** Such a resource makes pods even with an empty spec. */
export const isNamedLikeWorkload = (kind: string): boolean =>
  /(Cluster|Job|Run|Workflow|Deployment|(Stateful|Daemon|Clone|Replica|Pod)Set)$/.test(kind);

interface Sign {
  readonly path: FieldPath;
  readonly standIn: unknown;
}

/** The first field that speaks of replicas, images, compute resources or a chart. */
export function signOfPods(value: unknown, signs: typeof SIGNS = TOP_SIGNS): Sign | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const own = signs.find(([keys, fits]) => keys.test(`${key}`) && fits(item));
    const found = own ? { path: [], standIn: own[2] } : signOfPods(item, SIGNS);
    if (found) return { ...found, path: [key, ...found.path] };
  }
  return undefined;
}

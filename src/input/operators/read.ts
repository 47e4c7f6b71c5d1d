/** Makes workloads of what a row says. */

import * as z from 'zod';
import { readAll } from '../../model/diagnostic.js';
import { type Pod, withVolumes } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import type { Workload } from '../../pod/workload.js';
import { scalarText } from '../../util/values.js';
import { listOf, maybeText } from '../manifests/fields.js';
import type { Notes } from '../manifests/notes.js';
import { asValidName } from '../manifests/placeholders.js';
import { limitReplicas, podOfTemplate, readTemplate, type Template } from '../manifests/template.js';
import { tryDecode } from '../text/decode.js';
import { documentAt } from '../text/documents.js';
import { composed } from './pieces.js';
import { type Context, type Marks, type PodSet, type Pods, type Row, section } from './row.js';

/** What the other objects of an input need to know of a custom resource that makes pods. */
export interface Operated {
  /** The labels of all its live pods, if they are known. */
  readonly marks?: Labels | undefined;
  /** For each workload, those that tell its pods from the others'. */
  readonly roles?: readonly Labels[];
  readonly scale?: number | undefined;
  /** Workloads whose pods it takes over. */
  readonly empties?: readonly Workload[];
}

/** Why the pods of an object are not known, or are only a guess. */
export interface Doubt {
  readonly why: string;
  readonly remedy: string;
}

export interface Operation {
  readonly workloads?: readonly Workload[];
  readonly operated?: Operated;
  readonly doubt?: Doubt;
  readonly skipped?: string;
  /** Of a PodGroup. */
  readonly minMember?: number;
}

/** What is read of the status of any resource in the table. */
export const operatorStatus = z.lazy(() =>
  section({
    conditions: listOf(z.object({ type: maybeText, status: maybeText })),
    phase: maybeText,
    state: z.union([z.string(), z.object({ phase: maybeText })]).optional(),
    jobDeploymentStatus: maybeText,
    applicationState: section({ state: maybeText }),
    rayClusterName: maybeText,
    activeServiceStatus: section({ rayClusterName: maybeText }),
  }),
);

function hasEnded({ object }: Context): boolean {
  const decoded = tryDecode(operatorStatus, object.at('status').document);
  if (decoded.problems) return false;
  const { conditions, phase, jobDeploymentStatus, applicationState } = decoded.value;
  const states = [
    phase,
    jobDeploymentStatus,
    applicationState.state,
    object.at('status', 'state', 'phase').document.value,
  ];
  return [...states, ...conditions.flatMap(({ type, status }) => (status === 'True' ? type : []))].some((state) =>
    /^(completed?|succeeded|failed|terminated|aborted)$/i.test(scalarText(state)),
  );
}

const labelsOf = (marks: Marks = {}): Labels => new Map(Object.entries(marks));

/** Undefined if the set has no containers. */
function templateOf({ template, borrows }: PodSet, { object }: Context, notes: Notes): Template | undefined {
  if (borrows) return borrows.from.template;
  const holder = composed(template, object.document);
  const spec = documentAt(holder, 'spec');
  return documentAt(spec, 'containers').value ? readTemplate(holder, spec, 'operator', notes) : undefined;
}

function workloadsOf({ sets, gang, scale }: Pods, { kind, marks }: Row, context: Context, notes: Notes): Operation {
  const { namespace, name, object } = context;
  const { source } = object.document;
  const shared = marks && labelsOf(marks(context));
  const roles = sets.map((set) => labelsOf(set.marks));
  // Workloads of one name would be taken for one.
  const seen = new Set<string>();
  const endings = sets.map(({ role }, index) => {
    const ending = asValidName(role);
    return seen.size < seen.add(ending).size ? ending : `${ending}-${index}`;
  });
  const read = readAll(sets.entries(), ([index, set]): Workload | undefined => {
    const template = templateOf(set, context, notes);
    if (!template) return undefined;
    const { count, range, parts, strategy = { type: 'Recreate' }, isApart } = set;
    const own = { namespace, name: sets.length === 1 || name === '' ? name : `${name}-${endings[index]}` };
    const labels = new Map([...template.labels, ...(shared ?? []), ...(roles[index] ?? [])]);
    const pod: Pod = podOfTemplate(
      { ...template, labels, spec: withVolumes(template.spec, set.claims ?? []) },
      own,
      source,
    );
    return {
      kind,
      ...own,
      replicas: limitReplicas(count, source),
      template: gang && !isApart ? { ...pod, gang: { name: `${kind} ${namespace}/${name}`, ...gang } } : pod,
      strategy,
      parts,
      after: set.after
        ?.filter((other) => sets.slice(0, index).some((one) => one.role === other))
        .map((other) => `${name}-${asValidName(other)}`),
      isOperated: true,
      autoscaler: range && { kind, name, min: range[0], max: range[1], targets: [], source },
    };
  });
  const workloads = read.filter((one) => one !== undefined);
  if (workloads.length < Math.max(1, read.length)) {
    const remedy = 'Give it its containers. If this is a patch, run the tool that applies it first.';
    return { operated: { marks: shared }, doubt: { why: 'a pod template is missing from it', remedy } };
  }
  const empties = sets.flatMap(({ borrows }) => (borrows?.empties ? borrows.from : []));
  return { workloads, operated: { marks: shared, roles, scale, empties } };
}

export function operate(row: Row, context: Context, notes: Notes): Operation {
  if (row.ends && hasEnded(context)) return { skipped: 'it has finished' };
  const made = row.make(context);
  if ('none' in made) return { skipped: made.none };
  if ('minMember' in made) return { minMember: made.minMember };
  if ('sets' in made) return workloadsOf(made, row, context, notes);
  const marks = row.marks && labelsOf(row.marks(context));
  return { operated: { marks }, doubt: { why: made.unknown, remedy: made.remedy } };
}

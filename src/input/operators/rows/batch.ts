/** Kubeflow's jobs of one framework each, Volcano's Job, and the PodGroups that make gangs of any pods. */
import * as z from 'zod';
import { listOf, maybeFlag, maybeText, textOrEmpty } from '../../manifests/fields.js';
import { decode } from '../../text/decode.js';
import { optional } from '../../text/schemas.js';
import { merged } from '../pieces.js';
import { carried, countOr, maybeCount, type Row, row, section, unlessResumed } from '../row.js';

const runPolicy = z.lazy(() =>
  section({ suspend: maybeFlag, schedulingPolicy: optional(z.object({ minAvailable: maybeCount() })) }),
);

function frameworkJob(kind: string, field: string, roles: readonly string[]): Row {
  const replicaSpecs = z.lazy(() => {
    const one = optional(z.object({ replicas: maybeCount(), template: carried('template') }));
    return section(Object.fromEntries(roles.map((role) => [role, one])));
  });
  return row({
    group: 'kubeflow.org',
    kind,
    ends: true,
    marks: ({ name }) => ({ 'training.kubeflow.org/job-name': name }),
    spec: z.lazy(() => z.object({ runPolicy }).extend({ [field]: replicaSpecs })),
    make(_, context) {
      const { suspend, schedulingPolicy } = decode(runPolicy, context.spec.at('runPolicy').document);
      const stated = context.spec.at(field);
      const specs = decode(replicaSpecs, stated.document);
      const others = Object.keys(stated.document.value ?? {}).filter((role) => !roles.includes(role));
      if (others.length > 0)
        return { unknown: `it has the replica type ${JSON.stringify(others[0])}`, remedy: `Use ${roles.join(', ')}.` };
      const sets = Object.keys(stated.document.value ?? {}).map((role) => ({
        role,
        count: specs[role]?.replicas ?? (kind === 'MPIJob' && role === 'Worker' ? 0 : 1),
        template: stated.at(role, 'template'),
        marks: { [`training.kubeflow.org/${kind === 'MPIJob' ? 'job-role' : 'replica-type'}`]: role.toLowerCase() },
      }));
      return (
        unlessResumed(suspend, context) ?? {
          sets,
          gang: schedulingPolicy && { minimum: schedulingPolicy.minAvailable },
        }
      );
    },
  });
}

const volcanoJob = row({
  group: 'batch.volcano.sh',
  kind: 'Job',
  ends: true,
  marks: ({ name }) => ({ 'volcano.sh/job-name': name }),
  spec: z.lazy(() =>
    z.object({
      minAvailable: maybeCount(),
      schedulerName: maybeText,
      priorityClassName: maybeText,
      tasks: listOf(z.object({ name: textOrEmpty, replicas: countOr(0), template: carried('template') })),
    }),
  ),
  make: ({ minAvailable, schedulerName = 'volcano', priorityClassName, tasks }, { spec }) => ({
    sets: tasks.map(({ name, replicas }, index) => ({
      role: name || `default${index}`,
      count: replicas,
      template: merged({ spec: { schedulerName, priorityClassName } }, spec.at('tasks', index, 'template')),
      marks: { 'volcano.sh/task-spec': name || `default${index}` },
    })),
    gang: { minimum: minAvailable || undefined },
  }),
});

export const BATCH_ROWS: readonly Row[] = [
  frameworkJob('MPIJob', 'mpiReplicaSpecs', ['Launcher', 'Worker']),
  frameworkJob('PyTorchJob', 'pytorchReplicaSpecs', ['Master', 'Worker']),
  frameworkJob('TFJob', 'tfReplicaSpecs', ['Chief', 'Master', 'PS', 'Worker', 'Evaluator']),
  volcanoJob,
  ...['scheduling.x-k8s.io', 'scheduling.volcano.sh'].map((group) =>
    row({ group, kind: 'PodGroup', spec: z.lazy(() => z.object({ minMember: countOr(1) })), make: (spec) => spec }),
  ),
];

/** JobSet, and Kubeflow's TrainJob, which makes one. */
import * as z from 'zod';
import { listOf, maybeFlag, maybeText, orElse, textOrEmpty } from '../../manifests/fields.js';
import { optional } from '../../text/schemas.js';
import { type Field, merged, nameOfPiece } from '../pieces.js';
import {
  type Context,
  carried,
  countOr,
  exclusively,
  lacks,
  type Made,
  maybeCount,
  type PodSet,
  present,
  type Row,
  row,
  section,
  specOf,
  unlessResumed,
} from '../row.js';

const EXCLUSIVE = 'alpha.jobset.sigs.k8s.io/exclusive-topology';
const JOB_KEY = 'jobset.sigs.k8s.io/job-key';
const STEP = 'trainer.kubeflow.org/trainjob-ancestor-step';

const jobMetadata = z.lazy(() =>
  section({ labels: section({ [STEP]: maybeText }), annotations: section({ [EXCLUSIVE]: maybeText }) }),
);

const jobs = z.lazy(() =>
  listOf(
    z.object({
      name: textOrEmpty,
      replicas: countOr(1),
      dependsOn: listOf(z.object({ name: textOrEmpty, status: maybeText })),
      template: section({
        metadata: jobMetadata,
        spec: section({ parallelism: countOr(1), completions: maybeCount(), template: carried('template') }),
      }),
    }),
  ),
);
type Job = z.output<typeof jobs>[number];

const podTemplateOf = (job: Field): Field => job.at('template', 'spec', 'template');

/** `size` is that of each Job. */
function setOf(job: Job, template: unknown, owner: string, topology: string | undefined, size?: number): PodSet {
  const { name, replicas } = job;
  const { parallelism, completions = parallelism } = job.template.spec;
  const pods = size ?? Math.min(parallelism, completions);
  const key = job.template.metadata.annotations[EXCLUSIVE] ?? topology;
  return {
    role: name,
    count: replicas * pods,
    after: job.dependsOn.filter(({ status }) => status === 'Complete').map((other) => other.name),
    template: merged(template, exclusively(key, JOB_KEY)),
    marks: { 'jobset.sigs.k8s.io/replicatedjob-name': name },
    parts: key ? { size: pods, label: JOB_KEY, stem: `${owner}-${name}` } : undefined,
  };
}

const marks: Row['marks'] = ({ name }) => ({ 'jobset.sigs.k8s.io/jobset-name': name });

const jobSet = row({
  group: 'jobset.x-k8s.io',
  kind: 'JobSet',
  ends: true,
  marks,
  spec: z.lazy(() => z.object({ replicatedJobs: jobs, suspend: maybeFlag })),
  make: ({ replicatedJobs, suspend }, context) =>
    unlessResumed(suspend, context) ?? {
      sets: replicatedJobs.map((job, index) =>
        setOf(
          job,
          podTemplateOf(context.spec.at('replicatedJobs', index)),
          `${context.namespace}.${context.name}`,
          context.annotations.get(EXCLUSIVE),
        ),
      ),
    },
});

const runtimeSpec = z.lazy(() =>
  z.object({
    mlPolicy: section({ numNodes: countOr(1), mpi: optional(z.object({ runLauncherAsNode: maybeFlag })) }),
    podGroupPolicy: present(),
    template: section({ metadata: jobMetadata, spec: section({ replicatedJobs: jobs }) }),
  }),
);

const trainJobSpec = z.lazy(() => {
  const patch = section({ template: section({ spec: section({ replicatedJobs: jobs }) }) });
  return z.object({
    runtimeRef: section({ name: textOrEmpty, kind: orElse(z.string(), 'ClusterTrainingRuntime') }),
    trainer: section({ numNodes: maybeCount(), resourcesPerNode: carried('resources') }),
    runtimePatches: listOf(z.object({ trainingRuntimeSpec: patch })),
    // What `runtimePatches` replaced in Trainer 2.2.
    podTemplateOverrides: listOf(
      z.object({
        targetJobs: listOf(z.object({ name: textOrEmpty })),
        metadata: carried('metadata'),
        spec: carried('spec'),
      }),
    ),
    suspend: maybeFlag,
  });
});

function patchesFor(job: string, spec: Field): unknown[] {
  const isMeant = (item: Field): boolean => nameOfPiece(item) === job;
  const overrides = spec.at('podTemplateOverrides').items();
  const patches = spec.at('runtimePatches').items();
  return [
    ...overrides
      .filter((one) => one.at('targetJobs').items().some(isMeant))
      .map((one) => one.pick(['metadata', 'spec'])),
    ...patches
      .flatMap((one) => one.at('trainingRuntimeSpec', 'template', 'spec', 'replicatedJobs').items())
      .filter(isMeant)
      .map(podTemplateOf),
  ];
}

function trainingPods({ runtimeRef, trainer }: z.output<typeof trainJobSpec>, context: Context): Made {
  const { namespace, name, spec, neighbours } = context;
  const isNamespaced = runtimeRef.kind === 'TrainingRuntime';
  const runtime = neighbours.object(runtimeRef.kind, isNamespaced ? namespace : undefined, runtimeRef.name);
  if (!runtime) return lacks(runtimeRef.kind, runtimeRef.name);
  const { mlPolicy, podGroupPolicy, template } = specOf(runtimeSpec, runtime);
  const { mpi } = mlPolicy;
  const nodes = trainer.numNodes ?? mlPolicy.numNodes;
  const perNode = { spec: { containers: [{ name: 'node', resources: spec.at('trainer', 'resourcesPerNode') }] } };
  const sets = template.spec.replicatedJobs.map((job, index) => {
    const own = podTemplateOf(runtime.at('spec', 'template', 'spec', 'replicatedJobs', index));
    const isStep = job.template.metadata.labels[STEP] === 'trainer';
    // Under MPI the trainer step is the launcher, and the job `node` has the workers.
    const isSized = mpi ? job.name === 'node' : isStep;
    const isNode = isSized || (isStep && mpi?.runLauncherAsNode === true);
    const hasContainer = own.at('spec', 'containers').items().map(nameOfPiece).includes('node');
    const patched = merged(own, ...patchesFor(job.name, spec), isNode && hasContainer ? perNode : undefined);
    const size = isSized ? (mpi?.runLauncherAsNode ? Math.max(1, nodes - 1) : nodes) : undefined;
    const topology = template.metadata.annotations[EXCLUSIVE];
    return setOf(isSized ? { ...job, replicas: 1 } : job, patched, `${namespace}.${name}`, topology, size);
  });
  return { sets, gang: podGroupPolicy && {} };
}

const group = 'trainer.kubeflow.org';

export const JOB_SET_ROWS: readonly Row[] = [
  jobSet,
  row({
    group,
    kind: 'TrainJob',
    ends: true,
    marks,
    spec: trainJobSpec,
    make: (spec, context) => unlessResumed(spec.suspend, context) ?? trainingPods(spec, context),
  }),
  ...['ClusterTrainingRuntime', 'TrainingRuntime'].map((kind) =>
    row({ group, kind, spec: runtimeSpec, make: () => ({ none: 'it is a template for TrainJobs' }) }),
  ),
];

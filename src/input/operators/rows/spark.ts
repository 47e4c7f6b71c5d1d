/** The Spark operator. Amounts are those of Spark's own BasicDriverFeatureStep and BasicExecutorFeatureStep. */
import * as z from 'zod';
import type { Quantity } from '../../../model/quantity.js';
import { largestWhere } from '../../../util/numbers.js';
import { quote, scalarText } from '../../../util/values.js';
import { listOf, maybeFlag, maybeText, textOrEmpty } from '../../manifests/fields.js';
import { reject } from '../../text/decode.js';
import { fromText, optional } from '../../text/schemas.js';
import { type Field, merged, nameOfPiece } from '../pieces.js';
import {
  carried,
  carriedFields,
  maybeCount,
  type PodSet,
  type Pods,
  type Row,
  row,
  section,
  unlessResumed,
} from '../row.js';

const DEFAULT_MEMORY_MIB = 1024;
const LEAST_OVERHEAD_MIB = 384;
const POD_FIELDS = ['nodeSelector', 'affinity', 'tolerations', 'initContainers', 'schedulerName', 'priorityClassName'];
const UNITS = 'bkmgtp';

type Maybe<T> = z.ZodOptional<z.ZodType<T | undefined>>;

/** A JVM's size in whole MiB. Its suffixes are binary, and `unit` serves where there is none. */
const size = (unit: string = 'm'): Maybe<number> =>
  optional(
    fromText((typed, context) => {
      const [, digits, suffix = unit] = /^(\d{1,15})(?:([bkmgtp])(?:i?b?))?$/.exec(typed.trim().toLowerCase()) ?? [];
      return digits === undefined
        ? reject(context, `${quote(typed)} is not a size that Spark takes`, 'Write a whole number, as in 512m or 4g.')
        : Math.floor(Number(digits) * 1024 ** (UNITS.indexOf(suffix) - 2));
    }),
  );

const numeral = (pattern: RegExp, example: string): Maybe<number> =>
  optional(
    fromText((typed, context) =>
      pattern.test(typed)
        ? Number(typed)
        : reject(context, `${quote(typed)} is not a number`, `Write it like ${example}.`),
    ),
  );
const whole = (): Maybe<number> => numeral(/^\d{1,9}$/, '4');
const factor = (): Maybe<number> => numeral(/^(\d{1,3}(\.\d*)?|\.\d+)$/, '0.2');
const flag = (): Maybe<boolean> =>
  optional(z.unknown().transform((value) => scalarText(value).toLowerCase() === 'true'));

const conf = z.lazy(() =>
  section({
    'spark.driver.cores': whole(),
    'spark.driver.memory': size(),
    'spark.driver.memoryOverhead': size(),
    'spark.driver.memoryOverheadFactor': factor(),
    'spark.executor.cores': whole(),
    'spark.executor.memory': size(),
    'spark.executor.memoryOverhead': size(),
    'spark.executor.memoryOverheadFactor': factor(),
    'spark.executor.instances': whole(),
    'spark.executor.pyspark.memory': size(),
    'spark.kubernetes.memoryOverheadFactor': factor(),
    'spark.kubernetes.driver.request.cores': maybeText,
    'spark.kubernetes.driver.limit.cores': maybeText,
    'spark.kubernetes.executor.request.cores': maybeText,
    'spark.kubernetes.executor.limit.cores': maybeText,
    'spark.memory.offHeap.enabled': flag(),
    'spark.memory.offHeap.size': size('b'),
    'spark.dynamicAllocation.enabled': flag(),
    'spark.dynamicAllocation.initialExecutors': whole(),
    'spark.dynamicAllocation.minExecutors': whole(),
    'spark.dynamicAllocation.maxExecutors': whole(),
  }),
);

const application = z.lazy(() => {
  const pod = section({
    ...carriedFields(POD_FIELDS),
    instances: maybeCount(),
    cores: maybeCount(),
    coreRequest: maybeText,
    coreLimit: maybeText,
    memory: size(),
    memoryLimit: size(),
    memoryOverhead: size(),
    gpu: optional(z.object({ name: textOrEmpty, quantity: maybeCount() })),
    labels: carried('labels'),
    annotations: carried('annotations'),
    sidecars: carried('containers'),
    template: carried('template'),
    volumeMounts: listOf(z.object({ name: textOrEmpty })),
  });
  return section({
    ...carriedFields(['nodeSelector', 'volumes']),
    type: optional(z.enum(['Java', 'Scala', 'Python', 'R'])),
    suspend: maybeFlag,
    batchScheduler: maybeText,
    memoryOverheadFactor: factor(),
    sparkConf: conf,
    dynamicAllocation: section({
      enabled: maybeFlag,
      initialExecutors: maybeCount(),
      minExecutors: maybeCount(),
      maxExecutors: maybeCount(),
    }),
    driver: pod,
    executor: pod,
  });
});
type Application = z.output<typeof application>;
type Role = 'driver' | 'executor';

function memoryMib(stated: Application, role: Role): number {
  const { type = 'Java', sparkConf } = stated;
  const heap = stated[role].memory ?? sparkConf[`spark.${role}.memory`] ?? DEFAULT_MEMORY_MIB;
  const share =
    sparkConf[`spark.${role}.memoryOverheadFactor`] ??
    stated.memoryOverheadFactor ??
    sparkConf['spark.kubernetes.memoryOverheadFactor'] ??
    (type === 'Java' || type === 'Scala' ? 0.1 : 0.4);
  const overhead =
    stated[role].memoryOverhead ??
    sparkConf[`spark.${role}.memoryOverhead`] ??
    Math.max(LEAST_OVERHEAD_MIB, Math.floor(share * heap));
  if (role === 'driver') return heap + overhead;
  const python = (type === 'Python' && sparkConf['spark.executor.pyspark.memory']) || 0;
  const offHeap = (sparkConf['spark.memory.offHeap.enabled'] && sparkConf['spark.memory.offHeap.size']) || 0;
  return heap + overhead + python + offHeap;
}

function setOf(stated: Application, role: Role, spec: Field): Omit<PodSet, 'count'> {
  const { sparkConf, batchScheduler } = stated;
  const { cores, memoryLimit, gpu, volumeMounts } = stated[role];
  const own = spec.at(role);
  const cpuOf = (field: string, side: string): Field | undefined =>
    [own.at(field), spec.at('sparkConf', `spark.kubernetes.${role}.${side}.cores`)].find(({ isSet }) => isSet);
  const heapFor = ({ value }: Quantity): number => {
    const mib = Number(value >> 20n);
    return largestWhere(
      mib,
      (heap) => memoryMib({ ...stated, [role]: { ...stated[role], memory: heap } }, role) <= mib,
    );
  };
  const memory = own
    .at('memory')
    .giving(
      `${memoryMib(stated, role)}Mi`,
      (amount) => `set ${role}.memory to ${heapFor(amount)}m, to which Spark adds its overhead`,
    );
  const resources = {
    requests: {
      cpu:
        cpuOf('coreRequest', 'request') ??
        own
          .at('cores')
          .giving(cores ?? sparkConf[`spark.${role}.cores`] ?? 1, (amount) => `set ${role}.coreRequest to "${amount}"`),
      memory,
    },
    limits: {
      cpu: cpuOf('coreLimit', 'limit'),
      memory:
        memoryLimit === undefined
          ? memory
          : own
              .at('memoryLimit')
              .giving(`${memoryLimit}Mi`, ({ value }) => `set ${role}.memoryLimit to ${value >> 20n}m`),
      ...(gpu?.name && { [gpu.name]: own.at('gpu', 'quantity') }),
    },
  };
  const mounted = new Set<unknown>(volumeMounts.map(({ name }) => name));
  const volumes = spec.at('volumes').items();
  const made = {
    metadata: own.pick(['labels', 'annotations']),
    spec: merged(
      { nodeSelector: spec.at('nodeSelector'), schedulerName: batchScheduler },
      { containers: [{ name: `spark-kubernetes-${role}`, resources }] },
      { ...own.pick(POD_FIELDS), containers: own.at('sidecars') },
      { volumes: volumes.filter((volume) => mounted.has(nameOfPiece(volume))) },
    ),
  };
  return { role, template: merged(own.at('template'), made), marks: { 'spark-role': role } };
}

function sparkPods(stated: Application, spec: Field): Pods {
  const { sparkConf, dynamicAllocation, executor } = stated;
  const bound = (name: 'initialExecutors' | 'minExecutors' | 'maxExecutors'): number | undefined =>
    dynamicAllocation[name] ?? sparkConf[`spark.dynamicAllocation.${name}`];
  const instances = executor.instances ?? sparkConf['spark.executor.instances'] ?? 1;
  const least = bound('minExecutors') ?? 0;
  const executors: Pick<PodSet, 'count' | 'range'> =
    dynamicAllocation.enabled || sparkConf['spark.dynamicAllocation.enabled']
      ? {
          count: Math.max(instances, bound('initialExecutors') ?? 0, least),
          range: [least, bound('maxExecutors') ?? Number.POSITIVE_INFINITY],
        }
      : { count: instances };
  return {
    sets: [
      { ...setOf(stated, 'driver', spec), count: 1 },
      { ...setOf(stated, 'executor', spec), ...executors },
    ],
  };
}

const group = 'sparkoperator.k8s.io';

export const SPARK_ROWS: readonly Row[] = [
  row({
    group,
    kind: 'SparkApplication',
    ends: true,
    marks: ({ name }) => ({ [`${group}/app-name`]: name }),
    spec: application,
    make: (stated, context) => unlessResumed(stated.suspend, context) ?? sparkPods(stated, context.spec),
  }),
  row({
    group,
    kind: 'ScheduledSparkApplication',
    marks: ({ name }) => ({ [`${group}/scheduled-app-name`]: name }),
    spec: z.lazy(() => z.object({ template: application })),
    make: ({ template }, { spec }) => sparkPods(template, spec.at('template')),
  }),
];

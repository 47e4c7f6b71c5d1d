/** CloudNativePG and Strimzi. */
import * as z from 'zod';
import { Quantity } from '../../../model/quantity.js';
import type { Volume } from '../../../pod/pod.js';
import { HOSTNAME_LABEL } from '../../../pod/scheduling.js';
import { listOf, maybeFlag, maybeText, orElse, textOrEmpty } from '../../manifests/fields.js';
import { volumeClaimSpec } from '../../manifests/storage-objects.js';
import { decode } from '../../text/decode.js';
import { optional, quantity } from '../../text/schemas.js';
import { type Field, merged } from '../pieces.js';
import {
  type Context,
  carried,
  carriedFields,
  claimFor,
  countOr,
  maybeCount,
  type PodSet,
  type Row,
  row,
  section,
} from '../row.js';

const POSTGRES_FIELDS = ['topologySpreadConstraints', 'priorityClassName', 'schedulerName'];

const postgresStorage = z.lazy(() =>
  z.object({ size: optional(quantity), storageClass: maybeText, pvcTemplate: optional(volumeClaimSpec) }),
);

function postgresClaim(name: string, stated: z.output<typeof postgresStorage> | undefined): Volume[] {
  if (!stated) return [];
  const { pvcTemplate, size = pvcTemplate?.storage, storageClass = pvcTemplate?.storageClassName } = stated;
  return [claimFor(name, { ...pvcTemplate, storage: size ?? Quantity.ZERO, storageClassName: storageClass })];
}

const postgres = row({
  group: 'postgresql.cnpg.io',
  kind: 'Cluster',
  marks: ({ name }) => ({ 'cnpg.io/cluster': name, 'cnpg.io/podRole': 'instance' }),
  spec: z.lazy(() =>
    z.object({
      ...carriedFields([...POSTGRES_FIELDS, 'resources']),
      instances: countOr(1),
      storage: optional(postgresStorage),
      walStorage: optional(postgresStorage),
      tablespaces: listOf(z.object({ name: textOrEmpty, storage: optional(postgresStorage) })),
      inheritedMetadata: carried('metadata'),
      affinity: section({
        ...carriedFields(['nodeSelector', 'tolerations', 'nodeAffinity']),
        ...carriedFields(['additionalPodAffinity', 'additionalPodAntiAffinity']),
        enablePodAntiAffinity: maybeFlag,
        podAntiAffinityType: optional(z.enum(['', 'preferred', 'required'])),
        topologyKey: orElse(z.string(), ''),
      }),
    }),
  ),
  make({ instances, affinity, storage, walStorage, tablespaces }, { name, spec, annotations }) {
    if (annotations.get('cnpg.io/hibernation') === 'on') return { none: 'it is hibernating' };
    const [resources, stated] = [spec.at('resources'), spec.at('affinity')];
    const podAffinityTerm = {
      labelSelector: { matchLabels: { 'cnpg.io/cluster': name, 'cnpg.io/podRole': 'instance' } },
      topologyKey: affinity.topologyKey || HOSTNAME_LABEL,
    };
    const apart =
      affinity.podAntiAffinityType === 'required'
        ? { requiredDuringSchedulingIgnoredDuringExecution: [podAffinityTerm] }
        : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
    const pod = {
      ...spec.pick(POSTGRES_FIELDS),
      ...stated.pick(['nodeSelector', 'tolerations']),
      initContainers: [{ name: 'bootstrap-controller', resources }],
      containers: [{ name: 'postgres', resources }],
      affinity: {
        nodeAffinity: stated.at('nodeAffinity'),
        podAffinity: stated.at('additionalPodAffinity'),
        podAntiAffinity: merged(
          affinity.enablePodAntiAffinity === false ? undefined : apart,
          stated.at('additionalPodAntiAffinity'),
        ),
      },
    };
    const claims = [
      ...postgresClaim('pgdata', storage),
      ...postgresClaim('pg-wal', walStorage),
      ...tablespaces.flatMap((one) => postgresClaim(`tbs-${one.name.toLowerCase().replaceAll('_', '-')}`, one.storage)),
    ];
    return {
      sets: [{ role: 'db', count: instances, claims, template: { metadata: spec.at('inheritedMetadata'), spec: pod } }],
    };
  },
});

const STRIMZI_FIELDS = ['affinity', 'tolerations', 'topologySpreadConstraints', 'priorityClassName', 'schedulerName'];

const strimziStorage = z.lazy(() => {
  const disk = { type: maybeText, id: maybeCount(), size: optional(quantity), class: maybeText };
  return section({ ...disk, volumes: listOf(z.object(disk)) });
});

function strimziClaims(at: Field): Volume[] {
  const stated = decode(strimziStorage, at.at('storage').document);
  return (stated.type === 'jbod' ? stated.volumes : [{ ...stated, id: undefined }])
    .filter(({ type }) => type === 'persistent-claim')
    .map(({ id, size = Quantity.ZERO, class: storageClassName }) =>
      claimFor(id === undefined ? 'data' : `data-${id}`, { storage: size, storageClassName }),
    );
}

const component = z.lazy(() =>
  z.object({
    storage: strimziStorage,
    replicas: maybeCount(),
    resources: carried('resources'),
    template: section({ pod: section({ ...carriedFields(STRIMZI_FIELDS), metadata: carried('metadata') }) }),
  }),
);

/** `name` ends the label `strimzi.io/name`, by which users' affinity rules select the pods. */
function strimziSet(cluster: string, name: string, count: number, at: Field, containers?: readonly object[]): PodSet {
  const pod = at.at('template', 'pod');
  const spec = { ...pod.pick(STRIMZI_FIELDS), containers: containers ?? [{ name, resources: at.at('resources') }] };
  const metadata = merged(pod.at('metadata'), {
    labels: { 'strimzi.io/cluster': cluster, 'strimzi.io/kind': 'Kafka' },
  });
  return {
    role: name,
    count,
    template: { metadata, spec },
    claims: strimziClaims(at),
    marks: { 'strimzi.io/name': `${cluster}-${name}` },
  };
}

const clusterOf = ({ labels, name }: Context): string => labels.get('strimzi.io/cluster') ?? name;

const nodePool = row({
  group: 'kafka.strimzi.io',
  kind: 'KafkaNodePool',
  marks: (context) => ({ 'strimzi.io/pool-name': context.name, 'strimzi.io/cluster': clusterOf(context) }),
  spec: component,
  make: ({ replicas = 0 }, context) => ({ sets: [strimziSet(clusterOf(context), 'kafka', replicas, context.spec)] }),
});

const kafka = row({
  group: 'kafka.strimzi.io',
  kind: 'Kafka',
  marks: ({ name }) => ({ 'strimzi.io/cluster': name, 'strimzi.io/kind': 'Kafka' }),
  spec: z.lazy(() => {
    const [part, operator] = [optional(component), optional(z.object({ resources: carried('resources') }))];
    const entityOperator = optional(component.unwrap().extend({ topicOperator: operator, userOperator: operator }));
    return z.object({ kafka: part, zookeeper: part, cruiseControl: part, kafkaExporter: part, entityOperator });
  }),
  make(stated, { name, spec, annotations }) {
    const operators = (['topic', 'user'] as const)
      .filter((kind) => stated.entityOperator?.[`${kind}Operator`])
      .map((kind) => ({
        name: `${kind}-operator`,
        resources: spec.at('entityOperator', `${kind}Operator`, 'resources'),
      }));
    // Before node pools, the brokers and ZooKeeper were in this object.
    const brokers = annotations.get('strimzi.io/node-pools') === 'enabled' ? 0 : stated.kafka?.replicas;
    const sets = [
      strimziSet(name, 'kafka', brokers ?? 0, spec.at('kafka')),
      strimziSet(name, 'zookeeper', stated.zookeeper?.replicas ?? 0, spec.at('zookeeper')),
      strimziSet(name, 'entity-operator', Math.min(1, operators.length), spec.at('entityOperator'), operators),
      strimziSet(name, 'cruise-control', stated.cruiseControl ? 1 : 0, spec.at('cruiseControl')),
      strimziSet(name, 'kafka-exporter', stated.kafkaExporter ? 1 : 0, spec.at('kafkaExporter')),
    ].filter(({ count }) => count > 0);
    return sets.length > 0 ? { sets } : { none: 'its brokers are those of its KafkaNodePools' };
  },
});

export const DATA_ROWS: readonly Row[] = [postgres, nodePool, kafka];

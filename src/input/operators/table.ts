/** The custom resources whose pods are known. Each has an example in examples/, and docs/operators.md lists them. */
import type { Row } from './row.js';
import { BATCH_ROWS } from './rows/batch.js';
import { DATA_ROWS } from './rows/data.js';
import { JOB_SET_ROWS } from './rows/job-set.js';
import { KUBEVIRT_ROWS } from './rows/kubevirt.js';
import { LEADER_WORKER_SET } from './rows/leader-worker-set.js';
import { PROMETHEUS_ROWS } from './rows/prometheus.js';
import { RAY_ROWS } from './rows/ray.js';
import { SERVING_ROWS } from './rows/serving.js';
import { SPARK_ROWS } from './rows/spark.js';

export const TABLE: readonly Row[] = [
  ...JOB_SET_ROWS,
  ...BATCH_ROWS,
  LEADER_WORKER_SET,
  ...RAY_ROWS,
  ...SPARK_ROWS,
  ...KUBEVIRT_ROWS,
  ...DATA_ROWS,
  ...PROMETHEUS_ROWS,
  ...SERVING_ROWS,
];

/** A user's last row for a kind goes before the table's. */
export function rowFor(kind: string, group: string, own: readonly Row[] = []): Row | undefined {
  const isIt = (row: Row): boolean => row.kind === kind && row.group === group;
  return own.findLast(isIt) ?? TABLE.find(isIt);
}

/** By `KIND.GROUP`: common resources that only configure something, although some speak of replicas, images or amounts. */
const CONFIGURATION = [
  /^(ServiceMonitor|PodMonitor|Probe|PrometheusRule|ScrapeConfig|AlertmanagerConfig)\.monitoring\.coreos\.com$/,
  /^Kafka(Topic|User|Connector|Rebalance)\.kafka\.strimzi\.io$/,
  /^(Backup|ScheduledBackup|Database|(Cluster)?ImageCatalog)\.postgresql\.cnpg\.io$/,
  /^(Route|ServerlessService|PodAutoscaler|Metric|Image|Ingress)\.(\w+\.internal|serving)\.knative\.dev$/,
  /^(AppProject|(Cluster)?(Workflow|Analysis)Template)\.argoproj\.io$/,
  /^(ImageStream|Route)\.\w+\.openshift\.io$/,
  /\.((networking|security|telemetry)\.istio\.io|cert-manager\.io|external-secrets\.io|traefik\.io|cilium\.io)$/,
  /\.(karpenter\.(sh|k8s\.aws)|kueue\.x-k8s\.io|(source|image|notification)\.toolkit\.fluxcd\.io)$/,
  /^(Queue\.scheduling\.volcano\.sh|SealedSecret\.bitnami\.com)$/,
];

export const isConfiguration = (kind: string, group: string): boolean =>
  CONFIGURATION.some((pattern) => pattern.test(`${kind}.${group}`));

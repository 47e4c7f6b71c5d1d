/** Manifests for a cluster of any size, with 30 pods to a node and 100 to a workload. */

const ZONES = ['zone-a', 'zone-b', 'zone-c'];
const HOSTNAME = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';

/** A tenth of the nodes have static policies. Every kubelet is known, so every pod goes through one. */
function pools(nodes: number, roomy: boolean): object[] {
  const pool = (name: string, spec: object): object => ({
    apiVersion: 'cgplan/v1',
    kind: 'NodePool',
    metadata: { name },
    spec: { zones: ZONES, labels: { pool: name }, ...spec },
  });
  return [
    pool('general', { count: 0.6 * nodes, machine: roomy ? 'vm-4s-1numa-32' : 'vm-4' }),
    pool('small', { count: 0.3 * nodes, machine: roomy ? 'vm-2s-16' : 'vm-4' }),
    pool('pinned', { count: 0.1 * nodes, machine: 'xeon-2s-64', kubelet: 'static' }),
  ];
}

/** One workload in ten has spread or anti-affinity, of four kinds in turn. The rest get the default spread. */
function rulesOf(index: number, labelSelector: object): object {
  const term = { labelSelector, topologyKey: HOSTNAME };
  const spread = (topologyKey: string, whenUnsatisfiable: string): object => ({
    labelSelector,
    topologyKey,
    whenUnsatisfiable,
    maxSkew: 1,
  });
  const kinds = [
    { topologySpreadConstraints: [spread(ZONE, 'DoNotSchedule')] },
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } },
    { topologySpreadConstraints: [spread(ZONE, 'DoNotSchedule'), spread(HOSTNAME, 'ScheduleAnyway')] },
    {
      affinity: {
        podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }] },
      },
    },
  ];
  return index % 10 === 0 ? (kinds[(index / 10) % kinds.length] ?? {}) : {};
}

/** No two workloads are the same size. One in fifteen is Guaranteed with whole CPUs, and asks for the static nodes. */
function deployment(index: number): object {
  const labels = { app: `app-${index}`, team: `team-${index % 20}` };
  const selector = { matchLabels: { app: labels.app } };
  const memory = `${128 + ((index * 613) % 1511)}Mi`;
  const isPinned = index % 15 === 7;
  const resources = isPinned
    ? { limits: { cpu: `${1 + (index % 2)}`, memory } }
    : { requests: { cpu: `${50 + ((index * 389) % 900)}m`, memory } };
  const spec = {
    containers: [{ name: 'app', image: 'example.com/app', resources }],
    ...(isPinned && { nodeSelector: { pool: 'pinned' } }),
    ...rulesOf(index, selector),
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: labels.app, namespace: labels.team },
    spec: { replicas: 100, selector, template: { metadata: { labels }, spec } },
  };
}

/** On `roomy` machines every pod is placed; otherwise a large share stays Pending. */
export function clusterOf(nodes: number, roomy: boolean): object[] {
  return [...pools(nodes, roomy), ...Array.from({ length: 0.3 * nodes }, (_, index) => deployment(index))];
}

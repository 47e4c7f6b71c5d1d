import { Quantity } from '../../model/quantity.js';
import { type Minor, RELEASES, resolveGates } from '../../model/releases.js';
import { type ClusterObjects, NO_OBJECTS } from '../../pod/objects.js';
import type { PodSpec, StoredPod } from '../../pod/pod.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../pod/scheduling.js';
import { selectorOfLabels } from '../../pod/selectors.js';
import type { ClusterNode } from '../nodes.js';
import { Scheduler } from '../scheduler.js';

type Texts = Record<string, string>;

export const source = { kind: 'default', by: 'a test' } as const;
export const mapOf = (texts: Texts) => new Map(Object.entries(texts));
export const selecting = (labels: Texts) => selectorOfLabels(mapOf(labels));
export const amounts = (texts: Texts) =>
  new Map(Object.entries(texts).map(([name, text]) => [name, Quantity.parse(text)]));

export function nodeOf(name: string, zone?: string, more: Partial<ClusterNode> = {}): ClusterNode {
  const allocatable = amounts({ cpu: '4', memory: '8Gi', pods: '110' });
  const labels = mapOf({ [HOSTNAME_LABEL]: name, ...(zone && { [ZONE_LABEL]: zone }) });
  return { name, labels, taints: [], unschedulable: false, capacity: allocatable, allocatable, source, ...more };
}

export function specOf(requests: Texts = {}, more: Partial<PodSpec> = {}, hostPort?: number): PodSpec {
  const resources = { requests: amounts(requests), limits: new Map() };
  const ports = hostPort ? [{ containerPort: 80, hostPort }] : [];
  return {
    initContainers: [],
    containers: [{ name: 'app', role: 'app', resources, resizePolicy: [], ports }],
    volumes: [],
    nodeSelector: new Map(),
    tolerations: [],
    topologySpreadConstraints: [],
    source,
    ...more,
  };
}

export function podOf(app: string, spec = specOf(), more: Partial<StoredPod> = {}): StoredPod {
  const labels = mapOf({ app });
  return {
    namespace: 'default',
    name: app,
    uid: app,
    labels,
    annotations: new Map(),
    qosClass: 'Burstable',
    spec,
    ...more,
  };
}

export function schedulerOf(nodes: ClusterNode[], objects: Partial<ClusterObjects> = {}, minor: Minor = '1.36') {
  return new Scheduler(nodes, {
    release: RELEASES[minor],
    features: { gates: resolveGates(RELEASES[minor]), rules: RELEASES[minor].rules },
    objects: { ...NO_OBJECTS, ...objects },
    namespaces: new Set(['default', 'other']),
  });
}

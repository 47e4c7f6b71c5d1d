/** Karpenter's NodePool: the labels, taints and limits of nodes that are made on demand, and the types that they may be. */

import * as z from 'zod';
import { INSTANCE_TYPE_LABEL, type InstanceType } from '../../../model/instance-type.js';
import { EKS } from '../../../platforms/eks.js';
import type { Labels, Requirement } from '../../../pod/scheduling.js';
import { groupBy } from '../../../util/group.js';
import { scalarText } from '../../../util/values.js';
import { fieldsNamed, kept, whole } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import type { Document } from '../../text/documents.js';
import { optional, quantity, text } from '../../text/schemas.js';
import { valueAt } from '../configuration.js';
import type { GroupLimit, KubeletLayer } from '../merge.js';
import { labelEdits, nameEdits, taintEdits } from '../registration.js';
import type { SettingsFormat } from './format.js';
import { fieldAt, itemsIn, ofGroup, textIn } from './parts.js';

const AWS = 'karpenter.k8s.aws/instance-';

/** Those that the catalogue can tell. One that is undefined is known to be absent. */
function labelsOf({ name, vcpus, memoryMiB, architecture, gpus }: InstanceType): Record<string, unknown> {
  const [family, size] = name.split('.');
  const [, category, generation] = /^([a-z]+)(?:-\d+tb)?(\d+)/.exec(name) ?? [];
  return {
    [INSTANCE_TYPE_LABEL]: name,
    'kubernetes.io/arch': architecture,
    'kubernetes.io/os': 'linux',
    [`${AWS}family`]: family,
    [`${AWS}size`]: size,
    [`${AWS}category`]: category,
    [`${AWS}generation`]: generation,
    [`${AWS}cpu`]: vcpus,
    [`${AWS}memory`]: memoryMiB,
    [`${AWS}gpu-count`]: gpus?.count,
    [`${AWS}gpu-manufacturer`]: gpus?.resource.split('.')[0],
  };
}

/** The labels that Karpenter gives a type, and the keys that they settle. */
export function karpenterLabels(type: InstanceType): { labels: Labels; keys: string[] } {
  const entries = Object.entries(labelsOf(type));
  return {
    labels: new Map(entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]]))),
    keys: entries.map(([key]) => key),
  };
}

export const isOfHardware = ({ key }: Requirement): boolean => key.startsWith(AWS);

const requirement = z.lazy(() =>
  z.object({
    key: text,
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt', 'Gte', 'Lte']),
    values: optional(z.array(text)),
  }),
);

/** Kubernetes' own selectors have no `Gte` or `Lte`. */
function requirementIn(item: Document): Requirement {
  const { key, operator, values = [] } = decode(requirement, item);
  const step = operator === 'Gte' ? -1 : operator === 'Lte' ? 1 : 0;
  return step === 0
    ? { key, operator, values }
    : { key, operator: operator.slice(0, 2), values: values.map((value) => `${Number(value) + step}`) };
}

function limitsIn(pool: Document): GroupLimit[] {
  return (['cpu', 'memory', 'nodes'] as const).flatMap((key) => {
    const amount = decode(optional(quantity), fieldAt(pool, `spec.limits.${key}`));
    const of = key === 'cpu' ? 'cpus' : key;
    return amount ? { of, most: Number(amount.value), text: `limits.${key}: ${amount}` } : [];
  });
}

export const KARPENTER_POOL: SettingsFormat = {
  name: "Karpenter's NodePool",
  matches: (document) =>
    valueAt(document, 'kind') === 'NodePool' &&
    scalarText(valueAt(document, 'apiVersion')).startsWith('karpenter.sh/') &&
    (fieldAt(document, 'spec.template.spec.nodeClassRef.kind').value ?? 'EC2NodeClass') === 'EC2NodeClass',
  read(document) {
    const [name, template] = [fieldAt(document, 'metadata.name'), fieldAt(document, 'spec.template')];
    const items = itemsIn(fieldAt(template, 'spec.requirements'));
    const requirements = items.map(requirementIn);
    // A key that may have just one value is a label of every node.
    const settled = requirements.flatMap(({ key, operator, values }) =>
      operator === 'In' && values.length === 1 && !/kubernetes\.io\/|^karpenter\.k8s\.aws\//.test(key)
        ? `${key}=${values[0]}`
        : [],
    );
    return ofGroup(name, [
      {
        kind: 'drop-in',
        edits: [
          ...nameEdits(name, 'karpenter.sh/nodepool'),
          ...labelEdits({ ...template, value: settled }),
          ...labelEdits(fieldAt(template, 'metadata.labels')),
          ...taintEdits(fieldAt(template, 'spec.taints')),
        ],
        platform: EKS,
        options: { managedGroup: false },
        size: { limits: limitsIn(document) },
        onDemand: { nodeClass: textIn(fieldAt(template, 'spec.nodeClassRef.name')), requirements },
      },
    ]);
  },
  prune: ({ value }) =>
    kept(value, {
      ...fieldsNamed(['apiVersion', 'kind']),
      metadata: { name: whole },
      spec: {
        limits: whole,
        template: { metadata: { labels: whole }, spec: fieldsNamed(['requirements', 'taints', 'nodeClassRef']) },
      },
    }),
};

/** Each NodePool gains the layers of its class, which is then no group of its own. */
export function withNodeClasses(layers: KubeletLayer[]): KubeletLayer[] {
  const pools = layers.filter(({ onDemand }) => onDemand);
  if (pools.length === 0) return layers;
  const classes = groupBy(
    layers.filter(({ group, size }) => group !== undefined && !size),
    ({ group }) => group,
  );
  const used = pools.map(({ onDemand }) => classes.get(onDemand?.nodeClass) ?? []);
  const taken = new Set([...pools, ...used.flat()]);
  return [
    ...layers.filter((layer) => !taken.has(layer)),
    ...pools.flatMap((pool, at) => [pool, ...ofGroup(pool.group ?? '', used[at] ?? [])]),
  ];
}

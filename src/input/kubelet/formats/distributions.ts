/** The files of kubeadm, kind, k3s, RKE2 and Talos. */

import * as z from 'zod';
import { type Warning, warning } from '../../../model/diagnostic.js';
import { K3S, KIND, TALOS } from '../../../platforms/distributions.js';
import { isMap, scalarText } from '../../../util/values.js';
import { type Fields, fieldsNamed, kept, whole } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt, documentOf } from '../../text/documents.js';
import { optional } from '../../text/schemas.js';
import { dumpYaml } from '../../text/yaml.js';
import { KIND as CONFIGURATION_KIND, embedded, valueAt } from '../configuration.js';
import type { SettingEdit } from '../edits.js';
import type { KubeletLayer } from '../merge.js';
import { labelEdits, taintEdits } from '../registration.js';
import { PAGES_SYSCTL, pagesOfSysctls } from './bottlerocket.js';
import type { SettingsFormat } from './format.js';
import {
  CONFIGURATION,
  editsWithin,
  fieldAt,
  isAbsent,
  itemsIn,
  layerOfArguments,
  ofGroup,
  prunedFlags,
  textIn,
  versionIn,
} from './parts.js';

const EXTRA_ARGS = 'nodeRegistration.kubeletExtraArgs';
const isOfKind = (document: Document, kind: string): boolean => valueAt(document, 'kind') === kind;

/** The version in an image's tag. */
const tagOf = (image: unknown): string | undefined => /:v1\.\d+\.\d+/.exec(scalarText(image))?.[0];
const versionOfImage = (image: Document): KubeletLayer['kubernetes'] =>
  versionIn({ ...image, value: tagOf(image.value)?.slice(1) });

const KUBEADM_FIELDS: Fields = { kind: whole, nodeRegistration: { kubeletExtraArgs: prunedFlags, taints: whole } };

const taintsOfKubeadm = (document: Document): SettingEdit[] => taintEdits(fieldAt(document, 'nodeRegistration.taints'));

function layerOfKubeadm(document: Document): KubeletLayer {
  const layer = layerOfArguments(fieldAt(document, EXTRA_ARGS));
  return { ...layer, edits: [...layer.edits, ...taintsOfKubeadm(document)] };
}

export const KUBEADM: SettingsFormat = {
  name: "kubeadm's kubeletExtraArgs",
  matches: (document) =>
    /^(Init|Join)Configuration$/.test(scalarText(valueAt(document, 'kind'))) &&
    (!isAbsent(fieldAt(document, EXTRA_ARGS)) || taintsOfKubeadm(document).length > 0),
  read: (document) => ofGroup(isOfKind(document, 'InitConfiguration') ? 'init' : 'join', [layerOfKubeadm(document)]),
  prune: ({ value }) => kept(value, KUBEADM_FIELDS),
};

const patchesIn = (list: Document, warnings: Warning[]): Document[] =>
  itemsIn(list).flatMap((patch) => (textIn(patch) ? embedded(patch, warnings) : []));

const prunedPatches = (list: unknown): unknown =>
  patchesIn(documentOf(list, 'patches'), [])
    .filter((patch) => isOfKind(patch, CONFIGURATION_KIND) || KUBEADM.matches(patch))
    .map(({ value }) => dumpYaml([kept(value, { ...CONFIGURATION, ...KUBEADM_FIELDS })]));

/** The first control-plane node runs `kubeadm init`, which gives its KubeletConfiguration to all. The others join. */
function kindLayers(cluster: Document, warnings: Warning[]): KubeletLayer[] {
  const patchesOf = (owner: Document): Document[] => patchesIn(documentAt(owner, 'kubeadmConfigPatches'), warnings);
  const listed = itemsIn(documentAt(cluster, 'nodes'));
  const nodes = (listed.length > 0 ? listed : [documentAt(cluster, 'nodes', 0)]).map((node) => ({
    image: documentAt(node, 'image'),
    role: textIn(documentAt(node, 'role')) ?? 'control-plane',
    patches: patchesOf(node),
  }));
  const [common, first] = [patchesOf(cluster), nodes.find(({ role }) => role === 'control-plane')];
  const configurations = (patches: readonly Document[] = []): Document[] =>
    patches.filter((patch) => isOfKind(patch, CONFIGURATION_KIND));
  for (const { source: at } of nodes.flatMap((node) => (node === first ? [] : configurations(node.patches)))) {
    const remedy = "Move it to the cluster's patches, or give this node kubeletExtraArgs.";
    warnings.push(
      warning('kubelet-setting-ignored', 'a node that joins does not use its own configuration', { at, remedy }),
    );
  }
  const edits = configurations([...common, ...(first?.patches ?? [])]).flatMap((patch) => editsWithin(patch, warnings));
  // Beside workers, a control-plane node is tainted.
  const role = nodes.some((node) => node.role === 'worker') ? 'worker' : 'control-plane';
  return nodes
    .filter((node) => node.role === role)
    .flatMap((node, index) =>
      ofGroup(`${role}${index > 0 ? index + 1 : ''}`, [
        { kind: 'file', platform: KIND, edits, kubernetes: versionOfImage(node.image) },
        ...[...common, ...node.patches]
          .filter((patch) => isOfKind(patch, node === first ? 'InitConfiguration' : 'JoinConfiguration'))
          .map(layerOfKubeadm),
      ]),
    );
}

export const KIND_CLUSTER: SettingsFormat = {
  name: "kind's Cluster",
  matches: (document) => isOfKind(document, 'Cluster') && /^kind\./.test(scalarText(valueAt(document, 'apiVersion'))),
  read: kindLayers,
  prune: ({ value }) =>
    kept(value, {
      ...fieldsNamed(['apiVersion', 'kind']),
      kubeadmConfigPatches: prunedPatches,
      nodes: { role: whole, image: tagOf, kubeadmConfigPatches: prunedPatches },
    }),
};

/** With `+`, a file in config.yaml.d adds to the list. */
const K3S_KEYS = ['kubelet-arg', 'kubelet-arg+'];
const K3S_LABELS = ['node-label', 'node-label+'];
const K3S_TAINTS = ['node-taint', 'node-taint+'];

export const K3S_CONFIG: SettingsFormat = {
  name: "k3s's and RKE2's config.yaml",
  matches: (document) =>
    [...K3S_KEYS, ...K3S_LABELS, ...K3S_TAINTS].some((key) => valueAt(document, key) !== undefined),
  read: (document) => [
    ...K3S_KEYS.map((key) => ({ ...layerOfArguments(documentAt(document, key)), platform: K3S })),
    {
      kind: 'flags',
      edits: [
        ...K3S_LABELS.flatMap((key) => labelEdits(documentAt(document, key))),
        ...K3S_TAINTS.flatMap((key) => taintEdits(documentAt(document, key))),
      ],
    },
  ],
  prune: ({ value }) =>
    kept(value, {
      ...Object.fromEntries(K3S_KEYS.map((key) => [key, prunedFlags])),
      ...fieldsNamed([...K3S_LABELS, ...K3S_TAINTS]),
    }),
};

/** From Talos 1.14. OpenShift's object of the same kind has a `spec`. */
const isTalosDocument = (document: Document): boolean =>
  isOfKind(document, 'KubeletConfig') &&
  valueAt(document, 'spec') === undefined &&
  valueAt(document, 'metadata') === undefined;

const TALOS_KUBELET: Fields = {
  config: CONFIGURATION,
  extraConfig: CONFIGURATION,
  extraArgs: prunedFlags,
  image: tagOf,
};

export const TALOS_CONFIG: SettingsFormat = {
  name: "Talos's machine configuration",
  matches: (document) =>
    isTalosDocument(document) || (valueAt(document, 'kind') === undefined && isMap(valueAt(document, 'machine'))),
  read(document, warnings) {
    const kubelet = isTalosDocument(document) ? document : fieldAt(document, 'machine.kubelet');
    const type = decode(
      optional(z.enum(['init', 'controlplane', 'worker', 'join', ''])),
      fieldAt(document, 'machine.type'),
    );
    return [
      {
        kind: 'file',
        platform: TALOS,
        edits: [
          ...editsWithin(fieldAt(kubelet, 'extraConfig', 'config'), warnings),
          ...labelEdits(fieldAt(document, 'machine.nodeLabels')),
          ...taintEdits(fieldAt(document, 'machine.nodeTaints')),
        ],
        options: type ? { controlPlane: type === 'init' || type === 'controlplane' } : {},
        machine: pagesOfSysctls(fieldAt(document, 'machine.sysctls')),
        kubernetes: versionOfImage(fieldAt(kubelet, 'image')),
      },
      layerOfArguments(fieldAt(kubelet, 'extraArgs')),
    ];
  },
  prune: ({ value }) =>
    kept(value, {
      kind: whole,
      ...TALOS_KUBELET,
      machine: {
        ...fieldsNamed(['type', 'nodeLabels', 'nodeTaints']),
        kubelet: TALOS_KUBELET,
        sysctls: fieldsNamed([PAGES_SYSCTL]),
      },
    }),
};

/** Groups of EKS nodes, as Karpenter and eksctl describe them. Each can carry user data of its own. */

import { readAll, refuse, type Warning } from '../../../model/diagnostic.js';
import { BOTTLEROCKET, EKS } from '../../../platforms/eks.js';
import type { Platform } from '../../../platforms/platform.js';
import { scalarText } from '../../../util/values.js';
import { type Fields, fieldsNamed, kept, whole } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt, documentOf } from '../../text/documents.js';
import { MAX_POOL_NODES } from '../../text/limits.js';
import { optional, quantity } from '../../text/schemas.js';
import { dumpYaml } from '../../text/yaml.js';
import { embedded, valueAt } from '../configuration.js';
import { editOf } from '../edits.js';
import type { KubeletLayer } from '../merge.js';
import { labelEdits, nameEdits, taintEdits } from '../registration.js';
import { userDataDocuments } from '../user-data.js';
import { asOnBottlerocket, BOTTLEROCKET_SETTINGS, BOTTLEROCKET_TOML, layerOfBottlerocket } from './bottlerocket.js';
import type { SettingsFormat } from './format.js';
import { NODE_CONFIG } from './node-config.js';
import {
  CONFIGURATION,
  countIn,
  editsWithin,
  entriesIn,
  fieldAt,
  flagIn,
  isAbsent,
  itemsIn,
  linuxGroups,
  machineOfTypes,
  machineWithDisk,
  ofGroup,
  refuseWindows,
  textIn,
  versionIn,
} from './parts.js';

function userDataIn(holder: Document, warnings: Warning[]): [SettingsFormat, Document][] {
  const documents = textIn(holder) ? embedded(holder, warnings, userDataDocuments) : [];
  return documents.flatMap((document) =>
    [NODE_CONFIG, BOTTLEROCKET_TOML]
      .filter((format) => format.matches(document))
      .map((format): [SettingsFormat, Document] => [format, document]),
  );
}

const layersOfUserData = (holder: Document, warnings: Warning[]): KubeletLayer[] =>
  userDataIn(holder, warnings).flatMap(([format, document]) => format.read(document, warnings));

/** As YAML, under a line that tells it from a script. */
function prunedUserData(value: unknown): string | undefined {
  const found = userDataIn(documentOf(value, 'userData'), []).map(([format, document]) => format.prune(document));
  return found.length > 0 ? dumpYaml([{ kind: 'List' }, ...found]) : undefined;
}

const platformOf = (family: Document): Platform => (/^bottlerocket/i.test(textIn(family) ?? '') ? BOTTLEROCKET : EKS);

/** GiB of the volume that the kubelet uses: the one that is marked, or else the image's usual one. */
function volumeOf(mappings: Document, platform: Platform): number | undefined {
  const volumes = itemsIn(mappings);
  const device = platform === BOTTLEROCKET ? '/dev/xvdb' : '/dev/xvda';
  const volume =
    volumes.find((one) => flagIn(documentAt(one, 'rootVolume'))) ??
    volumes.find((one) => valueAt(one, 'deviceName') === device);
  const size = volume && decode(optional(quantity), fieldAt(volume, 'ebs.volumeSize'));
  return size && Math.ceil(Number(size.value) / 2 ** 30);
}

/** An amount has no operator, bracket or name of a variable. */
const EXPRESSION = /[*/(?]|[a-z]{3}|\w\s*\+\s|\s-\s/;

function refuseExpressions(kubelet: Document): void {
  const reserved = ['kubeReserved', 'systemReserved'].flatMap((key) => entriesIn(documentAt(kubelet, key)));
  readAll([documentAt(kubelet, 'maxPods'), ...reserved.map(([, amount]) => amount)], ({ value, source }) => {
    if (typeof value === 'string' && EXPRESSION.test(value))
      refuse('this amount is a CEL expression, which is not evaluated', {
        at: source,
        remedy: "Write what it gives for this instance type, or give a node's own /configz reply as --kubelet.",
      });
  });
}

export const EC2_NODE_CLASS: SettingsFormat = {
  name: "Karpenter's EC2NodeClass",
  matches: (document) => valueAt(document, 'kind') === 'EC2NodeClass',
  read(document, warnings) {
    const spec = documentAt(document, 'spec');
    const aliases = itemsIn(documentAt(spec, 'amiSelectorTerms')).map((term) => documentAt(term, 'alias'));
    const family = aliases.find((alias) => !isAbsent(alias)) ?? documentAt(spec, 'amiFamily');
    refuseWindows(family);
    const userData = layersOfUserData(documentAt(spec, 'userData'), warnings);
    // A custom image shows what it is by its user data.
    const platform = userData[0]?.platform ?? platformOf(family);
    refuseExpressions(documentAt(spec, 'kubelet'));
    const edits = editsWithin(documentAt(spec, 'kubelet'), warnings);
    const mappings = documentAt(spec, 'blockDeviceMappings');
    // The instance store then holds the kubelet's files, and the catalogue does not have its size.
    const volume = isAbsent(documentAt(spec, 'instanceStorePolicy')) ? volumeOf(mappings, platform) : undefined;
    return ofGroup(fieldAt(document, 'metadata.name'), [
      ...userData,
      {
        kind: 'drop-in',
        edits: platform === BOTTLEROCKET ? asOnBottlerocket(edits) : edits,
        platform,
        options: { managedGroup: false },
        machine: machineWithDisk('aws', mappings, volume),
      },
    ]);
  },
  prune: ({ value }) =>
    kept(value, {
      kind: whole,
      metadata: { name: whole },
      spec: {
        ...fieldsNamed(['amiFamily', 'instanceStorePolicy']),
        amiSelectorTerms: { alias: whole },
        blockDeviceMappings: { deviceName: whole, rootVolume: whole, ebs: { volumeSize: whole } },
        kubelet: CONFIGURATION,
        userData: prunedUserData,
      },
    }),
};

/** GiB. */
const EKSCTL_VOLUME = 80;

const EKSCTL_NODES = 2;

function sizeOf(group: Document): KubeletLayer['size'] {
  const [desired, least, most] = ['desiredCapacity', 'minSize', 'maxSize'].map((key) => countIn(fieldAt(group, key)));
  return {
    count: Math.min(desired ?? least ?? EKSCTL_NODES, most ?? MAX_POOL_NODES),
    limits: most === undefined ? [] : [{ of: 'nodes', most, text: `maxSize: ${most}` }],
  };
}

function layersOfNodeGroup(
  group: Document,
  isManaged: boolean,
  version: Document,
  warnings: Warning[],
): KubeletLayer[] {
  const field = (...paths: [string, ...string[]]): Document => fieldAt(group, ...paths);
  const [platform, pods, extra] = [
    platformOf(field('amiFamily')),
    field('maxPodsPerNode'),
    field('kubeletExtraConfig'),
  ];
  if (isManaged && !isAbsent(extra)) {
    const remedy = 'Put a NodeConfig in overrideBootstrapCommand, or move the group to nodeGroups.';
    refuse('a managed node group has no kubeletExtraConfig', { at: extra.source, remedy });
  }
  const types = [field('instanceType'), ...itemsIn(field('instanceTypes', 'instancesDistribution.instanceTypes'))];
  const named = types.filter(({ value }) => value !== 'mixed');
  const volume = countIn(field('volumeSize')) ?? EKSCTL_VOLUME;
  return ofGroup(field('name'), [
    {
      kind: 'drop-in',
      platform,
      edits: [
        ...(countIn(pods) ? [editOf('maxPods', pods, true)] : []),
        ...editsWithin(extra, warnings),
        ...nameEdits(
          field('name'),
          'alpha.eksctl.io/nodegroup-name',
          ...(isManaged ? ['eks.amazonaws.com/nodegroup'] : []),
        ),
        ...labelEdits(field('labels')),
        ...taintEdits(field('taints')),
      ],
      options: { managedGroup: isManaged && !textIn(field('ami'))?.startsWith('ami-') },
      machine: [...machineOfTypes(named, warnings), ...machineWithDisk('aws', field('volumeSize'), volume)],
      kubernetes: versionIn(version),
      size: sizeOf(group),
    },
    ...(platform === BOTTLEROCKET ? [layerOfBottlerocket(field('bottlerocket.settings'))] : []),
    ...layersOfUserData(field('overrideBootstrapCommand'), warnings),
  ]);
}

const NODE_GROUP: Fields = {
  ...fieldsNamed(['name', 'amiFamily', 'instanceType', 'instanceTypes', 'maxPodsPerNode', 'volumeSize']),
  ...fieldsNamed(['labels', 'taints', 'desiredCapacity', 'minSize', 'maxSize']),
  ami: (image) => (scalarText(image).startsWith('ami-') ? 'ami-' : undefined),
  instancesDistribution: { instanceTypes: whole },
  kubeletExtraConfig: CONFIGURATION,
  bottlerocket: { settings: BOTTLEROCKET_SETTINGS },
  overrideBootstrapCommand: prunedUserData,
};

export const EKSCTL: SettingsFormat = {
  name: "eksctl's ClusterConfig",
  matches: (document) => valueAt(document, 'kind') === 'ClusterConfig',
  read(document, warnings) {
    const [own, managed] = [itemsIn(fieldAt(document, 'nodeGroups')), itemsIn(fieldAt(document, 'managedNodeGroups'))];
    const groups = linuxGroups([...own, ...managed], 'amiFamily');
    if (groups.length === 0) {
      const remedy = 'Add one to nodeGroups or managedNodeGroups. Auto Mode and Fargate are not modelled.';
      refuse('this cluster has no node group', { at: document.source, remedy });
    }
    const version = fieldAt(document, 'metadata.version');
    return readAll(groups, (group) => layersOfNodeGroup(group, managed.includes(group), version, warnings)).flat();
  },
  prune: ({ value }) =>
    kept(value, { kind: whole, metadata: { version: whole }, nodeGroups: NODE_GROUP, managedNodeGroups: NODE_GROUP }),
};

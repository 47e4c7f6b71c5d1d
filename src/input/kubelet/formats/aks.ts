/** AKS's custom node configuration, and a node pool or a cluster as `az aks` shows it. */

import { readAll, type Warning } from '../../../model/diagnostic.js';
import { AKS } from '../../../platforms/aks.js';
import { MIB } from '../../../util/numbers.js';
import { isMap } from '../../../util/values.js';
import type { Description } from '../../machine/description.js';
import { type Fields, fieldsNamed, kept, whole } from '../../prune/shape.js';
import { type Document, documentAt } from '../../text/documents.js';
import { valueAt } from '../configuration.js';
import { editOf } from '../edits.js';
import { isField } from '../fields.js';
import type { KubeletLayer } from '../merge.js';
import { labelEdits, nameEdits, taintEdits } from '../registration.js';
import type { SettingsFormat } from './format.js';
import {
  countIn,
  editsSpelt,
  fieldAt,
  fieldsSpelt,
  flagIn,
  itemsIn,
  linuxGroups,
  machineOfTypes,
  machineWithDisk,
  ofGroup,
  renamed,
  type Spellings,
  textIn,
  tuning,
  versionIn,
} from './parts.js';

const SPELLINGS: Spellings = {
  cpuManagerPolicy: 'cpuManagerPolicy',
  cpuCfsQuota: 'cpuCFSQuota',
  cpuCfsQuotaPeriod: 'cpuCFSQuotaPeriod',
  topologyManagerPolicy: 'topologyManagerPolicy',
  allowedUnsafeSysctls: 'allowedUnsafeSysctls',
  failSwapOn: 'failSwapOn',
  podMaxPids: 'podPidsLimit',
  kubeReserved: ['kubeReserved', renamed({ cpuMillicores: ['cpu', 'm'], memoryMB: ['memory', 'Mi'] })],
  hardEvictionThreshold: [
    'evictionHard',
    renamed({
      memoryAvailable: ['memory.available'],
      nodeFsAvailable: ['nodefs.available'],
      nodeFsInodesFree: ['nodefs.inodesFree'],
    }),
  ],
};

/** Keys that no KubeletConfiguration has. */
const OWN_KEY =
  /^(cpuCfsQuota(Period)?|podMaxPids|hardEvictionThreshold|imageGc(High|Low)Threshold|containerLogMaxSizeM[Bb]|swapFileSizeM[Bb]|transparentHugePage\w+)$/;

const SWAP = ['swapFileSizeMB', 'swapFileSizeMb'] as const;

function swapIn(linux: Document): Description[] {
  const stated = fieldAt(linux, ...SWAP);
  const size = countIn(stated);
  return size ? [tuning(stated, { swap: size * MIB })] : [];
}

const layerOf = (kubelet: Document, linux: Document): KubeletLayer => ({
  kind: 'drop-in',
  platform: AKS,
  edits: editsSpelt(kubelet, SPELLINGS),
  machine: swapIn(linux),
});

/** Among other fields of a KubeletConfiguration, `cpuCfsQuota` is a slip for `cpuCFSQuota`. */
function isCustomConfiguration(document: Document): boolean {
  const keys = Object.keys(isMap(document.value) ? document.value : {});
  const reserved = Object.keys(valueAt(document, 'kubeReserved') ?? {});
  const isOwn =
    keys.some((key) => OWN_KEY.test(key)) || reserved.some((key) => /^(cpuMillicores|memoryM[Bb])$/.test(key));
  return isOwn && !keys.some((key) => key === 'kind' || key === 'apiVersion' || (isField(key) && !(key in SPELLINGS)));
}

export const AKS_CONFIG: SettingsFormat = {
  name: "AKS's custom node configuration",
  matches: isCustomConfiguration,
  read: (document) => [layerOf(document, document)],
  prune: ({ value }) => ({
    podMaxPids: null,
    ...(kept(value, { ...fieldsSpelt(SPELLINGS), ...fieldsNamed(SWAP) }) as object),
  }),
};

function poolsIn(document: Document): Document[] {
  const listed = documentAt(document, 'agentPoolProfiles');
  return (Array.isArray(listed.value) ? itemsIn(listed) : [document]).filter((pool) => valueAt(pool, 'vmSize'));
}

function poolLayers(pool: Document, cluster: Document, warnings: Warning[]): KubeletLayer[] {
  const [pods, disk] = [fieldAt(pool, 'maxPods'), fieldAt(pool, 'osDiskSizeGb', 'osDiskSizeGB')];
  const plugin = textIn(fieldAt(cluster, 'networkProfile.networkPlugin'));
  const own: KubeletLayer = {
    kind: 'drop-in',
    edits: [
      ...(countIn(pods) ? [editOf('maxPods', pods, true)] : []),
      ...nameEdits(fieldAt(pool, 'name'), 'agentpool', 'kubernetes.azure.com/agentpool'),
      ...labelEdits(fieldAt(pool, 'nodeLabels')),
      ...taintEdits(fieldAt(pool, 'nodeTaints')),
    ],
    options: {
      hardened: flagIn(fieldAt(cluster, 'enableNodeHardening')),
      azureCni: plugin ? plugin === 'azure' : undefined,
    },
    machine: [...machineOfTypes([fieldAt(pool, 'vmSize')], warnings), ...machineWithDisk('azure', disk, countIn(disk))],
    kubernetes: versionIn(fieldAt(pool, 'currentOrchestratorVersion', 'orchestratorVersion')),
  };
  const custom = layerOf(fieldAt(pool, 'kubeletConfig'), fieldAt(pool, 'linuxOsConfig', 'linuxOSConfig'));
  return ofGroup(fieldAt(pool, 'name'), [own, custom]);
}

const POOL: Fields = {
  ...fieldsNamed(['name', 'vmSize', 'maxPods', 'osType', 'osDiskSizeGb', 'osDiskSizeGB']),
  ...fieldsNamed(['currentOrchestratorVersion', 'orchestratorVersion', 'nodeLabels', 'nodeTaints']),
  kubeletConfig: fieldsSpelt(SPELLINGS),
  linuxOsConfig: fieldsNamed(SWAP),
  linuxOSConfig: fieldsNamed(SWAP),
};

export const AKS_POOL: SettingsFormat = {
  name: "AKS's node pool",
  matches: (document) => poolsIn(document).length > 0,
  read: (document, warnings) =>
    readAll(linuxGroups(poolsIn(document), 'osType'), (pool) => poolLayers(pool, document, warnings)).flat(),
  prune: ({ value }) =>
    kept(value, {
      ...POOL,
      agentPoolProfiles: POOL,
      enableNodeHardening: whole,
      networkProfile: { networkPlugin: whole },
    }),
};

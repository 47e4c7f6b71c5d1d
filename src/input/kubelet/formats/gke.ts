/** GKE's node system configuration, and a node pool or a cluster as `gcloud container` describes it. */

import { readAll, refuse, type Warning, warning } from '../../../model/diagnostic.js';
import { capitalised } from '../../../model/phrases.js';
import { GKE } from '../../../platforms/gke.js';
import { isMap } from '../../../util/values.js';
import type { Description } from '../../machine/description.js';
import { type Fields, fieldsNamed, kept, whole } from '../../prune/shape.js';
import { type Document, documentAt } from '../../text/documents.js';
import { valueAt } from '../configuration.js';
import { editOf } from '../edits.js';
import type { KubeletLayer } from '../merge.js';
import { labelEdits, nameEdits, taintEdits } from '../registration.js';
import type { SettingsFormat } from './format.js';
import {
  countIn,
  editsSpelt,
  fieldAt,
  fieldsSpelt,
  flagIn,
  isAbsent,
  itemsIn,
  linuxGroups,
  machineOfTypes,
  machineWithDisk,
  numberIn,
  ofGroup,
  renamed,
  type Spellings,
  textIn,
  tuning,
  versionIn,
} from './parts.js';

const signals = renamed({
  memoryAvailable: ['memory.available'],
  nodefsAvailable: ['nodefs.available'],
  nodefsInodesFree: ['nodefs.inodesFree'],
  imagefsAvailable: ['imagefs.available'],
  imagefsInodesFree: ['imagefs.inodesFree'],
  pidAvailable: ['pid.available'],
});

const lowerCase = (stated: Document): string | undefined => textIn(stated)?.toLowerCase();

const SPELLINGS: Spellings = {
  cpuManagerPolicy: 'cpuManagerPolicy',
  cpuCFSQuota: 'cpuCFSQuota',
  cpuCfsQuota: 'cpuCFSQuota',
  cpuCFSQuotaPeriod: 'cpuCFSQuotaPeriod',
  cpuCfsQuotaPeriod: 'cpuCFSQuotaPeriod',
  podPidsLimit: ['podPidsLimit', numberIn],
  allowedUnsafeSysctls: 'allowedUnsafeSysctls',
  singleProcessOomKill: 'singleProcessOOMKill',
  singleProcessOOMKill: 'singleProcessOOMKill',
  'topologyManager.policy': ['topologyManagerPolicy', lowerCase],
  'topologyManager.scope': ['topologyManagerScope', lowerCase],
  'memoryManager.policy': [
    'memoryManagerPolicy',
    (stated) => {
      const policy = lowerCase(stated);
      return policy && capitalised(policy);
    },
  ],
  evictionMaxPodGracePeriodSeconds: 'evictionMaxPodGracePeriod',
  evictionSoft: ['evictionSoft', signals],
  evictionSoftGracePeriod: ['evictionSoftGracePeriod', signals],
  evictionMinimumReclaim: ['evictionMinimumReclaim', signals],
  reservedResourcesConfig: [
    'kubeReserved',
    renamed({ cpuReservedMillicore: ['cpu', 'm'], memoryReservedMib: ['memory', 'Mi'] }),
  ],
};

function pagesOf(linux: Document): Description[] {
  const section = fieldAt(linux, 'hugepageConfig', 'hugepages');
  const pages = new Map([
    [2 ** 21, countIn(fieldAt(section, 'hugepage_size2m', 'hugepageSize2m')) ?? 0],
    [2 ** 30, countIn(fieldAt(section, 'hugepage_size1g', 'hugepageSize1g')) ?? 0],
  ]);
  return isAbsent(section) ? [] : [tuning(section, { hugepages: pages })];
}

function swapLayers(swap: Document, warnings: Warning[]): KubeletLayer[] {
  if (!flagIn(documentAt(swap, 'enabled'))) return [];
  const size = countIn(fieldAt(swap, 'bootDiskProfile.swapSizeGib', 'ephemeralLocalSsdProfile.swapSizeGib'));
  if (size === undefined) {
    const details = { at: swap.source, remedy: 'Add --machine swap=SIZE.' };
    warnings.push(warning('kubelet-settings-partial', 'this does not say how many GiB of swap there are', details));
  }
  const edits = [
    editOf('failSwapOn', { ...swap, value: false }, true),
    editOf('memorySwap', { ...swap, value: { swapBehavior: 'LimitedSwap' } }, true),
  ];
  return [{ kind: 'drop-in', edits, machine: size ? [tuning(swap, { swap: size * 2 ** 30 })] : [] }];
}

function systemLayers(config: Document, warnings: Warning[]): KubeletLayer[] {
  const linux = fieldAt(config, 'linuxConfig', 'linuxNodeConfig');
  const mode = documentAt(linux, 'cgroupMode');
  if (textIn(mode) === 'CGROUP_MODE_V1')
    refuse('cgroup v1 is not modelled', { at: mode.source, remedy: 'Use CGROUP_MODE_V2.' });
  const edits = editsSpelt(documentAt(config, 'kubeletConfig'), SPELLINGS);
  const pinning = edits.find(({ field, value }) => field === 'memoryManagerPolicy' && value === 'Static');
  return [
    { kind: 'drop-in', platform: GKE, edits, machine: pagesOf(linux), reservesMemory: pinning?.source },
    ...swapLayers(documentAt(linux, 'swapConfig'), warnings),
  ];
}

function poolLayers(pool: Document, warnings: Warning[]): KubeletLayer[] {
  const config = documentAt(pool, 'config');
  const [pods, disk] = [fieldAt(pool, 'maxPodsConstraint.maxPodsPerNode'), fieldAt(config, 'diskSizeGb')];
  const threads = fieldAt(config, 'advancedMachineFeatures.threadsPerCore');
  const own: KubeletLayer = {
    kind: 'drop-in',
    edits: [
      ...(countIn(pods) ? [editOf('maxPods', { ...pods, value: countIn(pods) }, true)] : []),
      ...nameEdits(fieldAt(pool, 'name'), 'cloud.google.com/gke-nodepool'),
      ...labelEdits(fieldAt(config, 'labels')),
      ...taintEdits(fieldAt(config, 'taints')),
    ],
    options: {
      ubuntu: /^ubuntu/i.test(textIn(fieldAt(config, 'imageType')) ?? ''),
      imageStreaming: flagIn(fieldAt(config, 'gcfsConfig.enabled')),
      localDisks: countIn(fieldAt(config, 'ephemeralStorageLocalSsdConfig.localSsdCount')),
    },
    machine: [
      ...machineOfTypes([fieldAt(config, 'machineType')], warnings),
      ...(countIn(threads) === 1 ? [{ name: '', source: threads.source, facts: { threadsPerCore: 1 } }] : []),
      ...machineWithDisk('gcp', disk, countIn(disk)),
    ],
    kubernetes: versionIn(fieldAt(pool, 'version')),
  };
  return ofGroup(fieldAt(pool, 'name'), [own, ...systemLayers(config, warnings)]);
}

const LINUX = fieldsNamed(['hugepageConfig', 'hugepages', 'swapConfig', 'cgroupMode']);
const SYSTEM: Fields = { kubeletConfig: fieldsSpelt(SPELLINGS), linuxConfig: LINUX, linuxNodeConfig: LINUX };
const POOL: Fields = {
  ...fieldsNamed(['name', 'version', 'maxPodsConstraint']),
  config: {
    ...SYSTEM,
    ...fieldsNamed(['machineType', 'diskSizeGb', 'imageType', 'gcfsConfig', 'ephemeralStorageLocalSsdConfig']),
    ...fieldsNamed(['labels', 'taints']),
    advancedMachineFeatures: { threadsPerCore: whole },
  },
};

export const GKE_SYSTEM_CONFIG: SettingsFormat = {
  name: "GKE's node system configuration",
  matches: (document) =>
    valueAt(document, 'kind') === undefined &&
    ['kubeletConfig', 'linuxConfig'].some((key) => isMap(valueAt(document, key))),
  read: systemLayers,
  prune: ({ value }) => kept(value, SYSTEM),
};

function poolsIn(document: Document): Document[] {
  const pools = Array.isArray(valueAt(document, 'nodePools')) ? itemsIn(documentAt(document, 'nodePools')) : [document];
  return pools.filter((pool) => valueAt(pool, 'config', 'machineType') !== undefined);
}

export const GKE_POOL: SettingsFormat = {
  name: "GKE's node pool",
  matches: (document) => poolsIn(document).length > 0,
  read: (document, warnings) =>
    readAll(linuxGroups(poolsIn(document), 'config.imageType'), (pool) => poolLayers(pool, warnings)).flat(),
  prune: (document) => ({ nodePools: poolsIn(document).map(({ value }) => kept(value, POOL)) }),
};

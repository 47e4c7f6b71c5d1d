/** Bottlerocket's settings: its TOML user data, or the same as JSON from `apiclient get`. */

import { BOTTLEROCKET } from '../../../platforms/eks.js';
import { isMap } from '../../../util/values.js';
import { type Fields, fieldsNamed, kept } from '../../prune/shape.js';
import { type Document, documentAt } from '../../text/documents.js';
import { valueAt } from '../configuration.js';
import type { SettingEdit } from '../edits.js';
import type { KubeletLayer } from '../merge.js';
import { labelEdits, taintEdits } from '../registration.js';
import type { SettingsFormat } from './format.js';
import {
  countIn,
  editsSpelt,
  entriesIn,
  fieldsSpelt,
  flagIn,
  itemsIn,
  type Spellings,
  textIn,
  tuning,
} from './parts.js';

const reservedMemory = (table: Document): unknown =>
  entriesIn(table)
    .filter(([, node]) => flagIn(documentAt(node, 'enabled')))
    .map(([id, node]) => ({
      numaNode: countIn({ ...node, value: id }),
      limits: kept(node.value, fieldsNamed(['memory', 'hugepages-2Mi', 'hugepages-1Gi'])),
    }));

const SPELLINGS: Spellings = {
  'max-pods': 'maxPods',
  'pod-pids-limit': 'podPidsLimit',
  'cpu-manager-policy': 'cpuManagerPolicy',
  'cpu-manager-policy-options': [
    'cpuManagerPolicyOptions',
    (list) => Object.fromEntries(itemsIn(list).map((name) => [textIn(name), 'true'])),
  ],
  'cpu-cfs-quota-enforced': 'cpuCFSQuota',
  'reserved-cpus': 'reservedSystemCPUs',
  'topology-manager-policy': 'topologyManagerPolicy',
  'topology-manager-scope': 'topologyManagerScope',
  'allowed-unsafe-sysctls': 'allowedUnsafeSysctls',
  'single-process-oom-kill': 'singleProcessOOMKill',
  'kube-reserved': 'kubeReserved',
  'system-reserved': 'systemReserved',
  'eviction-hard': 'evictionHard',
  'eviction-soft': 'evictionSoft',
  'eviction-soft-grace-period': 'evictionSoftGracePeriod',
  'eviction-max-pod-grace-period': 'evictionMaxPodGracePeriod',
  'memory-manager-policy': 'memoryManagerPolicy',
  'memory-manager-reserved-memory': ['reservedMemory', reservedMemory],
};

/** Its thresholds drop the defaults, it has no limit for each core, and its memory policy needs a reservation. */
export function asOnBottlerocket(edits: readonly SettingEdit[]): SettingEdit[] {
  const reserves = edits.some(({ field, value }) => field === 'reservedMemory' && (value as unknown[] | null)?.length);
  return edits
    .filter(({ field }) => field !== 'podsPerCore' && (reserves || field !== 'memoryManagerPolicy'))
    .map((edit) => (edit.field === 'evictionHard' ? { ...edit, merges: false } : edit));
}

export const PAGES_SYSCTL = 'vm.nr_hugepages';

/** The 2Mi pages that a table of sysctls reserves. */
export function pagesOfSysctls(sysctls: Document): KubeletLayer['machine'] {
  const stated = documentAt(sysctls, PAGES_SYSCTL);
  const count = countIn(stated);
  return count === undefined ? [] : [tuning(stated, { hugepages: new Map([[2 ** 21, count]]) })];
}

export const layerOfBottlerocket = (settings: Document): KubeletLayer => ({
  kind: 'drop-in',
  platform: BOTTLEROCKET,
  edits: [
    ...asOnBottlerocket(editsSpelt(documentAt(settings, 'kubernetes'), SPELLINGS)),
    ...labelEdits(documentAt(settings, 'kubernetes', 'node-labels')),
    ...taintEdits(documentAt(settings, 'kubernetes', 'node-taints')),
  ],
  machine: pagesOfSysctls(documentAt(settings, 'kernel', 'sysctl')),
});

export const BOTTLEROCKET_SETTINGS: Fields = {
  kubernetes: { ...fieldsSpelt(SPELLINGS), ...fieldsNamed(['node-labels', 'node-taints']) },
  kernel: { sysctl: fieldsNamed([PAGES_SYSCTL]) },
};

export const BOTTLEROCKET_TOML: SettingsFormat = {
  name: "Bottlerocket's settings",
  matches: (document) => valueAt(document, 'kind') === undefined && isMap(valueAt(document, 'settings')),
  read: (document) => [layerOfBottlerocket(documentAt(document, 'settings'))],
  prune: ({ value }) => kept(value, { settings: BOTTLEROCKET_SETTINGS }),
};

/** An OpenShift worker's own kubelet settings, as the machine-config-operator writes them. */

import type { Release } from '../../model/releases.js';
import type { Configuration, Host, Platform } from '../platform.js';
import { type Bands, tiers } from '../rules.js';
import { asOnOpenShift } from './crio.js';
import { settingsOfProfile } from './profile.js';
import { isSince } from './releases.js';
import { checkNodesOfPages } from './tuning.js';

const FIXED = { cpu: '500m', memory: '1Gi', 'ephemeral-storage': '1Gi' };
export const RESERVED_BY_DEFAULT: readonly string[] = Object.keys(FIXED);

/** Up to 4.20: the percentage of each band of whole Gi. */
const OLD_BANDS: Bands = [[25, 4], [20, 8], [10, 16], [6, 128], [2]];

/** Whole Gi to reserve, rounded half up, on a machine with `size` whole Gi. */
function autoSizedMemory(size: number, release: Release): number {
  const current = size <= 128 ? 100 + 6 * Math.max(0, size - 8) : 772 + 2 * (size - 120);
  return Math.round((isSince(release, '4.21') ? current : tiers(size, OLD_BANDS)) / 100);
}

/** Millicores to reserve: 60 for the first CPU and 12 for each other, to the nearest 10 and at least 500. */
const autoSizedCpu = (cpus: number): number => Math.max(500, 10 * Math.round((60 + 12 * (cpus - 1)) / 10));

const statesReservation = ({ stated }: Host): boolean =>
  RESERVED_BY_DEFAULT.some((resource) => stated.systemReserved?.has(resource));

function autoSized({ machine, release }: Host): typeof FIXED {
  const memory = autoSizedMemory(Math.floor(machine.memory / 2 ** 30), release);
  return { ...FIXED, cpu: `${autoSizedCpu(machine.cpuCount)}m`, memory: `${memory}Gi` };
}

/** Nobody has said whether auto sizing is on, or what to reserve instead. */
const isOpen = (host: Host): boolean => !statesReservation(host) && host.options.autoSizing === undefined;

const sizesItself = (host: Host): boolean =>
  !statesReservation(host) && (host.options.autoSizing ?? isSince(host.release, '4.21'));

const isOfSystem = (entry: string): boolean => entry.startsWith('system-reserved');

const rulesOutCgroup = ({ stated }: Host): boolean =>
  Boolean(stated.reservedSystemCPUs?.cpus.size) || stated.enforceNodeAllocatable?.some(isOfSystem) === false;

/** From 4.22 system.slice gets the reserved CPU as its weight, unless the settings rule that out. */
const enforcement = (host: Host): Configuration =>
  isSince(host.release, '4.22') && !rulesOutCgroup(host)
    ? { enforceNodeAllocatable: ['pods', 'system-reserved-compressible'], systemReservedCgroup: '/system.slice' }
    : {};

/** An older operator knows nothing of these parts of a profile. */
function withoutLaterFeatures({ release, stated, options: { profile } }: Host): Configuration {
  if (!profile) return {};
  const { leavesToDra, ovsDpdk, reserved, source } = profile;
  const isTooEarly = leavesToDra && !isSince(release, '4.22');
  const hasList = isTooEarly || !leavesToDra;
  return {
    ...(isTooEarly && settingsOfProfile({ ...profile, leavesToDra: false }, stated, source)),
    ...(hasList && !ovsDpdk.isEmpty && !isSince(release, '4.23') && { reservedSystemCPUs: `${reserved}` }),
  };
}

/** What the operators take back of a KubeletConfig or a profile. */
function overrules(host: Host): Configuration {
  const { release, stated } = host;
  // Until then the three reach the kubelet in a flag, which takes the place of the whole map.
  const wiped = isSince(release, '4.23')
    ? []
    : [...(stated.systemReserved?.keys() ?? [])].filter((key) => !(key in FIXED));
  return {
    ...(wiped.length > 0 && { systemReserved: Object.fromEntries(wiped.map((key) => [key, null])) }),
    ...(isSince(release, '4.22') &&
      rulesOutCgroup(host) && {
        systemReservedCgroup: null,
        enforceNodeAllocatable: stated.enforceNodeAllocatable?.filter((entry) => !isOfSystem(entry)) ?? null,
      }),
    ...withoutLaterFeatures(host),
  };
}

export const OPENSHIFT: Platform = {
  name: 'openshift',
  description: 'an OpenShift worker: 250 pods, auto-sized reservations, and CRI-O as it sets that up',
  runtime: (release) => (isSince(release, '4.18') ? 'cri-o/crun' : 'cri-o/runc'),
  settings: (host) => ({
    cgroupDriver: 'systemd',
    cgroupRoot: '/',
    maxPods: 250,
    podPidsLimit: 4096,
    failSwapOn: false,
    memorySwap: { swapBehavior: 'NoSwap' },
    systemReserved: sizesItself(host) ? autoSized(host) : FIXED,
    ...enforcement(host),
  }),
  recognises: ({ labels, info }) =>
    labels.has('node.openshift.io/os_id') || /\.rhaos\d/.test(info?.containerRuntimeVersion ?? ''),
  overrules,
  check: ({ machine, options }) => checkNodesOfPages(machine, options.profile?.pages ?? []),
  setUp: asOnOpenShift,
  assumptions(host) {
    const { profile, isProfileAssumed } = host.options;
    if (profile && isProfileAssumed) return [`the PerformanceProfile ${profile.name} selects this node`];
    const { cpu, memory } = autoSized(host);
    if (!isOpen(host) || host.node?.allocatable || (cpu === FIXED.cpu && memory === FIXED.memory)) return [];
    return [
      isSince(host.release, '4.21')
        ? 'auto sizing is on, as in a cluster installed at 4.21 or later'
        : 'auto sizing is off',
    ];
  },
};

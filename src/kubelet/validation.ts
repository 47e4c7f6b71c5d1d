/** The kubelet's validation of its configuration, which reports every fault at once. */

import { type Problem, problem } from '../model/diagnostic.js';
import { quoted } from '../model/go-messages.js';
import {
  DEFAULT_CFS_PERIOD,
  type KubeletConfig,
  type KubeletFields,
  sourceOfSetting,
} from '../model/kubelet-config.js';
import { didYouMean } from '../model/suggest.js';
import { printDuration } from '../model/units.js';

type Fault = readonly [field: keyof KubeletFields, message: string, remedy: string];

const ENFORCE = 'enforceNodeAllocatable (--enforce-node-allocatable)';
const ENFORCEMENTS = [
  'pods',
  'system-reserved',
  'system-reserved-compressible',
  'kube-reserved',
  'kube-reserved-compressible',
  'none',
];
const SWAP_BEHAVIOURS = ['LimitedSwap', 'NoSwap'];
const RESERVATION_POLICIES = ['None', 'TieredReservation'];

function* periodFaults({ cpuCFSQuotaPeriod: period, gates }: KubeletConfig): Generator<Fault> {
  const subject = `cpuCFSQuotaPeriod (--cpu-cfs-quota-period) {${printDuration(period)}}`;
  if (!gates.CustomCPUCFSQuotaPeriod && period !== DEFAULT_CFS_PERIOD) {
    const remedy = 'Turn that gate on, or remove the field.';
    yield ['cpuCFSQuotaPeriod', `${subject} requires feature gate CustomCPUCFSQuotaPeriod`, remedy];
  }
  if (gates.CustomCPUCFSQuotaPeriod && (period < 1e3 || period > 1e6)) {
    yield ['cpuCFSQuotaPeriod', `${subject} must be between 1ms and 1sec, inclusive`, 'The default is 100ms.'];
  }
}

function* countFaults({ maxPods, podsPerCore }: KubeletConfig): Generator<Fault> {
  const remedy = 'Give a positive number, or remove the field.';
  if (maxPods < 0) yield ['maxPods', `maxPods (--max-pods) ${maxPods} must not be a negative number`, remedy];
  if (podsPerCore < 0) {
    yield ['podsPerCore', `podsPerCore (--pods-per-core) ${podsPerCore} must not be a negative number`, remedy];
  }
}

function* reservedCgroupFaults(config: KubeletConfig, owner: 'system' | 'kube'): Generator<Fault> {
  const [whole, compressible] = [`${owner}-reserved`, `${owner}-reserved-compressible`];
  const forms = [whole, compressible].filter((form) => config.enforceNodeAllocatable.includes(form));
  const field = `${owner}ReservedCgroup` as const;
  if (forms.length === 2) {
    const message = `both "${whole}" and "${compressible}" cannot be specified together in ${ENFORCE}`;
    yield ['enforceNodeAllocatable', message, 'Keep one of them.'];
  }
  if (forms.length > 0 && config[field] === '') {
    const message = `${field} (--${whole}-cgroup) must be specified when "${whole}" or "${compressible}" included in ${ENFORCE}`;
    yield ['enforceNodeAllocatable', message, `Set ${field}, for example to /${owner}.slice.`];
  }
}

function* enforcementFaults(config: KubeletConfig): Generator<Fault> {
  const field = 'enforceNodeAllocatable';
  const entries = config.enforceNodeAllocatable;
  for (const [index, entry] of entries.entries()) {
    if (entries.indexOf(entry) < index) {
      yield [field, `duplicated enforcements ${quoted(entry)} in ${ENFORCE}`, 'List it once.'];
    } else if (!ENFORCEMENTS.includes(entry)) {
      const valid = `${ENFORCEMENTS.slice(0, -1).map(quoted).join(', ')} or "none"`;
      const message = `option ${quoted(entry)} specified for ${ENFORCE}. Valid options are ${valid}`;
      yield [field, message, didYouMean(entry, ENFORCEMENTS)];
    } else if (entry === 'none' && entries.length > 1) {
      yield [field, `${ENFORCE} may not contain additional enforcements when "none" is specified`, 'Remove "none".'];
    } else if (entry !== 'none' && !config.cgroupsPerQOS) {
      const message = `cgroupsPerQOS (--cgroups-per-qos) must be set to true when ${quoted(entry)} contained in ${ENFORCE}`;
      yield ['cgroupsPerQOS', message, 'Set cgroupsPerQOS to true, or enforceNodeAllocatable to [].'];
    }
  }
  yield* reservedCgroupFaults(config, 'system');
  yield* reservedCgroupFaults(config, 'kube');
  if (config.reservedSystemCPUs?.text && (config.systemReservedCgroup || config.kubeReservedCgroup)) {
    yield [
      'reservedSystemCPUs',
      "can't use reservedSystemCPUs (--reserved-cpus) with systemReservedCgroup (--system-reserved-cgroup) or kubeReservedCgroup (--kube-reserved-cgroup)",
      'Remove the list of CPUs, or the reserved cgroups.',
    ];
  }
}

function* memoryFaults(config: KubeletConfig): Generator<Fault> {
  const { memoryThrottlingFactor: factor, memoryReservationPolicy: policy } = config;
  const { swapBehavior } = config.memorySwap;
  if (swapBehavior !== '' && !SWAP_BEHAVIOURS.includes(swapBehavior)) {
    const message = `memorySwap.swapBehavior ${quoted(swapBehavior)} must be one of: "", "LimitedSwap" or "NoSwap"`;
    yield ['memorySwap', message, didYouMean(swapBehavior, SWAP_BEHAVIOURS)];
  }
  if (factor !== undefined && !(factor > 0 && factor <= 1)) {
    const message = `memoryThrottlingFactor ${factor} must be greater than 0 and less than or equal to 1.0`;
    yield ['memoryThrottlingFactor', message, 'Give a fraction such as 0.9.'];
  }
  if (!config.release.rules.hasMemoryReservationPolicy) return;
  if (!RESERVATION_POLICIES.includes(policy)) {
    const message = `option ${quoted(policy)} specified for memoryReservationPolicy. Valid options are "None" or "TieredReservation"`;
    yield ['memoryReservationPolicy', message, didYouMean(policy, RESERVATION_POLICIES)];
  } else if (policy === 'TieredReservation' && !config.gates.MemoryQoS) {
    const message = 'memoryReservationPolicy "TieredReservation" requires MemoryQoS feature gate to be enabled';
    yield ['memoryReservationPolicy', message, 'Add MemoryQoS: true to featureGates.'];
  }
}

export function validateConfig(config: KubeletConfig): Problem[] {
  return [periodFaults, countFaults, enforcementFaults, memoryFaults]
    .flatMap((faultsOf) => [...faultsOf(config)])
    .map(([field, message, remedy]) =>
      problem(`invalid configuration: ${message}`, { at: sourceOfSetting(config, field), remedy }),
    );
}

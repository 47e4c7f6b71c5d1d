/** `cpu.max`: the microseconds of CPU time allowed in each period, then the period. */

import type { Placement } from '../kubelet/managers/contract.js';
import { DEFAULT_CFS_PERIOD, type KubeletConfig, tracedSetting } from '../model/kubelet-config.js';
import { because, defineRule, given, type Traced } from '../model/reason.js';
import { allContainers, type StoredPod } from '../pod/pod.js';
import { hasPodLevelResources } from '../pod/totals.js';
import { oncePer } from '../util/memo.js';
import { declaredLimit } from './amounts.js';
import { noContainerLimit, noPodLimit } from './no-limit.js';
import type { NodeFacts } from './writes.js';

const MIN_QUOTA = 1000n;

/** Upstream: `MilliCPUToQuota` in pkg/kubelet/cm. */
const quotaOf = defineRule(
  { id: 'cpu.quota', unit: 'microseconds', label: 'quota', formula: '{limit} × {period}, at least 1ms' },
  ({ limit, period }: { limit: bigint; period: bigint }) => {
    const quota = (limit * period) / 1000n;
    return quota < MIN_QUOTA ? MIN_QUOTA : quota;
  },
);

/**
 * systemd takes a quota as CPU time per second, in whole percent. Before 1.33.8 a real pod's cgroup may show either the
 * exact quota or the rounded one.
 */
const roundedForSystemd = defineRule(
  {
    id: 'cpu.quota-systemd',
    unit: 'microseconds',
    label: 'rounded quota',
    formula: '{quota} rounded up to a whole percent of {period}, for the systemd driver',
  },
  ({ quota, period }: { quota: bigint; period: bigint }) => {
    const perSecond = (quota * 1_000_000n) / period;
    return perSecond % 10_000n === 0n ? quota : ((perSecond / 10_000n + 1n) * 10_000n * period) / 1_000_000n;
  },
);

const quotaPerPeriod = defineRule(
  { id: 'cpu.max', unit: 'plain', formula: '{quota} of CPU time in every {period}' },
  ({ quota, period }: { quota: bigint; period: bigint }) => `${quota} ${period}`,
);

export const periodOf = oncePer((config: KubeletConfig) =>
  tracedSetting(config, 'cpuCFSQuotaPeriod', BigInt(Math.trunc(config.cpuCFSQuotaPeriod)), 'microseconds'),
);

/** The quota that the kubelet asks for, before any rounding. */
export const exactQuota = (config: KubeletConfig, limit: Traced<bigint>): Traced<bigint> =>
  quotaOf({ limit, period: periodOf(config) });

function limited(config: KubeletConfig, limit: Traced<bigint>, rounds: boolean): Traced<string> {
  const period = periodOf(config);
  const exact = quotaOf({ limit, period });
  const rounded = rounds && config.cgroupDriver === 'systemd' ? roundedForSystemd({ quota: exact, period }) : exact;
  return quotaPerPeriod({ quota: rounded.value === exact.value ? exact : rounded, period });
}

function quotaOff(config: KubeletConfig, period: bigint | number): Traced<string> {
  return because(`max ${period}`, 'cpu.max-off', 'cpuCFSQuota is {enabled}', {
    enabled: tracedSetting(config, 'cpuCFSQuota', 'false'),
  });
}

/** Whether exclusive CPUs lift the pod's quota, and by which of the two rules. */
function podExemption(
  { gates }: KubeletConfig,
  { spec, qosClass }: StoredPod,
  placementOf: (container: string) => Placement,
): string | undefined {
  if (!gates.DisableCPUQuotaWithExclusiveCPUs || qosClass !== 'Guaranteed') return undefined;
  const exclusive = allContainers(spec).filter(({ name }) => placementOf(name).exclusive);
  if (!gates.PodLevelResourceManagers || !hasPodLevelResources(spec)) {
    return exclusive[0] && `container ${exclusive[0].name}`;
  }
  return exclusive.length === allContainers(spec).length ? 'every container' : undefined;
}

export function podCpuMax(
  { config }: NodeFacts,
  pod: StoredPod,
  placementOf: (container: string) => Placement,
): Traced<string | undefined> {
  const limit = declaredLimit(pod, 'cpu', config.release.rules);
  if (!limit) return noPodLimit(pod, 'cpu', config.release.rules);
  const period = periodOf(config).value;
  if (!config.cpuCFSQuota) return quotaOff(config, period);
  const who = podExemption(config, pod, placementOf);
  if (who === undefined) return limited(config, limit, true);
  const formula = '{who} has exclusive CPUs, so the pod gets no quota';
  return because(`max ${period}`, 'cpu.max-pod-exclusive', formula, { who: given(who, 'plain') });
}

const quotaLifted = (config: KubeletConfig, placement: Placement): boolean =>
  config.cpuCFSQuota && placement.exclusive && config.gates.DisableCPUQuotaWithExclusiveCPUs;

/** Whether a container's CPU limit reaches the runtime as a quota. */
export const getsQuota = (config: KubeletConfig, placement: Placement): boolean =>
  config.cpuCFSQuota && !quotaLifted(config, placement);

/** `rounds` says whether systemd has a hand in this file. */
export function containerCpuMax(
  config: KubeletConfig,
  limit: Traced<bigint>,
  placement: Placement,
  rounds: boolean,
): Traced<string> {
  if (!config.cpuCFSQuota) return quotaOff(config, DEFAULT_CFS_PERIOD);
  const isLifted = quotaLifted(config, placement);
  if (limit.value > 0n && !isLifted) return limited(config, limit, rounds);
  const unlimited = `max ${periodOf(config).value}`;
  return isLifted
    ? because(unlimited, 'cpu.max-exclusive', 'a container with exclusive CPUs gets no quota')
    : noContainerLimit(unlimited, 'cpu');
}

export const throttlesPinnedScope = ({ config, runtime }: NodeFacts, placement: Placement): boolean =>
  runtime.scopeGetsLeastQuota && config.cgroupDriver === 'systemd' && quotaLifted(config, placement);

/** The systemd scope around a container's own cgroup. */
export function scopeCpuMax(node: NodeFacts, limit: Traced<bigint>, placement: Placement): Traced<string> {
  if (!throttlesPinnedScope(node, placement)) return containerCpuMax(node.config, limit, placement, true);
  const formula = 'crun {version} reads "no quota" as the least quota, a defect';
  return because(`${MIN_QUOTA} ${periodOf(node.config).value}`, 'cpu.max-crun-defect', formula, {
    version: given(node.runtime.version, 'plain'),
  });
}

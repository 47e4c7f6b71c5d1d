/** The kubelet's eviction manager. Times are microseconds. */
import type { KubeletConfig } from '../../model/kubelet-config.js';
import { resolveThreshold } from '../../model/threshold-amount.js';
import type { StoredPod } from '../../pod/pod.js';
import { isCritical } from '../../pod/priority.js';
import type { Threshold } from '../thresholds.js';
import { pressureMessage } from './message.js';
import { rankPods, type Standing } from './ranking.js';
import { MEANINGS, type NodeCondition, observe, type StarvedResource, watchedThresholds } from './signals.js';
import type { NodeStats } from './stats.js';
import { type StorageBreach, storageBreach } from './storage-limits.js';

export const PASS_INTERVAL = 10e6;
/** After an eviction the manager looks this often for the pod to be gone, and then makes its next pass at once. */
export const CLEANUP_POLL = 1e6;

/**
 * Each pod's volumes are measured apart from the passes: first within one `volumeStatsAggPeriod`, and then after one to
 * two, by chance. This is the end of the first range and the middle of the second.
 */
export function timeToMeasureVolumes({ volumeStatsAggPeriod: period }: KubeletConfig, isFirst: boolean): number {
  return period < 0 ? Infinity : Math.max(SHORTEST_VOLUME_PERIOD, isFirst ? period : 1.5 * period);
}

/** Measuring more often than this changes nothing that a pass sees. */
const SHORTEST_VOLUME_PERIOD = 1e6;
const DEFAULT_TERMINATION_GRACE_SECONDS = 30;
/** Whatever the grace period, the runtime is given this long between SIGTERM and SIGKILL. */
const SHORTEST_GRACE_SECONDS = 2;

export interface Pressure {
  readonly threshold: Threshold;
  readonly resource: StarvedResource;
  /** The threshold as an amount, and what was available. */
  readonly below: number;
  readonly available: number;
  /** What must be won beyond the threshold before evictions stop. */
  readonly minimumReclaim: number;
  /** The pods that can be evicted, the victim first. */
  readonly ranking: readonly Standing[];
}

export interface Eviction {
  readonly pod: StoredPod;
  readonly message: string;
  /** From SIGTERM to SIGKILL. */
  readonly grace: number;
  readonly cause: { readonly pressure: Pressure } | { readonly storage: StorageBreach };
}

interface Pass {
  readonly conditions: readonly NodeCondition[];
  readonly evictions: readonly Eviction[];
}

export class EvictionManager {
  private readonly thresholds: readonly Threshold[];
  /** Since when each threshold has been met. */
  private metSince = new Map<Threshold, number>();
  private due: readonly Threshold[] = [];
  private readonly lastSeen = new Map<NodeCondition, number>();

  constructor(
    private readonly config: KubeletConfig,
    configured: readonly Threshold[],
  ) {
    this.thresholds = watchedThresholds(configured, config);
  }

  pass(now: number, stats: NodeStats): Pass {
    const met = this.thresholds.filter((threshold) => this.isMet(threshold, stats));
    this.metSince = new Map(met.map((threshold) => [threshold, this.metSince.get(threshold) ?? now]));
    this.due = met.filter((threshold) => now - (this.metSince.get(threshold) ?? now) >= threshold.gracePeriod);
    for (const { signal } of met) this.lastSeen.set(MEANINGS[signal].condition, now);
    const conditions = [...this.lastSeen]
      .filter(([, seen]) => seen === now || now - seen < this.config.evictionPressureTransitionPeriod)
      .map(([condition]) => condition);

    const evictable = stats.pods.filter(({ pod }) => !isCritical(pod));
    const overLimits = this.overStorageLimits(stats.pods);
    return { conditions, evictions: overLimits.length > 0 ? overLimits : this.relieve({ ...stats, pods: evictable }) };
  }

  /** One that was due stays met until the minimum reclaim has been won as well. */
  private isMet(threshold: Threshold, stats: NodeStats): boolean {
    const { capacity, available } = observe(threshold.signal, stats, this.config);
    const margin = this.due.includes(threshold) ? resolveThreshold(threshold.minimumReclaim, capacity) : 0n;
    return available < resolveThreshold(threshold.amount, capacity) + margin;
  }

  overStorageLimits(pods: NodeStats['pods']): Eviction[] {
    if (!this.config.localStorageCapacityIsolation) return [];
    return pods.flatMap((stats) => {
      const storage = !isCritical(stats.pod) && storageBreach(stats, this.config.release.rules);
      const grace = SHORTEST_GRACE_SECONDS * 1e6;
      return storage ? [{ pod: stats.pod, message: storage.message, grace, cause: { storage } }] : [];
    });
  }

  /** Evicts one pod for the most urgent threshold that is due. */
  private relieve(stats: NodeStats): Eviction[] {
    const [threshold] = this.due;
    if (!threshold) return [];
    const { resource } = MEANINGS[threshold.signal];
    const ranking = rankPods(stats.pods, resource);
    const victim = ranking[0]?.stats;
    if (!victim) return [];
    const seen = observe(threshold.signal, stats, this.config);
    const below = Number(resolveThreshold(threshold.amount, seen.capacity));
    const minimumReclaim = Number(resolveThreshold(threshold.minimumReclaim, seen.capacity));
    const own = victim.pod.spec.terminationGracePeriodSeconds ?? DEFAULT_TERMINATION_GRACE_SECONDS;
    const { evictionMaxPodGracePeriod: most, release } = this.config;
    const graceSeconds = threshold.hard ? 0 : release.rules.evictionHeedsOwnGrace ? Math.min(most, own) : most;
    return [
      {
        pod: victim.pod,
        message: pressureMessage(threshold, seen, victim, release.rules),
        grace: Math.max(SHORTEST_GRACE_SECONDS, graceSeconds) * 1e6,
        cause: { pressure: { threshold, resource, below, available: Number(seen.available), minimumReclaim, ranking } },
      },
    ];
  }
}

import { evictionRequest } from '../../pod/eviction-request.js';
import { podKey } from '../../pod/pod.js';
import { priorityOf } from '../../pod/priority.js';
import type { StarvedResource } from './signals.js';
import { diskUsage, type PodStats } from './stats.js';

export interface Standing {
  readonly stats: PodStats;
  readonly usage: number;
  readonly request: number;
  readonly priority: number;
  /** Pods for which this holds go before all others. */
  readonly exceeds: boolean;
}

function standingOf(stats: PodStats, resource: StarvedResource): Standing {
  const priority = priorityOf(stats.pod);
  if (resource === 'pids') return { stats, priority, usage: stats.processes, request: 0, exceeds: false };
  const request = Number(evictionRequest(stats.pod.spec, resource === 'memory' ? 'memory' : 'ephemeral-storage'));
  // Upstream takes the request in bytes from the number of inodes.
  if (resource === 'inodes') return { stats, priority, usage: stats.inodes, request, exceeds: stats.inodes > 0 };
  const usage = resource === 'memory' ? stats.workingSet : diskUsage(stats);
  return { stats, priority, usage, request, exceeds: usage > request };
}

/** First to go first: above its request, then lowest priority, then furthest above. The QoS class is not a key. */
export function rankPods(pods: readonly PodStats[], resource: StarvedResource): Standing[] {
  return pods
    .map((stats) => standingOf(stats, resource))
    .sort(
      (a, b) =>
        Number(b.exceeds) - Number(a.exceeds) ||
        a.priority - b.priority ||
        b.usage - b.request - (a.usage - a.request) ||
        (podKey(a.stats.pod) < podKey(b.stats.pod) ? -1 : 1),
    );
}

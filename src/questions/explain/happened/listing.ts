/** Every troubled pod of the input, with a line of cause. */

import { titleOf } from '../../../model/phrases.js';
import { type ClusterEvent, lastFailureToSchedule } from '../../../pod/events.js';
import { looseKey, type Pod, podKey } from '../../../pod/pod.js';
import { type Trouble, troubleOfEvent, worstFirst } from '../../../pod/troubles.js';
import { workloadOf } from '../../../pod/workload.js';
import { groupBy } from '../../../util/group.js';
import { diagnose, mayBeThrottled, worstTroubleOf } from './diagnose.js';
import { MISSING, type Missing } from './finding.js';
import type { Cluster } from './scene.js';

/** Pods of one workload with the same trouble. The first speaks for them. */
export interface TroubledPods extends Pick<Trouble, 'state' | 'reason'> {
  /** `KIND NAMESPACE/NAME`. */
  readonly workload: string;
  readonly pods: readonly string[];
  readonly summary: string;
}

export interface Listing {
  /** How many pods were looked at. */
  readonly pods: number;
  /** Worst first, with each workload's together. */
  readonly troubled: readonly TroubledPods[];
  readonly missing: readonly Missing[];
}

/** A replay goes through all the input's pods. Past so many in all, the statuses alone speak. */
const MAX_REPLAYED_PODS = 100_000;
const MAX_REPLAYS = 20;

/** Pods of which only events are given, each by its last event if that tells of trouble. */
export function troubledByEvents(cluster: Cluster): (TroubledPods & Pick<ClusterEvent, 'namespace' | 'name'>)[] {
  const known = new Set(cluster.pods.flatMap((pod) => [podKey(pod), pod.name]));
  const strays = cluster.snapshot.events.filter(
    (one) => one.kind === 'Pod' && one.reason !== 'Killing' && !known.has(looseKey(one)),
  );
  return [...groupBy(strays, looseKey)].flatMap(([key, events]) => {
    const latest = events.reduce((a, b) => (Date.parse(a.time ?? '') > Date.parse(b.time ?? '') ? a : b));
    const last = (latest.reason === 'FailedScheduling' && lastFailureToSchedule(events)) || latest;
    const { reason, message, namespace, name } = last;
    const state = troubleOfEvent(reason);
    return state
      ? {
          workload: `Pod ${key}`,
          pods: [key],
          state,
          reason,
          summary: `Known only by its events: ${message}`,
          namespace,
          name,
        }
      : [];
  });
}

export function listTroubled(cluster: Cluster, pods: readonly Pod[], strays: readonly TroubledPods[]): Listing {
  const found = pods.flatMap((pod) => {
    const trouble = worstTroubleOf(cluster, pod);
    return trouble ? { pod, trouble, workload: titleOf(workloadOf(pod)) } : [];
  });
  const groups = [
    ...groupBy(found, ({ workload, trouble }) => `${workload} ${trouble.state} ${trouble.reason}`).values(),
  ].sort((a, b) => worstFirst(a[0].trouble, b[0].trouble) || b.length - a.length);
  const replays = Math.min(MAX_REPLAYS, MAX_REPLAYED_PODS / cluster.pods.length);
  const lines = groups.map((group, index): TroubledPods => {
    const [{ pod, trouble, workload }] = group;
    const [{ reason, summary }] = diagnose(cluster, pod, index + 1 <= replays).diagnoses;
    return { workload, pods: group.map((one) => podKey(one.pod)), state: trouble.state, reason, summary };
  });
  const unmeasured = pods.find((pod) => mayBeThrottled(cluster, pod));
  const all = [
    ...lines,
    ...strays.map(({ workload, pods: own, state, reason, summary }) => ({
      workload,
      pods: own,
      state,
      reason,
      summary,
    })),
  ];
  return {
    pods: pods.length + strays.length,
    troubled: [...groupBy(all.sort(worstFirst), ({ workload }) => workload).values()].flat(),
    missing: [
      ...(unmeasured
        ? [{ ...MISSING.throttling(unmeasured.nodeName ?? 'NODE'), fact: 'which pods are throttled' }]
        : []),
      ...(pods.length === 0 ? [MISSING.cluster()] : []),
    ],
  };
}

/** The tolerations that pods gain without asking. */
import { type PodSpec, withSpecFields } from '../pod/pod.js';
import type { Toleration } from '../pod/scheduling.js';

const GRACE_SECONDS = 300;

const tolerating = (condition: string, effect: string): Toleration => ({
  key: `node.kubernetes.io/${condition}`,
  operator: 'Exists',
  effect,
});

const outages = (): Toleration[] => ['not-ready', 'unreachable'].map((condition) => tolerating(condition, 'NoExecute'));

const GRACEFUL_OUTAGES = outages().map((outage): Toleration => ({ tolerationSeconds: GRACE_SECONDS, ...outage }));

/** The DefaultTolerationSeconds admission plugin. Any toleration of the key counts as the pod's own, whatever its value. */
export function withDefaultTolerations(spec: PodSpec): PodSpec {
  if (spec.tolerations.length === 0) return withSpecFields(spec, { tolerations: GRACEFUL_OUTAGES });
  const missing = GRACEFUL_OUTAGES.filter(
    (outage) =>
      !spec.tolerations.some(
        ({ key, effect }) => (!key || key === outage.key) && (!effect || effect === outage.effect),
      ),
  );
  if (missing.length === 0) return spec;
  return withSpecFields(spec, { tolerations: spec.tolerations.concat(missing) });
}

/** What the DaemonSet controller adds, so that its pods run on cordoned and ailing nodes. */
export function withDaemonTolerations(spec: PodSpec): PodSpec {
  const conditions = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  if (spec.hostNetwork) conditions.push('network-unavailable');
  const added = [...outages(), ...conditions.map((condition) => tolerating(condition, 'NoSchedule'))];
  return { ...spec, tolerations: [...spec.tolerations, ...added] };
}

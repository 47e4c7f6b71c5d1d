/** Whether and when the kubelet starts a container again after it has failed. Times are microseconds. */
import type { Container, PodSpec } from '../pod/pod.js';

const FIRST_BACK_OFF = 10e6;
const LONGEST_BACK_OFF = 300e6;
/** A run longer than this wipes the slate. */
const GOOD_RUN = 600e6;

export const restartsAfterFailure = (spec: PodSpec, container: Container): boolean =>
  container.role === 'sidecar' || (container.restartPolicy ?? spec.restartPolicy) !== 'Never';

/** `CrashLoopBackOff` for one container. */
export class BackOff {
  private nextDelay = 0;

  /** The wait after a run of this length has failed: none at first, then 10 s, doubling up to 5 minutes. */
  delayAfter(ranFor: number): number {
    const delay = ranFor > GOOD_RUN ? 0 : this.nextDelay;
    this.nextDelay = Math.min(LONGEST_BACK_OFF, Math.max(FIRST_BACK_OFF, 2 * delay));
    return delay;
  }
}

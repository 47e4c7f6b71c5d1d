import type { Container } from './pod.js';

/** Whether a change to this resource restarts the container. There is no such policy at the pod level. */
export const restartsOnResize = (container: Container, resource: string): boolean =>
  container.resizePolicy.some(
    (policy) => policy.resourceName === resource && policy.restartPolicy === 'RestartContainer',
  );

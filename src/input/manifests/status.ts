/** A live pod's `status`. */

import * as z from 'zod';
import { maxResources, NO_RESOURCES, type ResourceList } from '../../model/resources.js';
import type { ContainerStatus, Ending, PodStatus } from '../../pod/pod.js';
import { symptomIn } from '../../pod/symptoms.js';
import { isMap, scalarText } from '../../util/values.js';
import { optional, readResourceList, sharingRepeats } from '../text/schemas.js';
import { listOf, maybeFlag, maybeInteger, maybeText, readOrElse, textOrEmpty } from './fields.js';
import { resourcesOf } from './spec.js';

/** An id becomes part of a cgroup's path, so nothing but letters and digits is taken for one. */
const CONTAINER_ID = /^(?:[\w-]+:\/\/)?([A-Za-z0-9]{1,128})$/;

const isFalse = (status: unknown): boolean => status !== 'True' && scalarText(status).toLowerCase() === 'false';

const TROUBLES: readonly unknown[] = ['PodResizePending', 'PodResizeInProgress', 'DisruptionTarget'];

/** The conditions that are read. */
export const tellsOfTrouble = (condition: unknown): boolean =>
  isMap(condition) &&
  (condition.type === 'PodScheduled'
    ? isFalse(condition.status)
    : TROUBLES.includes(condition.type) && !isFalse(condition.status));

const endingOf = (ended: Ending | undefined): Ending | undefined =>
  ended && { reason: ended.reason, exitCode: ended.exitCode, startedAt: ended.startedAt, finishedAt: ended.finishedAt };

export const isUnready = (condition: unknown): boolean =>
  isMap(condition) && condition.type === 'Ready' && isFalse(condition.status);

/** Undefined for the empty status that `kubectl create --dry-run` writes. */
export const podStatus: z.ZodType<PodStatus | undefined> = z.lazy(() => {
  const readAmounts = sharingRepeats<ResourceList>(readResourceList);
  const maybeAmounts = readOrElse<ResourceList | undefined>(readAmounts, undefined).optional();
  const resources = resourcesOf(readOrElse(readAmounts, NO_RESOURCES));
  const message = z.unknown().optional();
  const state = optional(
    z.object({
      waiting: optional(z.object({ reason: maybeText, message })),
      terminated: optional(
        z.object({ reason: maybeText, exitCode: maybeInteger, startedAt: maybeText, finishedAt: maybeText, message }),
      ),
    }),
  );
  const containerStatuses = listOf(
    z.object({
      name: textOrEmpty,
      containerID: maybeText,
      allocatedResources: maybeAmounts,
      resources: optional(resources),
      ready: maybeFlag,
      restartCount: maybeInteger,
      state,
      lastState: state,
    }),
  );

  return z
    .object({
      phase: maybeText,
      reason: maybeText,
      message: maybeText,
      qosClass: optional(z.enum(['Guaranteed', 'Burstable', 'BestEffort'])),
      startTime: maybeText,
      nominatedNodeName: maybeText,
      resourceClaimStatuses: optional(z.array(z.object({ name: textOrEmpty, resourceClaimName: maybeText }))),
      extendedResourceClaimStatus: optional(z.object({ resourceClaimName: maybeText })),
      // Where older versions said what the condition PodResizePending says now.
      resize: maybeText,
      conditions: listOf(
        z.object({ type: textOrEmpty, status: z.unknown().optional(), reason: maybeText, message: maybeText }),
      ),
      allocatedResources: maybeAmounts,
      resources: optional(resources),
      initContainerStatuses: containerStatuses,
      containerStatuses,
    })
    .transform((stated) => {
      const { phase, qosClass, startTime, resize, allocatedResources: allocated, resources: actual } = stated;
      const { initContainerStatuses: inits, containerStatuses: apps } = stated;
      const statuses = inits.length > 0 ? [...inits, ...apps] : apps;
      if (!phase && !qosClass && !startTime && statuses.length === 0) return undefined;
      const containers = new Map<string, ContainerStatus>();
      for (const own of statuses) {
        const { name, containerID = '', state, lastState } = own;
        containers.set(name, {
          id: CONTAINER_ID.exec(containerID)?.[1],
          allocatedResources: own.allocatedResources,
          resources: own.resources,
          isReady: own.ready,
          restarts: own.restartCount,
          waiting: state?.waiting && (state.waiting.reason ?? 'Waiting'),
          ended: endingOf(state?.terminated),
          lastEnded: endingOf(lastState?.terminated),
          symptom:
            symptomIn(state?.waiting?.message) ?? symptomIn((state?.terminated ?? lastState?.terminated)?.message),
        });
      }
      const troubles = stated.conditions.filter(tellsOfTrouble);
      if (resize === 'Infeasible' || resize === 'Deferred')
        troubles.unshift({ type: 'PodResizePending', reason: resize });
      const conditions = troubles.length > 0 ? new Map(troubles.map((one) => [one.type, one])) : undefined;
      const claims = stated.resourceClaimStatuses;
      const waiting = conditions?.get('PodResizePending');
      return {
        phase,
        reason: stated.reason,
        message: stated.reason && stated.message?.trim(),
        conditions,
        isUnready: stated.conditions.some(isUnready) || undefined,
        qosClass,
        startTime,
        nominatedNodeName: stated.nominatedNodeName,
        claimNames: claims && new Map(claims.map(({ name, resourceClaimName }) => [name, resourceClaimName])),
        extendedClaimName: stated.extendedResourceClaimStatus?.resourceClaimName,
        resizePending: waiting !== undefined,
        resizeInfeasible: waiting?.reason === 'Infeasible',
        heldRequests: allocated && actual?.requests.size ? maxResources(allocated, actual.requests) : undefined,
        containers: containers.size > 0 ? containers : undefined,
      };
    });
});

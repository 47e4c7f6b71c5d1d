/** The variables that `resourceFieldRef` fills. They are read only when asked for, and no other variable ever is. */
import * as z from 'zod';
import type { Quantity } from '../../model/quantity.js';
import { type Container, type PodSpec, WRITTEN } from '../../pod/pod.js';
import { isMap } from '../../util/values.js';
import { optional, quantity } from '../text/schemas.js';
import { maybeText } from './fields.js';

interface ResourceVariable {
  readonly name: string;
  /** Such as `limits.cpu`. */
  readonly resource: string;
  /** Absent for the container's own. */
  readonly containerName?: string | undefined;
  readonly divisor?: Quantity | undefined;
}

export const resourceVariable = z.lazy(() =>
  z.object({
    name: z.string(),
    valueFrom: z.object({
      resourceFieldRef: z.object({ resource: z.string(), containerName: maybeText, divisor: optional(quantity) }),
    }),
  }),
);

export const isFromResource = (variable: unknown): boolean =>
  isMap(variable) && isMap(variable.valueFrom) && isMap(variable.valueFrom.resourceFieldRef);

export function resourceVariables(spec: PodSpec, { name }: Container): ResourceVariable[] {
  const written = spec[WRITTEN];
  const containers = isMap(written) ? [written.initContainers, written.containers].flat() : [];
  const own = containers.find((container) => isMap(container) && container.name === name);
  return (isMap(own) ? [own.env].flat() : []).filter(isFromResource).flatMap((variable) => {
    const { data } = resourceVariable.safeParse(variable);
    return data ? { name: data.name, ...data.valueFrom.resourceFieldRef } : [];
  });
}

/** A Node, whether it stands for a machine or is part of a cluster. */

import * as z from 'zod';
import { NO_RESOURCES } from '../../model/resources.js';
import type { NodeObject } from '../../pod/node-object.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { optional, quantity, resourceList } from '../text/schemas.js';
import { amounts, maybeFlag, maybeText } from './fields.js';
import { taints } from './scheduling.js';

export const nodeObjectSchema = z.lazy(() =>
  z.object({
    spec: optional(z.object({ taints, unschedulable: maybeFlag, providerID: maybeText })),
    status: optional(
      z.object({
        capacity: amounts,
        allocatable: optional(resourceList),
        nodeInfo: optional(
          z.object({
            architecture: maybeText,
            kernelVersion: maybeText,
            operatingSystem: maybeText,
            osImage: maybeText,
            kubeletVersion: maybeText,
            containerRuntimeVersion: maybeText,
            swap: optional(z.object({ capacity: optional(quantity) })),
          }),
        ),
      }),
    ),
  }),
);

export function readNodeObject(
  object: Document,
  { name, source, labels }: Pick<NodeObject, 'name' | 'source' | 'labels'>,
): NodeObject {
  const { spec, status } = decode(nodeObjectSchema, object);
  const { capacity = NO_RESOURCES, allocatable, nodeInfo: info } = status ?? {};
  const { taints = [], unschedulable = false } = spec ?? {};
  const provider = /^(\w+):\/\//.exec(spec?.providerID ?? '')?.[1];
  const isLive = documentAt(object, 'metadata', 'uid').value ? true : undefined;
  return { name, source, isLive, labels, taints, unschedulable, provider, capacity, allocatable, info };
}

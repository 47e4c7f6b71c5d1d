/**
 * A Guaranteed pod stays so only if requests and limits move together, and a patch that moves one alone is refused.
 * This completes such a patch.
 */
import type { ContainerListPatch, PodPatch, ResourceListPatch, ResourcesPatch } from '../pod/patch.js';
import type { PodSpec } from '../pod/pod.js';
import { definedFields } from '../util/values.js';
import { CONTAINER_LISTS, SIDES } from './amounts.js';
import { isCpuOrMemory } from './defaults.js';

type ListPatch = ResourceListPatch | null | undefined;

/** `list`, with each cpu or memory amount that only `other` sets. */
function matched(list: ListPatch, other: ListPatch): ListPatch {
  const copies = [...(other?.amounts ?? [])].filter(([resource, amount]) => isCpuOrMemory(resource) && amount !== null);
  if (copies.length === 0) return list;
  return { replace: list?.replace ?? false, amounts: new Map([...copies, ...(list?.amounts ?? [])]) };
}

function paired(patch: ResourcesPatch | null | undefined): ResourcesPatch | null | undefined {
  return (
    patch && {
      ...patch,
      requests: matched(patch.requests, patch.limits),
      limits: matched(patch.limits, patch.requests),
    }
  );
}

/** With pod-level resources only they decide the class, so the containers' part is left as it is. */
export function pairRequestsWithLimits(patch: PodPatch, spec: PodSpec): PodPatch {
  if (spec.resources || patch.resources) return { ...patch, resources: paired(patch.resources) };
  const pairList = (list: ContainerListPatch | null | undefined): ContainerListPatch | null | undefined =>
    list && { ...list, entries: list.entries.map((entry) => ({ ...entry, resources: paired(entry.resources) })) };
  return { ...patch, initContainers: pairList(patch.initContainers), containers: pairList(patch.containers) };
}

const REPLACE = { $patch: 'replace' };

function printList(patch: ListPatch): object | null | undefined {
  if (!patch) return patch;
  const amounts = definedFields([...patch.amounts].map(([resource, amount]) => [resource, amount && `${amount}`]));
  return { ...(patch.replace && REPLACE), ...amounts };
}

function printResources(patch: ResourcesPatch | null | undefined): object | null | undefined {
  if (!patch) return patch;
  const claims = patch.claims
    ?.map((used) => used.split('/'))
    .map(([name, request]) => (request ? { name, request } : { name }));
  return {
    ...(patch.replace && REPLACE),
    ...definedFields([...SIDES.map((side) => [side, printList(patch[side])] as const), ['claims', claims]]),
  };
}

function printContainers({ replace, entries }: ContainerListPatch): object[] {
  const printed = entries.map(({ name, resources, resizePolicy }) =>
    definedFields([
      ['name', name],
      ['resources', printResources(resources)],
      ['resizePolicy', resizePolicy],
    ]),
  );
  return replace ? [REPLACE, ...printed] : printed;
}

/** The JSON of an accepted patch, as `kubectl patch --subresource resize` takes it. */
export function printPatch(patch: PodPatch): object {
  const lists = CONTAINER_LISTS.flatMap((list) => {
    const listPatch = patch[list];
    if (!listPatch) return [];
    const order = listPatch.order?.map((name) => ({ name }));
    return [[`$setElementOrder/${list}`, order] as const, [list, printContainers(listPatch)] as const];
  });
  return { spec: definedFields([['resources', printResources(patch.resources)], ...lists]) };
}

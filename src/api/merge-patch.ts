/** Strategic merge of a patch into a spec. Containers merge by name; `resizePolicy` and `claims` are replaced whole. */
import { NO_RESOURCES, type ResourceList } from '../model/resources.js';
import { below, type FieldPath, printPath } from '../model/source.js';
import type { ContainerListPatch, ContainerPatch, PodPatch, ResourceListPatch, ResourcesPatch } from '../pod/patch.js';
import type { Container, PodSpec, Resources } from '../pod/pod.js';
import { type ContainerList, POD_LEVEL, SIDES, type Supplied, withSupplied } from './amounts.js';

const NOTHING: Resources = { requests: NO_RESOURCES, limits: NO_RESOURCES };

function mergeList(list: ResourceList, patch: ResourceListPatch | null | undefined): ResourceList {
  if (!patch) return patch === null ? NO_RESOURCES : list;
  const merged = new Map(patch.replace ? [] : list);
  for (const [resource, amount] of patch.amounts) {
    if (amount === null) merged.delete(resource);
    else merged.set(resource, amount);
  }
  return merged;
}

function mergeResources(
  resources: Resources | undefined,
  patch: ResourcesPatch | null | undefined,
  path: FieldPath,
  supplied: Supplied,
): Resources | undefined {
  if (!patch) return patch === null ? undefined : resources;
  for (const side of SIDES) {
    for (const resource of patch[side]?.amounts.keys() ?? []) {
      supplied.push([printPath([...path, side, resource]), below(patch.source, side, resource)]);
    }
  }
  const base = (patch.replace ? undefined : resources) ?? NOTHING;
  return {
    requests: mergeList(base.requests, patch.requests),
    limits: mergeList(base.limits, patch.limits),
    claims: patch.claims === undefined ? base.claims : (patch.claims ?? undefined),
  };
}

/**
 * The names after the merge. Those that the patch lists take the patch's order; each of the others goes before the
 * first listed one that it used to precede.
 */
function mergedOrder(before: readonly string[], { entries, order, replace }: ContainerListPatch): string[] {
  const removed = new Set(entries.filter(({ remove }) => remove).map(({ name }) => name));
  const stated = entries.filter(({ remove }) => !remove).map(({ name }) => name);
  if (replace) return stated;
  const kept = before.filter((name) => !removed.has(name));
  const present = new Set([...kept, ...stated]);
  const listed = new Set([...(order ?? []), ...stated].filter((name) => present.has(name)));
  const unlisted = kept.filter((name) => !listed.has(name));
  const places = new Map(kept.map((name, index) => [name, index]));
  const placeOf = (name: string): number => places.get(name) ?? -1;
  const merged: string[] = [];
  for (const name of listed) {
    const earlier = unlisted.filter((other) => placeOf(other) < placeOf(name));
    merged.push(...unlisted.splice(0, earlier.length), name);
  }
  return [...merged, ...unlisted];
}

function mergeContainer(container: Container, patch: ContainerPatch, path: FieldPath, supplied: Supplied): Container {
  return {
    ...container,
    lacksImage: container.lacksImage && !patch.hasImage,
    resources: mergeResources(container.resources, patch.resources, [...path, 'resources'], supplied) ?? NOTHING,
    resizePolicy: patch.resizePolicy === undefined ? container.resizePolicy : (patch.resizePolicy ?? []),
  };
}

function mergeContainers(
  spec: PodSpec,
  list: ContainerList,
  podPatch: PodPatch,
  supplied: Supplied,
): readonly Container[] {
  const patch = podPatch[list];
  if (!patch) return patch === null ? [] : spec[list];
  const byName = new Map(spec[list].map((container) => [container.name, container]));
  return mergedOrder([...byName.keys()], patch).map((name, index) => {
    const role = list === 'containers' ? 'app' : 'init';
    const blank: Container = { name, role, lacksImage: true, resources: NOTHING, resizePolicy: [], ports: [] };
    const known = byName.get(name);
    // All but the resources of a container that keeps its place is restored, even when the list is replaced.
    const base = known && patch.replace ? { ...known, resources: NOTHING, resizePolicy: [] } : (known ?? blank);
    return patch.entries
      .filter((entry) => entry.name === name && !entry.remove)
      .reduce((container, entry) => mergeContainer(container, entry, [list, index], supplied), base);
  });
}

export function mergePatch(spec: PodSpec, patch: PodPatch): PodSpec {
  const supplied: Supplied = [];
  const merged = {
    ...spec,
    initContainers: mergeContainers(spec, 'initContainers', patch, supplied),
    containers: mergeContainers(spec, 'containers', patch, supplied),
    resources: mergeResources(spec.resources, patch.resources, POD_LEVEL, supplied),
  };
  return withSupplied(merged, supplied);
}

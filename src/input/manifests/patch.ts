/** A strategic merge patch for the `resize` subresource. Fields that it would discard are not read. */

import * as z from 'zod';
import { type Problem, problem, type Warning } from '../../model/diagnostic.js';
import { below, type Source } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import type { ContainerListPatch, PodPatch, ResourceListPatch, ResourcesPatch, StatedPatch } from '../../pod/patch.js';
import type { Undecodable } from '../../pod/workload.js';
import { isMap, quote } from '../../util/values.js';
import { reject, tryDecode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { MAX_CONTAINERS } from '../text/limits.js';
import { mapOf, optional, quantity } from '../text/schemas.js';
import { attempt } from './attempt.js';
import { claimList, maybeText, nameList } from './fields.js';
import { readOperations } from './json-patch.js';
import { Notes } from './notes.js';
import { resizePolicyEntry } from './spec.js';
import { warnOfFractionalBytes } from './spec-warnings.js';
import { strayKeysOfSpec } from './stray-keys.js';

const directive = optional(z.enum(['replace', 'delete']));

/** `$patch` stands among the amounts, whose names are the user's. */
const amountsOnly = z
  .unknown()
  .transform((value) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => key !== '$patch')) : value,
  )
  .pipe(mapOf(quantity.nullable()));

const resourcesPatch = z.strictObject({
  $patch: directive,
  requests: amountsOnly.nullish(),
  limits: amountsOnly.nullish(),
  claims: claimList.nullish(),
});

const containerPatch = z
  .object({
    $patch: directive,
    name: maybeText,
    image: maybeText,
    resources: resourcesPatch.nullish(),
    resizePolicy: z.array(resizePolicyEntry).nullish(),
  })
  .transform((entry, context) =>
    entry.name !== undefined || entry.$patch === 'replace'
      ? entry
      : reject(context, 'this container has no "name"', 'Add it: a patch finds each container by its name.'),
  );

const containerList = z.array(containerPatch).max(MAX_CONTAINERS).nullish();

const podPatch = z.object({
  spec: optional(
    z.object({
      resources: resourcesPatch.nullish(),
      initContainers: containerList,
      containers: containerList,
      '$setElementOrder/initContainers': optional(nameList),
      '$setElementOrder/containers': optional(nameList),
    }),
  ),
});

type StatedSpec = NonNullable<z.output<typeof podPatch>['spec']>;

function resourcesOf(
  stated: z.output<typeof resourcesPatch> | null | undefined,
  document: Document,
  notes: Notes,
): ResourcesPatch | null | undefined {
  if (!stated) return stated;
  const { source } = document;
  if (stated.$patch === 'delete') return { replace: true, source };
  const sideOf = (side: 'requests' | 'limits'): ResourceListPatch | null | undefined => {
    const amounts = stated[side];
    if (!amounts) return amounts;
    warnOfFractionalBytes(amounts, side, notes, (...path) => below(source, ...path));
    const action = documentAt(document, side, '$patch').value;
    return action === 'delete' ? null : { replace: action === 'replace', amounts };
  };
  return {
    replace: stated.$patch === 'replace',
    requests: sideOf('requests'),
    limits: sideOf('limits'),
    claims: stated.claims,
    source,
  };
}

function containersOf(
  stated: StatedSpec,
  list: 'initContainers' | 'containers',
  spec: Document,
  notes: Notes,
): ContainerListPatch | null | undefined {
  const [items, order] = [stated[list], stated[`$setElementOrder/${list}`]];
  if (items === null || (items === undefined && order === undefined)) return items;
  const entries = (items ?? []).flatMap(({ $patch, name, image, resources, resizePolicy }, index) => {
    if (name === undefined || $patch === 'replace') return [];
    const patch = resourcesOf(resources, documentAt(spec, list, index, 'resources'), notes);
    return [{ name, remove: $patch === 'delete', hasImage: Boolean(image), resources: patch, resizePolicy }];
  });
  return { replace: items?.some(({ $patch }) => $patch === 'replace') ?? false, entries, order };
}

/** Patches of the wrong shape, which the API server would accept and do nothing with. */
function shapeProblems(document: Document): Problem[] {
  const { value, source } = document;
  const mistake = (message: string, at: Source): Problem[] => {
    const remedy = 'Write it like {"spec":{"containers":[{"name":"app","resources":{"limits":{"cpu":"2"}}}]}}.';
    return [problem(message, { at, remedy })];
  };
  if (isMap(value) && 'op' in value) return mistake('an operation must be in a list: put [ and ] around it', source);
  if (documentAt(document, 'spec', 'template').value !== undefined) {
    return mistake(
      "this patches a workload's template, but only a pod can be resized",
      below(source, 'spec', 'template'),
    );
  }
  const misplaced = Object.keys(isMap(value) ? value : {}).find(
    (key) =>
      key !== 'spec' && nearest(key, ['spec', 'containers', 'initContainers', 'resources', 'requests', 'limits']),
  );
  return misplaced === undefined ? [] : mistake(`unknown field ${quote(misplaced)}`, below(source, misplaced));
}

export function decodeMergePatch(document: Document, warnings: Warning[]): PodPatch | Undecodable {
  const misshapen = shapeProblems(document);
  if (misshapen.length > 0) return { undecodable: misshapen };
  const spec = documentAt(document, 'spec');
  const decoded = tryDecode(podPatch, document);
  const strays = strayKeysOfSpec(spec);
  if (decoded.problems || strays.length > 0) return { undecodable: [...strays, ...(decoded.problems ?? [])] };
  const stated = decoded.value.spec ?? {};
  const notes = new Notes(warnings);
  const patch: PodPatch = {
    initContainers: containersOf(stated, 'initContainers', spec, notes),
    containers: containersOf(stated, 'containers', spec, notes),
    resources: resourcesOf(stated.resources, documentAt(spec, 'resources'), notes),
    source: document.source,
  };
  notes.close();
  return patch;
}

/** A list is a JSON patch, and a map a strategic merge patch. */
export function decodePatch(document: Document, warnings: Warning[] = []): StatedPatch {
  if (!Array.isArray(document.value)) return decodeMergePatch(document, warnings);
  const undecodable: Problem[] = [];
  const merging = attempt(undecodable, () => readOperations(document));
  if (!merging) return { undecodable };
  return (spec) => {
    const faults: Problem[] = [];
    const value = attempt(faults, () => merging(spec));
    return value ? decodeMergePatch({ ...document, value }, []) : { undecodable: faults };
  };
}

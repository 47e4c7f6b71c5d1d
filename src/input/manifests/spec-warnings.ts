/** What is valid in a pod, and yet probably not meant or not modelled. */

import type { Quantity } from '../../model/quantity.js';
import { TOO_LITTLE_MEMORY } from '../../model/resources.js';
import { below, type FieldPath, type Source } from '../../model/source.js';
import type { PodSpec, Resources } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import { quote } from '../../util/values.js';
import type { Notes } from './notes.js';

/** Above this many bytes, a fraction is the result of `1.1Gi` and not of a mistaken `m`. */
const MOST_MISTAKEN_BYTES = 1000n;

export const CRIO_TUNING =
  /^(cpu-shared\.crio\.io|io\.kubernetes\.cri-o\.(UnifiedCgroup|cgroup2-mount)|unified-cgroup\.crio\.io)/;

interface Amounts {
  get(resource: string): Quantity | null | undefined;
}

/** Where a field of a block of resources stands. It is asked only for a warning. */
type Place = (...path: FieldPath) => Source;

function warnOfFraction(list: Amounts, side: string, resource: string, notes: Notes, place: Place): void {
  const amount = list.get(resource)?.roundedToMilli();
  if (!amount || amount.isWhole) return;
  const remedy =
    amount.value <= MOST_MISTAKEN_BYTES
      ? `"m" means thousandths of a byte. Did you mean ${amount.milli}Mi?`
      : `It counts as ${amount.value} bytes. Write a whole number of a smaller unit, such as Mi.`;
  const at = place(side, resource);
  notes.warn('fractional-bytes', `fractional byte value "${amount}" is invalid, must be an integer`, { at, remedy });
}

export function warnOfFractionalBytes(list: Amounts, side: string, notes: Notes, place: Place): void {
  warnOfFraction(list, side, 'memory', notes, place);
  warnOfFraction(list, side, 'ephemeral-storage', notes, place);
}

function warnOfUnitlessLimit(limits: Amounts, notes: Notes, place: Place): void {
  const limit = limits.get('memory');
  if (!limit?.isPositive || limit.value > TOO_LITTLE_MEMORY || !limit.isWhole) return;
  notes.warn('memory-limit-tiny', `a memory limit of ${limit.value} bytes is too small for a container to start`, {
    at: place('limits', 'memory'),
    remedy: `A number without a unit means bytes. Did you mean ${limit.value}Mi?`,
  });
}

function warnOfBlock({ requests, limits }: Resources, notes: Notes, place: Place): void {
  warnOfFractionalBytes(limits, 'limits', notes, place);
  warnOfUnitlessLimit(limits, notes, place);
  warnOfFractionalBytes(requests, 'requests', notes, place);
}

function warnOfContainers(spec: PodSpec, list: 'initContainers' | 'containers', notes: Notes): void {
  spec[list].forEach(({ resources }, index) => {
    warnOfBlock(resources, notes, (...path) => below(spec.source, list, index, 'resources', ...path));
  });
}

export function warnOfSpec(spec: PodSpec, notes: Notes): void {
  const { source } = spec;
  warnOfContainers(spec, 'initContainers', notes);
  warnOfContainers(spec, 'containers', notes);
  if (spec.resources) warnOfBlock(spec.resources, notes, (...path) => below(source, 'resources', ...path));
  for (const [index, { name, emptyDir }] of spec.volumes.entries()) {
    if (!emptyDir?.inMemory || emptyDir.sizeLimit?.isPositive) continue;
    notes.warn('memory-emptydir-unbounded', `the memory-backed emptyDir ${quote(name)} has no sizeLimit`, {
      at: below(source, 'volumes', index, 'emptyDir'),
      remedy:
        "Set sizeLimit. Its files count as memory, and can take the pod's whole limit or, without one, the node's.",
    });
  }
}

/** `holder` has the `metadata`. */
export function warnOfAnnotations(annotations: Labels, holder: Source, notes: Notes): void {
  for (const key of annotations.keys()) {
    if (!CRIO_TUNING.test(key)) continue;
    notes.warn('crio-annotation-ignored', `the annotation ${quote(key)} is not modelled`, {
      at: below(holder, 'metadata', 'annotations', key),
      remedy: "Where CRI-O honours it, the pod's real cgroup files differ from those shown.",
    });
  }
}

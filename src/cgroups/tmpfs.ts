/** The `size=` of a memory-backed emptyDir. Each volume gets it separately, and a resize does not change it. */
import { given, type Rule, type Traced } from '../model/reason.js';
import { type StoredPod, sourceOfField } from '../pod/pod.js';
import { declaredLimit } from './amounts.js';
import type { NodeFacts } from './writes.js';

const SMALLEST: Rule = {
  id: 'tmpfs.size',
  formula: "{smallest}, the smallest of sizeLimit, the pod's memory limit and allocatable memory",
};

const NO_SIZES: ReadonlyMap<string, Traced<bigint>> = new Map();

/** By volume name. */
export function tmpfsSizes({ config, resources }: NodeFacts, pod: StoredPod): ReadonlyMap<string, Traced<bigint>> {
  if (pod.spec.volumes.length === 0) return NO_SIZES;
  const sizes = new Map<string, Traced<bigint>>();
  for (const [index, { name, emptyDir }] of pod.spec.volumes.entries()) {
    if (!emptyDir?.inMemory) continue;
    const source = sourceOfField(pod.spec, ['volumes', index, 'emptyDir', 'sizeLimit']);
    const bounds = [
      emptyDir.sizeLimit?.isPositive ? given(emptyDir.sizeLimit.value, 'bytes', 'sizeLimit', source) : undefined,
      declaredLimit(pod, 'memory', config.release.rules),
      resources.allocatable.get('memory'),
    ].filter((bound) => bound !== undefined);
    const smallest = bounds.reduce((least, bound) => (bound.value < least.value ? bound : least));
    sizes.set(name, { value: smallest.value, unit: 'bytes', reason: { rule: SMALLEST, operands: { smallest } } });
  }
  return sizes;
}

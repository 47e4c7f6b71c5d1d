import type { Taint, Toleration } from './scheduling.js';

/** An empty key or effect in a toleration matches any. */
export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || ((!operator || operator === 'Equal') && value === (taint.value ?? ''))),
  );
}

/** The taints for which a kubelet turns such a pod away. */
export const evictingTaints = (taints: readonly Taint[], tolerations: readonly Toleration[]): Taint[] =>
  taints.filter((taint) => taint.effect === 'NoExecute' && !tolerates(tolerations, taint));

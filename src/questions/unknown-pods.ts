import type { UnknownPods } from '../input/manifests/objects.js';

export interface MayLackPods {
  /** Custom resources whose pods are missing or only a guess. With any, the answer is not yes. */
  readonly unknownPods?: readonly UnknownPods[];
}

/** What a result gains from such resources. */
export const unknownPodFields = ({ unknownPods }: Required<MayLackPods>): MayLackPods & { ok?: false } =>
  unknownPods.length > 0 ? { ok: false, unknownPods } : {};

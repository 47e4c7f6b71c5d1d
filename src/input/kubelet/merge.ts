/** Merges kubelet settings as the kubelet does. */

import type { Warning } from '../../model/diagnostic.js';
import { warning } from '../../model/diagnostic.js';
import type { Machine } from '../../model/machine.js';
import type { Release } from '../../model/releases.js';
import type { Source } from '../../model/source.js';
import type { Platform, PlatformOptions } from '../../platforms/platform.js';
import type { LabelSelector } from '../../pod/scheduling.js';
import type { Description } from '../machine/description.js';
import type { SettingEdit } from './edits.js';
import { Draft } from './edits.js';

export interface GroupLimit {
  /** Memory is in bytes. */
  readonly of: 'nodes' | 'cpus' | 'memory';
  readonly most: number;
  /** As its file has it: `maxSize: 5`. */
  readonly text: string;
}

export interface KubeletLayer {
  readonly kind: 'platform' | 'preset' | 'file' | 'drop-in' | 'flags';
  readonly edits: readonly SettingEdit[];
  /** Where flags name a configuration file. */
  readonly config?: Source | undefined;
  /** The flags are all that the kubelet is run with. */
  readonly isCommand?: boolean | undefined;
  /** Which of its file's groups of nodes it is for. */
  readonly group?: string | undefined;
  /** How many nodes that group has, and the most that it may have. */
  readonly size?: { readonly count?: number | undefined; readonly limits: readonly GroupLimit[] } | undefined;
  /** For a group whose nodes are made on demand, of any type that meets its requirements. */
  readonly onDemand?: { readonly nodeClass: string | undefined; readonly requirements: LabelSelector } | undefined;
  /** Where it turns the memory manager on and leaves `reservedMemory` to the platform. */
  readonly reservesMemory?: Source | undefined;
  /** It has every setting in force, as a /configz reply does, so none of a platform's shows through. */
  readonly isWhole?: boolean | undefined;
  /** The version of the nodes that the file is for. */
  readonly kubernetes?: { readonly name: string | number; readonly at: Source } | undefined;
  /** Whose own settings lie under all others. The last that is named counts. */
  readonly platform?: Platform | undefined;
  readonly options?: PlatformOptions | undefined;
  /** What the file tells of the machine. It lies over `--machine` if it is `deliberate`, and otherwise under it. */
  readonly machine?: readonly Description[] | undefined;
  /** What the platform does to the finished machine before the kubelet starts. */
  readonly tune?: ((machine: Machine, warnings: Warning[]) => Machine) | undefined;
}

/** The order given, except that flags come after every file. */
function inOrderOfEffect(layers: readonly KubeletLayer[]): KubeletLayer[] {
  const end = layers.findLastIndex(({ kind }) => kind === 'file' || kind === 'drop-in') + 1;
  const head = layers.slice(0, end);
  return [
    ...head.filter(({ kind }) => kind !== 'flags'),
    ...head.filter(({ kind }) => kind === 'flags'),
    ...layers.slice(end),
  ];
}

/** The default hard thresholds are settled when the main file is read; drop-ins and flags come too late to alter that. */
function applyAfterMainFile(draft: Draft, edit: SettingEdit, warnings: Warning[]): void {
  if (edit.field === 'evictionHard') draft.settleThresholds();
  if (edit.field !== 'mergeDefaultEvictionSettings') draft.apply(edit);
  else if (edit.value === true) {
    const remedy = 'Move it to the main file.';
    warnings.push(
      warning('kubelet-setting-ignored', `${edit.field} has no effect in a drop-in`, { at: edit.source, remedy }),
    );
  }
}

const NO_CONFIG: Source = { kind: 'default', by: 'a kubelet without --config' };

/** `overrides` are those of `--set` and `--feature-gates`, which come last. */
export function mergeSettings(
  layers: readonly KubeletLayer[],
  overrides: readonly SettingEdit[],
  warnings: Warning[],
  release?: Release,
): Draft {
  const draft = new Draft(release);
  const main = layers.find(({ kind }) => kind === 'file');
  // The default thresholds come with the main file, so a kubelet that is run without one has none.
  const isBare =
    layers.some(({ isCommand }) => isCommand) && !layers.some(({ config, kind }) => config || kind === 'platform');
  if (isBare && !main) draft.apply({ field: 'evictionHard', value: new Map(), source: NO_CONFIG, merges: false });
  for (const layer of inOrderOfEffect(layers)) {
    for (const edit of layer.edits) {
      if (layer === main || layer.kind === 'platform') draft.apply(edit);
      else applyAfterMainFile(draft, edit, warnings);
    }
    if (layer.config && !main) {
      warnings.push(
        warning('kubelet-settings-partial', 'these flags name a configuration file that was not given', {
          at: layer.config,
          remedy: "Upstream's defaults stand in for it. Add it with a second --kubelet.",
        }),
      );
    }
  }
  for (const edit of overrides) {
    if (edit.field === 'evictionHard' && edit.merges) draft.settleThresholds();
    draft.apply(edit);
  }
  return draft;
}

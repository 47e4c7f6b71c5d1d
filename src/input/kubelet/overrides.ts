/** cgplan's own `--set` and `--feature-gates`. */
import { refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Source } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import { quote } from '../../util/values.js';
import { parseDocuments } from '../text/documents.js';
import { placedAt } from '../text/placed.js';
import { fieldMeantBy } from './configuration.js';
import { flagEdit, type SettingEdit, statedEdit } from './edits.js';
import { FIELDS, isField, OTHER_FIELDS } from './fields.js';
import { editsOfFlags } from './flags.js';

/** `PATH=VALUE`. All that follows the field's name is one key, since `memory.available` has a dot of its own. */
export function editsOfSet(assignment: string, warnings: Warning[]): SettingEdit[] {
  const flag = `--set ${assignment}`;
  const at: Source = { kind: 'flag', flag };
  const [, name, key, text = ''] = /^\s*([^=.[\s]+)(?:\.?([^=]*[^=\s]))?\s*=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined)
    refuse('this is not PATH=VALUE', { at, remedy: 'Write it like --set kubeReserved.memory=1Gi.' });
  if (OTHER_FIELDS.includes(name)) {
    warnings.push(warning('kubelet-setting-ignored', `${name} has no bearing on what cgplan shows`, { at }));
    return [];
  }
  if (!isField(name)) {
    const meant = nearest(fieldMeantBy(name) ?? name, [...Object.keys(FIELDS), ...OTHER_FIELDS]);
    refuse(`unknown field ${quote(name)}`, {
      at,
      remedy: meant
        ? `Did you mean "${meant}"?`
        : "--set takes a field of the KubeletConfiguration, such as maxPods. A chart's values go in a file: -f FILE.",
    });
  }
  if (/^[^{["']*,\s*[\w.]+=/.test(text))
    refuse('--set takes one field', { at, remedy: 'Repeat --set for each field.' });
  if (key !== undefined && name === 'reservedMemory') {
    refuse('a list is set as a whole', {
      at,
      remedy: "Write --set 'reservedMemory=[{numaNode: 0, limits: {memory: 1Gi}}]'.",
    });
  }
  const value = placedAt(at, () => parseDocuments({ name: flag, text }, [])[0]?.value ?? null);
  return [statedEdit(name, key === undefined ? value : { [key]: value }, key !== undefined, at)];
}

export const flagRemoval = (name: string): SettingEdit =>
  flagEdit('withoutFlag', name, { kind: 'default', by: `the removal of --${name}` });

/** `A=true,B=false`. */
export function editsOfFeatureGates(gates: string): SettingEdit[] {
  return editsOfFlags([
    { name: 'feature-gates', value: gates, source: { kind: 'flag', flag: `--feature-gates ${gates}` } },
  ]);
}

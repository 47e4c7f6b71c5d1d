/** Kubelet settings from any mix of sources, each as a list of edits. */

import { readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Files, Input, TextFile } from '../../model/files.js';
import { nearest } from '../../model/suggest.js';
import { instanceTypeNamed } from '../../platforms/instance-types/catalogue.js';
import { quote } from '../../util/values.js';
import { refuseFailureText } from '../server-errors.js';
import type { Document } from '../text/documents.js';
import { loadText, pathsBelow } from '../text/load.js';
import { kubeletArguments } from './command-line.js';
import { editsIn, isConfigz } from './configuration.js';
import { type SettingsDocument, settingsAmong, settingsIn } from './documents.js';
import { flagsOfWords, GIVE_COMMAND_LINE, layerOfFlags } from './flags.js';
import { withNodeClasses } from './formats/karpenter-pool.js';
import { fileAndGroup, layersOfGroup } from './groups.js';
import type { KubeletLayer } from './merge.js';
import { numberingNamesakes } from './namesakes.js';
import { isPreset, KUBELET_PRESETS, presetLayer } from './presets.js';
import { isUserData } from './user-data.js';

const HAS_FLAG = /^[^#\n]*?(?<![^\s"'=(\0])(?:--|[\u2013\u2014])[a-z]/m;
const HAS_FIELD = /^[ \t]*\{|^ *"?(?:apiVersion|kind|kubeletconfig|kubeletConfig|kubelet-arg\+?|machine)"?:/m;
const IS_UNIT = /^(?:ExecStart|Environment|(?:export )?KUBELET_\w+)=/m;

export const holdsFlags = (file: TextFile): boolean =>
  !HAS_FIELD.test(file.text) && !isUserData(file) && (HAS_FLAG.test(file.text) || IS_UNIT.test(file.text));

function flagLayer(file: TextFile, warnings: Warning[]): KubeletLayer {
  const { words, isCommand } = kubeletArguments(file, warnings);
  const flags = flagsOfWords(words);
  if (flags.length === 0 && !/^(?:export )?KUBELET_\w+=/m.test(file.text)) {
    refuse("there are none of the kubelet's flags here", {
      at: { kind: 'file', file: file.name },
      remedy: GIVE_COMMAND_LINE,
    });
  }
  return { ...layerOfFlags(flags), isCommand };
}

export function fileLayers(
  found: readonly SettingsDocument[],
  kind: 'file' | 'drop-in',
  warnings: Warning[],
): KubeletLayer[] {
  const apart = numberingNamesakes();
  const layers = readAll(found, ({ document, format }) =>
    format
      ? apart(format.name, format.read(document, warnings))
      : [{ kind, edits: editsIn(document, warnings), isWhole: isConfigz(document) }],
  );
  return withNodeClasses(layers.flat());
}

/** As `--config-dir`: only `.conf` files, in order of name. */
function dropInLayers(folder: string, files: Files, warnings: Warning[]): KubeletLayer[] {
  const paths = pathsBelow(folder, files, /\.(conf|ya?ml|json)$/);
  const dropIns = paths.filter((path) => path.endsWith('.conf'));
  const remedy = 'The kubelet reads only .conf files from a folder. Rename it, or name the file itself.';
  if (dropIns.length === 0) refuse(`the folder "${folder}" has no .conf file`, { remedy });
  for (const file of paths.filter((path) => !path.endsWith('.conf'))) {
    warnings.push(
      warning('kubelet-setting-ignored', 'this file is not a drop-in', { at: { kind: 'file', file }, remedy }),
    );
  }
  return readAll(dropIns, (path) => textLayers(loadText(path, files), 'drop-in', warnings)).flat();
}

function textLayers(file: TextFile, kind: 'file' | 'drop-in', warnings: Warning[]): KubeletLayer[] {
  refuseFailureText(file);
  return holdsFlags(file) ? [flagLayer(file, warnings)] : fileLayers(settingsIn(file, warnings), kind, warnings);
}

function layersOf(given: Input | Document, files: Files, warnings: Warning[]): KubeletLayer[] {
  const [input, group] = typeof given === 'string' && !given.startsWith('--') ? fileAndGroup(given, files) : [given];
  const name = typeof input === 'string' ? input : 'source' in input ? input.source.document.file : input.name;
  return layersOfGroup(everyLayerOf(input, files, warnings), name, group);
}

function everyLayerOf(input: Input | Document, files: Files, warnings: Warning[]): KubeletLayer[] {
  if (typeof input !== 'string') {
    if ('source' in input) return fileLayers(settingsAmong([input], warnings), 'file', warnings);
  } else if (isPreset(input)) return [presetLayer(input)];
  else if (input.startsWith('--')) return [flagLayer({ name: '--kubelet', text: input }, warnings)];
  else if (files.kind(input) === 'folder') return dropInLayers(input, files, warnings);
  else if (files.kind(input) === undefined) {
    const names = KUBELET_PRESETS.map(({ name }) => name);
    const meant = /^rke2?$/i.test(input) ? 'k3s' : nearest(input, names);
    if (instanceTypeNamed(input)) refuse(`${quote(input)} is an instance type`, { remedy: 'Give it as --machine.' });
    const remedy = meant
      ? `Did you mean "${meant}"?`
      : `Check the path. The presets are ${names.join(', ')}; repeat the option to combine them.`;
    refuse(`${quote(input)} is neither a file nor a kubelet preset`, { remedy });
  }
  return textLayers(loadText(input, files), 'file', warnings);
}

/** Presets, files, folders of drop-ins, or configurations that are already parsed. */
export const readKubeletLayers = (
  inputs: readonly (Input | Document)[],
  files: Files,
  warnings: Warning[],
): KubeletLayer[] => readAll(inputs, (input) => layersOf(input, files, warnings)).flat();

/** Kubelet settings with only the fields and flags that cgplan reads. */
import type { TextFile } from '../../model/files.js';
import { shellWord } from '../../util/shell.js';
import { kubeletArguments } from '../kubelet/command-line.js';
import { isConfigz } from '../kubelet/configuration.js';
import { type SettingsDocument, settingsIn } from '../kubelet/documents.js';
import { READ_FIELDS } from '../kubelet/fields.js';
import { asRead, flagsOfWords } from '../kubelet/flags.js';
import { editsOfSet } from '../kubelet/overrides.js';
import { holdsFlags } from '../kubelet/read.js';
import type { Document } from '../text/documents.js';
import { dumpYaml } from '../text/yaml.js';
import { fieldsNamed, kept } from './shape.js';

function prunedFlags(file: TextFile): string[] {
  return flagsOfWords(kubeletArguments(file, []).words)
    .flatMap(asRead)
    .map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${shellWord(value)}`));
}

/** For flags that are given in the place of a file's name. Empty if none is read. */
export const prunedCommandLine = (text: string): string => prunedFlags({ name: '--kubelet', text }).join(' ');

/** Of `PATH=VALUE` settings. */
export const prunedSettings = (assignments: readonly string[]): string[] =>
  assignments.filter((assignment) => editsOfSet(assignment, []).length > 0);

export function prunedConfiguration(document: Document): object {
  const fields = kept(document.value, fieldsNamed(READ_FIELDS)) as object;
  if (isConfigz(document)) return { kubeletconfig: fields };
  return { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', ...fields };
}

export function prunedKubelet(file: TextFile): string {
  if (!holdsFlags(file)) return dumpYaml(settingsIn(file, []).map(prunedDocument));
  const flags = prunedFlags(file);
  // A whole command stays one, since it tells that there is no --config.
  if (kubeletArguments(file, []).isCommand)
    return `${['kubelet', ...(flags.length > 0 ? flags : ['--v=0'])].join(' \\\n  ')}\n`;
  return `${flags.join('\n') || 'KUBELET_ARGS='}\n`;
}

export const prunedDocument = ({ document, format }: SettingsDocument): unknown =>
  format ? format.prune(document) : prunedConfiguration(document);

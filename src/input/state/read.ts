/** What `--state` takes: checkpoints, device assignments, pod lists and captures, told apart by their content. */

import { readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Files, Input, TextFile } from '../../model/files.js';
import type { Source } from '../../model/source.js';
import type { Workload } from '../../pod/workload.js';
import { scalarText } from '../../util/values.js';
import { readObjects } from '../manifests/objects.js';
import { refuseFailure, refuseFailureText } from '../server-errors.js';
import { type Document, documentAt, parseDocuments } from '../text/documents.js';
import { MAX_FILE_BYTES } from '../text/limits.js';
import { loadText, pathsBelow, textOfBytes } from '../text/load.js';
import { isArchive, membersOfArchive, membersOfFolder, refuseEmptyCapture } from './archive.js';
import { type Capture, readCapture } from './capture.js';
import {
  type CpuCheckpoint,
  type MemoryCheckpoint,
  type Pasted,
  readCpuCheckpoint,
  readMemoryCheckpoint,
} from './checkpoints.js';
import { type DeviceState, readDeviceCheckpoint, readPodResources } from './devices.js';

export const GIVE_SETTINGS = 'Give them with --kubelet, as from: kubectl get --raw /api/v1/nodes/NODE/proxy/configz';

export interface LiveState {
  readonly capture?: Capture;
  readonly cpu?: Pasted<CpuCheckpoint>;
  readonly memory?: Pasted<MemoryCheckpoint>;
  readonly devices?: DeviceState;
  /** Absent if no pod list was given, which is not the same as an empty one. */
  readonly workloads?: readonly Workload[];
  readonly warnings: readonly Warning[];
}

type Part = Omit<LiveState, 'warnings'>;

const KINDS = 'Give cpu_manager_state, memory_manager_state, kubelet_internal_checkpoint, a list of pods or a capture.';
const STATE_NAMES = /^(cpu|memory)_manager_state$|^kubelet_internal_checkpoint$|\.(json|ya?ml)$/;
const TITLES = {
  capture: 'capture',
  cpu: 'CPU checkpoint',
  memory: 'memory checkpoint',
  devices: 'list of devices',
} as const;

/** A checkpoint has no final newline, so after `cat` the next prompt stands on its line. */
const GLUED_PROMPT = /("(?:dataC|c|C)hecksum": ?\d{1,20}\s{0,2}\})[^\s{,\]}].*$/gm;

/** Undefined for a list of pods. */
export function partOfDocument(document: Document): Part | undefined {
  refuseFailure(document);
  const field = (...path: string[]): Document => documentAt(document, ...path);
  if (field('defaultCpuSet').value !== undefined) return { cpu: readCpuCheckpoint(document) };
  if (field('machineState').value !== undefined) return { memory: readMemoryCheckpoint(document) };
  if (field('Data', 'PodDeviceEntries').value !== undefined) return { devices: readDeviceCheckpoint(document) };
  const pods = [field('podResources'), field('pod_resources')].find(({ value }) => Array.isArray(value));
  if (pods) return { devices: readPodResources(pods) };
  if (/^(?:Pod|Event)$|List$/.test(scalarText(field('kind').value)) || Array.isArray(field('items').value))
    return undefined;
  return refuse("this is not part of a node's state", { at: document.source, remedy: KINDS });
}

/** A list of other things must not pass for an empty list of pods, which would say that every pod has ended. */
function podListOf(documents: readonly Document[], warnings: Warning[]): Part[] {
  if (documents.length === 0) return [];
  const { workloads } = readObjects(documents, warnings);
  const filled = documents.find((document) => documentAt(document, 'items', 0).value !== undefined);
  if (filled && workloads.length === 0) refuse('this list has no pods', { at: filled.source, remedy: KINDS });
  return [{ workloads }];
}

function partsOfDocuments(documents: readonly Document[], warnings: Warning[]): Part[] {
  const parts = readAll(documents, partOfDocument);
  const objects = documents.filter((_, i) => parts[i] === undefined);
  return [...parts.flatMap((part) => part ?? []), ...podListOf(objects, warnings)];
}

export const documentsOfState = ({ name, text }: TextFile, warnings: Warning[]): Document[] =>
  parseDocuments({ name, text: text.replace(GLUED_PROMPT, '$1') }, warnings);

function partsOfText({ name, text }: TextFile, warnings: Warning[]): Part[] {
  refuseFailureText({ name, text });
  const documents = documentsOfState({ name, text }, warnings);
  if (documents.length === 0) refuse('there is nothing in it', { at: { kind: 'file', file: name }, remedy: KINDS });
  return partsOfDocuments(documents, warnings);
}

function partsOfCapture(capture: Capture, warnings: Warning[]): Part[] {
  const at: Source = { kind: 'file', file: capture.name };
  const lacks = (what: string, remedy: string): void => {
    warnings.push(warning('capture-incomplete', `the capture has no ${what}`, { at, remedy }));
  };
  if (capture.withheld) lacks(`settings from ${capture.withheld}, which may hold a credential`, GIVE_SETTINGS);
  else if (capture.kubelet.length === 0) lacks('kubelet settings', GIVE_SETTINGS);
  if (!capture.kubernetes)
    lacks('version of the kubelet', 'If the node does not run the default one, give --kubernetes.');
  if (capture.runtime && !capture.runtime.includes('@')) {
    lacks(
      `version of ${capture.runtime.split('/').at(-1)}`,
      `If it is not a recent one, give --runtime ${capture.runtime}@VERSION.`,
    );
  }
  return [{ capture, ...Object.assign({}, ...capture.checkpoints.flatMap((file) => partsOfText(file, warnings))) }];
}

function partsOf(input: Input | Document, files: Files, warnings: Warning[]): Part[] {
  if (typeof input !== 'string' && 'source' in input) return partsOfDocuments([input], warnings);
  const kind = typeof input === 'string' ? files.kind(input) : undefined;
  if (typeof input !== 'string' || kind === undefined) return partsOfText(loadText(input, files), warnings);
  if (kind === 'file') {
    const [name, bytes] = [input === '-' ? '<stdin>' : input, files.read(input, MAX_FILE_BYTES)];
    if (bytes.length === 0 && /\.(t?gz|tar)$/.test(name)) refuseEmptyCapture(name);
    if (isArchive(bytes)) return partsOfCapture(readCapture(name, membersOfArchive(name, bytes)), warnings);
    return partsOfText(textOfBytes(name, bytes), warnings);
  }
  const members = membersOfFolder(input, files);
  if (members) return partsOfCapture(readCapture(input, members), warnings);
  const paths = pathsBelow(input, files, STATE_NAMES);
  if (paths.length === 0) refuse(`the folder "${input}" holds no state of a node`, { remedy: KINDS });
  return readAll(paths, (path) => partsOf(path, files, warnings)).flat();
}

/** Undefined if there are no inputs. A file that is given beside a capture takes the place of the capture's own. */
export function readLiveState(inputs: readonly (Input | Document)[], files: Files): LiveState | undefined {
  if (inputs.length === 0) return undefined;
  const warnings: Warning[] = [];
  const parts = readAll(inputs, (input) => partsOf(input, files, warnings)).flat();
  const [captures, others] = [parts.filter((part) => part.capture), parts.filter((part) => !part.capture)];
  for (const [key, title] of Object.entries(TITLES)) {
    if ((key === 'capture' ? captures : others.filter((part) => key in part)).length < 2) continue;
    refuse(`the state has more than one ${title}`, {
      at: { kind: 'flag', flag: '--state' },
      remedy: 'Give the files of one node, once each.',
    });
  }
  const lists = parts.flatMap(({ workloads }) => (workloads ? [workloads] : []));
  return {
    ...Object.assign({}, ...captures, ...others),
    ...(lists.length > 0 && { workloads: lists.flat() }),
    warnings,
  };
}

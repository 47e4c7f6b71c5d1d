/**
 * The three formats that both checkpoints come in: `plain` (CPU v2, memory v1), `pods`, which adds pod entries (CPU v3,
 * memory v2), and `data`, a complete plain file followed by the `pods` fields as one string (CPU v4, memory v3).
 */
import type { TextFile } from '../../../model/files.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import { Json, Unreadable } from './go-json.js';
import { checksum, jsonText } from './go-text.js';
import { type Manager, refuseLoad } from './refusals.js';

/** One manager's fields. `withPods` says whether the format has pod entries. */
export interface Codec<Content> {
  readonly manager: Manager;
  /** Upstream's name for the `data` format. */
  readonly dataVersion: string;
  /** The JSON members before the checksum, without braces. */
  members(content: Content, withPods: boolean): string;
  dump(content: Content, withPods: boolean): string;
  read(json: Json, withPods: boolean): Content;
}

const CORRUPTED = 'checkpoint is corrupted';

const dataChecksum = (data: string): number => checksum(`(string)${data}`);

/** `moreData` is members for the end of the `data` payload, each with its leading comma. */
export function writeCheckpoint<Content>(
  codec: Codec<Content>,
  content: Content,
  { release, gates }: KubeletConfig,
  moreData: string = '',
): TextFile {
  const hasData = release.rules.checkpointsHaveData;
  const withPods = gates.PodLevelResourceManagers && !hasData;
  let members = `${codec.members(content, withPods)},"checksum":${checksum(codec.dump(content, withPods))}`;
  if (hasData) {
    const data = `{${codec.members(content, true)}${moreData}}`;
    members += `,"data":${jsonText(data)},"dataChecksum":${dataChecksum(data)}`;
  }
  return { name: `${codec.manager}_manager_state`, text: `{${members}}` };
}

function orError<Content>(read: () => Content): Content | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

function readData<Content>(codec: Codec<Content>, json: Json, withPods: boolean): Content | Unreadable {
  const content = orError(() => {
    const data = json.field('data').text();
    if (json.field('dataChecksum').count() !== dataChecksum(data)) throw new Unreadable(CORRUPTED);
    const parsed = orError(() => codec.read(Json.parse(data), withPods));
    if (!(parsed instanceof Unreadable)) return parsed;
    throw new Unreadable(`failed to deserialize ${codec.manager} manager checkpoint data: ${parsed.message}`);
  });
  if (!(content instanceof Unreadable)) return content;
  return new Unreadable(`could not load ${codec.dataVersion} checkpoint: ${content.message}`);
}

function readVerified<Content>(codec: Codec<Content>, json: Json, withPods: boolean, trustsZero: boolean): Content {
  const content = codec.read(json, withPods);
  const stated = json.field('checksum').count();
  if ((stated === 0 && trustsZero) || stated === checksum(codec.dump(content, withPods))) return content;
  throw new Unreadable(CORRUPTED);
}

interface Reading<Content> {
  /** A plain file whose checksum is 0 is not verified. */
  readonly trustsZero: boolean;
  /** A last try for a file that is not in the plain format. It gets, and may throw, that format's error. */
  readonly older?: (json: Json, error: Unreadable) => Content;
}

/** Tries the formats that this kubelet knows, newest first, and stops the kubelet if none fits. */
export function readCheckpoint<Content>(
  codec: Codec<Content>,
  file: TextFile,
  { release, gates }: KubeletConfig,
  { trustsZero, older }: Reading<Content>,
): Content {
  const knowsData = release.rules.checkpointsHaveData;
  const keepsPods = gates.PodLevelResourceManagers;
  const content = orError(() => {
    const json = Json.parse(file.text);
    if (knowsData && !(json.field('data').isAbsent && json.field('dataChecksum').isAbsent)) {
      return readData(codec, json, keepsPods);
    }
    if (knowsData || keepsPods) {
      const withPods = orError(() => readVerified(codec, json, true, false));
      if (!(withPods instanceof Unreadable)) return keepsPods ? withPods : codec.read(json, false);
    }
    const plain = orError(() => readVerified(codec, json, false, trustsZero));
    return plain instanceof Unreadable && older ? older(json, plain) : plain;
  });
  return content instanceof Unreadable ? refuseLoad(codec.manager, file, content.message) : content;
}

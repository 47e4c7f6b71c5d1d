/** A capture's members, from its archive or from the folder that it unpacks to. Nothing is ever written. */
import { posix } from 'node:path';
import { parseTar } from 'nanotar';
import { refuse } from '../../model/diagnostic.js';
import type { Files, TextFile } from '../../model/files.js';
import { printBytes } from '../../model/units.js';
import { MAX_CAPTURE_BYTES } from '../text/limits.js';
import { textOfBytes } from '../text/load.js';

/** By file name. */
export type Members = ReadonlyMap<string, TextFile>;

const CAPTURE_FOLDER = 'cgplan-capture';
export const MANIFEST = 'capture.txt';
export const CAPTURE_AGAIN = 'Make it again with the script that `cgplan capture` prints, and copy it as binary.';

const MAX_MEMBERS = 1000;
const TAR_MAGIC_OFFSET = 257;
/** How far into a file a message printed before the archive is looked for. */
const MAX_PREAMBLE = 2000;

const gzipStartsAt = (bytes: Uint8Array, at: number): boolean =>
  bytes[at] === 0x1f && bytes[at + 1] === 0x8b && bytes[at + 2] === 8;

const isTar = (bytes: Uint8Array): boolean =>
  String.fromCharCode(...bytes.subarray(TAR_MAGIC_OFFSET, TAR_MAGIC_OFFSET + 5)) === 'ustar';

/** kubectl and login banners can print a line before the script's output. */
const gzipStart = (bytes: Uint8Array): number =>
  bytes.subarray(0, MAX_PREAMBLE).findIndex((_, at) => gzipStartsAt(bytes, at));

export const isArchive = (bytes: Uint8Array): boolean => isTar(bytes) || gzipStart(bytes) >= 0;

function unpack(name: string, bytes: Uint8Array, files: Files): Uint8Array {
  if (isTar(bytes)) return bytes;
  const at = { kind: 'file', file: name } as const;
  if (!files.gunzip)
    refuse('compressed archives cannot be read here', { at, remedy: 'Unpack it, and give the folder.' });
  try {
    return files.gunzip(bytes.subarray(gzipStart(bytes)), MAX_CAPTURE_BYTES);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    const tooLarge = 'code' in error && error.code === 'ERR_BUFFER_TOO_LARGE';
    const fault = tooLarge ? `unpacks to more than ${printBytes(MAX_CAPTURE_BYTES)}` : `is damaged (${error.message})`;
    return refuse(`the archive ${fault}`, { at, remedy: CAPTURE_AGAIN });
  }
}

export function membersOfArchive(name: string, bytes: Uint8Array, files: Files): Members {
  // The parser reads a whole buffer, whatever part of it a view covers.
  const tar = new Uint8Array(unpack(name, bytes, files));
  try {
    const members = new Map<string, TextFile>();
    for (const { name: path, type, data = new Uint8Array() } of parseTar(tar)) {
      const { dir, base } = posix.parse(path);
      if (type !== 'file' || posix.basename(dir) !== CAPTURE_FOLDER || members.size >= MAX_MEMBERS) continue;
      members.set(base, textOfBytes(`${name}/${base}`, data));
    }
    return members;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return refuse('the archive is cut short', { at: { kind: 'file', file: name }, remedy: CAPTURE_AGAIN });
  }
}

/** Undefined if the folder is not an unpacked capture. */
export function membersOfFolder(path: string, files: Files): Members | undefined {
  const folder = [path, posix.join(path, CAPTURE_FOLDER)].find((own) => files.kind(posix.join(own, MANIFEST)));
  if (folder === undefined) return undefined;
  const paths = files.list(folder).map((name) => posix.join(folder, name));
  const member = (own: string): [string, TextFile] => [
    posix.basename(own),
    textOfBytes(own, files.read(own, MAX_CAPTURE_BYTES)),
  ];
  return new Map(
    paths
      .filter((own) => files.kind(own) === 'file')
      .slice(0, MAX_MEMBERS)
      .map(member),
  );
}

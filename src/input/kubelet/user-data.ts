/** A cloud machine's user data, as documents: MIME parts, Bottlerocket's TOML, or a call of EKS's bootstrap script. */

import { parse, TomlError } from 'smol-toml';
import { refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import type { FieldPath, Position } from '../../model/source.js';
import { isMap } from '../../util/values.js';
import { type Document, documentAt, parseDocuments } from '../text/documents.js';
import { TOO_DEEP } from '../text/expand.js';
import { MAX_COMMAND_LINE, MAX_NESTING } from '../text/limits.js';
import { LineIndex } from '../text/line-index.js';
import { boundsOfContent, remedyForDamage } from '../text/pasted.js';
import { commandsOf } from './shell-words.js';

const BOUNDARY = /^Content-Type: *multipart\/\w+;\s*boundary="?([^"\s]+)/im;
const TOML = /^[ \t]*(?:\[ *"?settings\b|settings\.[\w."-]+ *=)/m;
const BOOTSTRAP = /^[^#\n]*\/etc\/eks\/bootstrap\.sh/m;
const OBJECT = /^"?(?:apiVersion|kind)"?:|^\{/m;

export const isUserData = ({ text }: TextFile): boolean =>
  BOUNDARY.test(text) || (!OBJECT.test(text) && (TOML.test(text) || BOOTSTRAP.test(text)));

const blanked = (text: string): string => text.replace(/[^\n]+/g, '');

/** TOML has values that no setting takes, and its dotted keys nest without end. */
function checkValues(document: Document): Document {
  const { value, source: at } = document;
  if (at.path.length > MAX_NESTING)
    refuse(TOO_DEEP, { at: { ...at, path: at.path.slice(0, 3) }, remedy: 'Shorten the key.' });
  if (value instanceof Date || (typeof value === 'number' && !Number.isFinite(value)))
    refuse('no setting takes a date, inf or nan', { at, remedy: 'If it is text, put it in quotes.' });
  const keys = Array.isArray(value) ? value.keys() : isMap(value) ? Object.keys(value) : [];
  for (const key of keys) checkValues(documentAt(document, key));
  return document;
}

function tomlDocument({ name, text: pasted }: TextFile): Document {
  const [start, end] = boundsOfContent(pasted);
  const text = blanked(pasted.slice(0, start)) + pasted.slice(start, end);
  // The parser keeps no positions, so each key is looked for after the one that holds it.
  const lines = new LineIndex(text);
  const locate = (path: FieldPath): Position =>
    lines.positionOf(path.reduce<number>((at, key) => Math.max(at, text.indexOf(`${key}`, at)), 0));
  try {
    const value = parse(text, { integersAsBigInt: 'asNeeded' });
    return checkValues({ value, source: { kind: 'field', document: { file: name, locate }, path: [] } });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the lines around the fault, which may hold a secret.
    const { message, line, column } = error;
    return refuse(message.replace(/\n.*/s, ''), {
      at: { kind: 'file', file: name, position: { line, column } },
      remedy:
        remedyForDamage(text.split('\n')[line - 1] ?? '') ??
        'Correct it. Text needs quotes, and so does a key with a dot in it.',
    });
  }
}

/** The script's flags for the kubelet, as the NodeConfig that would give the same. */
function scriptDocuments({ name, text }: TextFile, warnings: Warning[]): Document[] {
  const index = new LineIndex(text);
  const call = commandsOf(text, (at) => ({ kind: 'file', file: name, position: index.positionOf(at) })).find((words) =>
    words.some((word) => word.text.endsWith('/etc/eks/bootstrap.sh')),
  );
  const mention = text.search(/kubelet/i);
  if (!call && mention >= 0) {
    const at = { kind: 'file', file: name, position: index.positionOf(mention) } as const;
    const remedy = "For the node's real settings, give its /configz reply.";
    warnings.push(
      warning('kubelet-settings-partial', 'what this script does to the kubelet is not read', { at, remedy }),
    );
  }
  if (!call) return [];
  const argument = (flag: string): string | undefined =>
    call[call.findIndex((word) => word.text === flag) + 1 || -1]?.text;
  const config = argument('--use-max-pods') === 'false' ? { maxPods: 110 } : {};
  const flags = argument('--kubelet-extra-args')?.trim() || undefined;
  const value = { apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec: { kubelet: { config, flags } } };
  const position = index.positionOf(text.indexOf('/etc/eks/bootstrap.sh'));
  return [{ value, source: { kind: 'field', document: { file: name, locate: () => position }, path: [] } }];
}

function mimeDocuments({ name, text }: TextFile, boundary: string, warnings: Warning[]): Document[] {
  const [head = '', ...parts] = text.split(`\n--${boundary}`);
  let above = blanked(head);
  return parts.flatMap((part) => {
    const start = part.search(/\n[ \t]*\n|$/);
    const headers = part.slice(0, start);
    const body = { name, text: `${above}\n${blanked(headers)}${part.slice(start)}` };
    above += `\n${blanked(part)}`;
    if (/^Content-Transfer-Encoding: *base64/im.test(headers)) {
      const position = { line: body.text.search(/[^\n]/) + 1 };
      refuse('this part is in base64', { at: { kind: 'file', file: name, position }, remedy: 'Decode it.' });
    }
    return /application\/node\.eks\.aws/i.test(headers)
      ? parseDocuments(body, warnings)
      : scriptDocuments(body, warnings);
  });
}

const MAX_PARTS = 100;

export function userDataDocuments(file: TextFile, warnings: Warning[]): Document[] {
  const { name, text } = file;
  const boundary = BOUNDARY.exec(text)?.[1];
  if (text.length > MAX_COMMAND_LINE || (boundary && text.split(`\n--${boundary}`).length > MAX_PARTS)) {
    const message = `user data may have at most ${MAX_COMMAND_LINE} characters and ${MAX_PARTS} parts`;
    refuse(message, { at: { kind: 'file', file: name } });
  }
  if (boundary) return mimeDocuments(file, boundary, warnings);
  if (OBJECT.test(text)) return parseDocuments(file, warnings);
  return TOML.test(text) ? [tomlDocument(file)] : scriptDocuments(file, warnings);
}

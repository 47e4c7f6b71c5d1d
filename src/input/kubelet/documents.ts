/** Finds the settings among documents: KubeletConfigurations, and those of any other format. */

import { refuse, type Warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { nearest } from '../../model/suggest.js';
import { describeDocument, quote } from '../../util/values.js';
import { refuseFailure } from '../server-errors.js';
import { type Document, documentAt, parseDocuments } from '../text/documents.js';
import { ACCEPTED, KIND, unwrap, valueAt } from './configuration.js';
import type { SettingsFormat } from './formats/format.js';
import { settingsFormatOf } from './formats/formats.js';
import { isUserData, userDataDocuments } from './user-data.js';

export interface SettingsDocument {
  readonly document: Document;
  /** A KubeletConfiguration has none. */
  readonly format?: SettingsFormat;
}

function settingsOf(document: Document, warnings: Warning[]): SettingsDocument[] {
  refuseFailure(document);
  const items = valueAt(document, 'items');
  if (Array.isArray(items)) return items.flatMap((_, at) => settingsOf(documentAt(document, 'items', at), warnings));
  // `gcloud` and `az` list node pools as a bare array.
  const listed = Array.isArray(document.value) ? document.value.map((_, at) => documentAt(document, at)) : [];
  if (listed.some(settingsFormatOf)) return listed.flatMap((item) => settingsOf(item, warnings));
  const format = settingsFormatOf(document);
  return format ? [{ document, format }] : unwrap(document, warnings).map((inner) => ({ document: inner }));
}

/** Other objects, such as the rest of a kubeadm file, are passed over. Throws if there is nothing else. */
export function settingsAmong(documents: readonly Document[], warnings: Warning[]): SettingsDocument[] {
  const found = documents.flatMap((document) => settingsOf(document, warnings));
  const [first] = documents;
  if (found.length > 0 || !first) return found;
  const kind = valueAt(first, 'kind');
  const guess = typeof kind === 'string' ? nearest(kind, [KIND]) : undefined;
  const what = typeof kind === 'string' ? `an object of kind ${quote(kind)}` : describeDocument(first.value);
  return refuse(`there are no kubelet settings here, only ${what}`, {
    at: first.source,
    remedy: guess ? `Did you mean "${guess}"?` : ACCEPTED,
  });
}

export function settingsIn(file: TextFile, warnings: Warning[]): SettingsDocument[] {
  const isWrapped = isUserData(file);
  const documents = (isWrapped ? userDataDocuments : parseDocuments)(file, warnings);
  if (documents.length === 0)
    refuse(isWrapped ? 'this user data has no NodeConfig' : 'there is nothing in it', {
      at: { kind: 'file', file: file.name },
      remedy: ACCEPTED,
    });
  return settingsAmong(documents, warnings);
}

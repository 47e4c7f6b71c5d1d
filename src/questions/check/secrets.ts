/** A fixture is committed, and what Helm or kubectl pipes in often has Secrets, which play no part in it. */
import { objectsOf } from '../../input/manifests/lists.js';
import { DocumentReader } from '../../input/text/documents.js';
import type { TextFile } from '../../model/files.js';

const asJson = (value: unknown): string =>
  JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? Number(item) : item), 2);

/** Documents without a Secret keep their text; of a List that has one, the other items are kept. */
export function withoutSecrets(file: TextFile): string {
  const reader = new DocumentReader(file);
  let hasSecrets = false;
  const texts = [...reader.spans()].flatMap((span) => {
    const document = reader.read(span, []);
    if (!document) return [];
    const objects = [...objectsOf(document)].flatMap((object) => ('severity' in object ? [] : [object]));
    const others = objects.filter(({ kind }) => kind !== 'Secret');
    if (others.length === objects.length) return [file.text.slice(span.start, span.end).replace(/\n?$/, '\n')];
    hasSecrets = true;
    return others.map(({ document: { value } }) => `${asJson(value)}\n`);
  });
  return hasSecrets ? ['# Secrets were left out.\n', ...texts].join('---\n') : file.text;
}

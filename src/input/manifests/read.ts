import { InputError, type Problem, type Warning, warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { type Document, eachDocument } from '../text/documents.js';
import { attempt } from './attempt.js';
import { type Manifests, readObjects } from './objects.js';

export type { Manifests } from './objects.js';

/** Throws one InputError with the faults of all the files. `takes` may claim a document for the caller. */
export function readManifests(files: readonly TextFile[], takes?: (document: Document) => boolean): Manifests {
  const warnings: Warning[] = [];
  const problems: Problem[] = [];
  let isEmpty = true;
  function* documents(): Generator<Document> {
    for (const file of files) {
      for (const document of eachDocument(file, warnings, problems)) {
        isEmpty = false;
        if (!takes || attempt(problems, () => takes(document)) === false) yield document;
      }
    }
  }
  const manifests = attempt(problems, () => readObjects(documents(), warnings));
  if (!manifests || problems.length > 0) throw new InputError(problems);
  const [first] = files;
  if (first && isEmpty) {
    const remedy = 'If a command wrote them, see whether it failed.';
    warnings.push(
      warning('manifests-empty', 'the manifests are empty', { at: { kind: 'file', file: first.name }, remedy }),
    );
  }
  return manifests;
}

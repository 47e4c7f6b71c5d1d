/** Tells a Helm chart's values from the manifests that may be named beside them. */
import type { Problem } from '../../model/diagnostic.js';
import type { Files, Input } from '../../model/files.js';
import { isMap } from '../../util/values.js';
import { isPasted } from '../pasted/read.js';
import { failureInText } from '../server-errors.js';
import { isSummary } from '../usage/snapshots.js';
import { eachDocument } from './documents.js';
import { loadText } from './load.js';

/** Of an object, a reply or a scenario. `kind` is not one, since many charts have such a value. */
const OTHERS_KEYS = ['apiVersion', 'metadata', 'items', 'kubeletconfig', 'clientVersion', 'steps'];

/** A file with one map that is nothing else, or with comments alone. A blank one is the trace of a command that failed. */
export function isValuesFile(input: Input, files: Files): boolean {
  if (typeof input !== 'string' || !/\.(ya?ml|json)$/i.test(input) || files.kind(input) !== 'file') return false;
  const file = loadText(input, files);
  if (
    !/\S/.test(file.text) ||
    /^(?:apiVersion|\{\s*"apiVersion"):/m.test(file.text) ||
    isPasted(file.text) ||
    failureInText(file)
  )
    return false;
  const problems: Problem[] = [];
  const [first, second] = eachDocument(file, [], problems);
  const { value = {} } = first ?? {};
  return (
    problems.length === 0 &&
    !second &&
    isMap(value) &&
    !OTHERS_KEYS.some((key) => key in value) &&
    !(first && isSummary(first))
  );
}

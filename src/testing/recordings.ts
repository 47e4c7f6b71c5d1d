import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** The cases of `fixtures/recordings/NAME.jsonl.gz`, or every `stride`th of them. */
export const recordedCases = (name: string, stride = 1) =>
  gunzipSync(readFileSync(`fixtures/recordings/${name}.jsonl.gz`))
    .toString()
    .trim()
    .split('\n')
    .filter((_, index) => index % stride === 0)
    .map((line) => JSON.parse(line));

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { machineFromDocument } from '../../input/machine/read.js';
import { documentOf } from '../../input/text/documents.js';
import { Topology } from '../topology.js';

const RECORDINGS = new URL('../../../fixtures/recordings/', import.meta.url);

export const recordedLines = (name: string) =>
  gunzipSync(readFileSync(new URL(`allocator/${name}.jsonl.gz`, RECORDINGS)))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const topologies = new Map<string, Topology>();

export function recordedTopology(path: string): Topology {
  if (!topologies.has(path)) {
    const info = JSON.parse(readFileSync(new URL(path, RECORDINGS), 'utf8'));
    topologies.set(path, Topology.of(machineFromDocument(documentOf(info, path), [])));
  }
  return topologies.get(path)!;
}

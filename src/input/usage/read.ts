/** Measured usage, from any mix of the files in which people have it. */
import { InputError, readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Files, Input, TextFile } from '../../model/files.js';
import { firstFew } from '../../model/phrases.js';
import { objectsOf } from '../manifests/lists.js';
import { refuseFailureText } from '../server-errors.js';
import { parseDocuments } from '../text/documents.js';
import { bytesAt, loadText, pathsBelow, textOfBytes } from '../text/load.js';
import { isExposition, metricLines } from './exposition.js';
import { isGrafana, readGrafana } from './grafana.js';
import { identified, isUsageMetric, measureNamed, type Reading, sampleOf, type Unlabelled } from './measures.js';
import { liftPoints } from './points.js';
import { isReply, readReply } from './replies.js';
import { isSummary, isTop, readPodMetrics, readSummary, readTop } from './snapshots.js';
import { type Usage, usageOf } from './usage.js';

export interface Notes {
  readonly warnings: Warning[];
  readonly assumptions: string[];
}

const SOURCES =
  "Give a Prometheus URL or its saved reply, Grafana's CSV, a cAdvisor scrape, stats/summary, PodMetrics or kubectl top.";

export const isUrl = (input: Input): input is string => typeof input === 'string' && /^https?:\/\//i.test(input);

function readScrape(file: TextFile): Reading[] {
  return [...metricLines(file, isUsageMetric)].flatMap(({ name, labels, time = Number.NaN, value }) => {
    const measure = measureNamed(name, labels);
    return measure ? sampleOf(measure, labels, time, value) : [];
  });
}

function ofQuery(series: readonly Unlabelled[], file: string, { assumptions }: Notes): Reading[] {
  const at = { kind: 'file', file } as const;
  const readings = identified(series, file, assumptions);
  const names = [...new Set(series.map(({ labels }) => labels.__name__ ?? ''))];
  if (series.length > 0 && readings.length === 0 && !names.some(isUsageMetric))
    refuse(`sizes do not follow from ${firstFew(names, 3)}`, {
      at,
      remedy: 'Query container_cpu_usage_seconds_total and container_memory_working_set_bytes.',
    });
  if (readings.length > 0 && readings.every(({ measure, labels }) => !labels.pod && !measure.endsWith('Owner')))
    refuse('no series here has the label "pod"', { at, remedy: 'Query with max by (namespace, pod, container).' });
  return readings;
}

function readStructured(name: string, bytes: Uint8Array, notes: Notes): Reading[] {
  const { rest, lists } = liftPoints(name, bytes);
  return parseDocuments(rest, notes.warnings).flatMap((document) => {
    if (isReply(document)) return ofQuery(readReply(document, lists), name, notes);
    if (isSummary(document)) return readSummary(document);
    return [...objectsOf(document)].flatMap((object) => {
      if ('kind' in object && object.kind === 'PodMetrics') return readPodMetrics(object.document);
      if ('severity' in object && object.message.startsWith('this is the ')) throw new InputError([object]);
      const what = 'kind' in object ? `a ${object.kind} is` : 'this is';
      return refuse(`${what} no measurement of containers`, { at: document.source, remedy: SOURCES });
    });
  });
}

function readFile(file: TextFile, notes: Notes): Reading[] {
  const { name, text } = file;
  const at = { kind: 'file', file: name } as const;
  if (/^\s*[{[]/.test(text)) return readStructured(name, new TextEncoder().encode(text), notes);
  if (isGrafana(text)) return ofQuery(readGrafana(file), name, notes);
  if (isExposition(text)) return readScrape(file);
  refuseFailureText(file);
  if (isTop(text)) return readTop(file);
  if (/^\s*(?:kind|pods) *:|^\s*\{/m.test(text.slice(0, 4096)) || /^kind *:/m.test(text))
    return readStructured(name, new TextEncoder().encode(text), notes);
  return refuse(/\S/.test(text) ? 'this is no usage that cgplan knows' : 'there is nothing in it', {
    at,
    remedy: SOURCES,
  });
}

/** A reply as a server wrote it can be hundreds of megabytes, and never becomes text. */
function readInput(input: Input, name: string, files: Files, notes: Notes): Reading[] {
  if (typeof input === 'string' && /^[^/]*(@|:\d+(\/|$))/.test(input) && !files.kind(input))
    refuse('a source of usage is neither a file nor a URL', { remedy: 'Begin a URL with http:// or https://.' });
  if (typeof input !== 'string' || files.kind(input) !== 'file') return readFile(loadText(input, files), notes);
  const bytes = bytesAt(input, files);
  const isPlainJson = /^\{\s*"/.test(String.fromCharCode(...bytes.subarray(0, 16)));
  return isPlainJson ? readStructured(name, bytes, notes) : readFile(textOfBytes(name, bytes), notes);
}

export function readUsage(inputs: readonly Input[], files: Files, notes: Notes): Usage {
  if (inputs.some(isUrl))
    refuse('a URL of usage has not been fetched', { remedy: 'Pass the options through fetchUsage.' });
  const each = inputs.flatMap((input): Input[] =>
    typeof input === 'string' && files.kind(input) === 'folder' ? pathsBelow(input, files, /./) : [input],
  );
  const readings = readAll(each, (input) => {
    const name = typeof input !== 'string' ? input.name : input === '-' ? '<stdin>' : input;
    const found = readInput(input, name, files, notes);
    if (found.length === 0) {
      const remedy = 'Check the query, the range of time and the tenant. A scrape must be of /metrics/cadvisor.';
      notes.warnings.push(warning('usage-empty', 'it holds no usage', { at: { kind: 'file', file: name }, remedy }));
    }
    return found;
  });
  return usageOf(readings.flat());
}

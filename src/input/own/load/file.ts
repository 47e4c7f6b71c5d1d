import * as z from 'zod';
import type { Warning } from '../../../model/diagnostic.js';
import type { TextFile } from '../../../model/files.js';
import type { Load, LoadEntry, RequestLoad, VolumeLoad } from '../../../model/load.js';
import { below } from '../../../model/source.js';
import { quote } from '../../../util/values.js';
import { decode, reject } from '../../text/decode.js';
import { parseDocument } from '../../text/documents.js';
import { MAX_LOAD_PROCESSES, MAX_LOAD_THREADS } from '../../text/limits.js';
import { fromText, mapOf, optional, text } from '../../text/schemas.js';
import { countUpTo, delay, growingCount, growingSize, mapOr, requestRate, span } from './figures.js';
import { requestLoad } from './overrides.js';

const VERSION = '1';

export const threadCount = countUpTo(MAX_LOAD_THREADS);
export const arrivalPattern = z.enum(['even', 'random']);

const requests = z
  .strictObject({
    perRequest: span.describe('CPU time of one request, such as 20ms.'),
    rate: optional(requestRate).describe('Requests in a unit of time, such as 50/s.'),
    every: optional(span).describe('Instead of rate: the time between batches.'),
    batch: optional(threadCount).describe('Requests that arrive together; 1 by default.'),
    arrivals: optional(arrivalPattern).describe(
      'even by default. random is a seeded Poisson process, as from many clients.',
    ),
  })
  .transform(
    (stated, context) =>
      requestLoad(stated) ??
      reject(context, 'requests need exactly one of "rate" and "every"', 'Write rate: 50/s, or every: 250ms.'),
  );

const busy = fromText((typed, context) =>
  typed === 'busy'
    ? ('busy' as const)
    : reject(context, `${quote(typed)} is not a CPU load`, 'Write busy, or {perRequest: 20ms, rate: 50/s}.'),
);

const systemFields = {
  memory: optional(growingSize).describe('Anonymous memory. Like each amount, one figure or {start, growth, max}.'),
  disk: optional(growingSize).describe('Bytes in the writable layer and logs.'),
  files: optional(growingCount).describe('Inodes in the writable layer and logs.'),
  pids: optional(growingCount).describe('Further processes that take only a pid.'),
};

const container = z.strictObject({
  startAt: optional(delay).describe('When the load first begins.'),
  threads: optional(threadCount).describe('Threads that do the CPU work; 1 by default.'),
  cpu: optional(mapOr<'busy' | RequestLoad>(requests, busy)).describe(
    'busy, for a loop on every thread; or requests, which queue for a thread.',
  ),
  processes: optional(countUpTo(MAX_LOAD_PROCESSES)).describe(
    'How many share the memory equally, which matters with singleProcessOOMKill.',
  ),
  ...systemFields,
  pageCache: optional(growingSize).describe('Files read once: reclaimed first, and outside the working set.'),
  activePageCache: optional(growingSize).describe(
    'Files read again and again: reclaimed second, and inside the working set.',
  ),
  volumes: optional(mapOf(growingSize)).describe('What it writes to each emptyDir, by name.'),
  shutdown: optional(delay).describe('Time from SIGTERM to exit; 0 by default.'),
});

const version = z.unknown().transform((value, context) => {
  if (value === undefined)
    return reject(context, '"version" is missing', `A load file starts with version: ${VERSION}.`);
  if (typeof value !== 'object' && String(value) === VERSION) return VERSION;
  return reject(context, 'this version of the load format is not known', `This cgplan reads version ${VERSION}.`);
});

export const loadSchema = z.strictObject({
  $schema: optional(text),
  version,
  duration: optional(span).describe('10m by default.'),
  containers: optional(mapOf(container)).describe(
    'By [NAMESPACE/]POD[/CONTAINER], with globs. Later keys override earlier ones field by field.',
  ),
  system: optional(z.strictObject(systemFields)).describe('Everything outside the pods.'),
});

export function readLoadFile(file: TextFile, warnings: Warning[]): Partial<Load> {
  const document = parseDocument(file, 'a load: version, duration and containers', warnings);
  const { duration, containers = [], system } = decode(loadSchema, document);
  const entries = [...containers].map(([selector, { volumes, ...load }]): LoadEntry => {
    const source = below(document.source, 'containers', selector);
    const written = [...(volumes ?? [])].map(([name, growth]): [string, VolumeLoad] => [
      name,
      { growth, source: below(source, 'volumes', name) },
    ]);
    return { selector, source, load: { ...load, volumes: volumes && new Map(written) } };
  });
  return {
    entries,
    ...(system && { system, systemSource: below(document.source, 'system') }),
    ...(duration !== undefined && { duration, durationSource: below(document.source, 'duration') }),
  };
}

/** Plain `lscpu` and `lscpu -J`: counts, and the CPUs of each NUMA node, but not which CPUs are siblings. */

import * as z from 'zod';
import { CpuSet, MAX_CPUS } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import { range, sum } from '../../../util/numbers.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt } from '../../text/documents.js';
import { optional, text } from '../../text/schemas.js';
import { type Facts, MAX_NODE_ID, sortedIds } from '../description.js';
import { englishName } from './lscpu-languages.js';
import { architectureOf, assignToNode, type Line, PASTE_AGAIN, readCpuLine, readWhole } from './values.js';

/** `name` is in English and lower case, without its colon. */
interface Field extends Line {
  readonly name: string;
  readonly isTranslated: boolean;
}

const IN_ENGLISH = 'Give all of the output of `LC_ALL=C lscpu`.';
const SHAPE = ['on-line cpu(s) list', 'thread(s) per core', 'core(s) per socket', 'socket(s)'];

const jsonFields = z.lazy(() =>
  z.array(z.object({ field: text, data: optional(text), children: optional(z.array(z.unknown())) })),
);

function fieldOf(label: string, value: string, at: Line['at']): Field {
  const typed = label
    .replace(/[:：]$/, '')
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ');
  const name = englishName(typed, value.trim());
  return { name, isTranslated: name !== typed, text: value.trim(), at };
}

/** English output may be filtered, and what it lacks is then guessed. In another language, it may only be unrecognised. */
function checkRecognised(fields: readonly Field[]): void {
  const own = fields.filter(({ name }) => SHAPE.includes(name) || /^(architecture$|numa node)/.test(name));
  const isForeign = fields.some(({ isTranslated }) => isTranslated);
  const missing = ['cpu(s)', ...(isForeign ? SHAPE : [])].find((name) => !fields.some((field) => field.name === name));
  // `kubectl describe node` and `hostnamectl` have an architecture too.
  if (missing === undefined || !own.some(({ name, isTranslated }) => isTranslated || name !== 'architecture')) return;
  refuse(`this is a part of lscpu, or lscpu in a language that is not known: it has no line for "${missing}"`, {
    at: own[0]?.at,
    remedy: IN_ENGLISH,
  });
}

function onlineCpus(fields: readonly Field[], present: number): CpuSet {
  const list = fields.find(({ name }) => name === 'on-line cpu(s) list');
  const cpus = list ? readCpuLine(list, 'the list of online CPUs') : CpuSet.of(range(present));
  if (cpus.isEmpty) refuse('it lists no online CPU', { at: list?.at, remedy: PASTE_AGAIN });
  return cpus;
}

function nodeFacts(fields: readonly Field[], online: CpuSet): Facts {
  const nodeOf = new Map<number, number>();
  const lines = fields.filter(({ name }) => NODE_LINE.test(name));
  if (lines.length > MAX_NODE_ID + 1) refuse(`it lists more than ${MAX_NODE_ID + 1} NUMA nodes`, { at: lines[0]?.at });
  const ids = readAll(lines, (field) => {
    const node = readWhole({ text: field.name.replace(/\D/g, ''), at: field.at }, 'the NUMA node', MAX_NODE_ID);
    assignToNode(nodeOf, node, readCpuLine(field, `NUMA node ${node}`).intersection(online).list(), field.at);
    return node;
  });
  const countField = fields.find(({ name }) => name === 'numa node(s)');
  const count = countField && readWhole(countField, 'the number of NUMA nodes', MAX_NODE_ID + 1);
  if (ids.length === 0) return { nodeCount: count || undefined };
  if (count !== undefined && count !== ids.length) {
    refuse(`it counts ${count} NUMA nodes but lists ${ids.length}`, { at: countField?.at, remedy: PASTE_AGAIN });
  }
  const missing = online.difference(CpuSet.of(nodeOf.keys()));
  if (!missing.isEmpty) refuse(`no NUMA node has CPUs ${missing}`, { at: lines.at(-1)?.at, remedy: PASTE_AGAIN });
  return { nodeOf, nodeIds: sortedIds(ids) };
}

const NODE_LINE = /^numa node\d+ cpu\(s\)$/;

/** As from `lscpu | grep NUMA`. */
const isOnlyNuma = (fields: readonly Field[]): boolean =>
  fields.some(({ name }) => NODE_LINE.test(name)) &&
  !fields.some(({ name, isTranslated }) => isTranslated || SHAPE.includes(name) || name === 'architecture');

/** Without the line that counts the NUMA nodes, a gap in the CPUs is the only sign of one that is missing. */
function numaFacts(fields: readonly Field[]): Facts {
  const lists = fields.filter(({ name }) => NODE_LINE.test(name)).map((field) => readCpuLine(field, 'a NUMA node'));
  const listed = lists.reduce((all, own) => all.union(own));
  if (listed.isEmpty) refuse('it lists no online CPU', { at: fields[0]?.at, remedy: PASTE_AGAIN });
  const isCounted = fields.some(({ name }) => name === 'numa node(s)');
  const cpus = isCounted ? listed : CpuSet.of(range(1 + (listed.list().at(-1) ?? 0)));
  const guesses = isCounted ? [] : [{ topic: 'other', detail: 'no NUMA nodes but those that are listed' } as const];
  return { cpus, guesses, ...nodeFacts(fields, cpus) };
}

function readFields(fields: readonly Field[]): Facts | undefined {
  const all = (name: string): Field[] => fields.filter((field) => field.name === name);
  const [count, again] = all('cpu(s)');
  if (!count && isOnlyNuma(fields)) return numaFacts(fields);
  checkRecognised(fields);
  if (!count) return undefined;
  if (again) refuse('a second lscpu summary starts here', { at: again.at, remedy: 'Give one, of one machine.' });
  // A processor with several kinds of core has these lines once for each kind.
  const numbers = (name: string): number[] =>
    all(name)
      .filter((field) => field.text !== '-')
      .map((field) => readWhole(field, `"${name}"`, MAX_CPUS));
  const most = (name: string): number | undefined => numbers(name).reduce((a, b) => Math.max(a, b), 0) || undefined;
  const cpusPresent = readWhole(count, 'the number of CPUs', MAX_CPUS, 1);
  const cpus = onlineCpus(fields, cpusPresent);
  // Output that has its head may be cut, and a number on its last line may have lost its end.
  const last = all('architecture').length > 0 ? fields.at(-1) : undefined;
  if (last === count || (last?.name === 'on-line cpu(s) list' && cpus.size < cpusPresent)) {
    refuse('the output of lscpu ends early', { at: last.at, remedy: PASTE_AGAIN });
  }
  const perSocket = sum(numbers('core(s) per socket')) * (most('thread(s) per core') ?? 0);
  // Output that was filtered may lack the sockets, which the other counts then give.
  const implied = last?.name === 'core(s) per socket' ? undefined : cpusPresent / perSocket;
  const socketCount = most('socket(s)') ?? (Number.isInteger(implied) ? implied : undefined);
  if (socketCount && perSocket > 0 && socketCount * perSocket < cpus.size) {
    refuse(`its sockets, cores and threads make ${socketCount * perSocket} CPUs, but ${cpus.size} are online`, {
      at: count.at,
      remedy: 'If nothing is cut off, give the output of `lscpu -e`, which lists each CPU.',
    });
  }
  const coresPerSocket = (socketCount && sum(numbers('core(s) per socket'))) || undefined;
  const l3Count = Number(
    /\((\d{1,4}) [^)]{1,20}\)/.exec(fields.find(({ name }) => /\bl3\b/.test(name))?.text ?? '')?.[1],
  );
  // Some hypervisors invent a cache for each thread; only caches that whole cores can share out evenly are placed.
  const evenL3 = l3Count % (socketCount ?? 1) === 0 && (coresPerSocket ?? 0) * (socketCount ?? 1) >= l3Count;
  return {
    cpus,
    cpusPresent,
    socketCount,
    coresPerSocket,
    threadsPerCore: most('thread(s) per core'),
    l3Count: evenL3 && l3Count > 0 ? l3Count : undefined,
    ...nodeFacts(fields, cpus),
    ...(all('hypervisor vendor')[0]?.text === 'Microsoft' && { cloud: 'azure' }),
    architecture: architectureOf(all('architecture')[0]?.text),
  };
}

export function readLscpuSummary(lines: readonly Line[]): Facts | undefined {
  const fields: Field[] = [];
  for (const { text: line, at } of lines) {
    const [colon, last] = [line.search(/[:：]/), fields.at(-1)];
    if (colon > 0) fields.push(fieldOf(line.slice(0, colon), line.slice(colon + 1), at));
    // On a terminal, lscpu folds a long list at any character.
    else if (last && /cpu\(s\)( list)?$/.test(last.name) && /^[\d,-]+$/.test(line)) {
      fields[fields.length - 1] = { ...last, text: last.text + line };
    }
  }
  return readFields(fields);
}

function jsonFieldsOf(list: Document): Field[] {
  return decode(jsonFields, list).flatMap(({ field, data = '', children }, i) => [
    fieldOf(field, data, documentAt(list, i, 'data').source),
    ...(children ? jsonFieldsOf(documentAt(list, i, 'children')) : []),
  ]);
}

export function readLscpuJsonSummary(document: Document): Facts {
  const fields = jsonFieldsOf(documentAt(document, 'lscpu'));
  return readFields(fields) ?? refuse('it has no field "CPU(s)"', { at: document.source, remedy: IN_ENGLISH });
}

/** Tells the formats apart by their content. */

import { MAX_CPUS } from '../../model/cpuset.js';
import { readAll, refuse, type Warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import type { FieldPath, Source } from '../../model/source.js';
import { isMap, quote } from '../../util/values.js';
import { settingsFormatOf } from '../kubelet/formats/formats.js';
import { isPasted } from '../pasted/read.js';
import { refuseFailure, refuseFailureText } from '../server-errors.js';
import { type Document, documentAt, parseDocuments } from '../text/documents.js';
import { MAX_MACHINE_ELEMENTS } from '../text/limits.js';
import { boundsOfContent } from '../text/pasted.js';
import type { Description, Facts } from './description.js';
import { readMachineInfo } from './formats/cadvisor.js';
import { readHwloc } from './formats/hwloc.js';
import { readLscpuJsonSummary, readLscpuSummary } from './formats/lscpu-summary.js';
import { readLscpuJsonTable, readLscpuTable } from './formats/lscpu-table.js';
import { readMeminfo } from './formats/meminfo.js';
import { readNode } from './formats/node.js';
import { readNumactl } from './formats/numactl.js';
import { readNvidiaTopology } from './formats/nvidia-smi.js';
import { readResourceTopology } from './formats/resource-topology.js';
import { readMachineSpec } from './formats/spec.js';
import { type Line, linesOf } from './formats/values.js';

const FORMATS =
  'Give the output of lscpu (plain, -e, -p or -J), numactl -H or nvidia-smi topo -m, hwloc XML, cAdvisor MachineInfo, a Node or a NodeResourceTopology.';
const ONE_MACHINE = 'Give the description of one machine.';
const STRUCTURED_LINE = /^(?:\{|\[$|(?:apiVersion|kind|topology|num_cores|lscpu|cpus|status):)/m;

const TOOLS = [
  ['lscpu', readLscpuSummary],
  ['the table of CPUs', readLscpuTable],
  ['numactl', readNumactl],
  ['meminfo', readMeminfo],
  ['nvidia-smi', readNvidiaTopology],
] as const;

/** What people give in place of a supported format, and what to give instead. */
const NEAR_MISSES: readonly (readonly [RegExp, string])[] = [
  [
    /^\d+,\d+,\d*(,|$)/,
    'It looks like `lscpu -p` without the "# CPU,Core,…" line that names its columns. Keep that line.',
  ],
  [/^Machine \(/, 'It looks like the text that lstopo prints. Export XML with `lstopo machine.xml`.'],
  [/^processor\s*: \d/, 'It looks like /proc/cpuinfo, which has no NUMA nodes. Give the output of `lscpu -e`.'],
  [/^Capacity:$/, 'It looks like a part of `kubectl describe node`. Give all of it, from its "Name:" line.'],
  [/^BogoMIPS/i, 'It looks like a part of lscpu, or lscpu in another language. Give all of `LC_ALL=C lscpu`.'],
  [/^.\ufffd[\b]|ustar/, 'It looks like an archive. Give a capture with --state, and unpack a copy of /sys.'],
  [/^No NUMA available/, 'numactl found no NUMA support. Give the output of `lscpu -e`.'],
];

function onlyItem(list: Document, items: readonly unknown[]): Document {
  if (items.length === 1) return documentAt(list, 'items', 0);
  return refuse(`this list has ${items.length} items, and a machine is one Node`, {
    at: list.source,
    remedy: 'Give `kubectl get node NAME -o yaml`. To place pods on many nodes, use `cgplan fit`.',
  });
}

/** Before any schema sees them, since that takes far longer than parsing did. */
function checkLengths(document: Document): void {
  const listAt = (...path: FieldPath): unknown[] => [documentAt(document, ...path).value].filter(Array.isArray).flat();
  const nodes = listAt('topology');
  const cores = nodes.length > MAX_CPUS ? nodes : nodes.flatMap((_, node) => listAt('topology', node, 'cores'));
  const threads = cores.flatMap((core) => (isMap(core) ? core.thread_ids : []));
  if ([cores, threads, listAt('cpus'), listAt('lscpu')].every(({ length }) => length <= MAX_CPUS)) return;
  refuse(`it lists more than the ${MAX_CPUS} CPUs supported`, { at: document.source, remedy: ONE_MACHINE });
}

/** Before the text is parsed, which for a million maps takes seconds. */
function checkMapCount(text: string, at: Source): void {
  const opening = /\{|- \w+:/g;
  for (let maps = 1; opening.test(text); maps++) {
    if (maps <= MAX_MACHINE_ELEMENTS) continue;
    refuse(`it has more than the ${MAX_MACHINE_ELEMENTS} maps supported`, { at, remedy: ONE_MACHINE });
  }
}

export function factsOfDocument(document: Document): Facts {
  const field = (...path: string[]): unknown => documentAt(document, ...path).value;
  refuseFailure(document);
  checkLengths(document);
  const [kind, items] = [field('kind'), field('items')];
  if (field('topology') !== undefined || field('num_cores') !== undefined) return readMachineInfo(document);
  if (Array.isArray(field('lscpu'))) return readLscpuJsonSummary(document);
  if (Array.isArray(field('cpus'))) return readLscpuJsonTable(document);
  if (Array.isArray(items)) return factsOfDocument(onlyItem(document, items));
  if (kind === 'NodeResourceTopology') return readResourceTopology(document);
  if (kind === 'Node' || (kind === undefined && field('status', 'capacity'))) return readNode(document);
  const what = typeof kind === 'string' ? `this is a ${quote(kind)}, which` : 'this';
  return refuse(`${what} does not describe a machine`, {
    at: document.source,
    remedy: settingsFormatOf(document) ? 'Give it as --kubelet.' : FORMATS,
  });
}

export const describeSpec = (spec: string, source: Source): Description => ({
  name: spec,
  source,
  facts: readMachineSpec(spec, source),
  deliberate: true,
});

function refuseUnknown(lines: readonly Line[], at: Source): never {
  const hint = NEAR_MISSES.find(([pattern]) => lines.some(({ text }) => pattern.test(text)))?.[1];
  const message = lines.length === 0 ? 'there is nothing in it' : 'this is not a machine description in a known format';
  return refuse(message, { at, remedy: hint ?? FORMATS });
}

export function machineFormatOf(text: string): 'hwloc' | 'documents' | 'lines' {
  if (/(?<![^\s>])<topology[\s>]/.test(text)) return 'hwloc';
  if (isPasted(text)) return 'documents';
  const content = text.slice(...boundsOfContent(text)).trimStart();
  return content.startsWith('{') || STRUCTURED_LINE.test(content) ? 'documents' : 'lines';
}

/** `kubectl describe node` also tells of pods and events, which are no part of the machine. */
export function machineDocuments(file: TextFile, warnings: Warning[]): Document[] {
  const documents = parseDocuments(file, warnings);
  const nodes = isPasted(file.text) ? documents.filter((one) => documentAt(one, 'kind').value === 'Node') : [];
  if (nodes[1])
    refuse(`it describes ${nodes.length} nodes, and a machine is one`, { at: nodes[1].source, remedy: ONE_MACHINE });
  return nodes.length > 0 ? nodes : documents;
}

/** One file may hold the output of several commands, as a pasted terminal does. */
export function describeText(file: TextFile, warnings: Warning[]): Description[] {
  const { name, text } = file;
  const source: Source = { kind: 'file', file: name };
  refuseFailureText(file);
  const format = machineFormatOf(text);
  if (format === 'hwloc') return [{ name, source, facts: readHwloc(file) }];
  if (format === 'documents') {
    checkMapCount(text, source);
    const documents = machineDocuments(file, warnings);
    const facts = readAll(documents, (document) => factsOfDocument(document));
    if (facts.length > 0) return facts.map((own) => ({ name, source, facts: own }));
  }
  const lines = linesOf(file);
  const found = readAll(TOOLS, ([tool, read]) => ({ tool, facts: read(lines) })).filter(({ facts }) => facts);
  if (found.length > 0) {
    return found.map(({ tool, facts = {} }) => ({ name, source, facts, ...(found.length > 1 && { part: tool }) }));
  }
  const spec = lines.filter((line) => !line.text.startsWith('#'));
  if (spec[0] && /^[\w-]+ ?=/.test(spec[0].text)) {
    return [{ ...describeSpec(spec.map((line) => line.text).join(','), spec[0].at), name }];
  }
  return refuseUnknown(lines, source);
}

/** A machine's description, in its own format, with only what cgplan reads: no host name, address or serial number. */
import { InputError } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { groupBy } from '../../util/group.js';
import { describeText, factsOfDocument, machineDocuments, machineFormatOf } from '../machine/detect.js';
import { machineInfo } from '../machine/formats/cadvisor.js';
import { resourceTopology } from '../machine/formats/resource-topology.js';
import { parseElement, XmlElement } from '../machine/formats/xml.js';
import { type Document, documentAt } from '../text/documents.js';
import { dumpYaml } from '../text/yaml.js';
import { clusterObjectFields } from './objects.js';
import { fieldsNamed, kept } from './shape.js';

const fingerprintOf = (facts: unknown): string =>
  JSON.stringify(facts, (_, item) => (item?.[Symbol.iterator] && typeof item === 'object' ? [...item] : item));

/** For formats with no schema: the parts without which `read` would give something else. Those of a `sort` go together. */
function needed<Part>(parts: readonly Part[], sort: (part: Part) => unknown, read: (some: Part[]) => unknown): Part[] {
  const wanted = fingerprintOf(read([...parts]));
  let left = [...parts];
  const drop = (groups: readonly Part[][]): void => {
    const gone = new Set(groups.flat());
    const rest = left.filter((part) => !gone.has(part));
    try {
      if (fingerprintOf(read(rest)) === wanted) left = rest;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    if (left === rest || groups.length < 2) return;
    drop(groups.slice(0, groups.length >> 1));
    drop(groups.slice(groups.length >> 1));
  };
  drop([...groupBy(parts, sort).values()]);
  return left;
}

/** The attributes that are read, by element. */
const HWLOC = new Map([
  ['topology', ['version']],
  ['object', ['type', 'os_index', 'depth', 'local_memory', 'pci_type', 'pci_busid', 'name']],
  ['info', ['name', 'value']],
  ['page_type', ['size', 'count']],
  ['distances', ['nbobjs', 'latency_base']],
  ['latency', ['value']],
  ['distances2', ['type', 'indexing', 'kind']],
  ['indexes', []],
  ['u64values', []],
]);

function hwlocLines({ name, attributes, children, text }: XmlElement): string[] {
  const read = HWLOC.get(name);
  if (!read || (name === 'info' && !['Architecture', 'OSRelease'].includes(attributes.name ?? ''))) return [];
  const escaped = (value: string): string => value.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const stated = read.flatMap((key) => (attributes[key] === undefined ? [] : `${key}="${escaped(attributes[key])}"`));
  const opening = [name, ...stated].join(' ');
  if (read.length === 0) return [`<${opening}>${escaped(text)}</${name}>`];
  const inner = children.flatMap((child) => (child instanceof XmlElement ? hwlocLines(child) : []));
  return inner.length === 0 ? [`<${opening}/>`] : [`<${opening}>`, ...inner.map((line) => `  ${line}`), `</${name}>`];
}

export function prunedMachineDocument(document: Document): unknown {
  const field = (name: string): unknown => documentAt(document, name).value;
  if (Array.isArray(field('items'))) return prunedMachineDocument(documentAt(document, 'items', 0));
  if (factsOfDocument(document).node) return kept(document.value, clusterObjectFields('nodes'));
  if (field('zones')) return kept(document.value, resourceTopology);
  const summary = field('lscpu');
  if (!Array.isArray(summary))
    return kept(document.value, Array.isArray(field('cpus')) ? fieldsNamed(['cpus']) : machineInfo);
  const read = (lscpu: unknown[]): unknown => factsOfDocument({ ...document, value: { lscpu } });
  return { lscpu: needed(summary, (entry) => entry, read) };
}

export function prunedMachine(file: TextFile): string {
  const format = machineFormatOf(file.text);
  if (format === 'hwloc') return `${hwlocLines(parseElement(file, 'topology', '').root).join('\n')}\n`;
  if (format === 'documents') return dumpYaml(machineDocuments(file, []).map(prunedMachineDocument));
  const read = (lines: string[]): unknown =>
    describeText({ ...file, text: lines.join('\n') }, []).map(({ facts }) => facts);
  return `${needed(file.text.split('\n'), (line) => line.replace(/[\d\s]+/g, ' '), read).join('\n')}\n`;
}

/** hwloc's XML export (`lstopo machine.xml`), formats 1, 2 and 3. */

import { MAX_CPUS } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import type { TextFile } from '../../../model/files.js';
import type { Source } from '../../../model/source.js';
import { sum } from '../../../util/numbers.js';
import { quote } from '../../../util/values.js';
import { type Facts, MAX_BYTES, MAX_NODE_ID, poolsBySize, sortedIds } from '../description.js';
import { type CpuRow, factsOfRows } from './cpu-rows.js';
import { deviceFacts } from './hwloc-devices.js';
import { type HwlocObject, hwlocObjectsOf, infoOf, numberOf } from './hwloc-objects.js';
import { architectureOf, kernelOf, readWhole } from './values.js';
import { childrenNamed, parseElement, type XmlElement, type XmlFile } from './xml.js';

const EXPORT_AGAIN = 'Export it again, with `lstopo machine.xml`.';
const NEWEST_FORMAT = 3;

const isL3 = ({ type, element }: HwlocObject): boolean =>
  type === 'L3Cache' || (type === 'Cache' && element.attributes.depth === '3');

/** Each object's `os_index` if they all have their own, or else its place in the file. */
function idsOf(objects: readonly HwlocObject[], xml: XmlFile, unique: boolean): Map<HwlocObject | undefined, number> {
  const ids = objects.map(({ element }) => numberOf(xml, element, 'os_index', 2 ** 32));
  const usable = ids.every((id) => id !== undefined && id < 2 ** 31) && (!unique || new Set(ids).size === ids.length);
  return new Map(objects.map((object, i) => [object, usable ? (ids[i] ?? i) : i]));
}

function rowsOf(objects: readonly HwlocObject[], xml: XmlFile): CpuRow[] {
  const isPackage = ({ type }: HwlocObject): boolean => type === 'Package' || type === 'Socket';
  const isCore = ({ type }: HwlocObject): boolean => type === 'Core';
  const sockets = idsOf(objects.filter(isPackage), xml, true);
  const caches = idsOf(objects.filter(isL3), xml, true);
  const cores = idsOf(objects.filter(isCore), xml, false);
  return readAll(
    objects.filter(({ type }) => type === 'PU'),
    ({ element, ancestors, localNode }) => {
      const at = xml.sourceOf(element);
      const core = ancestors.findLast(isCore);
      return {
        cpu: readWhole({ text: element.attributes.os_index ?? '', at }, 'the os_index of a PU', MAX_CPUS - 1),
        core: cores.get(core),
        coreKey: core?.element.start,
        socket: sockets.get(ancestors.findLast(isPackage)),
        l3: caches.get(ancestors.findLast(isL3)),
        node: localNode,
        at,
      };
    },
  );
}

/** Format 1 describes a machine without NUMA by putting its memory on the root object. */
function memoryFacts(holders: ReadonlyMap<number, XmlElement>, xml: XmlFile): Facts {
  const perNode = MAX_BYTES / (MAX_NODE_ID + 1);
  const nodeMemory = new Map([...holders].map(([id, own]) => [id, numberOf(xml, own, 'local_memory', perNode) ?? 0]));
  const pages = [...holders].flatMap(([id, own]) =>
    childrenNamed(own, 'page_type').map(
      (page) => [id, numberOf(xml, page, 'size', 2 ** 40) ?? 0, numberOf(xml, page, 'count', perNode) ?? 0] as const,
    ),
  );
  const [pageBytes] = sortedIds(pages.map(([, size]) => size).filter((size) => size >= 4096));
  const huge = pages.filter(([, size]) => size > (pageBytes ?? size) && size % 1024 === 0);
  return {
    ...(sum(nodeMemory.values()) > 0 && { nodeMemory }),
    ...(huge.length > 0 && { nodeHugepages: poolsBySize(huge), listsPageSizes: true }),
    pageBytes: pageBytes !== undefined && pageBytes <= 2 ** 18 ? pageBytes : undefined,
  };
}

function matrixOf(order: readonly number[], values: readonly number[], at: Source): Facts['distances'] {
  if (
    values.length !== order.length ** 2 ||
    !values.every((value) => Number.isInteger(value) && value >= 0 && value < 2 ** 31)
  ) {
    refuse(`expected ${order.length} × ${order.length} distances between NUMA nodes`, { at, remedy: EXPORT_AGAIN });
  }
  const places = sortedIds(order).map((id) => [id, order.indexOf(id)] as const);
  return new Map(places.map(([id, row]) => [id, places.map(([, column]) => values[row * order.length + column] ?? 0)]));
}

/** `order` has the NUMA ids as they come in the file, which is how format 1 indexes its matrix. */
function distancesOf({ root, sourceOf }: XmlFile, top: XmlElement, order: readonly number[]): Facts['distances'] {
  const LATENCY = 4;
  const matrix = childrenNamed(root, 'distances2').find(
    ({ attributes: { type, indexing, kind } }) => type === 'NUMANode' && indexing === 'os' && Number(kind) & LATENCY,
  );
  if (matrix) {
    const numbers = (name: string): number[] =>
      childrenNamed(matrix, name).flatMap(({ text }) => text.trim().split(/\s+/).map(Number));
    const indexes = numbers('indexes');
    return `${sortedIds(indexes)}` === `${sortedIds(order)}`
      ? matrixOf(indexes, numbers('u64values'), sourceOf(matrix))
      : undefined;
  }
  const old = childrenNamed(top, 'distances').find(({ attributes }) => Number(attributes.nbobjs) === order.length);
  const scaled = ({ attributes }: XmlElement): number =>
    Math.round(Number(attributes.value) * Number(old?.attributes.latency_base));
  return old && matrixOf(order, childrenNamed(old, 'latency').map(scaled), sourceOf(old));
}

export function readHwloc(file: TextFile): Facts {
  const xml = parseElement(file, 'topology', EXPORT_AGAIN);
  const at = xml.sourceOf(xml.root);
  const { version = '1' } = xml.root.attributes;
  if (!(Number.parseInt(version, 10) <= NEWEST_FORMAT)) {
    const remedy = 'Export it with `lstopo --export-xml-flags v2 machine.xml`.';
    refuse(`hwloc format ${quote(version)} is not supported`, { at, remedy });
  }
  const objects = hwlocObjectsOf(xml);
  const top = objects[0]?.element ?? refuse('it has no objects', { at, remedy: EXPORT_AGAIN });
  const nodes = new Map(objects.flatMap(({ nodeId, element }) => (nodeId === undefined ? [] : [[nodeId, element]])));
  const holders = nodes.size > 0 ? nodes : new Map([[0, top]]);
  const rows = rowsOf(objects, xml).map((row) => (nodes.size > 0 ? row : { ...row, node: 0 }));
  const info = (name: string): string | undefined => infoOf(top, name) ?? infoOf(xml.root, name);
  return {
    ...factsOfRows(rows, at),
    nodeIds: sortedIds(holders.keys()),
    ...memoryFacts(holders, xml),
    distances: distancesOf(xml, top, [...holders.keys()]),
    architecture: architectureOf(info('Architecture')),
    kernel: kernelOf(info('OSRelease')),
    ...deviceFacts(objects),
  };
}

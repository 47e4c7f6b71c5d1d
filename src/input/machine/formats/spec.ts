/** The one-line spec: `sockets=2,numa=2,cores=24,threads=2,memory=192Gi`. */

import { MAX_CPUS } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import { Quantity } from '../../../model/quantity.js';
import { hugepageBytes, isExtended, isHugepages } from '../../../model/resources.js';
import type { Source } from '../../../model/source.js';
import { didYouMean } from '../../../model/suggest.js';
import { MIB } from '../../../util/numbers.js';
import { quote } from '../../../util/values.js';
import { type ByNode, type Facts, MAX_BYTES, MAX_NODE_ID, NUMBERINGS } from '../description.js';
import { architectureOf, kernelOf } from './values.js';

interface Item {
  readonly key: string;
  readonly value: string;
  readonly at: Source;
}

const MAX_SPEC_LENGTH = 20_000;

const refuseItem = ({ key, value, at }: Item, expected: string, remedy: string): never =>
  refuse(`${key} is ${quote(value)}, not ${expected}`, { at, remedy });

function count(item: Item, max: number = MAX_CPUS, min: number = 1): number {
  const value = /^\d+$/.test(item.value) ? Number(item.value) : Number.NaN;
  return value >= min && value <= max
    ? value
    : refuseItem(item, 'a count', `Write a whole number from ${min} to ${max}.`);
}

/** `least` catches a forgotten unit: nobody means 192 bytes of memory. */
function size(item: Item, least: number = MIB): number {
  const amount = Quantity.tryParse(item.value);
  const bytes = amount instanceof Quantity && amount.isWhole ? Number(amount.value) : Number.NaN;
  if (bytes === 0 || (bytes >= least && bytes <= MAX_BYTES)) return bytes;
  const [, digits = '16', unit = 'G'] = /^(\d{1,9}(?:\.\d{1,9})?)(?:([kmgt])i?b?)?$/i.exec(item.value) ?? [];
  return refuseItem(
    item,
    'a size',
    `Write it with a unit, as in ${item.key}=${digits}${unit.toUpperCase()}i; at most 4Pi.`,
  );
}

function pageSize(item: Item, bytes: number, max: number): number {
  if (bytes >= 4096 && bytes <= max && Number.isInteger(Math.log2(bytes))) return bytes;
  return refuse(`${quote(`${item.key}=${item.value}`)} does not name a page size`, {
    at: item.at,
    remedy: 'Page sizes are powers of two, as in pageSize=64Ki or hugepages-2Mi=512.',
  });
}

/** `8@0,4@1`: an amount for each NUMA node. Undefined for one amount for the whole machine. */
function byNode(item: Item, read: (part: Item) => number): ByNode | undefined {
  if (!item.value.includes('@')) return undefined;
  const amounts = new Map<number, number>();
  for (const part of item.value.split(',')) {
    const [, value, id] = /^([^@]+)@(\d+)$/.exec(part) ?? [];
    const node = Number(id);
    if (value === undefined || node > MAX_NODE_ID || amounts.has(node)) {
      return refuseItem(item, 'an amount for each NUMA node', `Write AMOUNT@NODE once for each, as in 8Gi@0,4Gi@1.`);
    }
    amounts.set(node, read({ ...item, value }));
  }
  return amounts;
}

function memory(item: Item): Facts {
  const nodeMemory = byNode(item, size);
  return nodeMemory ? { nodeMemory } : { memory: size(item) };
}

/** A bare number counts pages, as the kernel does; one with a unit is their total size, as in a manifest. */
function hugepages(item: Item): Facts {
  const pageBytes = pageSize(item, Number(hugepageBytes(item.key)), 2 ** 40);
  const pages = (part: Item): number => {
    const amount = /^\d+$/.test(part.value) ? count(part, MAX_BYTES / pageBytes, 0) : size(part, 1) / pageBytes;
    return Number.isInteger(amount) ? amount : refuseItem(part, 'a whole number of pages', 'Write a count of pages.');
  };
  const perNode = byNode(item, pages);
  return perNode
    ? { nodeHugepages: new Map([[pageBytes, perNode]]) }
    : { hugepages: new Map([[pageBytes, pages(item)]]) };
}

function tasksMax(item: Item): number {
  if (/^(infinity|unlimited|max)$/i.test(item.value)) return Number.POSITIVE_INFINITY;
  if (/^\d+$/.test(item.value)) return count(item, MAX_BYTES);
  return refuseItem(item, 'a count', 'Write infinity, or the number that `systemctl show -p DefaultTasksMax` prints.');
}

const KEYS = new Map<string, (item: Item) => Facts>([
  ['sockets', (item) => ({ socketCount: count(item) })],
  ['numa', (item) => ({ nodeCount: count(item, MAX_NODE_ID + 1) })],
  ['cores', (item) => ({ coresPerSocket: count(item) })],
  ['threads', (item) => ({ threadsPerCore: count(item, 16) })],
  ['cpus', (item) => ({ cpuCount: count(item) })],
  ['l3', (item) => ({ l3Count: count(item) })],
  [
    'numbering',
    (item) => ({
      numbering:
        NUMBERINGS.find((name) => name === item.value) ??
        refuseItem(item, 'a numbering', didYouMean(item.value, NUMBERINGS)),
    }),
  ],
  ['memory', memory],
  ['hugepages-2Mi', hugepages],
  ['hugepages-1Gi', hugepages],
  ['swap', (item) => ({ swap: size(item) })],
  ['disk', (item) => ({ disk: size(item) })],
  ['pageSize', (item) => ({ pageBytes: pageSize(item, size(item, 1), 2 ** 18) })],
  ['pidMax', (item) => ({ pidMax: count(item, MAX_BYTES) })],
  ['DefaultTasksMax', (item) => ({ defaultTasksMax: tasksMax(item) })],
  ['kernel', (item) => ({ kernel: kernelOf(item.value) ?? refuseItem(item, 'a version', 'Write it like 6.12.') })],
  [
    'arch',
    (item) => ({
      architecture: /^\w{1,20}$/.test(item.value)
        ? architectureOf(item.value)
        : refuseItem(item, 'an architecture', 'Write it like amd64 or arm64.'),
    }),
  ],
  [
    'nic',
    (item) => ({
      nicResource: isExtended(item.value)
        ? item.value
        : refuseItem(item, 'a resource name', 'Write it like intel.com/sriov.'),
    }),
  ],
]);

/** `pid_max`, `pid-max` and `pidMax` are one key. */
const plain = (key: string): string => key.replace(/[_-]/g, '').toLowerCase();

function itemsOf(spec: string, at: Source): Item[] {
  const items: Item[] = [];
  const joined = spec.split('=').map((piece) => piece.trim());
  for (const word of joined
    .join('=')
    .split(/[,;\s]+/)
    .filter(Boolean)) {
    const [equals, last] = [word.indexOf('='), items.at(-1)];
    if (equals >= 0) items.push({ key: word.slice(0, equals), value: word.slice(equals + 1), at });
    else if (last)
      items[items.length - 1] = { ...last, value: `${last.value}${word.includes('@') ? ',' : ' '}${word}` };
    else
      refuse(`${quote(word)} is not KEY=VALUE`, { at, remedy: 'Give a preset or a file with a --machine of its own.' });
  }
  return items;
}

export function readMachineSpec(spec: string, at: Source): Facts {
  if (spec.length > MAX_SPEC_LENGTH) refuse(`a spec may have at most ${MAX_SPEC_LENGTH} characters`, { at });
  const seen = new Set<string>();
  const parts = readAll(itemsOf(spec, at), (item) => {
    const known = [...KEYS].find(([key]) => plain(key) === plain(item.key));
    const read = known?.[1] ?? (isHugepages(item.key) ? hugepages : undefined);
    if (!read) {
      const remedy =
        plain(item.key) === 'hugepages'
          ? 'Name the page size, as in hugepages-1Gi=8.'
          : didYouMean(item.key, KEYS.keys());
      refuse(`unknown key ${quote(item.key)} in a machine spec`, { at, remedy });
    }
    if (seen.has(plain(item.key))) refuse(`${item.key} is given twice`, { at, remedy: 'Keep one of them.' });
    seen.add(plain(item.key));
    return read({ ...item, key: known?.[0] ?? item.key });
  });
  return {
    ...Object.assign({}, ...parts),
    isLaidOut: parts.some(({ socketCount, coresPerSocket }) => socketCount ?? coresPerSocket) || undefined,
    hugepages: new Map(parts.flatMap((part) => [...(part.hugepages ?? [])])),
    nodeHugepages: new Map(parts.flatMap((part) => [...(part.nodeHugepages ?? [])])),
  };
}

/** `numactl -H`: the CPUs, memory and distances of each NUMA node, but neither cores nor sockets. */

import { CpuSet, MAX_CPUS } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import { MIB } from '../../../util/numbers.js';
import { quote } from '../../../util/values.js';
import { type Facts, MAX_BYTES, MAX_NODE_ID, sortedIds } from '../description.js';
import { assignToNode, type Line, PASTE_AGAIN, readCpuLine, readWhole } from './values.js';

interface NodeLine extends Line {
  readonly node: number;
}

const wordsOf = (text: string): string[] => text.split(/\s+/).filter((word) => word !== '');

/** What follows `node N NAME:` for each node, with any lines onto which a terminal folded it. */
function nodeLines(lines: readonly Line[], name: string): NodeLine[] {
  const pattern = new RegExp(`^node\\s+(\\d+)\\s+${name}:(.*)$`, 'i');
  const seen = new Set<number>();
  return lines.flatMap(({ text, at }, i) => {
    const [, id, first] = pattern.exec(text) ?? [];
    if (id === undefined) return [];
    const node = readWhole({ text: id, at }, 'the NUMA node', MAX_NODE_ID);
    if (seen.has(node))
      refuse(`NUMA node ${node} is listed twice`, { at, remedy: 'Give one listing, of one machine.' });
    seen.add(node);
    const pieces = [first];
    for (let next = i + 1; /^[\d ,()-]+$/.test(lines[next]?.text ?? ''); next++) pieces.push(lines[next]?.text);
    return [{ node, text: pieces.join('\n').trim(), at }];
  });
}

/** `--cpu-compress` prints `0-3, 8-11 (8)` in place of `0 1 2 3 8 9 10 11`. */
function cpusOf({ text, at, node }: NodeLine): number[] {
  if (/[-,(]/.test(text))
    return readCpuLine({ text: text.replace(/\(\d+\)$|\n/g, ''), at }, `NUMA node ${node}`).list();
  const words: string[] = [];
  for (const [first = '', ...rest] of text.split('\n').map(wordsOf)) {
    // The list ascends, so where it falls at a fold, a number was folded in two.
    const [before, last] = [Number(words.at(-2)), Number(words.at(-1))];
    const isSplit = last <= before || Number(first) <= last;
    for (const word of [isSplit ? words.pop() + first : first, ...rest]) if (word !== '') words.push(word);
  }
  const cpus = words.map((word) => readWhole({ text: word, at }, 'a CPU', MAX_CPUS - 1));
  if (new Set(cpus).size < cpus.length) refuse(`NUMA node ${node} lists a CPU twice`, { at, remedy: PASTE_AGAIN });
  return cpus;
}

function sizeOf({ text, at }: NodeLine): number {
  const [amount = '', unit] = wordsOf(text);
  if (unit?.toUpperCase() !== 'MB') refuse(`${quote(text)} is not a size in MB`, { at, remedy: PASTE_AGAIN });
  return readWhole({ text: amount, at }, 'the size', MAX_BYTES / MIB / (MAX_NODE_ID + 1)) * MIB;
}

function distancesOf(lines: readonly Line[], nodeIds: readonly number[]): Facts['distances'] {
  const start = lines.findIndex(({ text }) => /^node distances:/i.test(text));
  if (start < 0) return undefined;
  const rows = nodeIds.map((node, i): [number, number[]] => {
    const { text = '', at = (lines[start] as Line).at } = lines[start + 2 + i] ?? {};
    const [label, ...cells] = wordsOf(text);
    if (label !== `${node}:` || cells.length !== nodeIds.length) {
      refuse(`expected the ${nodeIds.length} distances from NUMA node ${node}`, { at, remedy: PASTE_AGAIN });
    }
    if (Number(cells[i]) < 10) refuse(`the distances from NUMA node ${node} are cut off`, { at, remedy: PASTE_AGAIN });
    return [node, cells.map((cell) => readWhole({ text: cell, at }, 'a distance', 255))];
  });
  return new Map(rows);
}

export function readNumactl(lines: readonly Line[]): Facts | undefined {
  const available = lines.find(({ text }) => /^available:\s+\d+ nodes/i.test(text));
  const [cpuLines, sizeLines] = [nodeLines(lines, 'cpus'), nodeLines(lines, 'size')];
  const at = (available ?? cpuLines[0] ?? sizeLines[0])?.at;
  if (!at) return undefined;
  const nodeIds = sortedIds([...cpuLines, ...sizeLines].map(({ node }) => node));
  const expected = available ? Number(/\d+/.exec(available.text)?.[0]) : nodeIds.length;
  // Sizes may be filtered out, but a listing that ends in its only list of CPUs was cut.
  const sizes = available && expected === 1 ? [1] : [0, expected];
  if (cpuLines.length !== expected || nodeIds.length !== expected || !sizes.includes(sizeLines.length)) {
    const found = `the CPUs of ${cpuLines.length} and the size of ${sizeLines.length}`;
    refuse(`of ${expected} NUMA nodes, it has ${found}`, { at, remedy: PASTE_AGAIN });
  }
  const nodeOf = new Map<number, number>();
  readAll(cpuLines, (line) => assignToNode(nodeOf, line.node, cpusOf(line), line.at));
  if (nodeOf.size === 0) refuse('it lists no online CPU', { at, remedy: PASTE_AGAIN });
  return {
    cpus: CpuSet.of(nodeOf.keys()),
    nodeOf,
    nodeIds,
    ...(sizeLines.length > 0 && { nodeMemory: new Map(readAll(sizeLines, (line) => [line.node, sizeOf(line)])) }),
    distances: distancesOf(lines, nodeIds),
  };
}

/** `/proc/meminfo`, and the file of the same name that /sys has for each NUMA node. */
import { type Facts, MAX_BYTES, MAX_NODE_ID } from '../description.js';
import { type Line, readWhole } from './values.js';

/** The number after `name:`, whose unit is kB unless it counts pages. */
export function meminfoField(lines: readonly Line[], name: string): number | undefined {
  const pattern = new RegExp(`^(?:Node \\d+ )?${name}:\\s*(\\S*)`);
  const line = lines.find(({ text }) => pattern.test(text));
  const max = name === 'MemTotal' && line?.text.startsWith('Node') ? MAX_BYTES / (MAX_NODE_ID + 1) : MAX_BYTES;
  return line && readWhole({ text: pattern.exec(line.text)?.[1] ?? '', at: line.at }, name, max / 1024);
}

export function readMeminfo(all: readonly Line[]): Facts | undefined {
  const lines = all.filter(({ text }) => !text.startsWith('Node '));
  const [memory, swap, pageSize, pages] = ['MemTotal', 'SwapTotal', 'Hugepagesize', 'HugePages_Total'].map((name) =>
    meminfoField(lines, name),
  );
  if (memory === undefined) return undefined;
  return {
    memory: memory * 1024,
    swap: swap && swap * 1024,
    // Only the default size is counted here.
    ...(pageSize && pages && { hugepages: new Map([[pageSize * 1024, pages]]) }),
  };
}

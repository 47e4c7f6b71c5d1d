/** Limits are kept and read back. Nothing in the model uses huge pages, so usage stays 0. */
import type { ControlFile, Controller } from '../control-file.js';
import { parseLimit, parseSize, printLimit } from '../parse.js';

/** The kernel's names for page sizes, such as `2MB`. */
export const HUGEPAGE_SIZE = /^[1-9]\d*[KMG]B$/;

function filesOf(size: string): [string, ControlFile][] {
  const prefix = `hugetlb.${size}`;
  const pageBytes = Number(parseSize(size.slice(0, -1)));
  const limit = (name: string): [string, ControlFile] => [
    name,
    {
      read: ({ hugetlb }) => printLimit(hugetlb?.get(name) ?? Infinity, pageBytes),
      write: (cgroup, text) => {
        const pages = parseLimit(text, pageBytes);
        cgroup.hugetlb ??= new Map();
        cgroup.hugetlb.set(name, pages);
      },
    },
  ];
  const perNode = (node: number): string => ` N${node}=0`;
  return [
    limit(`${prefix}.max`),
    limit(`${prefix}.rsvd.max`),
    [`${prefix}.current`, { read: () => '0\n' }],
    [`${prefix}.rsvd.current`, { read: () => '0\n' }],
    [`${prefix}.events`, { read: () => 'max 0\n' }],
    [`${prefix}.events.local`, { read: () => 'max 0\n' }],
    [`${prefix}.numa_stat`, { read: ({ hardware }) => `total=0${hardware.mems.list().map(perNode).join('')}\n` }],
  ];
}

export function hugetlbController(sizes: readonly string[]): Controller {
  return {
    forget: (cgroup) => {
      cgroup.hugetlb = undefined;
    },
    files: Object.fromEntries(sizes.flatMap(filesOf)),
  };
}

/** The kernel's own account in /sys and /proc, read as cAdvisor reads it. */

import { join } from 'pathe';
import { MAX_CPUS } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import type { Files } from '../../../model/files.js';
import { ascending, sum } from '../../../util/numbers.js';
import { MAX_MACHINE_BYTES } from '../../text/limits.js';
import { textOfBytes } from '../../text/load.js';
import { type Facts, MAX_BYTES, MAX_NODE_ID, poolsBySize } from '../description.js';
import { type CpuRow, factsOfRows } from './cpu-rows.js';
import { meminfoField, readMeminfo } from './meminfo.js';
import {
  architectureOf,
  assignToNode,
  kernelOf,
  type Line,
  linesOf,
  readCpuLine,
  readHardwareId,
  readWhole,
} from './values.js';

/** Every mapping in smaps states the page size, and the file can be long. */
const FIRST_MAPPING_LENGTH = 8192;

/** A folder of small text files. Whatever is missing reads as empty. */
class Folder {
  constructor(
    private readonly files: Files,
    readonly path: string,
  ) {}

  at(name: string): Folder {
    return new Folder(this.files, join(this.path, name));
  }

  get exists(): boolean {
    return this.files.kind(this.path) === 'folder';
  }

  /** `cp` and `tar` pad a file from /sys with zeros to the size that it claims. */
  lines(name: string, maxLength?: number): Line[] {
    const path = join(this.path, name);
    if (this.files.kind(path) !== 'file') return [];
    const { text } = textOfBytes(path, this.files.read(path, MAX_MACHINE_BYTES));
    return linesOf({ name: path, text: text.slice(0, maxLength).replaceAll('\0', '') });
  }

  line(name: string): Line | undefined {
    return this.lines(name)[0];
  }

  whole(name: string, max: number, min: number = 0): number | undefined {
    const line = this.line(name);
    return line && readWhole(line, name, max, min);
  }

  /** The numbers in the names that match, such as 0 and 1 for `node0` and `node1`. */
  numbered(pattern: RegExp, max: number): number[] {
    const digits = (this.exists ? this.files.list(this.path) : []).flatMap((name) => pattern.exec(name)?.[1] ?? []);
    const at = { kind: 'file', file: this.path } as const;
    return digits.map((text) => readWhole({ text, at }, 'the number in a name', max)).sort(ascending);
  }
}

function l3Of(cache: Folder): number | undefined {
  const indexes = cache.numbered(/^index(\d+)$/, 99).map((index) => cache.at(`index${index}`));
  const l3 = indexes.findLast((index) => index.line('level')?.text === '3');
  const [id, shared] = [l3?.line('id'), l3?.line('shared_cpu_list')];
  if (id) return readHardwareId(id, 'the cache id');
  return shared && readCpuLine(shared, 'shared_cpu_list').list()[0];
}

function rowsOf(system: Folder, nodeIds: readonly number[]): CpuRow[] {
  const nodeOf = new Map<number, number>();
  for (const id of nodeIds) {
    const node = system.at(`node/node${id}`);
    const list = node.line('cpulist');
    const cpus = list ? readCpuLine(list, 'cpulist').list() : node.numbered(/^cpu(\d+)$/, MAX_CPUS - 1);
    assignToNode(nodeOf, id, cpus, { kind: 'file', file: node.path });
  }
  const onlineList = system.line('cpu/online');
  const online = onlineList && readCpuLine(onlineList, 'the list of online CPUs');
  const cpus = online?.list() ?? system.at('cpu').numbered(/^cpu(\d+)$/, MAX_CPUS - 1);
  return readAll(cpus, (cpu): CpuRow[] => {
    const folder = system.at(`cpu/cpu${cpu}`);
    const id = (name: string): number | undefined => {
      const line = folder.line(`topology/${name}`);
      return line && readHardwareId(line, name);
    };
    if (!online && folder.line('online')?.text === '0') return [];
    const socket = id('physical_package_id');
    // Under a kernel without NUMA, cAdvisor makes a node of each socket.
    const node = nodeIds.length > 0 ? nodeOf.get(cpu) : Math.min(MAX_NODE_ID, Math.max(0, socket ?? 0));
    const at = { kind: 'file', file: folder.path } as const;
    return [{ cpu, core: id('core_id'), socket, node, l3: l3Of(folder.at('cache')), at }];
  }).flat();
}

function poolsIn(folder: Folder): [pageBytes: number, count: number][] {
  return folder
    .numbered(/^hugepages-([1-9]\d*)kB$/, 2 ** 30)
    .map((size) => [size * 1024, folder.whole(`hugepages-${size}kB/nr_hugepages`, MAX_BYTES) ?? 0]);
}

function nodeFacts(system: Folder, nodeIds: readonly number[]): Facts {
  const nodes = nodeIds.map((id) => [id, system.at(`node/node${id}`)] as const);
  const nodeMemory = new Map(
    nodes.map(([id, node]) => [id, 1024 * (meminfoField(node.lines('meminfo'), 'MemTotal') ?? 0)]),
  );
  const distances = nodes.flatMap(([id, node]): [number, number[]][] => {
    const line = node.line('distance');
    return line
      ? [[id, line.text.split(/\s+/).map((text) => readWhole({ text, at: line.at }, 'a distance', 255))]]
      : [];
  });
  const pools = nodes.flatMap(([id, node]) => poolsIn(node.at('hugepages')).map((pool) => [id, ...pool] as const));
  return {
    ...(nodeIds.length > 0 && { nodeIds }),
    ...(sum(nodeMemory.values()) > 0 && { nodeMemory }),
    ...(distances.length > 0 && { distances: new Map(distances) }),
    ...(pools.length > 0 && { nodeHugepages: poolsBySize(pools), listsPageSizes: true }),
  };
}

function procFacts(proc: Folder): Facts {
  const limits = ['pid_max', 'threads-max'].flatMap((name) => proc.whole(`sys/kernel/${name}`, MAX_BYTES, 1) ?? []);
  const pageSize = meminfoField(proc.lines('self/smaps', FIRST_MAPPING_LENGTH), 'KernelPageSize');
  return {
    ...readMeminfo(proc.lines('meminfo')),
    pidMax: limits.length > 0 ? Math.min(...limits) : undefined,
    pageBytes: pageSize ? pageSize * 1024 : undefined,
    kernel: kernelOf(proc.line('sys/kernel/osrelease')?.text),
    architecture: architectureOf(proc.line('sys/kernel/arch')?.text),
  };
}

/** `path` may hold `sys` and `proc`, as `/` does, or be a copy of /sys, /sys/devices or /sys/devices/system. */
export function readSysfs(path: string, files: Files): Facts {
  const root = new Folder(files, path);
  const at = { kind: 'file', file: path } as const;
  const inside = ['sys/devices/system', 'devices/system', 'system', '.'].find((name) => root.at(`${name}/cpu`).exists);
  if (inside === undefined) {
    refuse('this folder has no sys/devices/system/cpu, so it does not describe a Linux machine', {
      at,
      remedy: 'Name a copy of /sys, a folder that holds one, or a file.',
    });
  }
  const system = root.at(inside);
  const nodeIds = system.at('node').numbered(/^node(\d+)$/, MAX_NODE_ID);
  const pools = inside.endsWith('devices/system') ? poolsIn(system.at('../../kernel/mm/hugepages')) : [];
  return {
    ...factsOfRows(rowsOf(system, nodeIds), at),
    ...procFacts(root.at('proc')),
    ...(pools.length > 0 && { hugepages: new Map(pools), listsPageSizes: true }),
    ...nodeFacts(system, nodeIds),
  };
}

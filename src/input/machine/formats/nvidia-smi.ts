/** `nvidia-smi topo -m`: GPUs and network cards with their NUMA nodes, and the CPUs of the nodes that have a GPU. */

import { CpuSet } from '../../../model/cpuset.js';
import { readAll, refuse } from '../../../model/diagnostic.js';
import type { Device } from '../../../model/machine.js';
import { cpuCountOf } from '../conflicts.js';
import { type Description, type Facts, MAX_NODE_ID, NIC_RESOURCE, sortedIds } from '../description.js';
import { assignToNode, type Line, PASTE_AGAIN, readCpuLine, readWhole } from './values.js';

const HEADER = /^(GPU0\s.*?)\s*CPU Affinity(\s+NUMA Affinity)?/;
const LINK = /^(X|SYS|SOC|NODE|PHB|PXB|PIX|NV\d+|C2C)$/;
const SAME_NODE = ['PIX', 'PXB', 'PHB', 'NODE'];
const MAX_DEVICES = 256;

interface Row {
  readonly name: string;
  /** To each device, in the header's order. */
  readonly links: readonly string[];
  readonly cpus?: CpuSet;
  readonly numa?: string;
  readonly at: Line['at'];
}

const isGpu = ({ name }: Pick<Row, 'name'>): boolean => /^GPU\d+$/.test(name);

function readRow(name: string, count: number, hasNuma: boolean, line: Line | undefined, header: Line): Row {
  if (!line) refuse(`there is no row for ${name}`, { at: header.at, remedy: PASTE_AGAIN });
  const [own, ...cells] = line.text.split(/\s+/);
  const [links, [cpus, numa]] = [cells.slice(0, count), cells.slice(count)];
  const isCut = isGpu({ name }) && (hasNuma ? numa : cpus) === undefined;
  if (own !== name || links.length < count || !links.every((link) => LINK.test(link)) || isCut)
    refuse(`this is not the whole row of ${name}`, { at: line.at, remedy: PASTE_AGAIN });
  const { at } = line;
  return {
    name,
    links,
    numa,
    at,
    ...(cpus && cpus !== 'N/A' && { cpus: readCpuLine({ text: cpus, at }, 'CPU Affinity') }),
  };
}

/** Old drivers have no column for it, and then each set of CPUs is a node. A range of nodes is no locality. */
function nodeOfGpu({ numa, cpus, at }: Row, firstCpus: readonly number[]): number | undefined {
  if (numa === undefined) return cpus && firstCpus.length > 1 ? firstCpus.indexOf(cpus.list()[0] ?? 0) : undefined;
  return /^N\/A$|^\d+[-,]/.test(numa) ? undefined : readWhole({ text: numa, at }, 'the NUMA node', MAX_NODE_ID);
}

export function readNvidiaTopology(lines: readonly Line[]): Facts | undefined {
  const start = lines.findIndex(({ text }) => HEADER.test(text));
  const header = lines[start];
  if (!header) return undefined;
  const [, heads = '', hasNuma] = HEADER.exec(header.text) ?? [];
  const names = heads.trim().split(/\s+/);
  if (names.length > MAX_DEVICES) refuse(`it lists more than the ${MAX_DEVICES} devices supported`, { at: header.at });
  const rows = readAll(names.entries(), ([i, name]) =>
    readRow(name, names.length, !!hasNuma, lines[start + 1 + i], header),
  );
  const firstCpus = sortedIds(rows.flatMap(({ cpus }) => cpus?.list()[0] ?? []));
  const nodes = rows.map((row) => (isGpu(row) ? nodeOfGpu(row, firstCpus) : undefined));
  const nodeNearGpus = new Map<number, number>();
  for (const [i, { cpus, at }] of rows.entries()) assignToNode(nodeNearGpus, nodes[i] ?? -1, cpus?.list() ?? [], at);
  const legend = new Map(lines.map(({ text }) => text.split(/:\s*/, 2) as [string, string]));
  const deviceOf = (row: Row): Device => {
    const near = row.links.map((link, i) =>
      link === 'X' || (!isGpu(row) && SAME_NODE.includes(link)) ? nodes[i] : undefined,
    );
    return {
      id: isGpu(row) ? row.name.toLowerCase() : (legend.get(row.name) ?? row.name),
      numa: sortedIds(near.flatMap((id) => id ?? [])),
    };
  };
  const devices = [
    ['nvidia.com/gpu', rows.filter(isGpu).map(deviceOf)],
    [NIC_RESOURCE, rows.filter((row) => !isGpu(row)).map(deviceOf)],
  ] as const;
  return {
    devices: new Map(devices.filter(([, own]) => own.length > 0)),
    ...(nodeNearGpus.size > 0 && { nodeNearGpus }),
  };
}

/** Lays out the NUMA nodes by the CPUs beside the GPUs, where no other source does. Node -1 stands for none. */
export function withGpuAffinity({ facts, source }: Description): Facts {
  const { nodeNearGpus: near, nodeOf, guesses = [] } = facts;
  if (!near) return facts;
  const [cpus, ids] = [CpuSet.of(near.keys()), sortedIds(near.values())];
  const count = cpuCountOf(facts) ?? facts.instance?.vcpus;
  const top = 1 + (cpus.list().at(-1) ?? 0);
  const stray = [...near].find(([cpu, node]) =>
    nodeOf ? node >= 0 && nodeOf.get(cpu) !== node : !facts.cpus && cpu >= (count ?? top),
  );
  if (stray) {
    const remedy = 'Give sources that describe one machine.';
    refuse(`the sources disagree on CPU ${stray[0]}, which nvidia-smi has beside a GPU`, { at: source, remedy });
  }
  if (nodeOf) return facts;
  if (count === undefined && cpus.size < top) {
    refuse('nvidia-smi shows only the CPUs beside a GPU, and this machine has more', {
      at: source,
      remedy: 'Also give the output of `lscpu -e`, or the Node.',
    });
  }
  const alone = count === undefined && {
    cpus,
    guesses: [...guesses, { topic: 'other', detail: 'no CPUs but those beside a GPU' } as const],
  };
  if (ids.includes(-1)) return { ...facts, ...alone };
  if (cpus.size === (count ?? top)) return { ...facts, ...alone, nodeOf: near };
  const nodeCount = ((count ?? 0) * ids.length) / cpus.size;
  return Number.isInteger(nodeCount) ? { ...facts, nodeCount: facts.nodeCount ?? nodeCount } : facts;
}

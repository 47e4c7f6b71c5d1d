/** The CPU and memory managers' checkpoints as people paste them: any format, indented, with any checksum. */

import * as z from 'zod';
import type { CpuSet } from '../../model/cpuset.js';
import { refuse } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { jsonOf } from '../../util/values.js';
import { MAX_BYTES, MAX_NODE_ID } from '../machine/description.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt, parseDocument } from '../text/documents.js';
import { cpuList, mapOf, optional, text } from '../text/schemas.js';

export interface Pasted<Content> {
  /** Its JSON alone, for checking the checksum. */
  readonly file: TextFile;
  readonly content: Content;
}

const orEmpty = <T>(schema: z.ZodType<Map<string, T>>): z.ZodType<Map<string, T>> =>
  optional(schema).transform((map) => map ?? new Map());

export const cpuCheckpoint = z.lazy(() =>
  z.object({
    policyName: text,
    defaultCpuSet: cpuList,
    entries: orEmpty(mapOf(mapOf(cpuList))),
    podEntries: orEmpty(mapOf(z.object({ cpuSet: cpuList }).transform(({ cpuSet }): CpuSet => cpuSet))),
  }),
);

export const memoryCheckpoint = z.lazy(() => {
  const bytes = z.int().min(0).max(MAX_BYTES).transform(BigInt);
  const nodeIds = z.array(z.int().min(0).max(MAX_NODE_ID));
  const blocks = z.array(z.object({ numaAffinity: nodeIds, type: text, size: bytes }));
  const numaNode = z
    .object({
      numberOfAssignments: z.int().min(0),
      memoryMap: mapOf(
        z.object({ total: bytes, systemReserved: bytes, allocatable: bytes, reserved: bytes, free: bytes }),
      ),
      cells: optional(nodeIds),
      // Its name in the example of the Kubernetes documentation.
      nodes: optional(nodeIds),
    })
    .transform(({ cells, nodes, ...rest }) => ({ ...rest, cells: cells ?? nodes ?? [] }));
  return z.object({
    policyName: text,
    machineState: mapOf(numaNode),
    entries: orEmpty(mapOf(mapOf(blocks))),
    podEntries: orEmpty(mapOf(z.object({ memoryBlocks: blocks }).transform(({ memoryBlocks }) => memoryBlocks))),
  });
});

export type CpuCheckpoint = z.infer<typeof cpuCheckpoint>;
type MemoryAsSaved = z.infer<typeof memoryCheckpoint>;
export type MemoryCheckpoint = Omit<MemoryAsSaved, 'machineState'> & {
  readonly machineState: ReadonlyMap<number, NonNullable<ReturnType<MemoryAsSaved['machineState']['get']>>>;
};

/** From Kubernetes 1.37, the whole state is in the string `data`, and the rest is there for older kubelets. */
function read<Content>(schema: z.ZodType<Content>, document: Document): Pasted<Content> {
  const name = document.source.document.file;
  const data = documentAt(document, 'data').value;
  const whole =
    typeof data === 'string' ? parseDocument({ name: `${name} (data)`, text: data }, 'a checkpoint', []) : document;
  const json = jsonOf(document.value);
  return { content: decode(schema, whole), file: { name, text: json } };
}

export const readCpuCheckpoint = (document: Document): Pasted<CpuCheckpoint> => read(cpuCheckpoint, document);

export function readMemoryCheckpoint(document: Document): Pasted<MemoryCheckpoint> {
  const { file, content } = read(memoryCheckpoint, document);
  const nodes = [...content.machineState].map(([id, node]) => {
    if (/^\d{1,4}$/.test(id)) return [Number(id), node] as const;
    const at = documentAt(document, 'machineState', id).source;
    return refuse('this key is not the id of a NUMA node', { at, remedy: 'Copy the file from the node again.' });
  });
  return { file, content: { ...content, machineState: new Map(nodes) } };
}

/** The small values that the output of Linux tools is made of. */

import { CpuSet } from '../../../model/cpuset.js';
import { refuse } from '../../../model/diagnostic.js';
import type { TextFile } from '../../../model/files.js';
import type { Source } from '../../../model/source.js';
import { printBytes } from '../../../model/units.js';
import { quote } from '../../../util/values.js';
import { MAX_MACHINE_LINES, MAX_MACHINE_TEXT } from '../../text/limits.js';
import { contentLines } from '../../text/pasted.js';

/** A piece of text and where it stands. */
export interface Line {
  readonly text: string;
  readonly at: Source;
}

export const PASTE_AGAIN = 'Run the command again and save all of its output, unchanged.';

/** The lines that say something. A terminal adds colour codes, and a chat or a mail adds quote marks. */
export function linesOf({ name, text }: TextFile): Line[] {
  if (text.length > MAX_MACHINE_TEXT || text.split('\n', MAX_MACHINE_LINES + 1).length > MAX_MACHINE_LINES) {
    refuse(`a machine in plain text may have at most ${printBytes(MAX_MACHINE_TEXT)} and ${MAX_MACHINE_LINES} lines`, {
      at: { kind: 'file', file: name },
    });
  }
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with ESC
  const plain = text.replace(/\x1b\[[\d;]{0,20}[mK]|^>/gm, '');
  return contentLines({ name, text: plain }).map((line) => ({ text: line.text, at: line.source }));
}

export function readWhole({ text, at }: Line, what: string, max: number, min: number = 0): number {
  if (!/^-?\d+$/.test(text)) refuse(`${what} is ${quote(text)}, not a whole number`, { at, remedy: PASTE_AGAIN });
  const value = Number(text);
  if (value < min || value > max) {
    refuse(`${what} is ${quote(text)}, outside the supported range`, { at, remedy: `It must be ${min} to ${max}.` });
  }
  return value;
}

/** A socket, core or cache id. The kernel reports -1 for one that the firmware does not give. */
export const readHardwareId = (line: Line, what: string): number => readWhole(line, what, 2 ** 31 - 1, -1);

export function readCpuLine({ text, at }: Line, what: string): CpuSet {
  const cpus = CpuSet.tryParse(text);
  if (cpus instanceof CpuSet) return cpus;
  return refuse(`${what} is not a list such as 0-3,8: ${cpus.error.slice(0, 200)}`, { at, remedy: PASTE_AGAIN });
}

/** Adds a NUMA node's CPUs to a table of every CPU's node. */
export function assignToNode(nodeOf: Map<number, number>, node: number, cpus: Iterable<number>, at: Source): void {
  for (const cpu of cpus) {
    const other = nodeOf.get(cpu) ?? node;
    if (other !== node) refuse(`CPU ${cpu} is on NUMA nodes ${other} and ${node}`, { at, remedy: PASTE_AGAIN });
    nodeOf.set(cpu, node);
  }
}

const GO_ARCHITECTURES = new Map([
  ['x86_64', 'amd64'],
  ['aarch64', 'arm64'],
  ['i686', '386'],
  ['armv7l', 'arm'],
  ['loongarch64', 'loong64'],
]);

/** `uname -m` as Kubernetes spells it. */
export const architectureOf = (name: string | undefined): string | undefined =>
  name ? (GO_ARCHITECTURES.get(name) ?? name) : undefined;

/** `5.14` from `5.14.0-427.el9.x86_64`. */
export const kernelOf = (release: string | undefined): string | undefined =>
  /^v?(\d{1,3}\.\d{1,3})(?!\d)/.exec(release ?? '')?.[1];

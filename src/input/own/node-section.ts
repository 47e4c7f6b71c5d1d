/** The `node` section of a scenario or a fixture: what the shared options say, as a document. */

import { dirname, join } from 'pathe';
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { obtain } from '../../util/memo.js';
import { devicesOfDocument, devicesSchema } from '../devices.js';
import { isPreset } from '../kubelet/presets.js';
import { listPresets } from '../machine/presets.js';
import type { Named, NodeDescription, NodeLayer } from '../node/description.js';
import type { Statements } from '../node/read.js';
import { readDescription } from '../node/read.js';
import { decode } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { namedAt } from '../text/placed.js';
import { optional, quantity, text } from '../text/schemas.js';

/** Checked by the reader that it goes to. */
export const anyMap = z.record(z.string(), z.unknown());

/** One text or several. */
export const oneOrMoreTexts = z.union([z.array(text), z.string().transform((one) => [one])]);

export const versionSchema = z.union([z.string(), z.number()]);
export const kubeletSchema = z.union([z.string(), anyMap, z.array(z.union([z.string(), anyMap]))]);

export const nodeSchema = z.strictObject({
  kubernetes: optional(versionSchema),
  runtime: optional(text),
  machine: optional(z.union([oneOrMoreTexts, anyMap])),
  kubelet: optional(kubeletSchema),
  set: optional(oneOrMoreTexts),
  devices: optional(devicesSchema),
  swap: optional(quantity),
  state: optional(z.union([z.array(z.union([z.string(), anyMap])), z.string().transform((one) => [one])])),
});

/** Reads the node sections of one file. Paths are relative to that file, and each machine is read once. */
export class NodeSectionReader {
  private readonly folder: string;
  private readonly machines = new Map<string, NodeDescription>();

  constructor(
    file: string,
    private readonly files: Files,
  ) {
    this.folder = dirname(file);
  }

  path(typed: string): string {
    if (/^([A-Za-z]:)?[\\/]/.test(typed)) return typed;
    const path = join(this.folder, typed);
    // Without its `./`, a file could pass for a preset.
    return typed.startsWith('./') && !path.includes('/') ? `./${path}` : path;
  }

  read(section: Document): NodeDescription {
    const stated = decode(nodeSchema, { ...section, value: section.value ?? {} });
    const field = (name: string): Document => documentAt(section, name);
    const named = (name: 'kubernetes' | 'runtime'): Named | undefined =>
      stated[name] === undefined ? undefined : { name: stated[name], at: field(name).source };
    const state = (stated.state ?? []).map((part, index) =>
      typeof part === 'string' ? this.path(part) : documentAt(field('state'), index),
    );
    const { machine: names = [], swap } = stated;
    const machine = (): NodeDescription =>
      this.part(field('machine'), {
        machine: Array.isArray(names) ? names.map((name) => this.pathUnlessName(name)) : [field('machine')],
      });
    if (swap?.isNegative)
      refuse('swap cannot be negative', { at: field('swap').source, remedy: 'Give a size such as 4Gi.' });
    const own: NodeLayer = {
      origin: 'given',
      machine: swap && [
        { name: '', source: field('swap').source, facts: { swap: Number(swap.value) }, deliberate: true },
      ],
      devices: stated.devices && devicesOfDocument(field('devices')),
      kubernetes: named('kubernetes'),
      runtime: named('runtime'),
    };
    return [
      ...(Array.isArray(names) ? obtain(this.machines, JSON.stringify(names), machine) : machine()),
      ...this.part(field('state'), { state }),
      ...this.kubelet(field('kubelet'), stated.set),
      own,
    ];
  }

  /** A configuration inline, a path, a preset, or a list of those. */
  kubelet(field: Document, set?: readonly string[]): NodeDescription {
    const { value } = field;
    const parts = Array.isArray(value) ? value.map((_, index) => documentAt(field, index)) : value ? [field] : [];
    const kubelet = parts.map((part) => {
      if (typeof part.value !== 'string') return part;
      return isPreset(part.value) || part.value.startsWith('--') ? part.value : this.pathUnlessName(part.value);
    });
    return this.part(field, { kubelet, set });
  }

  private part({ source }: Document, stated: Statements): NodeDescription {
    return namedAt(source, () => readDescription(stated, this.files));
  }

  /** A preset or a spec stays as it is, and so does a word with no file, which may be an instance type or a slip. */
  private pathUnlessName(typed: string): string {
    const path = this.path(typed);
    if (listPresets().has(typed)) return typed;
    if (this.files.kind(path) !== undefined) return path;
    return /^[\w-]+$|=|^[\w-]+\.(?!ya?ml|json|txt|xml|conf|toml|env)[\w-]+$/.test(typed) ? typed : path;
  }
}

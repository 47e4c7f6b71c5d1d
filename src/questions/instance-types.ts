/** Which instance types are there, and what does each offer to pods? */

import { describeInstance } from '../input/machine/instance.js';
import { typesAmong } from '../input/machine/types.js';
import { readDescription } from '../input/node/read.js';
import { resolve } from '../input/node/resolve.js';
import type { OptionsOf } from '../input/options.js';
import { allocatableList } from '../kubelet/allocatable.js';
import { Kubelet } from '../kubelet/kubelet.js';
import { distinct, KubeletStartError, refuse, unlessRefused, type Warning } from '../model/diagnostic.js';
import type { Files } from '../model/files.js';
import type { InstanceType } from '../model/instance-type.js';
import { printResources } from '../model/resources.js';

export type InstanceTypesOptions = OptionsOf<'instanceTypes'>;

export interface ListedType extends InstanceType {
  /** Only under some settings. Memory rests on an estimate of the capacity. */
  readonly allocatable?: Readonly<Record<string, string>>;
  /** Why the kubelet would not start on it. */
  readonly refusal?: string | undefined;
}

export interface InstanceTypes {
  readonly types: readonly ListedType[];
  /** What the settings take for granted, for some of the types or all. */
  readonly assumptions: readonly string[];
  readonly warnings: readonly Warning[];
}

export function instanceTypes(options: InstanceTypesOptions, files: Files): InstanceTypes {
  const { types, others } = typesAmong(options.machine ?? ['*'], files);
  const description = readDescription({ ...options, machine: others }, files);
  if (types.length === 0) {
    refuse('no instance type is named', {
      remedy:
        "Name some, as in 'm6i.*'. For what any other machine offers, use `cgplan render --machine … --kubelet …`.",
    });
  }
  if (!options.kubelet && !options.set) return { types, assumptions: [], warnings: [] };
  const [assumptions, warnings]: [Set<string>, Warning[]] = [new Set(), []];
  const listed = types.map((type): ListedType => {
    const machine = [describeInstance(type, { kind: 'flag', flag: type.name })];
    const spec = resolve([{ origin: 'given', machine }, ...description]);
    for (const text of spec.assumptions) if (!spec.machine.assumptions.includes(text)) assumptions.add(text);
    warnings.push(...spec.warnings);
    const kubelet = unlessRefused(() => Kubelet.start(spec));
    if (kubelet instanceof KubeletStartError) return { ...type, refusal: kubelet.problems[0]?.message };
    return { ...type, allocatable: printResources(allocatableList(kubelet.setup.resources)) };
  });
  return { types: listed, assumptions: [...assumptions], warnings: distinct(warnings) };
}

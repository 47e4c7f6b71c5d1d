/** The steps of a scenario. A pod or patch that cannot be decoded is a step all the same: the API server refuses it. */

import * as z from 'zod';
import { refuse, type Warning } from '../../model/diagnostic.js';
import type { NodeSpec } from '../../model/node-spec.js';
import type { Source } from '../../model/source.js';
import type { StatedPatch } from '../../pod/patch.js';
import type { Pod } from '../../pod/pod.js';
import type { Undecodable, Workload } from '../../pod/workload.js';
import { quote } from '../../util/values.js';
import { decodePatch } from '../manifests/patch.js';
import { decodePod } from '../manifests/pod.js';
import type { NodeDescription } from '../node/description.js';
import { decode, reject } from '../text/decode.js';
import { type Document, documentAt, parseDocument } from '../text/documents.js';
import { placedAt } from '../text/placed.js';
import { fromText, optional, quantity, text } from '../text/schemas.js';
import { anyMap, kubeletSchema, type NodeSectionReader, versionSchema } from './node-section.js';

/** Pods are named `NAMESPACE/NAME`. `source` is the step in its file. `Restart` is what a new kubelet differs in. */
export type Step<Restart = Partial<Pick<NodeSpec, 'kubelet' | 'release'>>> = { readonly source: Source } & (
  | { readonly kind: 'create'; readonly pod: Pod | Undecodable }
  | { readonly kind: 'createWorkload'; readonly workload: Workload }
  | { readonly kind: 'resize'; readonly pod: string; readonly patch: StatedPatch }
  | { readonly kind: 'delete'; readonly pod: string }
  | { readonly kind: 'restartContainer'; readonly pod: string; readonly container: string }
  | { readonly kind: 'setUsage'; readonly pod: string; readonly container: string; readonly memory: bigint }
  | ({ readonly kind: 'restartKubelet'; readonly deleteCheckpoints?: boolean } & Restart)
);

/** As its file has it, before the node is resolved. */
export type StatedStep = Step<{ readonly change: NodeDescription }>;

const pod = fromText((name, context) => {
  if (!/^([^/]+\/)?[^/]+$/.test(name))
    return reject(context, `${quote(name)} is not a pod's name`, 'Write NAME or NAMESPACE/NAME.');
  return name.includes('/') ? name : `default/${name}`;
});

const bytes = quantity.transform((amount, context) =>
  amount.isNegative ? reject(context, 'usage cannot be negative', 'Give a size such as 300Mi.') : amount.value,
);

const VERBS = {
  create: z.union([z.string(), anyMap]),
  resize: z.strictObject({ pod, patch: z.union([z.string(), anyMap, z.array(anyMap)]) }),
  delete: z.strictObject({ pod }),
  restartContainer: z.strictObject({ pod, container: text }),
  setUsage: z.strictObject({ pod, container: text, memory: bytes }),
  restartKubelet: z
    .strictObject({
      kubelet: optional(kubeletSchema),
      kubernetes: optional(versionSchema),
      deleteCheckpoints: optional(z.boolean()),
    })
    .nullable(),
};

export const stepSchema = z.strictObject(VERBS).partial();

/** What the steps of one scenario are read against. */
interface StepContext {
  readonly sections: NodeSectionReader;
  readonly warnings: Warning[];
  /** The workloads of an object, or of the manifest file that a text names. */
  workloadsOf(manifest: Document): readonly Workload[];
}

export class StepReader {
  constructor(private readonly context: StepContext) {}

  read(document: Document): StatedStep[] {
    const { source } = document;
    // `- restartKubelet` alone is a text to YAML.
    const stated = document.value === 'restartKubelet' ? { restartKubelet: null } : decode(stepSchema, document);
    const verbs = Object.keys(stated);
    if (verbs.length !== 1) {
      refuse(`a step does one thing, but this has ${verbs.join(' and ') || 'none'}`, {
        at: source,
        remedy: `Start each step with "- " and one of: ${Object.keys(VERBS).join(', ')}.`,
      });
    }
    const step: z.output<typeof stepSchema> = stated;
    if (step.create !== undefined) return this.creates(documentAt(document, 'create'), source);
    if (step.resize)
      return [
        { kind: 'resize', pod: step.resize.pod, patch: this.patch(documentAt(document, 'resize', 'patch')), source },
      ];
    if (step.delete) return [{ kind: 'delete', ...step.delete, source }];
    if (step.restartContainer) return [{ kind: 'restartContainer', ...step.restartContainer, source }];
    if (step.setUsage) return [{ kind: 'setUsage', ...step.setUsage, source }];
    return [this.restart(step.restartKubelet, documentAt(document, 'restartKubelet'), source)];
  }

  private creates(manifest: Document, source: Source): StatedStep[] {
    if (typeof manifest.value !== 'string' && (documentAt(manifest, 'kind').value ?? 'Pod') === 'Pod') {
      return [{ kind: 'create', pod: decodePod(manifest, this.context.warnings), source }];
    }
    const workloads = this.context.workloadsOf(manifest);
    if (workloads.length === 0) {
      refuse('there is no pod or workload to create here', {
        at: manifest.source,
        remedy: 'Give a Pod, a workload such as a Deployment, or a file of them. Other objects go under "objects".',
      });
    }
    return workloads.map((workload) =>
      workload.kind === 'Pod'
        ? { kind: 'create', pod: workload.template, source }
        : { kind: 'createWorkload', workload, source },
    );
  }

  /** A patch may be quoted whole, as it is for `kubectl patch`. */
  private patch(patch: Document): StatedPatch {
    if (typeof patch.value !== 'string') return decodePatch(patch, this.context.warnings);
    const file = { name: patch.source.document.file, text: patch.value };
    return decodePatch(
      { ...patch, value: placedAt(patch.source, () => parseDocument(file, 'a patch', []).value) },
      this.context.warnings,
    );
  }

  private restart(
    stated: z.output<typeof VERBS.restartKubelet> | undefined,
    fields: Document,
    source: Source,
  ): StatedStep {
    const { kubelet, kubernetes: name, deleteCheckpoints } = stated ?? {};
    const at = documentAt(fields, 'kubernetes').source;
    const change: NodeDescription = [
      ...(kubelet === undefined ? [] : this.context.sections.kubelet(documentAt(fields, 'kubelet'))),
      ...(name === undefined ? [] : [{ origin: 'given', kubernetes: { name, at } } as const]),
    ];
    return { kind: 'restartKubelet', change, deleteCheckpoints, source };
  }
}

/** What a row of the table says: which fields of a custom resource count, and which pods they give. */
import * as z from 'zod';
import type { Volume } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import type { VolumeClaimSpec } from '../../pod/storage.js';
import type { Strategy, Workload } from '../../pod/workload.js';
import { orElse } from '../manifests/fields.js';
import type { Identity } from '../manifests/metadata.js';
import { ANY_VOLUME } from '../manifests/storage-objects.js';
import { decode } from '../text/decode.js';
import { optional } from '../text/schemas.js';
import type { Field } from './pieces.js';

export type Marks = Readonly<Record<string, string>>;

/** Pods of one template. */
export interface PodSet {
  /** Ends the workload's name, if there are several. */
  readonly role: string;
  readonly count: number;
  /** The bounds of the operator's own autoscaler. */
  readonly range?: readonly [min: number, max: number] | undefined;
  /** A piece with `metadata` and `spec`. */
  readonly template?: unknown;
  /** In the place of `template`: a workload whose template it borrows, and which it may scale to 0. */
  readonly borrows?: { readonly from: Workload; readonly empties: boolean };
  /** The volumes that the operator adds, whose claims it makes or finds. */
  readonly claims?: readonly Volume[] | undefined;
  /** The labels that tell its pods from those of the other sets. */
  readonly marks?: Marks | undefined;
  /** The roles whose pods complete before its own are made. */
  readonly after?: readonly string[];
  readonly parts?: Workload['parts'];
  readonly strategy?: Strategy;
  /** Its pods are no part of the object's gang. */
  readonly isApart?: boolean;
}

export interface Pods {
  readonly sets: readonly PodSet[];
  /** Without a minimum, all of its pods. */
  readonly gang?: { readonly minimum?: number | undefined; readonly perPart?: boolean } | undefined;
  /** What its `scale` subresource holds, if that is not a count of pods. */
  readonly scale?: number;
}

export type Made =
  | Pods
  /** Completes "it is skipped: …". */
  | { readonly none: string }
  | { readonly unknown: string; readonly remedy: string }
  /** It makes a gang of the pods that name it. */
  | { readonly minMember: number };

/** The rest of the input. */
export interface Neighbours {
  /** An object of a kind in the table. One that is not namespaced is asked for without a namespace. */
  object(kind: string, namespace: string | undefined, name: string): Field | undefined;
  workload(kind: string, namespace: string, name: string): Workload | undefined;
}

export interface Context extends Identity {
  readonly object: Field;
  readonly spec: Field;
  readonly labels: Labels;
  readonly annotations: Labels;
  readonly neighbours: Neighbours;
}

export interface Row {
  readonly group: string;
  readonly kind: string;
  /** All that is read of the object, beside its metadata. */
  readonly schema: z.ZodType;
  /** The labels by which its live pods are known. */
  readonly marks?: ((context: Context) => Marks) | undefined;
  /** Its pods run to completion. */
  readonly ends?: boolean | undefined;
  make(context: Context): Made;
}

type Stated<Spec> = Omit<Row, 'schema' | 'make'> & {
  readonly spec: z.ZodType<Spec>;
  make(spec: Spec, context: Context): Made;
};

export function row<Spec>({ spec, make, ...rest }: Stated<Spec>): Row {
  const schema = z.lazy(() => z.object({ spec }));
  return { ...rest, schema, make: (context) => make(specOf(spec, context.object), context) };
}

export function specOf<Spec>(schema: z.ZodType<Spec>, object: Field): Spec {
  const { value, source } = object.at('spec').document;
  return decode(schema, { value: value ?? {}, source });
}

/** Of each schema that `carried` made, the part of a pod that it stands for. */
export const CARRIED = new WeakMap<object, string>();

/** A field that goes into a pod as it is, and is checked there: `template`, its `metadata` or `spec`, or a field of that. */
export function carried(part: string): z.ZodType {
  const schema = z.unknown().optional();
  CARRIED.set(schema, part);
  return schema;
}

export const carriedFields = (names: readonly string[]): Record<string, z.ZodType> =>
  Object.fromEntries(names.map((name) => [name, carried(name)]));

export const countOr = (fallback: number): z.ZodType<number> => orElse(z.int().min(0), fallback);
export const maybeCount = (): z.ZodOptional<z.ZodType<number | undefined>> => optional(z.int().min(0));

/** A map that may be left out, and then has its fields' defaults. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const map = z.object(shape);
  return map
    .nullable()
    .transform((value) => value ?? map.parse({}))
    .prefault({} as never);
}

/** Of a map whose content is not read. */
export const present = (): z.ZodOptional<z.ZodType<object | undefined>> => optional(z.object({}));

export const lacks = (kind: string, name: string): Made => ({
  unknown: `the ${kind} ${JSON.stringify(name)} that it builds on is not in the input`,
  remedy: `Add it: kubectl get ${kind.toLowerCase()} ${name} -o yaml`,
});

/** Kueue resumes what waits in one of its queues. */
export const unlessResumed = (suspend: boolean | undefined, { labels }: Context): Made | undefined =>
  suspend && !labels.has('kueue.x-k8s.io/queue-name') ? { none: 'it is suspended' } : undefined;

/** Keeps the pods with one value of `label` in one domain, and those with any other out of it. */
export function exclusively(topologyKey: string | undefined, label: string): unknown {
  if (!topologyKey) return undefined;
  const labelSelector = { matchExpressions: [{ key: label, operator: 'Exists' }] };
  const required = (keys: string): object => ({
    requiredDuringSchedulingIgnoredDuringExecution: [
      { labelSelector, [keys]: [label], topologyKey, namespaceSelector: {} },
    ],
  });
  return {
    spec: { affinity: { podAffinity: required('matchLabelKeys'), podAntiAffinity: required('mismatchLabelKeys') } },
  };
}

/** A whole second set of pods runs before any of the first goes. */
export const SIDE_BY_SIDE: Strategy = { type: 'RollingUpdate', maxSurge: '100%', maxUnavailable: 0, keepsAll: true };

/** A volume for which each pod gets a claim. What `spec` leaves out is as the operators have it. */
export function claimFor(name: string, spec: Partial<VolumeClaimSpec> = {}): Volume {
  const accessModes = spec.accessModes?.length ? spec.accessModes : ['ReadWriteOnce'];
  return { name, type: 'persistentVolumeClaim', template: { ...ANY_VOLUME, ...spec, accessModes } };
}

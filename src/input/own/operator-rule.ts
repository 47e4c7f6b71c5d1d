/** The OperatorRule document: a user's own row for the table of operators. docs/operators.md has the format. */
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import { printPath } from '../../model/source.js';
import { isMap, quote } from '../../util/values.js';
import { type Field, nameOfPiece } from '../operators/pieces.js';
import { CARRIED, type Context, carried, type Made, maybeCount, type PodSet, type Row } from '../operators/row.js';
import { decode, reject } from '../text/decode.js';
import { type Document, documentAt } from '../text/documents.js';
import { optional } from '../text/schemas.js';

const KIND = 'OperatorRule';
const MAX_SETS = 100;
const MAX_PATH = 200;
/** The ways to say where the pods' shape is, with the part of a pod that each leads to. */
const SHAPES = { template: 'template', podSpec: 'spec', resources: 'resources' } as const;
const SHAPE_NAMES = Object.keys(SHAPES) as (keyof typeof SHAPES)[];

export const ruleSchema = z.lazy(() => {
  const path = z
    .string()
    .max(MAX_PATH)
    .transform((typed, context) =>
      /^(\.|\.?[\w-]+(\.[\w-]+)*)$/.test(typed)
        ? typed.split('.').filter(Boolean)
        : reject(
            context,
            `${quote(typed)} is not a path`,
            'Write keys with dots between, as in spec.worker.template. For a list, use "each".',
          ),
    );
  const factor = z.union([z.int().min(0), path]);
  return z.strictObject({
    apiVersion: z.literal('cgplan/v1'),
    kind: z.literal(KIND),
    metadata: optional(z.object({ name: optional(z.string()) })),
    spec: z.strictObject({
      group: z
        .string()
        .regex(/^[a-z0-9][a-z0-9.-]*$/, 'expected an API group without its version, such as example.com'),
      kind: z.string().min(1),
      gang: optional(z.boolean()),
      label: optional(z.string().min(1)),
      pods: z
        .array(
          z.strictObject({
            name: optional(z.string().min(1)),
            each: optional(path),
            template: optional(path),
            podSpec: optional(path),
            resources: optional(path),
            count: optional(z.union([z.int().min(0), path, z.array(factor).max(10)])),
          }),
        )
        .max(MAX_SETS),
    }),
  });
});

type Path = readonly string[];
type Stated = z.output<typeof ruleSchema>['spec']['pods'][number];

/** One of cgplan's documents that lists `pods` is meant as one, however its kind is spelt. */
export function isOperatorRule({ value }: Document): boolean {
  if (!isMap(value)) return false;
  const { apiVersion, kind, spec } = value;
  if (typeof apiVersion !== 'string' || /^v\d+$/.test(apiVersion)) return kind === KIND;
  return /^cgplan\b/.test(apiVersion) && (kind === KIND || (kind !== 'NodePool' && isMap(spec) && 'pods' in spec));
}

function factorsOf({ count = 1 }: Stated): readonly (number | Path)[] {
  if (typeof count === 'number') return [count];
  return count.every((key) => typeof key === 'string') ? [count as Path] : (count as (number | Path)[]);
}

/** A schema with these ends, for what is kept of an object. It applies to each item of a list on the way. */
function towards(ends: readonly (readonly [Path, z.ZodType])[]): z.ZodType {
  const here = ends.find(([path]) => path.length === 0)?.[1];
  const deeper = ends.filter(([path]) => path.length > 0);
  if (here && deeper.length === 0) return here;
  const below = (key: string): z.ZodType =>
    towards(ends.flatMap(([[first, ...rest], schema]) => (first === key ? [[rest, schema] as const] : [])));
  const schema = z.object(Object.fromEntries(deeper.map(([[key = '']]) => [key, below(key)])));
  const part = here && CARRIED.get(here);
  if (part) CARRIED.set(schema, part);
  return schema;
}

function endsOf(set: Stated): (readonly [Path, z.ZodType])[] {
  const { each } = set;
  const ends = [
    ...SHAPE_NAMES.flatMap((name) => (set[name] ? [[set[name], carried(SHAPES[name])] as const] : [])),
    ...factorsOf(set).flatMap((path) => (typeof path === 'number' ? [] : [[path, z.unknown()] as const])),
    ...(each ? [[['name'], z.unknown()] as const] : []),
  ];
  return ends.map(([path, schema]) => [[...(each ?? []), ...path], schema]);
}

function setAt(holder: Field, set: Stated, role: string): PodSet | Field {
  const factors = factorsOf(set).map((one) =>
    typeof one === 'number' ? one : (decode(maybeCount(), holder.at(...one).document) ?? 1),
  );
  const count = factors.reduce((product, one) => product * one, 1);
  const found = holder.at(...(set.template ?? set.podSpec ?? set.resources ?? []));
  if (!found.isSet) return found;
  const spec = set.podSpec ? found : { containers: [{ name: 'main', resources: found }] };
  return { role, count, template: set.template ? found : { spec } };
}

function podsOf(stated: readonly Stated[], isGang: boolean, { object }: Context): Made {
  if (stated.length === 0) return { none: `an ${KIND} says that it makes no pods` };
  const found = stated.flatMap((set, place) => {
    const { name, each } = set;
    if (!each) return setAt(object, set, name ?? `${place}`);
    const list = object.at(...each);
    if (!Array.isArray(list.document.value)) return list;
    const roleOf = (item: Field, index: number): string =>
      [...(name ? [name] : []), nameOfPiece(item) ?? index].join('-');
    return list.items().map((item, index) => setAt(item, set, roleOf(item, index)));
  });
  const missing = found.find((one): one is Field => 'document' in one);
  if (!missing) return { sets: found as PodSet[], gang: isGang ? {} : undefined };
  const path = printPath(missing.document.source.path.slice(object.document.source.path.length));
  return {
    unknown: `it has no ${path}, which its ${KIND} names`,
    remedy: 'Correct the path in the rule, or add the field.',
  };
}

export function readOperatorRule(document: Document): Row {
  const { group, kind, gang = false, label, pods } = decode(ruleSchema, document).spec;
  for (const [index, set] of pods.entries()) {
    if (SHAPE_NAMES.filter((name) => set[name]).length === 1) continue;
    refuse('these pods need one of "template", "podSpec" and "resources", and only one', {
      at: documentAt(document, 'spec', 'pods', index).source,
      remedy: 'Write the path to the pod template, as in "template: spec.template".',
    });
  }
  return {
    group,
    kind,
    schema: towards(pods.flatMap(endsOf)),
    marks: label === undefined ? undefined : ({ name }) => ({ [label]: name }),
    make: (context) => podsOf(pods, gang, context),
  };
}

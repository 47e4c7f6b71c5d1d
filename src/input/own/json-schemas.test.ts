/** Keeps schemas/ in step with the zod schemas that read the files. `npx vitest run json-schemas -u` rewrites it. */
import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { FIELDS } from '../kubelet/fields.js';
import { fixtureSchema } from './fixture/fixture.js';
import { loadSchema } from './load/file.js';
import { poolSchema } from './node-pool.js';
import { kubeletSchema, nodeSchema } from './node-section.js';
import { ruleSchema } from './operator-rule.js';
import { scenarioSchema } from './scenario.js';
import { stepSchema } from './steps.js';

/** The readers check these parts later and one by one; an editor needs them in place. */
const kubeletFields = z
  .looseObject(Object.fromEntries(Object.entries(FIELDS).map(([name, make]) => [name, make()])))
  .partial();
const IN_PLACE = new Map<unknown, z.ZodType>([
  [kubeletSchema, z.union([z.string(), kubeletFields, z.array(z.union([z.string(), kubeletFields]))])],
]);

/** A check in front of a pipe says nothing about the shape, so the schema behind it speaks for both. */
function standIn(schema): z.ZodType | undefined {
  if (!(schema instanceof z.ZodPipe) || schema.out instanceof z.ZodTransform) return IN_PLACE.get(schema);
  return schema.out instanceof z.ZodMap ? z.record(z.string(), schema.out.valueType).nullable() : schema.out;
}

const ANYTHING_OR_NULL = /,?"anyOf":\[\{\},\{"type":"null"\}\]/g;

function describeInput(schema: z.ZodType) {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const other = standIn(zodSchema);
      if (!other) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, describeInput(other));
    },
  });
  return JSON.parse(JSON.stringify(described).replaceAll(ANYTHING_OR_NULL, ''));
}

const filesNamed = (folder, name) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith(name))
    .map((path) => `${folder}/${path}`);

const steps = z.array(z.union([z.literal('restartKubelet'), stepSchema]));

describe.each([
  {
    name: 'scenario',
    schema: scenarioSchema.extend({ node: nodeSchema.optional(), steps }),
    samples: ['examples/resize.yaml'],
    slips: [{ steps: [{ remove: { pod: 'web' } }] }, { steps: [], node: { kubelet: { maxPods: 'many' } } }],
  },
  {
    name: 'fixture',
    schema: fixtureSchema,
    samples: filesNamed('fixtures/cases', 'cgplan.yaml'),
    slips: [{ version: 1, manifests: 'a.yaml', node: {}, assert: [{ pod: 'web', qosClass: 'Gold' }] }],
  },
  {
    name: 'load',
    schema: loadSchema,
    samples: filesNamed('fixtures/simulations', 'load.yaml'),
    slips: [{ version: 1, containers: { web: { thread: 2 } } }],
  },
  {
    name: 'node-pool',
    schema: poolSchema,
    samples: [],
    slips: [{ apiVersion: 'cgplan/v1', kind: 'NodePool', metadata: { name: 'a' }, spec: { cuont: 1 } }],
  },
  {
    name: 'operator-rule',
    schema: ruleSchema,
    samples: [],
    slips: [
      { apiVersion: 'cgplan/v1', kind: 'OperatorRule', spec: { group: 'a.io', kind: 'A', pods: [{ cuont: 1 }] } },
    ],
  },
])('the schema of a $name', ({ name, schema, samples, slips }) => {
  const described = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: `cgplan ${name}`,
    ...describeInput(schema),
  };

  test('is the published one', async () => {
    await expect(`${JSON.stringify(described, null, 2)}\n`).toMatchFileSnapshot(`../../../schemas/${name}.json`);
  });

  test('accepts our own files, and catches a slip', () => {
    const validate = new Ajv({ strict: false }).compile(described);
    for (const sample of samples)
      expect([sample, validate(load(readFileSync(sample, 'utf8'))), validate.errors]).toEqual([sample, true, null]);
    for (const slip of slips) expect(validate(slip)).toBe(false);
  });
});

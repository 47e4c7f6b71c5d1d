import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { decode } from './decode.js';
import { documentOf, parseDocument } from './documents.js';
import { cpuList, duration, optional, resourceList, textMap } from './schemas.js';
import { problemsOf } from './testing/files.js';

const schema = z.strictObject({
  name: z.string(),
  replicas: optional(z.int().min(0)),
  policy: optional(z.enum(['Always', 'Never'])),
  limits: optional(resourceList),
  labels: optional(textMap),
  cpus: optional(cpuList),
  either: optional(z.union([z.string(), z.strictObject({ path: z.string() })])),
});
const read = (text: string) => decode(schema, parseDocument({ name: 'a.yaml', text }, 'a thing', []));

describe('decode', () => {
  it('takes numbers for text, and null for absence', () => {
    const value = read('name: a\nreplicas:\nlimits: {cpu: 0.5, __proto__: 1}\nlabels: {a: 1, b: true}\ncpus: 3');
    expect(value.replicas).toBeUndefined();
    expect([...value.limits!].map(([key, amount]) => `${key}=${amount}`)).toEqual(['cpu=500m', '__proto__=1']);
    expect(Object.fromEntries(value.labels!)).toEqual({ a: '1', b: 'true' });
    expect(`${value.cpus}`).toBe('3');
  });

  it.each([
    ['replica: 1', 'unknown field "replica"', 'Did you mean "replicas"?', 'replica'],
    ['replicas: "2"', 'expected a number, but found "2"', 'Write a number, without quotes.', 'replicas'],
    ['replicas: -1', '-1 is too small for "replicas"', 'It must be at least 0.', 'replicas'],
    ['policy: never', '"never" is not a choice for "policy"', 'Did you mean "Never"?', 'policy'],
    ['limits: {memory: 1GB}', '"1GB" is not a quantity', 'Write 1Gi for powers of 1024', 'limits.memory'],
    ['limits: {cpu: “1”}', 'is not a quantity', 'typographic quotes', 'limits.cpu'],
    ['limits: [cpu]', 'expected a map, but found a list', 'Remove the "- "', 'limits'],
    ['either: 5', 'expected text or a map, but found 5', 'Write text or a map.', 'either'],
    ['either: {pth: a, path: b}', 'unknown field "pth"', 'Did you mean "path"?', 'either.pth'],
    ['cpus: 3-1', 'invalid range', '0-3,8', 'cpus'],
  ])('%s', (line, message, remedy, field) => {
    expect(problemsOf(() => read(`name: a\n${line}`))).toMatchObject([
      {
        message: expect.stringContaining(message),
        remedy: expect.stringContaining(remedy),
        location: { line: 2, field },
      },
    ]);
  });

  it('reports all faults at once', () => {
    expect(
      problemsOf(() => read('replicas: 1.5\nlimits: {a: x, b: z}')).map(({ location }) => location?.field),
    ).toEqual(['name', 'replicas', 'limits.a', 'limits.b']);
  });
});

describe('duration', () => {
  const microseconds = (value: unknown) => decode(duration, documentOf(value, 'flag'));
  it.each([
    ['100ms', 1e5],
    ['1m30s', 9e7],
    ['1.5h', 54e8],
    ['500us', 500],
    ['-1s', -1e6],
    [0, 0],
    ['0s', 0],
  ])('%s', (text, value) => expect(microseconds(text)).toBe(value));
  it.each(['', '5', '1d', 's', '1s2', '1 s'])('refuses %j', (text) =>
    expect(() => microseconds(text)).toThrow(/not a duration/),
  );
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { below, locate } from '../../model/source.js';
import { readManifests } from '../manifests/read.js';
import { nextJsonItem } from './list-items.js';
import { textOfBytes } from './load.js';
import { isLong } from './long-list.js';
import { openChunks } from './open.js';
import { dumpYaml } from './yaml.js';

const pick = fc.constantFrom;

const pod = fc
  .record({
    note: pick('', 'é “x” 😀', 'a "}] \\', 'two\n- lines', 'a && b'),
    cpu: pick<unknown[]>('1', '250m', 2, '1', '250m', 2, '1', '250m', 2, 'LONG', 'lots'),
    side: pick('requests', 'limits'),
    isTwice: pick(false, false, false, true),
  })
  .map(({ note, cpu, side, isTwice }) => (name: string) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, annotations: { note, ...(isTwice && { AGAIN: 'x' }) } },
    spec: { containers: [{ name: 'app', args: [1, 22], resources: { [side]: { cpu } } }] },
  }));

const WRITERS: Record<string, (items: unknown[]) => string> = {
  kubectl: (items) => `${JSON.stringify({ apiVersion: 'v1', items, kind: 'List', metadata: {} }, null, 4)}\n`,
  server: (items) =>
    JSON.stringify({
      kind: 'PodList',
      apiVersion: 'v1',
      items: items.map((item) => ({ ...(item as object), kind: undefined })),
    }),
  jq: (items) => JSON.stringify(items, null, 2),
  yaml: (items) => dumpYaml([{ apiVersion: 'v1', items, kind: 'List' }]).replace(/^ {2}/gm, ''),
};

const utf8 = (text: string) => Buffer.from(text);
const SAVERS: ((text: string) => Buffer)[] = [
  utf8,
  (text) => utf8(`$ kubectl get pods -o json\n${text}`),
  (text) => utf8(`\ufeff${text.replaceAll('\n', '\r\n')}`),
  (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

/** As the host gives them: in one buffer, over and over. */
function* chunksOf(bytes: Buffer, size: number) {
  const chunk = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size) yield chunk.subarray(0, bytes.copy(chunk, 0, at, at + size));
}

const FIELDS = [
  [],
  ['metadata', 'name'],
  ...['requests', 'limits'].map((side) => ['spec', 'containers', 0, 'resources', side, 'cpu']),
  ['spec', 'containers', 0, 'args', 1],
];

function outcome(file: TextFile) {
  try {
    const { workloads, warnings } = readManifests([file]);
    const pods = workloads.map(({ template: { name, annotations, spec, source } }) => ({
      name,
      annotations,
      resources: spec.containers.map(({ resources }) => `${[...resources.requests]} ${[...resources.limits]}`),
      places: FIELDS.map((path) => locate(below(source, ...path))),
    }));
    return { pods, warnings };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { problems: error.problems };
  }
}

const inParts = (bytes: Buffer, size = 100) => openChunks('dump', chunksOf(bytes, size), 1);

test('a List that is read item by item gives the objects, places and messages of one that is read whole', () => {
  const seen = { read: 0, refused: 0, warned: 0 };
  const lists = fc.array(fc.array(pod, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 2 });
  const property = fc.property(
    lists,
    pick(...Object.keys(WRITERS)),
    pick(...SAVERS),
    pick(1, 77, 9999),
    (all, form, save, size) => {
      const text = all
        .map((pods, list) => WRITERS[form]!(pods.map((make, index) => make(`p${list}-${7 ** index}`))))
        .join(form === 'yaml' ? '---\n' : '')
        .replace(/"?LONG"?/g, '9007199254740993')
        .replaceAll('AGAIN', 'note');
      const file = inParts(save(text), size);
      expect(isLong(file)).toBe(true);
      const whole = outcome(textOfBytes('dump', save(text)));
      expect(outcome(file)).toEqual(whole);
      seen[whole.problems ? 'refused' : whole.warnings.length > 0 ? 'warned' : 'read']++;
    },
  );
  fc.assert(property, { seed: 4, numRuns: 200 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(15);
});

const sound = fc
  .sample(pod, { seed: 1, numRuns: 40 })
  .map((make, index) => make(`p${index}`))
  .filter((item) => !/LONG|lots|AGAIN|“/.test(JSON.stringify(item)))
  .slice(0, 4);

test.each(Object.keys(WRITERS))(
  'a List from %s that is cut or damaged anywhere is refused as a whole one is',
  (form) => {
    const text = WRITERS[form]!(sound);
    let refused = 0;
    for (let at = 1; at < text.length; at += 29) {
      for (const damaged of [
        text.slice(0, at),
        text.slice(0, at) + text.slice(at + 1),
        `${text.slice(0, at)}\nerror: EOF\n`,
      ]) {
        const [whole, parts] = [outcome(textOfBytes('dump', utf8(damaged))), outcome(inParts(utf8(damaged)))];
        // The items before a fault of syntax have been read, and may have faults of their own.
        if (whole.problems) expect(parts.problems, damaged).toEqual(expect.arrayContaining([...whole.problems]));
        else expect(parts, damaged).toEqual(whole);
        if (whole.problems) refused++;
      }
    }
    expect(refused).toBeGreaterThan(30);
  },
);

test('a JSON item ends at its bracket, wherever quotes and backslashes stand in its text', () => {
  const text = fc.string({ unit: pick('"', '\\', '}', ']', '#', '!', ':', 'é', 'a'), maxLength: 12 });
  const property = fc.property(text, text, pick(0, 4, 9), (key, value, indent) => {
    const item = JSON.stringify({ [key]: [{ a: value }] }, null, indent);
    expect(nextJsonItem(utf8(`${item}, {}]`), true)).toMatchObject({ length: utf8(item).length, json: { keys: 2 } });
  });
  fc.assert(property, { seed: 19, numRuns: 500 });
});

test('keys that differ only in an escaped character make another layout', () => {
  const layoutOf = (key: string) => nextJsonItem(utf8(`{"a\\n": 1, "${key}": 2}, {}]`), true).layout;
  expect(layoutOf('a\\n')).not.toBe(layoutOf('a\\t'));
});

test('an anchor serves the items after it', () => {
  const item = (name: string, spec: string) => `- kind: Pod\n  metadata: {name: ${name}}\n  spec: ${spec}\n`;
  const spec = '{containers: [{name: app}]}';
  const bytes = utf8(`items:\n${item('a', spec)}${item('b', `&s ${spec}`)}${item('c', '*s')}kind: List\n`);
  expect(outcome(inParts(bytes))).toEqual(outcome(textOfBytes('dump', bytes)));
  expect(outcome(inParts(bytes)).pods).toHaveLength(3);
});

test.each(['kubectl', 'yaml'])('the items of a List from %s are read before its end has come', (form) => {
  const many = Array.from({ length: 3000 }, () => ({ ...sound[0], spec: { containers: 1 } }));
  const bytes = utf8(WRITERS[form]!(many));
  let [given, isClosed] = [0, false];
  function* counted() {
    try {
      for (const chunk of chunksOf(bytes, 4096)) {
        given += chunk.length;
        yield chunk;
      }
    } finally {
      isClosed = true;
    }
  }
  expect(outcome(openChunks('dump', counted(), 1)).problems?.at(-1)?.message).toBe(
    'reading stopped after these errors',
  );
  expect(given).toBeLessThan(bytes.length / 2);
  expect(isClosed).toBe(true);
});

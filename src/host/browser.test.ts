import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as library from '../index.js';
import { lacks } from '../testing/programs.js';
import { launch } from '../views/html/testing/browser.js';
import * as browser from './browser.js';
import * as node from './node.js';

test('both hosts have the same exports', () => expect(Object.keys(browser).sort()).toEqual(Object.keys(node).sort()));

describe.each([
  ['Node', node],
  ['a browser', browser],
])('gunzip in %s', (_, { gunzip }) => {
  const data = Buffer.from('0123456789'.repeat(20_000));
  const packed = gzipSync(data);

  test('unpacks up to the limit', () => {
    expect(data.equals(gunzip(packed, data.length)!)).toBe(true);
    expect(gunzip(packed, data.length - 1)).toBeUndefined();
  });

  test('refuses what is cut short or fails its checksum', () => {
    expect(() => gunzip(packed.subarray(0, -4), 1e6)).toThrow('unexpected end');
    expect(() => gunzip(Buffer.from(packed).fill(0, packed.length - 8, packed.length - 4), 1e6)).toThrow('data check');
  });
});

type Question = (cgplan: typeof library, shop: library.TextFile) => unknown;

/** Each runs in the page from its source text, so it may use nothing but its arguments. */
const QUESTIONS: Record<string, Question> = {
  render: ({ render, formatRendering }, shop) =>
    formatRendering(render({ manifests: [shop], kubelet: ['static'] }), { format: 'json' }),
  explain: ({ explain, formatExplanation }, shop) =>
    formatExplanation(explain({ manifests: [shop], kubelet: ['static'], pod: 'db-0' }), { format: 'json' }),
  fit: (cgplan, shop) =>
    cgplan.formatFit(cgplan.fit({ manifests: [shop], kubelet: ['static'], nodes: 3 }), { format: 'json' }),
  'a Files that holds UTF-16': ({ render }, { text }) => {
    const bytes = new Uint8Array(Uint16Array.from(`\ufeff${text}`, (unit) => unit.charCodeAt(0)).buffer);
    const kind = (path: string) => (path === 'a.yaml' ? 'file' : undefined);
    return JSON.stringify(render({ manifests: ['a.yaml'] }, { kind, read: () => bytes, list: () => [] }).cgroups);
  },
  'a cgroupfs and its copy in memfs': ({ createCgroupFs }) => {
    const fs = createCgroupFs({ cpus: '0-3', mems: '0' });
    fs.mkdirSync('/a\\x2db/c', { recursive: true });
    fs.writeFileSync('/a\\x2db/cpu.weight', new TextEncoder().encode('7'));
    return [fs.readFileSync('/a\\x2db/cpu.weight').toString('hex'), fs.toVolume().toJSON()];
  },
};

describe.skipIf(lacks('chromium'))('the browser build, in Chromium', () => {
  const shop = { name: 'shop.yaml', text: readFileSync('examples/shop.yaml', 'utf8') };
  let chromium: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    chromium = await launch();
    const page = await chromium.open('<!doctype html>');
    const source = JSON.stringify(readFileSync('dist/browser.js', 'utf8'));
    await page.evaluate(`import(URL.createObjectURL(new Blob([${source}], { type: 'text/javascript' })))
      .then((cgplan) => { globalThis.cgplan = cgplan; })`);
  }, 60_000);
  afterAll(() => chromium.close());
  const ask = (question: Question) => chromium.page.evaluate(`(${question})(cgplan, ${JSON.stringify(shop)})`);

  test.each(Object.entries(QUESTIONS))("%s gives Node's answer", async (_, question) => {
    expect(await ask(question)).toEqual(question(library, shop));
  });

  test('has every export, and refuses to write', async () => {
    expect(await ask((cgplan) => Object.keys(cgplan))).toEqual(Object.keys(library).sort());
    await expect(ask(({ render, writeTree }) => writeTree(render({}).fs!, 'out'))).rejects.toThrow('has no disk');
  });
});

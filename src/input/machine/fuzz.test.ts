import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../model/diagnostic.js';
import { onlineCpus } from '../../model/machine.js';
import { machineInfoOf } from './machine-info.js';
import { coresOf, read } from './testing/machines.js';
import { ALL_TEXTS } from './testing/outputs.js';

/** Either every fault is located, or the machine is sound and survives conversion. */
function settles(...sources) {
  let machine;
  try {
    machine = read(...sources);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.problems.filter(({ location }) => !location)).toEqual([]);
    return;
  }
  const cpus = coresOf(machine).flatMap((core) => core.cpus);
  expect(cpus.length).toBeGreaterThan(0);
  expect(onlineCpus(machine).size).toBe(cpus.length);
  expect(read(`${JSON.stringify(machineInfoOf(machine))}\n`)).toEqual({ ...machine, name: '1.txt' });
}

const RUNS = { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 80) };
const NUMBERS = ['0', '1', '2', '3', '4', '7', '64', '-1', '1024', '8192', '1e9', '99999999999999999999', ''];
const scraps = fc.constantFrom(...NUMBERS, '\n', ',', '-', ':', ' ', '"', '<', '#', '__proto__', '0-99', '\0');

/** Replaces some numbers, words or whole lines. */
const damaged = (text) =>
  fc
    .array(fc.tuple(fc.constantFrom(/(\d+)/, /(\d+)/, /(\S+)/, /(.*\n)/), fc.nat(), scraps), {
      minLength: 1,
      maxLength: 3,
    })
    .map((edits) => {
      let result = text;
      for (const [pattern, place, scrap] of edits) {
        const pieces = result.split(pattern);
        pieces[(place % pieces.length) | 1] = scrap;
        result = pieces.join('');
      }
      return `${result}\n`;
    });

const texts = { ...ALL_TEXTS, cadvisor: JSON.stringify(machineInfoOf(read(ALL_TEXTS.hwloc2)), null, 1) };

test.each(Object.entries(texts))('damaged %s gives a located error or a machine', (_, text) => {
  fc.assert(
    fc.property(damaged(text), (input) => settles(input)),
    RUNS,
  );
});

const keys = [
  'sockets',
  'numa',
  'cores',
  'threads',
  'cpus',
  'l3',
  'memory',
  'hugepages-2Mi',
  'hugepages-1Gi',
  'pageSize',
  'numbering',
  'x',
];
const values = fc.oneof(
  fc.constantFrom('1', '2', '3', '4', '8'),
  fc.constantFrom('8Gi', '1Gi@0', '2@1,3@0', 'interleaved', 'adjacent', '0', '-1', '1e9', '', '=', '@'),
);
const specs = fc.dictionary(fc.constantFrom(...keys), values, { minKeys: 1, maxKeys: 4 }).map((items) =>
  Object.entries(items)
    .map((item) => item.join('='))
    .join(','),
);

test('any spec gives a located error or a machine', () => {
  fc.assert(
    fc.property(specs, (spec) => settles(spec)),
    { ...RUNS, numRuns: 4 * RUNS.numRuns },
  );
});

test('any mixture of sources gives a located error or a machine', () => {
  const source = fc.oneof(specs, fc.constantFrom(...Object.values(texts)), ...Object.values(texts).map(damaged));
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(texts)), source, (a, b) => {
      settles(a, b);
      settles(b, a);
    }),
    RUNS,
  );
});

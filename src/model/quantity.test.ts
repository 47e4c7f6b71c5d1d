import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Quantity } from './quantity.js';

const { quantities } = JSON.parse(readFileSync('fixtures/recordings/api/quantities.json', 'utf8'));

describe('against the API server', () => {
  test('valid texts give its values and its printing', () => {
    const valid = quantities.filter((entry) => entry.valid && !entry.note);
    expect(valid).toHaveLength(301);
    for (const { input, canonical, stored, milli, value } of valid) {
      const quantity = Quantity.parse(input);
      expect({
        input,
        canonical: `${quantity.reread()}`,
        stored: `${quantity.roundedToMilli().reread()}`,
        milli: `${quantity.milli}`,
        value: `${quantity.value}`,
      }).toEqual({ input, canonical, stored, milli, value });
    }
  });

  test('invalid texts give its errors', () => {
    const invalid = quantities.filter((entry) => !entry.valid);
    expect(invalid).toHaveLength(61);
    for (const { input, error } of invalid) expect([input, Quantity.tryParse(input)]).toEqual([input, { error }]);
  });
});

test('a sum takes the format of its first non-zero term', () => {
  expect(`${Quantity.parse('0').add(Quantity.parse('1Ki')).add(Quantity.parse('1024'))}`).toBe('2Ki');
  expect(`${Quantity.parse('1024').add(Quantity.parse('1Ki'))}`).toBe('2048');
});

test.each([
  ['99999Gi', true],
  ['100001Gi', false],
  ['99Ti', true],
  ['100Ti', false],
  ['1Pi', false],
  ['100m', false],
  ['1e9', true],
  ['1.5Gi', true],
])('%s is a plain integer: %s', (text, plain) => {
  expect(Quantity.parse(text).isPlainInteger).toBe(plain);
});

test('an absurd exponent is refused, not computed', () => {
  expect(Quantity.tryParse('1e999999999')).toHaveProperty('error');
});

test('any text gives an error, or an amount that survives printing', () => {
  const texts = fc.string({ unit: fc.constantFrom(...'0123456789.+-eEKMGimnuk '), maxLength: 10 });
  const survives = (text) => {
    const parsed = Quantity.tryParse(text);
    if (!(parsed instanceof Quantity)) return parsed.error.length > 0;
    return parsed.value >= 10n ** 21n || parsed.value <= -(10n ** 21n) || parsed.reread().equals(parsed);
  };
  fc.assert(fc.property(texts, survives), { seed: 1, numRuns: 5000 });
});

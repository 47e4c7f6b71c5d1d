import { expect, test } from 'vitest';
import { firstAlike, historyOf, valueInVersion } from './history.js';

/** A fix that reached two minors in a patch of each. The keys are out of order on purpose. */
const backported = historyOf(false, { '1.34.2': true, '1.33.10': true, '1.34': false });
const withdrawn = historyOf(0.9, { '1.33.6': undefined });

test.each([
  ['1.9.0', false],
  ['1.33.9', false],
  ['1.33.10', true],
  ['1.34.0', false],
  ['1.34.1', false],
  ['1.34.2', true],
  ['1.35.0', true],
])('a backported fix in %s is %s', (version, value) => expect(valueInVersion(backported, version)).toBe(value));

test('a value can change to undefined', () => {
  expect(['1.33.5', '1.33.6'].map((version) => valueInVersion(withdrawn, version))).toEqual([0.9, undefined]);
});

test.each([
  ['1.33', 0, '1.33.0'],
  ['1.33', 5, '1.33.0'],
  ['1.33', 6, '1.33.6'],
  ['1.33', 9, '1.33.6'],
  ['1.33', 11, '1.33.10'],
  ['1.33', undefined, '1.33.10'],
  ['1.34', undefined, '1.34.2'],
  ['1.35', 4, '1.35.0'],
  ['1.3', undefined, '1.3.0'],
])('%s at patch %s is like %s', (minor, patch, first) => {
  expect(firstAlike([backported, withdrawn], minor, patch)).toBe(first);
});

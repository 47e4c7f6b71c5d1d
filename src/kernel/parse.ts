/** Numbers as the kernel reads them from a write. */
import { fail } from './errno.js';

/** The kernel's `isspace`, which is narrower than JavaScript's. */
export const SPACE = '[ \\t-\\r]';

const isSpace = (code: number): boolean => code === 32 || (code >= 9 && code <= 13);

export function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

const DIGITS = '0x[0-9a-f]+|0[0-7]*|[1-9][0-9]*';
const INTEGER = new RegExp(`^([+-]?)(${DIGITS})(.*)$`, 'is');
const SIZE = new RegExp(`^(${DIGITS})?([kmgtpe])?$`, 'i');
/** What nearly every write is, and short enough for a double. */
const PLAIN_NUMBER = /^(0|[1-9]\d{0,14})$/;
const SIZE_SUFFIXES = 'kmgtpe';

/** Decimal, `0x` hexadecimal or, with a leading zero, octal. */
const valueOfDigits = (digits: string): bigint => BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);

type IntegerType = 'u64' | 's64' | 's32';

/** `kstrtoull` and its relatives: nothing may follow the digits but one newline. */
export function parseInteger(text: string, type: IntegerType): bigint {
  const [, sign, digits, rest] = INTEGER.exec(text) ?? [];
  if (digits === undefined || (sign === '-' && type === 'u64')) fail('EINVAL');
  const magnitude = valueOfDigits(digits);
  if (magnitude >= 2n ** 64n) fail('ERANGE');
  if (rest !== '' && rest !== '\n') fail('EINVAL');
  const value = sign === '-' ? -magnitude : magnitude;
  if (type !== 'u64' && BigInt.asIntN(type === 's64' ? 64 : 32, value) !== value) fail('ERANGE');
  return value;
}

/** The same, for a file whose range is far inside that of a double. */
export const parseNumber = (text: string, type: IntegerType): number =>
  Number(text.length < 10 && PLAIN_NUMBER.test(text) ? text : parseInteger(text, type));

/** A trimmed 0 or 1. Files differ in what they answer to another number. */
export function parseSwitch(text: string, otherwise: 'EINVAL' | 'ERANGE'): boolean {
  const value = parseNumber(trim(text), 's32');
  return value === 0 || value === 1 ? value === 1 : fail(otherwise);
}

/** `memparse`, in bytes: no digits at all mean 0, and the result wraps at 2^64. */
export function parseSize(text: string): bigint {
  const [whole, digits = '0', suffix] = SIZE.exec(trim(text)) ?? [];
  if (whole === undefined) fail('EINVAL');
  const power = suffix === undefined ? 0 : SIZE_SUFFIXES.indexOf(suffix.toLowerCase()) + 1;
  return BigInt.asUintN(64, valueOfDigits(digits) << BigInt(10 * power));
}

/** A limit in whole units (pages or huge pages), rounded down. The most that a counter can hold is Infinity. */
export function parseLimit(text: string, unitBytes: number): number {
  if (PLAIN_NUMBER.test(text)) return Math.floor(Number(text) / unitBytes);
  if (trim(text) === 'max') return Infinity;
  const unit = BigInt(unitBytes);
  const units = parseSize(text) / unit;
  return units >= (2n ** 63n - 1n) / unit ? Infinity : Number(units);
}

/** A line with the bytes in so many units, or `max`. */
export function printLimit(units: number, unitBytes: number = 1): string {
  if (units === Infinity) return 'max\n';
  const bytes = units * unitBytes;
  return `${Number.isSafeInteger(bytes) ? bytes : BigInt(units) * BigInt(unitBytes)}\n`;
}

/** One `key value` line for each entry. */
export function printKeyed(entries: Readonly<Record<string, number>>): string {
  let text = '';
  for (const key in entries) text += `${key} ${entries[key]}\n`;
  return text;
}

/** Amounts as a person would write them. Exact values are printed beside these, never replaced by them. */
import { unitOf } from './reason.js';

const BINARY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

const trimmed = (value: number, decimals: number): string =>
  `${Number.isInteger(value) ? value : Number(value.toFixed(decimals))}`;

/** `512Mi` when that is exact; else three or four figures, such as `742.4Mi`. */
export function printBytes(bytes: bigint | number): string {
  const value = Number(bytes);
  const power = Math.min(BINARY_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10));
  const scaled = value / 1024 ** power;
  return `${trimmed(scaled, Math.abs(scaled) < 10 ? 2 : 1)}${BINARY_UNITS[power]}`;
}

/** `250m`, `2` or `1500m`, as in a manifest. */
export function printMillicores(millicores: bigint | number): string {
  const value = Number(millicores);
  return value % 1000 === 0 ? `${value / 1000}` : `${trimmed(value, 1)}m`;
}

/** An amount as `amountOf` counts it, in the resource's own unit. */
export function printAmount(resource: string, amount: bigint | number): string {
  const unit = unitOf(resource);
  return unit === 'millicores' ? printMillicores(amount) : unit === 'bytes' ? printBytes(amount) : `${amount}`;
}

/** `850µs`, `12.5ms`, `1.5s` or `2m30s`, from microseconds. Whole values print as Go prints them. */
export function printDuration(microseconds: number): string {
  if (microseconds === 0) return '0s';
  if (microseconds < 0) return `-${printDuration(-microseconds)}`;
  if (microseconds < 1e3) return `${trimmed(microseconds, 3)}µs`;
  if (microseconds < 1e6) return `${trimmed(microseconds / 1e3, 3)}ms`;
  const seconds = microseconds / 1e6;
  if (seconds < 60) return `${trimmed(seconds, 3)}s`;
  const hours = seconds < 3600 ? '' : `${Math.floor(seconds / 3600)}h`;
  return `${hours}${Math.floor((seconds % 3600) / 60)}m${trimmed(seconds % 60, 3)}s`;
}

/** `1 pod`, `3 pods`. */
export const plural = (count: number, noun: string, nouns: string = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`;

const MICROSECONDS: Readonly<Record<string, number>> = {
  ns: 1e-3,
  us: 1,
  µs: 1,
  μs: 1,
  ms: 1e3,
  s: 1e6,
  m: 6e7,
  h: 3.6e9,
};

/** Microseconds in a Go duration such as `1m30s`, or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  if (/^[+-]?0$/.test(text)) return 0;
  if (text.length > 64 || !/^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|[uµμm]s|[smh]))+$/.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)([^\d.]+)/g))
    total += Number(amount) * (MICROSECONDS[unit] ?? 0);
  return ((text.startsWith('-') ? -1 : 1) * Math.round(total * 1e3)) / 1e3;
}

/** Go's durations, and also days, weeks and `min`. */
export function parseSpan(text: string): number | undefined {
  const [, count, unit] = /^(\d+(?:\.\d+)?)([dw])$/.exec(text) ?? [];
  if (count === undefined) return parseDuration(text.replace(/min$/, 'm'));
  return Number(count) * (unit === 'w' ? 7 : 1) * 86_400e6;
}

/** `5m`, `36h` or `6.7d`, from seconds. */
export function printSpan(seconds: number): string {
  const [size, unit] =
    seconds >= 172_800 ? [86_400, 'd'] : seconds >= 3600 ? [3600, 'h'] : seconds >= 60 ? [60, 'm'] : [1, 's'];
  return `${trimmed(seconds / size, 1)}${unit}`;
}

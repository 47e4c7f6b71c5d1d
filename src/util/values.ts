/** Parsed values, before any schema has looked at them. */

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Text, a number or a boolean as text; anything else is empty. A template would throw on a map with the key `toString`. */
export const scalarText = (value: unknown): string =>
  typeof value === 'object' || value === undefined ? '' : String(value);

const MAX_QUOTED = 60;

/** A user's text in quotes, cut short and with control characters escaped. */
export const quote = (text: string): string => JSON.stringify(cutShort(text));

/** For a whole document of the wrong sort. It may be a key or an environment file, so text is not quoted. */
export const describeDocument = (value: unknown): string =>
  typeof value === 'string' ? 'plain text' : describeValue(value);

/** A value as a message names it: `"1GB"`, `5`, `a list`. */
export function describeValue(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return String(value);
}

/** Orders by code unit, as Go does, whatever the locale. */
export const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const byKey = ([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number => (a < b ? -1 : 1);

/** Equal values give equal text, whatever the order of their keys. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value ?? null, (_key, part) => {
    if (typeof part === 'bigint') return `${part}`;
    return isMap(part) ? Object.fromEntries(Object.entries(part).sort(byKey)) : part;
  });

/** The fields that have a value. `null` is one. */
export const definedFields = (entries: readonly (readonly [string, unknown])[]): object =>
  Object.fromEntries(entries.filter(([, value]) => value !== undefined));

export const cutShort = (text: string, most = MAX_QUOTED): string =>
  text.length > most ? `${text.slice(0, most)}…` : text;

/** As `JSON.stringify`, which refuses a bigint. Here it is a number with all its digits, marked on its way by a NUL. */
export const jsonOf = (value: unknown): string =>
  JSON.stringify(value, (_key, part) => (typeof part === 'bigint' ? `\0${part}` : part))?.replace(
    /(?<!\\)"\\u0000(-?\d+)"(?!:)/g,
    '$1',
  );

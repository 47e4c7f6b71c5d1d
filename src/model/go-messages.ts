/** How Go spells the parts of upstream's messages. */

/** `%q` for a text, `%v` for a number. Unlike `quote`, it never cuts the text short. */
export const quoted = (value: string | number): string => JSON.stringify(value);

/** An aggregate of errors: one stands alone, and several are in brackets. */
export const aggregated = (texts: readonly string[]): string =>
  texts.length === 1 ? texts.join('') : `[${texts.join(', ')}]`;

/** Values, each with the rule and the numbers that made it. */

import { ownerTitle } from '../../model/owner.js';
import { printLocation } from '../../model/source.js';
import type { Derivation } from '../../questions/explain/derivation.js';
import type { ExplainedCgroup, ExplainedValue } from '../../questions/explain/values.js';
import { briefMeaningOf, shownText } from '../file-values.js';
import { indent, oneLine, type Palette } from '../text.js';

function originOf({ suppliedBy, location }: Derivation, paint: Palette): string {
  const place = location && paint.cyan(oneLine(printLocation({ ...location, column: undefined, field: undefined })));
  const parts = [suppliedBy && paint.dim(oneLine(suppliedBy)), place].filter(Boolean);
  return parts.length > 0 ? `  ${parts.join(' ')}` : '';
}

/** `told` holds the operands that this value has shown already: one that two steps use stands once. */
function operandLines(derivation: Derivation, told: Set<string>, paint: Palette): string[] {
  const { label = 'which', value, exact, formula, because, from } = derivation;
  const how = formula !== undefined ? ` = ${formula}` : because !== undefined ? `, because ${because}` : '';
  const line = oneLine(`${label}: ${value}${exact ? ` (${exact})` : ''}${formula === value ? '' : how}`);
  const head = line + originOf(derivation, paint);
  if (told.has(head)) return [];
  told.add(head);
  return [head, ...indent(from.flatMap((operand) => operandLines(operand, told, paint)))];
}

function distinctOperandLines(from: readonly Derivation[], paint: Palette): string[] {
  const told = new Set<string>();
  return from.flatMap((operand) => operandLines(operand, told, paint));
}

const wordsOf = (text: string): string[] => text.split(/[\s,]+/);

/** A cause that states its only operand takes that operand's origin, and saves it a line. */
function causeLines(cause: string, from: readonly Derivation[], paint: Palette): string[] {
  const [only] = from;
  const words = wordsOf(cause);
  const line = oneLine(`because ${cause}`);
  if (!only || from.length > 1 || only.rule !== undefined || !words.includes(only.value))
    return [line, ...distinctOperandLines(from, paint)];
  const { label = '' } = only;
  const name = wordsOf(label).every((word) => words.includes(word)) ? '' : ` (${oneLine(label)})`;
  return [line + name + originOf(only, paint)];
}

function valueLines({ field, text, derivation }: ExplainedValue, paint: Palette): string[] {
  const { formula, because, value, exact, from } = derivation;
  const meaning = briefMeaningOf(field, text);
  const head = `${paint.bold(oneLine(field))}  ${shownText(text)}${meaning && `  ${paint.cyan(meaning)}`}`;
  const floored =
    exact !== undefined && /^\d+$/.test(text) && exact !== text ? [`the kernel floors ${exact} to a page`] : [];
  const rule = formula !== undefined && formula !== value ? [oneLine(`${field} = ${formula}`)] : [];
  const story =
    because === undefined ? [...rule, ...distinctOperandLines(from, paint)] : causeLines(because, from, paint);
  return [head, ...indent([...story, ...floored], '    ')];
}

/** Files that read the same for the same cause share an entry. */
function grouped(values: readonly ExplainedValue[]): ExplainedValue[] {
  const groups = new Map<string, ExplainedValue>();
  for (const value of values) {
    const { because, value: amount } = value.derivation;
    const key = because === undefined ? value.field : `${amount === '' ? '' : value.text} ${because}`;
    const first = groups.get(key);
    if (!first) groups.set(key, value);
    else {
      const field = first.field.startsWith('hugetlb.') ? 'hugetlb.*' : `${first.field}, ${value.field}`;
      groups.set(key, { ...first, field, text: first.text === value.text ? first.text : 'not written' });
    }
  }
  return [...groups.values()];
}

export const valuesLines = (values: readonly ExplainedValue[], paint: Palette): string[] =>
  indent(grouped(values).flatMap((value) => valueLines(value, paint)));

export function cgroupLines({ owner, values }: ExplainedCgroup, paint: Palette): string[] {
  return values.length === 0 ? [] : [paint.bold(oneLine(ownerTitle(owner))), ...valuesLines(values, paint)];
}

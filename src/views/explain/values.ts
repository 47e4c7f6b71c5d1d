/** Values, each with the rule and the numbers that made it. */
import { printLocation } from '../../model/source.js';
import type { Derivation } from '../../questions/explain/derivation.js';
import type { ExplainedCgroup, ExplainedValue } from '../../questions/explain/values.js';
import { meaningOf, shownText } from '../file-values.js';
import { indent, oneLine, type Palette } from '../text.js';

function originOf({ suppliedBy, location }: Derivation, paint: Palette): string {
  const place = location && paint.cyan(oneLine(printLocation({ ...location, column: undefined, field: undefined })));
  const parts = [suppliedBy && paint.dim(oneLine(suppliedBy)), place].filter(Boolean);
  return parts.length > 0 ? `  ${parts.join(' ')}` : '';
}

function operandLines(derivation: Derivation, paint: Palette): string[] {
  const { label = 'which', value, exact, formula, because, from } = derivation;
  const how = formula !== undefined ? ` = ${formula}` : because !== undefined ? `, because ${because}` : '';
  const line = oneLine(`${label}: ${value}${exact ? ` (${exact})` : ''}${formula === value ? '' : how}`);
  return [line + originOf(derivation, paint), ...indent(from.flatMap((operand) => operandLines(operand, paint)))];
}

function valueLines({ field, text, derivation }: ExplainedValue, paint: Palette): string[] {
  const { formula, because, value, exact, from } = derivation;
  const meaning = meaningOf(field, text);
  const head = `${paint.bold(oneLine(field))}  ${shownText(text)}${meaning && `  ${paint.cyan(meaning)}`}`;
  const floored =
    exact !== undefined && /^\d+$/.test(text) && exact !== text ? [`the kernel floors ${exact} to a page`] : [];
  const rule =
    because !== undefined
      ? [`because ${because}`]
      : formula !== undefined && formula !== value
        ? [`${field} = ${formula}`]
        : [];
  return [
    head,
    ...indent([...rule.map(oneLine), ...from.flatMap((operand) => operandLines(operand, paint)), ...floored], '    '),
  ];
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
  return values.length === 0 ? [] : [paint.bold(oneLine(owner.replaceAll(':', ' '))), ...valuesLines(values, paint)];
}

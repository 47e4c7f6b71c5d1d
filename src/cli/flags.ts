/** Flags from the rows of the option table. */
import { InvalidArgumentError, Option } from 'commander';
import { flagOf, type Question, type Row, sectionsOf, toFlagOf } from '../input/options.js';
import { isChoice, isShape, remedyFor } from '../model/options.js';
import { KNOWN } from '../questions/known.evaluate.js';

const repeats = ({ kind }: Row): boolean => kind === 'texts' || kind === 'inputs';

function wholeNumber(text: string, row: Row): number {
  const digits = row.kind === 'percent' ? text.replace(/%$/, '') : text;
  const value = /^\d+$/.test(digits) ? Number(digits) : Number.NaN;
  const remedy = remedyFor(value, { kind: 'count', range: row.range });
  if (remedy) throw new InvalidArgumentError(remedy);
  return value;
}

function optionOf(name: string, row: Row, formats: readonly string[]): Option {
  const { kind, help, short, value } = row;
  const flag = row.default === true ? flagOf(`no-${name}`) : flagOf(name);
  const option = new Option(
    `${short ? `-${short}, ` : ''}${flag}${value ? ` <${value}>` : ''}`,
    `${help?.replace(/\{(\w+)\}/g, (whole, key) => KNOWN[key] ?? whole)}${repeats(row) ? '; repeatable' : ''}`,
  );
  if (typeof row.default === 'string') option.default(row.default);
  if (name === 'output') return option.choices(['text', ...formats]);
  if (isChoice(kind)) return option.choices(kind);
  if (repeats(row)) return option.argParser((text, earlier: string[] = []) => [...earlier, text]);
  return kind === 'count' || kind === 'percent' ? option.argParser((text) => wholeNumber(text, row)) : option;
}

function counterpartOf([name, row]: [string, Row]): [string, Row] {
  const relation = row.adds ? 'on top of' : repeats(row) ? 'instead of every' : 'instead of';
  const help = row.help ? `${relation} ${flagOf(name)}` : `other ${name}`;
  return [toFlagOf(name), { value: 'path', ...row, help }];
}

export function flagRowsOf(questions: readonly Question[]): { name: string; row: Row; heading: string }[] {
  return sectionsOf(...questions).flatMap(({ rows, heading = 'Options' }) =>
    Object.entries(rows)
      .flatMap(([name, row]) =>
        isShape(row.kind) ? Object.entries(row.kind).map(counterpartOf) : [[name, row] as const],
      )
      .flatMap(([name, row]) => (row.help ? { name, row, heading } : [])),
  );
}

export const flagsOf = (questions: readonly Question[], formats: readonly string[]): Option[] =>
  flagRowsOf(questions).map(({ name, row, heading }) => optionOf(name, row, formats).helpGroup(`${heading}:`));

import type { Fact } from '../questions/compare.js';
import { oneLine } from './text.js';

/** One fact to a line, as `OWNER FIELD = VALUE`. Nothing is aligned, so a change to one line never moves another. */
const factLine = ({ owner, field, value }: Fact): string => oneLine(`${owner} ${field} = ${value}`.trimEnd());

export const formatFacts = (facts: readonly Fact[]): string => facts.map((fact) => `${factLine(fact)}\n`).join('');

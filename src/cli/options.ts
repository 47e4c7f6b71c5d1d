/** The library's options from the flags. It is apart from `flags.ts`, so that an action does not load commander. */
import { type OptionsOf, type Question, shapeOf, toFlagOf } from '../input/options.js';
import { isShape } from '../model/options.js';

/** Those of the flags that are the question's options. */
export function optionsOf<Q extends Question>(question: Q, flags: object): OptionsOf<Q> {
  const given: Record<string, unknown> = { ...flags };
  const entries = Object.entries(shapeOf(question)).map(([name, { kind }]) => [
    name,
    isShape(kind) ? Object.fromEntries(Object.keys(kind).map((key) => [key, given[toFlagOf(key)]])) : given[name],
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

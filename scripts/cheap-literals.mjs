// Two everyday forms are slow in V8 until it optimises them, which most runs are too short for:
//
//   { value, reason: { rule } }    A literal with another directly inside it is copied by a call into the runtime.
//   const [a, b] = [one, other]    This makes an array, and an iterator over it.
//
// They become `{ value, reason: unset$ ?? { rule } }` and `const a = one, b = other`.
import { ancestor as walk } from 'acorn-walk';

const isLiteral = (node) => node?.type === 'ObjectExpression' || node?.type === 'ArrayExpression';
const isFunction = ({ type }) => type.includes('Function');

const isPairing = ({ type, id, init }) =>
  type === 'VariableDeclarator' &&
  id.type === 'ArrayPattern' &&
  init.type === 'ArrayExpression' &&
  id.elements.length > 0 &&
  id.elements.length === init.elements.length &&
  id.elements.every((name) => name?.type === 'Identifier') &&
  init.elements.every((value) => value && value.type !== 'SpreadElement');

/** The edits to a program that was parsed with `preserveParens`. Code outside functions runs once, and stays. */
export function cheapLiterals(program) {
  const edits = [];
  const put = (start, end, text) => edits.push({ start, end, text });

  function unpair({ id, init: { elements, end } }) {
    for (const [index, { name }] of id.elements.entries())
      put(elements[index - 1]?.end ?? id.start, elements[index].start, `${index > 0 ? ', ' : ''}${name} = `);
    put(elements.at(-1).end, end, '');
  }

  function visit({ elements, properties }, ancestors) {
    if (!ancestors.some(isFunction)) return;
    const parent = ancestors.at(-2);
    // With `var`, a value may name a variable that the same declaration sets.
    if (isPairing(parent) && ancestors.at(-3).kind !== 'var') return unpair(parent);
    const parts = elements ?? properties.map(({ value }) => value);
    for (const { start } of parts.filter(isLiteral)) put(start, start, 'unset$ ?? ');
  }

  walk(program, { ObjectExpression: visit, ArrayExpression: visit });
  put(program.end, program.end, '\nvar unset$;');
  return edits;
}

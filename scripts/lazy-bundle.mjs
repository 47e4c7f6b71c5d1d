// A run uses few of a bundle's modules, and few of their schemas, tables and classes. This rewrites a bundle that
// esbuild has not minified, so that each module and each top-level constant is made on first use:
//
//   // src/a.ts                  var table$;
//   var table = build();         function module$1(name) {
//                                  var table; function table$make() { return table = build(); }
//                                  module$1 = (name) => { switch (name) { case 0: return (table ?? table$make()); } };
//                                  return module$1(name);
//                                }
//   // src/b.ts
//   table.get(key)               (table$ ??= module$1(0)).get(key)
//
// A constant that is a plain number is written where it is used.
// It relies on esbuild's giving no inner variable the name of a top-level one.
import { parse } from 'acorn';
import { simple as walk } from 'acorn-walk';
import { cheapLiterals } from './cheap-literals.mjs';

const isDeclaration = ({ type }) => type.endsWith('Declaration');

/** These cost no more to make than to put off. */
const isCheap = ({ type, regex }) => type.endsWith('FunctionExpression') || (type === 'Literal' && !regex);

/** The top-level statements, grouped by the comment with which esbuild starts each module. */
function modulesOf(code, statements) {
  const modules = [];
  for (const [index, statement] of statements.entries()) {
    const heading = code.slice(statements[index - 1]?.end, statement.start).match(/^\/\/ \S+$/gm);
    if (heading) modules.push({ isOurs: heading.at(-1).startsWith('// src/'), start: statement.start, statements: [] });
    modules.at(-1)?.statements.push(statement);
  }
  return modules.map((module) => ({ ...module, end: module.statements.at(-1).end }));
}

/** Where each name is read, and the names that are bound more than once. */
function namesIn(program) {
  const [uses, shorthands, bound, reassigned] = [new Map(), new Set(), new Set(), new Set()];
  walk(program, {
    Identifier: (use) => (uses.get(use.name) ?? uses.set(use.name, []).get(use.name)).push(use),
    Property: ({ shorthand, value }) => shorthand && shorthands.add(value),
    VariablePattern: ({ name }) => (bound.has(name) ? reassigned : bound).add(name),
    UpdateExpression: ({ argument }) => reassigned.add(argument.name),
  });
  return { uses, shorthands, reassigned };
}

export function madeOnFirstUse(code) {
  const program = parse(code, { ecmaVersion: 'latest', preserveParens: true });
  const { uses, shorthands, reassigned } = namesIn(program);
  const edits = [];
  const insert = (at, text) => edits.push({ start: at, end: at, text });
  const replace = (use, text) => edits.push({ ...use, text: `${shorthands.has(use) ? `${use.name}: ` : ''}(${text})` });

  for (const [number, { isOurs, start, end, statements }] of modulesOf(code, program.body).entries()) {
    const declared = statements.flatMap((statement) => statement.declarations ?? (statement.id ? statement : []));
    // A package's constant may be there for its side effects, unless it is marked otherwise.
    const isPure = ({ id, init }) =>
      id.type === 'Identifier' && (isOurs || !init || isCheap(init) || code.slice(id.end, init.start).includes('PURE'));
    const waits = statements.every(isDeclaration) && declared.every(isPure);
    const loader = `module$${number}`;
    const exported = [];

    for (const statement of statements.filter(isDeclaration)) {
      for (const declaration of statement.declarations ?? [statement]) {
        const { id, init } = declaration;
        const { name } = id;
        const isConstant = !reassigned.has(name);
        if (isConstant && typeof init?.value === 'number') {
          for (const use of uses.get(name) ?? []) replace(use, init.raw);
          continue;
        }
        const isLazy =
          statement.declarations?.length === 1 && init && !isCheap(init) && isConstant && isPure(declaration);
        const value = isLazy ? `${name} ?? ${name}$make()` : name;
        if (isLazy) {
          insert(id.end, `; function ${name}$make() { return ${name}`);
          insert(statement.end, ' }');
        }
        const fromOutside = `${isConstant ? `${name}$ ??= ` : ''}${loader}(${exported.length})`;
        const isOutside = (use) => waits && (use.start < start || use.start > end);
        for (const use of uses.get(name) ?? []) {
          if (isOutside(use) || isLazy) replace(use, isOutside(use) ? fromOutside : value);
        }
        if (uses.get(name)?.some(isOutside)) exported.push({ name, value });
      }
    }

    if (!waits) continue;
    const cases = exported.map(({ value }, index) => `case ${index}: return ${value};`).join('');
    insert(start, `${exported.map(({ name }) => `var ${name}$;`).join('')} function ${loader}(name$) {`);
    insert(end, `${loader} = (name$) => { switch (name$) { ${cases} } }; return ${loader}(name$); }`);
  }

  edits.push(...cheapLiterals(program));
  edits.sort((one, other) => one.start - other.start).push({ start: code.length, text: '' });
  return edits.map(({ start, text }, index) => code.slice(edits[index - 1]?.end, start) + text).join('');
}

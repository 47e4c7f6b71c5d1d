import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { madeOnFirstUse } from '../../scripts/lazy-bundle.mjs';

/** Runs modules in the form in which esbuild joins them. The last statement's value is the result. */
function play(modules) {
  const code = Object.entries(modules)
    .map(([path, text]) => `// ${path}\n${text}\n`)
    .join('\n');
  const [plain, lazy] = [code, madeOnFirstUse(code)].map((text) => {
    const made = [];
    const make = (name) => made.push(name) && { name };
    return { result: JSON.stringify(runInNewContext(text, { make })), made };
  });
  expect(lazy.result).toBe(plain.result);
  return { result: JSON.parse(lazy.result), made: lazy.made };
}

test('a constant is made once, and only if it is used', () => {
  const { result, made } = play({
    'src/a.ts': 'var one = make("one");\nvar two = make("two");\nfunction own() { return { one }; }',
    'src/b.ts': 'var three = make("three");',
    'src/main.ts': '[own().one === one, { one }];',
  });
  expect(result).toEqual([true, { one: { name: 'one' } }]);
  expect(made).toEqual(['one']);
});

test('a variable that changes is read afresh', () => {
  const { result } = play({
    'src/a.ts': 'var count = -1;\nvar last = [];\nfunction step() { count++; [last] = [void 0]; }',
    'src/main.ts': '[count, last, step(), count, last];',
  });
  expect(result).toEqual([-1, [], null, 0, null]);
});

test('classes, destructuring and constants that refer to themselves keep their meaning', () => {
  const { result } = play({
    'src/a.ts': 'var Base = class { is = "base"; };\nvar tree = { self: () => tree };\nvar nothing = [][0];',
    'src/b.ts': 'var [left, right] = [1, 2];\nvar Derived = class extends Base {};',
    'src/main.ts':
      '[new Derived().is, new Derived() instanceof Base, Derived.name, tree.self() === tree, nothing, right];',
  });
  expect(result).toEqual(['base', true, 'Derived', true, null, 2]);
});

test("a package's constant waits only if it is marked as pure", () => {
  const { made } = play({
    'node_modules/p/index.js': 'var effect = make("effect");\nvar pure = /* @__PURE__ */ make("pure");',
    'src/main.ts': '0;',
  });
  expect(made).toEqual(['effect']);
});

test('a swap by `var` stays one', () => {
  const swap = 'function swap(a, b) { var [a, b] = [b, a]; return [a, b]; }';
  expect(play({ 'src/a.ts': swap, 'src/main.ts': 'swap(1, 2);' }).result).toEqual([2, 1]);
});

test('nested literals and paired declarations keep their meaning', () => {
  const { result, made } = play({
    'src/a.ts': `function build(given) {
      const [first, second] = [make("first"), (make("second"), [given]),], [rest, more] = [...[1, 2]];
      const [one, absent] = [{ list: [] }];
      for (const [key] of [["key"]]) one.list.push(key);
      return { first, second, sum: rest + more, one, absent, holes: [, { given }] };
    }`,
    'src/main.ts': '[build(1), build(2).one];',
  });
  const one = { list: ['key'] };
  expect(result).toEqual([{ first: { name: 'first' }, second: [1], sum: 3, one, holes: [null, { given: 1 }] }, one]);
  expect(made).toEqual(['first', 'second', 'first', 'second']);
});

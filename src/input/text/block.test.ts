import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, it } from 'vitest';
import { tryBlockYaml } from './block.js';
import { loadYaml } from './yaml.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 6000);

it('reads what tools write without giving up', () => {
  const leaf = fc.constantFrom(
    1,
    null,
    true,
    'on',
    '5',
    '--flag=a',
    'a: b',
    'x\n y\n',
    'é',
    'word '.repeat(30),
    {},
    [],
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc.dictionary(fc.constantFrom('k', 'a.io/b', 'f:x', '7'), tie('node'), { minKeys: 1, noNullPrototype: true }),
    node: fc.oneof({ maxDepth: 4 }, leaf, tie('tree'), fc.array(tie('node'), { maxLength: 3 })),
  }));
  const property = fc.property(tree, fc.boolean(), (value, noArrayIndent) => {
    expect(tryBlockYaml(dump(value, { noRefs: true, noArrayIndent }))).toEqual(value);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

it('agrees with js-yaml whenever it answers', () => {
  const indent = fc.constantFrom('', '', '', ' ', '  ', '  ', '    ', '\t', '  \t');
  const head = fc.constantFrom(
    'a:',
    'b:',
    'c:',
    'd:',
    'e:',
    '- a:',
    '-  b:',
    '-',
    '-',
    '- -',
    'on:',
    '"q":',
    '# c',
    '',
    '?',
    ':',
    '&x',
    '!t',
    '...',
    '__proto__:',
  );
  // biome-ignore format: a table
  const tail = fc.constantFrom(
    '', '', '', '', ' ', ' x', ' x', ' 1', ' x y ', ' x # c', ' x#y', ' # c', ' x:', ' x: y', ' x:y', 'x', ' -1', ' - x', ' --x', ' ~', '\t1',
    ' "s"', " 's' ", ' "', " '", ' "a\\n"', ' {}', ' []', ' [', ' ]', ' {k: 1}', ' }', ' |', ' |+', ' >-', ' |2', ' &x', ' &x 1', ' *x', ' !t', ' é',
  );
  const line = fc.tuple(indent, head, tail).map((parts) => parts.join(''));
  let answered = 0;
  const property = fc.property(
    fc.array(line, { minLength: 1, maxLength: 5 }),
    fc.constantFrom('', '\n', '\n\n'),
    (lines, end) => {
      const text = lines.join('\n') + end;
      const fast = tryBlockYaml(text);
      // js-yaml takes an outer list's dash for the next item after an empty inner one.
      if (fast === undefined || /[ -] ?-\s*(#.*\s*)*\n *-/.test(text)) return;
      answered++;
      expect(fast).toEqual(loadYaml(text, false) ?? null);
    },
  );
  fc.assert(property, { seed: 7, numRuns: RUNS });
  expect(answered).toBeGreaterThan(RUNS / 10);
});

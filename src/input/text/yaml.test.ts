import { createRequire } from 'node:module';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, it } from 'vitest';

/** The patch for speed changes only the ES module, so the CommonJS build is its slow twin. */
const twin = createRequire(import.meta.url)('js-yaml');

function outcome(read, text: string, options) {
  try {
    return { value: read(text, options) };
  } catch ({ reason, mark }) {
    return { reason, at: [mark?.line, mark?.column, mark?.position] };
  }
}

it('reads plain words, and fails around them, as js-yaml does without the patch', () => {
  const often = (usual: string[], rare: string[]) => fc.constantFrom(...usual, ...usual, ...usual, ...usual, ...rare);
  const line = fc.tuple(
    often(['', '', '', '  '], [' ', '    ', '\t', '  \t', '- ', '  - ', '? ', ': ', '&k ', '!!str ']),
    often(
      ['a:', 'b:', 'c.d/e:', 'f:', '1:', 'null:'],
      ['', 'a', 'a :', 'a:b:', '"a":', 'a[0]:', 'a#:', '<<:', '__proto__:', 'é:', '---', '...'],
    ),
    often(
      ['', ' x', ' 5', ' true', ' /a:b'],
      [
        'x',
        ' x:',
        ' x y',
        ' x ',
        ' x #c',
        ' x#c',
        '  x',
        '\tx',
        ' &k',
        ' *k',
        ' {a: 1}',
        ' {__proto__: 1}',
        ' |',
        ' x\x7f',
      ],
    ),
    often(['\n'], ['', '\n\n', '\r\n', '\n# c\n', '\n   # c\n', '\n \n']),
  );
  let parsed = 0;
  const settings = fc.record({ json: fc.boolean(), maxDepth: fc.constantFrom(2, 3, 100, 100) });
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 6 }), settings, (lines, options) => {
    const text = lines.flat().join('');
    const expected = outcome(twin.load, text, options);
    if ('value' in expected) parsed++;
    expect(outcome(load, text, options)).toEqual(expected);
  });
  fc.assert(property, { seed: 19, numRuns: 4000 });
  expect(parsed).toBeGreaterThan(500);
});

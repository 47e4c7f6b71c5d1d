/** Ways to damage a file, and what may never come of it. */

import type { Dice } from '../../allocator/testing/random.js';
import { formatDiagnostics, InputError } from '../../index.js';
import { jsonOf } from '../../util/values.js';
import { parseDocuments } from '../text/documents.js';
import { dumpYaml } from '../text/yaml.js';
import { type Sample, SECRET } from './samples.js';

const INHERITED = ['__proto__', 'constructor', 'toString'];
const NUMBERS = [0, -1, 1.5, 1e-9, 2 ** 31, 2 ** 53, 2n ** 63n, 1e300];
const WORDS = [
  '',
  ' ',
  '-1',
  '0',
  '1e999',
  '9Ei',
  '-1Gi',
  '200%',
  '0-99999',
  '*',
  '/',
  'a\nb',
  '\x1b[2J',
  ...INHERITED,
];
const DEEP = JSON.parse(`${'{"a":['.repeat(110)}${']}'.repeat(110)}`);
const VALUES = [null, true, [], [null], [[]], {}, { a: {} }, { toString: 1 }, DEEP, ...NUMBERS, ...WORDS];
const SCRAPS = [...NUMBERS, ...WORDS, '9'.repeat(400), '('.repeat(3000), 'a.'.repeat(3000), ...'"\',:=[{<\\\t\0'];

/** Each map or list in a value, with each of its keys. */
const placesIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

const put = (holder, key, value) =>
  Object.defineProperty(holder, key, { value, enumerable: true, configurable: true, writable: true });

function withValuesChanged(dice: Dice, { path, text }: Sample): string {
  const documents = parseDocuments({ name: path, text }, []).map(({ value }) => value);
  for (let edits = dice.int(1, 2); edits > 0; edits--) {
    const [holder, key] = dice.pick(placesIn(documents)) ?? [[], 0];
    const [way, value] = [dice.int(0, 9), holder[key]];
    if (way > 2) put(holder, key, structuredClone(dice.pick(typeof value === 'number' && way > 5 ? NUMBERS : VALUES)));
    else if (Array.isArray(holder)) holder.splice(Number(key), 1, ...(way === 0 ? [] : [value, value]));
    else if (way === 0) delete holder[key];
    else put(holder, dice.pick(way === 1 ? INHERITED : WORDS), jsonOf(value)?.includes(SECRET) ? 1 : value);
  }
  return text[0] === '{' ? documents.map(jsonOf).join('\n') : dumpYaml(documents);
}

function withTextChanged(dice: Dice, { text }: Sample): string {
  if (dice.chance(10)) return text.slice(0, dice.int(0, text.length - 1));
  const pieces = text.split(dice.pick([/(\d+)/, /(\d+)/, /([\w.-]+)/, /(\S+)/, /(\W)/, /(.*\n)/]));
  const place = dice.int(0, pieces.length - 1) | 1;
  // Joined to the word before it, a secret would be a name.
  if (
    pieces
      .slice(place + 1, place + 3)
      .join('')
      .startsWith(SECRET)
  )
    return text;
  pieces[place] = dice.pick(dice.chance(25) ? ['', pieces[place]?.repeat(2)] : SCRAPS);
  return pieces.join('');
}

const STRUCTURED = /\.(yaml|json)$|_state$/;

export const damaged = (dice: Dice, sample: Sample): string =>
  (STRUCTURED.test(sample.path) && dice.chance(75) ? withValuesChanged : withTextChanged)(dice, sample);

const NEVER_PRINTED = new RegExp(
  String.raw`\bNaN|\bundefined\b|(?<!found |: |")Infinity|\[object |\[native code|${SECRET}`,
);

const OF_NO_ONE_FILE = /^(none of the measured pods|there is no usage|invalid Node Allocatable)|instance type/;

/** What is wrong with the answer to this content, if anything is. */
export function faultOf(sample: Sample, content: string): string | undefined {
  let printed: string;
  try {
    printed = sample.ask(content);
  } catch (error) {
    if (!(error instanceof InputError)) return `crash: ${error.stack}`;
    const lost = error.problems.find(({ location, message }) => !location && !OF_NO_ONE_FILE.test(message));
    if (lost) return `no place: ${lost.message}`;
    printed = formatDiagnostics(error.problems);
  }
  const line = NEVER_PRINTED.test(printed) && printed.split('\n').find((one) => NEVER_PRINTED.test(one));
  return line ? `printed: ${line}` : undefined;
}

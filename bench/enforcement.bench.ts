/** The error of the enforcement model against recordings of a real kernel, for the table in docs/fidelity.md. */
import { readFileSync } from 'node:fs';
import { simulateCgroups } from '../src/index.js';
import { type Comparison, comparisons, isWithinTolerance } from '../src/questions/simulate/testing/tolerance.js';
import { report } from './targets.js';

type Recording = Parameters<typeof comparisons>[0];

const recordings: Recording[] = JSON.parse(readFileSync('fixtures/recordings/kernel/enforcement.json', 'utf8'));
const results = recordings.flatMap((recording) => {
  const { observed } = simulateCgroups({ cgroups: { name: 'case.json', text: JSON.stringify(recording) } });
  return comparisons(recording, observed).map((one) => ({ ...one, passes: isWithinTolerance(recording, one) }));
});

const distance = ({ value, low, high }: Comparison): number => Math.max(0, low - value, value - high);
const percent = (one: Comparison): number => (100 * distance(one)) / one.high;
const mebibytes = (one: Comparison): number => distance(one) / 2 ** 20;

const KINDS: readonly [name: string, figures: RegExp, error: (one: Comparison) => number, unit: string][] = [
  ['CPU time used', /^usage_usec$/, percent, '%'],
  ['periods, throttled periods, bursts', /^nr_/, distance, ''],
  ['time throttled, time in bursts', /^(throttled|burst)_usec$/, percent, '%'],
  ['response time', /^(p50|mean|max)$/, percent, '%'],
  ['memory in use', /^(memory\.(current|peak)|anon|file)$/, mebibytes, ' MiB'],
  ['kills and pids', /^(killed|oom_kill|oom_group_kill|started|pids\.current)$/, distance, ''],
];

console.log('| Figure | Compared | Median error | Worst error |\n| --- | --- | --- | --- |');
for (const [name, figures, error, unit] of KINDS) {
  // `max` is also the name of an event. Figures that were recorded as 0 would only flatter the median.
  const chosen = results.filter(
    ({ keys, figure, high }) => high > 0 && figures.test(figure) && (figure !== 'max' || keys[1] === 'responseMs'),
  );
  const errors = chosen.map(error).sort((a, b) => a - b);
  const shown = (value: number = Number.NaN): string => `${Number(value.toFixed(1))}${unit}`;
  console.log(`| ${name} | ${errors.length} | ${shown(errors[errors.length >> 1])} | ${shown(errors.at(-1))} |`);
}
console.log();
report([
  {
    name: `figures out of tolerance, of ${results.length}`,
    value: results.filter(({ passes }) => !passes).length,
    atMost: 0,
    unit: '',
  },
]);

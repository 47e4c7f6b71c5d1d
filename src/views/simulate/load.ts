/** The load that was played, and how the answer changes with what was left unstated. */
import { AMOUNTS } from '../../model/load.js';
import { percent } from '../../model/phrases.js';
import { plural, printBytes } from '../../model/units.js';
import type { PlayedAmount, PlayedLoad } from '../../node/simulation/played-load.js';
import type { NodeReport } from '../../node/simulation/report.js';
import type { Simulation } from '../../questions/simulate/simulate.js';
import type { VariantResult } from '../../questions/simulate/variants.js';
import { groupBy } from '../../util/group.js';
import { indent, oneLine, type Palette, prose, table } from '../text.js';
import { printSweptLimit } from './targets.js';
import { printMs, printSeconds } from './words.js';

const MAX_LOADS_SHOWN = 10;

const NOUNS: Readonly<Record<(typeof AMOUNTS)[number], string>> = {
  memory: 'of memory',
  pageCache: 'of page cache',
  activePageCache: 'of active page cache',
  disk: 'on disk',
  files: 'files',
  pids: 'pids',
};

const printCount = (count: number): string => `${Number(count.toPrecision(6))}`;

function amountText({ start, perSecond, max }: PlayedAmount, noun: string, print: (amount: number) => string): string {
  if (perSecond === 0) return `${print(start)} ${noun}`;
  const pace = perSecond >= 1 ? `${print(perSecond)} a second` : `${print(3600 * perSecond)} an hour`;
  return `${print(start)} ${noun}, growing by ${pace}${max === undefined ? '' : ` to ${print(max)}`}`;
}

const printSize = (bytes: number): string => printBytes(Math.round(bytes));

function cpuText({ cpu, threads = 1 }: PlayedLoad): string | undefined {
  if (cpu === 'measured') return `CPU as measured, on ${plural(threads, 'thread')}`;
  if (cpu === undefined || cpu === 'busy') return cpu && plural(threads, 'busy thread');
  const { perRequestMs, perSecond, batch, arrivals } = cpu;
  const pace =
    perSecond < batch
      ? `${plural(batch, 'request')} of ${printMs(perRequestMs)} every ${printSeconds(batch / perSecond)}`
      : `${printCount(perSecond)} requests a second of ${printMs(perRequestMs)} each${batch > 1 ? `, ${batch} at a time` : ''}`;
  return `${pace}, arriving ${arrivals === 'even' ? 'evenly' : 'at random'}, on ${plural(threads, 'thread')}`;
}

function loadText(load: PlayedLoad): string {
  const { processes, volumes = {}, startAtSeconds, shutdownSeconds } = load;
  return [
    cpuText(load),
    load.measuredMemory && 'memory as measured',
    ...AMOUNTS.map(
      (name) => load[name] && amountText(load[name], NOUNS[name], NOUNS[name] === name ? printCount : printSize),
    ),
    ...Object.entries(volumes).map(([name, amount]) => amountText(amount, `in "${name}"`, printSize)),
    processes && plural(processes, 'process', 'processes'),
    startAtSeconds && `from ${printSeconds(startAtSeconds)} on`,
    shutdownSeconds && `${printSeconds(shutdownSeconds)} to exit`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** One sentence for each distinct load. */
export function playedLoads({ containers, system }: NodeReport): string[] {
  const byLoad = groupBy(containers, ({ load }) => (load ? loadText(load) : ''));
  byLoad.delete('');
  const lines = [...byLoad].map(([text, same]) => {
    const [first, ...others] = new Set(same.map(({ workload, container }) => `${workload}/${container}`));
    return `Load of ${first}${others.length > 0 ? ` and ${plural(others.length, 'other')}` : ''}: ${text}.`;
  });
  const [hidden, outside] = [lines.length - MAX_LOADS_SHOWN, loadText(system)];
  return [
    ...lines.slice(0, MAX_LOADS_SHOWN),
    ...(hidden > 0 ? [`-o json has ${plural(hidden, 'more load')}.`] : []),
    ...(outside ? [`Load outside the pods: ${outside}.`] : []),
  ].map(oneLine);
}

/** What was left open, and the loads that were tried as rows under a header. */
export function variantStory({ variants, sweep, targets }: Simulation): { note: string; rows: string[][] } | undefined {
  if (!variants) return undefined;
  const open = (['threads', 'arrivals'] as const).filter((fact) => variants[0]?.[fact] !== undefined);
  const flags = open.map((fact) => `--${fact}`).join(' and ');
  const servesAny = variants.some(({ p99Ms }) => p99Ms !== undefined);
  const columns: [string, (variant: VariantResult) => string][] = [];
  for (const fact of open) columns.push([fact === 'threads' ? 'Threads' : 'Arrivals', (variant) => `${variant[fact]}`]);
  if (sweep) {
    columns.push([
      'Smallest limit',
      ({ smallest }) => (smallest === undefined ? 'none' : printSweptLimit(sweep.resource, smallest)),
    ]);
  } else {
    columns.push(['Throttled', ({ throttledShare }) => percent(throttledShare)]);
    if (variants.some(({ contendedShare }) => contendedShare > 0))
      columns.push(['Waits for a CPU', ({ contendedShare }) => percent(contendedShare)]);
    if (servesAny) columns.push(['p99', ({ p99Ms }) => (p99Ms === undefined ? '-' : printMs(p99Ms))]);
    if (targets.length > 0) columns.push(['Targets', ({ ok }) => (ok ? 'met' : 'missed')]);
  }
  columns.push(['', ({ shown }) => (shown ? 'shown here' : '')]);
  const unsuited = sweep?.smallest === undefined ? 0 : variants.filter(({ smallest }) => smallest === undefined).length;
  const rank =
    unsuited > 0
      ? `No limit suits ${unsuited} of ${variants.length} plausible loads, and this is for the worst of the rest.`
      : `This is the worst of ${variants.length} plausible loads.`;
  return {
    note: `${rank} Give ${flags} to say which is yours.`,
    rows: [columns.map(([title]) => title), ...variants.map((variant) => columns.map(([, cell]) => cell(variant)))],
  };
}

export function variantLines(simulation: Simulation, paint: Palette): string[] {
  const story = variantStory(simulation);
  if (!story) return [];
  const [header = '', ...rows] = table(story.rows);
  return [...prose(story.note), ...indent([paint.dim(header.toUpperCase()), ...rows])];
}

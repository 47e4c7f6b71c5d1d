import { percent } from '../../model/phrases.js';
import { plural, printBytes, printMillicores } from '../../model/units.js';
import type { ContainerReport } from '../../node/simulation/report.js';
import type { CgroupSimulation } from '../../questions/simulate/cgroups.js';
import type { Simulation } from '../../questions/simulate/simulate.js';
import { groupBy } from '../../util/group.js';
import { borrowedLines, nodeHeader, nodeNotes } from '../node-header.js';
import { refusalLines, undecidedLines } from '../outcome.js';
import {
  indent,
  json,
  oneLine,
  type Palette,
  paletteFor,
  paragraphs,
  prose,
  type TextOptions,
  table,
} from '../text.js';
import { unknownPodsLines } from '../unknown-pods.js';
import { findingLines } from './findings.js';
import { playedLoads, variantLines } from './load.js';
import { sweepLines, targetLines } from './targets.js';
import { timelineLines } from './timeline.js';
import { nameOf, printMs, printSeconds } from './words.js';

const MAX_REFUSALS_EXPLAINED = 3;
const MAX_REPLICAS_SHOWN = 3;

/** Every one is named. The first few have the whole message. */
function refusedLines({ pods }: Simulation, paint: Palette): string[] {
  const refused = pods.filter(({ outcome }) => outcome !== 'admitted');
  const explained = refused
    .slice(0, MAX_REFUSALS_EXPLAINED)
    .flatMap((pod) => [
      paint.red(
        `${oneLine(pod.name)} is ${pod.outcome}, ${pod.outcome === 'undecided' && pod.claimedDevices ? 'and is simulated as if its claims were served' : 'so it is not simulated'}.`,
      ),
      ...indent(refusalLines(pod, paint)),
    ]);
  const others = groupBy(refused.slice(MAX_REFUSALS_EXPLAINED), ({ outcome, reason }) =>
    reason ? `${outcome} (${reason})` : outcome,
  );
  const named = [...others].flatMap(([fate, own]) => prose(`Also ${fate}: ${own.map(({ name }) => name).join(', ')}.`));
  return [...explained, ...named.map((line) => paint.red(line))];
}

export function containerRow(report: ContainerReport): string[] {
  const { cpu, memory, restarts, state } = report;
  const [limit, times] = [cpu?.quotas[0]?.limitMillicores, cpu?.requests?.responseMs];
  const swap = memory.peakSwapBytes > 0 ? ` (+${printBytes(memory.peakSwapBytes)} swap)` : '';
  return [
    oneLine(nameOf(report)),
    cpu ? `${printMillicores(cpu.averageMillicores)} / ${limit === undefined ? '-' : printMillicores(limit)}` : '-',
    cpu && limit !== undefined ? percent(cpu.throttledShare) : '-',
    times ? `${printMs(times.p50)} / ${printMs(times.p99)}` : '-',
    `${printBytes(memory.peakBytes)}${swap} / ${memory.limitBytes === undefined ? '-' : printBytes(memory.limitBytes)}`,
    `${restarts}`,
    state,
  ];
}

export const isWorthTelling = ({ loaded, oomKills, state }: ContainerReport): boolean =>
  loaded || oomKills > 0 || state !== 'Running';

export const modelCaution = (seconds: number): string =>
  `This is a model of ${printSeconds(seconds)} under that load. The limits are exact; times and counts are estimates.`;

function containerLines({ containers }: Simulation, paint: Palette): string[] {
  const notable = containers.filter(isWorthTelling);
  const replicas = new Map<string, number>();
  const shown = notable.filter(({ workload, container, state, oomKills }) => {
    const key = `${workload} ${container} ${state} ${oomKills > 0}`;
    replicas.set(key, (replicas.get(key) ?? 0) + 1);
    return (replicas.get(key) ?? 0) <= MAX_REPLICAS_SHOWN;
  });
  const [header = '', ...rows] = table([
    ['CONTAINER', 'CPU AVG / LIMIT', 'THROTTLED', 'P50 / P99', 'MEMORY PEAK / LIMIT', 'RESTARTS', 'AT THE END'],
    ...shown.map(containerRow),
  ]);
  const [alike, idle] = [notable.length - shown.length, containers.length - notable.length];
  return [
    ...(shown.length > 0 ? [paint.dim(header), ...rows] : []),
    ...(alike > 0 ? [paint.dim(`and ${plural(alike, 'more replica')} of these; -o json has them all`)] : []),
    ...(idle > 0
      ? [paint.dim(`${plural(idle, 'container has', 'containers have')} no load, and so no usage at all.`)]
      : []),
  ];
}

export function simulationText(simulation: Simulation, options: TextOptions): string {
  const paint = paletteFor(options);
  const { node, sweep, targets, seconds, containers } = simulation;
  return paragraphs([
    borrowedLines(node, paint),
    unknownPodsLines(simulation, paint),
    undecidedLines('How this goes', simulation.dependsOn, paint),
    ...(sweep
      ? [sweepLines(sweep, targets, paint), variantLines(simulation, paint), ['With the limits as they are now:']]
      : []),
    refusedLines(simulation, paint),
    sweep ? [] : targetLines(targets, paint),
    containers.length > 0 ? findingLines(simulation, paint) : [],
    sweep ? [] : variantLines(simulation, paint),
    containerLines(simulation, paint),
    timelineLines(simulation, paint),
    [
      ...nodeHeader(node, paint),
      ...nodeNotes(node, paint),
      ...[...playedLoads(simulation).flatMap((line) => prose(line)), modelCaution(seconds)].map((line) =>
        paint.dim(line),
      ),
    ],
  ]);
}

export const simulationJson = ({ fs: _fs, ...shown }: Simulation | CgroupSimulation): string => json(shown);

/** Only the figures that are not 0. */
export function cgroupSimulationText({ observed, seconds }: CgroupSimulation, options: TextOptions): string {
  const paint = paletteFor(options);
  const blocks = Object.entries(observed).map(([path, figures]) => {
    const rows = Object.entries(figures).map(([name, value]) => {
      if (typeof value === 'number') return [name, value === 0 ? '' : `${value}`];
      return [
        name,
        Object.entries(value)
          .flatMap(([key, count]) => (count === 0 ? [] : `${key} ${count}`))
          .join(', '),
      ];
    });
    return [paint.bold(oneLine(path)), ...indent(table(rows.filter(([, text]) => text !== '')))];
  });
  return paragraphs([
    ...blocks,
    [paint.dim(`This is a model of ${printSeconds(seconds)}. Figures that are 0 are left out.`)],
  ]);
}

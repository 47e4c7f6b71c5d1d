import { plural } from '../../model/units.js';
import type { SimulationEvent } from '../../node/simulation/events.js';
import type { ContainerReport } from '../../node/simulation/report.js';
import type { SimulateReport } from '../../questions/report/simulate.js';
import type { Sweep } from '../../questions/simulate/sweep.js';
import { groupBy } from '../../util/group.js';
import type { Tone } from '../outcome.js';
import { allClear, toldFindings } from '../simulate/findings.js';
import { playedLoads, variantStory } from '../simulate/load.js';
import { containerRow, isWorthTelling, modelCaution } from '../simulate/simulation.js';
import { printSweptLimit, sweepStory, targetLines } from '../simulate/targets.js';
import { eventText, subjectOf } from '../simulate/timeline.js';
import { nameOf, printSeconds } from '../simulate/words.js';
import { paletteFor } from '../text.js';
import { unknownPodsText } from '../unknown-pods.js';
import type { Finding, Page, Plot, PlotRow, Table } from './data.js';
import { refusalFindings, warningFindings } from './findings.js';
import { pageHistoryOf } from './history.js';

const SEVERITY: readonly Tone[] = ['bad', 'doubtful', 'good'];

/** A page opens with the first few of a list only. */
const worstFirst = <Item extends { readonly tone: Tone }>(items: readonly Item[]): Item[] =>
  items.toSorted((a, b) => SEVERITY.indexOf(a.tone) - SEVERITY.indexOf(b.tone));

function toneOfContainer({ oomKills, state, cpu, memory }: ContainerReport): Tone {
  if (oomKills > 0 || state !== 'Running') return 'bad';
  return (cpu?.throttledShare ?? 0) > 0 || memory.stalledSeconds > 0 ? 'doubtful' : 'good';
}

function stateOf({ state, oomKills, cpu, memory }: ContainerReport): string {
  const setbacks = [
    oomKills > 0 && plural(oomKills, 'OOM kill'),
    (cpu?.throttledShare ?? 0) > 0 && 'throttled',
    memory.stalledSeconds > 0 && 'slowed by memory.high',
  ];
  return [state, ...setbacks].filter(Boolean).join(', ');
}

/** `events` are those of the container's pod. They leave out repeats, so the kills are taken from the series. */
function plotsOf({ cpu, memory, series }: ContainerReport, events: readonly SimulationEvent[], step: number): Plot[] {
  const deaths = [
    ...series.oomKills.flatMap((count, index) => (count > 0 ? { title: 'OOM kill', seconds: step * (index + 1) } : [])),
    ...events.flatMap(({ kind, atSeconds }) => (kind === 'eviction' ? { title: 'evicted', seconds: atSeconds } : [])),
  ];
  const level = (title: string, amount: number | undefined): Plot['limits'] =>
    amount === undefined ? [] : [{ title, amount }];
  const [quota] = cpu?.quotas.toSorted((a, b) => a.limitMillicores - b.limitMillicores) ?? [];
  const limits = level(quota?.scope === 'container' ? 'limit' : `${quota?.scope} limit`, quota?.limitMillicores);
  const usage: Plot = { title: 'CPU', unit: 'millicores', samples: series.cpuMillicores, limits, events: deaths };
  const throttling: Plot = {
    title: 'Throttled periods',
    unit: 'share',
    samples: series.throttledShare,
    limits: [],
    events: [],
  };
  const held: Plot = {
    title: 'Memory',
    unit: 'bytes',
    samples: series.memoryBytes,
    limits: [...level('memory.max', memory.limitBytes), ...level('memory.high', memory.highBytes)],
    events: deaths,
  };
  return [...(cpu ? [usage] : []), ...(quota ? [throttling] : []), ...(memory.peakBytes > 0 || !cpu ? [held] : [])];
}

function plotRows({ containers, events, seconds, sampleSeconds }: SimulateReport): PlotRow[] {
  const byPod = groupBy(events, (event) => ('pod' in event ? event.pod : ''));
  const rows = containers.filter(isWorthTelling).map((report) => ({
    title: nameOf(report),
    tone: toneOfContainer(report),
    state: stateOf(report),
    seconds,
    plots: plotsOf(report, byPod.get(report.pod) ?? [], sampleSeconds),
  }));
  return worstFirst(rows);
}

function tablesOf({ containers, events, omittedEvents }: SimulateReport): Table[] {
  const shown = containers.filter(isWorthTelling);
  const idle = containers.length - shown.length;
  return [
    {
      title: 'Containers',
      header: [
        'Container',
        'CPU average / limit',
        'Throttled',
        'p50 / p99',
        'Memory peak / limit',
        'Restarts',
        'At the end',
      ],
      rows: shown.map(containerRow),
      note: idle > 0 ? `${plural(idle, 'more container has', 'more containers have')} no load.` : undefined,
    },
    {
      title: 'Events',
      header: ['Time', 'Who', 'What'],
      rows: events.map((event) => [printSeconds(event.atSeconds), subjectOf(event), eventText(event)]),
      note: omittedEvents > 0 ? `Left out: ${plural(omittedEvents, 'repeat')}.` : undefined,
    },
  ];
}

function variantTables(report: SimulateReport): Table[] {
  const story = variantStory(report);
  const [header, ...rows] = story?.rows ?? [];
  return header ? [{ title: 'Loads that were tried', header, rows, note: story?.note }] : [];
}

function sweepHeadline({ resource, smallest }: Sweep, goal: string): string {
  const what = `${resource === 'cpu' ? 'CPU' : 'memory'} limit`;
  return smallest === undefined
    ? `No ${what} meets the ${goal}`
    : `A ${what} of ${printSweptLimit(resource, smallest)} meets the ${goal}`;
}

function headlineOf(report: SimulateReport, rows: readonly PlotRow[], told: readonly Finding[]): string {
  const { sweep, targets, pods, seconds } = report;
  const count = (tone: Tone): number => rows.filter((row) => row.tone === tone).length;
  const [missed, refused] = [targets.filter(({ met }) => !met), pods.filter(({ outcome }) => outcome !== 'admitted')];
  if (report.dependsOn) return `It depends on ${report.dependsOn.map(({ fact }) => fact).join(' and ')}`;
  if (sweep) return sweepHeadline(sweep, targets.length > 1 ? 'targets' : 'target');
  if (refused.length > 0) return `${plural(refused.length, 'pod does', 'pods do')} not run`;
  if (missed.length > 0) return `${plural(missed.length, 'target is', 'targets are')} missed`;
  if (targets.length > 0) return targets.length === 1 ? 'The target is met' : 'Every target is met';
  if (count('bad') > 0)
    return `${plural(count('bad'), 'container is', 'containers are')} killed or evicted in ${printSeconds(seconds)}`;
  if (!report.ok) return told[0]?.title.replace(/\.$/, '') ?? 'A container is starved';
  if (count('doubtful') > 0) return `${plural(count('doubtful'), 'container is', 'containers are')} slowed by a limit`;
  return told.length > 0 ? `Nothing is killed or evicted in ${printSeconds(seconds)}` : allClear(report);
}

export function simulationPage(report: SimulateReport): Page {
  const { ok, sweep, targets } = report;
  const [plain, rows] = [paletteFor({}), plotRows(report)];
  const story = sweep && sweepStory(sweep, targets, plain);
  const [header, trials] = [
    ['Limit', ...targets.map(({ measure }) => measure), 'Result'],
    story?.trials.slice(1) ?? [],
  ];
  const answers: Finding[] = story
    ? [
        {
          tone: ok ? 'good' : 'bad',
          title: story.answer,
          lines: [...story.caution, 'The rest of this report is with the limits as they are now.'],
        },
      ]
    : targetLines(targets, plain).map((title, index) => ({
        tone: targets[index]?.met ? 'good' : 'bad',
        title,
        lines: [],
      }));
  const told = toldFindings(report).map(
    ({ headline, text, fatal }): Finding => ({ tone: fatal ? 'bad' : 'doubtful', title: headline, lines: [text] }),
  );
  const setbacks = [...refusalFindings(report.pods), ...told];
  return {
    command: 'simulate',
    commandLine: report.commandLine,
    name: report.node.machine,
    tone: !ok ? 'bad' : answers.length === 0 && told.length > 0 ? 'doubtful' : 'good',
    headline: unknownPodsText(report) || headlineOf(report, rows, told),
    notes: [
      ...playedLoads(report),
      `${modelCaution(report.seconds)} Pods, machine and cgroups are shown as they were before the load.`,
    ],
    findings: story ? [...answers, ...worstFirst(setbacks)] : worstFirst([...answers, ...setbacks]),
    warnings: warningFindings(report.warnings),
    plots: rows,
    tables: [{ title: 'Limits that were tried', header, rows: trials }, ...variantTables(report), ...tablesOf(report)],
    history: pageHistoryOf(...report.snapshots),
  };
}

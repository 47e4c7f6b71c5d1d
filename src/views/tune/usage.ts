/** Sizes from usage, as text. */
import { firstFew, percent, titleOf } from '../../model/phrases.js';
import { Quantity } from '../../model/quantity.js';
import type { Measured, TunedContainer, TunedWorkload, UsageTuning } from '../../questions/tune/usage/result.js';
import { range } from '../../util/numbers.js';
import { assumedLines, nodeHeader } from '../node-header.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, prose, type TextOptions, table } from '../text.js';
import {
  columnsNote,
  factsOf,
  headlineOf,
  measuredText,
  pairOf,
  RESOURCES,
  type Resource,
  remarksOf,
  sizesOf,
} from './words.js';

const BARS = '▁▂▃▄▅▆▇█';
const PLOT_WIDTH = 28;
const LABEL_WIDTH = 8;

/** From nothing up to the peak. */
function sparkline({ plot, peak }: Measured): string {
  const width = Math.min(PLOT_WIDTH, plot.length);
  const bars = range(width).map((at) => {
    const part = plot.slice(Math.floor((at * plot.length) / width), Math.floor(((at + 1) * plot.length) / width));
    const top = Math.max(...part.map((value) => value ?? -1));
    return top < 0 ? ' ' : BARS[Math.max(0, Math.ceil((BARS.length * top) / Math.max(1, peak)) - 1)];
  });
  return width > 1 ? bars.join('') : '';
}

function shareOfRequest({ now, measured }: TunedContainer, resource: Resource): string {
  const [request, used] = [now.requests?.[resource], measured[resource]];
  if (!used || request === undefined) return used ? 'no request' : '';
  const { milli, value } = Quantity.parse(request);
  return `${percent(used.peak, Number(resource === 'cpu' ? milli : value))} of its request`;
}

function workloadLines(workload: TunedWorkload, paint: Palette): string[] {
  const { containers, resources, budget } = workload;
  const isSized = containers.some(({ requests }) => requests);
  const rows = containers.flatMap((container) =>
    RESOURCES.map((resource, index) => {
      const { name, now, measured, requests, reasons } = container;
      const used = measured[resource];
      const last = requests ? paint.bold(pairOf(container, resource)) : shareOfRequest(container, resource);
      return {
        cells: [
          index === 0 ? oneLine(name) : '',
          resource,
          pairOf(now, resource),
          measuredText(resource, used),
          used ? paint.cyan(sparkline(used)) : '',
          last,
        ],
        why: isSized ? reasons[resource] : undefined,
      };
    }),
  );
  const ofPod = RESOURCES.filter(() => budget).map((resource, index) => ({
    cells: [
      index === 0 ? '(pod)' : '',
      resource,
      pairOf(budget?.now, resource),
      '',
      '',
      paint.bold(pairOf(resources, resource)),
    ],
    why: budget?.reasons[resource],
  }));
  const all = [...rows, ...ofPod];
  const [header = '', ...lines] = table([
    ['', '', 'NOW', 'MEASURED', '', isSized ? 'RECOMMENDED' : ''],
    ...all.map(({ cells }) => cells),
  ]);
  const margin = header.indexOf('NOW');
  const explained = lines.flatMap((line, index) => {
    const why = all[index]?.why;
    return [line, ...(why ? indent(prose(why, margin + 2).map(paint.dim), ' '.repeat(margin)) : [])];
  });
  const remarks = remarksOf(workload).flatMap(([label, text]) =>
    prose(text, LABEL_WIDTH + 2).map((line, index) => (index === 0 ? `${label}:` : '').padEnd(LABEL_WIDTH) + line),
  );
  return [
    `${paint.bold(oneLine(titleOf(workload)))} (${factsOf(workload)})`,
    ...indent([paint.dim(header), ...explained, ...remarks]),
  ];
}

/** What hurts comes first, then what saves most. A core weighs as much as 4Gi. */
export function mostUrgentFirst(workloads: readonly TunedWorkload[]): TunedWorkload[] {
  const hurts = ({ outcome, containers }: TunedWorkload): number =>
    Number(
      outcome === 'refused' || containers.some(({ measured, replay }) => measured.oomKills > 0 || replay?.now?.kills),
    );
  const weight = ({ saved }: TunedWorkload): number =>
    Math.abs(saved.millicores) / 1000 + Math.abs(saved.bytes) / 2 ** 32;
  return workloads
    .filter(({ outcome }) => outcome !== 'not-measured')
    .sort((a, b) => hurts(b) - hurts(a) || weight(b) - weight(a));
}

export function unmeasuredNote({ workloads }: UsageTuning): string[] {
  const unmeasured = workloads.filter(({ outcome }) => outcome === 'not-measured');
  const titles = unmeasured.filter(({ measuredIn }) => !measuredIn).map(titleOf);
  const torn = unmeasured.filter(({ measuredIn }) => measuredIn);
  const namespaces = [...new Set(torn.flatMap(({ measuredIn = [] }) => measuredIn))];
  return [
    ...(torn.length > 0
      ? [
          `Not sized, since pods of that name run in ${firstFew(namespaces, 5)}: ${firstFew(torn.map(titleOf), 10)}. Choose a namespace with -n.`,
        ]
      : []),
    ...(titles.length > 0 ? [`No usage was found for ${firstFew(titles, 10)}.`] : []),
  ];
}

export function usageText(tuning: UsageTuning, options: TextOptions): string {
  const paint = paletteFor(options);
  const { workloads, node } = tuning;
  const hasHistory = workloads.some(({ containers }) =>
    containers.some(({ measured }) => RESOURCES.some((one) => (measured[one]?.samples ?? 0) > 1)),
  );
  const footnotes = [
    ...(hasHistory ? [columnsNote(tuning)] : []),
    ...(workloads.some(({ patch }) => patch) ? ['Nothing was applied. -o patch prints the changes.'] : []),
  ];
  return paragraphs([
    [...prose(headlineOf(tuning)).map(paint.bold), ...indent(sizesOf(tuning).map(oneLine))],
    ...mostUrgentFirst(workloads).map((workload) => workloadLines(workload, paint)),
    unmeasuredNote(tuning).flatMap((note) => prose(note)),
    [
      ...footnotes.flatMap((note) => prose(note)).map(paint.dim),
      ...nodeHeader(node, paint),
      ...assumedLines(node.assumptions, paint),
    ],
  ]);
}

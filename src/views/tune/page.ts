/** Sizes from usage, as a page of the HTML report. */

import { titleOf } from '../../model/phrases.js';
import { Quantity } from '../../model/quantity.js';
import type { TuneReport } from '../../questions/report/tune.js';
import type { Block, TunedContainer, TunedWorkload, UsageTuning } from '../../questions/tune/usage/result.js';
import type { Page, Plot, PlotRow } from '../html/data.js';
import { warningFindings } from '../html/findings.js';
import { assumedNotes, nodeHeader } from '../node-header.js';
import type { Tone } from '../outcome.js';
import { paletteFor } from '../text.js';
import { mostUrgentFirst, unmeasuredNote } from './usage.js';
import {
  columnsNote,
  factsOf,
  headlineOf,
  measuredText,
  pairOf,
  RESOURCES,
  type Resource,
  remarksOf,
} from './words.js';

function levelsOf(block: Block, resource: Resource, when: string): Plot['limits'] {
  return (['limits', 'requests'] as const).flatMap((side) => {
    const stated = block[side]?.[resource];
    if (stated === undefined) return [];
    const { milli, value } = Quantity.parse(stated);
    return { title: `${when} ${side.slice(0, -1)}`, amount: Number(resource === 'cpu' ? milli : value) };
  });
}

const toneOf = ({ outcome, notes, budget }: TunedWorkload): Tone =>
  outcome === 'refused'
    ? 'bad'
    : outcome === 'too-little-history' || notes.length > 0 || budget?.saves
      ? 'doubtful'
      : 'good';

function plotRow(workload: TunedWorkload, container: TunedContainer): PlotRow {
  const { name, measured, requests, now } = container;
  const plots = RESOURCES.flatMap((resource): Plot[] => {
    const samples = measured[resource]?.plot.map((value) => value ?? 0) ?? [];
    const limits = requests ? levelsOf(container, resource, 'recommended') : levelsOf(now, resource, 'present');
    const [title, unit] = resource === 'cpu' ? (['CPU', 'millicores'] as const) : (['Memory', 'bytes'] as const);
    return samples.length > 1 ? [{ title, unit, samples, limits, events: [] }] : [];
  });
  const seconds = Math.max(...RESOURCES.map((resource) => measured[resource]?.seconds ?? 0));
  return {
    title: `${workload.name}/${name}`,
    tone: toneOf(workload),
    state: workload.outcome.replaceAll('-', ' '),
    seconds,
    plots,
  };
}

function rowsOf({ name, containers, budget, resources }: TunedWorkload): string[][] {
  return [
    ...containers.flatMap((one) =>
      RESOURCES.map((resource) => [
        `${name}/${one.name}`,
        resource,
        pairOf(one.now, resource),
        measuredText(resource, one.measured[resource]),
        one.requests ? pairOf(one, resource) : '',
        one.reasons[resource],
      ]),
    ),
    ...RESOURCES.flatMap((resource) =>
      budget
        ? [
            [
              `${name} (pod)`,
              resource,
              pairOf(budget.now, resource),
              '',
              pairOf(resources, resource),
              budget.reasons[resource] ?? '',
            ],
          ]
        : [],
    ),
  ];
}

export function usagePage(tuning: TuneReport & UsageTuning): Page {
  const { ok, node, warnings } = tuning;
  const workloads = mostUrgentFirst(tuning.workloads);
  return {
    command: 'tune',
    commandLine: tuning.commandLine,
    name: node.machine,
    tone: ok ? 'good' : 'doubtful',
    headline: headlineOf(tuning).replace(/\.$/, ''),
    notes: [...nodeHeader(node, paletteFor({})), ...unmeasuredNote(tuning), ...assumedNotes(node.assumptions)],
    findings: workloads.map((one) => ({
      tone: toneOf(one),
      title: `${titleOf(one)} (${factsOf(one)})`,
      lines: remarksOf(one).map(([label, text]) => `${label}: ${text}`),
    })),
    warnings: warningFindings(warnings),
    plots: workloads
      .flatMap((one) => one.containers.map((container) => plotRow(one, container)))
      .filter(({ plots }) => plots.length > 0),
    tables: [
      {
        title: 'Sizes',
        header: ['Container', 'Resource', 'Now', 'Measured', 'Recommended', 'Why'],
        rows: workloads.flatMap(rowsOf),
        note: columnsNote(tuning),
      },
    ],
  };
}

import { runs } from '../../model/outcomes.js';
import { plural } from '../../model/units.js';
import { dependenceText } from '../../model/unknowns.js';
import type { Explanation } from '../../questions/explain/explain.js';
import type { RenderReport } from '../../questions/report/render.js';
import { provisoOfStart } from '../node-header.js';
import { refusalLines } from '../outcome.js';
import { crowdingAdvice, skippedLines, unreproducedText } from '../render/verdicts.js';
import { isMild, stateLabel } from '../status.js';
import { paletteFor, table } from '../text.js';
import { unknownPodsText } from '../unknown-pods.js';
import type { Finding, Page } from './data.js';
import { diagnosisOf } from './diagnosis.js';
import { fateOf, refusalFindings, stepOf, warningFindings } from './findings.js';
import { pageHistoryOf } from './history.js';

function headlineOf({ happened = [], node, pods, resize, startDependsOn }: RenderReport): string {
  const troubled = new Set(happened.map(({ pod }) => pod)).size;
  if (troubled > 0) return `${plural(troubled, 'pod is', 'pods are')} in trouble`;
  const [first] = pods;
  if (!first)
    return startDependsOn ? 'Whether this kubelet starts is undecided' : `This kubelet starts${provisoOfStart(node)}`;
  const stopped = pods.filter((pod) => !runs(pod));
  const open = stopped.filter(({ outcome }) => outcome === 'undecided').length;
  const [refused, all] = [stopped.length - open, plural(pods.length, 'pod')];
  if (stopped.length === 0 && resize && !resize.ok) return `The resize of ${resize.subject} does not go through`;
  if (pods.length === 1) return `${first.name} ${fateOf(first, 1)}`;
  if (stopped.length === 0) return `All ${all} are admitted`;
  if (refused === 0) return `${open} of ${all} ${open === 1 ? 'is' : 'are'} undecided`;
  return `${refused} of ${all} ${refused === 1 ? 'does' : 'do'} not run${open > 0 ? `, and ${open} may not` : ''}`;
}

const startFindings = ({ startDependsOn }: RenderReport): Finding[] =>
  startDependsOn
    ? [{ tone: 'doubtful', title: 'The node is described in part', lines: dependenceText(startDependsOn).split('\n') }]
    : [];

/** What the statuses of live pods say. A pod's first finding has its diagnosis. */
function happenedFindings({ happened = [], explanations }: RenderReport): Finding[] {
  const diagnosed = new Set<string>();
  return happened.map(({ pod, state, container, reason, message }) => {
    const explanation = diagnosed.has(pod) ? undefined : explanations.get(pod);
    diagnosed.add(pod);
    return {
      tone: isMild(state) ? 'doubtful' : 'bad',
      title: `${pod}: ${stateLabel(state)}`,
      lines: [container, reason, message].filter(Boolean).join(': ').split('\n'),
      diagnosis: explanation ? diagnosisOf(pod, explanation) : undefined,
    };
  });
}

const unreproducedFindings = ({ pods }: RenderReport): Finding[] =>
  pods.flatMap(({ name, unreproduced }) =>
    unreproduced ? { tone: 'doubtful', title: name, lines: [unreproducedText(unreproduced)] } : [],
  );

function resizeFindings({ resize }: RenderReport): Finding[] {
  if (!resize) return [];
  const { tone, title, outcome, note, lines, changes } = stepOf(resize);
  return [{ tone, title: `${title}: ${outcome}${note}`, lines: [...lines, ...table(changes)] }];
}

export function renderPage(report: RenderReport): Page {
  const troubled = new Set(report.happened?.map(({ pod }) => pod));
  const findings = [
    ...startFindings(report),
    ...happenedFindings(report),
    ...refusalFindings(
      report.pods.filter(({ name }) => !troubled.has(name)),
      report.explanations,
    ),
    ...unreproducedFindings(report),
    ...resizeFindings(report),
  ];
  return {
    command: 'render',
    commandLine: report.commandLine,
    name: report.node.machine,
    tone:
      report.ok && troubled.size === 0
        ? 'good'
        : findings.every(({ tone }) => tone === 'doubtful')
          ? 'doubtful'
          : 'bad',
    headline: unknownPodsText(report) || headlineOf(report),
    notes: [
      ...(report.shares ? [] : ['Each pod is on a fresh node of its own, so there is no map of the machine.']),
      ...crowdingAdvice(report),
      ...skippedLines(report, paletteFor({})),
    ],
    findings,
    warnings: warningFindings(report.warnings),
    history: pageHistoryOf(report.snapshot),
  };
}

export function startFailurePage(explanation: Explanation, commandLine: string): Page {
  const { startProblems = [], warnings } = explanation;
  const findings = startProblems.map(
    (problem, index): Finding => ({
      tone: 'bad',
      title: problem.message,
      lines: refusalLines({ problems: [problem] }, paletteFor({})),
      diagnosis: index === startProblems.length - 1 ? diagnosisOf('', explanation) : undefined,
    }),
  );
  const headline = 'The kubelet does not start';
  const page = { command: 'explain', commandLine, name: '', tone: 'bad', headline, notes: [] } as const;
  return { ...page, findings, warnings: warningFindings(warnings) };
}

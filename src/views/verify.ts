import { firstFew } from '../model/phrases.js';
import { plural } from '../model/units.js';
import type { Finding, Verification } from '../questions/verify/verify.js';
import { groupBy } from '../util/group.js';
import { meaningOf, shownText } from './file-values.js';
import { assumedLines, borrowedLines, nodeHeader } from './node-header.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, type TextOptions, table } from './text.js';

const MAX_NAMED = 10;

function valueText(field: string, text: string | undefined): string {
  if (text === undefined) return 'nothing';
  // A captured file may hold anything.
  const meaning = field !== 'cpuset.cpus' && meaningOf(field, text);
  return oneLine(meaning ? `${text} (${meaning})` : shownText(text));
}

function findingRow({ field, predicted, actual, verdict }: Finding): string[] {
  if (verdict === 'matches') return [field, valueText(field, actual)];
  if (field === 'path' && actual === undefined) return ['predicted, but not on the node'];
  if (field === 'path' && predicted === undefined) return ['on the node, but not predicted'];
  return [field, `is ${valueText(field, actual)}, predicted ${valueText(field, predicted)}`];
}

/** A reason that several files share is said once, after the last of them. */
function ownerLines(findings: readonly Finding[], paint: Palette): string[] {
  return table(findings.map(findingRow)).flatMap((line, i) => {
    const why = findings[i]?.why;
    return why && why !== findings[i + 1]?.why ? [line, paint.dim(`  ${why}`)] : [line];
  });
}

function section(title: string, findings: readonly Finding[], paint: Palette): string[] {
  const byOwner = groupBy(findings, ({ owner }) => owner);
  const lines = [...byOwner].flatMap(([owner, own]) => [
    paint.bold(oneLine(owner)),
    ...indent([
      ...(own[0]?.verdict === 'drift' && !owner.startsWith('cgroup:') ? [paint.dim(oneLine(own[0].path))] : []),
      ...ownerLines(own, paint),
    ]),
  ]);
  return lines.length > 0 ? [title, ...indent(lines)] : [];
}

export function verificationText(verification: Verification, options: TextOptions): string {
  const { node, hostname, time, compared, findings, unchecked, outcome, doubts } = verification;
  const paint = paletteFor(options);
  const having = (verdict: Finding['verdict']): Finding[] => findings.filter((finding) => finding.verdict === verdict);
  const [drift, explained] = [having('drift'), having('explained')];
  const scope = `${plural(compared.values, 'value')} in ${plural(compared.cgroups, 'cgroup')} of ${plural(compared.pods, 'pod')}`;
  const history = explained.length > 0 ? `; history explains ${plural(explained.length, 'difference')}` : '';
  const answer = {
    matches: paint.green('No drift'),
    drift: paint.red(`Drift in ${plural(drift.length, 'place')}`),
    undecided: paint.yellow('Undecided'),
  }[outcome];
  const rest = unchecked.length > 0 ? `; ${plural(unchecked.length, 'other pod')} not checked` : '';
  return paragraphs([
    [
      ...borrowedLines(node, paint),
      `${answer}: compared ${scope}${history}${rest}.`,
      ...indent(doubts.flatMap((doubt) => doubt.split('\n').map(oneLine))),
    ],
    [
      ...nodeHeader(node, paint),
      ...(time ? [paint.dim(oneLine(`Captured ${hostname ? `from ${hostname} ` : ''}at ${time}`))] : []),
      ...assumedLines(node.assumptions, paint),
    ],
    section(paint.green('Matches'), having('matches'), paint),
    section(paint.yellow('Explained by history'), explained, paint),
    section(outcome === 'drift' ? paint.red('Drift') : paint.yellow('Differs under the defaults'), drift, paint),
    unchecked.length > 0
      ? [`${paint.yellow('Not checked')}, since they were not given: ${oneLine(firstFew(unchecked, MAX_NAMED))}`]
      : [],
  ]);
}

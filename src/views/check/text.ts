import { firstFew } from '../../model/phrases.js';
import { type Location, printLocation } from '../../model/source.js';
import { plural, printBytes } from '../../model/units.js';
import { dependenceText } from '../../model/unknowns.js';
import type { CheckResult, FixtureResult, GoldenResult } from '../../questions/check/check.js';
import type { Violation } from '../../questions/check/findings.js';
import type { AssertionResult } from '../../questions/check/fixture.js';
import type { Difference } from '../../questions/compare.js';
import { groupBy } from '../../util/group.js';
import { diagnosticLines } from '../diagnostics.js';
import { toneOf } from '../outcome.js';
import { indent, oneLine, paletteFor, paragraphs, type TextOptions, table } from '../text.js';
import { unknownPodsText } from '../unknown-pods.js';
import { nextSteps, recordedLines } from './recorded.js';

/** Past these, more lines only hide the other fixtures. JSON output has them all. */
const MAX_GOLDEN_LINES = 40;
const MAX_FAILURES = 5;

export const ACCEPT_HINT = 'If the change is meant, accept it with cgplan check --update.';

function firstOf(lines: readonly string[], most: number): string[] {
  return lines.length > most + 1 ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}

function shown(field: string, value: string | undefined): string {
  if (value === undefined) return '(none)';
  const isBytes = /^(memory|hugetlb|emptyDir)\./.test(field) && /^\d{4,18}$/.test(value);
  return isBytes ? `${value} (${printBytes(BigInt(value))})` : oneLine(value) || '(empty)';
}

function wholeChange(own: readonly Difference[]): 'new' | 'gone' | undefined {
  const path = own.find(({ field }) => field === 'path');
  return path && (path.before === undefined ? 'new' : path.after === undefined ? 'gone' : undefined);
}

/** A cgroup that came or went takes one line, and not one for each of its files. */
function ownerLines(owner: string, differences: readonly Difference[]): string[] {
  const whole = wholeChange(differences);
  const listed = whole ? differences.filter(({ field }) => field === 'outcome' || field === 'reason') : differences;
  const rows = listed.map(({ field, before, after }) => [
    oneLine(field),
    `${shown(field, before)} → ${shown(field, after)}`,
  ]);
  return [oneLine(whole ? `${owner}: the cgroup is ${whole}` : owner), ...indent(table(rows))];
}

/** 2 for a refusal or another class, 1 for other CPUs or NUMA nodes, which may be lost pinning, and otherwise 0. */
function gravityOf(own: readonly Difference[]): number {
  const isVerdict = ({ field, before, after }: Difference): boolean =>
    after !== undefined &&
    (field === 'qosClass'
      ? before !== undefined
      : field === 'reason' || (['outcome', 'resize'].includes(field) && toneOf(after) !== 'good'));
  if (own.some(isVerdict)) return 2;
  return Number(!wholeChange(own) && own.some(({ field }) => field.startsWith('cpuset.')));
}

/** The gravest first. Only what has no gravity is cut short, at `most` lines. */
export function differenceLines(differences: readonly Difference[], most = Infinity): string[] {
  const byGravity = groupBy(
    groupBy(differences, ({ owner }) => owner),
    ([, own]) => gravityOf(own),
  );
  const linesOf = (gravity: number): string[] =>
    byGravity.get(gravity)?.flatMap(([owner, own]) => ownerLines(owner, own)) ?? [];
  return [...linesOf(2), ...linesOf(1), ...firstOf(linesOf(0), most)];
}

/** Undefined if the golden passes. */
export function goldenFault({ file, status, differences }: GoldenResult): string | undefined {
  if (status === 'missing') return `${oneLine(file)} is missing`;
  return status === 'differs' ? `${oneLine(file)} differs in ${plural(differences.length, 'line')}` : undefined;
}

export function goldenLines(golden: GoldenResult): string[] {
  const fault = goldenFault(golden);
  const changes = differenceLines(golden.differences, MAX_GOLDEN_LINES);
  const lost = violationLines(golden.unpinned ?? []);
  if (golden.status === 'written') return [...lost, `wrote ${oneLine(golden.file)}`, ...indent(changes)];
  return fault ? [...lost, changes.length > 0 ? `${fault} (golden → now)` : fault, ...indent(changes)] : [];
}

const lineOf = ({ file, line, origin }: Location): string => printLocation(origin ?? { file, line });

export const violationLine = ({ message, location }: Violation): string =>
  oneLine(`${location ? `${lineOf(location)}: ` : ''}${message.replaceAll('\n', ' ')}`);

const violationLines = (violations: readonly Violation[]): string[] =>
  firstOf(violations.map(violationLine), MAX_FAILURES);

export function assertionLines({ claim, violations, location }: AssertionResult): string[] {
  if (violations.length === 0) return [];
  const place = location ? `  ${lineOf(location)}` : '';
  return [oneLine(`expected ${claim}${place}`), ...indent(violationLines(violations))];
}

/** The folder, and which of its nodes if it has several. */
export function fixtureTitle({ folder, node }: FixtureResult, all: readonly FixtureResult[]): string {
  if (node !== undefined) return `${folder} on ${node}`;
  return all.some((one) => one.folder === folder && one.node !== undefined) ? `${folder} across its nodes` : folder;
}

/** Subjects that hang on the same facts are told together. */
export function undecidedSubjectLines({ undecided, ...rest }: FixtureResult): string[] {
  const lines = [...groupBy(undecided, ({ dependsOn }) => dependenceText(dependsOn))].flatMap(([text, same]) => [
    oneLine(
      `undecided: ${firstFew(
        same.map(({ subject }) => subject),
        MAX_FAILURES,
      )}`,
    ),
    ...indent([...text.split('\n').map(oneLine), 'In the fixture, that goes under "node", as "machine" or "devices".']),
  ]);
  return rest.unknownPods ? [unknownPodsText(rest), ...lines] : lines;
}

function fixtureLines(fixture: FixtureResult, title: string, options: TextOptions): string[] {
  const { ok, golden, assertions, problems } = fixture;
  const paint = paletteFor(options);
  const mark = ok ? paint.green('ok   ') : paint.red(problems.length > 0 ? 'ERROR' : 'FAIL ');
  const told = new Set(assertions.flatMap(({ failures }) => failures.map((message) => message.split(' ')[0])));
  const isUntold = ({ message }: Violation): boolean => !told.has(message.split(' ')[0]);
  const details = [
    ...problems.flatMap((found) => diagnosticLines(found, options)),
    ...undecidedSubjectLines(fixture),
    ...assertions.flatMap(assertionLines),
    ...(golden ? goldenLines({ ...golden, unpinned: golden.unpinned?.filter(isUntold) }) : []),
    ...recordedLines(fixture),
  ];
  return [`${mark} ${oneLine(title)}`, ...indent(details, '      ')];
}

export function checkText({ fixtures }: CheckResult, options: TextOptions): string {
  const folders = [...groupBy(fixtures, ({ folder }) => folder).values()];
  const count = (test: (own: readonly FixtureResult[]) => boolean, what: string): string[] => {
    const { length } = folders.filter(test);
    return length > 0 ? [`${length} ${what}`] : [];
  };
  const passes = (own: readonly FixtureResult[]): boolean => own.every(({ ok }) => ok);
  const isBroken = (own: readonly FixtureResult[]): boolean => own.some(({ problems }) => problems.length > 0);
  const counts = [
    ...count(passes, 'passed'),
    ...count((own) => !passes(own) && !isBroken(own), 'failed'),
    ...count(isBroken, 'could not be checked'),
    ...count((own) => own.some(({ golden }) => golden?.status === 'written'), 'written'),
  ];
  // Accepting a golden does not help a fixture that fails for more than that.
  const stale = folders.some(
    (own) =>
      own.some(({ golden }) => golden && goldenFault(golden)) &&
      own.every(
        ({ undecided, assertions }) => undecided.length === 0 && !assertions.some(({ failures }) => failures[0]),
      ),
  );
  return paragraphs([
    fixtures.flatMap((fixture) => fixtureLines(fixture, fixtureTitle(fixture, fixtures), options)),
    [`${plural(folders.length, 'fixture')}: ${counts.join(', ')}.`, ...(stale ? [ACCEPT_HINT] : [])],
    fixtures.flatMap(nextSteps),
  ]);
}

/** JUnit XML: a suite for each node of each fixture, and a case for its golden and for each claim. */
import type { CheckResult, FixtureResult } from '../../questions/check/check.js';
import { diagnosticLines } from '../diagnostics.js';
import { indent, oneLine } from '../text.js';
import { differenceLines, fixtureTitle, goldenFault, undecidedSubjectLines, violationLine } from './text.js';

interface TestCase {
  readonly name: string;
  readonly fault?: { readonly kind: 'failure' | 'error'; readonly message: string; readonly lines: readonly string[] };
}

/** XML 1.0 has no way to hold control characters, lone surrogates, U+FFFE or U+FFFF. */
function escaped(text: string): string {
  return oneLine(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function casesOf(fixture: FixtureResult): TestCase[] {
  const { golden, assertions, problems } = fixture;
  if (problems[0]) {
    const lines = problems.flatMap((found) => diagnosticLines(found, {}));
    return [{ name: 'fixture', fault: { kind: 'error', message: problems[0].message, lines } }];
  }
  const failure = (message: string | undefined, lines: readonly string[]): TestCase['fault'] =>
    message === undefined ? undefined : { kind: 'failure', message, lines };
  const doubts = undecidedSubjectLines(fixture);
  return [
    ...(doubts.length > 0 ? [{ name: 'decided', fault: failure(doubts[0], doubts) }] : []),
    ...(golden ? [{ name: 'golden', fault: failure(goldenFault(golden), differenceLines(golden.differences)) }] : []),
    ...assertions.map(({ claim, failures, violations }) => ({
      name: claim,
      fault: failure(failures[0], violations.map(violationLine)),
    })),
  ];
}

function counts(cases: readonly TestCase[]): string {
  const of = (kind: string): number => cases.filter(({ fault }) => fault?.kind === kind).length;
  return `tests="${cases.length}" failures="${of('failure')}" errors="${of('error')}"`;
}

function caseLines(folder: string, { name, fault }: TestCase): string[] {
  const opening = `<testcase classname="${escaped(folder)}" name="${escaped(name)}"`;
  if (!fault) return [`${opening}/>`];
  const body = fault.lines.map(escaped).join('\n');
  return [`${opening}>`, `  <${fault.kind} message="${escaped(fault.message)}">${body}</${fault.kind}>`, '</testcase>'];
}

export function checkJunit({ fixtures }: CheckResult): string {
  const suites = fixtures.map((fixture) => ({ folder: fixtureTitle(fixture, fixtures), cases: casesOf(fixture) }));
  const lines = suites.flatMap(({ folder, cases }) => [
    `<testsuite name="${escaped(folder)}" ${counts(cases)}>`,
    ...indent(cases.flatMap((testCase) => caseLines(folder, testCase))),
    '</testsuite>',
  ]);
  const opening = `<testsuites name="cgplan" ${counts(suites.flatMap(({ cases }) => cases))}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', opening, ...indent(lines), '</testsuites>', ''].join('\n');
}

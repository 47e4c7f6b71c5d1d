/** A report as remarks on lines of files, which is how a code host shows it. */
import { join, relative } from 'pathe';
import type { Diagnostic } from '../../model/diagnostic.js';
import { type Location, printLocation } from '../../model/source.js';
import { WARNINGS } from '../../model/warnings.js';
import type { CheckResult, FixtureResult } from '../../questions/check/check.js';
import { groupBy } from '../../util/group.js';
import { oneLine } from '../text.js';
import { ACCEPT_HINT, assertionLines, goldenFault, goldenLines, undecidedSubjectLines } from './text.js';

export interface FindingOptions {
  /** A file's path from the repository's root, or undefined if there is no such file. By default, from the working folder. */
  readonly pathOf?: ((file: string) => string | undefined) | undefined;
}

export const RULES = {
  fixture: 'A fixture cannot be read, or its kubelet would not start.',
  undecided: 'A verdict depends on a fact that the fixture does not state.',
  golden: 'What the node would do is not what the golden records.',
  assertion: 'An assertion of a fixture does not hold.',
  ...WARNINGS,
};

interface Finding {
  readonly rule: keyof typeof RULES;
  readonly level: 'error' | 'warning';
  readonly message: string;
  readonly path: string;
  readonly line: number;
}

interface Remark {
  readonly rule: Finding['rule'];
  readonly level?: Finding['level'];
  readonly lines: readonly string[];
  /** The best first. */
  readonly places: readonly (Location | undefined)[];
}

/** The place is in the text too, since it may be a flag or a file that the host cannot show. */
function remarkOf(diagnostic: Diagnostic): Remark {
  const { severity, message, location, remedy } = diagnostic;
  const lines = [message, ...(location ? [printLocation(location)] : []), ...(remedy?.split('\n') ?? [])];
  const rule = diagnostic.severity === 'warning' ? diagnostic.id : 'fixture';
  return { rule, level: severity, lines: lines.map(oneLine), places: [location] };
}

function remarksOn(fixture: FixtureResult): Remark[] {
  const { golden, assertions, problems, undecided } = fixture;
  const doubts = undecidedSubjectLines(fixture);
  const remarks = problems.map(remarkOf);
  if (doubts.length > 0) remarks.push({ rule: 'undecided', lines: doubts, places: [undecided[0]?.location] });
  if (golden && goldenFault(golden)) {
    const lines = [...goldenLines(golden), ACCEPT_HINT];
    remarks.push({ rule: 'golden', lines, places: golden.status === 'missing' ? [] : [{ file: golden.file }] });
    for (const { message, location } of golden.unpinned ?? [])
      remarks.push({ rule: 'golden', lines: [oneLine(message)], places: [location, { file: golden.file }] });
  }
  for (const assertion of assertions) {
    // Replicas share a line of their manifest, and so a remark.
    for (const same of groupBy(
      assertion.violations,
      ({ location }) => `${location?.file}:${location?.line}`,
    ).values()) {
      const lines = assertionLines({ ...assertion, violations: same.map(({ message }) => ({ message })) });
      remarks.push({ rule: 'assertion', lines, places: [same[0]?.location, assertion.location] });
    }
  }
  return remarks;
}

/** Code scanning knows an alert by its rule and its line, so it would show just one of several. */
function merged(findings: readonly Finding[]): Finding[] {
  return [...groupBy(findings, ({ rule, path, line }) => `${rule} ${line} ${path}`).values()].map((same) => ({
    ...same[0],
    message: [...new Set(same.map(({ message }) => message))].join('\n\n'),
  }));
}

/** Errors first. What has no line in the repository is put on its fixture; a warning, on the first fixture. */
export function findingsOf(
  { fixtures, warnings }: CheckResult,
  { pathOf = (file) => relative('.', file) }: FindingOptions,
): Finding[] {
  const placed = ({ rule, level = 'error', lines, places }: Remark, folder = '.'): Finding => {
    const own = ['yaml', 'yml', 'json', 'golden'].map((end): Location => ({ file: join(folder, `cgplan.${end}`) }));
    const found = [...places.map((place) => place?.origin ?? place), ...own].flatMap((place) => {
      const path = place && pathOf(place.file);
      return path ? { path, line: place.line ?? 1 } : [];
    });
    const place = found.find(({ path }) => !path.startsWith('../')) ?? found[0];
    return { rule, level, message: lines.join('\n'), ...(place ?? { path: relative('.', folder) || '.', line: 1 }) };
  };
  const errors = fixtures.flatMap((fixture) => {
    const { folder, node } = fixture;
    const name = oneLine(node === undefined ? `fixture ${folder}` : `fixture ${folder}, node ${node}`);
    return remarksOn(fixture).map((remark) => placed({ ...remark, lines: [...remark.lines, `(${name})`] }, folder));
  });
  return merged([...errors, ...warnings.map((warning) => placed(remarkOf(warning), fixtures[0]?.folder))]);
}

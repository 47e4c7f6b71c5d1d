/** `check -o sarif` and `-o github`. */
import { readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCheck } from '../index.js';
import { cgplan } from './testing/cgplan.js';
import { database, fixture, scratchRepository } from './testing/repository.js';

const SCHEMA = createRequire(import.meta.url).resolve('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
// It declares draft 4, and uses nothing that draft 7 changed but the name of `id`.
const { $schema: _, id: __, ...schema } = JSON.parse(readFileSync(SCHEMA, 'utf8'));
const formats = { uri: URL.canParse, 'uri-reference': /^([\w.~!*'()/-]|%[0-9A-F]{2})+$/, 'date-time': true };
const validate = new Ajv({ strict: false, unicodeRegExp: false, formats }).compile(schema);

function resultsOf(sarif) {
  const log = JSON.parse(sarif);
  validate(log);
  expect(validate.errors).toBeNull();
  const [{ tool, results }] = log.runs;
  return results.map(({ ruleId, ruleIndex, level, locations: [{ physicalLocation }] }) => {
    expect(tool.driver.rules[ruleIndex]).toMatchObject({ id: ruleId, help: { text: expect.any(String) } });
    return `${level} ${ruleId} ${physicalLocation.artifactLocation.uri}:${physicalLocation.region.startLine}`;
  });
}

/** The lines that a runner would obey. */
const commandsIn = (log) =>
  log.split(/[\r\n]/).filter((line) => line.trimStart().startsWith('::') || line.includes('##['));

function failingRepository() {
  const { root, commit } = scratchRepository();
  commit({
    'deploy/db, 100%.yaml': database('1500m'),
    'tests/a/cgplan.yaml': fixture('../../deploy/db, 100%.yaml'),
    'tests/a/cgplan.golden': 'pod:default/db outcome = admitted\n',
    'tests/b/cgplan.yml': fixture('../../deploy/db, 100%.yaml').replace('pod: db', 'pod: gone'),
    'tests/c/cgplan.yaml': fixture('db.yaml', '"##[error]x": 1'),
    'tests/d/cgplan.yaml': fixture('db.yaml', 'golden: false'),
    'tests/d/db.yaml': database('2'),
    'tests/d/cgplan.golden': '',
  });
  return root;
}

test('SARIF has each kind of finding on its line, from the root of the repository', () => {
  const root = failingRepository();
  const { status, stdout } = cgplan(['check', '-o', 'sarif'], { cwd: join(root, 'tests') });
  expect(resultsOf(stdout)).toEqual([
    'error golden tests/a/cgplan.golden:1',
    'error assertion deploy/db%2C%20100%25.yaml:7',
    'error golden tests/b/cgplan.yml:1',
    'error assertion tests/b/cgplan.yml:4',
    'error fixture tests/c/cgplan.yaml:5',
    'warning golden-unused tests/d/cgplan.golden:1',
  ]);
  expect(status).toBe(2);
  const passing = cgplan(['check', 'tests/d', '--ignore=golden-unused', '-o', 'sarif'], { cwd: root });
  expect([passing.status, resultsOf(passing.stdout)]).toEqual([0, []]);
});

test('annotations are the only commands on either stream, also for an absolute folder', () => {
  const cwd = failingRepository();
  const { stdout, stderr } = cgplan(['check', cwd, '-o', 'github'], { cwd });
  expect(commandsIn(stdout + stderr).map((line) => line.split('::')[1])).toEqual([
    'error file=tests/a/cgplan.golden,line=1,title=cgplan golden',
    'error file=deploy/db%2C 100%25.yaml,line=7,title=cgplan assertion',
    'error file=tests/b/cgplan.yml,line=1,title=cgplan golden',
    'error file=tests/b/cgplan.yml,line=4,title=cgplan assertion',
    'error file=tests/c/cgplan.yaml,line=5,title=cgplan fixture',
    'warning file=tests/d/cgplan.golden,line=1,title=cgplan golden-unused',
  ]);
  const refused = cgplan(['check', '##[error]x', '-o', 'github'], { cwd });
  expect([refused.status, commandsIn(refused.stderr)]).toEqual([2, []]);
});

test('what several fixtures find on a line is one result, in the file that a link leads to', () => {
  const { root, commit } = scratchRepository();
  const [a, b] = ['../db.yaml', 'link.yaml'].map((path) => fixture(path, 'golden: false'));
  commit({ 'db.yaml': database('1500m'), 'a/cgplan.yaml': a, 'b/cgplan.yaml': b });
  symlinkSync('../db.yaml', join(root, 'b/link.yaml'));
  const { stdout } = cgplan(['check', '-o', 'sarif'], { cwd: root });
  expect(resultsOf(stdout)).toEqual(['error assertion db.yaml:7']);
  expect(stdout).toMatch(/fixture a.*fixture b/);
});

test('a notice tells of what the runner has no room to annotate', () => {
  const problems = Array.from({ length: 12 }, (_, at) => ({
    severity: 'error',
    message: 'no',
    location: { file: `${at}` },
  }));
  const fixtures = [{ folder: '.', ok: false, assertions: [], undecided: [], problems }];
  const commands = commandsIn(formatCheck({ ok: false, warnings: [], fixtures }, { format: 'github' }));
  expect(commands.slice(9)).toEqual([expect.stringMatching(/^::error/), expect.stringMatching(/^::notice.*10 of 12/)]);
});

test('any text in a name, a path or a message stays text', () => {
  const pieces = ['::', '##[', '#', 'error', '\n', '\r', '%0A', ',', ' ', '\u00a0', '\ud800', 'é', '{0}', '\x85'];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));
  const property = fc.property(text, text, text, (folder, file, message) => {
    const problems = [{ severity: 'error', message, remedy: message, location: { file, line: 3 } }];
    const result = {
      ok: false,
      warnings: [],
      fixtures: [{ folder, ok: false, assertions: [], undecided: [], problems }],
    };
    expect(commandsIn(formatCheck(result, { format: 'github' }))).toEqual([
      expect.stringMatching(/^::error file=[^:,]+,line=3,title=cgplan fixture::/),
    ]);
    expect(resultsOf(formatCheck(result, { format: 'sarif' }))).toHaveLength(1);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

/** action.yml and .pre-commit-hooks.yaml, on scratch repositories. */
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scratchFolder } from '../testing/scratch.js';
import { database, fixture, GIT_ENV, scratchRepository } from './testing/repository.js';

const ACTION = readFileSync('action.yml', 'utf8');
const { inputs, runs } = parse(ACTION);

/** Runs the steps as a runner does. */
function runAction(cwd, given, pull = {}, action = resolve('.')) {
  const temp = scratchFolder();
  const summary = join(temp, 'summary.md');
  writeFileSync(summary, '');
  const input = (name) => given[name] ?? (name === 'base' ? '' : inputs[name].default);
  const steps = runs.steps.map(({ run, env = {}, if: condition = '' }) => {
    if ([...condition.matchAll(/inputs\.(\w+) != ''/g)].some(([, name]) => input(name) === ''))
      return { status: 'skipped' };
    const own = Object.entries(env).map(([key, value]) => {
      const [, name, side] = /^\$\{\{ (?:inputs\.(\w+)|github\.event\.pull_request\.(\w+)\.sha) }}$/.exec(value);
      return [key, name ? input(name) : (pull[side] ?? '')];
    });
    const runner = { GITHUB_ACTION_PATH: action, GITHUB_STEP_SUMMARY: summary, RUNNER_TEMP: temp, HOME: temp };
    const options = {
      cwd,
      env: { ...GIT_ENV, ...runner, ...Object.fromEntries(own) },
      encoding: 'utf8',
      maxBuffer: 2 ** 24,
    };
    return spawnSync('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], options);
  });
  const log = steps.map(({ stdout = '', stderr = '' }) => stdout + stderr).join('');
  return { statuses: steps.map(({ status }) => status), log, summary: readFileSync(summary, 'utf8') };
}

function pinnedDatabase() {
  const repository = scratchRepository();
  const base = repository.commit({
    'my deploy/db.yaml': database('2'),
    'tests/cgplan.yaml': fixture('../my deploy', 'golden: false'),
  });
  return { ...repository, base };
}

test('a pull request that unpins the database fails, with its line and a summary, in a shallow clone', () => {
  const { root, git, commit, base } = pinnedDatabase();
  commit({ 'my deploy/db.yaml': database('1500m'), 'new.yaml': database('1').replace('name: db', 'name: cache') });
  const clone = scratchFolder();
  git('clone', '-q', '--depth=1', `file://${root}`, clone);
  const given = { base, manifests: 'my deploy\nnew.yaml\n', kubelet: 'static', options: '--kubernetes 1.35' };
  const { statuses, log, summary } = runAction(clone, given);
  expect(statuses, log).toEqual([0, 0, 1]);
  expect(log).toContain('\n::error file=my deploy/db.yaml,line=7,');
  for (const part of ['cpuset.cpus', 'default/cache', '1.35']) expect(summary).toContain(part);
  expect(summary).not.toContain('kubelet restarts');
  expect(git('-C', clone, 'status', '--porcelain')).toBe('');
});

test('the base is rendered with its own kubelet file, and may have none of the manifests', () => {
  const { root, commit } = pinnedDatabase();
  const config = (driver) => ({
    'k.yaml': `kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\ncgroupDriver: ${driver}\n`,
  });
  const base = commit(config('cgroupfs'));
  commit({ ...config('systemd'), 'new.yaml': database('1') });
  const { statuses, log, summary } = runAction(root, { base, manifests: 'new.yaml', kubelet: 'k.yaml' });
  expect(statuses, log).toEqual([0, 0, 0]);
  for (const part of ['default/db', 'cgroupDriver']) expect(summary).toContain(part);
});

test('what the base gained since the event is not laid to the pull request', () => {
  const { root, git, commit, base } = pinnedDatabase();
  const head = commit({ 'my deploy/own.yaml': database('1').replace('name: db', 'name: own') });
  git('checkout', '-qb', 'trunk', base);
  commit({ 'my deploy/other.yaml': database('1').replace('name: db', 'name: other') });
  git('checkout', '-qb', 'merged');
  git('merge', '-q', '--no-edit', head);
  const clone = scratchFolder();
  git('clone', '-q', '--depth=1', `file://${root}`, clone);
  const { summary } = runAction(clone, { base, manifests: 'my deploy' }, { base, head });
  expect(summary).toContain('default/own');
  expect(summary).not.toContain('default/other');
});

test('a whole clone stays whole, and a summary stays within the limit of 1 MiB', () => {
  const { root, git, commit } = pinnedDatabase();
  commit({ 'scripts/from-checkout.sh': '#!/bin/sh\n[ "$1" != diff ] || yes "| é |" | head -n 200000\n' });
  chmodSync(join(root, 'scripts/from-checkout.sh'), 0o755);
  const clone = scratchFolder();
  git('clone', '-q', `file://${root}`, clone);
  git('branch', 'trunk');
  const { statuses, summary } = runAction(clone, { base: 'trunk', manifests: 'my deploy' }, {}, root);
  expect([statuses, git('-C', clone, 'rev-parse', '--is-shallow-repository')]).toEqual([[0, 0, 0], 'false']);
  expect(Buffer.byteLength(summary)).toBeLessThan(2 ** 20);
  expect([summary.slice(0, 40), summary.slice(-7)]).toEqual([expect.stringContaining('cut short'), '\n| é |\n']);
});

test.skipIf(spawnSync('helm', ['version']).status !== 0)("the base's chart gets its own dependencies", () => {
  const { root, commit } = pinnedDatabase();
  const chart = (name) => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`;
  const base = commit({
    '.gitignore': '*.tgz',
    'app/Chart.yaml': `${chart('app')}dependencies: [{name: db, version: 1.0.0, repository: "file://../db"}]`,
    'db/Chart.yaml': chart('db'),
    'db/templates/db.yaml': database('2'),
  });
  commit({ 'db/templates/db.yaml': database('3') });
  spawnSync('helm', ['dependency', 'build', 'app'], { cwd: root, env: { ...GIT_ENV, HOME: scratchFolder() } });
  expect(runAction(root, { base, manifests: 'app' }).summary).toContain('cpu.max');
});

test('manifests that are all gone are not reported as unchanged', () => {
  const { root, git, base } = pinnedDatabase();
  git('mv', 'my deploy', 'moved');
  const { log, summary } = runAction(root, { base, manifests: 'my deploy', kubelet: 'static' });
  expect(log).toContain('is gone');
  expect(summary).toContain('could not compare');
});

test('without a base there is only the check', () => {
  const { statuses, summary } = runAction(pinnedDatabase().root, { manifests: 'my deploy', strict: 'true' });
  expect([statuses, summary]).toEqual([[0, 'skipped', 0], '']);
});

test('inputs stay text', () => {
  expect(runs.steps.filter(({ run }) => run.includes('${{'))).toEqual([]);
  const { root, base } = pinnedDatabase();
  const text = '$(touch ran)"; touch ran; "';
  const { statuses, summary } = runAction(root, {
    base,
    fixtures: text,
    manifests: text,
    kubelet: text,
    options: text,
  });
  expect(statuses).toEqual([0, 2, 2]);
  expect(summary).toContain('could not compare');
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test.skipIf(spawnSync('actionlint', ['-version']).status !== 0)("actionlint passes the manual's workflow", () => {
  const [, shown] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/ci.md', 'utf8'));
  const { root, commit } = scratchRepository();
  const lint = (workflow) => {
    commit({
      'cgplan/action.yml': ACTION,
      '.github/workflows/cgplan.yml': workflow.replace('OWNER/cgplan@REF', './cgplan'),
    });
    const { status, stdout } = spawnSync('actionlint', [], { cwd: root, encoding: 'utf8' });
    return { status, stdout };
  };
  expect(lint(shown)).toEqual({ status: 0, stdout: '' });
  expect(lint(shown.replace('fixtures:', 'fixture:')).stdout).toContain('input "fixture" is not defined');
});

test("the pre-commit hook's entry checks the repository", () => {
  const [{ entry }] = parse(readFileSync('.pre-commit-hooks.yaml', 'utf8'));
  const [script, ...args] = entry.split(' ');
  const { root, commit } = pinnedDatabase();
  const hook = () => spawnSync(resolve(script), [...args, 'tests'], { cwd: root, env: GIT_ENV }).status;
  expect(hook()).toBe(0);
  commit({ 'my deploy/db.yaml': database('1500m') });
  expect(hook()).toBe(1);
});

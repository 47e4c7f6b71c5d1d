/** Does each fixture still give its golden, and do its assertions hold? */

import { basename, dirname, join } from 'pathe';
import type { OptionsOf } from '../../input/options.js';
import { type Fixture, readFixture } from '../../input/own/fixture/fixture.js';
import { FIXTURE_FILE, isFixtureFile, loadText, pathsBelow } from '../../input/text/load.js';
import { distinct, InputError, type Problem, readAll, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { groupBy } from '../../util/group.js';
import { compareFacts, type Difference, type Fact } from '../compare.js';
import { type MayLackPods, unknownPodFields } from '../unknown-pods.js';
import { judgeAcross } from './across.js';
import type { Violation } from './findings.js';
import { type AssertionResult, assertionResults, type Judged, judgeNode, type Undecided } from './fixture.js';
import { GOLDEN_NAMES, goldenName, readGolden } from './golden.js';
import { type RecordedWorkload, recordedIn, unpinnedSince } from './pinning.js';
import type { Scene } from './scene.js';

export type CheckOptions = OptionsOf<'check'>;

export interface GoldenResult {
  readonly file: string;
  readonly status: 'same' | 'differs' | 'missing' | 'written';
  /** `before` is the golden's value. */
  readonly differences: readonly Difference[];
  /** The containers that had exclusive CPUs in the golden, and now have none. */
  readonly unpinned?: readonly Violation[] | undefined;
}

export interface FixtureResult extends MayLackPods {
  readonly folder: string;
  /** A fixture with `nodes` has a result for each, with its name, and one with no name for the claims about them all. */
  readonly node?: string | undefined;
  readonly ok: boolean;
  /** Absent if the fixture has none, or could not be rendered. */
  readonly golden?: GoldenResult | undefined;
  /** One for each claim. */
  readonly assertions: readonly AssertionResult[];
  /** Verdicts that hang on facts that the fixture does not state. Any of them fails it. */
  readonly undecided: readonly Undecided[];
  /** Of a new fixture: what its golden holds, by workload. */
  readonly recorded?: readonly RecordedWorkload[];
  /** Why it could not be checked. */
  readonly problems: readonly Problem[];
}

export interface CheckResult {
  readonly ok: boolean;
  readonly fixtures: readonly FixtureResult[];
  readonly warnings: readonly Warning[];
}

export type SaveGolden = (path: string, facts: readonly Fact[]) => void;

const unusedGolden = (file: string): Warning =>
  warning('golden-unused', 'no fixture uses this golden', { at: { kind: 'file', file }, remedy: 'Delete it.' });

/** The files of fixtures, and goldens. */
function fixtureFilesBelow(typed: string, files: Files): string[] {
  const path = typed.replaceAll('\\', '/');
  const root = files.kind(path) === 'file' && isFixtureFile(path, files) ? dirname(path) : path;
  const remedy = 'Make one with: cgplan check --init FOLDER MANIFEST…';
  if (files.kind(root) !== 'folder')
    refuse(`"${typed}" is not a folder`, { remedy: `A fixture is a folder with a ${FIXTURE_FILE}. ${remedy}` });
  const paths = pathsBelow(root, files, /^cgplan\./i).filter((file) => isGolden(file) || isFixtureFile(file, files));
  return paths.length > 0 ? paths : refuse(`there is no ${FIXTURE_FILE} in or below "${typed}"`, { remedy });
}

const isGolden = (path: string): boolean => GOLDEN_NAMES.test(basename(path));

/** A golden on its own, or a second fixture in a folder, would otherwise go unchecked. */
function fixtureAmong(folder: string, paths: readonly string[]): string {
  const [path, second] = paths.filter((file) => !isGolden(file));
  if (path === undefined) {
    refuse(`this golden has no ${FIXTURE_FILE} beside it, so nothing checks it`, {
      at: { kind: 'file', file: paths[0] ?? folder },
      remedy: 'Put the fixture back, or delete the golden.',
    });
  }
  if (second === undefined) return path;
  return refuse(`this folder has another fixture, ${basename(path)}`, {
    at: { kind: 'file', file: second },
    remedy: 'Give each fixture a folder of its own.',
  });
}

/** Undefined if there is no golden, or a broken one that is about to be replaced. */
function recordedFacts(file: string, files: Files, replacing: boolean): Fact[] | undefined {
  if (files.kind(file) === undefined) return undefined;
  const text = loadText(file, files);
  try {
    return readGolden(text);
  } catch (error) {
    if (replacing && error instanceof InputError) return undefined;
    throw error;
  }
}

function checkGolden(
  file: string,
  facts: readonly Fact[],
  { lacksPods, scene }: Judged,
  files: Files,
  save?: SaveGolden,
): GoldenResult {
  const recorded = recordedFacts(file, files, save !== undefined && !lacksPods);
  const differences = recorded ? compareFacts(recorded, facts) : [];
  if (lacksPods && differences.some(({ field, after }) => field === 'outcome' && after === undefined)) {
    refuse('this golden has pods, and the manifests no longer make any', {
      at: { kind: 'file', file },
      remedy: 'If a command wrote them, see whether that failed. If the pods are meant to go, delete the golden first.',
    });
  }
  if (recorded && differences.length === 0) return { file, status: 'same', differences };
  save?.(file, facts);
  const unpinned = recorded ? scene.origins.traced(unpinnedSince(recorded, scene)) : [];
  const status = save ? 'written' : recorded ? 'differs' : 'missing';
  return { file, status, differences, ...(unpinned.length > 0 && { unpinned }) };
}

const allHold = (assertions: readonly AssertionResult[]): boolean =>
  assertions.every(({ failures }) => failures.length === 0);

function unchecked(error: unknown, folder: string, node?: string): FixtureResult {
  if (!(error instanceof InputError)) throw error;
  return { folder, node, ok: false, assertions: [], undecided: [], problems: error.problems };
}

function nodeResult(folder: string, judged: Judged, files: Files, save?: SaveGolden): FixtureResult {
  const { scene, facts, undecided, assertions } = judged;
  const node = scene.node.name;
  const golden = facts && checkGolden(join(folder, goldenName(node)), facts, judged, files, save);
  const ok =
    undecided.length === 0 && golden?.status !== 'differs' && golden?.status !== 'missing' && allHold(assertions);
  return { folder, node, ok, golden, assertions, undecided, problems: [], ...unknownPodFields(judged) };
}

const acrossNodes = (fixture: Fixture, scenes: readonly Scene[]): AssertionResult[] =>
  assertionResults(fixture, (assertion) => judgeAcross(assertion, scenes));

function checkOnlyNode(
  folder: string,
  fixture: Fixture,
  files: Files,
  warnings: Warning[],
  save?: SaveGolden,
  judged = judgeNode(fixture, fixture.nodes[0], files),
): FixtureResult {
  for (const item of judged.warnings) warnings.push(item);
  const assertions = [...judged.assertions, ...acrossNodes(fixture, [judged.scene])];
  return nodeResult(folder, { ...judged, assertions }, files, save);
}

/** Of a fixture that `--init` has made. Throws if it cannot be checked. */
export function checkNewFixture(path: string, files: Files, warnings: Warning[], save: SaveGolden): FixtureResult {
  const fixture = readFixture(path, files);
  const judged = judgeNode(fixture, fixture.nodes[0], files);
  const result = checkOnlyNode(dirname(path), fixture, files, warnings, save, judged);
  return { ...result, recorded: recordedIn(judged.scene) };
}

/** A node that cannot be checked fails, and the others are still checked; but nothing is then said of them all. */
function checkNamedNodes(
  folder: string,
  fixture: Fixture,
  files: Files,
  warnings: Warning[],
  save?: SaveGolden,
): FixtureResult[] {
  const scenes: Scene[] = [];
  const results = fixture.nodes.map((node) => {
    try {
      const judged = judgeNode(fixture, node, files);
      for (const item of judged.warnings) warnings.push(item);
      scenes.push(judged.scene);
      return nodeResult(folder, judged, files, save);
    } catch (error) {
      return unchecked(error, folder, node.name);
    }
  });
  const assertions = scenes.length === results.length ? acrossNodes(fixture, scenes) : [];
  if (assertions.length === 0) return results;
  return [...results, { folder, ok: allHold(assertions), assertions, undecided: [], problems: [] }];
}

function checkFolder(
  folder: string,
  paths: readonly string[],
  files: Files,
  warnings: Warning[],
  save?: SaveGolden,
): FixtureResult[] {
  const fixture = readFixture(fixtureAmong(folder, paths), files);
  const used = fixture.stated.golden === false ? [] : fixture.nodes.map(({ name }) => goldenName(name));
  warnings.push(...paths.filter((path) => isGolden(path) && !used.includes(basename(path))).map(unusedGolden));
  return [(fixture.stated.nodes ? checkNamedNodes : checkOnlyNode)(folder, fixture, files, warnings, save)].flat();
}

/** A fixture that cannot be read fails, and the others are still checked. */
export function check({ folders, update }: CheckOptions, files: Files, save: SaveGolden): CheckResult {
  if (folders.length === 0)
    refuse('no folder was given', { remedy: `Name a folder with a ${FIXTURE_FILE} in or below it.` });
  const warnings: Warning[] = [];
  const found = new Set(readAll(folders, (folder) => fixtureFilesBelow(folder, files)).flat());
  const fixtures = [...groupBy(found, (path) => dirname(path))].flatMap(([folder, paths]) => {
    try {
      return checkFolder(folder, paths, files, warnings, update ? save : undefined);
    } catch (error) {
      return unchecked(error, folder);
    }
  });
  return { ok: fixtures.every(({ ok }) => ok), fixtures, warnings: distinct(warnings) };
}

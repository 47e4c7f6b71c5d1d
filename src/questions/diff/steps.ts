/**
 * The way from one side to the other, one aspect at a time. A value belongs to the steps in which it moved, so causes
 * are found by trial and not guessed.
 */

import type { SettingEdit } from '../../input/kubelet/edits.js';
import type { NodeDescription, NodeLayer } from '../../input/node/description.js';
import { vary } from '../../input/node/description.js';
import { readDescription } from '../../input/node/read.js';
import { resolveRelease } from '../../input/node/resolve.js';
import type { Counterparts, PodSelection } from '../../input/options.js';
import { renderFolders, withChartOf } from '../../input/text/rendered.js';
import { InputError, refuse } from '../../model/diagnostic.js';
import type { Files, Input } from '../../model/files.js';
import { readingOnce } from '../../model/files.js';
import { type Release, releasesOnTheWay } from '../../model/releases.js';
import type { Setup, SetupOptions } from '../../setup/setup.js';
import { setupOf } from '../../setup/setup.js';
import type { Documents, Snapshot, SnapshotOptions } from '../../setup/snapshot.js';
import { readDocuments, refuseEmpty, targetOf } from '../../setup/snapshot.js';
import { borneOutBy } from './borne-out.js';
import { type Obstacle, obstaclesOn } from './obstacles.js';
import type { Aspect } from './result.js';
import { Side } from './side.js';
import { shownDefaults } from './unchecked.js';

/** In the order that they are applied, with the options that belong to each. */
const ASPECTS = [
  ['runtime', ['runtime']],
  ['kubernetes', ['kubernetes']],
  ['machine', ['machine']],
  ['devices', ['device']],
  ['kubelet', ['kubelet', 'set', 'featureGates']],
  ['state', ['state']],
  ['manifests', ['manifests', 'replicas']],
] as const satisfies readonly (readonly [Aspect, readonly (keyof SetupOptions)[]])[];

export interface Step {
  readonly aspects: readonly Aspect[];
  readonly from: Side;
  readonly to: Side;
}

/** What one step puts in the place of the first side's. */
interface Replacement {
  readonly aspect: Aspect;
  readonly description: NodeDescription;
  readonly documents?: Documents | undefined;
  /** Of a step to another version. */
  readonly release?: Release;
}

export interface Comparison {
  readonly snapshot: Snapshot;
  readonly replacements: readonly Replacement[];
}

/** A fault of the second side says so. */
function afterTheChange<Result>(act: () => Result): Result {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map((found) => ({ ...found, message: `after the change, ${found.message}` })));
  }
}

/** As in `diff 1.31 1.37` or `--to 1.37`. */
function refuseVersionsAsPaths(paths: readonly Input[], files: Files): void {
  const versions = paths.filter((path) => typeof path === 'string' && /^v?1\.\d\d\b/.test(path) && !files.kind(path));
  if (versions.length === 0) return;
  const from = versions.length > 1 ? `--kubernetes ${versions[0]} ` : '';
  refuse(`there is no file "${versions[0]}"`, {
    remedy: `For a change of version, write ${from}--to-kubernetes ${versions.at(-1)}.`,
  });
}

/** One side may be empty, as before a chart is added. */
export function readComparison(options: SnapshotOptions, stated: Counterparts, host: Files): Comparison {
  const files = readingOnce(host);
  refuseVersionsAsPaths([...(options.manifests ?? []), ...(stated.manifests ?? [])], files);
  const description = readDescription(options, files);
  const later = [...description, ...afterTheChange(() => readDescription({ kubernetes: stated.kubernetes }, files))];
  const renderedFor = (node: NodeDescription): string =>
    JSON.stringify(renderFolders(options.manifests ?? [], files, targetOf(node, options.namespace)));
  // A chart that turns out otherwise for the later version is other manifests.
  const isAnew = stated.kubernetes && !stated.manifests && renderedFor(description) !== renderedFor(later);
  const manifests = stated.manifests && withChartOf(options.manifests ?? [], stated.manifests, files);
  const to = { ...stated, manifests: isAnew ? options.manifests : manifests };
  const changed = ASPECTS.filter(([, names]) => names.some((name) => to[name] !== undefined));
  if (changed.length === 0) {
    refuse('there is nothing to compare with', {
      remedy: 'Give --to PATH for other manifests, or a flag such as --to-kubernetes 1.37.',
    });
  }
  const snapshot = { description, ...readDocuments(options.manifests ?? [], files, options.namespace, description) };
  const replacements = changed.map(([aspect, names]) =>
    afterTheChange((): Replacement => {
      const own: Counterparts = Object.fromEntries(names.map((name) => [name, to[name]]));
      const documents = own.manifests && readDocuments(own.manifests, files, options.namespace, later);
      return { aspect, description: readDescription(own, files), documents };
    }),
  );
  const last = replacements.at(-1)?.documents;
  if (!last || last.emptiness) refuseEmpty(snapshot);
  return { snapshot, replacements };
}

const versionLayer = ({ version }: Release): NodeLayer => ({
  origin: 'given',
  kubernetes: { name: version, at: { kind: 'flag', flag: '--to-kubernetes' } },
});

const replaced = (snapshot: Snapshot, { description, documents }: Replacement): Snapshot => ({
  ...snapshot,
  ...documents,
  description: vary(snapshot.description, description),
});

const withLayer = (snapshot: Snapshot, layer: NodeLayer): Snapshot => ({
  ...snapshot,
  description: [...snapshot.description, layer],
});

/** A change of version becomes one for each release on the way, so that each difference has the release that brings it. */
function releaseByRelease(replacement: Replacement, from: Release): Replacement[] {
  if (replacement.aspect !== 'kubernetes') return [replacement];
  const to = afterTheChange(() => resolveRelease(replacement.description, []));
  return releasesOnTheWay(from, to).map((release) => ({
    ...replacement,
    description: release === to ? replacement.description : [versionLayer(release)],
    release,
  }));
}

interface Way {
  readonly first: Side;
  readonly steps: readonly Step[];
  /** Absent if no change of version was asked for. The steps go on without these settings. */
  readonly obstacles?: readonly Obstacle[] | undefined;
}

/** A node halfway may not start; its step then joins the next or, for a release, the change to the kubelet's settings. */
export function stepsOf({ snapshot, replacements }: Comparison, options: PodSelection, to: Counterparts): Way {
  const after = replacements.at(-1)?.documents;
  const known = [snapshot, ...(after ? [after] : [])].flatMap(({ workloads }) => workloads);
  const today = setupOf(snapshot, { ...options, known });
  const borneOut = borneOutBy(today);
  const first = new Side(borneOut(today));
  const { release: start } = first.setup.spec;
  const queue = replacements.flatMap((replacement) => releaseByRelease(replacement, start));
  const way = queue.flatMap(({ release }) => release ?? []);
  const shown = to.kubelet ? [] : shownDefaults(first.setup.spec, way.at(-1));
  const begin = shown.reduce(withLayer, snapshot);
  const end = replacements.reduce(replaced, begin);
  const setupUnder = (release: Release, settings: readonly SettingEdit[]): Setup =>
    setupOf(withLayer(end, { ...versionLayer(release), settings }), { ...options, known });
  const obstacles = way.length > 0 ? afterTheChange(() => obstaclesOn(first.setup.spec, way, setupUnder)) : undefined;

  const [steps, removals]: [Step[], SettingEdit[]] = [[], []];
  let [current, aspects] = [begin, new Set<Aspect>()];
  for (let replacement = queue.shift(); replacement; replacement = queue.shift()) {
    const { aspect, release } = replacement;
    current = replaced(current, replacement);
    aspects.add(aspect);
    removals.push(...(obstacles ?? []).flatMap(({ since, removal }) => (since === release ? removal : [])));
    const replicas = aspect === 'manifests' ? (to.replicas ?? options.replicas) : options.replicas;
    const cleared = withLayer(current, { origin: 'given', settings: [...removals] });
    const next = (): Side =>
      new Side(borneOut(setupOf(cleared, { ...options, replicas, known })), to.state === undefined ? first : undefined);
    try {
      steps.push({ aspects: [...aspects], from: steps.at(-1)?.to ?? first, to: afterTheChange(next) });
      aspects = new Set();
    } catch (error) {
      if (!(error instanceof InputError) || queue.length === 0) throw error;
      const settings = release ? queue.findIndex((later) => later.aspect === 'kubelet') : -1;
      if (settings > 0) queue.unshift(...queue.splice(settings, 1));
    }
  }
  return { first, steps, obstacles };
}

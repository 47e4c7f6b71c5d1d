/** The settings that keep a kubelet from starting after a change of version, each with the release that first refuses it. */
import type { SettingEdit } from '../../input/kubelet/edits.js';
import { editsOfSet, flagRemoval } from '../../input/kubelet/overrides.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { KubeletStartError, type StartProblem, unlessRefused } from '../../model/diagnostic.js';
import type { NodeSpec } from '../../model/node-spec.js';
import type { Release } from '../../model/releases.js';
import type { StartCause } from '../../model/start-cause.js';
import type { Setup } from '../../setup/setup.js';

export interface Obstacle {
  readonly problem: StartProblem;
  /** From here on, every release on the way refuses it. */
  readonly since: Release;
  /** Takes the setting away. */
  readonly removal: readonly SettingEdit[];
}

/** The second side under some release, less some settings. */
type SetupUnder = (release: Release, removals: readonly SettingEdit[]) => Setup;

function culpritOf(cause: StartCause): string | undefined {
  if (cause.kind === 'checkpoint') return undefined;
  return cause.kind === 'flag-unknown' ? `--${cause.flag}` : cause.setting;
}

const removalOf = (culprit: string): SettingEdit[] =>
  culprit.startsWith('--') ? [flagRemoval(culprit.slice(2))] : editsOfSet(`${culprit}=null`, []);

function problemsOf({ spec, nodeObject }: Setup): readonly StartProblem[] {
  const started = unlessRefused(() => Kubelet.start({ ...spec, state: undefined }, { node: nodeObject }));
  return started instanceof KubeletStartError ? started.problems : [];
}

/** By the setting at fault. A kubelet stops at its first faults, so those are taken away to find the next. */
function refusalsOf(release: Release, setupUnder: SetupUnder): Map<string, StartProblem> {
  const found = new Map<string, StartProblem>();
  for (let known = -1; found.size > known; ) {
    known = found.size;
    for (const problem of problemsOf(setupUnder(release, [...found.keys()].flatMap(removalOf)))) {
      const culprit = culpritOf(problem.cause);
      if (culprit !== undefined && !found.has(culprit)) found.set(culprit, problem);
    }
  }
  return found;
}

/**
 * `way` has the releases after that of `before`. A setting that this refuses too is no fault of the change of version,
 * unless it was only the default.
 */
export function obstaclesOn(before: NodeSpec, way: readonly Release[], setupUnder: SetupUnder): Obstacle[] {
  const first = before.release;
  const last = refusalsOf(way.at(-1) ?? first, setupUnder);
  if (last.size === 0) return [];
  const refusals = [first, ...way].map((release) => refusalsOf(release, setupUnder));
  for (const name of before.kubelet.outlived?.keys() ?? [])
    refusals[0]?.delete(name.startsWith('--') ? name : `featureGates.${name}`);
  return way.flatMap((since, index) =>
    [...last]
      .filter(([culprit]) => refusals.findLastIndex((refused) => !refused.has(culprit)) === index)
      .map(([culprit, problem]) => ({ problem, since, removal: removalOf(culprit) })),
  );
}

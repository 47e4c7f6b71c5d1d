import type { ClaimedDevice } from '../claims/verdicts.js';
import type { Problem } from '../model/diagnostic.js';
import { firstFew } from '../model/phrases.js';
import type { Dependence } from '../model/unknowns.js';
import { dependenceText } from '../model/unknowns.js';
import { groupBy } from '../util/group.js';
import { noteLines } from './diagnostics.js';
import { indent, oneLine, type Palette } from './text.js';

export type Tone = 'good' | 'doubtful' | 'bad';

export function toneOf(outcome: string): Tone {
  if (['admitted', 'resized', 'done'].includes(outcome)) return 'good';
  return ['deferred', 'undecided'].includes(outcome) ? 'doubtful' : 'bad';
}

export const paintOf = (tone: Tone, paint: Palette): Palette['red'] =>
  ({ good: paint.green, doubtful: paint.yellow, bad: paint.red })[tone];

export const paintOutcome = (outcome: string, paint: Palette): string => paintOf(toneOf(outcome), paint)(outcome);

interface RefusalFields {
  readonly reason?: string | undefined;
  readonly message?: string | undefined;
  readonly cannotStart?: string | undefined;
  readonly problems?: readonly Problem[] | undefined;
}

/** Upstream's words for a no, then where the cause is and what to do about it. */
export function refusalLines(
  { reason, cannotStart, message = cannotStart, problems = [] }: RefusalFields,
  paint: Palette,
): string[] {
  const words =
    message === undefined ? [] : `${reason === undefined ? '' : `${reason}: `}${message}`.split('\n').map(oneLine);
  const notes = problems.flatMap((problem) => noteLines(problem, paint));
  return [...words, ...new Set(notes)];
}

/** `Claim gpus: gpu.nvidia.com/n1/gpu-0 (NUMA node 0), …`. */
export function claimedLines(
  { claimedDevices = [] }: { readonly claimedDevices?: readonly ClaimedDevice[] | undefined },
  paint: Palette,
): string[] {
  return [...groupBy(claimedDevices, ({ claim, resource }) => (claim ? `Claim ${claim}` : resource))].map(
    ([name, own]) => {
      const devices = own.map(
        ({ driver, pool, device, numaNode }) =>
          `${driver}/${pool}/${device}${numaNode === undefined ? '' : ` (NUMA node ${numaNode})`}`,
      );
      return paint.dim(oneLine(`${name}: ${firstFew(devices, 8)}`));
    },
  );
}

/** For an answer that hangs on unknown facts; nothing otherwise. */
export function undecidedLines(
  question: string,
  dependsOn: readonly Dependence[] | undefined,
  paint: Palette,
): string[] {
  if (!dependsOn) return [];
  const lines = refusalLines({ message: dependenceText(dependsOn) }, paint);
  return [`${question} is ${paintOutcome('undecided', paint)}.`, ...indent(lines)];
}

export const explainHint = (pod: string): string =>
  oneLine(`For the cause and a fix, use \`cgplan explain\` with --pod ${pod}.`);

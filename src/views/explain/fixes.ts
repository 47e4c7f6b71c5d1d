import { printLocation, SNAPSHOT_NAME } from '../../model/source.js';
import type { Fix, FixStep } from '../../questions/explain/fixes/fix.js';
import { shellWord } from '../../util/shell.js';
import { indent, oneLine, type Palette, prose } from '../text.js';

const KEEPS_OTHERS = 'every pod that it does not name still runs';

const HEADINGS = {
  admission: ['Fixes', `smallest first; each was tried, and ${KEEPS_OTHERS}`],
  placement: ['To change that', `tried, and ${KEEPS_OTHERS}`],
  live: ['Fixes', 'each was tried'],
  start: ['Fixes', 'each was tried'],
} as const;

type Goal = keyof typeof HEADINGS;

/** What to do, and the flags or the place in a manifest by which to do it. */
export function stepWords({ summary, cost, set = [], kubernetes, location }: FixStep, place: number): StepWords {
  const flags = [
    ...set.map((assignment) => `--set ${shellWord(assignment)}`),
    ...(kubernetes ? [`--kubernetes ${kubernetes}`] : []),
  ];
  return {
    text: [place > 0 && 'And:', summary, cost].filter(Boolean).join(' '),
    how:
      location && location.file !== SNAPSHOT_NAME
        ? printLocation({ file: location.file, line: location.line })
        : flags.join(' '),
  };
}

interface StepWords {
  readonly text: string;
  readonly how: string;
}

export const promiseOf = (goal: Goal): string => HEADINGS[goal][1];

export const noFixText = (goal: Goal): string =>
  `None of the changes that were tried ${goal === 'start' ? 'lets it start' : 'admits it and leaves room for the other pods'}.`;

export const restartCaveat = (fixes: readonly Fix[], goal: Goal): string[] =>
  goal !== 'start' && fixes.some(({ steps }) => steps.some(({ set, kubernetes }) => set ?? kubernetes))
    ? ['A change to the kubelet takes a restart. Drain the node first, and delete its manager checkpoints.']
    : [];

export function fixLines(fixes: readonly Fix[], goal: Goal, paint: Palette): string[] {
  const [title, promise] = HEADINGS[goal];
  if (fixes.length === 0) return goal === 'placement' || goal === 'live' ? [] : [noFixText(goal)];
  const entries = fixes.flatMap(({ steps, result, displaces }, index) => {
    const number = `${index + 1}. `;
    const parts = steps
      .map(stepWords)
      .map(({ text, how }) => [...prose(text), ...(how ? [paint.cyan(oneLine(how))] : [])]);
    const [first, ...rest] = [
      ...parts.flat(),
      ...prose(result).map((line) => (displaces ? paint.yellow : paint.green)(line)),
    ];
    return [number + first, ...indent(rest, ' '.repeat(number.length))];
  });
  return [
    `${paint.bold(title)} ${paint.dim(`(${promise})`)}`,
    ...indent([...entries, ...restartCaveat(fixes, goal).map((line) => paint.dim(line))]),
  ];
}

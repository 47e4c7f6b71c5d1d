import { printLocation } from '../../model/source.js';
import type { Fix, FixStep } from '../../questions/explain/fixes/fix.js';
import { indent, oneLine, type Palette, prose } from '../text.js';

const KEEPS_OTHERS = 'every pod that it does not name still runs';

const HEADINGS = {
  admission: ['Fixes', `smallest first; each was tried, and ${KEEPS_OTHERS}`],
  placement: ['To change that', `tried, and ${KEEPS_OTHERS}`],
  start: ['Fixes', 'each was tried'],
} as const;

const shellWord = (word: string): string => (/^[\w./=,:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function stepLines({ summary, cost, set = [], kubernetes, location }: FixStep, paint: Palette): string[] {
  const flags = [
    ...set.map((assignment) => `--set ${shellWord(assignment)}`),
    ...(kubernetes ? [`--kubernetes ${kubernetes}`] : []),
  ];
  const how = location ? printLocation({ file: location.file, line: location.line }) : flags.join(' ');
  return [...prose(cost ? `${summary} ${cost}` : summary), ...(how ? [paint.cyan(oneLine(how))] : [])];
}

export function fixLines(fixes: readonly Fix[], goal: keyof typeof HEADINGS, paint: Palette): string[] {
  const [title, promise] = HEADINGS[goal];
  if (fixes.length === 0)
    return goal === 'placement'
      ? []
      : [
          `None of the changes that were tried ${goal === 'start' ? 'lets it start' : 'admits it and leaves room for the other pods'}.`,
        ];
  const entries = fixes.flatMap(({ steps, result, displaces }, index) => {
    const number = `${index + 1}. `;
    const parts = steps.map((step, place) =>
      stepLines(place === 0 ? step : { ...step, summary: `And: ${step.summary}` }, paint),
    );
    const [first, ...rest] = [
      ...parts.flat(),
      ...prose(result).map((line) => (displaces ? paint.yellow : paint.green)(line)),
    ];
    return [number + first, ...indent(rest, ' '.repeat(number.length))];
  });
  const needsRestart =
    goal !== 'start' && fixes.some(({ steps }) => steps.some(({ set, kubernetes }) => set ?? kubernetes));
  const caveat = paint.dim(
    'A change to the kubelet takes a restart. Drain the node first, and delete its manager checkpoints.',
  );
  return [
    `${paint.bold(title)} ${paint.dim(`(${promise})`)}`,
    ...indent([...entries, ...(needsRestart ? [caveat] : [])]),
  ];
}

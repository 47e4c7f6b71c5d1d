/** Kubelet policies, as text and as a file to save. */
import type { PolicyTuning } from '../../questions/tune/policies/result.js';
import { assumedLines, nodeHeader } from '../node-header.js';
import { indent, oneLine, paletteFor, paragraphs, prose, type TextOptions, table } from '../text.js';
import { comment } from './patches.js';
import {
  COLUMNS,
  comparedSettings,
  headlineOf,
  howToApply,
  methodOf,
  noticesOf,
  remarksOf,
  scoreRow,
  yamlOf,
} from './policy-words.js';

const LABEL_WIDTH = 10;

export function policiesText(tuning: PolicyTuning, options: TextOptions): string {
  const paint = paletteFor(options);
  const { outcome, node, candidates } = tuning;
  const best = outcome === 'change' ? candidates[0] : undefined;
  const entries = comparedSettings(tuning);
  const header = COLUMNS.map((title) => paint.dim(title.toUpperCase()));
  const details = entries.map((entry) => {
    const lines = remarksOf(entry).flatMap(([label, text]) =>
      prose(text, LABEL_WIDTH + 2).map(
        (line, index) => paint.dim((index === 0 ? label : '').padEnd(LABEL_WIDTH)) + line,
      ),
    );
    return lines.length > 0 ? [paint.bold(entry.name), ...indent(lines)] : [];
  });
  return paragraphs([
    prose(headlineOf(tuning)).map((line) => paint.bold((tuning.ok ? paint.green : paint.yellow)(line))),
    noticesOf(tuning).flatMap((notice) => prose(notice)),
    entries.length > 0 ? table([header, ...entries.map((entry) => scoreRow(entry, tuning))]) : [],
    ...details,
    best ? [paint.dim(comment(howToApply(best)).trimEnd()), ...yamlOf(best).trimEnd().split('\n').map(oneLine)] : [],
    [
      ...(entries.length > 0 ? prose(methodOf(tuning)).map(paint.dim) : []),
      ...nodeHeader(node, paint),
      ...assumedLines(node.assumptions, paint),
    ],
  ]);
}

/** The best as a KubeletConfiguration, with what must not be missed as comments. */
export function configurationText(tuning: PolicyTuning): string {
  const [best] = tuning.candidates;
  const costs = best?.givesUp.length ? [`It gives up ${best.givesUp.join('; ')}.`] : [];
  const steps = best?.set.length ? [howToApply(best)] : [];
  return (
    [headlineOf(tuning), ...noticesOf(tuning), ...costs, ...steps].map(comment).join('') + (best ? yamlOf(best) : '')
  );
}

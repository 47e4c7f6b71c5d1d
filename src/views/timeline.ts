/** A scenario's result, in pieces, so that a long one is never held whole. */
import type { Timeline } from '../questions/run.js';
import { nodeHeader } from './node-header.js';
import { stepLines } from './step.js';
import { paletteFor, type TextOptions } from './text.js';

export function* timelineText({ node, steps }: Timeline, options: TextOptions): Generator<string> {
  const paint = paletteFor(options);
  yield `${nodeHeader(node, paint).join('\n')}\n`;
  let number = 0;
  for (const step of steps) yield `\n${stepLines(step, paint, ++number).join('\n')}\n`;
}

/** Each step comes with the whole node after it. `separator` goes between steps: a line end, or nothing. */
export function* timelineJson(timeline: Timeline, separator: string): Generator<string> {
  const warnings = [...timeline.warnings];
  yield `{"node":${JSON.stringify(timeline.node)},"steps":[`;
  let comma = '';
  for (const step of timeline.steps) {
    warnings.push(...step.warnings);
    yield `${comma}${separator}${JSON.stringify({ ...step, ...timeline.state() })}`;
    comma = ',';
  }
  yield `${separator}],"atEnd":${JSON.stringify(timeline.atEnd())},"warnings":${JSON.stringify(warnings)}}\n`;
}

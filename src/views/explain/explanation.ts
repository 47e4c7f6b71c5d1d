import { printLocation } from '../../model/source.js';
import type { Explanation } from '../../questions/explain/explain.js';
import type { QosExplanation } from '../../questions/explain/qos.js';
import { nodeHeader } from '../node-header.js';
import { paintOutcome, refusalLines } from '../outcome.js';
import { indent, oneLine, type Palette, paletteFor, paragraphs, type TextOptions } from '../text.js';
import { cgroupLines, valuesLines } from './values.js';

function qosLines({ qosClass, because, shortfalls }: QosExplanation, paint: Palette): string[] {
  const details = shortfalls.map(({ text, location }) => {
    const place = location && printLocation({ file: location.file, line: location.line });
    return `${oneLine(text)}${place ? `  ${paint.cyan(oneLine(place))}` : ''}`;
  });
  return [`It is ${paint.bold(qosClass)}, because ${because}.`, ...indent(details)];
}

export function explanationText({ node, pod, qos, cgroups, allocatable }: Explanation, options: TextOptions): string {
  const paint = paletteFor(options);
  return paragraphs([
    nodeHeader(node, paint),
    pod
      ? [
          `${paint.bold(oneLine(pod.name))} is ${paintOutcome(pod.outcome, paint)}.`,
          ...indent(refusalLines(pod, paint)),
        ]
      : [],
    qos ? qosLines(qos, paint) : [],
    ...cgroups.map((cgroup) => cgroupLines(cgroup, paint)),
    allocatable.length > 0 ? [paint.bold('allocatable'), ...valuesLines(allocatable, paint)] : [],
    pod ? [] : [paint.dim("For a pod's own values, name it with --pod.")],
  ]);
}

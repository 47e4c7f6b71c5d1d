/** What the reader should see first. */
import type { Warning } from '../../model/diagnostic.js';
import { runs } from '../../model/outcomes.js';
import { printLocation } from '../../model/source.js';
import { plural } from '../../model/units.js';
import type { StepResult } from '../../node/step-result.js';
import type { PodVerdict } from '../../questions/pod-verdicts.js';
import type { Explanations } from '../../questions/report/render.js';
import { groupBy } from '../../util/group.js';
import { explainHint, refusalLines, toneOf } from '../outcome.js';
import { stepStory } from '../step.js';
import { paletteFor } from '../text.js';
import type { Finding, Step } from './data.js';
import { diagnosisOf } from './diagnosis.js';

/** Of `count` pods like this one. */
export const fateOf = ({ outcome, cannotStart }: PodVerdict, count: number): string =>
  outcome === 'admitted' && cannotStart ? 'cannot start' : `${count === 1 ? 'is' : 'are'} ${outcome}`;

/** Only pods that are refused in the very same words share a finding, and each that is explained leads one. */
export function refusalFindings(pods: readonly PodVerdict[], explained: Explanations = new Map()): Finding[] {
  let leader = '';
  const groups = groupBy(
    pods.filter((pod) => !runs(pod)),
    (pod) => {
      if (explained.has(pod.name)) leader = pod.name;
      return [leader, pod.outcome, ...refusalLines(pod, paletteFor({}))].join('\n');
    },
  );
  return Array.from(groups.values(), (group): Finding => {
    const [[first], { length }] = [group, group];
    const explanation = explained.get(first.name);
    const pointer = explained.size > 0 && first.outcome === 'rejected' && !explanation;
    return {
      tone: first.outcome === 'admitted' ? 'bad' : toneOf(first.outcome),
      title: `${first.name}${length > 1 ? ` and ${plural(length - 1, 'more pod')}` : ''} ${fateOf(first, length)}`,
      lines: [...refusalLines(first, paletteFor({})), ...(pointer ? [explainHint(first.name)] : [])],
      who: length > 1 ? { text: `All ${length}`, all: group.map(({ name }) => name) } : undefined,
      diagnosis: explanation && diagnosisOf(first.name, explanation),
    };
  });
}

export function warningFindings(warnings: readonly Warning[]): Finding[] {
  const findings = warnings.map(
    ({ id, message, location, remedy }): Finding => ({
      tone: 'doubtful',
      title: message,
      lines: [location && `${printLocation(location)}:`, remedy, `[${id}]`].filter(Boolean).join(' ').split('\n'),
    }),
  );
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}

/** A step that did as asked can still be a no: a restart that kills pods, or a resize that is stuck. */
export function stepOf(result: StepResult): Step {
  const { outcome, ok, effects } = result;
  const setback = effects.some(({ event }) => event === 'killed') ? 'bad' : 'doubtful';
  const tone = !ok && toneOf(outcome) === 'good' ? setback : toneOf(outcome);
  return { ...stepStory(result, paletteFor({})), outcome, tone };
}

/** Whether the kubelet starts after a change of version. Every text here is plain and unescaped. */
import { printLocation } from '../../model/source.js';
import { plural } from '../../model/units.js';
import { dependenceText } from '../../model/unknowns.js';
import type { Diff } from '../../questions/diff/result.js';
import { provisoOfStart, versionText } from '../node-header.js';
import { paletteFor } from '../text.js';

interface StartNotice {
  readonly tone: 'good' | 'doubtful' | 'bad';
  /** The diff's first sentence. */
  readonly sentence: string;
  /** Leads from the settings that stop the kubelet to the rest of the diff. */
  readonly bridge?: string;
  /** Each with its own lines. */
  readonly details: readonly (readonly [head: string, ...more: string[]])[];
}

export function startNotice({ start, before, after }: Diff): StartNotice | undefined {
  const version = versionText(after.kubernetes, paletteFor({}));
  const borrowed = before.provisional && !(start && after.provisional);
  const lead = borrowed ? `From ${versionText(before.kubernetes, paletteFor({}))}. ` : '';
  if (!start) return borrowed ? { tone: 'doubtful', sentence: `For ${version}.`, details: [] } : undefined;
  const { problems, dependsOn } = start;
  if (problems.length > 0) {
    return {
      tone: 'bad',
      sentence: `${lead}The kubelet does not start on ${version}: it refuses ${plural(problems.length, 'setting')}.`,
      bridge: `With ${problems.length === 1 ? 'it' : 'them'} removed:`,
      details: problems.map(({ release, message, location, remedy }) => [
        `from ${release}: ${message}`,
        ...(location ? [printLocation(location)] : []),
        ...(remedy?.split('\n', 1) ?? []),
      ]),
    };
  }
  if (!dependsOn)
    return {
      tone: 'good',
      sentence: `${lead}The kubelet still starts on ${version}${start.isOfDefaults ? ' with default settings' : ''}${provisoOfStart(after)}.`,
      details: [],
    };
  const details = dependsOn.map((one) => {
    const [head = '', ...more] = dependenceText([one]).split('\n');
    return [head, ...more] as const;
  });
  const sentence = `${lead}Whether the kubelet still starts on ${version} is undecided.`;
  return { tone: 'doubtful', sentence, details };
}

/** The patches as YAML, with what must not be missed as comments. */
import { dump } from 'js-yaml';
import { titleOf } from '../../model/phrases.js';
import type { UsageTuning } from '../../questions/tune/usage/result.js';
import { prose } from '../text.js';
import { headlineOf, remarksOf } from './words.js';

export const comment = (text: string): string =>
  prose(text, 2)
    .map((line) => `# ${line}\n`)
    .join('');

export function patchesText(tuning: UsageTuning): string {
  const { workloads } = tuning;
  const told = (workload: (typeof workloads)[number]): string =>
    remarksOf(workload)
      .flatMap(([label, text]) =>
        label === 'Note' || label === 'Budget' ? comment(`${titleOf(workload)}: ${text}`) : [],
      )
      .join('');
  const patches = workloads.flatMap((one) =>
    one.patch ? told(one) + dump(one.patch, { quotingType: '"', lineWidth: -1 }) : [],
  );
  const others = workloads.filter(({ patch }) => !patch).map(told);
  const several =
    patches.length > 1 ? ' kustomize takes this file whole. For `kubectl patch`, choose one with --pod.' : '';
  return comment(headlineOf(tuning) + several) + others.join('') + patches.join('---\n');
}

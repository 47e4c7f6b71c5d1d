/** What the text, the patch and the page all say of kubelet policies. */
import { dump } from 'js-yaml';
import { firstFew, percent, printMean } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import { dependenceText } from '../../model/unknowns.js';
import type { PolicyCandidate, PolicyTuning, Score } from '../../questions/tune/policies/result.js';
import { unknownPodsText } from '../unknown-pods.js';

const MAX_NAMED = 3;

const scoreText = ({ rejected, alignedShare }: Score, pods: number): string =>
  (rejected === 0 ? 'reject no pod' : `reject ${printMean(rejected)} of ${plural(pods, 'pod')}`) +
  (alignedShare === null ? '' : ` and align ${percent(alignedShare)}`);

export function headlineOf({ outcome, candidates: [best, ...others], present, pods }: PolicyTuning): string {
  if (!best) return 'Undecided: the best settings depend on what is not known of the node.';
  if (outcome === 'keep') {
    const trade = others.some(({ rejected }) => rejected < best.rejected)
      ? ' Rejecting fewer costs something else.'
      : '';
    return `Keep the present settings: they ${scoreText(best, pods)}.${trade}`;
  }
  const now =
    present.outcome === 'scored'
      ? `; the present ones ${scoreText(present, pods)}`
      : present.outcome === 'not-started'
        ? '; with the present ones the kubelet does not start'
        : '';
  return `Set ${best.set.join(', ')}. These settings ${scoreText(best, pods)}${now}.`;
}

export const methodOf = ({ tried, orders, seed, needy, pods }: PolicyTuning): string =>
  `Means over ${plural(orders, 'order')} of arrival and departure (seed ${seed}), for each of ${plural(tried, 'setting')}. ` +
  `Aligned is of the pods that need it (${needy} of ${pods}) and are not rejected.`;

/** What must be known before the figures are. */
export function noticesOf(tuning: PolicyTuning): string[] {
  const { dependsOn, doubted, leftOut, short, present } = tuning;
  const names = leftOut.map(({ pod }) => pod);
  const isChanged = tuning.outcome === 'change';
  return [
    ...(tuning.node.example
      ? ['This is for an example machine. Give your own as --machine, and its settings as --kubelet.']
      : []),
    ...(tuning.profile && isChanged
      ? [
          `The PerformanceProfile ${tuning.profile} writes the kubelet's settings, so make the change there: in cpu.reserved, numa.topologyPolicy or the annotation kubeletconfig.experimental. It derives others from those, so ask again afterwards.`,
        ]
      : []),
    ...(doubted ? [`The score with ${doubted.join(', ') || 'the present settings'} is not sure.`] : []),
    ...(dependsOn ? dependenceText(dependsOn).split('\n') : []),
    ...(present.outcome === 'not-started' ? [`At present the kubelet stops with: ${present.message}`] : []),
    ...(tuning.unknownPods ? [`${unknownPodsText(tuning)}.`] : []),
    ...(leftOut[0]
      ? [`Left out, since the API server refuses them: ${firstFew(names, MAX_NAMED)} (${leftOut[0].message}).`]
      : []),
    ...(short.length > 0
      ? [`The pods ask for more ${short.join(' and ')} than the node has, so no setting admits them all.`]
      : []),
  ];
}

export interface Entry {
  readonly name: string;
  readonly score: Score;
  readonly candidate?: PolicyCandidate;
}

/** The present settings, then each candidate that differs from them. */
export function comparedSettings({ present, candidates }: PolicyTuning): Entry[] {
  const changed = candidates.flatMap((candidate, index) =>
    candidate.set.length > 0 ? { name: index === 0 ? 'best' : `option ${index + 1}`, score: candidate, candidate } : [],
  );
  const name = candidates[0]?.set.length === 0 ? 'present (best)' : 'present';
  return [...(present.outcome === 'scored' ? [{ name, score: present }] : []), ...changed];
}

export const COLUMNS = ['Settings', 'Pods rejected', 'Orders with any', 'Aligned', 'Devices stranded', 'CPUs stranded'];

export const scoreRow = ({ name, score }: Entry, { orders }: PolicyTuning): string[] => [
  name,
  printMean(score.rejected),
  `${score.failedOrders} of ${orders}`,
  score.alignedShare === null ? '-' : percent(score.alignedShare),
  printMean(score.strandedDevices),
  printMean(score.strandedCpus),
];

export function remarksOf({ score, candidate }: Entry): [label: string, text: string][] {
  const rejections = score.rejections.map(
    ({ workload, reason, mean }) => `${printMean(mean)} of ${workload} (${reason})`,
  );
  const remarks: [string, string | undefined][] = [
    ['Change', candidate?.set.join(', ')],
    ['Rejects', firstFew(rejections, MAX_NAMED)],
    ['Gives up', candidate && (candidate.givesUp.join('; ') || 'nothing that was measured')],
  ];
  return remarks.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

export const howToApply = ({ needsDrain }: PolicyCandidate): string =>
  needsDrain
    ? 'Drain the node, and delete cpu_manager_state and memory_manager_state before the kubelet restarts.'
    : 'Restart the kubelet. Pods that run keep their places, so drain the node to get this score.';

export const yamlOf = ({ kubelet }: PolicyCandidate): string => dump(kubelet, { quotingType: '"', lineWidth: -1 });

/** What a new fixture has recorded, and what to do next. A gate is worth only as much as what it holds. */
import { join } from 'pathe';
import { plural } from '../../model/units.js';
import type { FixtureResult } from '../../questions/check/check.js';
import type { RecordedWorkload } from '../../questions/check/pinning.js';
import { oneLine, prose } from '../text.js';

const MAX_WORKLOADS = 10;

const pinnedOf = ({ containers }: RecordedWorkload): RecordedWorkload['containers'] =>
  containers.filter(({ exclusiveCpus }) => exclusiveCpus > 0);

function workloadLine(workload: RecordedWorkload): string {
  const { kind, name, pods, qosClass, stopped, containers } = workload;
  const pinned = pinnedOf(workload).map((one) => `${one.name} has ${plural(one.exclusiveCpus, 'exclusive CPU')}`);
  const why = pinned.length === 0 && qosClass === 'Guaranteed' ? containers[0]?.whyNotPinned : undefined;
  const reasons = [...new Set(stopped)].join(', ');
  const facts = [
    ...(stopped.length > 0 ? [`${stopped.length} of ${plural(pods, 'pod')} not running (${reasons})`] : []),
    ...pinned,
    ...(why ? [`not pinned, since ${why}`] : []),
  ];
  return oneLine(`${kind} ${name}${qosClass ? `, ${qosClass}` : ''}: ${facts.join('; ')}`);
}

export function recordedLines({ recorded }: FixtureResult): string[] {
  if (!recorded) return [];
  const weight = (one: RecordedWorkload): number =>
    pinnedOf(one).length > 0 ? 3 : one.stopped.length > 0 ? 2 : Number(one.qosClass === 'Guaranteed');
  const notable = recorded.filter(weight).sort((a, b) => weight(b) - weight(a));
  const [shown, plain] = [notable.slice(0, MAX_WORKLOADS), recorded.length - notable.length];
  return [
    ...shown.map(workloadLine),
    ...(notable.length > shown.length ? [`and ${notable.length - shown.length} more`] : []),
    ...(plain > 0 ? [`${plural(plain, `${shown[0] ? 'other ' : ''}workload`)}: not Guaranteed, so not pinned`] : []),
  ];
}

function assertionOf(workload: RecordedWorkload): string[] {
  const pinned = pinnedOf(workload);
  const subjects =
    pinned.length < workload.containers.length ? pinned.map(({ name }) => `, container: "${name}"`) : [''];
  return subjects.map((container) => oneLine(`  - {pod: ${workload.name}${container}, exclusiveCpus: true}`));
}

export function nextSteps({ folder, recorded, ok }: FixtureResult): string[] {
  if (!recorded || !ok) return [];
  const file = join(folder, 'cgplan.yaml');
  const pinned = recorded.filter((one) => pinnedOf(one).length > 0);
  const isOff = recorded.some(
    ({ qosClass, containers }) =>
      qosClass === 'Guaranteed' && containers[0]?.whyNotPinned?.startsWith('cpuManagerPolicy'),
  );
  const isCrowded = recorded.some(({ stopped }) => stopped.some((why) => /^OutOf|Affinity|Admission/.test(why)));
  const sentences = [
    `Commit ${folder}, and run "cgplan check" in CI.`,
    isOff ? 'If your nodes pin CPUs, delete it and make it again with their settings, or with --kubelet static.' : [],
    isCrowded ? 'All the pods went to one node. For a node each, delete it and make it again with --each.' : [],
    pinned.length > 0 ? `So that not even --update accepts a loss of pinning, add to ${file}:` : [],
  ];
  return [
    ...sentences.flat().flatMap((sentence) => prose(sentence)),
    ...(pinned.length > 0 ? ['assert:', ...pinned.flatMap(assertionOf)] : []),
  ];
}

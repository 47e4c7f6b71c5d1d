/** Does a node keep a stated part of its allocatable resources unrequested? */

import type { Margin } from '../../input/own/fixture/assertions.js';
import { runs } from '../../model/outcomes.js';
import { amountOf } from '../../model/resources.js';
import { didYouMean } from '../../model/suggest.js';
import { printAmount } from '../../model/units.js';
import { type Pod, podKey } from '../../pod/pod.js';
import { podRequests } from '../../pod/totals.js';
import type { Rendering } from '../render.js';
import { type Finding, failing, outcomeOf, type Violation } from './findings.js';
import type { Scene } from './scene.js';

export const printMargin = (margin: Margin): string => ('percent' in margin ? `${margin.percent}%` : `${margin}`);

function left({ shares = [], pods }: Rendering, resource: string, margin: Margin): Finding {
  const share = shares.find((one) => one.resource === resource);
  if (!share)
    return [
      false,
      `has no ${resource}. ${didYouMean(
        resource,
        shares.map((one) => one.resource),
      )}`,
    ];
  const { allocatable } = share;
  const free = allocatable - (resource === 'pods' ? pods.filter(runs).length : share.requests);
  const holds =
    'percent' in margin
      ? allocatable > 0 && free * 100 >= allocatable * margin.percent
      : free >= amountOf(new Map([[resource, margin]]), resource);
  const percent = allocatable > 0 ? ` (${Math.floor((free * 1000) / allocatable) / 10}%)` : '';
  return [
    holds,
    `has ${printAmount(resource, free)} of ${printAmount(resource, allocatable)} ${resource} left${percent}`,
  ];
}

/** The room that a pod leaves by not running is no headroom. */
function stopped({ pods: verdicts }: Rendering, pods: readonly Pod[]): Violation[] {
  const byName = new Map(pods.map((pod) => [podKey(pod), pod]));
  return verdicts.flatMap((verdict) =>
    failing(verdict.name, [runs(verdict), outcomeOf(verdict)], byName.get(verdict.name)?.spec.source),
  );
}

/** With all its pods or, under `each`, with the DaemonSets and any one other. The pod that asks for most is blamed. */
export function headroomViolations(scene: Scene, resource: string, margin: Margin): Violation[] {
  const judge = (rendering: Rendering, subject: string, blamed: Pod | undefined): Violation[] => {
    const missing = stopped(rendering, scene.pods);
    return missing.length > 0 ? missing : failing(subject, left(rendering, resource, margin), blamed?.spec.source);
  };
  if (scene.pods.length === 0) return [{ message: 'no pod goes to the node' }];
  if (scene.setup.each) {
    const all = scene.pods.flatMap((pod) => judge(scene.besideDaemons([pod]), `with ${podKey(pod)}, the node`, pod));
    return [...new Map(all.map((one) => [one.message, one])).values()];
  }
  const asked = (pod: Pod): bigint => amountOf(podRequests(scene.specOf(pod)), resource);
  const largest = scene.pods.reduce((most, pod) => (asked(pod) > asked(most) ? pod : most));
  const blame = asked(largest) > 0n ? `with ${podKey(largest)} asking for most, ` : '';
  return judge(scene.rendering, `${blame}the node`, largest);
}

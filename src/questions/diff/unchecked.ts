/** What a diff's answer does not cover, although a reader would take it to. */

import { editsOfSet } from '../../input/kubelet/overrides.js';
import {
  kubeletLayersIn,
  lacksSettings,
  type NodeDescription,
  nodeObjectIn,
  statedIn,
  statedVersionIn,
} from '../../input/node/description.js';
import { machinesIn } from '../../input/node/machines.js';
import { namesOnlyCri } from '../../input/node/resolve.js';
import type { NodeSpec } from '../../model/node-spec.js';
import { firstFew, titleOf } from '../../model/phrases.js';
import type { Release } from '../../model/releases.js';
import type { Dependence } from '../../model/unknowns.js';
import { podKey } from '../../pod/pod.js';
import { workloadOf } from '../../pod/workload.js';
import { groupBy } from '../../util/group.js';
import type { Side } from './side.js';

const FACTOR = 'memoryThrottlingFactor';

/** A /configz reply shows defaults as if they were set. This is the one that a release changes, and it must be free to. */
export function shownDefaults({ kubelet, release }: NodeSpec, to: Release | undefined): NodeDescription {
  const [source, usual] = [kubelet.sources.get(FACTOR), release.rules.defaultMemoryThrottlingFactor];
  const isShown = source?.kind === 'field' && source.path.includes('kubeletconfig') && kubelet.fields[FACTOR] === usual;
  const changes = to && to.rules.defaultMemoryThrottlingFactor !== usual;
  return isShown && changes ? [{ origin: 'node', settings: editsOfSet(`${FACTOR}=null`, []) }] : [];
}

/** By what they boot with, unless told otherwise. */
const OF_CGROUP_V1 = /^(Amazon Linux 2$|CentOS Linux [78]|Ubuntu (18|20)\.|Red Hat Enterprise Linux (Server )?[78])/;
const OF_CGROUP_V2 = /^(Amazon Linux 2023|Ubuntu 2[2-9]\.|Debian GNU\/Linux 1[1-9]|Talos)/;
const FIND_CGROUP = '`stat -fc %T /sys/fs/cgroup` on the node must print cgroup2fs';

const descriptionOf = ({ setup }: Side): NodeDescription => setup.candidates.all[0].description;

/** The node's image, or '' if it is not known; undefined if no cgroup version can stop the later kubelet. */
function imageAtRisk(first: Side, last: Side): string | undefined {
  const image = nodeObjectIn(machinesIn(descriptionOf(last)))?.info?.osImage ?? '';
  const isNewRule = last.setup.spec.release.rules.refusesCgroupV1 && !first.setup.spec.release.rules.refusesCgroupV1;
  const isCaptured = statedIn(descriptionOf(first), 'state').some(({ capture }) => capture);
  return isNewRule && !isCaptured && !OF_CGROUP_V2.test(image) ? image : undefined;
}

export function cgroupDoubts(first: Side, last: Side): Dependence[] {
  const image = imageAtRisk(first, last) ?? '';
  const verdicts = [
    { value: `v1, the default of ${image}`, verdict: 'it does not start' },
    { value: 'v2', verdict: 'it starts' },
  ];
  return OF_CGROUP_V1.test(image)
    ? [{ fact: 'the cgroup version', verdicts, remedy: `To find out: ${FIND_CGROUP}.` }]
    : [];
}

/** Beyond its platform, nothing is said of the kubelet's own settings. One that only the second side sets is a trial. */
export const hasOnlyDefaults = (first: Side, last: Side): boolean =>
  statedIn(descriptionOf(first), 'settings').flat().length === 0 &&
  [first, last].every((side) => kubeletLayersIn(descriptionOf(side)).every(({ kind }) => kind === 'platform'));

export function uncheckedOfUpgrade(first: Side, last: Side, namesRuntime: boolean): string[] {
  const [before, after] = [first.setup.spec, last.setup.spec];
  const description = descriptionOf(first);
  const { oci, version, quadraticSince } = before.runtime;
  const isRuntimeOpen = statedIn(description, 'runtime').length === 0 || namesOnlyCri(description);
  const image = imageAtRisk(first, last);
  const isUnset = shownDefaults(before, after.release).length > 0 && after.kubelet.fields[FACTOR] === undefined;
  return [
    !statedVersionIn(description) && `your version, which is taken to be ${before.release.minor}: give --kubernetes`,
    hasOnlyDefaults(first, last) &&
      !lacksSettings(description) &&
      "your kubelet's settings and flags: give them as --kubelet",
    image !== undefined && !OF_CGROUP_V1.test(image) && `cgroup v1, which kubelets refuse from 1.35: ${FIND_CGROUP}`,
    isUnset &&
      `whether ${FACTOR} is set, or only shown by /configz as a default: if it is set, add --set ${FACTOR}=${before.kubelet.fields[FACTOR]}`,
    !namesRuntime &&
      isRuntimeOpen &&
      `the new image's runtime (${oci} ${quadraticSince} changes every cpu.weight): give --runtime ${oci}@OLD --to-runtime ${oci}@${version}`,
    'removed APIs, add-ons and the control plane',
  ].filter((line) => typeof line === 'string');
}

/** An undecided pod is told of among the verdicts. */
const MAY_RUN: readonly unknown[] = ['admitted', 'undecided'];

/** The workloads that have no values to compare, since no pod of theirs runs on either side. */
export function idleWorkloads(first: Side, last: Side): string[] {
  const runs = (key: string): boolean =>
    [first, last].some((side) => MAY_RUN.includes(side.verdicts.get(key)?.outcome));
  const onBoth = last.setup.pods.filter((pod) => first.verdicts.has(podKey(pod)));
  const idle = [...groupBy(onBoth, (pod) => titleOf(workloadOf(pod)))].filter(([, own]) => !own.map(podKey).some(runs));
  return idle.map(([title]) => title);
}

export function uncheckedOfIdle(idle: readonly string[], last: Side): string[] {
  const isCrowded = !last.setup.each && [...last.verdicts.values()].some(({ reason }) => reason?.startsWith('OutOf'));
  const remedy = isCrowded ? ': --each gives every workload a fresh node' : '';
  return idle.length > 0 ? [`the values of what runs on neither side (${firstFew(idle, 3)})${remedy}`] : [];
}

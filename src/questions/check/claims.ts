/** What each claim about a container means. */

import type { Assertion } from '../../input/own/fixture/assertions.js';
import { CpuSet } from '../../model/cpuset.js';
import { cpusOfNode, type Devices } from '../../model/machine.js';
import { containerOwner, podOwner } from '../../model/owner.js';
import { nodesText } from '../../model/phrases.js';
import type { Quantity } from '../../model/quantity.js';
import { locate, printLocation, type Source } from '../../model/source.js';
import { plural, printMillicores } from '../../model/units.js';
import { type Container, containerPath, type PodSpec, sourceOfField } from '../../pod/pod.js';
import type { Rendering } from '../render.js';
import type { Finding } from './findings.js';

/** A running container, on a node that is known whole. */
export interface Subject {
  readonly rendering: Rendering;
  readonly devices: Devices;
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  readonly container: string;
  readonly whyNotPinned: string | undefined;
}

function cpuSetIn({ rendering, pod, container }: Subject, file: string): CpuSet {
  return CpuSet.parse(rendering.cgroups[containerOwner(pod, container)]?.files[file] ?? '');
}

/** Its own CPUs, from the node or as a slice of its pod's. */
function exclusiveCpusOf({ rendering, pod, container }: Subject): CpuSet {
  const held = rendering.occupancy?.pods
    .find((one) => one.pod === pod)
    ?.containers.find(({ name }) => name === container);
  return (held?.kind === 'exclusive' || held?.kind === 'slice' ? held.cpus : undefined) ?? CpuSet.EMPTY;
}

const noExclusiveCpus = ({ whyNotPinned }: Subject): string =>
  `has no exclusive CPUs${whyNotPinned ? `: ${whyNotPinned}` : ''}`;

function exclusiveCpus(subject: Subject, wanted: boolean | number): Finding {
  const cpus = exclusiveCpusOf(subject);
  const holds = typeof wanted === 'number' ? cpus.size === wanted : cpus.isEmpty !== wanted;
  return [holds, cpus.isEmpty ? noExclusiveCpus(subject) : `has ${plural(cpus.size, 'exclusive CPU')} (${cpus})`];
}

function wholeCores(subject: Subject): Finding {
  const cpus = exclusiveCpusOf(subject);
  if (cpus.isEmpty) return [false, noExclusiveCpus(subject)];
  const cores = subject.rendering.machine.nodes.flatMap((node) => node.cores);
  const split = cores.find((core) => core.cpus.some((id) => cpus.has(id)) && !core.cpus.every((id) => cpus.has(id)));
  return split
    ? [false, `has CPUs ${cpus}, only part of the core ${CpuSet.of(split.cpus)}`]
    : [true, `has whole cores (${cpus})`];
}

const onNodes = (nodes: CpuSet): string => `on ${nodesText(nodes)}`;

/** The NUMA nodes of the CPUs that it may run on, and of its memory if that is pinned. */
function numaNodesOf(subject: Subject): { nodes: CpuSet; actual: string } {
  const cpus = cpuSetIn(subject, 'cpuset.cpus.effective');
  const ofCpus = CpuSet.of(
    subject.rendering.machine.nodes.filter((node) => cpusOfNode(node).intersects(cpus)).map(({ id }) => id),
  );
  const mems = cpuSetIn(subject, 'cpuset.mems');
  return {
    nodes: ofCpus.union(mems),
    actual: `has CPUs ${onNodes(ofCpus)}${mems.isEmpty ? '' : `, memory ${onNodes(mems)}`}`,
  };
}

function oneNumaNode(subject: Subject): Finding {
  const { nodes, actual } = numaNodesOf(subject);
  return [nodes.size === 1, actual];
}

/** From a device plugin, or claimed: `resource` may then also name the class, the driver or the pod's claim. */
function devicesOf(subject: Subject, resource: string): readonly { readonly numa: readonly number[] }[] {
  const assigned = subject.rendering.devices?.[`${subject.pod}/${subject.container}`];
  const ids = new Set(new Map(Object.entries(assigned ?? {})).get(resource));
  const held = subject.devices.get(resource)?.filter(({ id }) => ids.has(id)) ?? [];
  const claimed = (subject.rendering.pods.find(({ name }) => name === subject.pod)?.claimedDevices ?? []).filter(
    (one) =>
      one.containers.includes(subject.container) &&
      [one.resource, one.deviceClass, one.driver, one.claim].includes(resource),
  );
  return [...held, ...claimed.map(({ numaNode }) => ({ numa: numaNode === undefined ? [] : [numaNode] }))];
}

function oneNumaNodeWith(subject: Subject, resource: string): Finding {
  const held = devicesOf(subject, resource);
  if (held.length === 0) return [false, `holds no device of ${resource}`];
  if (held.some(({ numa }) => numa.length === 0)) return [false, `holds a device of ${resource} that has no NUMA node`];
  const { nodes, actual } = numaNodesOf(subject);
  const holds = nodes.size === 1 && held.every(({ numa }) => numa.some((id) => nodes.has(id)));
  return [holds, `${actual}, ${resource} ${onNodes(CpuSet.of(held.flatMap(({ numa }) => numa)))}`];
}

interface Quota {
  readonly owner: string;
  readonly value: string;
}

/** A quota on any cgroup around the container throttles it just as its own does. Innermost first. */
function quotasOver({ rendering, pod, container }: Subject): Quota[] {
  return [containerOwner(pod, container), `scope:container:${pod}/${container}`, podOwner(pod)].flatMap((owner) => {
    const value = rendering.cgroups[owner]?.files['cpu.max'];
    return value === undefined || value.startsWith('max') ? [] : { owner, value };
  });
}

function cpuQuota(subject: Subject): Finding {
  const [quota] = quotasOver(subject);
  return quota ? [true, `is under cpu.max = ${quota.value} of ${quota.owner}`] : [false, 'has no CPU quota'];
}

function millicoresOf({ value }: Quota): number {
  const [quota = 0, period = 1] = value.split(' ').map(Number);
  return (quota * 1000) / period;
}

function supplierOf(source: Source): string {
  if (source.kind !== 'default') return 'its own limit';
  const place = locate(source);
  const line = place && printLocation({ file: place.file, line: place.line });
  return `a limit from ${source.by}${line ? ` (${line})` : ''}`;
}

/** `spec` is as the API server stored it. An init container has no cgroup any more, so its limit speaks for it. */
export function notThrottledBelow(subject: Subject, spec: PodSpec, container: Container, least: Quantity): Finding {
  const limit = container.resources.limits.get('cpu');
  const isEnforced = subject.rendering.node.kubelet.cpuCFSQuota !== false;
  const ofInit = container.role === 'init' && isEnforced && limit?.isPositive ? [Number(limit.milli)] : [];
  const most = Math.min(...ofInit, ...quotasOver(subject).map(millicoresOf));
  if (most >= least.milli) return [true, `is not throttled below ${least}`];
  const actual = `is throttled at ${printMillicores(most)} CPU by`;
  if (!limit?.isPositive) {
    return [false, `${actual} its pod's limit`, sourceOfField(spec, ['resources', 'limits', 'cpu'])];
  }
  const source = sourceOfField(spec, containerPath(spec, container, 'resources', 'limits', 'cpu'));
  return [false, `${actual} ${supplierOf(source)}`, source.kind === 'default' ? undefined : source];
}

const asWanted = ([holds, actual]: Finding, wanted: boolean): Finding => [holds === wanted, actual];

/** With no manager on, other NUMA layouts are not tried, since they change no verdict. They would change this claim. */
function onKnownLayout({ rendering: { machine, node } }: Subject, finding: Finding): Finding {
  const isGuess = machine.guesses.some(({ topic }) => topic === 'nodes') && node.kubelet.cpuManagerPolicy !== 'static';
  return finding[0] && isGuess
    ? [false, 'is undecided, since the NUMA layout is not known. Add the output of `lscpu -e` to the machine']
    : finding;
}

/** The assertion's claims about containers, each under the words that state it. */
export function containerClaims(stated: Assertion): [claim: string, judge: (subject: Subject) => Finding][] {
  const claim = <Wanted>(
    name: keyof Assertion,
    wanted: Wanted | undefined,
    judge: (subject: Subject, wanted: Wanted) => Finding,
  ): ReturnType<typeof containerClaims> =>
    wanted === undefined ? [] : [[`${name}: ${wanted}`, (subject) => judge(subject, wanted)]];
  return [
    ...claim('exclusiveCpus', stated.exclusiveCpus, exclusiveCpus),
    ...claim('wholeCores', stated.wholeCores, (subject, wanted) => asWanted(wholeCores(subject), wanted)),
    ...claim('oneNumaNode', stated.oneNumaNode, (subject, wanted) =>
      onKnownLayout(subject, asWanted(oneNumaNode(subject), wanted)),
    ),
    ...claim('oneNumaNodeWith', stated.oneNumaNodeWith, (subject, resource) =>
      onKnownLayout(subject, oneNumaNodeWith(subject, resource)),
    ),
    ...claim('cpuQuota', stated.cpuQuota, (subject, wanted) => asWanted(cpuQuota(subject), wanted)),
  ];
}

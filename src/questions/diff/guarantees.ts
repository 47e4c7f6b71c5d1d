/** What a node promises its pods: admission, a QoS class and pinning. And what becomes of that in a change. */
import { CpuSet } from '../../model/cpuset.js';
import { cpusOfNode } from '../../model/machine.js';
import { nodesText } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import { podKey, type QosClass, runningContainers, type StoredPod } from '../../pod/pod.js';
import type { PodVerdict } from '../pod-verdicts.js';

/** A guarantee that a pod had. For `qosClass` it is any change of class, up or down. */
export interface Loss {
  /** Other or fewer exclusive CPUs are a change of value, and no loss. */
  readonly what: 'admission' | 'qosClass' | 'exclusiveCpus' | 'pinnedMemory' | 'numaAlignment';
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  /** Absent if it is the whole pod's. */
  readonly container?: string;
  /** In words, such as `4 exclusive CPUs` and `the shared pool`. */
  readonly before: string;
  readonly after: string;
  readonly why?: string | undefined;
}

const PINNABLE = ['cpus', 'memory', 'devices'] as const;

interface Pinning {
  /** 0 in the node's shared pool, and in the pool of a pod's bubble. */
  readonly exclusiveCpus: number;
  readonly whyNotPinned: string | undefined;
  /** The NUMA nodes of each; empty for what is not pinned. */
  readonly numa: Readonly<Record<(typeof PINNABLE)[number], CpuSet>>;
}

interface Standing {
  readonly verdict: PodVerdict;
  /** Whether the topology manager aligns its containers with one another. */
  readonly alignedAsOne?: boolean;
  readonly containers?: ReadonlyMap<string, Pinning>;
}

/** By `NAMESPACE/NAME`. */
export type Guarantees = ReadonlyMap<string, Standing>;

function pinningOf({ kubelet: { managers, setup } }: EmulatedNode, pod: StoredPod, container: string): Pinning {
  const { cpus, exclusive, mems = CpuSet.EMPTY, devices } = managers.placementOf(pod, container);
  const held = [...devices].flatMap(
    ([resource, ids]) => setup.spec.devices.get(resource)?.filter(({ id }) => ids.includes(id)) ?? [],
  );
  return {
    exclusiveCpus: exclusive && cpus ? cpus.size : 0,
    whyNotPinned: managers.whyNotPinned(pod, container),
    numa: {
      cpus: CpuSet.of(setup.machine.nodes.filter((node) => cpus?.intersects(cpusOfNode(node))).map(({ id }) => id)),
      memory: mems,
      // A device that is near several nodes draws a container to none of them.
      devices: CpuSet.of(held.flatMap(({ numa }) => (numa.length === 1 ? numa : []))),
    },
  };
}

/** As the nodes stand now. */
export function guaranteesOf(nodes: readonly EmulatedNode[], verdicts: Iterable<PodVerdict>): Guarantees {
  const running = new Map(nodes.flatMap((node) => node.kubelet.pods().map((pod) => [podKey(pod), { node, pod }])));
  const standingOf = (verdict: PodVerdict): Standing => {
    const { node, pod } = running.get(verdict.name) ?? {};
    if (!node || !pod) return { verdict };
    const { topologyManagerScope, topologyManagerPolicy } = node.kubelet.setup.config;
    return {
      verdict,
      alignedAsOne: topologyManagerScope === 'pod' && topologyManagerPolicy !== 'none',
      containers: new Map(runningContainers(pod.spec).map(({ name }) => [name, pinningOf(node, pod, name)])),
    };
  };
  return new Map(Array.from(verdicts, (verdict) => [verdict.name, standingOf(verdict)]));
}

type Lost = Omit<Loss, 'pod'>;

interface Pair {
  readonly container: string;
  readonly before: Pinning;
  readonly after: Pinning;
}

/** By name. If just one container goes and just one comes, it was renamed. */
function pairsOf({ containers: old = new Map() }: Standing, { containers: now = new Map() }: Standing): Pair[] {
  const gone = [...old.keys()].filter((name) => !now.has(name));
  const isRenamed = gone.length === 1 && old.size === now.size;
  return [...now].flatMap(([container, after]) => {
    const before = old.get(container) ?? (isRenamed ? old.get(gone[0] ?? '') : undefined);
    return before ? { container, before, after } : [];
  });
}

/** Only what is pinned on both sides counts: to pin more is no loss, and to pin less is told by itself. */
function lostAlignment(pairs: readonly Pair[]): Lost[] {
  let [from, to] = [CpuSet.EMPTY, CpuSet.EMPTY];
  for (const { before, after } of pairs) {
    for (const kind of PINNABLE) {
      if (before.numa[kind].isEmpty || after.numa[kind].isEmpty) continue;
      [from, to] = [from.union(before.numa[kind]), to.union(after.numa[kind])];
    }
  }
  return to.size > from.size ? [{ what: 'numaAlignment', before: nodesText(from), after: nodesText(to) }] : [];
}

function cpusText({ exclusiveCpus, numa }: Pinning): string {
  if (exclusiveCpus > 0) return plural(exclusiveCpus, 'exclusive CPU');
  return numa.cpus.isEmpty ? 'the shared pool' : "its pod's own CPUs";
}

function lostPinning(pair: Pair): Lost[] {
  const { container, before, after } = pair;
  const unpins = (kind: keyof Pinning['numa']): boolean => !before.numa[kind].isEmpty && after.numa[kind].isEmpty;
  const lost: Lost[] = [];
  if (unpins('cpus') || (before.exclusiveCpus > 0 && after.exclusiveCpus === 0))
    lost.push({ what: 'exclusiveCpus', before: cpusText(before), after: cpusText(after), why: after.whyNotPinned });
  if (unpins('memory'))
    lost.push({
      what: 'pinnedMemory',
      before: `memory pinned to ${nodesText(before.numa.memory)}`,
      after: 'not pinned',
    });
  return [...lost, ...lostAlignment([pair])].map((one) => ({ ...one, container }));
}

function lostByPod(before: Standing, after: Standing): Lost[] {
  const [from, to] = [before.verdict, after.verdict];
  if (from.outcome !== 'admitted') return [];
  if (to.outcome !== 'admitted')
    return [{ what: 'admission', before: from.outcome, after: to.outcome, why: to.reason }];
  const pairs = pairsOf(before, after);
  const pinning = pairs.flatMap(lostPinning);
  const isWhole = before.alignedAsOne && !pinning.some(({ what }) => what === 'numaAlignment');
  const reclassed: Lost = { what: 'qosClass', before: `${from.qosClass}`, after: `${to.qosClass}` };
  return [...(from.qosClass === to.qosClass ? [] : [reclassed]), ...pinning, ...(isWhole ? lostAlignment(pairs) : [])];
}

/** A pod that is on one side only loses nothing. */
export function lossesBetween(before: Guarantees, after: Guarantees): Loss[] {
  return [...after].flatMap(([pod, now]) => {
    const old = before.get(pod);
    return old ? lostByPod(old, now).map((lost) => ({ pod, ...lost })) : [];
  });
}

const CLASSES: readonly string[] = ['BestEffort', 'Burstable', 'Guaranteed'] satisfies QosClass[];

/** All but a rise in class. */
export const isHarmful = ({ what, before, after }: Loss): boolean =>
  what !== 'qosClass' || CLASSES.indexOf(after) < CLASSES.indexOf(before);

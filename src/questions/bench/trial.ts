/** One list of pods on one node: how well they are placed, and the operations that placed them. */

import { mergeHints } from '../../allocator/merge.js';
import { selectCpus } from '../../allocator/select.js';
import { Topology } from '../../allocator/topology.js';
import { refuseMalformed } from '../../api/verdict.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import type { Alignment } from '../../kubelet/managers/attempt.js';
import { readCpuSettings } from '../../kubelet/managers/cpu/settings.js';
import type { ResourceManagers } from '../../kubelet/managers/resource-managers.js';
import { readTopologySettings } from '../../kubelet/managers/topology/settings.js';
import type { Warning } from '../../model/diagnostic.js';
import type { Dependence } from '../../model/unknowns.js';
import type { Arrival as Met } from '../../node/bare-node.js';
import { BareNode } from '../../node/bare-node.js';
import type { Pod } from '../../pod/pod.js';
import { allContainers, podKey, type StoredPod } from '../../pod/pod.js';
import { playSetup } from '../../setup/play.js';
import type { Setup } from '../../setup/setup.js';
import { exclusiveCpusOf, isRefusedByManagers, strandedOn } from '../trials/stranding.js';
import { tryAdmission } from './steps.js';

export interface Quality {
  readonly pods: number;
  readonly admitted: number;
  /** Pods whose verdict hangs on an unknown fact of the node, and the facts that the first hangs on. */
  readonly undecided?: number;
  readonly dependsOn?: readonly Dependence[] | undefined;
  /** The admitted pods that hold exclusive CPUs. */
  readonly pinned: number;
  /** Of the pinned pods, from 0 to 1; `null` if there are none. */
  readonly alignedShare: number | null;
  /** Held by a pod that does not use them, or left free although the managers rejected a pod that needed no more. */
  readonly strandedCpus: number;
  /** Why no pod qualifies for exclusive CPUs, if none does. */
  readonly unpinned?: string;
}

/** A number of like operations, done in one call. */
export interface Batch {
  readonly count: number;
  readonly run: () => void;
}

interface BenchRun {
  readonly quality: Quality;
  readonly merges: Batch;
  readonly selections: Batch;
  readonly admissions: Batch;
  readonly warnings: readonly Warning[];
}

interface Arrival {
  readonly pod: StoredPod;
  /** The managers as the pod found them. */
  readonly before: ResourceManagers;
  /** The resource managers turned it away. */
  readonly refused: boolean;
  readonly exclusiveCpus: number;
  readonly alignments: readonly Alignment[];
}

/** Of more arrivals than this, an even sample is timed. */
const MAX_TIMED = 500;

function batchOf<Item>(items: readonly Item[], run: (item: Item) => unknown): Batch {
  return {
    count: items.length,
    run: () => {
      for (const item of items) run(item);
    },
  };
}

function arrivalOf(kubelet: Kubelet, { pod, admission }: Met, before: ResourceManagers, warnings: Warning[]): Arrival {
  // Every rejection leaves an entry in a checkpoint, which a benchmark does not show.
  warnings.push(...admission.warnings.filter(({ id }) => id !== 'memory-entry-outlives-pod'));
  const rejected = admission.outcome === 'rejected' ? admission.evidence?.alignments : undefined;
  return {
    pod,
    before,
    refused: isRefusedByManagers(admission),
    exclusiveCpus: exclusiveCpusOf(kubelet, pod),
    alignments: rejected ?? kubelet.managers.alignmentsOf(pod),
  };
}

function whyUnpinned({ managers }: Kubelet, arrivals: readonly Arrival[]): string {
  const pod = (arrivals.find((each) => each.pod.qosClass === 'Guaranteed') ?? arrivals[0])?.pod;
  const [container] = pod ? allContainers(pod.spec).slice(-1) : [];
  const why = pod && container && managers.whyNotPinned(pod, container.name);
  return pod && why ? `for ${podKey(pod)}, ${why}` : 'no pod reaches the node';
}

function qualityOf(kubelet: Kubelet, setup: Setup, arrivals: readonly Arrival[]): Quality {
  const { pods, candidates } = setup;
  const doubtful = candidates.all.length > 1 ? playSetup(setup).results.filter(({ dependsOn }) => dependsOn) : [];
  // Pods that were on the node at the outset are not counted.
  const running = new Set(arrivals.flatMap(({ pod }) => (kubelet.active.get(pod.uid) ? podKey(pod) : [])));
  for (const { subject } of doubtful) running.delete(subject);
  const pinned = arrivals
    .flatMap(({ pod }) => (running.has(podKey(pod)) ? kubelet.managers.howPlaced(pod) : []))
    .filter(({ isPinned }) => isPinned);
  const pins = kubelet.setup.config.cpuManagerPolicy === 'static';
  const qualifies = pins && arrivals.some(({ exclusiveCpus }) => exclusiveCpus > 0);
  const refused = arrivals.flatMap(({ refused, pod }) => (refused ? pod : []));
  return {
    pods: pods.length,
    admitted: running.size,
    ...(doubtful[0] && { undecided: doubtful.length, dependsOn: doubtful[0].dependsOn }),
    pinned: pinned.length,
    alignedShare: pinned.length === 0 ? null : pinned.filter(({ isAligned }) => isAligned).length / pinned.length,
    strandedCpus: strandedOn(kubelet, refused).cpus,
    ...(!qualifies && { unpinned: whyUnpinned(kubelet, arrivals) }),
  };
}

function mergesOf({ setup: { machine, config } }: Kubelet, arrivals: readonly Arrival[]): Batch {
  const topology = Topology.of(machine);
  const settings = readTopologySettings(machine, config);
  const merges = arrivals.flatMap(({ alignments }) => alignments.filter(({ offers }) => offers.length > 0));
  return batchOf(merges, ({ offers }) => settings && mergeHints(topology, offers, settings));
}

/** One selection for each pod: its exclusive CPUs, from all that were free when it arrived. */
function selectionsOf({ setup: { machine, config }, managers }: Kubelet, arrivals: readonly Arrival[]): Batch {
  const topology = Topology.of(machine);
  const options = readCpuSettings(topology, config, 1000 * managers.reservedCpus.size)?.options;
  const selections = arrivals
    .map(({ before, exclusiveCpus }) => ({ pool: before.sharedCpus.difference(before.reservedCpus), exclusiveCpus }))
    .filter(({ pool, exclusiveCpus }) => exclusiveCpus > 0 && exclusiveCpus <= pool.size);
  return batchOf(
    selections,
    ({ pool, exclusiveCpus }) => options && selectCpus(topology, pool, exclusiveCpus, options),
  );
}

export function playTrial(setup: Setup): BenchRun {
  const kubelet = Kubelet.start(setup.spec, { node: setup.nodeObject });
  const warnings = [...setup.warnings, ...kubelet.managers.warnings];
  const before = new Map<Pod, ResourceManagers>();
  const met = new BareNode(kubelet, setup.objects).create(setup.pods, (pod) =>
    before.set(pod, kubelet.managers.fork()),
  );
  refuseMalformed(met.verdicts);
  for (const verdict of met.verdicts) if (verdict.accepted) warnings.push(...verdict.warnings);
  const arrivals = met.arrivals.map((one) =>
    arrivalOf(kubelet, one, before.get(one.pod) ?? kubelet.managers, warnings),
  );
  const stride = Math.ceil(arrivals.length / MAX_TIMED);
  const timed = arrivals.filter((_, index) => index % stride === 0);
  return {
    quality: qualityOf(kubelet, setup, arrivals),
    merges: mergesOf(kubelet, timed),
    selections: selectionsOf(kubelet, timed),
    admissions: batchOf(timed, ({ before, pod }) => tryAdmission(before, pod)),
    warnings,
  };
}

/** Joins a node's description to its state, so that a kubelet can carry on from there. */

import { Admitter } from '../../api/admitter.js';
import { refuseMalformed } from '../../api/verdict.js';
import type { CpuCheckpoint, Pasted } from '../../input/state/checkpoints.js';
import type { LiveState } from '../../input/state/read.js';
import { type CpuFile, readCpuFile, writeCpuFile } from '../../kubelet/managers/checkpoints/cpu-file.js';
import { readMemoryFile, writeMemoryFile } from '../../kubelet/managers/checkpoints/memory-file.js';
import type { Checkpoints } from '../../model/checkpoints.js';
import type { CpuSet } from '../../model/cpuset.js';
import { InputError, type Warning, warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { type KubeletConfig, resolveKubeletConfig } from '../../model/kubelet-config.js';
import type { NodeSpec } from '../../model/node-spec.js';
import { firstFew } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import type { NodeSpecWithState, StartingState } from '../../pod/node-state.js';
import type { ClusterObjects } from '../../pod/objects.js';
import { podKey } from '../../pod/pod.js';
import { hasPodLevelResources } from '../../pod/totals.js';
import type { Workload } from '../../pod/workload.js';
import { holdingsOf } from './holdings.js';
import { type Listed, podsInList, podsInTree, residentOf } from './residents.js';

interface Surroundings {
  readonly objects: ClusterObjects;
  /** Manifests that are given beside the state. Any pod among them that the state names by UID is on the node. */
  readonly workloads?: readonly Workload[];
  /** Chooses among the nodes of a pod list. */
  readonly node?: string | undefined;
}

const LIST_PODS = 'kubectl get pods -A -o json --field-selector spec.nodeName=NODE';

interface HasBubbles {
  readonly podEntries: ReadonlyMap<string, unknown>;
}

/** The pasted file itself if this kubelet would read all of it; otherwise the same content as it would write it. */
function onDisk(
  { file, content }: Pasted<HasBubbles>,
  read: (file: TextFile) => HasBubbles,
  write: () => TextFile,
  warnings: Warning[],
): TextFile {
  try {
    // A file without a checksum is read in the oldest format, which has no pod entries.
    if (read(file).podEntries.size === content.podEntries.size) return file;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warnings.push(
      warning(
        'checkpoint-checksum',
        'the checksum does not match, so this kubelet would not start from the file as it stands',
        {
          at: { kind: 'file', file: file.name },
          remedy:
            'Its content is used all the same. It was edited, or written by another version or under other feature gates.',
        },
      ),
    );
  }
  return { name: file.name, text: write().text };
}

function cpuFileOf({ defaultCpuSet, entries, ...rest }: CpuCheckpoint): CpuFile {
  const printed = (own: ReadonlyMap<string, CpuSet>): Map<string, string> =>
    new Map([...own].map(([name, cpus]) => [name, `${cpus}`]));
  return {
    ...rest,
    defaultCpuSet: `${defaultCpuSet}`,
    entries: new Map([...entries].map(([uid, own]) => [uid, printed(own)])),
  };
}

function checkpointsOf({ cpu, memory }: LiveState, config: KubeletConfig, warnings: Warning[]): Checkpoints {
  return {
    cpu:
      cpu &&
      onDisk(
        cpu,
        (file) => readCpuFile(file, config),
        () => writeCpuFile(cpuFileOf(cpu.content), config),
        warnings,
      ),
    memory:
      memory &&
      onDisk(
        memory,
        (file) => readMemoryFile(file, config),
        () => writeMemoryFile(memory.content, config),
        warnings,
      ),
  };
}

function listedPods(live: LiveState, { workloads = [], node }: Surroundings): Listed {
  const tree = live.capture?.tree;
  const holders = new Set(holdingsOf(live, live.devices?.assignments ?? []).keys());
  const named = workloads.filter(
    ({ kind, template: { uid } }) => kind === 'Pod' && (holders.has(uid) || tree?.pods.has(uid)),
  );
  const all = [...named, ...(live.workloads ?? [])];
  return tree ? podsInTree(all, tree) : podsInList(all, holders, node);
}

/**
 * CPUs are taken back within seconds of a pod's end, but memory and devices only at the next admission. So a pod that
 * holds no CPUs and is missing from the list has most likely ended; a capture's tree leaves no doubt.
 */
function unlistedPods(
  live: LiveState,
  listed: Listed,
  holdings: StartingState['unlisted'],
  warnings: Warning[],
): StartingState['unlisted'] {
  const known = new Set([...listed.running.map(({ uid }) => uid), ...listed.ended]);
  const inTree = live.capture?.tree.pods;
  const strangers = [...(inTree ?? holdings).keys()].filter((uid) => !known.has(uid));
  const stale = new Set(
    strangers.filter((uid) => !inTree && live.workloads && !holdings.get(uid)?.has('cpu') && !uid.includes('/')),
  );
  const unlisted = strangers.filter((uid) => !stale.has(uid));
  if (stale.size > 0) {
    const message = `the memory and devices of ${plural(stale.size, 'pod')} that the list lacks are taken to be left over: ${firstFew([...stale], 3)}`;
    warnings.push(
      warning('state-pods-ended', message, {
        remedy: `They are freed at the next admission. If the list is partial, use: ${LIST_PODS}`,
      }),
    );
  }
  if (unlisted.length > 0) {
    const remedy = `They keep their CPUs, memory and devices, but have no cgroups here, and their other requests are not counted. Add their manifests: ${LIST_PODS}`;
    warnings.push(
      warning(
        'state-pods-unlisted',
        `the node has ${plural(unlisted.length, 'pod')} known only by UID: ${firstFew(unlisted, 3)}`,
        { remedy },
      ),
    );
  }
  return new Map(unlisted.map((uid) => [uid, holdings.get(uid) ?? new Map([['pods', 1n]])]));
}

/** Who is on the node, which does not depend on what the node is like. */
interface Presence extends Listed {
  readonly live: LiveState;
  readonly objects: ClusterObjects;
}

export const presenceIn = (live: LiveState, surroundings: Surroundings): Presence => ({
  ...listedPods(live, surroundings),
  live,
  objects: surroundings.objects,
});

export function resume(spec: NodeSpec, presence: Presence | undefined): NodeSpecWithState {
  if (!presence) return spec;
  const { live, running, objects } = presence;
  const warnings = [...spec.warnings];
  for (const pod of running.filter(({ status, spec: own }) => status?.resizePending && hasPodLevelResources(own))) {
    const message = `${podKey(pod)} is waiting for a resize, and its pod-level resources are taken from its spec as if that were done`;
    warnings.push(
      warning('state-resize-assumed', message, {
        at: pod.spec.source,
        remedy: 'Its status does not give the earlier amounts exactly.',
      }),
    );
  }
  const uidOf = new Map(running.map((pod) => [podKey(pod), pod.uid]));
  const assignments = live.devices?.assignments.map((held) => ({
    ...held,
    podUid: uidOf.get(held.podUid) ?? held.podUid,
  }));
  const holdings = holdingsOf(live, assignments ?? []);
  const admitter = new Admitter(spec, objects);
  const adopted = running.map((pod) => admitter.adopt(pod));
  refuseMalformed(adopted);
  const config = resolveKubeletConfig(spec.kubelet, spec.release);
  const state: StartingState = {
    checkpoints: { ...checkpointsOf(live, config, warnings), devices: assignments },
    holders: new Set(holdings.keys()),
    residents: new Map(adopted.flatMap((one) => (one.accepted ? [[one.pod.uid, residentOf(one.pod)]] : []))),
    unlisted: unlistedPods(live, presence, holdings, warnings),
  };
  return { ...spec, warnings, state };
}

/** A node as results show it. Reading it costs as much as the node is large, so steps do not. */
import { allocatableList } from '../kubelet/allocatable.js';
import type { Kubelet } from '../kubelet/kubelet.js';
import type { MetricSample, PodResourcesReplies } from '../kubelet/managers/contract.js';
import type { TextFile } from '../model/files.js';
import { printResources } from '../model/resources.js';
import { podKey } from '../pod/pod.js';
import type { CgroupTree, CgroupView } from './tree.js';

export interface NodeState {
  /** By owner. */
  readonly cgroups: Readonly<Record<string, CgroupView>>;
  /** The checkpoint files, parsed. */
  readonly cpuManagerState: unknown;
  readonly memoryManagerState: unknown;
  /** Device ids by `NAMESPACE/POD/CONTAINER`, then by resource. */
  readonly devices: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;
}

export interface EndState {
  readonly allocatable: Readonly<Record<string, string>>;
  readonly podResources: PodResourcesReplies;
  /** Sample lines of the Prometheus text format. */
  readonly metrics: readonly string[];
}

const parsed = (file: TextFile | undefined): unknown => file && JSON.parse(file.text);

function heldDevices(kubelet: Kubelet): NodeState['devices'] {
  const assignments = kubelet.managers.heldDevices();
  const names = new Map(assignments.length === 0 ? [] : kubelet.pods().map((pod) => [pod.uid, podKey(pod)]));
  const devices: Record<string, Record<string, readonly string[]>> = {};
  for (const { podUid, container, resource, ids } of assignments) {
    const key = `${names.get(podUid) ?? podUid}/${container}`;
    devices[key] = { ...devices[key], [resource]: ids };
  }
  return devices;
}

export function readState(kubelet: Kubelet, tree: CgroupTree): NodeState {
  const { cpu, memory } = kubelet.managers.checkpoints();
  return {
    cpuManagerState: parsed(cpu),
    memoryManagerState: parsed(memory),
    devices: heldDevices(kubelet),
    cgroups: tree.snapshot(),
  };
}

function sampleLine({ name, labels, value }: MetricSample): string {
  const pairs = Object.keys(labels)
    .sort()
    .map((label) => `${label}=${JSON.stringify(labels[label])}`);
  return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}`;
}

export function readEndState(kubelet: Kubelet): EndState {
  return {
    allocatable: printResources(allocatableList(kubelet.setup.resources)),
    podResources: kubelet.managers.podResources(kubelet.pods()),
    metrics: kubelet.metrics().map(sampleLine).sort(),
  };
}

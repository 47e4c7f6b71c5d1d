/** Which of the pods that the user gave are on the node now. */

import { expandWorkload } from '../../api/workloads.js';
import type { CapturedPod, CapturedTree } from '../../input/state/captured-tree.js';
import { refuse } from '../../model/diagnostic.js';
import type { ResourceList } from '../../model/resources.js';
import { didYouMean } from '../../model/suggest.js';
import { derivedUid } from '../../pod/identity.js';
import type { Resident } from '../../pod/node-state.js';
import {
  type Container,
  isFinished,
  nodeNamesOf,
  oldestFirst,
  type Pod,
  podKey,
  type StoredPod,
} from '../../pod/pod.js';
import type { Workload } from '../../pod/workload.js';

export interface Listed {
  /** Oldest first. */
  readonly running: readonly Pod[];
  /** The UIDs of those that have finished. */
  readonly ended: ReadonlySet<string>;
}

/** A manifest knows no UID, and a controller adds a suffix to its name, so these go by the names of the node's logs. */
function fromManifest({ uid, name: logged }: CapturedPod, workloads: readonly Workload[]): Pod[] {
  if (!logged) return [];
  const fits = ({ kind, namespace, name, template }: Workload): boolean => {
    if (namespace !== logged.namespace) return false;
    if (kind !== 'Pod') return logged.name.startsWith(`${name}-`);
    const named = template.isStatic ? logged.name.startsWith(name) : logged.name === name;
    return named && template.uid === derivedUid(namespace, name, template.isStatic);
  };
  const [closest] = workloads.filter(fits).sort((a, b) => b.name.length - a.name.length);
  return closest ? expandWorkload(closest, 1).map((pod) => ({ ...pod, name: logged.name, uid })) : [];
}

/** A capture's tree shows which pods are there, whatever the list says. */
export function podsInTree(workloads: readonly Workload[], tree: CapturedTree): Listed {
  const byUid = new Map(workloads.flatMap(({ kind, template }) => (kind === 'Pod' ? [[template.uid, template]] : [])));
  const pods = [...tree.pods.values()].flatMap(
    (captured) => byUid.get(captured.uid) ?? fromManifest(captured, workloads),
  );
  // A pod that was made again under its name can leave its old cgroup for a moment.
  const running = new Map(
    oldestFirst(
      pods.filter((pod) => !isFinished(pod)),
      (pod) => pod,
    ).map((pod) => [podKey(pod), pod]),
  );
  return { running: [...running.values()], ended: new Set(pods.filter(isFinished).map(({ uid }) => uid)) };
}

function chooseNode(
  pods: readonly Pod[],
  holders: ReadonlySet<string>,
  wanted: string | undefined,
): string | undefined {
  const nodes = nodeNamesOf(pods);
  if (wanted !== undefined && nodes.length > 0 && !nodes.includes(wanted)) {
    refuse(`no pod of the state is on "${wanted}"`, {
      at: { kind: 'flag', flag: '--node' },
      remedy: didYouMean(wanted, nodes),
    });
  }
  const candidates = nodes.length > 1 ? nodeNamesOf(pods.filter(({ uid }) => holders.has(uid))) : nodes;
  if (wanted !== undefined || nodes.length === 0 || candidates.length === 1) return wanted ?? candidates[0];
  return refuse(`the state lists the pods of ${nodes.length} nodes`, {
    at: { kind: 'flag', flag: '--state' },
    remedy: `Choose one with --node ${nodes[0]}, or list its pods alone: kubectl get pods -A -o json --field-selector spec.nodeName=${nodes[0]}`,
  });
}

/** Of a list of several nodes' pods, those of the node that is named or whose pods the checkpoints hold. */
export function podsInList(
  workloads: readonly Workload[],
  holders: ReadonlySet<string>,
  wanted: string | undefined,
): Listed {
  const all = [
    ...new Map(workloads.flatMap((workload) => expandWorkload(workload)).map((pod) => [pod.uid, pod])).values(),
  ];
  const node = chooseNode(all, holders, wanted);
  const here = all.filter(({ nodeName, status }) => (nodeName ? nodeName === node : status?.phase !== 'Pending'));
  return {
    running: oldestFirst(
      here.filter((pod) => !isFinished(pod)),
      (pod) => pod,
    ),
    ended: new Set(all.filter(isFinished).map(({ uid }) => uid)),
  };
}

/** Only CPU and memory can be resized. Returns `stated` itself if the status agrees with it. */
function asApplied(stated: ResourceList, applied: ResourceList): ResourceList {
  const changed = ['cpu', 'memory'].filter((name) =>
    stated.has(name) ? applied.has(name) && !stated.get(name)?.equals(applied.get(name)) : false,
  );
  return changed.length === 0
    ? stated
    : new Map([...stated].map(([name, amount]) => [name, (changed.includes(name) && applied.get(name)) || amount]));
}

/** While a resize waits, the spec says what is wanted and the status what the containers have. */
export function residentOf(desired: StoredPod): Resident {
  let resizing = false;
  const actual = (container: Container): Container => {
    const { resources } = container;
    const applied = desired.status?.containers?.get(container.name)?.resources ?? resources;
    const [requests, limits] = [
      asApplied(resources.requests, applied.requests),
      asApplied(resources.limits, applied.limits),
    ];
    if (requests === resources.requests && limits === resources.limits) return container;
    resizing = true;
    return { ...container, resources: { ...resources, requests, limits } };
  };
  const { spec } = desired;
  const [initContainers, containers] = [spec.initContainers.map(actual), spec.containers.map(actual)];
  return { desired, allocated: resizing ? { ...desired, spec: { ...spec, initContainers, containers } } : desired };
}

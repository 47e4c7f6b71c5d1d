/** Changes to a pod's manifest that might get it admitted. */
import type { Rejection } from '../../../kubelet/admission.js';
import type { Cause } from '../../../kubelet/managers/attempt.js';
import { type EmptyPool, isMemoryType } from '../../../kubelet/managers/demand.js';
import type { Gates } from '../../../model/releases.js';
import { amountOf, hugepageBytes, isExtended, isHugepages } from '../../../model/resources.js';
import { type FieldPath, printPath } from '../../../model/source.js';
import {
  allContainers,
  containerPath,
  type Pod,
  type PodSpec,
  type StoredPod,
  sourceOfField,
} from '../../../pod/pod.js';
import { tolerates } from '../../../pod/taints.js';
import { emptyPoolsOf } from '../manager-causes.js';
import { containerText, listText } from '../words.js';
import type { Change, Ladder, ManifestEdit } from './change.js';
import { quantityOf, resizeChange, resized, resourcesOf, type Target } from './resource-edits.js';
import type { Arrival, Trial } from './trial.js';

const MIB = 2 ** 20;

const requestOf = (pod: StoredPod, target: Target): number =>
  Number(amountOf(resourcesOf(pod, target)?.requests, target.resource));

/** The step in which a request is changed. A whole number of CPUs stays whole, so that it stays pinned. */
function stepOf(resource: string, amount: number): number {
  if (resource === 'cpu') return amount % 1000 === 0 && amount > 1000 ? 1000 : 10;
  if (isHugepages(resource)) return Number(hugepageBytes(resource) ?? MIB);
  return isExtended(resource) ? 1 : amount >= 2048 * MIB ? 128 * MIB : MIB;
}

/** The largest smaller request that passes, found by halving. Whatever it returns has been tried. */
function* shrinking(pod: StoredPod, target: Target, step: number, probe: (change: Change) => Trial['outcome']): Ladder {
  const changeTo = (steps: number): Change => resizeChange('smaller-request', pod, { ...target, amount: steps * step });
  let [low, high] = [1, Math.ceil(requestOf(pod, target) / step) - 1];
  let best: Change | undefined;
  // If even the least does not help, nothing will. The API server may refuse the least, but not a larger amount.
  for (let steps = low; low <= high; steps = Math.floor((low + high + 1) / 2)) {
    const change = changeTo(steps);
    const outcome = probe(change);
    if (outcome === 'works') best = change;
    if (outcome === 'works' || outcome === 'invalid') low = steps + 1;
    else high = steps - 1;
  }
  if (best) yield best;
}

function* shrinkLadders(
  { before, pod }: Arrival,
  { evidence, shortages }: Rejection,
  probe: (change: Change) => Trial['outcome'],
): Generator<Ladder> {
  const containers = allContainers(pod.spec);
  const named = containers.find(({ name }) => name === evidence?.container);
  const offered = evidence?.offers.flatMap((offer) =>
    offer.kind === 'memory' ? offer.demands.map(({ type }) => type) : offer.resource,
  );
  const { config, machine } = before.setup;
  const threads = config.cpuManagerPolicyOptions.has('full-pcpus-only')
    ? (machine.nodes[0]?.cores[0]?.cpus.length ?? 1)
    : 1;
  for (const resource of new Set(offered ?? shortages?.map((shortage) => shortage.resource))) {
    const largest = containers.reduce((a, b) =>
      requestOf(pod, { container: b, resource }) > requestOf(pod, { container: a, resource }) ? b : a,
    );
    const owners = named ? [named] : [undefined, largest];
    yield (function* (): Ladder {
      for (const container of owners) {
        const amount = requestOf(pod, { container, resource });
        const step = stepOf(resource, amount);
        const isPinned = resource === 'cpu' && evidence !== undefined;
        yield* shrinking(pod, { container, resource }, isPinned ? 1000 * threads : step, probe);
      }
    })();
  }
}

/** Leaves a little of each resource that the slices use up. Under `full-pcpus-only` one more CPU may not do. */
function largerBudget(pod: StoredPod, pools: readonly EmptyPool[], cpus: number): Change[] {
  const [first, ...rest] = pools.map(({ resource, budget }) => {
    const spare = resource === 'memory' ? 128 * MIB : stepOf(resource, 0);
    return { container: undefined, resource, amount: resource === 'cpu' ? 1000 * (budget + cpus) : budget + spare };
  });
  if (!first) return [];
  const amounts = [first, ...rest].map(({ resource, amount }) => `${resource} to ${quantityOf(resource, amount)}`);
  return [
    {
      kind: 'resources',
      summary: `In spec.resources, raise ${listText(amounts)}.`,
      manifest: resized(pod, [first, ...rest]),
    },
  ];
}

function* causeLadders(pod: StoredPod, gates: Gates, cause: Cause, name: string | undefined): Generator<Ladder> {
  const container = allContainers(pod.spec).find((each) => each.name === name);
  if (cause.kind === 'partial-core') {
    const below = cause.wanted - (cause.wanted % cause.threadsPerCore);
    const counts = [below + cause.threadsPerCore, below].filter((count) => count > 0);
    for (const count of counts)
      yield [resizeChange('whole-cores', pod, { container, resource: 'cpu', amount: 1000 * count })];
  } else if (cause.kind === 'empty-pool') {
    yield [1, 2].flatMap((cpus) => largerBudget(pod, emptyPoolsOf(pod, gates), cpus));
  } else if (cause.kind === 'memory-not-integer') {
    for (const holder of container ? [container] : allContainers(pod.spec)) {
      for (const [resource, quantity] of holder.resources.requests) {
        if (!isMemoryType(resource) || quantity.isPlainInteger) continue;
        const amount = Math.ceil(Number(quantity.value) / MIB) * MIB;
        yield [resizeChange('resources', pod, { container: holder, resource, amount })];
      }
    }
  }
}

/** An init container with a fraction of a CPU is not pinned, so it ties nothing down and keeps nothing. */
function fractionalInit(pod: StoredPod): Change[] {
  const pinned = pod.spec.initContainers.filter(
    ({ role, resources }) => role === 'init' && resources.requests.get('cpu')?.isWhole,
  );
  const [first, ...rest] = pinned
    .map((container) => ({ container, resource: 'cpu', amount: requestOf(pod, { container, resource: 'cpu' }) - 100 }))
    .filter(({ amount }) => amount > 0);
  if (!first) return [];
  const parts = [first, ...rest].map(({ container, amount }) => `${containerText(container)} ${amount}m of CPU`);
  const summary = `Give ${listText(parts)}, as request and limit. With a fraction it is not pinned, and the pod stays Guaranteed.`;
  return [{ kind: 'fractional-init', summary, manifest: resized(pod, [first, ...rest]) }];
}

function fieldChange(
  pod: StoredPod,
  summary: string,
  edits: readonly ManifestEdit[],
  apply: (pod: Pod) => Pod,
): Change {
  const [head, ...path] = edits[0]?.path ?? [];
  return {
    kind: 'manifest',
    summary,
    manifest: { edits, at: sourceOfField(pod.spec, head === 'spec' ? path : []), apply },
  };
}

function predicateChanges({ before, pod }: Arrival, reason: string): Change[] {
  const { spec } = pod;
  const editSpec =
    (edit: (spec: PodSpec) => Partial<PodSpec>) =>
    (each: Pod): Pod => ({ ...each, spec: { ...each.spec, ...edit(each.spec) } });
  const removal = (path: FieldPath, apply: (pod: Pod) => Pod, lead = 'Remove'): Change =>
    fieldChange(pod, `${lead} ${printPath(path)}.`, [{ path, value: null }], apply);
  const ifLinux = 'If the pod can run on Linux, remove';
  switch (reason) {
    case 'PodOSSelectorNodeLabelDoesNotMatch': {
      const unlabel = (each: Pod): Pod => ({
        ...each,
        labels: new Map([...each.labels].filter(([key]) => key !== 'kubernetes.io/os')),
      });
      return [removal(['metadata', 'labels', 'kubernetes.io/os'], unlabel, ifLinux)];
    }
    case 'PodOSNotSupported':
      return [
        removal(
          ['spec', 'os'],
          editSpec(() => ({ os: undefined })),
          ifLinux,
        ),
      ];
    case 'NodeName':
      return [removal(['spec', 'nodeName'], (each) => ({ ...each, nodeName: undefined }))];
    case 'SysctlForbidden':
      return [
        removal(
          ['spec', 'securityContext', 'sysctls'],
          editSpec(() => ({ sysctls: undefined })),
        ),
      ];
    case 'NodeAffinity':
      return [
        ...[...spec.nodeSelector.keys()].map((key) =>
          removal(
            ['spec', 'nodeSelector', key],
            editSpec((old) => ({ nodeSelector: new Map([...old.nodeSelector].filter(([other]) => other !== key)) })),
          ),
        ),
        removal(
          ['spec', 'nodeSelector'],
          editSpec(() => ({ nodeSelector: new Map() })),
        ),
        removal(
          ['spec', 'affinity', 'nodeAffinity'],
          editSpec((old) => ({ affinity: { ...old.affinity, node: undefined } })),
        ),
      ];
    case 'NodePorts': {
      const edits = allContainers(spec).flatMap((container) =>
        container.ports.flatMap(({ hostPort }, index) =>
          hostPort
            ? { path: ['spec', ...containerPath(spec, container), 'ports', index, 'hostPort'], value: null }
            : [],
        ),
      );
      const strip = (list: PodSpec['containers']): PodSpec['containers'] =>
        list.map((container) => ({
          ...container,
          ports: container.ports.map((port) => ({ ...port, hostPort: undefined })),
        }));
      const apply = editSpec((old) => ({
        containers: strip(old.containers),
        initContainers: strip(old.initContainers),
      }));
      return [fieldChange(pod, "Remove hostPort from the pod's ports.", edits, apply)];
    }
    case 'TaintToleration': {
      const taints = (before.setup.node?.taints ?? []).filter(
        (taint) => taint.effect === 'NoExecute' && !tolerates(spec.tolerations, taint),
      );
      const added = taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect }));
      const edits = added.map((value) => ({ path: ['spec', 'tolerations', '-'], value }));
      const apply = editSpec((old) => ({ tolerations: [...old.tolerations, ...added] }));
      return [fieldChange(pod, `Add a toleration of ${listText(taints.map(({ key }) => key))}.`, edits, apply)];
    }
    default:
      return [];
  }
}

/** `probe` tries a change; its `works` means whatever the caller would accept. */
export function* podLadders(arrival: Arrival, probe: (change: Change) => Trial['outcome']): Generator<Ladder> {
  const { pod, admission } = arrival;
  if (admission.outcome !== 'rejected') return;
  const { evidence, reason } = admission;
  if (evidence) {
    yield* causeLadders(pod, arrival.before.setup.config.gates, evidence.cause, evidence.container);
    yield fractionalInit(pod);
  }
  if (evidence?.cause.kind !== 'partial-core') yield* shrinkLadders(arrival, admission, probe);
  yield predicateChanges(arrival, reason);
}

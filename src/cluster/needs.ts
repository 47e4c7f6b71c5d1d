/** Which kinds a question needs. The readers say what can be read, and one that no rule here narrows is fetched whole. */
import { isAutoscaler } from '../input/manifests/autoscalers.js';
import { CONTROLLER_KINDS } from '../input/manifests/controllers.js';
import { DEVICE_KINDS } from '../input/manifests/device-objects.js';
import { readsKind } from '../input/manifests/entries.js';
import { STORAGE_KINDS } from '../input/manifests/storage-objects.js';
import { rowFor } from '../input/operators/table.js';
import { isExtended } from '../model/resources.js';
import { allContainers, type Pod } from '../pod/pod.js';
import type { Resource } from './discovery.js';

export interface Purpose {
  /** Those that are still to be admitted or scheduled. `any` is for a snapshot, whose questions are not known. */
  readonly arriving: readonly Pod[] | 'any';
  /** They are placed among the nodes. */
  readonly schedules: boolean;
  /** Controllers and autoscalers count, and not only their pods. */
  readonly hasWorkloads: boolean;
}

interface Need {
  /** Only the namespaces in question matter. */
  readonly isLocal: boolean;
  /** Without it, no answer is yes. */
  readonly decides: boolean;
}

/** They bear on their own namespace's pods alone. */
const LOCAL = ['LimitRange', 'ResourceQuota', 'ResourceClaimTemplate', 'Service'];
/** They choose among nodes or victims, and cannot turn a yes into a no. */
const RANKING = ['Service', 'PodDisruptionBudget'];
/** They describe nodes, as a Node and its kubelet's own settings also do. */
const OF_NODES = ['PerformanceProfile', 'Infrastructure'];

const isAmong = (kinds: Readonly<Record<string, { readonly kind: string }>>, kind: string): boolean =>
  Object.values(kinds).some((one) => one.kind === kind);

const hasVolumes = ({ spec }: Pod): boolean =>
  spec.volumes.some(({ claimName, template }) => (claimName ?? template) !== undefined);

const hasDevices = ({ spec }: Pod): boolean =>
  Boolean(spec.resourceClaims?.length) ||
  allContainers(spec).some(({ resources }) =>
    [...resources.limits.keys()].some((name) => isExtended(name) || name.startsWith('deviceclass.')),
  );

/** Undefined if it is not needed. Pods, Nodes and events are fetched apart. */
export function needOf({ kind, group }: Resource, { arriving, schedules, hasWorkloads }: Purpose): Need | undefined {
  // Between its Jobs, which are listed, a CronJob has no pod.
  if (kind === 'Node' || kind === 'CronJob' || !readsKind(kind, group)) return undefined;
  const some = (asks: (pod: Pod) => boolean): boolean => arriving === 'any' || arriving.some(asks);
  const when = (isNeeded: boolean, isLocal: boolean, decides: boolean): Need | undefined =>
    isNeeded ? { isLocal, decides } : undefined;
  // The pods of a custom resource are listed in any case, and a stored PodTemplate makes none.
  if (rowFor(kind, group)) return when(hasWorkloads && group !== '', true, false);
  if (isAutoscaler(kind, group) || CONTROLLER_KINDS.includes(kind)) return when(hasWorkloads, true, true);
  if (OF_NODES.includes(kind)) return when(true, false, false);
  const isLocal = LOCAL.includes(kind);
  if (isAmong(STORAGE_KINDS, kind)) return when(some(hasVolumes), isLocal, true);
  if (isAmong(DEVICE_KINDS, kind)) return when(some(hasDevices), isLocal, true);
  if (RANKING.includes(kind)) return when(schedules, isLocal, false);
  return when(
    some(() => true),
    isLocal,
    true,
  );
}

/** Changes to the requests and limits in a pod's manifest. */

import { containerText } from '../../../model/phrases.js';
import { Quantity } from '../../../model/quantity.js';
import { amountOf, NO_RESOURCES, type ResourceList } from '../../../model/resources.js';
import {
  type Container,
  containerPath,
  type Pod,
  type Resources,
  type StoredPod,
  sourceOfField,
} from '../../../pod/pod.js';
import type { Suggestion } from './suggestion.js';

/** One resource of a container or, without one, of `spec.resources`. */
interface Target {
  readonly container: Container | undefined;
  readonly resource: string;
}

export interface Resizing extends Target {
  /** In the units of `amountOf`. */
  readonly amount: number;
  /** Give it an equal limit even if it had another, or none. */
  readonly guaranteed?: boolean;
}

const resourcesOf = ({ spec }: StoredPod, { container }: Pick<Target, 'container'>): Resources | undefined =>
  container ? container.resources : spec.resources;

/** In the units of `amountOf`. */
export const requestOf = (pod: StoredPod, target: Target): number =>
  Number(amountOf(resourcesOf(pod, target)?.requests, target.resource));

export const ownerText = ({ container }: Pick<Target, 'container'>): string =>
  container ? containerText(container) : 'spec.resources';

export function quantityOf(resource: string, amount: number): Quantity {
  return resource === 'cpu'
    ? Quantity.ofMilli(amount)
    : Quantity.of(amount, amount % 1024 === 0 ? 'binary' : 'decimal');
}

type Side = 'requests' | 'limits';

/** A limit that equalled the request follows it, so that the pod keeps its class. */
function sidesOf(pod: StoredPod, resizing: Resizing): Side[] {
  const resources = resourcesOf(pod, resizing);
  const limit = resources?.limits.get(resizing.resource);
  const wasEqual = resources?.requests.get(resizing.resource)?.equals(limit);
  const wouldPass = limit !== undefined && quantityOf(resizing.resource, resizing.amount).compare(limit) > 0;
  return wasEqual || wouldPass || resizing.guaranteed ? ['requests', 'limits'] : ['requests'];
}

/** Without an amount, the resource is removed. */
function applied(
  pod: Pod,
  { container, resource, amount }: Target & { readonly amount?: number | undefined },
  sides: readonly Side[],
): Pod {
  const editSide = (before: Resources | undefined, side: Side): ResourceList => {
    const list = before?.[side] ?? NO_RESOURCES;
    if (!sides.includes(side)) return list;
    if (amount === undefined) return new Map([...list].filter(([name]) => name !== resource));
    return new Map(list).set(resource, quantityOf(resource, amount));
  };
  const edit = (before: Resources | undefined): Resources => ({
    ...before,
    requests: editSide(before, 'requests'),
    limits: editSide(before, 'limits'),
  });
  const editIn = (list: readonly Container[]): Container[] =>
    list.map((each) => (each.name === container?.name ? { ...each, resources: edit(each.resources) } : each));
  const { spec } = pod;
  const edited = container
    ? { initContainers: editIn(spec.initContainers), containers: editIn(spec.containers) }
    : { resources: edit(spec.resources) };
  return { ...pod, spec: { ...spec, ...edited } };
}

/** `pod` is as it was stored; the edits apply to it as it was submitted. */
export function resized(
  pod: StoredPod,
  resizings: readonly [Resizing, ...Resizing[]],
): NonNullable<Suggestion['manifest']> {
  const pathOf = ({ container }: Target): (string | number)[] => [
    ...(container ? containerPath(pod.spec, container) : []),
    'resources',
  ];
  const [first] = resizings;
  return {
    edits: resizings.flatMap((each) =>
      sidesOf(pod, each).map((side) => ({
        path: ['spec', ...pathOf(each), side, each.resource],
        value: `${quantityOf(each.resource, each.amount)}`,
      })),
    ),
    of: pod.spec.source,
    at: sourceOfField(pod.spec, [...pathOf(first), 'requests', first.resource]),
    apply: (submitted) => resizings.reduce((result, each) => applied(result, each, sidesOf(pod, each)), submitted),
  };
}

/** `Lower cpu of container app from 5 to 4.` */
export function resizeChange(kind: Suggestion['kind'], pod: StoredPod, resizing: Resizing, cost?: string): Suggestion {
  const { resource, amount } = resizing;
  const [before, after] = [
    resourcesOf(pod, resizing)?.requests.get(resource) ?? Quantity.ZERO,
    quantityOf(resource, amount),
  ];
  const what = sidesOf(pod, resizing).length === 2 ? 'request and limit' : 'request';
  const summary = `${after.compare(before) < 0 ? 'Lower' : 'Raise'} the ${resource} ${what} of ${ownerText(resizing)} from ${before} to ${after}.`;
  return { kind, summary, cost, manifest: resized(pod, [resizing]) };
}

/** Raises a limit or, without an amount, removes it. In a Guaranteed pod the request follows, so that it keeps its class. */
export function limitChange(pod: StoredPod, target: Target, amount: number | undefined, cost: string): Suggestion {
  const { container, resource } = target;
  const { requests, limits } = resourcesOf(pod, target) ?? {};
  const keepsClass = pod.qosClass === 'Guaranteed' && ['cpu', 'memory'].includes(resource);
  if (amount !== undefined && keepsClass) return resizeChange('resources', pod, { ...target, amount }, cost);
  const holder = [...(container ? containerPath(pod.spec, container) : []), 'resources'];
  const [before, after] = [limits?.get(resource), amount === undefined ? null : `${quantityOf(resource, amount)}`];
  // A request that is left out would follow the limit, so it is stated as it stands.
  const request = requests?.get(resource) ?? Quantity.ZERO;
  const edits = [
    { path: ['spec', ...holder, 'limits', resource], value: after },
    ...(before && !request.equals(before)
      ? []
      : [{ path: ['spec', ...holder, 'requests', resource], value: `${request}` }]),
  ];
  const what = `the ${resource} limit of ${ownerText(target)}`;
  const action =
    after === null ? `Remove ${what}` : before ? `Raise ${what} from ${before} to ${after}` : `Set ${what} to ${after}`;
  const apply = (submitted: Pod): Pod =>
    applied(applied(submitted, { ...target, amount }, ['limits']), { ...target, amount: requestOf(pod, target) }, [
      'requests',
    ]);
  return {
    kind: 'resources',
    summary: `${action}${edits.length > 1 ? `, with a request of ${request}` : ''}.`,
    cost,
    manifest: { edits, of: pod.spec.source, at: sourceOfField(pod.spec, [...holder, 'limits', resource]), apply },
  };
}

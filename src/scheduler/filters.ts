/** Whether a node can take a pod. A node reports only its first failing filter, with the numbers behind it. */
import type { ClaimFailure } from '../claims/verdicts.js';
import type { Rules } from '../model/releases.js';
import { type HostPort, hostPorts, portsClash } from '../pod/ports.js';
import { freeOn, type Resident } from './cluster.js';
import { BARRIERS, type Barrier } from './nodes.js';
import type { Need, Plan, Spread } from './plan.js';

export interface Shortage {
  readonly resource: string;
  readonly request: number;
  /** By the pods on the node. */
  readonly requested: number;
  readonly allocatable: number;
}

export type Failure =
  | ClaimFailure
  | { [Filter in NonNullable<Barrier>]: { readonly filter: Filter } }[NonNullable<Barrier>]
  | { readonly filter: 'ports'; readonly port: HostPort; readonly holder: Resident }
  | { readonly filter: 'resources'; readonly shortages: readonly Shortage[] }
  | { readonly filter: 'spread-label' | 'pod-affinity'; readonly topologyKey: string }
  | {
      readonly filter: 'spread';
      readonly topologyKey: string;
      /** In the node's domain, with the pod if it counts. */
      readonly pods: number;
      readonly least: number;
      readonly maxSkew: number;
    }
  | {
      readonly filter: 'anti-affinity' | 'existing-anti-affinity';
      readonly topologyKey: string;
      readonly pods: number;
    };

const isShort = ({ ledger, amount, isClaimedOn }: Need, node: number): boolean =>
  amount > freeOn(ledger, node) && !isClaimedOn?.(node);

function portFailure({ cluster, ports, rules }: Plan, node: number): Failure | undefined {
  for (const holder of cluster.portHoldersOf(node)) {
    const port = ports.find((wanted) => hostPorts(holder.pod.spec, rules).some((held) => portsClash(wanted, held)));
    if (port) return { filter: 'ports', port, holder };
  }
  return undefined;
}

export function resourceFailure(
  { needs }: Pick<Plan, 'needs'>,
  node: number,
): Extract<Failure, { filter: 'resources' }> | undefined {
  let shortages: Shortage[] | undefined;
  for (const need of needs) {
    if (!isShort(need, node)) continue;
    const { resource, requested, allocatable } = need.ledger;
    const shortage = {
      resource,
      request: need.amount,
      requested: requested[node] ?? 0,
      allocatable: allocatable[node] ?? 0,
    };
    shortages = shortages ? [...shortages, shortage] : [shortage];
  }
  return shortages && { filter: 'resources', shortages };
}

function spreadFailure({ counts, maxSkew, minDomains, self }: Spread, node: number): Failure | undefined {
  const topologyKey = counts.topology.key;
  if (!counts.covers(node)) return { filter: 'spread-label', topologyKey };
  const least = (counts.scope?.domains ?? 0) < minDomains ? 0 : counts.least;
  const pods = counts.at(node) + self;
  return pods - least > maxSkew ? { filter: 'spread', topologyKey, pods, least, maxSkew } : undefined;
}

function affinityFailure({ affinity, matchesOwnAffinity }: Plan, node: number): Failure | undefined {
  // Without this, pods that only want each other could never start.
  const isFirst = matchesOwnAffinity && affinity.every(({ total }) => total === 0);
  const unmet = affinity.find((counts) => !counts.covers(node) || (!isFirst && counts.at(node) === 0));
  return unmet && { filter: 'pod-affinity', topologyKey: unmet.topology.key };
}

function antiAffinityFailure({ antiAffinity, forbiddenBy }: Plan, node: number): Failure | undefined {
  const own = antiAffinity.find((counts) => counts.at(node) > 0);
  const clash = own ?? forbiddenBy.find((counts) => counts.at(node) > 0);
  const filter = own ? 'anti-affinity' : 'existing-anti-affinity';
  return clash && { filter, topologyKey: clash.topology.key, pods: clash.at(node) };
}

const volumeFailure = ({ cluster, claims }: Plan, node: number): ClaimFailure | undefined =>
  claims?.volumes && cluster.claims.volumes.failure(claims.volumes, node);

/** The last filter. */
export const deviceFailure = ({ cluster, claims }: Plan, node: number): ClaimFailure | undefined =>
  claims?.devices && cluster.claims.devices.failure(claims.devices, node);

/** The filters, but for that of devices, that only a change noted for the node can turn. */
export function hasRoom(plan: Plan, node: number): boolean {
  if (plan.eligibility.barriers[node] !== 0) return false;
  for (const need of plan.needs) if (isShort(need, node)) return false;
  if (plan.claims && (plan.claims.block || volumeFailure(plan, node))) return false;
  return plan.ports.length === 0 || !portFailure(plan, node);
}

/** Marks every node that fails `hasRoom`, a resource at a time, for a plan with neither claims nor ports. */
export function markWithoutRoom({ eligibility: { barriers }, needs }: Plan, column: Int32Array, mark: number): void {
  for (let node = 0; node < barriers.length; node++) if (barriers[node] !== 0) column[node] = mark;
  for (const {
    ledger: { allocatable, requested },
    amount,
  } of needs) {
    for (let node = 0; node < column.length; node++)
      if (amount > (allocatable[node] as number) - (requested[node] as number)) column[node] = mark;
  }
}

/** How many of the plan's pods the node has room for, if nothing but their requests limits them. */
export function copiesOn(plan: Plan, node: number): number {
  if (!hasRoom(plan, node)) return 0;
  let copies = Number.POSITIVE_INFINITY;
  for (const { ledger, amount } of plan.needs) copies = Math.min(copies, Math.floor(freeOn(ledger, node) / amount));
  return copies;
}

/** The filters that look at the pods of a node's domains. */
export function topologyFailure(plan: Plan, node: number): Failure | undefined {
  for (const spread of plan.spread) {
    const failure = spreadFailure(spread, node);
    if (failure) return failure;
  }
  const { affinity, antiAffinity, forbiddenBy } = plan;
  if (affinity.length + antiAffinity.length + forbiddenBy.length === 0) return undefined;
  return affinityFailure(plan, node) ?? antiAffinityFailure(plan, node);
}

export const isFeasible = (plan: Plan, node: number): boolean =>
  hasRoom(plan, node) && !topologyFailure(plan, node) && !deviceFailure(plan, node);

export function firstFailure(plan: Plan, node: number): Failure | undefined {
  const barrier = BARRIERS[plan.eligibility.barriers[node] ?? 0];
  if (barrier) return { filter: barrier };
  return (
    portFailure(plan, node) ??
    resourceFailure(plan, node) ??
    volumeFailure(plan, node) ??
    topologyFailure(plan, node) ??
    deviceFailure(plan, node)
  );
}

const HELPED_BY_EVICTION: readonly Failure['filter'][] = ['ports', 'spread', 'anti-affinity', 'existing-anti-affinity'];

/** Whether preemption considers a node that fails in this way. */
export function evictionMayHelp(failure: Failure, rules: Rules): boolean {
  if (failure.filter === 'resources') {
    return failure.shortages.every(
      ({ resource, request, allocatable }) =>
        !rules.preemptionSkipsSmallNodes || resource === 'pods' || request <= allocatable,
    );
  }
  return 'reasons' in failure ? failure.evictionMayHelp === true : HELPED_BY_EVICTION.includes(failure.filter);
}

/** A pod's rules, resolved against one cluster's running counts. Replicas share a plan, and it never goes stale by binding them. */

import type { Needs } from '../claims/claims.js';
import type { Rules } from '../model/releases.js';
import { isExtended } from '../model/resources.js';
import type { Service } from '../pod/objects.js';
import type { Pod, PodSpec } from '../pod/pod.js';
import { type HostPort, hostPorts } from '../pod/ports.js';
import {
  HOSTNAME_LABEL,
  type LabelSelector,
  type PodAffinityTerm,
  type SpreadConstraint,
  ZONE_LABEL,
} from '../pod/scheduling.js';
import { matchesSelector, selectorOfLabels } from '../pod/selectors.js';
import { type Cohort, preferredTerms } from './census.js';
import type { Cluster, Ledger } from './cluster.js';
import { type Demand, demandOf } from './demand.js';
import { SelectorIndex } from './label-index.js';
import type { Eligibility } from './nodes.js';
import { inNamespace, siblingsOf, spreadQuery, termQuery } from './queries.js';
import type { DomainCounts } from './tally.js';

/** `maxSkew` of the soft constraints that a pod of a Service or controller gets when it states none. */
const DEFAULT_SKEWS = [
  [HOSTNAME_LABEL, 3],
  [ZONE_LABEL, 5],
] as const;

export interface Need {
  readonly ledger: Ledger;
  readonly amount: number;
  /** Whether device claims serve it on a node, in place of the node's allocatable. */
  readonly isClaimedOn?: ((node: number) => boolean) | undefined;
}

export interface Spread {
  readonly counts: DomainCounts;
  readonly maxSkew: number;
  readonly minDomains: number;
  /** 1 if the pod would be counted itself. */
  readonly self: number;
}

export interface Plan {
  /** Equal for pods that every node would treat alike. */
  readonly key: string;
  readonly cluster: Cluster;
  readonly rules: Rules;
  readonly spec: PodSpec;
  readonly demand: Demand;
  readonly eligibility: Eligibility;
  readonly ports: readonly HostPort[];
  readonly needs: readonly Need[];
  readonly claims: Needs | undefined;
  readonly cpu: Need;
  readonly memory: Need;
  readonly spread: readonly Spread[];
  readonly softSpread: readonly Spread[];
  /** For each required affinity term, the pods that match all of them. */
  readonly affinity: readonly DomainCounts[];
  readonly matchesOwnAffinity: boolean;
  readonly antiAffinity: readonly DomainCounts[];
  /** Bound pods whose required anti-affinity selects this one. */
  readonly forbiddenBy: readonly DomainCounts[];
  /** The pod's preferred terms, and the terms of bound pods that select it. */
  readonly attractions: readonly { readonly counts: DomainCounts; readonly weight: number }[];
}

interface PlannerOptions {
  readonly rules: Rules;
  readonly services: readonly Service[];
  /** Whether an extended resource is left to an extender. */
  readonly ignores: (resource: string) => boolean;
}

type PodRules = Pick<Plan, 'affinity' | 'matchesOwnAffinity' | 'antiAffinity' | 'forbiddenBy' | 'attractions'>;

const NO_POD_RULES: PodRules = {
  affinity: [],
  matchesOwnAffinity: true,
  antiAffinity: [],
  forbiddenBy: [],
  attractions: [],
};

/** The counts that filters read. */
export const filterCounts = (plan: Plan): DomainCounts[] => [
  ...plan.spread.map(({ counts }) => counts),
  ...plan.affinity,
  ...plan.antiAffinity,
  ...plan.forbiddenBy,
];

const spreadsKey = (list: readonly Spread[]): string =>
  list.map(({ counts, maxSkew, minDomains, self }) => `${counts.id} ${maxSkew} ${minDomains} ${self}`).join();
const countsKey = (list: readonly DomainCounts[]): string => list.map(({ id }) => id).join();

function keyOf(plan: Plan): string {
  const { spec, demand, eligibility, ports, spread, softSpread, affinity, antiAffinity, forbiddenBy, attractions } =
    plan;
  let key = `${eligibility.id} ${demand.scoredArriving.cpu} ${demand.scoredArriving.memory} ${spec.priority} ${spec.preemptionPolicy}`;
  for (const [resource, amount] of demand.requests) key += ` ${resource}=${amount}`;
  if (ports.length > 0) key += JSON.stringify(ports);
  if (spread.length + softSpread.length > 0) key += `|spread ${spreadsKey(spread)}|${spreadsKey(softSpread)}`;
  if (affinity.length > 0) key += `|near ${countsKey(affinity)} ${plan.matchesOwnAffinity}`;
  if (antiAffinity.length + forbiddenBy.length > 0)
    key += `|apart ${countsKey(antiAffinity)}|${countsKey(forbiddenBy)}`;
  for (const { counts, weight } of attractions) key += `|drawn ${counts.id} ${weight}`;
  return plan.claims ? `${key}|claims ${plan.claims.key}` : key;
}

export class Planner {
  private readonly services = new SelectorIndex<{ readonly selector: LabelSelector }>();
  private latest?: { readonly cohort: Cohort; readonly termCount: number; readonly plan: Plan };

  constructor(
    private readonly cluster: Cluster,
    private readonly options: PlannerOptions,
  ) {
    for (const { namespace, selector } of options.services) {
      if (selector.size > 0) this.services.add({ selector: inNamespace(namespace, selectorOfLabels(selector)) });
    }
  }

  /** Good until a pod with affinity terms not seen before is planned or bound, or until one of its claims is. */
  planFor(pod: Pod): Plan {
    const cohort = this.cluster.census.cohortOf(pod);
    const { termCount } = this.cluster.census;
    const claims = this.cluster.claims.needsOf(pod);
    if (
      this.latest?.cohort !== cohort ||
      this.latest.termCount !== termCount ||
      this.latest.plan.spec !== pod.spec ||
      this.latest.plan.claims?.key !== claims?.key
    ) {
      this.latest = { cohort, termCount, plan: this.newPlan(pod, cohort, claims) };
    }
    return claims ? { ...this.latest.plan, claims } : this.latest.plan;
  }

  private newPlan(pod: Pod, cohort: Cohort, claims?: Needs): Plan {
    const { cluster, options } = this;
    const { spec } = pod;
    const demand = demandOf(pod, options.rules);
    const needOf = (resource: string): Need => ({
      ledger: cluster.ledger(resource),
      amount: demand.requests.get(resource) ?? 0,
      isClaimedOn: claims?.devices?.extended.some((request) => request.resource === resource)
        ? (node) => cluster.claims.devices.serves(resource, node)
        : undefined,
    });
    const { affinity, matchesOwnAffinity, antiAffinity, forbiddenBy, attractions } = this.podRules(pod, cohort);
    const plan = {
      key: '',
      cluster,
      rules: options.rules,
      spec,
      demand,
      eligibility: cluster.nodes.eligibility(spec),
      ports: hostPorts(spec, options.rules),
      needs: [...demand.requests.keys()].filter((name) => !(isExtended(name) && options.ignores(name))).map(needOf),
      claims,
      cpu: needOf('cpu'),
      memory: needOf('memory'),
      spread: this.statedSpread(pod, 'DoNotSchedule'),
      softSpread:
        spec.topologySpreadConstraints.length > 0
          ? this.statedSpread(pod, 'ScheduleAnyway')
          : this.defaultSpread(pod, cohort),
      affinity,
      matchesOwnAffinity,
      antiAffinity,
      forbiddenBy,
      attractions,
    };
    plan.key = keyOf(plan);
    return plan;
  }

  private statedSpread(pod: Pod, action: string): Spread[] {
    const constraints = pod.spec.topologySpreadConstraints.filter(
      ({ whenUnsatisfiable }) => whenUnsatisfiable === action,
    );
    const keys = constraints.map(({ topologyKey }) => topologyKey);
    return constraints.map((constraint) => this.spreadOf(pod, constraint, keys));
  }

  private defaultSpread(pod: Pod, cohort: Cohort): Spread[] {
    const labelSelector = [
      ...siblingsOf(pod),
      ...this.services.selecting(cohort.labels).flatMap(({ selector }) => selector),
    ];
    if (labelSelector.length === 0) return [];
    return Array.from(DEFAULT_SKEWS, ([topologyKey, maxSkew]) =>
      this.spreadOf(pod, { topologyKey, maxSkew, labelSelector, whenUnsatisfiable: 'ScheduleAnyway' }, []),
    );
  }

  private spreadOf(pod: Pod, constraint: SpreadConstraint, keys: readonly string[]): Spread {
    const { census, nodes } = this.cluster;
    const { topologyKey, maxSkew, minDomains = 1, labelSelector, whenUnsatisfiable } = constraint;
    // The score counts a host's pods on the node itself, even if another node has the same host name.
    const topology = nodes.topology(
      topologyKey,
      topologyKey === HOSTNAME_LABEL && whenUnsatisfiable === 'ScheduleAnyway',
    );
    const counts = census.tally(spreadQuery(pod, constraint)).by(topology, nodes.scope(pod.spec, constraint, keys));
    return { counts, maxSkew, minDomains, self: labelSelector && matchesSelector(labelSelector, pod.labels) ? 1 : 0 };
  }

  private podRules(pod: Pod, cohort: Cohort): PodRules {
    const { census, nodes } = this.cluster;
    if (!pod.spec.affinity && census.termCount === 0) return NO_POD_RULES;
    const queryOf = (term: PodAffinityTerm): LabelSelector => termQuery(pod, term, census.namespaces);
    const countsOf = (term: PodAffinityTerm, query: LabelSelector = queryOf(term)): DomainCounts =>
      census.tally(query).by(nodes.topology(term.topologyKey));
    const required = pod.spec.affinity?.pod?.required ?? [];
    const allRequired = required.flatMap(queryOf);
    const carried = census
      .termsSelecting(cohort)
      .map(({ tally, topologyKey, effect }) => ({ counts: tally.by(nodes.topology(topologyKey)), effect }));
    return {
      affinity: required.map((term) => countsOf(term, allRequired)),
      matchesOwnAffinity: matchesSelector(allRequired, cohort.labels),
      antiAffinity: (pod.spec.affinity?.antiPod?.required ?? []).map((term) => countsOf(term)),
      forbiddenBy: carried.filter(({ effect }) => effect === 'forbids').map(({ counts }) => counts),
      attractions: [
        ...preferredTerms(pod.spec).map(({ weight, term }) => ({ counts: countsOf(term), weight })),
        ...carried.flatMap(({ counts, effect }) => (effect === 'forbids' ? [] : [{ counts, weight: effect }])),
      ],
    };
  }
}

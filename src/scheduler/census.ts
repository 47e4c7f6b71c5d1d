/** Which pods are where, as selectors see them. Binding a pod costs the same however many others there are. */

import { type Pod, perSpec } from '../pod/pod.js';
import type { LabelSelector, Labels, PodAffinityTerm, Weighted } from '../pod/scheduling.js';
import { obtain } from '../util/memo.js';
import { LabelIndex, SelectorIndex } from './label-index.js';
import { bump } from './memo.js';
import { type Namespaces, searchableLabels, termQuery } from './queries.js';
import { Tally } from './tally.js';

/** Pods that no selector can tell apart, and that have the same pod affinity. */
export class Cohort {
  /** Every tally that counts these pods. */
  readonly tallies: Tally[] = [];
  private readonly byNode = new Map<number, number>();

  constructor(readonly labels: Labels) {}

  add(node: number, change: number): void {
    bump(this.byNode, node, change);
    for (const tally of this.tallies) tally.add(node, change);
  }

  join(tally: Tally): void {
    this.tallies.push(tally);
    tally.include(this.byNode);
  }
}

interface Query {
  readonly selector: LabelSelector;
  readonly tally: Tally;
}

/** An affinity term of bound pods, which acts on the newcomers that it selects. The tally counts its carriers. */
interface CarriedTerm extends Query {
  readonly topologyKey: string;
  /** What it adds to a domain's score, or that it closes the domain. */
  readonly effect: number | 'forbids';
}

/** A bound pod's required affinity draws the pods that it selects, with this weight (`hardPodAffinityWeight`). */
const REQUIRED_AFFINITY_WEIGHT = 1;

/** Preferred terms, those of anti-affinity with their weights negated. */
export const preferredTerms = perSpec(({ affinity }): readonly Weighted<PodAffinityTerm>[] => [
  ...(affinity?.pod?.preferred ?? []),
  ...(affinity?.antiPod?.preferred ?? []).map(({ weight, term }) => ({ weight: -weight, term })),
]);

const podAffinityKey = perSpec(({ affinity }) => JSON.stringify([affinity?.pod, affinity?.antiPod]));

const areTwins = (a: Pod, b: Pod): boolean =>
  a.labels === b.labels &&
  a.spec.affinity === b.spec.affinity &&
  a.namespace === b.namespace &&
  a.owner?.name === b.owner?.name &&
  a.owner?.kind === b.owner?.kind &&
  a.terminating === b.terminating;

export class Census {
  private readonly cohorts = new Map<string, Cohort>();
  private readonly cohortIndex = new LabelIndex<Cohort>();
  private readonly queries = new Map<string, Tally>();
  private readonly queryIndex = new SelectorIndex<Query>();
  private readonly terms = new Map<string, CarriedTerm>();
  private readonly termIndex = new SelectorIndex<CarriedTerm>();
  /** Replicas come in a row. */
  private latest?: { readonly pod: Pod; readonly cohort: Cohort };

  constructor(readonly namespaces: Namespaces) {}

  /** Grows whenever `termsSelecting` could give a new answer. */
  get termCount(): number {
    return this.terms.size;
  }

  cohortOf(pod: Pod): Cohort {
    if (this.latest && areTwins(this.latest.pod, pod)) return this.latest.cohort;
    const labels = searchableLabels(pod);
    const key = JSON.stringify([...labels]) + podAffinityKey(pod.spec);
    this.latest = { pod, cohort: obtain(this.cohorts, key, () => this.newCohort(pod, labels)) };
    return this.latest.cohort;
  }

  /** The bound pods that `selector` matches. */
  tally(selector: LabelSelector): Tally {
    return obtain(this.queries, JSON.stringify(selector), () => {
      const tally = new Tally(`q${this.queries.size}`);
      this.queryIndex.add({ selector, tally });
      for (const cohort of this.cohortIndex.selectedBy(selector)) cohort.join(tally);
      return tally;
    });
  }

  termsSelecting(cohort: Cohort): CarriedTerm[] {
    return this.termIndex.selecting(cohort.labels);
  }

  private newCohort(pod: Pod, labels: Labels): Cohort {
    const cohort = new Cohort(labels);
    this.cohortIndex.add(cohort);
    for (const { tally } of this.queryIndex.selecting(labels)) cohort.join(tally);
    const { affinity } = pod.spec;
    for (const term of affinity?.antiPod?.required ?? []) cohort.join(this.carriers(pod, term, 'forbids'));
    for (const term of affinity?.pod?.required ?? []) cohort.join(this.carriers(pod, term, REQUIRED_AFFINITY_WEIGHT));
    for (const { weight, term } of preferredTerms(pod.spec)) cohort.join(this.carriers(pod, term, weight));
    return cohort;
  }

  private carriers(pod: Pod, term: PodAffinityTerm, effect: CarriedTerm['effect']): Tally {
    const selector = termQuery(pod, term, this.namespaces);
    const { topologyKey } = term;
    return obtain(this.terms, JSON.stringify([selector, topologyKey, effect]), () => {
      const carried = { selector, topologyKey, effect, tally: new Tally(`t${this.terms.size}`) };
      this.termIndex.add(carried);
      return carried;
    }).tally;
  }
}

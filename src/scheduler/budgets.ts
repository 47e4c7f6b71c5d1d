/** PodDisruptionBudgets, as preemption respects them: it breaks one only when it must. */
import type { PodDisruptionBudget } from '../pod/objects.js';
import type { LabelSelector } from '../pod/scheduling.js';
import { podCountOf } from '../pod/workload.js';
import type { Census } from './census.js';
import type { Resident } from './cluster.js';
import { SelectorIndex } from './label-index.js';
import { bump } from './memo.js';
import { inNamespace } from './queries.js';
import type { Tally } from './tally.js';

interface Budget {
  readonly selector: LabelSelector;
  readonly object: PodDisruptionBudget;
  readonly tally: Tally;
  evicted: number;
}

export class Budgets {
  private readonly index = new SelectorIndex<Budget>();
  /** Those without a status, whose allowance follows the number of their pods. */
  private readonly derived: Budget[] = [];
  private spent = 0;

  constructor(census: Census, objects: readonly PodDisruptionBudget[]) {
    for (const object of objects) {
      // To the scheduler an empty selector matches no pod.
      if (!object.selector?.length) continue;
      const selector = inNamespace(object.namespace, object.selector);
      const budget = { selector, object, tally: census.tally(selector), evicted: 0 };
      this.index.add(budget);
      if (object.disruptionsAllowed === undefined) this.derived.push(budget);
    }
  }

  /** Changes whenever `breakers` could give another answer for the same pods. */
  get state(): string {
    return `${this.spent} ${this.derived.map((budget) => Math.max(0, this.allowed(budget)))}`;
  }

  /** Those that would overdraw a budget if all of `residents` went, in that order. */
  breakers(residents: readonly Resident[]): Set<Resident> {
    const taken = new Map<Budget, number>();
    const overdraws = (budget: Budget): boolean => bump(taken, budget, 1) > this.allowed(budget);
    return new Set(residents.filter((resident) => this.covering(resident).filter(overdraws).length > 0));
  }

  /** Call before the resident is unbound. */
  spend(resident: Resident): void {
    for (const budget of this.covering(resident)) {
      if (this.allowed(budget) > 0) this.spent++;
      budget.evicted++;
    }
  }

  private covering({ pod, cohort }: Resident): Budget[] {
    if (pod.labels.size === 0) return [];
    return this.index.selecting(cohort.labels).filter(({ object }) => !object.disruptedPods.includes(pod.name));
  }

  /** Without a status, every bound pod is taken to be healthy. */
  private allowed({ object: { disruptionsAllowed, minAvailable, maxUnavailable }, tally, evicted }: Budget): number {
    if (disruptionsAllowed !== undefined) return disruptionsAllowed - evicted;
    const expected = tally.total + evicted;
    if (maxUnavailable !== undefined) return podCountOf(maxUnavailable, expected) - evicted;
    return minAvailable === undefined ? 0 : tally.total - podCountOf(minAvailable, expected);
  }
}

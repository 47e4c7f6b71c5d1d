/** Facts about a node that nothing states, and what hangs on them. */
import { groupBy } from '../util/group.js';
import { inProse } from './phrases.js';

export type Topic =
  | 'example'
  | 'siblings'
  | 'sockets'
  | 'nodes'
  | 'nodeOrder'
  | 'usualNodes'
  | 'caches'
  | 'distances'
  | 'memory'
  | 'memoryEstimate'
  | 'memorySpread'
  | 'hugepages'
  | 'hugepagesSpread'
  | 'nics'
  | 'disk'
  | 'diskEstimate'
  | 'pageBytes'
  | 'other';

/** What stands in for an unknown fact. */
export interface Guess {
  readonly topic: Topic;
  /** Such as `100Gi`. */
  readonly detail: string;
}

/** An unknown fact whose plausible values give different verdicts. */
export interface Dependence {
  /** Such as `the number of NUMA nodes`. */
  readonly fact: string;
  readonly verdicts: readonly { readonly value: string; readonly verdict: string }[];
  /** How to find the fact and supply it, as a sentence. */
  readonly remedy: string;
}

/** `It depends on the number of NUMA nodes: admitted with 1; rejected with 2 or 4`, then the remedy, for each fact. */
export function dependenceText(dependsOn: readonly Dependence[]): string {
  return dependsOn
    .map(({ fact, verdicts, remedy }) => {
      const parts = [...groupBy(verdicts, ({ verdict }) => verdict)].map(
        ([verdict, same]) => `${verdict} with ${inProse([...new Set(same.map(({ value }) => value))], 'or')}`,
      );
      return `It depends on ${fact}, which is not known: ${parts.join('; ')}.\n${remedy}`;
    })
    .join('\n');
}

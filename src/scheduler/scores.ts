/**
 * The default profile's scores, each from 0 to 100 before its weight. Three depend on the node alone. The others
 * are relative: they are scaled against the other feasible nodes.
 */

import { HOSTNAME_LABEL } from '../pod/scheduling.js';
import { NO_DOMAIN } from './nodes.js';
import type { Plan, Spread } from './plan.js';
import { balanceScore, freeScore, MAX_SCORE } from './resource-scores.js';

const HALF_SCORE = 50;
const UNRATED = -1;

/** Feasible nodes that all have the same relative scores: one of them, and how many they are. */
export interface Candidate {
  readonly node: number;
  readonly size: number;
}

/** Sets the sum of the two resource scores, each of weight 1, for the nodes `from` up to `to`. */
export function setResourceScores(plan: Plan, scores: Int32Array, from: number, to: number): void {
  const { cluster, demand, rules, cpu, memory } = plan;
  const { allocatable: allCpus, requested: requestedCpus } = cpu.ledger;
  const { allocatable: allBytes, requested: requestedBytes } = memory.ledger;
  const { cpu: scoredCpus, memory: scoredBytes } = cluster.scored;
  const { cpu: arrivingCpus, memory: arrivingBytes } = demand.scoredArriving;
  const [moreCpus, moreBytes] = [cpu.amount, memory.amount];
  const skipsBalance = rules.balanceSkipsBestEffort && moreCpus === 0 && moreBytes === 0;
  const { scoresBalanceChange } = rules;
  const { balances } = cluster;
  for (let node = from; node < to; node++) {
    const cpus = allCpus[node] as number;
    const bytes = allBytes[node] as number;
    const usedCpus = requestedCpus[node] as number;
    const usedBytes = requestedBytes[node] as number;
    let balance = balanceScore(usedCpus + moreCpus, cpus, usedBytes + moreBytes, bytes);
    if (scoresBalanceChange) balance = HALF_SCORE + ((HALF_SCORE + balance - (balances[node] as number)) >> 1);
    scores[node] =
      freeScore(
        (scoredCpus[node] as number) + arrivingCpus,
        cpus,
        (scoredBytes[node] as number) + arrivingBytes,
        bytes,
      ) + (skipsBalance ? 0 : balance);
  }
}

/** Of weight 1. */
export const storageScore = ({ cluster, claims }: Plan, node: number): number =>
  claims?.volumes ? cluster.claims.volumes.score(claims.volumes, node) : 0;

/** How early the alternatives are that the node's devices serve. */
export const devicePreference = ({ cluster, claims }: Plan, node: number): number =>
  claims?.devices?.isScored ? cluster.claims.devices.preference(claims.devices, node) : 0;

const largest = (values: readonly number[]): number =>
  values.reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY);
const smallest = (values: readonly number[]): number =>
  values.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);

function sharesOfLargest(rate: (node: number) => number | undefined, candidates: readonly Candidate[]): number[] {
  const values = candidates.map(({ node }) => rate(node) ?? 0);
  const max = largest(values);
  return max === 0 ? values : values.map((value) => Math.floor((MAX_SCORE * value) / max));
}

/** A pod weighs ln(domains + 2), so that a count among few large domains does not drown one among many small ones. */
const weightOf = (pods: number, domains: number): number => (pods > 0 ? pods * Math.log(domains + 2) : 0);

function domainsAmong({ counts: { topology } }: Spread, rated: readonly Candidate[]): number {
  if (topology.key !== HOSTNAME_LABEL && !topology.perNode) {
    return new Set(rated.map(({ node }) => topology.domainOf[node])).size;
  }
  // Nodes without the label make one domain between them, except that each is a host.
  let own = 0;
  let shared = 0;
  for (const { node, size } of rated) {
    if (topology.key === HOSTNAME_LABEL || topology.domainOf[node] !== NO_DOMAIN) own += size;
    else shared = 1;
  }
  return own + shared;
}

/** Stated constraints give 0 to a node that lacks any of their labels; the default ones just skip that label. */
const isRated = ({ softSpread, spec }: Plan, node: number): boolean =>
  spec.topologySpreadConstraints.length === 0 || softSpread.every(({ counts }) => counts.covers(node));

function spreadScores(plan: Plan, candidates: readonly Candidate[]): number[] {
  const { softSpread, spec } = plan;
  if (softSpread.length === 0) return candidates.map(() => 0);
  const rated =
    spec.topologySpreadConstraints.length === 0 ? candidates : candidates.filter(({ node }) => isRated(plan, node));
  const domains = softSpread.map((spread) => domainsAmong(spread, rated));
  const scores = new Array<number>(candidates.length).fill(UNRATED);
  let min = Number.POSITIVE_INFINITY;
  let max = 0;
  for (let at = 0; at < candidates.length; at++) {
    const { node } = candidates[at] as Candidate;
    if (!isRated(plan, node)) continue;
    let sum = 0;
    for (let i = 0; i < softSpread.length; i++) {
      const { counts, maxSkew } = softSpread[i] as Spread;
      if (counts.covers(node)) sum += weightOf(counts.at(node), domains[i] as number) + (maxSkew - 1);
    }
    const crowding = Math.round(sum);
    min = Math.min(min, crowding);
    max = Math.max(max, crowding);
    scores[at] = crowding;
  }
  for (let at = 0; at < scores.length; at++) {
    const crowding = scores[at] as number;
    scores[at] =
      crowding === UNRATED ? 0 : max === 0 ? MAX_SCORE : Math.floor((MAX_SCORE * (max + min - crowding)) / max);
  }
  return scores;
}

function attractionScores({ attractions }: Plan, candidates: readonly Candidate[]): number[] {
  const values = candidates.map(({ node }) =>
    attractions.reduce((sum, { counts, weight }) => sum + weight * counts.at(node), 0),
  );
  const [min, max] = [smallest(values), largest(values)];
  return values.map((value) => (max > min ? Math.trunc(MAX_SCORE * ((value - min) / (max - min))) : 0));
}

export interface RelativeScore {
  readonly plugin: string;
  readonly weight: number;
  /** False if it gives every node the same. */
  matters(plan: Plan): boolean;
  /** One for each candidate. */
  rate(plan: Plan, candidates: readonly Candidate[]): number[];
}

export const RELATIVE_SCORES: readonly RelativeScore[] = [
  {
    plugin: 'TaintToleration',
    weight: 3,
    matters: ({ eligibility }) => eligibility.hasSoftTaints,
    rate: ({ eligibility }, candidates) =>
      sharesOfLargest((node) => eligibility.softTaints[node], candidates).map((share) => MAX_SCORE - share),
  },
  {
    plugin: 'NodeAffinity',
    weight: 2,
    matters: ({ spec }) => Boolean(spec.affinity?.node?.preferred?.length),
    rate: ({ eligibility }, candidates) => sharesOfLargest((node) => eligibility.preference[node], candidates),
  },
  { plugin: 'PodTopologySpread', weight: 2, matters: ({ softSpread }) => softSpread.length > 0, rate: spreadScores },
  {
    plugin: 'InterPodAffinity',
    weight: 2,
    matters: ({ attractions }) => attractions.length > 0,
    rate: attractionScores,
  },
  {
    plugin: 'DynamicResources',
    weight: 2,
    matters: ({ claims }) => claims?.devices?.isScored === true,
    rate: (plan, candidates) => sharesOfLargest((node) => devicePreference(plan, node), candidates),
  },
];

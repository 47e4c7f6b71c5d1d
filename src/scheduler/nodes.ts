/** What follows from the Node objects alone. A node is known by its index, and its facts are kept in columns. */

import type { Site } from '../claims/sites.js';
import type { NodeObject } from '../pod/node-object.js';
import type { PodSpec } from '../pod/pod.js';
import type { NodeSelectorTerm, SpreadConstraint, Taint } from '../pod/scheduling.js';
import { matchesNode, matchesNodeTerm } from '../pod/selectors.js';
import { tolerates } from '../pod/taints.js';
import { obtain, oncePer } from '../util/memo.js';
import { BoundedMemo } from './memo.js';

export type ClusterNode = NodeObject & Site;

export const NO_DOMAIN = -1;

/** How one label divides the nodes into domains. */
export interface Topology {
  readonly id: number;
  readonly key: string;
  /** By node; `NO_DOMAIN` for one without the label. */
  readonly domainOf: Int32Array;
  /** No two nodes share a domain, as with host names. */
  readonly perNode: boolean;
}

/** The nodes whose pods a spread constraint counts. */
export interface Scope {
  readonly id: number;
  readonly includes: Uint8Array;
  /** How many domains those nodes make. */
  readonly domains: number;
}

/** The filters that no other pod can change, in the order that they run. */
export const BARRIERS = [undefined, 'names', 'cordon', 'taints', 'node-affinity'] as const;
export type Barrier = (typeof BARRIERS)[number];

/** How each node stands to one set of tolerations, node selector and node affinity. */
export interface Eligibility {
  /** Stands for its `eligibilityKey`. */
  readonly id: number;
  /** An index into `BARRIERS`. */
  readonly barriers: Uint8Array;
  /** Untolerated `PreferNoSchedule` taints. */
  readonly softTaints: Int32Array;
  readonly hasSoftTaints: boolean;
  /** The summed weights of the preferred node affinity terms that match. */
  readonly preference: Int32Array;
}

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** The names that one term allows, if it lists any. */
function namesInTerm({ matchFields }: NodeSelectorTerm): readonly string[] | undefined {
  const [first, ...rest] = matchFields.filter(({ key, operator }) => key === 'metadata.name' && operator === 'In');
  return first?.values.filter((name) => rest.every(({ values }) => values.includes(name)));
}

/** The only nodes that are examined, if every required term lists names. Empty when the lists contradict each other. */
export function namedNodes(spec: PodSpec): ReadonlySet<string> | undefined {
  const lists = spec.affinity?.node?.required?.map(namesInTerm) ?? [];
  return lists.length === 0 || lists.includes(undefined) ? undefined : new Set(lists.flatMap((names) => names ?? []));
}

/** The first taint that keeps the pod off the node. */
export const blockingTaint = (spec: PodSpec, node: NodeObject): Taint | undefined =>
  node.taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(spec.tolerations, taint));

function barrierOf(spec: PodSpec, node: NodeObject, named: ReadonlySet<string> | undefined): Barrier {
  if (named && !named.has(node.name)) return 'names';
  if (node.unschedulable && !tolerates(spec.tolerations, CORDON)) return 'cordon';
  if (blockingTaint(spec, node)) return 'taints';
  return matchesNode(spec, node) ? undefined : 'node-affinity';
}

// Specs that differ mostly share these parts.
const jsonOf = oncePer((part: object) => JSON.stringify(part));
const tolerationsKey = oncePer((tolerations: PodSpec['tolerations']) => tolerations.map(jsonOf).join());
const selectorKey = (selector: PodSpec['nodeSelector']): string =>
  selector.size > 0 ? JSON.stringify([...selector]) : '';

/** Equal for specs that have the same eligibility. */
export const eligibilityKey = ({ nodeSelector, affinity, tolerations }: PodSpec): string =>
  `${selectorKey(nodeSelector)} ${affinity?.node ? jsonOf(affinity.node) : ''} ${tolerationsKey(tolerations)}`;

export class NodeTable {
  private readonly topologies = new Map<string, Topology>();
  private readonly scopes = new Map<string, Scope>();
  private readonly eligibilityIds = new Map<string, number>();
  private readonly eligibilities = new BoundedMemo<Eligibility>(256);

  constructor(readonly list: readonly ClusterNode[]) {}

  at(index: number): ClusterNode {
    const node = this.list[index];
    if (!node) throw new RangeError(`there is no node ${index}`);
    return node;
  }

  /** With `apart`, each node that has the label is a domain of its own, whatever the value. */
  topology(key: string, apart = false): Topology {
    return obtain(this.topologies, `${apart} ${key}`, () => {
      const domains = new Map<string | number, number>();
      let labelled = 0;
      const domainOf = Int32Array.from(this.list, ({ labels }, index) => {
        const value = labels.get(key);
        if (value === undefined) return NO_DOMAIN;
        labelled++;
        return obtain(domains, apart ? index : value, () => domains.size);
      });
      return { id: this.topologies.size, key, domainOf, perNode: domains.size === labelled };
    });
  }

  /** The nodes that have all of `keys` and pass the constraint's two inclusion policies. */
  scope(spec: PodSpec, constraint: SpreadConstraint, keys: readonly string[]): Scope {
    const byAffinity = constraint.nodeAffinityPolicy !== 'Ignore';
    const byTaints = constraint.nodeTaintsPolicy === 'Honor';
    const key = JSON.stringify([constraint.topologyKey, keys, byAffinity, byTaints, eligibilityKey(spec)]);
    return obtain(this.scopes, key, () => {
      const isIncluded = (node: NodeObject): boolean =>
        keys.every((label) => node.labels.has(label)) &&
        (!byAffinity || matchesNode(spec, node)) &&
        (!byTaints || !blockingTaint(spec, node));
      const includes = Uint8Array.from(this.list, (node) => Number(isIncluded(node)));
      const domains = new Set(this.topology(constraint.topologyKey).domainOf.filter((_, index) => includes[index]));
      return { id: this.scopes.size, includes, domains: domains.size };
    });
  }

  eligibility(spec: PodSpec): Eligibility {
    return this.eligibilities.obtain(eligibilityKey(spec), () => {
      const named = namedNodes(spec);
      const preferred = spec.affinity?.node?.preferred ?? [];
      const isUnwelcome = (taint: Taint): boolean =>
        taint.effect === 'PreferNoSchedule' && !tolerates(spec.tolerations, taint);
      const softTaints = Int32Array.from(this.list, (node) => node.taints.filter(isUnwelcome).length);
      return {
        id: obtain(this.eligibilityIds, eligibilityKey(spec), () => this.eligibilityIds.size),
        barriers: Uint8Array.from(this.list, (node) => BARRIERS.indexOf(barrierOf(spec, node, named))),
        softTaints,
        hasSoftTaints: softTaints.some((count) => count > 0),
        preference: Int32Array.from(this.list, (node) =>
          preferred.reduce((sum, { weight, term }) => sum + (matchesNodeTerm(term, node) ? weight : 0), 0),
        ),
      };
    });
  }
}

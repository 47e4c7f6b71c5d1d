/** The scheduler's picture of a cluster: nodes, the pods bound to them, and the sums that follow. */

import type { Claims } from '../claims/claims.js';
import type { Rules } from '../model/releases.js';
import { amountOf } from '../model/resources.js';
import type { StoredPod } from '../pod/pod.js';
import { hostPorts } from '../pod/ports.js';
import { priorityOf } from '../pod/priority.js';
import { obtain } from '../util/memo.js';
import { ByNode } from './by-node.js';
import { Census, type Cohort } from './census.js';
import { type Demand, demandOf } from './demand.js';
import { type ClusterNode, NodeTable } from './nodes.js';
import type { Namespaces } from './queries.js';
import { balanceScore, MAX_SCORE } from './resource-scores.js';

/** One resource on every node. Amounts are exact up to 2⁵³, which is 8 PiB. */
export interface Ledger {
  readonly resource: string;
  readonly allocatable: Float64Array;
  readonly requested: Float64Array;
}

/** A pod that holds room on a node. */
export interface Resident {
  readonly pod: StoredPod;
  readonly node: number;
  /** Ascending in the order of binding. */
  readonly serial: number;
  readonly demand: Demand;
  readonly cohort: Cohort;
  /** How many pods it stands for. More than one only where a node is filled at once. */
  readonly copies: number;
}

export const freeOn = ({ allocatable, requested }: Ledger, node: number): number =>
  (allocatable[node] as number) - (requested[node] as number);

function addAt(column: Float64Array, node: number, change: number): void {
  column[node] = (column[node] ?? 0) + change;
}

function enlist(list: ByNode<Resident>, resident: Resident, present: boolean): void {
  if (present) list.add(resident);
  else list.delete(resident);
}

export class Cluster {
  readonly nodes: NodeTable;
  readonly census: Census;
  /** The node of each change so far. Whoever keeps results reads on from where it stopped. */
  readonly changes: number[] = [];
  /** Requests with the score's stand-ins, by node. */
  readonly scored: { readonly cpu: Float64Array; readonly memory: Float64Array };
  /** By node, the balance score of what is bound. */
  readonly balances: Int32Array;
  /** No pod that was ever bound has a lower priority. */
  lowestPriority = Number.POSITIVE_INFINITY;
  private readonly ledgers = new Map<string, Ledger>();
  private readonly newLedger = (resource: string): Ledger => ({
    resource,
    allocatable: Float64Array.from(this.nodes.list, (node) => Number(amountOf(node.allocatable, resource))),
    requested: new Float64Array(this.size),
  });
  private readonly residents = new ByNode<Resident>();
  private readonly portHolders = new ByNode<Resident>();

  constructor(
    nodes: readonly ClusterNode[],
    namespaces: Namespaces,
    readonly rules: Rules,
    readonly claims: Claims,
  ) {
    this.nodes = new NodeTable(nodes);
    this.census = new Census(namespaces);
    this.balances = new Int32Array(nodes.length).fill(MAX_SCORE);
    this.scored = { cpu: new Float64Array(nodes.length), memory: new Float64Array(nodes.length) };
  }

  get size(): number {
    return this.nodes.list.length;
  }

  ledger(resource: string): Ledger {
    return obtain(this.ledgers, resource, this.newLedger);
  }

  residentsOf(node: number): ReadonlySet<Resident> {
    return this.residents.on(node);
  }

  /** The residents that hold any host port. */
  portHoldersOf(node: number): ReadonlySet<Resident> {
    return this.portHolders.on(node);
  }

  /** Never refuses: a pod that was bound without the scheduler may overfill its node. */
  bind(pod: StoredPod, node: number, copies: number = 1): Resident {
    const resident = {
      pod,
      node,
      serial: this.changes.length,
      demand: demandOf(pod, this.rules),
      cohort: this.census.cohortOf(pod),
      copies,
    };
    this.lowestPriority = Math.min(this.lowestPriority, priorityOf(pod));
    const others = this.claims.take(pod, node);
    this.setPresent(resident, true);
    this.note(node, others);
    return resident;
  }

  /** With `undoes` the binding was only tried, and its claims go back to what they were. */
  unbind(resident: Resident, undoes: boolean = false): void {
    this.setPresent(resident, false);
    this.note(resident.node, this.claims.release(resident.pod, resident.node, undoes));
  }

  /** Takes a resident out or puts it back, without noting a change. Its devices stay held, as preemption frees none. A trial must leave every resident as it was. */
  setPresent(resident: Resident, present: boolean): void {
    const { pod, node, demand, cohort, copies } = resident;
    const change = present ? copies : -copies;
    for (const [resource, amount] of demand.requests) addAt(this.ledger(resource).requested, node, change * amount);
    addAt(this.scored.cpu, node, change * demand.scoredBound.cpu);
    addAt(this.scored.memory, node, change * demand.scoredBound.memory);
    const [cpu, memory] = [this.ledger('cpu'), this.ledger('memory')];
    this.balances[node] = balanceScore(
      cpu.requested[node] as number,
      cpu.allocatable[node] as number,
      memory.requested[node] as number,
      memory.allocatable[node] as number,
    );
    cohort.add(node, change);
    this.claims.volumes.setPresent(pod, node, present);
    enlist(this.residents, resident, present);
    if (hostPorts(pod.spec, this.rules).length > 0) enlist(this.portHolders, resident, present);
  }

  /** `others` can use the same devices or volumes. */
  private note(node: number, others: Iterable<number>): void {
    this.changes.push(node);
    for (const other of others) if (other !== node) this.changes.push(other);
  }
}

import type { Files } from '../../model/files.js';
import { type SimulateOptions, type Simulation, simulate } from '../simulate/simulate.js';
import { NodeReader, type Snapshot } from './snapshot.js';

export interface SimulateReport extends Simulation {
  readonly kind: 'simulate';
  /** The one node, as it was before the load began. */
  readonly snapshots: readonly Snapshot[];
}

export function simulateReport(options: SimulateOptions, files: Files): SimulateReport {
  const taken: Snapshot[] = [];
  const simulation = simulate(options, files, (node) => taken.push(new NodeReader(node).snapshot([])));
  const { node, pods } = simulation;
  return { ...simulation, kind: 'simulate', snapshots: taken.map((snapshot) => ({ ...snapshot, node, pods })) };
}

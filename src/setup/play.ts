/** Plays a setup's pods on its node. Every question about one node comes by this path. */

import { refuseMalformed } from '../api/verdict.js';
import type { Step } from '../input/own/steps.js';
import type { Warning } from '../model/diagnostic.js';
import { distinct, readAll } from '../model/diagnostic.js';
import type { Dependence } from '../model/unknowns.js';
import { dependenceText } from '../model/unknowns.js';
import { EmulatedNode } from '../node/emulated-node.js';
import type { StepResult } from '../node/step-result.js';
import type { NodeSpecWithState } from '../pod/node-state.js';
import { nodeNamesOf, type Pod } from '../pod/pod.js';
import { weigh } from './candidates.js';
import { nodeMismatches } from './node-mismatch.js';
import type { Setup } from './setup.js';

export interface Played {
  readonly node: EmulatedNode;
  /** One for each of the setup's pods, then one for each further step. */
  readonly results: readonly StepResult[];
  readonly warnings: readonly Warning[];
}

/** Is shown each node once its pods have arrived. */
export type Inspector = (node: EmulatedNode) => void;

/** What came of each step in the end, by its index. A pod that a later one preempts does not count as admitted. */
function outcomesOf(results: readonly StepResult[]): Map<number, string> {
  const preempted = new Set(
    results.flatMap(({ effects }) => effects.filter(({ event }) => event === 'preempted')).map(({ pod }) => pod),
  );
  return new Map(
    results.map(({ step, subject, outcome }, index) => [
      index,
      step === 'create' && preempted.has(subject) ? 'preempted' : outcome,
    ]),
  );
}

/** What was said against it under the assumed values goes. */
export function undecided(result: StepResult, dependsOn: readonly Dependence[] | undefined): StepResult {
  if (!dependsOn) return result;
  const { step, subject, qosClass, resources, effects, writes, warnings } = result;
  const verdict = { outcome: 'undecided', message: dependenceText(dependsOn), dependsOn, qosClass, resources } as const;
  return { step, subject, ok: false, ...verdict, effects, writes, warnings };
}

/** Pods that run on different nodes need not fit on one, so a rejection among them is no verdict. */
function uncrowded({ pods }: Setup, results: readonly StepResult[]): readonly StepResult[] {
  const nodes = nodeNamesOf(pods);
  if (nodes.length < 2) return results;
  const message =
    `These pods are of ${nodes.length} nodes, and do not fit on one.\n` +
    `Choose a node, as in --node ${nodes[0]}; give each pod its own with --each; or use "cgplan fit".`;
  return results.map((result) =>
    result.outcome === 'rejected' || result.outcome === 'pending'
      ? { ...result, outcome: 'undecided', reason: undefined, message }
      : result,
  );
}

/** Starts the node, creates the pods, and plays any further steps. A verdict that hangs on an unknown is `undecided`. */
export function playSetup(setup: Setup, steps: readonly Step[] = []): Played {
  const playOn = (spec: NodeSpecWithState): Omit<Played, 'warnings'> => {
    const node = new EmulatedNode({ ...setup, spec });
    const created = node.create(setup.pods);
    refuseMalformed(created);
    return { node, results: [...created, ...steps.flatMap((step) => [...node.play(step)])] };
  };
  const { node, results } = playOn(setup.spec);
  const [first] = setup.candidates.all;
  const doubts = weigh(setup.candidates, (one) => outcomesOf(one === first ? results : playOn(one.spec).results));
  return {
    node,
    results: uncrowded(setup, results).map((result, index) => undecided(result, doubts.get(index))),
    warnings: distinct([
      ...setup.warnings,
      ...node.warnings,
      ...nodeMismatches(node.kubelet.setup, setup.nodeObject),
      ...results.flatMap(({ warnings }) => warnings),
    ]),
  };
}

/**
 * What `read` makes of the node with all its pods. With `each` that node is empty, and each pod follows on a node of its
 * own, which is not kept unless `read` keeps it.
 */
export function play<Reading>(
  setup: Setup,
  read: (played: Played, alone?: Pod) => Reading,
  steps: readonly Step[] = [],
): [Reading, ...Reading[]] {
  if (!setup.each) return [read(playSetup(setup, steps))];
  const alone = (pod: Pod): Reading => read(playSetup({ ...setup, pods: [pod], warnings: [] }), pod);
  return [read(playSetup({ ...setup, pods: [] })), ...readAll(setup.pods, alone)];
}

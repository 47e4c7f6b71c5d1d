/** One run: the pods are created, put under load and held against the targets. */

import type { Target } from '../../input/own/load/target.js';
import type { Source } from '../../model/source.js';
import type { NodeReport } from '../../node/simulation/report.js';
import { type NodeLoad, NodeSimulation } from '../../node/simulation/simulation.js';
import { type Inspector, type Played, playSetup } from '../../setup/play.js';
import type { Setup } from '../../setup/setup.js';
import { type Guarantees, guaranteesOf } from '../diff/guarantees.js';
import { type PodVerdict, podVerdicts } from '../pod-verdicts.js';
import { checkEffort, type ProgressListener, runInSteps } from './effort.js';
import { failureOf } from './failures.js';
import { judgeTargets, type TargetResult } from './targets.js';

export interface Plan extends NodeLoad {
  readonly durationSource: Source;
  readonly targets: readonly Target[];
  /** `NAMESPACE/POD/CONTAINER` of those that the targets are for. */
  readonly watched: ReadonlySet<string>;
}

export interface LoadRun {
  readonly played: Played;
  /** As they were before the load began. */
  readonly pods: readonly PodVerdict[];
  readonly guarantees: Guarantees;
  readonly report: NodeReport;
  readonly targets: readonly TargetResult[];
  /** Whether every watched container was started. */
  readonly started: boolean;
}

export function runTrial(setup: Setup, plan: Plan, onProgress?: ProgressListener, inspect?: Inspector): LoadRun {
  const played = playSetup(setup);
  const pods = podVerdicts(played.node, played.results);
  inspect?.(played.node);
  const guarantees = guaranteesOf([played.node], pods);

  const simulation = new NodeSimulation(played.node, plan);
  checkEffort(simulation.eventsPerSecond, plan.duration, plan.durationSource);
  runInSteps(plan.duration, (time) => simulation.runUntil(time), onProgress);
  const report = simulation.finish();
  const reports = new Map(report.containers.map((one) => [`${one.pod}/${one.container}`, one]));
  const watched = [...plan.watched].flatMap((key) => reports.get(key) ?? []);
  const [failure] = [...plan.watched].flatMap((container) => {
    const cause = failureOf(reports.get(container), plan.targets, report);
    return cause ? { container, cause } : [];
  });
  const targets = plan.targets.map((target) => judgeTargets(target, watched, failure));
  return { played, pods, guarantees, report, targets, started: watched.length === plan.watched.size };
}

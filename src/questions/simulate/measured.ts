/** Measured usage as the load of a simulation. */
import { MAX_LOAD_THREADS } from '../../input/text/limits.js';
import { type Notes, readUsage } from '../../input/usage/read.js';
import { PASS_INTERVAL } from '../../kubelet/eviction/manager.js';
import type { Files, Input } from '../../model/files.js';
import type { ContainerLoad } from '../../model/load.js';
import { titleOf } from '../../model/phrases.js';
import { peakOf } from '../../model/series.js';
import { printSpan } from '../../model/units.js';
import { type ContainerLoads, containerKey } from '../../node/simulation/world.js';
import { type Pod, runningContainers } from '../../pod/pod.js';
import { type Workload, workloadOf } from '../../pod/workload.js';
import { groupBy } from '../../util/group.js';
import { definedFields } from '../../util/values.js';
import { historiesOf } from '../tune/usage/history.js';
import { matchUsage, refuseUnmatched, subjectsAmong, subjectsOf } from '../tune/usage/subjects.js';

/** A single snapshot is held for ten minutes. */
const LEAST_PASSES = 60;

export interface MeasuredRun extends Notes {
  /** Microseconds. */
  readonly duration: number;
  readonly containers: ContainerLoads;
}

/**
 * A pod plays its own series if it was measured under that name, and else that of its workload's busiest replica. All the
 * history is played in `duration`; by default each sample lasts just long enough for the eviction manager to see it.
 */
export function measuredRun(
  inputs: readonly Input[],
  files: Files,
  workloads: readonly Workload[],
  pods: readonly Pod[],
  duration: number | undefined,
): MeasuredRun {
  const notes: Notes = { warnings: [], assumptions: [] };
  const usage = readUsage(inputs, files, notes);
  const subjects = subjectsOf(workloads);
  const { podsOf, torn, assumptions } = matchUsage(subjects, usage);
  const byTitle = new Map([...podsOf].map(([{ title }, measured]) => [title, measured]));
  const found = [...groupBy(pods, (pod) => titleOf(workloadOf(pod)))].flatMap(([title, replicas]) => {
    const measured = byTitle.get(title) ?? [];
    const pooled = historiesOf(replicas[0].spec, measured);
    return replicas.flatMap((pod) => {
      const own = measured.filter((one) => one.name === pod.name);
      const { containers } = own.length > 0 ? historiesOf(pod.spec, own) : pooled;
      return runningContainers(pod.spec).flatMap((container) => {
        const history = containers.get(container.name);
        const ends = [history?.cpu, history?.memory].flatMap((one) =>
          one?.times.length ? [one.times[0] ?? 0, one.times.at(-1) ?? 0] : [],
        );
        return history && ends.length > 0 ? { key: containerKey({ pod, container }), history, ends } : [];
      });
    });
  });
  if (found.length === 0) refuseUnmatched(subjectsAmong(subjects, pods), usage, notes, torn);
  const { step } = usage;
  const ends = found.flatMap((one) => one.ends);
  const start = ends.reduce((a, b) => Math.min(a, b));
  const samples = 1 + Math.round((ends.reduce((a, b) => Math.max(a, b)) - start) / step);
  const whole = duration ?? Math.max(samples, LEAST_PASSES) * PASS_INTERVAL;
  const dwell = whole / samples;
  const containers = found.map(({ key, history: { cpu, memory } }): [string, ContainerLoad] => [
    key,
    {
      measured: { cpu, memory, start, step, samples, dwell },
      ...(cpu.times.length > 0 && {
        cpu: 'measured',
        threads: Math.min(MAX_LOAD_THREADS, Math.floor(peakOf(cpu)) + 1),
      }),
    },
  ]);
  const pace = `each sample of ${printSpan(step)} is played for ${printSpan(dwell / 1e6)}, without bursts`;
  return {
    ...notes,
    assumptions: [pace, ...notes.assumptions, ...assumptions],
    duration: whole,
    containers: new Map(containers),
  };
}

/** What is stated of a container takes the place of what was measured. */
export function overMeasured(stated: ContainerLoads, measured: ContainerLoads = new Map()): ContainerLoads {
  const merged = [...stated].map(([key, load]): [string, ContainerLoad] => [
    key,
    { ...measured.get(key), ...definedFields(Object.entries(load)) },
  ]);
  return new Map([...measured, ...merged]);
}

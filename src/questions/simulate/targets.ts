import { type Measure, TARGET_FLAG, type Target } from '../../input/own/load/target.js';
import { refuse } from '../../model/diagnostic.js';
import type { ContainerLoad } from '../../model/load.js';
import type { ContainerReport } from '../../node/simulation/report.js';
import type { Failure } from './failures.js';

export interface TargetResult extends Target {
  /** The worst among the containers. Absent if one of them served no request, or none ran. */
  readonly measured?: number;
  readonly met: boolean;
  /** The first container that misses every target, whatever was measured. */
  readonly failure?: Failure;
}

const isResponseTime = (measure: Measure): boolean => !['throttled', 'kills', 'stalled'].includes(measure);

/** A target that nothing could miss, or nothing meet, is a slip. */
export function checkMeasurable({ measure }: Target, loads: readonly ContainerLoad[]): void {
  const remedy = 'Give it --cpu-per-request and --rate, or choose another with --container.';
  if (isResponseTime(measure) && !loads.some(({ cpu }) => typeof cpu === 'object')) {
    refuse(`${measure} is a response time, and the container serves no requests`, { at: TARGET_FLAG, remedy });
  }
  if (measure === 'throttled' && !loads.some(({ cpu }) => cpu)) {
    refuse('a container without a CPU load is never throttled', { at: TARGET_FLAG, remedy });
  }
}

/** Any limit suits a container that uses none of the resource, and the answer would be the smallest tried. */
export function checkSweepable(resource: 'cpu' | 'memory', loads: readonly ContainerLoad[]): void {
  const uses = ({ cpu, memory, pageCache, activePageCache, volumes, measured }: ContainerLoad): unknown =>
    resource === 'cpu' ? cpu : (memory ?? pageCache ?? activePageCache ?? volumes ?? measured);
  if (loads.some(uses)) return;
  const [name, flags] = resource === 'cpu' ? ['CPU', '--cpu-per-request and --rate'] : ['memory', '--memory or --leak'];
  refuse(`the container has no ${name} load to find a limit for`, {
    at: { kind: 'flag', flag: '--sweep' },
    remedy: `Give it ${flags}, or choose another with --container.`,
  });
}

/** Infinity if there were requests and none was served. */
function measureOf(measure: Measure, { cpu, memory, oomKills, state }: ContainerReport): number {
  if (measure === 'throttled') return cpu?.throttledShare ?? 0;
  if (measure === 'kills') return oomKills + Number(state === 'Evicted');
  if (measure === 'stalled') return 1000 * memory.stalledSeconds;
  return cpu?.requests ? (cpu.requests.responseMs?.[measure] ?? Infinity) : 0;
}

export function judgeTargets(
  target: Target,
  containers: readonly ContainerReport[],
  failure: Failure | undefined,
): TargetResult {
  const measured = Math.max(...containers.map((container) => measureOf(target.measure, container)));
  const isMeasured = Number.isFinite(measured) && failure?.cause !== 'unloaded';
  return {
    ...target,
    ...(isMeasured && { measured }),
    met: isMeasured && !failure && measured <= target.atMost,
    ...(failure && { failure }),
  };
}

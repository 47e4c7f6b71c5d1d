/** No verdict on a guess: work whose threads or arrivals nobody stated is each of the loads that it could be. */
import { MAX_LOAD_THREADS } from '../../input/text/limits.js';
import type { ContainerLoad, RequestLoad } from '../../model/load.js';
import type { Machine } from '../../model/machine.js';
import type { Dependence } from '../../model/unknowns.js';
import { blame } from '../../setup/candidates.js';
import type { Sweep } from './sweep.js';
import type { TargetResult } from './targets.js';
import type { LoadRun, Plan } from './trial.js';

/** A value for each fact that is unstated. */
interface Guess {
  readonly threads?: number;
  readonly arrivals?: RequestLoad['arrivals'];
}

interface Variant {
  readonly guess: Guess;
  readonly plan: Plan;
}

export interface PlayedVariant extends Variant {
  readonly ok: boolean;
  readonly trial: LoadRun;
  readonly sweep: Sweep | undefined;
}

/** How one plausible load goes, with the worst figures among the containers that it is for. */
export interface VariantResult extends Guess {
  /** The rest of the result is this one's. */
  readonly shown: boolean;
  readonly ok: boolean;
  readonly throttledShare: number;
  readonly contendedShare: number;
  /** Absent if no request is served. */
  readonly p99Ms?: number;
  readonly targets: readonly TargetResult[];
  /** The sweep's answer, if it has one. */
  readonly smallest?: number;
}

/** The fewest that keep up with the requests, and one for each CPU, which is what most runtimes start. */
function plausibleThreads({ cpu }: ContainerLoad, { cpuCount }: Machine): number[] {
  const occupied = typeof cpu === 'object' ? (cpu.work * cpu.batch) / cpu.interval : 0;
  const fewest = Math.min(MAX_LOAD_THREADS, Math.floor(occupied) + 1);
  return fewest < cpuCount ? [fewest, cpuCount] : [fewest];
}

function guessed(load: ContainerLoad, { threads, arrivals }: Guess): ContainerLoad {
  const { cpu, unstated } = load;
  if (!unstated) return load;
  return {
    ...load,
    threads: unstated.threads ? threads : load.threads,
    cpu: unstated.arrivals && arrivals && typeof cpu === 'object' ? { ...cpu, arrivals } : cpu,
  };
}

/** The kindest first. Flags give every container the same work, so one guess serves them all. */
export function variantsOf(plan: Plan, machine: Machine): Variant[] {
  const loads = [...plan.containers.values()];
  const open = loads.find(({ unstated }) => unstated?.threads);
  const byThreads: Guess[] = open ? plausibleThreads(open, machine).map((threads) => ({ threads })) : [{}];
  const byArrivals: Guess[] = loads.some(({ unstated }) => unstated?.arrivals)
    ? [{ arrivals: 'even' }, { arrivals: 'random' }]
    : [{}];
  return byThreads
    .flatMap((some) => byArrivals.map((more) => ({ ...some, ...more })))
    .map((guess) => ({
      guess,
      plan: { ...plan, containers: new Map([...plan.containers].map(([key, load]) => [key, guessed(load, guess)])) },
    }));
}

function figuresOf({ plan, trial }: PlayedVariant): { throttledShare: number; contendedShare: number; p99Ms: number } {
  const cpus = trial.report.containers.flatMap(({ pod, container, cpu }) =>
    cpu && plan.containers.get(`${pod}/${container}`)?.unstated ? cpu : [],
  );
  return {
    throttledShare: Math.max(0, ...cpus.map(({ throttledShare }) => throttledShare)),
    contendedShare: Math.max(0, ...cpus.map(({ contendedShare }) => contendedShare)),
    p99Ms: Math.max(0, ...cpus.map(({ requests }) => requests?.responseMs?.p99 ?? Infinity)),
  };
}

/** Compared figure by figure. A sweep is sized for the load that needs most, of those that some limit suits. */
function severityOf(variant: PlayedVariant): number[] {
  const { ok, sweep, trial } = variant;
  const { throttledShare, contendedShare, p99Ms } = figuresOf(variant);
  const measures = trial.targets.map(({ measured }) => measured ?? Infinity);
  return [sweep ? (sweep.smallest ?? 0) : Number(!ok), ...measures, throttledShare, p99Ms, contendedShare];
}

export function worstOf(played: readonly PlayedVariant[]): PlayedVariant {
  return played.reduce((worst, next) => {
    const [a, b] = [severityOf(worst), severityOf(next)];
    const at = a.findIndex((figure, index) => figure !== b[index]);
    return (b[at] ?? 0) > (a[at] ?? 0) ? next : worst;
  });
}

/** Undefined if they all go the same way. */
export function variantResults(played: readonly PlayedVariant[], shown: PlayedVariant): VariantResult[] | undefined {
  if (new Set(played.map((variant) => `${variant.ok} ${severityOf(variant)}`)).size === 1) return undefined;
  return played.map((variant) => {
    const { guess, ok, trial, sweep } = variant;
    const { throttledShare, contendedShare, p99Ms } = figuresOf(variant);
    return {
      ...guess,
      shown: variant === shown,
      ok,
      throttledShare,
      contendedShare,
      ...(p99Ms < Infinity && { p99Ms }),
      targets: trial.targets,
      ...(sweep?.smallest !== undefined && { smallest: sweep.smallest }),
    };
  });
}

const FACTS = [
  { name: 'threads', fact: 'the number of threads', remedy: 'Give --threads N: how many work at once.' },
  {
    name: 'arrivals',
    fact: 'the pattern of arrivals',
    remedy: 'Give --arrivals random for independent clients, or --arrivals even for a paced one.',
  },
] as const;

function verdictOf({ ok, sweep, trial }: PlayedVariant): string {
  if (sweep) return ok ? 'a limit meets the targets' : 'no limit does';
  if (trial.targets.length > 0) return ok ? 'the targets are met' : 'a target is missed';
  return ok ? 'all is well' : 'it goes wrong';
}

/** The unstated facts that decide between yes and no. */
export function doubtsAboutLoad(played: readonly PlayedVariant[]): Dependence[] {
  const unknowns = FACTS.map(({ name, ...words }) => ({
    ...words,
    name,
    values: [...new Set(played.map(({ guess }) => `${guess[name]}`))].map((value) => ({ value })),
  }));
  const answers = played.map((variant) => ({
    choices: unknowns.map(({ name, values }) => values.findIndex(({ value }) => value === `${variant.guess[name]}`)),
    verdict: verdictOf(variant),
  }));
  return blame(unknowns, answers);
}

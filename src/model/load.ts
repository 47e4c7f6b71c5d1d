/** What containers do while they run. Times are microseconds and sizes bytes. */
import type { Series } from './series.js';
import type { Source } from './source.js';

/** An amount that is there at the start and then grows steadily. */
export interface Growth {
  readonly start: number;
  readonly perSecond: number;
  /** Where growth stops; Infinity for a leak. */
  readonly max: number;
}

export interface RequestLoad {
  /** The CPU time of one request. */
  readonly work: number;
  /** Between one batch and the next, on average. */
  readonly interval: number;
  readonly batch: number;
  readonly arrivals: 'even' | 'random';
  /** In a second, if that is what was stated rather than the interval. */
  readonly rate?: number | undefined;
}

export interface StatedRequests {
  readonly perRequest?: number | undefined;
  readonly rate?: number | undefined;
  readonly every?: number | undefined;
  readonly batch?: number | undefined;
  readonly arrivals?: RequestLoad['arrivals'] | undefined;
}

/** Flags that each state a part of a field, and leave the rest of it as the file has it. */
export interface Overrides {
  readonly busy?: true | undefined;
  readonly requests?: (StatedRequests & { readonly source: Source }) | undefined;
  readonly memory?: number | undefined;
  readonly leak?: number | undefined;
  readonly pageCache?: number | undefined;
}

export interface VolumeLoad {
  readonly growth: Growth;
  readonly source: Source;
}

/** Series that are played sample by sample. */
export interface MeasuredLoad {
  readonly cpu: Series;
  readonly memory: Series;
  /** In the series' own seconds: the time at which the run begins, and that between samples. */
  readonly start: number;
  readonly step: number;
  readonly samples: number;
  /** How long each is played. */
  readonly dwell: number;
}

/** What is absent is not used at all. */
export interface ContainerLoad {
  /** How long the container idles before this load first begins. */
  readonly startAt?: number | undefined;
  readonly threads?: number | undefined;
  readonly cpu?: 'busy' | 'measured' | RequestLoad | undefined;
  /** Its memory is followed unless `memory` is stated. */
  readonly measured?: MeasuredLoad | undefined;
  /** They have equal parts of `memory`. */
  readonly processes?: number | undefined;
  readonly memory?: Growth | undefined;
  /** Files that are read once, and files that are read again and again. */
  readonly pageCache?: Growth | undefined;
  readonly activePageCache?: Growth | undefined;
  /** The writable layer and logs, in bytes and in files. */
  readonly disk?: Growth | undefined;
  readonly files?: Growth | undefined;
  /** Further tasks that take a pid and nothing else. */
  readonly pids?: Growth | undefined;
  /** What it writes to its pod's emptyDir volumes, by name. */
  readonly volumes?: ReadonlyMap<string, VolumeLoad> | undefined;
  /** From SIGTERM until it exits. */
  readonly shutdown?: number | undefined;
  /** What flags that make CPU work have left open. A load file has defaults for these instead. */
  readonly unstated?: { readonly threads: boolean; readonly arrivals: boolean } | undefined;
  /** Not yet laid over the fields above. */
  readonly overrides?: Overrides | undefined;
}

/** The fields of a load that are a `Growth`. */
export const AMOUNTS = ['memory', 'pageCache', 'activePageCache', 'disk', 'files', 'pids'] as const;

/** Everything on the node that is not a pod. */
export type SystemLoad = Pick<ContainerLoad, 'memory' | 'disk' | 'files' | 'pids'>;

export interface LoadEntry {
  /** Which containers: `[NAMESPACE/]POD[/CONTAINER]`, as typed. */
  readonly selector: string;
  readonly load: ContainerLoad;
  readonly source: Source;
}

export interface Load {
  readonly duration: number;
  /** Who stated the duration. */
  readonly durationSource: Source;
  /** Where several select one container, the later ones override field by field. */
  readonly entries: readonly LoadEntry[];
  readonly system: SystemLoad;
  readonly systemSource?: Source;
}

/** How much there is after growing for so long. */
export const amountAfter = ({ start, perSecond, max }: Growth, elapsed: number): number =>
  Math.floor(Math.min(max, start + (perSecond * elapsed) / 1e6));

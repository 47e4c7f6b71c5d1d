/** A load from a file, from flags, or from both: each flag then overrides the one figure that it states. */
import type * as z from 'zod';
import { InputError, type Problem, problem, type Warning } from '../../../model/diagnostic.js';
import type { Files, Input } from '../../../model/files.js';
import type { ContainerLoad, Load, LoadEntry, Overrides, StatedRequests } from '../../../model/load.js';
import type { Source } from '../../../model/source.js';
import { attempt } from '../../manifests/attempt.js';
import { flagOf, type LoadOptions } from '../../options.js';
import { tryDecode } from '../../text/decode.js';
import { documentOf } from '../../text/documents.js';
import { loadText } from '../../text/load.js';
import { requestRate, size, sizeRate, span } from './figures.js';
import { arrivalPattern, readLoadFile, threadCount } from './file.js';
import { INCOMPLETE_REQUESTS, requestLoad, withOverrides } from './overrides.js';

const DEFAULT_DURATION = 600e6;

type FigureName = Exclude<keyof LoadOptions, 'load' | 'container' | 'busy'>;

/** Reads options one by one, and gathers what is wrong with them. */
class FlagReader {
  readonly problems: Problem[] = [];

  constructor(private readonly options: LoadOptions) {}

  read<T>(option: FigureName, schema: z.ZodType<T>): T | undefined {
    const value = this.options[option];
    if (value === undefined) return undefined;
    const decoded = tryDecode(schema, documentOf(value, flagOf(option)));
    if (!decoded.problems) return decoded.value;
    this.problems.push(...decoded.problems);
    return undefined;
  }

  /** `inFile`: whether the file has requests that could supply what the flags leave out. */
  requests(inFile: boolean): Overrides['requests'] {
    const given = (['cpuPerRequest', 'rate', 'every', 'batch', 'arrivals'] as const).find(
      (option) => this.options[option] !== undefined,
    );
    if (given === undefined) return undefined;
    const faults = this.problems.length;
    const stated: StatedRequests = {
      perRequest: this.read('cpuPerRequest', span),
      rate: this.read('rate', requestRate),
      every: this.read('every', span),
      batch: this.read('batch', threadCount),
      arrivals: this.read('arrivals', arrivalPattern),
    };
    const at: Source = { kind: 'flag', flag: flagOf(given) };
    if (/^[\d.]+m$/.test(`${this.options.cpuPerRequest}`)) {
      const typed = this.options.cpuPerRequest;
      const remedy = `This is a time, not millicores: write ${typed}s, or ${typed}in if you mean minutes.`;
      this.problems.push(problem(`"${typed}" is ambiguous`, { at: { ...at, flag: flagOf('cpuPerRequest') }, remedy }));
    } else if (this.options.busy) {
      this.problems.push(problem('a busy loop serves no requests', { at, remedy: `Leave out --busy or ${at.flag}.` }));
    } else if (!inFile && !requestLoad(stated) && this.problems.length === faults) {
      this.problems.push(problem(INCOMPLETE_REQUESTS.message, { at, remedy: INCOMPLETE_REQUESTS.remedy }));
    }
    return { ...stated, source: at };
  }
}

const hasRequests = ({ load }: LoadEntry): boolean => typeof load.cpu === 'object';

const statesAny = (fields: object): boolean => Object.values(fields).some((value) => value !== undefined);

function readFile({ load }: LoadOptions, files: Files, warnings: Warning[], problems: Problem[]): Partial<Load> {
  return load === undefined ? {} : (attempt(problems, () => readLoadFile(loadText(load, files), warnings)) ?? {});
}

export function readLoad(
  options: LoadOptions & { readonly usage?: readonly Input[] | undefined },
  files: Files,
  warnings: Warning[],
): Load {
  const flags = new FlagReader(options);
  const { entries = [], ...fromFile } = readFile(options, files, warnings, flags.problems);
  const duration = flags.read('duration', span);
  const threads = flags.read('threads', threadCount);
  const requests = flags.requests(entries.some(hasRequests));
  const amounts: Overrides = {
    memory: flags.read('memory', size),
    leak: flags.read('leak', sizeRate),
    pageCache: flags.read('pageCache', size),
  };
  if (flags.problems.length > 0) throw new InputError(flags.problems);
  if (!(options.busy || requests || statesAny(amounts)) && options.load === undefined && !options.usage?.length) {
    const remedy =
      'Give --usage or --load FILE, or flags such as --busy, --cpu-per-request 20ms --rate 50/s, or --leak 1Mi/s.';
    throw new InputError([problem('there is no load to simulate', { remedy })]);
  }

  // Too few flags to make requests of their own, and no container named: they are for those that serve requests.
  const amendsFile = requests && !requestLoad(requests) && options.container === undefined;
  const amended = (entry: LoadEntry): LoadEntry =>
    amendsFile && hasRequests(entry)
      ? { ...entry, load: withOverrides({ ...entry.load, overrides: { requests } }) }
      : entry;
  const overrides: Overrides = {
    ...amounts,
    busy: options.busy || undefined,
    requests: amendsFile ? undefined : requests,
  };
  const load: ContainerLoad = { threads, overrides: statesAny(overrides) ? overrides : undefined };
  const entry: LoadEntry = { selector: options.container ?? '*', load, source: { kind: 'flag', flag: '--container' } };
  const durationSource: Source = { kind: 'flag', flag: '--duration' };
  return {
    duration: DEFAULT_DURATION,
    durationSource,
    system: {},
    ...fromFile,
    ...(duration !== undefined && { duration, durationSource }),
    entries: [...entries.map(amended), ...(statesAny(load) ? [entry] : [])],
  };
}

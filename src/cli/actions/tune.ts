import { formatTuning, type TuneOptions, type Tuning, tune } from '../../index.js';
import type { FlagsOf } from '../../input/options.js';
import { fetchedUsage } from '../fetch-usage.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform, refuseUsage, type Terminal } from '../perform.js';

type Format = 'json' | 'patch';

export type Flags = FlagsOf<'tune'> & FlagsOf<'fetchUsage'> & OutputFlags<Format>;

export function tuneWith<Result extends Tuning>(
  manifests: string[],
  flags: Flags,
  ask: (options: TuneOptions) => Result,
  format: (result: Result, style: Terminal<Format>['style']) => string,
): Promise<void> {
  return perform(flags, async (terminal) => {
    // A URL is not quoted, since it may hold a password.
    const stray = manifests.find((path) => /^https?:\/\/|\.csv(\.gz)?$/i.test(path));
    if (stray !== undefined) {
      const what = stray.includes('://') ? 'a URL' : `"${stray}"`;
      refuseUsage(`${what} is among the manifests`, 'Put --usage before each file or URL of measured usage.');
    }
    const options = { ...optionsOf('tune', flags), ...(await fetchedUsage(manifests, flags, terminal)) };
    const tuning = terminal.collectWarnings(
      ask({ ...options, onProgress: (done: number) => terminal.bar('Trying settings', done) }),
    );
    terminal.print(format(tuning, terminal.style));
    return tuning.ok;
  });
}

export const tuneAction = (manifests: string[], flags: Flags): Promise<void> =>
  tuneWith(manifests, flags, tune, formatTuning);

import { type Diff, type DiffOptions, diff, formatDiff } from '../../index.js';
import type { FlagsOf } from '../../input/options.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform } from '../perform.js';

export type Flags = FlagsOf<'diff'> & OutputFlags<'json' | 'markdown'>;

export function diffWith<Result extends Diff>(
  manifests: string[],
  flags: Flags,
  ask: (options: DiffOptions) => Result,
  format: (result: Result, style: Parameters<typeof formatDiff>[1]) => string,
): Promise<void> {
  return perform(flags, (terminal) => {
    const result = terminal.collectWarnings(ask({ ...optionsOf('diff', flags), manifests }));
    terminal.print(format(result, { ...terminal.style, all: flags.all }));
    return result.same;
  });
}

export const diffAction = (manifests: string[], flags: Flags): Promise<void> =>
  diffWith(manifests, flags, diff, formatDiff);

import { signalsHeard } from '../../host/signals.js';
import { formatRendering, type Rendering, type RenderOptions, render, writeTree } from '../../index.js';
import type { FlagsOf } from '../../input/options.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform, refuseUsage, type Terminal } from '../perform.js';
import { favourShortRun } from '../short-run.js';

type Format = 'flat' | 'json';
export type Flags = FlagsOf<'render'> & OutputFlags<Format>;

export function renderWith<Result extends Rendering>(
  manifests: string[],
  flags: Flags,
  ask: (options: RenderOptions) => Result,
  format: (result: Result, style: Terminal<Format>['style']) => string,
): Promise<void> {
  return perform(flags, async (terminal) => {
    favourShortRun(manifests);
    const rendering = terminal.collectWarnings(ask({ ...optionsOf('render', flags), manifests }));
    if (flags.out !== undefined) {
      if (!rendering.fs) refuseUsage('--out needs one node, and --each makes several', 'Use --pod instead of --each.');
      writeTree(rendering.fs, flags.out);
      await signalsHeard();
    }
    terminal.print(format(rendering, terminal.style));
    return rendering.ok;
  });
}

export const renderAction = (manifests: string[], flags: Flags): Promise<void> =>
  renderWith(manifests, flags, render, formatRendering);

import { formatRendering, type RenderOptions, render, writeTree } from '../../index.js';
import { type OutputFlags, perform, refuseUsage } from '../perform.js';

type Flags = RenderOptions & OutputFlags<'flat' | 'json'> & { readonly out?: string };

export function renderAction(manifests: string[], flags: Flags): Promise<void> {
  return perform(flags, (terminal) => {
    const { out, output, ignore, strict, ...options } = flags;
    const rendering = terminal.heed(render({ ...options, manifests }));
    if (out !== undefined) {
      if (!rendering.fs) refuseUsage('--out needs one node, and --each makes several', 'Use --pod instead of --each.');
      writeTree(rendering.fs, out);
    }
    terminal.print(formatRendering(rendering, terminal.style));
    return rendering.ok;
  });
}

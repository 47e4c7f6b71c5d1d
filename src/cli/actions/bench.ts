import { bench, formatBench } from '../../index.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform } from '../perform.js';

export function benchAction(manifests: string[], flags: OutputFlags<'json'>): Promise<void> {
  return perform(flags, async (terminal) => {
    const report = terminal.collectWarnings(
      await bench({ ...optionsOf('bench', flags), manifests, onProgress: (text) => terminal.progress(text) }),
    );
    terminal.print(formatBench(report, terminal.style));
    return report.ok;
  });
}

import { explain, formatExplanation } from '../../index.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform } from '../perform.js';

export function explainAction(manifests: string[], flags: OutputFlags<'json'>): Promise<void> {
  return perform(flags, (terminal) => {
    const explanation = terminal.collectWarnings(explain({ ...optionsOf('explain', flags), manifests }));
    terminal.print(formatExplanation(explanation, terminal.style));
    return explanation.ok;
  });
}

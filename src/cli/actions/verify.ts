import { formatVerification, verify } from '../../index.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform } from '../perform.js';

export function verifyAction([capture = '', ...manifests]: string[], flags: OutputFlags<'json'>): Promise<void> {
  return perform(flags, (terminal) => {
    const verification = terminal.collectWarnings(verify({ ...optionsOf('verify', flags), capture, manifests }));
    terminal.print(formatVerification(verification, terminal.style));
    return verification.ok;
  });
}

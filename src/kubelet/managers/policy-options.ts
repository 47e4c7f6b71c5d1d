/** What the CPU and topology managers' option maps have in common. */

import { refuseToStart } from '../../model/diagnostic.js';
import { parseGoBool } from '../../model/go-bool.js';
import { quoted } from '../../model/go-messages.js';
import type { Source } from '../../model/source.js';

export function readBoolean(option: string, value: string, at: Source, prefix: string = ''): boolean {
  const on = parseGoBool(value);
  if (on !== undefined) return on;
  const error = `strconv.ParseBool: parsing ${quoted(value)}: invalid syntax`;
  refuseToStart(`${prefix}bad value for option ${quoted(option)}: ${error}`, { at, remedy: 'Give "true" or "false".' });
}

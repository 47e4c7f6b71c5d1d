/** What the CPU and topology managers' option maps have in common. */

import { refuseToStart } from '../../model/diagnostic.js';
import { quoted } from '../../model/go-messages.js';
import type { Source } from '../../model/source.js';

const TRUE = ['1', 't', 'T', 'TRUE', 'true', 'True'];
const FALSE = ['0', 'f', 'F', 'FALSE', 'false', 'False'];

export function readBoolean(option: string, value: string, at: Source, prefix: string = ''): boolean {
  if (TRUE.includes(value)) return true;
  if (FALSE.includes(value)) return false;
  const error = `strconv.ParseBool: parsing ${quoted(value)}: invalid syntax`;
  refuseToStart(`${prefix}bad value for option ${quoted(option)}: ${error}`, { at, remedy: 'Give "true" or "false".' });
}

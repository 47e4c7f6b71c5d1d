import { writeFileAtomically } from '../host/write.js';
import { type FetchedUsage, fetchUsage } from '../index.js';
import { type FlagsOf, flagOf } from '../input/options.js';
import { optionsOf } from './options.js';
import { refuseUsage, type Terminal } from './perform.js';

/** The manifests and `--usage`, with each URL fetched and, if that is asked for, saved. */
export async function fetchedUsage(
  manifests: string[],
  flags: FlagsOf<'fetchUsage'>,
  terminal: Terminal<string>,
): Promise<FetchedUsage> {
  const onProgress = (done: number): void => terminal.bar('Fetching usage', done);
  const fetched = await fetchUsage({ ...optionsOf('fetchUsage', flags), manifests, onProgress });
  const replies = fetched.usage.flatMap((input) => (typeof input === 'string' ? [] : input.text));
  const stray = (['since', 'until', 'step', 'saveUsage'] as const).find((name) => flags[name] !== undefined);
  if (stray && replies.length === 0)
    refuseUsage(`${flagOf(stray)} is for a URL in --usage, and there is none`, 'Leave it out.');
  if (flags.saveUsage !== undefined) writeFileAtomically(flags.saveUsage, replies.join(''));
  return fetched;
}

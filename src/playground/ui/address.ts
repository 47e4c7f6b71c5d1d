/** The address holds what may be shared. The tab's own storage holds the whole text, so that a reload loses nothing. */
import { BLANK, type State } from '../state.js';
import type { Client } from './client.js';

const KEY = 'cgplan-playground';

const currentLink = (): string => location.hash.slice(1);

/** A browser that blocks cookies refuses all storage, and one that is full refuses more. The page works without. */
function stored<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export const keep = (state: State): void =>
  stored((storage) => storage.setItem(KEY, JSON.stringify({ link: currentLink(), state })));

/** A state, why the link gives none, or undefined if there is no link. */
export async function addressedState(client: Client): Promise<State | string | undefined> {
  const kept: { link?: string; state?: State } = JSON.parse(stored((storage) => storage.getItem(KEY)) ?? '{}');
  if (kept.link === currentLink()) return { ...BLANK, ...kept.state };
  return currentLink() === '' ? undefined : client.call('stateOf', currentLink());
}

/** Returns false if the state cannot be shared; the address then stays as it was. */
export async function publish(client: Client, latest: () => State): Promise<boolean> {
  const link = await client.call('linkOf', latest());
  if (link === undefined) return false;
  history.replaceState(null, '', `#${link}`);
  keep(latest());
  return true;
}

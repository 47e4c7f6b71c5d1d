/** What both HTTP clients make of a reply: its JSON, and whether and when to ask again. */
import { isMap } from '../util/values.js';

export const MAX_RETRIES = 5;
const FIRST_PAUSE_MS = 250;

export interface Reply {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

/** In milliseconds. `Retry-After` is seconds, or from a proxy a date. */
export function pauseFor({ retryAfter = '' }: Reply, retries: number): number {
  const stated = /^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(stated) ? FIRST_PAUSE_MS * 2 ** retries : Math.max(0, stated);
}

export const isPassing = ({ status, retryAfter }: Reply, retries: number): boolean =>
  status === 429 || (status >= 500 && retryAfter !== undefined) || (status >= 502 && status <= 504 && retries < 2);

/** As when a kept connection is closed just as it is used again. The last code is that of `fetch`. */
export const isDropped = (error: unknown, retries: number): boolean =>
  retries < 2 && ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(`${Object(error).code}`);

export function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

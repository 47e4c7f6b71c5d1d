/** The only code that talks to an API server. It can do nothing but GET, and follows no redirect. */
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import pLimit from 'p-limit';
import { errorCode } from '../host/errors.js';
import { isDropped, isPassing, MAX_RETRIES, objectIn, pauseFor, type Reply } from '../host/replies.js';
import { InputError, problem, refuse } from '../model/diagnostic.js';
import { printBytes } from '../model/units.js';
import { isMap } from '../util/values.js';
import type { Context } from './kubeconfig.js';
import { requestOptionsOf } from './login.js';

/** kubectl's. */
const PAGE_ITEMS = 500;
const PARALLEL_REQUESTS = 8;
const MAX_RESTARTS = 2;
const MAX_REPLY_BYTES = 256 * 2 ** 20;
const MAX_MESSAGE = 300;

/** One thing cannot be read, although the server answers. */
export class Refusal extends InputError {
  constructor(
    readonly code: number,
    readonly why: string,
    path: string,
  ) {
    const remedy = code === 403 ? 'docs/cluster.md has the ClusterRole that cgplan needs.' : undefined;
    super([problem(`cannot read ${path}: ${why}`, { remedy })]);
  }
}

interface Asking {
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly accept?: string;
  /** The API server only passes the request on, so a failure is the kubelet's and is not worth a second try. */
  readonly isProxied?: boolean;
}

async function textOf(response: IncomingMessage, path: string): Promise<string> {
  const isZipped = response.headers['content-encoding'] === 'gzip';
  const chunks: Buffer[] = [];
  let bytes = 0;
  // A failure of either stream ends the loop with its error.
  for await (const chunk of isZipped ? pipeline(response, createGunzip(), () => {}) : response) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) throw new Refusal(413, `the reply is over ${printBytes(MAX_REPLY_BYTES)}`, path);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export class Client {
  private readonly limit = pLimit(PARALLEL_REQUESTS);
  private readonly closing = new AbortController();
  private readonly agents: http.Agent[] = [];
  private readonly secrets: Set<string>;
  private credentials: Promise<https.RequestOptions> | undefined;

  constructor(
    private readonly context: Context,
    private readonly timeoutSeconds: number,
    private readonly onProgress: (text: string) => void = () => {},
  ) {
    const { user, server, proxy = '' } = context;
    this.secrets = new Set([user.password, server.password, URL.parse(proxy)?.password].flatMap((one) => one || []));
  }

  /** Ends whatever is under way. */
  close(): void {
    this.closing.abort();
    for (const agent of this.agents) agent.destroy();
  }

  async text(path: string, asking: Asking = {}): Promise<string> {
    let hasRenewed = false;
    for (let retries = 0; ; retries++) {
      this.credentials ??= this.logIn();
      const used = this.credentials;
      const options = await used;
      const reply = await this.limit(() => this.send(path, asking, options)).catch((error) =>
        isDropped(error, retries) ? undefined : this.unreachable(error, path, asking),
      );
      if (!reply) continue;
      if (reply.status === 200) return reply.text;
      if (reply.status === 401 && !asking.isProxied) {
        // A token from a plugin or a file can run out during a long list.
        if (hasRenewed || !(this.context.user.exec || this.context.user.tokenFile)) this.unauthorized();
        if (this.credentials === used) this.credentials = undefined;
        hasRenewed = true;
        continue;
      }
      const pause = pauseFor(reply, retries);
      const isWorthIt = asking.isProxied ? reply.status === 429 : isPassing(reply, retries);
      if (!isWorthIt || retries >= MAX_RETRIES || pause > 1000 * this.timeoutSeconds) throw this.refusalOf(reply, path);
      this.onProgress(`The API server is busy; asking again in ${Math.ceil(pause / 1000)}s`);
      await sleep(pause, undefined, { signal: this.closing.signal });
    }
  }

  async object(path: string, asking: Asking = {}): Promise<Record<string, unknown>> {
    const text = await this.text(path, asking);
    const value = objectIn(text);
    if (value) return value;
    throw new Refusal(200, text.trim() ? 'the reply is not a JSON object' : 'the reply is empty', path);
  }

  /**
   * Only the token tells that a list has ended: with a selector, a page can be short or empty. When a token expires the
   * list starts over, because the rest would be of another moment. `keep` gets each page, so that none is held whole.
   */
  async list<Item>(
    path: string,
    fieldSelector: string | undefined,
    keep: (items: unknown[]) => Item[],
  ): Promise<Item[]> {
    let [kept, tokens, restarts]: [Item[], Set<string>, number] = [[], new Set(), 0];
    for (let token: string | undefined; ; ) {
      let page: Record<string, unknown>;
      try {
        page = await this.object(path, { query: { limit: `${PAGE_ITEMS}`, fieldSelector, continue: token } });
      } catch (error) {
        if (!(error instanceof Refusal && error.code === 410 && token) || restarts++ >= MAX_RESTARTS) throw error;
        [kept, tokens, token] = [[], new Set(), undefined];
        continue;
      }
      const { items, metadata } = page;
      if (items !== null && !Array.isArray(items)) throw new Refusal(200, 'the reply is not a list', path);
      for (const item of keep(items ?? [])) kept.push(item);
      const { continue: next, remainingItemCount: left } = isMap(metadata) ? metadata : ({} as Record<string, unknown>);
      this.onProgress(
        `Reading ${path.split('/').at(-1)}: ${kept.length}${left ? ` of ${kept.length + Number(left)}` : ''}`,
      );
      if (typeof next !== 'string' || next === '') return kept;
      if (tokens.has(next)) throw new Refusal(200, 'its pages go in a circle', path);
      tokens.add(next);
      token = next;
    }
  }

  private async logIn(): Promise<https.RequestOptions> {
    const options = await requestOptionsOf(this.context, this.closing.signal).catch((error: Error) => {
      if (error instanceof InputError) throw error;
      // A parser's complaint quotes what it read, which can be a credential.
      const why = error instanceof TypeError ? 'a setting is not valid' : this.shown(error.message);
      return refuse(`logging in failed: ${why}`, { remedy: 'See whether `kubectl get pods` works.' });
    });
    const { Authorization: bearer } = options.headers as Record<string, unknown>;
    if (bearer) this.secrets.add(`${bearer}`.replace(/^Bearer /, ''));
    this.agents.push(Object.assign(options.agent as http.Agent, { keepAlive: true }));
    return options;
  }

  private async send(path: string, { query = {}, accept }: Asking, options: https.RequestOptions): Promise<Reply> {
    const { server } = this.context;
    const url = new URL(`${server.origin}${server.pathname.replace(/\/$/, '')}${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const own = { Accept: accept ?? 'application/json', 'Accept-Encoding': 'gzip', 'User-Agent': 'cgplan' };
    this.closing.signal.throwIfAborted();
    const signal = AbortSignal.timeout(1000 * this.timeoutSeconds);
    const request = (url.protocol === 'http:' ? http : https).get(url, {
      ...options,
      headers: { ...options.headers, ...own },
      signal,
    });
    try {
      const [response] = (await once(request, 'response', { signal })) as [IncomingMessage];
      // From here on, the body reports any failure.
      request.on('error', () => {});
      const text = await textOf(response, path);
      return { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'], text };
    } catch (error) {
      request.on('error', () => {}).destroy();
      throw signal.aborted ? signal.reason : error;
    }
  }

  /** Others' words, in one line and without any credential. */
  private shown(message: string): string {
    const hidden = [...this.secrets].reduce((text, secret) => text.replaceAll(secret, '…'), message);
    return hidden
      .replace(/eyJ[\w.-]{20,}|(?<=\/\/)[^/\s]+(?=@)/g, '…')
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .trim()
      .slice(0, MAX_MESSAGE);
  }

  private refusalOf({ status, text }: Reply, path: string): Refusal {
    const { message } = objectIn(text) ?? {};
    const why = `${status} ${http.STATUS_CODES[status] ?? ''}`.trim();
    // The words of a 403 add only the user's name, which a snapshot should not pass on.
    return new Refusal(
      status,
      typeof message === 'string' && status !== 403 ? `${why}: ${this.shown(message)}` : why,
      path,
    );
  }

  private unauthorized(): never {
    return refuse(`${this.context.server.origin} does not accept your credentials (401 Unauthorized)`, {
      remedy: 'Log in again, as with `kubectl get pods`, or choose another --context.',
    });
  }

  private unreachable(error: Error, path: string, { isProxied }: Asking): never {
    if (error instanceof InputError) throw error;
    const isLate = error.name === 'TimeoutError';
    const why = isLate
      ? `no answer within ${this.timeoutSeconds}s`
      : this.shown(error.message || `${errorCode(error)}`);
    if (isProxied) throw new Refusal(504, why, path);
    return refuse(`cannot reach ${this.context.server.origin}: ${why}`, {
      remedy: `See whether \`kubectl get pods\` works${isLate ? ', or raise --request-timeout' : ', and whether this is the --context that you mean'}.`,
    });
  }
}
